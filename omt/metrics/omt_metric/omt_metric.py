"""The OMT scores as an `evaluate` module. evaluate.load wants one import a line."""

from typing import Any

import datasets
import evaluate

from .scores import score_labels

_INPUTS = """
Args:
    predictions, references: labels as strings: a code ("A1" to "F5", "0"), a motive alone
        ("A") or a level alone ("3").
Returns:
    n, and scored_on: the finest aspect that both sides have (code, motive or level).
    macro_f1, macro_precision, macro_recall: means over the real codes in the references.
    macro_f1_all_labels: the mean over every label on either side, stray pairs included.
    weighted_f1, accuracy, kappa, per_code.
    motive_* and level_*: macro scores, accuracy and kappa; None if a side lacks that aspect.
"""


class OmtMetric(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        label = datasets.Value("string")
        return evaluate.MetricInfo(
            description="F1, precision, recall, accuracy and kappa for Operant Motive Test codes.",
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": label, "references": label}),
        )

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, Any]:
        return score_labels(predictions, references)
