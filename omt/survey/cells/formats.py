"""What kind of file this is, by its content. Its name may say something else."""

import re
import zipfile
from pathlib import Path

from omt.errors import OmtError
from omt.survey.cells.limits import check_input_file

WORKBOOKS = ("xlsx", "xls", "ods")

_STARTS = {
    "zip": rb"PK\x03\x04",
    "xls": rb"\xd0\xcf\x11\xe0",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\x00",
    "Parquet": rb"PAR1",
    "PDF": rb"%PDF-",
    "RTF": rb"\{\\rtf",
}
_MEMBERS = {
    "xl/workbook.xml": "xlsx",
    "word/document.xml": "Word",
    "ppt/presentation.xml": "PowerPoint",
}
_OPEN_DOCUMENTS = {b"text": "Writer", b"presentation": "Impress"}
_DOCUMENTS = ("Word", "PowerPoint", "PDF", "RTF", *_OPEN_DOCUMENTS.values())


def _zipped(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        members = archive.namelist()
        if "content.xml" in members:
            stated = archive.open("mimetype").read(100) if "mimetype" in members else b""
            return _OPEN_DOCUMENTS.get(stated.rpartition(b".")[2], "ods")
    for member, kind in _MEMBERS.items():
        if member in members:
            return kind
    if "xl/workbook.bin" in members:
        raise OmtError("{path} is a binary workbook.", "Save it as xlsx.", path=path)
    raise OmtError("{path} is an archive, not a table.", "Unpack it and give the table.", path=path)


def _is_old_word(path: Path) -> bool:
    """Word and Excel share a container, whose parts have names."""
    data = path.read_bytes()
    return "WordDocument".encode("utf-16-le") in data and "Workbook".encode("utf-16-le") not in data


def format_of(path: Path) -> str:
    """One of WORKBOOKS, SPSS, Stata, Parquet, JSON Lines or text. A document is refused."""
    check_input_file(path)
    with path.open("rb") as stream:
        start = stream.read(16)
    kind = next((kind for kind, sign in _STARTS.items() if re.match(sign, start)), "text")
    if kind == "zip":
        kind = _zipped(path)
    elif kind == "xls" and _is_old_word(path):
        kind = "Word"
    elif kind == "text" and path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        kind = "JSON Lines"
    if kind in _DOCUMENTS:
        raise OmtError(
            "{path} is a document ({kind}), not a table.",
            "Copy the answers into a spreadsheet, with a row for each person or answer.",
            path=path,
            kind=kind,
        )
    return kind
