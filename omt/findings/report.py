"""`omt report`: one page about a coded study. It quotes no answer and names no participant."""

from collections import Counter
from pathlib import Path
from statistics import fmean, stdev

from omt.findings import display, names, plots, reliability
from omt.findings.estimates import by_topic
from omt.findings.figures import Figure
from omt.findings.methods import methods_paragraph, references
from omt.findings.overview import Findings, assess
from omt.findings.wording import Language, Note, check_language, number
from omt.pages import render
from omt.scheme import MOTIVES
from omt.stats.intervals import Interval
from omt.study.persons import FEWEST_CODES, Whose, person_scores
from omt.study.records import SEEN
from omt.study.store import Store

FLAGS = {
    "empty": Note("answers with no text, which get no code", "Antworten ohne Text und ohne Code"),
    "truncated": Note(
        "answers longer than the model reads", "Antworten, die länger sind, als das Modell liest"
    ),
    "not_german": Note(
        "answers in a language that the model did not learn, which only a human can code",
        "Antworten in einer Sprache, die das Modell nicht gelernt hat; sie kodiert nur ein Mensch",
    ),
    "other_language": Note(
        "answers in another language than German, which the model has coded",
        "Antworten in einer anderen Sprache als Deutsch, die das Modell kodiert hat",
    ),
    "unfamiliar": Note(
        "answers unlike the training data", "Antworten, die den Trainingsdaten nicht ähneln"
    ),
    SEEN: Note(
        "answers that the model was trained on", "Antworten, mit denen das Modell trainiert wurde"
    ),
    "non_answer": Note("answers such as 'weiß nicht'", "Antworten wie „weiß nicht“"),
    "spreadsheet_error": Note(
        "answers of which a spreadsheet lost a part",
        "Antworten, von denen eine Tabellenkalkulation einen Teil verloren hat",
    ),
    "unfinished": Note(
        "answers by people who did not finish", "Antworten von Personen, die abgebrochen haben"
    ),
    "test_run": Note("answers from test runs", "Antworten aus Testläufen"),
    "footer": Note("cells from a row of totals", "Zellen aus einer Summenzeile"),
    "duplicate_id": Note(
        "answers whose id or participant id came up before",
        "Antworten, deren ID oder Personen-ID schon vorkam",
    ),
    "missing_id": Note("answers with no id", "Antworten ohne ID"),
}

_PANELS = 4

PersonRow = tuple[Note, float, float | None, int, int]  # mean, SD, least and most


def _people(findings: Findings, fewest: int) -> tuple[list[PersonRow], int]:
    """Counts on one scale, and how many people have few codes."""
    store = findings.evidence.store
    if not store.contents.has_participants:
        return [], 0
    source = findings.reliability.source
    whose: Whose = "final" if source == "unknown" else source
    sheet = person_scores(store, fewest, whose=whose)
    labels = {**{m: names.name_of(m) for m in MOTIVES}, "words": Note("words", "Wörter")}
    counts: dict[str, list[int]] = {key: [] for key in labels}
    few = 0
    for person in (dict(zip(sheet.columns, row, strict=True)) for row in sheet.rows):
        few += "few_codes" in str(person["flag"]).split()
        for key, own in counts.items():
            own += [value] if isinstance(value := person[key], int) and person["coded"] else []
    rows = [
        (labels[key], fmean(own), stdev(own) if own[1:] else None, min(own), max(own))
        for key, own in counts.items()
        if own
    ]
    return rows, few


def _plots(figures: list[Figure], language: Language) -> list[str]:
    """In parts that are small enough to share a printed page."""
    topics = list(by_topic(figures).values())
    parts = (topics[start : start + _PANELS] for start in range(0, len(topics), _PANELS))
    return [plots.estimate_plot([f for own in part for f in own], language) for part in parts]


def _agreement_rows(findings: Findings) -> list[tuple[Note, list[Interval | None]]]:
    """Each measure, with its value for every pair."""
    pairs = [{row.key: row for row in pair.measures.rows} for pair in findings.agreement.pairs]
    measures = {key: row.name for pair in pairs for key, row in pair.items()}
    return [
        (name, [Interval(*pair[key][2:]) if key in pair else None for pair in pairs])
        for key, name in measures.items()
    ]


def _tables(figures: list[Figure], language: Language) -> list[tuple[object, ...]]:
    topics = by_topic(figures).values()
    return [
        (display.caption(own, language), *display.figure_table(own, language)) for own in topics
    ]


def findings_page(findings: Findings, language: Language = "en", fewest: int = FEWEST_CODES) -> str:
    check_language(language)
    store = findings.evidence.store
    sources, found = Counter[str](), Counter[str]()
    for answer in store.answers():
        sources[answer.source] += 1
        found.update(answer.flags)
    flags = [(flag, FLAGS.get(flag), count) for flag, count in found.most_common()]
    person_rows, few = _people(findings, fewest)
    if few:
        meaning = Note(
            "people with fewer than {n} non-zero codes",
            "Personen mit weniger als {n} Codes außer 0",
            n=fewest,
        )
        flags.append(("few_codes", meaning, few))
    main = plots.headline(findings.estimates)
    shown = {(figure.topic, figure.code) for figure in main}
    further = [
        f for f in findings.estimates.figures if f.population and (f.topic, f.code) not in shown
    ]
    paragraph = methods_paragraph(findings, language)
    return render(
        "report.html",
        language=language,
        t=lambda english, german: english if language == "en" else german,
        say=lambda note: note.text(language) if note else "",
        number=lambda value, form="": "" if value is None else number(value, form, language),
        interval=lambda value, digits: display.interval_text(value, language, digits),
        name_of=names.name_of,
        file=Path(store.name).name,
        notices=[],
        limits=[limit.text(language) for limit in names.LIMITS],
        findings=findings,
        sources=sources,
        plots=_plots(main, language),
        tables={"main": _tables(main, language), "further": _tables(further, language)},
        agreement_rows=_agreement_rows(findings),
        reliability_names=reliability.NAMES,
        person_rows=person_rows,
        flags=flags,
        methods=paragraph,
        references=references(paragraph),
    )


def report_page(store: Store, language: Language = "en", fewest: int = FEWEST_CODES) -> str:
    return findings_page(assess(store), language, fewest)
