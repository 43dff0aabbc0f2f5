"""The figures that a study's waves and variables call for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from omt.findings.evidence import Evidence
from omt.findings.variables import Values
from omt.messages import Message, verbatim

Quantity = Literal[
    "rate", "mean", "difference", "change", "change_difference", "slope", "correlation"
]

_ALL_PAIRS = 4  # of more groups or waves, each is compared with the first only
_TITLES = {
    "rate": Message("Share of all answers"),
    "mean": Message("Share of answers"),
    "difference": Message("Difference"),
    "change": Message("Change"),
    "change_difference": Message("Difference in change"),
    "slope": Message("Slope"),
    "correlation": Message("Correlation"),
}


class Topic(NamedTuple):
    """What a figure is about, apart from its code."""

    quantity: Quantity
    variable: str = ""
    group: str = ""
    reference: str = ""  # the group that is subtracted
    wave: str = ""
    baseline: str = ""  # the wave that is subtracted
    label: str = ""  # the variable's

    @property
    def title(self) -> Message:
        groups = " \u2212 ".join(filter(None, (self.group, self.reference)))
        waves = " \u2212 ".join(filter(None, (self.wave, self.baseline)))
        parts = [_TITLES[self.quantity]]
        if self.variable:
            parts.append(verbatim(": ".join(filter(None, (self.label or self.variable, groups)))))
        if waves:
            parts.append(Message("wave {waves}", waves=waves))
        return Message("{names:, }", names=parts)


@dataclass(frozen=True)
class Question:
    """The signed sum of the cells' means; or with `values`, their slope or correlation."""

    topic: Topic
    cells: list[np.ndarray]
    signs: list[int] = field(default_factory=lambda: [1])
    values: np.ndarray | None = None


def _pairs(names: Sequence[str]) -> list[tuple[str, str]]:
    pairs = list(combinations(names, 2))
    return pairs if len(names) <= _ALL_PAIRS else pairs[: len(names) - 1]


def _changes(evidence: Evidence, within: np.ndarray) -> Iterator[tuple[str, str, list[np.ndarray]]]:
    """For two waves, the later and the earlier answers of the people who took part in both."""
    for baseline, wave in _pairs(evidence.wave_names):
        cells = [within & evidence.waves.equals(name) for name in (wave, baseline)]
        both = np.isin(evidence.people, np.intersect1d(*(evidence.people[c] for c in cells)))
        if both.any():
            yield wave, baseline, [cell & both for cell in cells]


def _by_groups(
    evidence: Evidence, values: Values, spans: dict[str, np.ndarray]
) -> Iterator[Question]:
    name, groups = values.name, values.groups
    for wave, span in spans.items():
        for group, cell in groups.items():
            yield Question(Topic("mean", name, group, wave=wave), [cell & span])
        for reference, group in _pairs(list(groups)):
            cells = [groups[group] & span, groups[reference] & span]
            yield Question(Topic("difference", name, group, reference, wave), cells, [1, -1])
    changes = {}
    for group, cell in groups.items():
        for wave, baseline, cells in _changes(evidence, cell):
            changes[group, wave, baseline] = cells
            yield Question(Topic("change", name, group, "", wave, baseline), cells, [1, -1])
    for reference, group in _pairs(list(groups)):
        for baseline, wave in _pairs(evidence.wave_names):
            own, other = (changes.get((g, wave, baseline)) for g in (group, reference))
            if own and other:
                topic = Topic("change_difference", name, group, reference, wave, baseline)
                yield Question(topic, own + other, [1, -1, -1, 1])


def _questions(
    evidence: Evidence, groups: Sequence[Values], measures: Sequence[Values]
) -> Iterator[Question]:
    everything = np.ones(evidence.size, bool)
    waves = evidence.wave_names if evidence.wave_names[1:] else []
    spans = {"": everything, **{wave: evidence.waves.equals(wave) for wave in waves}}
    yield Question(Topic("rate"), [everything])
    for wave in waves:
        yield Question(Topic("mean", wave=wave), [spans[wave]])
    for wave, baseline, cells in _changes(evidence, everything):
        yield Question(Topic("change", wave=wave, baseline=baseline), cells, [1, -1])
    for values in groups:
        yield from (q for q in _by_groups(evidence, values, spans) if all(map(np.any, q.cells)))
    for values in measures:
        numbers = values.numbers
        for wave, span in spans.items():
            cells = [span & ~np.isnan(numbers)]
            if len(np.unique(numbers[cells[0]])) < 2:
                continue
            yield Question(Topic("slope", values.name, wave=wave), cells, values=numbers)
            if evidence.contents.has_participants and (wave or not waves):
                yield Question(Topic("correlation", values.name, wave=wave), cells, values=numbers)


def questions(
    evidence: Evidence, groups: Sequence[Values], measures: Sequence[Values]
) -> Iterator[Question]:
    labels = {values.name: values.variable.label[:60] for values in (*groups, *measures)}
    for own in _questions(evidence, groups, measures):
        yield replace(own, topic=own.topic._replace(label=labels.get(own.topic.variable, "")))
