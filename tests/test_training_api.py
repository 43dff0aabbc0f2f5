"""Training the Hugging Face way: omt.train, omt.load_dataset and train.py's flags."""

import json
import runpy
import sys
from pathlib import Path

import datasets
import pandas as pd
import pytest
import torch
from transformers import TrainingArguments

import omt as package
import tiny
from conftest import ROOT
from omt import OmtConfig, OmtError, OmtForMotiveLevel, load
from omt.cli.main import app
from omt.inference.engines import devices
from omt.jobs.sources import load_corpus
from omt.training import arguments
from omt.training.recipes import Recipe


def provenance(folder):
    return json.loads(Path(folder, "provenance.json").read_text())


def content(corpus):
    return sorted((row.text, row.label, row.split) for row in corpus.with_splits().rows)


@pytest.fixture
def script(encoders, table, tmp_path, monkeypatch, capsys):
    """Runs train.py in this process, and returns its error."""
    monkeypatch.chdir(tmp_path)

    def call(*flags):
        usual = ["--data", table, "--encoder", encoders["bert"], "--output", "m"]
        monkeypatch.setattr(sys, "argv", ["train.py", *map(str, [*usual, *flags])])
        try:
            runpy.run_path(ROOT / "train.py", run_name="__main__")
        except SystemExit:
            return capsys.readouterr().err
        return ""

    return call


def test_every_form_of_the_data_gives_the_same_rows(omt, model, table):
    data, expected = package.load_dataset(table), content(load_corpus(table))
    assert list(data) == ["train", "validation", "test"]
    assert not set(data["train"]["participant"]) & set(data["test"]["participant"])
    data.save_to_disk("saved")
    publish = ("publish", "--model", model, "--repo", "lab/m", "--no-widget", "--dry-run", "dry")
    omt(*publish, "--data", table, "--allow-data-upload")
    frame = pd.read_csv(table, dtype=str)
    classes = datasets.Dataset.from_pandas(frame.rename(columns={"code": "label"}))
    forms = (data, "saved", "dry/datasets/lab/m-data", frame, classes.class_encode_column("label"))
    for form in forms:
        assert content(load_corpus(form)) == expected


def test_the_starter_corpus_keeps_its_soft_labels_and_its_caveat():
    whole, data = load_corpus("starter"), package.load_dataset("starter")
    for form in (data, ROOT / "dataset_script"):
        assert (load_corpus(form).kind, load_corpus(form).digest) == ("starter", whole.digest)
    part = data["test"].select(range(30))
    mixed = load_corpus(part.map(lambda row, n: {"text": row["text"] + "!" * n}, with_indices=True))
    assert mixed.kind == "table" and "1 rows of the starter corpus" in str(mixed.description)
    with pytest.raises(OmtError, match=r"row \d+ \(id visitors.*contradicts the code"):
        load_corpus(part.map(lambda row: {"label": 3}))


def test_pooled_sources_keep_their_people_apart_and_are_listed(omt, encoders, table, tmp_path):
    other = tiny.write_rows(tmp_path / "other.csv", tiny.rows(people=7, seed=3))
    data = package.load_dataset([table, other])
    people = [set(part["participant"]) for part in data.values()]
    assert len(set().union(*people)) == sum(map(len, people)) == 28
    command = ("train", "--encoder", encoders["bert"], "--epochs", 1, "--output", "m")
    omt(*command, "--data", table, "--data", table, fails="the same rows")
    omt(*command, "--data", table, "--data", other)
    recorded = provenance("m")["data"]
    assert [source["rows"] for source in recorded["sources"]] == [{"all": 441}, {"all": 147}]
    assert sum(recorded["rows"].values()) == 588


def test_a_source_without_splits_is_split_beside_one_with_them(table):
    data = package.load_dataset(["starter", table])
    ours = {
        split: sum(p.split("/")[1][1:].isdigit() for p in part["participant"])
        for split, part in data.items()
    }
    assert ours == {"train": 315, "validation": 63, "test": 63}


def test_the_script_and_python_train_the_same_model(script, encoders, table):
    flags = ("--gradient_accumulation_steps", 2, "--weight_decay", 0.1, "--learning-rate", 0.002)
    assert not script(*flags, "--epochs", 2, "--per_device_train_batch_size", 4, "--seed", 7)
    own = {"gradient_accumulation_steps": 2, "weight_decay": 0.1}
    settings = TrainingArguments(**own, learning_rate=0.002, per_device_train_batch_size=4, seed=7)
    frame = pd.read_csv(table, dtype=str)
    folder = package.train(frame, "p", encoder=encoders["bert"], epochs=2, args=settings)
    assert load("m").about.weights == load(folder).about.weights
    for record in map(provenance, ("m", folder)):
        assert (record["training"]["arguments"], record["training"]["answers_per_step"]) == (own, 8)
        assert [record["recipe"][key] for key in ("epochs", "learning_rate")] == [2, 0.002]


