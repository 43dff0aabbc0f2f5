"""Tables of codes, as labs keep them."""

import pandas as pd
import pyreadstat
import pytest

from omt import OmtError
from omt.jobs.sources import load_corpus
from omt.survey.cells.reading import open_table
from omt.survey.codes import has_codes, open_codes
from omt.survey.layout import Layout


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "codes.csv").write_text(text, encoding="utf-8")
        return tmp_path / "codes.csv"

    return saved


def codes(path, **layout):
    return {answer.id: answer.codes for answer in open_codes(path, Layout(**layout)).answers}


BY_PICTURE = {"7_1": {"": "A1"}, "7_2": {"": "0"}, "8_1": {"": "M4"}, "8_2": {}}


@pytest.mark.parametrize(
    "header",
    [
        *("id,1,2", "VP,Bild1,Bild2", "participant,picture_1,picture_2", "vp,code_1,code_2"),
        *("CASE,OMT01,OMT02", "Code,B1,B2", "vp,Bild 1 Code,Bild 2 Code"),
    ],
)
def test_a_column_for_each_picture(header, saved):
    assert codes(saved(f"{header},sex,Alter\n7,a1,0,M,1\n8,M4,,F,2\n")) == BY_PICTURE


@pytest.mark.parametrize(
    "header",
    [
        "vp,Bild1_Motiv,Bild1_Ebene,Bild2_Motiv,Bild2_Ebene",
        "vp,motive_1,level_1,motive_2,level_2",
        "vp,M1,E1,M2,E2",
        ",Bild 1,,Bild 2,\nvp,Motiv,Ebene,Motiv,Ebene",
        "vp,Motiv,Ebene,Motiv,Ebene",
    ],
)
def test_a_motive_and_a_level_for_each_picture(header, saved):
    assert codes(saved(f"{header}\n7,AFF,1,0,0\n8,M,4,,\n")) == BY_PICTURE


def test_numbered_motives_mean_what_their_value_labels_say(tmp_path):
    frame = pd.DataFrame({"vp": [7, 8], "mot1": [2, 1], "lev1": [1, 4], "mot2": [9, None]})
    meanings = {1: "Macht", 2: "Anschluss", 9: "kein Motiv"}
    labels = {"mot1": meanings, "mot2": meanings}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    assert codes(tmp_path / "t.sav") == BY_PICTURE


@pytest.mark.parametrize(
    ("header", "coders"),
    [
        ("id,text,code_anna,code_ben", ("anna", "ben")),
        ("id,text,Anna,Ben", ("Anna", "Ben")),
        ("id,text,coder1,coder2", ("coder1", "coder2")),
        ("id,note,rater_A,rater_B", ("rater_A", "rater_B")),
        ("id,text,code_1,code_2", ("1", "2")),
    ],
)
def test_a_column_for_each_coder(header, coders, saved):
    one, two = coders
    found = codes(saved(f"{header}\na,geht,A1,A2\nb,bleibt,,L3\n"))
    assert found == {"a": {one: "A1", two: "A2"}, "b": {two: "L3"}}


def test_coders_with_a_motive_and_a_level_each(saved):
    path = saved("id,text,motiv_jo,ebene_jo,motiv_li,ebene_li\na,geht,A,1,2,5\n")
    assert codes(path) == {"a": {"jo": "A1", "li": "L5"}}


def test_coders_in_rows(saved):
    both = {"7_1": {"jo": "A1", "li": "A2"}, "7_2": {"jo": "L2", "li": "L2"}}
    assert codes(saved("vp,coder,B1,B2\n7,jo,A1,L2\n7,li,A2,L2\n")) == both
    long = "vp,bild,rater,code\n7,1,jo,A1\n7,2,jo,L2\n7,1,li,A2\n7,2,li,L2\n"
    assert codes(saved(long)) == both
    *_, again = open_codes(saved(long + "7,2,li,F1\n")).answers
    assert (again.codes, again.flags) == ({"li": "F1"}, ("duplicate_id",))


def test_coders_and_waves_in_a_wide_table(saved):
    found = codes(saved("vp,Bild1_jo,Bild1_li,Bild2_jo,Bild2_li\n7,A1,A2,L2,\n"))
    assert found == {"7_1": {"jo": "A1", "li": "A2"}, "7_2": {"jo": "L2"}}
    found = codes(saved("vp,B1_t1,B2_t1,B1_t2,B2_t2\n7,A1,A2,L2,F1\n"))
    assert found["7_t2_1"] == {"": "L2"} and len(found) == 4


def test_our_own_wide_table_keeps_its_pictures_names(saved):
    found = codes(saved("participant,wave,picture_01,picture_boxer_2\n7,t1,A1,0\n7,t2,0,0\n"))
    assert list(found) == ["7_t1_01", "7_t1_boxer_2", "7_t2_01", "7_t2_boxer_2"]


def test_a_mistyped_code_names_its_row_and_column(saved):
    with pytest.raises(OmtError, match=r"row 3: The code 'A7'.*column B2"):
        codes(saved("vp,B1,B2\n7,A1,L2\n8,M1,A7\n"))


def test_a_total_row_holds_no_codes(saved):
    survey = open_codes(saved("vp,B1,B2\n7,A1,L2\n8,M1,A2\nSumme,2,2\n"))
    assert [answer.flags for answer in survey.answers if not answer.codes] == [("footer",)] * 2


def test_columns_can_be_named(saved):
    path = saved("id,text,code,zweit\na,geht,A1,L2\n")
    assert "zweit" in str(open_codes(path).warnings[0])
    assert codes(path, code_columns="code,zweit") == {"a": {"": "A1", "zweit": "L2"}}


@pytest.mark.parametrize(
    "text",
    [
        "vp,Arm,Stress_Level,B1_1,B1_2\n1,Macht,3,sie geht jetzt heim,weil es so spät ist\n",
        "vp,bild,text,Arm\n1,1,geht,A1\n1,2,kommt,A1\n2,1,ruft,L2\n2,2,liest,L2\n",
        "id,text,Gruppe,g\n1,geht,A1,M\n2,kommt,A2,F\n",
        "vp,Bild1_bekannt,Bild2_bekannt,E1,E2\n1,0,0,0,0\n2,0,1,1,0\n",
    ],
)
def test_a_researchers_variables_are_no_codes(text, saved):
    assert not has_codes(open_table(saved(text)))


@pytest.mark.parametrize(
    "text",
    [
        "vp,text_1,code_1,text_2,code_2\n7,will. siegen,L2,ist. allein,A5\n",
        "vp,OM1_1,OM1_2,OM2_1,OM2_2,code1,code2\n7,will,siegen,ist,allein,L2,A5\n",
        "vp,bild,text,jo,li\n7,1,will. siegen,L2,L2\n7,2,ist. allein,A5,\n7,3,egal,M1,F1\n",
    ],
)
def test_training_reads_them_too(text, saved):
    rows = load_corpus(str(saved(text))).rows
    assert [(row.text, row.label, row.group) for row in rows] == [
        ("will. siegen", "L2", "7"),
        ("ist. allein", "A5", "7"),
    ]
