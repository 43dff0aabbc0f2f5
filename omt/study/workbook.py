"""The review workbook: sheets for a coder to fill in, and a hidden one on how they were drawn."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import cast, get_args

from omt.errors import OmtError
from omt.files import FORMAT_VERSION, atomic_file
from omt.files.sheet import Sheet
from omt.files.tables import check_capacity, fill_worksheet
from omt.files.variables import Cell
from omt.messages import Language, Message
from omt.scheme import CODES, codes_for, name_of
from omt.study.columns import SUGGESTED
from omt.study.matching import Matcher, fingerprint, text_key
from omt.study.records import UNNAMED, CodedAnswer, Design, Sample
from omt.study.sampling import population
from omt.study.store import Store
from omt.survey.cells.table import Table

BLIND, DOUBTFUL, DISPUTED = "blind", "doubtful", "disputed"  # the sheets to fill in
GIVEN = "coders_gave"  # the disputed sheet's column for the codes to choose between
_DRAWN = ["design", "answer", "digest", "chance", "population", "last_answer", "seed", "for_coder"]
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
        book.set_custom_property("format_version", FORMAT_VERSION)
        for name, sheet in sheets.items():
            page = fill_worksheet(book, name, sheet)
            dropdown = {"validate": "list", "source": list(choices)}
            page.data_validation(1, 2, max(1, sizes[name]), 2, dropdown)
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


def _once(answers: Iterable[CodedAnswer]) -> Iterator[CodedAnswer]:
    """Rows that repeat an id and its text are coded together."""
    seen = set()
    for answer in answers:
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
) -> dict[str, int]:
    """Returns each sheet's number of answers. No doubtful answer is shown that is coded blind."""
    blind = blind or replace(doubtful, chances={})
    check_capacity(path, len(blind.chances) + len(doubtful.chances))
    name, codings = store.spelling(coder or UNNAMED), [c for c in store.codings() if c.code]
    left_out = {n for sample in store.samples() if sample.is_random for n in sample.chances}
    left_out |= {c.answer for c in codings if not coder or c.coder == name}
    unsure = _once(store.listed(n for n in doubtful.chances if n not in left_out))
    # Of a sample that has grown, she gets the new answers.
    done = {c.answer for c in codings if c.blind and c.coder == name}
    unseen = _once(store.listed([n for n in blind.chances if n not in done] or blind.chances))
    hints = [
        (a.id, a.text, "", a.model_code, a.confidence, a.runner_up, " ".join(a.flags))
        for a in unsure
    ]
    sheets = {
        DOUBTFUL: Sheet(
            ["id", "text", "code", SUGGESTED, "confidence", "runner_up", "flag"], hints
        ),
        BLIND: Sheet(["id", "text", "code"], [(a.id, a.text, "") for a in unseen]),
    }
    drawn = chain.from_iterable(_design_rows(store, sample, coder) for sample in (blind, doubtful))
    return _write(path, store, sheets, Sheet(_DRAWN, drawn), language)


def _design_rows(store: Store, sample: Sample, coder: str) -> Iterator[Sequence[Cell]]:
    for answer in _once(store.listed(sample.chances)):
        own = (answer.id, fingerprint(answer.text), sample.chances[answer.number])
        yield sample.design, *own, sample.population, sample.last_answer, sample.seed, coder


def write_disputes(
    path: Path, store: Store, coder: str = "", language: Language = "en"
) -> dict[str, int]:
    given = defaultdict(list)
    for coding in store.codings():
        if coding.code:
            given[coding.answer].append(f"{coding.coder}: {coding.code}")
    disputed = _once(answer for answer in store.answers() if answer.disputed)
    rows = [(a.id, a.text, "", ", ".join(given[a.number])) for a in disputed]
    sheets = {DISPUTED: Sheet(["id", "text", "code", GIVEN], rows)}
    return _write(
        path, store, sheets, Sheet(_DRAWN, [[*[""] * (len(_DRAWN) - 1), coder]]), language
    )


def is_design(table: Table) -> bool:
    return table.columns[: len(_DRAWN)] == _DRAWN


def read_design(table: Table, store: Store, matcher: Matcher) -> tuple[list[Sample], str]:
    """The samples as they were drawn, whatever became of their sheets; and whom they were for."""
    samples: dict[str, Sample] = {}
    coder = ""
    for number, cells in table.rows():
        design, answer, digest, chance, size, last, seed, coder = cells[: len(_DRAWN)]
        if not design:
            continue
        try:
            if design not in get_args(Design) or not 0 < float(chance) <= 1:
                raise ValueError
            drawn = Sample(
                cast(Design, design), {}, int(size), int(last), int(seed) if seed else None
            )
        except ValueError:
            raise table.error(
                number,
                "The hidden sheet 'design' was changed.",
                "Restore it, or delete that sheet.",
            ) from None
        found = matcher.with_text(answer, digest)
        chances = samples.setdefault(design, drawn).chances
        if found and found[0] not in chances:
            chances.update(dict.fromkeys(found, float(chance)))
    kept = [sample for sample in samples.values() if sample.chances]
    if any(sample.last_answer > store.size for sample in kept):  # rows have left the table since
        remaining = sum(1 for _ in population(store))
        kept = [replace(s, population=remaining, last_answer=store.size) for s in kept]
    return kept, coder
