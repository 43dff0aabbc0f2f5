"""Long tables that name a person, wave or picture in its first row alone, as merged cells do."""

from collections import Counter
from collections.abc import Iterator

from omt.messages import Message
from omt.survey.cells.grid import Record
from omt.survey.cells.table import Table


def block_sizes(table: Table, column: int) -> Counter[int]:
    """How many blocks of each length the column opens; none if it is not written in blocks."""
    sizes: Counter[int] = Counter()
    name, size = "", 0
    for _, cells in table.rows():
        if not cells[column]:
            if not name:
                return Counter()
            size += 1
        elif size == 1 and cells[column] == name:
            return Counter()
        else:
            sizes[size] += bool(size)
            name, size = cells[column], 1
    sizes[size] += 1
    rows = sum(length * count for length, count in sizes.items())
    return +sizes if sizes.total() > 1 and rows >= 2 * sizes.total() else Counter()


def filled_down(table: Table, column: int) -> Table:
    def rows() -> Iterator[Record]:
        name = ""
        for number, cells in table.rows():
            name = cells[column] = cells[column] or name
            yield number, cells

    note = Message(
        "Rows with no {name!r} were given the one above them.", name=table.columns[column]
    )
    return table.with_rows(rows, note)
