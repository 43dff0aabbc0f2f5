"""Nothing that leaves a lab's model folder gives away its training answers, but for the weights."""

import json
import shutil
from pathlib import Path

import pytest
from transformers import PreTrainedTokenizerFast

import tiny
from omt import OmtForMotiveLevel, load
from omt.inference.model.checkpoints import open_encoder, save_model

SECRETS = ("Zwetschkowski", "q.xylander@example.org")


@pytest.fixture
def planted(tmp_path):
    """One participant names someone in every answer."""
    rows = tiny.rows(people=21)
    rows = [
        r._replace(text=f"{r.text} {' '.join(SECRETS)}") if r.group == "p3" else r for r in rows
    ]
    path = tiny.write_rows(tmp_path / "planted.csv", rows)
    lines = path.read_text("utf-8").splitlines()
    splits = ["split", *("dev" if int(row.group[1:]) > 16 else "train" for row in rows)]
    path.write_text("".join(f"{a},{b}\n" for a, b in zip(lines, splits, strict=True)), "utf-8")
    return path


def test_no_shared_file_is_made_from_the_wording(omt, planted, encoders):
    omt("train", "--data", planted, "--encoder", encoders["bert"], "--epochs", 1, "--output", "m")
    assert load("m").familiarity, "the model's own folder keeps its check"
    digest = load("m").about.provenance["data"]["sha256"]
    omt("publish", "--model", "m", "--repo", "lab/m", "--no-widget", "--dry-run", "out/dry")
    omt("export", "--model", "m", "--format", "stock", "--output", "out/twin")
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    assert not {"familiarity.json", "training_texts.local"} & {path.name for path in files}
    for path in files:
        assert not any(s.lower().encode() in path.read_bytes().lower() for s in (*SECRETS, digest))


def test_a_starter_model_trained_further_is_a_labs_model(omt, planted, starter_model):
    omt("train", "--data", planted, "--encoder", starter_model, "--epochs", 1, "--output", "m")
    for name, is_shared in (("m", False), (starter_model, True)):
        omt("export", "--model", name, "--format", "stock", "--output", "twin", "--overwrite")
        assert Path("twin/familiarity.json").exists() == is_shared


def test_the_character_svm_keeps_nothing_that_one_person_alone_wrote(omt, planted):
    omt("train", "--data", planted, "--system", "svm-char", "--output", "m")
    stored = "".join(path.read_text("utf-8") for path in Path("m").rglob("system.json"))
    assert '"freun"' in stored
    for secret in map(str.lower, SECRETS):
        assert not any(f'"{secret[at : at + 4]}"' in stored for at in range(len(secret) - 3))


def test_a_students_vocabulary_does_not_depend_on_the_answers(omt, model, planted):
    omt("distill", "--model", model, "--data", planted, "--epochs", 1, "--output", "s")
    assert load("s").tokenizer.get_vocab() == load(model).tokenizer.get_vocab()


def test_an_earlier_student_with_a_telling_vocabulary_stays_at_home(omt, model, encoders):
    """Release 0.1 left a multilingual student far fewer word pieces than its encoder has."""
    network, tokenizer = open_encoder(str(encoders["xlm-roberta"]), pooling="mean")
    cut = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer.backend_tokenizer, **tokenizer.special_tokens_map
    )
    save_model(network, cut, Path("s"))
    provenance = json.loads((model / "provenance.json").read_text())
    del provenance["weights_digest"]
    Path("s/provenance.json").write_text(json.dumps(provenance))
    assert load("s").predict("Chef")[0].code
    omt("export", "--model", "s", "--format", "onnx", "--output", "x", fails="omt distill")
    assert not Path("x").exists()


def test_saving_into_a_models_folder_hides_its_private_records_from_trainer(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "m")
    OmtForMotiveLevel.from_pretrained(folder).save_pretrained(folder)
    uploaded = {path.name for path in folder.glob("[!_]*")}
    assert not uploaded & {"familiarity.json", "training_texts.local"}
    assert load(folder).about.training_texts == load(model).about.training_texts
    assert load(folder).about.familiarity
