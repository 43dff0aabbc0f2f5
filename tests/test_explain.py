import json
from pathlib import Path

import numpy as np
import pytest
import torch

import tiny
from conftest import read_csv
from omt import load
from omt.corpus import Row
from omt.inference.model.packed import layers_of
from omt.paper.explain.answer import explain
from omt.paper.explain.attention import band, cls_attention
from omt.paper.explain.gradients import integrated_gradients
from omt.paper.explain.omission import omission_effects
from omt.paper.explain.terms import attention_by_class, context_tree, shared_terms
from omt.paper.explain.words import Pieces, read_pieces, word_class
from omt.scheme import fits

TEXT = "sie ist nicht froh, weil Chefin"


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_attention_matches_an_independent_calculation(family, omt, untrained):
    folder = untrained(family)
    result = json.loads(omt("explain", TEXT, "--model", folder, "--json").out)
    coder = load(folder)
    batch = coder.tokenizer(TEXT, return_tensors="pt")
    states = coder.model(**batch, output_hidden_states=True).hidden_states[-2][0]
    last = layers_of(coder.model.encoder)[-1]
    query, keys = last.query(states[0]).view(2, 16), last.key(states).view(-1, 2, 16)
    weights = (
        (torch.einsum("hd,thd->ht", query, keys) / 4).softmax(-1).mean(0)[1:-1].detach().numpy()
    )
    assert result["tokens"] == coder.tokenizer.tokenize(TEXT)
    assert result["attention"] == pytest.approx(
        (weights - weights.min()) / np.ptp(weights), abs=1e-4
    )
    assert [word.lower() for word in result["words"]] == [
        "sie",
        "ist",
        "nicht",
        "froh",
        ",",
        "weil",
        "chefin",
    ]
    if family == "bert":
        words = np.array([*weights[:6], weights[6:].sum()])
        assert result["word_attention"] == pytest.approx(
            (words - words.min()) / np.ptp(words), abs=1e-4
        )


@pytest.mark.parametrize("family", tiny.OTHER_FAMILIES)
def test_any_encoder_is_explained(family, untrained):
    result = explain(load(untrained(family)), TEXT, gradients=True)
    assert (min(result["word_attention"]), max(result["word_attention"])) == (0, 1)
    assert np.count_nonzero(result["word_gradients"]["motive"]) == len(result["words"]) == 7


def test_with_mean_pooling_attention_comes_from_every_token(untrained):
    coder = load(untrained(pooling="mean"))
    found, _ = cls_attention(coder, [read_pieces(coder, text) for text in (TEXT, TEXT * 2)])
    batch = coder.tokenizer(TEXT, return_tensors="pt")
    last = coder.model.encoder(**batch, output_attentions=True).attentions[-1].detach()
    assert found == pytest.approx(last[0].mean((0, 1))[1:-1].numpy(), abs=1e-6)


def test_the_bands_of_table_11():
    assert [band(value) for value in (0, 0.19, 0.2, 0.5, 0.79, 0.8, 1)] == [0, 0, 1, 2, 3, 4, 4]


def test_empty_lone_and_over_long_answers(omt, model):
    coder = load(model)
    assert (
        explain(coder, " ", gradients=True).items()
        >= {"code": "", "tokens": [], "attention": []}.items()
    )
    assert explain(coder, "sie")["attention"] == [1]
    long = explain(coder, "sie ist " * 5000, gradients=True)
    assert (long["flags"], len(long["words"]), len(long["word_gradients"]["level"])) == (
        ["truncated", "unfamiliar"],
        62,
        62,
    )
    assert "no code" in omt("explain", "", "--model", model, "--html", "e.html").out


