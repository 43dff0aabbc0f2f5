"""A table is read unasked only where nothing speaks against it. Otherwise there is a proposal."""

import json
import random
from itertools import product
from pathlib import Path

import pytest

import exports
from omt import OmtError, Study
from omt.survey.answers import join_cells
from omt.survey.layout import Layout
from omt.survey.pictures import AmbiguousError
from omt.survey.survey import open_survey

WHO = ["Sie", "Er", "Die Frau", "der Mann links", "die Kleine"]
DOES = ["will das Spiel gewinnen", "tröstet den Bruder", "sagt allen, was zu tun ist", "übt weiter"]
WHEN = ["heute", "schon wieder", "ganz allein", "nach der Arbeit", "im Hof"]
MOODS = "froh stolz bang müde wütend gespannt locker einsam sicher traurig frei klein stark".split()  # noqa: SIM905
WHY = ["es klappt", "keiner hilft", "alle zusehen", "der Tag lang war", "sie gebraucht wird"]
QUESTIONS = ["Was ist wichtig?", "Wie fühlt sie sich?", "Warum?"]
JOBS = ["Studentin der Biologie", "Koch", "Lehrer an einer Realschule", "Rentnerin"]
TOWNS = ["Frankfurt am Main", "Ulm", "Bad Tölz", "Kiel"]
PEOPLE = range(12)


def said(person, picture):
    draw = random.Random(100 * person + picture).choice
    return [f"{draw(WHO)} {draw(DOES)} {draw(WHEN)}", draw(MOODS), f"weil {draw(WHY)} {draw(WHEN)}"]


def omt_columns(form, pictures=5, by_question=False):
    places = list(product(range(1, pictures + 1), (1, 2, 3)))
    places.sort(key=lambda place: place[by_question])
    return [
        (form.format(p=p, q=q, n=q + 4, text=QUESTIONS[q - 1]), [said(n, p)[q - 1] for n in PEOPLE])
        for p, q in places
    ]


def column(name, *cells):
    return (name, [cells[n % len(cells)].format(n=101 + n) for n in PEOPLE])


def after_each_picture(columns, form, *cells):
    starts = enumerate(range(0, len(columns), 3), 1)
    return [c for p, s in starts for c in (*columns[s : s + 3], column(form.format(p=p), *cells))]


def save(columns, labels=None):
    names, cells = zip(*columns, strict=True)
    rows = [names, *([labels] if labels else []), *zip(*cells, strict=True)]
    return exports.delimited(Path("export.csv"), rows)


def texts(survey):
    return [answer.text for answer in survey.answers]


def expected(pictures=5, questions=(1, 2, 3)):
    answers = product(PEOPLE, range(1, pictures + 1))
    return [join_cells([said(n, p)[q - 1] for q in questions])[0] for n, p in answers]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


CASE, AGE = column("CASE", "{n}"), column("Alter", "23", "31", "23", "58")
STARTED = column("Zeitstempel", "04.05.2026 10:00:{n}")
SOSCI, FORMS = omt_columns("OM0{p}_0{q}"), omt_columns("{text}")
CLEAR = {
    "sosci": [CASE, column("SD01_01", *JOBS), *SOSCI, column("FINISHED", "1")],
    "sosci-rating": [CASE, *after_each_picture(SOSCI, "OM0{p}_04", "1", "4", "2")],
    "qualtrics-loop": [column("ResponseId", "R_{n}abc"), *omt_columns("{p}_Q{n}")],
    "qualtrics-timer": [CASE, *after_each_picture(omt_columns("Q{p}_{q}"), "T{p}_Submit", "3.5")],
    "limesurvey": [column("id", "{n}"), column("token", "k{n}x"), *omt_columns("G{p}[SQ00{q}]")],
    "forms": [STARTED, AGE, *FORMS, column("Anmerkungen", "war nett", "")],
    "redcap": [column("record_id", "{n}"), *omt_columns("omt_{p}_{q}"), column("ort", *TOWNS)],
    "formr": [column("session", "flinkerIgel{n}"), *omt_columns("bild{p}_frage{q}")],
    "r": [("", [str(n + 1) for n in PEOPLE]), AGE, *SOSCI],
}
DOUBTFUL = {
    "qualtrics-by-question": ("one question", [CASE, *omt_columns("Q{n}_{p}", by_question=True)]),
    "sosci-by-question": ("one question", [CASE, *omt_columns("OM0{q}_0{p}", by_question=True)]),
    "sosci-loop": ("one question", [CASE, *omt_columns("OM0{q}_0{p}")]),
    "limesurvey-array": ("one question", [CASE, *omt_columns("F{q}[B{p}]", by_question=True)]),
    "sosci-graded": (
        "OM01_04 and their like seem to be ratings",
        [CASE, *after_each_picture(SOSCI, "OM0{p}_04", "sehr sicher", "eher unsicher", "mittel")],
    ),
    "forms-options": (
        "ratings",
        [STARTED, *after_each_picture(FORMS, "Wie wirkt es?", "angenehm", "unangenehm", "fremd")],
    ),
    "forms-own-code": ("'Ihr Code' seems", [STARTED, column("Ihr Code", "MA {n}"), *FORMS]),
    "panel-id": ("'panel' seems", [AGE, column("panel", "x{n}b"), *SOSCI]),
    "first-column": ("'Lauf' seems", [column("Lauf", "{n}"), *SOSCI]),
    "job-and-town": (
        "Q6_1, Q6_2, Q6_3 seem to be about no picture",
        [
            *(CASE, *omt_columns("Q{p}_{q}"), column("Q6_1", *JOBS), column("Q6_2", *TOWNS)),
            column("Q6_3", "Deutsch", "Polnisch und Deutsch", "Türkisch"),
        ],
    ),
    "feedback": (
        "Q20_1, Q20_2, Q20_3 seem to be about no picture",
        [
            *(CASE, *omt_columns("Q{p}_{q}")),
            *(column(f"Q20_{q}", "das war {n} mal zu lang für mich") for q in (1, 2, 3)),
        ],
    ),
}


