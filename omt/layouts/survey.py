"""A survey export, wide or long, as a stream of answers."""

from dataclasses import dataclass
from itertools import islice

from omt.errors import OmtError
from omt.io.reading import Source
from omt.io.table import Table
from omt.io.variables import Variable
from omt.layouts.coders import Answers, with_coders_merged
from omt.layouts.content import Content
from omt.layouts.detection import propose
from omt.layouts.footers import footer_rows
from omt.layouts.kept import kept_variables
from omt.layouts.layout import Layout
from omt.layouts.plan import Plan
from omt.layouts.rows import Rows
from omt.layouts.summary import Tally, mapping_lines

_KEPT_ANSWERS, _KEPT_CELLS = 20_000, 200_000


@dataclass(frozen=True)
class Survey:
    answers: Answers  # starts anew at each call
    count: int
    table: Table
    layout: Layout  # with all that was detected
    variables: tuple[Variable, ...]
    coders: tuple[str, ...]
    has_ids: bool  # from the file, and not made from the order of its rows
    has_texts: bool
    has_participants: bool
    has_pictures: bool
    has_waves: bool
    summary: list[str]  # the mapping with samples, then the warnings
    warnings: list[str]


def _kept_if_few(answers: Answers, plan: Plan) -> Answers:
    """A study of the usual size is put together once. A larger one is read anew for each pass."""
    most = min(_KEPT_ANSWERS, _KEPT_CELLS * len(plan.texts) // len(plan.table.columns))
    first = list(islice(answers(), most + 1))
    return first.__iter__ if len(first) <= most else answers


def read_survey(plan: Plan, content: Content, layout: Layout) -> Survey:
    table, roles = plan.table, plan.roles
    footers = footer_rows(table, plan.answer_columns)
    kept = kept_variables(table, content, layout.keep, plan.mapped, footers)
    answers = Rows(plan, kept, footers).answers
    if plan.coder is not None:
        answers = with_coders_merged(answers, plan.coder)
    answers = _kept_if_few(answers, plan)
    tally = Tally(answers(), by_person=not plan.is_long)
    has_texts = any(plan.texts.values())
    joined = f"The rows of each picture's questions were joined into {tally.count:,} answers."
    warnings = [*table.notes, *[joined] * plan.joins_rows, *plan.warnings, *tally.findings()]
    summary = [
        f"{table.path} ({table.description})",
        *mapping_lines(plan, content, kept, tally),
        tally.sizes(has_texts),
        *warnings,
    ]
    by_picture = not plan.is_long or roles.picture is not None
    return Survey(
        answers=answers,
        count=tally.count,
        table=table,
        layout=plan.as_layout(layout),
        variables=kept.variables,
        coders=tuple(tally.coders),
        has_ids=roles.id is not None or (roles.participant is not None and by_picture),
        has_texts=has_texts,
        has_participants=bool(tally.people),
        has_pictures=bool(tally.pictures),
        has_waves=bool(tally.waves),
        summary=summary,
        warnings=warnings,
    )


def open_survey(source: "Source | Table", layout: Layout | None = None) -> Survey:
    """Goes through all rows once, so that any fault shows before coding starts."""
    layout = layout or Layout()
    table = layout.open(source)
    if not table.preview(1):
        raise OmtError(f"{table.path} has a header but no rows. Export the data again.")
    content = Content(table)
    return read_survey(propose(table, content, layout), content, layout)
