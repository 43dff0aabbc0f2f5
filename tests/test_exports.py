"""Exports as survey tools write them, and as people change them."""

import csv
import io
from itertools import product
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from omt import OmtError
from omt.blanks import is_empty
from omt.survey.answers import join_cells
from omt.survey.layout import Layout, Picture
from omt.survey.survey import open_survey

DEEDS = ["baut ein Floß", "ruft die Oma an", "übt den Salto", "lenkt das Team", "malt für sich"]
MOODS = ["froh", "stolz", "bang", "müde", "wütend", "gespannt", "locker"]
CAUSES = ["weil es klappt", "weil keiner hilft", "weil der Tag lang war"]
QUESTIONS = ["Was zählt für sie?", "Wie ist ihr zumute?", "Wieso, meinen Sie?"]
ITEMS = [f"OM{p:02}_{q:02}" for p in (1, 2) for q in (1, 2, 3)]


def said(person, picture):
    n = 3 * person + picture
    return [f"sie {DEEDS[n % 5]} und bleibt dabei", MOODS[n % 7], CAUSES[n % 3]]


def body(pictures=2, people=4):
    return [
        [str(person), *(cell for p in range(1, pictures + 1) for cell in said(person, p))]
        for person in range(1, people + 1)
    ]


def expected(pictures=2, people=4):
    pairs = product(range(1, people + 1), range(1, pictures + 1))
    return [(str(n), str(p), join_cells(said(n, p))[0]) for n, p in pairs]


def found(survey):
    return [(a.participant, a.picture, a.text) for a in survey.answers]


def flags(survey):
    return {a.participant: a.flags for a in survey.answers if a.flags}


@pytest.fixture
def read(tmp_path):
    def read(rows, **layout):
        stream = io.StringIO()
        csv.writer(stream).writerows(rows)
        (tmp_path / "export.csv").write_text(stream.getvalue(), encoding="utf-8", newline="")
        return open_survey(tmp_path / "export.csv", Layout(**layout))

    return read


@pytest.fixture
def read_book(tmp_path):
    def read(sheets, hidden=(), **layout):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for row in rows:
                sheet.append([cell or None for cell in row])
        book.save(tmp_path / "export.xlsx")
        return open_survey(tmp_path / "export.xlsx", Layout(**layout))

    return read


def with_column(rows, name, cells):
    return [[*row, cell] for row, cell in zip(rows, [name, *cells], strict=True)]


PLAIN = [["CASE", *ITEMS], *body()]


def test_numbers_without_structure_keep_the_files_order(read):
    names = [f"v_{n}" for n in (31, 33, 8, 2, 1, 90)]
    assert found(read([["lfdn", *names], *body()], answers="v_*", per_picture=3)) == expected()


def test_pictures_keep_the_files_order_and_their_numbers(read):
    survey = read([["CASE", *(f"OM{p}_{q}" for p in (7, 2) for q in (1, 2, 3))], *body()])
    assert [picture for _, picture, _ in found(survey)[:2]] == ["7", "2"]


@pytest.mark.parametrize("answers", ["v_3..v_11", "v_3:v_11", "v_3-v_11", "V_3 TO v_8,v_9..v_11"])
def test_a_range_leaves_other_questions_out(answers, read):
    rows = [["lfdn", *(f"v_{n}" for n in range(1, 13))]]
    rows += [[row[0], "Koch", "Ulm", *row[1:], "danke schön"] for row in body(3)]
    with pytest.raises(OmtError, match=r"(?s)--answers 'v_3\.\.v_11'.*v_1: Koch"):
        read(rows)
    assert "'v_3..v_11'" in str(read(rows, answers="v_*", per_picture=3).warnings[0])
    survey = read(rows, answers=answers, per_picture=3)
    assert (found(survey), survey.warnings) == (expected(3), [])
    assert f'      "{expected(3)[1][2]}"' in survey.summary
    assert "  other text, not read: v_1, v_2, v_12" in survey.summary


