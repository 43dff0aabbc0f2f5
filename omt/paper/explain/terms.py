"""Figures 6 to 8 of the paper, and where attention goes by class of token."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from omt.corpus import Row
from omt.files.tables import Sheet
from omt.paper.explain.attention import scaled
from omt.paper.explain.words import Pieces, split_words, word_class
from omt.scheme import MOTIVES, split_code

CLASSES = ("function", "negation", "punctuation", "ending", "content")


def shared_terms(
    rows: Sequence[Row], answers: Sequence[Pieces], attention: Sequence[np.ndarray], count: int = 25
) -> Sheet:
    """The terms that enter every motive's list of most attended words first."""
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row, answer, raw in zip(rows, answers, attention, strict=True):
        for word, value in zip(answer.words, scaled(answer.by_word(raw)), strict=True):
            values[split_code(row.label)[0]][word.lower()].append(value)
    motives = [motive for motive in MOTIVES[1:] if motive in values]
    fewest = 3 if len(rows) >= 500 else 1  # the mean over a rare word is noise
    ranks = []
    for motive in motives:
        means = {word: fmean(v) for word, v in values[motive].items() if len(v) >= fewest}
        ranks.append({w: r for r, w in enumerate(sorted(means, key=lambda w: (-means[w], w)))})
    shared = set.intersection(*map(set, ranks)) if ranks else set()
    terms = sorted(shared, key=lambda word: (max(rank[word] for rank in ranks), word))[:count]
    totals = {motive: sum(map(len, values[motive].values())) for motive in motives}
    return Sheet(
        ("term", "motive", "attention", "relative_frequency"),
        [
            (term, m, fmean(values[m][term]), len(values[m][term]) / totals[m])
            for term in terms
            for m in motives
        ],
    )


def context_tree(rows: Sequence[Row], word: str, branches: int = 5, leaves: int = 2) -> Sheet:
    """For each motive, the commonest neighbours of `word` on each side, and theirs in turn."""
    paths: dict[tuple[str, str], Counter[tuple[str, ...]]] = defaultdict(Counter)
    for row in rows:
        words = [w.lower() for w in split_words(row.text) if w[0].isalnum()]
        for place in (place for place, found in enumerate(words) if found == word.lower()):
            sides = {"before": words[:place][::-1], "after": words[place + 1 :]}
            for side, context in sides.items():
                steps = {tuple(context[:depth]) for depth in (1, 2)} - {()}
                paths[split_code(row.label)[0], side].update(steps)
    table = []
    for motive in MOTIVES[1:]:
        for side in ("before", "after"):
            ranked = sorted(paths[motive, side].items(), key=lambda item: (-item[1], item[0]))
            for (near,), count in [item for item in ranked if len(item[0]) == 1][:branches]:
                table.append((word, motive, side, near, "", count))
                far = [(path[1], n) for path, n in ranked if path[1:] and path[0] == near]
                table += [(word, motive, side, near, *leaf) for leaf in far[:leaves]]
    return Sheet(("word", "motive", "side", "neighbour", "next_neighbour", "count"), table)


def attention_by_class(
    answers: Sequence[Pieces], attention: Mapping[str, Sequence[np.ndarray]]
) -> Sheet:
    """Each class's share of an answer's tokens and of its attention, averaged over answers.

    An ending is any piece of a word but its first.
    """
    shares: dict[str, list[np.ndarray]] = defaultdict(list)
    for index, answer in enumerate(answers):
        if not answer.tokens:
            continue
        classes = [
            CLASSES.index("ending" if word == previous else word_class(answer.words[word]))
            for previous, word in zip([-1, *answer.word_of], answer.word_of, strict=False)
        ]
        weights = {"tokens": np.ones(len(classes))} | {k: v[index] for k, v in attention.items()}
        for name, values in weights.items():
            shares[name].append(np.bincount(classes, values, len(CLASSES)) / values.sum())
    means = [np.mean(values, axis=0).tolist() for values in shares.values()]
    return Sheet(("class", *shares), list(zip(CLASSES, *means, strict=True)))
