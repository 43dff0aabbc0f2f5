"""The codes' names and the model's caveats, in both languages."""

import re
from collections.abc import Iterable

from omt.data.corpus import DESCRIPTIONS
from omt.engines.about import LIMITS_OF_USE, NOTICES, notices_for
from omt.findings.wording import Note, verbatim
from omt.scheme import LEVELS, code_name, split_code

_MOTIVES = {"0": "kein Motiv", "A": "Anschluss", "L": "Leistung", "M": "Macht", "F": "Freiheit"}
# Reading aids: translated from the English names, and not checked against the OMT manual.
_CELLS = {
    "A": "Intimität|Geselligkeit|Umgang mit Zurückweisung|Suche nach Sicherheit|Einsamkeit",
    "L": "Flow|Gütemaßstab|Umgang mit Misserfolg|Leistungsdruck|Angst vor Misserfolg",
    "M": "prosoziale Führung|Einfluss|Selbstbehauptung|Dominanz, gehemmte Macht|Ohnmacht",
    "F": "Freude am Selbst|Lob und Beachtung|Selbstwachstum|Selbstschutz|Angst vor Entwertung",
}
_DIRECTIONS = {"approach": "Annäherung", "avoidance": "Vermeidung"}
_DESCRIPTIONS = {
    "starter": "das Startkorpus: erfundene OMT-Antworten, von einem Sprachmodell geschrieben und "
    "kodiert",
    "germeval": "GermEval 2020, Task 1, Subtask 2: OMT-Antworten, von geschulten Psychologinnen "
    "und Psychologen kodiert",
    "pse": "Sätze aus der Picture Story Exercise, keine OMT-Antworten, von Fachleuten kodiert "
    "(Schönbrodt et al. 2020, doi:10.23668/psycharchives.2738, CC BY 4.0)",
    "table": "eine eigene Tabelle kodierter Antworten",
}
_PHRASES = {
    "; then ": "; danach ",
    "partly model-labelled": "teils von einem Modell kodiert",
    ", pooled with ": ", zusammen mit ",
    r" \((\d+) rows\)": r" (\1 Zeilen)",
    r", with (\d+) rows of ": r", darunter \1 Zeilen aus dieser Quelle: ",
    "data that the model folder does not record": "Daten, die der Modellordner nicht nennt",
    r"(\d+) of its (\d+) rows model-labelled": r"\1 ihrer \2 Zeilen von einem Modell kodiert",
}
_NOTICES = {
    "starter": "Dieses Modell hat aus dem Startkorpus gelernt, das ein Sprachmodell geschrieben "
    "und kodiert hat. Es ist eine Demonstration, kein validiertes Instrument.",
    "pse": "Dieses Modell hat aus Sätzen der Picture Story Exercise gelernt. Seine Werte dort "
    "sagen nichts über seine Genauigkeit bei OMT-Antworten.",
}
_LIMITS = (
    "Nur für Forschung an Gruppen. Nicht für Personalauswahl, Zulassung, Diagnostik oder andere "
    "Entscheidungen über eine Person. Es misst nichts zur psychischen Gesundheit.",
    "Prüfen Sie das Modell vor einer Veröffentlichung an einer von Menschen kodierten "
    "Zufallsstichprobe Ihrer eigenen Antworten.",
    "Der Schreibstil beeinflusst das Modell. Wer Dialekt oder in einer Zweitsprache schreibt, "
    "wird womöglich schlechter kodiert.",
    "Werte für identifizierbare Personen sind Profiling im Sinne der DSGVO, und die "
    "KI-Verordnung der EU zählt Anwendungen in Bildung und Beschäftigung als hochriskant.",
)


def _both(english: str, german: str) -> Note:
    return Note("{english}", "{german}", english=english, german=german)


LIMITS = [_both(*pair) for pair in zip(LIMITS_OF_USE, _LIMITS, strict=True)]


def name_of(code: str) -> Note:
    """For a label, or a column of the person scores such as level_1 or approach_A."""
    kind, _, label = code.rpartition("_")
    if kind in _DIRECTIONS:
        return _both(f"{code_name(label)}: {kind}", f"{_MOTIVES[label]}: {_DIRECTIONS[kind]}")
    motive, level = split_code(label)
    if motive in _CELLS and level in LEVELS[1:]:
        cell = _CELLS[motive].split("|")[int(level) - 1]
        return _both(code_name(label), f"{_MOTIVES[motive]}: {cell}")
    return _both(code_name(label), _MOTIVES.get(motive) or f"Ebene {level}")


def training_data(description: str) -> Note:
    german = description
    for kind, translation in _DESCRIPTIONS.items():
        german = german.replace(DESCRIPTIONS[kind], translation)
    for pattern, translation in _PHRASES.items():
        german = re.sub(pattern, translation, german)
    return _both(description, german)


def notices(descriptions: Iterable[str]) -> list[Note]:
    """The warnings that go with these training data."""
    german = {NOTICES[kind]: text for kind, text in _NOTICES.items()}
    return [
        _both(notice, german[notice]) if notice in german else verbatim(notice)
        for notice in notices_for(descriptions)
    ]
