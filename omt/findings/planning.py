"""`omt plan`: how many answers to code for a wanted margin of error."""

import math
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
from omt.findings.questions import questions
from omt.findings.stats import ppi
from omt.findings.stats.intervals import quantile
from omt.findings.stats.planning import margin_of_error, sample_size
from omt.findings.validation import TOLERANCE, Validation, progress, redraw, union, validate
from omt.messages import Message, Remedy
from omt.scheme import CODES
from omt.study.store import Store

USUAL_MARGIN = 0.03
_FEWEST_TO_LEARN_FROM = 50  # a smaller sample says too little about the variance
_ASSUMED_RATE = 0.25  # at least, since a model may find far too little of a motive


class Need(NamedTuple):
    code: str
    answers: int
    without_model: int
    margin_now: float | None
    margin_at_best: float  # if humans code everything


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
    power = ppi.tuned_power(outcomes, predictions, validation.design) * validation.uses_model
    surprise = 1 / drawn.sum()  # the one that the intervals allow for
    helped, alone = (outcomes - power * predictions)[drawn].var(), outcomes[drawn].var()
    return float(helped + surprise), float(alone + surprise)


def _differences(evidence: Evidence, by: Sequence[str]) -> list[np.ndarray]:
    """What each answer counts for, in each difference between groups that will be reported."""
    asked = questions(evidence, variables.chosen(evidence, by, ())[0], ()) if by else ()
    return [ppi.means(q.cells, q.signs).weights for q in asked if q.topic.quantity == "difference"]


def _among_people(evidence: Evidence, code: str, weights: np.ndarray, spread: float) -> float:
    """The variance of a difference that is left when humans have coded everything."""
    counts = evidence.guessed(code)
    counts = np.where(evidence.coded_for(needed_for(code)), evidence.outcomes(code), counts)
    sides, independent = np.sign(weights).astype(int) + 1, spread * float(weights @ weights)
    centred = counts - (np.bincount(sides, counts) / np.bincount(sides).clip(1))[sides]
    totals, unclustered = np.bincount(evidence.people, weights * centred), (weights * centred) ** 2
    return independent * max(1.0, float(totals @ totals) / (float(unclustered.sum()) or 1))


def _need(
    evidence: Evidence,
    code: str,
    validation: Validation,
    by: list[np.ndarray],
    margin: float,
    done: int,
) -> Need:
    total, variances = evidence.size, _variances(evidence, code, validation)
    freedom = int(evidence.people.max()) - 1
    widening = quantile(freedom) / quantile(math.inf) if by else 1.0
    parts = [(total * float(w @ w), _among_people(evidence, code, w, variances[1])) for w in by]
    parts = parts or [(1, 0)]

    def reached(size: int, variance: float) -> float:
        return widening * max(
            margin_of_error(size, times * variance, total, floor) for times, floor in parts
        )

    def fewest(variance: float) -> int:
        return max(
            sample_size(margin / widening, times * variance, total, floor) for times, floor in parts
        )

    now = reached(done, variances[0]) if done else None
    return Need(code, fewest(variances[0]), fewest(variances[1]), now, reached(total, 0))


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
    differences, total = _differences(evidence, by), evidence.size
    codes = main_codes(targets_of([*evidence.guesses.names, *evidence.human_labels] or CODES))
    validation = validate(evidence, evidence.coded_for(needed_for(codes[0])))
    drawn = progress(evidence, evidence.coded_for(), evidence.samples)
    drawn = [each for each in drawn if each.sample.design == "random" and each.is_complete]
    done = total if validation.kind == "all" else int(union(evidence, drawn).sum())
    rows = [_need(evidence, code, validation, differences, margin, done) for code in codes]
    size = max(row.answers for row in rows)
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
        late = validation.kind != "all" and validation.left_out > TOLERANCE * total
        advice = redraw(validation) if late else Message("The sample is large enough.")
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
    if by:
        scope = Message("The margin is that of the intervals for people, as they will be reported.")
    if (best := max(row.margin_at_best for row in rows)) > margin:
        advice = Message(
            "With these participants, the margin stays at {best:.3f} even if humans code every "
            "answer.",
            "Choose a wider margin, or study more people.",
            best=best,
        )
    fixed = Message(
        "Fix the size before you look at the result. Enlarging a sample until an effect shows "
        "finds false ones."
    )
    return Plan(size, max(0, size - done), rows, [advice, basis, scope, fixed])
