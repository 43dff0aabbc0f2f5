"""`omt tune`: Bayesian search with optuna, judged on dev rows alone."""

import logging
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from omt.corpus import Corpus
from omt.errors import OmtError, require
from omt.files import read_json, write_json
from omt.files.guard import check_output_folder
from omt.files.tables import Sheet, write_table
from omt.inference.evaluation import scored_code
from omt.messages import Message
from omt.metrics.omt_metric.scores import score_labels
from omt.paper.catalogue import System
from omt.paper.options import Options
from omt.paper.workbench import Workbench
from omt.training.fitting import fit
from omt.training.recipes import RECIPES

logger = logging.getLogger(__name__)

_SETTINGS = "search.json"


def _suggest(trial: Any, system: System) -> dict[str, Any]:
    if system.head in RECIPES:
        return {
            "learning_rate": trial.suggest_float("learning_rate", 2e-5, 2e-4, log=True),
            "epochs": trial.suggest_int("epochs", 2, 5),
            "balance": trial.suggest_float("balance", 0, 1),
            "frozen_layers": trial.suggest_float("frozen_layers", 0, 0.5),
            "interaction": trial.suggest_categorical("interaction", [False, True]),
        }
    if system.head.endswith("svm"):
        return {"cost": trial.suggest_float("cost", 0.01, 30, log=True)}
    settings = {
        "learning_rate": trial.suggest_float("learning_rate", 1e-4, 2e-2, log=True),
        "hidden": trial.suggest_int("hidden", 16, 1024, log=True),
    }
    if system.head == "sae":
        settings["code"] = trial.suggest_int("code", 32, 512, log=True)
        settings["reconstruction"] = trial.suggest_float("reconstruction", 0.01, 10, log=True)
    return settings


def tune(corpus: Corpus, system: System, output: Path, options: Options, trials: int) -> Any:
    """Search until `output` holds `trials` trials, write best.json, and return the best trial."""
    optuna = require("optuna", "paper")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    if system.head in RECIPES and (system.separate or system.blended_with):
        raise OmtError(
            "{name} has fixed settings. Tune omt, with --encoder if you like.", name=system.name
        )
    check_output_folder(output, _SETTINGS, overwrite=True)
    search = {"data": corpus.digest, "search": repr((system, options))}
    if (output / _SETTINGS).exists() and read_json(output / _SETTINGS) != search:
        raise OmtError(
            "{output} holds a search with other data or settings.",
            "Give a new folder.",
            output=output,
        )
    write_json(output / _SETTINGS, search)
    corpus, work = corpus.with_splits(options.seed), output / "work"
    bench = Workbench(corpus.part("train"), corpus.part("dev"), work, options)

    def complete(settings: dict[str, Any]) -> dict[str, Any]:
        settings = {**settings, **options.settings}
        if system.head not in RECIPES:
            return settings
        encoder = options.encoder(system.inputs[0])
        return asdict(RECIPES[system.head].changed({**settings, "encoder": encoder}))

    def objective(trial: Any) -> float:
        settings = complete(_suggest(trial, system))
        if system.head in RECIPES:
            recipe, folder = RECIPES[system.head].changed(settings), work / f"trial-{trial.number}"
            score = fit(bench.train, bench.dev, recipe, folder, options.seed).log["dev_macro_f1"]
            shutil.rmtree(folder)
        else:
            bench.options = replace(options, settings=settings)
            coder = bench.fit(system).as_coder()
            codes = list(
                map(scored_code, coder.predict([row.text for row in bench.dev], any_language=True))
            )
            score = score_labels(codes, [row.label for row in bench.dev])["macro_f1"]
        logger.info(
            Message(
                "Trial {number}: dev macro F1 {score:.3f} with {params}",
                number=trial.number,
                score=score,
                params=trial.params,
            )
        )
        return float(score)

    storage = f"sqlite:///{output.resolve() / 'trials.db'}"
    study = optuna.create_study(
        study_name="omt", storage=storage, direction="maximize", load_if_exists=True
    )
    # Seeded by position, or a resumed search would suggest its first trials again.
    study.sampler = optuna.samplers.TPESampler(
        n_startup_trials=5, seed=options.seed + len(study.trials)
    )
    study.optimize(objective, max(0, trials - sum(t.value is not None for t in study.trials)))
    done = [trial for trial in study.trials if trial.value is not None]
    names = list(study.best_params)
    rows = [[t.number, t.value, *(t.params[name] for name in names)] for t in done]
    write_table(output / "trials.csv", Sheet(["trial", "dev_macro_f1", *names], rows))
    write_json(output / "best.json", complete(study.best_params))
    shutil.rmtree(work, ignore_errors=True)
    return study.best_trial
