"""A study's answers, model runs, codings and samples. Every statistic reads from here."""

import json
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple

from omt.errors import OmtError
from omt.io.variables import Variable
from omt.layouts.answers import natural_key
from omt.scheme import parse_label
from omt.study import queries
from omt.study.database import Database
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

_PAGE = 2000  # answers in memory at a time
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
    run: int = 0  # for none, since sqlite3 is slow to bind None


class StoredPrediction(NamedTuple):
    """A row of the table `predictions`."""

    run: int
    answer: int
    code: str
    confidence: float | None
    runner_up: str
    flags: str
    probabilities: bytes | bytearray


@cache
def _packing(count: int) -> struct.Struct:
    return struct.Struct(f"<{count}d")


def pack(probabilities: Sequence[float]) -> bytes:
    return _packing(len(probabilities)).pack(*probabilities)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _coding(row: tuple) -> Coding:
    coding = Coding(*row)
    return coding._replace(blind=bool(coding.blind))


class Store:
    """Safe for several threads and processes. Each change is saved at once."""

    def __init__(self, database: Database, name: str = "") -> None:
        self.database = database
        self.name = name or str(database.path)  # for messages

    @classmethod
    def open(cls, path: Path) -> "Store":
        return cls(Database(path))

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
        for name in ("variables", "summary", "findings", "notes"):
            stored[name] = tuple(stored.get(name, ()))
        return Contents(**stored)

    def describe(self, contents: Contents) -> None:
        with self.database.transaction() as sql:
            value = json.dumps(asdict(contents))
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
                "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0)) "
                "ON CONFLICT DO UPDATE SET "
                "text = excluded.text, flags = excluded.flags, run = coalesce(run, excluded.run), "
                "kept = json_patch(kept, excluded.kept)",
                answers,
            )

    def _coded(self, rows: Iterable[tuple]) -> Iterator[CodedAnswer]:
        forms = {run.number: (run.codes, _packing(len(run.codes))) for run in self.runs()}
        for row in rows:
            flags, kept, code, source, human, disputed, model, sure, second, packed, run = row[6:]
            codes, packing = forms[run] if packed else ((), _packing(0))
            yield CodedAnswer._make(
                (
                    *row[:6], tuple(flags.split()), {} if kept == "{}" else json.loads(kept),
                    code, source, human, bool(disputed), model, sure, second,
                    packing.unpack(packed or b""), codes, run,
                )
            )  # fmt: skip

    def _between(self, first: int, last: int, run: int | None = None) -> Iterator[CodedAnswer]:
        query = queries.coded("number BETWEEN :first AND :last")
        rows = self.database.rows(query, {"first": first, "last": last, "run": run})
        return self._coded(sorted(rows))  # SQLite would copy each row to sort them

    def answers(self, run: int | None = None) -> Iterator[CodedAnswer]:
        """Every answer in input order; with `run`, as that model run coded it."""
        for first in range(1, self.size + 1, _PAGE):
            yield from self._between(first, first + _PAGE - 1, run)

    def answer(self, number: int) -> CodedAnswer:
        for found in self._between(number, number):
            return found
        raise OmtError(f"{self.name} has no answer number {number}.")

    def listed(self, numbers: Iterable[int]) -> Iterator[CodedAnswer]:
        """These answers, in this order."""
        remaining = iter(numbers)
        while page := list(islice(remaining, _PAGE)):
            parameters = {"numbers": ",".join(map(str, page)), "run": None}
            rows = self.database.rows(queries.coded(queries.LISTED), parameters)
            found = {answer.number: answer for answer in self._coded(rows)}
            yield from (found[number] for number in page)

    def people(self) -> Iterator[list[CodedAnswer]]:
        """The answers of one person in one wave at a time, with person 2 before person 10."""
        query = "SELECT participant, wave, group_concat(number) FROM answers GROUP BY 1, 2"
        people = self.database.rows(query)
        people.sort(key=lambda row: (natural_key(row[0]), row[0], natural_key(row[1]), row[1]))
        answers = self.listed(n for row in people for n in sorted(map(int, row[2].split(","))))
        return (list(own) for _, own in groupby(answers, attrgetter("participant", "wave")))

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
            run = Run(**json.loads(text), source=source, number=number)
            runs.append(replace(run, codes=tuple(run.codes)))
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
                if earlier == replace(
                    run, number=earlier.number, location=earlier.location, facts=earlier.facts
                ):
                    return earlier.number
            described = {k: v for k, v in asdict(run).items() if k not in ("source", "number")}
            query = "INSERT INTO runs VALUES (NULL, ?, ?) RETURNING number"
            return sql.execute(query, (run.source, json.dumps(described))).fetchone()[0]

    def pending(self, run: int) -> list[str]:
        """What the run has yet to code: for each distinct text, its answers' numbers as "3,17"."""
        query = f"""SELECT group_concat(number) FROM answers WHERE {queries.HAS_TEXT}
            AND NOT EXISTS (SELECT 1 FROM predictions WHERE run = ? AND answer = number)
            GROUP BY text ORDER BY min(number)"""
        return [numbers for (numbers,) in self.database.rows(query, (run,))]

    def texts(self, numbers: str) -> list[tuple[int, str]]:
        """The number and text of the answers in a list such as "3,17"."""
        query = f"SELECT number, text FROM answers WHERE {queries.LISTED}"
        return self.database.rows(query, {"numbers": numbers})

    def add_predictions(self, predictions: Iterable[StoredPrediction]) -> None:
        with self.database.transaction() as sql:
            query = "INSERT OR IGNORE INTO predictions VALUES (?, ?, ?, ?, ?, ?, ?)"
            sql.executemany(query, predictions)

    def reuse_predictions(self, other: "Store") -> None:
        """Take over what models made of the same texts in another study."""
        known = """SELECT text, code, confidence, runner_up, p.flags, probabilities
            FROM predictions AS p JOIN answers ON number = answer WHERE p.run = ? GROUP BY text"""
        texts = self.database.rows(f"SELECT number, text FROM answers WHERE {queries.HAS_TEXT}")
        for run in (run for run in other.runs() if run.variant):
            found = {text: rest for text, *rest in other.database.rows(known, (run.number,))}
            own = self.start_run(run)
            self.add_predictions(
                StoredPrediction(own, n, *found[t]) for n, t in texts if t in found
            )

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
        except ValueError as error:
            raise OmtError(f"Nothing was saved, since {error}.") from None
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
