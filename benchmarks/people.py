"""Agreement on person scores, the figure by which motive coders are compared."""

from collections.abc import Sequence

import numpy as np

from omt.corpus import Row
from omt.findings.stats.icc import icc
from omt.inference.coder import Prediction


def person_iccs(pairs: Sequence[tuple[Row, Prediction]]) -> dict[str, float]:
    """ICC(A,1) of each person's summed probabilities with the labels' counts, for A, L and M.

    Whoever writes more has more of every motive, so it is also given per word written.
    """
    people = np.unique([row.group for row, _ in pairs], return_inverse=True)[1]
    words = np.bincount(people, [len(row.text.split()) for row, _ in pairs])
    found = {}
    for motive in "ALM":
        theirs = np.bincount(people, [row.label[0] == motive for row, _ in pairs])
        ours = np.bincount(people, [p.motive_probabilities.get(motive, 0) for _, p in pairs])
        for unit, divisor in (("counts", np.ones_like(words)), ("counts per word", words)):
            if value := icc(np.column_stack([theirs, ours]) / divisor[:, None]):
                found[f"{motive} {unit}"] = value[0]
    return found
