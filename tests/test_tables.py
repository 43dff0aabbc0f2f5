import csv
import re
import tempfile
import unicodedata
import zipfile
from hashlib import sha256
from itertools import repeat
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st

import exports
from omt import OmtError
from omt.files.formulas import guard, unguard
from omt.files.guard import check_output_file
from omt.files.tables import SUFFIXES, Sheet, check_capacity, write_table
from omt.files.variables import Variable
from omt.survey.cells import limits
from omt.survey.cells.reading import open_table

cell = st.text("ab äßÖ,;\t\n\"'=-@|1", max_size=12).map(str.strip)
texts = st.lists(cell, min_size=1, max_size=6)
RISKY = ["=1+1", "+49", "-müde", "@sie", "'=schon", "007", "NA", "<r>fett</r>x"]


def content(path, *hints):
    table = open_table(path, hints)
    return [table.columns, *(cells for _, cells in table.rows())]


def from_bytes(tmp_path, data, name="t.csv"):
    (tmp_path / name).write_bytes(data)
    return content(tmp_path / name)


@given(
    texts,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\r\n", "\n", "\r"]),
    st.booleans(),
)
def test_any_way_of_saving_a_csv_reads_the_same(values, encoding, separator, end, title):
    rows = [["ID", "Text", "Bild"], *([str(n), guard(v), "1"] for n, v in enumerate(values))]
    with tempfile.TemporaryDirectory() as folder:
        above = [["Meine Studie"], []] * title
        dialect = {"delimiter": separator, "lineterminator": end}
        path = exports.delimited(
            Path(folder, "t.csv"), above + rows + [[""] * 3], encoding, **dialect
        )
        assert [row[1] for row in content(path)[1:]] == values


@given(
    st.binary(max_size=200),
    st.sampled_from([b"", b"id,text\n", b"PK\3\4", b"$FL2", b"PAR1", b"\xff\xfe"]),
)
def test_any_bytes_give_a_table_or_a_clear_error(data, start):
    with tempfile.TemporaryDirectory() as folder:
        try:
            header, *rows = from_bytes(Path(folder), start + data)
        except OmtError as error:
            assert "t.csv" in str(error)
        else:
            assert all(len(row) == len(header) for row in rows)


@given(st.text(max_size=8) | st.text("'\n=-a,", max_size=8))
def test_the_formula_guard_is_reversible(text):
    assert unguard(guard(text)) == text
    assert not guard(text).lstrip().startswith(tuple("=+-@"))


@pytest.mark.parametrize("german", [False, True])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back(suffix, german, tmp_path):
    path = tmp_path / f"t{suffix}"
    write_table(
        path, Sheet(["id", "text", "p"], [[str(n), t, -0.25] for n, t in enumerate(RISKY)]), german
    )
    rows = content(path)[1:]
    assert [row[1] for row in rows] == RISKY
    assert {float(row[2].replace(",", ".")) for row in rows} == {-0.25}


def test_answers_stay_text_in_spreadsheets(tmp_path):
    sheet = Sheet(["text", "number"], [[text, -1.5] for text in RISKY])
    write_table(tmp_path / "t.xlsx", sheet)
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]} == {
        "s"
    }
    write_table(tmp_path / "t.csv", sheet, german=True)
    assert (
        (tmp_path / "t.csv")
        .read_bytes()
        .startswith(b"\xef\xbb\xbftext;number\r\n'=1+1;-1,5\r\n'+49")
    )


def test_spss_output_has_legal_names_and_value_labels(tmp_path):
    write_table(tmp_path / "t.sav", Sheet(["code", "0", "L"], [["A1", 2, None]]))
    data, meta = pyreadstat.read_sav(tmp_path / "t.sav")
    assert list(data) == ["code", "code_0", "L"]
    assert meta.variable_value_labels["code"]["A1"] == "affiliation: intimacy"


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    def rows():
        yield ["new"]
        raise KeyboardInterrupt

    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(tmp_path / "t.csv", Sheet(["text"], rows()))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    (tmp_path / ".t.csv.0123abcd.tmp").write_text("left by a kill")
    write_table(tmp_path / "t.csv", Sheet(["text"], []))
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


@pytest.mark.parametrize("separator", ["\t", ";"])
@pytest.mark.parametrize("last", ['drei"', "drei"])
def test_stray_quotes_swallow_no_row(separator, last, tmp_path):
    rows = [["id", "text"], ["1", '"eins'], ["2", "zwei"], ["3", last]]
    assert from_bytes(tmp_path, "\n".join(map(separator.join, rows)).encode()) == rows


