"""What the app's tests share."""

import os
import random
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from omt.scheme import CODES

MARKUP = "<img src=x onerror=alert(1)>"

expect.set_options(timeout=120_000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(*arguments, cwd=None, **environment):
    """Runs Python with these arguments. Yields the process and the link that it prints."""
    command = [sys.executable, *map(str, arguments)]
    settings = {"cwd": cwd, "env": os.environ | environment, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **settings) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def app(folder, *arguments):
    return serving("-m", "omt", "app", "--folder", folder / "OMT", *arguments, cwd=folder)


def enter(page, link):
    """Follows the start link. Returns the address that it leads to."""
    page.goto(link)
    return page.url


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def visit(page, name):
    page.locator(".side").get_by_role("link", name=name, exact=True).click()


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path()


def name_coder(page, name):
    visit(page, "Human coding")
    page.get_by_label("Who is coding?").fill(name)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def on_desk(page):
    page.wait_for_selector("#item blockquote")
    return int(page.locator("#item").get_attribute("data-number"))


@pytest.fixture(name="page")
def watched_page(page):
    """Fails if a script fails, or if a page asks another site for anything."""
    faults, own = [], ("http://127.0.0.1:", "file:")
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
    page.on("dialog", lambda d: d.accept() if d.type == "beforeunload" else faults.append(d))
    yield page
    assert not faults


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """One app for all, with its folder and its start link."""
    root = tmp_path_factory.mktemp("app")
    with app(root, "--port", free_port()) as (_, link):
        yield root / "OMT", link


@pytest.fixture
def show(served, page, request):
    """Puts a study into the app's folder, and opens its overview. Returns the saved study."""
    folder, link = served

    def opened(study):
        for earlier in folder.glob("*.omt"):
            earlier.unlink()
        study.save(folder / "study.omt")
        request.addfinalizer(study.close)
        page.goto(link)
        press(page, "study", "link")
        page.wait_for_url("**/studies/*/")
        return study

    return opened


def unipark_export(path, people=20, pictures=7):
    """With two free-text demographics before the answers. Returns each answer's intended code."""
    import tiny

    generator, codes = random.Random(0), {}
    columns = [f"v_{number}" for number in range(1, 3 + 2 * pictures)]
    lines = [";".join(["lfdn", "dispcode", "Gruppe", *columns])]
    for person in range(1, people + 1):
        cells = [str(person), "22" if person == 3 else "31", "ab"[person % 2]]
        cells += [f"Beruf Nummer {person}", f"Ort Nummer {person}"]
        for picture in range(1, pictures + 1):
            code = codes[f"{person}_{picture}"] = generator.choice(CODES)
            cells += [tiny.answer(code, generator), generator.choice(tiny.FILLERS)]
        lines.append(";".join(cells))
    path.write_text("\n".join(lines), encoding="cp1252")
    return codes


def wait_for(job):
    while job.is_active:
        time.sleep(0.05)
    return job.state
