"""A human's code is never lost, and no other code is called a human's."""

import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from conftest import fill, read_csv
from omt import Study
from omt.scheme import CODES


@pytest.fixture
def coded(omt):
    """coded.csv, as omt code writes it; the model gave each of 12 answers L2."""
    shares = {f"p_{code}": 0.0 for code in CODES} | {"p_L2": 0.4, "p_A1": 0.35, "p_M3": 0.25}
    frame = pd.DataFrame(
        {
            "id": f"00{person}_{n}",
            "participant": f"00{person}",
            "picture": n,
            "text": f"sie denkt an {person} und {n}",
            "motive": "L",
            "level": "2",
            "code": "L2",
            "confidence": 0.4,
            "runner_up": "A1",
            "flag": "",
            "source": "model",
            **shares,
            "model": "sha256:1",
            "training_data": "a table",
            "format_version": 1,
        }
        for person in (7, 8, 9)
        for n in (1, 2, 3, 4)
    )
    frame.to_csv("coded.csv", index=False)
    return frame


@pytest.fixture
def book(omt, coded):
    """r.xlsx, with 4 blind codes A1 and 8 doubtful ones M3."""
    omt("review", "coded.csv", "--output", "r.xlsx", "--sample", 4)
    fill("r.xlsx", "blind", lambda id: "A1")
    fill("r.xlsx", "doubtful", lambda id: "M3")
    return openpyxl.load_workbook("r.xlsx")


def hide(page):
    page.parent.active = 1
    page.sheet_state = "veryHidden"


def rename(page, heading="mein Code"):
    page.title, page["C1"] = "Zweifel", heading


def comment(page):
    page["J3"] = "noch einmal prüfen"


def move(page):
    page.move_range("C2:C9", cols=6)


EDITS = [hide, rename, lambda page: rename(page, None), lambda page: rename(page, "Anna"), comment]


@pytest.mark.parametrize("edit", [*EDITS, move, lambda page: page.delete_cols(4)])
def test_codes_are_applied_and_guarded_wherever_they_stand(edit, omt, book):
    edit(book["doubtful"])
    book.save("r.xlsx")
    omt("review", "coded.csv", "--apply", "r.xlsx", "--output", "final.csv")
    assert sorted(row["code"] for row in read_csv(Path("final.csv"))) == ["A1"] * 4 + ["M3"] * 8
    del book["blind"]
    book.save("only.xlsx")
    omt("score", "coded.csv", "--output", "only.xlsx", fails="human codes")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda page: page.move_range("C4", cols=6), "row 4: 'M3' in column"),
        (lambda page: page.cell(1, 1, "Nummer"), "no column 'id'"),
        (lambda page: page.cell(5, 3, "M33"), "row 5"),
    ],
)
def test_codes_that_cannot_be_placed_stop_all_of_them(edit, message, omt, book):
    omt("code", "coded.csv", "--output", "s.omt")
    edit(book["doubtful"])
    book.save("r.xlsx")
    omt("review", "s.omt", "--apply", "r.xlsx", fails=message)
    assert Study.open("s.omt").codings().empty


def test_comments_become_notes_and_a_key_to_the_codes_is_no_coding(book):
    comment(book["doubtful"])
    for row in (("code", "Bedeutung"), ("A1", "Begegnung"), ("M3", "Selbstbehauptung")):
        (book["Legende"] if "Legende" in book else book.create_sheet("Legende")).append(row)
    book.save("r.xlsx")
    study = Study.open("coded.csv")
    assert study.apply("r.xlsx") == 12
    assert list(filter(None, study.codings()["note"])) == ["noch einmal prüfen"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", b"id,code\n1,A1\n2,L2,ask Ben\n"),
        ("t.csv", b"id,text,Kodierung Anna\n1,sie lacht,A1\n"),
        ("t.csv", b"id,code,code\n1,A1,A2\n"),
        ("t.csv", b"id,1,2,3\n7,ACH,0,AFF\n"),
        ("t.csv", b"participant,picture_1\n7,A1\n"),
        ("t.xlsx", b"PK\x03\x04 a workbook that was cut off"),
        ("t.sav", b"$FL2 cut off"),
    ],
)
def test_the_guard_fails_closed(name, content, omt, coded):
    Path(name).write_bytes(content)
    omt("score", "coded.csv", "--output", name, fails="--overwrite")
    assert Path(name).read_bytes() == content
    omt("score", "coded.csv", "--output", name, "--overwrite")


