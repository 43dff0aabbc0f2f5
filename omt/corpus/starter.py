"""The starter corpus: invented answers, labelled blind by a language model."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import dataset_script
from omt.corpus import Corpus, Row
from omt.messages import Message
from omt.messages.caveats import DESCRIPTIONS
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


def starter_corpus() -> Corpus:
    return Corpus("starter", DESCRIPTIONS["starter"], starter_rows())


def recognised(corpus: Corpus) -> Corpus:
    """The starter corpus keeps its caveat, by whichever way it comes."""
    invented = starter_corpus()
    if {(r.text, r.label) for r in corpus.rows} <= {(r.text, r.label) for r in invented.rows}:
        return replace(corpus, kind=invented.kind, description=invented.description)
    # A lab's short answer may match one by chance, but not with its id.
    shared = {(r.id, r.text) for r in corpus.rows} & {(r.id, r.text) for r in invented.rows}
    if not shared:
        return corpus
    described = Message(
        "{data}, with {n:d} rows of {other}",
        data=corpus.description,
        n=len(shared),
        other=invented.description,
    )
    return replace(corpus, description=described, other_kinds=(invented.kind,))
