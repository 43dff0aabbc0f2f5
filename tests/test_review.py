import json
import random
from pathlib import Path

import openpyxl
import pytest
from sklearn.metrics import cohen_kappa_score

import tiny
from conftest import fill, read_csv
from omt import load
from omt.scheme import CODES


@pytest.fixture
def reviewed(omt, coded):
    """r.xlsx and fixed.csv, with the ids of the blind and of the doubtful answers a human coded."""
    omt("review", "coded.csv", "--output", "r.xlsx", "--below", 1, "--sample", 30)
    blind = fill("r.xlsx", "blind", lambda id: coded[id]["code"])
    doubtful = fill("r.xlsx", "doubtful", lambda id: "F5" if id.startswith("3-") else None)
    omt("review", "coded.csv", "--apply", "r.xlsx", "--output", "fixed.csv")
    return set(blind), set(doubtful)


def test_review_round_trip_agreement_and_further_training(omt, coded, model):
    omt("review", "coded.csv", "--output", "r.xlsx", "--below", 1, "--sample", 60, "--suggestions")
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
        fails="no human's code in its column 'code'",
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
    unseen = [id for id in blind if "seen_in_training" not in coded[id]["flag"]]
    expected = cohen_kappa_score([coded[i]["code"] for i in unseen], [blind[i] for i in unseen])
    for table in ("coded.csv", "fixed.csv"):
        result = json.loads(omt("agreement", table, "r.xlsx", "--json").out)
        assert (result["n"], result["kappa"]) == (len(unseen), pytest.approx(expected))
        assert result["seen_in_training"] == 60 - len(unseen) > 40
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
    assert "flatter that model" in omt(*command).err
    assert "model-labelled" in str(load("m").about.training_data)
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


def test_renamed_sheets_are_still_read(omt, reviewed):
    book = openpyxl.load_workbook("r.xlsx")
    book["blind"].title, book["doubtful"].title = "Blind fertig", "unsicher"
    book.create_sheet("leer")
    book.save("renamed.xlsx")
    omt("review", "coded.csv", "--apply", "renamed.xlsx", "--output", "again.csv")
    assert Path("again.csv").read_text() == Path("fixed.csv").read_text()
    result = json.loads(omt("agreement", "r.xlsx", "renamed.xlsx", "--json").out)
    assert (result["n"], result["kappa"], result["blind_sample"]) == (30, 1, True)


def test_a_code_typed_over_the_suggestion_is_reported(omt, coded):
    omt("review", "coded.csv", "--output", "r.xlsx", "--below", 1, "--suggestions")
    fill("r.xlsx", "blind", lambda id: coded[id]["code"])
    book = openpyxl.load_workbook("r.xlsx")
    row = next(row for row in book["doubtful"].iter_rows(min_row=2) if not row[2].value)
    row[3].value = "A1" if row[3].value != "A1" else "A2"
    book.save("r.xlsx")
    shown = omt("review", "coded.csv", "--apply", "r.xlsx", "--output", "x.csv").err
    assert shown.count("'suggested'") == 1 and f"row {row[3].row}: 'suggested'" in shown


def test_human_codes_are_not_overwritten_unasked(omt, reviewed, model, table):
    coding = ("code", table, "--model", model, "--output")
    omt("review", "coded.csv", "--apply", "r.xlsx", "--output", "fixed.csv")  # loses none
    omt(*coding, "coded.csv")
    lines = Path("coded.csv").read_text().splitlines()
    cells = lines[1].split(",")
    cells[lines[0].split(",").index("code")] = "a9"
    Path("typed.csv").write_text("\n".join([lines[0], ",".join(cells), *lines[2:]]))
    Path("one.csv").write_text("id,code\n0-A1,A2\n")
    for target in ("fixed.csv", "r.xlsx", "typed.csv"):
        before = Path(target).read_bytes()
        omt(*coding, target, fails="human codes")
        omt("score", "coded.csv", "--output", target, fails="human codes")
        omt("report", "coded.csv", "--output", target, fails=".html")
        assert Path(target).read_bytes() == before
    omt("review", "coded.csv", "--apply", "one.csv", "--output", "fixed.csv", fails="human codes")
    omt(*coding, "fixed.csv", "--overwrite")
    assert {row["source"] for row in read_csv(Path("fixed.csv"))} == {"model"}


def test_agreement_never_passes_doubtful_answers_off_as_a_sample(omt, reviewed):
    assert "no random sample" not in omt("agreement", "coded.csv", "r.xlsx").out
    assert "no random sample" in omt("agreement", "coded.csv", "fixed.csv").out
    omt("report", "coded.csv", "--human", "fixed.csv", "--output", "r.html")
    page = Path("r.html").read_text("utf-8")
    assert "no random sample" in page and "not drawn at random" in page
    Path("d.csv").write_text("id,code,suggested\n" + "".join(f"{n}-A1,A2,A1\n" for n in range(21)))
    assert "no random sample" in omt("agreement", "coded.csv", "d.csv").out


def test_a_later_sample_is_drawn_from_reviewed_answers_too(omt, reviewed):
    for name in ("coded", "fixed"):
        options = ("--seed", 1, "--below", 1, "--coder", "ben")
        omt("review", f"{name}.csv", "--output", f"{name}.xlsx", *options)
    before, after = (openpyxl.load_workbook(f"{name}.xlsx") for name in ("coded", "fixed"))
    assert list(before["blind"].values) == list(after["blind"].values)
    omt("review", "fixed.csv", "--output", "same.xlsx", "--below", 1)
    again = openpyxl.load_workbook("same.xlsx")["doubtful"]
    assert not {row[0] for row in again.values} & set.union(*reviewed)
