"""Widen the intervals of an analysis of person scores, for the answers that coders skipped."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from omt.findings.descriptives import Description
from omt.findings.person_data import PersonData
from omt.findings.regression import Regression
from omt.findings.stats.resampling import Inference

Analysis = TypeVar("Analysis", bound=Regression | Description)


def _widest(alike: Sequence[Inference | None]) -> Inference | None:
    """The first, with an interval that spans them all."""
    if not (own := alike[0]) or own.low is None:
        return own
    found: list[Any] = [each for each in alike if each and each.low is not None]
    own = own._replace(low=min(f.low for f in found), high=max(f.high for f in found))
    if own.p is None:
        return own
    has_one_sign = len({each.estimate > 0 for each in found}) == 1
    return own._replace(p=max(each.p for each in found) if has_one_sign else 1.0)


def allowing_for_skips(
    analyse: Callable[[PersonData], Analysis], data: PersonData, names: Sequence[str]
) -> Analysis:
    """Coders skip a kind of answer. So the intervals hold whichever one code those all have."""
    found, scores = analyse(data), [name for name in names if name in data.human]
    if not scores or not data.if_skipped:
        return found
    distinct = {own[scores].to_numpy().tobytes(): own for own in data.if_skipped}
    variants = [replace(data, human=human) for human in distinct.values()]
    listed = "terms" if isinstance(found, Regression) else "figures"
    runs: list[list[Any]] = [getattr(run, listed) for run in (found, *map(analyse, variants))]
    figures = []
    for alike in zip(*runs, strict=True):
        sides = [name for name in ("result", "human", "standardised") if hasattr(alike[0], name)]
        wide = {name: _widest([getattr(each, name) for each in alike]) for name in sides}
        figures.append(alike[0]._replace(**wide))
    return replace(found, **{listed: figures})  # type: ignore[arg-type]
