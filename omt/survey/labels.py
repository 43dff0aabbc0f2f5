"""Read each coder's label from a row's code, motive and level cells."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from omt.errors import OmtError
from omt.scheme import parse_label
from omt.survey.cells.table import Table
from omt.survey.plan import CodeColumns

_LONGEST_CODE = 40
_LISTED = re.compile(r"""(?:\{["']choices["']: ?)?\[(.*)\]\}?""")  # by an annotation tool
_parse = lru_cache(4096)(parse_label)


def meaning(table: Table, column: int, role: str, cell: str) -> str:
    """What a labelled number stands for. A lab may number its motives in any order."""
    if listed := _LISTED.fullmatch(cell):
        cell = " ".join(re.findall(r"""[^\s"',]+""", listed[1]))
    label = table.value_labels[column].get(cell)
    if label is None or not re.fullmatch(r"[\d.]+", cell):
        return cell
    if role == "level":
        named = re.fullmatch(r"\D*([0-5])\D*", label)
        return named[1] if named else cell
    for words in (label, *re.findall(r"\w+", label)[:1]):
        with suppress(OmtError):
            return _parse(**{role: words})
    return label


def code_in(table: Table, column: int, cell: str) -> str:
    """The label that a cell spells; "" if it is anything else."""
    with suppress(OmtError):
        return _parse(meaning(table, column, "code", cell[:_LONGEST_CODE]))
    return ""


def read_labels(
    table: Table, coders: CodeColumns, row: int, cells: Sequence[str]
) -> dict[str, str]:
    """The labels in this row by coder, without the empty ones."""
    labels = {}
    for coder, columns in coders.items():
        parts = {role: meaning(table, c, role, cells[c]) for role, c in columns.items()}
        try:
            label = _parse(**parts)
        except OmtError as error:
            code = parts.get("code") if len(columns) > 1 else ""
            if code and not code_in(table, columns["code"], code):
                name = table.columns[columns["code"]]
                raise table.error(
                    row,
                    "{problem}",
                    "If {name!r} holds something else, rename it.",
                    problem=error.message,
                    name=name,
                ) from None
            names = [table.columns[column] for column in columns.values()]
            raise table.error(
                row, "{problem} (column {names:, })", problem=error.message, names=names
            ) from None
        if label:
            labels[coder] = label
    return labels
