"""What forms, annotation tools and office programs leave in and around a table's cells."""

import html
import json
import zipfile

import pandas as pd
import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from odf import office, opendocument, table, text

from omt import OmtError, Study
from omt.survey.answers import join_cells
from omt.survey.cells import limits
from omt.survey.cells.comments import comments
from omt.survey.cells.reading import open_table
from omt.survey.cells.tidying import tidy
from omt.survey.codes import open_codes
from omt.survey.survey import open_survey


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    ("cell", "plain"),
    [
        ("b&ouml;se &#252;ber&#x20;alle&nbsp;hier", "böse über alle hier"),
        ('<P class="x">sie <b>ruft</b></P>\n<p>laut<br/></p>', "sie ruft\nlaut"),
        ("&lt;p&gt;m&amp;uuml;de&lt;/p&gt;", "müde"),
        ("<div><br></div>&nbsp;", ""),
        *((same, same) for same in ("<3 Tom & Ida", "a <b und c> d", "<lacht>", "R&B; laut")),
    ],
)
def test_html_becomes_plain_text(cell, plain):
    assert tidy(cell) == plain


@given(st.text("cäß<>&\"'3 ", max_size=12).map(str.strip))
def test_any_text_comes_back_from_a_web_form(words):
    assert tidy(f"<p><span style='a:b'>{html.escape(words)}</span></p>") == words == tidy(words)


@pytest.mark.parametrize("cell", ["0", "99", "-98", "999.0", "Übersprungen", "[not answered]"])
def test_a_programs_word_for_no_answer_is_left_out(cell):
    assert join_cells(["sie geht", cell]) == ("sie geht", ())
    assert join_cells([cell, cell]) == ("", ())


@pytest.mark.parametrize("cell", ["Keine", "nein.", "12", "entfällt"])
def test_a_persons_word_for_no_answer_is_flagged(cell):
    assert join_cells([cell, "0"]) == (cell, ("non_answer",))


@given(st.integers(2, 5), st.sampled_from(["", ","]), st.sampled_from(["", ","]))
def test_a_cell_too_many_stops_even_if_it_is_empty(tmp_path_factory, row, after_header, after_rows):
    path = tmp_path_factory.mktemp("shifted") / "t.csv"
    lines = [f"id,a,b{after_header}", *(f"{n},geht,{after_rows or after_header}" for n in "1234")]
    path.write_text("\n".join(lines))
    assert len(open_table(path).preview(9)) == 4
    lines[row - 1] = lines[row - 1].replace("geht", "geht, weil")
    path.write_text("\n".join(lines))
    with pytest.raises(OmtError, match=f"row {row}: There are"):
        open_table(path)


