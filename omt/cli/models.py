"""omt train, omt evaluate"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from omt.cli import options as shared
from omt.cli.options import logger
from omt.data.corpus import DEFAULT_SEED, Corpus, Row
from omt.engines.about import PROVENANCE, Provenance
from omt.errors import OmtError
from omt.io.files import check_output_file, check_output_folder, read_json, write_text
from omt.metrics.display import result_text, scores_text
from omt.systems.catalogue import find_system
from omt.training.recipes import RECIPES, find_recipe, usual_recipe


def train(
    output: shared.Folder,
    data: shared.Data,
    encoder: Annotated[
        str | None,
        Option(help="A pre-trained encoder, or a model such as starter to train further."),
    ] = None,
    recipe: Annotated[
        str | None, Option(help=f"{', '.join(RECIPES)}, or a JSON file of settings.")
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
    text_column: shared.TextColumn = None,
    participant_column: shared.ParticipantColumn = None,
    sheet: shared.SheetName = None,
    human_only: shared.HumanOnly = False,
    overwrite: shared.Overwrite = False,
    device: shared.Device = "auto",
) -> None:
    """Train a model. Run it again to resume after an interruption."""
    check_output_folder(output, PROVENANCE, overwrite, inputs=data)
    settings: dict[str, Any]
    settings = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate}
    metrics: dict[str, Any] | None
    if system and system != "omt":
        if device != "auto":
            raise OmtError("--system chooses its own device. Leave out --device.")
        chosen = find_system(system)
        stored = read_json(Path(recipe)) if recipe else {}
        stored |= {name: value for name, value in settings.items() if value is not None}
        role = chosen.inputs[0] if chosen.head in RECIPES else "bert"
        encoders = [f"{role}={encoder}"] if encoder else []
        options = shared.system_options(encoders, vectors, stored, seed)
        corpus = shared.read_corpus(data, text_column, participant_column, sheet, human_only)
        from omt.runs import train_system

        logger.info("System: %s %s", chosen.name, options.describe(chosen))
        metrics = train_system(corpus, output, chosen, options, overwrite)
    else:
        plan = find_recipe(recipe) if recipe else None
        corpus = shared.read_corpus(data, text_column, participant_column, sheet, human_only)
        settings |= {"encoder": encoder, "own_codes": own_codes or None}
        plan = (plan or usual_recipe(corpus.kind)).changed(settings)
        from omt.runs import train_model

        metrics = train_model(corpus, output, plan, seed, overwrite, device=device)
    if metrics:
        print(result_text(metrics, corpus.description), flush=True)
        if notice := read_json(output / PROVENANCE)["notice"]:
            logger.warning(notice)
        logger.info("Saved %s", output)


class Split(StrEnum):
    train = "train"
    dev = "dev"
    test = "test"
    all = "all"


def _is_training_data(corpus: Corpus, provenance: Provenance) -> bool:
    """A lab's exported model has no digest of its data, and so goes by their kind and number."""
    if not (data := provenance.get("data")):
        return False
    if "sha256" in data:
        return data["sha256"] == corpus.digest
    return (data["kind"], sum(data.get("rows", {}).values())) == (corpus.kind, len(corpus.rows))


def _rows_to_score(
    corpus: Corpus, split: str | None, provenance: Provenance, submitting: bool
) -> tuple[str, list[Row]]:
    trained_on_it = _is_training_data(corpus, provenance)
    if split is None and corpus.kind in ("starter", "germeval"):
        split = "test" if any(row.label or submitting for row in corpus.part("test")) else "dev"
    if split in (None, "all"):
        if trained_on_it:
            logger.warning(
                "The model was trained on most of these rows, so the scores are too good. "
                "Add --split test for the rows that it has never seen."
            )
        return "all", corpus.rows
    assert split
    if not corpus.part(split) or corpus.part(""):
        if not trained_on_it:
            logger.warning(
                "This is not the data that the model was trained on, so the split is drawn anew. "
                "If the two share answers, the scores are too good: give the same rows and the "
                "same options as for omt train."
            )
        corpus = corpus.with_splits(provenance["seed"] if trained_on_it else DEFAULT_SEED)
    if not corpus.part(split):
        raise OmtError(f"The data has no {split} rows. Choose another --split.")
    return split, corpus.part(split)


def evaluate(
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
    text_column: shared.TextColumn = None,
    participant_column: shared.ParticipantColumn = None,
    sheet: shared.SheetName = None,
    human_only: shared.HumanOnly = False,
) -> None:
    """Score a model on labelled data, with bootstrap intervals."""
    from omt.engines.evaluation import evaluate_predictions, submission_text
    from omt.loading import find_model, load
    from omt.scheme import aspects

    folder = find_model(model)
    if submission:
        for source in map(Path, data):
            check_output_file(submission, source, *source.rglob("psychopred_*.tsv"))
    columns = (text_column, participant_column, sheet)
    corpus = shared.read_corpus(data, *columns, human_only, with_samples=True)
    coder = load(folder, fast=fast, device=device, dtype=dtype)
    if submission and not all(aspects(coder.codes)):
        raise OmtError(f"A submission needs motives and levels, and {model} gives only one.")
    name, rows = _rows_to_score(corpus, split, coder.about.provenance, bool(submission))
    predictions = coder.predict([row.text for row in rows], any_language=True)
    if submission:
        write_text(submission, submission_text(predictions, rows))
        logger.info("Wrote %s", submission)
    if not any(row.label for row in rows):
        if submission:
            return
        raise OmtError(f"The {name} split has no labels. Use --split dev, or --submission FILE.")
    scores = evaluate_predictions(predictions, rows)
    if as_json:
        shared.print_json({"data": corpus.description, "split": name, **scores})
    else:
        print(f"Split: {name}\n{scores_text(scores)}")
