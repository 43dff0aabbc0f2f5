"""A Scorer whose complaints are the user's to fix."""

from collections.abc import Sequence

from omt.errors import OmtError
from omt.metrics.omt_metric.scores import Scorer


def scorer_for(predictions: Sequence[str], references: Sequence[str]) -> Scorer:
    try:
        return Scorer(predictions, references)
    except ValueError as error:
        raise OmtError("These labels cannot be compared. {error}", error=error) from error
