"""The mean of a text's fastText vectors."""

import sys
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np

from omt.errors import OmtError, first_line, require
from omt.paper.parts import Featurizer, State, preprocess

_MOST_WORDS = 200_000  # of a file's commonest, kept for words that training never saw


def _gensim() -> Any:
    if sys.version_info >= (3, 14) and not find_spec("gensim"):
        raise OmtError("fastText vectors need gensim, and that needs Python 3.13 or older.")
    return require("gensim.models", "paper")


def read_vectors(path: Path) -> Any:
    """gensim's view of a fastText .bin or .vec file."""
    models = _gensim()
    try:
        if path.name.removesuffix(".gz").endswith(".bin"):
            return models.fasttext.load_facebook_vectors(str(path))
        return models.KeyedVectors.load_word2vec_format(str(path), unicode_errors="replace")
    except Exception as error:  # gensim's parsers fail in many types, assertions among them
        raise OmtError(
            "{path} cannot be read ({cause}).",
            "Give a fastText .vec or .bin file.",
            path=path,
            cause=first_line(error),
        ) from error


def train_vectors(texts: Sequence[str], seed: int) -> Any:
    models = _gensim()
    sentences = [preprocess(text).split() for text in texts]
    words = sum(map(len, sentences))
    return models.FastText(
        sentences,
        vector_size=100,
        sg=1,
        min_count=1,
        bucket=100_000,
        epochs=int(np.clip(2_000_000 // max(words, 1), 5, 40)),
        workers=1,  # more would make the result depend on timing
        seed=seed,
    ).wv


def lower_case_index(words: Iterable[str]) -> dict[str, str]:
    """Each lower-cased word's commonest spelling, since the texts are lower-cased."""
    index: dict[str, str] = {}
    for word in words:
        index.setdefault(word.lower(), word)
    return index


class WordVectors(Featurizer):
    kind = "word-vectors"

    def __init__(self, path: Path | None = None, seed: int = 0) -> None:
        self.path, self.seed = path, seed
        self.index: dict[str, int] = {}
        self.vectors = np.empty((0, 0), np.float32)

    def fit(self, texts: Sequence[str]) -> None:
        source = read_vectors(self.path) if self.path else train_vectors(texts, self.seed)
        spelling = lower_case_index(source.index_to_key)
        seen = sorted({word for text in texts for word in preprocess(text).split()})
        # A .bin file also gives vectors for words that it does not list, from their n-grams.
        words = dict.fromkeys([*list(spelling)[:_MOST_WORDS], *seen])
        kept = [word for word in words if spelling.get(word, word) in source]
        self.index = {word: row for row, word in enumerate(kept)}
        self.vectors = np.array([source[spelling.get(word, word)] for word in kept], np.float32)

    def transform(self, texts: Sequence[str]) -> np.ndarray:
        result = np.zeros((len(texts), self.vectors.shape[1]), np.float32)
        for number, text in enumerate(texts):
            rows = [self.index[word] for word in preprocess(text).split() if word in self.index]
            if rows:
                result[number] = self.vectors[rows].mean(0)
        return result

    def state(self) -> State:
        return State({"words": list(self.index)}, {"vectors": self.vectors})

    @classmethod
    def restore(cls, state: State) -> Self:
        restored = cls()
        restored.index = {word: row for row, word in enumerate(state.settings["words"])}
        restored.vectors = state.arrays["vectors"]
        return restored