def test_gradients_add_up_and_differ_by_head(model):
    coder = load(model)
    pieces = read_pieces(coder, "sie Chef ist nervös")
    masked = pieces.without(range(4), coder.tokenizer.mask_token_id)
    log_probabilities = torch.tensor(coder.logits([pieces.ids, masked])).log_softmax(1)
    for label, word in (("M", "Chef"), ("4", "nervös")):
        shares = integrated_gradients(coder, pieces, label, steps=200)
        whole, empty = log_probabilities[:, [fits(code, label) for code in coder.codes]].logsumexp(
            1
        )
        assert shares.sum() == pytest.approx(float(whole - empty), abs=0.02)
        assert pieces.words[shares.argmax()] == word


def test_html_in_an_answer_stays_text(omt, model):
    omt(
        "explain",
        "<script>alert(1)</script> <b>",
        "--model",
        model,
        "--gradients",
        "--html",
        "e.html",
    )
    page = Path("e.html").read_text("utf-8")
    assert "&lt;" in page and "<script" not in page and "<b>" not in page


def test_word_classes():
    classes = [word_class(word) for word in ("Sie", "keine", "ihrem", "?", "Einsam", "Keim")]
    assert classes == ["function", "negation", "function", "punctuation", "content", "content"]


def test_corpus_tables_on_a_case_worked_out_by_hand():
    rows = [Row("", "sie will nicht weg, sie will nicht", "A1"), Row("", "er kann Nicht", "M4")]
    assert [row[1:] for row in context_tree(rows, "nicht").rows if row[2] == "before"] == [
        ("A", "before", "will", "", 2),
        ("A", "before", "will", "sie", 2),
        ("M", "before", "kann", "", 1),
        ("M", "before", "kann", "er", 1),
    ]
    answers = [
        Pieces([], ["sie", "lach", "##t", "."], ["Sie", "lacht", "."], [0, 1, 1, 2]),
        Pieces([], ["sie", "nie"], ["sie", "nie"], [0, 1]),
    ]
    attention = [np.array([0.1, 0.1, 0.1, 0.2]), np.array([0.3, 0.1])]
    assert shared_terms(rows, answers, attention).rows == [
        ("sie", "A", 0, 1 / 3),
        ("sie", "M", 1, 0.5),
    ]
    shares = {
        name: values for name, *values in attention_by_class(answers, {"after": attention}).rows
    }
    assert shares["function"] == pytest.approx([(1 / 4 + 1 / 2) / 2, (0.2 + 0.75) / 2])
    assert shares["ending"] == pytest.approx([1 / 8, 0.1])


def test_the_corpus_analysis_finds_what_the_model_relies_on(omt, model, table, encoders):
    omt(
        "explain",
        "--data",
        table,
        "--model",
        model,
        "--base",
        encoders["bert"],
        "--gradient-sample",
        20,
        "--output",
        "out",
    )
    names = {"terms", "classes", "tree-nicht", "tree-sind"}
    assert (
        {path.stem for path in Path("out").glob("*.png")}
        == names
        <= {path.stem for path in Path("out").glob("*.csv")}
    )
    classes = read_csv(Path("out/classes.csv"))
    for column in ("tokens", "before_fine_tuning", "after_fine_tuning"):
        assert sum(float(row[column]) for row in classes) == pytest.approx(1)
    _, function, content = read_csv(Path("out/masking.csv"))
    assert float(content["macro_f1"]) < 0.2 < float(function["macro_f1"])
    assert float(content["gap_high"]) < 0 < float(function["gap_low"])
    drops = {
        (row["label"], row["ranking"]): float(row["probability_drop"])
        for row in read_csv(Path("out/faithfulness.csv"))
    }
    assert all(drops[part, "gradients"] > drops[part, "chance"] for part in ("motive", "level"))


@pytest.mark.parametrize("text", [TEXT, f"{TEXT} " * 20_000, "sie " + "ab" * 100_000], ids=len)
def test_the_work_of_leaving_words_out_is_bounded(text, model, monkeypatch):
    coder, asked = load(model), []
    scores = coder.scores
    monkeypatch.setattr(coder, "scores", lambda texts: asked.extend(texts) or scores(texts))
    effects = omission_effects(coder, text)
    assert [word for word, _ in effects] == text.split()
    assert sum(map(len, asked)) < len(text) + 40_000
