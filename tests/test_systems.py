import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gensim.models import fasttext

import germeval
import tiny
from conftest import read_csv, run
from omt import OmtError, load
from omt.paper import workbench
from omt.paper.catalogue import SYSTEMS, find_systems
from omt.paper.options import Options
from omt.paper.paper_figures import PAPER_F1
from omt.paper.parts import preprocess
from omt.paper.storage import save_system
from omt.paper.word_vectors import WordVectors
from omt.scheme import CODES

TEXTS = [*tiny.TEXTS, "123 !!!", "unbekanntes Wort", "sie ist " * 300]
# The rows of the paper's Table 8, with their F1 there (5-fold), in Table 9 (dev) and in 10 (test).
IN_THE_PAPER = {
    "st-bert": (0.701, 0.698, 0.698),
    "st-xlm": (0.691, 0.688, 0.686),
    "st-distilbert": (0.695, 0.692, 0.688),
    "fc-bert-lhl": (0.589, 0.589, None),
    "fc-bert-concat4": (0.610, 0.616, None),
    "fc-bert-ft-lhl": (0.693, 0.673, 0.671),
    "fc-bert-ft-concat4": (0.687, 0.675, None),
    "sae-char-1-2": (0.556, 0.554, None),
    "sae-char-1-3": (0.628, 0.629, 0.628),
    "sae-word-1-2": (0.630, 0.634, 0.634),
    "sae-word-1-3": (0.634, 0.630, None),
    "sae-fasttext": (0.614, 0.474, None),
    "sae-bert-lhl": (0.558, 0.540, None),
    "sae-bert-concat4": (0.563, 0.571, None),
    "sae-bert-ft-lhl": (0.674, 0.633, None),
    "sae-bert-ft-concat4": (0.656, 0.624, None),
    "svm": (0.646, 0.639, 0.644),
}


@pytest.fixture(scope="module")
def bench(encoders, tmp_path_factory):
    names = {role: str(folder) for role, folder in encoders.items()}
    options = Options(names, settings={"epochs": 2})
    return workbench.Workbench(
        tiny.rows(3), tiny.rows(1, seed=1), tmp_path_factory.mktemp("w"), options
    )


@pytest.mark.parametrize("name", SYSTEMS)
def test_every_system_trains_saves_reloads_and_codes(name, bench, omt, tmp_path):
    engine = bench.fit(SYSTEMS[name])
    coder = engine.as_coder()
    save_system(engine, tmp_path / "m")
    assert {path.suffix for path in tmp_path.rglob("*.*")} <= {
        ".json",
        ".safetensors",
        ".md",
        ".py",
        ".txt",
    }
    assert coder.codes == CODES
    expected = coder.predict(TEXTS)
    for before, after in zip(expected, load("m").predict(TEXTS), strict=True):
        assert after.probabilities == pytest.approx(before.probabilities, abs=2e-3)
        assert sum(after.probabilities.values()) == pytest.approx(1)
    assert ("truncated" in expected[-1].flags) == any(
        "bert" in part or part.startswith(("xlm", "default")) for part in SYSTEMS[name].inputs
    )
    Path("in.csv").write_text(f'id,text\n1,"{TEXTS[0]}"\n2,\n')
    omt("code", "in.csv", "--model", "m", "--output", "out.csv")
    assert [row["code"] for row in read_csv(tmp_path / "out.csv")] == [expected[0].code, ""]


@pytest.mark.parametrize("name", ["svm", "sae-word-1-2", "sae-char-1-3", "fc-word-1-2+char-1-2"])
def test_the_heads_learn(name, omt, table):
    omt("train", "--data", table, "--system", name, "--output", "m")
    assert json.loads(Path("m/metrics.json").read_text())["test"]["macro_f1"] > 0.8
    next(Path("m").rglob("arrays.safetensors")).unlink()
    omt("code", table, "--model", "m", "--output", "out.csv", fails="damaged or incomplete")


def test_the_list_has_the_17_rows_of_table_8_and_their_figures(omt):
    assert omt("compare", "--list").out.split()[:17] == list(IN_THE_PAPER)
    assert [system.name for system in find_systems("paper")] == list(IN_THE_PAPER)
    for name, figures in IN_THE_PAPER.items():
        assert tuple(PAPER_F1[name, protocol] for protocol in ("5-fold", "dev", "test")) == figures
    assert [Options().describe(SYSTEMS[name]) for name in list(IN_THE_PAPER)[:3]] == [
        "bert-base-german-cased",
        "xlm-mlm-ende-1024",
        "distilbert-base-german-cased",
    ]


