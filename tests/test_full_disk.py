"""A limit on the size of files makes each library's real writer fail as on a full disk."""

import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

from omt import OmtError
from omt.files import atomic_folder, write_text


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


def test_training_keeps_the_old_model_and_goes_on_later(omt, model, table, encoders):
    shutil.copytree(model, "m")
    old = contents("m")
    command = ("train", "--data", table, "--encoder", encoders["bert"], "--epochs", 1)
    with room_for(30_000):
        omt(*command, "--output", "m", "--overwrite", fails="the disk is full")
    assert contents("m") == old
    omt(*command, "--output", "m", "--overwrite")
    assert contents("m") != old


@pytest.mark.parametrize("form", ["stock", "onnx"])
def test_an_export_keeps_the_old_one(form, omt, model):
    omt("export", "--model", model, "--format", "stock", "--output", "out")
    old = contents("out")
    command = ("export", "--model", model, "--format", form, "--output", "out", "--overwrite")
    with room_for(30_000):
        omt(*command, fails="out cannot be written: the disk is full")
    assert contents("out") == old
    assert [path.name for path in Path().iterdir()] == ["out"]


@pytest.mark.parametrize(
    "write",
    [
        lambda path: torch.save(torch.zeros(99_999), path),
        lambda path: write_text(path, "x" * 99_999),
    ],
    ids=["an optimizer's state", "a record"],
)
def test_the_error_names_the_folder_and_not_its_scratch_copy(write, tmp_path):
    refusal = pytest.raises(OmtError, match="out cannot be written: the disk is full")
    with refusal, room_for(30_000), atomic_folder(tmp_path / "out") as folder:
        write(folder / "file")
