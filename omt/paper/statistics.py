"""`omt stats`: Tables 3 to 6 of the paper, for any corpus."""

from collections import Counter
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from omt.corpus import SPLITS, Corpus, Row
from omt.metrics.display import markdown_table
from omt.paper.parts import preprocess
from omt.paper.word_vectors import lower_case_index, read_vectors
from omt.scheme import LEVELS, MOTIVES, split_code


def _spread(values: Sequence[float], total: float) -> dict[str, float]:
    return {
        "mean": float(np.mean(values or [0])),
        "sd": float(np.std(values or [0])),
        "total": total,
    }


def _split_statistics(rows: Sequence[Row], embedded: Container[str] | None) -> dict[str, Any]:
    texts = [preprocess(row.text).split() for row in rows]
    tokens, types = [len(text) for text in texts], [len(set(text)) for text in texts]
    vocabulary = {word for text in texts for word in text}
    richness = [kinds / count for kinds, count in zip(types, tokens, strict=True) if count]
    covered = None if embedded is None else sum(word in embedded for word in vocabulary)
    return {
        "rows": len(rows),
        "labels": dict(sorted(Counter(row.label for row in rows if row.label).items())),
        "tokens": _spread(tokens, sum(tokens)),
        "vocabulary": _spread(types, len(vocabulary)),
        "lexical_richness": _spread(richness, len(vocabulary) / max(sum(tokens), 1)),
        "shortest": min(tokens),
        "longest": max(tokens),
        "embedding_coverage": None if covered is None else covered / max(len(vocabulary), 1),
    }


def corpus_statistics(corpus: Corpus, vectors: Path | None) -> dict[str, dict[str, Any]]:
    embedded = lower_case_index(read_vectors(vectors).index_to_key) if vectors else None
    return {
        split or "all": _split_statistics(rows, embedded)
        for split in (*SPLITS, "")
        if (rows := corpus.part(split))
    }


def _label_table(labels: dict[str, int]) -> str:
    counts = Counter({split_code(label): count for label, count in labels.items()})
    levels = [level for level in (*LEVELS, "") if any(level == key[1] for key in counts)]
    motives = [motive for motive in (*MOTIVES, "") if any(motive == key[0] for key in counts)]
    cells = np.array([[counts[m, level] for level in levels] for m in motives], int, ndmin=2)
    rows = [
        [m or "unknown", *row, sum(row)] for m, row in zip(motives, cells.tolist(), strict=False)
    ]
    header = ["motive", *(f"level {level or 'unknown'}" for level in levels), "total"]
    return markdown_table(header, [*rows, ["total", *cells.sum(0).tolist(), counts.total()]])


def statistics_text(statistics: dict[str, dict[str, Any]]) -> str:
    parts, rows = [], list[tuple[Any, ...]]()
    for split, found in statistics.items():
        lengths = f"{found['shortest']} to {found['longest']} tokens"
        parts.append(
            f"{split}: {found['rows']} rows of {lengths}\n\n{_label_table(found['labels'])}"
        )
        for name in ("tokens", "vocabulary", "lexical_richness"):
            rows.append((split, name.replace("_", " "), *found[name].values()))
        coverage = found["embedding_coverage"]
        shown = "needs --vectors" if coverage is None else f"{coverage:.2%}"
        rows.append((split, "embedding coverage", None, None, shown))
    return "\n\n".join([*parts, markdown_table(("split", "measure", "mean", "sd", "total"), rows)])
