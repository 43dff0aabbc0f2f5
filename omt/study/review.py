"""Read a coder's work back into a study: a review workbook, or any table of codes."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from omt.errors import OmtError
from omt.messages import Message, Remedy, joined, some, verbatim
from omt.study.columns import SUGGESTED
from omt.study.log_table import is_coding_table, read_coding_table
from omt.study.matching import Matcher, fingerprint, text_key
from omt.study.merging import merge, origin_of, reassign, workbook_of
from omt.study.origins import Origins, has_code_column, is_answer_table
from omt.study.people import Removed
from omt.study.records import UNNAMED, Coding, Design, Sample
from omt.study.sampling import population
from omt.study.store import Store
from omt.study.strays import is_uncoded, note_columns, stray_columns
from omt.study.workbook import BLIND, GIVEN, Issue, is_design, read_design, saved_at
from omt.survey.answers import Answer
from omt.survey.cells.comments import comments as cell_comments
from omt.survey.cells.names import plain
from omt.survey.cells.reading import Source, open_sheets
from omt.survey.cells.table import Table
from omt.survey.codes import has_codes, open_codes
from omt.survey.layout import Layout
from omt.survey.survey import Survey

_OURS = (
    "id",
    "text",
    "code",
    "motive",
    "level",
    SUGGESTED,
    "confidence",
    "runnerup",
    "flag",
    plain(GIVEN),
)


@dataclass
class Applied:
    """What a file held, whether or not the study had it already."""

    codings: list[Coding] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)  # the ids of codes that fit no answer
    removed: int = 0  # codes of people who were removed
    notes: list[Message] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(bool(coding.code) for coding in self.codings)


def _inferred_sample(store: Store, numbers: list[int]) -> Sample:
    """The design of a blind sheet that has none recorded, as in workbooks of format 1."""
    for sample in store.samples():
        if sample.is_random and sample.chances.keys() >= set(numbers):
            return sample
    owners = {answer.number: answer.participant for answer in population(store)}
    sizes, drawn = Counter(owners.values()), Counter(owners[n] for n in numbers if n in owners)
    whole_people = "" not in sizes and drawn.total() > len(drawn) < len(sizes)
    whole_people &= all(sizes[person] == count for person, count in drawn.items())
    chance = len(drawn) / len(sizes) if whole_people else drawn.total() / len(owners)
    chances = {number: chance for number in numbers if number in owners}
    design: Design = "people" if whole_people else "random"
    return store.add_sample(Sample(design, chances, frozenset(owners), recorded=False))


class _Reader:
    def __init__(self, store: Store, layout: Layout, strict: bool, adjudicate: bool) -> None:
        self.store, self.layout, self.strict, self.adjudicate = store, layout, strict, adjudicate
        self.matcher, self.removed = Matcher(store), Removed(store)
        self.issue = Issue([])
        self.applied = Applied()
        self._given: dict[tuple[int, str, str], tuple[str, Message]] = {}  # the code, and where

    def _speaks_of_answers(self, table: Table) -> bool:
        texts = {text_key(answer.text) for answer in self.store.answers()} - {""}
        return any(
            text_key(cell) in texts or (not cell.isdecimal() and self.matcher.by_id(cell))
            for _, cells in table.rows()
            for cell in cells
            if cell
        )

    def _survey(self, name: str, table: Table, strays: list[int], alone: bool) -> Survey | None:
        """None for a sheet without codes. A renamed heading is put right, if only one fits."""
        column = table.find("code")
        is_long = table.find("id") is not None and table.find("text") is not None
        if len(strays) == 1 and is_long and not self.layout.code_columns and is_uncoded(table):
            stray = strays.pop()
            self.applied.notes.append(
                Message(
                    "{path}{sheet}: the codes were read from {column}.",
                    path=table.path,
                    sheet=_sheet(name),
                    column=_heading(table, stray),
                )
            )
            headings = ["" if index == column else h for index, h in enumerate(table.columns)]
            table = replace(table, columns=[*headings[:stray], "code", *headings[stray + 1 :]])
        elif not (alone or strays or has_codes(table) or table.find(SUGGESTED) is not None):
            return None
        elif not alone and table.find("id") is None and not self._speaks_of_answers(table):
            return None  # such as a key to the codes
        return open_codes(table, self.layout, may_be_empty=True)

    def _sample(self, name: str, survey: Survey) -> Sample | None:
        """The sample that a sheet shows, whatever it has been renamed to."""
        drawn = {sample.is_random: sample for sample in self.applied.samples}
        if survey.table.find(GIVEN) is not None or is_answer_table(survey.table):
            return None
        if survey.table.find(SUGGESTED) is not None:
            return drawn.get(False)
        rows = (row for row in survey.answers if not self.removed.answer(row.id))
        matches = (self.matcher.find(survey, row) for row in rows)
        numbers = list(chain(*{twins[0]: twins for twins in matches if twins}.values()))
        called_blind = BLIND in name.casefold()
        if self.issue.samples:
            holding = (own for own in self.issue.samples if own.chances.keys() >= {*numbers})
            return next(holding, drawn.get(True) if called_blind else None)
        # Such as a blind sheet that was saved on its own.
        found = [s for s in self.store.samples() if s.is_random and s.chances.keys() == {*numbers}]
        if not found and called_blind and numbers:
            found = [_inferred_sample(self.store, numbers)]
        self.applied.samples += found[:1]
        return found[0] if found else None

    def _check_strays(self, name: str, table: Table, row: Answer, strays: list[int]) -> None:
        for index in (index for index in strays if row.cells[index]):
            raise OmtError(
                "{path}{sheet}, row {row:d}: {cell!r} in {column} looks like a code, and the "
                "column 'code' is empty.",
                "Move it there, or delete it.",
                path=table.path,
                row=row.row,
                sheet=_sheet(name),
                cell=row.cells[index][:20],
                column=_heading(table, index),
            )

    def _check_suggestions(self, survey: Survey) -> None:
        """A code typed over the model's suggestion would otherwise be lost."""
        column = survey.table.find(SUGGESTED)
        if column is None:
            return
        for row in survey.answers:
            cell = row.cells[column] if not row.codes else ""
            numbers = self.matcher.by_id(row.id, fingerprint(row.text)) if cell else []
            if numbers and cell not in self.store.guesses(numbers[0]):
                self.applied.notes.append(
                    Message(
                        "{path}, row {row:d}: '{suggested}' is not the model's code and was not "
                        "read.",
                        "If it is yours, put it in the column 'code'.",
                        path=survey.table.path,
                        row=row.row,
                        suggested=SUGGESTED,
                    )
                )

    def _codings(
        self, name: str, survey: Survey, strays: list[int], coder: str
    ) -> Iterator[tuple[Answer, Coding]]:
        table, origins = survey.table, Origins(survey, coder)
        added = [n for n, heading in enumerate(table.columns) if plain(heading) not in _OURS]
        added = added if self.issue.identity and table.columns[:2] == ["id", "text"] else []
        noted = sorted({*note_columns(table), *strays, *added})
        comments = cell_comments(table.path, table.sheet)
        settles = self.adjudicate or table.find(GIVEN) is not None
        for row in survey.answers:
            note = " ".join(filter(None, (*(row.cells[n] for n in noted), comments.get(row.row))))
            codings = origins.read(row).codings
            if not codings:
                self._check_strays(name, table, row, strays)
                codings = [Coding(0, coder, "", "skip")] if note else []
            for coding in codings:
                kind = "adjudication" if settles and coding.code else coding.kind
                yield row, coding._replace(kind=kind, note=note)

    def read(self, name: str, table: Table, coder: str, alone: bool) -> None:
        strays = stray_columns(table)
        survey = self._survey(name, table, strays, alone)
        if not survey:
            return
        if not has_code_column(survey.table):  # a column for each picture or coder
            strays = []
        self.applied.notes += [
            Message(
                "{path}{sheet}: {column} holds codes too, which were kept as notes.",
                "Give a second coder's codes in a file of their own.",
                path=table.path,
                sheet=_sheet(name),
                column=_heading(table, index),
            )
            for index in strays
        ]
        self._check_suggestions(survey)
        sample = self._sample(name, survey)
        for row, coding in self._codings(name, survey, strays, coder):
            is_gone = self.removed.answer(row.id)
            numbers = [] if is_gone else self.matcher.find(survey, row)
            if is_gone:
                self.applied.removed += bool(coding.code)
            elif not numbers and coding.code:
                if self.strict:
                    raise table.error(
                        row.row,
                        "The id {id!r} is not in {study}.",
                        "Restore the id.",
                        id=row.id,
                        study=self.store.name,
                    )
                self.applied.unmatched.append(row.id)
            if not numbers or self._is_repeat(name, table, row, coding._replace(answer=numbers[0])):
                continue
            for number in numbers:
                revision = self.matcher.revision(number, fingerprint(row.text))
                own = coding._replace(answer=number, revision=revision)
                if sample and number in sample.chances:
                    shown = self.issue.suggestions and not sample.is_random
                    shown &= bool(self.store.guesses(number))
                    own = own._replace(sample=sample.number, sight="seen" if shown else own.sight)
                self.applied.codings.append(own)

    def _is_repeat(self, name: str, table: Table, row: Answer, coding: Coding) -> bool:
        """Whether an earlier row gave the same. One that gave another code stops the reading."""
        key = (coding.answer, coding.coder, coding.kind)
        if key not in self._given:
            self._given[key] = (
                coding.code,
                Message("Row {row:d}{sheet}", row=row.row, sheet=_sheet(name)),
            )
            return False
        code, place = self._given[key]
        if code != coding.code:
            raise table.error(
                row.row,
                "{place} gives the id {id!r} another code.",
                "Keep one.",
                place=place,
                id=row.id,
            )
        return True


