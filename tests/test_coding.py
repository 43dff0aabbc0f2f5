import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

import germeval
import tiny
from conftest import read_csv
from omt import OmtError, load
from omt.inference.engines import fast
from omt.inference.engines.torch_engine import TorchEngine
from omt.inference.model.tokenization import encode
from omt.study import coding

MANY = [row.text for row in tiny.rows(people=5, seed=9)]


def probabilities(predictions):
    return np.array([list(p.probabilities.values()) for p in predictions])


def test_every_text_gets_one_prediction_in_order(model):
    texts = [
        "er Chef nervös",
        "",
        None,
        " \n",
        float("nan"),
        "sie " * 5000,
        "Freundin sie froh",
        "she wants to win the race",
    ]
    found = load(model).predict(texts)
    assert (found[0].code, found[6].code, found[6].motive, found[6].level) == ("M4", "A1", "A", "1")
    assert {(p.code, p.confidence, p.flags) for p in found[1:5]} == {("", None, ("empty",))}
    flags = [set(found[n].flags) - {"unfamiliar"} for n in (0, 5, 7)]
    assert flags == [set(), {"truncated"}, {"not_german"}]
    ranked = sorted(found[0].probabilities, key=found[0].probabilities.get)
    assert (found[0].runner_up, found[0].confidence) == (ranked[-2], found[0].probabilities["M4"])
    assert found[0].motive_probabilities["M"] == pytest.approx(
        sum(found[0].probabilities[f"M{n}"] for n in "12345")
    )
    assert sum(found[0].level_probabilities.values()) == pytest.approx(1)


def test_odd_arguments(model):
    coder = load(model)
    assert coder.predict([]) == []
    assert len(coder.predict("ein Text")) == 1
    with pytest.raises(OmtError, match="must be text"):
        coder.predict([3])


def test_a_prediction_does_not_depend_on_its_neighbours(model):
    coder = load(model)
    alone = [coder.predict([text])[0] for text in MANY]
    assert np.allclose(probabilities(coder.predict(MANY)), probabilities(alone), atol=1e-5)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_fast_agrees_and_is_independent_of_the_file(family, untrained):
    folder = untrained(family)
    exact, quick = load(folder), load(folder, fast=True)
    ids, _ = encode(exact.tokenizer, MANY, exact.limit)
    rough = quick.engine.rough_logits(ids)
    assert 0 < np.abs(rough - exact.logits(ids)).mean() < 0.05
    assert np.allclose(
        rough, np.vstack([quick.engine.rough_logits([row]) for row in ids]), atol=1e-5
    )
    assert (
        np.mean(
            [
                a.code == b.code
                for a, b in zip(quick.predict(MANY), exact.predict(MANY), strict=True)
            ]
        )
        >= 0.99
    )


def test_close_calls_are_coded_in_full_precision(model, monkeypatch):
    monkeypatch.setattr(fast, "CLOSE_CALL", np.inf)
    assert np.allclose(
        probabilities(load(model, fast=True).predict(MANY)),
        probabilities(load(model).predict(MANY)),
        atol=1e-6,
    )


def test_the_answer_table(omt, model, tmp_path):
    (tmp_path / "in.csv").write_text(
        "Nr;Satz X\n007;er Chef nervös\n8;\n9;NA\n007;=Freundin\n", "cp1252"
    )
    omt(
        "code",
        "in.csv",
        "--model",
        model,
        "--output",
        "out.csv",
        "--id-column",
        "nr",
        "--text-column",
        "Satz X",
    )
    rows = read_csv(tmp_path / "out.csv")
    assert list(rows[0])[:8] == [
        "id",
        "text",
        "motive",
        "level",
        "code",
        "confidence",
        "runner_up",
        "flag",
    ]
    assert [(row["id"], row["text"], row["flag"]) for row in rows] == [
        ("007", "er Chef nervös", ""),
        ("8", "", "empty"),
        ("9", "", "empty"),
        ("007", "'=Freundin", "duplicate_id"),
    ]
    assert [row["code"] for row in rows[:2]] == ["M4", ""]
    omt("code", "in.csv", "--model", model, "--output", "./in.csv", fails="also an input")
    omt("code", "in.csv", "--model", model, "--output", "out.doc", fails=".xlsx")


def test_a_starter_model_says_so_whenever_it_codes(omt, starter_model, table):
    warning = "not a validated instrument"
    assert warning in (starter_model / "README.md").read_text()
    assert warning in omt("code", table, "--model", starter_model, "--output", "out.csv").err
    assert warning in omt("evaluate", "--model", starter_model, "--data", table, "--json").err
    assert warning in omt("explain", "sie", "--model", starter_model).err


