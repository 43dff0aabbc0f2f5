import json
import shutil
from pathlib import Path

import krippendorff
import pandas as pd
import pingouin
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

import tiny
from conftest import ROOT, fill, read_csv
from omt import OmtError, Study
from omt.inference.training_texts import TRAINING_TEXTS, TrainingTexts
from omt.jobs import findings
from omt.scheme import CODES
from omt.study.corpus import study_corpus
from simulated import Lab, write_table


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "coded.csv", people=30)


def measured(omt, *files):
    return json.loads(omt("agreement", *files, "--json").out)


def test_the_measures_match_their_references(omt, lab):
    sample = lab.sample(120)
    lab.sample(120, coder="ben", change=lambda code: code.replace("M2", "A2"))
    lab.study.save("s.omt")
    answers = [lab.study.store.answer(number) for number in sample.chances]
    model, human = [a.model_code for a in answers], [lab.truth[a.id] for a in answers]
    found = measured(omt, "s.omt")
    assert (found["n"], found["blind_sample"]) == (120, True)  # the disputes are among them
    assert found["kappa"] == pytest.approx(cohen_kappa_score(model, human))
    numbered = [[CODES.index(code) for code in side] for side in (model, human)]
    alpha = krippendorff.alpha(numbered, level_of_measurement="nominal")
    assert found["intervals"]["alpha"][0] < found["alpha"] == pytest.approx(alpha)
    labels, counts = found["confusion"].values()
    assert counts == confusion_matrix(human, model, labels=labels).tolist()
    (pair,) = found["humans"]
    expected = cohen_kappa_score(human, [code.replace("M2", "A2") for code in human])
    assert (pair["first"], pair["second"], pair["kappa"]) == (
        "anna",
        "ben",
        pytest.approx(expected),
    )
    assert "anna and ben" in omt("agreement", "s.omt").out
    assert set(lab.study.agreement()["first"]) == {"model", "anna"}


def test_three_coders_get_one_alpha(lab):
    for coder in ("anna", "ben", "cem"):
        lab.sample(40, coder=coder)
    found = findings.agreement(lab.study).found
    assert len(found.humans) == 3 and "Krippendorff's alpha is 1.00" in str(found.notes[0])


def test_a_handful_of_answers_comes_with_a_warning(lab):
    lab.sample(8)
    assert "intervals are too narrow" in str(findings.agreement(lab.study).found.model.notes[-1])
    assert "intervals are too narrow" in lab.study.methods()


def test_a_coder_is_not_her_own_second_coder(omt):
    truth = write_table("coded.csv", people=10)
    omt("review", "coded.csv", "--output", "r.xlsx")
    fill("r.xlsx", "blind", truth.get)
    omt("review", "coded.csv", "--apply", "r.xlsx", "--coder", "anna", "--output", "final.csv")
    assert measured(omt, "final.csv", "r.xlsx")["humans"] == []
    omt("report", "final.csv", "--human", "r.xlsx", "--output", "r.html")
    page = Path("r.html").read_text("utf-8")
    assert "1 human coder." in page and "between two coders" not in page


def test_skipping_the_hard_half_is_not_a_random_sample(omt):
    truth = write_table("coded.csv", people=30)
    model = {row["id"]: row["code"] for row in read_csv(Path("coded.csv"))}
    omt("review", "coded.csv", "--output", "r.xlsx")
    fill("r.xlsx", "blind", lambda id: truth[id] if truth[id] == model[id] else None)
    assert measured(omt, "coded.csv", "r.xlsx")["blind_sample"] is False
    assert "no random sample" in omt("agreement", "coded.csv", "r.xlsx").out
    omt("report", "coded.csv", "--human", "r.xlsx", "--output", "r.html")
    page = Path("r.html").read_text("utf-8")
    assert "not drawn at random" in page and "simple random sample" not in page


def test_the_icc_is_of_people_coded_in_full(lab):
    lab.sample(200)
    assert findings.agreement(lab.study).found.model.measures.iccs == {}
    lab.sample(8, people=True)
    measures = findings.agreement(lab.study).found.model.measures
    whole = [own for own in lab.store.people() if all(answer.human_code for answer in own)]
    counts = [
        (own[0].participant, side, sum(getattr(answer, side)[0] == "M" for answer in own))
        for own in whole
        for side in ("model_code", "human_code")
    ]
    table = pingouin.intraclass_corr(pd.DataFrame(counts, columns=list("psc")), "p", "s", "c")
    assert (measures.people, measures.iccs["M"].estimate) == (8, pytest.approx(table.ICC[1]))


def test_training_answers_are_found_in_a_copy_and_left_out(omt, model, table):
    learnt = {row["id"]: row for row in read_csv(table)}
    lines = [f"x{id},{row['text'].upper()} !,{row['code']}\n" for id, row in learnt.items()]
    Path("copy.csv").write_text("id,text,code\n" + "".join(lines), "utf-8")
    omt("code", "copy.csv", "--model", model, "--output", "coded.csv")
    shutil.copy("coded.csv", "elsewhere.csv")
    found = measured(omt, "elsewhere.csv", "copy.csv")
    tested = json.loads((model / "provenance.json").read_text())["data"]["rows"]["test"]
    assert 0 < found["n"] <= tested and found["seen_in_training"] == len(learnt) - found["n"]
    assert "that the model was trained on" in omt("agreement", "coded.csv", "copy.csv").out
    omt("agreement", "copy.csv", "coded.csv", fails="omt agreement coded.csv OTHER")
    seen = [row["id"] for row in read_csv(Path("coded.csv")) if "seen" in row["flag"]]
    Path("seen.csv").write_text("id,code\n" + "".join(f"{id},A1\n" for id in seen))
    omt("agreement", "coded.csv", "seen.csv", fails="says nothing")


