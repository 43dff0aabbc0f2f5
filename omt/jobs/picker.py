"""Between the columns that a user clicks, and the Layout that the library reads."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from omt.errors import OmtError
from omt.jobs.studies import open_study
from omt.messages import Message
from omt.study.records import Contents
from omt.study.sources import Reading, read_further
from omt.survey.cells.reading import open_table, workbook_sheets
from omt.survey.cells.table import Table
from omt.survey.codes import code_columns
from omt.survey.content import Content
from omt.survey.layout import Layout
from omt.survey.pictures import AmbiguousError
from omt.survey.plan import Slot
from omt.survey.roles import wide_roles
from omt.survey.summary import Tally
from omt.survey.survey import Survey

SINGLE_ROLES = ("participant", "wave", "picture", "question", "id")
ROLES = (*SINGLE_ROLES, "answer", "code", "keep")


@dataclass(frozen=True)
class Picks:
    roles: Mapping[str, str] = field(default_factory=dict)  # by column, in the table's order
    waves: Mapping[str, str] = field(default_factory=dict)  # of answer columns
    per_picture: int | None = None
    ranged: frozenset[str] = frozenset()  # marked as part of a range, and not one by one

    def columns(self, role: str) -> list[str]:
        return [column for column, own in self.roles.items() if own == role]

    def pattern(self, column: str) -> str:
        """The library leaves ratings and identifying columns out of a range, even one of one."""
        return f"{column} .. {column}" if column in self.ranged else column

    @property
    def answers(self) -> tuple[list[str], Mapping[str, str], int | None]:
        return self.columns("answer"), self.waves, self.per_picture


class Proposal(NamedTuple):
    picks: Picks
    layout: Layout | None  # None if the library could not tell which columns hold the answers
    given: Layout = Layout()  # what it was read with
    doubt: Message | None = None  # why the commands would have stopped


def _read(table: Table, contents: Contents) -> tuple[Reading, Message | None]:
    try:
        return read_further(table, Layout(), contents), None
    except AmbiguousError as error:
        return read_further(table, Layout(accept=True), contents), error.message


def propose(table: Table, contents: Contents) -> Proposal:
    """`contents` are those of the study that the table is for, whose own marks come first."""
    codes = {table.keys[column]: "code" for column in code_columns(table)}
    try:
        (survey, origins, given), doubt = _read(table, contents)
    except OmtError:
        person = wide_roles(table, Layout(wave_column="")).participant
        roles = codes | ({} if person is None else {table.keys[person]: "participant"})
        return Proposal(Picks(_in_order(table, roles)), None)
    layout, pictures = survey.layout, survey.layout.pictures
    roles = (codes if origins else {}) | {variable.name: "keep" for variable in survey.variables}
    roles |= {getattr(layout, f"{role}_column"): role for role in SINGLE_ROLES}
    answers = [column for picture in pictures for column in picture.columns]
    roles |= dict.fromkeys([*answers, layout.text_column or ""], "answer")
    waves = {column: p.wave for p in pictures for column in p.columns if p.wave}
    per_picture = len(pictures[0].columns) if pictures else None
    return Proposal(
        Picks(_in_order(table, roles), waves, per_picture), layout, replace(given, keep=()), doubt
    )


def _in_order(table: Table, roles: Mapping[str, str]) -> dict[str, str]:
    return {column: roles[column] for column in table.keys if column in roles}


def _with_answers(layout: Layout, picks: Picks) -> Layout:
    columns = picks.columns("answer")
    if len(columns) == 1:
        return replace(layout, text_column=columns[0])
    if not picks.waves:
        answers = ",".join(map(picks.pattern, columns)) or None
        per_picture = None if layout.picture_column else picks.per_picture
        return replace(layout, answers=answers, per_picture=per_picture)
    waves = defaultdict(list)
    for column in columns:
        waves[picks.waves.get(column, "1")].append(picks.pattern(column))
    named = tuple(f"{wave}={','.join(own)}" for wave, own in waves.items())
    return replace(layout, wave_answers=named, per_picture=picks.per_picture)


def layout_of(picks: Picks, proposal: Proposal) -> Layout:
    """Answers and codes that the user left as proposed are found again, just as they were."""
    singles = {f"{role}_column": next(iter(picks.columns(role)), "") for role in SINGLE_ROLES}
    layout = Layout.from_dict({**singles, "keep": [*map(picks.pattern, picks.columns("keep"))]})
    layout, codes = replace(layout, accept=True), picks.columns("code")  # she sees what is read
    if proposal.layout and picks.answers == proposal.picks.answers:
        if codes == proposal.picks.columns("code"):
            return proposal.given.overridden_by(layout)
        found = proposal.layout
        layout = replace(layout, text_column=found.text_column, pictures=found.pictures)
    else:
        layout = _with_answers(layout, picks)
    return replace(layout, code_columns=",".join(codes))


class Preview(NamedTuple):
    """What a study would hold, for the user to check."""

    survey: Survey
    tally: Tally
    codes: int
    columns: dict[Slot, tuple[str, ...]]  # of each picture, in a table with a row for each person
    unread: list[str]  # columns of text
    left_out: list[str]  # of a range: ratings among answers, and variables that identify people


def preview(reading: Reading, picks: Picks) -> Preview:
    survey, table = reading.survey, reading.survey.table
    columns = {Slot(p.wave, p.name): p.columns for p in survey.layout.pictures}
    content = Content(table)
    others = [key for n, key in enumerate(table.keys) if content.is_text(n)]
    read = {column for own in columns.values() for column in own}
    dropped = [key for key in picks.columns("answer") if columns and key not in read]
    kept = {variable.name for variable in survey.variables}
    passed_over = [*dropped, *(key for key in picks.columns("keep") if key not in kept)]
    left_out = [key for key in passed_over if key in picks.ranged]
    dropped = [key for key in dropped if key not in left_out]
    return Preview(
        survey,
        Tally(survey.answers, by_person=bool(columns)),
        sum(bool(answer.codes) for answer in survey.answers),
        columns,
        [*dropped, *(key for key in others if key not in picks.roles)],
        left_out,
    )


def sheets_of(path: Path) -> list[str]:
    return workbook_sheets(path)


def open_file(
    path: Path, sheet: str | None, encoding: str | None, into: Path | None
) -> tuple[Table, Proposal]:
    table = open_table(path, (), sheet, encoding)
    if not into:
        return table, propose(table, Contents())
    with open_study(into) as study:
        return table, propose(table, study.store.contents)
