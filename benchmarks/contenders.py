"""The ways to code answers that coding_speed.py compares."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from omt import Study, load
from omt.files.tables import Sheet, write_table
from omt.survey.cells.reading import open_table

Coded = list[dict[str, float]]  # each text's probabilities, with the chosen code first
Contender = Callable[[list[str]], Coded]


def _ranked(codes: list[str], probabilities: np.ndarray) -> Coded:
    return [{codes[index]: row[index] for index in np.argsort(-row)} for row in probabilities]


def _stock_dtype(device: str) -> str:
    return "float32" if device == "cpu" else "float16"


def stock_pipeline(twin: str, device: str, batch_size: int) -> Contender:
    from transformers import pipeline

    coder: Any = pipeline(
        "text-classification", model=twin, device=device, dtype=_stock_dtype(device)
    )
    return lambda texts: [
        {entry["label"]: entry["score"] for entry in entries}
        for entries in coder(texts, batch_size=batch_size, truncation=True, top_k=None)
    ]


def sorted_loop(twin: str, device: str, batch_size: int) -> Contender:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(twin, dtype=_stock_dtype(device))
    model, tokenizer = model.to(device), AutoTokenizer.from_pretrained(twin)
    codes = [code for _, code in sorted(model.config.id2label.items())]

    @torch.inference_mode()
    def run(texts: list[str]) -> Coded:
        order = np.argsort([len(ids) for ids in tokenizer(texts)["input_ids"]])
        result = np.empty((len(texts), len(codes)))
        for rows in np.split(order, range(batch_size, len(texts), batch_size)):
            batch = [texts[row] for row in rows]
            inputs = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            result[rows] = model(**inputs.to(device)).logits.float().softmax(-1).cpu().numpy()
        return _ranked(codes, result)

    return run


def omt_code(model: str, device: str, fast: bool = False, dtype: str | None = None) -> Contender:
    """All that `omt code` does once the model is loaded, from one file to another."""
    logging.getLogger("omt").setLevel(logging.ERROR)
    coder = load(model, fast=fast, device=device, dtype=dtype)

    def run(texts: list[str]) -> Coded:
        with tempfile.TemporaryDirectory() as folder:
            source, output = Path(folder, "in.csv"), Path(folder, "out.csv")
            write_table(source, Sheet(["id", "text"], list(enumerate(texts))))
            with Study.read(source) as study:
                study.code(coder).export(output, "answers", codebook=False)
            table = open_table(output)
            rows = [dict(zip(table.columns, cells, strict=True)) for _, cells in table.rows()]
        return [
            {code: float(row[f"p_{code}"]) for code in (row["code"], *coder.codes)} for row in rows
        ]

    return run
