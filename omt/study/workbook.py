"""The review workbook: sheets for a coder to fill in, and a hidden one on how they were drawn."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast, get_args
from zipfile import BadZipFile, ZipFile

from omt.errors import OmtError
from omt.files import atomic_file
from omt.files.sheet import Sheet
from omt.files.tables import check_capacity, fill_worksheet
from omt.files.variables import Cell
from omt.messages import Language, Message
from omt.scheme import CODES, codes_for, name_of
from omt.study.columns import SUGGESTED
from omt.study.log import stamp
from omt.study.matching import Matcher, fingerprint, text_key
from omt.study.records import UNNAMED, CodedAnswer, Design, Sample
from omt.study.sampling import restored
from omt.study.store import Store
from omt.survey.cells.table import Table

WORKBOOK_FORMAT = 2
BLIND, DOUBTFUL, DISPUTED = "blind", "doubtful", "disputed"  # the sheets to fill in
GIVEN = "coders_gave"  # the disputed sheet's column for the codes to choose between
_DRAWN = ["design", "answer", "digest", "chance", "population", "last_answer", "seed", "for_coder"]
_ISSUED = ["issued", "suggestions"]  # which study and when; and whether it shows the model's codes
_TASK = Message(
    "Choose a code in the column 'code'. Rows that you leave empty keep the model's code. If the "
    "model gave none, their writers have no scores."
)
_GUIDE = {
    BLIND: Message(
        "a random sample without the model's codes. Code all of it, or it is no longer random."
    ),
    DOUBTFUL: Message("the answers that the model is least sure of. Code as many as you can."),
    DISPUTED: Message("the answers that the coders disagree on. Your code settles it."),
}
_ADVICE = (
    Message(
        "You may sort and filter, and write notes in a free column. Leave 'id' and 'text' as they "
        "are."
    ),
    Message("The names below are reading aids, and were not checked against the OMT manual."),
)


def _write(
    path: Path, store: Store, sheets: dict[str, Sheet], drawn: Sheet, language: Language
) -> dict[str, int]:
    """Returns each sheet's number of answers."""
    import xlsxwriter

    seen = codes_for(store.labels("final") or CODES)
    choices = CODES if set(seen) <= set(CODES) else seen
    sizes = {name: len(list(sheet.rows)) for name, sheet in sheets.items()}
    options = {"constant_memory": True}
    with atomic_file(path) as scratch, xlsxwriter.Workbook(scratch, options) as book:
        book.set_custom_property("format_version", WORKBOOK_FORMAT)
        for name, sheet in sheets.items():
            page = fill_worksheet(book, name, sheet)
            dropdown = {"validate": "list", "source": list(choices)}
            page.data_validation(1, 2, max(1, sizes[name]), 2, dropdown)
            if sizes[name]:  # the blind sheet comes last, and is to be coded first
                page.activate()
        uses = [
            Message("Sheet '{name}': {use}", name=name, use=use)
            for name, use in _GUIDE.items()
            if name in sheets
        ]
        names = [f"{code}  {name_of(code).text(language)}" for code in choices]
        guide = [line.text(language) for line in (_TASK, *uses, *_ADVICE)]
        book.add_worksheet("guide").write_column(0, 0, [*guide, "", *names])
        fill_worksheet(book, "design", drawn).hide()
    return sizes


def _once(answers: Iterable[CodedAnswer], excluded: bool = False) -> Iterator[CodedAnswer]:
    """Rows that repeat an id and its text are coded together."""
    seen = set()
    for answer in (answer for answer in answers if excluded or not answer.excluded):
        if (key := (answer.id, text_key(answer.text))) not in seen:
            seen.add(key)
            yield answer


def check_workbook(path: Path, store: Store) -> None:
    if path.suffix.lower() != ".xlsx":
        raise OmtError("{path}: the review workbook's name must end in .xlsx.", path=path)
    if not store.contents.has_texts:
        raise OmtError(
            "{study} has no column 'text', so there is nothing to code.", study=store.name
        )


def write_review(
    path: Path,
    store: Store,
    blind: Sample | None,
    doubtful: Sample,
    coder: str = "",
    language: Language = "en",
    suggestions: bool = False,
) -> dict[str, int]:
    """Returns each sheet's number of answers. No doubtful answer is shown that is coded blind."""
    blind = blind or replace(doubtful, chances={})
    check_capacity(path, len(blind.chances) + len(doubtful.chances))
    name, codings = (
        store.log.spelling(coder or UNNAMED),
        [c for c in store.log.standing() if c.code],
    )
    left_out = {n for sample in store.samples() if sample.is_random for n in sample.chances}
    left_out |= {c.answer for c in codings if not coder or c.coder == name}
    unsure = list(_once(store.listed(n for n in doubtful.chances if n not in left_out)))
    # Of a sample that has grown, she gets the new answers.
    done = {c.answer for c in codings if c.kind == "code" and c.coder == name}
    unseen = _once(store.listed([n for n in blind.chances if n not in done] or blind.chances))
    sheets = {DOUBTFUL: _plain(unsure), BLIND: _plain(unseen)}
    if suggestions:
        store.log.expose(
            coder, (a.number for a in unsure), "seen" if coder else "possible", humans=False
        )
        sheets[DOUBTFUL] = Sheet(
            ["id", "text", "code", SUGGESTED, "confidence", "runner_up", "flag"],
            [
                (a.id, a.text, "", a.model_code, a.confidence, a.runner_up, " ".join(a.flags))
                for a in unsure
            ],
        )
    drawn = chain.from_iterable(_design_rows(store, sample) for sample in (blind, doubtful))
    return _write(path, store, sheets, _design(store, drawn, coder, suggestions), language)


