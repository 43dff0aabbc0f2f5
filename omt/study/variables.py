"""A study's variables: their values, what is declared of them, and joining and dropping them."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import get_args

from omt.errors import OmtError
from omt.files.variables import Cell, Kind, Variable
from omt.messages import Message, Remedy, joined, some
from omt.study.records import CodedAnswer
from omt.study.store import Store
from omt.survey.cells.names import matches
from omt.survey.proposing import MOST_GROUPS, propose


def _cells(answers: Iterable[CodedAnswer], name: str) -> Counter[str]:
    """Each person counts once. Footers and test runs hold anything."""
    real = (a for a in answers if name in a.kept and {"footer", "test_run"}.isdisjoint(a.flags))
    own = dict.fromkeys((a.participant or a.number, a.kept[name]) for a in real)
    return Counter(cell for _, cell in own)


def proposed(store: Store, answers: Sequence[CodedAnswer]) -> tuple[Variable, ...]:
    return tuple(propose(own, _cells(answers, own.name)) for own in store.contents.variables)


def values(variable: Variable, answers: Sequence[CodedAnswer]) -> list[str]:
    """Each answer's. What never varies within a person holds for all her answers and waves."""
    value = cache(variable.value)
    found = [value(answer.kept.get(variable.name, "")) for answer in answers]
    own: dict[str, set[str]] = defaultdict(set)
    for answer, cell in zip(answers, found, strict=True):
        if cell and answer.participant:
            own[answer.participant].add(variable.key(cell))
    if variable.by_wave or any(len(keys) > 1 for keys in own.values()):
        return found
    known = {a.participant: cell for a, cell in zip(answers, found, strict=True) if cell}
    known.pop("", None)
    return [cell or known.get(a.participant, "") for a, cell in zip(answers, found, strict=True)]


def typed_values(variable: Variable, answers: Sequence[CodedAnswer]) -> list[Cell]:
    """For a table. While a question is open, its cells stay as they were written."""
    typed: Callable[[str], Cell] = str if question(variable) else cache(variable.typed)
    return list(map(typed, values(variable, answers)))


def question(variable: Variable) -> Message | None:
    """What only the user can say, and could change a result."""
    name, cell = variable.name, variable.ambiguous
    if cell:
        return Message(
            "In {name}, {cell} may have a decimal mark, or one that sets off thousands.",
            Remedy(
                "Give the decimal mark: omt variables STUDY {name!r} --decimal , or --decimal .",
                "Settle this under “People and variables”.",
            ),
            name=name,
            cell=cell,
        )
    if not variable.doubtful:
        return None
    if words := [cell for cell in variable.doubtful if variable.typed(cell) is None]:
        return Message(
            "{name} holds {cells}, which is no number.",
            Remedy(
                "Correct it and add the file again; or count it as no answer: omt variables STUDY "
                "{name!r} --missing={codes!r}",
                "Settle this under “People and variables”.",
            ),
            name=name,
            cells=some(words),
            codes=";".join((*variable.missing, *words))[:200],
        )
    return Message(
        "In {name}, it is not clear whether this stands for no answer: {cells}.",
        Remedy(
            "List the codes that do: omt variables STUDY {name!r} --missing={both!r}, or if these "
            "are values, --missing={sure!r}",
            "Settle this under “People and variables”.",
        ),
        name=name,
        cells=some(variable.doubtful),
        both=";".join((*variable.missing, *variable.doubtful))[:200],
        sure=";".join(variable.missing),
    )


def check_settled(store: Store, variables: Iterable[Variable]) -> None:
    if asked := list(filter(None, map(question, variables))):
        first = Message(
            "A table cannot keep your answer.",
            Remedy(
                "Make a study of it first: omt code TABLE --keep NAMES --output STUDY.omt",
                "Import it as a study instead.",
            ),
        )
        raise OmtError(joined(asked if store.database.path else [*asked, first]))


def named(store: Store, pattern: str) -> list[Variable]:
    """By a name, a glob, or several with commas."""
    known = store.contents.variables
    if exact := [variable for variable in known if variable.name == pattern]:
        return exact
    for name in pattern.split(","):
        if not any(matches(variable.name, name) for variable in known):
            raise OmtError(
                "{study} has no variable {name!r}.{others}",
                Remedy(
                    "Keep it from the export: omt code EXPORT --keep {name} --output {study}",
                    "Add the export again, and mark it.",
                ),
                study=store.name,
                name=name,
                others=Message(" It has: {names:, }.", names=[v.name for v in known])
                if known
                else "",
            )
    return [variable for variable in known if matches(variable.name, pattern)]


