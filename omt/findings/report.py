"""`omt report`: one page about a coded study. It quotes no answer and names no participant."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, stdev

from omt.errors import check_language
from omt.files.pages import render
from omt.findings import display, plots, reliability
from omt.findings.apa_tables import regression_table
from omt.findings.distributions import distributions
from omt.findings.estimates import by_topic
from omt.findings.figures import Figure
from omt.findings.methods import methods_paragraph
from omt.findings.overview import Findings
from omt.findings.references import references
from omt.findings.regression import Regression
from omt.messages import Language, Message, Plural, number
from omt.messages.caveats import LIMITS_OF_USE
from omt.scheme import MOTIVES, name_of
from omt.study.persons import FEWEST_CODES, Whose, person_scores
from omt.study.records import CORRECTED, SEEN, UNLEARNT, Filter

FLAGS = {
    "empty": Message("answers with no text, which get no code"),
    "truncated": Message("answers longer than the model reads"),
    "not_german": Message(
        "answers in a language that the model did not learn, which only a human can code"
    ),
    "other_language": Message("answers in another language than German, which the model has coded"),
    "unfamiliar": Message("answers unlike the training data"),
    SEEN: Message("answers that the model was trained on"),
    "non_answer": Message("answers such as 'weiß nicht'"),
    "spreadsheet_error": Message("answers of which a spreadsheet lost a part"),
    "unfinished": Message("answers by people who did not finish"),
    "test_run": Message("answers from test runs"),
    "footer": Message("cells from a row of totals"),
    CORRECTED: Message("answers whose text was corrected after a human had coded it"),
    "duplicate_id": Message("answers whose id or participant id came up before"),
    "missing_id": Message("answers with no id"),
}

_PANELS = 4

PersonRow = tuple[Message, int, float, float | None, float, float]  # n, mean, SD, least and most


def _people(findings: Findings, fewest: int) -> tuple[list[PersonRow], Counter[str]]:
    """Counts on one scale, and how many people have each flag."""
    store = findings.evidence.store
    if not store.contents.has_participants:
        return [], Counter()
    source = findings.reliability.source
    whose: Whose = "final" if source == "unknown" else source
    sheet = person_scores(store, fewest, whose=whose, with_variables=False)
    labels = {**{m: name_of(m) for m in MOTIVES}, "words": Message("words")}
    waves = findings.evidence.wave_names or [""]
    counts: dict[tuple[str, str], list[float]] = {(key, w): [] for w in waves for key in labels}
    flags = Counter[str]()
    for person in (dict(zip(sheet.columns, row, strict=True)) for row in sheet.rows):
        if person["excluded"]:
            continue
        flags.update(str(person["flag"]).split())
        if UNLEARNT in str(person["flag"]).split():
            continue
        for key in labels:
            if isinstance(value := person[key], int | float) and person["coded"]:
                counts.setdefault((key, str(person.get("wave", ""))), []).append(value)
    rows = [
        (
            Message("{what}, wave {wave}", what=labels[key], wave=wave)
            if waves[1:]
            else labels[key],
            *(len(own), fmean(own), stdev(own) if own[1:] else None, min(own), max(own)),
        )
        for (key, wave), own in counts.items()
        if own
    ]
    return rows, flags


def _plots(figures: list[Figure], language: Language) -> list[str]:
    """In parts that are small enough to share a printed page."""
    topics = list(by_topic(figures).values())
    parts = (topics[start : start + _PANELS] for start in range(0, len(topics), _PANELS))
    return [plots.estimate_plot([f for own in part for f in own], language) for part in parts]


def findings_page(
    findings: Findings,
    language: Language = "en",
    fewest: int = FEWEST_CODES,
    in_app: bool = False,
    fitted: Sequence[Regression] = (),
) -> str:
    check_language(language)
    store = findings.evidence.store
    sources, found = Counter[str](), Counter[str]()
    for answer in store.find(Filter(included=True)):
        sources["human" if answer.disputed else answer.source] += 1
        found.update(answer.flags)
    flags = [(flag, FLAGS.get(flag), count) for flag, count in found.most_common()]
    person_rows, person_flags = _people(findings, fewest)
    if few := person_flags["few_codes"]:
        meaning = Message("people with fewer than {n} non-zero codes", n=fewest)
        flags.append(("few_codes", meaning, few))
    main = plots.headline(findings.estimates)
    shown = {(figure.topic, figure.code) for figure in main}
    further = [
        f for f in findings.estimates.figures if f.population and (f.topic, f.code) not in shown
    ]
    paragraph = methods_paragraph(findings, language, fitted)
    return render(
        "report.html",
        language=language,
        _=lambda key, **values: Message(key, **values).text(language),
        ngettext=lambda one, more, n, **values: Plural(one, more, n=n, **values).text(language),
        say=lambda note: note.text(language, in_app) if note else "",
        number=lambda value, form="": "" if value is None else number(value, form, language),
        interval=lambda value, digits: display.interval_text(value, language, digits),
        name_of=name_of,
        file=store.name.name,
        notices=[],
        limits=[limit.text(language) for limit in LIMITS_OF_USE],
        findings=findings,
        sources=sources,
        distributions=distributions(findings.evidence).shares,
        plots=_plots(main, language),
        tables={
            "main": display.figure_tables(main, language, in_app),
            "further": display.figure_tables(further, language, in_app),
        },
        regressions=[(regression_table(own, language), own.notes) for own in fitted],
        reliability_names=reliability.NAMES,
        person_rows=person_rows,
        unscored=person_flags[UNLEARNT],
        flags=flags,
        methods=paragraph,
        references=references(paragraph + " Cronbach" * bool(findings.reliability.coefficients)),
    )
