"""The app with other programs: a spreadsheet that a coder uses, and the Hub."""

import os
import shutil
import subprocess
from contextlib import closing

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from app_tools import enter, free_port, press, serving, visit
from app_tools import watched_page as watched_page
from omt import Study, load
from omt.app.application import create_app
from omt.app.workspace import Workspace, study_key
from omt.inference import starter
from test_ready_models import TEXT
from test_ready_models import shipped as shipped

# A job's process imports this file too.
WITH_TINY_STARTER = """
import pathlib
from omt.cli.main import main
from omt.inference import starter

starter.SHIPPED = pathlib.Path({shipped!r})
if __name__ == "__main__":
    main()
"""


def saved_by_libreoffice(path, form):
    soffice = shutil.which("soffice")
    if not soffice and not os.environ.get("CI"):
        pytest.skip("LibreOffice is not installed")
    profile, folder = (path.parent / "profile").as_uri(), path.parent / "saved"
    command = [soffice, f"-env:UserInstallation={profile}", "--headless", "--convert-to", form]
    subprocess.run([*command, "--outdir", folder, path], check=True, capture_output=True)
    return folder / f"{path.stem}.{form}"


@pytest.mark.parametrize("form", ["xlsx", "ods"])
def test_a_workbook_that_libreoffice_saved_keeps_its_codes_and_sample(tmp_path, form):
    texts = ["=sie lacht", "er weint,\n  weil es weh tut", "Größe & <Mut>", "1. Mai", "sie ruht"]
    table = pd.DataFrame({"id": ["007", "1_1", "1e3", "3.10", "9"], "text": texts})
    study = Study.read(table).save(tmp_path / "s.omt")
    with study, closing(Workspace(tmp_path)) as workspace:
        client, url = (
            create_app(workspace).test_client(),
            f"/studies/{study_key(study.path)}/coding",
        )
        client.post(f"{url}/draw/random", data={"size": 5})
        (path := tmp_path / "ben.xlsx").write_bytes(client.get(f"{url}/1/workbook").data)
        book = openpyxl.load_workbook(path)
        rows = list(book["blind"].iter_rows(min_row=2))
        # The formula has a value only once LibreOffice has worked it out.
        for row, typed in zip(rows, ["A1", "m 4", 0, '="L"&2', "f5"], strict=True):
            row[2].value = typed
        book.save(path)
        with saved_by_libreoffice(path, form).open("rb") as saved:
            client.post(f"{url}/apply", data={"file": (saved, f"ben.{form}"), "coder": "Ben"})
        codings = study.codings()
    expected = zip((row[0].value for row in rows), ["A1", "M4", "0", "L2", "F5"], strict=True)
    assert dict(zip(codings["id"], codings["given_code"], strict=True)) == dict(expected)
    assert set(codings["sample"]) == {1} and all(codings["blind"])


def test_the_first_coding_downloads_the_starter_model(page, shipped, tmp_path):
    hub, trained = shipped
    script = tmp_path / "start.py"
    script.write_text(WITH_TINY_STARTER.format(shipped=str(starter.SHIPPED)))
    study = Study.read(pd.DataFrame({"id": [1], "text": [TEXT]})).save(tmp_path / "s.omt")
    arguments = (script, "app", study.path, "--folder", tmp_path / "OMT", "--port", free_port())
    settings = {"HF_ENDPOINT": hub.url, "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_XET": "1"}
    with study, serving(*arguments, HF_HOME=str(tmp_path / "cache"), **settings) as (_, link):
        url = enter(page, link)
        expect(page.get_by_text("first use downloads")).to_be_visible()
        visit(page, "One answer")
        expect(page.get_by_role("button", name="Download it now")).to_be_visible()
        assert not (tmp_path / "cache").exists()
        page.goto(url)
        press(page, "Code with “starter”")
        expect(page.get_by_text("The model has coded all answers.")).to_be_visible()
        assert list(study.answers()["code"]) == [load(trained).predict(TEXT)[0].code]
        visit(page, "Model")
        expect(page.get_by_text("has coded this study")).to_be_visible()
        expect(page.locator(".path").first).to_contain_text(str(tmp_path / "cache"))
