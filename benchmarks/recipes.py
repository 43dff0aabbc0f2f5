"""Scores of training recipes, with no participant on both sides of a split.

A corpus with its own dev split, such as the starter corpus, is scored on that, and its test rows
are never used. Any other is scored in five folds by participant, pooled; or with --labels, on
everyone whose answers were not among those labels.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import machine
from omt import load
from omt.corpus import Corpus, Row, assign_folds, hold_out
from omt.files.sheet import Sheet
from omt.files.tables import write_table
from omt.files.variables import Cell
from omt.inference.coder import Coder, Prediction
from omt.inference.loading import find_encoder
from omt.inference.model.checkpoints import save_model
from omt.jobs.sources import load_corpus
from omt.metrics.omt_metric.scores import score_labels
from omt.paper.catalogue import System, find_system
from omt.paper.options import Options
from omt.paper.workbench import Workbench
from omt.scheme import MOTIVES, split_code
from omt.training.fitting import fit
from omt.training.recipes import Recipe, find_recipe
from people import person_iccs

FOLDS = 5


def _some_people(rows: Sequence[Row], count: int | None, seed: int) -> list[Row]:
    """The first `count` rows, with the people in a seeded order, as a lab would code them."""
    people = sorted({row.group for row in rows})
    random.Random(seed).shuffle(people)
    place = {person: number for number, person in enumerate(people)}
    return sorted(rows, key=lambda row: place[row.group])[:count]


def _splits(corpus: Corpus, count: int | None, seed: int) -> Iterator[tuple[list[Row], ...]]:
    """Rows to train on, to calibrate on, and to score."""
    if dev := corpus.part("dev"):
        yield _some_people(corpus.part("train"), count, seed), dev[:: len(dev) // 100 or 1], dev
        return
    if count:
        labelled = _some_people(corpus.rows, count, seed)
        seen = {row.group for row in labelled}
        yield *hold_out(labelled, seed), [row for row in corpus.rows if row.group not in seen]
        return
    pairs = list(zip(corpus.rows, assign_folds(corpus.rows, FOLDS, seed), strict=True))
    for held in range(FOLDS):
        labelled = _some_people([row for row, fold in pairs if fold != held], None, seed + held)
        yield *hold_out(labelled, seed), [row for row, fold in pairs if fold == held]


def _trained(
    plan: Recipe | System, train: list[Row], dev: list[Row], work: Path, seed: int
) -> Coder:
    if isinstance(plan, System):
        return Workbench(train, dev, work, Options(seed=seed)).fit(plan).as_coder()
    fitted = fit(train, dev, plan, work, seed)
    save_model(fitted.model, fitted.tokenizer, work / "model")
    return load(work / "model")


def _predictions(
    corpus: Corpus, plan: Recipe | System, count: int | None, seed: int
) -> Iterator[tuple[Row, Prediction]]:
    for train, dev, held in _splits(corpus, count, seed):
        with tempfile.TemporaryDirectory() as work:
            with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
                coder = _trained(plan, train, dev, Path(work), seed)
            yield from zip(
                held, coder.predict([row.text for row in held], any_language=True), strict=True
            )


def _summary(pairs: Sequence[tuple[Row, Prediction]]) -> str:
    labels = [row.label for row, _ in pairs]
    scores = score_labels([p.code for _, p in pairs], labels)
    likeliest = [max(p.probabilities, key=p.probabilities.__getitem__) for _, p in pairs]
    motives = [split_code(label)[0] for label in labels]
    counts = [
        f"{m} {sum(p.motive_probabilities.get(m, 0) for _, p in pairs) / motives.count(m):.2f}"
        for m in MOTIVES
        if m in motives
    ]
    return (
        f"macro F1 {scores['macro_f1']:.3f} "
        f"({score_labels(likeliest, labels)['macro_f1']:.3f} for the likeliest code); "
        f"right {scores['accuracy']:.3f}; "
        f"confidence {sum(p.confidence or 0 for _, p in pairs) / len(pairs):.3f}; "
        f"expected over true count: {', '.join(counts)}; "
        f"person-level ICC: {', '.join(f'{k} {v:.2f}' for k, v in person_iccs(pairs).items())}"
    )


def _write(path: Path, pairs: Sequence[tuple[Row, Prediction]]) -> None:
    codes = list(pairs[0][1].probabilities)
    rows: list[list[Cell]] = [
        [row.id, row.text, row.group, row.label, *(p.probabilities.get(c, 0.0) for c in codes)]
        for row, p in pairs
    ]
    write_table(
        path, Sheet(["id", "text", "participant", "label", *(f"p_{c}" for c in codes)], rows)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="as for omt train --data")
    parser.add_argument("--recipe", default="default", help="as for omt train --recipe")
    parser.add_argument("--set", type=json.loads, default={}, help="other settings, as JSON")
    parser.add_argument("--system", help="one of omt compare --list, in place of a recipe")
    parser.add_argument("--labels", type=int, nargs="+", default=[None], help="use only so many")
    parser.add_argument("--seeds", type=int, nargs="+", default=[42])
    parser.add_argument("--predictions", type=Path, help="a table for the last run's probabilities")
    arguments = parser.parse_args()
    corpus, recipe = (
        load_corpus(arguments.data),
        find_recipe(arguments.recipe).changed(arguments.set),
    )
    recipe = recipe.changed({"encoder": find_encoder(recipe.encoder)})
    plan = find_system(arguments.system) if arguments.system else recipe
    print(machine.describe())
    for count in arguments.labels:
        for seed in arguments.seeds:
            pairs = list(_predictions(corpus, plan, count, seed))
            print(f"{count or 'all'} labels, seed {seed}: {_summary(pairs)}", flush=True)
            if arguments.predictions:
                _write(arguments.predictions, pairs)


if __name__ == "__main__":
    main()
