"""Score predictions against labelled rows."""

from collections.abc import Sequence
from typing import Any

from omt.corpus import Row
from omt.inference.coder import Prediction
from omt.metrics.calibration import calibration_report
from omt.metrics.resampling import bootstrap_intervals, resampling_units
from omt.metrics.scoring import scorer_for
from omt.scheme import fits


def scored_code(prediction: Prediction) -> str:
    """GermEval may label an empty text. It counts as 0, as in a submission."""
    return prediction.code or "0"


def evaluate_predictions(predictions: Sequence[Prediction], rows: Sequence[Row]) -> dict[str, Any]:
    """Scores with 95% intervals, and how well confidence matches accuracy."""
    pairs = [(p, row) for p, row in zip(predictions, rows, strict=True) if row.label]
    scorer = scorer_for([scored_code(p) for p, _ in pairs], [row.label for _, row in pairs])
    units, unit_name = resampling_units([row.group for _, row in pairs])
    coded = [(p, row) for p, row in pairs if p.confidence is not None]
    calibration = calibration_report(
        [p.confidence or 0.0 for p, _ in coded], [fits(p.code, row.label) for p, row in coded]
    )
    return {
        **scorer.report(),
        "intervals": bootstrap_intervals(scorer.summary, units),
        "resampled": unit_name,
        **calibration,
    }


def submission_text(predictions: Sequence[Prediction], rows: Sequence[Row]) -> str:
    """GermEval's format. It has no way to say "no code", so an empty text is sent as 0."""
    pairs = zip(predictions, rows, strict=True)
    lines = [f"{row.id}\t{p.motive or 0}\t{p.level or 0}\n" for p, row in pairs]
    return "".join(["UUID\tmotive\tlevel\n", *lines])
