"""tf-idf over character or word n-grams."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from omt.errors import OmtError
from omt.systems.parts import Featurizer, Matrix, State, preprocess


class Ngrams(Featurizer):
    kind = "ngrams"

    def __init__(
        self, analyzer: str, shortest: int, longest: int, cleaned: bool, most: int | None = None
    ) -> None:
        self.settings: dict[str, Any] = {
            "analyzer": analyzer,
            "shortest": shortest,
            "longest": longest,
            "cleaned": cleaned,
            "most": most,
        }
        cleaning: dict[str, Any] = {"preprocessor": preprocess} if cleaned else {}
        if cleaned and analyzer == "word":
            cleaning["token_pattern"] = r"\S+"
        self.vectorizer = TfidfVectorizer(
            analyzer=analyzer,
            ngram_range=(shortest, longest),
            max_features=most,
            dtype=np.float32,
            **cleaning,
        )

    def fit(self, texts: Sequence[str]) -> None:
        if self.settings["most"] and len(texts) >= 1000:
            self.vectorizer.min_df = 2  # the cap should not fill up with n-grams seen once
        try:
            self.vectorizer.fit(texts)
        except ValueError as error:
            raise OmtError("The training texts hold no words. Check the text column.") from error

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self.vectorizer.transform(texts)

    def state(self) -> State:
        vocabulary = self.vectorizer.get_feature_names_out().tolist()
        return State({**self.settings, "vocabulary": vocabulary}, {"idf": self.vectorizer.idf_})

    @classmethod
    def restore(cls, state: State) -> Self:
        vocabulary = state.settings.pop("vocabulary")
        ngrams = cls(**state.settings)
        ngrams.vectorizer.vocabulary = vocabulary
        ngrams.vectorizer.idf_ = state.arrays["idf"]
        return ngrams
