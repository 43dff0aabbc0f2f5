"""A survey export, wide or long, as a list of answers."""

from dataclasses import dataclass

from omt.errors import OmtError
from omt.files.variables import Variable
from omt.messages import Message, Plural
from omt.survey.answers import Answer
from omt.survey.cells.limits import check_answers
from omt.survey.cells.reading import Source
from omt.survey.cells.table import Table
from omt.survey.coders import with_coders_merged
from omt.survey.content import Content
from omt.survey.doubts import settled_plan
from omt.survey.footers import footer_rows
from omt.survey.items import with_items_as_columns
from omt.survey.kept import kept_variables
from omt.survey.layout import Layout
from omt.survey.plan import Plan
from omt.survey.questions import with_chosen_questions
from omt.survey.rows import Rows
from omt.survey.summary import Tally, mapping_lines


@dataclass(frozen=True)
class Survey:
    answers: list[Answer]
    table: Table
    layout: Layout  # with all that was detected
    variables: tuple[Variable, ...]
    coders: tuple[str, ...]
    has_ids: bool  # from the file, and not made from the order of its rows
    has_texts: bool
    has_participants: bool
    has_pictures: bool
    has_waves: bool
    has_own_people: bool  # named by a column, and not by the order of the rows
    summary: list[str]  # the mapping with samples, then the warnings
    warnings: list[Message]


def read_survey(plan: Plan, content: Content, layout: Layout) -> Survey:
    whole = plan.as_layout(layout)
    plan = with_chosen_questions(plan, layout.questions)
    table, roles = plan.table, plan.roles
    footers = footer_rows(table, plan.answer_columns)
    kept = kept_variables(table, content, layout.keep, plan.mapped)
    if not plan.joins_rows and plan.coder is None:
        check_answers(table.path, len(plan.texts) * sum(1 for _ in table.rows()))
    answers = list(Rows(plan, kept, footers).answers())
    if plan.coder is not None:
        answers = with_coders_merged(answers, plan.coder)
    check_answers(table.path, len(answers))
    tally = Tally(answers, by_person=not plan.is_long)
    has_texts = any(plan.texts.values())
    warnings = [*table.notes, *plan.warnings, *tally.findings()]
    if plan.joins_rows:
        warnings.append(
            Plural(
                "The rows of each picture's questions were joined into {n} answer.",
                "The rows of each picture's questions were joined into {n} answers.",
                n=tally.count,
            )
        )
    summary = [
        f"{table.path} ({table.description})",
        *mapping_lines(plan, content, kept, tally),
        tally.sizes(has_texts),
        *map(str, warnings),
    ]
    by_picture = not plan.is_long or roles.picture is not None
    return Survey(
        answers=answers,
        table=table,
        layout=whole,
        variables=kept.variables,
        coders=tuple(tally.coders),
        has_ids=roles.id is not None or (roles.participant is not None and by_picture),
        has_texts=has_texts,
        has_participants=bool(tally.people),
        has_pictures=bool(tally.pictures),
        has_waves=bool(tally.waves),
        has_own_people=roles.participant is not None,
        summary=summary,
        warnings=warnings,
    )


def open_survey(source: "Source | Table", layout: Layout | None = None) -> Survey:
    """Goes through all rows once, so that any fault shows before coding starts."""
    layout = layout or Layout()
    table = layout.open(source)
    if not table.preview(1):
        raise OmtError(
            "{path} has a header but no rows.", "Export the data again.", path=table.path
        )
    table = with_items_as_columns(table, layout)
    return read_survey(*settled_plan(table, layout), layout)