def test_one_column_keeps_its_commas_and_empty_answers(tmp_path):
    found = from_bytes(tmp_path, b"text\nfroh, weil\n\nstolz, weil\n\n")
    assert found == [["text"], ["froh, weil"], [""], ["stolz, weil"]]


def test_the_encoding_is_decided_by_the_whole_file(tmp_path):
    late = b"id,text\n" + (b"1," + b"abc" * 100 + b"\n") * 4000 + "2,müde\n".encode("cp1252")
    assert from_bytes(tmp_path, late)[-1] == ["2", "müde"]
    mixed = "id,text\n1,müde\n".encode() + "2,böse\n".encode("cp1252")
    assert from_bytes(tmp_path, mixed)[1:] == [["1", "müde"], ["2", "böse"]]
    assert from_bytes(tmp_path, unicodedata.normalize("NFD", "text\nmüde").encode())[1] == ["müde"]


def test_invisible_differences_are_removed(tmp_path):
    assert from_bytes(tmp_path, "text\n\u200bsie\xa0geht \n".encode())[1] == ["sie geht"]


def test_a_title_that_looks_like_a_header_is_skipped(tmp_path):
    found = from_bytes(tmp_path, b"Teilnehmer;120\nStudie;OMT\nid;text\n1;eins\n")
    assert found == [["id", "text"], ["1", "eins"]]


def test_workbook_cells_read_as_the_user_sees_them(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "text"])
        sheet.write(1, 0, 7, book.add_format({"num_format": "000"}))
        sheet.write_formula(1, 1, "=-müde", None, "#NAME?")
        sheet.write_row(2, 0, [8.0, "eins\r\nzwei"])
    assert content(tmp_path / "t.xlsx")[1:] == [["007", "-müde"], ["8", "eins\nzwei"]]


