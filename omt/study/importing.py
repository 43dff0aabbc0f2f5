"""Put a table's answers into a study, with any codes that it holds."""

import json
import uuid
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from omt.blanks import is_empty
from omt.messages import Message
from omt.messages.caveats import description_from, kinds_named_in
from omt.study import facts, variables, waves
from omt.study.changes import Changes, change_of
from omt.study.merging import merge, origin_of
from omt.study.origins import Origins, has_code_column, is_answer_table
from omt.study.records import CORRECTED, Coding, Contents, Run
from omt.study.store import Store, StoredAnswer, StoredPrediction, pack
from omt.study.strays import note_columns
from omt.survey.answers import PERSON_FLAGS, Answer
from omt.survey.layout import Layout
from omt.survey.survey import Survey

_OWN_FLAGS = {*PERSON_FLAGS, "non_answer", "spreadsheet_error", "empty"}  # the rest are a model's
_DERIVED_FLAGS = {"disputed", "excluded", CORRECTED}


def _merged(before: Contents, survey: Survey, layout: Layout, notes: list[Message]) -> Contents:
    layout = survey.layout if layout.accept else layout  # so that its doubts stay settled
    given = json.loads(json.dumps(replace(layout, encoding=None, keep=()).as_dict()))
    return replace(
        before,
        identity=before.identity or uuid.uuid4().hex,
        layouts=(given, *(own for own in before.layouts if own != given)),
        has_ids=before.has_ids or survey.has_ids,
        has_texts=before.has_texts or survey.has_texts,
        has_participants=before.has_participants or survey.has_participants,
        has_pictures=before.has_pictures or survey.has_pictures,
        variables=variables.merged(before.variables, survey.variables),
        findings=tuple(dict.fromkeys((*before.findings, *survey.warnings))),
        notes=tuple(dict.fromkeys((*before.notes, *notes))),
    )


class _Codes:
    """Collects the codes that come with a table's rows."""

    def __init__(self, store: Store, survey: Survey, origins: Origins) -> None:
        self._store, self._table, self.origins = store, survey.table, origins
        self._origin, self._noted = origin_of(survey.table.path), note_columns(survey.table)
        if not has_code_column(survey.table):  # a row for each person: her own comment
            self._noted = []
        self._runs: dict[tuple[str, ...], int] = {}
        self._predictions: list[StoredPrediction] = []
        self._codings: list[Coding] = []
        self._exclusions: dict[tuple[str, str], str] = {}

    def take(self, number: int, answer: Answer) -> tuple[int | None, list[str]]:
        """Returns the run of the row's code, and those of its flags that belong to the answer."""
        guess, codings = self.origins.read(answer)
        note = " ".join(filter(None, (answer.cells[column] for column in self._noted)))
        self._codings += [
            c._replace(answer=number, note=note, origin=self._origin) for c in codings
        ]
        if self.origins.marks_exclusions:
            self._exclusions[answer.participant, answer.wave] = self.origins.cell(
                answer, "excluded"
            )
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

    def save(self) -> list[Message]:
        self._store.add_predictions(self._predictions)
        return merge(
            self._store, self._codings, self.origins.is_named, is_answer_table(self._table)
        )

    def decide(self, known: set[tuple[str, str]]) -> None:
        """Our own table says who is excluded. Of the people that it had, the study knows best."""
        with self._store.database.transaction() as sql:
            sql.executemany(
                "UPDATE people SET decision = ?1 WHERE participant = ?2 AND wave = ?3 AND rule != "
                "?1",
                ((why, *who) for who, why in self._exclusions.items() if who not in known),
            )


def _rows(changes: Changes, codes: _Codes | None) -> Iterator[StoredAnswer]:
    survey, numbers = changes.survey, count(changes.store.last_number + 1)
    names = [variable.name for variable in survey.variables]
    for placed in changes.placing.rows:
        answer, known = placed
        number = known.number if known else next(numbers)
        run, flags = codes.take(number, answer) if codes else (None, [])
        if survey.has_texts and is_empty(answer.text):
            flags.insert(0, "empty")
        text, flags = answer.text, [*flags, *answer.flags]
        if known and change_of(placed) == "blank":
            text, flags = known.text, [flag for flag in known.flags if flag in _OWN_FLAGS]
        kept = names and {n: cell for n, cell in zip(names, answer.values, strict=True) if cell}
        yield StoredAnswer(
            *(number, answer.id, answer.participant, answer.wave, answer.picture, text),
            " ".join(dict.fromkeys(flags)) if flags else "",
            json.dumps(kept) if kept else "{}",
            run,
        )


def save_changes(changes: Changes, layout: Layout, origins: Origins | None) -> list[Message]:
    """Call it in the transaction in which they were found. With `origins`, codes are added too."""
    store, survey = changes.store, changes.survey
    with store.database.transaction():
        notes, before = changes.notes() if store.size else [], store.contents
        if changes.placing.first_wave:
            waves.rename(store, "", changes.placing.first_wave)
        known = store.participations()
        codes = _Codes(store, survey, origins) if origins else None
        store.revise(own.known.number for own in changes.by_kind["corrected"] if own.known)
        store.add_answers(list(_rows(changes, codes)))
        notes += codes.save() if codes else []
        on_codes = origins.notes() if origins else []
        store.describe(_merged(store.contents, survey, layout, on_codes))
        facts.renew(store)
        if codes:
            codes.decide({own[:2] for own in known})
        notes += [*facts.news(store, before, known), *on_codes]
        path = survey.table.path  # its folders may name people
        summary = [str(line).replace(str(path), path.name) for line in survey.summary]
        summary += [Message.restored(note.stored()).text() for note in notes]
        store.describe(replace(store.contents, summary=tuple(summary)))
    return notes
