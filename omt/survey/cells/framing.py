"""From a grid to a table: which row names the columns, and which rows are data."""

from collections.abc import Iterator, Sequence
from itertools import islice

from omt.errors import OmtError
from omt.messages import Message
from omt.survey.cells import limits
from omt.survey.cells.grid import Grid, Record
from omt.survey.cells.header import Header, find_header, label_rows
from omt.survey.cells.table import Table

_TOP_ROWS = 60


def _later_headers(
    grid: Grid, names: list[str], described: list[list[str]], end: int
) -> tuple[set[int], int | None]:
    """Where exports were pasted together: the rows that repeat the header or its labels.

    Also the row of a header with other columns, under which cells would be misread.
    """
    found: set[int] = set()
    known, follows_header = set(names) - {""}, False
    for number, cells in grid if len(known) > 1 else ():
        if number <= end:
            continue
        if cells == names or cells in described or (follows_header and label_rows(names, [cells])):
            found.add(number)
        elif cells[0] in known and len(known.intersection(cells)) >= max(2, 0.6 * len(known)):
            return found, number
        follows_header = cells == names
    return found, None


def _check_widths(grid: Grid, width: int, start: int, end: int) -> None:
    """A surplus cell counts even if it is empty, unless every row ends in a separator."""
    named = max(grid.widths[number] for number, _ in grid if start <= number <= end)
    full = (grid.widths[number] for number, _ in grid if number > end)
    usual = min((count for count in full if count >= named), default=named)
    for number, cells in grid:
        if number > end and (len(cells) > width or grid.widths[number] > usual):
            raise OmtError(
                "{path}, row {row:d}: There are {count} cells for {width} columns.",
                "Name every column, and put text that holds the separator in quotation marks.",
                path=grid.path,
                count=grid.widths[number],
                width=width if len(cells) > width else usual,
                row=number,
            )


def frame(grid: Grid, hints: Sequence[str]) -> Table:
    top = list(islice(grid, _TOP_ROWS))
    rows = [cells for _, cells in top]
    header = Header(rows[0], 0) if grid.variables else find_header(rows, hints)
    names, below = header.names, header.titles + header.height
    limits.check_names(grid.path, names)
    # A DataFrame or Parquet file may have been made from an export with its label rows.
    described = rows[below : below + label_rows(names, rows[below:])]
    end = top[below + len(described) - 1][0]
    skipped, second_header = _later_headers(grid, names, described, end)

    notes = list(grid.notes)
    if header.titles:
        notes.append(
            Message(
                "The header is in row {row:d}; rows above it were skipped.",
                row=top[header.titles][0],
            )
        )
    for number, _ in top[below : below + len(described)]:
        notes.append(Message("Row {row:d} describes the columns and was skipped.", row=number))
    if skipped:
        listed = ", ".join(map(str, sorted(skipped)[:10]))
        notes.append(
            Message(
                "Rows that repeat the header or its labels were skipped: {listed}.", listed=listed
            )
        )

    if grid.widths:
        _check_widths(grid, len(names), top[header.titles][0], end)
    width = len(names) if grid.widths else max(len(names), grid.width, len(grid.variables))

    limits.check_cells(grid.path, width * len(grid.rows))

    def data() -> Iterator[Record]:
        last = end
        for number, cells in grid:
            if number <= end or number in skipped:
                continue
            if width == 1:  # an empty row before the end is then an empty answer
                yield from ((blank, [""]) for blank in range(last + 1, number))
                last = number
            yield number, cells + [""] * (width - len(cells))

    def padded(cells: list[str]) -> list[str]:
        return (cells + [""] * width)[:width]

    labels = described[0] if described else [variable.label for variable in grid.variables]
    meanings = [variable.value_labels for variable in grid.variables] or [{}] * width
    return Table(
        *(grid.path, grid.description, padded(names), padded(labels), meanings, data, notes),
        sheet=grid.sheet,
        hidden=grid.hidden,
        second_header=second_header,
    )
