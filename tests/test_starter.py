"""The starter corpus is what its card says."""

import json
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from dataset_script import omt_dataset as builder
from omt.corpus.starter import FOLDER, records
from omt.jobs.sources import load_corpus
from omt.scheme import CODES

ROWS = load_corpus("starter").rows


def test_every_code_is_there_and_power_is_the_commonest_motive():
    corpus = load_corpus("starter")
    assert len(corpus.rows) >= 20_000
    assert len({row.id for row in corpus.rows}) == len(corpus.rows)
    counts = Counter(row.label for row in corpus.rows)
    assert set(counts) == set(CODES) and min(counts.values()) >= 100
    assert 0.33 < sum(row.label[0] == "M" for row in corpus.rows) / len(corpus.rows) < 0.45
    assert "model-written and model-labelled" in str(corpus.description)


def test_no_brief_is_in_two_splits():
    briefs = json.loads((FOLDER / "briefs.json").read_bytes())
    for split, name in builder.HUB_SPLITS.items():
        expected = {brief for brief, facts in briefs.items() if facts["split"] == split}
        assert {row["brief"] for row in records(name)} == expected != set()
    writers = [{row["respondent"] for row in records(name)} for name in builder.HUB_SPLITS.values()]
    assert sum(map(len, writers)) == len(set().union(*writers))


def test_no_held_out_answer_has_a_near_copy_in_train():
    cleaned = ["".join(c if c.isalnum() else " " for c in row.text) for row in ROWS]
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)).fit_transform(cleaned)
    in_train = np.array([row.split == "train" for row in ROWS])
    assert (vectors[~in_train] @ vectors[in_train].T).max() < 0.85


@pytest.mark.parametrize(
    ("passes", "expected"),
    [
        ([("A1", ""), ("A1", ""), ("A1", "")], {"A1": 1.0}),
        ([("M1", ""), ("M1", ""), ("M2", "")], {"M2": 0.5, "M1": 0.5}),
        ([("M1", ""), ("", ""), ("M2", "M1")], {"M1": 0.65, "M2": 0.35}),
        ([("M4", "M3"), ("F4", ""), ("M4", "")], {"M4": 0.675, "F4": 0.25, "M3": 0.075}),
    ],
)
def test_both_readings_weigh_equally_in_a_soft_label(passes, expected):
    assert list(builder.soft_label(passes).items()) == list(expected.items())


def test_the_english_versions_are_of_the_test_split():
    for german, english in zip(records("test"), records("test_english"), strict=True):
        assert english == german | {"text": english["text"]} and english["text"]
