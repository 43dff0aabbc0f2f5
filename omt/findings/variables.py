"""The researcher's kept variables, as groups or as numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omt.blanks import is_missing
from omt.errors import OmtError
from omt.files.variables import Variable, as_number
from omt.findings.evidence import Evidence
from omt.messages import Message, Plural, Remedy, some
from omt.study.store import Store
from omt.survey.answers import natural_key

MOST_GROUPS = 12
_FEW_NUMBERS = 4  # unless asked otherwise, so few numbers are taken for the names of groups
_SMALLEST_GROUP = 3  # people; a variable with only smaller groups may be a name
_NOT_ANSWERED = {-1, -8, -9, -66, -77, -97, -98, -99, -999}  # as survey tools write it
_CONTROL = re.compile(r"[ck]ontrol|placebo|kg$", re.IGNORECASE)


class Values(NamedTuple):
    """One variable over the answers."""

    variable: Variable
    cells: list[str]  # the distinct values, in order
    places: np.ndarray  # each answer's place in `cells`, or -1
    dropped: list[str]  # numbers that stand for a missing value

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def groups(self) -> dict[str, np.ndarray]:
        """A control group comes first, so that it is the one subtracted."""
        labels = [self.variable.value_labels.get(cell, cell) for cell in self.cells]
        names = labels if len(set(labels)) == len(labels) else self.cells
        ordered = sorted(enumerate(names), key=lambda group: not _CONTROL.match(group[1]))
        return {name: self.places == place for place, name in ordered}

    @property
    def not_numbers(self) -> list[str]:
        return [cell for cell in self.cells if as_number(cell) is None]

    @property
    def numbers(self) -> np.ndarray:
        return np.array([*map(as_number, self.cells), None], float)[self.places]


def _values(evidence: Evidence, variable: Variable) -> Values:
    column = evidence.kept[variable.name]
    numbers = {cell: as_number(cell) for cell in column.names}
    numbers = {
        c: number for c, number in numbers.items() if number is not None or not is_missing(c)
    }
    negative = [cell for cell, number in numbers.items() if number is not None and number < 0]
    # -1 is a value of its own beside 1 or 0 and 1, as in effect coding.
    is_coding = set(numbers.values()) <= {-1, 0, 1}
    dropped = negative if {numbers[c] for c in negative} <= _NOT_ANSWERED and not is_coding else []
    cells = [cell for cell in numbers if cell not in dropped]
    cells.sort(key=lambda cell: (numbers[cell] is None, numbers[cell] or 0, natural_key(cell)))
    places = {cell: place for place, cell in enumerate(cells)}
    index = column.map(lambda cell: places.get(cell, -1), int)
    # What never varies within a person, but was asked in one wave only, holds for all her answers.
    own = np.full(evidence.size, -1)
    np.maximum.at(own, evidence.people, index)
    if ((index == own[evidence.people]) | (index < 0)).all():
        index = own[evidence.people]
    return Values(variable, cells, index, dropped)


def _fitting(evidence: Evidence) -> tuple[list[Values], list[Values]]:
    """The variables that look like groups, and those that look like measures."""
    groups, measures = [], []
    for values in (_values(evidence, variable) for variable in evidence.contents.variables):
        count = len(values.cells)
        labelled = values.variable.value_labels.keys() >= set(values.cells)
        if count > _FEW_NUMBERS and not values.not_numbers and not labelled:
            measures.append(values)
        elif 2 <= count <= MOST_GROUPS:
            sizes = sorted(len(np.unique(evidence.people[g])) for g in values.groups.values())
            if sizes[-2] >= _SMALLEST_GROUP:
                groups.append(values)
    return groups, measures


def usable(store: Store) -> tuple[list[str], list[str]]:
    """The names that can be given as `by`, and as `against`."""
    evidence = Evidence(store)
    found = [_values(evidence, variable) for variable in evidence.contents.variables]
    return (
        [values.name for values in found if 2 <= len(values.cells) <= MOST_GROUPS],
        [values.name for values in found if values.cells[1:] and not values.not_numbers],
    )


def listed(names: str | Sequence[str] | None) -> list[str]:
    """From one name, several, or several with commas between."""
    given = [names] if isinstance(names, str) else names or []
    return [name.strip() for each in given for name in each.split(",") if name.strip()]


def _named(evidence: Evidence, name: str) -> Values:
    known = {variable.name: variable for variable in evidence.contents.variables}
    if name not in known and name in ("wave", "picture", "participant"):
        raise OmtError(
            "Leave out {name!r}, which is no kept variable. Waves are always compared.", name=name
        )
    if name not in known:
        raise OmtError(
            "{study} has no variable {name!r}.{others}",
            Remedy(
                "Keep it from the export: omt code EXPORT --keep {name}",
                "Add the export again, and mark it.",
            ),
            study=evidence.store.name,
            name=name,
            others=Message(" It has: {names:, }.", names=list(known)) if known else "",
        )
    values = _values(evidence, known[name])
    if len({cell if as_number(cell) is None else as_number(cell) for cell in values.cells}) < 2:
        raise OmtError(
            "{study}: {name!r} does not vary.",
            "Choose another variable.",
            study=evidence.store.name,
            name=name,
        )
    return values


def chosen(
    evidence: Evidence, by: Sequence[str], against: Sequence[str]
) -> tuple[list[Values], list[Values]]:
    """The groups and the measures that were asked for. With neither, all that fit."""
    if not by and not against:
        return _fitting(evidence)
    groups, measures = ([_named(evidence, n) for n in dict.fromkeys(ns)] for ns in (by, against))
    for values in groups:
        if len(values.cells) > MOST_GROUPS:
            raise OmtError(
                "{study}: {name!r} has {count} values, and at most {most} groups can be compared.",
                Remedy("For a slope, use --against.", "Choose its slope instead."),
                study=evidence.store.name,
                name=values.name,
                count=len(values.cells),
                most=MOST_GROUPS,
            )
    for values in measures:
        if values.not_numbers:
            raise OmtError(
                "{study}: {name!r} holds {cells}, and a slope needs numbers.",
                Remedy(
                    "Correct those cells; or for groups, use --by.",
                    "Correct those cells, or compare its groups.",
                ),
                study=evidence.store.name,
                name=values.name,
                cells=some(values.not_numbers),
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
    if values.dropped:
        notes.append(
            Message(
                "In {name}, {cells} counts as missing.",
                name=values.name,
                cells=", ".join(values.dropped),
            )
        )
    if missing := int((values.places < 0).sum()):
        notes.append(
            Plural(
                "The figures for {name} leave out {n} answer with no value.",
                "The figures for {name} leave out {n} answers with no value.",
                name=values.name,
                n=missing,
            )
        )
    return notes
