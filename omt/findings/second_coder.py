"""A second file of codes: compared with the first, or applied to a copy of it."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from omt.errors import OmtError
from omt.findings import agreement
from omt.findings.agreement import Agreement, StudyAgreement
from omt.findings.evidence import Evidence
from omt.findings.measures import Pair, Person, measure
from omt.findings.wording import Note, verbatim
from omt.io.limits import check_input_file
from omt.io.reading import open_sheets, workbook_sheets
from omt.layouts.answers import some
from omt.layouts.layout import Layout
from omt.study.columns import SUGGESTED
from omt.study.database import is_study_file
from omt.study.matching import Matcher, fingerprint
from omt.study.records import UNNAMED, Sample
from omt.study.review import Applied, apply_codes
from omt.study.sources import Reading, read_source
from omt.study.store import Store
from omt.study.workbook import BLIND, is_design

logger = logging.getLogger(__name__)

_SAME = 0.98  # two coders who agree more often than this are taken to be one


@dataclass
class _Second:
    """The second file's codes, by the first's rows."""

    codes: dict[int, str] = field(default_factory=dict)
    persons: dict[int, Person] = field(default_factory=dict)
    given: Counter[Person] = field(default_factory=Counter)
    seen: set[int] = field(default_factory=set)  # a model gave the code, and had learnt the answer
    samples: list[Sample] = field(default_factory=list)
    humans: list[Agreement] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    unmatched: int = 0
    is_blind: bool = False
    is_reviewed: bool = False


def _blind_sheet(path: Path) -> str | None:
    names = [name for name in workbook_sheets(path) if BLIND in name.casefold()]
    return min(names, key=len, default=None)


def _is_review_workbook(path: Path) -> bool:
    if not workbook_sheets(path):
        return False
    return bool(_blind_sheet(path)) or any(map(is_design, open_sheets(path).values()))


def _read(path: Path, layout: Layout) -> Reading:
    reading = read_source(path, layout, "required")
    if reading.survey.table.find(SUGGESTED) is not None:
        raise OmtError(
            f"{path} gives the doubtful answers, which are no random sample. "
            f"Give the review workbook, with its sample in a sheet called '{BLIND}'."
        )
    return reading


def open_first(path: Path, layout: Layout) -> Store:
    """Of a review workbook only the blind sheet counts: the other showed the model's codes."""
    check_input_file(path)
    if is_study_file(path):
        return Store.open(path)
    sheet = _blind_sheet(path)
    return _read(path, Layout(sheet=sheet) if sheet else layout).stored()


def _same_coder(store: Store, applied: Applied) -> str | None:
    """Who has given the file's codes before, where one of the two went without a name."""
    codes = {coding.answer: coding.code for coding in applied.codings if coding.code}
    coders = {coding.coder for coding in applied.codings}
    same = Counter(c.coder for c in store.codings() if c.code and codes.get(c.answer) == c.code)
    for coder, count in same.most_common(1):
        if len(coders) == 1 and UNNAMED in (coder, *coders) and count >= _SAME * len(codes):
            return None if coder in coders else coder
    return None


def _merged(store: Store, path: Path, coder: str | None = None) -> tuple[Store, Applied]:
    """A copy with the file's codes, in which nobody becomes her own second coder."""
    merged = store.copy()
    applied = apply_codes(merged, path, coder, strict=False)
    if not coder and (known := _same_coder(store, applied)):
        merged.close()
        return _merged(store, path, known)
    return merged, applied


@contextmanager
def with_codes(store: Store, human: Path | None) -> Iterator[Store]:
    """The study as it would be with the codes in `human` applied. Its file is not changed."""
    if not human:
        yield store
        return
    check_input_file(human)
    # Without a model the file is a second coder's, whose codes must not replace the first's.
    is_second = UNNAMED in store.coders() and not store.current_runs()
    merged, applied = _merged(store, human, human.name if is_second else None)
    with closing(merged):
        if not applied.count:
            raise OmtError(f"No id of {human} is in {store.name}. Check their id columns.")
        for note in applied.notes:
            logger.warning(note)
        if lacking := applied.unmatched:
            logger.warning("%s has ids that %s lacks: %s", human, store.name, some(lacking))
        yield merged


