"""`omt plan`: how many answers to code for a wanted margin of error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from omt.corpus import DEFAULT_SEED
from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.findings import variables
from omt.findings.estimates import main_codes
from omt.findings.evidence import Evidence, needed_for, targets_of
from omt.findings.stats.planning import margin_of_error, sample_size
from omt.findings.stats.ppi import tuned_power
from omt.findings.validation import Validation, progress, union, validate
from omt.messages import Message, Remedy
from omt.scheme import CODES
from omt.study.store import Store

USUAL_MARGIN = 0.03
_FEWEST_TO_LEARN_FROM = 50  # a smaller sample says too little about the variance
_ASSUMED_RATE = 0.25  # at least, since a model may find far too little of a motive


class Need(NamedTuple):
    code: str
    size: int
    without_model: int
    margin_now: float | None


@dataclass(frozen=True)
class Plan:
    size: int  # of the whole random sample
    more: int  # than are coded
    rows: list[Need]
    notes: list[Message]

    def sheet(self) -> Sheet:
        return Sheet(Need._fields, self.rows)


def _variances(evidence: Evidence, code: str, validation: Validation) -> tuple[float, float]:
    """Of one answer's count, with the model's help and without."""
    drawn = validation.sampled & validation.design.coded
    if drawn.sum() < _FEWEST_TO_LEARN_FROM:
        rate = float(np.clip(evidence.guessed(code).mean(), _ASSUMED_RATE, 0.5))
        return rate * (1 - rate), rate * (1 - rate)
    outcomes, predictions = evidence.outcomes(code), evidence.predictions(code)
    power = tuned_power(outcomes, predictions, validation.design) * validation.uses_model
    surprise = 1 / drawn.sum()  # the one that the intervals allow for
    helped, alone = (outcomes - power * predictions)[drawn].var(), outcomes[drawn].var()
    return float(helped + surprise), float(alone + surprise)


def _spread(evidence: Evidence, by: Sequence[str]) -> float:
    """How many times a rate's variance the difference of the two smallest groups has."""
    groups = variables.chosen(evidence, by, ())[0] if by else []
    shares = [sorted(cell.mean() for cell in values.groups.values())[:2] for values in groups]
    return float(max((1 / one + 1 / other for one, other in shares), default=1))


def plan(store: Store, margin: float = USUAL_MARGIN, by: Sequence[str] = ()) -> Plan:
    """For each motive's rate in this study; with `by`, for the difference between groups."""
    if not 0 < margin < 0.5:
        raise OmtError(
            "The margin is a share, so {margin:g} will not do.",
            "For 3 points, give 0.03.",
            margin=margin,
        )
    evidence = Evidence(store)
    if not evidence.size:
        raise OmtError(
            "{study} has no answer to draw.", "Check the answer columns.", study=store.name
        )
    spread, total = _spread(evidence, by), evidence.size
    codes = main_codes(targets_of([*evidence.guesses.names, *evidence.human_labels] or CODES))
    validation = validate(evidence, evidence.coded_for(needed_for(codes[0])))
    drawn = progress(evidence, evidence.coded_for(), evidence.samples)
    drawn = [each for each in drawn if each.sample.design == "random" and each.is_complete]
    done = total if validation.kind == "all" else int(union(evidence, drawn).sum())
    rows = []
    for code in codes:
        helped, alone = (spread * each for each in _variances(evidence, code, validation))
        now = margin_of_error(done, helped, total) if done else None
        with_model, without = (sample_size(margin, each, total) for each in (helped, alone))
        rows.append(Need(code, with_model, without, now))
    size = max(row.size for row in rows)
    seeds = [each.sample.seed for each in drawn]
    seed = f" --seed {seeds[-1]}" if seeds and seeds[-1] not in (None, DEFAULT_SEED) else ""
    advice = Message(
        "For a margin of {margin:g} on {what}, code a random sample of {size} of the {total} "
        "answers, {more} more than now.",
        Remedy("Draw it with omt review {option}.", "Draw it under “Human coding”."),
        margin=margin,
        what=Message("each group difference") if by else Message("each rate"),
        size=size,
        total=total,
        more=size - done,
        option=f"--sample {size}{seed}",
    )
    if size <= done:
        advice = Message("The sample is large enough.")
    basis = Message("The sizes follow from the sample so far.")
    if validation.coded < _FEWEST_TO_LEARN_FROM and size > done:
        basis = Message(
            "The sizes assume rates of {rate:.0%} or more, and no help from the model. Plan again "
            "after the first 100 answers.",
            rate=_ASSUMED_RATE,
        )
    scope = Message(
        "The margin is for this study's answers. What doubt remains about a population shrinks "
        "only with more participants."
    )
    return Plan(size, max(0, size - done), rows, [advice, basis, scope])
