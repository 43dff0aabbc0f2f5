import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pytest
import requests
from playwright.sync_api import expect

from conftest import ROOT
from omt import load

expect.set_options(timeout=120_000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(arguments, port, folder, **environment):
    (folder / "tmp").mkdir()
    environment = {**os.environ, "TMPDIR": str(folder / "tmp"), **environment}
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment) as process:
        try:
            for _ in range(1200):
                assert process.poll() is None
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_typing_uploading_and_downloading(page, omt, starter_model, tmp_path):
    port, outside = free_port(), []
    page.on("requestfailed", lambda request: outside.append((request.url, request.failure)))
    arguments = ["-m", "omt", "app", "--model", starter_model, "--port", str(port)]
    # The app must not take its address from Gradio's settings.
    with serving(arguments, port, tmp_path, GRADIO_SERVER_NAME="127.0.0.2") as url:
        page.goto(url)
        expect(page.get_by_text("not a validated instrument")).to_be_visible()
        result, text = page.locator("#result"), "sie ist froh <img src=x onerror=alert(1)>"
        page.get_by_role("button", name="Code this answer").click()
        expect(result).to_contain_text("The answer is empty")
        page.get_by_label("Answer", exact=True).fill(text)
        page.get_by_role("button", name="Code this answer").click()
        expect(result.locator("h3")).to_contain_text(load(starter_model).predict([text])[0].code)
        expect(result).to_contain_text("level 5")
        assert "< img" in result.inner_text() and result.locator("img").count() == 0

        page.get_by_role("tab", name="A whole study").click()
        message = page.locator("#message textarea, #message input")
        Path("bad.csv").write_text("id,text\n1,eins,zwei\n")
        page.locator("input[type=file]").first.set_input_files("bad.csv")
        expected = omt("code", "bad.csv", "--model", "m", "--output", "o.csv", fails="row 2").err
        expect(message).to_have_value(expected.strip())
        page.locator("input[type=file]").first.set_input_files(
            ROOT / "examples" / "sosci_export.csv"
        )
        expect(page.locator("#files a[download]")).to_have_count(3)
        assert "12 people" in message.input_value()
        with page.expect_download() as download:
            page.locator("#files a[download='persons.xlsx']").click()
        download.value.save_as("persons.xlsx")
        assert openpyxl.load_workbook("persons.xlsx").active.max_row == 13
        assert not list((tmp_path / "tmp").rglob("*.csv"))

        too_big = {"files": ("big.csv", b"a" * 53_000_000)}
        assert requests.post(f"{url}/gradio_api/upload", files=too_big).status_code == 413
        assert page.request.get(f"{url}/config").json()["analytics_enabled"] is False
    assert not list((tmp_path / "tmp").glob("omt-app-*"))
    assert not [url for url, failure in outside if "NAME_NOT_RESOLVED" in failure]


@pytest.mark.parametrize("flag", ["--space", "--space-uploads"])
def test_a_space_takes_files_only_if_its_owner_says_so(flag, page, omt, model, tmp_path):
    omt("publish", "--model", model, "--repo", "lab/m", flag, "--dry-run", "dry")
    folder, port = tmp_path / "dry" / "spaces" / "lab" / "m-app", free_port()
    (folder / "lab").mkdir()
    (folder / "lab" / "m").symlink_to(model)  # in place of the download
    with serving(["app.py"], port, folder, GRADIO_SERVER_PORT=str(port)) as url:
        page.goto(url)
        page.get_by_label("Answer", exact=True).fill("sie ist froh")
        page.get_by_role("button", name="Code this answer").click()
        expect(page.locator("#result")).to_contain_text("Confidence")
        assert page.get_by_role("tab", name="A whole study").count() == (flag == "--space-uploads")
