"""Human coding by workbook: draw answers, write them out, and read the codes back."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from omt.corpus import DEFAULT_SEED
from omt.errors import OmtError, check_language
from omt.files import is_study_file
from omt.files.guard import check_output_file
from omt.findings import improving
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy, is_table, open_study
from omt.messages import Language, Message, Remedy, some
from omt.study import sampling, workbook
from omt.study.origins import is_answer_table, other_columns
from omt.study.records import UNNAMED, Sample
from omt.study.review import Applied, apply_codes
from omt.survey.cells.limits import check_input_file
from omt.survey.cells.reading import Source, workbook_sheets
from omt.survey.layout import Layout

logger = logging.getLogger(__name__)

_SAME = 0.98  # two coders who agree more often than this are taken to be one


def _check_workbook(study: OpenStudy, path: Path, overwrite: bool, language: Language) -> None:
    check_language(language)
    workbook.check_workbook(path, study.store)
    check_output_file(path, study.source, overwrite=True)
    if path.exists() and not overwrite:
        raise OmtError(
            "{path} may hold a coder's work.",
            Remedy("Give another name, or --overwrite.", "Give another name."),
            path=path,
        )


def review(
    study: OpenStudy,
    path: Path,
    *,
    sample: int | None = None,
    sample_people: int = 0,
    below: float = sampling.DOUBTFUL_BELOW,
    seed: int = DEFAULT_SEED,
    coder: str | None = None,
    adjudicate: bool = False,
    overwrite: bool = False,
    language: Language = "en",
    suggestions: bool = False,
) -> dict[str, int]:
    """Returns the number of answers on each sheet."""
    store = study.store
    _check_workbook(study, path, overwrite, language)
    with store.database.transaction():  # nothing is recorded without its workbook
        if adjudicate:
            return workbook.write_disputes(path, store, coder or "", language)
        if sample_people:
            blind = sampling.draw_people(store, sample_people, seed)
        else:
            size = sampling.usual_size(store) if sample is None else sample
            blind = sampling.draw_answers(store, size, seed)
        if seen := len(store.log.seen_by(coder or UNNAMED) & blind.chances.keys()):
            note = Message(
                "This coder has been shown other codes for {n} of the sample's answers, so hers "
                "will not count there.",
                "Have someone else code the sample.",
                n=seen,
            )
            logger.warning(note)
        doubtful = sampling.draw_doubtful(store, below)
        return workbook.write_review(
            path, store, blind, doubtful, coder or "", language, suggestions
        )


def pick(
    study: OpenStudy,
    path: Path,
    size: int,
    coder: str | None,
    overwrite: bool,
    language: Language,
    suggestions: bool = False,
) -> int:
    _check_workbook(study, path, overwrite, language)
    with study.store.database.transaction():
        return write_sample(
            study, path, improving.pick(study.store, size), coder, language, suggestions
        )


def write_sample(
    study: OpenStudy,
    path: Path,
    sample: Sample,
    coder: str | None,
    language: Language,
    suggestions: bool = False,
) -> int:
    blind, other = (sample, replace(sample, chances={})) if sample.is_random else (None, sample)
    return sum(
        workbook.write_review(
            path, study.store, blind, other, coder or "", language, suggestions
        ).values()
    )


def apply(
    study: OpenStudy,
    source: Source,
    coder: str | None = None,
    adjudicate: bool = False,
    layout: Layout | None = None,
    needs_name: bool = False,
) -> Result[int]:
    """Finds the number of human codes."""
    last = study.store.log.last_number
    with study.store.database.transaction():
        applied = apply_codes(study.store, source, coder, True, adjudicate, layout)
        if needs_name and not coder and any(c.coder == UNNAMED for c in applied.codings):
            raise OmtError("The file does not say who coded it.", "Give the coder's name.")
    if study.store.log.last_number == last:
        applied.notes.append(Message("The file has nothing new, so no code has changed."))
    return Result(applied.count, notes=applied.notes)


def open_whole(path: Path) -> OpenStudy:
    """A table's corrected copy keeps all its columns, so they become variables."""
    if is_study_file(path):
        return open_study(path)
    table = Layout().open(path)
    others = other_columns(table)
    keep = tuple(table.keys[column] for column in others)
    layout = Layout(keep=keep, question_column="" if is_answer_table(table) else None)
    return open_study(replace(table, untyped=frozenset(others)), layout)


def open_codes(path: Path, layout: Layout) -> OpenStudy:
    """Of a review workbook only the blind sheet counts: the other is no random sample."""
    if is_table(path) and workbook.BLIND in workbook_sheets(path):
        return open_study(path, Layout(sheet=workbook.BLIND), coder=path.name)
    return open_study(path, layout)


def _known_coder(study: OpenStudy, applied: Applied) -> str | None:
    """Who has given a file's codes before, where the file or the study does not name her."""
    codes = {coding.answer: coding.code for coding in applied.codings if coding.code}
    coders = {coding.coder for coding in applied.codings}
    given = study.store.log.standing()
    same = Counter(c.coder for c in given if c.code and codes.get(c.answer) == c.code)
    for coder, count in same.most_common(1):
        if len(coders) == 1 and UNNAMED in (coder, *coders) and count >= _SAME * len(codes):
            return coder
    return None


@contextmanager
def with_codes(
    study: OpenStudy, path: Path | None, layout: Layout | None = None
) -> Iterator[Result[OpenStudy]]:
    """A temporary copy with the human codes in `path`, where nobody is her own second coder."""
    if not path:
        yield Result(study)
        return
    check_input_file(path)
    if is_study_file(path):
        raise OmtError(
            "{path} is a study, and only a table's codes can be added.",
            Remedy(
                "Write its table first: omt code {path} --output TABLE",
                "Download its answers, and read that file.",
            ),
            path=path,
        )
    coder: str | None = path.name
    if study.store.current_runs():  # else there is nothing to compare but two humans
        with study.copy() as trial:
            applied = apply_codes(trial.store, path, strict=False, layout=layout, saving=False)
        is_named = any(coding.coder != UNNAMED for coding in applied.codings)
        coder = _known_coder(study, applied) or (
            None if is_named or not study.store.log.coders() else coder
        )
    with study.copy() as both:
        applied = apply_codes(both.store, path, coder, strict=False, layout=layout)
        names = {"path": path, "study": study.store.name}
        if not applied.count:
            raise OmtError("No id of {path} is in {study}.", "Check their id columns.", **names)
        if lacking := applied.unmatched:
            applied.notes.append(
                Message("{path} has ids that {study} lacks: {ids}", ids=some(lacking), **names)
            )
        yield Result(both, notes=applied.notes)
