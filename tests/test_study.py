import random
import re
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from conftest import read_csv
from omt.scheme import CODES

HUMAN = """participant,picture,text,code
p10,2,Sie will nicht. NICHT jetzt,A1
p10,10,nichts los,0
p10,1,er lernt,L4
p10,3,,
p2,1,ganz allein,A5
p2,2,eins zwei drei vier,A1
p3,1,so,0
"""


def test_scores_of_a_human_coded_table(omt):
    Path("t.csv").write_text(HUMAN)
    omt("score", "t.csv", "--output", "p.csv", "--min-codes", 2, "--residuals", "--wide", "w.csv")
    two, three, ten = people = read_csv(Path("p.csv"))
    assert list(ten)[:26] == ["participant", "A", "L", "M", "F", "0", *CODES[1:]]
    expected = {
        "A": "1",
        "L": "1",
        "0": "1",
        "A1": "1",
        "level_4": "1",
        "expected_A": "1",
        "share_A": "0.5",
    }
    assert (
        ten.items()
        >= {
            **expected,
            "answers": "4",
            "coded": "3",
            "words": "9",
            "nicht": "2",
            "flag": "",
        }.items()
    )
    assert (two["share_A"], three["share_A"], three["flag"]) == ("1", "", "few_codes")
    residuals = [(float(person["residual_A"]), int(person["words"])) for person in people]
    assert sum(r for r, _ in residuals) == pytest.approx(0, abs=1e-3)
    assert sum(r * words for r, words in residuals) == pytest.approx(0, abs=1e-2)
    assert residuals[0][0] > 0.5
    assert Path("w.csv").read_text().splitlines()[::3] == [
        "participant,picture_1,picture_2,picture_3,picture_10",
        "p10,L4,A1,,0",
    ]


def test_without_levels_their_counts_are_unknown_not_zero(omt):
    Path("t.csv").write_text("VP;Motiv\n1;AFF\n1;0\n")
    omt("score", "t.csv", "--output", "p.sav")
    data, meta = pyreadstat.read_sav("p.sav")
    assert (data["A"][0], data["code_0"][0]) == (1, 1)
    assert data[["A1", "level_1", "words"]].isna().all(axis=None)
    assert meta.column_names_to_labels["A"] == "count of A (affiliation)"


@pytest.mark.parametrize(
    "labels",
    [
        {"Motiv": {1: "Leistungsmotiv", 2: "Macht (M)"}, "Ebene": {1: "Ebene 3", 2: "Status"}},
        {"Code": {1: "L3 Bewältigung", 2: "M 2"}},
    ],
)
def test_spss_numbers_mean_what_their_labels_say(labels, omt):
    frame = pd.DataFrame({"VP": [7, 7, 7, 7], **{name: [1, 1, 2, -9] for name in labels}})
    labels = {name: {**own, -9: "kein Wert"} for name, own in labels.items()}
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=labels)
    omt("score", "t.sav", "--output", "p.csv")
    (person,) = read_csv(Path("p.csv"))
    assert [person[name] for name in ("L3", "M2", "A", "coded")] == ["2", "1", "0", "3"]


def test_scoring_says_how_it_formed_people(omt):
    Path("t.csv").write_text("id,vp,bild,code\n1,a,1,A1\n2,a,1,A2\n3,b,1,0\n4,,2,0\n")
    shown = omt("score", "t.csv", "--output", "p.csv").err
    assert "3 people, with 1 to 2 answers each" in shown
    assert re.search("Several rows for one picture.*: a\n.*no participant or id: row5", shown)


