from itertools import product

import pandas as pd
import pyreadstat
import pytest

import exports
from conftest import read_csv
from omt import OmtError
from omt.jobs.sources import load_corpus
from omt.survey.answers import join_cells
from omt.survey.layout import Layout
from omt.survey.survey import open_survey

EXPECTED = {
    (person, str(picture)): join_cells(exports.cells(index, picture))[0]
    for index, person in enumerate(exports.IDS)
    for picture in range(1, exports.PICTURES + 1)
}


def answers(tmp_path, text, **layout):
    path = tmp_path / "export.csv"
    path.write_text(text, encoding="utf-8")
    return list(open_survey(path, Layout(**layout)).answers)


def test_answers_are_joined_in_question_order_with_full_stops():
    assert (
        join_cells(["will siegen", "-9", "nervös!", "weil alle gucken"])[0]
        == "will siegen. nervös! weil alle gucken"
    )


@pytest.mark.parametrize("name", exports.FORMATS)
def test_every_format_gives_the_same_answers_and_person_table(name, omt, model, tmp_path):
    path = exports.FORMATS[name](tmp_path / name)
    layout = Layout(answers="v_*", per_picture=3) if name == "unipark.csv" else Layout()
    assert {
        (a.participant, a.picture): a.text for a in open_survey(path, layout).answers
    } == EXPECTED

    def person_table(source, *options):
        shown = omt("code", source, "--model", model, "--output", "coded.csv", *options).err
        assert "4 people, 11 pictures, 44 answers (1 empty)" in shown
        omt("score", "coded.csv", "--output", "persons.csv")
        return (tmp_path / "persons.csv").read_text()

    reference = person_table(
        exports.delimited(tmp_path / "plain.csv", exports.sosci_rows(False, ""))
    )
    assert (
        person_table(path, *["--answers", "v_*", "--per-picture", 3] * bool(layout.answers))
        == reference
    )
    coded = (tmp_path / "coded.csv").read_text()
    assert "example.org" not in coded and "192.0.2" not in coded
    assert [row["participant"] for row in read_csv(tmp_path / "persons.csv")] == [
        "3",
        "007",
        "12",
        "40",
    ]


def test_shuffled_columns_are_sorted_numerically(tmp_path):
    found = answers(tmp_path, "CASE,B10_2,B2_2,B10_1,B2_1\n1,vier,zwei,drei,eins\n")
    assert [(a.id, a.text) for a in found] == [("1_2", "eins. zwei"), ("1_10", "drei. vier")]


@pytest.mark.parametrize("first", ["1", "anna", "P01"])
def test_the_first_participant_never_vanishes(first, tmp_path):
    found = answers(tmp_path, f"id,B1_1,B1_2\n{first},Person,Text\n2,sie geht,froh\n")
    assert [a.participant for a in found] == [first, "2"]


def test_a_picture_that_nobody_answered_keeps_its_place(tmp_path):
    found = answers(tmp_path, "CASE,B1_1,B1_2,B2_1,B2_2,B3_1,B3_2\n1,eins,zwei,,-9,drei,\n")
    assert [a.text for a in found] == ["eins. zwei", "", "drei"]


def test_worded_rating_scales_are_not_answers(tmp_path):
    rows = [
        f"{n},geht weg {n},müde {n},bleibt da {n},froh {n},stimme zu,eher nicht\n" for n in range(9)
    ]
    found = answers(tmp_path, "id,Q1_1,Q1_2,Q2_1,Q2_2,Q3_1,Q3_2\n" + "".join(rows))
    assert {a.picture for a in found} == {"1", "2"}


def test_duplicate_missing_and_unfinished_cases_are_kept_and_reported(tmp_path):
    found = answers(tmp_path, "CASE;B1_1;B1_2;FINISHED\n5;eins;zwei;1\n5;drei;#NAME?;1\n;vier;;0\n")
    assert [(a.participant, a.flags) for a in found] == [
        ("5", ()),
        ("5#2", ("duplicate_id", "spreadsheet_error")),
        ("row4", ("missing_id", "unfinished")),
    ]
    assert (
        "Duplicate ids, kept and flagged: 5#2"
        in open_survey(tmp_path / "export.csv", Layout()).summary
    )


