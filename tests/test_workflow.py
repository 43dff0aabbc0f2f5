"""From an export to a person table through a study, by commands and in Python."""

import subprocess
import sys
from pathlib import Path
from threading import Event

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from conftest import fill, read_csv
from omt import OmtError, Study, load
from omt.study import coding

TEXTS = ["Freundin sie froh", "er Chef nervös", "Prüfung sehr stolz"]


def export(people=range(1, 7)):
    return pd.DataFrame(
        {
            "VP": person,
            "Welle": wave,
            "group": 1 + person % 2,
            "email": f"p{person}@example.org",
            **{
                f"OM0{picture}_0{question}": cell
                for picture, text in enumerate(TEXTS, 1)
                for question, cell in enumerate((text + " sie" * person, "heute" + " er" * wave), 1)
            },
        }
        for person in people
        for wave in (1, 2)
    )


COLUMNS = ("--answers", "OM*", "--per-picture", 2)
OPTIONS = (*COLUMNS, "--wave-column", "Welle", "--keep", "group")


@pytest.fixture
def study(omt, model):
    """s.omt, coded from export.sav."""
    pyreadstat.write_sav(
        export(),
        "export.sav",
        column_labels={"group": "Bedingung"},
        variable_value_labels={"group": {1: "Kontrolle", 2: "Coaching"}},
    )
    omt("code", "export.sav", "--model", model, "--output", "s.omt", *OPTIONS)
    with Study.open("s.omt") as opened:
        yield opened


def test_waves_and_variables_reach_spss_with_their_labels(omt, study):
    omt("score", "s.omt", "--output", "p.sav", "--wide", "w.sav")
    omt("code", "s.omt", "--output", "a.sav")
    omt("score", "a.sav", "--output", "again.sav")
    for name, size in {"p.sav": 12, "w.sav": 12, "a.sav": 36, "again.sav": 12}.items():
        data, meta = pyreadstat.read_sav(name)
        assert len(data) == size and "email" not in data
        assert (data["group"] == 1 + data["participant"] % 2).all()
        assert list(data["wave"].unique()) == [1, 2]
        assert meta.column_names_to_labels["group"] == "Bedingung"
        assert meta.variable_value_labels["group"] == {1: "Kontrolle", 2: "Coaching"}
    assert b"example.org" not in Path("s.omt").read_bytes()
    codebook = {row["column"]: row for row in read_csv(Path("p_codebook.csv"))}
    assert list(codebook) == list(study.scores().columns)
    assert codebook["group"]["values"] == "1 = Kontrolle | 2 = Coaching"
    assert "haven::read_sav" in Path("p_read.R").read_text()
    script = Path("p_read.R").read_text() + "t.test(L ~ group, omt)\n"
    Path("p_read.R").write_text(script)
    for _ in range(2):
        omt("score", "s.omt", "--output", "p.sav", "--wide", "w.sav", "--codings", "c.csv")
    assert Path("p_read.R").read_text() == script
    omt("score", "s.omt", "--output", "p.sav", "--keep", "age", fails="no variable 'age'")


def test_a_study_a_table_and_python_give_the_same_scores(omt, study, model):
    omt("code", "export.sav", "--model", model, "--output", "coded.csv", *OPTIONS)
    omt("score", "coded.csv", "--output", "table.csv")
    omt("score", "s.omt", "--output", "study.csv")
    python = Study.read(
        export(), answers="OM*", per_picture=2, wave_column="Welle", keep=["group"]
    ).code(model)
    python.export("python.csv")
    assert len({Path(f"{name}.csv").read_text() for name in ("table", "study", "python")}) == 1
    assert list(python.scores().columns) == list(read_csv(Path("study.csv"))[0])
    assert Study.read(python.answers()).scores().equals(python.scores())
    with pytest.raises(OmtError, match="'Welle' is a column"):
        Study.read(export(), wave="Welle")
    with pytest.raises(OmtError, match="'waves' is unknown"):
        Study.read(export(), waves="Welle")