def test_preprocessing_keeps_letters_and_umlauts():
    assert preprocess("Sie IST 2x größer, als-er_!") == "sie ist x größer als er"


def test_poolings_match_a_plain_calculation(bench):
    features = {
        p: bench._featurizer(f"bert-{p}", "motive").inner
        for p in ("lhl", "concat4", "min", "max", "mean")
    }
    coder = features["lhl"].encoder.engine
    layers = coder.model(
        **coder.tokenizer("Chef", return_tensors="pt"), output_hidden_states=True
    ).hidden_states
    layers = [layer[0].detach().numpy() for layer in layers]
    last = layers[-1]
    expected = [
        last[0],
        np.hstack([layer[0] for layer in layers[-4:]]),
        last.min(0),
        last.max(0),
        last.mean(0),
    ]
    for featurizer, values in zip(features.values(), expected, strict=True):
        assert np.allclose(featurizer.transform(tiny.TEXTS)[1], values, atol=3e-3)


def test_vectors_come_from_a_vec_or_a_bin_file(omt, table, tmp_path):

    Path("v.vec").write_text("3 2\nChef 1 0\nchef 9 9\nfroh 0 1\n")
    vectors = WordVectors(Path("v.vec"))
    vectors.fit(["Chef"])
    assert vectors.transform(["CHEF, froh!", "fremd"]).tolist() == [[0.5, 0.5], [0, 0]]
    trained = fasttext.FastText([["chef", "froh"]] * 5, vector_size=4, bucket=50, workers=1)
    fasttext.save_facebook_model(trained, "v.bin")
    vectors = WordVectors(Path("v.bin"))
    vectors.fit(["chefin"])
    assert np.allclose(vectors.transform(["chefin"])[0], trained.wv["chefin"])
    command = (
        "train",
        "--data",
        table,
        "--system",
        "sae-fasttext",
        "--epochs",
        1,
        "--overwrite",
        "--output",
        "m",
    )
    assert "vectors from v.vec" in omt(*command, "--vectors", "v.vec").err
    assert "trained on the training texts" in omt(*command).err
    with pytest.raises(OmtError, match="fastText"):
        WordVectors(table).fit(["sie"])


def test_no_test_row_reaches_anything_that_is_fitted(omt, encoders, tmp_path):
    """With every test text and label changed, each saved system is the same to the byte."""
    first = germeval.learnable(tmp_path / "first")
    second = shutil.copytree(first, tmp_path / "second")
    germeval.write(second, "test", [b"1\tganz anderes Leck", b"2\txyz"], [b"1\tA\t1", b"2\tF\t5"])
    systems = "svm,st-bert,sae-fasttext,sae-char-1-2+word-1-3+bert-ft-lhl,fc-bert-mean,omt-blend"
    saved = []
    for data in (first, second):
        output = tmp_path / f"{data.name}-out"
        omt(
            "compare",
            "--data",
            data,
            "--systems",
            systems,
            "--encoder",
            encoders["bert"],
            "--epochs",
            2,
            "--keep-models",
            "--output",
            output,
        )
        assert len(list(output.glob("models/*"))) == 6
        saved.append(
            {
                p.relative_to(output): p.read_bytes()
                for p in output.glob("models/**/*")
                if p.is_file()
            }
        )
    assert [name for name in saved[0] if saved[0][name] != saved[1][name]] == []
    results = read_csv(output / "results.csv")
    assert [row["paper_f1"] for row in results[:2]] == ["0.644", "0.698"]
    assert results[1]["p_value"] and results[1]["macro_f1_low"]


