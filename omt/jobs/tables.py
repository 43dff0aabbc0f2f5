"""A study's four tables, and their files."""

from pathlib import Path
from typing import Literal

from omt.errors import OmtError
from omt.files import check_output_file
from omt.files.sheet import Sheet
from omt.files.tables import check_capacity, check_format, write_table
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy, warnings
from omt.messages import Message
from omt.study import persons, tables
from omt.study.codebook import companions, write_codebook
from omt.study.overwrite_guard import check_no_human_work
from omt.study.persons import FEWEST_CODES, Whose

TableName = Literal["scores", "answers", "pictures", "codings"]


def table(
    study: OpenStudy,
    name: TableName,
    whose: Whose = "final",
    residuals: bool = False,
    min_codes: int = FEWEST_CODES,
) -> Result[Message | None]:
    """Of the scores, it finds how many people there are."""
    store = study.store
    match name:
        case "scores":
            rows = persons.person_scores(store, min_codes, residuals, whose)
            size, *notes = persons.summary(store, whose)
            return Result(size, rows, notes, warnings(study))
        case "pictures":
            return Result(None, persons.person_by_picture(store, whose))
        case "codings":
            return Result(None, tables.coding_table(store))
        case "answers":
            return Result(None, tables.answer_table(store))
    raise OmtError(
        "The table {name!r} is unknown.", "Choose scores, answers, pictures or codings.", name=name
    )


def check_output(
    study: OpenStudy, path: Path, name: TableName, codebook: bool = False, overwrite: bool = False
) -> None:
    check_format(path)
    for output in (path, *(companions(path) if codebook else ())):
        check_output_file(output, study.source)
    if name == "answers":
        check_capacity(path, study.size)
    if not overwrite:
        check_no_human_work(path, study.store, name)


def write(path: Path, rows: Sheet, german: bool = False, codebook: bool = False) -> None:
    write_table(path, rows, german)
    if codebook:
        write_codebook(path, rows, german)
