"""Tables in APA style (7th edition), in a Word file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from omt.files import atomic_file
from omt.messages import Language, Message

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
# In running text, a symbol is known by what follows it. That spares the power motive's M.
_SYMBOL_IN_TEXT = re.compile(r"((?<![^\W\d])(?:SD|SE|OR|df|[BFMNbnprtz])(?= [=<>] ))")
_SYMBOLS = {
    "B",
    "F",
    "LL",
    "M",
    "N",
    "OG",
    "OR",
    "SD",
    "SE",
    "UG",
    "UL",
    "b",
    "df",
    "n",
    "p",
    "r",
    "t",
}
_PAGE, _MARGIN = (595, 842), 72  # A4, in points
_SIZES = (11, 10, 9, 8)  # of a table's type
_CHARACTER, _PADDING, _LONGEST_LINE = 0.54, 15, 28  # in ems, points and characters


class Spanner(NamedTuple):
    """A heading over the columns from `first` to `last`, which count from 0."""

    text: str
    first: int
    last: int


@dataclass(frozen=True)
class ApaTable:
    """A heading that is a statistical symbol, such as SE, is set in italics."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    spanners: Sequence[Spanner] = ()


def _add(paragraph: Any, text: str, **style: bool | None) -> None:
    run = paragraph.add_run(_NOT_IN_XML.sub(" ", text))
    run.bold, run.italic = style.get("bold"), style.get("italic")


def _add_prose(paragraph: Any, text: str) -> None:
    for place, part in enumerate(_SYMBOL_IN_TEXT.split(text)):
        _add(paragraph, part, italic=place % 2 == 1 or None)


def _element(name: str, **attributes: str) -> Any:
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in attributes.items()})


def _rule(cell: Any, *edges: str) -> None:
    borders = _element("tcBorders")
    borders.extend(_element(edge, val="single", sz="6", color="000000") for edge in edges)
    cell._tc.get_or_add_tcPr().append(borders)


def _layout(table: ApaTable) -> tuple[bool, int, list[float]]:
    """Whether the page lies on its side, the size of the type, and the columns' widths."""
    lengths = [
        min(_LONGEST_LINE, max(1, *map(len, column)))
        for column in zip(table.headings, *table.rows, strict=True)
    ]
    choices = [(False, size) for size in _SIZES[:-1]] + [(True, size) for size in _SIZES]

    def widths(size: int) -> list[float]:
        return [length * size * _CHARACTER + _PADDING for length in lengths]

    room = [side - 2 * _MARGIN for side in _PAGE]
    on_side, size = next((c for c in choices if sum(widths(c[1])) <= room[c[0]]), choices[-1])
    return on_side, size, [width * room[on_side] / sum(widths(size)) for width in widths(size)]


def _add_grid(document: Any, table: ApaTable, size: int, widths: Sequence[float]) -> None:
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.shared import Pt

    above = [""] * len(widths)
    for spanner in table.spanners:
        above[spanner.first] = spanner.text
    head = [above, table.headings] if table.spanners else [table.headings]
    grid = document.add_table(0, len(widths))
    grid.autofit = False
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Pt(width)
    for number, texts in enumerate((*head, *table.rows), 1):
        row, spanned = grid.add_row(), {}
        is_head, is_last = number <= len(head), number == len(head) + len(table.rows)
        if is_head:
            row._tr.get_or_add_trPr().append(_element("tblHeader"))
        if number < len(head):
            spanned = {s.first: row.cells[s.first].merge(row.cells[s.last]) for s in table.spanners}
        for place, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            if spanned and any(s.first < place <= s.last for s in table.spanners):
                continue
            paragraph = cell.paragraphs[0]
            _add(paragraph, text, italic=(is_head and text in _SYMBOLS) or None)
            paragraph.runs[0].font.size = Pt(size)
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER if place else WD_ALIGN_PARAGRAPH.LEFT
            form = paragraph.paragraph_format
            form.line_spacing, form.space_before, form.space_after = 1, Pt(3), Pt(3)
            is_above_rule = number == len(head) or is_last or place in spanned
            if edges := ["top"] * (number == 1) + ["bottom"] * is_above_rule:
                _rule(cell, *edges)


def _new_page(document: Any, on_side: bool) -> None:
    from docx.enum.section import WD_ORIENT
    from docx.shared import Pt

    section = document.add_section() if document.paragraphs else document.sections[0]
    section.orientation = WD_ORIENT.LANDSCAPE if on_side else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = map(Pt, sorted(_PAGE, reverse=on_side))
    section.left_margin = section.right_margin = Pt(_MARGIN)
    section.top_margin = section.bottom_margin = Pt(_MARGIN)


def _blank_document(language: Language) -> Any:
    from docx import Document
    from docx.shared import Pt

    document = Document()
    facts = document.core_properties
    facts.author = facts.last_modified_by = facts.comments = ""
    facts.created = facts.modified = datetime.now(UTC)
    style = document.styles["Normal"]
    style.font.name, style.font.size = "Times New Roman", Pt(12)
    style.paragraph_format.line_spacing, style.paragraph_format.space_after = 2, Pt(0)
    style.element.rPr.append(_element("lang", val={"en": "en-US", "de": "de-DE"}[language]))
    return document


def write_apa(
    path: Path,
    tables: Sequence[ApaTable],
    language: Language = "en",
    method: Sequence[str] = (),
    references: Sequence[str] = (),
) -> None:
    """Each table gets a page. The paragraphs of `method` and the `references` follow."""
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.shared import Pt

    document = _blank_document(language)
    for number, table in enumerate(tables, 1):
        on_side, size, widths = _layout(table)
        _new_page(document, on_side)
        _add(document.add_paragraph(), Message("Table {n}", n=number).text(language), bold=True)
        _add(document.add_paragraph(), table.title, italic=True)
        _add_grid(document, table, size, widths)
        note = document.add_paragraph()
        note.paragraph_format.space_before, note.paragraph_format.line_spacing = Pt(6), 1.15
        if table.note:
            _add(note, Message("Note.").text(language) + " ", italic=True)
            _add_prose(note, table.note)
    if method or references:
        _new_page(document, on_side=False)
    parts = ((Message("Method"), method, False), (Message("References"), references, True))
    for heading, paragraphs, hangs in parts:
        if paragraphs:
            _add(line := document.add_paragraph(), heading.text(language), bold=True)
            line.alignment, line.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
        for text in paragraphs:
            _add_prose(line := document.add_paragraph(), text)
            line.paragraph_format.left_indent = Pt(36 if hangs else 0)
            line.paragraph_format.first_line_indent = Pt(-36 if hangs else 36)
    with atomic_file(path) as scratch:
        document.save(str(scratch))
