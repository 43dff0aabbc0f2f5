"""APA numbers, tables and Word files."""

import re
import zipfile

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omt.files.apa import ApaTable, Spanner, write_apa
from omt.findings.apa_tables import (
    apa_interval,
    apa_number,
    apa_p,
    description_table,
    regression_table,
)
from omt.findings.descriptives import describe
from omt.findings.mediation import mediate
from omt.findings.regression import regress
from test_regression import FORMULA, study

MINUS = "\N{MINUS SIGN}"
TABLE = ApaTable(
    "Title",
    ["Effect", "b", "SE"],
    [["M", "1", "2"], ["age", "3", "4"]],
    "N = 20.",
    [Spanner("Both", 1, 2)],
)


def test_numbers():
    assert apa_number(-0.456) == f"{MINUS}0.46"
    assert apa_number(-0.004) == "0.00"
    assert apa_number(-0.456, "de", bounded=True) == f"{MINUS},46"
    assert apa_number(0.999, bounded=True) == "1.00"
    assert [apa_p(p) for p in (0.0009, 0.001, 0.0496, 1)] == ["< .001", ".001", ".050", "> .999"]
    assert apa_p(0, "de") == "< ,001"
    assert apa_interval(-1, 1234.5, "de") == f"[{MINUS}1,00; 1234,50]"
    assert apa_number(None) == apa_number(float("nan")) == apa_interval(None, None)


def test_a_table_is_set_as_apa_asks(tmp_path):
    path = tmp_path / "tables.docx"
    write_apa(path, [TABLE, TABLE], method=["We found r = .30 for M."], references=["Kuhl (1999)."])
    document = docx.Document(str(path))
    runs = [run for paragraph in document.paragraphs for run in paragraph.runs]
    assert [run.text for run in runs if run.bold] == ["Table 1", "Table 2", "Method", "References"]
    assert [run.text for run in runs if run.italic] == [*["Title", "Note. ", "N"] * 2, "r"]
    cells = [cell.paragraphs[0] for row in document.tables[0].rows[1:] for cell in row.cells]
    assert [cell.text for cell in cells] == [*TABLE.headings, *TABLE.rows[0], *TABLE.rows[1]]
    assert [cell.text for cell in cells if cell.runs[0].italic] == ["b", "SE"]
    with zipfile.ZipFile(path) as archive:
        body, facts = (archive.read(n).decode() for n in ("word/document.xml", "docProps/core.xml"))
    assert set(re.findall(r'<w:(\w+) w:val="single"', body)) == {"top", "bottom"}
    assert "python-docx" not in facts and not document.core_properties.author


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.text(st.characters() | st.sampled_from("\x00\x0b<&\ud800\uffff")))
def test_any_text_can_be_written(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("apa") / "table.docx"
    write_apa(path, [ApaTable(text, [text], [[text]], text)], "de", [text], [text])
    found = docx.Document(str(path)).tables[0].cell(1, 0).text
    assert re.findall(r"\w", found) == re.findall(r"\w", text)


def test_a_wide_table_turns_its_page(tmp_path):
    wide = ApaTable("Wide", ["r"] * 9, [["[.10, .20]"] * 9])
    write_apa(tmp_path / "wide.docx", [TABLE, wide])
    sections = docx.Document(str(tmp_path / "wide.docx")).sections
    assert [each.page_width > each.page_height for each in sections] == [False, True]


def test_a_regressions_table_says_how_it_was_corrected():
    found = regress(study(), FORMULA)
    table = regression_table(found)
    assert table.title == "Linear Regression Predicting Well-being"
    assert table.rows[-1][:2] == [
        "M \N{MULTIPLICATION SIGN} explicit",
        f"{found.terms[-1].result.estimate:.2f}",
    ]
    assert "N = 200" in table.note and "sample of 60 people" in table.note
    assert "OR" in regression_table(regress(study(), "passed ~ M")).headings
    paths = regression_table(mediate(study(), "joy", "group", "M"), "de")
    assert paths.rows[3][0] == "Indirekter Effekt" and "," in paths.rows[3][1]


@pytest.mark.parametrize("coded", [0, 60])
def test_only_corrected_figures_have_intervals(coded):
    data = study(coded=coded)
    for table in (
        regression_table(regress(data, FORMULA)),
        description_table(describe(data, ["M", "joy"])),
    ):
        assert {len(row) for row in table.rows} == {len(table.headings)}
        assert any("[" in cell for row in table.rows for cell in row) == bool(coded)
        assert ("not corrected" in table.note) == (not coded)
