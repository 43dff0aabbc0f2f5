"""Engines that systems are built from."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

import numpy as np

from omt.corpus import Row
from omt.inference.choice import Choice
from omt.inference.coder import Coder
from omt.inference.engines.engine import Engine, Scores
from omt.inference.model_info import ModelInfo
from omt.metrics.calibration import fit_scaling, fit_temperature
from omt.metrics.omt_metric.scores import score_labels
from omt.paper.parts import Examples, Featurizer, Head, Part, State
from omt.scheme import fits


class SystemEngine(Engine, Part):
    """An Engine that can be saved."""

    choice = Choice()

    def as_coder(self, about: ModelInfo | None = None) -> Coder:
        return Coder(self, replace(about or ModelInfo(), choice=self.choice))


def _masks(codes: Sequence[str], rows: Sequence[Row]) -> np.ndarray:
    return np.array([[fits(code, row.label) for code in codes] for row in rows])


class TunedEngine(SystemEngine):
    kind = "transformer"

    def __init__(self, folder: Path) -> None:
        from omt.inference.engines.devices import Placement, best_device
        from omt.inference.engines.torch_engine import TorchEngine

        self.inner = TorchEngine(folder, Placement(best_device()))
        self.codes = self.inner.codes
        self.choice = Choice.from_config(self.inner.model.config.to_dict())

    def scores(self, texts: Sequence[str]) -> Scores:
        return self.inner.scores(texts)

    def state(self) -> State:
        return State(model=self.inner.folder)

    @classmethod
    def restore(cls, state: State) -> Self:
        assert state.model
        return cls(state.model)


class FeatureEngine(SystemEngine):
    kind = "features"

    def __init__(self, featurizer: Featurizer, head: Head) -> None:
        self.featurizer, self.head = featurizer, head
        self.temperature = 1.0

    def fit(
        self,
        train: Sequence[Row],
        dev: Sequence[Row],
        codes: Sequence[str],
        seed: int,
        balanced: bool = False,
    ) -> None:
        """Every training row's label must be one of `codes`. The featurizer arrives fitted.

        `balanced` says that the head learns as if all codes were equally common.
        """
        self.codes = tuple(codes)
        index = {code: number for number, code in enumerate(codes)}
        train_set, dev_set = (
            Examples(
                self.featurizer.transform([row.text for row in rows]),
                np.array([index.get(row.label, -1) for row in rows]),
            )
            for rows in (train, dev)
        )
        self.head.fit(train_set, dev_set, len(codes), seed)
        logits, masks = self.head.logits(dev_set.features), _masks(codes, dev)
        if not balanced:
            self.temperature = fit_temperature(logits, masks)
            return
        # The probabilities get the base rates back, and the choice of code stays the head's own.
        prior = np.bincount([index[row.label] for row in train], minlength=len(codes)) / len(train)
        self.temperature, weight = fit_scaling(logits, masks, np.log(prior))
        self.choice = Choice(dict(zip(codes, prior.tolist(), strict=True)), weight)

    def scores(self, texts: Sequence[str]) -> Scores:
        logits = self.head.logits(self.featurizer.transform(texts))
        logits = logits / self.temperature - np.log(self.choice.weights(self.codes))
        return Scores(logits, self.featurizer.truncated(texts))

    def state(self) -> State:
        settings = {"codes": self.codes, "temperature": self.temperature, **asdict(self.choice)}
        return State(settings, parts=[self.featurizer, self.head])

    @classmethod
    def restore(cls, state: State) -> Self:
        engine = cls(*state.parts)
        engine.codes = tuple(state.settings["codes"])
        engine.temperature = state.settings["temperature"]
        engine.choice = Choice.from_config(state.settings)
        return engine


class ProductEngine(SystemEngine):
    """Adds its members' weighted log-probabilities for each code.

    With a motive model and a level model it is the paper's pairing, less the impossible pairs.
    With two models of the same codes it is a blend.
    """

    kind = "product"

    def __init__(
        self,
        members: Sequence[SystemEngine],
        codes: Sequence[str],
        weights: Sequence[float] = (1, 1),
    ) -> None:
        self.members, self.weights = list(members), list(weights)
        self.codes = tuple(c for c in codes if all(self._column(m, c) >= 0 for m in members))
        if set(self.codes) <= set(members[0].codes):  # a blend
            self.choice = members[0].choice

    @staticmethod
    def _column(member: Engine, code: str) -> int:
        return next((i for i, label in enumerate(member.codes) if fits(code, label)), -1)

    def _member_scores(self, texts: Sequence[str]) -> tuple[np.ndarray, list[bool]]:
        parts, truncated = [], []
        for member in self.members:
            logits, cut = member.scores(texts)
            logits = logits - np.logaddexp.reduce(logits, 1, keepdims=True)
            parts.append(logits[:, [self._column(member, c) for c in self.codes]])
            truncated.append(cut)
        return np.stack(parts, -1), np.any(truncated, axis=0).tolist()

    def scores(self, texts: Sequence[str]) -> Scores:
        parts, truncated = self._member_scores(texts)
        return Scores(parts @ np.array(self.weights), truncated)

    def blend(self, dev: Sequence[Row]) -> None:
        """Weigh two members for the best dev macro F1, and calibrate the result."""
        parts, _ = self._member_scores([row.text for row in dev])

        def score(weights: np.ndarray) -> float:
            merits = parts @ weights + np.log(self.choice.weights(self.codes))
            guesses = [self.codes[index] for index in merits.argmax(1)]
            return float(score_labels(guesses, [row.label for row in dev])["macro_f1"])

        best = max((np.array([1 - share, share]) for share in (0, 0.25, 0.5, 0.75)), key=score)
        self.weights = (best / fit_temperature(parts @ best, _masks(self.codes, dev))).tolist()

    def state(self) -> State:
        return State({"codes": self.codes, "weights": self.weights}, parts=self.members)

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.parts, **state.settings)
