"""The app in Chromium, started as a user starts it, on real study files."""

import io
import re
import zipfile

import openpyxl
import pyreadstat
from playwright.sync_api import expect

from app_tools import (
    MARKUP,
    app,
    downloaded,
    enter,
    free_port,
    name_coder,
    on_desk,
    press,
    unipark_export,
    visit,
)
from app_tools import watched_page as watched_page
from omt import Study, load
from omt.study import sampling

TABS = ("Verdict", "Comparisons", "Agreement", "Distributions", "Person scores", "Downloads")


def open_list(page, title):
    page.locator(".queues tr", has_text=title).locator(".full").click()
    expect(page.locator("#item blockquote")).to_be_visible()


def import_by_clicking(page, export):
    expect(page.get_by_text("No studies yet")).to_be_visible()
    page.locator("[type=file]").set_input_files(export)
    expect(page.locator("#preview")).to_contain_text("Which columns hold the answers?")
    page.locator("[data-column=v_3]").click()
    page.keyboard.press("End")
    page.keyboard.press("Shift+Enter")
    expect(page.locator("#preview")).to_contain_text("how many questions belong to each picture")
    page.get_by_label("Questions per picture").fill("2")
    page.get_by_label("Variable to keep").check()
    page.locator("[data-column=Gruppe]").click()
    expect(page.locator(".samples li").last).to_contain_text("Picture 7 v_15 + v_16")
    expect(page.locator("#preview")).to_contain_text("Skipped, though they hold text: v_1, v_2")
    expect(page.locator("#preview")).to_contain_text("Did not finish the survey")
    page.get_by_label("Name of the study").fill("Pilot")
    press(page, "Create the study")


def look_at_answers(page, store):
    visit(page, "Answers")
    expect(page.locator(".pager")).to_contain_text("140 answers · page 1 of 3")
    press(page, "Confidence", "link")
    least_sure = min(store.answers(), key=lambda answer: answer.confidence)
    expect(page.locator("[data-drawer]").first).to_have_text(least_sure.text)
    page.get_by_role("searchbox").fill("PRÜFUNG")
    found = sum("Prüfung" in answer.text for answer in store.answers())
    expect(page.locator(".pager")).to_contain_text(f"{found} answers")
    page.locator("[data-drawer]").first.press("Enter")
    expect(page.locator("#drawer .heat td[style]")).to_have_count(21)
    expect(page.locator("#drawer .marked")).to_contain_text("Prüfung")
    page.keyboard.press("Escape")
    page.get_by_role("searchbox").fill("nirgends")
    expect(page.get_by_text("No answer matches")).to_be_visible()


def code_blind(page, store, codes):
    """Anna codes 40 answers. Returns the one that she gave M4."""
    name_coder(page, "Anna")
    page.locator("form[action$=random] input").fill("40")
    page.locator("form[action$=random] button").click()
    sent = []
    page.on("response", lambda reply: sent.append(reply) if "/next" in reply.url else None)
    open_list(page, "Random sample of answers")
    first = on_desk(page)
    page.keyboard.type("a1")
    assert on_desk(page) != first
    page.keyboard.type("u")
    expect(page.locator("#item")).to_have_attribute("data-number", str(first))
    page.keyboard.type(f"n{MARKUP}\nm4")
    skipped = on_desk(page)
    page.keyboard.type("s")
    for _ in range(38):
        code = codes[store.answer(on_desk(page)).id]
        page.wait_for_timeout(450 * (code == "0"))  # or it may be taken for a double tap
        page.keyboard.type(code.lower())
    expect(page.get_by_text("You have skipped answers")).to_be_visible()
    expect(page.get_by_text("This list is done")).to_be_hidden()
    expect(page.locator("#saved")).to_contain_text("Saved")
    texts = [re.sub(r'"ticket": ?"[^"]*"', "", reply.text()) for reply in sent]
    assert texts and not [text for text in texts if re.search(r"\b[ALMF][1-5]\b|\d%|0\.\d", text)]

    press(page, "Code the skipped", "link")
    assert on_desk(page) == skipped
    page.locator("[data-code=F2]").click()
    expect(page.locator("#saved")).to_contain_text("Saved")
    standing = {coding.answer: coding for coding in store.log.standing()}
    assert [coding.sample for coding in standing.values()] == [1] * 40
    assert {c.sight for c in standing.values()} == {
        "",
        "possible",
    }  # some were on the screen before
    assert (standing[first].code, standing[first].note) == ("M4", MARKUP)
    assert standing[skipped].code == "F2"
    return first


