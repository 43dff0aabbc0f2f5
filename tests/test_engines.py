"""Every engine, device and precision gives the plain model's results."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from transformers import AutoTokenizer

import tiny
from conftest import read_csv
from omt import OmtError, load
from omt.inference import language
from omt.inference.engines import kernels, torch_engine
from omt.inference.engines.devices import Placement, place
from omt.inference.model import packed
from omt.inference.model.tokenization import fold_case
from omt.paper.ngrams import Ngrams
from omt.paper.parts import preprocess

TEXTS = [*dict.fromkeys(row.text for row in tiny.rows(people=5, seed=3)), "Chef", "sie " * 100]


def probabilities(coder):
    return np.array([list(p.probabilities.values()) for p in coder.predict(TEXTS)])


def plain_probabilities(folder):
    coder = load(folder)
    inputs = coder.tokenizer(TEXTS, padding=True, truncation=True, return_tensors="pt")
    return coder.model(**inputs).logits.softmax(-1).detach().numpy()


@pytest.fixture
def hardware(monkeypatch):
    def install(cuda=0, mps=False):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: cuda)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setattr(torch, "ones", lambda size, device: torch.full([size], 1))

    return install


@pytest.mark.parametrize(
    ("present", "asked", "device", "variant"),
    [
        ({}, {}, "cpu", "exact"),
        ({}, {"fast": True}, "cpu", "int8"),
        ({}, {"dtype": "bf16"}, "cpu", "bfloat16"),
        ({"cuda": 1}, {}, "cuda", "exact"),
        ({"cuda": 1}, {"fast": True}, "cuda", "float16"),
        ({"cuda": 1}, {"fast": True, "dtype": "bfloat16"}, "cuda", "bfloat16"),
        ({"cuda": 1}, {"fast": True, "device": "cpu"}, "cpu", "int8"),
        ({"cuda": 2}, {"device": "cuda:1"}, "cuda:1", "exact"),
        ({"cuda": 2}, {"device": "cuda:0"}, "cuda:0", "exact"),
        ({"mps": True}, {"fast": True}, "mps", "float16"),
    ],
)
def test_the_choice_of_device_and_precision(present, asked, device, variant, hardware):
    hardware(**present)
    placement = place(**asked)
    assert (str(placement.device), placement.variant) == (device, variant)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"device": "mps"}, "no device mps on this computer. Choose from cuda, cpu"),
        ({"device": "cuda:1"}, "no device cuda:1"),
        ({"device": "gpu"}, "Choose auto, cpu, cuda"),
        ({"dtype": "float64"}, "Choose auto, float32"),
    ],
)
def test_a_device_or_precision_that_is_not_there(asked, message, hardware):
    hardware(cuda=1)
    with pytest.raises(OmtError, match=message):
        place(**asked)


def test_a_gpu_batch_follows_the_free_memory(monkeypatch):
    def budget(megabytes, dtype):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (megabytes << 20, 0))
        return Placement(torch.device("cuda"), dtype).token_budget(768)

    assert budget(900, torch.float16) == 2 * budget(900, torch.float32) == 12800
    assert (budget(1, torch.float32), budget(80_000, torch.float16)) == (1024, 65536)


@pytest.mark.parametrize("pooling", ["cls", "mean"])
@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_each_path_gives_the_plain_result(family, pooling, untrained, monkeypatch):
    folder = untrained(family, pooling=pooling)
    plain = plain_probabilities(folder)
    monkeypatch.setattr(kernels, "_NARROWEST", 0)
    assert np.allclose(probabilities(load(folder)), plain, atol=1e-5)
    assert np.abs(probabilities(load(folder, fast=True)) - plain).mean() < 2e-3
    # What a GPU runs: one call for attention, and the texts in slices.
    monkeypatch.setattr(packed, "_attention", packed.GridAttention)
    monkeypatch.setattr(torch_engine, "_slice_size", lambda *_: 16)
    assert np.allclose(probabilities(load(folder)), plain, atol=1e-5)


def test_batches_on_several_threads_keep_their_order(model, monkeypatch):
    monkeypatch.setattr(Placement, "token_budget", lambda *_: 40)
    torch.set_num_threads(2)
    try:
        assert np.allclose(probabilities(load(model)), plain_probabilities(model), atol=1e-5)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


@pytest.fixture(scope="module", params=["bert", "folded", "xlm-roberta"])
def tokenizer(request, encoders):
    if request.param == "folded":
        return fold_case(AutoTokenizer.from_pretrained(encoders["bert"]))
    return AutoTokenizer.from_pretrained(encoders[request.param])


_BITS = [*" \t\n\x00\x1c\xa0\u0308,Ä中", "Chef", "froh", "[SEP]", "abcdefghijklmno"]


@pytest.mark.parametrize("dtype", [torch.float16, "bfloat16"])
@pytest.mark.parametrize("family", ["bert", "modernbert"])
def test_half_precision_stays_close(family, dtype, untrained):
    folder = untrained(family)
    half = load(folder, device=torch.device("cpu"), dtype=dtype)
    assert half.variant in str(dtype)
    assert 0 < np.abs(probabilities(half) - plain_probabilities(folder)).max() < 0.03


def test_an_overflow_is_never_passed_off_as_a_code(untrained):
    coder = load(untrained(), dtype="float16")
    coder.model.encoder.embeddings.LayerNorm.weight.data.fill_(60_000)
    with pytest.raises(OmtError, match="--dtype bfloat16"):
        coder.predict(TEXTS)


def test_the_commands_take_a_device_and_a_dtype(omt, model, table, hardware):
    hardware()
    command = ("code", table, "--model", model, "--output", "out.csv")
    omt(*command, "--device", "cuda", fails="no device cuda")
    confidences = []
    for dtype in ("float32", "bfloat16"):
        omt(*command, "--device", "cpu", "--dtype", dtype)
        confidences.append([float(row["confidence"]) for row in read_csv(Path("out.csv"))])
    assert 0 < np.abs(np.subtract(*confidences)).max() < 0.05
    omt("evaluate", "--model", model, "--data", table, "--dtype", "int4", fails="no dtype")


@pytest.mark.parametrize("kind", ["svm", "svm-char", "onnx"])
def test_light_models_import_nothing_heavy(kind, omt, model, table):
    if kind == "onnx":
        omt("export", "--model", model, "--format", "onnx", "--output", "m")
    else:
        omt("train", "--data", table, "--system", kind, "--output", "m")
    command = ("code", str(table), "--model", "m", "--output", "out.csv")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "omt", *command], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"torch", "transformers", "datasets", "matplotlib"}
    omt(*command, "--dtype", "float16", fails="--dtype float16 needs an OmtForMotiveLevel")


@pytest.mark.parametrize(
    ("analyzer", "sizes", "cleaned"),
    [
        ("word", (1, 1), False),
        ("word", (1, 3), True),
        ("char", (1, 3), True),
        ("char", (1, 2), False),
        ("char_wb", (2, 5), False),
    ],
)
@given(texts=st.lists(st.text("aAbß1_ \t\n,İ", max_size=12), min_size=1, max_size=6))
def test_ngrams_match_scikit_learn(analyzer, sizes, cleaned, texts):
    options = {"preprocessor": preprocess} if cleaned else {}
    if cleaned and analyzer == "word":
        options["token_pattern"] = r"\S+"
    ours, seen = Ngrams(analyzer, *sizes, cleaned), ["ab ba", *texts[::2]]
    ours.fit(seen)
    theirs = TfidfVectorizer(analyzer=analyzer, ngram_range=sizes, **options).fit(seen)
    assert np.allclose(ours.transform(texts).toarray(), theirs.transform(texts).toarray())


@pytest.mark.parametrize(
    "text",
    [
        "they will die in the war, so he was sad",
        "the young man is proud of his work and wants the others to see it, sehr much",
        "zij wil de wedstrijd winnen",
        "annesiyle konuşuyor, çok üzgün",
        "ona chce wygrać wyścig",
        "она хочет выиграть гонку",
    ],
)
def test_other_languages_are_noticed(text):
    assert language.language_flag(text) == "not_german"
    assert language.language_flag(text, language.LANGUAGES) == "other_language"


def test_the_identifier_is_asked_only_in_doubt(monkeypatch):
    assert not language.language_flag("Angeber, alle sollen gucken")
    monkeypatch.setattr(language, "_identifier", None)
    assert not any(
        map(language.language_flag, ["Sie will gewinnen.", "nervös, wartet lange", "ok"])
    )