@pytest.mark.parametrize("counter", ["{}", " {}", "_{}", ".{}", " ({})"])
@pytest.mark.parametrize("start", [1, 2])
def test_a_counter_on_every_heading_but_the_first(counter, start, read):
    names = [q + counter.format(p + start - 1) * bool(p) for p in range(4) for q in QUESTIONS]
    rows = [["ID", *names], *body(4)]
    rows = with_column(with_column(rows, "Ort", ["Ulm"] * 4), "Ort2", ["Kiel"] * 4)
    assert found(read(rows)) == expected(4)


@pytest.mark.parametrize(
    "names",
    [
        [f"Q{q}{p}" for p in ("", "_1", "_2", "_3") for q in (5, 6, 7)],
        [f"{p}_Q{q}" for p in range(1, 5) for q in (5, 6, 7)],
        [f"{q}...{n}" for n, q in enumerate(QUESTIONS * 4, 2)],
        [f"Bild{p}_F{q}" for p in range(1, 5) for q in (1, 2, 3)],
    ],
)
def test_looped_questions(names, read):
    assert found(read([["ResponseId", *names], *body(4)])) == expected(4)


def test_where_either_number_could_be_the_picture_the_user_decides(read):
    rows = [["id", *(f"Q{q}_{p}" for p in range(1, 5) for q in (5, 6, 7))], *body(4)]
    with pytest.raises(OmtError, match=r"either number.*--per-picture"):
        read(rows)
    assert found(read(rows, answers="Q*", per_picture=3)) == expected(4)


@pytest.mark.parametrize("form", ["OM0{p}_0{q}", "OMT{p}[SQ00{q}]", "Bild{p}_{q}", "P{p}_{letter}"])
def test_columns_sorted_by_question_follow_their_names(form, read):
    names = [form.format(p=p, q=q, letter=" xyz"[q]) for p in range(1, 7) for q in (1, 2, 3)]
    order = [0, *(3 * p + q for q in (1, 2, 3) for p in range(6))]
    rows = [[row[column] for column in order] for row in (["id", *names], *body(6))]
    assert found(read(rows)) == found(read(rows, answers="*", per_picture=3)) == expected(6)


def test_a_count_column_with_the_pictures_name_is_no_round(read):
    rows = with_column(with_column(PLAIN, "OM01", "3333"), "OM02", "3333")
    rows = with_column(with_column(rows, "Notiz", ["", "", "", ""]), "Notiz", ["", "", "", ""])
    assert found(read(rows)) == expected()


def test_a_question_first_answered_far_down_is_read(read):
    rows = body(people=2500)
    for row in rows[:-1]:
        row[3] = row[6] = ""
    assert found(read([PLAIN[0], *rows]))[-2:] == expected(people=2500)[-2:]


@pytest.mark.parametrize("options", [("Ja", "Nein"), ("drinnen", "draußen"), ("Yes", "Yes")])
def test_a_closed_question_after_each_picture_is_left_out(options, read):
    rows = [["ID", *[*QUESTIONS, "Kennen Sie es?"] * 2]]
    rows += [[*r[:4], options[n % 2], *r[4:], options[0]] for n, r in enumerate(body(people=8))]
    survey = read(rows)
    assert found(survey) == expected(people=8)
    assert "  other text, not read: Kennen Sie es?" in survey.summary


@pytest.mark.parametrize("names", [("PN01_01", "PN01_02"), ("IV01_RV1", "IV01_REF")])
def test_panel_ids_are_no_picture(names, read):
    rows = [["CASE", *names], *([n, f"x7f{n}k2a9q", f"Einladung {n}"] for n in range(5))]
    with pytest.raises(OmtError, match="no answer columns"):
        read(rows)


@pytest.mark.parametrize(
    ("first", "second", "waves"),
    [
        ("{}", "{}_t2", ("t1", "t2")),
        ("T1_{}", "T2_{}", ("T1", "T2")),
        ("{}_pre", "{}_post", ("pre", "post")),
        ("{}", "{}_post", ("pre", "post")),
        ("{}.x", "{}.y", ("x", "y")),
        ("{}", "{}.1", ("1", "2")),
        ("{}", "{}_2", ("1", "2")),
        ("{}", "{}", ("1", "2")),
    ],
)
@pytest.mark.parametrize("layout", [{}, {"answers": "*OM*", "per_picture": 3}])
def test_waves_side_by_side(first, second, waves, layout, read):
    names = [form.format(item) for form in (first, second) for item in ITEMS]
    survey = read([["CASE", *names], *body(4)], **layout)
    assert [text for *_, text in found(survey)] == [text for *_, text in expected(4)]
    ids = [answer.id for answer in survey.answers]
    assert ids[:4] == [f"1_{wave}_{picture}" for wave in waves for picture in "12"]


