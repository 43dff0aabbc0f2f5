"""The Coder: all that the command line, the app and the metrics see of any model."""

import logging
import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from omt.blanks import is_empty
from omt.errors import OmtError
from omt.inference.engines.engine import Engine, Scores
from omt.inference.language import language_flag
from omt.inference.model_info import ModelInfo
from omt.scheme import aspects, split_code

logger = logging.getLogger(__name__)

_CHUNK = 4096


@dataclass(frozen=True)
class Prediction:
    """One answer's code. An empty answer has none, and is not code 0.
    Nor has one that is flagged "not_german": the model has not learnt its language.

    `motive` or `level` is "" if the model was not trained on it. `flags` may hold
    "empty", "truncated", "not_german", "other_language" and "unfamiliar".
    """

    code: str = ""
    motive: str = ""
    level: str = ""
    confidence: float | None = None
    runner_up: str = ""
    flags: tuple[str, ...] = ()
    probabilities: dict[str, float] = field(default_factory=dict, repr=False)

    def _sums(self, part: int) -> dict[str, float]:
        sums: dict[str, float] = {}
        for code, probability in self.probabilities.items():
            key = split_code(code)[part]
            sums[key] = sums.get(key, 0.0) + probability
        return sums

    @property
    def motive_probabilities(self) -> dict[str, float]:
        return self._sums(0) if self.motive else {}

    @property
    def level_probabilities(self) -> dict[str, float]:
        return self._sums(1) if self.level else {}


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits.astype(float) - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def clean_text(text: object) -> str:
    if text is None or (isinstance(text, float) and math.isnan(text)):
        return ""
    if not isinstance(text, str):
        raise OmtError("An answer must be text or None, not {name}.", name=type(text).__name__)
    cleaned = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).strip()
    return "" if is_empty(cleaned) else cleaned


class Coder:
    """Cleans texts, has its engine score them, chooses codes and sets flags."""

    def __init__(self, engine: Engine, about: ModelInfo | None = None) -> None:
        self.engine, self.about = engine, about or ModelInfo()
        self.codes, self.variant = engine.codes, engine.variant
        self.choice, self.familiarity = self.about.choice, self.about.familiarity
        self._has_warned = False

    def scores(self, texts: Sequence[str]) -> Scores:
        """Logits for one or more texts that are not empty."""
        return self.engine.scores(texts)

    def predict(
        self, texts: str | Iterable[str | None], any_language: bool = False
    ) -> list[Prediction]:
        """A prediction for each text, in order. Repeated texts are coded once.

        `any_language` keeps the guess for an answer in a language that the model has not learnt.
        That serves to measure or explain the model, never to score people.
        """
        cleaned = [clean_text(text) for text in ([texts] if isinstance(texts, str) else texts)]
        if not self._has_warned:
            self._has_warned = True
            for caveat in self.about.caveats:
                logger.warning(caveat)
        found = {"": Prediction(flags=("empty",))}
        distinct = sorted(sorted(set(cleaned) - {""}), key=len)
        for start in range(0, len(distinct), _CHUNK):
            chunk = distinct[start : start + _CHUNK]
            logits, truncated = self.scores(chunk)
            predictions = self._predictions(softmax(logits), self._flags(chunk, truncated))
            for text, own in zip(chunk, predictions, strict=True):
                counts = any_language or "not_german" not in own.flags
                found[text] = own if counts else Prediction(flags=own.flags)
        return [found[text] for text in cleaned]

    def _ranks(self, probabilities: np.ndarray) -> np.ndarray:
        favoured = probabilities * self.choice.weights(self.codes)
        best = favoured.argmax(1)
        favoured[np.arange(len(best)), best] = -1
        return np.column_stack([best, favoured.argmax(1)])

    def _flags(self, texts: Sequence[str], truncated: Sequence[bool]) -> list[tuple[str, ...]]:
        wording = [language_flag(text, self.about.languages) for text in texts]
        if self.familiarity:  # it knows only the spelling of the training answers
            unfamiliar = self.familiarity.unfamiliar(texts).tolist()
            wording = [
                flag or ("unfamiliar" if is_odd else "")
                for flag, is_odd in zip(wording, unfamiliar, strict=True)
            ]
        return [
            tuple(filter(None, ("truncated" if is_cut else "", flag)))
            for is_cut, flag in zip(truncated, wording, strict=True)
        ]

    def _predictions(
        self, probabilities: np.ndarray, flags: Sequence[tuple[str, ...]]
    ) -> Iterator[Prediction]:
        codes, (has_motives, has_levels) = self.codes, aspects(self.codes)
        parts = [
            (code, motive if has_motives else "", level if has_levels else "")
            for code, (motive, level) in zip(codes, map(split_code, codes), strict=True)
        ]
        rows = zip(probabilities.tolist(), self._ranks(probabilities).tolist(), flags, strict=True)
        for row, (best, second), own_flags in rows:
            by_code = dict(zip(codes, row, strict=True))
            code, motive, level = parts[best]
            yield Prediction(code, motive, level, row[best], codes[second], own_flags, by_code)
