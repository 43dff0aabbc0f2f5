"""omt code, review, score"""

from collections.abc import Callable
from contextlib import ExitStack
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Argument, BadParameter, Option

from omt.cli import options as shared
from omt.cli.columns import ALL, OF_CODES, takes
from omt.cli.options import logger
from omt.errors import OmtError
from omt.jobs import (
    DEFAULT_SEED,
    DOUBTFUL_BELOW,
    FEWEST_CODES,
    Adding,
    Coder,
    Layout,
    OpenStudy,
    importing,
    models,
    reviews,
    studies,
    tables,
)
from omt.jobs.importing import Reading
from omt.jobs.tables import TableName
from omt.messages import Plural


class Whose(StrEnum):
    final = "final"
    model = "model"
    human = "human"


def _code(study: OpenStudy, coder: Coder) -> None:
    with tqdm(unit=" answers", disable=None) as bar:

        def show(done: int, total: int) -> None:
            if bar.total is None:
                bar.total, bar.initial, bar.n = total, done, done
            bar.update(done - bar.n)

        result = studies.code(study, coder, show)
    shared.tell(result)


def _write_answers(
    study: OpenStudy, path: Path, german: bool, overwrite: bool, coder: str | None = None
) -> None:
    tables.check_output(study, path, "answers", overwrite=overwrite)
    tables.write(path, tables.table(study, "answers").rows, german)
    shared.tell(tables.record_export(study, "answers", coder))


def _deliver(
    study: OpenStudy, output: Path | None, model: Callable[[], Coder] | None, overwrite: bool
) -> None:
    """Code a study, and save it if the output is one. An old one gives way to a whole one only."""
    target = output if output and studies.names_a_study(output) else None
    if target:
        studies.check_target(target, overwrite)
    elif output:
        tables.check_output(study, output, "answers", overwrite=overwrite)
    coder = model() if model else None
    if target and not target.exists():  # first, so that the coding can be resumed
        studies.save(study, target)
    if coder:
        _code(study, coder)
    if target:
        shared.tell(studies.save(study, target, overwrite))


def _add(
    study: OpenStudy, reading: Reading, how: Adding, model: Callable[[], Coder] | None, device: str
) -> None:
    """New and changed texts get the study's own model, unless another is named."""
    shared.tell(importing.preview(study, reading, how))
    coder = model() if model else None
    importing.add(study, reading, how)
    if not coder and studies.has_uncoded(study):
        shared.tell(found := importing.own_model(study, device))
        coder = found.found
    if coder:
        _code(study, coder)


@takes(*ALL)
def code(
    columns: Layout,
    file: Annotated[Path, Argument(help="A survey export, any table of answers, or a study.")],
    model: Annotated[str | None, Option(help=shared.MODEL_HELP)] = None,
    output: Annotated[
        Path | None,
        Option(help="A study NAME.omt, to start or to add to; or a table, such as NAME.xlsx."),
    ] = None,
    wave: Annotated[str | None, Option(help="The wave that the whole file belongs to.")] = None,
    first_wave: Annotated[
        str | None, Option(help="With a further wave, the name for the answers so far.")
    ] = None,
    newcomers: Annotated[
        bool, Option("--newcomers", help="The file's people are new, even under known ids.")
    ] = False,
    same_people: Annotated[
        bool,
        Option("--same-people", help="They are the study's, however their texts or ids changed."),
    ] = False,
    fast: shared.Fast = False,
    device: shared.Device = "auto",
    dtype: shared.Dtype = "auto",
    coder: Annotated[
        str | None, Option(help="Who gave the table's codes; or whom a study's table is for.")
    ] = None,
    save_layout: Annotated[
        Path | None, Option(help="Save how the file was read, for --layout.")
    ] = None,
    german: shared.German = False,
    check: Annotated[
        bool, Option("--check", help="Show how the file is read and what would change, and stop.")
    ] = False,
    overwrite: shared.OverwriteCodes = False,
) -> None:
    """Code every answer of a file. With a study as the output, run it again to resume."""
    output, from_study = studies.checked_output(output, file), studies.is_study(file)
    table = None if output and studies.names_a_study(output) else output
    if not check and not ((model or output) if from_study else (output and (model or not table))):
        raise BadParameter("give --model and --output, or --check.")
    opener = partial(models.open_model, model, fast, device, dtype) if model else None
    how = Adding(wave, first_wave, newcomers, same_people)
    with ExitStack() as stack:
        if from_study:
            if how != Adding():
                raise BadParameter("--wave and its like are for adding a table to a study.")
            study = stack.enter_context(studies.open_study(file, columns))
            logger.info("\n".join(study.summary) if check else f"{file}: {study.size:,} answers")
            study = stack.enter_context(study.copy()) if output and not table else study
        else:
            into = importing.existing(output, overwrite)
            into = into and stack.enter_context(into)
            if into and overwrite and not importing.holds_all(into, file, columns, how):
                into = None
            reading = importing.read(file, columns, coder, into, "ours" if table else "any")
            if model:
                importing.check_has_texts(reading)
            logger.info("\n".join(reading.survey.summary))
            if save_layout:
                importing.save_layout(reading, save_layout, overwrite)
            if into and check:
                return shared.tell(importing.preview(into, reading, how))
            if into:
                _add(into, reading, how, opener, device)
                return logger.info("Saved these changes in %s", output)
            shared.tell(started := importing.start(reading, how))
            study = stack.enter_context(started.found)
        if check:
            return
        _deliver(study, output, opener, overwrite)
        if table:
            _write_answers(study, table, german, overwrite, coder if from_study else None)
    logger.info("Wrote %s", output or file)