def _from_workbook(first: Evidence, path: Path) -> _Second:
    merged, applied = _merged(first.store, path)
    second = _Second(samples=applied.samples, unmatched=len(applied.unmatched), is_blind=True)
    for coding in (coding for coding in applied.codings if coding.code and coding.blind):
        second.codes.update(dict.fromkeys(first.rows([coding.answer]).tolist(), coding.code))
    with closing(merged):
        if first.has_guess.any():
            second.humans = agreement.among_humans(Evidence(merged))
            second.notes = [verbatim(note) for note in applied.notes]
    return second


def _from_table(first: Evidence, path: Path, layout: Layout) -> _Second:
    matcher = Matcher(first.store)
    if is_study_file(path):
        store = Store.open(path)
        matches = [matcher.with_text(a.id, fingerprint(a.text)) for a in store.answers()]
    else:
        reading = _read(path, layout)
        store = reading.stored()
        matches = [matcher.find(reading.survey, row) for row in reading.survey.answers()]
    theirs = Evidence(store)
    persons, codes = agreement.persons(theirs), agreement.references(theirs)
    second = _Second(given=Counter(persons), humans=agreement.among_humans(theirs))
    second.is_reviewed = bool(codes) and theirs.by_model
    for row, code in (codes or agreement.guesses(theirs)).items():
        own = first.rows(numbers := matches[theirs.numbers[row] - 1]).tolist()
        second.unmatched += not numbers
        second.codes.update(dict.fromkeys(own, code))
        second.persons.update(dict.fromkeys(own, persons[row]))
        second.seen.update(own if theirs.seen[row] and not codes else ())
    for sample in theirs.samples:
        chances = {n: chance for old, chance in sample.chances.items() for n in matches[old - 1]}
        second.samples.append(replace(sample, chances=chances))
    store.close()
    return second


def _remarks(second: _Second) -> list[Note]:
    reviewed = Note(
        "The second file's human codes may include doubtful answers, which were not coded blind. "
        "The review workbook gives agreement on its blind sample.",
        "Unter den menschlichen Codes der zweiten Datei können zweifelhafte Antworten sein, die "
        "nicht blind kodiert wurden. Die Arbeitsmappe liefert die Übereinstimmung für ihre blinde "
        "Stichprobe.",
    )
    unmatched = Note(
        "{n} ids of the second file are not in the first.",
        "{n} IDs der zweiten Datei fehlen in der ersten.",
        n=second.unmatched,
    )
    return second.notes + [reviewed] * second.is_reviewed + [unmatched] * bool(second.unmatched)


def compare(store: Store, path: Path, layout: Layout | None = None) -> StudyAgreement:
    """The model's codes in `store`, or else its humans', against those in `path`."""
    check_input_file(path)
    first = Evidence(store)
    is_workbook = not is_study_file(path) and _is_review_workbook(path)
    second = (
        _from_workbook(first, path) if is_workbook else _from_table(first, path, layout or Layout())
    )
    # After a review the table holds the human's code too, which would only agree with itself.
    codes = agreement.guesses(first) or agreement.references(first)
    if not (both := codes.keys() & second.codes.keys()):
        fix = f"Fill in the sheet '{BLIND}'." if is_workbook else "Check their id columns."
        raise OmtError(f"No id has a code in both {store.name} and {path}. {fix}")
    seen = first.seen | first.mask(second.seen)
    foreign = [row for row in second.codes.keys() - both if first.unlearnt[row]]
    chosen = agreement.select(first, both, [*first.samples, *second.samples], seen, foreign)
    if not chosen.rows:
        raise OmtError(str(agreement.all_seen(chosen.seen)))
    persons = agreement.persons(first)
    if not first.contents.has_participants:
        persons = [second.persons.get(row, person) for row, person in enumerate(persons)]
    pairs = [Pair(persons[row], codes[row], second.codes[row]) for row in chosen.rows]
    name = agreement.MODEL if first.by_model else verbatim(Path(store.name).name)
    measures = measure(pairs, Counter(persons) | second.given)
    found = Agreement(name, verbatim(path.name), measures, chosen, second.is_blind)
    humans = second.humans or agreement.among_humans(first)
    return StudyAgreement(found, humans, _remarks(second), second.unmatched, second.is_reviewed)