def test_a_persons_scores_depend_on_no_one_else_and_no_order(omt, coded):
    omt("score", "coded.csv", "--output", "all.csv")
    header, *lines = Path("coded.csv").read_text().splitlines(keepends=True)
    own = [line for line in lines if ",p3," in line]
    random.Random(0).shuffle(own)
    Path("one.csv").write_text(header + "".join(own))
    omt("score", "one.csv", "--output", "alone.csv")
    (alone,) = read_csv(Path("alone.csv"))
    assert alone in read_csv(Path("all.csv"))
    expected = sum(
        float(row[f"p_M{n}"])
        for row in coded.values()
        if row["participant"] == "p3"
        for n in "12345"
    )
    assert float(alone["expected_M"]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("output", ["c.xlsx", "c.sav", "c.tsv", "c.parquet", "c.jsonl", "c.csv"])
def test_any_answer_table_gives_the_same_scores(output, omt, coded, model, table):
    omt("code", table, "--model", model, "--output", output, "--german-excel")
    omt("score", output, "--output", "ours.csv")
    omt("score", "coded.csv", "--output", "plain.csv")
    assert Path("ours.csv").read_text() == Path("plain.csv").read_text()


def test_a_code_typed_over_in_the_table_counts_as_a_humans(omt):
    header = "participant,code,source,p_A1,p_M2\n"
    Path("t.csv").write_text(header + "1,A1,model,0.2,0.8\n1,M2,model,0.2,0.8\n")
    omt("score", "t.csv", "--output", "p.csv")
    assert read_csv(Path("p.csv"))[0].items() >= {"human_coded": "1", "expected_A1": "1.2"}.items()
    Path("t.csv").write_text(header + "1,A1,model,81.234,0.1\n")
    omt("score", "t.csv", "--output", "p.csv", fails="row 2: '81.234' is not a probability")


def test_the_report_keeps_users_text_as_text(omt, page, tmp_path):
    tag = "<img src=x onerror=document.title=1>"
    Path("t.csv").write_text(
        f"participant,code,flag,model,training_data\n1,A1,<b>,sha256:1,{tag}\n"
    )
    omt("report", "t.csv", "--output", "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator("img, b, script, link").count() == 0
    assert tag in page.inner_text("body")


def test_a_person_without_answers_is_missing_not_zero(omt):
    Path("t.csv").write_text(HUMAN + "p4,1,-,\np4,2,,\n")
    assert "scores are missing: p4" in omt("score", "t.csv", "--output", "p.csv").err
    two, _, four, ten = read_csv(Path("p.csv"))
    scores = ("A", "0", "A1", "expected_A", "per_answer_A", "approach_A", "nicht", "source")
    assert {four[name] for name in scores} == {""} and "no_answers" in four["flag"]
    assert (ten["given"], ten["per_answer_L"], ten["avoidance_L"]) == ("3", "0.3333", "1")
    assert (two["approach_A"], two["avoidance_A"], two["source"]) == ("1", "1", "human")


def test_each_score_names_its_source_and_one_source_can_be_chosen(omt):
    rows = "1,A1,human,M2,0,1\n1,M2,model,M2,0,1\n2,M2,model,M2,0,1\n"
    Path("t.csv").write_text("participant,code,source,model_code,p_A1,p_M2\n" + rows)
    found = {}
    for source in ("final", "model", "human"):
        shown = omt("score", "t.csv", "--output", "p.csv", "--source", source).err
        assert ("other base rates" in shown) == (source == "final")
        found[source] = [(row["M"], row["source"]) for row in read_csv(Path("p.csv"))]
    assert found == {
        "final": [("1", "mixed"), ("1", "model")],
        "model": [("2", "model"), ("1", "model")],
        "human": [("0", "human"), ("", "")],
    }


def test_kept_variables_never_displace_a_score_or_blur_a_person(omt):
    Path("t.csv").write_text("VP,code,A,rt\n1,A1,jung,3\n1,A2,,4\n2,0,alt,5\n")
    shown = omt("score", "t.csv", "--output", "p.csv", "--keep", "A,rt").err
    found = [(row["A"], row["kept_A"], row["rt"]) for row in read_csv(Path("p.csv"))]
    assert found == [("2", "jung", ""), ("0", "alt", "5")] and "vary within a person" in shown
