"""Does a model learn more from the answers that `omt pick` chooses than from random ones?

A character SVM starts on 100 random labels and gets 100 more in each round. It is scored on
people whom it never saw, in five folds.
"""

import argparse
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from omt.corpus import assign_folds
from omt.findings.stats.picking import closest_calls
from omt.inference.coder import softmax
from omt.jobs.sources import load_corpus
from omt.metrics.display import markdown_table

STEP, ROUNDS, FOLDS = 100, 5, 5
Order = Callable[[np.ndarray], np.ndarray]
ORDERS: dict[str, Order] = {
    "random": lambda probabilities: np.arange(len(probabilities)),  # the pool is shuffled
    "closest calls": closest_calls,
}


def learning_curve(
    features: csr_matrix, labels: np.ndarray, folds: np.ndarray, order: Order, seed: int
) -> list[float]:
    """Macro F1 after each round, pooled over the folds."""
    predicted = np.empty((ROUNDS, len(labels)), labels.dtype)
    for fold in range(FOLDS):
        pool = np.random.default_rng([seed, fold]).permutation(np.flatnonzero(folds != fold))
        for done in range(ROUNDS):
            size = STEP * (done + 1)
            svm = LinearSVC(C=0.3, class_weight="balanced", random_state=0)
            svm.fit(features[pool[:size]], labels[pool[:size]])
            predicted[done, folds == fold] = svm.predict(features[folds == fold])
            rest = pool[size:]
            pool[size:] = rest[order(softmax(svm.decision_function(features[rest])))]
    return [f1_score(labels, each, average="macro") for each in predicted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="as for omt train --data")
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    rows = load_corpus(arguments.data).rows
    vectorizer = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2
    )
    features = vectorizer.fit_transform([row.text for row in rows])
    labels = np.array([row.label for row in rows])
    curves: dict[str, list[list[float]]] = {name: [] for name in ORDERS}
    for seed in range(arguments.seeds):
        folds = np.array(assign_folds(rows, FOLDS, seed))
        for name, order in ORDERS.items():
            curves[name].append(learning_curve(features, labels, folds, order, seed))
    random, picked = (np.array(curve).T for curve in curves.values())
    table = [
        (STEP * number, r.mean(), p.mean(), (p - r).std(ddof=1), f"{(p > r).sum()} of {len(p)}")
        for number, (r, p) in enumerate(zip(random, picked, strict=True), 1)
    ]
    print(markdown_table(("labels", *ORDERS, "SD of the gain", "seeds won"), table))


if __name__ == "__main__":
    main()
