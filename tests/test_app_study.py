"""In Chromium: a study that changes, its coders, its hypotheses, and what stays blind."""

import io
import zipfile

import docx
import pandas as pd
import pytest
from playwright.sync_api import expect

from app_tools import downloaded, name_coder, on_desk, press, visit
from app_tools import served as served
from app_tools import show as show
from app_tools import watched_page as watched_page
from omt import Study
from omt.study import sampling
from simulated import Lab
from studies import export, give, human_codes

PEOPLE = ["p1", "p2", "p3", "p4"]


@pytest.fixture
def study(show):
    found = Study.read(export(PEOPLE, age=[20, 30, 40, 50]), keep="age")
    give(found, "anna", p1_1="A1", p2_1="M3")
    return show(found)


def choose_file(page, frame):
    content = frame.to_csv(index=False).encode()
    page.locator("main [type=file]").set_input_files(
        {"name": "new.csv", "mimeType": "text/csv", "buffer": content}
    )


def type_codes(page, *codes):
    """Returns the answers that they were given to."""
    numbers = []
    for code in codes:
        numbers.append(on_desk(page))
        page.keyboard.type(code)
    expect(page.locator("#saved")).to_contain_text("Saved")
    return numbers


def test_people_are_excluded_included_and_erased(page, study):
    visit(page, "People and variables")
    page.get_by_label("p3").check()
    press(page, "Exclude")
    expect(page.get_by_text("An exclusion needs a reason")).to_be_visible()
    page.get_by_label("p3").check()
    page.get_by_label("Reason").fill("too quick")
    press(page, "Exclude")
    expect(page.locator("tr", has_text="p3")).to_contain_text("too quick")
    assert "1 person (too quick)" in study.methods()
    page.get_by_label("p3").check()
    press(page, "Include")
    expect(page.locator("tr", has_text="p3")).to_contain_text("Included")
    page.get_by_label("p1").check()
    press(page, "Erase …")
    press(page, "Erase for good")
    expect(page.locator("tr", has_text="p1")).to_have_count(0)
    expect(page.locator("tr", has_text="p2")).to_be_visible()
    assert human_codes(study) == {"p2_1": "M3"}


def test_data_is_added_after_its_changes_were_shown(page, study):
    late = export([*PEOPLE[:3], "p5"], age=[20, 30, 40, 60])
    late.loc[0, "OM01_01"] += "x"
    choose_file(page, late)
    for said in ("New: 1 person", "Changed texts: p1_1", "still in the study: p4"):
        expect(page.locator("#changes")).to_contain_text(said)
    assert len(study.people()) == 4
    press(page, "Add to the study")
    page.wait_for_url("**/studies/*/")
    assert list(study.scores()["age"]) == [20, 30, 40, 50, 60]

    choose_file(page, export(PEOPLE, wave="2"))
    expect(page.locator("#preview")).to_contain_text("whether this is a further wave")
    expect(page.locator("#finish")).to_be_disabled()
    page.get_by_label("This file has").select_option("wave")
    page.get_by_label("Name of the new wave").fill("post")
    expect(page.locator("#changes")).to_contain_text("become the wave 'pre'")
    press(page, "Add to the study")
    page.wait_for_url("**/studies/*/")
    visit(page, "People and variables")
    press(page, "Waves", "link")
    press(page, "Move up")
    expect(page.locator(".rows li").first.get_by_role("textbox")).to_have_value("post")
    assert study.waves() == ["post", "pre"] and human_codes(study) == {"p1_1": "A1", "p2_1": "M3"}


def test_variables_are_joined_settled_and_dropped(page, show):
    study = show(Study.read(export(range(1, 7))))
    visit(page, "People and variables")
    press(page, "Variables", "link")
    choose_file(page, pd.DataFrame({"VP": [1, 2, 3, 4, 5, 99], "mood": [0, 1, 2, 3, -1, 1]}))
    expect(page.locator("#joined")).to_contain_text("not in the study: 99")
    mood = page.get_by_role("form", name="mood")
    expect(mood).to_contain_text("does it stand for no answer: -1?")
    mood.get_by_label("Codes for no answer").fill("-1")
    mood.get_by_label("Kind").select_option("number")
    mood.get_by_role("button", name="Save").click()
    expect(mood).to_contain_text("Numbers from 0 to 3")
    assert study.answers()["mood"][::5].isna().tolist() == [False] * 4 + [True] * 2
    mood.get_by_text("Drop this variable").click()
    press(page, "Delete for good")
    expect(mood).to_have_count(0)


