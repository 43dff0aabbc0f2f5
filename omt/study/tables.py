"""A study as tables of answers and of codings."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from omt.files import FORMAT_VERSION
from omt.files.sheet import Sheet
from omt.files.variables import Cell
from omt.messages import verbatim
from omt.scheme import aspects, split_code
from omt.study.columns import CODE_BY, labelled_sheet
from omt.study.records import UNNAMED, CodedAnswer, Coding, Run
from omt.study.store import Store


def _naming(store: Store) -> list[str]:
    contents = store.contents
    known = {
        "id": True,
        "participant": contents.has_participants,
        "wave": contents.has_waves,
        "picture": contents.has_pictures,
    }
    return [name for name, is_known in known.items() if is_known]


class _Coders:
    """The columns that say which human gave which code, where coders have names."""

    def __init__(self, store: Store) -> None:
        self._codings: dict[int, list[Coding]] = defaultdict(list)
        for coding in store.codings():
            if coding.code:
                self._codings[coding.answer].append(coding)
        given = [coding for own in self._codings.values() for coding in own]
        names = {coding.coder for coding in given}
        several = len(names) > 1
        self._names = sorted({c.coder for c in given if c.kind == "code"}) if several else []
        self.any = bool(names)
        self.columns = (
            ["coded_by", *(CODE_BY + n for n in self._names)] if names - {UNNAMED} else []
        )

    def cells(self, answer: CodedAnswer) -> list[Cell]:
        if not self.columns:
            return []
        own = self._codings.get(answer.number, [])
        deciding = [coding for coding in own if coding.kind == "adjudication"] or own
        codes = {coding.coder: coding.code for coding in own if coding.kind == "code"}
        by = ", ".join(sorted(coding.coder for coding in deciding)) if answer.human_code else ""
        return [by, *(codes.get(name, "") for name in self._names)]


@cache
def _parts(code: str, codes: tuple[str, ...]) -> tuple[str, ...]:
    """Motive and level, as far as a model with these codes knows them."""
    known = aspects(codes) if codes else (True, True)
    return tuple(
        part if is_known else "" for part, is_known in zip(split_code(code), known, strict=True)
    )


def _flags(answer: CodedAnswer) -> str:
    return " ".join((*answer.flags, "disputed") if answer.disputed else answer.flags)


def answer_table(store: Store) -> Sheet:
    """A row for each answer, in input order. The rows are read as they are written."""
    naming, contents, coders = _naming(store), store.contents, _Coders(store)
    runs = store.current_runs() or store.runs()[-1:] or [Run("", verbatim(""), ())]
    described = {run.number: str(run.training_data) for run in runs}
    by_number = {run.number: run for run in runs}
    codes = tuple(dict.fromkeys(code for run in runs for code in run.codes))
    # Where the code need not be the likeliest, only this column shows that one was typed over.
    with_models = coders.any or any(run.favours_rare for run in runs)
    results = [
        *(["text"] if contents.has_texts else []),
        *("motive", "level", "code", "confidence", "runner_up", "flag", "source"),
        *(f"p_{code}" for code in codes),
        *("model", "training_data", "format_version"),  # in every row, to survive any sorting
        *(["model_code"] if with_models else []),
        *coders.columns,
    ]

    def rows() -> Iterator[list[Cell]]:
        for a in store.answers():
            run = by_number.get(a.run or 0, runs[-1])
            row: list[Cell] = [getattr(a, name) for name in naming]
            for variable in contents.variables:
                row.append(variable.typed(a.kept.get(variable.name, "")))
            if contents.has_texts:
                row.append(a.text)
            row += _parts(a.code, run.codes if a.source == "model" else ())
            row += a.code, a.confidence, a.runner_up, _flags(a), a.source
            row += a.shares if a.codes == codes else map(a.probabilities.get, codes)
            row += run.model, described[run.number], FORMAT_VERSION
            if with_models:
                row += a.model_code, *coders.cells(a)
            yield row

    return labelled_sheet(naming, contents.variables, results, rows())


def coding_table(store: Store) -> Sheet:
    """Everything that humans did, in order."""
    naming, history = _naming(store), store.history()
    standing = {coding.number for coding in store.codings()}
    samples = {sample.number: sample for sample in store.samples()}
    needed = {coding.answer for coding in history}
    names = {
        answer.number: [getattr(answer, name) for name in naming]
        for answer in store.answers()
        if answer.number in needed
    }
    rows: list[list[Cell]] = []
    for c in history:
        sample = samples.get(c.sample or 0)
        drawn = (sample.design, sample.chances.get(c.answer)) if sample else ("", None)
        act = (c.coder, c.kind, c.code, int(c.number in standing), c.note, int(c.blind))
        rows.append([*names[c.answer], *act, c.sample, *drawn, c.time])
    results = ["coder", "action", "given_code", "stands", "note", "blind"]
    return labelled_sheet(naming, (), [*results, "sample", "design", "chance", "time"], rows)