def test_a_long_table_whose_id_is_the_person(tmp_path):
    found = answers(tmp_path, "id,picture,text\n1,1,eins\n1,2,zwei\n2,1,drei\n2,2,vier\n")
    assert [(a.id, a.participant) for a in found][1:3] == [("1_2", "1"), ("2_1", "2")]


def test_a_long_table_with_a_column_for_each_question(tmp_path):
    found = answers(tmp_path, "vp,bild,a1,a2\n1,1,eins,zwei\n", answers="a?")
    assert [a.text for a in found] == ["eins. zwei"]


@pytest.mark.parametrize(
    ("header", "layout", "expected"),
    [
        ("G[a],G[b],G[c],G[d]", {"answers": "G[*]", "per_picture": 2}, ["aa. bb", "cc. dd"]),
        ("v10,v2,v1,v11", {"answers": "v*", "per_picture": 2}, ["aa. bb", "cc. dd"]),
        ("x1,y,x2,z", {"answers": "x*,z", "per_picture": 1}, ["aa", "cc", "dd"]),
        ("B1_1,B1_2,B1_3,B1_4", {"per_picture": 2}, ["aa. bb", "cc. dd"]),
    ],
)
def test_the_mapping_can_be_overridden(header, layout, expected, tmp_path):
    assert [
        a.text for a in answers(tmp_path, f"id,{header}\n1,aa,bb,cc,dd\n", **layout)
    ] == expected


@pytest.mark.parametrize(
    ("text", "layout", "message"),
    [
        ("lfdn,v_1,v_2,v_3\n1,eins,zwei,drei\n", {}, "ambiguous.*--answers 'v_\\*' --per-picture"),
        ("id,A1_1,A1_2,A2_1,A2_2,B1_1,B1_2,B2_1,B2_2\n1" + ",wort" * 8, {}, "A and B both"),
        ("id,A1_1,A1_2,A2_1,A2_2,A2_3\n1" + ",wort" * 5, {}, "2/3 questions"),
        ("id,v1,v2,v3\n1,aa,bb,cc\n", {"answers": "v*", "per_picture": 2}, "cannot be split"),
        ("id,notiz\n1,aa\n", {}, "--text-column.*Its columns: id, notiz"),
        ("id,text\n1,aa\n", {"text_column": "story"}, "no column 'story'"),
        ("id,text,Text\n1,aa,bb\n", {}, "two columns"),
        ("id,text\n1,aa\na@example.org,bb\n", {}, "row 3.*e-mail"),
        ("id,text\n12:30:05,aa\n2001:db8::17,bb\n", {}, "row 3.*IP address"),
        ("id,text\n", {}, "no rows"),
        ("id,Text,A1_1,A1_2,A2_1,A2_2\n1" + ",wort" * 5, {}, "--text-column or --answers"),
    ],
)
def test_an_unclear_file_says_why_and_what_to_do(text, layout, message, tmp_path):
    with pytest.raises(OmtError, match=f"export.csv.*{message}"):
        answers(tmp_path, text, **layout)


BY_QUESTION = """id,vp,bild,frage,text,code
1,p1,1,2,nervös,L4
2,p1,1,1,will siegen,l4
3,p1,2,1,allein,
4,p1,2,2,traurig,A5
"""


def test_every_command_joins_the_rows_of_a_pictures_questions(omt, tmp_path):
    expected = [("p1_1", "will siegen. nervös"), ("p1_2", "allein. traurig")]
    assert [(a.id, a.text) for a in answers(tmp_path, BY_QUESTION)] == expected
    rows = load_corpus(str(tmp_path / "export.csv")).rows
    assert [(row.id, row.text) for row in rows] == expected
    assert [row.label for row in rows] == ["L4", "A5"]
    omt("score", "export.csv", "--output", "persons.csv")
    (person,) = read_csv(tmp_path / "persons.csv")
    assert [person[name] for name in ("L4", "A5", "answers", "words")] == ["1", "1", "2", "5"]


