"""Regressions, mediations and descriptions as rows of text, for the terminal and the report."""

from collections.abc import Sequence

from omt.findings.apa_tables import apa_p, digits_for
from omt.findings.descriptives import Description, Descriptive
from omt.findings.display import FigureTable, interval_text
from omt.findings.plots import SIDES
from omt.findings.regression import Regression, Term
from omt.findings.stats.intervals import Interval
from omt.findings.stats.resampling import Inference
from omt.messages import Language, Message, number, verbatim

_QUANTITIES = {"mean": Message("mean"), "sd": verbatim("SD"), "correlation": verbatim("r")}


def _text(found: Inference | None, language: Language, digits: int) -> str:
    interval = found and Interval(found.estimate, found.low, found.high)
    return interval_text(interval, language, digits)


def _columns(
    figures: Sequence[Term] | Sequence[Descriptive], language: Language
) -> dict[str, list[str]]:
    """The figure to report, and beside a corrected one what it was made from."""
    statuses = {figure.status for figure in figures}
    results = [figure.result for figure in figures]
    heading = Message("uncorrected") if "uncorrected" in statuses else Message("estimate")
    heading = SIDES["corrected"] if "corrected" in statuses else heading
    models = [f.model if f.model != f.result else None for f in figures]
    humans = [f.human if f.status == "corrected" else None for f in figures]
    digits = list(map(digits_for, results))

    def texts(side: Sequence[Inference | None]) -> list[str]:
        return [_text(own, language, places) for own, places in zip(side, digits, strict=True)]

    return {
        heading.text(language): texts(results),
        "SE": texts([Inference(own.se) if own and own.se else None for own in results]),
        "p": [apa_p(own.p, language) if own and own.p is not None else "" for own in results],
        SIDES["model"].text(language): texts(models),
        SIDES["human"].text(language): texts(humans),
    }


def _table(caption: str, columns: dict[str, list[str]]) -> FigureTable:
    """No column is left empty. The notes stay with the result."""
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    return FigureTable(
        caption, list(filled), list(map(list, zip(*filled.values(), strict=True))), []
    )


def regression_rows(found: Regression, language: Language = "en") -> FigureTable:
    """Also for a mediation."""
    beside = [t.odds_ratio if found.is_logistic else t.standardised for t in found.terms]
    name = Message("odds ratio") if found.is_logistic else Message("standardised")
    columns = {
        "": [term.label.text(language) for term in found.terms],
        **_columns(found.terms, language),
        name.text(language): [
            _text(own, language, digits_for(term.result) if found.is_logistic else 2)
            for term, own in zip(found.terms, beside, strict=True)
        ],
    }
    caption = Message(
        "{title} ({people} people, {coded} with human scores)",
        title=found.title,
        people=found.people,
        coded=found.human_coded,
    )
    return _table((caption if found.human_coded else found.title).text(language), columns)


def description_rows(found: Description, language: Language = "en") -> FigureTable:
    names = [
        ", ".join(found.labels[name] for name in (f.variable, f.other) if name)
        + f": {_QUANTITIES[f.quantity].text(language)}"
        for f in found.figures
    ]
    columns = {
        "": names,
        **_columns(found.figures, language),
        "N": [number(figure.people, language=language) for figure in found.figures],
    }
    return _table(found.title.text(language), columns)
