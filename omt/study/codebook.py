"""What goes beside an exported table: a codebook of its columns, and an R script to read it."""

import json
import logging
from pathlib import Path

from omt.files import write_text
from omt.files.sheet import Sheet
from omt.files.tables import write_table
from omt.messages import Message
from omt.scheme import CODES, LEVELS, MOTIVE_NAMES, code_name

logger = logging.getLogger(__name__)

_FIRST_LINE = "# Written by omt-coder. Run it in the table's folder; add your own code at the end."
_LAST_LINE = "summary(omt)"
_AS_TEXT = ("id", "participant", "wave", "picture", "motive", "level", "code", "model_code")
_CODE_NAMES = {code: code_name(code) for code in CODES}
_VALUES = {
    "motive": MOTIVE_NAMES,
    "level": {level: f"level {level}" for level in LEVELS},
    **dict.fromkeys(("code", "runner_up", "model_code"), _CODE_NAMES),
}
_READERS = {
    ".sav": "haven::read_sav(file)",
    ".xlsx": "readxl::read_excel(file, guess_max = 1048576)",
    ".parquet": "arrow::read_parquet(file)",
    ".jsonl": "jsonlite::stream_in(file(file))",
}


def companions(path: Path) -> tuple[Path, Path]:
    return path.with_name(f"{path.stem}_codebook.csv"), path.with_name(f"{path.stem}_read.R")


def _quoted(text: str) -> str:
    """An R string."""
    return json.dumps(text, ensure_ascii=False)


def _read_delimited(path: Path, sheet: Sheet, german: bool) -> str:
    separator = "\t" if path.suffix.lower() == ".tsv" else ";" if german else ","
    textual = [c for c in sheet.columns if c in _AS_TEXT or c in sheet.code_columns]
    classes = ", ".join(f'{_quoted(column)} = "character"' for column in textual)
    return (
        f"read.csv(\n  file, sep = {_quoted(separator)}, dec = {_quoted(',' if german else '.')}, "
        f'na.strings = "", check.names = FALSE,\n'
        f'  fileEncoding = "UTF-8-BOM", colClasses = c({classes})\n)'
    )


def _is_ours(path: Path, start: str, end: str) -> bool:
    """Whether there is no such file, or one that begins and ends as omt wrote it."""
    text = path.read_text("utf-8-sig", errors="replace").strip() if path.exists() else start + end
    if not (text.startswith(start) and text.endswith(end)):
        logger.warning(Message("{path} has been edited, so it was left as it is.", path=path))
        return False
    return True


def write_codebook(path: Path, sheet: Sheet, german: bool = False) -> None:
    """For the table that was written to `path`."""
    codebook, script = companions(path)
    values = {**_VALUES, **dict.fromkeys(sheet.code_columns, _CODE_NAMES)}
    values |= {column: own.value_labels for column, own in sheet.variables.items()}
    rows = [
        (c, sheet.labels.get(c, ""), " | ".join(f"{k} = {v}" for k, v in values.get(c, {}).items()))
        for c in sheet.columns
    ]
    if _is_ours(codebook, "column", ""):
        write_table(codebook, Sheet(("column", "meaning", "values"), rows), german)
    reader = _READERS.get(path.suffix.lower()) or _read_delimited(path, sheet, german)
    lines = [
        _FIRST_LINE,
        f"file <- {_quoted(path.name)}",
        f"omt <- {reader}",
        "",
        f"codebook <- read.csv({_quoted(codebook.name)}, sep = {_quoted(';' if german else ',')}, "
        'fileEncoding = "UTF-8-BOM")',
        'for (i in seq_along(omt)) attr(omt[[i]], "label") <- codebook$meaning[i]',
        _LAST_LINE,
    ]
    if _is_ours(script, _FIRST_LINE, _LAST_LINE):
        write_text(script, "\n".join(lines) + "\n")
