import re
from pathlib import Path

import pandas as pd
import pytest

from omt import Study
from omt.jobs import findings
from omt.study import sampling
from simulated import Lab


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "coded.csv", people=30)


def uses(study):
    verdict = findings.verdict(study).found.verdict
    return verdict.grade, [use.allowed for use in verdict.uses]


def test_the_verdict_follows_the_evidence(lab):
    assert uses(lab.study) == ("uncorrected", ["no", "no", "no", "no"])
    lab.sample(150)
    assert uses(lab.study) == ("corrected", ["yes", "no", "caution", "no"])
    lab.sample(12, people=True)
    assert uses(lab.study) == ("corrected", ["yes", "caution", "caution", "no"])
    lab.sample(20, people=True)
    assert uses(lab.study) == ("corrected", ["yes", "yes", "caution", "no"])
    lab.code(range(1, 451))
    assert uses(lab.study) == ("human", ["yes", "yes", "caution", "no"])


def test_the_methods_say_what_was_done(lab):
    bare = lab.study.methods()
    assert "uncorrected" in bare and "was not measured" in bare and "Angelopoulos" not in bare
    assert "(sha256:0123) was trained on simulated answers" in bare
    lab.sample(100, share=0.98)
    lab.sample(100, share=0.98, coder="ben")
    doubtful = sampling.draw_doubtful(lab.store, 0.2)
    lab.code(doubtful.chances, sample=doubtful)
    english, german = (lab.study.methods(language=language) for language in ("en", "de"))
    for part in (
        "450 answers to the Operant Motive Test (OMT; Kuhl & Scheffer, 1999) from 30 people",
        "by 2 human coders",
        "a simple random sample of 100 answers",
        "because the model was unsure",
        "inclusion probability of 1",
        "between two coders was Cohen's kappa = 1.00",
        "prediction-powered inference",
        "clustered by person",
        "Science, 382",
    ):
        assert part in english
    assert re.search(r"[12] answers? of the sample (has|have) no blind code", english)
    assert "einfache Zufallsstichprobe von 100 Antworten" in german and "Kappa = 1,00" in german
    assert "anna" not in english + german


def test_codes_given_in_sight_of_the_models_are_not_called_blind(lab):
    lab.code(sampling.draw_answers(lab.store, 60, 0).chances, sight="possible")
    assert "for 60 of these, another code may have been in sight" in lab.study.methods()
    assert "blind" not in lab.study.methods()


def test_the_methods_claim_no_model_where_there_was_none():
    frame = pd.DataFrame({"participant": [1, 1, 2, 2], "code": ["A1", "M2", "0", "A1"]})
    paragraph = Study.read(frame).methods()
    assert "4 answers were coded by humans" in paragraph
    assert not re.search("model|automatically|random|uncorrected", paragraph)


def test_codes_of_unknown_source_are_not_called_human(omt):
    Path("t.csv").write_text(
        "id,participant,text,motive,level,code\n1,1,a b,A,1,A1\n2,2,c,M,2,M2\n"
    )
    omt("report", "t.csv", "--output", "r.html")
    page = Path("r.html").read_text("utf-8")
    assert "by a human: 0" in page and "whether a model or a human gave the codes" in page
    assert "uncorrected" in page and "Humans coded" not in page


def test_the_report_opens_with_its_verdict_and_fits_a_printed_page(page, tmp_path):
    lab = Lab(tmp_path / "coded.csv", people=20, waves=("t1", "t2"))
    lab.sample(150)
    lab.sample(150, coder="ben")
    for language, verdict in {"en": "can be reported", "de": "können berichtet"}.items():
        lab.study.report(tmp_path / "r.html", language=language)
        page.set_viewport_size({"width": 658, "height": 986})  # A4 within its margins
        page.emulate_media(media="print")
        page.goto((tmp_path / "r.html").as_uri())
        assert verdict in page.locator("section").first.inner_text()
        assert page.locator("svg").count() == 2 and page.locator(".matrix").count() == 4
        assert page.evaluate("document.documentElement.scrollWidth") <= 658
        assert not re.search(r"antwort nummer|\bp1\b|\bNone\b|\bnan\b", page.inner_text("body"))


def test_a_groups_name_stays_text_in_the_plot(tmp_path):
    tag = "<script>$x^{</script>"
    frame = pd.DataFrame({"participant": range(8), "g": [tag, "{b}"] * 4, "code": ["A1", "M2"] * 4})
    Study.read(frame, keep="g").report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;$x^{" in page.split("</svg>")[0]
