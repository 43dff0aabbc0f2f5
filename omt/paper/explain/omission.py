"""Which words matter, found by leaving each one out. It works with every kind of model."""

import math

from omt.inference.coder import Coder

_LONGEST = 3000  # characters of the answer; about what 512 tokens hold
_WORK = 30_000  # characters in all passes of the model together


def omission_effects(coder: Coder, text: str) -> list[tuple[str, float]]:
    """Each word, with how much probability the answer's code loses without it.

    In a long answer, neighbouring words are left out together and share their figure.
    Words past the beginning of a very long one get 0.
    """
    (whole,) = coder.predict([text])
    if not whole.code:
        return []
    words = text.split()
    beginning = " ".join(words)[:_LONGEST]
    read = beginning.split()
    step = math.ceil(len(read) * len(beginning) / _WORK)
    tried = [read[:n] + read[n + step :] for n in range(0, len(read), step)]
    predictions = coder.predict(map(" ".join, [read, *tried]), any_language=True)
    before, *after = (each.probabilities.get(whole.code, 0.0) for each in predictions)
    losses = [before - after[n // step] for n in range(len(read))]
    return list(zip(words, losses + [0.0] * (len(words) - len(read)), strict=True))
