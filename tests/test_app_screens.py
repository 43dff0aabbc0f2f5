"""Single screens in Chromium: what a hurried hand, a reload or a tablet does to them."""

import io

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from playwright.sync_api import expect

from app_tools import app, downloaded, enter, free_port, on_desk, press, visit
from app_tools import served as served
from app_tools import show as show
from app_tools import watched_page as watched_page
from omt import Study
from omt.jobs.example import example_study
from omt.study import sampling

LONG = "Sie will die Prüfung unbedingt bestehen, weil alle auf sie zählen. " * 12
SPILLING = """() => [...document.querySelectorAll("html, th, td, .flush, .item")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1
        || (each.matches(".item") && each.scrollHeight > each.clientHeight))
    .map((each) => each.innerText.slice(0, 60))"""


@pytest.fixture
def example(show, tmp_path):
    with example_study() as study:
        study.store.database.write_to(tmp_path / "example.omt")
    return show(Study.open(tmp_path / "example.omt"))


def test_the_example_has_results_before_any_download(page, served):
    enter(page, served[1])
    expect(page.get_by_text("Model: starter")).to_be_visible()
    press(page, "Try the example study")
    expect(page.get_by_text("The model has coded all answers.")).to_be_visible()
    visit(page, "Answers")
    page.locator("[data-drawer]").first.click()
    expect(page.locator("#drawer .heat td[style]")).to_have_count(21)
    expect(page.locator("#drawer")).to_contain_text("This needs the starter model.")
    page.keyboard.press("Escape")
    visit(page, "Results")
    press(page, "Comparisons", "link")
    expect(page.locator("[data-load]")).to_contain_text("not a validated instrument")
    expect(page.locator(".plot svg")).to_be_visible()
    assert not page.locator(".job").count()


@pytest.mark.parametrize("tap", ["M4", "0", "s"])
def test_a_double_tap_gives_one_code(page, example, tap):
    sampling.draw_doubtful(example.store)
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.goto(f"{page.url}coding/1?coder=Anna")
    on_desk(page)
    button = page.locator("[data-code=M4]")
    for pause in (100, 1000, 0):
        button.click() if tap == "M4" else page.keyboard.press(tap)
        page.clock.run_for(pause)
    expect(page.locator("#saved")).to_contain_text("Saved")
    assert len(example.store.log.history()) == 2


def test_answers_by_person_and_the_place_in_the_list(page, example):
    visit(page, "Answers")
    page.get_by_role("textbox", name="Person").fill("102")
    expect(page.locator(".person")).to_have_text(["102"] * 20)
    page.get_by_role("textbox", name="Person").fill("")
    expect(page.locator(".pager")).to_contain_text("600 answers")
    press(page, "Next", "link")
    expect(page.locator(".pager")).to_contain_text("page 2")
    row = page.locator(".answers tbody tr").nth(40)
    row.locator("[data-drawer]").click()
    page.locator("#drawer select").select_option("F3")
    page.get_by_label("Your name").fill("Anna")
    press(page, "Save")
    expect(page.get_by_text("is saved.")).to_be_in_viewport()
    expect(row).to_contain_text("Human")
    expect(row).to_be_in_viewport()
    row.locator(".person").click()
    expect(page.locator(".person")).to_have_text(["110"] * 20)


def test_the_download_follows_the_chosen_count(page, example):
    example.store.log.record(1, "Anna", "F3")
    page.goto(f"{page.url}results/people")
    page.get_by_label("Count").select_option("human")
    content = downloaded(page, page.get_by_role("link", name="Excel").first).read_bytes()
    header, *rows = openpyxl.load_workbook(io.BytesIO(content)).active.values
    assert sum(row[header.index("coded")] or 0 for row in rows) == 1


@pytest.mark.parametrize("language", ["English", "Deutsch"])
def test_nothing_spills_over_on_a_tablet(page, example, language):
    store, url = example.store, page.url
    for answer in store.listed(sampling.draw_people(store, 8, seed=1).chances):
        code = answer.runner_up if answer.number % 5 == 0 else answer.code
        store.log.record(answer.number, "Anna", code or "0", sample=1)
    with page.expect_navigation():
        press(page, language)
    for tab in ("comparisons", "agreement", "distributions", "people"):
        page.goto(f"{url}results/{tab}")
        page.wait_for_selector("[data-load] .card")
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        for width in (768, 1024):
            page.set_viewport_size({"width": width, "height": 900})
            assert not page.evaluate(SPILLING), (tab, width)


@pytest.mark.parametrize("language", ["English", "Deutsch"])
def test_the_desk_shows_a_long_answer_and_all_keys(page, show, language):
    show(Study.read(pd.DataFrame({"id": [1], "picture": [1], "text": [LONG]})))
    page.goto(f"{page.url}coding/all?coder=Anna")
    with page.expect_navigation():
        press(page, language)
    on_desk(page)
    for width, height in ((768, 1024), (1024, 768)):
        page.set_viewport_size({"width": width, "height": height})
        assert not page.evaluate(SPILLING), width
        for part in page.locator("#desk :is(blockquote, button, kbd)").all():
            expect(part).to_be_in_viewport(ratio=0.99, timeout=5000)


