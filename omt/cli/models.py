"""omt train, omt evaluate"""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from omt.cli import options as shared
from omt.cli.columns import OF_CORPUS, takes
from omt.cli.options import logger
from omt.errors import OmtError
from omt.jobs import DEFAULT_SEED, Layout, models, paper, training
from omt.metrics.display import result_text, scores_text


@takes(*OF_CORPUS)
def train(
    columns: Layout,
    output: shared.Folder,
    data: shared.Data,
    encoder: Annotated[
        str | None,
        Option(help="A pre-trained encoder, or a model such as starter to train further."),
    ] = None,
    recipe: Annotated[
        str | None, Option(help=f"{', '.join(training.RECIPE_NAMES)}, or a JSON file of settings.")
    ] = None,
    system: Annotated[str | None, Option(help="One of omt compare --list instead.")] = None,
    epochs: shared.Epochs = None,
    batch_size: Annotated[int | None, Option(min=1, help="For each process.")] = None,
    learning_rate: Annotated[float | None, Option(help="Instead of the recipe's own.")] = None,
    own_codes: Annotated[
        bool,
        Option("--own-codes", help="Training an OMT model further, keep only your labels' codes."),
    ] = False,
    seed: shared.Seed = DEFAULT_SEED,
    vectors: shared.Vectors = None,
    human_only: shared.HumanOnly = False,
    overwrite: shared.Overwrite = False,
    device: shared.Device = "auto",
) -> None:
    """Train a model. Run it again to resume after an interruption."""
    settings: dict[str, Any]
    settings = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate}
    common: dict[str, Any] = {"encoder": encoder, "recipe": recipe, "seed": seed}
    common |= {"human_only": human_only, "overwrite": overwrite}
    if system and system != "omt":
        if device != "auto":
            raise OmtError("--system chooses its own device.", "Leave out --device.")
        paper.train(system, data, columns, output, settings, vectors=vectors, **common)
        shared.tell(training.outcome(output))
    else:
        common |= settings | columns.as_dict()
        training.train(data, output, own_codes=own_codes, device=device, **common)
    if os.environ.get("RANK", "0") == "0":  # of several processes, only the first saves a model
        about = training.outcome(output).found
        print(result_text(about.metrics, about.provenance["data"]["description"]), flush=True)
        logger.info("Saved %s", output)


class Split(StrEnum):
    train = "train"
    dev = "dev"
    test = "test"
    all = "all"


@takes(*OF_CORPUS)
def evaluate(
    columns: Layout,
    model: shared.Model,
    data: shared.Data,
    split: Annotated[
        Split | None, Option(help="By default test for starter and GermEval, else all.")
    ] = None,
    as_json: shared.Json = False,
    submission: Annotated[Path | None, Option(help="Write a GermEval submission file.")] = None,
    fast: shared.Fast = False,
    device: shared.Device = "auto",
    dtype: shared.Dtype = "auto",
    human_only: shared.HumanOnly = False,
    overwrite: shared.Overwrite = False,
) -> None:
    """Score a model on labelled data, with bootstrap intervals."""
    scores = models.evaluate(
        model,
        data,
        columns,
        split=split,
        submission=submission,
        overwrite=overwrite,
        human_only=human_only,
        fast=fast,
        device=device,
        dtype=dtype,
    )
    if scores and as_json:
        shared.print_json(scores)
    elif scores:
        print(f"Split: {scores['split']}\n{scores_text(scores)}")
