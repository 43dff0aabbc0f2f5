"""Whose code stands, who was shown what, and what an output may replace."""

import os
import shutil
import stat
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.comments import Comment

from conftest import fill
from omt import OmtError, Study
from simulated import Lab
from studies import export, give, human_codes, saved


@pytest.fixture
def study(omt):
    with saved("s.omt") as found:
        yield found


@pytest.fixture
def lab(omt):
    found = Lab(Path("t.csv"), people=12, pictures=10)
    found.store = found.study.save("s.omt").store
    return found


def test_an_old_workbook_does_not_undo_corrections(study):
    for name in ("read.xlsx", "unread.xlsx"):
        study.review(name, sample=15, coder="ben")
        fill(name, "blind", lambda id: "F1" if id == "p3_1" else None)
    study.apply("read.xlsx")
    give(study, "ben", p3_1="F2")
    for name in ("read.xlsx", "unread.xlsx"):
        study.apply(name)
        assert human_codes(study)["p3_1"] == "F2"
    fill("read.xlsx", "blind", {"p3_1": "F1", "p3_2": "0"}.get)  # saved again, with one more
    study.apply("read.xlsx")
    assert (human_codes(study)["p3_1"], human_codes(study)["p3_2"]) == ("F2", "0")
    for code in ("F3", "F1"):  # she changes her mind, and back
        fill("read.xlsx", "blind", {"p3_1": code}.get)
        study.apply("read.xlsx")
        assert human_codes(study)["p3_1"] == code


def test_the_last_import_stands_and_a_name_is_one_coder(omt):
    for coder, code in (("anna", "A1"), ("Anna", "M2"), ("ANNA", "A1")):
        Path("t.csv").write_text(f"id,text,code\n1,sie lacht laut,{code}\n")
        omt("code", "t.csv", "--coder", coder, "--output", "s.omt")
        assert human_codes(Study.open("s.omt")) == {"1": code}
    assert list(Study.open("s.omt").coders()["coder"]) == ["anna"]


def test_a_second_nameless_table_replaces_nothing(omt, study):
    for name, code in (("a.csv", "A1"), ("b.csv", "A2")):
        Path(name).write_text(f"id,code\np3_1,{code}\np3_2,0\n")
    omt("review", "s.omt", "--apply", "a.csv")
    omt("review", "s.omt", "--apply", "b.csv", fails="--coder NAME")
    assert human_codes(study)["p3_1"] == "A1"
    omt("review", "s.omt", "--apply", "b.csv", "--coder", "human")
    assert human_codes(study)["p3_1"] == "A2"


@pytest.mark.parametrize("name", ["log.csv", "log.xlsx"])
def test_the_table_of_codings_restores_coders_samples_and_estimates(name, omt, lab):
    fresh = lab.study.copy().save("fresh.omt")
    for coder, size in (("anna", 40), ("anna", 60), ("ben", 60)):
        lab.study.review("r.xlsx", sample=size, coder=coder, below=0.3, overwrite=True)
        fill(
            "r.xlsx",
            "blind",
            lambda id, coder=coder: "0" if coder + id[-1] == "ben1" else lab.truth[id],
        )
        fill("r.xlsx", "doubtful", lab.truth.get)
        lab.study.apply("r.xlsx")
    omt("score", "s.omt", "--output", "p.csv", "--codings", name)
    for target in ("fresh.omt", "fresh.omt", "s.omt"):
        omt("review", target, "--apply", name)
    columns = ["id", "coder", "given_code", "blind", "design", "time"]
    assert sorted(map(tuple, fresh.codings()[columns].values)) == sorted(
        map(tuple, lab.study.codings()[columns].values)
    )
    pd.testing.assert_frame_equal(fresh.estimate(), lab.study.estimate())


def test_notes_are_kept_under_any_heading_and_from_comments(study):
    study.review("r.xlsx", sample=3, coder="ben")
    fill("r.xlsx", "blind", lambda id: "A1")
    book = openpyxl.load_workbook("r.xlsx")
    page = book["blind"]
    page["D1"], page["D2"], page["E1"], page["E3"] = "Anmerkungen", "unsicher", "Frage an Eva", "A?"
    page["C4"].comment = Comment("eher M?", "Ben")
    book.save("r.xlsx")
    assert book.active.title == "blind" and study.apply("r.xlsx") == 3
    assert list(study.codings()["note"][3:]) == ["unsicher", "A?", "eher M?"]


def test_coders_are_renamed_and_merged_and_a_decision_is_reopened(omt, lab):
    study, one = lab.study, {"p0__1": "A1"}
    give(study, "anna", **one)
    give(study, "ben", p0__1="L2")
    disputed = study.answers().iloc[0]
    assert (disputed.code, disputed.source, disputed.flag) == ("", "", "disputed")
    study.apply(pd.DataFrame({"id": list(one), "code": "F1"}), coder="cem", adjudicate=True)
    assert human_codes(study) == {"p0__1": "F1"}
    omt("coders", "s.omt", "--reopen", "p0__1")
    omt("coders", "s.omt", "--reopen", "p0__1", fails="nothing to reopen")
    omt("coders", "s.omt", "--rename", "ben=Anna", fails="--merge")
    omt("coders", "s.omt", "--rename", "ben=Bea")
    assert human_codes(study) == {} and "Bea" in omt("coders", "s.omt").out
    assert "newer one counts" in omt("coders", "s.omt", "--merge", "bea=anna").err
    assert human_codes(study) == {"p0__1": "L2"} and len(study.codings()) == 4


