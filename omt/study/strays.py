"""Codes that a coder has put elsewhere than in the column for them."""

import re
from collections import Counter

from omt.study.columns import CODE_BY, SUGGESTED
from omt.study.origins import (
    kept_columns,
)
from omt.survey.cells.names import plain
from omt.survey.cells.table import Table
from omt.survey.labels import code_in

_PLAINLY_A_CODE = re.compile(r"[ALMF][ _./-]?[1-5]|AFF|ACH|POW", re.IGNORECASE)

_OURS = {plain(name) for name in ("id", "text", SUGGESTED, "runner_up", "model_code", "confidence")}

_NOTE = re.compile(r"(|(my|meine?)?(note|notiz|[ck]omment|(be|an)merkung|remark|hinweis)\w*)")

_NAMING = ("participant", "wave", "picture", "question", "code", "motive", "level")


def is_uncoded(table: Table) -> bool:
    """Whether the usual columns for codes are empty, or not there."""
    columns = [c for role in ("code", "motive", "level") for c in table.for_role(role)]
    return not any(cells[column] for _, cells in table.rows() for column in columns)


def note_columns(table: Table) -> list[int]:
    """Those that are called so, or have no heading."""
    found = (n for n, name in enumerate(table.columns) if _NOTE.fullmatch(plain(name)))
    return [column for column in found if column not in kept_columns(table)]


def stray_columns(table: Table) -> list[int]:
    """Columns that hold codes under a heading that does not say so, or under none."""
    known = {*(table.find(role) for role in _NAMING), *kept_columns(table)}
    columns = [
        index
        for index, name in enumerate(table.columns)
        if index not in known and plain(name) not in _OURS and not name.startswith(("p_", CODE_BY))
    ]
    # On a review sheet with no other codes, a bare motive or a 0 is a code too.
    lenient = [plain(name) for name in table.columns[:2]] == ["id", "text"] and is_uncoded(table)
    filled, labels, plainly = Counter[int](), Counter[int](), set()
    for _, cells in table.rows():
        for index in (index for index in columns if cells[index]):
            filled[index] += 1
            if len(cells[index]) < 20 and code_in(table, index, cells[index]):
                labels[index] += 1
                if lenient or _PLAINLY_A_CODE.fullmatch(cells[index]):
                    plainly.add(index)
    return [index for index in columns if index in plainly and 2 * labels[index] >= filled[index]]
