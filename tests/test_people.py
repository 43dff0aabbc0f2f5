"""Who counts, who is erased, and what the variables mean."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import fill, read_csv
from omt import OmtError, Study
from omt.files.variables import read_number
from simulated import Lab
from studies import export, human_codes, saved, text


def test_test_runs_footers_and_few_answers_are_excluded_marked_and_never_sampled(omt):
    frame = export([*range(1, 7), "Summe"], MODE=["debug", *["interview"] * 5, ""])
    frame.iloc[1, 2:6] = "weiß nicht"  # 3 of 5 are left
    frame.iloc[2, 2:4] = ""  # 4 of 5
    frame.iloc[6, 2:] = ""
    study = Study.read(frame).save("s.omt")
    assert list(study.people()["reason"]) == ["test_run", "few_answers", *[""] * 4, "footer"]
    assert study.review("r.xlsx", sample=100)["blind"] == 19
    fill("r.xlsx", "blind", lambda id: "A1")
    study.apply("r.xlsx")
    assert list(study.scores()["excluded"]) == list(study.people()["reason"])
    assert len(study.answers()) == 35 and set(study.estimate()["answers"]) == {19}
    omt("people", "s.omt", "--min-answered", 0.5)
    assert "| 2 " in omt("people", "s.omt").out and study.people()["status"][1] == "included"


def test_exclusions_are_undone_and_survive_a_table(omt):
    study = saved("s.omt")
    omt("people", "s.omt", "--exclude", "p1", fails="needs a reason")
    omt("people", "s.omt", "--exclude", "p1,p7", "--reason", "x", fails="no participant p7")
    omt("people", "s.omt", "--exclude", "P1", "--reason", "zu schnell")
    study.add(export(["p1", "p2"], wave="2"), wave="post")
    assert list(study.people()["reason"][:3]) == ["zu schnell", "zu schnell", ""]
    study.export("t.csv", "answers")
    assert Study.open("t.csv").people().equals(study.people())
    assert set(study.include("p1").people()["status"]) == {"included"}
    assert len(human_codes(study)) == 3


def test_people_who_say_nothing_do_not_raise_alpha():
    generator = np.random.default_rng(0)
    rows = [
        (person, picture, *(("weiß nicht", "0") if person < 9 else (text(person, picture), code)))
        for person in range(39)
        for picture, code in enumerate(generator.choice(["A1", "M1"], 15, p=[0.7, 0.3]))
    ]
    study = Study.read(pd.DataFrame(rows, columns=["participant", "picture", "text", "code"]))
    assert study.reliability().query("measure == 'alpha'")["value"].max() < 0.4


def test_a_removed_person_leaves_no_trace_in_the_file_or_its_backups(omt):
    people = ["Zeisig", "p2", "p3"]
    study = saved("s.omt", people, ort=["Buxtehude", "Ulm", "Ulm"])
    mended = export(people)
    mended.loc[0, "OM01_01"] += "x"
    study.add(mended).review("r.xlsx", sample=15, coder="ben")
    study.copy().save("s.omt", overwrite=True)
    shown = omt("people", "s.omt", "--remove", "zeisig").err
    assert "5 answers and 2 human codes" in shown and "s.omt.backup-1" in shown
    for path in ("s.omt", "s.omt.backup-1"):
        traces = ("Zeisig", "Buxtehude", *(text("Zeisig", "", n, 1) for n in range(1, 6)))
        assert [trace for trace in traces if trace.encode() in Path(path).read_bytes()] == []
        assert human_codes(Study.open(path)) == {"p2_1": "M3"}
    fill("r.xlsx", "blind", lambda id: "M3")
    assert "removed people: 5" in omt("review", "s.omt", "--apply", "r.xlsx").err
    assert len(study.add(export(people)).people()) == 2 and len(study.samples()) == 1
    assert len(study.include("Zeisig").add(export(people)).people()) == 3


def test_a_sample_stays_valid_without_those_who_left(tmp_path):
    lab = Lab(tmp_path / "t.csv")
    lab.sample(300)
    lab.study.remove(["p1", "p2"]).exclude(["p3"], reason="x")
    rate = lab.study.estimate().query("quantity == 'rate' and code == 'M'").iloc[0]
    true = lab.rate(where=lambda name: name.split("_")[0] not in ("p1", "p2", "p3"))
    assert (rate.status, rate.answers) == ("corrected", 57 * 15) and rate.low < true < rate.high


def with_variable(cells):
    rows = [(person, 1, "A1", cell) for person, cell in enumerate(cells)]
    return Study.read(pd.DataFrame(rows, columns=["participant", "picture", "code", "x"]), keep="x")


SEVEN, AGES = [*"1234567"], ["19", "23", "25", "31", "44", "58"]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        ([*SEVEN, "99", "99"], "number", [*range(1, 8), None, None]),
        (["-3", "-1", "0", "2", "3", "-9"], "number", [-3, -1, 0, 2, 3, None]),
        (["-1", "0", "1"], "groups", [-1, 0, 1]),
        ([*SEVEN, "-1"], "number", [*range(1, 8), None]),
        ([*AGES, "k.A.", "-9", "-77"], "number", [*map(int, AGES), None, None, None]),
        ([",53", "+1", "1,5", "2", "-,2"], "number", [0.53, 1, 1.5, 2, -0.2]),
        (["1.100,5", "600", "2.900", "7", "80"], "number", [1100.5, 600, 2900, 7, 80]),
        (["1.125", "0.375", "2.5", "3", "4"], "number", [1.125, 0.375, 2.5, 3, 4]),
        (["1", "1.0", "2"], "groups", [1, 1, 2]),
        (["w", "W", "w", "m", "NA"], "groups", ["w", "w", "w", "m", None]),
        (["01000", "20095"], "groups", ["01000", "20095"]),
        (["18-25", "26-35", "<18", "40"], "groups", ["18-25", "26-35", "<18", "40"]),
    ],
)
def test_what_cells_mean_is_proposed_and_holds_in_spss(cells, kind, values, tmp_path):
    study = with_variable(cells)
    assert study.variables()["kind"][0] == kind
    study.export(tmp_path / "p.sav")
    found = pyreadstat.read_sav(tmp_path / "p.sav")[0]["x"]
    assert [None if pd.isna(value) or value == "" else value for value in found] == values


@pytest.mark.parametrize(
    ("cells", "answer", "last"),
    [
        (["0", "1", "2", "3", "-1"], "--missing=", -1),
        (["0", "1", "2", "3", "-1"], "--missing=-1", None),
        ([*AGES, "99"], "--missing=99", None),
        ([*AGES, "20-25"], "--missing=20-25", None),
        ([*AGES, "25 Jahre"], "--missing=25 Jahre", None),
        (["600", "700", "850", "990", "1.100"], "--decimal=,", 1100),
    ],
)
def test_a_value_that_could_change_a_result_is_put_to_the_user(cells, answer, last, omt):
    study = with_variable(cells).save("s.omt")
    omt("estimate", "s.omt", "--against", "x", fails="omt variables STUDY 'x'")
    omt("score", "s.omt", "--output", "p.csv", fails="omt variables")
    assert "omt variables" in omt("estimate", "s.omt").out and "slope" not in set(
        study.estimate().quantity
    )
    omt("variables", "s.omt", "x", answer)
    omt("score", "s.omt", "--output", "p.csv")
    assert read_csv(Path("p.csv"))[-1]["x"] == ("" if last is None else str(last))


@pytest.mark.parametrize(
    ("groups", "reference"),
    [
        (["Coaching", "Wartekontrollgruppe"], "Wartekontrollgruppe"),
        (["keine Kontrolle", "Kontrolle"], "Kontrolle"),
        (["ja", "nein"], "nein"),
        (["Erfolg", "Kontrollverlust"], "Erfolg"),
        (["active", "waitlist control"], "waitlist control"),
        (["EG", "KG"], "KG"),
    ],
)
def test_the_reference_group_is_proposed_and_can_be_changed(groups, reference):
    study = with_variable(groups * 4)
    assert set(study.estimate(by="x").query("quantity == 'difference'")["reference"]) == {reference}
    (other,) = set(groups) - {reference}
    found = study.declare("x", reference=other.lower()).estimate(by="x")
    assert set(found.query("quantity == 'difference'")["reference"]) == {other}
    with pytest.raises(OmtError, match="has no group"):
        study.declare("x", reference="keine")


def test_a_tiny_group_is_not_the_reference():
    assert with_variable(["d", *"mw" * 10]).variables()["reference"][0] == "m"


@given(st.integers(-(10**9), 10**9), st.integers(0, 99))
def test_numbers_are_read_as_either_language_writes_them(whole, cents):
    english = f"{whole:,}.{cents:02}"
    german = english.translate(str.maketrans(".,", ",."))
    assert read_number(english, ".") == read_number(german, ",") == float(english.replace(",", ""))


def test_variables_are_joined_by_participant_and_dropped_again(omt):
    study = saved("s.omt", ("001", "002", "003"))
    asked = {"CASE": [7, 8, 9], "VP": [1, 2, 44], "joy": [3.5, -9, 1], "email": "a@example.org"}
    pd.DataFrame(asked).to_csv("q.csv", index=False)
    shown = omt("variables", "s.omt", "--add", "q.csv").err
    for line in ("not in the study: 44", "no values in the file: 003", "named in full: email"):
        assert line in shown
    assert study.scores()["joy"].tolist()[0] == 3.5 and study.scores()["joy"].isna().sum() == 2
    pd.DataFrame({"VP": [1, 1], "joy": [1, 2]}).to_csv("q.csv", index=False)
    omt("variables", "s.omt", "--add", "q.csv", fails="row 3")
    omt("variables", "s.omt", "joy,CASE", "--drop")
    assert study.variables().empty and len(human_codes(study)) == 3
