"""omt estimate, agreement, report, plan, pick"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from omt.cli import options as shared
from omt.cli.columns import OF_CODES, takes
from omt.cli.options import logger
from omt.files.guard import check_place
from omt.jobs import (
    FEWEST_CODES,
    USUAL_PICKS,
    Layout,
    OpenStudy,
    Population,
    Result,
    findings,
    hypotheses,
    models,
    outputs,
    reports,
    reviews,
    studies,
)
from omt.messages import Language
from omt.metrics.display import markdown_table, per_code_table

Human = Annotated[
    Path | None, Option(help="A filled review workbook, or a coder's table. A study needs none.")
]
By = Annotated[
    list[str] | None, Option(metavar="VARIABLE", help="Compare the groups of a kept variable.")
]
Against = Annotated[
    list[str] | None, Option(metavar="VARIABLE", help="Slope and correlation with a kept variable.")
]
Formulas = Annotated[list[str] | None, Option(help="A regression to include. Repeat it for more.")]


@contextmanager
def with_codes(
    study: OpenStudy, human: Path | None, layout: Layout | None = None
) -> Iterator[OpenStudy]:
    with study, reviews.with_codes(study, human, layout) as result:
        shared.tell(result)
        yield result.found


def _warn(result: Result[Any], language: Language = "en") -> None:
    for warning in result.warnings:
        logger.warning(warning.text(language))


def _print(notes: Iterable[object]) -> None:
    print(*notes, sep="\n", end="\n\n")


@takes(*OF_CODES)
def estimate(
    columns: Layout,
    coded: shared.Coded,
    output: shared.ResultFile = None,
    human: Human = None,
    by: By = None,
    against: Against = None,
    code: Annotated[
        list[str] | None,
        Option(metavar="CODES", help="Compare these, not the motives: M4, approach_A."),
    ] = None,
    population: Annotated[
        Population | None,
        Option(help="What all intervals are for. By default: study for rates, else people."),
    ] = None,
    plot: Annotated[Path | None, Option(help="Also draw them, as .png, .svg or .pdf.")] = None,
    language: shared.Speech = "en",
    codebook: Annotated[
        bool | None, Option(help="Add a codebook and an R script. For a study, the default.")
    ] = None,
    coder: shared.CoderName = None,
    german: shared.German = False,
    overwrite: shared.OverwriteCodes = False,
) -> None:
    """Rates, group differences, change and slopes, corrected by a human sample."""
    if output:
        check_place(output, coded, human)
    if plot:
        findings.check_plot(plot, coded, human, overwrite=overwrite)
    opened = findings.open_with(coded, columns, by, against, coder=coder)
    codebook = bool(opened.path) if codebook is None else codebook
    with with_codes(opened, human) as study:
        if output:
            outputs.check(study, output, overwrite, codebook)
        result = findings.estimate(study, by, against, code, population, language)
    for table in findings.figure_tables(result.found, True if output else None, language):
        _print([table.caption, markdown_table(table.headings, table.rows), *table.footnotes])
    print(*(note.text(language) for note in result.notes), sep="\n")
    _warn(result, language)
    if output:
        outputs.write(output, result, language, german, codebook, overwrite)
        logger.info("Wrote %s", output)
    if plot:
        findings.save_plot(result.found, plot, language)
        logger.info("Wrote %s", plot)


def _print_agreement(found: "findings.StudyAgreement") -> None:
    for pair in found.pairs:
        rows = [
            (
                str(row.name),
                "undefined" if row.value is None else row.value,
                "" if row.low is None else f"{row.low:.3f} to {row.high:.3f}",
            )
            for row in pair.measures.rows
        ]
        labels, counts = pair.measures.confusion()
        matrix = [[name, *(n or "" for n in row)] for name, row in zip(labels, counts, strict=True)]
        _print([f"## {pair.title}"])
        _print([" ".join(map(str, pair.notes))])
        _print([markdown_table(("measure", "value", "95% interval"), rows)])
        _print([per_code_table(pair.measures.scorer.report())])
        _print(
            [f"Down: {pair.second}. Across: {pair.first}.", markdown_table(["", *labels], matrix)]
        )
    if found.notes:
        _print(found.notes)


def _print_models(result: Result[Any], as_json: bool) -> None:
    sheet, (advice,) = result.rows, result.notes
    if as_json:
        rows = [dict(zip(sheet.columns, row, strict=True)) for row in sheet.rows]
        shared.print_json({"models": rows, "advice": str(advice)})
    else:
        print(markdown_table(sheet.columns, sheet.rows), advice, sep="\n\n")


@takes("id_column", "participant_column", "wave_column", "code_columns", "encoding")
def agreement(
    columns: Layout,
    coded: shared.Coded,
    human: Annotated[
        Path | None, Argument(help="A review workbook, or another coder's table.")
    ] = None,
    model: Annotated[
        str | None, Option(help="Another model, to compare with the study's on its random sample.")
    ] = None,
    reference: Annotated[
        str | None, Option(help="The coder whom the model and the other coders are compared with.")
    ] = None,
    as_json: shared.Json = False,
    output: shared.ResultFile = None,
    language: Annotated[Language, Option(help="Of the APA tables.")] = "en",
    overwrite: shared.Overwrite = False,
) -> None:
    """Agreement of a model with humans, and among humans."""
    second = Layout(columns.id_column, encoding=columns.encoding)
    with with_codes(reviews.open_codes(coded, columns), human, second) as study:
        if model:
            return _print_models(findings.compare(study, models.open_model(model)), as_json)
        if output:
            check_place(output, human)
            outputs.check(study, output, overwrite)
        result = findings.agreement(study, reference=reference)
    if as_json:
        shared.print_json(result.found.as_dict())
    else:
        _print_agreement(result.found)
    _warn(result)
    if output:
        outputs.write(output, result, language)
        logger.info("Wrote %s", output)


@takes(*OF_CODES)
def report(
    columns: Layout,
    coded: shared.Coded,
    output: Annotated[Path, Option(help="The .html page; or .docx, for APA tables.")],
    human: Human = None,
    by: By = None,
    against: Against = None,
    formula: Formulas = None,
    language: shared.Speech = "en",
    min_codes: shared.FewestCodes = FEWEST_CODES,
    coder: shared.CoderName = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write a report with a verdict, estimates, agreement and a methods paragraph."""
    check_place(output, coded, human)
    opened = findings.open_with(coded, columns, by, against, coder=coder)
    with with_codes(opened, human) as study:
        result = reports.report(
            study,
            output,
            by,
            against,
            language,
            formulas=formula,
            min_codes=min_codes,
            overwrite=overwrite,
        )
    shared.tell(result, language)
    logger.info("Wrote %s", output)


