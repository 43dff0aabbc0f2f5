"""Estimates, agreement, reliability, the plan, the report, and the comparison of models."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from omt.errors import OmtError, check_language
from omt.findings import display, improving, planning, plots, variables
from omt.findings.agreement import StudyAgreement, study_agreement
from omt.findings.distributions import Distributions
from omt.findings.distributions import distributions as count_codes
from omt.findings.estimates import Estimates
from omt.findings.estimates import estimate as estimate_figures
from omt.findings.evidence import Evidence
from omt.findings.improving import Comparison, Readiness
from omt.findings.overview import Findings, assess
from omt.findings.planning import Plan
from omt.findings.reliability import Reliability
from omt.findings.reliability import reliability as measure_reliability
from omt.findings.stats.intervals import Interval, Population
from omt.findings.variables import listed
from omt.inference.coder import Coder
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy, is_table, open_study
from omt.messages import Language, Remedy, joined
from omt.study.cautions import cautions
from omt.study.sources import Codes
from omt.survey.layout import Layout

Names = str | Sequence[str] | None


def open_with(
    path: Path, layout: Layout, *named: Names, coder: str | None = None, codes: Codes = "required"
) -> OpenStudy:
    """A table's own columns can be named as variables without being kept first."""
    if is_table(path):
        layout = replace(
            layout, keep=(*layout.keep, *(n for names in named for n in listed(names)))
        )
    return open_study(path, layout, coder, codes)


def estimate(
    study: OpenStudy,
    by: Names = None,
    against: Names = None,
    codes: Names = None,
    population: Population | None = None,
    language: Language = "en",
    in_app: bool = False,
) -> Result[Estimates]:
    check_language(language)
    found = estimate_figures(study.store, listed(by), listed(against), listed(codes), population)
    notes = [*found.notes, *found.next_steps]
    return Result(found, found.sheet(language, in_app), notes, cautions(study.store))


def usable_variables(study: OpenStudy) -> tuple[list[str], list[str]]:
    """The names that can be given as `by`, and as `against`."""
    return variables.usable(study.store)


def agreement(
    study: OpenStudy, required: bool = True, reference: str | None = None
) -> Result[StudyAgreement]:
    found = study_agreement(study.store, reference)
    if required and not found.pairs:
        if found.notes:
            raise OmtError(joined(found.notes))
        raise OmtError(
            "{study} has no answer that two have coded.",
            Remedy(
                "Give the filled review workbook, or another coder's table, as the second file.",
                "Code a random sample under “Human coding”.",
            ),
            study=study.store.name,
        )
    notes = [*(note for pair in found.pairs for note in pair.selection.notes), *found.notes]
    return Result(found, found.sheet(), notes, cautions(study.store))


def reliability(study: OpenStudy) -> Result[Reliability]:
    found = measure_reliability(study.store)
    return Result(found, found.sheet(), found.notes, cautions(study.store))


def distributions(study: OpenStudy) -> Result[Distributions]:
    found = count_codes(Evidence(study.store))
    return Result(found, found.sheet())


def verdict(study: OpenStudy, by: Names = None, against: Names = None) -> Result[Findings]:
    """All findings, with what they can be used for."""
    found = assess(study.store, listed(by), listed(against))
    return Result(found, notes=[found.verdict.headline], warnings=found.verdict.warnings)


def plan(study: OpenStudy, margin: float | None, by: Names = None) -> Result[Plan]:
    found = planning.plan(
        study.store, planning.USUAL_MARGIN if margin is None else margin, listed(by)
    )
    return Result(found, found.sheet(), found.notes)


def compare(study: OpenStudy, coder: Coder) -> Result[Comparison]:
    found = improving.compare_with(study.store, coder)
    return Result(found, found.sheet(), [found.advice])


def compare_tried(study: OpenStudy) -> Comparison | None:
    """All models that have coded the random sample so far."""
    return improving.compare_runs(study.store)


def readiness(study: OpenStudy) -> Readiness:
    return improving.readiness(study.store)


def figure_tables(
    found: Estimates, main: bool | None, language: Language = "en", in_app: bool = False
) -> list[display.FigureTable]:
    """Of the main figures, of the further ones, or with None of all."""
    shown = {(figure.topic, figure.code) for figure in plots.headline(found)}
    figures = [f for f in found.figures if main in (None, (f.topic, f.code) in shown)]
    return display.figure_tables(figures, language, in_app)


def interval_text(values: Sequence[float | None], language: Language, digits: int) -> str:
    return display.interval_text(Interval._make(values), language, digits)


def plot(found: Estimates, language: Language = "en") -> str:
    """The main figures as an <svg> element, if there are any."""
    figures = plots.headline(found)
    return plots.estimate_plot(figures, language) if figures else ""


def check_plot(path: Path, *inputs: Path | None, overwrite: bool = False) -> None:
    plots.check_plot(path, *inputs, overwrite=overwrite)


def save_plot(found: Estimates, path: Path, language: Language = "en") -> None:
    if not (figures := plots.headline(found)):
        raise OmtError("There is no figure to draw.", "Code more answers.")
    plots.save_plot(path, figures, language)
