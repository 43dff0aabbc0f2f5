"""Find a coder's work in a file, so that it is neither overlooked nor overwritten."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from omt.errors import OmtError
from omt.files.guard import check_output_file
from omt.messages import Plural, Remedy
from omt.study.log_table import is_coding_table
from omt.study.origins import (
    Origins,
    has_code_column,
    is_answer_table,
    is_picture_table,
)
from omt.study.records import UNNAMED, Coding
from omt.study.sources import Reading
from omt.study.store import Store
from omt.study.strays import stray_columns
from omt.study.workbook import is_design
from omt.survey.cells.reading import open_sheets
from omt.survey.cells.table import Table
from omt.survey.codes import has_codes, open_codes
from omt.survey.layout import Layout

_RESULTS = (
    {"nonzero", "human_coded"},
    {"quantity", "estimate"},
    {"column", "meaning"},
    {"term", "estimate"},
    {"measure", "value", "low"},
)


def _codes_in(table: Table) -> Iterator[tuple[str, str]]:
    """Each code that may be a human's, with its answer's id."""
    if has_codes(table):
        survey = open_codes(table, Layout(), may_be_empty=True)
        with closing(Reading(survey, Origins(survey, UNNAMED), Layout()).stored()) as store:
            yield from _human_codes(store, store.log.history())
        if not has_code_column(table):  # a column for each picture or coder: all were read
            return
    strays = stray_columns(table)
    for _, cells in table.rows() if strays else ():
        yield from (("", cells[index]) for index in strays if cells[index])


def _is_result(table: Table, kind: str) -> bool:
    """Whether omt computed the table, so that nobody codes in it."""
    names = set(table.columns)
    return (
        is_design(table)
        or any(signs <= names for signs in _RESULTS)
        or (kind == "pictures" and is_picture_table(table))
        or (kind == "codings" and is_coding_table(table))
    )


def _human_codes(store: Store, codings: list[Coding]) -> Iterator[tuple[str, str]]:
    """The ids and codes of these codings, and of the study's codes of unknown source."""
    by_answer: dict[int, list[str]] = defaultdict(list)
    for coding in codings:
        if coding.code:
            by_answer[coding.answer].append(coding.code)
    if codings or any(run.source == "unknown" for run in store.runs()):
        for answer in store.answers():
            unknown = [answer.code] if answer.source == "unknown" else []
            yield from ((answer.id, code) for code in (*by_answer.get(answer.number, ()), *unknown))


def _lost_codes(tables: Iterable[Table], kept: Store, kind: str) -> int:
    codes = set(_human_codes(kept, kept.log.history()))
    lost = 0
    for table in (t for t in tables if not _is_result(t, kind)):
        replaceable = kind == "answers" and is_answer_table(table)
        lost += sum(not (replaceable and found in codes) for found in _codes_in(table))
    return lost


def check_table_output(output: Path, kept: Store, kind: str) -> None:
    """Replace only a table of ours, and none with human codes that `kept` lacks.

    A file that cannot be read is never taken to be safe. `kind` is the table about to be written.
    """
    if not output.is_file() or not output.stat().st_size:
        return
    try:
        tables = list(open_sheets(output).values())
        lost = _lost_codes(tables, kept, kind)
    except OmtError as error:
        raise OmtError(
            "{output} may hold human codes, and cannot be checked for them: {problem}",
            Remedy("Give another name, or --overwrite.", "Give another name."),
            output=output,
            problem=error.message,
        ) from error
    if lost:
        raise OmtError(
            Plural(
                "{output} holds {n} human code that would be lost.",
                "{output} holds {n} human codes that would be lost.",
                Remedy("Give another name, or --overwrite.", "Give another name."),
                output=output,
                n=lost,
            )
        )
    ours = (_is_result(table, kind) or is_answer_table(table) for table in tables)
    check_output_file(output, looks_ours=len(tables) == 1 and all(ours))
