"""A study's answers, model runs, codings and samples. Every statistic reads from here."""

import json
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from omt.errors import OmtError
from omt.files.variables import Variable
from omt.messages import Message
from omt.scheme import parse_label
from omt.study import queries
from omt.study.database import STUDY_FORMAT, Database
from omt.study.migration import stored_note, stored_run
from omt.study.records import (
    BlindAnswer,
    CodedAnswer,
    Coding,
    Contents,
    Filter,
    Kind,
    Run,
    Sample,
)
from omt.survey.answers import natural_key

_STAMP = f"PRAGMA user_version = {STUDY_FORMAT}"  # wherever a message is stored
_CODING = ", ".join(Coding._fields)


class StoredAnswer(NamedTuple):
    """A row of the table `answers`."""

    number: int
    id: str
    participant: str
    wave: str
    picture: str
    text: str
    flags: str
    kept: str
    run: int | None


class StoredPrediction(NamedTuple):
    """A row of the table `predictions`."""

    run: int
    answer: int
    code: str
    confidence: float | None
    runner_up: str
    flags: str
    probabilities: bytes


@cache
def _packing(count: int) -> struct.Struct:
    return struct.Struct(f"<{count}d")


def pack(probabilities: Sequence[float]) -> bytes:
    return _packing(len(probabilities)).pack(*probabilities)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _identity(run: Run) -> tuple[object, ...]:
    return run.model or run.kinds, run.variant, run.source, run.codes


def _coding(row: tuple) -> Coding:
    coding = Coding(*row)
    return coding._replace(blind=bool(coding.blind))


