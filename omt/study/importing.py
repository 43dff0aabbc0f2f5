"""Put a table's answers into a study, with any codes that it holds."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from omt.blanks import is_empty
from omt.errors import OmtError
from omt.messages import Message, Remedy
from omt.messages.caveats import description_from, kinds_named_in
from omt.study.matching import letters
from omt.study.origins import Origins
from omt.study.records import Coding, Contents, Run
from omt.study.store import Store, StoredAnswer, StoredPrediction, pack
from omt.survey.answers import PERSON_FLAGS, Answer
from omt.survey.survey import Survey

_OWN_FLAGS = {*PERSON_FLAGS, "non_answer", "spreadsheet_error", "empty"}  # the rest are a model's
_DERIVED_FLAGS = {"disputed"}


class AnotherStudyError(OmtError):
    """The table contradicts what the study holds."""


def _merged(before: Contents, survey: Survey, notes: list[Message]) -> Contents:
    variables = {variable.name: variable for variable in (*before.variables, *survey.variables)}
    return Contents(
        has_ids=before.has_ids or survey.has_ids,
        has_texts=before.has_texts or survey.has_texts,
        has_participants=before.has_participants or survey.has_participants,
        has_pictures=before.has_pictures or survey.has_pictures,
        has_waves=before.has_waves or survey.has_waves,
        variables=tuple(variables.values()),
        summary=(*survey.summary, *map(str, notes)),
        findings=tuple(dict.fromkeys((*before.findings, *survey.warnings))),
        notes=tuple(dict.fromkeys((*before.notes, *notes))),
    )


class _Numbering:
    """Gives a row the number that its answer has in the study, or the next free one."""

    def __init__(self, store: Store, survey: Survey) -> None:
        self._store, self._survey = store, survey
        self.before = self.last = store.size
        self.met = 0
        self._known: dict[str, list[tuple[int, str | None]]] = defaultdict(list)
        self._repeats: Counter[str] = Counter()
        for answer in store.answers():
            key = letters(answer.text) if answer.is_given else None
            self._known[answer.id].append((answer.number, key))

    def __call__(self, answer: Answer) -> int:
        known = self._known.get(answer.id, ())
        if not known or self._repeats[answer.id] == len(known):
            self.last += 1
            return self.last
        number, key = known[self._repeats[answer.id]]
        self._repeats[answer.id] += 1
        self.met += 1
        if key not in (None, letters(answer.text)):  # an empty one may have been filled in
            raise AnotherStudyError(
                "{path}, row {row:d}: The answer {id!r} has another text in {study}, so nothing "
                "was added.",
                Remedy(
                    "Give the columns and ids as before; or, for another study, give another name "
                    "or --overwrite.",
                    "Mark the same columns as before.",
                ),
                path=self._survey.table.path,
                row=answer.row,
                id=answer.id,
                study=self._store.name,
            )
        return number


class _Codes:
    """Collects the codes that come with a table's rows."""

    def __init__(self, store: Store, origins: Origins) -> None:
        self._store, self.origins = store, origins
        self._runs: dict[tuple[str, ...], int] = {}
        self._made = {(c.answer, c.coder, c.code) for c in store.history()}
        self._predictions: list[StoredPrediction] = []
        self._codings: list[Coding] = []

    def take(self, number: int, answer: Answer) -> tuple[int | None, list[str]]:
        """Returns the run of the row's code, and those of its flags that belong to the answer."""
        guess, codings = self.origins.read(answer)
        self._codings += [
            coding._replace(answer=number)
            for coding in codings
            if (number, coding.coder, coding.code) not in self._made
        ]
        flags = [f for f in self.origins.cell(answer, "flag").split() if f not in _DERIVED_FLAGS]
        if not guess:
            return None, flags
        model, data = (self.origins.cell(answer, name) for name in ("model", "training_data"))
        if (key := (model, data, guess.source)) not in self._runs:
            codes = self.origins.codes if guess.source == "model" else ()
            self._runs[key] = self._store.start_run(
                Run(model, description_from(data), codes, guess.source, kinds_named_in(data))
            )
        models = " ".join(flag for flag in flags if flag not in _OWN_FLAGS)
        self._predictions.append(
            StoredPrediction(
                self._runs[key], number, *guess[1:4], models, pack(guess.probabilities)
            )
        )
        return self._runs[key], [flag for flag in flags if flag in _OWN_FLAGS]

    def save(self) -> None:
        self._store.add_predictions(self._predictions)
        self._store.add_codings(self._codings)


def _rows(survey: Survey, numbering: _Numbering, codes: _Codes | None) -> Iterator[StoredAnswer]:
    names = [variable.name for variable in survey.variables]
    for answer in survey.answers:
        number = numbering(answer)
        run, flags = codes.take(number, answer) if codes else (None, [])
        if survey.has_texts and is_empty(answer.text):
            flags.insert(0, "empty")
        flags += answer.flags
        kept = names and {n: cell for n, cell in zip(names, answer.values, strict=True) if cell}
        yield StoredAnswer(
            number,
            answer.id,
            answer.participant,
            answer.wave,
            answer.picture,
            answer.text,
            " ".join(dict.fromkeys(flags)) if flags else "",
            json.dumps(kept) if kept else "{}",
            run,
        )


def add_survey(store: Store, survey: Survey, origins: Origins | None = None) -> int:
    """Add the answers that are new, all or none. Returns how many of the study's the table lacks.

    With `origins`, the table's codes are added too.
    """
    with store.database.transaction():
        before = store.contents
        if store.size and before.has_waves != survey.has_waves:
            raise AnotherStudyError(
                "Only one of {study} and {path} has waves.",
                Remedy(
                    "Give --wave-column for both; or, for another study, give another name or "
                    "--overwrite.",
                    "Mark the same columns as before.",
                ),
                study=store.name,
                path=survey.table.path,
            )
        if before.has_texts and not survey.has_texts:
            raise OmtError(
                "{path} has no answers to add to {study}.",
                Remedy(
                    "To add its codes, give it to omt review --apply.",
                    "To add its codes, read it under “Human coding”.",
                ),
                path=survey.table.path,
                study=store.name,
            )
        numbering = _Numbering(store, survey)
        codes = _Codes(store, origins) if origins else None
        store.add_answers(list(_rows(survey, numbering, codes)))
        if codes:
            codes.save()
        contents = _merged(before, survey, origins.notes() if origins else [])
        if numbering.before:
            added = (
                f"Added {numbering.last - numbering.before:,} answers to the "
                f"{numbering.before:,} of {store.name}. Its human codes are kept."
            )
            contents = replace(contents, summary=(*contents.summary, added))
        store.describe(contents)
    return numbering.before - numbering.met
