"""What was read and how, for the user to check before anything is coded."""

import re
from collections import defaultdict
from collections.abc import Iterable

from omt.blanks import is_empty, is_missing
from omt.messages import Message, Plural, Remedy, some
from omt.survey.answers import Answer
from omt.survey.content import Content
from omt.survey.kept import Kept
from omt.survey.plan import WHOLE_ROW, Plan, Slot
from omt.survey.tools import own_columns

_FINDINGS = {
    "duplicate_id": Message("Duplicate ids, kept and flagged"),
    "missing_id": Message("Rows with no id, named after their row number"),
    "unfinished": Message("Did not finish the survey, kept and flagged"),
    "test_run": Message("Test runs, kept and flagged"),
    "footer": Message("Totals or remarks under the data, kept and flagged"),
    "non_answer": Message('Answers such as "weiß nicht", kept and flagged'),
    "spreadsheet_error": Message("A spreadsheet replaced text with an error such as #NAME?"),
}
_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")
_SAMPLE_CHARACTERS = 100
_MOST_SAMPLES = 60


class Tally:
    """One pass over the answers, which also shows any fault before coding starts."""

    def __init__(self, answers: Iterable[Answer], by_person: bool) -> None:
        self.count = self.empty = 0
        self.people: dict[str, None] = {}
        self.coders: dict[str, None] = {}
        self.flagged: dict[str, dict[str, None]] = defaultdict(dict)
        samples: dict[tuple[str, str], str] = {}
        for answer in answers:
            empty, slot = is_empty(answer.text), (answer.wave, answer.picture)
            self.count, self.empty = self.count + 1, self.empty + empty
            if "footer" not in answer.flags:
                self.people[answer.participant] = None
                if not samples.get(slot):
                    samples[slot] = "" if empty else answer.text[: 2 * _SAMPLE_CHARACTERS]
            if answer.codes:
                self.coders.update(dict.fromkeys(answer.codes))
            for flag in answer.flags:
                personal = by_person and flag != "non_answer"
                self.flagged[flag][answer.participant if personal else answer.id] = None
        self.samples = {Slot(*slot): text for slot, text in samples.items()}
        self.people.pop("", None)
        self.waves = [wave for wave in dict.fromkeys(s.wave for s in self.samples) if wave]
        self.pictures = {slot.picture for slot in self.samples} - {""}

    def sizes(self, has_texts: bool) -> str:
        counts = [
            Plural("{n} person", "{n} people", n=len(self.people)),
            Plural("{n} wave", "{n} waves", n=len(self.waves)),
            Plural("{n} picture", "{n} pictures", n=len(self.pictures)),
            Plural("{n} answer", "{n} answers", n=self.count),
        ]
        sizes = ", ".join(str(count) for count in counts if count.values["n"])
        return f"{sizes} ({self.empty:,} empty)" if has_texts else sizes

    def findings(self) -> list[Message]:
        found = [
            Message("{what}: {why}", what=_FINDINGS[flag], why=some(list(names)))
            for flag, names in self.flagged.items()
        ]
        if 4 * len(self.flagged.get("duplicate_id", ())) > max(len(self.people), 4):
            found.append(
                Message(
                    "Many ids repeat.",
                    Remedy(
                        "If the repeats are waves, name their column with --wave-column.",
                        "If the repeats are waves, mark the wave's column.",
                    ),
                )
            )
        spellings: dict[str, list[str]] = defaultdict(list)
        for person in self.people:
            spellings[re.sub(r"^0+(?=.)|\s", "", person.casefold())].append(person)
        if alike := [
            Message("{names}", names=names) for names in spellings.values() if len(names) > 1
        ]:
            found.append(
                Message(
                    "Ids that look alike, but count as different people: {names}", names=some(alike)
                )
            )
        if damaged := [p for p in self.people if is_missing(p) or _ROUNDED.fullmatch(p)]:
            found.append(
                Message(
                    "Ids that another program may have lost or rounded: {names}",
                    names=some(damaged),
                )
            )
        return found


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    cut = f"{line[:_SAMPLE_CHARACTERS]}..." if len(line) > _SAMPLE_CHARACTERS else line
    return f'      "{cut}"' if line else "      (no answer)"


def _slot_name(slot: Slot) -> str:
    return ", ".join(f"{kind} {name}" for kind, name in slot._asdict().items() if name)


def _code_columns(plan: Plan, slot: Slot) -> list[int]:
    return [column for roles in plan.codes.get(slot, {}).values() for column in roles.values()]


def _answer_lines(plan: Plan, tally: Tally) -> list[str]:
    def names(columns: list[int]) -> str:
        return " + ".join(plan.table.columns[column][:40] for column in columns)

    lines = []
    if plan.is_long:
        texts, codes = plan.texts[WHOLE_ROW], _code_columns(plan, WHOLE_ROW)
        lines += [
            f"  {kind}: {names(own)}" for kind, own in (("codes", codes), ("text", texts)) if own
        ]
        for slot, sample in list(tally.samples.items())[: _MOST_SAMPLES if texts else 0]:
            if any(slot):
                lines.append(f"  {_slot_name(slot)}:")
            lines.append(_quoted(sample))
        return lines
    samples = {s.picture: text for s, text in reversed(tally.samples.items()) if text}
    for slot, columns in plan.texts.items():
        lines.append(f"  {_slot_name(slot)}: {names(columns + _code_columns(plan, slot))}")
        if columns:
            lines.append(_quoted(tally.samples.get(slot, samples.get(slot.picture, ""))))
    return lines


def _unread_text(plan: Plan, content: Content, kept: Kept) -> list[int]:
    table = plan.table
    known = {*plan.mapped, *kept.columns, *kept.withheld, *own_columns(table)}
    known.update(*plan.left_out.values())
    return [c for c in range(len(table.columns)) if c not in known and content.is_text(c)]


def mapping_lines(plan: Plan, content: Content, kept: Kept, tally: Tally) -> list[str]:
    table = plan.table
    roles = {**plan.roles._asdict(), "coder": plan.coder}
    lines = [f"  {role}: {table.columns[c]}" for role, c in roles.items() if c is not None]
    if not plan.is_long and plan.roles.participant is None:
        lines.insert(0, "  participant: row order (name an id with --id-column)")
    listed = {
        "kept": kept.columns,
        "identifying, so kept only if named in full": kept.withheld,
        **{f"{why}, not read": columns for why, columns in plan.left_out.items()},
        "other text, not read": [] if plan.codes else _unread_text(plan, content, kept),
    }
    lines += _answer_lines(plan, tally)
    for what, columns in listed.items():
        if columns:
            names = dict.fromkeys(table.columns[c] or f"column {c + 1}" for c in columns)
            lines.append(f"  {what}: {some(list(names))}")
    return lines
