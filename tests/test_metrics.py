import warnings

import evaluate
import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from omt.findings.stats.icc import icc
from omt.inference.coder import softmax
from omt.metrics import omt_metric
from omt.metrics.calibration import calibration_report, fit_temperature
from omt.metrics.omt_metric.scores import Scorer, score_labels
from omt.metrics.resampling import bootstrap_intervals, paired_bootstrap, resampling_units, wilcoxon
from omt.scheme import CODES

label = st.sampled_from([*CODES[:8], "A0", "03"])


@given(st.lists(st.tuples(label, label), max_size=40))
def test_scores_match_scikit_learn(pairs):
    guess, truth = zip(("A1", "A1"), ("0", "L2"), *pairs, strict=True)
    ours = score_labels(guess, truth)
    views = {"": lambda c: c, "motive_": lambda c: c[0], "level_": lambda c: c[-1]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for prefix, part in views.items():
            g, t = list(map(part, guess)), list(map(part, truth))
            present = sorted(set(t) - {"A0", "03"})
            expected = metrics.precision_recall_fscore_support(
                t, g, labels=present, average="macro"
            )
            names = ("macro_precision", "macro_recall", "macro_f1")
            assert [ours[prefix + name] for name in names] == pytest.approx(expected[:3])
            assert ours[prefix + "kappa"] == pytest.approx(metrics.cohen_kappa_score(t, g))
            assert ours[prefix + "accuracy"] == pytest.approx(metrics.accuracy_score(t, g))
        assert ours["weighted_f1"] == pytest.approx(
            metrics.f1_score(truth, guess, average="weighted")
        )
        assert ours["macro_f1_all_labels"] == pytest.approx(
            metrics.f1_score(truth, guess, average="macro")
        )
        each = metrics.f1_score(truth, guess, labels=list(ours["per_code"]), average=None)
        assert [code["f1"] for code in ours["per_code"].values()] == pytest.approx(each)


def test_the_evaluate_module_loads_offline():
    module = evaluate.load(f"{omt_metric.__path__[0]}/omt_metric.py")
    scores = module.compute(predictions=["A1", "A2", "0"], references=["A1", "A1", "0"])
    assert (scores["macro_f1"], scores["motive_macro_f1"]) == (pytest.approx(5 / 6), 1)


def test_the_evaluate_module_takes_class_ids_too():
    compute = evaluate.load(f"{omt_metric.__path__[0]}/omt_metric.py").compute
    guess, truth = ["A3", "F5", "0", "L2"], ["A3", "M1", "0", "L2"]
    guess_ids, truth_ids = (np.array([CODES.index(c) for c in side]) for side in (guess, truth))
    expected = compute(predictions=guess, references=truth)
    for sides in ((guess_ids, truth_ids), (guess, truth_ids), (guess_ids.tolist(), truth)):
        assert compute(predictions=sides[0], references=sides[1]) == expected
    motives = compute(predictions=[1, 2, 0], references=[1, 1, -100], codes=("0", "A", "M"))
    assert (motives["scored_on"], motives["n"], motives["accuracy"]) == ("motive", 2, 0.5)
    assert compute(predictions=["3", "1"], references=["3", "2"])["scored_on"] == "level"
    with pytest.raises(ValueError, match="past the 21 codes"):
        compute(predictions=[21], references=[0])


def test_partial_labels_are_scored_on_what_they_have():
    scores = score_labels(["A1", "M2", "0"], ["A", "M", "0"])
    assert (scores["scored_on"], scores["macro_f1"], scores["level_macro_f1"]) == (
        "motive",
        1,
        None,
    )
    mixed = score_labels(["A1", "M2", "L3"], ["A1", "A", "3"])
    assert (mixed["n"], mixed["motive_accuracy"], mixed["level_accuracy"]) == (1, 0.5, 1)
    assert score_labels(["A1"], ["A1"])["kappa"] is None
    for sides in ((["A"], ["3"]), (["X"], ["A1"]), ([], [])):
        with pytest.raises(ValueError):
            score_labels(*sides)


def test_intervals_match_theory_and_widen_for_people():
    scorer = Scorer(["A1"] * 400, ["A1"] * 200 + ["0"] * 200)
    by_answer = bootstrap_intervals(scorer.summary, resampling_units([""] * 400)[0])["accuracy"]
    assert by_answer == pytest.approx([0.451, 0.549], abs=0.01)
    units, name = resampling_units([f"p{n // 40}" for n in range(400)])
    assert name == "participants"
    assert bootstrap_intervals(scorer.summary, units)["accuracy"][0] < 0.3


def test_significance():
    truth = ["A1", "0"] * 30
    good, bad = (Scorer(guess, truth).summary for guess in (truth, ["A1"] * 60))
    assert paired_bootstrap(good, bad, np.arange(60)) < 0.002
    assert paired_bootstrap(good, good, np.arange(60)) == 1
    assert wilcoxon([2, 3, 4, 5, 6], [1] * 5) == pytest.approx(1 / 32)
    assert wilcoxon([1, 1], [1, 1]) == 1


@pytest.mark.parametrize("seed", range(4))
def test_icc_matches_pingouin(seed):
    generator = np.random.default_rng(seed)
    scores = generator.poisson(4, (15, 1)) + generator.integers(0, (2, 3 + seed), (15, 2))
    frame = pd.DataFrame(scores).reset_index().melt("index")
    table = pingouin.intraclass_corr(frame, "index", "variable", "value").set_index("Type")
    expected = table.loc["ICC(A,1)"]
    value, interval = icc(scores.astype(float))
    assert value == pytest.approx(expected["ICC"])
    assert interval == pytest.approx(expected["CI95"], abs=0.006)


def test_icc_at_its_edges():
    assert icc(np.array([[1.0, 1], [2, 2], [5, 5]]))[0] == 1
    assert icc(np.zeros((5, 2))) is None


def test_a_known_temperature_is_recovered():
    generator = np.random.default_rng(0)
    logits = generator.normal(size=(4000, 5)) * 2
    masks = generator.multinomial(1, softmax(logits)).astype(bool)
    assert fit_temperature(logits * 3, masks) == pytest.approx(3, rel=0.05)
    assert fit_temperature(logits, logits == logits.max(1, keepdims=True)) == 1


def test_calibration_error_and_coverage():
    report = calibration_report([0.95, 0.95, 0.55, 0.55], [True, True, False, False])
    assert report["calibration_error"] == pytest.approx(0.3)
    assert {row["share"]: row["accuracy"] for row in report["coverage"]}.items() >= {
        0.5: 1,
        1: 0.5,
    }.items()
