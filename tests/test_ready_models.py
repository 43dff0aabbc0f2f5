"""The starter models: what is shipped, and a tiny one's way from training to a user's cache."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard, constants
from peft import LoraConfig, get_peft_model
from transformers import AutoTokenizer, pipeline

import hub_stand_in
import omt as package
import pack_starter
import tiny
from conftest import read_csv
from omt import OmtError, OmtForMotiveLevel, load
from omt.inference import starter
from omt.inference.model_info import read_model_info
from omt.jobs.sources import load_corpus

ENCODER = "maker/tiny-bert"
TEXT = "sie ist froh, weil die Freundin kommt"


@pytest.mark.parametrize("name", starter.NAMES)
def test_a_shipped_model_is_small_and_learnt_from_this_corpus(name):
    folder = starter.SHIPPED / name
    about = read_model_info(folder, hashing=False)
    assert sum(path.stat().st_size for path in folder.iterdir()) < 10_000_000
    assert about.provenance["data"]["sha256"] == load_corpus("starter").digest
    assert not about.changed and ("en" in about.languages) == (name == "starter-multilingual")


def use_cache(patch, folder):
    patch.setattr(constants, "HF_HUB_CACHE", str(folder / "hub"))
    patch.setattr(constants, "HF_ASSETS_CACHE", str(folder / "assets"))


@pytest.fixture(scope="module")
def shipped(encoders, tmp_path_factory):
    """A Hub with the encoder, and a package that ships an adapter over it as `starter`."""
    root = tmp_path_factory.mktemp("shipping")
    with hub_stand_in.running() as hub, pytest.MonkeyPatch.context() as patch:
        files = {path.name: path.read_bytes() for path in encoders["bert"].iterdir()}
        files |= {"README.md": b"---\nlicense: mit\n---\n", "license.txt": b"Copyright The Maker"}
        hub.repos["model", ENCODER] = hub_stand_in.Repo(private=False, files=files)
        use_cache(patch, root)
        patch.setattr(starter, "SHIPPED", root / "package")
        data = package.load_dataset("starter")
        for split in data:
            data[split] = data[split].select(range(90))
        trained = package.train(data, root / "trained", encoder=ENCODER, recipe="starter")
        pack_starter.pack(trained, "starter")
        yield hub, trained


@pytest.fixture
def cache(shipped, tmp_path, monkeypatch):
    use_cache(monkeypatch, tmp_path / "cache")
    return tmp_path / "cache"


def test_the_first_use_builds_the_very_model_that_was_trained(shipped, cache, monkeypatch):
    folder, trained = package.starter_model(), load(shipped[1])
    assert folder.is_relative_to(cache)
    ready = load("starter")
    assert (ready.about.weights, ready.about.metrics) == (
        trained.about.weights,
        trained.about.metrics,
    )
    assert ready.predict([TEXT, TEXT.upper() * 30]) == trained.predict([TEXT, TEXT.upper() * 30])
    assert "not a validated instrument" in ready.about.notice
    for block in (folder / "README.md").read_text("utf-8").split("```python\n")[1:2]:
        exec(block.split("```")[0], names := {})
    assert names["coder"](TEXT)[0]["label"] == trained.predict(TEXT)[0].code
    shutil.rmtree(cache / "hub")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert package.starter_model() == folder


def test_the_name_works_wherever_a_model_is_named(omt, cache, table):
    omt("code", table, "--model", "starter", "--output", "coded.csv")
    assert read_csv(Path("coded.csv"))[0]["model"] == f"sha256:{load('starter').about.hash}"
    omt("train", "--data", table, "--encoder", "starter", "--epochs", 1, "--output", "m")
    provenance = load("m").about.provenance
    assert (provenance["base_model"], provenance["recipe"]["encoder"]) == (ENCODER, "starter")
    assert str(cache) not in json.dumps(provenance)
    omt("publish", "--model", "starter", "--repo", "lab/omt", "--no-widget", "--dry-run", "dry")
    assert ModelCard.load("dry/models/lab/omt/README.md").data.license == "apache-2.0"
    assert "Copyright The Maker" in Path("dry/models/lab/omt-stock/NOTICE").read_text()


def test_a_folder_of_that_name_is_still_that_folder(omt, cache, model):
    shutil.copytree(model, "starter")
    assert load("starter").about.hash == load(model).about.hash
    assert "not the ready model" in omt("explain", TEXT, "--model", "starter").err
    assert not cache.exists()


def test_a_damaged_copy_in_the_cache_is_made_again(shipped, cache):
    weights = package.starter_model() / "model.safetensors"
    whole = weights.read_bytes()
    weights.write_bytes(whole[:-100])
    assert load("starter").predict(TEXT)[0].code and weights.read_bytes() == whole


def no_network(hub, patch):
    patch.setattr(constants, "HF_HUB_OFFLINE", True)


def another_encoder(hub, patch):
    files = hub.repos["model", ENCODER].files
    patch.setitem(files, "model.safetensors", files["model.safetensors"][:-4] + b"\1\2\3\4")


def full_disk(hub, patch):
    def refuse(*_, **__):
        raise OSError(28, "No space left on device")

    patch.setattr("transformers.modeling_utils.safe_save_file", refuse)


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (no_network, "Check the network"),
        (another_encoder, "not the file that the model starter was trained over"),
        (full_disk, "the disk is full.*HF_HOME"),
    ],
)
def test_a_failed_first_use_leaves_no_model(mishap, message, shipped, cache):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(OmtError, match=message):
        mishap(shipped[0], patch)
        package.starter_model()
    assert not list((cache / "assets").rglob("*.json"))
    shutil.rmtree(cache / "hub", ignore_errors=True)
    assert load("starter").predict(TEXT)[0].code


FIRST_USE = """
import logging, pathlib, sys
from omt.inference import starter

