"""Labelled rows, and seeded splits that keep each participant on one side."""

import hashlib
import json
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from omt.errors import OmtError
from omt.messages import Message
from omt.scheme import is_stray

SPLITS = ("train", "dev", "test")
DEFAULT_SEED = 42
_SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    "test": "test",
}
_LONGEST_BY_CHANCE = 30  # characters; two people may give a shorter answer under one id
_SPLIT_FOLDS = 7  # one fold for dev, one for test


class Row(NamedTuple):
    id: str
    text: str
    label: str
    group: str = ""  # the participant
    split: str = ""
    shares: tuple[tuple[str, float], ...] = ()  # a soft label; `label` has the largest share


@dataclass(frozen=True)
class Corpus:
    kind: str  # starter, germeval, pse, table or pooled
    description: Message  # goes into cards, so it holds neither answers nor paths
    rows: list[Row]
    notes: list[Message] = field(default_factory=list)  # what was dropped or repaired
    sources: Sequence["Corpus"] = ()  # of a pooled one
    has_model_labels: bool = False  # a table or study held a model's own codes
    other_kinds: tuple[str, ...] = ()  # whose rows are among its own

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.kind, *self.other_kinds)))

    @property
    def digest(self) -> str:
        """SHA-256 of the content, the same however the file was saved or sorted."""
        content = sorted((r.text, r.label, r.group, r.split, *r.shares) for r in self.rows)
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()

    def part(self, split: str) -> list[Row]:
        return [row for row in self.rows if row.split == split]

    def with_splits(self, seed: int = DEFAULT_SEED) -> "Corpus":
        """This corpus with train and dev rows, and test rows unless its own split has none."""
        given = {row.split for row in self.rows}
        if "" in given and len(given) > 1:  # pooled from sources with and without splits
            drawn = replace(self, rows=self.part("")).with_splits(seed).rows
            return replace(self, rows=[*(row for row in self.rows if row.split), *drawn])
        if {"train", "dev"} <= given:
            return self
        if "train" in given:
            train, dev = hold_out(self.part("train"), seed)
            rows = [*train, *(row._replace(split="dev") for row in dev), *self.part("test")]
        elif given == {""}:
            folds = assign_folds(self.rows, min(_SPLIT_FOLDS, max(3, _units(self.rows))), seed)
            rows = [
                row._replace(split={0: "test", 1: "dev"}.get(fold, "train"))
                for row, fold in zip(self.rows, folds, strict=True)
            ]
        else:
            raise OmtError("No row has the split 'train'.", "Mark some, or remove that column.")
        return replace(self, rows=rows)


def split_named(name: str) -> str:
    if name.lower() not in _SPLIT_NAMES:
        raise OmtError(
            "The split {name!r} is unknown.", "Write train, dev or test.", name=name[:20]
        )
    return _SPLIT_NAMES[name.lower()]


def pooled(sources: Sequence[Corpus]) -> Corpus:
    """One corpus of several. Two sources' participant 7 are two people."""
    if len(sources) == 1:
        return sources[0]
    marks = [source.digest[:8] for source in sources]
    if len(set(marks)) < len(marks):
        raise OmtError("Two of the sources hold the same rows.", "Give each only once.")
    answers = Counter(key for source in sources for key in {(r.id, r.text) for r in source.rows})
    shared = sum(
        count > 1 and len(text) > _LONGEST_BY_CHANCE for (_, text), count in answers.items()
    )
    if shared > 2:
        raise OmtError(
            "The sources share {n} answers, whose writers would count twice.",
            "Give each answer once. Put two coders' codes into one study.",
            n=shared,
        )
    rows = [
        row._replace(group=row.group and f"{mark}/{row.group}")
        for mark, source in sorted(zip(marks, sources, strict=True))
        for row in source.rows
    ]
    first, *others = (
        Message("{data} ({n:d} rows)", data=s.description, n=len(s.rows)) for s in sources
    )
    return Corpus(
        "pooled",
        Message("{first}, pooled with {others}", first=first, others=others),
        rows,
        sources=sources,
        has_model_labels=any(source.has_model_labels for source in sources),
        other_kinds=tuple(kind for source in sources for kind in source.kinds),
    )


def learnable(rows: Sequence[Row]) -> list[Row]:
    """Rows with a possible label. GermEval's stray pairs are scored, but not learnt."""
    return [row for row in rows if row.label and not is_stray(row.label)]


def _unit(row: Row) -> str:
    # With no participant, at least copies of one answer stay together.
    return f"group {row.group}" if row.group else f"text {row.text}"


def _units(rows: Sequence[Row]) -> int:
    return len({_unit(row) for row in rows})


def assign_folds(rows: Sequence[Row], folds: int, seed: int) -> list[int]:
    """A stratified fold number for each row, whatever the order of the rows."""
    grouped = any(row.group for row in rows)
    if _units(rows) < folds:
        what = Message("participants") if grouped else Message("different answers")
        raise OmtError(
            "Too few {what} to split {folds} ways: {n}.",
            "Add more data.",
            what=what,
            folds=folds,
            n=_units(rows),
        )
    units = [hashlib.sha256(f"{seed} {_unit(row)}".encode()).hexdigest() for row in rows]
    labels = [row.label for row in rows]
    if grouped:
        stratified = _stratified_groups(labels, units, folds)
        if len(set(stratified)) == folds:
            return stratified
    fold_of: dict[str, int] = {}
    for _, unit in sorted(zip(labels, units, strict=True)):
        fold_of.setdefault(unit, len(fold_of) % folds)
    return [fold_of[unit] for unit in units]


def _stratified_groups(labels: list[str], units: list[str], folds: int) -> list[int]:
    from sklearn.model_selection import StratifiedGroupKFold

    assigned = [0] * len(labels)
    if max(map(labels.count, set(labels))) < folds:
        return assigned
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for fold, (_, held) in enumerate(StratifiedGroupKFold(folds).split(labels, labels, units)):
            for index in held:
                assigned[index] = fold
    return assigned


def hold_out(rows: Sequence[Row], seed: int) -> tuple[list[Row], list[Row]]:
    """Split training rows into those to learn from and those to stop early on."""
    folds = assign_folds(rows, min(_SPLIT_FOLDS, max(2, _units(rows))), seed)
    pairs = list(zip(rows, folds, strict=True))
    return [row for row, fold in pairs if fold], [row for row, fold in pairs if not fold]