def _sheet(name: str) -> Message:
    return Message(", sheet {name!r}", name=name) if name else verbatim("")


def _heading(table: Table, column: int) -> Message:
    name = table.columns[column]
    if name:
        return Message("the column {name!r}", name=name)
    return Message("column {n}, which has no heading", n=column + 1)


def _displaced(store: Store, applied: Applied) -> list[Message]:
    given = {coding.answer: coding.code for coding in applied.codings if coding.code}
    count = sum(a.source == "unknown" and a.code != given[a.number] for a in store.listed(given))
    note = Message(
        "Codes of unknown source that give way to other ones: {n}.",
        Remedy(
            "If a human gave them, first make a study with omt code TABLE --coder NAME.",
            "If a human gave them, import their table again with her name.",
        ),
        n=count,
    )
    return [note] if count else []


def _addressee(store: Store, issue: Issue, origin: str) -> str:
    """Whom a workbook was for; or her name now, if it was read before and she has been renamed."""
    if not issue.coder or store.log.spelling(issue.coder) in store.log.coders():
        return issue.coder
    own = (c.coder for c in store.log.history() if workbook_of(c.origin) == workbook_of(origin))
    return next(own, issue.coder)


def apply_codes(
    store: Store,
    source: Source,
    coder: str | None = None,
    strict: bool = True,
    adjudicate: bool = False,
    layout: Layout | None = None,
    saving: bool = True,
) -> Applied:
    """Add the human codes on every sheet, hidden ones too: all of them, or none.

    Unless `strict`, ids that the study lacks are listed rather than refused. Unless `saving`, only
    the samples are added.
    """
    layout = layout or Layout()
    if isinstance(source, str | os.PathLike) and not layout.sheet:
        tables = open_sheets(Path(source), layout.encoding)
    else:
        tables = {layout.sheet or "": layout.open(source)}
    path = next((table.path for table in tables.values()), Path(str(source)))
    reader = _Reader(store, layout, strict, adjudicate)
    applied = reader.applied
    with store.database.transaction():
        for table in filter(is_coding_table, tables.values()):
            codings, notes = read_coding_table(store, table)
            return Applied(codings, notes=notes)
        for name in [name for name, table in tables.items() if is_design(table)]:
            reader.issue = read_design(tables.pop(name), store, reader.matcher)
        applied.samples += reader.issue.samples
        origin = origin_of(path, reader.issue.identity)
        name = coder or _addressee(store, reader.issue, origin)
        for sheet, table in tables.items():
            reader.read(sheet, table, store.log.spelling(name) or UNNAMED, alone=len(tables) == 1)
        if not (applied.count or applied.unmatched or applied.removed):
            problem = Message(
                "{path} has no human's code in its column 'code'.",
                "Fill it in and save the file.",
                path=path,
            )
            if any(map(is_answer_table, tables.values())):
                problem = Message(
                    "{path} holds a model's codes, and no human's.",
                    Remedy(
                        "To compare it, give it first: omt agreement {path} OTHER. For two models, "
                        "use --model.",
                        "Import it as a study instead.",
                    ),
                    path=path,
                )
            raise OmtError(joined([problem, *applied.notes]))
        time = saved_at(path) if reader.issue.identity else ""
        codings = [coding._replace(time=time, origin=origin) for coding in applied.codings]
        applied.notes += _displaced(store, applied)
        is_copy = any(map(is_answer_table, tables.values()))
        if saving:
            applied.notes += reassign(store, codings, reader.issue.coder) if name else []
            applied.notes += merge(store, codings, bool(name), is_copy)
    if applied.removed:
        applied.notes.append(
            Message("Left out, as codes of removed people: {n}.", n=applied.removed)
        )
    if loose := reader.matcher.unchecked:
        applied.notes.append(
            Message(
                "Matched without their zeros, and no text to check: {names}",
                names=some(list(dict.fromkeys(loose))),
            )
        )
    return applied
