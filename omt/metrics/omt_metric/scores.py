"""Classification scores for OMT labels. Needs only numpy."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

_LABEL = re.compile(r"[0ALMF][0-5]|[0ALMF1-5]|")
CODES = ("0", *(motive + level for motive in "ALMF" for level in "12345"))
_STRAY = re.compile(r"[ALMF]0|0[1-5]")


def as_labels(values: Sequence[str | int], codes: Sequence[str] = CODES) -> list[str]:
    """A number is an index into `codes`, or no label if it is negative. A string is a label."""
    past = [value for value in values if not isinstance(value, str) and value >= len(codes)]
    if past:
        raise ValueError(f"Class id {past[0]} is past the {len(codes)} codes. Pass your `codes`.")
    return [v if isinstance(v, str) else codes[v] if v >= 0 else "" for v in values]


def _part(label: str, aspect: str) -> str:
    """The label's code, motive or level; "" if it has none."""
    if label == "0" or not label:
        return label
    if len(label) == 2:
        return {"code": label, "motive": label[0], "level": label[1]}[aspect]
    return label if aspect == ("level" if label.isdigit() else "motive") else ""


class Confusion:
    """One aspect of the labels, indexed once so that resampled scores are cheap."""

    def __init__(self, predictions: Sequence[str], references: Sequence[str], aspect: str) -> None:
        truth = [_part(label, aspect) for label in references]
        guess = [_part(label, aspect) for label in predictions]
        self.known = np.array([bool(label) for label in truth])
        self.labels = sorted({*truth, *guess})
        index = {label: number for number, label in enumerate(self.labels)}
        pairs = zip(truth, guess, strict=True)
        self.cells = np.array([index[t] * len(index) + index[g] for t, g in pairs])
        self.named = np.array([bool(label) for label in self.labels])
        self.real = self.named & np.array([not _STRAY.fullmatch(label) for label in self.labels])

    def matrix(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Counts, with references down and predictions across."""
        size = len(self.labels)
        counted = self.known * (1.0 if weights is None else weights)
        return np.bincount(self.cells, counted, size * size).reshape(size, size)

    def per_label(self, weights: np.ndarray | None = None) -> dict[str, np.ndarray]:
        matrix = self.matrix(weights)
        hits, support, predicted = matrix.diagonal(), matrix.sum(1), matrix.sum(0)
        return {
            "f1": 2 * hits / np.maximum(support + predicted, 1),
            "precision": hits / np.maximum(predicted, 1),
            "recall": hits / np.maximum(support, 1),
            "support": support,
            "predicted": predicted,
        }

    def summary(self, weights: np.ndarray | None = None) -> dict[str, float | None]:
        each = self.per_label(weights)
        support, predicted = each["support"], each["predicted"]

        def mean(name: str, share: np.ndarray) -> float | None:
            total = float(share.sum())  # np.average takes five times as long, in every resample
            return float((each[name] * share).sum()) / total if total else None

        present = self.real & (support > 0)
        accuracy = mean("recall", support)
        chance = float(support @ predicted) / max(float(support.sum()) ** 2, 1)
        kappa = None if accuracy is None or chance == 1 else (accuracy - chance) / (1 - chance)
        return {
            "macro_f1": mean("f1", present),
            "macro_precision": mean("precision", present),
            "macro_recall": mean("recall", present),
            "weighted_f1": mean("f1", support),
            "macro_f1_all_labels": mean("f1", self.named & (support + predicted > 0)),
            "accuracy": accuracy,
            "kappa": kappa,
        }


class Scorer:
    """Scores on the finest aspect that both sides have: code, else motive, else level."""

    def __init__(self, predictions: Sequence[str], references: Sequence[str]) -> None:
        if len(predictions) != len(references) or not len(references):
            raise ValueError("Give one prediction for each reference, and at least one.")
        sides = [set(predictions) - {"0", ""}, set(references) - {"0", ""}]
        for label in sides[0] | sides[1]:
            if not _LABEL.fullmatch(label):
                raise ValueError(f"{label!r} is not an OMT label. Write A1 to F5, or 0.")
        self.aspects = {
            aspect: Confusion(predictions, references, aspect)
            for aspect in ("code", "motive", "level")
            if all(not side or any(_part(label, aspect) for label in side) for side in sides)
        }
        if not self.aspects:
            raise ValueError("One side has only motives and the other only levels.")
        self.scored_on = next(iter(self.aspects))
        self.main = self.aspects[self.scored_on]

    def summary(self, weights: np.ndarray | None = None) -> dict[str, float | None]:
        scores = self.main.summary(weights)
        for aspect in ("motive", "level"):
            part = self.aspects[aspect].summary(weights) if aspect in self.aspects else {}
            for name in ("macro_f1", "macro_precision", "macro_recall", "accuracy", "kappa"):
                scores[f"{aspect}_{name}"] = part.get(name)
        return scores

    def report(self) -> dict[str, Any]:
        each = self.main.per_label()
        per_code = {
            label: {
                **{name: float(each[name][index]) for name in ("f1", "precision", "recall")},
                "support": int(each["support"][index]),
            }
            for index, label in enumerate(self.main.labels)
            if label and each["support"][index] + each["predicted"][index]
        }
        counts = {aspect: int(part.known.sum()) for aspect, part in self.aspects.items()}
        return {
            "n": counts[self.scored_on],
            "motive_n": counts.get("motive"),
            "level_n": counts.get("level"),
            "scored_on": self.scored_on,
            **self.summary(),
            "per_code": per_code,
        }


def score_labels(predictions: Sequence[str], references: Sequence[str]) -> dict[str, Any]:
    return Scorer(predictions, references).report()
