"""Notice texts that are unlike a model's training data: a recipe, the news, keyboard mashing.

A text's surprise is how few training answers share its runs of five characters. That needs no
encoder, so it serves every kind of model, and costs next to nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from omt.errors import OmtError
from omt.files import read_json, write_json
from omt.inference.weights import private_record

FAMILIARITY = "familiarity.json"

_FLAGGED_IN_DEV = 0.005  # other people's ordinary answers are flagged several times as often
_RUN = 5
_BITS = 18
_SHORT, _LONGEST = 100, 1000  # characters
_FEWEST_TEXTS = 50  # with fewer unseen answers, the threshold is noise


def _buckets(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each run of characters, and the number of the text that it is in."""
    words = (" ".join(re.findall(r"[^\W_]+", text[:_LONGEST].casefold())) for text in texts)
    padded = [f" {text} ".ljust(_RUN) for text in words]
    letters = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in padded])
    count = len(letters) - _RUN + 1
    hashes = np.zeros(count, np.uint32)
    for offset in range(_RUN):
        hashes = (hashes ^ letters[offset : offset + count]) * np.uint32(2654435761)
    within = owners[:count] == owners[_RUN - 1 :]
    return (hashes >> (32 - _BITS))[within], owners[:count][within]


@dataclass(frozen=True)
class Familiarity:
    levels: np.ndarray  # for each hash, log2 of the number of training answers that have it
    centre: float = 0.0
    threshold: float = 0.0

    @classmethod
    def fit(
        cls, seen: Sequence[str], unseen: Sequence[str], people: Sequence[str] = ()
    ) -> Self | None:
        """Learn from `seen`, written by `people`, and set the threshold on others' answers."""
        if min(len(seen), len(unseen)) < _FEWEST_TEXTS:
            return None
        counts = np.zeros(1 << _BITS, np.int64)
        writers = np.unique(people or seen, return_inverse=True)[1]
        first, last = np.full(len(counts), len(seen)), np.full(len(counts), -1)
        for start in range(0, len(seen), 4096):
            buckets, owners = _buckets(seen[start : start + 4096])
            once = np.unique(owners << _BITS | buckets) & ((1 << _BITS) - 1)
            counts += np.bincount(once, minlength=len(counts))
            np.minimum.at(first, buckets, writers[start + owners])
            np.maximum.at(last, buckets, writers[start + owners])
        # What only one person wrote is level 0, like what nobody did. It may be her name.
        levels = np.log2((counts * (first < last)).clip(1, 2**9)).astype(np.uint8)
        centre = float(np.median(cls(levels)._mean_levels(unseen)[0]))
        surprises = cls(levels, centre).surprise(unseen)
        return cls(
            levels, centre, float(np.quantile(surprises, 1 - _FLAGGED_IN_DEV, method="higher"))
        )

    def _mean_levels(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        buckets, owners = _buckets(texts)
        lengths = np.bincount(owners)
        return np.bincount(owners, self.levels[buckets]) / lengths, lengths

    def surprise(self, texts: Sequence[str]) -> np.ndarray:
        """Short texts vary more by chance, so they count for less."""
        means, lengths = self._mean_levels(texts)
        return (self.centre - means) / np.sqrt(1 + _SHORT / lengths)

    def unfamiliar(self, texts: Sequence[str]) -> np.ndarray:
        return self.surprise(texts) > self.threshold

    def write(self, folder: Path) -> None:
        levels = (self.levels + ord("0")).tobytes().decode()
        content = {"centre": self.centre, "threshold": self.threshold, "levels": levels}
        write_json(folder / FAMILIARITY, content)

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = private_record(folder, FAMILIARITY)
        if not path.exists():
            return None
        content = read_json(path)
        try:
            digits = np.frombuffer(content["levels"].encode(), np.uint8).reshape(1 << _BITS)
            return cls(digits - ord("0"), float(content["centre"]), float(content["threshold"]))
        except (KeyError, ValueError, TypeError, AttributeError) as error:
            raise OmtError(
                "{path} is damaged.", "Copy the folder again, or retrain.", path=path
            ) from error
