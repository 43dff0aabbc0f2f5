"""Propose how to read a table of answers, from what the Layout leaves open."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from omt.errors import OmtError
from omt.messages import Remedy
from omt.survey.cells.table import Table
from omt.survey.content import Content
from omt.survey.layout import Layout
from omt.survey.pictures import AmbiguousError
from omt.survey.plan import WHOLE_ROW, Plan
from omt.survey.roles import column_for, long_roles, wide_roles
from omt.survey.selection import select
from omt.survey.tools import own_columns
from omt.survey.wide import WideReader


def _has_several_pictures(table: Table, content: Content) -> bool:
    with suppress(AmbiguousError):  # numbered columns that form no clear pictures
        return len(WideReader(table, content, Layout()).slots()) > 1
    return False


def _text_columns(table: Table, content: Content, layout: Layout) -> list[int]:
    """The answer columns of a long table; none if the table is wide."""
    if layout.text_column and (layout.answers or layout.wave_answers or layout.pictures):
        raise OmtError(
            "The answers are named in two ways.",
            Remedy(
                "Give --text-column for a row per answer, or --answers for one per person.",
                "Check the marks.",
            ),
        )
    if layout.pictures or layout.wave_answers:
        return []
    by_picture = column_for(table, "picture", layout.picture_column) is not None
    if layout.answers:
        chosen = select(table, layout.answers, "--answers").columns
        return chosen if by_picture and layout.per_picture in (None, len(chosen)) else []
    text = column_for(table, "text", layout.text_column)
    if text is not None:
        if not layout.text_column and not by_picture and _has_several_pictures(table, content):
            raise OmtError(
                "{path} is ambiguous: it has the column {name!r}, and also answer columns for "
                "several pictures.",
                Remedy(
                    "Choose with --text-column or --answers.",
                    "Mark the columns that hold the answers.",
                ),
                path=table.path,
                name=table.columns[text],
            )
        return [text]
    if by_picture:
        raise table.missing(
            "{path} has no column 'text'.",
            Remedy(
                "Name it with --text-column, or several with --answers.",
                "Mark the columns that hold the answers.",
            ),
        )
    return []


def long_plan(table: Table, layout: Layout, texts: list[int]) -> Plan:
    table, roles, joins_rows = long_roles(table, layout)
    return Plan(table, roles, {WHOLE_ROW: texts}, joins_rows=joins_rows)


def _check_free_text(table: Table, content: Content, columns: Sequence[int]) -> None:
    """Columns that are empty throughout may be a survey that nobody has answered yet."""
    if content.pooled(columns) and not any(map(content.has_words, columns)):
        raise table.missing(
            "{path} has no free text, so there is nothing to code.",
            "Export the data again, with the answers to the open questions.",
        )


def propose(table: Table, content: Content, layout: Layout) -> Plan:
    if texts := _text_columns(table, content, layout):
        _check_free_text(table, content, texts)
        coders = [] if table.for_role("source") else table.for_role("coder")
        return replace(long_plan(table, layout, texts), coder=next(iter(coders), None))
    reader = WideReader(table, content, layout)
    slots = reader.slots()
    if not slots:
        known = {*own_columns(table), *table.for_role("participant"), *table.for_role("id")}
        _check_free_text(table, content, [c for c in range(len(table.columns)) if c not in known])
        raise table.missing(
            "{path} has no column 'text', and no answer columns named like OM01_01.",
            Remedy(
                "Name them with --text-column, or with --answers and --per-picture.",
                "Mark the columns that hold the answers.",
            ),
        )
    roles = wide_roles(table, layout)
    if roles.wave is not None and any(slot.wave for slot in slots):
        raise OmtError(
            "{path} has waves both in its rows ({name}) and in its columns.",
            Remedy(
                "Choose one wave's columns with --answers, or give --wave-column ''.",
                "Mark only one of the two.",
            ),
            path=table.path,
            name=table.columns[roles.wave],
        )
    return Plan(table, roles, slots, left_out=reader.left_out, warnings=reader.warnings)
