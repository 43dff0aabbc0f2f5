"""Spreadsheets: xlsx by openpyxl, which sees formulas and number formats; the rest by calamine."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from omt.errors import OmtError
from omt.survey.cells import limits
from omt.survey.cells.grid import Grid, Record
from omt.survey.cells.names import plain
from omt.survey.cells.ods import check_ods
from omt.survey.cells.tidying import as_text

if TYPE_CHECKING:
    from collections.abc import Callable

    from openpyxl import Workbook
    from openpyxl.cell.read_only import ReadOnlyCell
    from python_calamine import CalamineWorkbook


class _Page(NamedTuple):
    name: str
    hidden: bool
    records: "Callable[[], Iterator[Record]]"


def _calamine_records(book: "CalamineWorkbook", name: str) -> Iterator[Record]:
    sheet = book.get_sheet_by_name(name)
    if sheet.start:
        margin = [""] * sheet.start[1]
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, margin + [c if isinstance(c, str) else as_text(c) for c in cells]


def _calamine_pages(stack: ExitStack, path: Path) -> list[_Page]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(stack.enter_context(path.open("rb")))
    return [
        _Page(
            s.name, s.visible != SheetVisibleEnum.Visible, partial(_calamine_records, book, s.name)
        )
        for s in book.sheets_metadata
        if s.typ == SheetTypeEnum.WorkSheet
    ]


def _cell_text(cell: "ReadOnlyCell", formula: object) -> str:
    value = cell.value
    if isinstance(formula, str) and formula.startswith("=") and value in (None, "#NAME?"):
        # Excel took an answer such as "-müde" for a formula. The answer is still there.
        return formula[1:] if formula[1:2] in ("+", "-", "@") else formula
    if isinstance(value, str):
        return re.sub(r"_x(00[01][0-9A-F]|005F)_", lambda match: chr(int(match[1], 16)), value)
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return as_text(value)


def _checked_for_formulas(path: Path, archive: zipfile.ZipFile) -> bool:
    """Count the cells before openpyxl spends minutes on them. Formulas make it read all twice.

    An answer table that omt wrote must open again, however long that takes.
    """
    cells, has_formulas, is_ours = 0, False, False
    for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
        xml = archive.read(name)
        cells += sum(map(xml.count, (b"<c ", b"<c>", b":c ", b":c>")))
        has_formulas |= any(end in xml for end in (b"</f>", b":f>"))
        is_ours |= b">format_version<" in xml.partition(b"</row>")[0]
    limit = limits.MAX_CELLS if is_ours else limits.MAX_WORKBOOK_CELLS // (1 + has_formulas)
    limits.check_cells(path, cells, limit)
    return has_formulas


def _openpyxl_pages(stack: ExitStack, path: Path, has_formulas: bool) -> list[_Page]:
    import openpyxl

    def load(values: bool) -> "Workbook":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            stream = stack.enter_context(path.open("rb"))  # a stream may have any file name
            book = openpyxl.load_workbook(stream, read_only=True, data_only=values)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some exporters state a wrong size
        return stack.enter_context(closing(book))

    shown, written = load(values=True), load(values=False) if has_formulas else None

    def records(name: str) -> Iterator[Record]:
        typed = written[name].values if written else repeat(repeat(None))
        rows = zip(shown[name].iter_rows(), typed, strict=False)
        for number, (cells, formulas) in enumerate(rows, 1):
            yield number, list(map(_cell_text, cells, formulas))

    return [
        _Page(sheet.title, sheet.sheet_state != "visible", partial(records, sheet.title))
        for sheet in shown.worksheets
    ]


def _pages(stack: ExitStack, path: Path, kind: str) -> list[_Page]:
    if kind != "xls":
        with zipfile.ZipFile(path) as archive:
            if kind == "xlsx":
                return _openpyxl_pages(stack, path, _checked_for_formulas(path, archive))
            check_ods(path, archive)
    return _calamine_pages(stack, path)


def sheet_names(path: Path, kind: str) -> list[str]:
    with ExitStack() as stack:
        return [page.name for page in _pages(stack, path, kind)]


def read_workbook(path: Path, kind: str, only: str | None) -> list[Grid]:
    """A grid for each sheet, hidden ones too; or for the one named."""
    with ExitStack() as stack:
        pages = _pages(stack, path, kind)
        if only:
            named = [page for page in pages if page.name == only]
            named += [page for page in pages if plain(page.name) == plain(only)]
            if not named:
                names = ", ".join(page.name for page in pages)
                raise OmtError(
                    "{path} has no sheet {name!r}. Its sheets: {names}.",
                    path=path,
                    names=names,
                    name=only,
                )
            pages = named[:1]
        grids = []
        for page in pages:
            sheet = "hidden sheet" if page.hidden else "sheet"
            grids.append(Grid(path, f"workbook, {sheet} {page.name}", page.records()))
            grids[-1].sheet, grids[-1].hidden = page.name, page.hidden
        return grids
