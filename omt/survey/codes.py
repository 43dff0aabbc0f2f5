"""Tables of codes, as labs keep them and as omt writes them."""

import re
from contextlib import suppress
from dataclasses import replace

from omt.errors import OmtError
from omt.messages import Message, Remedy, some
from omt.survey.cells.reading import Source
from omt.survey.cells.table import Table
from omt.survey.code_columns import PARTS, by_coder, by_picture, find_code_columns, read_heading
from omt.survey.content import Content
from omt.survey.detection import long_plan
from omt.survey.labels import code_in
from omt.survey.layout import Layout
from omt.survey.pictures import AmbiguousError
from omt.survey.plan import WHOLE_ROW, Plan, Slot, Slots
from omt.survey.roles import column_for, wide_roles
from omt.survey.rounds import counted_rounds
from omt.survey.selection import select
from omt.survey.survey import Survey, read_survey
from omt.survey.wide import WideReader

_MOST_CODERS = 3  # more numbered columns than this are pictures


def _usual_columns(table: Table) -> dict[str, int]:
    return {part: column for part in PARTS if (column := table.find(part)) is not None}


def _is_wide(table: Table, content: Content, layout: Layout, columns: list[int]) -> bool:
    """Whether the columns are pictures, and not coders."""
    signs = {"text": layout.text_column, "picture": layout.picture_column}
    if any(column_for(table, role, name) is not None for role, name in signs.items()):
        return False
    if any(table.columns[column].startswith("picture_") for column in columns):
        return True
    headings = [read_heading(table.columns[column]) for column in columns]
    if not all(heading.number for heading in headings):
        return False
    own = table.find("id")
    of_answers = own is not None and all(re.search(r"._\d+$", c) for c in content.cells[own])
    several = len({heading.number for heading in headings}) > _MOST_CODERS
    return several or any(heading.of_picture for heading in headings) or not of_answers


def _texts_beside(table: Table, content: Content, layout: Layout, codes: list[int]) -> Slots:
    """A wide table's answers, if it has any that clearly go with its codes."""
    if layout.answers or layout.wave_answers or layout.pictures:
        return WideReader(table, content, layout).slots()
    with suppress(AmbiguousError):
        return WideReader(table, content, layout, ignored=set(codes)).slots()
    numbers = {read_heading(table.columns[column]).number for column in codes}
    texts = [c for c in range(len(table.columns)) if c not in codes and content.is_text(c)]
    numbered = [(n, c) for c in texts if (n := read_heading(table.columns[c]).number)]
    one_each = sorted(number for number, _ in numbered) == sorted(numbers)
    return {Slot("", number): [column] for number, column in numbered} if one_each else {}


def _wide_plan(table: Table, content: Content, layout: Layout, columns: list[int]) -> Plan:
    codes = by_picture(table, columns)
    texts = _texts_beside(table, content, layout, columns)
    warnings = []
    if texts and not codes.keys() <= texts.keys():
        if len(texts) == len(codes):
            texts = dict(zip(codes, texts.values(), strict=True))
            warnings.append(
                Message("Texts and codes are numbered differently, and were paired in order.")
            )
        else:
            warnings.append(
                Message(
                    "There are texts for {texts} pictures and codes for {codes}. The texts were "
                    "not read.",
                    Remedy("Name them with --answers.", "Check the marks."),
                    texts=len(texts),
                    codes=len(codes),
                )
            )
            texts = {}
    headings = [read_heading(table.columns[column]) for column in columns]
    if not texts and len(codes) <= _MOST_CODERS and not any(h.of_picture for h in headings):
        warnings.append(
            Message("The columns were read as pictures. Call coders' columns coder1, coder2.")
        )
    slots = texts or {slot: [] for slot in codes}
    return Plan(table, wide_roles(table, layout), slots, codes, warnings=warnings)


def _numbered(table: Table, layout: Layout) -> Table:
    """Motiv, Ebene, Motiv, Ebene, ... in a row for each person: each round is a picture."""
    if table.for_role("text") or table.for_role("picture") or layout.text_column:
        return table
    names = dict(enumerate(table.columns))
    parts = {column: name for column, name in names.items() if read_heading(name).part in PARTS}
    for rounds in counted_rounds(parts):
        bare = not any(re.search(r"\d", name) for name in rounds["1"].values())
        if bare and (len(rounds["1"]) > 1 or len(rounds) > 2):
            for number, headings in rounds.items():
                names |= {column: f"{name} {number}" for column, name in headings.items()}
    return replace(table, columns=list(names.values()))


def _plan(table: Table, content: Content, layout: Layout) -> Plan:
    text = column_for(table, "text", layout.text_column)
    texts = [] if text is None else [text]
    if layout.code_columns:
        usual, others = {}, select(table, layout.code_columns, "--code-columns", True).columns
    else:
        usual = _usual_columns(table)
        ours = usual and table.find("source") is not None
        ignored = {c for role in (*PARTS, "picture", "wave", "coder") for c in table.for_role(role)}
        ignored.update(*(select(table, kept, "--keep").columns for kept in layout.keep if kept))
        others = [] if ours else find_code_columns(table, content, {*texts, *ignored})
    # A column "Code" is as often the participant's own.
    filled = [(part, c, cell) for part, c in usual.items() for cell in content.cells[c]]
    real = any(part != "code" or code_in(table, c, cell) for part, c, cell in filled)
    if usual and (real or not others):
        plan = replace(long_plan(table, layout, texts), codes={WHOLE_ROW: {"": usual}})
        if others:
            names = some([table.columns[column] for column in others])
            plan.warnings.append(
                Message(
                    "More codes, not read: {names}.",
                    Remedy("--code-columns names those to read.", "Mark those to read."),
                    names=names,
                )
            )
    elif not others:
        raise table.missing(
            "{path} has no column 'code', 'motive' or 'level'.",
            Remedy(
                "Run omt code first; or name the columns of human codes with --code-columns.",
                "Put the codes in a column called 'code'.",
            ),
        )
    elif _is_wide(table, content, layout, others):
        if filled and not layout.participant_column and table.find("participant") is None:
            layout = replace(layout, participant_column=table.keys[usual["code"]])
        plan = _wide_plan(table, content, layout, others)
    else:
        plan = replace(long_plan(table, layout, texts), codes=by_coder(table, others))
    # Our own tables say who coded a row in their own way, which is not read here.
    return plan if table.for_role("source") else replace(plan, coder=table.find("coder"))


def open_codes(
    source: "Source | Table", layout: Layout | None = None, may_be_empty: bool = False
) -> Survey:
    """Like `open_survey`, with each answer's codes. The table need not hold the texts."""
    layout = layout or Layout()
    table = layout.open(source)
    content = Content(table)
    plan = _plan(_numbered(table, layout), content, layout)
    if not may_be_empty and not table.preview(1):
        raise OmtError(
            "{path} has a header but no rows.", "Export the data again.", path=table.path
        )
    return read_survey(plan, content, layout)


def code_columns(table: Table) -> list[int]:
    """The columns that hold anyone's codes. Under a usual name, mistyped ones count too."""
    content = Content(table)
    usual = [c for part in PARTS for c in table.for_role(part) if content.cells[c]]
    return sorted({*usual, *find_code_columns(table, content, ())})


def has_codes(table: Table) -> bool:
    return bool(code_columns(table))
