"""Train a model: on labelled data, on a study's human codes, or from a teacher."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omt.corpus import DEFAULT_SEED, Corpus
from omt.errors import OmtError
from omt.files import read_json
from omt.files.guard import check_output_folder
from omt.findings.improving import try_model
from omt.inference.loading import find_model, load
from omt.inference.model_info import MODEL_FORMAT, PROVENANCE, ModelInfo, read_model_info
from omt.jobs import sources
from omt.jobs.results import Result
from omt.jobs.sources import STARTER, Data, listed, read_sources
from omt.jobs.studies import OpenStudy
from omt.messages import Message
from omt.scheme import aspects
from omt.study.coding import Progress
from omt.study.corpus import study_corpus
from omt.survey.layout import Layout
from omt.training.recipes import RECIPES, STUDENT, find_recipe, usual_recipe

if TYPE_CHECKING:
    from datasets import DatasetDict
    from transformers import TrainingArguments

logger = logging.getLogger(__name__)

Name = str | os.PathLike[str]
RECIPE_NAMES = tuple(RECIPES)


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
    from omt.corpus.hub_datasets import as_dataset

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
    layout = Layout(text_column=text_column, participant_column=participant_column, sheet=sheet)
    corpus = read_sources(data, layout, human_only)
    from omt.hub.pushing import destination, push
    from omt.training.arguments import own_fields, shared_settings
    from omt.training.runs import train_model

    arguments = own_fields(args)
    if isinstance(args, Mapping):  # an object has all of these, whether or not they were set
        keywords = {
            "num_train_epochs": epochs,
            "per_device_train_batch_size": batch_size,
            "learning_rate": learning_rate,
            "seed": seed,
        }
        for name in (name for name in args if keywords.get(name) not in (None, args[name])):
            raise OmtError(
                "{option} is given more than once, and takes one value.",
                "Give it once.",
                option=name,
            )
    target = destination(arguments, output)
    plan = find_recipe(os.fspath(recipe)) if recipe else usual_recipe(corpus.kind)
    plan = plan.changed(shared_settings(arguments))
    plan = plan.changed(
        {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate}
    )
    plan = plan.changed({"encoder": encoder and os.fspath(encoder), "own_codes": own_codes or None})
    own_seed = arguments.pop("seed", DEFAULT_SEED)
    seed = own_seed if seed is None else seed
    if train_model(corpus, output, plan, seed, overwrite, None, device, arguments):
        for caveat in outcome(output).warnings:
            logger.warning(caveat)
        if target:
            push(output, target)
    return output


def outcome(folder: Path) -> Result[ModelInfo]:
    """What a finished model says of itself."""
    about = read_model_info(folder, hashing=False)
    return Result(about, warnings=about.caveats)


def can_improve(folder: Path) -> bool:
    """Not one of the paper's systems, nor an export for ONNX or for stock transformers."""
    if any((folder / name).exists() for name in ("system.json", "model.onnx")):
        return False
    return read_json(folder / "config.json", MODEL_FORMAT).get("model_type") == "omt"


def improve(study: OpenStudy, start: str, output: Path, progress: Progress) -> None:
    """Train the model `start` on the study's human codes, and try it on the random sample."""
    from omt.training.runs import train_model

    corpus = study_corpus(study.store, human_only=True)
    if not output.exists():  # it appears only when it is complete
        is_partial = not all(aspects(row.label for row in corpus.rows))  # such as motives alone
        recipe = RECIPES["default"].changed({"encoder": start or None, "own_codes": is_partial})
        train_model(corpus, output, recipe, DEFAULT_SEED, overwrite=True, progress=progress)
    try_model(study.store, load(output))


def distill(
    model: str,
    data: str,
    layout: Layout,
    output: Path,
    *,
    unlabelled: Sequence[Path],
    settings: Mapping[str, Any],
    seed: int | None,
    human_only: bool,
    overwrite: bool,
    **student: Any,
) -> Result[ModelInfo]:
    """`student` has its encoder, layers and device."""
    teacher = find_model(model)
    check_output_folder(output, PROVENANCE, overwrite, inputs=[teacher, data, *unlabelled])
    recipe = STUDENT.changed(settings)
    more = [row.text for path in unlabelled for row in sources.unlabelled(path, Layout())]
    if sources.is_plain_export(data, layout):
        description = Message("a table of unlabelled answers supplied by the user")
        corpus = Corpus("table", description, sources.unlabelled(Path(data), layout))
        logger.info(Message("Data: {data} ({n:d} rows)", data=description, n=len(corpus.rows)))
    else:
        corpus = read_sources(data, layout, human_only)
        if corpus.kind == "table" and Path(data).is_file():
            coded = {row.text for row in corpus.rows}
            more += [r.text for r in sources.unlabelled(Path(data), layout) if r.text not in coded]
    if seed is None:
        seed = read_model_info(teacher, hashing=False).provenance.get("seed", DEFAULT_SEED)
    from omt.training import distilling

    distilling.distill(
        model, corpus, more, output, seed=seed, recipe=recipe, overwrite=overwrite, **student
    )
    return outcome(output)
