"""Findings are right by default, and what is said of them is true of the study's history."""

import subprocess
import sys
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.multitest import multipletests

from conftest import fill
from omt import OmtError, Study
from omt.findings.overview import assess
from omt.study import sampling
from simulated import Lab
from studies import export, give


def row(found, quantity, code="M"):
    return found[(found.quantity == quantity) & (found.code == code)].iloc[0]


def coded_by_hand(rows, columns=("participant", "picture", "code"), **options):
    return Study.read(pd.DataFrame(rows, columns=list(columns)), **options)


def test_a_gain_from_pre_to_post_is_positive(tmp_path):
    lab = Lab(tmp_path / "t.csv", waves=("pre", "post"))
    lab.sample(600)
    change = row(lab.study.estimate(), "change")
    assert (change.wave, change.baseline) == ("post", "pre") and change.estimate > 0


def test_answers_filled_in_after_a_draw_are_not_covered(tmp_path):
    lab = Lab(tmp_path / "full.csv", waves=("1", "2"))
    full = pd.read_csv(tmp_path / "full.csv", dtype=str)
    early = full[["id", "participant", "wave", "picture", "text"]].copy()
    early.loc[(early.wave == "2") & (early.index > 200), "text"] = ""
    lab.study = Study.read(early)
    lab.store = lab.study.store
    lab.sample(200)
    found = lab.study.add(tmp_path / "full.csv").estimate(codes="M")
    assert [row(found, q).status for q in ("rate", "mean", "change")] == [
        "unsupported",
        "corrected",
        "unsupported",
    ]
    size = int(row(found, "rate").note.split("--sample ")[1].split()[0])
    lab.sample(size)
    rate = row(lab.study.estimate(), "rate")
    assert rate.status == "corrected" and rate.low < lab.rate() < rate.high


def test_suggestions_are_hidden_by_default_and_bias_nothing(tmp_path):
    lab, path = Lab(tmp_path / "t.csv"), tmp_path / "r.xlsx"
    lab.study.review(path, sample=200, coder="anna")
    assert list(pd.read_excel(path, "doubtful")) == ["id", "text", "code"]
    lab.study.review(path, sample=200, coder="anna", suggestions=True, overwrite=True)
    fill(path, "blind", lab.truth.get)
    lab.study.apply(path)
    before = lab.study.estimate()
    assert len(fill(path, "doubtful", lambda id: "F5")) > 100
    lab.study.apply(path)
    pd.testing.assert_frame_equal(lab.study.estimate(), before)


def test_drop_outs_in_one_group_raise_no_false_alarms():
    generator, alarms = np.random.default_rng(1), []
    pull = np.repeat([0.6, 0.1], [5, 10])
    for _ in range(40):
        rows = [
            (person, picture, "M1" if generator.random() < pull[picture] else "A1", person % 2)
            for person in range(80)
            for picture in range(5 if person % 2 and person < 32 else 15)
        ]
        study = coded_by_hand(rows, ("participant", "picture", "code", "g"), keep="g")
        found = row(study.require_answered(0).estimate(by="g", codes="M"), "difference")
        alarms.append(found.p < 0.05)
        assert alarms[-1] == (not found.low < 0 < found.high)
    frame = pd.DataFrame(rows, columns=["p", "picture", "code", "g"]).eval("y = code == 'M1'")
    assert found.estimate == pytest.approx(
        ols("I(1 * y) ~ g + C(picture)", frame).fit().params["g"], abs=1e-6
    )
    assert sum(alarms) <= 5


@pytest.mark.parametrize("size", [400, 900])
def test_the_interval_allows_for_what_was_skipped(size, tmp_path):
    lab = Lab(tmp_path / "t.csv")
    drawn = sampling.draw_answers(lab.store, size, 0)
    lab.code(
        [n for n in drawn.chances if lab.truth[lab.ids[n - 1]] != "F5" or n % 3 == 0], sample=drawn
    )
    found = row(lab.study.estimate(), "rate", "F5")
    assert found.low <= np.mean([code == "F5" for code in lab.truth.values()]) <= found.high


