"""Limits on input, far above any real study. docs/files.md states them."""

import zipfile
from pathlib import Path

from omt.errors import OmtError

MAX_FILE_BYTES = 200_000_000  # a table is read in one piece
MAX_UNPACKED_BYTES = 300_000_000
MAX_CHARACTERS = 100_000_000  # a compressed format can store one cell for millions
MAX_ANSWERS = 250_000
MAX_ROWS = 1_048_576  # a full Excel sheet, whose empty rows may all be stored
MAX_COLUMNS = 16_384
MAX_CELLS = 10_000_000  # with the empty cells between filled ones
MAX_WORKBOOK_CELLS = 1_500_000  # in xlsx, which takes ten times as long to read
MAX_CELL_CHARACTERS = 1_000_000
MAX_NAME_CHARACTERS = 5_000


def check_input_file(path: Path) -> None:
    if not path.exists():
        raise OmtError("{path} does not exist.", "Check the name and the folder.", path=path)
    if not path.is_file():
        raise OmtError("{path} is not a file.", "Give the table itself.", path=path)
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise OmtError(
            "{path} has {size} MB; the limit is {limit} MB.",
            "Split it.",
            path=path,
            size=size // 10**6,
            limit=MAX_FILE_BYTES // 10**6,
        )
    with path.open("rb") as stream:
        is_zip = stream.read(2) == b"PK"  # an xls file may also end in a zip, which is its theme
    if is_zip and zipfile.is_zipfile(path):
        try:
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
        except zipfile.BadZipFile as error:
            raise OmtError("{path} is damaged.", "Save or download it again.", path=path) from error
        check_unpacked(path, unpacked)


def check_unpacked(path: Path, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise OmtError(
            "{path} unpacks to {size} MB; the limit is {limit} MB.",
            "Split it, or save it as CSV.",
            path=path,
            size=size // 10**6,
            limit=MAX_UNPACKED_BYTES // 10**6,
        )


def check_rows(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise OmtError(
            "{path} is past the limit of {limit} rows.", "Split it.", path=path, limit=MAX_ROWS
        )


def check_cells(path: Path, cells: int, limit: int | None = None) -> None:
    if cells > (limit := limit or MAX_CELLS):
        raise OmtError(
            "{path} is past the limit of {limit} cells.",
            "Export only the id and the answers, and save them as CSV.",
            path=path,
            limit=limit,
        )


def check_answers(path: Path, answers: int) -> None:
    if answers > MAX_ANSWERS:
        raise OmtError(
            "{path} is past the limit of {limit} answers.",
            "Split it.",
            path=path,
            limit=MAX_ANSWERS,
        )


def long_cell(path: Path, row: int) -> OmtError:
    return OmtError(
        "{path}, row {row:d}: A cell is past the limit of {limit} characters.",
        "Shorten it, or close a quotation mark that was left open.",
        path=path,
        row=row,
        limit=MAX_CELL_CHARACTERS,
    )


def check_columns(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise OmtError(
            "{path} is past the limit of {limit} columns.",
            "Export only the id and the answers.",
            path=path,
            limit=MAX_COLUMNS,
        )


def check_names(path: Path, names: list[str]) -> None:
    if max(map(len, names)) > MAX_NAME_CHARACTERS:
        raise OmtError(
            "{path}: a column's name is past the limit of {limit} characters.",
            "Shorten it, or add a header if there is none.",
            path=path,
            limit=MAX_NAME_CHARACTERS,
        )


def check_characters(path: Path, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise OmtError(
            "{path} is past the limit of {limit} characters.",
            "Split it.",
            path=path,
            limit=MAX_CHARACTERS,
        )
