"""One answer to one picture, and how it is put together from a survey's cells."""

import ipaddress
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import NamedTuple

from omt.blanks import FILLERS, SPREADSHEET_ERRORS, is_skipped

PERSON_FLAGS = ("duplicate_id", "missing_id", "unfinished", "test_run", "footer")

_NON_ANSWER = re.compile(
    r"(?:(?:ich|das) )?wei(?:ß|ss|s) (?:ich )?(?:(?:es|auch|leider|wirklich) )*(?:nicht?|ne[td])"
    r"|(?:(?:ich )?(?:hab|habe) )?(?:(?:leider|echt|wirklich) )?keine? (?:ahnung|idee|plan)"
    r"|keine? (?:angaben?|antwort|kommentar|meinung)|k ?a|k ?p|n ?a|idk|(?:gar )?(?:nichts|nix)"
    r"|(?:(?:dazu|da|mir) )*f(?:ä|ae)llt (?:(?:mir|dazu|leider) )*(?:nichts|nix) (?:dazu )?ein"
    r"|kann (?:ich|man) nicht (?:sagen|beurteilen)|(?:i )?don ?t know|no idea"
    r"|s ?o|siehe oben|dito|test|asdf\w*|x+|kein(?:e|er|s)?|nein|none|nothing|no answer|leer|fehlt"
    r"|entf(?:ä|ae)llt|[\d ]+"
)
_LONGEST_NON_ANSWER = 45
_PUNCTUATION = re.compile(r"[\W_]+")
_PERSONAL = re.compile(r"[^@\s]{1,64}@[^@\s]{1,200}\.\w+|(\d{1,3}\.){3}\d{1,3}")


class Answer(NamedTuple):
    id: str
    text: str
    participant: str = ""
    picture: str = ""
    flags: tuple[str, ...] = ()
    wave: str = ""
    row: int = 0  # in the file
    values: tuple[str, ...] = ()  # of the kept variables
    codes: Mapping[str, str] = MappingProxyType({})  # by coder; "" if the table names none
    cells: Sequence[str] = ()  # the whole row


def is_non_answer(text: str) -> bool:
    """Whether this only says that the person has nothing to say, as "weiß nicht" does."""
    if len(text) > _LONGEST_NON_ANSWER:
        return False
    return bool(_NON_ANSWER.fullmatch(_PUNCTUATION.sub(" ", text.lower()).strip()))


def is_personal(cell: str) -> bool:
    """Whether the cell is an e-mail or IP address."""
    if cell.count(":") >= 2:
        with suppress(ValueError):
            return bool(ipaddress.IPv6Address(cell))
    return "." in cell and bool(_PERSONAL.fullmatch(cell))


def join_cells(cells: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """A picture's answers as one text, with full stops between them as in GermEval; and flags."""
    if len(cells) == 1 and len(cells[0]) > _LONGEST_NON_ANSWER:  # most rows of a long table
        return cells[0], ()
    text, said, non_answers = "", 0, 0
    for cell in cells:
        if is_skipped(cell):
            continue
        if text:
            text += " " if text[-1] in ".!?…,;:" else ". "
        text += cell
        if said == non_answers and cell.strip(FILLERS):
            said, non_answers = said + 1, non_answers + is_non_answer(cell)
    flags: tuple[str, ...] = () if SPREADSHEET_ERRORS.isdisjoint(cells) else ("spreadsheet_error",)
    return text, (*flags, "non_answer") if said == non_answers > 0 else flags


def natural_key(name: str) -> list[tuple[int, int, str]]:
    """Sorts "picture 2" before "picture 10"."""
    parts = re.findall(r"[0-9]{1,18}|[^0-9]+", name.casefold())
    return [(0, int(p), "") if p.isascii() and p.isdigit() else (1, 0, p) for p in parts]
