"""Recognise the answers that a model was trained on, which would flatter its agreement.

The record lets anyone test whether a given text was in the training data. So it stays in the
model's own folder, and no export or upload copies it.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from omt.errors import OmtError
from omt.files import read_json, write_json
from omt.inference.weights import private_record

TRAINING_TEXTS = "training_texts.local"

_DIGITS = 12  # of a text's SHA-256


def _digest(text: str) -> str:
    """The same whatever a copy did to case, spacing and punctuation."""
    letters = re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold()) or text
    return hashlib.sha256(letters.encode(errors="replace")).hexdigest()[:_DIGITS]


@dataclass(frozen=True)
class TrainingTexts:
    digests: frozenset[str] = frozenset()

    def __contains__(self, text: str) -> bool:
        return bool(self.digests) and _digest(text) in self.digests

    def __bool__(self) -> bool:
        return bool(self.digests)

    def extended(self, texts: Iterable[str]) -> Self:
        return type(self)(self.digests.union(map(_digest, texts)))

    def write(self, folder: Path) -> None:
        write_json(folder / TRAINING_TEXTS, {"digests": " ".join(sorted(self.digests))})

    @classmethod
    def read(cls, folder: Path | None) -> Self:
        """Empty for a model that was exported, downloaded, or trained by the first release."""
        if not folder or not (path := private_record(folder, TRAINING_TEXTS)).exists():
            return cls()
        digests = read_json(path).get("digests")
        if not isinstance(digests, str):
            raise OmtError(
                "{path} is damaged.", "Copy the folder again, or delete that file.", path=path
            )
        return cls(frozenset(digests.split()))
