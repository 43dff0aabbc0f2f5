"""tf-idf over character or word n-grams.

It gives what scikit-learn's TfidfVectorizer gives, which fits it. Coding does without
scikit-learn, whose import alone takes longer than coding a study.
"""

import re
from array import array
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import chain, compress
from typing import Self

import numpy as np
from scipy import sparse

from omt.errors import OmtError
from omt.systems.parts import Featurizer, Matrix, State, preprocess


@dataclass
class Ngrams(Featurizer):
    kind = "ngrams"

    analyzer: str  # word, char, or char_wb for characters within a word
    shortest: int
    longest: int
    cleaned: bool
    most: int | None = None

    def _parts(self, text: str) -> list[str]:
        """The stretches of a text that an n-gram never crosses."""
        text = preprocess(text) if self.cleaned else text.lower()
        if self.analyzer == "char_wb":
            return [f" {word} " for word in text.split()]
        return [re.sub(r"\s\s+", " ", text)]

    def _grams(self, part: str) -> list[str]:
        sizes = range(self.shortest, self.longest + 1)
        if self.analyzer != "word":
            return [part[at : at + n] for n in sizes for at in range(len(part) - n + 1)]
        words = part.split() if self.cleaned else re.findall(r"\w\w+", part)
        return [" ".join(words[at : at + n]) for n in sizes for at in range(len(words) - n + 1)]

    def _learn(self, vocabulary: Sequence[str], idf: np.ndarray) -> None:
        self._columns = {gram: column for column, gram in enumerate(vocabulary)}
        self._idf = idf

    def fit(self, texts: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(
            analyzer=lambda text: chain.from_iterable(map(self._grams, self._parts(text))),
            max_features=self.most,
            # The cap should not fill up with n-grams seen once.
            min_df=2 if self.most and len(texts) >= 1000 else 1,
            dtype=np.float32,
        )
        try:
            vectorizer.fit(texts)
        except ValueError as error:
            raise OmtError("The training texts hold no words. Check the text column.") from error
        self._learn(vectorizer.get_feature_names_out().tolist(), vectorizer.idf_)

    def keep_shared(self, texts: Sequence[str], people: Sequence[str]) -> None:
        """Forget every n-gram that only one person used. It may be her name or her address."""
        writers = np.unique(people, return_inverse=True)[1]
        wrote = sparse.csr_matrix((np.ones(len(texts)), (writers, np.arange(len(texts)))))
        shared = (wrote @ self.transform(texts)).getnnz(axis=0) > 1
        if not shared.any():
            raise OmtError("No two people's training answers share a word. Add more people.")
        self._learn(list(compress(self._columns, shared)), self._idf[shared])

    def transform(self, texts: Sequence[str]) -> Matrix:
        @lru_cache(4096)  # common words
        def columns(part: str) -> list[int]:
            return [self._columns[gram] for gram in self._grams(part) if gram in self._columns]

        found, ends = array("i"), [0]
        for text in texts:
            for part in self._parts(text):
                found.fromlist(columns(part))
            ends.append(len(found))
        counts = (np.ones(len(found), np.float32), np.array(found), ends)
        features = sparse.csr_matrix(counts, (len(texts), len(self._idf)))
        features.sum_duplicates()
        features.data *= self._idf[features.indices]
        lengths = np.sqrt(features.power(2) @ np.ones(len(self._idf), np.float32))
        features.data /= np.repeat(lengths, np.diff(features.indptr))
        return features

    def state(self) -> State:
        return State({**asdict(self), "vocabulary": list(self._columns)}, {"idf": self._idf})

    @classmethod
    def restore(cls, state: State) -> Self:
        vocabulary = state.settings.pop("vocabulary")
        if len(vocabulary) != len(state.arrays["idf"]):
            raise ValueError("the vocabulary and its weights differ in length")
        ngrams = cls(**state.settings)
        ngrams._learn(vocabulary, state.arrays["idf"])
        return ngrams
