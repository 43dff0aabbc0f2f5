"""A researcher's variable: what its cells mean, for estimates and exports alike."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

from omt.blanks import is_missing

Cell = str | int | float | None
Kind = Literal["number", "groups", "text"]

# A leading zero or a sixteenth digit would be lost in a number, so such a cell is text.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?([eE][-+][0-9]{1,2})?")
_LOCALES = {".": "en", ",": "de"}  # by their decimal mark


def as_number(cell: str) -> int | float | None:
    """The number that a cell spells, with a decimal point or comma."""
    match = _NUMBER.fullmatch(cell)
    if not match:
        return None
    return float(cell.replace(",", ".")) if match[2] or match[3] else int(cell)


@lru_cache(65_536)
def read_number(cell: str, decimal: str = "") -> int | float | None:
    """Also as people write one: `+1` or `,53`; and given the `decimal` mark, `1.100`."""
    from babel.numbers import parse_decimal

    cell = re.sub(r"^(-?)(?=[.,]\d)", r"\g<1>0", cell.replace("\u2212", "-").removeprefix("+"))
    found = as_number(cell)
    if decimal and ".,".replace(decimal, "") in cell:
        found = None
        with suppress(ValueError):
            found = float(parse_decimal(cell, _LOCALES[decimal], strict=True))
    return int(found) if isinstance(found, float) and found.is_integer() else found


@dataclass(frozen=True)
class Variable:
    name: str
    label: str = ""
    value_labels: dict[str, str] = field(default_factory=dict)
    numeric: bool = False  # its cells are written as numbers, as groups 1 and 2 are
    kind: Kind = "text"
    missing: tuple[str, ...] = ()  # the codes that stand for no value, such as -9
    groups: tuple[str, ...] = ()  # its values in order, if they are few
    reference: str = ""  # the group that is subtracted from the others
    decimal: str = ""  # the decimal mark, where the other one sets off thousands
    doubtful: tuple[str, ...] = ()  # cells that may be values or missing codes
    ambiguous: str = ""  # a cell such as 1.100, while the decimal mark is not known
    valid: tuple[str, ...] = ()  # what looks like a missing code, and the user says is none
    by_wave: bool = False  # it was given for one wave, and does not hold for the others
    declared: tuple[str, ...] = ()  # the fields that the user has set

    def key(self, cell: str) -> str:
        """The same for each spelling of a value: `1` and `1.0`, or `w` and `W`."""
        number = None if self.ambiguous else read_number(cell, self.decimal)
        return " ".join(cell.casefold().split()) if number is None else str(number)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        groups = {self.key(group): group for group in self.groups if self.kind == "groups"}
        return groups | dict.fromkeys(map(self.key, self.missing), "")

    def value(self, cell: str) -> str:
        """A cell in its one spelling; empty if it is missing."""
        if self.numeric and is_missing(cell) and read_number(cell) is None:
            return ""
        return self._spellings.get(self.key(cell), cell) if self._spellings else cell

    def typed(self, cell: str) -> Cell:
        """A cell of this variable, for output."""
        value = self.value(cell)
        return read_number(value, self.decimal) if self.numeric else value

    def name_of(self, group: str) -> str:
        labels = [self.value_labels.get(each, each) for each in self.groups]
        return self.value_labels.get(group, group) if len(set(labels)) == len(labels) else group
