"""The codes explained, a lab's own wording, and practice."""

import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from app_tools import MARKUP, app, enter, free_port, name_coder, on_desk, press, visit
from app_tools import watched_page as watched_page
from conftest import ROOT
from omt import OmtError, Study
from omt.jobs import guide, practice, studies
from omt.jobs.practice import Attempt
from omt.scheme import CODES
from omt.study import sampling


@pytest.fixture
def lab(tmp_path):
    """Answers 1 to 4 are settled, 5 is disputed, 6 is the learner's own, and 7 has no code."""
    table = pd.DataFrame({"id": range(7), "text": [f"sie sagt {n} {MARKUP}" for n in range(7)]})
    Study.read(table).save(tmp_path / "lab.omt").close()
    with studies.open_study(tmp_path / "lab.omt") as study:
        for number, code in enumerate(("M4", "M4", "A1", "L2", "F1"), 1):
            study.store.log.record(number, "Anna", code)
        for number in (4, 5):
            study.store.log.record(number, "Ben", "F5")
        study.store.log.record(4, "Cem", "L4", "adjudication")
        study.store.log.record(6, "Lea", "A2")
        yield study


def test_every_code_is_explained_in_both_languages(tmp_path):
    english, german = (guide.explanations(tmp_path / "none", each) for each in ("en", "de"))
    assert tuple(english) == CODES
    for code in CODES:
        assert code in english[code].close_calls.text and code in german[code].close_calls.text
        assert english[code].meaning != german[code].meaning
        assert english[code].example == german[code].example


def test_only_what_a_lab_changed_is_stored(tmp_path):
    path = tmp_path / "wording.json"
    calls = guide.explanations(path, "de")["M4"].close_calls.text.replace("\n", "\r\n")
    guide.reword(path, "M4", {"meaning": " Zwang ", "close_calls": calls, "example": ""})
    saved = ROOT / "tests" / "saved" / "wording-1.json"
    assert json.loads(path.read_text("utf-8")) == json.loads(saved.read_text("utf-8"))
    assert guide.explanations(saved, "en")["M4"].meaning == ("Zwang", True)


@pytest.mark.parametrize("content", ["{", "{}", '{"codes": {"M4": 1}}', '{"format_version": 2}'])
def test_a_damaged_or_newer_wording_is_explained_and_kept(tmp_path, content):
    (path := tmp_path / "wording.json").write_text(content)
    with pytest.raises(OmtError, match=r"wording\.json"):
        guide.reword(path, "M4", {"meaning": "Zwang"})
    assert path.read_text() == content


def test_practice_offers_settled_answers_and_none_of_her_blind_sample(lab):
    assert set(practice.offered(lab, "lea")) == {1, 2, 3, 4}
    sampling.draw_answers(lab.store, 7, seed=1)
    lab.store.log.record(2, "Lea", "M4")
    assert practice.draw(lab, "Lea") == [2]
    for number in (1, 5, 7):
        with pytest.raises(OmtError, match="no longer open"):
            practice.reveal(lab, "Lea", number, "M4")


def test_she_is_judged_on_what_the_lab_settled(lab):
    lab.store.log.record(7, "Anna", "M")
    assert practice.reveal(lab, "Lea", 7, "M2") == ("M", "M")
    assert practice.reveal(lab, "Lea", 7, "0") == ("0", "M")
    assert practice.reveal(lab, "Lea", 1, "M") == ("M", "M4")
    assert practice.outcome([Attempt("M", "M")]) == (1, 1, None, [])


def test_a_round_of_practice_ends_with_her_agreement_and_stores_nothing(page, lab, tmp_path):
    before, hers = lab.store.log.history(), {1: "F4", 2: "F4", 3: "A1", 4: "L4"}
    with app(tmp_path, lab.path, "--port", free_port()) as (_, link):
        page.goto(link)
        name_coder(page, "Lea")
        press(page, "Practise")
        for _ in hers:
            expect(page.locator("#scheme")).to_be_visible()
            page.wait_for_load_state()
            code = hers[number := on_desk(page)]
            page.keyboard.type(code.lower())
            said = "You gave F4. The lab gave M4." if number < 3 else f"also gave {code}"
            expect(page.locator("#feedback")).to_contain_text(said)
            page.reload()
            expect(page.locator(".explanation")).to_have_count(2 if number < 3 else 1)
            expect(page.get_by_role("link", name="Continue")).to_be_focused()
            page.keyboard.press("Enter")
        expect(page.locator(".stat strong")).to_have_text(["50%", "0.43"])  # (1/2 - 1/8) / (7/8)
        cells = page.locator(".confusions td")
        expect(cells).to_contain_text(["F4", "M4", "2"])
        assert cells.count() == 3
    assert lab.store.log.history() == before


def test_the_desk_explains_the_codes_in_the_labs_wording(page, lab, tmp_path):
    with app(tmp_path, lab.path, "--port", free_port()) as (_, link):
        desk = f"{enter(page, link)}coding/all?coder=Lea"
        visit(page, "The codes")
        page.locator("#about-M4").get_by_role("link").click()
        page.get_by_label("Meaning").fill(MARKUP)
        press(page, "Save")
        expect(page.locator("#about-M4")).to_be_in_viewport()

        page.goto(desk)
        first = on_desk(page)
        page.keyboard.type("m?")
        expect(page.locator("#drawer .explanation")).to_have_count(21)
        expect(page.locator("#about-M1")).to_be_in_viewport()
        expect(page.locator("#drawer")).to_contain_text("not checked against the OMT manual")
        expect(page.locator("#about-M4")).to_contain_text(f"{MARKUP} your lab's")
        expect(page.locator("#about-M4")).to_contain_text("Invented example: Sie weist")
        page.keyboard.type("4")  # no code is given while she reads
        page.keyboard.press("Escape")
        assert on_desk(page) == first
        page.keyboard.type("4")
        expect(page.locator("#saved")).to_contain_text("M4")

        visit(page, "The codes")
        page.get_by_text("Reset all wording").click()
        press(page, "Delete")
        expect(page.locator("#about-M4")).to_contain_text("She uses power")
