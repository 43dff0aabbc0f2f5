"""`omt.load_dataset` and `omt.train`: training from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omt.data.corpora import STARTER, Data
from omt.data.corpus import DEFAULT_SEED
from omt.engines.about import PROVENANCE
from omt.io.files import check_output_folder
from omt.layouts.layout import Layout
from omt.sources import listed, read_sources
from omt.training.recipes import find_recipe, usual_recipe

if TYPE_CHECKING:
    from datasets import DatasetDict
    from transformers import TrainingArguments

Name = str | os.PathLike[str]


def load_dataset(
    data: "Data | Sequence[Data]" = STARTER,
    *,
    seed: int = DEFAULT_SEED,
    human_only: bool = False,
    text_column: str | None = None,
    participant_column: str | None = None,
    sheet: str | None = None,
) -> "DatasetDict":
    """Any data that `train` takes, in the splits train, validation and test.

    Data with no splits of its own is split by `seed`, with each participant on one side.
    """
    layout = Layout(text_column=text_column, participant_column=participant_column, sheet=sheet)
    corpus = read_sources(data, layout, human_only).with_splits(seed)
    from omt.data.hub_datasets import as_dataset

    return as_dataset(corpus)


def train(
    data: "Data | Sequence[Data]",
    output: Name,
    *,
    encoder: Name | None = None,
    recipe: Name | None = None,
    epochs: float | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    args: "TrainingArguments | Mapping[str, Any] | None" = None,
    own_codes: bool = False,
    seed: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    human_only: bool = False,
    text_column: str | None = None,
    participant_column: str | None = None,
    sheet: str | None = None,
) -> Path:
    """Train a model, as `omt train` does, and return its folder. Call it again to resume.

    Args:
        data: "starter", a path, a Hub id, a DataFrame, a Dataset or a DatasetDict; or a list of
            these, which are pooled.
        encoder: A pre-trained encoder, or a model such as "starter" to train further.
        args: Fields of TrainingArguments on top of the recipe, as a dict. A TrainingArguments
            object also brings its own epochs, batch size and rate, unless keywords here set them.
    """
    paths = [source for source in listed(data) if isinstance(source, str | os.PathLike)]
    check_output_folder(output := Path(output), PROVENANCE, overwrite, map(Path, paths))
    from omt.hub.pushing import destination, push
    from omt.runs import train_model
    from omt.training.arguments import own_fields, shared_settings

    arguments = own_fields(args)
    target = destination(arguments, output)
    layout = Layout(text_column=text_column, participant_column=participant_column, sheet=sheet)
    corpus = read_sources(data, layout, human_only)
    plan = find_recipe(os.fspath(recipe)) if recipe else usual_recipe(corpus.kind)
    plan = plan.changed(shared_settings(arguments))
    plan = plan.changed(
        {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate}
    )
    plan = plan.changed({"encoder": encoder and os.fspath(encoder), "own_codes": own_codes or None})
    own_seed = arguments.pop("seed", DEFAULT_SEED)
    seed = own_seed if seed is None else seed
    if train_model(corpus, output, plan, seed, overwrite, None, device, arguments) and target:
        push(output, target)
    return output