def test_a_motive_alone_leaves_that_persons_levels_missing(omt):
    lab = Lab(Path("t.csv"), people=4)
    lab.code(range(1, 16), change=lambda code: code[0])
    scores = lab.study.scores()
    assert scores["M"].notna().all()
    assert scores[["M1", "level_1", "approach_M"]].isna().sum().tolist() == [1, 1, 1]
    lab.study.save("s.omt")
    assert "different sources" in omt("score", "s.omt", "--output", "p.csv").err


def test_people_who_gave_few_answers_do_not_raise_the_icc():
    generator = np.random.default_rng(0)
    rows = [
        (person, picture, *generator.choice(["A1", "M1"], 2))
        for person in range(100)
        for picture in range(4 if person < 30 else 15)
    ]
    study = coded_by_hand(rows, ("participant", "picture", "code_a", "code_b")).require_answered(0)
    assert abs(study.agreement().set_index("measure")["value"]["icc_M"]) < 0.2


def test_p_values_come_with_holms_correction_and_an_effect_size(tmp_path):
    lab = Lab(tmp_path / "t.csv")
    lab.sample(400)
    found = lab.study.estimate(by="group").query("quantity == 'difference'")
    assert list(found.p_holm) == pytest.approx(multipletests(found.p, method="holm")[1], rel=1e-4)
    means = lab.study.estimate(by="group").query("quantity == 'mean' and code == 'M'").estimate
    h = np.diff(2 * np.arcsin(np.sqrt(means)))[0]
    assert row(found, "difference").effect_size == pytest.approx(h, abs=0.01)
    assert list((found.high - found.low) / found.se) == pytest.approx([4] * 4, abs=0.2)


def test_the_plan_is_for_the_interval_that_is_reported(tmp_path):
    lab = Lab(tmp_path / "t.csv", people=200)
    lab.sample(150)
    lab.sample(lab.study.plan(0.08, by="group"))
    found = lab.study.estimate(by="group").query("quantity == 'difference'")
    assert ((found.high - found.low) / 2).max() == pytest.approx(0.08, rel=0.15)


def blind(lab):
    lab.sample(200)


def by_table(lab):
    lab.code(range(1, 901))


def exported_first(lab):
    lab.store = lab.study.save("s.omt").store
    lab.study.export("a.csv", "answers")
    lab.sample(200)


def all_suggested(lab):
    lab.code(range(1, 901), sight="seen")


def blind_then_reviewed(lab):
    lab.sample(200)
    lab.code(range(1, 901), sight="seen", change=lambda code: "0")


def with_exclusions(lab):
    lab.sample(200)
    lab.study.exclude(["p1", "p2"], reason="too quick").remove("p3")


def ten_people(lab):
    lab.sample(10, people=True)


@pytest.mark.parametrize(
    ("history", "options", "grade", "said", "unsaid"),
    [
        (
            blind,
            {},
            "corrected",
            ["200 answers, blind to", "Cohen, J. (1960)", "Cognitive Computation"],
            ["sight"],
        ),
        (by_table, {}, "human", ["900 answers, blind to"], ["in view", "in sight"]),
        (
            exported_first,
            {},
            "corrected",
            ["200 of these, another code may have been"],
            ["blind to"],
        ),
        (
            all_suggested,
            {},
            "uncorrected",
            ["900 of these, another code was in view"],
            ["blind to"],
        ),
        (blind_then_reviewed, {}, "corrected", ["On 200 answers drawn at random"], []),
        (
            with_exclusions,
            {},
            "corrected",
            ["from 57 people", "2 people (too quick)", "1 further person"],
            [],
        ),
        (
            ten_people,
            {"waves": "12"},
            "corrected",
            ["For the 10 people", "10 people with all"],
            ["20 people"],
        ),
        (
            blind,
            {"flag": lambda n: "seen_in_training" * (n < 9)},
            "corrected",
            ["trained on 9 of this"],
            [],
        ),
        (
            blind,
            {"flag": lambda n: "other_language" * (n < 7)},
            "corrected",
            ["7 answers identified as not"],
            [],
        ),
    ],
)
def test_the_methods_are_true_of_the_history(history, options, grade, said, unsaid, omt):
    lab = Lab(Path("t.csv"), **options)
    history(lab)
    methods = lab.study.methods()
    assert [part for part in said if part not in methods] == [], methods
    assert [part for part in unsaid if part in methods] == [], methods
    assert assess(lab.store).verdict.grade == grade and "{" not in lab.study.methods(language="de")