def test_checkpoints_load_with_from_pretrained(encoders, table, tmp_path, monkeypatch):
    """With nothing frozen, training works on a shrunken embedding table."""
    recipe = tmp_path / "recipe.json"
    recipe.write_text('{"frozen_layers": 0, "epochs": 1}')
    monkeypatch.setattr("omt.training.runs.shutil.rmtree", lambda *_, **__: None)
    monkeypatch.setattr("omt.training.resuming._SAVE_EVERY_SECONDS", 0)
    folder = package.train(table, tmp_path / "m", encoder=encoders["bert"], recipe=recipe)
    assert (tmp_path / "m.partial" / "checkpoint-7").exists(), "saved by the clock"
    last = tmp_path / "m.partial" / "checkpoint-20"
    saved, report = OmtForMotiveLevel.from_pretrained(last, output_loading_info=True)
    assert not any(report.values())
    final = OmtForMotiveLevel.from_pretrained(folder).encoder.state_dict()
    assert all(torch.equal(final[key], value) for key, value in saved.encoder.state_dict().items())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--epochs", 1, "--num_train_epochs", 2), "more than once"),
        (("--label_smoothing_factor", 0.1), "cannot use label_smoothing_factor"),
        (("--report_to", "wandb"), "wandb"),
        (("--metric_for_best_model", "f1"), "one of: macro_f1"),
        (("--resume_from_checkpoint", True), "resumes by itself"),
        (("--hub_model_id", "lab/m"), "without push_to_hub"),
        (("--push_to_hub",), "no Hugging Face token"),
        (("--device", "cuda:7"), "no device cuda:7"),
    ],
)
def test_a_flag_that_cannot_work_stops_the_script_before_it_trains(
    flags, message, script, tmp_path
):
    assert message in script(*flags)
    assert not list(tmp_path.iterdir())


def test_no_option_drops_a_repeated_value(omt):
    from typer.main import get_command

    for name, command in get_command(app).commands.items():
        for option in command.params:
            if option.param_type_name == "option" and not (option.multiple or option.is_flag):
                omt(name, option.opts[0], 1, option.opts[0], 2, fails="more than once")
    omt("compare", "--output", "c", "--encoder", "a", "--encoder", "bert=b", fails="more than once")


def test_several_gpus_without_a_launcher_keep_the_batch_size(tmp_path):
    recipe = Recipe(batch_size=16).filled(1000)
    made = arguments.training_arguments(recipe, OmtConfig(), tmp_path, 0, "cpu", {})
    made._n_gpu = 4  # as TrainingArguments counts them
    assert (made.n_gpu, made.train_batch_size) == (1, 16)


def test_a_gpu_that_torch_cannot_use_is_explained(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(OmtError, match=r"cannot use the GPU cuda .*--device cpu"):
        devices.find_device("auto")


def test_a_lack_of_memory_is_explained(omt, table, encoders, monkeypatch):
    def fail(*_):
        raise RuntimeError("MPS backend out of memory (MPS allocated: 9.02 GB)")

    monkeypatch.setattr("omt.training.trainer.summaries", fail)
    command = ("train", "--data", table, "--encoder", encoders["bert"], "--output", "m")
    omt(*command, fails="try --batch-size 8")


def test_labels_under_another_name_are_refused(model):
    network = OmtForMotiveLevel.from_pretrained(model)
    with pytest.raises(TypeError, match="motive_labels is no argument"):
        network(torch.tensor([[2, 7, 3]]), motive_labels=torch.tensor([1]))


def test_a_dataset_remembers_that_a_model_gave_its_labels(coded):
    data = package.load_dataset("coded.csv")
    assert "partly model-labelled" in str(load_corpus(data).description)
    with pytest.raises(OmtError, match="human_only=True"):
        package.train(data, "m", human_only=True)


def test_an_export_still_knows_its_training_table_and_its_splits(omt, model, table):
    omt("export", "--model", model, "--format", "stock", "--output", "twin")
    assert "too good" in omt("evaluate", "--model", "twin", "--data", table).err
    pooled = ("--data", table, "--data", "starter", "--split", "test", "--json")
    scores = json.loads(omt("evaluate", "--model", "twin", *pooled).out)
    assert scores["n"] == 63 + len(load_corpus("starter").part("test"))


@pytest.mark.parametrize("rank", [0, 2])
def test_training_in_mixed_precision(rank, encoders, table, tmp_path):
    recipe = tmp_path / "recipe.json"
    recipe.write_text(f'{{"adapter_rank": {rank}, "epochs": 1}}')
    options = {"encoder": encoders["bert"], "recipe": recipe, "args": {"bf16": True}}
    coder = package.load(package.train(table, tmp_path / "m", **options))
    assert coder.about.provenance["training"]["precision"] == "bf16"
    assert coder.predict("sie lacht")[0].code


def test_a_second_coders_copy_is_not_pooled_as_other_people(table):
    frame = pd.read_csv(table, dtype=str)
    with pytest.raises(OmtError, match="would count twice"):
        package.load_dataset([frame, frame.assign(code="A1")])


def test_a_value_given_twice_is_refused(table, tmp_path):
    with pytest.raises(OmtError, match="num_train_epochs is given more than once"):
        package.train(table, tmp_path / "m", epochs=1, args={"num_train_epochs": 3})


def test_a_study_is_data(table):
    splits = package.load_dataset(package.Study.read(table))
    assert splits.num_rows == package.load_dataset(table).num_rows