@pytest.mark.parametrize("first", ["{}_a", "{}"])
def test_waves_under_unknown_marks_are_named_by_the_user(first, read):
    rows = [["CASE", *(form.format(i) for form in (first, "{}_b") for i in ITEMS)], *body(4)]
    with pytest.raises(OmtError, match="--wave-answers"):
        read(rows)
    survey = read(rows, wave_answers={"Mai": f"{rows[0][1]}..{rows[0][6]}", "Juni": "*_b"})
    assert [a.wave for a in survey.answers][:4] == ["Mai", "Mai", "Juni", "Juni"]


def test_a_drop_out_in_one_wave_is_flagged_in_that_wave(read):
    rows = [["CASE", *(f"{item}_t{t}" for t in (1, 2) for item in ITEMS)], *body(4)]
    rows = with_column(with_column(rows, "FINISHED_t1", "1111"), "FINISHED_t2", "1011")
    assert [a.id for a in read(rows).answers if a.flags] == ["2_t2_1", "2_t2_2"]


@pytest.mark.parametrize(("name", "given"), [("Welle", None), ("time", None), ("x", "x")])
def test_waves_one_below_the_other(name, given, read):
    wide = read(with_column([*PLAIN, *body()], name, "11112222"), wave_column=given)
    rows = [[a.participant, a.wave, a.picture, a.text] for a in wide.answers]
    long = read([["VP", name, "Bild", "Text"], *rows], wave_column=given)
    assert [a[:6] for a in long.answers] == [a[:6] for a in wide.answers]
    assert wide.has_waves and not flags(wide) and len({a.id for a in long.answers}) == 16


def test_a_duration_is_no_wave_and_unnamed_waves_get_a_hint(read):
    assert not read(with_column(PLAIN, "time", "5768")).has_waves
    assert "--wave-column" in str(
        read(with_column([*PLAIN, *body()], "x", "11112222")).warnings[-1]
    )


@pytest.mark.parametrize("cell", ["NA", "NULL", "N/A", "nan", "-99", "-9.0"])
def test_a_missing_value_is_empty_but_a_valid_id(cell, read):
    survey = read([*PLAIN, ["NA", "geht", cell, cell, cell, cell, cell]])
    assert found(survey)[-2:] == [("NA", "1", "geht"), ("NA", "2", "")]
    assert is_empty(cell) and not is_empty("na") and not is_empty(":)")


@pytest.mark.parametrize("text", ["Weiß nicht.", "k.A.", "keine Ahnung!", "mir fällt nichts ein"])
def test_non_answers_are_flagged_and_kept(text):
    assert join_cells([text, "-", "kp"])[1] == ("non_answer",)
    assert join_cells([text]) == (text, ("non_answer",))
    assert join_cells([text, "einsam"])[1] == join_cells([f"sie {text}, wohin"])[1] == ()


@pytest.mark.parametrize(
    ("person", "column", "cells", "flag"),
    [
        ("CASE", "FINISHED", "T F T T", "unfinished"),
        ("CASE", "MODE", "interview pretest interview interview", "test_run"),
        ("ResponseId", "Finished", "True False True True", "unfinished"),
        ("ResponseId", "Status", "0 1 0 0", "test_run"),
        ("ResponseId", "Status", "IP-Adresse Umfragevorschau IP-Adresse IP-Adresse", "test_run"),
        ("ResponseId", "DistributionChannel", "anonymous preview email qr", "test_run"),
        ("id", "submitdate", "2025-01-01  2025-01-02 2025-01-02", "unfinished"),
        ("lfdn", "dispcode", "31 22 32 31", "unfinished"),
        ("lfdn", "tester", "0 1 0 0", "test_run"),
    ],
)
def test_each_tools_marks(person, column, cells, flag, read):
    survey = read(with_column([[person, *ITEMS], *body()], column, cells.split(" ")))
    assert (found(survey), flags(survey)) == (expected(), {"2": (flag,)})