@pytest.mark.parametrize("name", CLEAR)
def test_a_clear_export_is_read_unasked(name):
    assert texts(open_survey(save(CLEAR[name]))) == expected()


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_doubtful_export_stops_with_the_right_proposal(name):
    reason, columns = DOUBTFUL[name]
    with pytest.raises(AmbiguousError, match=rf"(?s){reason}.*The proposal.*--accept") as stop:
        open_survey(save(columns))
    accepted = open_survey("export.csv", Layout(accept=True))
    assert texts(accepted) == texts(open_survey("export.csv", stop.value.proposal)) == expected()
    assert accepted.has_own_people == (name != "forms-options")
    accepted.layout.save(Path("layout.json"))
    assert texts(open_survey("export.csv", Layout.load(Path("layout.json")))) == expected()


@pytest.mark.parametrize("pictures", [2, 3, 4])
def test_a_short_loop_is_not_joined_across_pictures(pictures):
    with pytest.raises(AmbiguousError) as stop:
        open_survey(save([CASE, *omt_columns("Q{n}_{p}", pictures, by_question=True)]))
    assert texts(open_survey("export.csv", stop.value.proposal)) == expected(pictures)


def test_names_that_show_no_pictures_still_come_with_a_proposal():
    cells = [JOBS * 3, TOWNS * 3, *(cells for _, cells in SOSCI)]
    columns = [column("lfdn", "{n}"), *((f"v_{n}", own) for n, own in enumerate(cells, 1))]
    with pytest.raises(AmbiguousError) as stop:
        open_survey(save(columns))
    assert stop.value.proposal.participant_column == "lfdn"
    assert len(stop.value.proposal.pictures) == 5


def test_a_doubt_can_be_settled_the_other_way():
    rated = open_survey(save(DOUBTFUL["sosci-graded"][1]), Layout(questions="1,2,3,4"))
    assert texts(rated)[0].endswith("sehr sicher")
    unnamed = open_survey(save(DOUBTFUL["panel-id"][1]), Layout(participant_column=""))
    assert (unnamed.answers[0].participant, unnamed.has_own_people) == ("1", False)


def test_job_and_town_alone_are_no_picture():
    with pytest.raises(AmbiguousError, match="Only one picture"):
        open_survey(save([CASE, column("SD01_01", *JOBS), column("SD01_02", *TOWNS)]))


def test_a_long_table_whose_person_has_an_unusual_name():
    rows = [[f"k{n}", p, said(n, p)[0]] for n in PEOPLE for p in (1, 2)]
    path = exports.delimited(Path("t.csv"), [["Panel_ID", "Bild", "Text"], *rows])
    with pytest.raises(AmbiguousError, match="'Panel_ID' seems"):
        open_survey(path)
    assert open_survey(path, Layout(accept=True)).answers[1].id == "k0_2"


def test_labels_above_dates_and_numbers_are_skipped_without_an_id():
    labels = ["Beginn", "Alter", *(f"Bild {p}: {q}" for p in range(1, 6) for q in QUESTIONS)]
    survey = open_survey(save([STARTED, AGE, *SOSCI], labels))
    assert texts(survey) == expected() and "Row 2 describes" in str(survey.warnings[0])


@pytest.mark.parametrize("before", [[], [AGE], [STARTED, AGE]])
@pytest.mark.parametrize("layout", [{}, {"answers": "OM*"}])
def test_a_row_that_may_be_labels_stops(before, layout):
    path = save([*before, *SOSCI], [*(name for name, _ in before), *["Tun", "Gefühl", "Grund"] * 5])
    with pytest.raises(AmbiguousError, match="Row 2 seems to describe"):
        open_survey(path, Layout(**layout))
    assert texts(open_survey(path, Layout(**layout, accept=True))) == expected()


def test_a_lazy_first_person_is_a_person():
    assert len(open_survey(save([CASE, *SOSCI], ["7", *["geht", "gut", "so"] * 5])).answers) == 65


