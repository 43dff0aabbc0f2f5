"""Open, start, add to, code and save a study."""

import logging
import os
from contextlib import closing, suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple, Self

from omt.errors import OmtError
from omt.files import STUDY_SUFFIX, is_study_file
from omt.files.guard import check_place
from omt.files.tables import check_format
from omt.inference.coder import Coder
from omt.jobs.results import Result
from omt.messages import Message
from omt.messages.caveats import FAVOURS_RARE
from omt.study import cautions, saving, variables
from omt.study.coding import Progress, code_answers
from omt.study.migration import open_store
from omt.study.people import Removed
from omt.study.placing import Adding
from omt.study.queues import concealed
from omt.study.records import Contents, Filter, Run
from omt.study.removing import carry_over
from omt.study.shared_folder import is_shared_folder, read_folder
from omt.study.sources import Codes, read_source
from omt.study.store import Store
from omt.survey.cells.limits import check_input_file
from omt.survey.cells.reading import Source
from omt.survey.cells.table import Table
from omt.survey.layout import Layout

logger = logging.getLogger(__name__)


class OpenStudy:
    """What the jobs work on. Only they look at its store."""

    def __init__(self, store: Store, table: Path | None = None) -> None:
        self.store, self._table = store, table

    @property
    def path(self) -> Path | None:
        """The study's file; None while it is temporary."""
        return self.store.database.path

    @property
    def source(self) -> Path | None:
        """The file that it came from, which no output may replace."""
        return self._table or self.path

    @property
    def size(self) -> int:
        return self.store.size

    @property
    def summary(self) -> list[str]:
        """How the latest table was read: its columns, a sample answer, and what was flagged."""
        return list(self.store.contents.summary)

    def copy(self) -> Self:
        """A temporary study with the same content."""
        return type(self)(self.store.copy(), self.source)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Overview(NamedTuple):
    """A study at a glance."""

    contents: Contents
    answers: int
    empty: int
    uncoded: int  # by the model
    codings: int  # by humans
    people: int
    pictures: list[str]
    waves: list[str]
    coders: list[str]
    runs: list[Run]  # those whose codes count
    all_runs: list[Run]
    has_codes: bool
    samples: set[str]  # the designs of the random ones
    is_checked: bool  # humans have coded these in full
    excluded: int  # people, in any wave


def is_study(path: Path) -> bool:
    return is_study_file(path)


def is_table(path: Path) -> bool:
    return not is_study_file(path) and not is_shared_folder(path)


def names_a_study(output: Path) -> bool:
    return output.suffix.lower() == STUDY_SUFFIX


def open_study(
    source: "Source | Table",
    layout: Layout | None = None,
    coder: str | None = None,
    codes: Codes = "required",
    wave: str | None = None,
) -> OpenStudy:
    """A study's file. Any table becomes a temporary study, here and nowhere else."""
    layout = layout or Layout()
    if not isinstance(source, str | os.PathLike) or is_table(path := Path(source)):
        reading = read_source(source, layout, codes, coder)
        return OpenStudy(reading.stored(Adding(wave)), reading.survey.table.path)
    study = OpenStudy(read_folder(path), path) if path.is_dir() else OpenStudy(open_store(path))
    for wanted in layout.keep:
        variables.named(study.store, wanted)
    if unused := sorted(layout.as_dict().keys() - {"keep"}):
        logger.warning(
            Message(
                "{path} is a study and has no columns to name: {names:, }", path=path, names=unused
            )
        )
    return study


def checked_output(output: Path | None, source: Path, *inputs: Path | None) -> Path | None:
    """A table or another study. None if it is the study `source`, which changes where it lies."""
    check_input_file(source)
    if not output or (is_study_file(source) and output.exists() and output.samefile(source)):
        return None
    if not names_a_study(output):
        check_format(output)
    check_place(output, source, *inputs)
    return output


def check_target(path: Path, overwrite: bool) -> None:
    """Whether a study may be saved there."""
    saving.check_target(path, overwrite)


def save(study: OpenStudy, path: Path, overwrite: bool = False) -> Result[None]:
    """The study goes on in the file `path`. One that was there is kept as a backup."""
    if study.path and path.exists() and path.samefile(study.path):
        return Result(None)
    removed = None
    if overwrite and is_study_file(path):
        with suppress(OmtError), closing(open_store(path)) as old:
            is_same = old.contents.identity == study.store.contents.identity
            removed = Removed(old) if is_same else None
    notes = saving.save_as(study.store, path, overwrite)
    before, study.store = study.store, open_store(path)
    before.close()
    notes += carry_over(removed, study.store) if removed else []
    return Result(None, notes=notes)


def write_copy(study: OpenStudy, path: Path) -> None:
    saving.save_as(study.store, path, overwrite=False)


def code(
    study: OpenStudy, coder: Coder, progress: Progress | None = None, cancel: Event | None = None
) -> Result[None]:
    code_answers(study.store, coder, progress, cancel)
    notes = [FAVOURS_RARE] if coder.choice.favours_rare else []
    return Result(None, notes=notes, warnings=cautions.on_answers(study.store))


def identity(study: OpenStudy) -> str:
    """The same under any file name, and another for a study that takes its name."""
    return study.store.contents.identity


def can_record(study: OpenStudy) -> bool:
    """A temporary or a read-only study cannot keep who was shown a code."""
    return bool(study.path and os.access(study.path, os.W_OK))


def has_uncoded(study: OpenStudy) -> bool:
    """Whether any text lacks a model's code."""
    return bool(study.store.uncoded())


def warnings(study: OpenStudy) -> list[Message]:
    """What bears on every result. Those on rows may name people."""
    return [*study.store.contents.findings, *cautions.cautions(study.store)]


def overview(study: OpenStudy) -> Overview:
    store = study.store
    samples: set[str] = {sample.design for sample in store.samples() if sample.is_random}
    return Overview(
        contents=store.contents,
        answers=store.size,
        empty=store.count(Filter(flag="empty")),
        uncoded=store.uncoded(),
        codings=sum(bool(coding.code) for coding in store.log.standing()),
        people=len(store.distinct("participant")),
        pictures=store.distinct("picture"),
        waves=list(store.contents.waves),
        coders=store.log.coders(),
        runs=store.current_runs(),
        all_runs=store.runs(),
        has_codes=bool(store.current_runs() or store.log.coders()),
        samples=samples,
        is_checked=bool(samples) and not concealed(store, ""),
        excluded=len({own.participant for own in store.participations() if own.excluded}),
    )
