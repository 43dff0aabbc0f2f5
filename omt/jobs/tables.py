"""A study's four tables, and their files."""

from pathlib import Path
from typing import Literal

from omt.errors import OmtError
from omt.files.guard import check_output_file, note_written
from omt.files.sheet import Sheet
from omt.files.tables import check_capacity, check_format, write_table
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy, can_record, warnings
from omt.messages import Message, Plural
from omt.study import persons, tables
from omt.study.codebook import companions, write_codebook
from omt.study.log_table import coding_table
from omt.study.overwrite_guard import check_table_output
from omt.study.persons import FEWEST_CODES, Whose
from omt.study.queues import concealed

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
            return Result(None, coding_table(store))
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
        check_output_file(output, study.source, overwrite=True)
    if name == "answers":
        check_capacity(path, study.size)
    if not overwrite:
        check_table_output(path, study.store, name)


def write(
    path: Path, rows: Sheet, german: bool = False, codebook: bool = False, overwrite: bool = False
) -> None:
    write_table(path, rows, german)
    note_written(path)
    if codebook:
        write_codebook(path, rows, german, overwrite)


def gives_away(study: OpenStudy, coder: str = "") -> Message | None:
    """The warning that goes with each answer's codes, while a blind sample is being coded."""
    count = len(concealed(study.store, coder)) if study.store.current_runs() else 0
    note = Plural(
        "This shows the model's code of {n} answer that is yet to be coded blind. The study "
        "records that, and the methods paragraph will say so.",
        "This shows the model's codes of {n} answers that are yet to be coded blind. The study "
        "records that, and the methods paragraph will say so.",
        n=count,
    )
    return note if count else None


def record_export(study: OpenStudy, name: TableName, coder: str | None = None) -> Result[None]:
    """Anyone may read a file, unless it is for one coder."""
    store = study.store
    if name == "scores" or not can_record(study):
        return Result(None)
    warning = gives_away(study, coder or "") if name != "codings" else None
    shown = [answer.number for answer in store.answers()]
    store.log.expose(coder or "", shown, "possible", models=name != "codings")
    return Result(None, notes=[warning] if warning else [])
