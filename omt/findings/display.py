"""Findings as rows of text, for the terminal and the report."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from omt.findings.estimates import by_topic
from omt.findings.figures import Figure
from omt.findings.plots import SIDES
from omt.findings.stats.intervals import Interval
from omt.messages import Language, Message, number
from omt.scheme import name_of

_SCOPES = {
    "study": Message("intervals for the study"),
    "people": Message("intervals for people"),
    "uncorrected": Message("uncorrected"),
}


def interval_text(interval: Interval | None, language: Language = "en", digits: int = 3) -> str:
    if not interval:
        return ""
    value, *ends = (number(v, f"z.{digits}f", language) for v in interval if v is not None)
    return f"{value} [{(', ' if language == 'en' else '; ').join(ends)}]" if ends else value


def p_text(p: float | None, language: Language = "en") -> str:
    return "" if p is None else "< " * (p < 0.001) + number(max(p, 0.001), ".3f", language)


def digits_of(figures: Sequence[Figure]) -> int:
    """Three, or as many as a slope on a variable with small units needs."""
    sides = (side for figure in figures for side in (figure.result, figure.model) if side)
    largest = max((abs(value) for side in sides for value in side if value), default=1)
    is_slope = figures[0].topic.quantity == "slope"
    return min(10, max(3, 2 - math.floor(math.log10(largest)))) if is_slope else 3


def _caption(figures: Sequence[Figure], language: Language = "en") -> str:
    """For figures on one topic: what they are, and what their intervals speak of."""
    scopes = (_SCOPES.get(figure.population or figure.status) for figure in figures)
    title, scope = figures[0].topic.title.text(language), next(filter(None, scopes), None)
    return f"{title} ({scope.text(language)})" if scope else title


class FigureTable(NamedTuple):
    caption: str
    headings: list[str]
    rows: list[list[str]]
    footnotes: list[str]


def _table(figures: Sequence[Figure], language: Language, in_app: bool) -> FigureTable:
    """For figures on one topic. No column is left empty."""
    digits = digits_of(figures)
    notes = list(dict.fromkeys(figure.note for figure in figures if figure.note))
    stars = {note: "*" * place for place, note in enumerate(notes, 1)}
    sides = {
        "model": [figure.model for figure in figures],
        "human": [figure.human for figure in figures],
        "corrected": [f.result if f.status == "corrected" else None for f in figures],
    }
    sides = {name: own for name, own in sides.items() if any(own)}
    rows, tests = [], any(figure.p is not None for figure in figures)
    for figure, *intervals in zip(figures, *sides.values(), strict=True):
        name = name_of(figure.code).text(language) + stars.get(figure.note, "")
        rows.append([figure.code, name, *(interval_text(i, language, digits) for i in intervals)])
        if tests:
            rows[-1] += [p_text(figure.p, language), p_text(figure.p_holm, language)]
    headings = [Message("code").text(language), "", *(SIDES[s].text(language) for s in sides)]
    headings += ["p", "p (Holm)"] if tests else []
    footnotes = [f"{stars[note]} {note.text(language, in_app)}" for note in notes]
    return FigureTable(_caption(figures, language), headings, rows, footnotes)


def figure_tables(figures: Sequence[Figure], language: Language, in_app: bool) -> list[FigureTable]:
    """A topic with no figure at all is left out, once an earlier table has given the reason."""
    tables, said = [], set[Message | None]()
    for own in by_topic(figures).values():
        notes = {figure.note for figure in own}
        if not notes <= said or any(f.model or f.human or f.result for f in own):
            tables.append(_table(own, language, in_app))
        said |= notes
    return tables
