"""The one-vs-all linear SVM."""

from typing import Self

import numpy as np

from omt.paper.parts import Examples, Head, Matrix, State


class Svm(Head):
    kind = "svm"

    def __init__(self, cost: float = 1.0, balanced: bool = False) -> None:
        self.cost, self.balanced = cost, balanced
        self.arrays: dict[str, np.ndarray] = {}

    def fit(self, train: Examples, dev: Examples, count: int, seed: int) -> None:
        from sklearn.svm import LinearSVC

        weighting = "balanced" if self.balanced else None
        svm = LinearSVC(C=self.cost, class_weight=weighting, random_state=seed)
        svm.fit(train.features, train.classes)
        weight, bias = svm.coef_, svm.intercept_
        if count == 2:  # scikit-learn then keeps one side only
            weight, bias = np.vstack([-weight, weight]), np.hstack([-bias, bias])
        self.arrays = {"weight": weight.T.astype(np.float32), "bias": bias.astype(np.float32)}

    def logits(self, features: Matrix) -> np.ndarray:
        return np.asarray(features @ self.arrays["weight"] + self.arrays["bias"])

    def state(self) -> State:
        return State(arrays=self.arrays)

    @classmethod
    def restore(cls, state: State) -> Self:
        svm = cls()
        svm.arrays = state.arrays
        return svm
