"""Nothing that was recorded of one set of weights is claimed for another."""

import shutil

import pytest

from omt import OmtForMotiveLevel, load
from omt.inference.choice import Choice
from omt.inference.model.portability import editing


def retrain(source, target):
    network = OmtForMotiveLevel.from_pretrained(source)
    network.level_head.bias.data[2] += 0.01
    network.save_pretrained(target)


@pytest.fixture
def folder(model, tmp_path):
    return shutil.copytree(model, tmp_path / "m")


def test_sharding_is_no_change(folder, model):
    (folder / "model.safetensors").unlink()
    OmtForMotiveLevel.from_pretrained(model).save_pretrained(folder, max_shard_size="30KB")
    assert len(list(folder.glob("model-*.safetensors"))) > 1
    about = load(folder).about
    assert (about.changed, about.weights) == (False, load(model).about.weights)


@pytest.mark.parametrize("records", ["kept", "lost"])
def test_changed_weights_lose_their_records(records, folder, model):
    retrain(model, folder)
    with editing(folder / "config.json") as config:
        config.update(prior=dict.fromkeys(config["label2id"], 1 / 21), balance=0.5)
    if records == "lost":  # as when a Trainer saves to a new folder
        (folder / "provenance.json").unlink()
    coder = load(folder)
    assert coder.about.changed
    assert (coder.choice, coder.familiarity) == (Choice(), None)
    assert str(coder.about.training_data).endswith("data that the model folder does not record")


def test_a_folder_with_no_digest_is_trusted_until_a_trainer_saves_into_it(folder):
    for name in ("config.json", "provenance.json"):
        with editing(folder / name) as record:
            del record["weights_digest"]
    assert not load(folder).about.changed
    (folder / "training_args.bin").touch()
    assert load(folder).about.changed
