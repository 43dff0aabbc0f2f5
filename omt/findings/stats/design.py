"""How the answers that humans coded came to be chosen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Design:
    """A stratified simple random sample of units. Each array has an entry for every answer.

    A unit is an answer, or a person with all her answers. A stratum that was coded in full has
    an inclusion chance of 1. Units, strata and people are numbered from 0.
    """

    coded: np.ndarray
    units: np.ndarray
    strata: np.ndarray
    people: np.ndarray

    @classmethod
    def of_answers(
        cls, coded: np.ndarray, people: np.ndarray | None = None, strata: np.ndarray | None = None
    ) -> Self:
        units = np.arange(len(coded))
        strata = np.zeros_like(units) if strata is None else strata.astype(int)
        return cls(coded, units, strata, units if people is None else people)

    @classmethod
    def of_people(
        cls, coded: np.ndarray, people: np.ndarray, strata: np.ndarray | None = None
    ) -> Self:
        strata = np.zeros_like(people) if strata is None else strata.astype(int)
        return cls(coded, people, strata, people)

    @classmethod
    def census(cls, people: np.ndarray) -> Self:
        return cls.of_answers(np.ones(len(people), bool), people)

    @cached_property
    def chances(self) -> np.ndarray:
        """Each answer's chance of inclusion, given how many of its stratum were coded."""
        return (np.bincount(self.strata, self.coded) / np.bincount(self.strata).clip(1))[
            self.strata
        ]

    @cached_property
    def certain(self) -> np.ndarray:
        return self.chances == 1

    @cached_property
    def drawn(self) -> np.ndarray:
        """The coded answers that stand for others too."""
        return self.coded & ~self.certain
