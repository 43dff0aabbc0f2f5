"""`omt distill`: from a teacher and answers to a finished folder with a small, quick student."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm
from transformers import set_seed

from omt.corpus import Corpus, Row
from omt.errors import OmtError
from omt.files import atomic_file, atomic_folder
from omt.hub.licences import encoder_terms, inherited_terms
from omt.inference.coder import clean_text, softmax
from omt.inference.engines.devices import find_device
from omt.inference.language import languages_of
from omt.inference.loading import find_encoder, find_model, load, load_transformer
from omt.inference.model.checkpoints import is_omt_model, save_model
from omt.inference.model_info import ModelInfo, Provenance, Teacher, read_model_info
from omt.inference.transformer import TransformerCoder
from omt.messages import Message
from omt.training.distillation import (
    epochs_for,
    hints,
    labelled,
    lessons,
    taught,
    with_drawn_labels,
)
from omt.training.fitting import fit
from omt.training.recipes import STUDENT, Recipe
from omt.training.runs import finish, new_provenance, work_folder
from omt.training.students import new_student

logger = logging.getLogger(__name__)

_UNLABELLED = Message("unlabelled answers supplied by the user")
_CHUNK = 1024
_MOST_COMPARED = 2000  # answers; the teacher codes them in full precision


def _public_name(model: str) -> str:
    """A local path says nothing to others, or too much."""
    return Path(model).resolve().name if Path(model).exists() else model


def _quickest(folder: Path, device: str) -> TransformerCoder:
    try:
        return load_transformer(str(folder), fast=True, device=device)
    except OmtError as error:
        logger.info(Message("The teacher runs in full precision. {error}", error=error))
        return load_transformer(str(folder), device=device)


def _teachers_view(
    folder: Path, rows: Sequence[Row], saved: Path, device: str
) -> tuple[np.ndarray, np.ndarray]:
    """The teacher's probabilities, and what its heads read. Kept in `saved` for a resumed run."""
    if not saved.exists():
        teacher, texts = _quickest(folder, device), [clean_text(row.text) for row in rows]
        starts = tqdm(range(0, len(texts), _CHUNK), "The teacher codes", disable=None)
        chunks = (teacher.encode(texts[at : at + _CHUNK])[0] for at in starts)
        summaries = np.vstack([teacher.summaries(ids) for ids in chunks])
        with torch.inference_mode():
            logits = teacher.model.classify(torch.from_numpy(summaries).to(teacher.model.device))
        with atomic_file(saved) as scratch, scratch.open("wb") as stream:
            np.savez(stream, probabilities=softmax(logits.cpu().numpy()), summaries=summaries)
    with np.load(saved) as view:
        return view["probabilities"], view["summaries"]


def _chosen(folder: Path, rows: Sequence[Row], device: str) -> np.ndarray:
    coder = load(folder, device=device)
    logits = coder.scores([clean_text(row.text) for row in rows]).logits
    return np.array(coder.codes)[(softmax(logits) * coder.choice.weights(coder.codes)).argmax(1)]


def _compared(
    model: str, teacher: ModelInfo, student: Path, corpus: Corpus, device: str
) -> Teacher:
    assert teacher.folder
    split = "test" if corpus.part("test") else "dev"
    rows = corpus.part(split)[:_MOST_COMPARED]
    return Teacher(
        name=_public_name(model),
        weights_digest=teacher.weights,
        agreement=float(
            np.mean(_chosen(teacher.folder, rows, device) == _chosen(student, rows, device))
        ),
        n=len(rows),
        data=f"the {split} split of {corpus.description}",
    )


def _write_start(
    model: Path, encoder: str | None, layers: int | None, start: Path
) -> tuple[tuple[str, ...], str | None]:
    """Save the untrained student. Returns the teacher's codes, and `Student.encoder`."""
    teacher = load_transformer(str(model), device="cpu")
    student = new_student(teacher, encoder, layers)
    with atomic_folder(start) as folder:
        save_model(student.model, student.tokenizer, folder)
    return teacher.codes, student.encoder


