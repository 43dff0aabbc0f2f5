"""What goes beside an exported table: a codebook of its columns, and an R script to read it."""

import json
import logging
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from omt.files import write_text
from omt.files.formulas import GUARD
from omt.files.guard import is_untouched, note_written
from omt.files.sheet import Sheet
from omt.files.tables import write_table
from omt.messages import Message, Remedy
from omt.scheme import CODES, LEVELS, MOTIVE_NAMES, code_name

logger = logging.getLogger(__name__)

_FIRST_LINE = "# Written by omt-coder. Run it in the table's folder; add your own code at the end."
_LAST_LINE = "summary(omt)"
_AS_TEXT = (
    *("id", "participant", "wave", "picture", "text", "motive", "level", "code", "runner_up"),
    *("model_code", "given_code", "flag", "model", "coder", "coded_by", "note"),
)
_FUNCTIONS = r"""
# Every cell as text, in any locale, without the ' that keeps a spreadsheet from seeing a formula.
read_cells <- function(file, sep) {
  cells <- read.csv(
    file, header = FALSE, sep = sep, colClasses = "character", na.strings = "", encoding = "UTF-8"
  )
  cells[] <- lapply(cells, gsub, pattern = GUARD, replacement = "", perl = TRUE)
  names(cells) <- sub("^\ufeff", "", unlist(cells[1, ]))
  data.frame(cells[-1, , drop = FALSE], row.names = NULL, check.names = FALSE)
}

as_numbers <- function(cells) {
  plain <- is.na(cells) | grepl("^-?(0|[1-9][0-9]*)([.,][0-9]+)?$", cells)
  if (all(plain)) as.numeric(chartr(",", ".", cells)) else cells
}
"""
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
    """An R string in ASCII, which means the same in every locale."""
    spelt = json.dumps(text, ensure_ascii=False)
    return re.sub(r"[^ -~]", lambda sign: f"\\U{ord(sign[0]):08x}", spelt)


def _file_name(path: Path) -> str:
    """Not escaped: R could not turn an umlaut into the file's name in every locale."""
    return json.dumps(path.name, ensure_ascii=False)


def _read_delimited(path: Path, sheet: Sheet, german: bool) -> str:
    separator = "\t" if path.suffix.lower() == ".tsv" else ";" if german else ","
    textual = {*_AS_TEXT, *sheet.code_columns} - sheet.variables.keys()
    textual |= {column for column, own in sheet.variables.items() if not own.numeric}
    names = ", ".join(_quoted(column) for column in sheet.columns if column in textual)
    return (
        f"read_cells(file, {_quoted(separator)})\n"
        f"numbers <- !names(omt) %in% c({names})\n"
        "omt[numbers] <- lapply(omt[numbers], as_numbers)"
    )


def _write_beside(path: Path, write: Callable[[Path], None], overwrite: bool) -> None:
    """The table is written all the same, so a file that may have been edited is only left alone."""
    if not overwrite and not is_untouched(path):
        with TemporaryDirectory() as folder:
            write(new := Path(folder, path.name))
            if new.read_bytes() != path.read_bytes():
                remedy = Remedy("--overwrite writes it anew.", "Delete it to get a new one.")
                return logger.warning(
                    Message("{path} has been edited, so it was left as it is.", remedy, path=path)
                )
    write(path)
    note_written(path)


def write_codebook(path: Path, sheet: Sheet, german: bool = False, overwrite: bool = False) -> None:
    """For the table that was written to `path`."""
    codebook, script = companions(path)
    values = {**_VALUES, **dict.fromkeys(sheet.code_columns, _CODE_NAMES)}
    values |= {column: own.value_labels for column, own in sheet.variables.items()}
    rows = [
        (c, sheet.labels.get(c, ""), " | ".join(f"{k} = {v}" for k, v in values.get(c, {}).items()))
        for c in sheet.columns
    ]
    meanings = Sheet(("column", "meaning", "values"), rows)
    _write_beside(codebook, lambda file: write_table(file, meanings, german), overwrite)
    reader = _READERS.get(path.suffix.lower()) or _read_delimited(path, sheet, german)
    lines = [
        _FIRST_LINE,
        _FUNCTIONS.replace("GUARD", _quoted(f"(*UCP){GUARD.pattern}")),
        f"file <- {_file_name(path)}",
        f"omt <- {reader}",
        "",
        f"codebook <- read_cells({_file_name(codebook)}, {_quoted(';' if german else ',')})",
        'for (i in seq_along(omt)) attr(omt[[i]], "label") <- codebook$meaning[i]',
        _LAST_LINE,
    ]
    _write_beside(script, lambda file: write_text(file, "\n".join(lines) + "\n"), overwrite)