def test_a_researchers_status_variable_marks_nobody(read):
    assert not flags(read(with_column(PLAIN, "Status", "1212")))


@pytest.mark.parametrize("name", ["record_id", "session", "Nr.", "Probandencode"])
def test_less_usual_ids(name, read):
    rows = [[name, *ITEMS], *([f"p{row[0]}", *row[1:]] for row in body())]
    assert found(read(rows))[0][0] == "p1"


def test_ids_that_pandas_made_floats_and_ids_that_look_alike(read):
    assert found(read([PLAIN[0], *([f"{r[0]}.0", *r[1:]] for r in body())])) == expected()
    assert "1 and 001" in str(read([*PLAIN, ["001", *PLAIN[1][1:]]]).warnings[-1])


@pytest.mark.parametrize(
    "labels",
    [
        ["Fallnummer", *QUESTIONS * 2],
        ["Kennung", *QUESTIONS * 2],
        ["", *QUESTIONS * 2],
        ["Kennung", *(f"Bild {p}: Feld {q}" for p in (1, 2) for q in (1, 2, 3))],
    ],
)
@pytest.mark.parametrize("name", ["CASE", "Nr"])
def test_label_rows_are_skipped_wherever_exports_were_joined(name, labels, read):
    header, rows = [name, *ITEMS], body()
    survey = read([header, labels, *rows[:2], header, labels, *rows[2:]])
    assert found(survey) == expected()
    assert "Row 2 describes" in str(survey.warnings[0]) and "5, 6" in str(survey.warnings[1])


def test_joined_exports_with_other_columns_are_refused(read):
    with pytest.raises(OmtError, match="row 6: A second header"):
        read([*PLAIN, ["CASE", *reversed(ITEMS)], *body()])


@pytest.mark.parametrize("first", ["Pilot", "Test", "Anna Berg", "Interview 1"])
def test_a_first_person_with_a_worded_id_is_a_person(first, read):
    rows = with_column(
        [PLAIN[0], [first, *PLAIN[1][1:]], *PLAIN[2:]], "Alter", ["NA", "20", "31", "22"]
    )
    assert found(read(rows))[0][0] == first


@pytest.mark.parametrize(
    "footer",
    [
        [["Gesamt", *"444444"]],
        [[], ["N = 4"]],
        [[], ["Mittelwert", *"111111"], ["SD", *"000000"]],
        [[], ["Daten von Lea am Montag geprüft"]],
        [["```"]],
    ],
)
def test_footers_are_flagged(footer, read):
    survey = read([*PLAIN, *footer])
    assert found(survey)[:8] == expected()
    assert flags(survey) == {row[0]: ("footer",) for row in footer if row}


def test_a_first_row_that_repeats_itself_is_no_second_header_row(read):
    rows = [["VP", "Bild1", "", "Bild2", ""], ["1", *["sie geht", "froh"] * 2]]
    assert found(read(rows, answers="Bild1..#2", per_picture=2))[0] == ("1", "1", "sie geht. froh")


def test_a_last_person_without_answers_is_no_footer(read):
    assert not flags(read([*PLAIN, [], ["5"], ["Mia"]]))


@pytest.mark.parametrize("id_below", [False, True])
@pytest.mark.parametrize("headings", [QUESTIONS, ["1", "2", "3"]])
def test_a_header_in_two_rows(id_below, headings, read_book):
    upper = ["VP" * (not id_below), "Bild 1", "", "", "Bild 2", "", ""]
    rows = [["Studie"], upper, ["VP" * id_below, *headings * 2], *reversed(body())]
    assert sorted(found(read_book({"Daten": rows}))) == expected()


@pytest.mark.parametrize("question", [True, False])
@pytest.mark.parametrize("merged_person", [True, False])
def test_merged_pictures(question, merged_person, read_book):
    rows = [["VP", "Bild", "Text", "Frage"]]
    for person, picture, q in product(range(1, 5), (1, 2), range(3)):
        named = not merged_person or (picture, q) == (1, 0)
        rows.append([person * named, picture * (q == 0), said(person, picture)[q], q + 1])
    assert found(read_book({"D": [row[: 3 + question] for row in rows]})) == expected()


