"""Names that show questions being asked again: in a later wave, or for the next picture."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

from omt.survey.answers import natural_key

Names = Mapping[int, str]  # by column
Rounds = dict[str, dict[int, str]]  # each round's columns, named without what tells rounds apart

_WORDS = "baseline|pre|prä|prae|vorher|post|nachher|follow.?up|fu|retest|katamnese"
_WAVE = re.compile(
    rf"(?:^|[ _.-]+|(?<=[\d\]])(?=[tw]))\(?((?:t|w|wave|welle|mzp|zp|time)[ _]?\d{{1,2}}|{_WORDS})"
    r"(?:\)|(?![^\W_]))",
    re.IGNORECASE,
)
_JOINED = re.compile(r"[._]([xy])$")  # as R and pandas mark the two sides of a merge
_BEFORE = {"post": "pre", "nachher": "vorher"}
_READR = re.compile(r"\.\.\.\d+$")
_COUNTER = re.compile(r"(.*?)(?:[ _.]+\d{1,3}| ?\(\d{1,3}\))|(.*\D)\d{1,3}", re.DOTALL)


def without_wave(name: str) -> tuple[str, str]:
    """The name without its mark of a wave, and that mark."""
    mark = _WAVE.search(name) or _JOINED.search(name)
    if not mark:
        return name, ""
    return (name[: mark.start()] + name[mark.end() :]).lstrip(" _.-"), mark[1]


def _name_of_unmarked(marks: list[str]) -> str:
    first = min(marks, key=natural_key)
    if numbered := re.fullmatch(r"(\D*)([1-9])", first):
        return f"{numbered[1]}{int(numbered[2]) - 1}"
    return _BEFORE.get(first.lower(), "first")


def marked_waves(names: Names) -> Rounds:
    """Waves, if names such as t1_OM01_01 and t2_OM01_01 differ in their mark alone."""
    split = {column: without_wave(name) for column, name in names.items()}
    if any(name.endswith(("_z", ".z")) for name in names.values()):  # x and y letter the questions
        split = {column: parts for column, parts in split.items() if parts[1] not in ("x", "y")}
    marks: dict[str, set[str]] = defaultdict(set)
    for bare, mark in split.values():
        marks[bare.casefold()].add(mark.casefold())
    crossed = [found for bare, found in marks.items() if len(found) > 1 and bare]
    if len(crossed) < 2:
        return {}
    known = set().union(*crossed)
    waves: Rounds = defaultdict(dict)
    spellings: dict[str, str] = {}
    for column, (bare, mark) in split.items():
        if mark.casefold() in known:
            waves[spellings.setdefault(mark.casefold(), mark)][column] = bare
    unmarked = _name_of_unmarked([mark for mark in waves if mark])
    return {mark or unmarked: columns for mark, columns in waves.items()}


def _as_rounds(series: list[list[int]], bare: Names) -> Rounds:
    rounds: Rounds = defaultdict(dict)
    for column, number in sorted((c, n) for cs in series for n, c in enumerate(cs, 1)):
        rounds[str(number)][column] = bare[column]
    return dict(rounds)


def _in_turn(rounds: Rounds) -> bool:
    return all(max(one) < min(next_) for one, next_ in pairwise(rounds.values()))


def counted_rounds(names: Names) -> list[Rounds]:
    """Rounds 1, 2, ... of each set of headings that come back about equally often.

    Microsoft Forms, Qualtrics, pandas and R add a counter to each but the first. In Q1, Q1_1,
    Q1_2, Q2, ... the counters number the questions, and there are no rounds.
    """
    names = {column: _READR.sub("", name) for column, name in names.items() if name}
    present = set(names.values())
    bare, series = {}, defaultdict(list)
    for column, name in names.items():
        counted = _COUNTER.fullmatch(name)
        base = counted and (counted[1] or counted[2])
        bare[column] = base if base and base in present else name
        series[bare[column]].append(column)
    sets: list[list[list[int]]] = []
    for columns in sorted((cs for cs in series.values() if len(cs) > 1), key=len, reverse=True):
        if not sets or len(columns) <= 0.7 * len(sets[-1][0]):
            sets.append([])
        sets[-1].append(columns)
    found = []
    for members in sets:
        if len(members) < 2 or not _in_turn(_as_rounds(members, bare)):
            members = [cs for cs in members if _is_a_repeat(cs, names, bare[cs[0]])]
        if members:
            found.append(_as_rounds(members, bare))
    return found


def _is_a_repeat(columns: list[int], names: Names, base: str) -> bool:
    """The very same name each time; or a worded heading, which has no number of its own."""
    return len({names[column] for column in columns}) == 1 or not re.search(r"\d", base)
