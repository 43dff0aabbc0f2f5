"""How often the intervals of `omt estimate` cover what experts found in all sentences.

The intervals are those for the study: the sentences stay fixed, and only the human sample is
drawn anew. PSE has no person variables, so each motive gets a seeded one that correlates .30 with
the experts' person scores. The groups are its upper and lower half.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from omt.corpus import DEFAULT_SEED, Row, assign_folds, hold_out
from omt.findings.stats import ppi
from omt.findings.stats.correlation import powered_correlation
from omt.findings.stats.design import Design
from omt.findings.stats.intervals import Interval
from omt.jobs.sources import load_corpus
from omt.metrics.display import markdown_table
from omt.paper.catalogue import SYSTEMS
from omt.paper.options import Options
from omt.paper.workbench import Workbench

CODES = ("0", "A", "L", "M")
SAMPLE, DOUBTFUL, PEOPLE, CORRELATION = 200, 200, 15, 0.3


class Model(NamedTuple):
    labels: np.ndarray  # the experts'
    people: np.ndarray
    probabilities: np.ndarray  # a column for each of CODES


class Trial(NamedTuple):
    truth: float
    corrected: Interval
    human: Interval


def character_svm(rows: Sequence[Row]) -> Model:
    """Out of fold, with no person on both sides."""
    folds = np.array(assign_folds(rows, 5, DEFAULT_SEED))
    probabilities = np.empty((len(rows), len(CODES)))
    for fold in range(5):
        train, dev = hold_out(list(compress(rows, folds != fold)), DEFAULT_SEED)
        with tempfile.TemporaryDirectory() as work:
            svm = Workbench(train, dev, Path(work), Options()).fit(SYSTEMS["svm-char"]).as_coder()
        found = svm.predict(row.text for row in compress(rows, folds == fold))
        probabilities[folds == fold] = [[p.probabilities[code] for code in CODES] for p in found]
    people = np.unique([row.group for row in rows], return_inverse=True)[1]
    return Model(np.array([row.label for row in rows]), people, probabilities)


def read_predictions(path: Path) -> Model:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    return Model(
        np.array([row["label"] for row in rows]),
        np.unique([row["participant"] for row in rows], return_inverse=True)[1],
        np.array([[float(row[f"p_{code}"]) for code in CODES] for row in rows]),
    )


def answers(model: Model, generator: np.random.Generator) -> Design:
    return Design.of_answers(generator.permutation(len(model.labels)) < SAMPLE, model.people)


def with_doubtful(model: Model, generator: np.random.Generator) -> Design:
    doubtful = model.probabilities.max(1).argsort().argsort() < DOUBTFUL
    return Design.of_answers(answers(model, generator).coded | doubtful, model.people, doubtful)


def whole_people(model: Model, generator: np.random.Generator) -> Design:
    drawn = generator.permutation(model.people.max() + 1) < PEOPLE
    return Design.of_people(drawn[model.people], model.people)


Draw = Callable[[Model, np.random.Generator], Design]
DESIGNS: dict[str, Draw] = {
    f"{SAMPLE} sentences": answers,
    f"{SAMPLE} sentences and {DOUBTFUL} doubtful": with_doubtful,
    f"{PEOPLE} whole people": whole_people,
}


def by_person(values: np.ndarray, people: np.ndarray) -> np.ndarray:
    return np.bincount(people, values) / np.bincount(people)


def correlated_with(scores: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    noise = generator.normal(size=len(scores))
    noise -= np.polyval(np.polyfit(scores, noise, 1), scores)
    standard = (scores - scores.mean()) / scores.std()
    return CORRELATION * standard + np.sqrt(1 - CORRELATION**2) * noise / noise.std()


def trials(model: Model, draw: Draw, samples: int) -> Iterator[tuple[str, str, Trial]]:
    generator, people = np.random.default_rng(DEFAULT_SEED), model.people
    for code, predictions in zip(CODES[1:], model.probabilities.T[1:], strict=True):
        outcomes = (model.labels == code).astype(float)
        scores, guesses = by_person(outcomes, people), by_person(predictions, people)
        variable = correlated_with(scores, generator)
        upper = (variable > np.median(variable))[people]
        contrasts = {
            "rate": ppi.mean(np.ones(len(people), bool)),
            "difference": ppi.difference(upper, ~upper),
            "slope": ppi.slope(variable[people]),
        }
        for _ in range(samples):
            design = draw(model, generator)
            seen = np.where(design.coded, outcomes, np.nan)
            for quantity, contrast in contrasts.items():
                estimator = ppi.Estimator(contrast, design)
                truth = float(estimator.weights @ outcomes)
                yield quantity, code, Trial(truth, estimator(seen, predictions), estimator(seen))
            if draw is whole_people:
                coded, chances = (by_person(a, people) for a in (design.coded, design.chances))
                corrected, human = (
                    powered_correlation(scores, each, variable, coded > 0, chances)
                    for each in (guesses, None)
                )
                if corrected and human:
                    yield "correlation", code, Trial(CORRELATION, corrected, human)


def summary(found: Sequence[Trial]) -> tuple[float, float]:
    """Coverage, and the mean width over that from the human sample alone."""
    truth = found[0].truth
    corrected, human = (np.array([trial[side] for trial in found]) for side in (1, 2))
    covered = (corrected[:, 1] <= truth) & (truth <= corrected[:, 2])
    return covered.mean(), np.diff(corrected[:, 1:]).mean() / np.diff(human[:, 1:]).mean()


def report(name: str, model: Model, samples: int) -> None:
    chosen = np.array(CODES)[model.probabilities.argmax(1)]
    rates = (
        f"{c} {np.mean(chosen == c):.3f} ({np.mean(model.labels == c):.3f})" for c in CODES[1:]
    )
    print(f"\n{name}. Rates of its likeliest codes (and the experts'): {', '.join(rates)}\n")
    rows = []
    for design, draw in DESIGNS.items():
        found: dict[str, dict[str, list[Trial]]] = defaultdict(lambda: defaultdict(list))
        for quantity, code, trial in trials(model, draw, samples):
            found[quantity][code].append(trial)
        for quantity, codes in found.items():
            coverage, widths = zip(*map(summary, codes.values()), strict=True)
            covered = " / ".join(f"{100 * each:.1f}" for each in coverage)
            rows.append((design, quantity, covered, " / ".join(f"{w:.2f}" for w in widths)))
    print(markdown_table(("human sample", "figure", "coverage in %, A / L / M", "width"), rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the PSE file")
    parser.add_argument("--predictions", type=Path, help="from recipes.py --predictions")
    parser.add_argument("--samples", type=int, default=1000)
    arguments = parser.parse_args()
    report("Character SVM", character_svm(load_corpus(arguments.data).rows), arguments.samples)
    if arguments.predictions:
        report("Fine-tuned model", read_predictions(arguments.predictions), arguments.samples)


if __name__ == "__main__":
    main()