def two_coders(omt, source):
    """Anna and Ben code one sample, and disagree on the pictures 1. Returns Anna's codes."""
    for coder in ("anna", "ben"):
        omt("review", source, "--output", f"{coder}.xlsx", "--sample", 18, "--coder", coder)
    fill("ben.xlsx", "blind", lambda id: "F2" if id.endswith("_1") else "F1")
    return fill("anna.xlsx", "blind", lambda id: "F1")


def test_two_coders_and_an_adjudicator(omt, study):
    sample = two_coders(omt, "s.omt")
    disputed = {id for id in sample if id.endswith("_1")}
    for name in ("anna", "ben", "ben"):
        omt("review", "s.omt", "--apply", f"{name}.xlsx")
    log = study.codings()
    assert (len(log), set(log["design"]), set(log["chance"])) == (36, {"random"}, {0.5})
    assert log["blind"].all() and pd.to_datetime(log["time"]).notna().all()
    answers = study.answers().set_index("id")
    assert set(answers.index[answers["source"] == "human"]) == sample.keys() - disputed
    assert f"disagree on {len(disputed)} answers" in omt("score", "s.omt", "--output", "p.csv").err
    omt("review", "s.omt", "--adjudicate", "--output", "cem.xlsx", "--coder", "cem")
    assert openpyxl.load_workbook("cem.xlsx")["disputed"]["D2"].value == "anna: F1, ben: F2"
    assert fill("cem.xlsx", "disputed", lambda id: "F3").keys() == disputed
    omt("review", "s.omt", "--apply", "cem.xlsx", "--output", "final.csv")
    settled = study.answers().set_index("id").loc[sorted(disputed)]
    columns = ["code", "coded_by", "code_by_anna", "code_by_ben"]
    assert {tuple(row) for row in settled[columns].values} == {("F3", "cem", "F1", "F2")}
    assert Study.open("final.csv").scores().equals(study.scores())


def test_two_coders_survive_in_tables_too(omt, study):
    omt("code", "s.omt", "--output", "t0.csv")
    two_coders(omt, "t0.csv")
    for step, name in enumerate(("anna", "ben")):
        omt("review", f"t{step}.csv", "--apply", f"{name}.xlsx", "--output", f"t{step + 1}.csv")
        study.apply(f"{name}.xlsx")
    assert Study.open("t2.csv").answers().equals(study.answers())


def test_late_participants_and_another_model_keep_human_codes(omt, study, model, untrained):
    other = untrained()
    sample = two_coders(omt, "s.omt")
    study.apply("anna.xlsx")
    export(range(8, 0, -1)).to_csv("all.csv", index=False)
    export([9]).to_csv("late.csv", index=False)
    shown = omt("code", "all.csv", "--model", model, "--output", "s.omt", *OPTIONS, "--overwrite")
    assert "New: 2 people and 12 answers. Known: 6 people" in shown.err
    omt("code", "late.csv", "--output", "s.omt", *OPTIONS)
    assert not study.store.uncoded()
    omt("code", "s.omt", "--model", other)
    answers = study.answers()
    assert set(answers["model"]) == {f"sha256:{load(other).about.hash}"}
    assert set(answers["id"][answers["source"] == "human"]) == sample.keys()
    assert len(study.scores()) == 18


def test_another_study_is_not_mixed_in(omt, study):
    before = Path("s.omt").read_bytes()
    export([9, 8]).replace({"VP": {9: 1, 8: 2}}).to_csv("o.csv")
    omt("code", "o.csv", "--output", "s.omt", *OPTIONS, fails="has another text")
    export([7]).query("Welle == 1").drop(columns="Welle").to_csv("flat.csv", index=False)
    omt("code", "flat.csv", "--output", "s.omt", *COLUMNS, fails="--wave NAME")
    assert Path("s.omt").read_bytes() == before
    omt("code", "o.csv", "--output", "s.omt", *OPTIONS, "--overwrite")
    assert [Study.open(name).size for name in ("s.omt", "s.omt.backup-1")] == [12, 36]


