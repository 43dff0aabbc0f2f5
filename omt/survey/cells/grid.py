"""What each format's reader makes of a file: its cells, parsed once and kept for re-reading."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from omt.files.variables import Variable
from omt.messages import Message
from omt.survey.cells import limits
from omt.survey.cells.tidying import is_garbled, tidy

Record = tuple[int, list[str]]  # the row number that the user sees, and the cells as text


class Grid:
    """The rows that hold anything, tidied, without their empty cells at the end."""

    def __init__(self, path: Path, description: str, records: Iterable[Record]) -> None:
        self.path, self.description = path, description
        self.notes: list[Message] = []
        self.variables: list[Variable] = []  # if the format itself names the columns
        self.sheet, self.hidden = "", False
        self.widths: dict[int, int] = {}  # by row, where a separator too many can shift cells
        self.rows: list[Record] = []
        size, count, garbled = 0, 0, False
        for number, raw in records:
            limits.check_rows(path, number - 1)
            limits.check_cells(path, count := count + len(raw))
            limits.check_characters(path, size := size + sum(map(len, raw)))
            if max(map(len, raw), default=0) > limits.MAX_CELL_CHARACTERS:
                raise limits.long_cell(path, number)
            cells = list(map(tidy, raw))
            garbled = garbled or (cells != raw and any(map(is_garbled, raw)))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                limits.check_columns(path, len(cells))
                self.rows.append((number, cells))
        self.width = max((len(cells) for _, cells in self.rows), default=0)
        if garbled:
            self.notes.append(Message("Garbled umlauts, such as Ã¼ for ü, were restored."))

    def __iter__(self) -> Iterator[Record]:
        return iter(self.rows)

    def __bool__(self) -> bool:
        return self.width > 0
