"""Open any supported file, or a DataFrame, as a table. Each input is parsed once."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from omt.errors import OmtError, first_line
from omt.survey.cells import typed
from omt.survey.cells.delimited import read_delimited
from omt.survey.cells.formats import WORKBOOKS, format_of
from omt.survey.cells.framing import frame
from omt.survey.cells.grid import Grid
from omt.survey.cells.sheets import choose_sheet
from omt.survey.cells.table import Table
from omt.survey.cells.text import check_encoding
from omt.survey.cells.workbooks import read_workbook, sheet_names

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Each format's library fails in types of its own. Make them one."""
    try:
        yield
    except (OmtError, OSError) as error:
        if isinstance(error, OmtError) or error.errno:
            raise
        raise OmtError(
            "{path} is damaged ({cause}).", "Save it again.", path=path, cause=first_line(error)
        ) from error
    except Exception as error:
        raise OmtError(
            "{path} cannot be read ({cause}).",
            "It may be damaged or have a password: open it and save it again without one.",
            path=path,
            cause=first_line(error),
        ) from error


def _grids(path: Path, hints: Sequence[str], sheet: str | None, encoding: str | None) -> list[Grid]:
    if encoding:
        check_encoding(encoding)
    with reading(path):
        kind = format_of(path)
        if kind in WORKBOOKS:
            return read_workbook(path, kind, sheet)
        if kind in ("SPSS", "Stata"):
            return [typed.read_statistics_file(path, kind, encoding)]
        if kind == "Parquet":
            return [typed.read_parquet(path)]
        if kind == "JSON Lines":
            return [typed.read_json_lines(path, encoding)]
        return [read_delimited(path, hints, encoding)]


def open_table(
    source: Source,
    hints: Sequence[str | None] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """`hints` are column names or globs from the user, which help to find the header."""
    given = [hint for hint in hints if hint and hint.strip("*?")]
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        grids = _grids(path, given, sheet, encoding)
    elif hasattr(source, "itertuples"):
        path, grids = typed.FRAME, [typed.read_frame(source)]
    else:
        raise OmtError(
            "Give a file's path or a pandas DataFrame, not a {name}.", name=type(source).__name__
        )
    if not any(grids):
        raise OmtError(
            "{path} is empty.", "It needs a header, and a row for each answer or person.", path=path
        )
    table = choose_sheet([frame(grid, given) for grid in grids if grid], given)
    if table.second_header:
        raise table.error(
            table.second_header,
            "A second header begins here, with other columns than the first.",
            "Save each export as a file of its own.",
        )
    return table


def open_sheets(path: Path, encoding: str | None = None) -> dict[str, Table]:
    """Every sheet that holds anything, hidden ones too. Any other file is the sheet ""."""
    return {grid.sheet: frame(grid, ()) for grid in _grids(path, (), None, encoding) if grid}


def workbook_sheets(path: Path) -> list[str]:
    """The names of a workbook's sheets, hidden ones too; none for any other file."""
    with reading(path):
        return sheet_names(path, kind) if (kind := format_of(path)) in WORKBOOKS else []