def test_three_codes_by_hand_are_only_to_explore():
    study = Study.read(export(range(12)))
    give(study, "anna", **{"1_1": "A1", "2_1": "L1", "3_1": "A1"})
    verdict = assess(study.store).verdict
    assert "only to explore" in str(verdict.headline) and {use.allowed for use in verdict.uses} == {
        "no"
    }
    assert set(study.estimate()["status"]) == {"uncorrected"}


def test_each_pair_has_its_heading_and_matrix_and_one_coder_can_be_the_reference(omt):
    lines = [f"{n // 3},{n % 3},A1,A1,{'A1' if n % 4 else 'L2'}" for n in range(30)]
    Path("t.csv").write_text("\n".join(["participant,picture,code_anna,code_ben,code_cem", *lines]))
    shown = omt("agreement", "t.csv").out
    assert shown.count("## ") == shown.count("Down: ") == 3
    assert shown.count("undefined, since both gave every answer the same code") == 1
    assert set(Study.open("t.csv").agreement(reference="Anna")["second"]) == {"anna"}


def test_twenty_coders_give_a_bounded_report(tmp_path):
    study = Study.read(export(range(6)))
    for coder in range(20):
        give(study, f"c{coder}", **{f"{n}_1": "AL"[(n + coder) % 2] + "1" for n in range(6)})
    study.report(tmp_path / "r.html")
    assert "Of 190 pairs" in (tmp_path / "r.html").read_text("utf-8")


@pytest.fixture
def researched(omt):
    lab = Lab(Path("t.csv"), people=90, pictures=8, waves=("pre", "post"))
    generator = np.random.default_rng(3)
    power = pd.Series({name: code[0] == "M" for name, code in lab.truth.items()})
    power = power.groupby(lambda name: name.split("_")[0]).sum() / 2
    explicit = generator.normal(size=90)
    joy = 0.4 * power * explicit + generator.normal(size=90)
    asked = pd.DataFrame({"participant": power.index, "explicit": explicit, "joy": joy.to_numpy()})
    lab.store = lab.study.add_variables(asked.assign(Ort="Buxtehude")).save("s.omt").store
    return lab


def test_a_regression_needs_whole_people_and_says_how_many(omt, researched):
    researched.sample(200)
    assert "--sample-people" in omt("regress", "s.omt", "joy ~ M * explicit").out
    assert set(researched.study.regress("joy ~ M")["status"]) == {"uncorrected"}
    assert 20 <= researched.study.plan(formula="joy ~ M * explicit") <= 90
    omt("regress", "s.omt", "joy ~ Macht", fails="no score or variable called Macht")
    researched.sample(45, people=True)
    found = researched.study.regress("joy ~ M * explicit + age").set_index("term").loc["M:explicit"]
    known = researched.study.copy()
    known.apply(pd.DataFrame(researched.truth.items(), columns=["id", "code"]), coder="anna")
    true = ols("joy ~ M * explicit + age", known.scores()).fit().params["M:explicit"]
    assert found.status == "corrected" and found.low < true < found.high and found.human_coded == 45
    omt(
        "mediate",
        "s.omt",
        "--outcome",
        "joy",
        "--predictor",
        "group",
        "--mediator",
        "M",
        "--output",
        "m.docx",
    )
    omt("describe", "s.omt", "M,joy", "--output", "d.xlsx")
    omt("report", "s.omt", "--formula", "joy ~ M * explicit", "--by", "group", "--output", "r.docx")
    report = docx.Document("r.docx")
    assert report.tables[0].rows[-1].cells[0].text == "Power \N{MULTIPLICATION SIGN} explicit"
    assert "Kluger, D. M." in " ".join(p.text for p in report.paragraphs) and len(report.tables) > 4


