"""Open, score and explain a model."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omt.corpus import DEFAULT_SEED, Corpus, Row
from omt.errors import OmtError
from omt.files import atomic_folder, write_text
from omt.files.guard import (
    begins_with,
    check_output_file,
    check_output_folder,
    check_place,
    note_written,
)
from omt.files.memory import recall
from omt.files.pages import check_page, write_page
from omt.inference import starter
from omt.inference.coder import Coder
from omt.inference.evaluation import evaluate_predictions, submission_text
from omt.inference.loading import find_model, load, load_transformer
from omt.inference.model_info import ModelInfo, Provenance, read_model_info
from omt.jobs.sources import read_sources
from omt.messages import Message
from omt.paper.explain.omission import omission_effects
from omt.scheme import aspects
from omt.study.records import Run
from omt.survey.layout import Layout

logger = logging.getLogger(__name__)

READY = starter.NAMES


def open_model(
    name: str | Path, fast: bool = False, device: str = "auto", dtype: str = "auto"
) -> Coder:
    return load(name, fast=fast, device=device, dtype=dtype)


def fetch(name: str) -> Path:
    """The model's folder, after any download."""
    return find_model(name)


def locate(run: Run) -> str:
    """The folder where this computer last saw the run's model; else its name, such as starter."""
    folder = recall(run.model)
    return folder if folder and Path(folder).is_dir() else run.name or run.model


def describe(folder: Path, hashing: bool = True) -> ModelInfo:
    return read_model_info(folder, hashing)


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
                Message(
                    "The model was trained on most of these rows, so the scores are too good.",
                    "Add --split test for the rows that it has never seen.",
                )
            )
        return "all", corpus.rows
    assert split
    if not corpus.part(split) or corpus.part(""):
        if not trained_on_it:
            logger.warning(
                Message(
                    "This is not the data that the model was trained on, so the split is drawn "
                    "anew. "
                    "If the two share answers, the scores are too good: give the same rows and the "
                    "same options as for omt train."
                )
            )
        corpus = corpus.with_splits(provenance["seed"] if trained_on_it else DEFAULT_SEED)
    if not corpus.part(split):
        raise OmtError("The data has no {split} rows.", "Choose another --split.", split=split)
    return split, corpus.part(split)


def evaluate(
    model: str,
    data: Sequence[str],
    layout: Layout,
    *,
    split: str | None = None,
    submission: Path | None = None,
    human_only: bool = False,
    overwrite: bool = False,
    **engine: Any,
) -> dict[str, Any] | None:
    """The scores; None if there was only a submission to write. `engine` is for `open_model`."""
    folder = find_model(model)
    if submission:
        for source in map(Path, data):
            check_place(submission, source, *source.rglob("psychopred_*.tsv"))
        check_output_file(
            submission,
            overwrite=overwrite,
            looks_ours=begins_with(submission, b"UUID\tmotive\tlevel\n"),
        )
    corpus = read_sources(data, layout, human_only, with_samples=True)
    coder = open_model(folder, **engine)
    if submission and not all(aspects(coder.codes)):
        raise OmtError(
            "A submission needs motives and levels, and {model} gives only one.", model=model
        )
    name, rows = _rows_to_score(corpus, split, coder.about.provenance, bool(submission))
    predictions = coder.predict([row.text for row in rows], any_language=True)
    if submission:
        write_text(submission, submission_text(predictions, rows))
        note_written(submission)
        logger.info(Message("Wrote {path}", path=submission))
    if any(row.label for row in rows):
        return {
            "data": str(corpus.description),
            "split": str(name),
            **evaluate_predictions(predictions, rows),
        }
    if submission:
        return None
    raise OmtError(
        "The {name} split has no labels.", "Use --split dev, or --submission FILE.", name=name
    )


def words_that_mattered(coder: Coder, text: str) -> list[tuple[str, float]]:
    return omission_effects(coder, text)


def attention(coder: Coder, text: str, gradients: bool = False) -> dict[str, Any]:
    from modeling_omt import OmtForMotiveLevel
    from omt.inference.transformer import TransformerCoder
    from omt.paper.explain import answer

    if not (isinstance(coder, TransformerCoder) and isinstance(coder.model, OmtForMotiveLevel)):
        raise OmtError("This kind of model cannot show its attention.")
    return answer.explain(coder, text, gradients)


def explain(
    model: str, text: str, gradients: bool, page: Path | None, overwrite: bool = False
) -> tuple[dict[str, Any], str]:
    """One answer's attention, as data and as text."""
    folder = find_model(model)
    if page:
        check_page(page, overwrite=overwrite)
    from omt.paper.explain import answer

    coder = load_transformer(str(folder))
    result = attention(coder, text, gradients)
    if page:
        write_page(page, answer.as_page([result], coder.about.notice))
    return result, answer.as_text(result)


def analyse(
    model: str, data: str, layout: Layout, output: Path, overwrite: bool, **settings: Any
) -> str:
    """Attention across a corpus. Returns the summary."""
    folder = find_model(model)
    check_output_folder(output, "analysis.md", overwrite, inputs=[data, folder])
    corpus = read_sources(data, layout)
    from omt.paper.explain import analysis

    coder = load_transformer(str(folder))
    with atomic_folder(output) as scratch:
        return analysis.analyse(coder, corpus, scratch, **settings)
