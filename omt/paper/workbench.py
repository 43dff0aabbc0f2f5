"""Fit systems on one split. A Workbench never sees a test row, so none can leak."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from omt.corpus import Row, learnable
from omt.errors import OmtError
from omt.files import atomic_folder
from omt.inference.model.checkpoints import open_encoder, save_model
from omt.messages import Message
from omt.paper.catalogue import System, find_system
from omt.paper.combined_features import Fused, Scaled
from omt.paper.encoder_features import Encoder, EncoderFeatures
from omt.paper.engines import FeatureEngine, ProductEngine, SystemEngine, TunedEngine
from omt.paper.networks import AUTOENCODER, FULLY_CONNECTED, Network
from omt.paper.ngrams import Ngrams
from omt.paper.options import Options
from omt.paper.parts import Featurizer, Head
from omt.paper.svm import Svm
from omt.paper.word_vectors import WordVectors
from omt.scheme import aspects, codes_for, split_code
from omt.training.fitting import fit
from omt.training.recipes import RECIPES

logger = logging.getLogger(__name__)

MOST_NGRAMS = 20_000  # the autoencoder has 1,024 weights for each


def _relabelled(rows: Sequence[Row], task: str) -> list[Row]:
    if task == "code":
        return list(rows)
    part = ("motive", "level").index(task)
    return learnable([row._replace(label=split_code(row.label)[part], shares=()) for row in rows])


class Workbench:
    """Fine-tunes each encoder once, into `work`, for all the systems that need it."""

    def __init__(self, train: Sequence[Row], dev: Sequence[Row], work: Path, options: Options):
        self.train, self.dev = learnable(train), learnable(dev)
        self.work, self.options = work, options
        self.codes = codes_for(row.label for row in self.train)
        self._encoders: dict[Path, Encoder] = {}
        self._featurizers: dict[str, Featurizer] = {}
        self._folders: set[Path] = set()

    def fit(self, system: System) -> SystemEngine:
        if system.separate and all(aspects(self.codes)):
            members = [self._fit_task(system, task) for task in ("motive", "level")]
            return ProductEngine(members, self.codes)
        engine = self._fit_task(system, "code")
        if system.blended_with:
            engine = ProductEngine([engine, self.fit(find_system(system.blended_with))], self.codes)
            engine.blend(self.dev)
        return engine

    def clean_up(self) -> None:
        self._encoders.clear()
        self._featurizers.clear()
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)

    def _fit_task(self, system: System, task: str) -> SystemEngine:
        if system.head in RECIPES:
            return TunedEngine(self._fine_tuned(system.head, system.inputs[0], task))
        parts = [self._featurizer(name, task) for name in system.inputs]
        engine = FeatureEngine(Fused(parts) if parts[1:] else parts[0], self._head(system.head))
        train, dev = _relabelled(self.train, task), _relabelled(self.dev, task)
        labels = {row.label for row in train}
        codes = [code for code in codes_for(labels) if code in labels]
        if len(codes) < 2 or not dev:
            raise OmtError(
                "There are too few labels for the {task} in the train or dev rows.",
                "Add more.",
                task=task,
            )
        whole = [row for row in train if row.label in codes]
        if len(whole) < len(train):
            logger.warning(
                Message(
                    "{name} leaves out {n} of {total} training rows, which have a motive or a "
                    "level alone. The system omt learns from them too.",
                    name=system.name,
                    n=len(train) - len(whole),
                    total=len(train),
                )
            )
        engine.fit(whole, dev, codes, self.options.seed, system.head == "balanced-svm")
        return engine

    def _settings_for(self, defaults: Any) -> dict[str, Any]:
        return {k: v for k, v in self.options.settings.items() if hasattr(defaults, k)}

    def _head(self, name: str) -> Head:
        if name.endswith("svm"):
            balanced = name == "balanced-svm"
            return Svm(self.options.settings.get("cost", 0.3 if balanced else 1.0), balanced)
        defaults = AUTOENCODER if name == "sae" else FULLY_CONNECTED
        return Network(replace(defaults, **self._settings_for(defaults)))

    def _featurizer(self, name: str, task: str) -> Featurizer:
        key = f"{name} {task}" if name.startswith("bert-ft") else name
        if key not in self._featurizers:
            featurizer = self._new_featurizer(name, task)
            featurizer.fit(texts := [row.text for row in self.train])
            if name == "char-2-5":  # the paper's own feature sets stay as it describes them
                assert isinstance(featurizer, Ngrams)
                featurizer.keep_shared(texts, [row.group or row.text for row in self.train])
            self._featurizers[key] = featurizer
        return self._featurizers[key]

    def _new_featurizer(self, name: str, task: str) -> Featurizer:
        if name == "tfidf":
            return Ngrams("word", 1, 1, cleaned=False)
        if name == "char-2-5":
            return Ngrams("char_wb", 2, 5, cleaned=False)
        if name == "fasttext":
            return Scaled(WordVectors(self.options.vectors, self.options.seed))
        unit, *_, last = name.split("-")
        if unit != "bert":
            return Ngrams(unit, 1, int(last), cleaned=True, most=MOST_NGRAMS)
        tuned = name.startswith("bert-ft")
        folder = self._fine_tuned("paper", "bert", task) if tuned else self._pre_trained()
        if folder not in self._encoders:
            self._encoders[folder] = Encoder(folder)
        return Scaled(EncoderFeatures(self._encoders[folder], last))

    def _pre_trained(self) -> Path:
        """Stored like a fine-tuned one, so that a saved system holds all that it needs."""
        folder = self.work / "pre-trained"
        self._folders.add(folder)
        if not folder.exists():
            model, tokenizer = open_encoder(self.options.encoder("bert"))
            tokenizer.model_max_length = RECIPES["paper"].max_length
            for name, parameter in model.named_parameters():
                if not name.startswith("encoder."):
                    parameter.data.zero_()  # never used; zeros keep the saved files reproducible
            with atomic_folder(folder) as scratch:
                save_model(model, tokenizer, scratch)
        return folder

    def _fine_tuned(self, recipe_name: str, role: str, task: str) -> Path:
        folder = self.work / f"{recipe_name}-{role}-{task}"
        self._folders.add(folder)
        if not folder.exists():
            recipe = RECIPES[recipe_name]
            recipe = recipe.changed({"encoder": self.options.encoder(role)})
            recipe = recipe.changed({"epochs": self.options.settings.get("epochs")})
            checkpoints = folder.with_name(folder.name + ".partial")
            train, dev = _relabelled(self.train, task), _relabelled(self.dev, task)
            fitted = fit(train, dev, recipe, checkpoints, self.options.seed)
            with atomic_folder(folder) as scratch:
                save_model(fitted.model, fitted.tokenizer, scratch)
            shutil.rmtree(checkpoints)
        return folder
