"""A study as a table of answers."""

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
from omt.study.variables import typed_values


def naming(store: Store) -> list[str]:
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
        for coding in store.log.standing():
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
    derived = ["disputed"] * answer.disputed + ["excluded"] * bool(answer.excluded)
    return " ".join((*answer.flags, *derived))


def answer_table(store: Store) -> Sheet:
    """A row for each answer, in input order. The rows are read as they are written."""
    names, contents, coders = naming(store), store.contents, _Coders(store)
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
    excludes = any(own.rule or own.decision for own in store.participations())
    results += ["excluded"] * excludes

    def rows() -> Iterator[list[Cell]]:
        answers = store.answers()
        kept = [typed_values(variable, answers) for variable in contents.variables]
        for a, *values in zip(answers, *kept, strict=True):
            run = by_number.get(a.run or 0, runs[-1])
            row: list[Cell] = [getattr(a, name) for name in names]
            row += values
            if contents.has_texts:
                row.append(a.text)
            row += _parts(a.code, run.codes if a.source == "model" else ())
            row += a.code, a.confidence, a.runner_up, _flags(a), a.source
            row += a.shares if a.codes == codes else map(a.probabilities.get, codes)
            row += run.model, described[run.number], FORMAT_VERSION
            if with_models:
                row += a.model_code, *coders.cells(a)
            yield [*row, a.excluded] if excludes else row

    return labelled_sheet(names, contents.variables, results, rows())
