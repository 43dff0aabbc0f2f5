import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from conftest import fill, read_csv
from omt import OmtError, Study
from omt.findings.estimates import estimate
from omt.study import sampling
from simulated import Lab, write_table


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "coded.csv")


def row(table, quantity, code="M", **where):
    table = table.astype(object).where(table.notna(), "")
    wanted = {"quantity": quantity, "code": code, "group": "", "wave": "", **where}
    (found,) = table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)].itertuples()
    return found


def notes(lab):
    found = estimate(lab.store)
    return " ".join(map(str, [*found.notes, *found.next_steps]))


def test_a_workbook_corrects_the_models_rate(omt):
    truth = write_table("coded.csv")
    omt("review", "coded.csv", "--output", "r.xlsx", "--sample", 300, "--below", 0.15, "--seed", 2)
    blind, doubtful = (fill("r.xlsx", sheet, truth.get) for sheet in ("blind", "doubtful"))
    command = ("estimate", "coded.csv", "--human", "r.xlsx", "--output", "e.csv")
    shown = omt(*command, "--by", "group", "--plot", "e.png").out
    table = pd.read_csv("e.csv", dtype={"code": str})
    power, true = row(table, "rate"), np.mean([code[0] == "M" for code in truth.values()])
    assert power.model < power.low < true < power.high
    assert power.high - power.low < power.human_high - power.human_low
    unsure = {row["id"] for row in read_csv(Path("coded.csv")) if float(row["confidence"]) < 0.15}
    counted = sum(truth[id][0] == "M" for id in unsure)
    drawn = np.mean([code[0] == "M" for id, code in blind.items() if id not in unsure])
    assert power.human == pytest.approx((counted + drawn * (900 - len(unsure))) / 900, abs=1e-6)
    assert (power.status, power.population) == ("corrected", "study")
    assert doubtful and power.human_coded == len(blind) + len(doubtful)
    assert row(table, "difference", group="treated").population == "people"
    assert {"0", "A", "F5", "level_3", "approach_M"} < set(table.code[table.quantity == "rate"])
    assert "model alone" in shown and "all of this study's answers" in shown
    assert Path("e.png").read_bytes().startswith(b"\x89PNG")
    omt(*command)  # its column 'code' is no coder's work


def test_without_a_random_sample_the_figures_are_called_uncorrected(omt):
    truth = write_table("coded.csv")
    omt("review", "coded.csv", "--output", "r.xlsx", "--sample", 0)
    fill("r.xlsx", "doubtful", truth.get)
    for human in ((), ("--human", "r.xlsx")):
        shown = omt("estimate", "coded.csv", *human, "--output", "e.csv").out
        assert "uncorrected" in shown and "omt review" in shown
        rows = read_csv(Path("e.csv"))
        assert {(r["status"], r["low"], r["high"]) for r in rows} == {("uncorrected", "", "")}
        assert all(r["estimate"] == r["model"] != "" for r in rows)


@pytest.mark.parametrize("how", ["skipped", "deleted"])
def test_half_a_blind_sheet_is_no_random_sample(how, omt):
    truth = write_table("coded.csv")
    omt("review", "coded.csv", "--output", "r.xlsx", "--sample", 100)
    if how == "deleted":
        book = openpyxl.load_workbook("r.xlsx")
        book["blind"].delete_rows(2, 50)
        book.save("r.xlsx")
    fill("r.xlsx", "blind", lambda id: truth[id] if how == "deleted" or id[-1] < "4" else None)
    shown = omt("estimate", "coded.csv", "--human", "r.xlsx").out
    assert "uncorrected" in shown and "no random sample" in shown and "Code the remaining" in shown


def test_a_few_skipped_answers_are_named(lab):
    lab.sample(200, share=0.97)
    assert row(lab.study.estimate(), "rate").status == "corrected"
    assert "6 answers of the sample have no blind code" in notes(lab)


def test_a_sample_that_is_being_enlarged_stays_usable(lab):
    lab.sample(100)
    lab.sample(300, share=0.5)
    assert row(lab.study.estimate(), "rate").human_coded == 100
    assert "Code the remaining 150 answers" in notes(lab)


