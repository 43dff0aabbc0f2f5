"""Each survey tool's habits, as data. To support another tool, add a row."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from omt.survey.cells.names import plain
from omt.survey.cells.table import Table
from omt.survey.rounds import without_wave


class Mark(NamedTuple):
    """A row gets `flag` if the whole cell in `column` matches `values`, in any case."""

    column: str
    flag: str
    values: str


class Tool(NamedTuple):
    """Columns are named without case, spaces or punctuation; `a|b` is either."""

    name: str
    signs: tuple[str, ...]  # any one of these columns shows the tool; with none, any file is its
    ids: tuple[str, ...] = ()  # beyond the usual names of a participant column
    marks: tuple[Mark, ...] = ()
    own: str = ""  # its own columns, which hold text but never an answer


_NO = r"0([.,]0+)?|f|false|falsch|no|nein|n|abgebrochen|cancell?ed"
_NOTHING = "|na|n/a|nan|null"

TOOLS = (
    Tool(
        "SoSci Survey",
        signs=("case", "questnnr", "lastpage"),
        marks=(Mark("mode", "test_run", "debug|admin|pretest|orgtest|test"),),
        own=r"questnnr|mode|serial|ref|iv\d\d(rv\d+|ref|\d\d)",
    ),
    Tool(
        "Qualtrics",
        signs=("responseid", "distributionchannel"),
        marks=(
            Mark("status", "test_run", r"1|2|9|17|.*(preview|vorschau|test|spam).*"),
            Mark("distributionchannel", "test_run", "preview|test"),
            Mark("progress", "unfinished", r"\d\d?([.,]\d+)?"),
        ),
        own="status|distributionchannel|userlanguage|recipient.*|externalreference",
    ),
    Tool(
        "LimeSurvey",
        signs=("submitdate", "datumabgeschickt", "datesubmitted"),
        marks=(Mark("submitdate|datumabgeschickt|datesubmitted", "unfinished", f"{_NOTHING}|n"),),
        own="startlanguage|startsprache|token|refurl",
    ),
    Tool(
        "Unipark",
        signs=("lfdn", "dispcode"),
        marks=(
            Mark("dispcode", "unfinished", r"(?!.*\b3[1-4]\b).*\d.*"),
            Mark("tester", "test_run", r"[1-9](\.0)?|t|true|wahr|ja|yes|tester"),
        ),
        own="browser|referer|devicetype|pagehistory|sessionid",
    ),
    Tool(
        "REDCap",
        signs=("recordid", "redcapeventname"),
        marks=(Mark(".*omt.*complete", "unfinished", "0|incomplete"),),
        own="redcap.*",
    ),
    Tool(
        "formr",
        signs=("session",),
        ids=("session",),
        marks=(
            Mark("ended", "unfinished", _NOTHING),
            Mark("session", "test_run", "(?-i:.*XXX.*)"),
        ),
    ),
    Tool(
        "any table",
        signs=(),
        ids=(
            *("nr", "lfdnr", "laufendenummer", "nummer", "fall", "fallnummer", "fallnr", "caseid"),
            *("vpnummer", "vpnnr", "versuchsperson", "probandid", "probandennummer", "probandnr"),
            *("probandencode", "teilnehmercode", "teilnehmernummer", "pseudonym", "userid"),
            *("kennung", "teilnahmecode", "vpncode", "participantcode", "studyid", "subjectnr"),
        ),
        marks=(
            Mark("finished|beendet|abgeschlossen", "unfinished", _NO),
            Mark("mode", "test_run", "debug|admin|pretest"),
        ),
    ),
)


def _names(table: Table) -> list[str]:
    return [plain(without_wave(name)[0]) for name in table.columns]


def tools_of(table: Table) -> list[Tool]:
    names = set(_names(table))
    return [tool for tool in TOOLS if not tool.signs or names.intersection(tool.signs)]


def _columns(names: list[str], pattern: str) -> list[int]:
    return [column for column, name in enumerate(names) if re.fullmatch(pattern, name)]


def id_columns(table: Table) -> list[int]:
    """Likely ids under a less usual name, best first."""
    return [c for tool in tools_of(table) for name in tool.ids for c in table.for_role(name)]


def own_columns(table: Table) -> set[int]:
    names = _names(table)
    return {c for tool in tools_of(table) if tool.own for c in _columns(names, tool.own)}


class Marks:
    """What a table's survey tool says about each row."""

    def __init__(self, table: Table, waves: Sequence[str]) -> None:
        names = _names(table)
        self._tests: dict[str, list[tuple[int, re.Pattern[str], str]]] = {w: [] for w in waves}
        for mark in (mark for tool in tools_of(table) for mark in tool.marks):
            columns = _columns(names, mark.column)
            own = {without_wave(table.columns[c])[1].casefold(): c for c in reversed(columns)}
            for wave, tests in self._tests.items():  # FINISHED_t2 speaks of that wave alone
                if (column := own.get(wave.casefold(), own.get(""))) is not None:
                    tests.append((column, re.compile(mark.values, re.IGNORECASE), mark.flag))

    def flags(self, cells: list[str], wave: str = "") -> tuple[str, ...]:
        if not (tests := self._tests[wave]):
            return ()
        return tuple({flag: None for c, values, flag in tests if values.fullmatch(cells[c])})
