import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file

import tiny
from conftest import QUICK, ROOT
from omt import load
from omt.scheme import CODES
from omt.training import fitting, trainer
from omt.training.recipes import Recipe


def record(folder, name="provenance"):
    return json.loads((folder / f"{name}.json").read_text())


def test_a_run_learns_and_describes_itself(model, table):
    assert record(model, "metrics")["test"]["macro_f1"] > 0.9
    provenance = record(model)
    assert provenance["format_version"] == 1
    assert provenance["data"]["rows"] == {"train": 315, "dev": 63, "test": 63}
    assert provenance["versions"]["torch"] == torch.__version__
    history = provenance["training"]["dev_macro_f1_by_epoch"]
    assert record(model, "metrics")["dev"]["macro_f1"] == pytest.approx(history[-1], abs=0.02)
    assert not list(model.parent.glob("*.partial"))
    for path in (*model.glob("*.json"), model / "README.md"):
        assert str(table.parents[1]) not in path.read_text(), path


def test_the_best_epoch_is_kept_rather_than_the_last(encoders, tmp_path, monkeypatch):
    rows, seen = tiny.rows(people=2), []

    def falling(predictions, references):
        seen.append(predictions)
        return {"macro_f1": 1 / len(seen), "accuracy": 0}

    monkeypatch.setattr("evaluate.load", lambda *_, **__: SimpleNamespace(compute=falling))
    fitting.fit(
        rows,
        rows,
        Recipe(str(encoders["bert"]), epochs=4, learning_rate=0.01, keep_best=True),
        tmp_path,
        0,
    )
    assert sorted(seen[-1]) == sorted(seen[0]) != sorted(seen[-2])


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_shrinking_the_embedding_table_changes_nothing(family, encoders, tmp_path, monkeypatch):
    rows, recipe = tiny.rows(people=1), Recipe(str(encoders[family]), epochs=1, frozen_layers=0)
    small = fitting.fit(rows, rows, recipe, tmp_path / "a", 0).model.state_dict()
    monkeypatch.setattr(trainer, "only_used_embeddings", lambda *_: nullcontext())
    whole = fitting.fit(rows, rows, recipe, tmp_path / "b", 0).model.state_dict()
    assert small.keys() == whole.keys()
    for name, weight in whole.items():
        assert torch.allclose(small[name], weight, atol=1e-4), name


def test_frozen_layers_stay_as_they_were(model, encoders):
    ours, source = (load_file(folder / "model.safetensors") for folder in (model, encoders["bert"]))
    for layer, same in ((0, True), (1, False)):
        name = f"encoder.layer.{layer}.output.dense.weight"
        assert torch.equal(ours[f"encoder.{name}"], source[f"bert.{name}"]) == same


@pytest.mark.parametrize(
    ("column", "part", "expected"), [("motive", 0, ("0", "A", "M")), ("level", -1, ("0", "1", "4"))]
)
def test_a_model_reports_only_what_it_saw(column, part, expected, omt, encoders, tmp_path):
    rows = [r._replace(label=r.label[part]) for r in tiny.rows(80, ("0", "A1", "M4"))]
    data = tiny.write_rows(tmp_path / "part.csv", rows, column)
    omt("train", "--data", data, "--encoder", encoders["bert"], "--output", "m", *QUICK)
    coder = load("m")
    assert coder.codes == expected
    for prediction, code in zip(
        coder.predict(["sie stuhl egal", "er Chef nervös"]), ("0", "M4"), strict=True
    ):
        assert prediction.code == getattr(prediction, column) == code[part]
        assert getattr(prediction, "level" if column == "motive" else "motive") == ""
    scores = json.loads(omt("evaluate", "--model", "m", "--data", data, "--json").out)
    assert scores["level_macro_f1" if column == "motive" else "motive_macro_f1"] is None
    assert scores["macro_f1"] == scores[f"{column}_macro_f1"]


def test_full_codes_are_learnt_from_partial_labels_alone(encoders, tmp_path):
    full = tiny.rows(people=24)
    parts = [row._replace(label=row.label[part]) for row in full for part in (0, -1)]
    recipe = Recipe(str(encoders["bert"]), epochs=10, learning_rate=0.004, interaction=False)
    fitted = fitting.fit(parts, tiny.rows(people=2, seed=1), recipe, tmp_path, 0)
    assert fitted.model.config.codes == CODES
    assert fitted.log["dev_macro_f1"] > 0.8


def test_further_training_keeps_the_codes_and_the_warning(omt, starter_model, tmp_path):
    data = tiny.write_rows(tmp_path / "few.csv", tiny.rows(5, ("A1", "M4")))
    omt(
        "train",
        "--data",
        data,
        "--encoder",
        starter_model,
        "--output",
        "m",
        "--learning-rate",
        1e-7,
    )
    ours, parent = load("m"), load(starter_model)
    assert ours.codes == CODES
    assert "not a validated instrument" in ours.about.notice
    assert "starter corpus" in str(ours.about.training_data)
    assert ours.about.provenance["started_from"] == parent.about.hash
    assert torch.allclose(ours.model.motive_head.weight, parent.model.motive_head.weight, atol=1e-4)