def test_cherry_picked_doubtful_answers_do_not_bias_the_estimate(lab):
    lab.sample(200)
    before = row(lab.study.estimate(), "rate")
    doubtful = sampling.draw_doubtful(lab.store, 0.4)
    lab.code([n for n in doubtful.chances if lab.truth[lab.ids[n - 1]][0] == "M"], sample=doubtful)
    assert row(lab.study.estimate(), "rate").estimate == pytest.approx(before.estimate, abs=0.015)
    assert "took no part in the estimates" in notes(lab)
    lab.code(doubtful.chances, sample=doubtful)
    after = row(lab.study.estimate(), "rate")
    assert after.human_coded > len(doubtful.chances) and after.low < lab.rate() < after.high
    assert after.high - after.low < before.high - before.low


def test_intervals_cover_through_the_whole_workflow(lab):
    doubtful, covered = sampling.draw_doubtful(lab.store, 0.2), []
    lab.code(list(doubtful.chances)[:120], sample=doubtful)
    base = lab.store
    for seed in range(40):
        lab.store = base.copy()
        lab.sample(150, seed)
        found = estimate(lab.store, against=["age"], codes=["M"]).figures
        rates = [f for f in found if f.topic.quantity == "rate" and f.code in ("A", "L", "M", "F")]
        covered += [f.result.low <= lab.rate(f.code) <= f.result.high for f in rates]
    assert 0.92 <= np.mean(covered) <= 0.99


def test_late_participants_are_left_out_until_a_sample_covers_them(tmp_path):
    lab = Lab(tmp_path / "early.csv", people=40)
    lab.sample(100)
    lab.truth = write_table(tmp_path / "all.csv", people=60)
    lab.ids = list(lab.truth)
    lab.study.add(tmp_path / "all.csv")
    assert row(lab.study.estimate(), "rate").status == "unsupported"
    assert "300 answers came after" in notes(lab) and "omt review --sample 150 " in notes(lab)
    lab.sample(150, seed=1)
    validation = estimate(lab.store).validation
    chances = validation.design.chances
    assert validation.covered.all() and chances[0] > 1.5 * chances[-1] > 0
    assert "stratified" in lab.study.methods()


def test_a_model_that_learnt_the_sample_is_set_aside(tmp_path):
    lab = Lab(tmp_path / "coded.csv", flag=lambda number: "seen_in_training" * (number % 2))
    lab.sample(200)
    power = row(lab.study.estimate(), "rate")
    assert (power.status, power.estimate) == ("human", power.human)
    assert "was trained on" in notes(lab)


def test_a_human_coded_study_gives_ordinary_clustered_figures(tmp_path):
    lab = Lab(tmp_path / "coded.csv", waves=("1", "2"))
    lab.code(range(1, len(lab.ids) + 1))
    data = pd.read_csv(tmp_path / "coded.csv")
    data["power"] = [float(lab.truth[name][0] == "M") for name in data.id]
    table = lab.study.estimate()
    assert set(table.status) == {"human"}
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": data.participant}, "use_t": True}
    for formula, found in {
        "group": row(table, "difference", group="treated"),
        "age": row(table, "slope"),
        "wave": row(table, "change", wave="2"),
        "group * wave": row(table, "change_difference", group="treated", wave="2"),
    }.items():
        fit = smf.ols(f"power ~ {formula}", data).fit(**clustered)
        assert found.estimate == pytest.approx(fit.params.iloc[-1], abs=1e-6)
        assert found.high - found.low == pytest.approx(np.ptp(fit.conf_int().iloc[-1]), rel=0.08)
    people = data[data.wave == 1].groupby("participant")[["power", "age"]].mean()
    expected = people.corr().iloc[0, 1]
    assert row(table, "correlation", wave="1").estimate == pytest.approx(expected, abs=1e-6)


def test_change_is_over_the_people_in_both_waves():
    rows = [(p, w, "M1" if w == 2 and p < 2 else "A1") for p in range(4) for w in (1, 2)]
    rows += [(9, 1, "M1")]
    frame = pd.DataFrame(rows, columns=["participant", "time", "code"])
    table = Study.read(frame, wave_column="time").estimate()
    assert row(table, "change", wave="2").estimate == 0.5
    assert row(table, "mean", wave="1").estimate == 0.2


def test_a_correlation_asks_for_whole_people(lab):
    lab.sample(200)
    lacking = row(lab.study.estimate(), "correlation")
    assert (lacking.status, lacking.estimate) == ("unsupported", "")
    assert "--sample-people" in lacking.note and "--sample-people" in notes(lab)
    lab.sample(20, people=True)
    found = row(lab.study.estimate(), "correlation")
    assert (found.status, found.human_coded) == ("corrected", 300)
    assert -1 < found.low < found.estimate < found.high < 1


