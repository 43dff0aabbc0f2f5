"""What humans did, and what they were shown. Both are only ever appended."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime

from omt.errors import OmtError
from omt.scheme import parse_label
from omt.study import queries
from omt.study.database import Database, Parameters
from omt.study.records import BlindAnswer, Coding, Kind, Sight

_FIELDS = ", ".join(Coding._fields)
_LAST = "(SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'codings')"
_EXPOSE = f"INSERT OR IGNORE INTO exposures SELECT answer, :coder, {{}}, :time, {_LAST} FROM {{}}"
_MODELS = _EXPOSE.format(
    "'model', :sight, code",
    f"(SELECT number AS answer, guess AS code FROM ({queries.coded(queries.LISTED)})) "
    "WHERE code != ''",
)
_HUMANS = _EXPOSE.format(
    "'human', :sight, group_concat(code, ' ')",
    "standing WHERE answer IN (SELECT value FROM json_each(:numbers)) AND code != '' "
    "AND coder != :coder GROUP BY answer",
)


def stamp(moment: datetime | None = None) -> str:
    """Times sort as text."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


class Log:
    def __init__(self, database: Database) -> None:
        self._database = database

    def _codings(self, clauses: str, parameters: Parameters = ()) -> list[Coding]:
        rows = self._database.rows(f"SELECT {_FIELDS} FROM {clauses}", parameters)
        return [Coding(*row) for row in rows]

    @property
    def last_number(self) -> int:
        return self._database.rows(f"SELECT {_LAST}")[0][0]

    def standing(self, answer: int | None = None) -> list[Coding]:
        """Each coder's last word on each answer, or on one: codes, skips and adjudications."""
        if answer is None:
            return self._codings("standing ORDER BY number")
        return self._codings("standing WHERE answer = ? ORDER BY number", (answer,))

    def unretracted(self) -> list[Coding]:
        """Also those that were corrected since, in the order in which they were made."""
        return self._codings("unretracted ORDER BY time, number")

    def history(self) -> list[Coding]:
        """Every coding ever made, with those that were replaced or undone."""
        return self._codings("acts ORDER BY number")

    def coders(self) -> list[str]:
        query = "SELECT coder FROM standing GROUP BY coder ORDER BY min(number)"
        return [coder for (coder,) in self._database.rows(query)]

    def names(self) -> list[str]:
        """Of all who have coded, or have been shown a code."""
        query = "SELECT coder FROM codings UNION SELECT coder FROM exposures WHERE coder != ''"
        return [coder for (coder,) in self._database.rows(query)]

    def spelling(self, coder: str) -> str:
        """The name as the study has it, so that anna and Anna are one coder."""
        name = " ".join(coder.split())
        return next((own for own in self.names() if own.casefold() == name.casefold()), name)

    def now(self) -> str:
        """Never before an earlier coding, whatever another computer's clock said."""
        return max(stamp(), self._database.rows("SELECT max(time) FROM codings")[0][0] or "")

    def add(self, codings: Iterable[Coding]) -> None:
        spellings: dict[str, str] = {}
        with self._database.transaction() as sql:
            now = self.now()
            for coding in codings:
                if (key := coding.coder.casefold()) not in spellings:
                    spellings[key] = self.spelling(coding.coder)
                values = coding._replace(coder=spellings[key], time=coding.time or now)._asdict()
                if coding.sight:
                    sql.execute(
                        "INSERT OR IGNORE INTO exposures "
                        f"VALUES (:answer, :coder, 'model', :sight, '', :time, {_LAST})",
                        values,
                    )
                sql.execute(
                    "INSERT INTO codings VALUES (:answer, :coder, :code, :kind, :note, :sample, "
                    ":time, coalesce(:revision, (SELECT revision FROM answers WHERE number = "
                    ":answer)), :origin, NULL, NULL)",
                    values,
                )

    def record(
        self,
        answer: int,
        coder: str,
        code: str = "",
        kind: Kind = "code",
        note: str = "",
        sample: int | None = None,
        origin: str = "",
    ) -> None:
        """Save one act of a coder, with the code as she typed it."""
        try:
            label = "" if kind == "skip" else parse_label(code)
        except OmtError as error:
            raise OmtError("Nothing was saved. {problem}", problem=error.message) from None
        if not coder.strip() or not (label or kind == "skip"):
            raise OmtError("Nothing was saved. A coding needs a coder's name and a code.")
        self.add([Coding(answer, coder, label, kind, note, sample, origin=origin)])

    def retract(self, codings: Iterable[Coding]) -> None:
        """Take these back. What they replaced stands again."""
        with self._database.transaction() as sql:
            now = self.now()
            sql.executemany(
                "INSERT INTO codings VALUES (?, ?, '', 'undo', '', NULL, ?, ?, '', NULL, ?)",
                ((c.answer, c.coder, now, c.revision, c.number) for c in codings),
            )

    def expose(
        self,
        coder: str,
        answers: Iterable[int],
        sight: Sight = "seen",
        models: bool = True,
        humans: bool = True,
    ) -> None:
        """Record that she, or with no name anyone, is shown these answers' codes."""
        if not (numbers := list(answers)):
            return
        shown = {"numbers": json.dumps(numbers), "coder": self.spelling(coder), "run": None}
        with self._database.transaction() as sql:
            for query in [_MODELS] * models + [_HUMANS] * (humans and bool(coder)):
                sql.execute(query, shown | {"sight": sight, "time": stamp()})

    def shown_to(self, coder: str) -> set[int]:
        """The answers of which she has been shown other coders' codes."""
        query = (
            "SELECT answer FROM exposures WHERE coder = ? AND whose = 'human' AND sight = 'seen'"
        )
        return {answer for (answer,) in self._database.rows(query, (self.spelling(coder),))}

    def seen_by(self, coder: str) -> set[int]:
        """The answers whose codes she has seen, and to which she has given no blind one."""
        query = """SELECT answer FROM exposures WHERE coder = ?1 AND sight = 'seen'
            EXCEPT SELECT answer FROM unretracted WHERE coder = ?1 AND sight != 'seen'"""
        return {number for (number,) in self._database.rows(query, (self.spelling(coder),))}

    def waiting(self, coder: str, sample: int | None = None) -> list[BlindAnswer]:
        """The answers of a sample, or of the study, that she has neither coded nor skipped."""
        source, order = "answers AS a", "number"
        if sample is not None:
            source, order = f"sampled JOIN {source} ON answer = number AND sample = :s", "position"
        query = f"""SELECT number, id, picture, text FROM {source}
            WHERE {queries.HAS_TEXT} AND {queries.EXCLUDED} = '' AND NOT EXISTS (
                SELECT 1 FROM unretracted
                WHERE answer = a.number AND coder = :coder AND kind != 'adjudication'
            ) ORDER BY {order}"""
        parameters = {"s": sample, "coder": self.spelling(coder)}
        return [BlindAnswer(*row) for row in self._database.rows(query, parameters)]