def test_blind_follows_from_what_a_coder_was_shown(omt, lab):
    omt(
        "review",
        "s.omt",
        "--sample",
        0,
        "--suggestions",
        "--below",
        1,
        "--coder",
        "anna",
        "--output",
        "a.xlsx",
    )
    omt("code", "s.omt", "--coder", "ben", "--output", "all.xlsx")
    for coder in ("Anna", "ben", "cem"):
        give(lab.study, coder, p0__1="A1")
    omt("code", "s.omt", "--coder", "cem", "--output", "all.xlsx")  # too late to matter
    log = lab.study.codings()
    assert list(zip(log["blind"], log["sight"], strict=True)) == [
        (0, "seen"),
        (0, "possible"),
        (1, ""),
    ]


def test_a_sample_can_be_discarded_until_someone_codes_in_it(omt, study):
    study.review("a.xlsx", sample=5)
    omt("samples", "s.omt", "--rename", "1=Pilot")
    omt("samples", "s.omt", "--discard", "pilot")
    study.review("b.xlsx", sample=6)
    fill("b.xlsx", "blind", lambda id: "0")
    study.apply("b.xlsx")
    omt("samples", "s.omt", "--discard", 2, fails="so it stays")
    assert list(study.samples()["answers"]) == [6]


def test_a_study_gives_way_only_to_a_study_and_is_backed_up(omt, study):
    shutil.copy("s.omt", "older.omt")
    give(study, "cem", p1_1="A1")
    omt("code", "older.omt", "--output", "s.omt", fails="15 answers and 4 human codes")
    with pytest.raises(OmtError, match="is a study"):
        Study.open("older.omt").save("s.omt")
    export(["x", "y"]).to_csv("other.csv", index=False)
    shown = omt("code", "other.csv", "--output", "s.omt", "--overwrite").err
    assert "4 human codes. That study is kept as s.omt.backup-1" in shown
    assert len(Study.open("s.omt.backup-1").codings()) == 4 and Study.open("s.omt").size == 10


@pytest.mark.parametrize(
    "name", ["s.omt", "copy.tsv", "copy.json", "copy.html", "copy.png", "copy.xlsx"]
)
def test_no_other_output_replaces_a_study_whatever_its_name(name, omt, study, model, table):
    shutil.copy("s.omt", "source.omt")
    before = Path(shutil.copy("source.omt", name)).read_bytes()
    for command in (
        ("evaluate", "--model", model, "--data", table, "--submission"),
        ("code", table, "--check", "--save-layout"),
        ("report", "source.omt", "--output"),
        ("estimate", "source.omt", "--plot"),
        ("score", "source.omt", "--output"),
        ("review", "source.omt", "--output"),
    ):
        omt(*command, name, "--overwrite", fails=name)
    assert Path(name).read_bytes() == before


def test_a_part_of_a_sample_in_a_table_of_format_1_is_no_sample(study):
    old = {"id": ["p3_1", "p3_2"], "coder": "ben", "action": "code", "given_code": "A1"}
    study.apply(pd.DataFrame(old).assign(sample=1, design="random", chance=0.4))
    assert study.samples().empty and list(study.coders()["codes"]) == [3, 2]


def test_a_folder_that_holds_a_study_is_not_replaced(omt, study, model, table):
    shutil.copytree(model, "m")
    shutil.copy("s.omt", "m")
    omt("train", "--data", table, "--encoder", model, "--output", "m", "--overwrite", fails="s.omt")
    omt(
        "export",
        "--format",
        "stock",
        "--model",
        model,
        "--output",
        "m",
        "--overwrite",
        fails="s.omt",
    )
    assert Path("m/s.omt").exists()


def test_an_edited_file_is_not_replaced_unasked(omt, study):
    score, report = (
        ("score", "s.omt", "--output", "p.csv"),
        ("report", "s.omt", "--output", "r.html"),
    )
    for _ in range(2):
        assert "edited" not in omt(*score).err + omt(*report).err
    edited = {
        name: Path(name).read_text().replace("e", "E", 9)
        for name in ("p_read.R", "p_codebook.csv", "r.html")
    }
    for name, content in edited.items():
        Path(name).write_text(content)
    assert omt(*score).err.count("has been edited") == 2
    omt(*report, fails="has been edited")
    assert {name: Path(name).read_text() for name in edited} == edited
    Path("p.csv").write_text(Path("p.csv").read_text() + "mine\n")
    Path("q.csv").write_text("VP,joy\np1,3\n")
    omt(*score, fails="--overwrite")
    omt("score", "s.omt", "--output", "q.csv", fails="omt did not write it")
    omt(*score, "--overwrite")
    assert Path("p_read.R").read_text() != edited["p_read.R"]


@pytest.mark.skipif(os.name != "posix", reason="Windows has other rights")
def test_a_study_is_private_and_a_replaced_file_keeps_its_mode(omt, study):
    def mode(name):
        return stat.S_IMODE(Path(name).stat().st_mode)

    assert mode("s.omt") == 0o600
    omt("score", "s.omt", "--output", "p.csv")
    for name in ("p.csv", "s.omt"):
        Path(name).chmod(0o640)
    omt("score", "s.omt", "--output", "p.csv")
    study.copy().save("s.omt", overwrite=True)
    assert (mode("p.csv"), mode("s.omt"), mode("s.omt.backup-1")) == (0o640, 0o640, 0o600)


def test_an_old_sqlite_is_named(omt, study, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 22, 0))
    omt("people", "s.omt", fails="studies need 3.31 or later")
