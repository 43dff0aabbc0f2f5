import csv
import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

# Before any Hugging Face import: no network, no user's token or cache, one thread a worker.
os.environ.update(HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
_HOME = tempfile.TemporaryDirectory(prefix="omt-tests-")
os.environ["HF_HOME"] = os.environ["XDG_CACHE_HOME"] = _HOME.name
os.environ.pop("HF_TOKEN", None)

import openpyxl  # noqa: E402
import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from omt.cli.main import main  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
QUICK = ("--epochs", "10", "--learning-rate", "0.004")


class Result(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments):
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        return stop.code
    return 0


def installed(name):
    """A folder that `make test` fills. Outside CI, a test that needs it is skipped without it."""
    folder = ROOT / ".venv" / name
    if not folder.exists() and not os.environ.get("CI"):
        pytest.skip(f"run: make .venv/{name}")
    return folder


def read_csv(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, **options))


def fill(path, sheet, choose):
    """Type a code into each row of a review sheet, then reverse the rows, as sorting might."""
    book = openpyxl.load_workbook(path)
    rows = [list(row) for row in book[sheet].values][1:]
    for number, row in enumerate(reversed(rows), 2):
        row[2] = choose(row[0])
        for column, value in enumerate(row, 1):
            book[sheet].cell(number, column).value = value
    book.save(path)
    return {row[0]: row[2] for row in rows if row[2]}


@pytest.fixture
def omt(capsys, tmp_path, monkeypatch):
    """Runs the command in a temporary folder. It must succeed, or fail with the words `fails`."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, fails=None):
        capsys.readouterr()
        result = Result(run(*arguments), *capsys.readouterr())
        assert result.status == (1 if fails else 0), result.err
        assert (fails or "") in result.err
        return result

    return call


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    import tiny

    root = tmp_path_factory.mktemp("encoders")
    families = (*tiny.FAMILIES, *tiny.OTHER_FAMILIES)
    return {family: tiny.save_encoder(family, root / family) for family in families}


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    import tiny

    return tiny.write_rows(tmp_path_factory.mktemp("data") / "lab.csv", tiny.rows(people=21))


@pytest.fixture(scope="session")
def model(tmp_path_factory, encoders, table):
    """A tiny BERT that has learnt the 21 codes of `table`."""
    folder = tmp_path_factory.mktemp("models") / "tiny"
    assert not run(
        "train", "--data", table, "--encoder", encoders["bert"], "--output", folder, *QUICK
    )
    return folder


@pytest.fixture(scope="session")
def starter_model(tmp_path_factory, encoders):
    folder = tmp_path_factory.mktemp("models") / "starter"
    options = ("--epochs", 1, "--batch-size", 128)
    assert not run("train", "--encoder", encoders["bert"], "--output", folder, *options)
    return folder


@pytest.fixture
def coded(omt, model, table, tmp_path):
    omt("code", table, "--model", model, "--output", "coded.csv")
    return {row["id"]: row for row in read_csv(tmp_path / "coded.csv")}


@pytest.fixture
def untrained(encoders, tmp_path):
    """Saves new heads over a family's encoder, and returns the folder."""
    from omt.inference.model.checkpoints import open_encoder, save_model

    def make(family="bert", **config):
        network, tokenizer = open_encoder(str(encoders[family]), **config)
        for name, parameter in network.named_parameters():
            if "_head" in name:
                parameter.data.normal_(std=0.3)
        tokenizer.model_max_length = 60
        save_model(network, tokenizer, tmp_path / "untrained")
        return tmp_path / "untrained"

    return make


@pytest.fixture
def page():
    """A Chromium page that can reach nothing but this computer."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=[rules, "--disable-gpu"]
        )
        opened = browser.new_context().new_page()
        opened.set_default_timeout(120_000)
        yield opened
        browser.close()
