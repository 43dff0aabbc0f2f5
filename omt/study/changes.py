"""What an import would add, alter and leave out. It is worked out before anything is saved."""

from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Literal

from omt.blanks import is_empty
from omt.errors import OmtError
from omt.messages import Message, Plural, Remedy, listings, some
from omt.study.matching import letters
from omt.study.placing import Adding, Placed, Placing, owner, place
from omt.study.store import Store
from omt.study.workbook import is_review_sheet
from omt.survey.survey import Survey

# filled: it was empty. blank: it is empty in the file alone, and keeps its text.
Change = Literal["new", "same", "filled", "corrected", "blank"]

_ALIKE, _COMPARED = 0.7, 1000  # the share of letters that a correction keeps, of so many
_MANY = 3


def change_of(placed: Placed) -> Change:
    row, known = placed
    if not known:
        return "new"
    if is_empty(row.text):
        return "same" if is_empty(known.text) else "blank"
    return "filled" if is_empty(known.text) else "same" if row.text == known.text else "corrected"


def _is_correction(placed: Placed) -> bool:
    """A mended typo, or an answer that was finished or cut; or one in place of "weiß nicht"."""
    assert placed.known
    if "non_answer" in placed.known.flags and not (
        placed.known.human_code or placed.known.disputed
    ):
        return True
    old, new = (
        letters(text).casefold()[:_COMPARED] for text in (placed.known.text, placed.row.text)
    )
    if new.startswith(old) or old.startswith(new):
        return True
    return SequenceMatcher(None, old, new, autojunk=False).ratio() >= _ALIKE