def _provenance(
    corpus: Corpus, digest: str, seed: int, teacher: ModelInfo, source: str | None, unlabelled: int
) -> Provenance:
    provenance = new_provenance(corpus, digest, seed, teacher)
    earlier = [stage for stage in teacher.stages if stage.get("sha256") != digest]
    if unlabelled:
        earlier.append(
            {"kind": "table", "description": str(_UNLABELLED), "message": _UNLABELLED.stored()}
        )
    provenance["earlier_data"], provenance["system"] = earlier, "omt"
    if source is None:
        provenance["encoder"] = teacher.provenance.get("encoder", "its teacher's encoder")
        provenance["base_model"] = teacher.provenance.get("base_model")
        provenance["encoder_terms"] = inherited_terms(teacher)
    elif is_omt_model(source):
        start = read_model_info(find_model(source), hashing=False)
        provenance["encoder"] = start.provenance.get("encoder", _public_name(source))
        provenance["base_model"] = start.provenance.get("base_model")
        provenance["encoder_terms"] = inherited_terms(start)
        provenance["earlier_data"] = [*start.stages, *earlier]
    else:
        provenance["encoder"] = _public_name(source)
        provenance["base_model"] = None if Path(source).exists() else source
        provenance["encoder_terms"] = encoder_terms(source)
    return provenance


def distill(
    model: str,
    corpus: Corpus,
    unlabelled: Sequence[str],
    output: Path,
    *,
    seed: int,
    encoder: str | None = None,
    layers: int | None = None,
    recipe: Recipe = STUDENT,
    overwrite: bool = False,
    device: str = "auto",
) -> ModelInfo:
    """Train a student of `model`, and return what its folder says."""
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise OmtError(
            "omt distill trains in one process.", "Run it without torchrun or accelerate."
        )
    find_device(device)
    folder, encoder = find_model(model), encoder and find_encoder(encoder)
    teacher, digest = read_model_info(folder), corpus.digest
    corpus = corpus.with_splits(seed)
    rows = lessons(corpus, unlabelled, seed)
    recipe = replace(recipe, epochs=recipe.epochs or epochs_for(len(rows)))
    settings = {
        "data": [digest, hashlib.sha256(json.dumps(rows).encode()).hexdigest()],
        "teacher": teacher.hash,
        "student": [encoder, layers, seed, asdict(recipe)],
    }
    work = work_folder(output, settings, overwrite)
    set_seed(seed)
    start, dev = work / "start", corpus.part("dev")
    try:
        codes, source = _write_start(folder, encoder, layers, start)
    except OmtError:
        if not start.exists():
            shutil.rmtree(work)
        raise
    logger.info(
        Message("The student learns from {count} answers, invented ones included.", count=len(rows))
    )
    probabilities, summaries = _teachers_view(folder, rows, work / "train.npz", device)
    train = taught(rows, probabilities, codes)
    dev = labelled(dev, codes) or with_drawn_labels(
        dev, _teachers_view(folder, dev, work / "dev.npz", device)[0], codes, seed
    )
    recipe = replace(recipe, encoder=str(start), balance=teacher.choice.balance)
    fitted = fit(train, dev, recipe, work, seed, hints=hints(rows, summaries), device=device)
    provenance = _provenance(corpus, digest, seed, teacher, source, len(unlabelled))
    provenance["recipe"] = asdict(replace(recipe, encoder=provenance["encoder"]))
    provenance["training"] = fitted.log | {"answers": len(rows)}
    # A language counts only if the teacher knew it and the student had enough answers in it.
    learnt = languages_of([row.text for row in rows])
    fitted.model.config.languages = sorted(learnt.intersection(teacher.languages))
    fitted.model.config.notice = provenance["notice"]
    fitted.model.config.encoder_licence = provenance["encoder_terms"]["licence"]
    fitted.model.config.encoder_config.name_or_path = provenance["encoder"]
    with atomic_folder(output) as scratch:
        save_model(fitted.model, fitted.tokenizer, scratch)
        provenance["teacher"] = _compared(model, teacher, scratch, corpus, device)
        finish(scratch, output, corpus, provenance, "custom", folder, device)
    shutil.rmtree(work)
    return read_model_info(output, hashing=False)