def test_one_study_does_not_replace_another(omt, book):
    omt("review", "coded.csv", "--apply", "r.xlsx", "--output", "s.omt")
    omt("code", "coded.csv", "--output", "plain.omt")
    omt("code", "plain.omt", "--output", "s.omt", fails="12 answers and 12 human codes")
    for _ in range(2):  # the study has them all
        omt("code", "s.omt", "--output", "final.csv")
    omt("code", "plain.omt", "--output", "final.csv", fails="holds 12 human codes")
    for command, output in (("score", "final.csv"), ("code", "r.xlsx")):
        omt(command, "s.omt", "--output", output, fails="holds 12 human codes")
    corrected = Path("final.csv").read_text().replace(",A,1,A1,", ",A,2,A2,", 1)
    Path("final.csv").write_text(corrected)
    omt("code", "s.omt", "--output", "final.csv", fails="holds 1 human code that")


def scored(omt, frame, *options):
    frame.to_csv("t.csv", index=False)
    shown = omt("score", "t.csv", "--output", "p.csv", *options).err
    person = read_csv(Path("p.csv"))[0]
    return shown, tuple(person[name] for name in ("L2", "expected_L2", "human_coded", "source"))


def test_deleted_columns_are_named_and_make_no_code_human(omt, coded):
    shown, person = scored(omt, coded.iloc[:, :7])
    assert person == ("4", "", "0", "unknown") and "'source' or 'confidence'" in shown
    assert scored(omt, coded.iloc[:, :7], "--coder", "anna")[1] == ("4", "4", "4", "human")
    for lost in ("p_A1", "p_L2", "p_F5"):
        shown, person = scored(omt, coded.drop(columns=lost))
        assert person == ("4", "", "0", "model") and lost in shown
    shown, person = scored(omt, coded.drop(columns=coded.filter(like="p_").columns))
    assert person == ("4", "", "0", "model") and "p_0" in shown
    assert scored(omt, coded.drop(columns=["source", "confidence"]))[1] == (
        "4",
        "1.6",
        "0",
        "model",
    )


def test_a_rare_code_that_the_model_chose_is_not_taken_for_a_humans(omt, coded):
    rare = coded.assign(p_L2=0.35, p_A1=0.4, confidence=0.35)
    assert scored(omt, rare)[1] == ("4", "1.4", "0", "model")
    assert scored(omt, rare.drop(columns="confidence"))[1] == ("4", "", "0", "unknown")
    assert scored(omt, rare.assign(confidence=0.4))[1] == ("4", "4", "4", "human")


def test_ids_match_without_their_zeros_where_the_texts_agree(omt, coded):
    coded.assign(id=[f"{n:03}" for n in range(12)]).to_csv("zeros.csv", index=False)
    human = coded[["text"]].assign(id=range(12), code="A1")
    study = Study.open("zeros.csv")
    assert study.apply(human) == 12 and set(study.answers()["code"]) == {"A1"}
    human.assign(text="anders").to_csv("h.csv", index=False)
    omt("review", "zeros.csv", "--apply", "h.csv", "--output", "x.csv", fails="another text")
    human.drop(columns="text").to_csv("h.csv", index=False)
    assert (
        "no text to check"
        in omt("review", "zeros.csv", "--apply", "h.csv", "--output", "x.csv").err
    )


def test_a_labs_table_by_picture_and_our_own_are_scored(omt, coded):
    Path("lab.csv").write_text("id,1,2,3\n007,ACH,0,AFF\n008,POW,,POW\n")
    omt("code", "lab.csv", "--model", "m", "--output", "s.omt", fails="no column 'text'")
    assert not Path("s.omt").exists()
    omt("score", "lab.csv", "--output", "p.csv", "--wide", "w.csv")
    omt("score", "w.csv", "--output", "again.csv", "--coder", "anna")
    assert [(row["L"], row["M"]) for row in read_csv(Path("p.csv"))] == [("1", "0"), ("0", "2")]
    assert read_csv(Path("again.csv")) == read_csv(Path("p.csv"))
    assert set(Study.open("w.csv").scores()["source"]) == {"unknown"}
    study = Study.open("coded.csv")
    assert study.apply("lab.csv") == 5
    assert list(study.pictures().iloc[0, 1:]) == ["L", "0", "A", "L2"]


def test_a_column_for_each_coder(omt):
    Path("t.csv").write_text("VP,Bild,code_anna,code_ben\n1,1,A1,A1\n1,2,L2,M2\n1,3,,F1\n")
    assert "disagree on 1 answer." in omt("score", "t.csv", "--output", "p.csv").err
    (person,) = read_csv(Path("p.csv"))
    assert [person[name] for name in ("A", "L", "M", "F", "given")] == ["1", "0.5", "0.5", "1", "3"]
    assert "disputed" in person["flag"]