def test_codes_of_unknown_source_are_not_the_models(page, show):
    table = {"id": [1], "text": ["sie lacht"], "motive": ["A"], "level": [2], "code": ["A2"]}
    assert list(show(Study.read(pd.DataFrame(table))).answers()["source"]) == ["unknown"]
    step = page.locator(".rows li").first
    expect(step).to_contain_text("codes of unknown source")
    expect(step.get_by_role("button", name="Code with “starter”")).to_be_enabled()
    page.goto(f"{page.url}results/distributions")
    expect(page.locator(".bars thead th").last).to_have_text("Unknown")


def test_a_model_that_cannot_be_trained_further_is_told_beforehand(page, model, tmp_path, omt):
    omt("export", "--model", model, "--output", "fixed", "--format", "onnx")
    Study.read(pd.DataFrame({"id": [1], "text": ["Chef"]})).code("fixed").save("s.omt").close()
    with app(tmp_path, "s.omt", "--model", "fixed", "--port", free_port()) as (_, link):
        page.goto(f"{enter(page, link)}improve")
        expect(page.get_by_text("“fixed” cannot be trained further")).to_be_visible()
        expect(page.get_by_role("link", name="Choose a model")).to_be_visible()
        assert not page.get_by_role("button", name="Train").count()


def upload(page, link, path):
    page.goto(link)
    page.locator("[type=file]").set_input_files(path)
    expect(page.locator("#preview .notice, #preview .stats").first).to_be_visible()


def mark(page, role, first, last):
    page.get_by_label(role, exact=True).check()
    page.locator(f"[data-column={first}]").click()
    page.locator(f"[data-column={last}]").click(modifiers=["Shift"])


def test_a_range_is_read_as_the_commands_read_it(page, served, tmp_path):
    rows = [
        {"lfdn": n, "Alter": 20 + n, "Kontakt": f"p{n}@example.org", "Gruppe": "ab"[n % 2]}
        | {f"v_{v}": n if v in (3, 6) else f"sie sagt dazu {'ja' * n} {v}" for v in range(1, 9)}
        for n in range(1, 6)
    ]
    pd.DataFrame(rows).to_csv(path := tmp_path / "ranges.csv", index=False)
    upload(page, served[1], path)
    mark(page, "Answers", "v_1", "v_8")
    page.get_by_label("Questions per picture").fill("2")
    mark(page, "Variable to keep", "Alter", "v_2")
    expect(page.locator("#preview")).to_contain_text("may identify people: v_3, v_6, Kontakt.")
    page.locator("[data-column=Kontakt]").click()
    expect(page.locator("#preview")).to_contain_text("may identify people: v_3, v_6.")
    mark(page, "Variable to keep", "Alter", "Gruppe")  # off
    mark(page, "Variable to keep", "Alter", "Gruppe")
    expect(page.locator("[data-column=Kontakt]")).to_contain_text("left out")
    press(page, "Create the study")
    page.wait_for_url("**/studies/*/")
    expected = Study.read(path, answers="v_1..v_8", per_picture=2, keep="Alter..v_2").answers()
    with Study.open(served[0] / "ranges.omt") as study:
        assert study.answers().equals(expected) and len(expected) == 15
    assert b"example.org" not in (served[0] / "ranges.omt").read_bytes()


def test_marks_survive_a_refusal_a_reload_and_another_language(page, show, tmp_path):
    show(Study.read(pd.DataFrame({"id": [1], "text": ["sie lacht"]})))
    (path := tmp_path / "more.csv").write_text("id,a,b\n1,er weint sehr,x\n")
    upload(page, page.url, path)
    for role, column in (("Answer id", "id"), ("Answers", "a"), ("Variable to keep", "b")):
        page.get_by_label(role, exact=True).check()
        page.locator(f"[data-column={column}]").click()
    expect(page.get_by_text("has another text")).to_be_visible()
    page.get_by_label("Known ids are").select_option("same")
    page.reload()
    press(page, "Deutsch")
    expect(page.get_by_text("Spalten markieren")).to_be_visible()
    expect(page.locator("#finish")).to_be_enabled()
    roles = [row.get_attribute("class") for row in page.locator("[data-column]").all()]
    assert roles == ["role-id", "role-answer", "role-keep"]


def test_spss_variables_go_by_their_labels(page, show, tmp_path):
    table = {"id": range(20), "text": "sie lacht", "code": "A2", "SD01": [1, 2] * 10}
    labels = {"SD01": "Geschlecht"}
    pyreadstat.write_sav(pd.DataFrame(table), tmp_path / "a.sav", column_labels=labels)
    show(Study.read(tmp_path / "a.sav", keep="SD01"))
    expect(page.locator(".facts .tag")).to_have_text("Geschlecht")
    page.goto(f"{page.url}results/comparisons")
    expect(page.get_by_label("Compare by")).to_contain_text("Groups: Geschlecht")
