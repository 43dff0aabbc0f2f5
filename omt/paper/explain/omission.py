"""Which words matter, found by leaving each one out. It works with every kind of model."""

from omt.inference.coder import Coder

_MOST_WORDS = 120  # each takes a pass of the model


def omission_effects(coder: Coder, text: str) -> list[tuple[str, float]]:
    """Each word, with how much probability the answer's code loses without it."""
    words = text.split()
    tried = range(min(len(words), _MOST_WORDS))
    (whole,) = coder.predict([text])
    if not whole.code:
        return []
    shorter = coder.predict(
        [" ".join(words[:n] + words[n + 1 :]) for n in tried], any_language=True
    )
    before = whole.probabilities[whole.code]
    losses = [before - each.probabilities.get(whole.code, 0.0) for each in shorter]
    return list(zip(words, losses + [0.0] * (len(words) - len(losses)), strict=True))