@dataclass(frozen=True)
class Changes:
    store: Store
    survey: Survey
    placing: Placing

    @cached_property
    def by_kind(self) -> dict[Change, list[Placed]]:
        found: dict[Change, list[Placed]] = {
            kind: [] for kind in ("new", "same", "filled", "corrected", "blank")
        }
        for placed in self.placing.rows:
            found[change_of(placed)].append(placed)
        return found

    def check(self) -> None:
        """Stop where the texts are other answers rather than corrections."""
        corrected = [
            own
            for own in self.by_kind["corrected"]
            if own.known and letters(own.known.text) != letters(own.row.text)
        ]
        same = [own for own in self.by_kind["same"] if not is_empty(own.row.text)]
        changed, stayed = (Counter(owner(p.row) for p in rows) for rows in (corrected, same))
        most = len(corrected) >= _MANY and len(corrected) > len(same) and len(changed) > 1
        for own in corrected:
            name = owner(own.row)
            rewritten = changed[name] >= _MANY and not stayed[name]
            rewritten &= bool(own.known and not own.row.text.startswith(own.known.text))
            if own.known and (most or rewritten or not _is_correction(own)):
                raise self.survey.table.error(
                    own.row.row,
                    "The answer {id!r} has another text in {study}: {old!r}, and here {new!r}. "
                    "Texts that differ: {n}. Nothing was added.",
                    Remedy(
                        "For a further wave give --wave NAME; for other people under the same ids, "
                        "--newcomers; and if these are corrections, --same-people.",
                        "Check the marks, or say below whether this is a further wave, other "
                        "people, or corrections.",
                    ),
                    id=own.row.id,
                    study=self.store.name,
                    old=own.known.text[:60],
                    new=own.row.text[:60],
                    n=len(corrected),
                )

    def _counts(self, before: set[str]) -> Message:
        kinds, people = (
            self.by_kind,
            {placed.row.participant for placed in self.placing.rows} - {""},
        )
        return Message(
            "New: {new} and {new_answers}. Known: {known} and {known_answers}.",
            new=Plural("{n} person", "{n} people", n=len(people - before)),
            new_answers=Plural("{n} answer", "{n} answers", n=len(kinds["new"])),
            known=Plural("{n} person", "{n} people", n=len(people & before)),
            known_answers=Plural(
                "{n} answer", "{n} answers", n=len(self.placing.rows) - len(kinds["new"])
            ),
        )

    def _other_values(self) -> list[str]:
        known = {variable.name: variable for variable in self.store.contents.variables}
        names = [variable.name for variable in self.survey.variables]
        found = (
            f"{owner(row)} ({name})"
            for row, old in self.placing.rows
            for name, cell in zip(names, row.values, strict=True)
            if old and cell and name in old.kept
            if known[name].key(cell) != known[name].key(old.kept[name])
        )
        return list(dict.fromkeys(found))

    def notes(self) -> list[Message]:
        """For the user to check. Ask for them before the changes are saved."""
        placing, contents, answers = self.placing, self.store.contents, self.store.answers()
        ids = {kind: [own.row.id for own in rows] for kind, rows in self.by_kind.items()}
        waves = dict.fromkeys(row.wave for row, _ in placing.rows)
        here = {(owner(row), row.wave) for row, _ in placing.rows}
        absent = dict.fromkeys(
            owner(answer)
            for answer in answers
            if (wave := answer.wave or placing.first_wave) in waves and not answer.excluded
            if (owner(answer), wave) not in here
        )
        coded = (own.known for own in self.by_kind["corrected"] if own.known)
        lacking = {v.name for v in contents.variables} - {v.name for v in self.survey.variables}
        listed = {
            Message("New waves"): [
                w for w in waves if w and w not in (*contents.waves, placing.first_wave)
            ],
            Message("Known under another id"): placing.respelt,
            Message("Answers that were empty, and now have a text"): ids["filled"],
            Message("Changed texts"): ids["corrected"],
            Message(
                "Of these, answers whose human codes stay, marked as given to the earlier text"
            ): [answer.id for answer in coded if answer.human_code or answer.disputed],
            Message("Answers that are empty in the file, and keep their text"): ids["blank"],
            Message("Values that changed"): self._other_values(),
            Message("Variables that the file lacks"): sorted(lacking) if ids["new"] else [],
        }
        notes = [self._counts({answer.participant for answer in answers})]
        if placing.first_wave:
            notes.append(
                Message("The answers so far become the wave {name!r}.", name=placing.first_wave)
            )
        notes += listings(listed)
        if placing.removed:
            notes.append(
                Message("Left out, having been removed from the study: {n}.", n=placing.removed)
            )
        if absent and len(ids["new"]) < len(placing.rows):
            notes.append(
                Message(
                    "Absent from the file, and still in the study: {names}.",
                    Remedy(
                        "To leave them out: omt people {study} --exclude {ids} --reason TEXT",
                        "To leave them out, exclude them under “People and variables”.",
                    ),
                    names=some(list(absent)),
                    study=self.store.name,
                    ids=",".join(absent) if len(absent) <= 100 else "IDS",
                )
            )
        return notes


def compare(store: Store, survey: Survey, how: Adding) -> Changes:
    contents, table = store.contents, survey.table
    if store.size and is_review_sheet(table):
        raise OmtError(
            "{path} is a coder's workbook, and no export.",
            Remedy("Use omt review {study} --apply {path}", "Read it under “Human coding”."),
            path=table.path,
            study=store.name,
        )
    if contents.has_participants and survey.has_texts and not survey.has_participants:
        raise OmtError(
            "{path} does not say whose its answers are, as {study} does.",
            Remedy(
                "Name the column with --participant-column; or for codes, use omt review --apply.",
                "Mark the person's column.",
            ),
            path=table.path,
            study=store.name,
        )
    if contents.has_texts and not survey.has_texts:
        raise OmtError(
            "{path} has no answers to add to {study}.",
            Remedy(
                "To add its codes, give it to omt review --apply; its variables, to omt variables "
                "--add.",
                "To add its codes, read it under “Human coding”.",
            ),
            path=survey.table.path,
            study=store.name,
        )
    changes = Changes(store, survey, place(store, survey, how))
    if not how.same_people:
        changes.check()
    return changes
