"""Find the header by content, never by count, so that no participant is skipped."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from omt.survey.cells.names import header_score, is_id_name, is_known, plain

_MOST_TITLE_ROWS = 30
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_FIGURE = re.compile(r"-?\d[\d.,:/ T+Z-]*")  # a number, a date or a time
_ID_LABEL = re.compile(r"nummer|number|interview|\b(id|nr|no|lfdn?)\b", re.IGNORECASE)


class Header(NamedTuple):
    names: list[str]
    titles: int  # rows above it
    height: int = 1  # rows that the names take up


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _is_legacy_qualtrics(cells: Sequence[str]) -> bool:
    return [cell.upper() for cell in cells if cell][:2] == ["V1", "V2"]


def _header_index(rows: Sequence[list[str]], hints: Sequence[str]) -> int:
    top = rows[:_MOST_TITLE_ROWS]
    widest = max(map(_filled, top))
    wide = [index for index, cells in enumerate(top) if 2 * _filled(cells) >= widest]
    for index in wide:
        if _is_legacy_qualtrics(top[index]):
            return index
        if not header_score(top[index], hints):
            continue
        # "Text" or "Person" can also be an answer, or open a line such as "Teilnehmer;120".
        # A header is as wide as any row above it, and mostly holds no numbers.
        cells = top[index]
        widest_above = max(map(_filled, top[:index]), default=0)
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        below = top[index + 1 : index + 4]
        outdone = any(
            _filled(other) > _filled(cells) and header_score(other, hints) > 1 for other in below
        )
        plausible = not numbers or (index == wide[0] and _filled(cells) > 2)
        if plausible and _filled(cells) >= widest_above and not outdone:
            return index
    return next(index for index in wide if _filled(top[index]) > 0.6 * widest)


def _cell(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _under_spans(upper: list[str], lower: list[str]) -> list[str] | None:
    """A header in two rows, where `Bild 1` spans the headings that `Bild 2` repeats."""
    upper = [
        "" if name == left else name  # some programs repeat a merged cell
        for left, name in pairwise(["", *upper, *[""] * (len(lower) - len(upper))])
    ]
    starts = [column for column, name in enumerate(upper) if name]
    spans = [(a, b) for a, b in pairwise([*starts, len(upper)]) if b - a > 1]
    for (first, end), (second, _) in pairwise(spans):
        headings = lower[first:end]
        repeated = headings == lower[second : second + len(headings)]
        if repeated and all(headings) and len(set(headings)) == end - first:
            break
    else:
        return None
    names = [below or above for above, below in zip_longest(upper, lower, fillvalue="")]
    for start, stop in spans:
        for column in range(start, stop):
            if _cell(lower, column) in headings:
                names[column] = f"{upper[start]} {lower[column]}"
    return names


def find_header(rows: Sequence[list[str]], hints: Sequence[str]) -> Header:
    """`rows` are the first rows that hold anything."""
    index = _header_index(rows, hints)
    names, below = rows[index], rows[index + 1 :]
    if _is_legacy_qualtrics(names) and below and "responseid" in map(plain, below[0]):
        pairs = zip(names, below[0] + [""] * len(names), strict=False)
        return Header([b if re.fullmatch(r"[Vv]\d+", a) else a for a, b in pairs], index)
    # The row under a header continues it only if it has no id of its own.
    continued = bool(below) and below[0][0] in ("", names[0])
    for upper in (index - 1, index)[: 1 + continued]:
        if 0 <= upper < len(rows) - 1 and (joined := _under_spans(*rows[upper : upper + 2])):
            return Header(joined, upper, height=2)
    return Header(names, index)


def _reads_like_questions(cells: Sequence[str]) -> bool:
    """Questions, or a few wordings with a counter, as a survey's labels are."""
    filled = [cell for cell in cells if re.search(r"[^\W\d_]{3}", cell)]
    if 2 * sum("?" in cell for cell in filled) >= len(filled) > 1:
        return True
    counted = [re.sub(r"\d+", "", cell) for cell in filled if re.search(r"\d", cell)]
    return len(counted) >= max(2 * len(set(counted)), len(filled) / 2, 2)


def are_figures(cells: Sequence[str]) -> bool:
    return sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) >= 0.8 * len(cells) > 0


def _is_misfit(name: str, cell: str, others: Sequence[str]) -> bool:
    """Words in a column of numbers; or a word such as "Nummer" among ids."""
    if not re.search(r"[^\W\d_]{3}|^(ID|Nr)", cell):
        return False
    if not others:
        return is_known(name)
    if is_id_name(name) and _ID_LABEL.search(cell) and not any(map(_ID_LABEL.search, others)):
        return True
    return are_figures(others)


def _labels_the_id(name: str, cell: str, others: Sequence[str]) -> bool:
    if plain(name) == "responseid" and any(other.startswith("R_") for other in others):
        return bool(cell) and not cell.startswith("R_")
    if is_id_name(name) and is_known(cell) and not any(map(is_known, others)):
        return True
    worded = is_known(cell) or (_ID_LABEL.search(cell) and not re.search(r"\d", cell))
    return bool(worded) and _is_misfit(name, cell, others)


def label_rows(names: Sequence[str], below: Sequence[list[str]]) -> int:
    """How many of the rows below a header describe the columns.

    An odd id alone is no evidence: the first person may well be called "Pilot".
    """
    for count, cells in enumerate(below[:2], 1):
        if any(cell.startswith("{") and "ImportId" in cell for cell in cells):
            return count
    if not below:
        return 0
    first = below[0]
    rest = [cells for cells in below[1:] if cells not in (names, first)]
    odd_id, misfits = False, set[str]()
    for column, (name, cell) in enumerate(zip(names, first, strict=False)):
        others = [other for cells in rest if (other := _cell(cells, column))]
        is_id = is_id_name(name) or (column == 0 and not is_known(name))
        if is_id and _labels_the_id(name, cell, others):
            return 1
        if _is_misfit(name, cell, others):
            odd_id, misfits = odd_id or is_id, misfits | {cell}
    repeats = len(set(first)) < _filled(first) and sum("?" in cell for cell in first) > 3
    asks = _reads_like_questions(first) and not any(map(_reads_like_questions, rest[:5]))
    odd = odd_id or len(misfits) > 1
    return int((odd_id and len(misfits) > 2) or ((odd or repeats) and asks))