def test_a_small_sample_says_what_to_code(lab):
    lab.sample(6)
    assert set(lab.study.estimate(by="group").status) == {"unsupported"}
    assert "only to explore" in notes(lab) and "omt review --sample 30)" in notes(lab)
    lab.sample(30)
    assert row(lab.study.estimate(), "difference", group="treated").status == "corrected"


def test_a_code_that_the_sample_lacks_still_has_an_interval(lab):
    lab.sample(200, change=lambda code: code.replace("F5", "F4"))
    rare = row(lab.study.estimate(), "rate", "F5")
    assert (
        (rare.estimate, rare.low) == (0, 0) and 0.01 < rare.high < 0.02 and "0 cases" in rare.note
    )


def test_humans_who_code_motives_alone_correct_motives_alone(lab):
    lab.sample(200, change=lambda code: code[0])
    assert set(lab.study.estimate().code) == set("0ALMF")
    with pytest.raises(OmtError, match="do not tell M4"):
        lab.study.estimate(codes="M4")


def test_disputed_answers_stay_in_the_sample(lab):
    lab.sample(200)
    agreed = row(lab.study.estimate(), "rate")
    lab.sample(200, coder="ben", change=lambda code: code.replace("M", "A"))
    split = row(lab.study.estimate(), "rate")
    assert (split.human_coded, split.human) == (200, pytest.approx(agreed.human / 2))


def test_missing_value_codes_are_not_taken_for_numbers(omt):
    lines = [f"{p},{-9 if p == 0 else 20 + p},{'M1' if p > 4 else 'A1'}\n" for p in range(10)]
    Path("t.csv").write_text("participant,age,code\n" + "".join(lines))
    shown = omt("estimate", "t.csv", "--against", "age", "--output", "e.csv").out
    assert "-9 counts as missing" in shown and "age runs from 21 to 29" in shown
    expected = np.polyfit(range(21, 30), np.arange(1, 10) > 4, 1)[0]
    assert row(pd.read_csv("e.csv"), "slope").estimate == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--by", "sex"), "has no variable 'sex'. It has: group, age"),
        (("--by", "wave"), "Waves are always compared"),
        (("--by", "age"), "For a slope, use --against"),
        (("--against", "group"), "a slope needs numbers"),
        (("--code", "X9"), "The code 'X9' is unknown"),
        (("--plot", "e.gif"), "end a plot's name"),
        (("--human", "absent.xlsx"), "absent.xlsx"),
        (("--human", "other.csv"), "No id of other.csv"),
        (("--output", "other.csv"), "1 human code"),
    ],
)
def test_bad_options_name_their_fix(options, message, omt, lab):
    lab.study.save("s.omt")
    Path("other.csv").write_text("id,code\nx,A1\n")
    omt("estimate", "s.omt", *options, fails=message)


def test_the_study_file_is_not_changed_by_a_workbook_given_to_estimate(omt, lab):
    lab.study.save("s.omt")
    omt("review", "s.omt", "--output", "r.xlsx")
    fill("r.xlsx", "blind", lab.truth.get)
    omt("estimate", "s.omt", "--human", "r.xlsx", "--output", "e.csv")
    assert read_csv(Path("e.csv"))[0]["status"] == "corrected" and lab.study.codings().empty
    with Path("e_codebook.csv").open(encoding="utf-8-sig") as stream:
        assert all(line[1] for line in csv.reader(stream)) and Path("e_read.R").exists()


def test_findings_need_no_torch(lab, tmp_path):
    lab.sample(50)
    lab.study.save(tmp_path / "s.omt")
    program = """if True:
        import sys
        from omt.cli.main import app
        for command in ("estimate", "agreement", "plan", "report --output r.html"):
            app([*command.split(), "s.omt"], standalone_mode=False)
        assert not {"torch", "transformers", "sklearn"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, capture_output=True)


def test_the_planned_sample_reaches_the_margin(omt, lab):
    blind = lab.study.plan(0.04)
    assert f"--sample {blind}." in omt("plan", "coded.csv", "--margin", 0.04).out
    lab.sample(100)
    size = lab.study.plan(0.04)
    lab.sample(size)
    power = row(lab.study.estimate(), "rate")
    assert size < blind and (power.high - power.low) / 2 == pytest.approx(0.04, abs=0.005)
    assert lab.study.plan(0.04, by="group") > 2 * size
    omt("plan", "coded.csv", "--margin", 3, fails="give 0.03")
