"""The researcher's kept variables, as groups or as numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omt.errors import OmtError
from omt.files.variables import Variable, read_number
from omt.findings.evidence import Column, Evidence
from omt.messages import Message, Plural, Remedy, some
from omt.study import variables
from omt.study.store import Store
from omt.survey.proposing import MOST_GROUPS

_SMALLEST_GROUP = 3  # people; a variable with only smaller groups may be a name


class Values(NamedTuple):
    """One variable over the answers."""

    variable: Variable
    column: Column

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def groups(self) -> dict[str, np.ndarray]:
        """Those that occur. The reference comes first, so that it is the one subtracted."""
        own, key = self.variable, self.variable.key
        cells = {
            own.name_of(group): self.column.map(lambda c, group=group: key(c) == key(group))  # type: ignore[misc]
            for group in sorted(own.groups, key=own.reference.__ne__)
        }
        return {name: cell for name, cell in cells.items() if cell.any()}

    @property
    def numbers(self) -> np.ndarray:
        return self.column.map(self.variable.typed, float)  # type: ignore[arg-type]  # None is NaN

    @property
    def varies(self) -> bool:
        return len(set(map(self.variable.key, self.column.names))) > 1


def _settled(evidence: Evidence) -> list[Values]:
    found = (v for v in evidence.contents.variables if not variables.question(v))
    return [own for v in found if (own := Values(v, evidence.values(v))).varies]


def _fitting(evidence: Evidence) -> tuple[list[Values], list[Values]]:
    """The variables that are groups, and those that are numbers."""
    groups, found = [], _settled(evidence)
    for values in (values for values in found if values.variable.kind == "groups"):
        sizes = sorted(len(np.unique(evidence.people[g])) for g in values.groups.values())
        if sizes[1:] and sizes[-2] >= _SMALLEST_GROUP:
            groups.append(values)
    return groups, [values for values in found if values.variable.kind == "number"]


def usable(store: Store) -> tuple[list[str], list[str]]:
    """The names that can be given as `by`, and as `against`."""
    found = [values.variable for values in _settled(Evidence(store))]
    return [own.name for own in found if own.groups], [own.name for own in found if own.numeric]


def listed(names: str | Sequence[str] | None) -> list[str]:
    """From one name, several, or several with commas between."""
    given = [names] if isinstance(names, str) else names or []
    return [name.strip() for each in given for name in each.split(",") if name.strip()]


def named(evidence: Evidence, name: str) -> Values:
    store = evidence.store
    if name in ("wave", "picture", "participant") and all(
        variable.name != name for variable in evidence.contents.variables
    ):
        raise OmtError(
            "Leave out {name!r}, which is no kept variable. Waves are always compared.", name=name
        )
    variable = variables.named(store, name)[0]
    variables.check_settled(store, [variable])
    values = Values(variable, evidence.values(variable))
    if not values.varies:
        raise OmtError(
            "{study}: {name!r} does not vary.",
            "Choose another variable.",
            study=store.name,
            name=name,
        )
    return values


def chosen(
    evidence: Evidence, by: Sequence[str], against: Sequence[str]
) -> tuple[list[Values], list[Values]]:
    """The groups and the measures that were asked for. With neither, all that fit."""
    if not by and not against:
        return _fitting(evidence)
    groups, measures = ([named(evidence, n) for n in dict.fromkeys(ns)] for ns in (by, against))
    for values in groups:
        if not values.variable.groups:
            raise OmtError(
                "{study}: {name!r} has {count} values, and at most {most} groups can be compared.",
                Remedy("For a slope, use --against.", "Choose its slope instead."),
                study=evidence.store.name,
                name=values.name,
                count=len(values.column.names),
                most=MOST_GROUPS,
            )
    for values in measures:
        if not values.variable.numeric:
            raise OmtError(
                "{study}: {name!r} holds {cells}, and a slope needs numbers.",
                Remedy(
                    "Correct those cells; or for groups, use --by.",
                    "Correct those cells, or compare its groups.",
                ),
                study=evidence.store.name,
                name=values.name,
                cells=some([cell for cell in values.column.names if read_number(cell) is None]),
            )
    return groups, measures


def remarks(values: Values, as_measure: bool) -> list[Message]:
    """How a variable was read, so that a 99 for "no answer" does not pass unseen."""
    notes = []
    if as_measure:
        notes.append(
            Message(
                "{name} runs from {least:g} to {most:g}.",
                name=values.name,
                least=float(np.nanmin(values.numbers)),
                most=float(np.nanmax(values.numbers)),
            )
        )
    if values.variable.missing:
        notes.append(
            Message(
                "In {name}, {cells} counts as missing.",
                name=values.name,
                cells=", ".join(values.variable.missing),
            )
        )
    if missing := int(values.column.equals("").sum()):
        notes.append(
            Plural(
                "The figures for {name} leave out {n} answer with no value.",
                "The figures for {name} leave out {n} answers with no value.",
                name=values.name,
                n=missing,
            )
        )
    return notes
