"""The starter corpus: invented answers, labelled blind by a language model."""

import json
from pathlib import Path
from typing import Any

import dataset_script
from omt.data.corpus import Row
from omt.scheme import CODES

FOLDER = Path(dataset_script.__file__).with_name("starter")
_FILES = {"train": "train", "dev": "validation", "test": "test"}


def records(name: str) -> list[dict[str, Any]]:
    """One file's rows. dataset_script/README.md describes the columns."""
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_bytes().splitlines()]


def starter_rows() -> list[Row]:
    rows = []
    for split, name in _FILES.items():
        for record in records(name):
            shares = tuple((c, s) for c, s in zip(CODES, record["soft_label"], strict=True) if s)
            key, text, code, person = (record[k] for k in ("id", "text", "code", "respondent"))
            rows.append(Row(key, text, code, person, split, shares))
    return rows