def test_a_table_cut_down_to_our_ids_and_its_code_is_not_a_labs(omt, coded):
    ours, labs = (
        coded[[*first, "picture", "code"]] for first in (["id", "participant"], ["participant"])
    )
    assert scored(omt, ours)[1] == ("4", "", "0", "unknown")
    shown, person = scored(omt, labs)
    assert person == ("4", "4", "4", "human") and "taken for a lab's own table" in shown


@pytest.mark.parametrize(
    "columns",
    [{"Code": ["AB12", "CD34"]}, {"Stufe": [3, 4]}, {"Motiv": [1, 2]}, {"sex": ["m", "f"]}],
)
def test_a_participants_variables_are_not_taken_for_codes(columns):
    texts = {
        f"OM0{p}_0{q}": [f"sie lacht {p} {q}", f"er weint {p} {q}"] for p in "12" for q in "12"
    }
    study = Study.read(pd.DataFrame({"CASE": [1, 2], **columns, **texts}))
    assert list(study.answers()["code"]) == [""] * 4


def test_an_import_keeps_a_labs_codes_and_none_of_its_other_columns():
    lab = pd.DataFrame({"id": [1, 2], "email": "a@example.org", "text": ["sie lacht", "er weint"]})
    lab = lab.assign(motive="A", level=1, code="A1")
    answers = Study.read(lab, coder="anna").answers()
    assert list(answers["coded_by"]) == ["anna"] * 2 and "email" not in answers
    assert list(Study.read(lab, code_columns="").answers()["code"]) == ["", ""]
    wide = pd.DataFrame({"VP": [1], "Bild1": "A1", "Bild2": "L2"})
    assert list(Study.read(wide).scores()["coded"]) == [2]


def test_rows_that_repeat_id_and_text_are_drawn_and_coded_together(omt, coded):
    pd.concat([coded, coded[:1]]).to_csv("twice.csv", index=False)
    study = Study.open("twice.csv")
    assert study.review("r.xlsx", sample=12)["blind"] == 12
    fill("r.xlsx", "blind", lambda id: "A1")
    assert study.apply("r.xlsx") == study.apply(study.answers()) == 13
    assert list(study.codings()["design"]) == ["random"] * 13


@pytest.mark.parametrize(
    "command",
    [
        "review s.omt --output new.xlsx",
        "review s.omt --apply r.xlsx",
        "review coded.csv --apply r.xlsx --output new.omt",
        "code s.omt --output new.xlsx",
    ],
)
def test_a_full_disk_is_explained_and_changes_nothing(command, omt, book):
    resource = pytest.importorskip("resource")
    omt("code", "coded.csv", "--output", "s.omt")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = subprocess.run(
        [sys.executable, "-m", "omt", *command.split()],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "disk" in done.stderr
    assert Study.open("s.omt").codings().empty
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_odd_characters_are_stored():
    texts = ["sie \ud800 lacht", "er\x00 weint", "'); DROP TABLE answers; --"]
    study = Study.read(pd.DataFrame({"id": [1, 2, 3], "text": pd.Series(texts, dtype=object)}))
    assert [text[-2:] for text in study.answers()["text"]] == ["ht", "nt", "--"]


def test_a_second_study_is_compared_through_its_table(omt, book):
    omt("review", "coded.csv", "--apply", "r.xlsx", "--output", "s.omt")
    omt("code", "coded.csv", "--output", "plain.omt")
    omt("agreement", "plain.omt", "s.omt", fails="omt code s.omt --output TABLE")
    omt("code", "s.omt", "--output", "t.csv")
    assert '"n": 12' in omt("agreement", "plain.omt", "t.csv", "--json").out


def test_a_persons_sex_beside_her_motive_is_no_code(coded):
    study = Study.open("coded.csv")
    assert study.apply(coded[["id", "text"]].assign(motive=["A", ""] * 6, sex="m")) == 6
    assert set(study.answers()["code"]) == {"A", "L2"}


def test_a_corrected_copy_keeps_the_users_own_cells(omt, book, coded):
    own = {"Preis": ["1.10", "1,000", "NA"] * 4, "Frage": "warum", "p_value": "2.0"}
    coded.assign(**own).to_csv("own.csv", index=False)
    omt("review", "own.csv", "--apply", "r.xlsx", "--output", "final.csv")
    final = pd.read_csv("final.csv", dtype=str, keep_default_na=False)
    assert final[list(own)].equals(pd.DataFrame(own)) and set(final["source"]) == {"human"}


def test_codes_of_unknown_source_are_compared_and_never_replaced_in_silence(omt, book, coded):
    coded.iloc[:, :7].to_csv("cut.csv", index=False)
    assert '"n": 12' in omt("agreement", "cut.csv", "r.xlsx", "--json").out
    shown = omt("review", "cut.csv", "--apply", "r.xlsx", "--output", "final.csv").err
    assert "give way to other ones: 12" in shown
