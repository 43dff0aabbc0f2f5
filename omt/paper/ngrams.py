"""tf-idf over character or word n-grams."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from omt.errors import OmtError
from omt.paper.parts import Featurizer, Matrix, State, preprocess


@dataclass
class Ngrams(Featurizer):
    kind = "ngrams"

    analyzer: str  # word, char, or char_wb for characters within a word
    shortest: int
    longest: int
    cleaned: bool
    most: int | None = None

    def _vectorizer(self, **settings: Any) -> TfidfVectorizer:
        tokens = r"\S+" if self.cleaned else r"\w\w+"
        return TfidfVectorizer(
            analyzer=self.analyzer,
            ngram_range=(self.shortest, self.longest),
            preprocessor=preprocess if self.cleaned else str.lower,
            token_pattern=tokens if self.analyzer == "word" else None,
            dtype=np.float32,
            **settings,
        )

    def _learn(self, vocabulary: Sequence[str], idf: np.ndarray) -> None:
        self._fitted = self._vectorizer(vocabulary=vocabulary)
        self._fitted.idf_ = idf

    def fit(self, texts: Sequence[str]) -> None:
        # The cap should not fill up with n-grams seen once.
        fewest = 2 if self.most and len(texts) >= 1000 else 1
        vectorizer = self._vectorizer(max_features=self.most, min_df=fewest)
        try:
            vectorizer.fit(texts)
        except ValueError as error:
            raise OmtError("The training texts hold no words.", "Check the text column.") from error
        self._learn(vectorizer.get_feature_names_out().tolist(), vectorizer.idf_)

    def keep_shared(self, texts: Sequence[str], people: Sequence[str]) -> None:
        """Forget every n-gram that only one person used. It may be her name or her address."""
        writers = np.unique(people, return_inverse=True)[1]
        wrote = sparse.csr_matrix((np.ones(len(texts)), (writers, np.arange(len(texts)))))
        shared = (wrote @ self.transform(texts)).getnnz(axis=0) > 1
        if not shared.any():
            raise OmtError("No two people's training answers share a word.", "Add more people.")
        self._learn(list(compress(self._fitted.vocabulary, shared)), self._fitted.idf_[shared])

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._fitted.transform(texts)

    def state(self) -> State:
        settings = {**asdict(self), "vocabulary": self._fitted.vocabulary}
        return State(settings, {"idf": self._fitted.idf_})

    @classmethod
    def restore(cls, state: State) -> Self:
        vocabulary = state.settings.pop("vocabulary")
        if len(vocabulary) != len(state.arrays["idf"]):
            raise ValueError("the vocabulary and its weights differ in length")
        ngrams = cls(**state.settings)
        ngrams._learn(vocabulary, state.arrays["idf"])
        return ngrams
