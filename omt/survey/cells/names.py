"""What people call their columns."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

# In order of preference, compared without case, spaces or punctuation.
ROLES = {
    "id": "id uuid utid answerid textid",
    "participant": "participant participantid case responseid lfdn person personid subject "
    "subjectid respondent respondentid vp vpn vpnr vpid vpcode teilnehmer teilnehmerid "
    "teilnehmernr proband pid antwortid recordid record",
    "picture": "picture pictureid picid pic bild bildnr bildnummer image stimulus",
    "wave": "wave",
    "question": "question frage",
    "text": "text omttext answer answertext antwort antworttext response sentence satz",
    "code": "code omtcode kode kodierung label",
    "motive": "motive motiv motclass",
    "level": "level ebene stufe",
    "coder": "coder rater kodierer kodiererin codierer codiererin annotator annotatorid coderid "
    "raterid codername completedby beurteiler bewerter",
    "split": "split partition",
}
_KNOWN = {name for names in ROLES.values() for name in names.split()}
RANGE = re.compile(r"\.\.|[:-]| (?i:to) ")
_ITEM = re.compile(r"[A-Za-z]+_?\d+[_.]\d+|\w+\[\w+\]")


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def matches(name: str, patterns: str) -> bool:
    """Whether a comma-separated glob, or a range's end, names this column."""
    globs = [part.strip().casefold() for part in (patterns, *patterns.split(","))]
    globs += [end.strip() for glob in globs for end in RANGE.split(glob)]
    return any(
        fnmatchcase(name.casefold(), variant)
        for glob in globs
        for variant in (glob, glob.replace("[", "[[]"))
    )


def is_known(name: str) -> bool:
    return len(name) < 40 and plain(name) in _KNOWN


def is_id_name(name: str) -> bool:
    return plain(name) in f"{ROLES['id']} {ROLES['participant']}".split()


def header_score(cells: Sequence[str], hints: Sequence[str] = ()) -> int:
    """How many cells look like column names: usual ones, survey items, or the user's `hints`."""
    return sum(
        is_known(cell) or bool(_ITEM.fullmatch(cell)) or any(matches(cell, h) for h in hints)
        for cell in (cell.strip() for cell in cells if len(cell) < 500)
        if cell
    )
