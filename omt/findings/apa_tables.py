"""Regressions, mediations and descriptions as APA tables, and numbers as APA writes them."""

import math
from collections.abc import Iterable, Sequence

from omt.files.apa import ApaTable, Spanner
from omt.findings.descriptives import Description
from omt.findings.regression import Regression
from omt.findings.stats.resampling import Inference
from omt.messages import Language, Message, joined, number

_NO_FIGURE = "\N{EM DASH}"
_UNCORRECTED = Message(
    "Motive scores are a model's and were not corrected with human codes. The figures may be "
    "biased, and so have no intervals."
)


def apa_number(
    value: float | None, language: Language = "en", digits: int = 2, bounded: bool = False
) -> str:
    """What is `bounded` by 1, as p and r are, has no 0 before the point."""
    if value is None or not math.isfinite(value):
        return _NO_FIGURE
    text = number(abs(value), f".{digits}f", language)
    sign = "\N{MINUS SIGN}" if round(value, digits) < 0 else ""
    return sign + (text.removeprefix("0") if bounded else text)


def apa_p(p: float | None, language: Language = "en") -> str:
    if p is not None and not 0.001 <= p <= 0.999:
        sign, bound = ("<", 0.001) if p < 0.001 else (">", 0.999)
        return f"{sign} {apa_p(bound, language)}"
    return apa_number(p, language, 3, bounded=True)


def apa_interval(
    low: float | None,
    high: float | None,
    language: Language = "en",
    digits: int = 2,
    bounded: bool = False,
) -> str:
    if low is None or high is None:
        return _NO_FIGURE
    ends = (apa_number(end, language, digits, bounded) for end in (low, high))
    return f"[{(', ' if language == 'en' else '; ').join(ends)}]"


def digits_for(found: Inference | None) -> int:
    """Two, or as many as a variable with small units needs."""
    size = found and (found.se or abs(found.estimate))
    return min(8, max(2, math.ceil(-math.log10(size / 2)))) if size else 2


def _note(sentences: Iterable[Message], language: Language) -> str:
    return joined(sentences).text(language)


def _corrected(coded: str | int, resamples: int) -> Message:
    return Message(
        "A model coded the motives. The figures are corrected with human codes for a random sample "
        "of {n} people (predict-then-debias, Kluger et al., 2025; {resamples} resamples).",
        n=coded,
        resamples=resamples,
    )


def _basis(found: Regression) -> Message:
    if found.status == "uncorrected":
        return _UNCORRECTED
    if found.status == "corrected":
        return _corrected(found.human_coded, found.resamples)
    if found.resamples:
        return Message("Intervals come from {n} resamples of people.", n=found.resamples)
    return Message("Standard errors are robust (sandwich estimator).")


def regression_table(found: Regression, language: Language = "en") -> ApaTable:
    """Also for a mediation."""
    rows = []
    for term in found.terms:
        own, digits = term.result or Inference(math.nan), digits_for(term.result)
        beside = term.odds_ratio if found.is_logistic else term.standardised
        places = max(2, digits) if found.is_logistic else 2
        rows.append(
            [
                term.label.text(language),
                apa_number(own.estimate, language, digits),
                apa_number(own.se, language, digits),
                apa_interval(own.low, own.high, language, digits),
                apa_p(own.p, language),
                apa_number(beside.estimate, language, places) if beside else "",
                apa_interval(beside.low, beside.high, language, places) if beside else "",
            ]
        )
    interval, first = Message("95% CI").text(language), Message("Effect").text(language)
    headings = [first, "b", "SE", interval, "p", "OR" if found.is_logistic else "β", interval]
    symbols = Message("CI = confidence interval; β = coefficient of the standardised variables.")
    if found.is_logistic:
        symbols = Message("CI = confidence interval; OR = odds ratio.")
    sentences = [Message("N = {n}.", n=found.people), _basis(found), *found.legend, symbols]
    if found.status == "unsupported":
        sentences = [Message("There are no figures yet.")]
    title, note = found.title.text(language), _note(sentences, language)
    if found.status == "uncorrected":
        return ApaTable(
            title, [headings[i] for i in (0, 1, 5)], [[r[i] for i in (0, 1, 5)] for r in rows], note
        )
    second = Message("Odds ratio") if found.is_logistic else Message("Standardised")
    spanners = [
        Spanner(Message("Unstandardised").text(language), 1, 4),
        Spanner(second.text(language), 5, 6),
    ]
    return ApaTable(title, headings, rows, note, spanners)


def _range(counts: Sequence[int]) -> str:
    return "\N{EN DASH}".join(map(str, sorted({min(counts), max(counts)})))


def description_table(found: Description, language: Language = "en") -> ApaTable:
    """Means and SDs beside the lower triangle of correlations. Intervals are in the row below."""
    results = {(f.quantity, f.variable, f.other): f.result for f in found.figures}
    names, rows, nothing = list(found.labels), [], Inference(math.nan)
    for place, name in enumerate(names):
        mean, deviation = (results[own, name, None] or nothing for own in ("mean", "sd"))
        digits = digits_for(results["sd", name, None] and Inference(deviation.estimate))
        pairs = [results["correlation", other, name] or nothing for other in names[:place]]
        blank = [""] * (len(names) - 1 - place)
        rows.append(
            [
                f"{place + 1}. {found.labels[name]}",
                *(apa_number(own.estimate, language, digits) for own in (mean, deviation)),
                *(apa_number(r.estimate, language, bounded=True) for r in pairs),
                *blank,
            ]
        )
        ends = [apa_interval(r.low, r.high, language, bounded=True) if r.se else "" for r in pairs]
        if any(ends):
            rows.append(["", "", "", *ends, *blank])
    headings = [Message("Variable").text(language), "M", "SD", *map(str, range(1, len(names)))]
    people = [figure.people for figure in found.figures if figure.result] or [0]
    sentences = [Message("N = {n}.", n=_range(people))]
    if coded := [f.human_coded for f in found.figures if f.status == "corrected"]:
        sentences.append(_corrected(_range(coded), found.resamples))
    if any(figure.status == "uncorrected" for figure in found.figures):
        sentences.append(_UNCORRECTED)
    sentences += found.legend
    if len(rows) > len(names):
        sentences.append(Message("Brackets hold 95% confidence intervals."))
    return ApaTable(found.title.text(language), headings, rows, _note(sentences, language))