def _declared(variable: Variable, cells: Counter[str], stated: dict[str, object]) -> Variable:
    declared = tuple(dict.fromkeys((*variable.declared, *stated)))
    found = propose(replace(variable, **stated, declared=declared), cells)  # type: ignore[arg-type]
    if "missing" in stated:
        valid = [cell for cell in found.doubtful if found.typed(cell) is not None]
        found = propose(replace(found, valid=(*found.valid, *valid)), cells)
        if found.doubtful:
            raise OmtError(
                "{name} holds {cells}, which is no number.",
                "List it as missing, correct it and add the file again, or change the kind.",
                name=found.name,
                cells=some(found.doubtful),
            )
    if found.kind == "groups" and cells and not found.groups:
        raise OmtError(
            "{name} has more than {most} values, so it cannot be groups.",
            name=found.name,
            most=MOST_GROUPS,
        )
    if found.kind == "number" and not any(found.typed(cell) is not None for cell in cells):
        raise OmtError("{name} holds no numbers.", name=found.name)
    return found


def _with_reference(variable: Variable, reference: str) -> Variable:
    for group in variable.groups:
        if variable.key(reference) in (variable.key(group), variable.key(variable.name_of(group))):
            declared = tuple(dict.fromkeys((*variable.declared, "reference")))
            return replace(variable, reference=group, declared=declared)
    raise OmtError(
        "{name} has no group {group!r}.",
        "Choose from {choices}.",
        name=variable.name,
        group=reference,
        choices=", ".join(map(variable.name_of, variable.groups)) or "-",
    )


def declare(
    store: Store,
    pattern: str,
    kind: str | None = None,
    missing: Sequence[str] | None = None,
    reference: str | None = None,
    decimal: str | None = None,
    label: str | None = None,
) -> None:
    """Whatever is None stays. `missing` lists all missing codes; other cells are values."""
    if kind not in (None, *get_args(Kind)):
        raise OmtError("The kind {kind!r} is unknown.", "Choose number, groups or text.", kind=kind)
    if decimal not in (None, ".", ","):
        raise OmtError("The decimal mark is a point or a comma, not {mark!r}.", mark=decimal)
    codes = None if missing is None else tuple(missing)
    given = {"kind": kind, "missing": codes, "decimal": decimal, "label": label}
    stated: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    with store.database.transaction():
        answers, contents = store.answers(), store.contents
        changed = {}
        for variable in named(store, pattern):
            found = _declared(variable, _cells(answers, variable.name), stated)
            changed[found.name] = found if reference is None else _with_reference(found, reference)
        variables = tuple(changed.get(own.name, own) for own in contents.variables)
        store.describe(replace(contents, variables=variables))


def merged(known: Sequence[Variable], new: Sequence[Variable]) -> tuple[Variable, ...]:
    """A variable that comes again keeps what is declared of it, and gains any labels."""
    found = {variable.name: variable for variable in known}
    for variable in new:
        old = found.setdefault(variable.name, variable)
        label = old.label if "label" in old.declared else variable.label or old.label
        found[old.name] = replace(
            old, label=label, value_labels=old.value_labels | variable.value_labels
        )
    return tuple(found.values())


def drop(store: Store, dropped: Sequence[Variable]) -> None:
    with store.database.transaction() as sql:
        names, contents = [variable.name for variable in dropped], store.contents
        patch = json.dumps(dict.fromkeys(names))
        sql.execute("UPDATE answers SET kept = json_patch(kept, ?)", (patch,))
        variables = tuple(own for own in contents.variables if own.name not in names)
        store.describe(replace(contents, variables=variables))


def span(variable: Variable, answers: Sequence[CodedAnswer]) -> Message:
    """Its groups, or its range."""
    typed = map(variable.typed, _cells(answers, variable.name))
    numbers = [number for number in typed if isinstance(number, int | float)]
    if variable.kind == "groups" and variable.groups:
        return Message("groups {names:, }", names=list(map(variable.name_of, variable.groups)))
    if numbers:
        return Message("numbers from {low:g} to {high:g}", low=min(numbers), high=max(numbers))
    return Message("text") if variable.kind == "text" else Message("no values")


def description(variable: Variable, answers: Sequence[CodedAnswer]) -> Message:
    parts = [span(variable, answers)]
    if variable.kind == "groups" and variable.groups:
        parts.append(Message("reference {name}", name=variable.name_of(variable.reference)))
    if variable.missing:
        parts.append(Message("missing: {cells}", cells=some(variable.missing)))
    return Message("{what}: {why:; }", what=variable.name, why=parts)
