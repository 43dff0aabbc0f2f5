import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import ModelCard, constants
from pyarrow import parquet

import configuration_omt
import hub_stand_in
import tiny
from conftest import QUICK, ROOT, installed
from omt import OmtForMotiveLevel, load
from omt.inference.model.checkpoints import open_encoder, save_model
from omt.inference.model.portability import editing
from omt.messages.caveats import CHANGED, LIMITS_OF_USE
from omt.scheme import CODES

REPO = "lab/omt-demo"
TEXT = "sie ist froh, weil die Freundin kommt"
versions = pytest.mark.parametrize("major", [4, 5], ids=["transformers-4", "transformers-5"])


@pytest.fixture
def hub():
    with hub_stand_in.running() as server:
        yield server


@pytest.fixture
def publish(omt):
    """Without the widget, whose ONNX export is slow and has its own tests."""

    def call(model, *options, **expected):
        return omt("publish", "--model", model, "--repo", REPO, "--no-widget", *options, **expected)

    return call


def python(hub, folder, *arguments, major=5):
    environment = {
        **os.environ,
        "HF_ENDPOINT": hub.url,
        "HF_HUB_OFFLINE": "0",
        "HF_HOME": str(folder / "home"),
        "HF_HUB_DISABLE_XET": "1",
        "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    if major == 4:
        environment["PYTHONPATH"] = str(installed("transformers-4"))
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout.splitlines()[-1]


@versions
def test_someone_without_the_package_loads_and_fine_tunes_everything(
    major, publish, hub, request, tmp_path
):
    """Set OMT_TEST_MODEL to the absolute path of runs/demo to do this with the real model."""
    model = os.environ.get("OMT_TEST_MODEL") or request.getfixturevalue("starter_model")
    publish(model)
    assert [(repo.private, repo.commits) for repo in hub.repos.values()] == [(True, 1)] * 4
    seen = json.loads(
        python(hub, tmp_path, ROOT / "tests" / "hub_user.py", REPO, TEXT, major=major)
    )
    assert seen["major"] == major
    coder = load(model)
    (expected,) = coder.predict([TEXT])
    assert seen[REPO] == pytest.approx(expected.probabilities, abs=1e-5)
    assert seen[f"{REPO}-stock"] == pytest.approx(expected.probabilities, abs=1e-5)
    assert (seen["labels"], seen["f1"]) == (list(CODES), pytest.approx(2 / 3))
    assert list(seen["sizes"].values()) == list(coder.about.provenance["data"]["rows"].values())
    script = f"import omt; print(omt.load({REPO!r}).about.hash)"
    assert python(hub, tmp_path, "-c", script) == coder.about.hash
    for folder in ("tuned-True", "tuned-False"):
        about = load(folder).about
        assert about.changed and "starter" in about.kinds


def test_a_dry_run_is_exactly_the_upload(publish, hub, starter_model, tmp_path):
    model = shutil.copytree(starter_model, tmp_path / "m")
    for stray in ("optimizer.pt", "train.log", "answers.json", "checkpoint-1/model.safetensors"):
        (model / stray).parent.mkdir(exist_ok=True)
        (model / stray).write_text("private")
    publish(model, "--dry-run", "dry")
    assert not hub.repos
    publish(model)
    uploaded = {
        f"{kind}s/{name}/{file}": content
        for (kind, name), repo in hub.repos.items()
        for file, content in repo.files.items()
    }
    written = {
        path.relative_to("dry").as_posix(): path.read_bytes()
        for path in Path("dry").glob("*/**/*")
        if path.is_file()
    }
    assert uploaded == written
    assert b"private" not in uploaded.values()


def test_the_cards(publish, model):
    publish(model, "--dry-run", "dry")
    assert not Path("dry/datasets").exists()
    coder, scores = load(model), json.loads((model / "metrics.json").read_text())["test"]
    for own, twin in ((REPO, f"{REPO}-stock"), (f"{REPO}-stock", REPO)):
        card = ModelCard.load(f"dry/models/{own}/README.md")
        assert f"(https://huggingface.co/{twin})" in card.text
        assert (card.data.language, card.data.pipeline_tag) == ("de", "text-classification")
        assert card.data.eval_results[0].metric_value == round(scores["macro_f1"], 4)
        for entry in card.data["widget"]:
            (real,) = coder.predict([entry["text"]])
            shown = {each["label"]: each["score"] for each in entry["output"]}
            assert max(real.probabilities, key=real.probabilities.get) == next(iter(shown))
            assert shown == pytest.approx({c: real.probabilities[c] for c in shown}, abs=1e-4)
        assert not any(row.text in card.content for row in tiny.rows(people=21))


def test_other_data_needs_a_flag_and_loses_its_ids(omt, model, table):
    command = (
        "publish",
        "--model",
        model,
        "--repo",
        REPO,
        "--data",
        table,
        "--no-widget",
        "--dry-run",
        "dry",
    )
    omt(*command, fails="--allow-data-upload")
    omt(*command, "--allow-data-upload")
    rows = parquet.read_table(f"dry/datasets/{REPO}-data/data/test.parquet")
    assert (rows.num_rows, rows["id"][0].as_py()) == (63, "test-1")
    assert "participant" not in rows.column_names


def test_failures_are_clear_and_leave_the_old_version(omt, hub, model, starter_model, monkeypatch):
    omt("publish", "--model", model, "--repo", REPO, "--no-widget", "--public")
    old = dict(hub.repos["model", REPO].files)
    command = ("publish", "--model", starter_model, "--repo", REPO, "--no-widget")
    omt(*command, fails="exists and is public")
    hub.refuse_commits = True
    assert "token" not in omt(*command, "--public", fails="storage is full").err
    assert hub.repos["model", REPO].files == old
    hub.refuse_commits = False
    omt(*command, "--public")
    assert hub.repos["model", REPO].files != old
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    omt(*command, fails="Check that the token may write")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        omt(*command, fails="Check the network")
    monkeypatch.delenv("HF_TOKEN")
    omt(*command, fails="hf auth login")
    omt("publish", "--model", model, "--repo", "../up", fails="OWNER/NAME")


def test_every_family_gives_the_same_probabilities_under_transformers_4(
    omt, hub, encoders, tmp_path
):
    expected = {}
    for family, encoder in encoders.items():
        network, tokenizer = open_encoder(str(encoder), interaction=True)
        if family == "modernbert":  # a setting that version 4 spells otherwise
            network.encoder.config.rope_parameters["sliding_attention"]["rope_theta"] = 3.0
        save_model(network, tokenizer, tmp_path / family)
        omt("publish", "--model", family, "--repo", f"lab/{family}", "--no-widget")
        found = [p.probabilities for p in load(family).predict([TEXT, TEXT * 100])]
        expected |= {
            name: found for kind, name in hub.repos if kind == "model" and name not in expected
        }
    assert len(expected) == 2 * len(encoders) - 1  # ModernBERT has no twin
    script = ROOT / "tests" / "hub_endpoint.py"
    seen = json.loads(python(hub, tmp_path, script, TEXT, *expected, major=4))
    for name, found in expected.items():
        assert seen[name] == [pytest.approx(each, abs=1e-5) for each in found], name


def test_the_card_leads_with_results_on_outside_data(publish, model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "m")
    with editing(folder / "metrics.json") as metrics:
        metrics["outside"] = [{"data": "Elsewhere", "measure": "kappa", "value": 0.1234, "n": 77}]
    publish(folder, "--dry-run", "dry")
    card = Path(f"dry/models/{REPO}/README.md").read_text()
    assert card.index("| Elsewhere | kappa | 0.123 | 77 |") < card.index("Measured on the test")


def test_changed_weights_are_published_without_the_old_scores(
    publish, hub, starter_model, tmp_path
):
    folder = shutil.copytree(starter_model, tmp_path / "m")
    publish(folder)
    hub.repos["model", REPO].files["LICENSE"] = b"the owner's"
    network = OmtForMotiveLevel.from_pretrained(starter_model)
    network.motive_head.bias.data[1] += 1
    (folder / "model.safetensors").unlink()
    network.save_pretrained(folder, max_shard_size="30KB")
    publish(folder)
    for name in (REPO, f"{REPO}-stock"):
        files = hub.repos["model", name].files
        card = ModelCard(files["README.md"].decode())
        assert str(CHANGED) in card.text and "not a validated instrument" in card.text
        assert not card.data.eval_results and "| Measure |" not in card.text
        assert card.data.license == "other"
        assert not {"metrics.json", "familiarity.json"} & files.keys()
    files = hub.repos["model", REPO].files
    assert "model.safetensors" not in files and "model.safetensors.index.json" in files
    script = f"import omt; print(omt.load({REPO!r}).predict({TEXT!r})[0].confidence)"
    confidence = load(folder).predict(TEXT)[0].confidence
    assert float(python(hub, tmp_path, "-c", script)) == pytest.approx(confidence)
    publish(starter_model)
    assert [name for name in files if "safetensors" in name] == ["model.safetensors"]
    assert "LICENSE" in files and "metrics.json" in files


def test_a_twin_is_published_as_its_model_would_be(omt, publish, model):
    omt("export", "--model", model, "--format", "stock", "--output", "twin")
    publish("twin", "--dry-run", "dry")
    assert load(f"dry/models/{REPO}").about.weights == load(model).about.weights
    for name in (REPO, f"{REPO}-stock"):
        assert ModelCard.load(f"dry/models/{name}/README.md").data.eval_results


def test_a_local_folder_does_not_hide_a_repository(publish, hub, model, tmp_path):
    Path(REPO).mkdir(parents=True)
    Path(REPO, "notes.txt").write_text("private")
    publish(model)
    assert "notes.txt" not in hub.repos["model", REPO].files
    script = f"import omt; print(omt.load({REPO!r}).about.hash)"
    assert python(hub, tmp_path, "-c", script) == load(model).about.hash


def test_the_script_trains_on_a_hub_dataset_and_pushes_what_pipeline_loads(
    publish, hub, model, table, encoders, tmp_path
):
    publish(model, "--data", table, "--allow-data-upload")
    train = (
        "import datasets, runpy; datasets.config.USE_PARQUET_EXPORT = False; "  # it has no stand-in
        f"runpy.run_path({str(ROOT / 'train.py')!r}, run_name='__main__')"
    )
    flags = ["--data", f"{REPO}-data", "--encoder", encoders["bert"], "--output", "mine", *QUICK]
    flags += ["--report_to", "none", "--gradient_accumulation_steps", "2", "--push_to_hub"]
    python(hub, tmp_path, "-c", train, *flags, "--hub_token", hub_stand_in.TOKEN)
    pushed = hub.repos["model", "me/mine"]
    assert (pushed.private, pushed.commits) == (True, 1)
    assert not {"familiarity.json", "training_args.bin"} & pushed.files.keys()
    assert not any(hub_stand_in.TOKEN.encode() in content for content in pushed.files.values())
    assert str(LIMITS_OF_USE[0]) in pushed.files["README.md"].decode()
    use = (
        "import sys; sys.modules['omt'] = sys.modules['modeling_omt'] = None; "
        "from transformers import pipeline; "
        "print(pipeline('text-classification', 'me/mine', trust_remote_code=True)('Chef nervös'))"
    )
    assert "'M4'" in python(hub, tmp_path, "-c", use)


PUSHES = """
import sys
from transformers import AutoModelForSequenceClassification, Trainer, TrainingArguments, pipeline

model = AutoModelForSequenceClassification.from_pretrained(sys.argv[1], trust_remote_code=True)
model.push_to_hub("lab/direct")
pipeline("text-classification", sys.argv[1], trust_remote_code=True).push_to_hub("lab/pipeline")
settings = TrainingArguments("out", hub_model_id="lab/trainer")
print(Trainer(model, settings).push_to_hub())
"""


@versions
def test_a_model_that_transformers_pushes_has_the_limits_of_use(
    major, hub, starter_model, tmp_path
):
    assert tuple(map(str, LIMITS_OF_USE)) == configuration_omt.LIMITS_OF_USE
    python(hub, tmp_path, "-c", PUSHES, starter_model, major=major)
    for name in ("lab/direct", "lab/pipeline", "lab/trainer"):
        card = hub.repos["model", name].files["README.md"].decode()
        assert [card.count(str(limit)) for limit in LIMITS_OF_USE] == [1] * 4
        assert "not a validated instrument" in card


@pytest.mark.parametrize(
    ("encoder", "expected"),
    [("deepset/gbert-base", "apache-2.0"), ("xlm-mlm-ende-1024", "cc-by-nc-4.0"), ("a/b", "other")],
)
def test_the_licence_follows_the_encoder(encoder, expected, publish, starter_model, tmp_path):
    folder = shutil.copytree(starter_model, tmp_path / "m")
    with editing(folder / "provenance.json") as provenance:
        provenance["base_model"] = provenance["encoder"] = encoder
        del provenance["encoder_terms"]  # as release 0.1 saved it
    publish(folder, "--dry-run", "dry")
    staged = Path("dry/models", REPO)
    card = ModelCard.load(staged / "README.md").data
    assert card.license == expected and encoder in (staged / "NOTICE").read_text()
    assert bool(card.license_name) == (staged / "LICENSE").exists() == (expected == "other")
    for path in Path("dry").rglob("README.md"):
        assert "&id0" not in path.read_text("utf-8"), "a YAML anchor"
    if expected == "cc-by-nc-4.0":
        publish(folder, "--dry-run", "dry", "--license", "mit", fails="binds the model too")


def test_a_mistyped_licence_makes_no_repository(publish, hub, model):
    publish(model, "--license", "Apache 2", fails="no licence id")
    assert not hub.repos


def test_a_busy_hub_is_asked_again(publish, hub, model):
    hub.busy = [429, 503, 429]
    publish(model)
    assert not hub.busy and [repo.commits for repo in hub.repos.values()] == [1, 1, 1]
    hub.busy = [503] * 100
    assert "token" not in publish(model, fails="It is busy").err
