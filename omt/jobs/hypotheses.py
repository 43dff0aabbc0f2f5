"""Regressions, mediations and descriptions of person scores, and the sample that they need."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from omt.errors import OmtError
from omt.files.apa import ApaTable
from omt.files.variables import Variable
from omt.findings import apa_tables, descriptives, mediation, plots, regression_display
from omt.findings import regression as regressions
from omt.findings.cases import names_of
from omt.findings.descriptives import Description
from omt.findings.display import FigureTable
from omt.findings.evidence import Evidence
from omt.findings.formula import parse
from omt.findings.interaction_plot import interaction_plot
from omt.findings.person_data import PersonData
from omt.findings.regression import Regression
from omt.findings.regression_planning import USUAL_MARGIN, PeoplePlan, people_needed
from omt.findings.skipped import allowing_for_skips
from omt.findings.study_people import column_of, known_of, people_data
from omt.findings.variables import listed
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy
from omt.messages import Language, Message, Remedy
from omt.study.cautions import cautions
from omt.study.variables import check_settled

Analysis = Regression | Description


class Choices(NamedTuple):
    """What a formula can name, with their labels."""

    scores: dict[str, str]
    variables: dict[str, str]


def _variables(study: OpenStudy, names: Sequence[str]) -> list[Variable]:
    return [own for own in study.store.contents.variables if column_of(own) in names]


def _data(
    study: OpenStudy, formula: str = "", names: Sequence[str] = (), language: Language = "en"
) -> tuple[PersonData, list[Message], list[Variable]]:
    data, notes = people_data(Evidence(study.store), language)
    available = [*names_of(data), *map(column_of, study.store.contents.variables)]
    used = _variables(study, list(parse(formula, available).names.values()) if formula else names)
    check_settled(study.store, used)
    for variable in (own for own in used if own.kind == "text"):
        raise OmtError(
            "{name} holds text, and is neither a number nor a few groups.",
            Remedy(
                "omt variables changes its kind.", "Change its kind under “People and variables”."
            ),
            name=variable.name,
        )
    return data, notes, used


def variables_in(study: OpenStudy, formula: str) -> list[Variable]:
    return _data(study, formula)[2]


def choices(study: OpenStudy, language: Language) -> Choices:
    data = _data(study, language=language)[0]
    labels = {name: data.labels.get(name, name) for name in names_of(data)}
    return Choices(
        {name: label for name, label in labels.items() if name not in data.known},
        {name: label for name, label in labels.items() if name in data.known},
    )


def describable(study: OpenStudy, names: Sequence[str]) -> list[str]:
    """Those that have a mean: all but variables of more than two groups."""
    known = known_of(Evidence(study.store))
    many = [n for n in known if known[n].dtype == "category" and known[n].nunique() > 2]
    return [name for name in names if name and name not in many]


def formula_of(study: OpenStudy, outcome: str, predictors: Sequence[str], moderator: str) -> str:
    """The moderator is crossed with the first predictor. As numbers, both are centred."""
    if not outcome or not predictors:
        raise OmtError("Choose an outcome, and at least one predictor.")
    groups = known_of(Evidence(study.store)).select_dtypes("category")

    def term(name: str, centred: bool = False) -> str:
        quoted = name if name.isidentifier() else f"`{name}`"
        return f"center({quoted})" if centred and name not in groups else quoted

    crossed = list(dict.fromkeys(filter(None, (predictors[0], moderator))))
    first = " * ".join(term(name, len(crossed) > 1) for name in crossed)
    others = (term(name) for name in dict.fromkeys(predictors) if name not in crossed)
    return f"{term(outcome)} ~ " + " + ".join([first, *others])


def regress(
    study: OpenStudy, formula: str, logistic: bool | None = None, language: Language = "en"
) -> Result[Regression]:
    data, notes, _ = _data(study, formula or "~", language=language)
    names = list(parse(formula, names_of(data)).names.values())
    found = allowing_for_skips(lambda own: regressions.regress(own, formula, logistic), data, names)
    return Result(found, found.sheet(), [*found.notes, *notes], cautions(study.store))


def mediate(
    study: OpenStudy,
    outcome: str,
    predictor: str,
    mediator: str,
    covariates: str | Sequence[str] | None = None,
    language: Language = "en",
) -> Result[Regression]:
    names = [outcome, predictor, mediator, *listed(covariates)]
    data, notes, _ = _data(study, names=names, language=language)
    found = allowing_for_skips(
        lambda own: mediation.mediate(own, outcome, predictor, mediator, names[3:]), data, names
    )
    return Result(found, found.sheet(), [*found.notes, *notes], cautions(study.store))


def describe(
    study: OpenStudy, names: str | Sequence[str], language: Language = "en"
) -> Result[Description]:
    wanted = listed(names)
    data, notes, _ = _data(study, names=wanted, language=language)
    found = allowing_for_skips(lambda own: descriptives.describe(own, wanted), data, wanted)
    return Result(found, found.sheet(), [*found.notes, *notes], cautions(study.store))


def plan(study: OpenStudy, formula: str, margin: float | None = None) -> Result[PeoplePlan]:
    found = people_needed(
        _data(study, formula)[0], formula, USUAL_MARGIN if margin is None else margin
    )
    return Result(found, found.sheet(), found.notes)


def shown(found: Analysis, language: Language = "en") -> FigureTable:
    if isinstance(found, Description):
        return regression_display.description_rows(found, language)
    return regression_display.regression_rows(found, language)


def apa_table(found: Analysis, language: Language = "en") -> ApaTable:
    if isinstance(found, Description):
        return apa_tables.description_table(found, language)
    return apa_tables.regression_table(found, language)


def plot(found: Regression, language: Language = "en") -> str:
    """Its first interaction, as an <svg> element."""
    drawing = interaction_plot(found, language, "svg").decode()
    return drawing[drawing.index("<svg") :]


def save_plot(found: Regression, path: Path, language: Language = "en") -> None:
    plots.write_plot(path, interaction_plot(found, language, path.suffix.lower()[1:]))
