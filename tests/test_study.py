import json
import random
import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pyreadstat
import pytest
from sklearn.metrics import cohen_kappa_score

import tiny
from conftest import ROOT, read_csv
from omt import load
from omt.codes import CODES

HUMAN = """participant,picture,text,code
p10,2,Sie will nicht. NICHT jetzt,A1
p10,10,nichts los,0
p10,1,er lernt,L4
p10,3,,
p2,1,ganz allein,A5
p2,2,eins zwei drei vier,A1
p3,1,so,0
"""


def fill(path, sheet, choose):
    """Type a code into each row of a review sheet, then reverse the rows, as sorting might."""
    book = openpyxl.load_workbook(path)
    rows = [list(row) for row in book[sheet].values][1:]
    for number, row in enumerate(reversed(rows), 2):
        row[2] = choose(row[0])
        for column, value in enumerate(row, 1):
            book[sheet].cell(number, column).value = value
    book.save(path)
    return {row[0]: row[2] for row in rows if row[2]}


@pytest.fixture
def coded(omt, model, table, tmp_path):
    omt("code", table, "--model", model, "--output", "coded.csv")
    return {row["id"]: row for row in read_csv(tmp_path / "coded.csv")}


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


def test_review_round_trip_agreement_and_further_training(omt, coded, model):
    omt("review", "coded.csv", "--output", "r.xlsx", "--below", 1, "--sample", 60)
    book = openpyxl.load_workbook("r.xlsx")
    assert next(book["blind"].values) == ("id", "text", "code")
    assert book["blind"].data_validations.dataValidation[0].formula1 == f'"{",".join(CODES)}"'
    confidences = [row[4] for row in book["doubtful"].values][1:]
    assert confidences == sorted(confidences) and len(confidences) == 441 - 60
    omt(
        "review",
        "coded.csv",
        "--apply",
        "r.xlsx",
        "--output",
        "x.csv",
        fails="nothing in its column 'code'",
    )
    generator = random.Random(0)
    blind = fill("r.xlsx", "blind", lambda id: generator.choice([coded[id]["code"]] * 3 + ["A1"]))
    doubtful = fill("r.xlsx", "doubtful", lambda id: "F5" if id.startswith("3-") else None)
    omt("review", "coded.csv", "--output", "r.xlsx", fails="a coder's work")
    omt("review", "coded.csv", "--apply", "r.xlsx", "--output", "fixed.csv")
    human = blind | doubtful
    fixed = read_csv(Path("fixed.csv"))
    assert [row["id"] for row in fixed] == list(coded)
    for row in fixed:
        original = coded[row["id"]]["code"]
        assert (row["code"], row["model_code"]) == (human.get(row["id"], original), original)
        assert (row["motive"], row["source"]) == (
            row["code"][0],
            "human" if row["id"] in human else "model",
        )
    expected = cohen_kappa_score([coded[id]["code"] for id in blind], list(blind.values()))
    for table in ("coded.csv", "fixed.csv"):
        result = json.loads(omt("agreement", table, "r.xlsx", "--json").out)
        assert (result["n"], result["kappa"]) == (60, pytest.approx(expected))
    omt("score", "fixed.csv", "--output", "p.csv")
    person = next(row for row in read_csv(Path("p.csv")) if row["participant"] == "p3")
    assert person["human_coded"] == "21" and person["F5"] == person["expected_F5"]
    command = (
        "train",
        "--data",
        "fixed.csv",
        "--encoder",
        model,
        "--epochs",
        1,
        "--overwrite",
        "--output",
        "m",
    )
    assert "a model's own" in omt(*command).err
    assert "model-labelled" in load("m").about.training_data
    omt(*command, "--human-only")
    assert sum(load("m").about.provenance["data"]["rows"].values()) == len(human)


def test_whole_people_can_be_sampled(omt, coded):
    omt("review", "coded.csv", "--output", "r.xlsx", "--sample-people", 3)
    blind = fill("r.xlsx", "blind", lambda id: coded[id]["code"])
    assert (len(blind), len({coded[id]["participant"] for id in blind})) == (63, 3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nobody,sie,A1", "not in coded.csv"),
        ("0-A1,ein anderer Text,A1", "another text"),
        ("0-A1,sie,A7", "'A7' is unknown"),
    ],
)
def test_a_review_that_does_not_fit_is_refused(line, message, omt, coded):
    Path("r.csv").write_text(f"id,text,code\n{line}\n")
    assert (
        "r.csv, row 2"
        in omt("review", "coded.csv", "--apply", "r.csv", "--output", "x.csv", fails=message).err
    )


def test_a_code_typed_over_in_the_table_counts_as_a_humans(omt):
    header = "participant,code,source,p_A1,p_M2\n"
    Path("t.csv").write_text(header + "1,A1,model,0.2,0.8\n1,M2,model,0.2,0.8\n")
    omt("score", "t.csv", "--output", "p.csv")
    assert read_csv(Path("p.csv"))[0].items() >= {"human_coded": "1", "expected_A1": "1.2"}.items()
    Path("t.csv").write_text(header + "1,A1,model,81.234,0.1\n")
    omt("score", "t.csv", "--output", "p.csv", fails="row 2: '81.234' is not a probability")


def test_two_humans_are_matched_by_id_not_position(omt, tmp_path):
    generator = random.Random(1)
    first = [row._replace(label=generator.choice(CODES)) for row in tiny.rows(8)]
    second = [row._replace(label=generator.choice([row.label] * 4 + ["M1"])) for row in first]
    tiny.write_rows(tmp_path / "a.csv", first)
    tiny.write_rows(tmp_path / "b.csv", second[::-1])
    result = json.loads(omt("agreement", "a.csv", "b.csv", "--json").out)
    for name, part in (("motive_kappa", 0), ("level_kappa", -1)):
        assert result[name] == pytest.approx(
            cohen_kappa_score(*([r.label[part] for r in side] for side in (first, second)))
        )
        assert result["intervals"][name][0] < result[name] < result["intervals"][name][1]
    assert (result["people"], list(result["icc"])) == (8, list("ALMF"))
    assert "person-level ICC, M" in omt("agreement", "a.csv", "b.csv").out


def test_the_report_keeps_users_text_as_text(omt, page, tmp_path):
    tag = "<img src=x onerror=document.title=1>"
    Path("t.csv").write_text(
        f"participant,code,flag,model,training_data\n1,A1,<b>,sha256:1,{tag}\n"
    )
    omt("report", "t.csv", "--output", "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator("img, b, script, link").count() == 0
    assert tag in page.inner_text("body")


def test_the_tutorial_runs_as_written(omt, starter_model, tmp_path):
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(starter_model, "runs/demo")
    commands = re.findall(
        r"^omt (.*)$", (ROOT / "docs" / "tutorial.md").read_text("utf-8"), re.MULTILINE
    )
    assert {command.split()[0] for command in commands} >= {"code", "review", "score", "report"}
    for command in commands:
        if "--apply" in command:
            fill("runs/study/review.xlsx", "blind", lambda id: CODES[len(id) + int(id[-1])])
        omt(*shlex.split(command))
    assert openpyxl.load_workbook("runs/study/persons.xlsx").active.max_row == 13
    report = Path("runs/study/report.html").read_text("utf-8")
    for part in (
        load(starter_model).about.hash,
        "model-written",
        "not a validated instrument",
        "kappa, code",
        "not_german",
        "Limits of use",
    ):
        assert part in report
