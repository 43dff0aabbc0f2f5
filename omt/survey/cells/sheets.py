"""Which sheet of a workbook holds the data."""

import re
from collections.abc import Sequence
from dataclasses import replace

from omt.errors import OmtError
from omt.messages import Message, Remedy, verbatim
from omt.survey.cells.names import header_score
from omt.survey.cells.table import Table

_NOTES = re.compile(
    r"code ?b(uch|ook)|hinweis|notiz|notes|info|read ?me|lies ?mich|legende|variab|anleitung|guide"
    r"|instru[ck]tion|beschreibung|dictionary",
    re.IGNORECASE,
)
_SAMPLE_ROWS = 200


def _is_notes(table: Table, tables: Sequence[Table]) -> bool:
    """By its name, or because it lists another sheet's columns."""
    listed = {cell for row in table.preview(_SAMPLE_ROWS) for cell in row[:2] if cell[:1].isalpha()}
    described = (len(listed.intersection(other.columns)) for other in tables if other is not table)
    return bool(_NOTES.match(table.sheet)) or max(described) > 1


def _merit(table: Table, hints: Sequence[str]) -> int:
    """How many headings are usual ones, the user's, or one of a series."""
    stems = [re.sub(r"\d+", "", name) for name in table.columns if name]
    return max(header_score(table.columns, hints), len(stems) - len(set(stems)))


def _prose(table: Table) -> int:
    return sum(" " in cell for row in table.preview(_SAMPLE_ROWS) for cell in row)


def _named(table: Table) -> Message:
    return Message("{name} (hidden)", name=table.sheet) if table.hidden else verbatim(table.sheet)


def choose_sheet(tables: Sequence[Table], hints: Sequence[str]) -> Table:
    if len(tables) == 1:
        return tables[0]
    filled = [table for table in tables if table.preview(1)] or tables
    candidates = [table for table in filled if not _is_notes(table, tables)] or filled
    merits = {table.sheet: _merit(table, hints) for table in candidates}
    best = max(candidates, key=lambda table: (merits[table.sheet], not table.hidden))
    rivals = [
        table
        for table in candidates
        if table is not best
        and (best.hidden or not table.hidden)
        and (merits[table.sheet] == merits[best.sheet] or 2 * _prose(table) > _prose(best))
    ]
    if rivals:
        raise OmtError(
            "{path}: several sheets look like data: {names:, }.",
            Remedy(
                "Choose one with --sheet, or save it as a file of its own.", "Choose one above."
            ),
            path=best.path,
            names=list(map(_named, tables)),
        )
    others = [_named(table) for table in tables if table is not best]
    note = Message(
        "Other sheets were not read: {names:, }.",
        Remedy("--sheet chooses another.", "You can choose another when you import the file."),
        names=others,
    )
    return replace(best, notes=[*best.notes, note], other_sheets=note)