def disagree_and_decide(page, store, first):
    name_coder(page, "Ben")
    open_list(page, "Random sample of answers")
    assert on_desk(page) == first and "M4" not in page.locator("#item").inner_text()
    page.keyboard.type("l2")
    expect(page.locator("#saved")).to_contain_text("Saved")
    name_coder(page, "Cem")
    press(page, "Show them to me")
    expect(page.locator(".codings li")).to_have_text([f"M4 Anna {MARKUP}", "L2 Ben"])
    page.keyboard.type("sul3")  # pass it over, come back, and decide
    expect(page.locator("#saved")).to_contain_text("Saved")
    assert store.answer(first).code == "L3"


def read_results(page, study):
    visit(page, "Results")
    shown = {}
    for tab in TABS:
        page.locator(".tabs").get_by_text(tab).click()
        page.wait_for_url(re.compile("/results" + ("$" if tab == "Verdict" else "/")))
        page.wait_for_selector("[data-load] .card")
        shown[tab] = page.locator("[data-load]").inner_text()
    assert "can be reported" in shown["Verdict"]
    rates = study.estimate().query("quantity == 'rate' and code == 'A'").iloc[0]
    assert f"{rates.estimate:.3f} [{rates.low:.3f}, {rates.high:.3f}]" in shown["Comparisons"]
    assert "Gruppe" in shown["Comparisons"] and "Kappa" in shown["Agreement"]
    assert "Affiliation" in shown["Distributions"] and "20 rows" in shown["Person scores"]

    scores = page.locator("li", has_text="A row for each person and wave")
    spss, _ = pyreadstat.read_sav(downloaded(page, scores.get_by_text("SPSS")))
    assert list(spss["M"]) == list(study.scores()["M"])
    excel = io.BytesIO(downloaded(page, scores.get_by_text("Excel")).read_bytes())
    assert openpyxl.load_workbook(excel).active.max_row == 21
    with zipfile.ZipFile(downloaded(page, scores.get_by_role("link").last)) as archive:
        assert "Pilot_scores_read.R" in archive.namelist()
    report = downloaded(page, page.get_by_role("link", name="The report"))
    assert "OMT coding report" in report.read_text("utf-8")


def test_a_study_from_its_export_to_its_results(page, model, tmp_path):
    codes = unipark_export(tmp_path / "export.csv")
    with app(tmp_path, "--port", free_port()) as (_, url):
        page.goto(url)
        import_by_clicking(page, tmp_path / "export.csv")
        expect(page.locator(".path")).to_have_text(str(tmp_path / "OMT" / "Pilot.omt"))
        expect(page.get_by_role("button", name="Code with “starter”")).to_be_enabled()
        visit(page, "Model")
        press(page, "Find a folder …", "link")
        page.get_by_label("Paste its path").fill(str(model))
        press(page, "Open")
        expect(page.get_by_text("None are recorded")).to_be_visible()
        press(page, "Code the study with it")
        page.wait_for_selector(".job")
        page.reload()
        expect(page.get_by_text("The model has coded all answers.")).to_be_visible()

        with Study.open(tmp_path / "OMT" / "Pilot.omt") as study:
            texts = list(study.answers()["text"])
            assert list(study.answers()["code"]) == [p.code for p in load(model).predict(texts)]
            look_at_answers(page, study.store)
            disagree_and_decide(page, study.store, code_blind(page, study.store, codes))
            read_results(page, study)

        visit(page, "One answer")
        page.get_by_label("Answer", exact=True).fill("-")
        press(page, "Code this answer")
        expect(page.locator("#result")).to_contain_text("The answer is empty")
        page.get_by_label("Answer", exact=True).fill(text := f"Chef stolz {MARKUP}")
        press(page, "Code this answer")
        expect(page.locator("#result .code")).to_have_text(load(model).predict([text])[0].code)
        expect(page.locator("#result .marked")).to_have_text(text)
        press(page, "Also gradients (slow)")
        expect(page.locator("#attention .marked")).to_have_count(3)

        visit(page, "Studies")
        press(page, "Deutsch")
        press(page, "„Pilot“ löschen", "link")
        expect(page.get_by_text("42 von Hand vergebene Codes")).to_be_visible()
        press(page, "Endgültig löschen")
        expect(page.get_by_text("Noch keine Studien")).to_be_visible()
        assert not [
            path for path in (tmp_path / "OMT").rglob("*.*") if path.suffix in (".omt", ".csv")
        ]


