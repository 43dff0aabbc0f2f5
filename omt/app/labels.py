"""The words on screen for the library's codes, flags and kinds."""

from omt.app.language import say
from omt.messages import Message
from omt.scheme import LEVELS, MOTIVES, name_of

FLAGS = {
    "empty": Message("no answer"),
    "non_answer": Message("says “don't know”"),
    "truncated": Message("too long"),
    "not_german": Message("not German"),
    "other_language": Message("another language"),
    "unfamiliar": Message("unfamiliar"),
    "seen_in_training": Message("seen in training"),
    "duplicate_id": Message("repeated id"),
    "missing_id": Message("no id"),
    "unfinished": Message("survey unfinished"),
    "test_run": Message("test run"),
    "footer": Message("under the data"),
    "spreadsheet_error": Message("spreadsheet error"),
    "text_corrected": Message("text corrected"),
}
_ALL_FLAGS = FLAGS | {
    "few_codes": Message("few codes"),
    "no_answers": Message("no answers"),
    "uncoded": Message("not fully coded"),
    "disputed": Message("disputed"),
    "excluded": Message("Excluded"),
}
SOURCES = {"human": Message("Human"), "model": Message("Model"), "unknown": Message("Unknown")}
LEVEL_FORMS = {
    "1": Message("positive, self-regulated"),
    "2": Message("positive, incentive-driven"),
    "3": Message("negative, coped with"),
    "4": Message("negative, incentive-driven"),
    "5": Message("passive avoidance"),
}


def flag_name(flag: str) -> str:
    """Of an answer or a person. A table may bring flags of its own, which stay as they are."""
    return say(_ALL_FLAGS[flag]) if flag in _ALL_FLAGS else flag


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def full_name(label: str) -> str:
    return capitalised(say(name_of(label)))


def cell_name(code: str) -> str:
    return say(name_of(code)).rpartition(": ")[2]


def grid() -> dict[str, list[str]]:
    """The codes of each motive, by level."""
    return {motive: [motive + level for level in LEVELS[1:]] for motive in MOTIVES[1:]}
