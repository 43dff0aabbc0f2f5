import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors.torch import load_file
from transformers import pipeline

import tiny
from conftest import ROOT
from omt import load
from omt.hub.twin import HEADS, open_twin
from omt.scheme import CODES

TEXTS = [*tiny.TEXTS, "sie ist " * 200]


@pytest.mark.parametrize("codes", [CODES, ("0", "A", "M")], ids=["codes", "motives"])
@pytest.mark.parametrize("family", [*tiny.FAMILIES, "deberta-v2", "electra", "mpnet"])
def test_the_stock_twin_has_the_same_probabilities(family, codes, omt, untrained):
    folder = untrained(family, codes=codes, interaction=codes == CODES)
    omt("export", "--model", folder, "--format", "stock", "--output", "twin")
    twin = pipeline("text-classification", model="twin", trust_remote_code=False)
    assert type(twin.model).__module__.startswith("transformers.models")
    assert "auto_map" not in Path("twin/config.json").read_text()
    assert len({path.stat().st_mode for path in Path("twin").iterdir()}) == 1
    found = twin(TEXTS, top_k=None, truncation=True, batch_size=3)
    for entries, ours, loaded in zip(
        found, load(folder).predict(TEXTS), load("twin").predict(TEXTS), strict=True
    ):
        assert {e["label"]: e["score"] for e in entries} == pytest.approx(
            ours.probabilities, abs=1e-5
        )
        assert loaded.probabilities == pytest.approx(ours.probabilities, abs=1e-5)


@pytest.mark.parametrize("family", ["bert", "distilbert", "xlm-roberta", *tiny.OTHER_FAMILIES])
def test_the_onnx_export_agrees_and_runs_without_torch(family, omt, untrained):
    folder = untrained(family, pooling="mean" if family == "mpnet" else "cls")
    omt("export", "--model", folder, "--format", "onnx", "--output", "onnx")
    (block,) = re.findall(r"```python\n(.*?)```", Path("onnx/README.md").read_text(), re.DOTALL)
    script = (
        f"import sys; sys.modules['torch'] = None\n{block}\nimport omt\n"
        f"found = omt.load('onnx').predict({TEXTS})\n"
        "print(json.dumps([(p.probabilities, p.flags) for p in found]))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    code, results = done.stdout.splitlines()
    assert code in CODES
    coder = load(folder)
    for (probabilities, flags), ours in zip(json.loads(results), coder.predict(TEXTS), strict=True):
        assert (probabilities, tuple(flags)) == (
            pytest.approx(ours.probabilities, abs=1e-5),
            ours.flags,
        )
    padded = coder.tokenizer(
        tiny.TEXTS, padding=True, return_token_type_ids=False, return_tensors="np"
    )
    (logits,) = onnxruntime.InferenceSession("onnx/model.onnx").run(None, dict(padded))
    assert np.allclose(logits, coder.scores(tiny.TEXTS).logits, atol=1e-4)


@pytest.mark.parametrize(("family", "pooling"), [("modernbert", "cls"), ("xlm", "mean")])
def test_the_export_says_why_there_is_no_twin(family, pooling, omt, untrained):
    folder = untrained(family, pooling=pooling)
    omt(
        "export",
        "--model",
        folder,
        "--format",
        "stock",
        "--output",
        "x",
        fails=f"classifier for {family} cannot pool",
    )
    assert not Path("x").exists()


@pytest.mark.parametrize("interaction", [False, True])
@pytest.mark.parametrize("family", ["bert", "deberta-v2"])
def test_the_heads_are_recovered_from_the_twin(family, interaction, omt, untrained):
    folder = untrained(family, interaction=interaction, notice="A demonstration.")
    omt("export", "--model", folder, "--format", "stock", "--output", "twin")
    network, _ = open_twin(Path("twin"))
    torch.testing.assert_close(
        network.state_dict(), load_file(folder / "model.safetensors"), rtol=0, atol=0
    )
    assert network.config.notice == "A demonstration."


@pytest.mark.parametrize("change", ["trained further", "saved without the heads"])
def test_any_twin_unfolds_to_the_same_probabilities(change, omt, untrained):
    omt("export", "--model", untrained(), "--format", "stock", "--output", "twin")
    twin = pipeline("text-classification", model="twin").model
    if change == "trained further":
        twin.classifier.bias.data[7] += 1
        twin.save_pretrained("twin")
    else:
        Path("twin", HEADS).unlink()
    network, tokenizer = open_twin(Path("twin"))
    batch = tokenizer(tiny.TEXTS, padding=True, return_tensors="pt")
    assert torch.allclose(network(**batch).logits, twin(**batch).logits, atol=1e-5)
    assert network.config.interaction == (change == "trained further")


def test_a_saved_twin_and_a_saved_model_of_format_2_still_open():
    saved = ROOT / "tests" / "saved" / "models-2"
    expected = json.loads((saved / "probabilities.json").read_text())
    for name, probabilities in expected.items():
        coder = load(saved / name)
        assert not coder.about.changed
        assert coder.predict("sie ist froh")[0].probabilities == pytest.approx(
            probabilities, abs=1e-5
        )
    heads = load_file(saved / "twin" / HEADS)
    assert torch.equal(open_twin(saved / "twin")[0].level_head.weight, heads["level_head.weight"])


def test_export_errors(omt, model, untrained):
    omt(
        "export",
        "--model",
        untrained("xlm"),
        "--format",
        "onnx",
        "--output",
        "x",
        fails="--format stock",
    )
    omt(
        "export",
        "--model",
        model,
        "--format",
        "stock",
        "--output",
        model,
        "--overwrite",
        fails="delete the input",
    )
    omt("export", "--model", model, "--format", "stock", "--output", "twin")
    omt(
        "export",
        "--model",
        "twin",
        "--format",
        "stock",
        "--output",
        "x",
        fails="needs an OmtForMotiveLevel",
    )


@pytest.mark.parametrize("name", ["m", "m-stock"])
def test_the_endpoint_handler(name, omt, model):
    omt("publish", "--model", model, "--repo", "lab/m", "--no-widget", "--dry-run", "dry")
    folder = f"dry/models/lab/{name}"
    handler = runpy.run_path(f"{folder}/handler.py")["EndpointHandler"](folder)
    (expected,) = load(model).predict(TEXTS[:1])
    code, score = max(expected.probabilities.items(), key=lambda item: item[1])
    best = {"label": code, "score": pytest.approx(score, abs=1e-5)}
    assert handler({"inputs": TEXTS[0]})[0] == best
    several = handler({"inputs": [TEXTS[0], " ", TEXTS[-1]], "parameters": {"top_k": 2}})
    assert [len(entries) for entries in several] == [2, 0, 2]
    with pytest.raises(ValueError, match="inputs"):
        handler({"text": "sie"})