def test_a_regression_allows_for_what_one_groups_coder_skipped(tmp_path):
    lab = Lab(tmp_path / "t.csv", people=80)
    group = lab.study.answers()["group"].tolist()
    drawn = sampling.draw_people(lab.store, 60, 0)
    hard = [
        n for n in drawn.chances if lab.truth[lab.ids[n - 1]] == "M4" and group[n - 1] == group[0]
    ]
    lab.code([n for n in drawn.chances if n not in hard], sample=drawn)
    found = lab.study.regress("M4 ~ group").iloc[1]
    mean = lab.study.describe("M4").iloc[0]
    lab.code(range(1, len(lab.ids) + 1))
    true = lab.study.regress("M4 ~ group").iloc[1]
    assert found.status == "corrected" and found.low < true.estimate < found.high and found.p > 0.05
    assert mean.low < lab.study.scores()["M4"].mean() < mean.high


def test_left_out_pictures_make_no_group_effect_in_a_regression():
    generator, pull = np.random.default_rng(1), np.repeat([0.1, 0.7], [12, 3])
    rows = [
        (person, picture, "L1" if generator.random() < pull[picture] else "A1", person % 2)
        for person in range(200)
        for picture in range(12 if person % 2 else 15)
    ]
    study = coded_by_hand(rows, ("participant", "picture", "code", "g"), keep="g")
    assert ols("L ~ g", study.scores()).fit().params["g"] < -1
    assert study.regress("L ~ g")["p"][1] > 0.05


def test_with_everyone_coded_a_regression_is_that_on_the_exported_scores(researched):
    researched.code(range(1, len(researched.ids) + 1))
    expected = ols("joy ~ M * explicit + age", researched.study.scores()).fit()
    found = researched.study.regress("joy ~ M * explicit + age").set_index("term")["estimate"]
    assert found["M:explicit"] == pytest.approx(expected.params["M:explicit"])


def test_a_shared_folder_gives_the_same_numbers_and_nothing_away(omt, researched):
    study, formula = researched.study, "joy ~ M * explicit + age"
    researched.code(range(1, 40), coder="Zeisig", sight="seen")
    researched.sample(45, people=True)
    researched.sample(20, people=True, coder="Zeisig", change=lambda code: code.replace("A", "F"))
    study.exclude("p5", reason="Geheimnis").remove("p6")
    omt("share", "s.omt", "--output", "osf", "--keep", "group", "--formula", formula)
    everything = " ".join(path.read_text("utf-8") for path in Path("osf").iterdir())
    assert [
        w for w in ("antwort", "Zeisig", "anna", "Buxtehude", "Geheimnis", "p11") if w in everything
    ] == []
    shared = Study.open("osf")
    for ask in (
        lambda s: s.regress(formula),
        lambda s: s.estimate(by="group", against="age"),
        Study.reliability,
    ):
        pd.testing.assert_frame_equal(ask(shared), ask(study), atol=1e-6)
    assert list(shared.agreement()["low"]) == pytest.approx(list(study.agreement()["low"]))
    done = subprocess.run([sys.executable, "osf/reproduce.py"], capture_output=True, text=True)
    assert done.stdout.count("is reproduced") == 2, done.stderr
    study.add_variables(study.people()[::2].assign(Matrikel=range(89)), keep="Matrikel")
    omt("share", "s.omt", "--output", "osf2", "--keep", "Matrikel", fails="identifies people")
    pd.read_csv("osf/regression_1.csv").assign(beta=0.9).to_csv("osf/regression_1.csv", index=False)
    done = subprocess.run([sys.executable, "osf/reproduce.py"], capture_output=True, text=True)
    assert done.returncode and "regression_1.csv differs" in done.stderr
    with pytest.raises(OmtError, match="no variable 'Ort'"):
        shared.estimate(by="Ort")
