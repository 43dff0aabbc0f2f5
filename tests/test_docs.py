"""The tutorial and the API reference run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import pyreadstat
import pytest

from conftest import ROOT
from omt import load


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


@pytest.fixture
def project(omt, starter_model):
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(starter_model, "runs/demo")


def test_the_tutorial_by_commands_and_in_python(omt, project):
    lines = blocks("tutorial.md", "sh").splitlines()
    shown = "".join(omt(*shlex.split(line)[1:]).err for line in lines)
    assert all(
        line in shown for line in blocks("tutorial.md", "text").splitlines() if "..." not in line
    )
    names = {}
    exec(blocks("tutorial.md", "python"), names)
    by_commands, in_python = (
        pyreadstat.read_sav(f"runs/{way}/persons.sav")[0] for way in ("study", "python")
    )
    assert by_commands.equals(in_python)
    assert list(by_commands.groupby(["Gruppe", "wave"]).size()) == [15] * 4
    codings = names["study"].codings()
    assert list(codings["coder"].unique()) == ["anna", "ben", "cem"]
    assert codings.query("design == 'random'")["id"].nunique() == 200
    assert (names["study"].answers()["source"] == "human").sum() == 200
    found = names["estimates"].query("quantity == 'difference' and wave == '2'").iloc[0]
    assert (found.group, found.status, found.estimate > 0.1) == ("Coaching", "corrected", True)
    assert Path("runs/study/estimates.png").exists()
    report = Path("runs/study/report.html").read_text("utf-8")
    for part in (load("runs/demo").about.hash, "model-written", "not a validated instrument"):
        assert part in report


def test_the_api_examples(project):
    exec(blocks("api.md", "python"), {})
    assert len(pyreadstat.read_sav("runs/api/persons.sav")[0]) == 10


def test_every_link_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in anchors, (page.name, target, anchor)
