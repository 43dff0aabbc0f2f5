"""The words on screen for the library's codes, flags and kinds."""

from omt.app.language import N_, _
from omt.app.remarks import say
from omt.engines.about import ModelInfo
from omt.findings import names
from omt.scheme import LEVELS, MOTIVES

FLAGS = {
    "empty": N_("no answer"),
    "non_answer": N_("says “don't know”"),
    "truncated": N_("too long"),
    "not_german": N_("not German"),
    "other_language": N_("another language"),
    "unfamiliar": N_("unfamiliar"),
    "seen_in_training": N_("seen in training"),
    "duplicate_id": N_("repeated id"),
    "missing_id": N_("no id"),
    "unfinished": N_("survey unfinished"),
    "test_run": N_("test run"),
    "footer": N_("under the data"),
    "spreadsheet_error": N_("spreadsheet error"),
}
_ALL_FLAGS = FLAGS | {
    "few_codes": N_("few codes"),
    "no_answers": N_("no answers"),
    "uncoded": N_("not fully coded"),
    "disputed": N_("disputed"),
}
SOURCES = {"human": N_("Human"), "model": N_("Model"), "unknown": N_("Unknown")}
LEVEL_FORMS = {
    "1": N_("positive, self-regulated"),
    "2": N_("positive, incentive-driven"),
    "3": N_("negative, coped with"),
    "4": N_("negative, incentive-driven"),
    "5": N_("passive avoidance"),
}


def flag_name(flag: str) -> str:
    """Of an answer or a person. A table may bring flags of its own, which stay as they are."""
    return _(_ALL_FLAGS[flag]) if flag in _ALL_FLAGS else flag


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def full_name(label: str) -> str:
    return capitalised(say(names.name_of(label)))


def cell_name(code: str) -> str:
    return say(names.name_of(code)).rpartition(": ")[2]


def grid() -> dict[str, list[str]]:
    """The codes of each motive, by level."""
    return {motive: [motive + level for level in LEVELS[1:]] for motive in MOTIVES[1:]}


def limits() -> list[str]:
    return [say(limit) for limit in names.LIMITS]


def training_data(description: str) -> str:
    return capitalised(say(names.training_data(description)))


def caveats(about: ModelInfo) -> list[str]:
    """A model that this program did not train may have one in its author's own words."""
    known = [say(notice) for notice in names.notices([about.training_data])]
    changed = _("These weights were changed elsewhere, so no earlier score holds for them.")
    return [*(known or filter(None, [about.notice])), *[changed] * about.changed]
