"""Explain one answer, as data, for the terminal and as HTML."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from omt.files.pages import render
from omt.inference.coder import clean_text
from omt.inference.transformer import TransformerCoder
from omt.messages.caveats import LIMITS_OF_USE
from omt.metrics.display import markdown_table
from omt.paper.explain.attention import BANDS, band, cls_attention, scaled
from omt.paper.explain.gradients import integrated_gradients
from omt.paper.explain.words import read_pieces
from omt.scheme import code_name


def explain(coder: TransformerCoder, text: str, gradients: bool = False) -> dict[str, Any]:
    """An empty answer has no code and no tokens. Of a long one, only what the model reads."""
    (prediction,) = coder.predict([text], any_language=True)
    pieces = read_pieces(coder, clean_text(text))
    (raw,) = cls_attention(coder, [pieces])
    attention = scaled(raw).tolist()
    parts = {"motive": prediction.motive, "level": prediction.level}
    return {
        "code": prediction.code,
        "name": code_name(prediction.code),
        **parts,
        "confidence": prediction.confidence,
        "flags": list(prediction.flags),
        "probabilities": prediction.probabilities,
        "tokens": pieces.tokens,
        "attention": attention,
        "bands": [BANDS[band(value)] for value in attention],
        "words": pieces.words,
        "word_attention": scaled(pieces.by_word(raw)).tolist(),
        "word_gradients": {
            part: pieces.by_word(integrated_gradients(coder, pieces, label)).tolist()
            for part, label in parts.items()
            if gradients and label and pieces.tokens
        },
    }


def as_text(result: dict[str, Any]) -> str:
    if not result["code"]:
        return "The answer is empty, so it has no code."

    def table(unit: str, names: list[str], values: list[float], more: dict[str, Any]) -> str:
        shown = [name if name.isprintable() else ascii(name) for name in names]
        bands = [f"{'#' * band(value)} {BANDS[band(value)]}".lstrip() for value in values]
        columns = [unit, "attention", "band", *(f"for {part} {result[part]}" for part in more)]
        return markdown_table(columns, zip(shown, values, bands, *more.values(), strict=True))

    flags = f" [{', '.join(result['flags'])}]" if result["flags"] else ""
    return "\n\n".join(
        [
            f"{result['code']} ({result['name']}), confidence {result['confidence']:.2f}{flags}",
            table("word", result["words"], result["word_attention"], result["word_gradients"]),
            table("piece", result["tokens"], result["attention"], {}),
        ]
    )


def highlighted(result: dict[str, Any]) -> list[tuple[str, list[tuple[str, float, int]]]]:
    """Rows of (text, value, band) to show. A negative band speaks against the label."""
    rows = [
        (title, [(name, value, band(value)) for name, value in zip(names, values, strict=True)])
        for title, names, values in (
            ("Attention, words", result["words"], result["word_attention"]),
            ("Attention, pieces", result["tokens"], result["attention"]),
        )
    ]
    for part, values in result["word_gradients"].items():
        largest = np.abs(values).max() or 1
        cells = [
            (word, value, int(np.sign(value)) * band(abs(value) / largest))
            for word, value in zip(result["words"], values, strict=True)
        ]
        rows.append((f"For {part} {result[part]}", cells))
    return rows


def as_page(results: Sequence[dict[str, Any]], notice: str) -> str:
    """Like Table 12 of the paper."""
    return render(
        "explanation.html",
        answers=[(result, highlighted(result)) for result in results],
        notices=[notice] if notice else [],
        limits=LIMITS_OF_USE,
    )
