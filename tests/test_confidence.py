"""Base rates, calibration, the choice of code, and unfamiliar answers."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import tiny
from omt import OmtError, Study, load
from omt.corpus import Row
from omt.inference.coder import softmax
from omt.inference.familiarity import Familiarity
from omt.inference.model.checkpoints import open_encoder, save_model
from omt.jobs.sources import load_corpus
from omt.metrics.calibration import fit_scaling
from omt.training.calibration import base_rates, shift_logits
from omt.training.fitting import fit
from omt.training.recipes import Recipe
from omt.training.runs import record_outside_scores
from omt.training.weights import rate_groups

STARTER = load_corpus("starter")


def trained(rows, recipe, folder):
    dev = [row._replace(group="other") for row in rows]
    fitted = fit(rows, dev, recipe, folder / "work", 0)
    save_model(fitted.model, fitted.tokenizer, folder / "model")
    return load(folder / "model")


def test_probabilities_follow_the_base_rates_while_the_choice_favours_rare_codes(
    encoders, tmp_path
):
    # A is the motive of 20% of all answers, and of 40% of those that name a friend.
    labels = {"sie Freundin": "AA000", "er stuhl": "00000"}
    rows = [Row("", text, label, "p") for text, each in labels.items() for label in each * 20]
    recipe = Recipe(str(encoders["bert"]), epochs=10, learning_rate=0.002)
    coder = trained(rows, recipe, tmp_path)
    assert coder.choice.prior == pytest.approx({"0": 0.8, "A": 0.2}, abs=0.01)
    friend, chair = coder.predict(labels)
    assert friend.probabilities["A"] + chair.probabilities["A"] == pytest.approx(0.4, abs=0.04)
    assert (friend.code, friend.runner_up, chair.code) == ("A", "0", "0")
    assert friend.confidence == friend.probabilities["A"] < 0.5
    assert coder.choice.favours_rare


def test_soft_labels_are_learnt(encoders, tmp_path):
    shares = {"Freundin": (("A1", 0.7), ("M4", 0.3)), "Chef": (("M4", 0.7), ("M1", 0.3))}
    rows = [Row("", text, each[0][0], "p", shares=each) for text, each in shares.items()] * 8
    rows += tiny.rows(1, ["A4"])
    recipe = Recipe(str(encoders["bert"]), epochs=40, learning_rate=0.002)
    fitted = fit(rows, rows[:2], recipe, tmp_path, 0)
    for text, each in shares.items():
        found = fitted.model(**fitted.tokenizer(text, return_tensors="pt")).logits.softmax(-1)[0]
        for code, share in each:
            assert found[fitted.model.config.label2id[code]].item() == pytest.approx(
                share, abs=0.08
            )


def test_a_partial_label_is_shared_out_by_the_earlier_base_rates():
    targets = np.array([[1, 1, 0]] * 600 + [[0, 0.5, 0.5]] * 400)
    assert base_rates(targets, np.array([0.2, 0.1, 0.7])) == pytest.approx(
        [0.4, 0.4, 0.2], abs=1e-3
    )


def test_shifting_adds_each_codes_offset(encoders):
    model, tokenizer = open_encoder(str(encoders["bert"]), interaction=True)
    batch, offsets = tokenizer("sie ist froh", return_tensors="pt"), np.sin(np.arange(21))
    with torch.no_grad():
        before = model.eval()(**batch).logits.numpy()
    shift_logits(model, offsets)
    after = model(**batch).logits.detach().numpy()
    assert softmax(after) == pytest.approx(softmax(before + offsets), abs=1e-6)


def test_calibration_keeps_a_rare_code_rare():
    generator, log_prior = np.random.default_rng(0), np.log([0.8, 0.15, 0.05])
    evidence = generator.normal(size=(20_000, 3))
    truth = np.eye(3)[(evidence + log_prior + generator.gumbel(size=evidence.shape)).argmax(1)]
    too_sure = 3 * evidence + log_prior
    temperature, weight = fit_scaling(too_sure, truth, log_prior)
    assert temperature == pytest.approx(3, rel=0.05)
    expected = softmax(too_sure / temperature + weight * log_prior).sum(0)
    assert expected == pytest.approx(truth.sum(0), rel=0.05)


def test_people_seen_in_training_do_not_calibrate(encoders, tmp_path):
    train, strangers = tiny.rows(2), [r._replace(group="new") for r in tiny.rows(2, seed=1)]
    recipe = Recipe(str(encoders["bert"]), epochs=2, learning_rate=0.004)
    mixed = fit(train, train + strangers, recipe, tmp_path / "a", 0).log
    assert (
        mixed["temperature"] == fit(train, strangers, recipe, tmp_path / "b", 0).log["temperature"]
    )


def test_settings_follow_the_size_of_the_corpus_unless_given():
    schedules = [Recipe().filled(rows) for rows in (100, 300, 1000, 10_000, 167_000)]
    assert [schedule.epochs for schedule in schedules] == [8, 5, 3, 3, 2]
    assert [Recipe().filled(rows, going_on=True).epochs for rows in (100, 10_000)] == [3, 3]
    assert Recipe().filled(1000, going_on=True).frozen_layers > schedules[2].frozen_layers
    assert Recipe(epochs=7, balance=0).filled(100) == replace(schedules[0], epochs=7, balance=0)


def test_lower_layers_learn_more_slowly(encoders):
    model, _ = open_encoder(str(encoders["bert"]))
    rates = {
        id(p): group["lr"] for group in rate_groups(model, 1, 0.5, 10, 0) for p in group["params"]
    }
    by_name = {name: rates[id(parameter)] for name, parameter in model.named_parameters()}
    assert by_name["motive_head.weight"] == 10
    assert by_name["encoder.pooler.dense.weight"] == 1
    assert by_name["encoder.encoder.layer.1.output.dense.weight"] == 1
    assert by_name["encoder.encoder.layer.0.output.dense.weight"] == 0.5
    assert by_name["encoder.embeddings.word_embeddings.weight"] == 0.25


def test_own_codes_drops_what_the_new_labels_lack(omt, model, tmp_path):
    rows = [row._replace(label=row.label[0]) for row in tiny.rows(7, ("0", "A1", "M4"))]
    data = tiny.write_rows(tmp_path / "motives.csv", rows, "motive")
    omt(
        "train",
        "--data",
        data,
        "--encoder",
        model,
        "--own-codes",
        "--output",
        "m",
        "--learning-rate",
        1e-7,
    )
    coder = load("m")
    assert coder.codes == tuple(coder.choice.prior) == ("0", "A", "M")
    found = coder.predict(["er Chef nervös", "sie Freundin hilflos", "stuhl egal"])
    assert [each.code for each in found] == ["M", "A", "0"]  # known from before, not learnt


def test_other_kinds_of_text_are_flagged_and_ordinary_answers_seldom(starter_model):
    coder = load(starter_model)
    others = [
        "200 g Mehl mit Backpulver mischen, Eier unterrühren und bei 180 Grad 40 Minuten backen.",
        "Der Bundesrat billigte am Freitag das Haushaltsgesetz samt Milliardenkredit für Brücken.",
        "asdfjk qwerpoiu yxcvmn sdfgh",
    ]
    assert all("unfamiliar" in found.flags for found in coder.predict(others))
    ordinary = coder.predict(row.text for row in STARTER.part("test"))
    assert np.mean(["unfamiliar" in found.flags for found in ordinary]) < 0.05


def test_a_study_is_warned_of_only_when_many_answers_are_unfamiliar():
    for unfamiliar, answers, warns in ((300, 1000, True), (40, 1000, False), (2, 4, False)):
        flags = ["unfamiliar"] * unfamiliar + [""] * (answers - unfamiliar)
        table = pd.DataFrame({"id": range(answers), "code": "A1", "source": "model", "flag": flags})
        assert (f"{unfamiliar} of {answers:,}" in " ".join(Study.open(table).warnings)) == warns


FAMILIARITY = Familiarity.fit(*([row.text for row in STARTER.part(s)] for s in ("test", "dev")))


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_an_answers_surprise_does_not_depend_on_its_neighbours(texts):
    alone = [FAMILIARITY.surprise([text])[0] for text in texts]
    assert FAMILIARITY.surprise(texts) == pytest.approx(alone)


def test_what_one_person_alone_wrote_leaves_no_trace():
    texts, people = ["sie ist froh"] * 60, list(map(str, range(60)))
    with_name = Familiarity.fit([*texts, *["Xaver Obermüller"] * 9], texts, people + ["x"] * 9)
    assert with_name.levels.any()
    assert (with_name.levels == Familiarity.fit(texts, texts, people).levels).all()


def test_a_damaged_record_of_familiar_text_is_named(starter_model, tmp_path):
    folder = shutil.copytree(starter_model, tmp_path / "m")
    (folder / "familiarity.json").write_text(json.dumps({"levels": "12"}))
    with pytest.raises(OmtError, match=r"familiarity\.json is damaged"):
        load(folder)


def test_the_balanced_svm_expects_the_true_counts(omt, tmp_path):
    labels = {"sie Freundin": "AA000", "er stuhl": "00000"}
    answers = [(text, label) for text, each in labels.items() for label in each] * 140
    rows = [Row(str(n), *answer, f"p{n // 10}") for n, answer in enumerate(answers)]
    data = tiny.write_rows(tmp_path / "t.csv", rows, "motive")
    omt("train", "--data", data, "--system", "svm-char", "--output", "m")
    friend, chair = load("m").predict(labels)
    assert friend.probabilities["A"] + chair.probabilities["A"] == pytest.approx(0.4, abs=0.05)
    assert (friend.code, chair.code) == ("A", "0")


def test_training_reports_its_progress(encoders, tmp_path):
    rows, steps = tiny.rows(1), []
    recipe = Recipe(str(encoders["bert"]), epochs=1, batch_size=7)
    fit(rows, rows, recipe, tmp_path, 0, lambda *step: steps.append(step))
    assert steps == [(1, 3), (2, 3), (3, 3)]


def test_outside_scores_lead_the_card(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "m")
    record_outside_scores(folder, [{"data": "Letters", "measure": "right", "value": 0.5, "n": 8}])
    card = (folder / "README.md").read_text("utf-8")
    assert card.index("| Letters | right | 0.500 | 8 |") < card.index("| macro F1 |")