def test_an_interrupted_run_resumes_and_is_never_stale(
    omt, model, starter_model, table, tmp_path, monkeypatch
):
    omt("code", table, "--model", model, "--output", "whole.csv")
    monkeypatch.setattr(coding, "CHUNK", 100)
    coded, limit, scores = [], [150], TorchEngine.scores

    def counting(self, texts):
        if len(coded) > limit[0]:
            raise OmtError("stopped")
        coded.extend(texts)
        return scores(self, texts)

    monkeypatch.setattr(TorchEngine, "scores", counting)
    omt("code", table, "--model", starter_model, "--output", "s.omt", fails="stopped")
    coded.clear()
    omt("code", table, "--model", model, "--output", "s.omt", fails="stopped")
    limit[0] = 10**6
    assert "Resuming" in omt("code", table, "--model", model, "--output", "s.omt").err
    omt("code", "s.omt", "--output", "out.csv")
    whole = read_csv(tmp_path / "whole.csv")
    assert sorted(coded) == sorted({row["text"] for row in whole})
    assert [row["model_code"] for row in read_csv(tmp_path / "out.csv")] == [
        row["code"] for row in whole
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "s.omt", "whole.csv"]


def drop_head(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(
        {k: v for k, v in weights.items() if "level_head" not in k}, folder / "model.safetensors"
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "config.json").unlink(), "has no config.json"),
        (lambda f: (f / "config.json").write_text("{"), "cannot be read"),
        (lambda f: (f / "model.safetensors").unlink(), "cannot be opened"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), "cannot be opened"),
        (lambda f: (f / "tokenizer.json").unlink(), "cannot be opened"),
        (lambda f: (f / "provenance.json").write_text('{"format_version": 2}'), "Upgrade"),
        (drop_head, "weights are missing"),
    ],
)
def test_a_broken_model_folder(damage, message, omt, model, table, tmp_path):
    damage(shutil.copytree(model, tmp_path / "m"))
    omt("code", table, "--model", "m", "--output", "out.csv", fails=message)


def test_an_untrained_encoder_is_no_model(omt, encoders, table):
    omt(
        "code",
        table,
        "--model",
        encoders["bert"],
        "--output",
        "out.csv",
        fails="weights are missing",
    )


def test_evaluate_scores_a_whole_table_or_its_unseen_part(omt, model, table):
    whole = omt("evaluate", "--model", model, "--data", table, "--json")
    assert json.loads(whole.out)["n"] == 441 and "--split test" in whole.err
    test = json.loads(
        omt("evaluate", "--model", model, "--data", table, "--split", "test", "--json").out
    )
    assert test["macro_f1"] == json.loads((model / "metrics.json").read_text())["test"]["macro_f1"]
    assert test["intervals"]["accuracy"][0] <= test["accuracy"] <= test["intervals"]["accuracy"][1]
    assert "calibration error" in omt("evaluate", "--model", model, "--data", table).out


def test_a_split_drawn_anew_is_not_passed_off_as_held_out(omt, model, table, tmp_path):
    command = ("evaluate", "--model", model, "--split", "test", "--data")
    assert "drawn anew" not in omt(*command, table).err
    assert "drawn anew" in omt(*command, tiny.write_rows(tmp_path / "t.csv", tiny.rows(20))).err


def test_an_empty_text_is_scored_as_it_is_submitted(omt, model, tmp_path):
    data = germeval.learnable(tmp_path / "data")
    germeval.write(data, "test", [b"1\t"], [b"1\t0\t0"])
    shown = omt("evaluate", "--model", model, "--data", data, "--submission", "s.tsv", "--json")
    assert json.loads(shown.out)["accuracy"] == 1
    assert (tmp_path / "s.tsv").read_text().splitlines()[1] == "1\t0\t0"


def test_a_submission_needs_no_test_labels(omt, model, tmp_path):
    data = germeval.learnable(tmp_path / "data", test_labels=False)
    omt("evaluate", "--model", model, "--data", data, "--submission", "sub.tsv")
    lines = (tmp_path / "sub.tsv").read_text().splitlines()
    rows = tiny.rows(people=1, seed=2)
    codes = [prediction.code for prediction in load(model).predict(row.text for row in rows)]
    assert lines[1:] == [f"test{r.id}\t{c[0]}\t{c[-1]}" for r, c in zip(rows, codes, strict=True)]
    assert "Split: dev" in omt("evaluate", "--model", model, "--data", data).out


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        "compare --list",
        "code gone.csv --model m --output o.csv",
        "train --data gone.csv --output m",
        "evaluate --model gone",
    ],
)
def test_help_and_missing_files_need_no_torch(command, tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "omt", *command.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == ("gone" in command)
    assert "torch" not in done.stderr and "Traceback" not in done.stderr
