"""Write SPSS files, with legal names, labels and numeric ids."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from omt.errors import OmtError, first_line
from omt.files.sheet import Sheet, shortened
from omt.files.variables import Cell, Variable, as_number
from omt.scheme import CODES, LEVELS, MOTIVE_NAMES, code_name

_IDS = ("id", "participant", "wave", "picture")
_RESERVED = {"all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"}
_LONGEST_NAME, _LONGEST_LABEL, _LONGEST_VALUE_LABEL = 58, 255, 120  # bytes
_MOST_MISSING, _LONGEST_MISSING = 3, 8  # values; bytes
_NUMBERED = (*_IDS, "sample", "blind", "stands", "format_version")  # whose numbers only name
_CODE_LABELS = {code: code_name(code) for code in (*CODES, *MOTIVE_NAMES)}
_VALUE_LABELS = {
    "motive": MOTIVE_NAMES,
    "level": {level: f"level {level}" for level in LEVELS},
    **dict.fromkeys(("code", "runner_up", "model_code"), _CODE_LABELS),
}


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _legal_names(columns: Sequence[str]) -> list[str]:
    """SPSS names start with a letter, and differ in more than case."""
    names: dict[str, str] = {}
    for column in columns:
        name = re.sub(r"\W", "_", column if column[:1].isalpha() else f"code_{column}")
        name = _cut(name, _LONGEST_NAME)
        while name.lower() in names or name.lower() in _RESERVED:
            name = f"{name}_{len(names)}"
        names[name.lower()] = name
    return list(names.values())


def _typed(column: str, cells: Sequence[Cell]) -> list[str] | list[float | None]:
    """An id stays text unless every one is a plain whole number, which 007 is not."""
    if column in _IDS:
        numbers = [as_number(cell) if isinstance(cell, str) else cell for cell in cells]
        if all(isinstance(n, int) or not cell for n, cell in zip(numbers, cells, strict=True)):
            return list(numbers)
    if any(isinstance(cell, str) for cell in cells):
        return ["" if cell is None else shortened(str(cell)) for cell in cells]
    return [None if cell is None else float(cell) for cell in cells]


def _value_labels(labels: Mapping[str, str], textual: bool) -> dict[str | int | float, str]:
    keyed = ((value if textual else as_number(value), text) for value, text in labels.items())
    return {value: _cut(text, _LONGEST_VALUE_LABEL) for value, text in keyed if value is not None}


def _measure(column: str, own: Variable | None, textual: bool) -> str:
    is_amount = own.kind == "number" if own else column not in _NUMBERED
    return "scale" if is_amount and not textual else "nominal"


def _missing(own: Variable | None, textual: bool) -> list[str | int | float]:
    """As many as SPSS takes. It counts an empty string as a value unless it is told otherwise."""
    codes = own.missing if own else ()
    short = ["", *(code for code in codes if len(code.encode()) <= _LONGEST_MISSING)]
    values = short if textual else [n for n in map(as_number, codes) if n is not None]
    return list(dict.fromkeys(values))[:_MOST_MISSING]


def write_spss(path: Path, sheet: Sheet) -> None:
    import pandas as pd
    import pyreadstat

    names = _legal_names(sheet.columns)
    columns = list(zip(*sheet.rows, strict=True)) or [()] * len(names)
    usual = {**_VALUE_LABELS, **dict.fromkeys(sheet.code_columns, _CODE_LABELS)}
    data, value_labels, formats, measures, missing = {}, {}, {}, {}, {}
    for name, column, cells in zip(names, sheet.columns, columns, strict=True):
        values = _typed(column, cells)
        textual = any(isinstance(value, str) for value in values[:1])
        data[name] = pd.Series(values, dtype=object if textual else float)
        own = sheet.variables.get(column)
        labels = own.value_labels if own else usual.get(column, {}) if textual else {}
        measures[name] = _measure(column, own, textual)
        if codes := _missing(own, textual):
            missing[name] = codes
        if labels:
            value_labels[name] = _value_labels(labels, textual)
        if not textual:
            whole = (data[name].dropna() % 1 == 0).all()
            digits = len(f"{data[name].abs().max():.0f}")
            formats[name] = f"F{max(8, digits + 1)}.0" if whole else f"F{max(8, digits + 5)}.3"
    try:
        pyreadstat.write_sav(
            pd.DataFrame(data),
            str(path),
            column_labels=[_cut(sheet.labels.get(c) or c, _LONGEST_LABEL) for c in sheet.columns],
            variable_value_labels=value_labels,  # type: ignore[arg-type]  # text keys work too
            variable_format=formats,
            variable_measure=measures,
            missing_ranges=missing,  # type: ignore[arg-type]
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise OmtError(
            "The SPSS file cannot be written ({cause}). Nothing was changed.",
            "Check the free disk space, or choose another format.",
            cause=first_line(error),
        ) from error