def test_cross_validation_shares_encoders_skips_failures_and_resumes(
    omt, encoders, tmp_path, monkeypatch
):
    data = tiny.write_rows(tmp_path / "t.csv", tiny.rows(6))
    tuned, benches, fit, start = [], [], workbench.fit, workbench.Workbench.__init__

    def counting(train, dev, recipe, work, seed):
        if "fold-2" in str(work) and len(benches) == 2:
            raise KeyboardInterrupt
        result = fit(train, dev, recipe, work, seed)
        tuned.append(work.relative_to("out/work").as_posix())
        return result

    def watching(self, train, dev, *rest):
        benches.append({row.group for row in (*train, *dev)})
        start(self, train, dev, *rest)

    monkeypatch.setattr(workbench, "fit", counting)
    monkeypatch.setattr(workbench.Workbench, "__init__", watching)
    systems = "svm,st-xlm,st-bert,fc-bert-ft-lhl,sae-bert-ft-concat4"
    command = [
        "compare",
        "--data",
        data,
        "--systems",
        systems,
        "--folds",
        2,
        "--encoder",
        encoders["bert"],
        "--epochs",
        1,
        "--output",
        "out",
    ]

    assert run(*command)
    printed = omt(*command).out
    assert tuned == [
        f"fold-{n}/paper-bert-{task}.partial" for n in (1, 2) for task in ("motive", "level")
    ]
    assert not benches[0] & benches[1]  # each fold's people are the other's test set
    assert "st-xlm did not run" in printed and "Wilcoxon" in printed
    results = {row["system"]: row for row in read_csv(tmp_path / "out" / "results.csv")}
    assert float(results["svm"]["macro_f1"]) > 0.5 and results["svm"]["macro_f1_sd"]
    assert (results["st-xlm"]["macro_f1"], results["svm"]["paper_f1"]) == ("", "")
    assert "xlm-mlm-ende-1024" in results["st-xlm"]["not_run"]
    counts = [
        row
        for row in read_csv(tmp_path / "out" / "confusions.csv")
        if (row["system"], row["aspect"]) == ("svm", "level")
    ]
    assert sum(int(row["count"]) for row in counts) == 126
    assert Path("out/plots/confusion-motive-st-bert.png").exists() and not Path("out/work").exists()
    omt(*command, "--seed", 1, fails="other data or settings")


def test_a_killed_comparison_fits_only_what_had_not_finished(omt, encoders, tmp_path):
    tiny.write_rows(tmp_path / "t.csv", tiny.rows(6))
    command = ["compare", "--data", "t.csv", "--systems", "st-bert,svm", "--folds", "2"]
    command += ["--encoder", str(encoders["bert"]), "--epochs", "1", "--output"]
    script = f"""
import os, signal
from omt.cli.main import main
from omt.paper.workbench import Workbench
fit = Workbench.fit
def fit_or_die(bench, system):
    if (bench.work.name, system.name) == ("fold-2", "svm"):
        os.kill(os.getpid(), signal.SIGKILL)
    return fit(bench, system)
Workbench.fit = fit_or_die
main({[*command, "killed"]})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    resumed = omt(*command, "killed")
    assert [line for line in resumed.err.splitlines() if "Fold" in line] == ["Fold 2 of 2: svm"]
    assert resumed.out == omt(*command, "whole").out
    assert not Path("killed/work").exists()


def test_stats(omt):
    Path("t.csv").write_text("text,code\nSie ist sie 2,A1\nfroh,A1\ner ist,0\n")
    Path("v.vec").write_text("2 1\nSie 1\nkatze 1\n")
    found = json.loads(omt("stats", "--data", "t.csv", "--vectors", "v.vec", "--json").out)["all"]
    assert found["labels"] == {"0": 1, "A1": 2}
    assert (found["tokens"]["total"], found["tokens"]["mean"], found["vocabulary"]["total"]) == (
        6,
        2,
        4,
    )
    assert found["lexical_richness"]["mean"] == pytest.approx((2 / 3 + 2) / 3)
    assert found["embedding_coverage"] == 0.25
    assert "| A | 0 | 2 | 2 |" in " ".join(omt("stats", "--data", "t.csv").out.split())


@pytest.mark.parametrize("system", ["omt", "sae-word-1-2", "svm"])
def test_tuning_resumes_and_its_result_trains(system, omt, encoders, tmp_path):
    data = tiny.write_rows(tmp_path / "t.csv", tiny.rows(4))
    command = (
        "tune",
        "--data",
        data,
        "--system",
        system,
        "--encoder",
        encoders["bert"],
        "--epochs",
        1,
        "--output",
        "out",
    )
    omt(*command, "--trials", 1)
    assert omt(*command, "--trials", 2).err.count("Trial") == 1
    first, second = (list(row.values())[2:] for row in read_csv(tmp_path / "out" / "trials.csv"))
    assert first != second
    omt("train", "--data", data, "--system", system, "--recipe", "out/best.json", "--output", "m")
    provenance, best = load("m").about.provenance, json.loads(Path("out/best.json").read_text())
    name = "cost" if system == "svm" else "learning_rate"
    assert provenance["recipe" if system == "omt" else "settings"][name] == best[name]


def test_a_missing_extra_is_named(omt, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    omt("tune", "--data", table, "--output", "out", fails='pip install ".[paper]"')
