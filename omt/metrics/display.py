"""Scores as text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

MEASURES = {
    "macro_f1": "macro F1",
    "macro_precision": "macro precision",
    "macro_recall": "macro recall",
    "weighted_f1": "weighted F1",
    "macro_f1_all_labels": "macro F1, all labels",
    "accuracy": "accuracy",
    "kappa": "kappa",
    "motive_macro_f1": "motive macro F1",
    "level_macro_f1": "level macro F1",
    "calibration_error": "calibration error",
}


def markdown_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Padded, so that it also reads well in a terminal."""

    def shown(cell: object) -> str:
        text = "" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)
        return text.replace("|", "\\|")

    lines = [list(columns), *([shown(cell) for cell in row] for row in rows)]
    widths = [min(40, max(map(len, column))) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def interval_text(scores: Mapping[str, Any], key: str) -> str:
    interval = scores.get("intervals", {}).get(key)
    return f"{interval[0]:.3f} to {interval[1]:.3f}" if interval else ""


def per_code_table(scores: Mapping[str, Any]) -> str:
    columns = ("f1", "precision", "recall", "support")
    rows = [(code, *(each[c] for c in columns)) for code, each in scores["per_code"].items()]
    return markdown_table(("code", *columns), rows)


def scores_text(scores: Mapping[str, Any], details: bool = True) -> str:
    rows = [
        (name, scores[key], interval_text(scores, key))
        for key, name in MEASURES.items()
        if scores.get(key) is not None
    ]
    others = [
        f", and {count} on the {aspect}"
        for aspect in ("motive", "level")
        if (count := scores.get(f"{aspect}_n")) and count != scores["n"]
    ]
    parts = [
        f"{scores['n']} rows, scored on the {scores['scored_on']}{''.join(others)}; "
        f"intervals by resampling {scores['resampled']}",
        markdown_table(("measure", "value", "95% interval"), rows),
    ]
    if details:
        coverage = [
            (f"{c['share']:.0%}", c["min_confidence"], c["accuracy"]) for c in scores["coverage"]
        ]
        columns = ("surest share coded automatically", "lowest confidence", "accuracy")
        parts += [markdown_table(columns, coverage), per_code_table(scores)]
    return "\n\n".join(parts)


def result_text(metrics: Mapping[str, Any], data: object) -> str:
    """The short scores of a training's held-out rows: its test split, or else dev."""
    split = "test" if "test" in metrics else "dev"
    return f"The {split} split of {data}\n{scores_text(metrics[split], details=False)}"