def test_spss_float_ids_and_split_strings(tmp_path):
    text = "ab " * 85 + "ende"
    frame = pd.DataFrame(
        {
            "CASE": [7.0],
            "OM01_01": [text[:254] + "x"],
            "OM01_0": [text[255:]],
            "OM01_02": [text * 3],
        }
    )
    pyreadstat.write_sav(frame, tmp_path / "t.sav")
    assert content(tmp_path / "t.sav") == [
        ["CASE", "OM01_01", "OM01_02"],
        ["7", text[:254] + "xende", text * 3],
    ]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"id,text\n1,eins\n2,zwei, drei\n", "row 3: There are 3 cells for 2"),
        ("t.csv", b'id,text\n1,"eins, zwei\n2,drei\n3,vier\n', "row 2: A quotation mark"),
        ("t.csv", b"id,text\n1," + b"a" * 1_000_001, "row 2: A cell is past the limit"),
        ("t.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1" + bytes(range(200)), "not a table"),
        ("t.xlsx", b"PK\3\4 cut off", "cannot be read"),
        ("t.jsonl", b'{"text": "a"}\n[1]\n', "row 2: This is not a JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_name_the_file_and_row(name, data, message, tmp_path):
    with pytest.raises(OmtError, match=f"{name}.*{message}"):
        from_bytes(tmp_path, data, name)


def test_limits_are_enforced(tmp_path, monkeypatch):
    with (tmp_path / "big.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(OmtError, match="limit is 200 MB"):
        content(tmp_path / "big.csv")
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 2 * 10**6)
    with pytest.raises(OmtError, match="unpacks to 2 MB"):
        content(tmp_path / "big.xlsx")
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    assert len(from_bytes(tmp_path, b"text\n" + b"a\n" * 3)) == 4
    with pytest.raises(OmtError, match="limit of 3 rows"):
        from_bytes(tmp_path, b"text\n" + b"a\n" * 4)


def test_two_sheets_of_data_need_a_choice(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name in ("eins", "zwei"):
            book.add_worksheet(name).write_column(0, 0, ["text", name])
    with pytest.raises(OmtError, match="--sheet"):
        open_table(tmp_path / "t.xlsx")
    assert list(open_table(tmp_path / "t.xlsx", sheet="Zwei").rows()) == [(2, ["zwei"])]


def test_a_long_answer_is_read_whole(tmp_path):
    path = exports.delimited(
        tmp_path / "t.csv",
        [["id", "text"], ["1", "wort, " * 50_000 + "ende"]],
        quoting=csv.QUOTE_ALL,
    )
    assert len(content(path)[1][1]) == 300_004


OFFICE = [["Studie", ""], ["", ""], ["id", "text"], [7, "müde\nund leer"], ["007", "NA"]]


def save_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Daten")
    for row, cells in enumerate(OFFICE):
        for column, value in enumerate(cells):
            sheet.write(row, column, value)
    book.save(path)


def save_ods(path):
    pd.DataFrame(OFFICE).to_excel(path, header=False, index=False)


@pytest.mark.parametrize(("name", "save"), [("t.xls", save_xls), ("t.ods", save_ods)])
def test_older_and_open_workbooks(name, save, tmp_path):
    save(tmp_path / name)
    assert content(tmp_path / name) == [["id", "text"], ["7", "müde\nund leer"], ["007", "NA"]]


@pytest.mark.parametrize("separator", ["\t", " ", ","])
@pytest.mark.parametrize("before", [0, 300])
def test_quotes_and_row_names_as_r_writes_them(separator, before, tmp_path):
    rows = [[f'"{n}"', str(n), '"a\\b"'] for n in range(1, before + 3)]
    rows = [['"id"', '"text"'], *rows, ['"999"', "0", r'"sie ruft \"los\", laut"']]
    header, *found = from_bytes(tmp_path, "\n".join(map(separator.join, rows)).encode())
    assert header == ["", "id", "text"]
    assert [row[2] for row in found[-2:]] == ["a\\b", 'sie ruft "los", laut']


def test_an_encoding_can_be_named(tmp_path):
    (tmp_path / "t.csv").write_bytes("text\nżal".encode("cp1250"))
    assert open_table(tmp_path / "t.csv", encoding="cp1250").preview(1) == [["żal"]]
    with pytest.raises(OmtError, match=r"not valid utf-8.*--encoding"):
        open_table(tmp_path / "t.csv", encoding="utf-8")
    with pytest.raises(OmtError, match="encoding base64 is unknown"):
        open_table(tmp_path / "t.csv", encoding="base64")


def test_one_bad_byte_in_an_spss_file_names_an_encoding_that_works(tmp_path):
    frame = pd.DataFrame({"id": [1, 2], "text": ["müde", "b#se"]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", column_labels=["Größe", ""])
    data = (tmp_path / "t.sav").read_bytes().replace(b"b#se", b"b\xf6se")
    with pytest.raises(OmtError, match="--encoding latin1"):
        from_bytes(tmp_path, data, "t.sav")
    table = open_table(tmp_path / "t.sav", encoding="latin1")
    assert table.preview(2) == [["1", "müde"], ["2", "böse"]] and table.labels[0] == "Größe"


@pytest.mark.parametrize("version", [10, 15])
def test_stata(version, tmp_path):
    frame = pd.DataFrame({"id": [7.0], "text": ["sie geht"]})
    pyreadstat.write_dta(frame, tmp_path / "t.dta", version=version)
    assert content(tmp_path / "t.dta") == [["id", "text"], ["7", "sie geht"]]


def test_a_comment_beside_the_table_is_a_column_without_a_name(tmp_path):
    expected = [["id", "text", ""], ["1", "geht", ""], ["2", "kommt", "prüfen"]]
    assert from_bytes(tmp_path, "id;text;\n1;geht;\n2;kommt;prüfen\n".encode()) == expected
    assert content(exports.workbook(tmp_path / "t.xlsx", expected)) == expected


def test_rows_keep_their_numbers_in_a_sheet_with_margins(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_column(3, 2, ["text", "geht"])
    assert list(open_table(tmp_path / "t.xlsx").rows()) == [(5, ["", "", "geht"])]


def test_a_table_outlives_its_file(tmp_path):
    (tmp_path / "t.csv").write_text("id,text\n" + f"1,{'wort ' * 200}\n" * 5000)
    table = open_table(tmp_path / "t.csv")
    (tmp_path / "t.csv").unlink()
    assert sum(one == two for one, two in zip(table.rows(), table.rows(), strict=True)) == 5000


def ods(path, rows):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("content.xml", f"<table:table>{rows}</table:table>")


def test_small_files_that_expand_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CHARACTERS", 10**6)
    monkeypatch.setattr(limits, "MAX_CELLS", 10**5)
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'
    gap, text = '<table:table-cell table:number-columns-repeated="99"/>', "wort " * 4000
    filled = f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
    ods(tmp_path / "far.ods", row.format(9000, "") + row.format(1, gap + filled))
    ods(tmp_path / "repeated.ods", row.format(9000, filled))
    frame = pd.DataFrame({"text": [text] * 500})
    frame.to_parquet(tmp_path / "repeated.parquet")
    frame.to_excel(tmp_path / "repeated.xlsx", engine="xlsxwriter")
    for path in tmp_path.iterdir():
        with pytest.raises(OmtError, match=f"{path.name} .*past the limit"):
            open_table(path)


def test_a_stray_cell_in_the_far_corner_of_an_xlsx_sheet_is_not_laid_out(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "geht"])
        sheet.write(20_000, 999, "x")
    assert [number for number, _ in open_table(tmp_path / "t.xlsx").rows()] == [2, 20_001]


@pytest.mark.parametrize("german", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_no_separator_cuts_a_formula_out_of_a_text(suffix, german, tmp_path):
    texts = ["a;=1+1;b", "a,@SUM(1),b", "a\t+1+1", "a\n=1+1", "na ;-) gut, -5 Grad"]
    path = tmp_path / f"t{suffix}"
    write_table(path, Sheet(["id", "text"], [["1", text] for text in texts]), german)
    pieces = re.split('[,;\t\n]"?', path.read_text(encoding="utf-8-sig"))
    assert not [piece for piece in pieces if piece.startswith(tuple("=@+"))]
    assert texts[-1] in path.read_text(encoding="utf-8-sig")
    assert [row[1] for row in content(path)[1:]] == texts


def test_spss_ids_are_numeric_unless_that_would_change_one(tmp_path):
    columns = ["participant", "id", "group", "to", "TO"]
    sheet = Sheet(
        columns,
        [["101", "007", 1, 0.5, "a"], ["9", "8", None, 1, None]],
        labels={"group": "Arm"},
        variables={"group": Variable("group", value_labels={"1": "Kontrolle"}, numeric=True)},
    )
    write_table(tmp_path / "t.sav", sheet)
    data, meta = pyreadstat.read_sav(tmp_path / "t.sav")
    assert (list(data["participant"]), list(data["id"])) == ([101, 9], ["007", "8"])
    assert meta.variable_value_labels == {"group": {1: "Kontrolle"}}
    assert meta.column_labels == ["participant", "id", "Arm", "to", "TO"]


def test_a_table_too_big_for_xlsx_is_refused(tmp_path):
    check_capacity(Path("t.csv"), 2_000_000)
    check_capacity(Path("t.xlsx"), 1_048_575)
    with pytest.raises(OmtError, match=r"needs 1,048,576 rows"):
        check_capacity(Path("t.xlsx"), 1_048_576)
    with pytest.raises(OmtError, match="needs 1,048,576 rows"):
        write_table(tmp_path / "t.xlsx", Sheet(["text"], repeat((), 1_048_576)))
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_leaves_the_old_file(suffix, tmp_path):
    resource = pytest.importorskip("resource")
    path, usual = tmp_path / f"t{suffix}", resource.getrlimit(resource.RLIMIT_FSIZE)
    write_table(path, Sheet(["text"], [["alt"]]))
    sheet = Sheet(["text"], [[sha256(bytes(n)).hexdigest()] for n in range(2000)])
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, usual[1]))
    try:
        with pytest.raises(OmtError, match="disk"):
            write_table(path, sheet)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (content(path), list(tmp_path.iterdir())) == ([["text"], ["alt"]], [path])


def test_a_read_only_folder_and_an_open_workbook_are_refused_early(tmp_path, monkeypatch):
    (tmp_path / "t.xlsx").touch()
    (tmp_path / "~$t.xlsx").touch()
    with pytest.raises(OmtError, match="open in another program"):
        check_output_file(tmp_path / "t.xlsx")
    monkeypatch.setattr("os.access", lambda *_: False)  # root may write anywhere
    with pytest.raises(OmtError, match="read-only"):
        check_output_file(tmp_path / "new" / "t.csv")


def test_equal_cells_of_different_types_keep_their_spelling(tmp_path):
    rows = [[1, True, 1.0, "1.0"], [False, 0, -0.0, None], [2.0, 2, 2.5, True]]
    write_table(tmp_path / "t.csv", Sheet(list("abcd"), rows))
    lines = (tmp_path / "t.csv").read_text("utf-8").splitlines()
    assert lines[1:] == ["1,True,1,1.0", "False,0,0,", "2,2,2.5,True"]