def test_an_open_desk_outlasts_new_names_for_its_study_and_its_coder(page, study):
    desk = page.context.new_page()
    desk.goto(f"{page.url}coding/all?coder=anna")
    on_desk(desk)
    page.request.post(f"{page.url}coders/rename", form={"old": "anna", "new": "Anna Maier"})
    page.get_by_label("Name of the study").fill("Hauptstudie")
    press(page, "Rename")
    expect(page.get_by_role("heading", name="Hauptstudie")).to_be_visible()
    type_codes(desk, "m2")
    with Study.open(study.path.with_name("Hauptstudie.omt")) as renamed:
        assert list(renamed.codings()["coder"]) == ["Anna Maier"] * 3 and not study.path.exists()


def test_copying_another_coder_does_not_raise_their_agreement(page, study):
    url = page.url
    give(study, "Vera", p1_1="L2", p2_1="M3")
    before = study.agreement()
    name_coder(page, "Vera")
    visit(page, "Answers")
    page.locator("[data-drawer]").first.click()
    expect(page.locator("#drawer .codings")).to_contain_text("A1 anna")
    page.goto(f"{url}coding/all?coder=Vera")
    on_desk(page)
    page.keyboard.type("b")
    page.locator("[data-again='1']").click()
    expect(page.locator("#item")).to_contain_text("You gave")
    type_codes(page, "a1")
    assert human_codes(study)["p1_1"] == "A1" and study.agreement().equals(before)


def test_a_newcomer_can_practise_on_the_sample_and_that_is_recorded(page, study):
    sampling.draw_answers(study.store, 20, 0)
    name_coder(page, "Neu")
    press(page, "Practise on the sample")
    expect(page.get_by_text("0 of 2")).to_be_visible()
    assert study.store.log.seen_by("Neu") == {1, 6}


def test_the_question_decides_the_sample_and_the_lead_sees_the_coders(page, study):
    visit(page, "Human coding")
    page.get_by_label("Does a motive predict").check()
    expect(page.locator("#proposal")).to_contain_text("all answers of whole people")
    page.locator("#proposal").get_by_label("People").fill("2")
    page.locator("#proposal").get_by_label("Name of the sample").fill("Erste")
    press(page, "Draw this sample")
    expect(page.get_by_text("10 answers are ready")).to_be_visible()
    sampling.draw_answers(study.store, 3, 0)
    name_coder(page, "Benn")
    page.locator(".queues tr", has_text="Erste").locator(".full").click()
    type_codes(page, "a1", "l2")

    visit(page, "Human coding")
    press(page, "Coders and samples", "link")
    expect(page.locator("#coders tr", has_text="Benn")).to_contain_text("2 of 10")
    expect(page.get_by_role("button", name="Discard")).to_have_count(1)
    press(page, "Discard")
    expect(page.locator("#samples li")).to_have_count(1)
    page.get_by_role("combobox", name="Coder", exact=True).select_option("Benn")
    page.get_by_label("New name").fill("Ben")
    press(page, "Rename")
    page.get_by_label("Name to drop").select_option("Ben")
    page.get_by_label("Name to keep").select_option("anna")
    page.get_by_label("Merging cannot be undone").check()
    press(page, "Merge")
    expect(page.locator("#coders tbody tr")).to_have_count(1)
    assert list(study.codings()["coder"]) == ["anna"] * 4


def test_a_slip_is_mended_blind_and_undo_keeps_to_its_list(page, study):
    sampling.draw_answers(study.store, 12, 0)
    url = page.url
    page.goto(f"{url}coding/1?coder=Ben")
    slip, *others = type_codes(page, "f5", *["l2"] * 10)
    page.keyboard.type("b")
    page.locator(f"[data-again='{slip}']").click()
    expect(page.locator("#item")).to_contain_text("You gave")
    type_codes(page, "m4")
    page.goto(f"{url}coding/all?coder=Ben")
    type_codes(page, "a2")
    page.goto(f"{url}coding/1?coder=Ben")
    on_desk(page)
    his = {c.answer: (c.code, c.sight) for c in study.store.log.standing() if c.sample == 1}
    assert his == {slip: ("M4", "")} | dict.fromkeys(others, ("L2", ""))
    page.keyboard.type("u")
    expect(page.get_by_text("Taken back: M4")).to_be_visible()
    codes = [c.code for c in study.store.log.standing() if c.coder == "Ben"]
    assert sorted(codes) == ["A2", "F5", *["L2"] * 10]


def test_a_code_never_lands_in_another_study_of_the_same_name(page, study):
    page.goto(f"{page.url}coding/all?coder=Ben")
    on_desk(page)
    with Study.read(export(["x", "y"])).save(study.path, overwrite=True) as other:
        page.keyboard.type("a1")
        expect(page.get_by_text("has changed since it was shown")).to_be_visible()
        assert other.codings().empty


