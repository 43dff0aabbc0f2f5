"""Run systems over the same folds, keeping each result as it comes so that a rerun resumes."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omt.corpus import Corpus, Row, assign_folds, hold_out
from omt.errors import OmtError, first_line
from omt.files import atomic_folder, digest_files, read_json, write_json
from omt.files.guard import check_output_folder
from omt.inference.evaluation import scored_code
from omt.messages import Message
from omt.paper.catalogue import System
from omt.paper.options import Options
from omt.paper.storage import save_system
from omt.paper.workbench import Workbench

logger = logging.getLogger(__name__)

_SETTINGS = "comparison.json"


@dataclass(frozen=True)
class Fold:
    train: list[Row]
    dev: list[Row]  # for stopping early and for calibration
    test: list[Row]


@dataclass(frozen=True)
class Comparison:
    corpus: Corpus
    protocol: str  # "test", "dev", or "5-fold" and the like
    folds: list[Fold]
    options: Options
    systems: Sequence[System]
    predictions: dict[str, list[list[str]]]  # by system, then fold
    failures: dict[str, str]


def make_folds(corpus: Corpus, count: int, split: str, seed: int) -> tuple[str, list[Fold]]:
    if count > 1:
        rows = [row for row in corpus.rows if row.label]
        pairs = list(zip(rows, assign_folds(rows, count, seed), strict=True))
        return f"{count}-fold", [
            Fold(
                *hold_out([row for row, fold in pairs if fold != held], seed),
                test=[row for row, fold in pairs if fold == held],
            )
            for held in range(count)
        ]
    corpus = corpus.with_splits(seed)
    test = [row for row in corpus.part("test") if row.label]
    if split == "test" and test:
        return "test", [Fold(corpus.part("train"), corpus.part("dev"), test)]
    train, dev = hold_out(corpus.part("train"), seed)
    return "dev", [Fold(train, dev, corpus.part("dev"))]


def _claim(output: Path, corpus: Corpus, protocol: str, options: Options, overwrite: bool) -> None:
    """Make sure that results already in `output` come from the same data and settings."""
    check_output_folder(output, _SETTINGS, overwrite=True)
    settings = {
        "data": corpus.digest,
        "protocol": protocol,
        "seed": options.seed,
        "encoders": dict(options.encoders),
        "vectors": options.vectors and digest_files([options.vectors]),
        "settings": dict(options.settings),
    }
    if overwrite:
        for name in ("predictions", "work", "models", "plots"):
            shutil.rmtree(output / name, ignore_errors=True)
    elif (output / _SETTINGS).exists() and read_json(output / _SETTINGS) != settings:
        raise OmtError(
            "{output} holds a comparison with other data or settings.",
            "Give another folder, or --overwrite.",
            output=output,
        )
    write_json(output / _SETTINGS, settings)


def compare(
    corpus: Corpus,
    systems: Sequence[System],
    output: Path,
    options: Options,
    folds: int = 1,
    split: str = "test",
    keep_models: bool = False,
    overwrite: bool = False,
) -> Comparison:
    protocol, parts = make_folds(corpus, folds, split, options.seed)
    _claim(output, corpus, protocol, options, overwrite)
    predictions: dict[str, list[list[str]]] = {system.name: [] for system in systems}
    failures: dict[str, str] = {}
    for number, fold in enumerate(parts, 1):
        bench = Workbench(fold.train, fold.dev, output / "work" / f"fold-{number}", options)
        # Stored in an order of their own, since the same data may come back sorted otherwise.
        texts = sorted({row.text for row in fold.test})
        for system in systems:
            stored = output / "predictions" / f"{system.name}.fold-{number}.json"
            if system.name not in failures and not stored.exists():
                logger.info(
                    Message(
                        "Fold {number} of {count}: {name}",
                        number=number,
                        count=len(parts),
                        name=system.name,
                    )
                )
                try:
                    engine = bench.fit(system)
                    codes = list(
                        map(scored_code, engine.as_coder().predict(texts, any_language=True))
                    )
                except (OmtError, MemoryError, RuntimeError) as error:
                    failures[system.name] = first_line(error)
                    logger.warning(
                        Message("{name} cannot run: {error}", name=system.name, error=error)
                    )
                    continue
                if keep_models:
                    with atomic_folder(output / "models" / stored.stem) as scratch:
                        save_system(engine, scratch)
                write_json(stored, {"codes": codes})
            if system.name not in failures:
                code_of = dict(zip(texts, read_json(stored)["codes"], strict=True))
                predictions[system.name].append([code_of[row.text] for row in fold.test])
        bench.clean_up()
    # What a killed run left is of no more use, unless it is a fine-tuning that can still resume.
    if not any(output.glob("work/*/*.partial/checkpoint-*")):
        shutil.rmtree(output / "work", ignore_errors=True)
    done = {name: codes for name, codes in predictions.items() if name not in failures}
    return Comparison(corpus, protocol, parts, options, systems, done, failures)
