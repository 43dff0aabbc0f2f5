"""What a student learns from: answers, with its teacher's probabilities as soft labels."""

import random
import re
from collections.abc import Sequence

import numpy as np

from omt.corpus import Corpus, Row, learnable
from omt.inference.coder import clean_text
from omt.scheme import fits
from omt.training.starting import targets

_ENOUGH_ANSWERS, _MOST_INVENTED_FOR_ONE = 14_000, 3
_ANSWERS_READ, _FEWEST_EPOCHS, _MOST_EPOCHS = 85_000, 2, 6
_LABEL_WEIGHT = 0.5  # where an answer has a label; the rest is the teacher's
_CLAUSES = re.compile(r"(?<=[,.;!?])\s+|\n")


def _spliced(first: str, second: str, generator: random.Random) -> str:
    """The start of one answer and the end of another, cut between clauses where they have some."""
    start, end = (
        clauses if len(clauses := _CLAUSES.split(text)) > 1 else text.split()
        for text in (first, second)
    )
    kept, skipped = (generator.randrange(1, max(2, len(parts))) for parts in (start, end))
    return " ".join([*start[:kept], *end[skipped:]])


def lessons(corpus: Corpus, unlabelled: Sequence[str], seed: int) -> list[Row]:
    """The training rows, then the unlabelled answers, then invented ones if those are few.

    No text of the dev or test split is added, so the student is judged on what it never saw.
    """
    rows = [row for row in corpus.part("train") if clean_text(row.text)]
    known = {clean_text(row.text) for row in corpus.rows} | {""}
    extra = sorted(set(map(clean_text, unlabelled)) - known)
    real, generator = sorted([*(row.text for row in rows), *extra]), random.Random(seed)
    wanted = min(_ENOUGH_ANSWERS - len(real), _MOST_INVENTED_FOR_ONE * len(real))
    invented = {
        clean_text(_spliced(generator.choice(real), generator.choice(real), generator))
        for _ in range(wanted)
    }
    return [*rows, *(Row("", text, "") for text in [*extra, *sorted(invented - known - {*extra})])]


def epochs_for(answers: int) -> int:
    return min(max(round(_ANSWERS_READ / max(answers, 1)), _FEWEST_EPOCHS), _MOST_EPOCHS)


def _has_usable_label(row: Row, codes: Sequence[str]) -> bool:
    return bool(learnable([row])) and any(fits(code, row.label) for code in codes)


def taught(rows: Sequence[Row], probabilities: np.ndarray, codes: Sequence[str]) -> list[Row]:
    """The rows with soft labels: the teacher's view, pulled towards a row's own label."""
    result = []
    for row, shares in zip(rows, probabilities, strict=True):
        if _has_usable_label(row, codes):
            # The teacher also settles what the label leaves open, such as the level.
            fitting = targets([row], codes)[0] * shares.clip(1e-12)
            shares = (1 - _LABEL_WEIGHT) * shares + _LABEL_WEIGHT * fitting / fitting.sum()
        by_code = tuple(zip(codes, shares.tolist(), strict=True))
        result.append(row._replace(label=codes[shares.argmax()], shares=by_code))
    return result


def hints(rows: Sequence[Row], summaries: np.ndarray) -> dict[str, np.ndarray]:
    """The teacher's summary of each text, centred and scaled to a mean square of 1."""
    centred = summaries - summaries.mean(0)
    centred /= max(centred.std(), 1e-6)
    return {row.text: hint for row, hint in zip(rows, centred, strict=True)}


def labelled(rows: Sequence[Row], codes: Sequence[str]) -> list[Row]:
    return [row for row in rows if _has_usable_label(row, codes)]


def with_drawn_labels(
    rows: Sequence[Row], probabilities: np.ndarray, codes: Sequence[str], seed: int
) -> list[Row]:
    """Calibrated on labels drawn by the teacher's odds, a student is as sure as the teacher."""
    generator = random.Random(seed)
    return [
        row._replace(label=generator.choices(codes, shares)[0], shares=())
        for row, shares in zip(rows, probabilities.tolist(), strict=True)
    ]