def test_nothing_is_overwritten_unasked(omt, model, table, encoders, tmp_path):
    shutil.copytree(model, "m")
    command = ("train", "--data", table, "--encoder", encoders["bert"], "--epochs", 1, "--output")
    omt(*command, "m", fails="--overwrite")
    assert load("m").about.hash == load(model).about.hash
    omt(*command, "m", "--overwrite")
    assert load("m").about.hash != load(model).about.hash
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "draft.txt").write_text("mine")
    omt(*command, "thesis", "--overwrite", fails="holds other files")
    shutil.copy(table, "m")
    omt(
        "train",
        "--data",
        "m/lab.csv",
        "--output",
        "m",
        "--overwrite",
        fails="would delete the input",
    )


def test_a_killed_run_resumes_to_the_same_model(omt, model, table, encoders, tmp_path):
    command = ["--data", table, "--encoder", encoders["bert"], "--output", tmp_path / "m", *QUICK]
    process = subprocess.Popen(
        [sys.executable, ROOT / "train.py", *command], stderr=subprocess.DEVNULL
    )
    while not list(tmp_path.glob("m.partial/checkpoint-*/trainer_state.json")):
        assert process.poll() is None
        time.sleep(0.01)
    time.sleep(0.05)
    process.kill()
    process.wait()
    assert not (tmp_path / "m").exists()
    checkpoint = min(tmp_path.glob("m.partial/checkpoint-*/trainer_state.json")).parent
    assert load(checkpoint).predict("Chef nervös")[0].code in CODES
    (tmp_path / "m.partial" / "checkpoint-9999").mkdir()  # as if killed while saving
    omt("code", table, "--model", "m", "--output", "x.csv", fails="has not finished")
    omt("train", *command, "--seed", 1, fails="other data or settings")
    omt("train", *command)
    assert record(tmp_path / "m")["training"]["resumed_from"]
    resumed, whole = (load_file(folder / "model.safetensors") for folder in (tmp_path / "m", model))
    for name, weight in whole.items():
        assert torch.allclose(resumed[name], weight, atol=1e-5), name


RANK_SCRIPT = """
import os, sys, torch
from omt.training import runs
from omt.cli.main import main

def watched(function, name):
    def call(*arguments):
        result = function(*arguments)
        torch.save(result.model.state_dict() if result else {}, f"{name}-{os.environ['RANK']}")
        return result
    return call

runs.fit, runs.save_model = watched(runs.fit, "weights"), watched(runs.save_model, "wrote")
main(sys.argv[1:])
"""


@pytest.mark.parametrize("launcher", ["torchrun", "accelerate"])
def test_two_processes_agree_and_one_writes(launcher, table, encoders, tmp_path):
    (tmp_path / "rank.py").write_text(RANK_SCRIPT)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launch = {
        "torchrun": [
            "torch.distributed.run",
            "--nproc_per_node=2",
            "--master_addr=127.0.0.1",
            "--master_port",
            port,
        ],
        # The flag starts the ranks; without a GPU they train on the CPU.
        "accelerate": [
            "accelerate.commands.launch",
            "--multi_gpu",
            "--num_processes=2",
            "--main_process_ip=127.0.0.1",
            "--main_process_port",
            port,
        ],
    }[launcher]
    command = [
        "train",
        "--data",
        table,
        "--encoder",
        encoders["bert"],
        "--output",
        "m",
        "--epochs",
        "2",
    ]
    environment = {
        **os.environ,
        "CUDA_VISIBLE_DEVICES": "",
        "GLOO_SOCKET_IFNAME": socket.if_indextoname(1),
    }
    done = subprocess.run(
        [sys.executable, "-m", *launch, "rank.py", *command],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    first, second = (torch.load(tmp_path / f"weights-{rank}") for rank in (0, 1))
    assert all(torch.equal(weight, second[name]) for name, weight in first.items())
    assert [path.name for path in tmp_path.glob("wrote-*")] == ["wrote-0"]
    assert record(tmp_path / "m")["training"]["processes"] == 2
    assert done.stdout.count("The test split") == 1


def test_calibration_is_written_into_the_weights(encoders, tmp_path, monkeypatch):
    rows = tiny.rows(people=2)
    recipe = Recipe(str(encoders["bert"]), epochs=1, interaction=True)
    calibrated = fitting.fit(rows, rows, recipe, tmp_path / "a", 0)
    monkeypatch.setattr(fitting, "calibrate", lambda *_: 1.0)
    raw = fitting.fit(rows, rows, recipe, tmp_path / "b", 0)
    batch = raw.tokenizer(["sie ist froh", "der Chef ist"], padding=True, return_tensors="pt")
    temperature = calibrated.log["temperature"]
    assert abs(temperature - 1) > 0.01
    assert torch.allclose(
        calibrated.model(**batch).logits * temperature, raw.model(**batch).logits, atol=1e-5
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--encoder", "nobody/nothing"), "cannot be opened"),
        (("--recipe", "best"), "There is no recipe"),
        (("--learning-rate", "0"), "above 0"),
        (("--system", "magic"), "omt compare --list"),
    ],
)
def test_bad_settings_get_a_clear_error_and_leave_nothing(options, message, omt, table, tmp_path):
    omt("train", "--data", table, "--output", "m", *options, fails=message)
    assert not list(tmp_path.iterdir())


def test_a_model_that_gives_every_answer_one_code_is_reported(omt, encoders, tmp_path):
    rows = [row._replace(text="sie geht") for row in tiny.rows(7)]
    data = tiny.write_rows(tmp_path / "t.csv", rows)
    command = ("train", "--data", data, "--encoder", encoders["bert"], "--epochs", 1)
    assert "every dev answer gets the same" in omt(*command, "--output", "m").err
