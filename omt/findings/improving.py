"""Pick answers to code, and judge a retrained model on the random sample."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from omt.errors import OmtError
from omt.files.sheet import Sheet
from omt.findings.agreement import FEWEST_ANSWERS, references
from omt.findings.evidence import Evidence
from omt.findings.stats.intervals import Interval
from omt.findings.stats.picking import closest_calls
from omt.findings.validation import progress, union
from omt.inference.coder import Coder
from omt.messages import Message, Remedy
from omt.metrics.resampling import bootstrap_intervals, resampling_units
from omt.metrics.scoring import scorer_for
from omt.study.coding import try_on
from omt.study.records import SEEN, Run, Sample
from omt.study.sampling import choose
from omt.study.store import Store

USUAL_PICKS = 100
FEWEST_TO_TRAIN, FEWEST_HELD_OUT = 50, FEWEST_ANSWERS


class Readiness(NamedTuple):
    training: int  # human codes outside the random samples
    held_out: int
    notes: list[Message]  # what is lacking
    fewest_training: int = FEWEST_TO_TRAIN
    fewest_held_out: int = FEWEST_HELD_OUT

    @property
    def ready(self) -> bool:
        return not self.notes


class Contender(NamedTuple):
    run: Run
    is_current: bool
    kappa: Interval
    gain: Interval | None  # over the current model


@dataclass(frozen=True)
class Comparison:
    n: int
    rows: list[Contender]
    advice: Message  # on the latest of the other models

    def sheet(self) -> Sheet:
        columns = ["model", "current", "kappa", "low", "high", "gain", "gain_low", "gain_high", "n"]
        rows = [
            [row.run.model, int(row.is_current), *row.kappa, *(row.gain or [None] * 3), self.n]
            for row in self.rows
        ]
        return Sheet(columns, rows)


def _sampled(evidence: Evidence) -> np.ndarray:
    drawn = (n for sample in evidence.samples if sample.is_random for n in sample.chances)
    return evidence.mask(evidence.rows(drawn))


def _held_out(evidence: Evidence) -> list[int]:
    """The rows of the complete random samples that have a human's code.

    A sample of people judges by itself, since a model may have learnt from the other answers of
    those who wrote a sample of single ones.
    """
    coded = evidence.coded_for()
    drawn = progress(evidence, coded, [s for s in evidence.samples if s.is_random])
    complete = [each for each in drawn if each.is_complete]
    people = coded & union(evidence, [each for each in complete if each.sample.design == "people"])
    rows = people if people.sum() >= FEWEST_HELD_OUT else coded & union(evidence, complete)
    return np.flatnonzero(rows).tolist()


def pick(store: Store, size: int = USUAL_PICKS) -> Sample:
    """The closest calls, as far as needed for `size` that are neither coded nor in a sample.

    The others among them are listed too, which makes the picks a stratum for the estimates.
    """
    evidence = Evidence(store)
    rows = np.flatnonzero(evidence.probabilities.any(1))
    if size < 1:
        raise OmtError("Pick at least 1 answer.")
    if not len(rows):
        raise OmtError(
            "{study} has no model's probabilities to pick by.",
            Remedy("Code its answers with omt code.", "Let a model code its answers first."),
            study=store.name,
        )
    rows = rows[closest_calls(evidence.probabilities[rows])]
    new = np.flatnonzero(~(evidence.mask(evidence.settled) | _sampled(evidence))[rows])[:size]
    if not len(new):
        raise OmtError(
            "Every answer of {study} is coded by a human, or in a random sample.", study=store.name
        )
    return choose(store, evidence.numbers[rows[: new[-1] + 1]].tolist())


def readiness(store: Store) -> Readiness:
    evidence = Evidence(store)
    sampled, held_out = _sampled(evidence), len(_held_out(evidence))
    training = sum(len(own) == 1 and not sampled[row] for row, own in evidence.settled.items())
    few_codes = Message(
        "Training needs at least {least} human codes outside the random sample, and some hundreds "
        "to gain much. There are {n}.",
        least=FEWEST_TO_TRAIN,
        n=training,
    )
    no_sample = Message(
        "Comparing models needs a fully coded random sample of at least {least} answers.",
        least=FEWEST_HELD_OUT,
    )
    lacks = {few_codes: training < FEWEST_TO_TRAIN, no_sample: held_out < FEWEST_HELD_OUT}
    notes = [note for note, holds in lacks.items() if holds]
    return Readiness(training, held_out, notes)


def try_model(store: Store, coder: Coder) -> int:
    """Code the held-out answers with another model. The study's codes stay as they are.

    Returns the run's number.
    """
    evidence = Evidence(store)
    if not (rows := _held_out(evidence)):
        raise OmtError(
            "{study} has no fully coded random sample to compare models on.",
            Remedy(
                "Draw one with omt review, and apply it.",
                "Code a random sample under “Human coding”.",
            ),
            study=store.name,
        )
    return try_on(store, coder, evidence.numbers[rows].tolist())


def _advice(other: Contender) -> Message:
    gain = other.gain
    if gain and (gain.low or 0) > 0:
        return Message(
            "The model {model} agrees better with the humans. Code the study with it.",
            model=other.run.name or other.run.model,
        )
    if gain and (gain.high or 0) < 0:
        return Message(
            "The model {model} agrees worse with the humans. Keep the current one.",
            model=other.run.name or other.run.model,
        )
    return Message(
        "The sample cannot tell the model {model} from the current one. Code more answers for "
        "training, or a larger sample.",
        model=other.run.name or other.run.model,
    )


def compare_runs(store: Store, latest: int | None = None) -> Comparison | None:
    """The current model and the `latest` one tried, on all held-out answers that neither was
    trained on. Other models are shown if they have coded these, and have not learnt them."""
    evidence = Evidence(store)
    human, current = references(evidence), {run.number for run in evidence.runs}
    held = {int(evidence.numbers[row]): row for row in _held_out(evidence)}
    runs = [run for run in store.runs() if run.source == "model"]
    runs.sort(key=lambda run: run.number not in current)
    codes = [
        {
            held[a.number]: a.model_code
            for a in store.answers(run.number)
            if a.number in held and a.model_code and SEEN not in a.flags
        }
        for run in runs
    ]
    tried = [n for n, run in enumerate(runs) if n and codes[n] and latest in (None, run.number)]
    rows = [row for row in held.values() if tried and row in codes[0] and row in codes[tried[-1]]]
    if len(rows) < 2:
        return None
    latest, shown = runs[tried[-1]].number, [own.keys() >= set(rows) for own in codes]
    runs, codes = list(compress(runs, shown)), list(compress(codes, shown))
    scorers = [
        scorer_for([own[row] for row in rows], [human[row] for row in rows]) for own in codes
    ]
    # A model of motives alone is compared with the others on motives.
    key = "kappa" if len({scorer.scored_on for scorer in scorers}) == 1 else "motive_kappa"

    def statistics(weights: np.ndarray | None) -> dict[str, float]:
        kappas = [scorer.summary(weights)[key] or 0.0 for scorer in scorers]
        return {
            **{f"kappa {n}": kappa for n, kappa in enumerate(kappas)},
            **{f"gain {n}": kappa - kappas[0] for n, kappa in enumerate(kappas)},
        }

    units = resampling_units([evidence.person_names[row] for row in rows])[0]
    intervals = bootstrap_intervals(statistics, units)
    found = {name: Interval(value, *intervals[name]) for name, value in statistics(None).items()}
    contenders = [
        Contender(run, not n, found[f"kappa {n}"], found[f"gain {n}"] if n else None)
        for n, run in enumerate(runs)
    ]
    judged = next((c for c in contenders if c.run.number == latest), contenders[-1])
    return Comparison(len(rows), contenders, _advice(judged))


def compare_with(store: Store, coder: Coder) -> Comparison:
    run = try_model(store, coder)
    if run in {current.number for current in store.current_runs()}:
        raise OmtError(
            "{study} is coded with this very model.", "Give another one.", study=store.name
        )
    if not (found := compare_runs(store, run)):
        raise OmtError(
            "{study} has no model's codes for held-out answers that neither model was trained on.",
            "Code a new random sample, and keep it out of training.",
            study=store.name,
        )
    return found