def plan(
    coded: Annotated[Path, Argument(help="A study, or a table of answers.")],
    margin: Annotated[
        float | None,
        Option(help="Half the width of a 95% interval: 0.03, or with --formula 0.2."),
    ] = None,
    by: By = None,
    formula: Annotated[
        str | None, Option(help="Plan a sample of people, for this regression.")
    ] = None,
    human: Human = None,
) -> None:
    """How many answers or people humans must code for a margin of error."""
    with with_codes(findings.open_with(coded, Layout(), by, codes="any"), human) as study:
        result = (
            hypotheses.plan(study, formula, margin) if formula else findings.plan(study, margin, by)
        )
    _print(
        [markdown_table([name.replace("_", " ") for name in result.rows.columns], result.rows.rows)]
    )
    print(*result.notes, sep="\n")


def pick(
    coded: shared.Coded,
    output: Annotated[Path, Option(help="The workbook to write.")],
    size: Annotated[int, Option(min=1, help="How many answers.")] = USUAL_PICKS,
    coder: Annotated[str | None, Option(help="Whom the workbook is for.")] = None,
    overwrite: shared.Overwrite = False,
    language: shared.Speech = "en",
    suggestions: shared.Suggestions = False,
) -> None:
    """Write a workbook of the answers that the model would learn most from."""
    with studies.open_study(coded) as study:
        count = reviews.pick(study, output, size, coder, overwrite, language, suggestions)
    logger.info("Wrote %s: %d answers", output, count)
