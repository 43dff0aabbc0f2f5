"""Test explanations by taking words away."""

from collections.abc import Sequence

import numpy as np

from omt.corpus import Row
from omt.files.tables import Sheet
from omt.inference.coder import softmax
from omt.inference.transformer import TransformerCoder
from omt.metrics.omt_metric.scores import Scorer
from omt.metrics.resampling import bootstrap_intervals, resampling_units
from omt.metrics.scoring import scorer_for
from omt.paper.explain.attention import cls_attention
from omt.paper.explain.gradients import integrated_gradients
from omt.paper.explain.words import Pieces, read_pieces, word_class
from omt.scheme import fits

DELETED_SHARE = 0.2
_MASKED = {"function words": ("function", "negation"), "content words": ("content",)}


def masking_test(coder: TransformerCoder, rows: Sequence[Row], seed: int) -> Sheet:
    """Macro F1 with a class of words masked, against as many masked at random in each answer."""
    generator = np.random.default_rng(seed)
    answers = [read_pieces(coder, row.text) for row in rows]
    units, _ = resampling_units([row.group for row in rows])

    def scorer(masked: Sequence[Sequence[int]]) -> Scorer:
        mask_id = coder.tokenizer.mask_token_id
        ids = [a.without(words, mask_id) for a, words in zip(answers, masked, strict=True)]
        codes = [coder.codes[index] for index in coder.logits(ids).argmax(1)]
        return scorer_for(codes, [row.label for row in rows])

    def f1(scored: Scorer, weights: np.ndarray | None = None) -> float:
        return scored.main.summary(weights)["macro_f1"] or 0.0

    def gap(ours: Scorer, chance: Scorer) -> list[float]:
        return bootstrap_intervals(lambda w: {"gap": f1(ours, w) - f1(chance, w)}, units)["gap"]

    classes = [[word_class(word) for word in answer.words] for answer in answers]
    words = [[i for i, kind in enumerate(kinds) if kind != "punctuation"] for kinds in classes]
    table = [["nothing", 0.0, f1(scorer([[] for _ in answers])), None, None, None]]
    for name, wanted in _MASKED.items():
        chosen = [[i for i, kind in enumerate(kinds) if kind in wanted] for kinds in classes]
        pairs = zip(words, chosen, strict=True)
        drawn = [generator.permutation(pool)[: len(own)].tolist() for pool, own in pairs]
        ours, chance = scorer(chosen), scorer(drawn)
        share = sum(map(len, chosen)) / max(1, sum(map(len, words)))
        table.append([name, share, f1(ours), f1(chance), *gap(ours, chance)])
    columns = ("masked", "share_of_words", "macro_f1", "macro_f1_random", "gap_low", "gap_high")
    return Sheet(columns, table)  # type: ignore[arg-type]


def _drops(
    coder: TransformerCoder, answer: Pieces, label: str, rankings: Sequence[np.ndarray]
) -> np.ndarray:
    count = max(1, round(DELETED_SHARE * len(answer.words)))
    variants = [answer.without(np.argsort(-values)[:count].tolist()) for values in rankings]
    wanted = [fits(code, label) for code in coder.codes]
    probabilities = softmax(coder.logits([answer.ids, *variants]))[:, wanted].sum(1)
    return probabilities[0] - probabilities[1:]


def faithfulness(coder: TransformerCoder, texts: Sequence[str], seed: int) -> Sheet:
    """How far the predicted motive's and level's probability falls without the top words."""
    generator = np.random.default_rng(seed)
    answers = [read_pieces(coder, text) for text in texts]
    cases = list(
        zip(
            answers,
            cls_attention(coder, answers),
            coder.predict(texts, any_language=True),
            strict=True,
        )
    )
    methods, table = ("attention", "gradients", "chance"), []
    for part in ("motive", "level"):
        drops = []
        for answer, attention, prediction in cases:
            if (label := getattr(prediction, part)) and len(answer.words) > 1:
                gradients = integrated_gradients(coder, answer, label)
                rankings = [*map(answer.by_word, (attention, gradients))]
                drops.append(
                    _drops(coder, answer, label, [*rankings, generator.random(len(answer.words))])
                )
        for method, values in zip(methods, np.array(drops).T, strict=False):
            interval = bootstrap_intervals(
                lambda weights, values=values: {"mean": np.average(values, weights=weights)},  # type: ignore[misc]
                np.arange(len(values)),
            )
            table.append((part, method, len(values), float(values.mean()), *interval["mean"]))
    return Sheet(("label", "ranking", "answers", "probability_drop", "low", "high"), table)