def test_the_record_of_training_texts_stays_local(omt, model, table):
    record = (model / TRAINING_TEXTS).read_text()
    digest = min(TrainingTexts.read(model).digests)
    assert digest in record and not any(row["text"] in record for row in read_csv(table))
    omt("publish", "--model", model, "--repo", "lab/m", "--no-widget", "--dry-run", "staged")
    omt("export", "--model", model, "--format", "stock", "--output", "staged/stock")
    files = [path for path in Path("staged").rglob("*") if path.is_file()]
    assert files and not any(digest.encode() in path.read_bytes() for path in files)
    omt("code", table, "--model", "staged/stock", "--output", "s.omt")
    assert "no record here" in omt("estimate", "s.omt").err


def test_a_saved_record_of_training_texts_still_opens():
    learnt = TrainingTexts.read(ROOT / "tests" / "saved" / "training-texts-1")
    assert "Sie  freut sich." in learnt and "sie freut sich nicht" not in learnt


def test_reliability_matches_pingouin(tmp_path):
    lab = Lab(tmp_path / "coded.csv", people=30, waves=("t1", "t2"))
    lab.sample(200)  # which must not be mixed into the model's scores
    data = pd.read_csv(tmp_path / "coded.csv")
    data["power"] = (data.motive == "M").astype(float)
    items = data.pivot(index="participant", columns=["wave", "picture"], values="power")
    found = lab.study.reliability().set_index(["measure", "code", "wave"]).value
    assert found["alpha", "M", "t1"] == pytest.approx(pingouin.cronbach_alpha(items.t1)[0])
    assert found["split_half", "M", "t1"] == pytest.approx(found["alpha", "M", "t1"], abs=0.05)
    retest = items.t1.sum(axis=1).corr(items.t2.sum(axis=1))
    assert found["retest", "M", "t1, t2"] == pytest.approx(retest)


def test_picks_are_close_calls_outside_the_sample_and_form_a_stratum(omt, lab):
    sample = lab.sample(100)
    lab.study.save("s.omt")
    omt("pick", "s.omt", "--size", 60, "--output", "p.xlsx")
    picked = fill("p.xlsx", "doubtful", lab.truth.get)
    omt("review", "s.omt", "--apply", "p.xlsx")
    store = lab.study.store
    gaps = {
        a.id: ranked[-1] - ranked[-2]
        for a in store.answers()
        for ranked in [sorted(a.probabilities.values())]
        if a.number not in sample.chances
    }
    assert set(picked) == set(sorted(gaps, key=gaps.get)[:60])
    assert {row.id for row in study_corpus(store, human_only=True).rows} == set(picked)
    assert findings.readiness(lab.study)[:3] == (60, 100, [])
    assert lab.study.estimate().human_coded[0] == 160
    omt("pick", "s.omt", "--output", "p.xlsx", fails="a coder's work")


def test_a_retrained_model_is_judged_on_the_sample_without_being_adopted(omt, model, untrained):
    rows = tiny.rows(people=6, seed=7)
    frame = pd.DataFrame({"id": [r.id for r in rows], "text": [r.text for r in rows]})
    weak = untrained()
    study = Study.read(frame).code(weak).save("s.omt")
    with pytest.raises(OmtError, match="no fully coded random sample"):
        study.compare(model)
    study.review("r.xlsx", sample=80)
    fill("r.xlsx", "blind", lambda id: id.split("-")[1])
    study.apply("r.xlsx")
    before = study.answers()
    assert "agrees better" in omt("agreement", "s.omt", "--model", model).out
    current, new = findings.compare_tried(study).rows
    assert current.is_current and new.gain.low > 0
    assert new.gain.estimate == pytest.approx(new.kappa.estimate - current.kappa.estimate)
    pd.testing.assert_frame_equal(study.answers(), before)
    omt("agreement", "s.omt", "--model", weak, fails="this very model")
    assert study.code(model).compare(weak).gain_high[1] < 0


def test_a_code_given_with_the_model_in_sight_does_not_outrank_a_blind_one(omt):
    truth = write_table("coded.csv", people=10)
    omt("review", "coded.csv", "--output", "r.xlsx", "--coder", "anna")
    fill("r.xlsx", "blind", truth.get)
    pd.read_csv("coded.csv")[["id", "code"]][:100].to_csv("chef.csv", index=False)
    omt("review", "coded.csv", "--apply", "chef.csv", "--coder", "chef", "--output", "seen.csv")
    blind = measured(omt, "coded.csv", "r.xlsx")["kappa"]
    assert measured(omt, "seen.csv", "r.xlsx")["kappa"] == blind < 0.9
