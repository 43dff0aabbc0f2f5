"""Propose what a variable's cells mean: its kind, its missing codes and its reference group."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain
from typing import Literal

from omt.blanks import is_empty, is_missing
from omt.files.variables import Kind, Variable, read_number
from omt.survey.answers import is_non_answer, natural_key

MOST_GROUPS = 12
_FEW_NUMBERS = 4  # so few numbers are taken for the names of groups
_SCALE = 12  # the highest value of a rating scale
_BELOW = {-1, -7, -8, -9, -66, -77, -88, -97, -98, -99, -888, -998, -999, -9999}
_ABOVE = {9, 77, 88, 97, 98, 99, 888, 998, 999, 9999, 99999}
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*([.,]\d+)?")
_DECLINED = re.compile(
    r"k\.? ?a\.?|n\.? ?a\.?|keine? (angaben?|antwort)|nicht (beantwortet|gestellt)|fehlend\w*"
    r"|wei(ß|ss) nicht|missing|not answered|no answer|don.?t know|prefer not to (say|answer)",
    re.IGNORECASE,
)
_CONTROL = re.compile(
    r"(?<![^\W\d_])((warte(listen?)?)?[ck]ontroll?(e|en|s|gruppe|bedingung|group)?|placebo\w*|[kc]g"
    r"|wkg|warte(gruppe|liste)|wait(ing)? ?list|tau|vergleichsgruppe)(?![^\W\d_])"
    r"|^(nein|no|false|falsch)$",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"\b(keine?|ohne|nicht|non?|without)[ -]\w+", re.IGNORECASE)

Verdict = Literal["valid", "missing", "doubtful"]


def _decimal_mark(cells: Collection[str]) -> tuple[str, str]:
    """The mark, if the other one sets off thousands; or else a cell that leaves this open."""
    grouped = dict.fromkeys(filter(_THOUSANDS.fullmatch, cells))
    numbers = [cell for cell in cells if cell in grouped or read_number(cell) is not None]
    fitting = [m for m in ".," if all(read_number(cell, m) is not None for cell in numbers)]
    if not grouped or not fitting:
        return "", ""
    return ("", next(iter(grouped))) if fitting[1:] else (fitting[0], "")


def _judge(code: float, others: Collection[float]) -> Verdict:
    """A number that survey tools and researchers use for "no answer", beside the other values."""
    low, high = min(others), max(others)
    gap, span = max(low - code, code - high), high - low
    if gap <= 0:
        return "valid"
    if code == -1 and low >= 0:  # Beside 0, it may be the next step of the scale.
        return "valid" if set(others) <= {0, 1} else "doubtful" if low < 1 else "missing"
    if code < 0:
        is_far = low >= 0 or gap > max(1, span / 2)
        return "missing" if is_far else "valid" if gap <= max(1, span / 4) else "doubtful"
    if code == 9:
        return "doubtful" if high <= 7 and span and all(v == int(v) for v in others) else "valid"
    if high <= _SCALE or code > 10 * high > 0:
        return "missing"
    return "doubtful" if gap > span / 4 and code not in (77, 88) else "valid"


def _says_nothing(cell: str) -> bool:
    """A dash or "weiß nicht", but neither a range such as 18-25 nor a postcode."""
    return not any(map(str.isdigit, cell)) and (is_non_answer(cell) or is_empty(cell))


def _verdicts(variable: Variable, cells: Collection[str]) -> dict[str, Verdict]:
    """For the cells of a variable of numbers."""
    numbers = {cell: read_number(cell, variable.decimal) for cell in cells}
    values = {number for number in numbers.values() if number is not None}
    others = values - _BELOW - _ABOVE
    others |= {-1} if -1 in values and min(others, default=0) < 0 else set()
    verdicts: dict[str, Verdict] = {}
    for cell, number in numbers.items():
        if number is None:
            verdicts[cell] = "missing" if _says_nothing(cell) else "doubtful"
        elif others and number not in others:
            verdicts[cell] = _judge(number, others)
    return verdicts


def _is_numeric(variable: Variable, cells: Mapping[str, int]) -> bool:
    """Numbers, but for a few words. One with a leading zero is a name, such as a postcode."""
    words = [cell for cell in cells if read_number(cell, variable.decimal) is None]
    nothing = set(filter(_says_nothing, words))
    said = {cell: count for cell, count in cells.items() if cell not in nothing}
    words = [word for word in words if word not in nothing]
    if "kind" in variable.declared and variable.kind != "groups":
        return variable.kind == "number"
    if words and (len(said) - len(words) <= _FEW_NUMBERS or any(map(str.isdecimal, words))):
        return False
    return bool(said or not cells) and 4 * sum(map(said.__getitem__, words)) <= sum(said.values())


def _with_missing(variable: Variable, cells: Collection[str]) -> Variable:
    verdicts = _verdicts(variable, cells) if variable.numeric else {}
    for cell in cells:
        label = variable.value_labels.get(cell)
        is_blank = not variable.numeric and not label and is_missing(cell)
        if is_blank or _DECLINED.fullmatch(label or cell):
            verdicts[cell] = "missing"
        elif label and verdicts.get(cell) == "doubtful":
            verdicts[cell] = "valid"
    missing, doubtful = (
        tuple(sorted((cell for cell in verdicts if verdicts[cell] == kind), key=natural_key))
        for kind in ("missing", "doubtful")
    )
    if "missing" not in variable.declared:
        return replace(variable, missing=missing, doubtful=doubtful)
    # The user has spoken, so any code that comes later is put to her.
    settled = set(map(variable.key, (*variable.missing, *variable.valid)))
    new = [c for c in (*missing, *doubtful) if variable.key(c) not in settled]
    new = [cell for cell in new if variable.numeric and variable.value(cell)]
    return replace(variable, doubtful=tuple(new))


def _groups(variable: Variable, cells: Counter[str]) -> list[str]:
    """Each value in its commonest spelling."""
    spellings: dict[str, str] = {}
    for cell, _ in cells.most_common():
        if variable.value(cell) and not (variable.numeric and variable.typed(cell) is None):
            key = variable.key(cell)
            spellings.setdefault(key, key if variable.numeric else cell)
    return sorted(
        spellings.values(), key=lambda v: float(v) if variable.numeric else natural_key(v)
    )


def propose(variable: Variable, cells: Counter[str]) -> Variable:
    """`cells` are the filled ones, with how often each occurs. What is declared stays."""
    found, declared = replace(variable, groups=(), ambiguous=""), variable.declared
    if "decimal" not in declared and not (variable.kind == "text" and "kind" in declared):
        decimal, ambiguous = _decimal_mark(cells)
        found = replace(found, decimal=decimal, ambiguous=ambiguous)
    numeric = _is_numeric(found, cells)
    found = replace(found, numeric=numeric, ambiguous=found.ambiguous if numeric else "")
    found = _with_missing(found, cells)
    groups = _groups(replace(found, ambiguous=""), cells)
    kind: Kind = "groups" if len(groups) <= MOST_GROUPS else "text"
    if numeric and len(groups) > _FEW_NUMBERS and not found.value_labels.keys() >= set(groups):
        kind = "number"
    kind = found.kind if "kind" in declared else "number" if numeric and kind == "text" else kind
    found = replace(found, kind=kind, groups=tuple(groups) if len(groups) <= MOST_GROUPS else ())
    if "reference" in declared and found.reference in found.groups:
        return found
    names = {group: _NEGATED.sub("", found.name_of(group)) for group in found.groups}
    controls = (group for group, name in names.items() if _CONTROL.search(name))
    sizes = Counter(found.key(cell) for cell in cells.elements())
    largest = max((sizes[found.key(group)] for group in found.groups), default=0)
    sizeable = (group for group in found.groups if 5 * sizes[found.key(group)] >= largest)
    return replace(found, reference=next(chain(controls, sizeable), ""))
