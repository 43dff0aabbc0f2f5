"""The coding scheme, and the ways people write it.

A label is one string: a code (`A1`, `0`), a motive alone (`A`), a level alone (`3`),
or "" for none. GermEval also holds a few stray pairs, such as `A0` and `03`.
"""

import re
from collections.abc import Iterable

from omt.errors import OmtError
from omt.messages import Message, verbatim

MOTIVES = ("0", "A", "L", "M", "F")
LEVELS = ("0", "1", "2", "3", "4", "5")
CODES = ("0", *(motive + level for motive in MOTIVES[1:] for level in LEVELS[1:]))

NAMES = {
    "0": Message("no motive"),
    "A": Message("affiliation"),
    "L": Message("achievement"),
    "M": Message("power"),
    "F": Message("freedom"),
    # Reading aids: not checked against the OMT manual.
    "A1": Message("intimacy"),
    "A2": Message("sociability"),
    "A3": Message("coping with rejection"),
    "A4": Message("seeking security"),
    "A5": Message("loneliness"),
    "L1": Message("flow"),
    "L2": Message("standard of excellence"),
    "L3": Message("coping with failure"),
    "L4": Message("pressure to achieve"),
    "L5": Message("fear of failure"),
    "M1": Message("prosocial guidance"),
    "M2": Message("impact"),
    "M3": Message("self-assertion"),
    "M4": Message("dominance, inhibited power"),
    "M5": Message("powerlessness"),
    "F1": Message("self-joy"),
    "F2": Message("praise and attention"),
    "F3": Message("self-growth"),
    "F4": Message("self-protection"),
    "F5": Message("fear of self-devaluation"),
    "approach": Message("approach"),
    "avoidance": Message("avoidance"),
}
MOTIVE_NAMES = {motive: str(NAMES[motive]) for motive in MOTIVES}

_SPELLINGS = {
    "0": "0 o no none null zero kein keins",
    "A": "a 1 aff affiliation anschluss anschlussmotiv bindung bindungsmotiv",
    "L": "l 2 ach achievement leistung leistungsmotiv",
    "M": "m 3 pow power macht machtmotiv",
    "F": "f 4 freedom freiheit freiheitsmotiv",
}
_MOTIVE_OF = {word: motive for motive, words in _SPELLINGS.items() for word in words.split()}
_NO_LABEL = {"", "na", "n/a", "nan", "\\n", "\\\\n", "-", ".", "-1", "-9", "-66", "-77", "-99"}


def split_code(label: str) -> tuple[str, str]:
    """The motive and the level of a label; "" for the part that it leaves open."""
    if label == "0":
        return "0", "0"
    if len(label) == 2:
        return label[0], label[1]
    return ("", label) if label.isdigit() else (label, "")


def join_code(motive: str, level: str) -> str:
    return "0" if motive + level == "00" else motive + level


def is_stray(label: str) -> bool:
    return len(label) == 2 and label not in CODES


def fits(code: str, label: str) -> bool:
    """Whether the two agree in every part that both of them name."""
    parts = zip(split_code(code), split_code(label), strict=True)
    return all(ours == theirs or not ours or not theirs for ours, theirs in parts)


def aspects(labels: Iterable[str]) -> tuple[bool, bool]:
    """Whether the labels name motives, and whether they name levels. `0` decides neither."""
    parts = [split_code(label) for label in set(labels) - {"0", ""}]
    return not parts or any(m for m, _ in parts), any(level for _, level in parts)


def codes_for(labels: Iterable[str]) -> tuple[str, ...]:
    """What a model that saw these labels may predict: no unseen motive, no unseen level."""
    seen = set(labels) - {""}
    motives, levels = ({split_code(label)[part] for label in seen} for part in (0, 1))
    has_motive, has_level = aspects(seen)
    if not has_level:
        return tuple(motive for motive in MOTIVES if motive in motives)
    if not has_motive:
        return tuple(level for level in LEVELS if level in levels)
    return tuple(code for code in CODES if code[0] in motives and code[-1] in levels)


def name_of(code: str) -> Message:
    """For a label, or a column of the person scores such as level_1 or approach_A."""
    kind, _, label = code.rpartition("_")
    motive, level = split_code(label)
    if part := NAMES.get(kind) or (motive in MOTIVES[1:] and level and NAMES.get(label)):
        return Message("{what}: {why}", what=NAMES[motive], why=part)
    return NAMES.get(motive) or (Message("level {n}", n=level) if level else verbatim(""))


def code_name(label: str) -> str:
    return str(name_of(label))


def _clean(value: str) -> str:
    value = re.sub(r"^(-?\d+)[.,]0+$", r"\1", value.strip().lower())
    return "" if value in _NO_LABEL else value


def parse_label(code: str = "", motive: str = "", level: str = "") -> str:
    """The label that a table's cells stand for. An OmtError says what is wrong with them."""
    motive_word, level_word = _clean(motive), _clean(level)
    if motive_word and motive_word not in _MOTIVE_OF:
        raise OmtError(
            "The motive {cell!r} is unknown.", "Write A, L, M, F or 0.", cell=motive[:20]
        )
    if level_word and level_word not in LEVELS:
        raise OmtError(
            "The level {cell!r} is unknown.", "Write 1 to 5, or 0 for motive 0.", cell=level[:20]
        )
    parts = join_code(_MOTIVE_OF.get(motive_word, ""), level_word)
    whole = _parse_code(code, level_only=bool(level_word) and not motive_word)
    if is_stray(parts):
        raise OmtError(
            "Motive {motive} with level {level} is no code.",
            "Level 0 goes with motive 0 only; leave the level empty if it is unknown.",
            motive=parts[0],
            level=parts[1],
        )
    if not fits(whole, parts):
        raise OmtError(
            "The code {code} contradicts motive and level ({parts}).",
            "Correct one.",
            code=whole,
            parts=parts,
        )
    merged = (a or b for a, b in zip(split_code(whole), split_code(parts), strict=True))
    return join_code(*merged)


def _parse_code(cell: str, level_only: bool) -> str:
    word = _clean(cell)
    if not word or (level_only and word in LEVELS):
        return word
    if word in _MOTIVE_OF and word not in LEVELS[1:]:
        return _MOTIVE_OF[word]
    match = re.fullmatch(r"([a-z]+|0)[ _./-]*([0-5])", word)
    if match and match[1] in _MOTIVE_OF:
        code = join_code(_MOTIVE_OF[match[1]], match[2])
        if code in CODES:
            return code
    if word.isdigit():
        raise OmtError(
            "The code {cell!r} is unknown.",
            "Write A1 to F5, or 0; a bare number belongs in a column 'motive' or 'level'.",
            cell=cell[:20],
        )
    raise OmtError("The code {cell!r} is unknown.", "Write A1 to F5, or 0.", cell=cell[:20])
