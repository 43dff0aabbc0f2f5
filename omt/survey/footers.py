"""Rows under the data that are no people: totals, counts and remarks."""

import re
from collections import deque
from collections.abc import Collection

from omt.survey.cells.table import Table

_MOST_FOOTERS = 10
_LONGEST_REMARK = 200  # characters that are looked at
_WORDS = re.compile(r"[^\W\d_]{3}")
_OPENING = re.compile(
    r"(n ?[=:]|(summe|sum|total|gesamt\w*|insgesamt|ergebnis|anzahl|count|mittelwert|mean|median"
    r"|durchschnitt|stand|quelle|source|export\w*|erstellt|anmerkung\w*|hinweis\w*|notes?)\b"
    r"|(n|m|mw|sd|min|max|ø|\u03c3|[^\w\s]{3,}|∑)$).*",
    re.IGNORECASE | re.DOTALL,
)


def footer_rows(table: Table, answers: Collection[int]) -> set[int]:
    """The last rows, if each holds one remark and otherwise only numbers.

    The remark opens like a total; or it has several words, and stands under an empty row.
    """
    last = deque(table.rows(), _MOST_FOOTERS + 1)
    found: set[int] = set()
    unsure: list[int] = []
    while len(last) > 1:
        number, cells = last.pop()
        filled = [column for column, cell in enumerate(cells) if cell]
        remark = cells[filled[0]][:_LONGEST_REMARK] if filled else ""
        set_off = number > last[-1][0] + 1 and len(cells) > 1
        if not filled or (filled[0] in answers and not (set_off and _OPENING.fullmatch(remark))):
            break
        if _OPENING.fullmatch(remark) and (set_off or len(filled) < 3):
            found.add(number)
        elif any(_WORDS.search(cells[column]) for column in filled[1:]):
            break
        elif _OPENING.fullmatch(remark):
            found.add(number)
        elif re.search(r"[^\W\d_]{3}.* \S+ ", remark) or (set_off and " " in remark):
            unsure.append(number)
        else:
            break
        if set_off:
            found.update(unsure)
    return found
