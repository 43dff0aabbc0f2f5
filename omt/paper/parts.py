"""The seams between a system's parts."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

Matrix = Any  # a numpy array or a scipy sparse matrix, with a row for each text


@dataclass
class State:
    """All that is stored of a part: JSON, arrays, the parts inside it, and a model folder."""

    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    parts: list[Any] = field(default_factory=list)
    model: Path | None = None


class Part(ABC):
    kind: ClassVar[str]  # its name in saved files: never change one

    @abstractmethod
    def state(self) -> State: ...

    @classmethod
    @abstractmethod
    def restore(cls, state: State) -> Self: ...


class Featurizer(Part):
    """Its rows have about unit length, so that feature sets can be fused as they are."""

    @abstractmethod
    def fit(self, texts: Sequence[str]) -> None: ...

    @abstractmethod
    def transform(self, texts: Sequence[str]) -> Matrix: ...

    def truncated(self, texts: Sequence[str]) -> list[bool]:
        return [False] * len(texts)


@dataclass(frozen=True)
class Examples:
    features: Matrix
    classes: np.ndarray


class Head(Part):
    @abstractmethod
    def fit(self, train: Examples, dev: Examples, count: int, seed: int) -> None:
        """Learn classes 0 to `count` - 1. `dev` decides when to stop; -1 is an unseen class."""

    @abstractmethod
    def logits(self, features: Matrix) -> np.ndarray: ...


def preprocess(text: str) -> str:
    """Section 4.4 of the paper: letters only, in lower case."""
    return " ".join(re.findall(r"[^\W\d_]+", text.lower()))