CODEBOOK = [["Frage", "Text"], *([item, "Was zählt für sie?"] for item in ITEMS)]


@pytest.mark.parametrize("hidden", [(), ("Roh",)])
def test_a_sheet_that_describes_the_data_is_passed_over(hidden, read_book):
    survey = read_book(
        {"Tabelle1": CODEBOOK, "Alter": [["VP", "Alter"], [1, 30]], "Roh": PLAIN}, hidden
    )
    assert found(survey) == expected()
    assert "Tabelle1, Alter" in str(survey.warnings[0])


def test_two_sheets_of_prose_need_a_choice(read_book):
    sheets = {"A": [["Text"], *([f"bitte Regel {n} beachten"] for n in range(12))], "B": PLAIN}
    with pytest.raises(OmtError, match=r"A, B.*--sheet"):
        read_book(sheets)
    assert found(read_book(sheets, sheet="b")) == expected()


def test_kept_variables_keep_their_labels_and_leave_out_who_someone_is(tmp_path):
    frame = pd.DataFrame(body(), columns=PLAIN[0]).assign(
        group=[1, 2, 1, None], plz=["01067"] * 4, Email="a@example.org", kontakt="b@example.org"
    )
    labels = {
        "variable_value_labels": {"group": {1: "Kontrolle"}},
        "column_labels": {"group": "Arm"},
    }
    pyreadstat.write_sav(frame, tmp_path / "t.sav", **labels)
    survey = open_survey(tmp_path / "t.sav", Layout(keep="*"))
    group, plz = survey.variables
    assert (group.label, group.value_labels, plz.name) == ("Arm", {"1": "Kontrolle"}, "plz")
    assert [a.values for a in survey.answers][-3:-1] == [("1", "01067"), ("", "01067")]
    assert "  identifying, so kept only if named in full: Email, kontakt" in survey.summary
    assert open_survey(frame, Layout(keep=["email"])).variables[0].name == "Email"
    with pytest.raises(OmtError, match=r"'grop'\. Check --keep"):
        open_survey(frame, Layout(keep="plz,grop"))


def test_a_dataframe_reads_like_its_file():
    frame = pd.DataFrame(body(), columns=PLAIN[0]).astype({"CASE": float}).set_index("CASE")
    assert found(open_survey(frame)) == expected()
    frame.iloc[0, :3] = [None, pd.NA, float("nan")]
    assert found(open_survey(frame))[0] == ("1", "1", "")


def test_a_proposed_layout_can_be_saved_and_used_on_a_later_export(read, tmp_path):
    rows = [["ID", *QUESTIONS * 2], *body()]
    proposed = read(with_column(rows, "Alter", "1234"), keep="Alter").layout
    assert proposed.pictures[1] == Picture("2", tuple(f"{q}#2" for q in QUESTIONS))
    proposed.save(tmp_path / "layout.json")
    assert Layout.load(tmp_path / "layout.json") == proposed
    later = [[age, *row] for age, row in zip(["Alter", *"1234"], rows, strict=True)]
    assert found(read(later, **vars(proposed))) == expected()
    keys = ",".join(proposed.pictures[1].columns)  # one of them holds a comma
    changed = proposed.overridden_by(Layout(answers=keys, per_picture=3, id_column="Alter"))
    assert [text for *_, text in found(read(later, **vars(changed)))] == [
        text for _, picture, text in expected() if picture == "2"
    ]


@pytest.mark.parametrize(
    "text",
    ["[1]", "{", '{"colour": 1}', '{"per_picture": "3"}', '{"pictures": [3]}', '{"keep": 3}'],
)
def test_a_file_that_is_no_layout_is_refused(text, tmp_path):
    (tmp_path / "layout.json").write_text(text)
    with pytest.raises(OmtError, match=r"layout\.json"):
        Layout.load(tmp_path / "layout.json")


def test_a_layout_saved_in_format_1_still_opens(read):
    layout = Layout.load(Path(__file__).parent / "saved" / "layout-1" / "layout.json")
    survey = read(with_column(PLAIN, "Alter", "1234"), **vars(layout))
    assert found(survey) == expected() and survey.variables[0].name == "Alter"