def _plain(answers: Iterable[CodedAnswer]) -> Sheet:
    return Sheet(["id", "text", "code"], [(a.id, a.text, "") for a in answers])


def _design(store: Store, rows: Iterable[Sequence[Cell]], coder: str, suggestions: bool) -> Sheet:
    issued = coder, f"{store.contents.identity} {stamp()}", int(suggestions)
    return Sheet([*_DRAWN, *_ISSUED], [(*row, *issued) for row in list(rows) or [[""] * 7]])


def _design_rows(store: Store, sample: Sample) -> Iterator[Sequence[Cell]]:
    frame = len(sample.frame), max(sample.frame, default=0)
    for answer in _once(store.listed(sample.chances), excluded=True):
        own = (answer.id, fingerprint(answer.text), sample.chances[answer.number])
        yield sample.design, *own, *frame, sample.seed


def write_disputes(
    path: Path, store: Store, coder: str = "", language: Language = "en"
) -> dict[str, int]:
    given = defaultdict(list)
    for coding in store.log.standing():
        if coding.code:
            given[coding.answer].append(f"{coding.coder}: {coding.code}")
    disputed = list(_once(answer for answer in store.answers() if answer.disputed))
    rows = [(a.id, a.text, "", ", ".join(given[a.number])) for a in disputed]
    sheets = {DISPUTED: Sheet(["id", "text", "code", GIVEN], rows)}
    store.log.expose(coder, (answer.number for answer in disputed), models=False)
    return _write(path, store, sheets, _design(store, (), coder, False), language)


def is_review_sheet(table: Table) -> bool:
    return table.sheet in (BLIND, DOUBTFUL, DISPUTED) and table.columns[:2] == ["id", "text"]


def is_design(table: Table) -> bool:
    return table.columns[: len(_DRAWN)] == _DRAWN


class Issue(NamedTuple):
    """What a workbook's hidden sheet says."""

    samples: list[Sample]  # as they were drawn, whatever became of their sheets
    coder: str = ""  # whom it was for
    identity: str = ""  # the same in all its copies
    suggestions: bool = False  # the model's codes stood beside the answers that are not random


def read_design(table: Table, store: Store, matcher: Matcher) -> Issue:
    """Samples that the study lacks are added. In format 1, there were always suggestions."""
    samples: dict[str, tuple[Sample, int, int]] = {}
    coder, issued, suggestions, digests = "", "", "1", []
    for number, cells in table.rows():
        design, answer, digest, chance, size, last, seed, coder = cells[: len(_DRAWN)]
        if table.columns[len(_DRAWN) :][:2] == _ISSUED:
            issued, suggestions = cells[len(_DRAWN) :][:2]
        digests.append(digest)
        if not design:
            continue
        try:
            if design not in get_args(Design) or not 0 < float(chance) <= 1:
                raise ValueError
            drawn = Sample(cast(Design, design), {}, frozenset(), int(seed) if seed else None)
            chances = samples.setdefault(design, (drawn, int(size), int(last)))[0].chances
        except ValueError:
            raise table.error(
                number,
                "The hidden sheet 'design' was changed.",
                "Restore it, or delete that sheet.",
            ) from None
        found = matcher.by_id(answer, digest)
        if found and found[0] not in chances:
            chances.update(dict.fromkeys(found, float(chance)))
    kept = [restored(store, *drawn) for drawn in samples.values() if drawn[0].chances]
    return Issue(kept, coder, issued or " ".join([coder, *digests, "."]), suggestions == "1")


def saved_at(path: Path) -> str:
    """When a workbook was last saved. Copying changes a file's time, but not the one inside it."""
    from openpyxl.packaging.core import DocumentProperties
    from openpyxl.xml.functions import fromstring

    changed = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    with suppress(KeyError, ValueError, SyntaxError, BadZipFile), ZipFile(path) as book:
        core = DocumentProperties.from_tree(fromstring(book.read("docProps/core.xml")))
        inside = core.modified.replace(tzinfo=UTC)
        # The one inside has whole seconds, and a program that edits the file may not set it.
        if core.modified != core.created and changed - inside > timedelta(seconds=2):
            changed = inside
    return min(stamp(changed), stamp())
