"""Which code is chosen, given the probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Choice:
    """The code with the highest probability / prior ** balance.

    A model that has seen few labels is seldom sure, so its likeliest code is nearly always the
    commonest one. A balance above 0 gives rare codes their turn, and leaves the probabilities true.
    """

    prior: dict[str, float] | None = None  # each code's share of the training labels
    balance: float = 0.0

    @classmethod
    def from_config(cls, config: Mapping) -> Self:
        return cls(config.get("prior"), config.get("balance", 0.0))

    def weights(self, codes: Sequence[str]) -> np.ndarray:
        """What to multiply the probabilities of `codes` by, before taking the largest."""
        if not self.prior or not self.balance:
            return np.ones(len(codes))
        return np.array([self.prior[code] for code in codes]) ** -self.balance

    @property
    def favours_rare(self) -> bool:
        return bool(self.prior and self.balance)
