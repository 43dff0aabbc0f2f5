"""omt distill"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import pipeline

import tiny
from omt import OmtError, OmtForMotiveLevel, load
from omt.corpus import Corpus, Row
from omt.training import distilling
from omt.training.distillation import epochs_for, hints, lessons, taught
from omt.training.fitting import fit
from omt.training.recipes import STUDENT

QUICK = ("--epochs", 3, "--learning-rate", 0.002)


def write_answers(path, rows):
    lines = [f"{row.id},{row.text}\n" for row in rows]
    Path(path).write_text("id,text\n" + "".join(lines), encoding="utf-8")


def test_a_student_is_a_smaller_model_that_names_its_teacher(omt, model, table):
    write_answers("more.csv", tiny.rows(2, seed=5))
    command = ("distill", "--model", model, "--data", table, "--unlabelled", "more.csv")
    shown = omt(*command, "--output", "s", *QUICK).out
    teacher, student = load(model), load("s")
    assert OmtForMotiveLevel.from_pretrained("s").config.encoder_config.num_hidden_layers == 1
    assert pipeline("text-classification", "s")("Chef nervös")[0]["label"] == "M4"
    assert load("s", fast=True).predict("Chef nervös")[0].code == "M4"
    record = student.about.provenance["teacher"]
    assert (record["name"], record["weights_digest"]) == ("tiny", teacher.about.weights)
    assert record["agreement"] > 0.9 and record["n"] == 63
    card = Path("s/README.md").read_text("utf-8")
    assert "student of tiny" in card and str(model.parent) not in card
    assert f"{record['agreement']:.1%}" in card and f"{record['agreement']:.1%}" in shown
    assert student.about.metrics["test"]["accuracy"] > 0.9
    assert "unlabelled answers" in str(student.about.training_data)
    assert not Path("s.partial").exists()
    omt(*command, "--output", "s", fails="--overwrite")
    omt(*command, "--output", model, "--overwrite", fails="would delete the input")


def test_answers_with_no_codes_give_agreement_but_no_accuracy(omt, model, encoders):
    write_answers("answers.csv", tiny.rows(5))
    options = ("--encoder", encoders["xlm-roberta"], "--epochs", 1)
    omt("distill", "--model", model, "--data", "answers.csv", "--output", "s", *options)
    about = load("s").about
    assert about.metrics == {} and about.provenance["teacher"]["n"] > 0
    assert (about.provenance["encoder"], about.provenance["base_model"]) == ("xlm-roberta", None)
    assert str(encoders["xlm-roberta"]) not in json.dumps(about.provenance)


def test_a_stopped_run_does_not_ask_the_teacher_again(omt, model, table, monkeypatch):
    def stop(*_, **__):
        raise OmtError("stopped")

    monkeypatch.setattr(distilling, "fit", stop)
    command = ("distill", "--model", model, "--data", table, "--output", "s")
    omt(*command, fails="stopped")
    monkeypatch.setattr(distilling, "_quickest", None)
    assert "Resuming" in omt(*command, fails="stopped").err
    assert not Path("s").exists()


def test_too_many_layers_leave_nothing_behind(omt, model, table, tmp_path):
    omt("distill", "--model", model, "--data", table, "--output", "s", "--layers", 3, fails="has 2")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fast", [False, True])
def test_the_teachers_summaries_are_what_its_heads_read(model, fast):
    teacher = load(model, fast=fast)
    ids, _ = teacher.encode([row.text for row in tiny.rows(2)])
    logits = teacher.model.classify(torch.from_numpy(teacher.summaries(ids))).detach().numpy()
    assert np.abs(logits - load(model).logits(ids)).mean() < (0.1 if fast else 1e-5)


def test_hints_train_the_encoder(encoders, tmp_path):
    """The two answers have one label, so only their hints can move them apart."""
    rows = [Row("", text, "A1") for text in ("Chef nervös", "Freundin froh")]
    given = hints(rows, np.array([[100, 7, 30], [300, 7, 10]], np.float32))
    wanted = np.stack(list(given.values()))
    assert np.square(wanted).mean() == pytest.approx(1) and not wanted.sum(0).any()
    rows.append(Row("", "sie ist", "M4"))
    given["sie ist"] = np.zeros(3, np.float32)
    recipe = STUDENT.changed({"encoder": str(encoders["bert"]), "epochs": 3, "pooling": "mean"})
    plain, hinted = (
        fit(rows * 40, rows, recipe, tmp_path / name, 0, hints=own)
        for name, own in (("plain", None), ("hinted", given))
    )

    def gap(fitted):
        batch = fitted.tokenizer([row.text for row in rows[:2]], return_tensors="pt")
        first, second = fitted.model.encoder(**batch).last_hidden_state.mean(1)
        return (first - second).norm()

    assert gap(hinted) > gap(plain)
    assert hinted.model.state_dict().keys() == plain.model.state_dict().keys()


def test_no_held_out_text_is_taught():
    corpus = Corpus("table", "", tiny.rows(7)).with_splits()
    held = {row.text for row in corpus.rows if row.split != "train"}
    train = corpus.part("train")
    rows = lessons(corpus, [*held, "ganz neu", "", "ganz neu"], seed=0)
    added = [row.text for row in rows[len(train) :]]
    assert rows[: len(train)] == train and rows == lessons(corpus, ["ganz neu"], seed=0)
    assert added[0] == "ganz neu" and len(set(added)) == len(added) > len(train)
    assert not held & set(added)


@pytest.mark.parametrize(
    ("label", "shares"),
    [
        ("", [0.1, 0.3, 0.6]),
        ("A1", [0.55, 0.15, 0.3]),
        ("A", [0.175, 0.525, 0.3]),
        ("F2", [0.1, 0.3, 0.6]),
    ],
)
def test_a_label_pulls_the_teachers_view(label, shares):
    (row,) = taught([Row("1", "text", label)], np.array([[0.1, 0.3, 0.6]]), ("A1", "A2", "M1"))
    assert [share for _, share in row.shares] == pytest.approx(shares)


def test_more_answers_get_fewer_epochs():
    assert [epochs_for(answers) for answers in (0, 500, 14_000, 28_000, 167_000)] == [6, 6, 6, 3, 2]
