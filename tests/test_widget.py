"""The published widget in Chromium, with the Hub on loopback and the CDN's files from npm."""

import json
import unicodedata
from pathlib import Path

import pytest
from playwright.sync_api import expect

import hub_stand_in
import tiny
from conftest import installed, run
from omt import load
from omt.blanks import FILLERS
from omt.hub import onnx_files, publishing, widget
from omt.hub.cards import EXAMPLES
from omt.inference.coder import clean_text
from omt.inference.model.checkpoints import open_model, save_model
from omt.messages.caveats import notices
from omt.scheme import CODES

REPO = "lab/omt"
CDN = "https://cdn.jsdelivr.net/npm/"
TEXTS = [
    *(row.text for row in tiny.rows(people=1, seed=5)[::4]),
    unicodedata.normalize("NFD", " PRÜFUNG,\nnervös <b>&</b> 🙂 "),
    "sie ist froh " * 100,
]


@pytest.fixture(scope="module")
def balanced(model, tmp_path_factory):
    """The tiny model, with a notice, and a prior that makes F5 the code of many answers."""
    folder = tmp_path_factory.mktemp("balanced")
    network, tokenizer = open_model(str(model))
    prior = dict.fromkeys(CODES, 0.05) | {"F5": 1e-4}
    network.config.update({"prior": prior, "balance": 1.0, "notice": str(*notices(["starter"]))})
    save_model(network, tokenizer, folder)
    return folder


@pytest.fixture(scope="module")
def hub(balanced):
    with hub_stand_in.running() as server, pytest.MonkeyPatch.context() as patch:
        # The tiny model cannot read the starter corpus, where its codes would be near ties.
        patch.setattr(
            publishing, "_checking_texts", lambda seed: [row.text for row in tiny.rows(5)]
        )
        assert not run("publish", "--model", balanced, "--repo", REPO, "--public")
        yield server


@pytest.fixture
def visit(page, hub):
    packages, cdn = installed("npm"), hub_stand_in.Repo(private=False)
    hub.repos["model", "cdn/npm"] = cdn

    def redirect(route):  # Playwright is slow to carry large files itself
        name = route.request.url.removeprefix(CDN)
        cdn.files[name] = (packages / name).read_bytes()
        route.fulfill(status=307, headers={"Location": f"{hub.url}/cdn/npm/resolve/main/{name}"})

    page.context.route(f"{CDN}**", redirect)
    expect.set_options(timeout=120_000)
    return lambda query="", repo=REPO: page.goto(
        f"{hub.url}/spaces/{repo}-widget/resolve/main/index.html?{query}"
    )


def code(page, text):
    """The code and the probabilities that the page shows for `text`."""
    for typed, waiting in (("", 1), (text, 0)):
        page.fill("#answer", typed)
        page.click("#submit")
        expect(page.locator("#result.waiting")).to_have_count(waiting)
    cells = page.locator("td[data-code]").evaluate_all("cells => cells.map(c => ({...c.dataset}))")
    return page.inner_text("#code"), {cell["code"]: float(cell["probability"]) for cell in cells}


@pytest.mark.parametrize(
    ("query", "file", "tolerance"),
    [("precision=full", "model.onnx", 1e-4), ("", "model_quantized.onnx", 0.03)],
)
def test_the_page_codes_as_python_does(query, file, tolerance, page, visit, balanced):
    requests = []
    page.on("request", lambda request: requests.append(request))
    visit(query)
    code(page, "Chef")
    assert {
        r.url.split("/")[-1] for r in requests if r.method == "GET" and r.url.endswith(".onnx")
    } == {file}
    page.context.set_offline(True)
    requests.clear()
    expected = load(balanced).predict(TEXTS)
    assert any(p.confidence < max(p.probabilities.values()) for p in expected)
    for text, ours in zip(TEXTS, expected, strict=True):
        assert code(page, text) == (ours.code, pytest.approx(ours.probabilities, abs=tolerance))
        assert page.is_visible("#truncated") == ("truncated" in ours.flags)
    assert not requests  # no answer left the browser


def test_the_page_speaks_german_and_fits_a_phone(page, visit, balanced):
    page.set_viewport_size({"width": 320, "height": 640})
    visit("lang=en")
    expect(page.locator("#notice")).to_have_text(str(*notices(["starter"])))
    page.get_by_role("link", name="Deutsch").click()
    expect(page.locator("#notice")).to_contain_text("kein validiertes Instrument")
    page.get_by_role("button", name=EXAMPLES[0][0]).click()
    expect(page.locator("#code")).to_have_text(load(balanced).predict(EXAMPLES[0][0])[0].code)
    expect(page.locator("#detail")).to_contain_text("Wahrscheinlichkeit")
    assert "{" not in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_page_explains_a_private_model(page, visit, hub, monkeypatch):
    monkeypatch.setattr(hub.repos["model", f"{REPO}-stock"], "private", True)
    visit("lang=en")
    expect(page.get_by_role("alert")).to_contain_text(f"{REPO}-stock is private")