def test_neither_codes_nor_long_work_are_lost_when_the_app_is_killed(page, model, tmp_path):
    unipark_export(tmp_path / "export.csv")
    path = tmp_path / "elsewhere.omt"
    arguments = (path, "--model", model, "--port", free_port())
    with Study.read(tmp_path / "export.csv", answers="v_3..v_16", per_picture=2).save(
        path
    ) as study:
        with app(tmp_path, *arguments) as (process, link):
            url = enter(page, link)
            press(page, "Code with “tiny”")
            press(page, "Cancel")
            press(page, "Resume")
            page.wait_for_selector(".job[data-active]")
            page.goto(f"{url}coding/all?coder=Anna")
            assert on_desk(page) == 1
            page.keyboard.type("a1")
            expect(page.locator("#saved")).to_contain_text("Saved")
            process.kill()
            process.wait()
            expect(page.get_by_text("Interrupted.")).to_be_visible()
            expect(page.locator("#lost")).to_contain_text("The app does not answer")
            expect(page.locator(".job progress")).to_be_hidden()
            page.keyboard.type("f5")
            assert on_desk(page) == 3
            expect(page.get_by_text("Your last codes are not saved yet")).to_be_visible()
            page.keyboard.type("m1")  # refused until the app is back
            page.goto("about:blank")
        assert (study.answers()["model_code"] == "").sum() == 140

        with app(tmp_path, *arguments) as (_, link):
            url = enter(page, link)
            expect(page.get_by_text("The model has coded all answers.")).to_be_visible()
            page.goto(f"{url}coding/all?coder=Anna")
            assert on_desk(page) == 3
            expect(page.locator(".job")).to_have_count(0)
        assert study.codings()[["id", "given_code"]].values.tolist() == [
            ["1_1", "A1"],
            ["1_2", "F5"],
        ]
        assert all(study.answers()["model_code"])


def test_improving_the_model_keeps_the_human_codes(page, model, tmp_path):
    codes = unipark_export(tmp_path / "export.csv")
    path = tmp_path / "study.omt"
    with Study.read(tmp_path / "export.csv", answers="v_3..v_16", per_picture=2).save(
        path
    ) as study:
        store = study.code(model).store
        held_out = sampling.draw_people(store, 5, seed=1).chances
        with app(tmp_path, path, "--port", free_port()) as (_, link):
            page.goto(f"{enter(page, link)}improve")
            expect(page.get_by_role("button", name="Train", exact=True)).to_be_disabled()
            for answer in list(store.answers())[:126] + [store.answer(n) for n in held_out]:
                store.log.record(answer.number, "Anna", codes[answer.id])
            before, (old,) = store.log.standing(), store.current_runs()
            page.reload()
            press(page, "Train")
            press(page, "Cancel")
            press(page, "Close")
            expect(page.locator(".job")).to_have_count(0)
            press(page, "Resume training")
            expect(page.get_by_text("on 35 answers that no model was trained on")).to_be_visible()
            assert store.current_runs() == [old]
            press(page, "Code the study with it")
            expect(page.locator(".list tbody tr").first).to_contain_text("study 20")
        (new,) = store.current_runs()
        assert new.model != old.model and (tmp_path / "OMT" / "models" / new.name).is_dir()
        assert store.log.standing() == before and not store.uncoded()
