"""Only the account that started the app can use it, or read what it keeps."""

import os
import signal
import stat
import time

import pytest
import requests
from playwright.sync_api import expect

from app_tools import app, enter, free_port, on_desk, press, serving
from app_tools import watched_page as watched_page
from omt import Study


def visitor():
    session = requests.Session()
    session.trust_env = False
    return session


def test_nothing_is_served_without_the_secret(tmp_path):
    with app(tmp_path, "--port", free_port()) as (_, link), visitor() as own, visitor() as other:
        home, secret = link.split("?token=")
        assert own.get(link).url == home
        study = own.post(f"{home}example").url
        other.cookies.set(own.cookies.keys()[0], "0" * len(secret))
        for url in (home, study, f"{study}file", f"{home}jobs/", f"{home}no", f"{home}?token=ü"):
            reply = other.get(url)
            assert reply.status_code == 403 and "Open the link" in reply.text
            assert "Example" not in reply.text and not reply.cookies
        assert other.post(f"{study}delete").status_code == 403
        assert own.get(f"{study}file").ok and secret not in own.get(study).text


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_what_the_app_keeps_is_its_owners_alone(tmp_path):
    (folder := tmp_path / "OMT" / ".app").mkdir(parents=True)
    for earlier in (folder, folder.parent):
        earlier.chmod(0o755)
    started = serving("-m", "omt", "app", "--port", free_port(), HOME=str(tmp_path))
    with started as (_, link), visitor() as own:
        home = own.get(link).url
        own.post(f"{home}example")
        own.post(f"{home}import/", files={"file": ("a.csv", "id,text\n1,eins\n")})
        own.post(f"{home}model/download", data={"name": "lab/absent"})
        kept = [folder.parent, *folder.parent.rglob("*")]
        assert {".omt", ".csv", ".json", ".html"} <= {path.suffix for path in kept}
        assert not [path for path in kept if stat.S_IMODE(path.stat().st_mode) & 0o077]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_a_folder_that_the_user_names_keeps_its_mode(tmp_path, capfd):
    (folder := tmp_path / "OMT").mkdir()
    folder.chmod(0o755)
    with app(tmp_path, "--port", free_port()):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o755
    assert "Other accounts can look into" in capfd.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="the browser here is a shell command")
def test_the_browsers_command_line_holds_no_secret(page, tmp_path):
    told = tmp_path / "told"
    browser = f"""sh -c 'echo "$0" > {told}.new; mv {told}.new {told}' %s"""
    arguments = ("-m", "omt", "app", "--open", "--folder", tmp_path / "OMT", "--port", free_port())
    with serving(*arguments, BROWSER=browser) as (process, link):
        home, secret = link.split("?token=")
        while not told.exists() and process.poll() is None:
            time.sleep(0.02)
        assert secret not in told.read_text()
        page.goto(told.read_text().strip(), wait_until="commit")
        expect(page.get_by_text("No studies yet")).to_be_visible()
        assert page.url == home and secret not in page.evaluate(
            "document.referrer + document.cookie"
        )
        process.send_signal(signal.SIGTERM)
        process.wait()
    assert not list(tmp_path.rglob("*.html"))


def test_two_apps_at_once_and_a_desk_that_outlasts_a_restart(page, tmp_path):
    port = free_port()
    with app(tmp_path, "--port", port) as (_, link):
        home = enter(page, link)
        with app(tmp_path, "--port", free_port()) as (_, second):
            page.goto(second)
        page.goto(home)
        press(page, "Try the example study")
        page.wait_for_url("**/studies/*/")
        page.goto(f"{page.url}coding/all?coder=Anna")
        assert on_desk(page) == 1
    with app(tmp_path, "--port", port) as (_, new_link):
        page.keyboard.type("a1")
        expect(page.locator("#problem")).to_contain_text("Open the link")
        assert page.request.get(link).status == 403
        page.request.get(new_link)  # as the tab does that the start opens
        expect(page.locator("#saved")).to_contain_text("Saved")
        expect(page.locator("#problem")).to_be_empty()
    assert list(Study.open(tmp_path / "OMT" / "Example study.omt").codings()["given_code"]) == [
        "A1"
    ]
