"""Featurizers made of others: scaling, and early fusion."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import sparse

from omt.paper.parts import Featurizer, Matrix, State


class Scaled(Featurizer):
    """Standardises dense features, so that a row has about unit length like a tf-idf row."""

    kind = "scaled"

    def __init__(self, inner: Featurizer) -> None:
        self.inner = inner
        self.arrays: dict[str, np.ndarray] = {}

    def fit(self, texts: Sequence[str]) -> None:
        self.inner.fit(texts)
        features = self.inner.transform(texts)
        spread = np.maximum(features.std(0), 1e-3) * features.shape[1] ** 0.5
        self.arrays = {"centre": features.mean(0), "spread": spread}

    def transform(self, texts: Sequence[str]) -> np.ndarray:
        return (self.inner.transform(texts) - self.arrays["centre"]) / self.arrays["spread"]

    def truncated(self, texts: Sequence[str]) -> list[bool]:
        return self.inner.truncated(texts)

    def state(self) -> State:
        return State(arrays=self.arrays, parts=[self.inner])

    @classmethod
    def restore(cls, state: State) -> Self:
        scaled = cls(*state.parts)
        scaled.arrays = state.arrays
        return scaled


class Fused(Featurizer):
    """Several feature sets side by side."""

    kind = "fused"

    def __init__(self, parts: Sequence[Featurizer]) -> None:
        self.parts = list(parts)

    def fit(self, texts: Sequence[str]) -> None:
        for part in self.parts:
            part.fit(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        blocks = [sparse.csr_matrix(part.transform(texts)) for part in self.parts]
        return sparse.hstack(blocks, format="csr")

    def truncated(self, texts: Sequence[str]) -> list[bool]:
        return np.any([part.truncated(texts) for part in self.parts], axis=0).tolist()

    def state(self) -> State:
        return State(parts=self.parts)

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.parts)