@pytest.mark.parametrize(
    "columns",
    [
        [CASE, AGE, column("Q1_1", "1", "2"), column("Q1_2", "3", "5")],
        [column("ResponseId", "R_{n}abc"), column("Q1_1", "Ja", "Nein"), STARTED],
        [CASE, column("Antwort", "1", "4")],
    ],
)
def test_a_table_with_no_free_text_is_called_so(columns):
    with pytest.raises(OmtError, match=r"export\.csv has no free text"):
        open_survey(save(columns))


@pytest.mark.parametrize("pictures", [3, 5, 6])
def test_a_fourth_question_is_left_out_only_by_name(pictures, omt):
    ends = after_each_picture(omt_columns("OM0{p}_0{q}", pictures), "OM0{p}_04", "sie geht {n}")
    path = save([CASE, *ends])
    assert texts(open_survey(path))[0].endswith("sie geht 101")
    omt("code", path, "--check", "--per-picture", 3, fails="--questions 1,2,3")
    omt("code", path, "--check", "--questions", "1,5", fails="no question 5")
    for layout in ({}, {"per_picture": 3}, {"per_picture": 4}, {"answers": "OM*"}):
        assert texts(open_survey(path, Layout(questions="1,2,3", **layout))) == expected(pictures)
    chosen = Study.read(path, questions=[1, 3]).answers()
    assert list(chosen["text"]) == expected(pictures, (1, 3))


def test_the_command_accepts_a_proposal(omt):
    path = save(DOUBTFUL["job-and-town"][1])
    omt("code", path, "--check", fails="add --accept")
    assert "5 pictures" in omt("code", path, "--check", "--accept").err


@pytest.mark.parametrize("form", ["{q}", "F{q}", "{text}", "OM{p}_{q}"])
def test_questions_are_chosen_from_the_rows_of_a_long_table(form):
    rows = [
        [n, p, form.format(p=p, q=q, text=QUESTIONS[q - 1]), said(n, p)[q - 1], "A1" * (q == 2)]
        for n, p, q in product(PEOPLE, range(1, 6), (1, 2, 3))
    ]
    path = exports.delimited(Path("t.csv"), [["VP", "Bild", "Frage", "Text", "Code"], *rows])
    chosen = Study.read(path, questions="1,3").answers()
    assert list(chosen["text"]) == expected(questions=(1, 3)) and set(chosen["code"]) == {"A1"}


@pytest.mark.parametrize("given", ["0", "a", "1;2", "-1", [1.5], "1,,2"])
def test_questions_are_numbers(given):
    with pytest.raises(OmtError, match="as in 1,2,3"):
        Layout(questions=given)


def test_only_a_layout_with_questions_needs_format_2():
    path = save([CASE, *SOSCI])
    saved = Layout.load(Path(__file__).parent / "saved" / "layout-2" / "layout.json")
    survey = open_survey(path, saved)
    assert texts(survey) == texts(open_survey(path, survey.layout)) == expected(2, (1, 3))
    for layout, version in ((survey.layout, 2), (open_survey(path).layout, 1)):
        layout.save(Path("layout.json"))
        assert json.loads(Path("layout.json").read_text())["format_version"] == version


@pytest.mark.parametrize("header", ["session,item_name,answer", "record,field_name,value"])
def test_a_row_for_each_item(header):
    items = [AGE, *omt_columns("omt{p}_{q}")]
    rows = [[f"s{n}", name, cells[n]] for n in PEOPLE for name, cells in items]
    path = exports.delimited(Path("t.csv"), [header.split(","), *rows])
    survey = open_survey(path, Layout(keep="Alter"))
    assert texts(survey) == texts(open_survey(path, survey.layout)) == expected()
    assert (survey.answers[5].id, survey.answers[5].values) == ("s1_1", ("31",))
    with pytest.raises(OmtError, match=r"row 194: Participant s0 has answered"):
        open_survey(exports.delimited(path, [header.split(","), *rows, rows[0]]))


def test_rows_for_other_items_under_any_names_stop():
    rows = [[n, *item] for n in PEOPLE for item in (("alter", 20), ("tun", said(n, 1)[0]))]
    with pytest.raises(AmbiguousError, match="rows for other items"):
        open_survey(exports.delimited(Path("t.csv"), [["VP", "was", "answer"], *rows]))


def test_a_count_that_fits_the_other_number_needs_the_users_word():
    path = save([CASE, *omt_columns("Q{n}_{p}", 4, by_question=True)])
    with pytest.raises(AmbiguousError, match=r"--questions.*Q5_1 \+ Q6_1 \+ Q7_1.*--accept"):
        open_survey(path, Layout(per_picture=3))
    assert texts(open_survey(path, Layout(per_picture=3, accept=True))) == expected(4)


def test_one_field_a_picture_is_told_from_one_field_a_question():
    stories = [said(n, p)[0] for n in PEOPLE for p in range(1, 6)]
    assert texts(open_survey(save([CASE, *SOSCI[::3]]))) == stories
    with pytest.raises(AmbiguousError, match="--per-picture 3"):
        open_survey(save([CASE, *((f"OM{n:02}_01", c) for n, (_, c) in enumerate(SOSCI, 1))]))
