"""A model's code counts only in a language that it has learnt."""

import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import omt as package
import tiny
from conftest import fill
from omt import Study, load
from omt.inference.model.portability import editing

ENGLISH = "she wants to lead the others and feels strong"


@pytest.fixture
def export():
    """Six people with three answers each. Person 0 wrote one in English."""
    texts = ["sie ist froh Freundin", "er ist Chef nervös", "sie ist stolz Prüfung"]
    rows = [
        {"participant": f"p{person}", "picture": picture, "text": text + " und" * person}
        for person in range(6)
        for picture, text in enumerate(texts, 1)
    ]
    rows[1]["text"] = ENGLISH
    return pd.DataFrame(rows)


def test_the_writer_has_no_scores_until_a_human_codes_the_answer(export, model, tmp_path):
    study = Study.read(export).code(model)
    answer = study.answers().iloc[1]
    assert (answer.flag, answer.code, answer.source) == ("not_german", "", "")
    assert pd.isna(answer.confidence) and pd.isna(answer.p_M4)
    scores = study.scores(residuals=True)
    assert scores.loc[0, ["A", "M", "expected_M", "share_A", "residual_A"]].isna().all()
    assert "not_german" in scores.flag[0] and "not_german" not in scores.flag[1]
    assert list(scores.M[1:]) == [1] * 5 and scores.residual_A[1:].notna().all()
    assert any("did not learn: 1." in warning for warning in study.warnings)
    assert "no code to 1 answer identified" in study.methods()
    assert "missing for 1 person" in study.methods()
    study.report(tmp_path / "report.html", language="de")
    assert "nicht gelernt" in (tmp_path / "report.html").read_text("utf-8")

    assert study.review(tmp_path / "r.xlsx", sample=0, below=0)["doubtful"] == 1
    fill(tmp_path / "r.xlsx", "doubtful", lambda _: "M2")
    study.apply(tmp_path / "r.xlsx")
    assert (study.scores().M[0], study.scores().A[0]) == (1, 1)
    assert pd.isna(study.scores(source="model").A[0])
    assert "humans coded 1 of them" in study.methods() and "missing for" not in study.methods()
    study.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert '<td>words</td><td class="number">5</td>' in page and "did not learn: 1." in page


def test_a_table_of_the_answers_gives_the_same_scores(export, model, tmp_path):
    study = Study.read(export).code(model)
    study.export(tmp_path / "answers.csv", "answers")
    assert Study.open(tmp_path / "answers.csv").scores().equals(study.scores())


def test_a_code_that_an_earlier_release_wrote_is_kept_but_does_not_count(export, model, tmp_path):
    table = Study.read(export).code(model).answers()
    table.iloc[1, table.columns.get_loc("motive") :] = table.iloc[
        4, table.columns.get_loc("motive") :
    ]
    table.loc[1, "flag"] = "not_german"
    study = Study.read(table).save(tmp_path / "s.omt")
    assert pd.isna(study.scores().M[0]) and study.scores().M[1] == 1
    with closing(sqlite3.connect(tmp_path / "s.omt")) as file:
        assert file.execute("SELECT code FROM predictions WHERE answer = 2").fetchall() == [("M4",)]


def test_a_multilingual_model_codes_it_and_the_methods_say_so(export, model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "m")
    with editing(folder / "config.json") as config:
        config["languages"] = ["de", "en"]
    study = Study.read(Study.read(export).code(model).answers()).code(folder)
    assert study.answers().flag[1] == "other_language" and study.answers().code[1]
    assert study.scores().M.notna().all()
    assert "also coded 1 answer identified as not German" in study.methods()
    assert load(folder).predict("она хочет выиграть гонку")[0].code == ""


def test_a_model_learns_the_languages_of_its_answers_and_its_exports_keep_them(omt, model):
    assert load(model).predict(ENGLISH)[0].code == ""
    assert load(model).predict(ENGLISH, any_language=True)[0].code
    rows = [row._replace(text=f"{ENGLISH} {row.label}") for row in tiny.rows(7)]
    package.train(
        pd.DataFrame(rows).rename(columns={"group": "participant"}).iloc[:, :4],
        "m",
        encoder=model,
        epochs=1,
    )
    omt("export", "--model", "m", "--format", "stock", "--output", "twin")
    for folder in ("m", "twin"):
        assert load(folder).about.languages == ("de", "en")
        assert load(folder).predict(ENGLISH)[0].code


def test_a_sample_with_foreign_answers_is_complete_once_humans_have_coded_it(
    export, model, tmp_path
):
    export.loc[:5, "text"] = [f"{ENGLISH} {n}" for n in range(6)]
    study = Study.read(export).code(model)
    study.review(tmp_path / "r.xlsx", sample=12)
    drawn = fill(tmp_path / "r.xlsx", "blind", lambda key: "A1" if key.endswith("1") else "M4")
    study.apply(tmp_path / "r.xlsx")
    german = sum(not key.startswith(("p0", "p1")) for key in drawn)
    found = study.agreement().iloc[0]
    assert (found.basis, found.n) == ("random", german) and german < 12
