"""The tutorial and the API reference run as they are written."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import docx
import pandas as pd
import pyreadstat
import pytest

from conftest import ROOT
from omt import Study, load


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


def filled(path):
    sheets = pd.read_excel(path, None, dtype=str)
    return sheets.get("blind", sheets.get("disputed"))[["id", "text", "code"]].to_numpy()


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
    assert len(by_commands) == 2 * 109 and by_commands["excluded"].notna().sum() == 5
    given = [
        (coder.partition("_")[0], text, code)
        for coder in ("anna", "ben", "cem", "anna_more")
        for id, text, code in filled(f"examples/coaching/{coder}.xlsx")
        if not id.startswith("120_")
    ]
    for way in ("study", "python"):
        with Study.open(f"runs/{way}/coaching.omt") as study:
            texts, codings = study.answers().set_index("id")["text"], study.codings()
            held = [
                (c.coder, c.earlier_text or texts[c.id], c.given_code) for c in codings.itertuples()
            ]
            assert sorted(held) == sorted(given)
    found = names["estimates"].query("quantity == 'change_difference'").iloc[0]
    assert (found.group, found.status, found.low > 0) == ("Coaching", "corrected", True)
    product = names["table"].iloc[-1]
    assert product.status == "corrected" and product.estimate > 0
    for way in ("study", "python"):
        last = docx.Document(f"runs/{way}/table.docx").tables[0].rows[-1]
        assert f"{product.estimate:.2f}" in [cell.text for cell in last.cells]
    done = subprocess.run([sys.executable, "runs/study/osf/reproduce.py"], capture_output=True)
    assert done.stdout.count(b"is reproduced") == 2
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