def test_a_second_coder_sees_no_code_of_her_sample_unless_it_is_recorded(page, study):
    log, url = study.store.log, page.url
    sampling.draw_answers(study.store, 20, 0)
    give(study, "cem", p1_1="L4")
    name_coder(page, "Ben")
    expect(page.locator(".queues")).to_contain_text("1 more is in a blind sample")
    visit(page, "Answers")
    expect(page.locator(".answers .code")).to_have_count(0)
    visit(page, "Results")
    press(page, "Downloads", "link")
    expect(page.locator("[data-load]")).to_contain_text("A folder to share")
    page.goto(f"{url}coding/1?coder=Ben")
    (blind,) = type_codes(page, "a1")
    page.goto(f"{url}answers?reveal=Lead")  # as the button Back may bring it
    expect(page.get_by_text("You are looking as Ben")).to_be_visible()
    page.get_by_label("Also show codes in blind samples").check()
    expect(page.get_by_text("The study has recorded that")).to_be_visible()
    page.goto(f"{url}coding/1?coder=Ben&first=1")
    while on_desk(page) != 6:  # p2_1, which anna has coded
        type_codes(page, "a1")
    type_codes(page, "m3")
    sights = {c.answer: c.sight for c in log.standing() if c.coder == "Ben"}
    assert (sights[blind], sights[6]) == ("", "seen")


def test_a_decided_answer_still_comes_in_the_sample(page, study):
    study.apply(study.answers()[:1][["id"]].assign(code="F1"), coder="cem", adjudicate=True)
    sampling.draw_answers(study.store, 20, 0)
    page.goto(f"{page.url}coding/1?coder=Ben")
    assert sorted(type_codes(page, *["a1"] * 20)) == list(range(1, 21))
    expect(page.get_by_text("This list is done")).to_be_visible()


def test_a_correction_settles_an_answer_and_can_be_reopened(page, study):
    visit(page, "Answers")
    page.locator("[data-drawer]").first.click()
    page.locator("#drawer select").select_option("F3")
    page.get_by_label("Your name").fill("Ben")
    page.get_by_label("My code settles this answer").check()
    press(page, "Save")
    expect(page.get_by_text("is saved.")).to_be_visible()
    assert human_codes(study)["p1_1"] == "F3"
    page.locator("[data-drawer]").first.click()
    press(page, "Reopen the decision")
    expect(page.get_by_text("The decision was taken back")).to_be_visible()
    assert human_codes(study)["p1_1"] == "A1"


def test_a_table_of_codes_asks_for_its_coder(page, study):
    visit(page, "Studies")
    choose_file(page, pd.DataFrame({"id": [1, 2], "text": ["sie lacht", "er weint"], "code": "A1"}))
    page.get_by_label("Who gave the codes in this file?").fill("Eva")
    press(page, "Create the study")
    page.wait_for_url("**/studies/*/")
    with Study.open(study.path.with_name("new.omt")) as new:
        assert list(new.codings()["coder"]) == ["Eva", "Eva"]


def test_a_hypothesis_is_built_by_choosing_and_downloaded(page, show, tmp_path):
    lab = Lab(tmp_path / "t.csv", people=60, pictures=8)
    lab.sample(30, people=True)
    joy = pd.DataFrame({"participant": [f"p{n}" for n in range(60)], "joy": range(60)})
    study = show(lab.study.add_variables(joy.assign(joy=joy.joy**2 % 17)))
    visit(page, "Results")
    press(page, "Hypotheses", "link")
    page.get_by_role("combobox", name="Outcome").select_option("joy")
    page.get_by_role("combobox", name="Predictor").select_option("M")
    page.get_by_role("combobox", name="Moderator").select_option("age")
    page.get_by_role("checkbox", name="group").check()
    press(page, "Test it")
    found = study.regress("joy ~ center(M) * center(age) + group").iloc[-1]
    expect(page.locator("#regression tr").last).to_contain_text(f"{found.p:.3f}"[1:])
    expect(page.locator(".slopes svg")).to_be_visible()
    table = downloaded(page, page.get_by_role("link", name="Word (APA)").first).read_bytes()
    last = [cell.text for cell in docx.Document(io.BytesIO(table)).tables[0].rows[-1].cells]
    assert f"{found.p:.3f}"[1:] in last and found.status == "corrected"

    press(page, "Downloads", "link")
    page.get_by_role("checkbox", name="joy").check()
    folder = downloaded(page, page.get_by_role("button", name="Download the folder"))
    with zipfile.ZipFile(folder) as archive:
        archive.extractall(tmp_path / "osf")
    (shared,) = (path.parent for path in (tmp_path / "osf").rglob("study.json"))
    assert list(Study.open(shared).regress("joy ~ M")["estimate"]) == pytest.approx(
        list(study.regress("joy ~ M")["estimate"])
    )
