"""From a file's bytes to its lines."""

import codecs
from io import StringIO
from pathlib import Path

import chardet

from omt.errors import OmtError
from omt.messages import Remedy
from omt.survey.cells import limits

# Unicode, and Excel's "CSV", "CSV (Macintosh)" and "CSV (MS-DOS)".
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac-roman", "cp850"),
)


def check_encoding(name: str) -> None:
    try:
        codecs.lookup(name)
        "".encode(name)
    except LookupError:
        raise OmtError(
            "The encoding {name} is unknown.", "Try utf-8, cp1252 or utf-16.", name=name
        ) from None


def read_lines(path: Path, encoding: str | None) -> tuple[list[str], str]:
    """The file's lines, and the name of its encoding."""
    data = path.read_bytes()
    limits.check_rows(path, max(data.count(b"\n"), data.count(b"\r")) - 1)
    name = (
        encoding
        or chardet.detect(
            data, include_encodings=_ENCODINGS, compat_names=False, max_bytes=len(data) or 1
        )["encoding"]
    )
    if not name:
        raise OmtError("{path} is not a table.", "Save it as CSV, xlsx or SPSS .sav.", path=path)
    try:
        text = data.decode(name).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise OmtError(
            "{path} is not valid {name} after line {line:d}.",
            Remedy(
                "If it was cut off, export it again. If it has another encoding, or mixes two, "
                "try --encoding cp1252 or --encoding latin-1.",
                "Choose another character set above, or export it again.",
            ),
            path=path,
            name=name.removesuffix("-sig"),
            line=data.count(b"\n", 0, error.start),
        ) from error
    limits.check_characters(path, len(text))
    lines = StringIO(text.replace("\0", "").replace("\x1a", ""), newline=None).readlines()
    return lines, name.removesuffix("-sig")