def test_an_answer_is_empty_when_it_is_in_python(page, visit):
    def check(text):
        page.fill("#answer", text)
        page.click("#submit")
        expect(page.locator("#status")).to_contain_text("ready" if clean_text(text) else "no code")
        expect(page.locator("#result.waiting")).to_have_count(0 if clean_text(text) else 1)

    requests = []
    page.on("request", lambda request: requests.append(request))
    visit("lang=en")
    for text in ("-", "...", FILLERS, " n/a\n", "-99,00", "\xa0?\x85"):
        check(text)
    assert not page.workers
    assert not [r for r in requests if r.method == "GET" and "-widget/" not in r.url]
    for text in ("na", "-", ":)", "#NV", "n/a.", "\u2000", "-\xa0-"):
        check(text)


@pytest.mark.parametrize(
    "file",
    [
        "settings.json",
        "coder.js",
        "transformers.min.js",
        "*.mjs",
        "*.wasm",
        "tokenizer.json",
        "tokenizer_config.json",
        "model_quantized.onnx",
    ],
)
def test_a_failed_download_is_explained_and_can_be_repeated(file, page, visit):
    page.route(f"**/{file}", lambda route: route.abort())
    visit("lang=en")
    page.fill("#answer", "Chef")
    page.click("#submit")
    expect(page.get_by_role("alert")).to_contain_text("Check your connection")
    page.unroute(f"**/{file}")
    page.click("#submit")
    expect(page.locator("#detail")).to_contain_text("Probability")
    assert page.inner_text("#code") in CODES
    expect(page.locator("#answer")).to_have_value("Chef")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_page_without_its_settings_says_so_in_both_languages(page, visit):
    page.route("**/settings.json", lambda route: route.fulfill(status=503, json={}), times=1)
    visit("lang=en")
    expect(page.get_by_role("alert")).to_contain_text("Check your connection")
    expect(page.get_by_role("alert")).to_contain_text("Prüfen Sie Ihre Verbindung")
    page.get_by_role("link", name="Deutsch").click()
    page.get_by_role("button", name="Code it / Kodieren").click()
    expect(page.locator("#submit")).to_have_text("Kodieren")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_language_is_remembered_unless_the_address_names_one(page, visit):
    button = page.locator("#submit")
    visit("lang=en")
    page.get_by_role("link", name="Deutsch").click()
    page.reload()
    expect(button).to_have_text("Kodieren")
    for query, label in (("", "Kodieren"), ("lang=en", "Code it"), ("", "Kodieren")):
        visit(query)
        expect(button).to_have_text(label)


def test_the_page_works_where_storage_is_denied(page, visit):
    page.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied') } })"
    )
    visit()
    page.get_by_role("link", name="Deutsch").click()
    page.reload()
    expect(page.locator("#submit")).to_have_text("Kodieren")


def test_both_cards_link_to_the_page_and_state_the_quantised_file(hub):
    files = hub.repos["model", f"{REPO}-stock"].files
    size = len(files[onnx_files.QUANTISED])
    assert size < len(files[onnx_files.FULL])
    assert b"site-packages" not in files[onnx_files.FULL]
    for name in (REPO, f"{REPO}-stock"):
        card = " ".join(hub.repos["model", name].files["README.md"].decode().split())
        assert f"(https://huggingface.co/spaces/{REPO}-widget)" in card
        assert f"has {size / 1e6:.1f} MB and keeps the code of" in card


def test_a_student_runs_in_the_page_at_full_precision_if_quantising_harms_it(
    omt, page, visit, hub, model, untrained, monkeypatch
):
    def harm(source, target):
        onnx_files.write_onnx(load(model), target)  # another model's file

    monkeypatch.setattr(onnx_files, "quantise", harm)
    student = untrained("electra", pooling="mean")
    command = ("publish", "--model", model, "--repo", "lab/big", "--student", student, "--public")
    omt(*command, fails="is not a student of this model")
    teacher = {"name": "big", "agreement": 0.912, "n": 500, "data": "unseen answers"}
    teacher["weights_digest"] = load(model).about.weights
    (student / "provenance.json").write_text(json.dumps({"teacher": teacher}))
    omt(*command)
    files = hub.repos["model", "lab/big-student"].files
    assert onnx_files.QUANTISED not in files
    assert "the teacher's code to 91.2% of 500" in files["README.md"].decode()
    visit("lang=en", "lab/big")
    (ours,) = load(student).predict(TEXTS[0])
    assert code(page, TEXTS[0]) == (ours.code, pytest.approx(ours.probabilities, abs=1e-4))
    expect(page.locator("#precision")).to_contain_text(
        "91.2% of 500 held-out answers. It runs in full"
    )


def test_every_text_has_a_german_one():
    texts = json.loads(Path(widget.__file__).with_name("texts.json").read_bytes())
    assert texts["de"].keys() >= texts["en"].keys()
