"""The commands, the app and the Python API do one job in one way."""

import logging
import re
from contextlib import closing

import pandas as pd
import pytest

import omt as package
from conftest import ROOT
from omt import Study
from omt.app.application import create_app
from omt.app.workspace import Workspace, study_key

CAVEAT = "not a validated instrument"


@pytest.fixture
def study(omt, starter_model, tmp_path):
    export = ROOT / "examples" / "two_waves.csv"
    omt("code", export, "--keep", "Alter", "--model", starter_model, "--output", "s.omt")
    return tmp_path / "s.omt"


def test_no_front_end_looks_into_a_store():
    for folder in ("cli", "app"):
        for path in (ROOT / "omt" / folder).rglob("*.*"):
            if path.suffix in (".py", ".html"):
                assert not re.search(r"\.store\b", path.read_text("utf-8")), path


@pytest.mark.parametrize(
    ("command", "method", "tab"),
    [("estimate", "estimate", "comparisons"), ("score --output p.csv", "scores", "people")],
)
def test_all_three_give_the_same_notes(command, method, tab, omt, study, caplog, monkeypatch):
    name, *options = command.split()
    printed = omt(name, study, *options)
    monkeypatch.setattr(logging.getLogger("omt"), "handlers", [caplog.handler])
    getattr(Study.open(study), method)()
    assert any(CAVEAT in note for note in caplog.messages)
    assert all(note in printed.out + printed.err for note in caplog.messages)
    with closing(Workspace(study.parent)) as workspace:
        client = create_app(workspace).test_client()
        assert CAVEAT in client.get(f"/studies/{study_key(study)}/results/parts/{tab}").text


def test_the_apps_report_names_no_command(omt, study):
    omt("report", study, "--output", "r.html")
    assert "omt review" in study.with_name("r.html").read_text("utf-8")
    with closing(Workspace(study.parent)) as workspace:
        client = create_app(workspace).test_client()
        page = client.get(f"/studies/{study_key(study)}/results/report.html").text
    assert "Draw it under “Human coding”" in page and "omt review" not in page


def test_a_table_and_its_study_give_the_same_training_rows(omt):
    table = pd.DataFrame({"id": range(21), "participant": range(21), "text": "sie lacht"})
    second = ["A1"] * 10 + ["A2"] * 10 + ["M4"]
    table.assign(code_anna="A1", code_ben=second).to_csv("two.csv", index=False)
    omt("code", "two.csv", "--output", "two.omt")
    for source in ("two.csv", "two.omt"):
        codes = [code for part in package.load_dataset(source).values() for code in part["code"]]
        assert sorted(codes) == ["A"] * 10 + ["A1"] * 10
