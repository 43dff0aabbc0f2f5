"""omt regress, mediate, describe, share"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from omt.cli import options as shared
from omt.cli.columns import OF_CODES, takes
from omt.cli.findings import Formulas, Human, with_codes
from omt.cli.options import logger
from omt.jobs import (
    Layout,
    OpenStudy,
    Result,
    findings,
    hypotheses,
    outputs,
    sharing_study,
    studies,
)
from omt.messages import Language
from omt.metrics.display import markdown_table


def _run(
    job: Callable[[OpenStudy], Result[Any]],
    opened: OpenStudy,
    human: Path | None,
    output: Path | None,
    language: Language,
    overwrite: bool,
    plot: Path | None = None,
) -> None:
    with with_codes(opened, human) as study:
        if output:
            outputs.check(study, output, overwrite)
        if plot:
            findings.check_plot(plot, study.source, human, overwrite=overwrite)
        result = job(study)
    table = hypotheses.shown(result.found, language)
    print(table.caption, markdown_table(table.headings, table.rows), sep="\n", end="\n\n")
    print(*(note.text(language) for note in result.notes), sep="\n")
    shared.tell(Result(None, warnings=result.warnings), language)
    if output:
        outputs.write(output, result, language)
        logger.info("Wrote %s", output)
    if plot:
        hypotheses.save_plot(result.found, plot, language)
        logger.info("Wrote %s", plot)


@takes(*OF_CODES)
def regress(
    columns: Layout,
    coded: shared.Coded,
    formula: Annotated[str, Argument(help='Such as "joy ~ M * explicit + age + words".')],
    output: shared.ResultFile = None,
    plot: Annotated[
        Path | None, Option(help="Draw the first interaction, as .png, .svg or .pdf.")
    ] = None,
    logistic: Annotated[
        bool | None, Option("--logistic/--linear", help="By default logistic for two values.")
    ] = None,
    human: Human = None,
    language: shared.Speech = "en",
    overwrite: shared.Overwrite = False,
) -> None:
    """A regression with motive scores on either side, corrected by a sample of whole people."""
    opened = studies.open_study(coded, columns)
    _run(
        lambda study: hypotheses.regress(study, formula, logistic, language),
        *(opened, human, output, language, overwrite, plot),
    )


@takes(*OF_CODES)
def mediate(
    columns: Layout,
    coded: shared.Coded,
    outcome: Annotated[str, Option(help="A score or variable.")],
    predictor: Annotated[str, Option(help="A score or variable.")],
    mediator: Annotated[str, Option(help="A score or variable.")],
    covariates: Annotated[list[str] | None, Option(help="To control for, as 'age,words'.")] = None,
    output: shared.ResultFile = None,
    human: Human = None,
    language: shared.Speech = "en",
    overwrite: shared.Overwrite = False,
) -> None:
    """Simple mediation, corrected by a sample of whole people."""
    _run(
        lambda study: hypotheses.mediate(study, outcome, predictor, mediator, covariates, language),
        *(studies.open_study(coded, columns), human, output, language, overwrite),
    )


@takes(*OF_CODES)
def describe(
    columns: Layout,
    coded: shared.Coded,
    names: Annotated[str, Argument(help="Scores and variables, as 'A,L,M,age'.")],
    output: shared.ResultFile = None,
    human: Human = None,
    language: shared.Speech = "en",
    overwrite: shared.Overwrite = False,
) -> None:
    """Means, SDs and intercorrelations, corrected by a sample of whole people."""
    _run(
        lambda study: hypotheses.describe(study, names, language),
        *(studies.open_study(coded, columns), human, output, language, overwrite),
    )


def share(
    coded: shared.Coded,
    output: shared.Folder,
    keep: Annotated[
        list[str] | None,
        Option(metavar="VARIABLES", help="The variables to share, as 'age,group'."),
    ] = None,
    formula: Formulas = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write a folder for OSF that reproduces the results: no texts, ids or coders' names."""
    with studies.open_study(coded) as study:
        shared.tell(sharing_study.share(study, output, keep, formula or (), overwrite))
    logger.info("Wrote %s", output)
