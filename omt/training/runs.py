"""From a corpus to a finished model folder with metrics, provenance and card."""

import logging
import os
import platform
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from enum import Enum
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from omt import __version__
from omt.corpus import SPLITS, Corpus
from omt.errors import OmtError
from omt.files import atomic_folder, read_json, write_json
from omt.files.guard import check_output_folder
from omt.hub.cards import behaviour, write_card
from omt.hub.licences import encoder_terms, inherited_terms
from omt.inference.coder import Coder
from omt.inference.evaluation import evaluate_predictions
from omt.inference.familiarity import Familiarity
from omt.inference.loading import find_encoder, find_model, load, load_transformer
from omt.inference.model.adapters import READING
from omt.inference.model.checkpoints import is_omt_model, save_model
from omt.inference.model.portability import editing
from omt.inference.model_info import (
    METRICS,
    PROVENANCE,
    ModelInfo,
    Provenance,
    Stage,
    read_model_info,
)
from omt.inference.training_texts import TrainingTexts
from omt.inference.weights import weights_digest
from omt.messages import Message
from omt.messages.caveats import notices
from omt.training.fitting import Fitted, fit, usable_rows
from omt.training.recipes import Recipe
from omt.training.trainer import Progress

logger = logging.getLogger(__name__)

_LIBRARIES = ("torch", "transformers", "accelerate", "datasets", "scikit-learn", "tokenizers")
_RUN = "run.json"
_WATCHING = ("logging_", "save_", "disable_tqdm")  # may change when a run is resumed


def work_folder(output: Path, settings: dict[str, Any], overwrite: bool) -> Path:
    """Checkpoints live beside the output, which appears only when it is complete."""
    output = output.resolve()
    work = output.with_name(output.name + ".partial")
    if os.environ.get("RANK", "0") != "0":
        return work
    check_output_folder(work, _RUN, overwrite=True)
    if (work / _RUN).exists() and read_json(work / _RUN) == settings:
        logger.info(Message("Resuming the interrupted run in {work}", work=work))
        return work
    if any(work.glob("**/checkpoint-*")) and not overwrite:
        raise OmtError(
            "{work} holds an interrupted run with other data or settings.",
            "Repeat that run's command to finish it, or add --overwrite to discard it.",
            work=work,
        )
    shutil.rmtree(work, ignore_errors=True)
    write_json(work / _RUN, settings)
    return work


def new_provenance(corpus: Corpus, digest: str, seed: int, parent: ModelInfo) -> Provenance:
    own = [text for text in map(str, notices(corpus.kinds)) if text not in parent.notice]
    data: Stage = {
        "kind": corpus.kind,
        "kinds": list(corpus.kinds),
        "description": str(corpus.description),
        "message": corpus.description.stored(),
        "sha256": digest,
        "rows": {split: len(corpus.part(split)) for split in SPLITS},
    }
    if corpus.sources:
        data["sources"] = [
            {"kind": s.kind, "description": str(s.description), "rows": {"all": len(s.rows)}}
            for s in corpus.sources
        ]
    return {
        "notice": " ".join([parent.notice, *own]).strip(),
        "data": data,
        "earlier_data": parent.stages,
        "seed": seed,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {
            "omt-coder": __version__,
            "python": platform.python_version(),
            **{name: version(name) for name in _LIBRARIES},
        },
    }


def _write_card(coder: Coder, about: ModelInfo, folder: Path, output: Path, form: str) -> None:
    source = output.name if output.is_absolute() else output.as_posix()
    write_card(behaviour(coder), about, folder, source, form)


def finish(
    folder: Path,
    output: Path,
    corpus: Corpus,
    provenance: Provenance,
    form: str,
    parent: Path | None = None,
    device: str = "auto",
) -> dict[str, Any]:
    """Score what was saved, as a user would load it, and describe it."""
    seen, unseen = ([row.text for row in corpus.part(split)] for split in ("train", "dev"))
    if familiarity := Familiarity.fit(
        seen, unseen, [row.group or row.text for row in corpus.part("train")]
    ):
        familiarity.write(folder)
    TrainingTexts.read(parent).extended([*seen, *unseen]).write(folder)
    coder = load(folder, device=device)
    bare, coder.about = coder.about, ModelInfo()  # no notice until the end
    metrics = {}
    for split in ("dev", "test"):
        if rows := [row for row in corpus.part(split) if row.label]:
            predictions = coder.predict([row.text for row in rows], any_language=True)
            metrics[split] = evaluate_predictions(predictions, rows)
    write_json(folder / METRICS, metrics)
    provenance = provenance | {"weights_digest": weights_digest(folder)}
    write_json(folder / PROVENANCE, provenance)
    about = replace(bare, notice=provenance["notice"], provenance=provenance, metrics=metrics)
    _write_card(coder, about, folder, output, form)
    return metrics