def _apply(
    coded: Path,
    filled: Path,
    output: Path | None,
    coder: str | None,
    adjudicate: bool,
    german: bool,
    overwrite: bool,
) -> None:
    """A study takes the codes itself, unless the output is another study."""
    to_study = output and studies.names_a_study(output)
    with (studies.open_study if to_study else reviews.open_whole)(coded) as opened:
        study = opened.copy() if to_study else opened
        shared.tell(result := reviews.apply(study, filled, coder, adjudicate))
        codes = Plural("{n} human code", "{n} human codes", n=result.found)
        if study.path:
            logger.info("Read %s from %s into %s", codes, filled, coded)
        if not output:
            return
        if to_study:
            with study:
                shared.tell(studies.save(study, output, overwrite))
        else:
            _write_answers(study, output, german, overwrite)
    logger.info("Wrote %s, with %s from %s", output, codes, filled)


def review(
    coded: shared.Coded,
    output: Annotated[
        Path | None,
        Option(help="The workbook. With --apply, the corrected table; a study needs none."),
    ] = None,
    apply: Annotated[Path | None, Option(help="A filled-in workbook to read back.")] = None,
    coder: Annotated[
        str | None, Option(help="Whom the workbook is for, or who filled it in.")
    ] = None,
    adjudicate: Annotated[
        bool, Option("--adjudicate", help="Settle the answers that the coders disagree on.")
    ] = False,
    below: Annotated[
        float, Option(min=0, max=1, help="Doubtful: under this confidence.")
    ] = DOUBTFUL_BELOW,
    sample: Annotated[
        int | None, Option(min=0, help="Blind answers: by default a fifth, up to 200.")
    ] = None,
    sample_people: Annotated[
        int, Option(min=0, help="Sample whole people instead, for correlations and regressions.")
    ] = 0,
    seed: shared.Seed = DEFAULT_SEED,
    suggestions: shared.Suggestions = False,
    german: shared.German = False,
    overwrite: shared.Overwrite = False,
    language: shared.Speech = "en",
) -> None:
    """Write a workbook for a human coder, or read one back with --apply."""
    if apply and (output or studies.is_study(coded)):
        output = studies.checked_output(output, coded, apply)
        return _apply(coded, apply, output, coder, adjudicate, german, overwrite)
    if not output:
        raise BadParameter("give --output.")
    with studies.open_study(coded) as study:
        sizes = reviews.review(
            study,
            output,
            sample=sample,
            sample_people=sample_people,
            below=below,
            seed=seed,
            coder=coder,
            adjudicate=adjudicate,
            overwrite=overwrite,
            language=language,
            suggestions=suggestions,
        )
    sheets = ", and ".join(f"{size} {name} answers" for name, size in sizes.items())
    logger.info("Wrote %s: %s", output, sheets)


@takes("text_column", "picture_column", *OF_CODES)
def score(
    columns: Layout,
    coded: shared.Coded,
    output: shared.TableFile,
    source: Annotated[
        Whose, Option(help="Whose codes to count. final: a human's where there is one.")
    ] = Whose.final,
    residuals: Annotated[bool, Option("--residuals", help="Add word-count residuals.")] = False,
    wide: Annotated[Path | None, Option(help="Also write a person-by-picture table.")] = None,
    codings: Annotated[Path | None, Option(help="Also write who coded what, and when.")] = None,
    codebook: Annotated[
        bool | None, Option(help="Add a codebook and an R script. For a study, the default.")
    ] = None,
    min_codes: shared.FewestCodes = FEWEST_CODES,
    coder: shared.CoderName = None,
    german: shared.German = False,
    overwrite: shared.OverwriteCodes = False,
) -> None:
    """Write a row of scores for each person and wave."""
    named: dict[TableName, Path | None] = {"scores": output, "pictures": wide, "codings": codings}
    outputs = {table: path for table, path in named.items() if path}
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise OmtError("--output, --wide or --codings name the same file.", "Give each its own.")
    with studies.open_study(coded, columns, coder) as study:
        codebook = bool(study.path) if codebook is None else codebook
        for name, path in outputs.items():
            tables.check_output(study, path, name, codebook, overwrite)
        results = {
            path: tables.table(study, name, source.value, residuals, min_codes)
            for name, path in outputs.items()
        }
        for path, result in results.items():
            if result.found:
                logger.info(result.found)
            shared.tell(result)
            tables.write(path, result.rows, german, codebook, overwrite)
            logger.info("Wrote %s", path)
        for name in outputs:
            shared.tell(tables.record_export(study, name))
