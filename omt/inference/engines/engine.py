"""What a Coder needs of any model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Scores(NamedTuple):
    logits: np.ndarray  # a row for each text, a column for each code
    truncated: Sequence[bool]


class Engine(ABC):
    """Turns texts into logits, and does nothing else."""

    codes: tuple[str, ...]
    variant = "exact"  # or the cheaper arithmetic that it uses: "int8", "float16", "bfloat16"

    @abstractmethod
    def scores(self, texts: Sequence[str]) -> Scores:
        """Logits for one or more texts that are not empty."""
