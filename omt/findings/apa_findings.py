"""Estimates, agreement, reliability and counts as APA tables."""

from collections.abc import Sequence

from omt.files.apa import ApaTable
from omt.findings.agreement import StudyAgreement
from omt.findings.apa_tables import apa_interval, apa_number, apa_p
from omt.findings.display import digits_of
from omt.findings.distributions import Distributions
from omt.findings.estimates import POPULATIONS, Estimates, by_topic
from omt.findings.figures import Figure
from omt.findings.reliability import Reliability
from omt.findings.stats.intervals import Interval
from omt.messages import Language, Message, joined, number, verbatim
from omt.scheme import name_of

_INTERVAL = Message("95% CI")
_SYMBOL = Message("CI = confidence interval.")


def _texts(messages: Sequence[Message], language: Language) -> list[str]:
    return [message.text(language) for message in messages]


def _cells(found: Interval | None, language: Language, digits: int, bounded: bool) -> list[str]:
    estimate, low, high = found or (None, None, None)
    return [
        apa_number(estimate, language, digits, bounded),
        apa_interval(low, high, language, digits, bounded),
    ]


def _estimates(found: Estimates, figures: Sequence[Figure], language: Language) -> ApaTable:
    digits, bounded = digits_of(figures), figures[0].topic.quantity != "slope"
    tests = any(figure.p is not None for figure in figures)
    headings = [Message("Code"), Message("Estimate"), _INTERVAL, verbatim("SE")]
    headings += [verbatim("p"), verbatim("p (Holm)"), Message("Effect size")] * tests
    rows = [
        [
            f"{name_of(f.code).text(language)} ({f.code})",
            *_cells(f.result, language, digits, bounded),
            apa_number(f.se, language, digits, bounded),
            *[apa_p(f.p, language), apa_p(f.p_holm, language), apa_number(f.effect, language)]
            * tests,
        ]
        for f in figures
    ]
    notes = [found.notes[0], *(POPULATIONS[p] for p in {f.population for f in figures} if p)]
    sizes = Message("The effect size is r, or the estimate in SDs of one answer's count.")
    note = joined([*notes, *[sizes] * tests, _SYMBOL]).text(language)
    return ApaTable(figures[0].topic.title.text(language), _texts(headings, language), rows, note)


def estimate_tables(
    found: Estimates, figures: Sequence[Figure], language: Language = "en"
) -> list[ApaTable]:
    return [_estimates(found, own, language) for own in by_topic(figures).values()]


def agreement_tables(found: StudyAgreement, language: Language = "en") -> list[ApaTable]:
    headings = _texts([Message("Measure"), Message("Estimate"), _INTERVAL], language)
    return [
        ApaTable(
            Message("Agreement: {pair}", pair=pair.title).text(language),
            headings,
            [
                [row.name.text(language), *_cells(row.interval, language, 2, bounded=True)]
                for row in pair.measures.rows
            ],
            joined([*pair.notes, _SYMBOL]).text(language),
        )
        for pair in found.pairs
    ]


def distribution_tables(found: Distributions, language: Language = "en") -> list[ApaTable]:
    titles = {"motive": Message("Motives"), "level": Message("Levels"), "code": Message("Codes")}
    note = Message("Plain counts of the codes as they stand, with no correction.").text(language)
    return [
        ApaTable(
            titles[kind].text(language),
            [Message("Code").text(language), "n", "%"],
            [
                [
                    f"{name_of(own.code).text(language)} ({own.code})",
                    number(own.final, language=language),
                    apa_number(100 * own.final / total, language, 1),
                ]
                for own in shares
            ],
            note,
        )
        for kind, shares in found.shares.items()
        if (total := sum(own.final for own in shares))
    ]


def reliability_tables(found: Reliability, language: Language = "en") -> list[ApaTable]:
    headings = [Message("Measure"), Message("Code"), verbatim("n"), Message("Estimate"), _INTERVAL]
    rows = [
        [
            own.name.text(language) + f" ({own.wave})" * bool(own.wave),
            *(name_of(own.code).text(language), number(own.people, language=language)),
            *_cells(own.value, language, 2, bounded=True),
        ]
        for own in found.coefficients
    ]
    title, note = Message("Reliability").text(language), joined([*found.notes, _SYMBOL])
    return [ApaTable(title, _texts(headings, language), rows, note.text(language))] if rows else []