def record_outside_scores(folder: Path, scores: Sequence[Mapping[str, object]]) -> None:
    """Put scores on other data (`data`, `measure`, `value`, `n`) at the top of a model's card."""
    coder = load_transformer(str(folder))
    if coder.about.changed or not coder.about.provenance:
        raise OmtError(
            "{folder} is not as omt train left it, so no score can be bound to it.", folder=folder
        )
    about = replace(coder.about, metrics={**coder.about.metrics, "outside": scores})
    write_json(folder / METRICS, about.metrics)
    _write_card(coder, about, folder, folder, "custom")


def _recordable(arguments: Mapping[str, Any]) -> dict[str, object]:
    """Numbers, switches and choices. A free text may be a token, a path or a name."""
    plain = {**arguments, **{k: v.value for k, v in arguments.items() if isinstance(v, Enum)}}
    choices = ("optim", "lr_scheduler_type", "train_sampling_strategy")
    return {
        name: value
        for name, value in sorted(plain.items())
        if (isinstance(value, int | float) or name in choices) and "hub" not in name
    }


class Run:
    """One training: its rows, its filled-in recipe, and the folder for its checkpoints."""

    def __init__(
        self,
        corpus: Corpus,
        output: Path,
        recipe: Recipe,
        seed: int,
        overwrite: bool = False,
        arguments: Mapping[str, Any] | None = None,
    ) -> None:
        self.output, self.seed, self.arguments = output, seed, _recordable(arguments or {})
        self.digest, self.corpus = corpus.digest, corpus.with_splits(seed)
        self.train, self.dev = usable_rows(self.corpus.part("train"), self.corpus.part("dev"))
        encoder = find_encoder(recipe.encoder)
        going_on = is_omt_model(encoder)
        self.parent = read_model_info(find_model(encoder)) if going_on else ModelInfo()
        self.recipe = replace(recipe, encoder=encoder).filled(len(self.train), going_on)
        settings = {
            "data": self.digest,
            "seed": seed,
            "recipe": asdict(recipe),
            "arguments": {k: v for k, v in self.arguments.items() if not k.startswith(_WATCHING)},
            "parent": self.parent.hash,
            "processes": os.environ.get("WORLD_SIZE"),
        }
        self.work = work_folder(output, settings, overwrite)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        if isinstance(error, OmtError) and not any(self.work.glob("checkpoint-*")):
            shutil.rmtree(self.work, ignore_errors=True)

    def _add_adapter(self, fitted: Fitted, folder: Path) -> None:
        adapter = Path(shutil.copytree(str(fitted.adapter), folder / "adapter"))
        with editing(adapter / "adapter_config.json") as settings:
            settings["base_model_name_or_path"] = self.recipe.encoder
        if not self.parent.folder:
            shutil.copy(folder / "config.json", adapter)
            limit = fitted.tokenizer.model_max_length
            write_json(adapter / READING, {"fold_case": self.recipe.fold_case, "max_length": limit})

    def save(self, fitted: Fitted) -> dict[str, Any] | None:
        """Returns the metrics by split, or None in all processes but the first."""
        if not fitted.is_main_process:
            return None
        parent, source = self.parent, Path(self.recipe.encoder)
        is_local = source.exists()  # a local path says nothing to others, or too much
        encoder = source.resolve().name if is_local else self.recipe.encoder
        provenance = new_provenance(self.corpus, self.digest, self.seed, parent)
        provenance |= {
            "system": "omt",
            "encoder": parent.provenance.get("encoder", encoder),
            "base_model": parent.provenance.get("base_model", None if is_local else encoder),
            "encoder_terms": inherited_terms(parent)
            if parent.folder
            else encoder_terms(self.recipe.encoder),
            "started_from": parent.hash or None,
            "recipe": asdict(replace(self.recipe, encoder=encoder)),
            "training": {**fitted.log, "arguments": self.arguments},
        }
        fitted.model.config.notice = provenance["notice"]
        fitted.model.config.encoder_licence = provenance["encoder_terms"]["licence"]
        fitted.model.config.encoder_config.name_or_path = provenance["encoder"]
        device = str(fitted.model.device)
        with atomic_folder(self.output) as folder:
            save_model(fitted.model, fitted.tokenizer, folder)
            for logs in self.work.iterdir():  # such as TensorBoard's
                if not logs.name.startswith(("checkpoint-", "adapter", _RUN)):
                    copy = shutil.copytree if logs.is_dir() else shutil.copy
                    copy(logs, folder / logs.name)
            if fitted.adapter:
                self._add_adapter(fitted, folder)
            metrics = finish(
                folder, self.output, self.corpus, provenance, "custom", parent.folder, device
            )
        shutil.rmtree(self.work)
        return metrics


def train_model(
    corpus: Corpus,
    output: Path,
    recipe: Recipe,
    seed: int,
    overwrite: bool = False,
    progress: Progress | None = None,
    device: str = "auto",
    arguments: Mapping[str, Any] | None = None,
) -> dict[str, Any] | None:
    """Returns the metrics by split, or None in all processes but the first."""
    with Run(corpus, output, recipe, seed, overwrite, arguments) as run:
        rows = run.train, run.dev
        return run.save(fit(*rows, run.recipe, run.work, seed, progress, None, device, arguments))