class Store:
    """Safe for several threads and processes. Each change is saved at once."""

    def __init__(self, database: Database, name: Path) -> None:
        self.database = database
        self.name = name  # for messages

    @classmethod
    def open(cls, path: Path) -> "Store":
        return cls(Database(path), path)

    def copy(self) -> "Store":
        """A temporary study with the same content."""
        return Store(self.database.copy(), self.name)

    def close(self) -> None:
        self.database.close()

    @property
    def contents(self) -> Contents:
        rows = self.database.rows("SELECT value FROM settings WHERE name = 'contents'")
        stored = json.loads(rows[0][0]) if rows else {}
        stored["variables"] = [Variable(**variable) for variable in stored.get("variables", ())]
        for name in ("findings", "notes"):
            stored[name] = map(stored_note, stored.get(name, ()))
        for name in ("variables", "summary", "findings", "notes"):
            stored[name] = tuple(stored.get(name, ()))
        return Contents(**stored)

    def describe(self, contents: Contents) -> None:
        with self.database.transaction() as sql:
            sql.execute(_STAMP)
            value = json.dumps(asdict(contents), default=Message.stored)
            sql.execute("INSERT OR REPLACE INTO settings VALUES ('contents', ?)", (value,))

    # Answers

    @property
    def size(self) -> int:
        """Answers are numbered from 1 to this, and never removed."""
        return self.database.rows("SELECT coalesce(max(number), 0) FROM answers")[0][0]

    def add_answers(self, answers: Iterable[StoredAnswer]) -> None:
        """An answer that is there already gets its text, flags and variables renewed."""
        with self.database.transaction() as sql:
            sql.executemany(
                "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET "
                "text = excluded.text, flags = excluded.flags, run = coalesce(run, excluded.run), "
                "kept = json_patch(kept, excluded.kept)",
                answers,
            )

    def _coded(self, rows: Iterable[tuple]) -> Iterator[CodedAnswer]:
        forms = {run.number: (run.codes, _packing(len(run.codes))) for run in self.runs()}
        for row in rows:
            flags, kept, code, source, human, disputed, model, sure, second, packed, run = row[6:-1]
            codes, packing = forms[run] if packed else ((), _packing(0))
            yield CodedAnswer._make(
                (
                    *row[:6], tuple(flags.split()), {} if kept == "{}" else json.loads(kept),
                    code, source, human, bool(disputed), model, sure, second,
                    packing.unpack(packed or b""), codes, run, row[-1],
                )
            )  # fmt: skip

    def answers(self, run: int | None = None) -> list[CodedAnswer]:
        """Every answer in input order; with `run`, as that model run coded it."""
        return list(self._coded(self.database.rows(f"{queries.coded()} ORDER BY 1", {"run": run})))

    def answer(self, number: int) -> CodedAnswer:
        for found in self.listed([number]):
            return found
        raise OmtError("{study} has no answer number {number:d}.", number=number, study=self.name)

    def listed(self, numbers: Iterable[int]) -> list[CodedAnswer]:
        """These answers, in this order."""
        wanted = list(numbers)
        parameters = {"numbers": json.dumps(wanted), "run": None}
        rows = self.database.rows(queries.coded(queries.LISTED), parameters)
        found = {answer.number: answer for answer in self._coded(rows)}
        return [found[number] for number in wanted if number in found]

    def people(self) -> list[list[CodedAnswer]]:
        """The answers of each person in each wave, with person 2 before person 10."""
        people = defaultdict(list)
        for answer in self.answers():
            people[answer.participant, answer.wave].append(answer)
        order = sorted(people, key=lambda names: [(natural_key(name), name) for name in names])
        return [people[names] for names in order]

    def count(self, wanted: Filter | None = None) -> int:
        clauses, parameters = queries.matching(wanted)
        return self.database.rows(f"SELECT count(*) {clauses}", parameters)[0][0]

    def find(
        self,
        wanted: Filter | None = None,
        order: str = "number",
        descending: bool = False,
        offset: int = 0,
        limit: int = -1,
    ) -> list[CodedAnswer]:
        """One page of the answers that match."""
        clauses, parameters = queries.matching(wanted)
        query = f"SELECT * {clauses} {queries.ordering(order, descending)} LIMIT :skip, :most"
        rows = self.database.rows(query, parameters | {"skip": offset, "most": limit})
        return list(self._coded(rows))

    def distinct(self, column: Literal["participant", "wave", "picture"]) -> list[str]:
        """The names that occur, with picture 2 before picture 10."""
        rows = self.database.rows(f"SELECT DISTINCT {column} FROM answers WHERE {column} != ''")
        return sorted((name for (name,) in rows), key=natural_key)

    def labels(self, whose: str) -> set[str]:
        """The final, model's or human codes that occur, and all that a model could have given."""
        column = {"final": "code", "model": "model_code", "human": "human_code"}[whose]
        rows = self.database.rows(
            f"SELECT DISTINCT {column} FROM ({queries.coded()})", {"run": None}
        )
        runs = [] if whose == "human" else self.current_runs()
        return {label for (label,) in rows if label}.union(*(run.codes for run in runs))

    # Model runs

    def runs(self) -> list[Run]:
        runs = []
        for number, source, text in self.database.rows("SELECT * FROM runs ORDER BY number"):
            stored = stored_run(json.loads(text))
            stored |= {name: tuple(stored[name]) for name in ("codes", "kinds")}
            stored["training_data"] = Message.restored(stored["training_data"])
            runs.append(Run(**stored, source=source, number=number))
        return runs

    def current_runs(self) -> list[Run]:
        """The runs whose codes count: one, unless a table mixed several."""
        query = """SELECT DISTINCT a.run FROM answers AS a
            JOIN predictions AS p ON p.run = a.run AND p.answer = a.number"""
        current = {number for (number,) in self.database.rows(query)}
        return [run for run in self.runs() if run.number in current]

    def start_run(self, run: Run) -> int:
        """The run's number. The same model takes up its earlier run."""
        with self.database.transaction() as sql:
            for earlier in self.runs():
                if _identity(earlier) == _identity(run):
                    return earlier.number
            described = {k: v for k, v in asdict(run).items() if k not in ("source", "number")}
            query = "INSERT INTO runs VALUES (NULL, ?, ?) RETURNING number"
            sql.execute(_STAMP)
            text = json.dumps(described, default=Message.stored)
            return sql.execute(query, (run.source, text)).fetchone()[0]

    def pending(self, run: int) -> dict[str, list[int]]:
        """What the run has yet to code: each distinct text, with its answers' numbers."""
        query = f"""SELECT number, text FROM answers WHERE {queries.HAS_TEXT}
            AND NOT EXISTS (SELECT 1 FROM predictions WHERE run = ? AND answer = number)"""
        numbers = defaultdict(list)
        for number, text in self.database.rows(query, (run,)):
            numbers[text].append(number)
        return numbers

    def add_predictions(self, predictions: Iterable[StoredPrediction]) -> None:
        with self.database.transaction() as sql:
            query = "INSERT OR IGNORE INTO predictions VALUES (?, ?, ?, ?, ?, ?, ?)"
            sql.executemany(query, predictions)

    def adopt_run(self, run: int, everywhere: bool) -> None:
        """Let the run's codes count: everywhere, or only for answers that have no other run's."""
        query = """UPDATE answers SET run = :run WHERE run IS NOT :run AND (:all OR NOT EXISTS
            (SELECT 1 FROM predictions AS p WHERE p.run = answers.run AND answer = number))"""
        with self.database.transaction() as sql:
            sql.execute(query, {"run": run, "all": everywhere})

    def guesses(self, answer: int) -> list[str]:
        """The code that each run gave one answer."""
        query = "SELECT code FROM predictions WHERE run IN (SELECT number FROM runs) AND answer = ?"
        return [code for (code,) in self.database.rows(query, (answer,))]

    def predicted(self, run: int, flag: str = "") -> int:
        """How many answers the run has coded; with `flag`, how many it has flagged so."""
        query = f"""SELECT count(*) FROM predictions
            WHERE run = :run AND (:flag = '' OR {queries.HAS_FLAG})"""
        return self.database.rows(query, {"run": run, "flag": flag})[0][0]

    def uncoded(self) -> int:
        """How many answers have a text, and no code from any current run."""
        query = f"""SELECT count(*) FROM answers AS a WHERE {queries.HAS_TEXT}
            AND NOT EXISTS (SELECT 1 FROM predictions WHERE run = a.run AND answer = a.number)"""
        return self.database.rows(query)[0][0]

    # Codings

    def codings(self, answer: int | None = None) -> list[Coding]:
        """Each coder's last word on each answer, or on one: codes, skips and adjudications."""
        which, parameters = ("", ()) if answer is None else ("WHERE answer = ?", (answer,))
        query = f"SELECT {_CODING} FROM standing {which} ORDER BY number"
        return [_coding(row) for row in self.database.rows(query, parameters)]

    def history(self) -> list[Coding]:
        """Every coding ever made, with those that were replaced or undone."""
        query = f"SELECT {_CODING} FROM codings ORDER BY number"
        return [_coding(row) for row in self.database.rows(query)]

    def coders(self) -> list[str]:
        query = "SELECT coder FROM standing GROUP BY coder ORDER BY min(number)"
        return [coder for (coder,) in self.database.rows(query)]

    def spelling(self, coder: str) -> str:
        """The name as the study has it, so that anna and Anna are one coder."""
        query = "SELECT coder FROM codings WHERE casefold(coder) = casefold(?) LIMIT 1"
        known = self.database.rows(query, (coder.strip(),))
        return known[0][0] if known else coder.strip()

    def add_codings(self, codings: Iterable[Coding]) -> None:
        now = _now()
        with self.database.transaction() as sql:
            sql.executemany(
                "INSERT INTO codings VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
                ((*coding[:7], coding.time or now) for coding in codings),
            )

    def record(
        self,
        answer: int,
        coder: str,
        code: str = "",
        kind: Kind = "code",
        note: str = "",
        sample: int | None = None,
        blind: bool = False,
    ) -> None:
        """Save one act of a coder, with the code as she typed it."""
        try:
            label = "" if kind == "skip" else parse_label(code)
        except OmtError as error:
            raise OmtError("Nothing was saved. {problem}", problem=error.message) from None
        if not coder.strip() or not (label or kind == "skip"):
            raise OmtError("Nothing was saved. A coding needs a coder's name and a code.")
        self.add_codings([Coding(answer, self.spelling(coder), label, kind, note, sample, blind)])

    def latest(self, coder: str) -> Coding | None:
        """The coder's last coding that she has not undone."""
        query = f"SELECT {_CODING} FROM unretracted WHERE coder = ? ORDER BY number DESC LIMIT 1"
        return next(map(_coding, self.database.rows(query, (self.spelling(coder),))), None)

    def undo(self, coder: str) -> Coding | None:
        """Take back the coder's latest coding, and return it. What it replaced stands again."""
        with self.database.transaction() as sql:
            if last := self.latest(coder):
                sql.execute(
                    "INSERT INTO codings VALUES (?, ?, '', 'undo', '', NULL, 0, ?, NULL, ?)",
                    (last.answer, last.coder, _now(), last.number),
                )
        return last

    def waiting(self, coder: str, sample: int | None = None, limit: int = -1) -> list[BlindAnswer]:
        """The answers of a sample, or of the study, that she has neither coded nor skipped."""
        source, order = "answers AS a", "number"
        if sample is not None:
            source, order = f"sampled JOIN {source} ON answer = number AND sample = :s", "position"
        query = f"""SELECT number, id, picture, text FROM {source} WHERE {queries.HAS_TEXT}
            AND NOT EXISTS (SELECT 1 FROM unretracted WHERE answer = a.number AND coder = :coder)
            ORDER BY {order} LIMIT :most"""
        parameters = {"s": sample, "coder": self.spelling(coder), "most": limit}
        return [BlindAnswer(*row) for row in self.database.rows(query, parameters)]

    # Samples

    def samples(self) -> list[Sample]:
        drawn = self.database.rows("SELECT * FROM samples ORDER BY number")
        chances: dict[int, dict[int, float]] = defaultdict(dict)
        query = "SELECT sample, answer, chance FROM sampled ORDER BY position"
        for sample, answer, chance in self.database.rows(query):
            chances[sample][answer] = chance
        return [
            Sample(design, chances[number], population, last, seed, bool(recorded), number)
            for number, design, population, last, seed, recorded in drawn
        ]

    def add_sample(self, sample: Sample) -> Sample:
        """The sample with its number. The same answers in the same design are stored once."""
        with self.database.transaction() as sql:
            for earlier in self.samples():
                same = earlier.chances.keys() == sample.chances.keys()
                if same and earlier.design == sample.design:
                    return earlier
            (number,) = sql.execute(
                "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?) RETURNING number",
                (
                    sample.design,
                    sample.population,
                    sample.last_answer,
                    sample.seed,
                    sample.recorded,
                ),
            ).fetchone()
            sql.executemany(
                "INSERT INTO sampled VALUES (NULL, ?, ?, ?)",
                ((number, *drawn) for drawn in sample.chances.items()),
            )
        return replace(sample, number=number)