logging.basicConfig(level="INFO")
starter.SHIPPED = pathlib.Path(sys.argv[1])
print(starter.starter_model())
"""


def test_of_two_processes_one_builds(shipped, cache, monkeypatch):
    settings = {"HF_ENDPOINT": shipped[0].url, "HF_HOME": cache, "HF_HUB_OFFLINE": 0}
    for name, value in (settings | {"HF_HUB_DISABLE_XET": 1}).items():
        monkeypatch.setenv(name, str(value))
    command = [sys.executable, "-c", FIRST_USE, starter.SHIPPED]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    both = [subprocess.Popen(command, **pipes) for _ in range(2)]
    (first, said), (second, also_said) = (process.communicate() for process in both)
    assert first == second and (said + also_said).count("Setting up the model") == 1
    assert load(first.strip()).about.weights == load(shipped[1]).about.weights


def test_a_users_adapter_opens_as_peft_runs_it(omt, cache, tmp_path):
    settings = LoraConfig(task_type="SEQ_CLS", target_modules=["query"], init_lora_weights=False)
    base = package.starter_model()
    adapted = get_peft_model(OmtForMotiveLevel.from_pretrained(base), settings).eval()
    adapted.motive_head.bias.data[1] += 1
    adapted.save_pretrained("lora")
    with torch.no_grad():
        logits = adapted(**AutoTokenizer.from_pretrained(base)(TEXT, return_tensors="pt")).logits
    expected = pytest.approx(logits[0].softmax(0).tolist(), abs=1e-5)
    coder = load("lora")
    assert list(coder.predict(TEXT)[0].probabilities.values()) == expected
    assert coder.about.changed and not coder.about.metrics
    assert pipeline("text-classification", coder.folder)(TEXT)[0]["label"] in tiny.CODES

    def moved(name, place):
        record = Path(shutil.copytree("lora", name), "adapter_config.json")
        record.write_text(record.read_text().replace(str(base), place))
        return name

    elsewhere = moved("colleagues", f"/home/anna/assets/omt-coder/{base.parent.name}/starter")
    assert list(load(elsewhere).predict(TEXT)[0].probabilities.values()) == expected
    with pytest.raises(OmtError, match="another release"):
        load(moved("older", "/home/anna/assets/omt-coder/0123456789ab/starter"))
    with pytest.raises(OmtError, match="base_model_name_or_path"):
        load(moved("lost", "/gone/model"))
