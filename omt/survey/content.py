"""Tell free text from numbers, ids and closed questions, by a column's cells."""

import re
from collections.abc import Sequence
from functools import cache

from omt.blanks import is_empty
from omt.survey.answers import is_personal
from omt.survey.cells.table import Table

_SAMPLE_CELLS = 60
_LONGEST_SAMPLE = 300
_LETTERS = re.compile(r"[^\W\d_]{2}")
_MACHINE_MADE = re.compile(r"https?://\S+|Mozilla/.*|(?=\S{8})\S*\d[a-zA-Z]+\d\S*|R_\w{8,}")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_OPTION = re.compile(
    r"ja|nein|yes|no|vielleicht|true|false|wahr|falsch|(un)?checked|(nicht )?(aus)?gewählt"
    r"|(un)?bekannt|teils.teils|weder.noch|nie|selten|manchmal|oft|immer"
    r"|(trifft|stimme|stimmt) .{0,25}zu|(strongly |somewhat )?(dis)?agree",
    re.IGNORECASE,
)


class Content:
    """What each column's first filled cells say about it, however far down they are."""

    def __init__(self, table: Table) -> None:
        self.cells: list[list[str]] = [[] for _ in table.columns]
        self.is_text = cache(self._is_text)
        hungry = list(enumerate(self.cells))
        for _, row in table.rows():
            for column, found in hungry:
                if (cell := row[column]) and not is_empty(cell):
                    found.append(cell[:_LONGEST_SAMPLE])
            hungry = [entry for entry in hungry if len(entry[1]) < _SAMPLE_CELLS]
            if not hungry:
                break

    def pooled(self, columns: Sequence[int]) -> list[str]:
        return [cell for column in columns for cell in self.cells[column]]

    def _is_text(self, column: int) -> bool:
        cells = self.cells[column]
        worded = sum(
            bool(_LETTERS.search(cell))
            and not _MACHINE_MADE.fullmatch(cell)
            and not is_personal(cell)
            for cell in cells
        )
        return 2 * worded >= len(cells) > 0

    def has_words(self, column: int) -> bool:
        """Whether any of it could be an answer, and not a number, an id or a ticked option."""
        worded = [c for c in self.cells[column] if _LETTERS.search(c)]
        return not all(_MACHINE_MADE.fullmatch(c) or _OPTION.fullmatch(c) for c in worded)

    def is_prose(self, column: int) -> bool:
        cells = self.cells[column]
        return self.is_text(column) and sum(len(cell.split()) for cell in cells) > 2 * len(cells)

    def is_numeric(self, column: int) -> bool:
        cells = self.cells[column]
        return len(cells) > 1 and all(map(_NUMBER.fullmatch, cells))

    def is_choice(self, columns: Sequence[int]) -> bool:
        """Few short values that come back again and again: a rating scale with worded options."""
        cells = self.pooled(columns)
        few = len(cells) >= 12 and len(set(cells)) <= min(9, len(cells) / 3)
        return few and all(len(cell.split()) <= 5 for cell in set(cells))

    def is_closed(self, columns: Sequence[int], beside: Sequence[int]) -> bool:
        """Yes or no, or two options where the questions `beside` it get many answers.

        Stricter than `is_choice`, since a question for a feeling also gets few short answers.
        """
        cells = self.pooled(columns)
        if 2 * sum(bool(_OPTION.fullmatch(cell)) for cell in cells) > len(cells):
            return True
        two_words = len(set(cells)) == 2 and all(cell.count(" ") < 2 for cell in cells)
        return two_words and len(cells) >= 12 and len(set(self.pooled(beside))) >= 12

    def is_generated(self, column: int) -> bool:
        """One wording with a running number."""
        cells = set(self.cells[column])
        return len(cells) > 2 and len({re.sub(r"\d+", "", cell) for cell in cells}) == 1

    def mean_length(self, column: int) -> float:
        return sum(map(len, self.cells[column])) / max(1, len(self.cells[column]))