def test_two_labels_for_one_picture_are_refused(omt, tmp_path):
    (tmp_path / "t.csv").write_text(BY_QUESTION.replace("l4", "M2"), encoding="utf-8")
    omt("score", "t.csv", "--output", "p.csv", fails="t.csv, row 2: Another question")
    omt("stats", "--data", "t.csv", fails="Give a picture one label")


def test_a_wildcard_leaves_out_numeric_items(tmp_path):
    text = "lfdn,v_1,v_2,v_3,v_4\n1,2,will weg,müde,25\n2,1,bleibt,froh,31\n"
    found = answers(tmp_path, text, answers="v_*", per_picture=2)
    assert [a.text for a in found] == ["will weg. müde", "bleibt. froh"]
    summary = open_survey(tmp_path / "export.csv", Layout(answers="v_*", per_picture=2)).summary
    assert "  numbers only, not read: v_1, v_4" in summary
    assert answers(tmp_path, text, answers="v_1,v_2", per_picture=2)[0].text == "2. will weg"


@pytest.mark.parametrize("name", ["t{wave}_Bild{n}_Frage{q}", "OMT{n}_{q}_w{wave}"])
def test_two_waves_are_not_joined_into_one_answer(name, tmp_path):
    names = [name.format(wave=w, n=n, q=q) for w in "12" for n in "12" for q in "123"]
    text = f"vp,{','.join(names)}\n1" + ",wort" * 12
    assert [(a.wave[1], a.picture) for a in answers(tmp_path, text)] == list(product("12", "12"))
    assert len(answers(tmp_path, text, per_picture=6)) == 2
    first = answers(tmp_path, text, answers="t1_*,*_w1")
    assert [a.text for a in first] == ["wort. wort. wort"] * 2


@pytest.mark.parametrize("name", ["export.csv", "export.sav"])
def test_columns_labelled_as_other_questions_are_no_picture(name, tmp_path):
    names = ["CASE", "Q1_1", "Q1_2", "Q2_1", "Q2_2", "Q9_1", "Q9_2"]
    labels = ["Nummer", *["Was tut die Person?", "Wie fühlt sie sich?"] * 2, "Ihr Beruf", "Ort"]
    row = ["1", "geht", "froh", "bleibt", "müde", "Lehrerin", "Ulm"]
    if name.endswith("sav"):
        frame = pd.DataFrame([row], columns=names)
        pyreadstat.write_sav(frame, str(tmp_path / name), column_labels=labels)
    else:
        pd.DataFrame([labels, row], columns=names).to_csv(tmp_path / name, index=False)
    survey = open_survey(tmp_path / name, Layout())
    assert [a.text for a in survey.answers] == ["geht. froh", "bleibt. müde"]
    assert "  labelled as other questions, not read: Q9_1, Q9_2" in survey.summary


def test_a_person_named_in_her_first_row_alone_owns_the_rows_below(tmp_path):
    text = "vp,bild,text,code\na,1,eins,A1\n,2,zwei,A1\nb,1,drei,A1\n,2,vier,A1\n"
    assert [a.id for a in answers(tmp_path, text)] == ["a_1", "a_2", "b_1", "b_2"]
    assert [row.group for row in load_corpus(str(tmp_path / "export.csv")).rows] == list("aabb")
    with_a_gap = answers(tmp_path, text.replace(",2,zwei", "a,2,zwei"))
    assert with_a_gap[-1].flags == ("missing_id",)


def test_a_dash_for_an_answer_is_empty(omt, model, tmp_path):
    (tmp_path / "t.csv").write_text("id,B1_1,B1_2\n1,-,-\n2,?,...\n3,lacht,froh\n4,:),-\n")
    assert "4 answers (2 empty)" in omt("code", "t.csv", "--check").err
    omt("code", "t.csv", "--model", model, "--output", "c.csv")
    rows = read_csv(tmp_path / "c.csv")
    assert [bool(row["code"]) for row in rows] == [False, False, True, True]
    assert (rows[1]["text"], rows[1]["flag"]) == ("? ...", "empty excluded")