def test_coding_reports_progress_and_resumes_after_a_cancel(study, untrained, monkeypatch):
    other = untrained()
    monkeypatch.setattr(coding, "CHUNK", 10)
    before, cancel, seen = study.answers(), Event(), []

    def progress(done, total):
        seen.append((done, total))
        if done == 20:
            cancel.set()

    study.code(other, progress=progress, cancel=cancel)
    assert study.answers().equals(before)  # never half by one model and half by another
    Study.open("s.omt").code(other, progress=progress)
    assert seen == [(done, 36) for done in (0, 10, 20, 20, 30, 36)]
    assert not set(study.answers()["model"]) & set(before["model"])


def test_the_design_survives_deleted_rows_and_renamed_sheets(omt, study):
    omt("code", "s.omt", "--output", "t.csv")
    omt("review", "t.csv", "--output", "r.xlsx", "--sample", 9, "--below", 1)
    fill("r.xlsx", "blind", lambda id: "A1")
    book = openpyxl.load_workbook("r.xlsx")
    book["blind"].delete_rows(2, 4)
    book["blind"].title = "fertig"
    book.save("r.xlsx")
    assert study.apply("r.xlsx") == 5
    drawn = study.codings()[["design", "chance", "blind"]].drop_duplicates()
    assert drawn.values.tolist() == [["random", 0.25, 0]]  # the table showed the codes
    assert "Only 5 of the blind sample's 9 answers" in study.methods()


@pytest.mark.parametrize(
    ("option", "design"), [({"sample": 12}, "random"), ({"sample_people": 2}, "people")]
)
def test_a_design_is_inferred_where_the_workbook_has_none(option, design, study):
    study.copy().review("r.xlsx", **option)
    fill("r.xlsx", "blind", lambda id: "A1")
    book = openpyxl.load_workbook("r.xlsx")
    del book["design"]
    book.save("r.xlsx")
    study.apply("r.xlsx")
    assert study.codings()[["design", "chance"]].drop_duplicates().values.tolist() == [
        [design, 1 / 3]
    ]


def test_training_on_a_study_spares_its_validation_sample(omt, study, model):
    sample = two_coders(omt, "s.omt")
    study.apply("anna.xlsx")
    train = ("train", "--data", "s.omt", "--human-only", "--encoder", model, "--epochs", 1)
    omt(*train, "--output", "m", fails="which are for validation: 18")
    rest = study.answers().query("id not in @sample", local_dict={"sample": list(sample)})
    study.apply(rest[["id", "code"]])
    omt(*train, "--output", "m")
    assert sum(load("m").about.provenance["data"]["rows"].values()) == 18
    assert '"n": 36' in omt("evaluate", "--model", model, "--data", "s.omt", "--json").out


def test_scoring_and_reviewing_need_no_torch(study):
    script = """import sys, omt.cli.main as cli
for command in ("score s.omt --output p.csv", "review s.omt --output r.xlsx"):
    cli.app(command.split(), standalone_mode=False)
print(*{"torch", "transformers", "sklearn"} & set(sys.modules))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "\n"), done.stderr


def test_of_a_grown_sample_a_coder_gets_the_new_answers(study):
    study.review("first.xlsx", sample=6, coder="anna")
    first = fill("first.xlsx", "blind", lambda id: "A1")
    study.apply("first.xlsx")
    assert study.review("ben.xlsx", sample=18, coder="ben")["blind"] == 18
    assert study.review("more.xlsx", sample=18, coder="anna")["blind"] == 12
    assert not first.keys() & fill("more.xlsx", "blind", lambda id: "A1").keys()
    study.apply("more.xlsx")
    assert len(study.codings()) == 18 and "random sample of 18 answers" in study.methods()
