"""What a statistics program knows about a column, beyond its cells."""

import re
from dataclasses import dataclass, field
from typing import Literal

Cell = str | int | float | None
Kind = Literal["number", "groups", "text"]

# A leading zero or a sixteenth digit would be lost in a number, so such a cell is text.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})([.,][0-9]+)?([eE][-+][0-9]{1,2})?")


def as_number(cell: str) -> int | float | None:
    """The number that a cell spells, with a decimal point or comma."""
    match = _NUMBER.fullmatch(cell)
    if not match:
        return None
    return float(cell.replace(",", ".")) if match[2] or match[3] else int(cell)


@dataclass(frozen=True)
class Variable:
    name: str
    label: str = ""
    value_labels: dict[str, str] = field(default_factory=dict)
    numeric: bool = False  # its cells are written as numbers, as groups 1 and 2 are
    kind: Kind = "text"
    missing: tuple[str, ...] = ()  # the codes that stand for no value, such as -9

    def typed(self, cell: str) -> Cell:
        """A cell of this variable, for output."""
        return as_number(cell) if self.numeric else cell