def test_an_xls_file_that_ends_in_a_zip_is_no_archive(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Daten")
    sheet.write(0, 0, "text")
    sheet.write(1, 0, "sie geht")
    book.save(tmp_path / "t.xls")
    with zipfile.ZipFile(tmp_path / "t.xls", "a") as theme:
        theme.writestr("theme/theme1.xml", "<theme/>")
    assert open_table(tmp_path / "t.xls").preview(2) == [["sie geht"]]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"word/document.xml": ""}, r"a document \(Word\)"),
        ({"content.xml": "", "mimetype": "application/vnd.oasis.opendocument.text"}, "a document"),
        ({"data.csv": ""}, "an archive"),
    ],
)
def test_a_zip_is_called_what_it_is(members, message, tmp_path):
    with zipfile.ZipFile(tmp_path / "t", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(OmtError, match=message):
        open_table(tmp_path / "t")


@pytest.mark.parametrize(
    "start", [b"%PDF-1.7", b"{\\rtf1", b"\xd0\xcf\x11\xe0" + "WordDocument".encode("utf-16-le")]
)
def test_other_documents_are_no_tables(start, saved):
    with pytest.raises(OmtError, match="is a document"):
        open_table(saved(start))


@pytest.mark.parametrize("label", ["label", "choice"])
def test_an_annotation_tools_rows_are_one_for_each_coder(label, saved):
    rows = ["1,1,1,geht,L2", "2,1,1,geht,M4", "1,2,2,ruft,A1", "2,2,2,ruft,A1"]
    path = saved("\n".join([f"annotator,id,picture,text,{label}", *rows]))
    codes = {answer.id: answer.codes for answer in open_codes(path).answers}
    assert codes == {"1": {"1": "L2", "2": "M4"}, "2": {"1": "A1", "2": "A1"}}
    assert len(open_survey(path).answers) == 2


@pytest.mark.parametrize("spelt", [list, str, json.dumps, lambda x: json.dumps({"choices": x})])
def test_a_label_in_a_list(spelt, saved):
    def codes(*labels):
        lines = (json.dumps({"text": "geht", "label": spelt(label)}) for label in labels)
        return [answer.codes for answer in open_codes(saved("\n".join(lines), "t.jsonl")).answers]

    assert codes(["L2"], []) == [{"": "L2"}, {}]
    with pytest.raises(OmtError, match="row 2: The code 'L2 M4' is unknown"):
        codes(["A1"], ["L2", "M4"])


def test_comments_in_xlsx(tmp_path, saved):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Leer")
        book.add_worksheet("Andere").write_comment(3, 0, "nicht hier")
        sheet = book.add_worksheet("Daten")
        sheet.write_column(2, 0, ["text", "geht"])
        sheet.write_comment(3, 0, "unsicher")
        sheet.write_comment(3, 2, "eher M2 & müde")
    ((number, _),) = open_table(tmp_path / "t.xlsx").rows()
    assert comments(tmp_path / "t.xlsx", "Daten") == {number: "unsicher\neher M2 & müde"}
    assert comments(tmp_path / "t.xlsx", "Leer") == comments(saved("text\ngeht"), "") == {}


def test_comments_in_ods(tmp_path):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Daten")
    book.spreadsheet.addElement(sheet)
    for word, repeated in (("", 2), ("text", 1), ("geht", 1)):
        sheet.addElement(row := table.TableRow(numberrowsrepeated=repeated))
        row.addElement(cell := table.TableCell(valuetype="string") if word else table.TableCell())
        if word == "geht":
            cell.addElement(note := office.Annotation())
            note.addElement(text.P(text="unsicher"))
        cell.addElement(text.P(text=word))
    book.save(tmp_path / "t.ods")
    assert list(open_table(tmp_path / "t.ods").rows()) == [(4, ["geht"])]
    assert comments(tmp_path / "t.ods", "Daten") == {4: "unsicher"}


@pytest.mark.parametrize(("limit", "what"), [("MAX_CELLS", "cells"), ("MAX_ANSWERS", "answers")])
def test_cells_and_answers_have_limits(limit, what, saved, monkeypatch):
    path = saved("id,B1_1,B1_2,B2_1,B2_2\n" + "1,geht,froh,ruft,laut\n" * 3)
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(OmtError, match=f"limit of 5 {what}"):
        open_survey(path)


@pytest.mark.parametrize("form", ["id,text\n1,{}\n2,geht\n", "id,text\n1,geht\n{},ruft\n"])
def test_one_very_long_word_is_read(form, saved):
    assert len(open_survey(saved(form.format("a" * 200_000))).answers) == 2
    with pytest.raises(OmtError, match="name is past the limit"):
        open_survey(saved("a" * 200_000))


def test_our_own_answer_table_opens_past_the_limit_of_a_workbook(tmp_path, monkeypatch, model):
    study = Study.read(pd.DataFrame({"id": [1], "text": ["Chef"]})).code(model)
    study.export(tmp_path / "t.xlsx", "answers")
    monkeypatch.setattr(limits, "MAX_WORKBOOK_CELLS", 2)
    assert Study.open(tmp_path / "t.xlsx").size == 1


def test_a_workbooks_cells_are_counted_before_it_is_read(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["text", "geht", "ruft"])
    monkeypatch.setattr(limits, "MAX_WORKBOOK_CELLS", 2)
    monkeypatch.delattr("openpyxl.load_workbook")
    with pytest.raises(OmtError, match="limit of 2 cells"):
        open_table(tmp_path / "t.xlsx")
