"""What a release ships, and what earlier releases saved."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

import check_platform
import omt as package
import write_cards
from conftest import ROOT, read_csv

SAVED = ROOT / "tests" / "saved"


@pytest.mark.parametrize(
    "record", sorted(SAVED.glob("*/expected.json")), ids=lambda path: path.parent.name
)
def test_saved_formats_still_open(record, omt):
    expected = json.loads(record.read_text("utf-8"))
    for name, probabilities in expected["models"].items():
        (found,) = package.load(record.parent / name).predict([expected["text"]])
        assert found.probabilities == pytest.approx(probabilities, abs=1e-4)
    omt(
        "review",
        record.with_name("coded.csv"),
        "--apply",
        record.with_name("review.xlsx"),
        "--output",
        "final.csv",
    )
    omt("score", "final.csv", "--output", "persons.csv")
    for person, before in zip(
        read_csv(Path("persons.csv")), read_csv(record.with_name("persons.csv")), strict=True
    ):
        assert set(person.pop("flag").split()) >= set(before.pop("flag").split())
        assert person.items() >= before.items()


def test_a_changed_study_its_workbook_and_its_shared_folder_still_open():
    with package.Study.open(SAVED / "study-2" / "changed.omt") as saved, saved.copy() as study:
        assert study.waves() == ["pre", "post"]
        assert list(study.people()["reason"]) == [*[""] * 5, "too quick"]
        assert list(study.variables()["reference"]) == ["20", "KG"]
        assert study.codings()["earlier_text"].astype(bool).tolist() == [True, False, False]
        with pytest.raises(package.OmtError, match="Removed already"):
            study.remove("p4")
        assert study.apply(SAVED / "study-2" / "review.xlsx") == 25
        for each in (study, package.Study.open(SAVED / "shared-1")):
            assert list(each.estimate()["estimate"][:3]) == pytest.approx([0.22, 0.38, 0.4])


def test_the_wheel_has_the_model_the_corpus_and_the_templates(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    names = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    patterns = (
        "*_omt.py",
        "dataset_script/starter/*",
        "omt/inference/starter/starter*/*",
        "omt/templates/*",
    )
    for pattern in (*patterns, "omt/hub/widget/*.*", "omt/messages/de.po"):
        files = {path.relative_to(ROOT).as_posix() for path in ROOT.glob(pattern)}
        assert files and files <= names, pattern


ALONE = """
import sys

sys.modules["omt"] = None  # importing it now fails
import datasets, torch
from configuration_omt import OmtConfig
from dataset_script import omt_dataset
from modeling_omt import OmtForMotiveLevel

model = OmtForMotiveLevel.from_pretrained(sys.argv[1])
assert type(model.config) is OmtConfig
data, built = datasets.load_dataset("dataset_script"), omt_dataset.build()
assert list(data) == list(built) == ["train", "validation", "test"]
for split in data:
    assert data[split].features == built[split].features
    assert data[split].data.table.equals(built[split].data.table), split
english = datasets.load_dataset("dataset_script", "english")["test"]
assert english["label"][:] == data["test"]["label"][:]
assert data["test"].features["label"].names == list(model.config.codes)
print(model(torch.tensor([[2, 7, 3]])).logits.shape[1], data["train"].num_rows)
"""


def test_the_top_level_files_work_without_the_package(model):
    done = subprocess.run([sys.executable, "-c", ALONE, model], cwd=ROOT, capture_output=True)
    assert done.stdout.split() == [b"21", b"17484"], done.stderr.decode()


def test_the_cards_are_what_their_templates_give():
    for path, text in write_cards.cards().items():
        assert path.read_text("utf-8") == text, "Run: make cards"


@pytest.mark.parametrize(
    ("python", "system", "machine", "macos", "problem"),
    [
        ((3, 11), "Linux", "x86_64", "", ""),
        ((3, 14), "Darwin", "arm64", "14.1", ""),
        ((3, 10), "Linux", "x86_64", "", "Python 3.11 to 3.14"),
        ((3, 15), "Windows", "AMD64", "", "Python 3.11 to 3.14"),
        ((3, 12), "Darwin", "x86_64", "15.0", "Apple silicon"),
        ((3, 12), "Darwin", "arm64", "13.6", "macOS 14"),
    ],
)
def test_a_platform_without_torch_is_named(python, system, machine, macos, problem, monkeypatch):
    monkeypatch.setattr(check_platform, "sys", SimpleNamespace(version_info=python, maxsize=2**63))
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr("platform.mac_ver", lambda: (macos,))
    found = check_platform.problem()
    assert problem in found and bool(found) == bool(problem)


@pytest.mark.parametrize(
    "first",
    [
        "from omt import OmtForMotiveLevel",
        "import omt, configuration_omt",
        "import omt, peft",
        "import omt, evaluate",
    ],
)
def test_the_auto_classes_know_the_model_whichever_file_is_imported_first(first):
    check = "from transformers import AutoConfig; AutoConfig.for_model('omt')"
    subprocess.run([sys.executable, "-c", f"{first}; {check}"], check=True)
