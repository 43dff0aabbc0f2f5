"""Start a study from a table, or add a table to one, and say what that changes."""

import logging
from contextlib import suppress
from pathlib import Path

from omt.errors import OmtError
from omt.files.guard import begins_with, check_output_file, note_written
from omt.inference.coder import Coder
from omt.jobs import models, studies
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy
from omt.messages import Message, Remedy
from omt.study.changes import compare
from omt.study.database import Database, is_blank
from omt.study.importing import save_changes
from omt.study.placing import Adding
from omt.study.sources import Codes, Reading, read_further, read_source
from omt.study.store import Store
from omt.survey.cells.reading import Source
from omt.survey.cells.table import Table
from omt.survey.layout import Layout

logger = logging.getLogger(__name__)


def read(
    source: "Source | Table",
    layout: Layout,
    coder: str | None = None,
    into: OpenStudy | None = None,
    codes: Codes = "any",
) -> Reading:
    """For the study `into`, as its earlier tables were read."""
    if into:
        return read_further(source, layout, into.store.contents, coder)
    return read_source(source, layout, codes, coder)


def check_has_texts(reading: Reading) -> None:
    if not reading.survey.has_texts:
        raise reading.survey.table.missing(
            "{path} has no column 'text'.",
            Remedy(
                "Name the answers with --text-column, or with --answers and --per-picture.",
                "Mark the columns that hold the answers.",
            ),
        )


def needs_coder(reading: Reading) -> bool:
    """Whether the table has codes, and shows neither a model nor a name for them."""
    unnamed = (answer for answer in reading.survey.answers if "" in answer.codes)
    return bool(reading.origins and not reading.origins.says_who and any(unnamed))


def save_layout(reading: Reading, path: Path, overwrite: bool) -> None:
    is_layout = begins_with(path, b'"format_version"')
    check_output_file(path, reading.survey.table.path, overwrite=overwrite, looks_ours=is_layout)
    if path.suffix.lower() != ".json":
        raise OmtError("{path}: end a layout's name in .json.", path=path)
    reading.survey.layout.save(path)
    note_written(path)


def start(reading: Reading, how: Adding) -> Result[OpenStudy]:
    """A temporary study."""
    study = OpenStudy(Store(Database(), reading.survey.table.path), reading.survey.table.path)
    return Result(study, notes=add(study, reading, how).notes)


def add(study: OpenStudy, reading: Reading, how: Adding) -> Result[None]:
    """All of the table, or none. The notes say what is new, known, changed and absent."""
    with study.store.database.transaction():
        changes = compare(study.store, reading.survey, how)
        return Result(None, notes=save_changes(changes, reading.layout, reading.origins))


def preview(study: OpenStudy, reading: Reading, how: Adding) -> Result[None]:
    """What `add` would say, or stop at. Nothing is saved."""
    with study.copy() as trial:
        return add(trial, reading, how)


def existing(path: Path | None, overwrite: bool) -> OpenStudy | None:
    """The study at `path`. With `overwrite`, a file that is none does not stop the command."""
    if not path or not studies.names_a_study(path) or is_blank(path):
        return None
    with suppress(*[OmtError] * overwrite):
        return studies.open_study(path)
    return None


def holds_all(study: OpenStudy, source: Path, layout: Layout, how: Adding) -> bool:
    """Whether the table has every answer of the study, so that adding it loses nothing."""
    with suppress(OmtError):
        rows = compare(study.store, read(source, layout, into=study).survey, how).placing.rows
        return sum(bool(placed.known) for placed in rows) == study.size
    return False


def own_folder(study: OpenStudy) -> Path | None:
    """Where this computer last saw the model that has coded the study."""
    runs = (run for run in study.store.current_runs() if run.variant)
    return next((Path(models.locate(run)) for run in runs), None)


def own_model(study: OpenStudy, device: str = "auto") -> Result[Coder | None]:
    """The model that has coded the study, if this computer has it or can fetch it."""
    for run in (run for run in study.store.current_runs() if run.variant):
        with suppress(OmtError):
            dtype = "auto" if run.variant in ("exact", "int8") else run.variant
            coder = models.open_model(models.locate(run), run.variant == "int8", device, dtype)
            if run.model == f"sha256:{coder.about.hash}":
                return Result(coder)
        note = Message(
            "The study's model, {name}, was not found, so the new texts have no codes yet.",
            Remedy("Name it: omt code {study} --model FOLDER", "Choose it under “Model”."),
            name=run.name or run.model,
            study=study.store.name,
        )
        return Result(None, notes=[note])
    return Result(None)
