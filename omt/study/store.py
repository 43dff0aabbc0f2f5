"""A study's answers, people, model runs and samples. Every statistic reads from here."""

import json
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from omt.errors import OmtError
from omt.files.variables import Variable
from omt.messages import Message
from omt.study import queries
from omt.study.database import Database
from omt.study.log import Log
from omt.study.records import CodedAnswer, Contents, Filter, Participation, Run, Sample
from omt.survey.answers import natural_key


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


def as_ranges(numbers: Iterable[int]) -> str:
    runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    return json.dumps([(own[0][1], own[-1][1]) for own in (list(run) for _, run in runs)])


def _from_ranges(text: str) -> frozenset[int]:
    return frozenset(n for first, last in json.loads(text) for n in range(first, last + 1))


def _with_tuples(stored: dict) -> dict:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}


def _identity(run: Run) -> tuple[object, ...]:
    return run.model or run.kinds, run.variant, run.source, run.codes


class Store:
    """Safe for several threads and processes. Each change is saved at once."""

    def __init__(self, database: Database, name: Path) -> None:
        self.database = database
        self.name = name  # for messages
        self.log = Log(database)

    def copy(self) -> "Store":
        """A temporary study with the same content."""
        return Store(self.database.copy(), self.name)

    def close(self) -> None:
        self.database.close()

    @property
    def contents(self) -> Contents:
        rows = self.database.rows("SELECT value FROM settings WHERE name = 'contents'")
        stored = json.loads(rows[0][0]) if rows else {}
        stored["variables"] = [Variable(**_with_tuples(v)) for v in stored.get("variables", ())]
        for name in ("findings", "notes"):
            stored[name] = list(map(Message.restored, stored.get(name, ())))
        return Contents(**_with_tuples(stored))

    def describe(self, contents: Contents) -> None:
        with self.database.transaction() as sql:
            value = json.dumps(asdict(contents), default=Message.stored)
            sql.execute("INSERT OR REPLACE INTO settings VALUES ('contents', ?)", (value,))

    # Answers

    @property
    def size(self) -> int:
        return self.database.rows("SELECT count(*) FROM answers")[0][0]

    @property
    def last_number(self) -> int:
        """The highest that any answer has had."""
        query = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'answers'"
        return self.database.rows(query)[0][0]

    def add_answers(self, answers: Iterable[StoredAnswer]) -> None:
        """An answer that is there already gets its text, flags and variables renewed."""
        with self.database.transaction() as sql:
            sql.executemany(
                "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0) "
                "ON CONFLICT (number) DO UPDATE SET "
                "text = excluded.text, flags = excluded.flags, run = coalesce(run, excluded.run), "
                "kept = json_patch(kept, excluded.kept)",
                answers,
            )

    def revise(self, numbers: Iterable[int]) -> None:
        """Before these answers get a corrected text: keep the old one, and drop models' codes."""
        listed = {"numbers": json.dumps(list(numbers))}
        with self.database.transaction() as sql:
            for statement in (
                "INSERT INTO earlier_texts SELECT number, revision, text FROM answers WHERE {}",
                "UPDATE answers SET revision = revision + 1 WHERE {}",
                "DELETE FROM predictions WHERE run IN (SELECT number FROM runs WHERE source = "
                "'model') AND answer IN (SELECT number FROM answers WHERE {})",
            ):
                sql.execute(statement.format(queries.LISTED), listed)

    def earlier_texts(self) -> list[tuple[int, int, str]]:
        """Each with its answer's number and its revision."""
        return self.database.rows("SELECT * FROM earlier_texts ORDER BY revision")

    def _coded(self, rows: Iterable[tuple]) -> Iterator[CodedAnswer]:
        forms = {run.number: (run.codes, _packing(len(run.codes))) for run in self.runs()}
        for row in rows:
            flags, kept, code, source, human, disputed, model, sure, second, packed, run = row[6:17]
            codes, packing = forms[run] if packed else ((), _packing(0))
            yield CodedAnswer._make(
                (
                    *row[:6], tuple(flags.split()), {} if kept == "{}" else json.loads(kept),
                    code, source, human, bool(disputed), model, sure, second,
                    packing.unpack(packed or b""), codes, run, *row[17:],
                )
            )  # fmt: skip

    def answers(self, run: int | None = None) -> list[CodedAnswer]:
        """Every answer in input order; with `run`, as that model run coded it."""
        return list(self._coded(self.database.rows(f"{queries.coded()} ORDER BY 1", {"run": run})))

    def answer(self, number: int) -> CodedAnswer:
        for found in self.listed([number]):
            return found
        raise OmtError("{study} has no answer number {number:d}.", number=number, study=self.name)

    def with_twins(self, numbers: Iterable[int]) -> set[int]:
        """These answers, and all that have the same text as one of them."""
        query = """SELECT number FROM answers WHERE text IN (
            SELECT text FROM answers WHERE number IN (SELECT value FROM json_each(?)))"""
        return {number for (number,) in self.database.rows(query, (json.dumps(list(numbers)),))}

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
        waves = {wave: place for place, wave in enumerate(self.contents.waves)}
        order = sorted(people, key=lambda n: (natural_key(n[0]), n[0], waves.get(n[1], -1)))
        return [people[names] for names in order]

    def participations(self) -> list[Participation]:
        return [Participation(*row) for row in self.database.rows("SELECT * FROM people")]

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
        if whose != "model":  # also those that coders disagree on
            rows += self.database.rows("SELECT DISTINCT code FROM standing")
        return {label for (label,) in rows if label}.union(*(run.codes for run in runs))

    # Model runs

    def runs(self) -> list[Run]:
        runs = []
        for number, source, text in self.database.rows("SELECT * FROM runs ORDER BY number"):
            stored = _with_tuples(json.loads(text))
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
            text = json.dumps(described, default=Message.stored)
            query = "INSERT INTO runs VALUES (NULL, ?, ?)"
            return sql.execute(query, (run.source, text)).lastrowid or 0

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
        query = "SELECT code FROM predictions WHERE answer = ?"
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

    # Samples

    def samples(self) -> list[Sample]:
        drawn = self.database.rows("SELECT * FROM samples ORDER BY number")
        chances: dict[int, dict[int, float]] = defaultdict(dict)
        query = "SELECT sample, answer, chance FROM sampled ORDER BY position"
        for sample, answer, chance in self.database.rows(query):
            chances[sample][answer] = chance
        return [
            Sample(design, chances[n], _from_ranges(frame), seed, bool(recorded), name, after, n)
            for n, design, frame, seed, recorded, name, after in drawn
        ]

    def add_sample(self, sample: Sample) -> Sample:
        """The sample with its number. The same draw from the same answers is stored once."""
        with self.database.transaction() as sql:
            for earlier in self.samples():
                same = earlier.chances.keys() == sample.chances.keys()
                same &= earlier.frame >= sample.frame or not sample.is_random
                if same and earlier.design == sample.design:
                    return earlier
            sample = replace(sample, after=self.log.last_number)
            frame = as_ranges(sample.frame)
            number = sql.execute(
                "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (sample.design, frame, sample.seed, sample.recorded, sample.name, sample.after),
            ).lastrowid
            sql.executemany(
                "INSERT INTO sampled VALUES (NULL, ?, ?, ?)",
                ((number, *drawn) for drawn in sample.chances.items()),
            )
        return replace(sample, number=number or 0)
