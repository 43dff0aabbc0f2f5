"""Write a table atomically, row by row, in the format that its file name asks for."""

import json
import math
import re
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from omt.errors import OmtError
from omt.files import atomic_file
from omt.files.formulas import guard
from omt.files.sheet import Sheet, shortened
from omt.files.spss import write_spss
from omt.files.variables import Cell
from omt.messages import Message

if TYPE_CHECKING:
    import pandas as pd
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

SUFFIXES = (".csv", ".tsv", ".xlsx", ".sav", ".jsonl", ".parquet")
_XLSX_ROWS, _XLSX_COLUMNS = 1_048_576, 16_384
_NEEDS_QUOTES = re.compile(r'[,;\t\r\n"]')  # any program's separator, not only this file's


def check_format(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise OmtError(
            "{path}: end the output's name in one of {choices}.",
            path=path,
            choices=", ".join(SUFFIXES),
        )


def _too_big(rows: int, columns: int) -> OmtError:
    return OmtError(
        "xlsx holds {most_rows} rows, with the header, and {most_columns} columns. This table "
        "needs {size}.",
        "Write .csv, .sav or .parquet instead.",
        most_rows=_XLSX_ROWS,
        most_columns=_XLSX_COLUMNS,
        size=Message("{n} rows", n=rows)
        if rows >= _XLSX_ROWS
        else Message("{n} columns", n=columns),
    )


def check_capacity(path: Path, rows: int, columns: int = 0) -> None:
    """Refuse a table that its format cannot hold, before any work is spent on it."""
    if path.suffix.lower() == ".xlsx" and (rows >= _XLSX_ROWS or columns > _XLSX_COLUMNS):
        raise _too_big(rows, columns)


def write_table(path: Path, sheet: Sheet, german: bool = False) -> None:
    """`german` gives CSV the semicolons, decimal commas and BOM that German Excel expects."""
    check_format(path)
    suffix = path.suffix.lower()
    writers = {".xlsx": _xlsx, ".sav": write_spss, ".jsonl": _json_lines, ".parquet": _parquet}
    with atomic_file(path) as scratch:
        if suffix in writers:
            writers[suffix](scratch, sheet)
        else:
            separator = "\t" if suffix == ".tsv" else ";" if german else ","
            _delimited(scratch, sheet, separator, german)


def as_frame(sheet: Sheet) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(list(sheet.rows), columns=list(sheet.columns))


def _field(cell: Cell, german: bool) -> str:
    if isinstance(cell, float):
        digits = f"{cell + 0.0:.10f}".rstrip("0").removesuffix(".")
        return digits.replace(".", ",") if german else digits
    if not isinstance(cell, str):
        return "" if cell is None else str(cell)
    field = guard(cell)
    return '"' + field.replace('"', '""') + '"' if _NEEDS_QUOTES.search(field) else field


def _delimited(path: Path, sheet: Sheet, separator: str, german: bool) -> None:
    """Not csv.writer, which cannot be told which cells to quote."""
    with path.open("w", encoding="utf-8-sig" if german else "utf-8", newline="") as stream:
        for row in chain([sheet.columns], sheet.rows):
            stream.write((separator.join(_field(cell, german) for cell in row) or '""') + "\r\n")


def fill_worksheet(book: "Workbook", name: str, sheet: Sheet) -> "Worksheet":
    """Add a sheet to an XlsxWriter workbook. Text is typed as text, so it is never a formula."""
    if len(sheet.columns) > _XLSX_COLUMNS:
        raise _too_big(0, len(sheet.columns))
    page = book.add_worksheet(name)
    page.freeze_panes(1, 0)
    bold, as_text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
    wrapped = book.add_format({"num_format": "@", "text_wrap": True})
    styles = [wrapped if column == "text" else as_text for column in sheet.columns]
    for index, column in enumerate(sheet.columns):
        page.set_column(index, index, 80 if column == "text" else max(8, len(column) + 3))
        page.write_string(0, index, column, bold)
    for number, row in enumerate(sheet.rows, 1):
        if number == _XLSX_ROWS:  # XlsxWriter would drop the rest without a word
            raise _too_big(number, 0)
        for index, cell in enumerate(row):
            if isinstance(cell, str):
                # XlsxWriter would pass "<r>...</r>" through as its own rich-text markup.
                text = shortened(cell) + " " * cell.startswith("<r>")
                if text:
                    page.write_string(number, index, text, styles[index])
            elif cell is not None and math.isfinite(cell):
                page.write_number(number, index, cell)
    return page


def _xlsx(path: Path, sheet: Sheet) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        fill_worksheet(book, "table", sheet)


def _json_lines(path: Path, sheet: Sheet) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        for row in sheet.rows:
            record = dict(zip(sheet.columns, row, strict=True))
            stream.write(json.dumps(record, ensure_ascii=False) + "\n")


def _parquet(path: Path, sheet: Sheet) -> None:
    import pyarrow
    from pyarrow import parquet

    columns = list(zip(*sheet.rows, strict=True)) or [()] * len(sheet.columns)
    parquet.write_table(pyarrow.table(list(map(list, columns)), names=list(sheet.columns)), path)
