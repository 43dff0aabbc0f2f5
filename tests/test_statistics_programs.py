"""What R and SPSS make of an exported table."""

import os
import random
import shutil
import subprocess

import pyreadstat
import pytest

from omt.files.sheet import Sheet
from omt.files.tables import write_table
from omt.files.variables import Variable
from omt.study.codebook import companions, write_codebook

# Prints each column's name, class, label and cells. Texts are code points, whatever the locale.
DUMP = """
spelt <- function(x) if (is.na(x)) "NA" else paste(utf8ToInt(enc2utf8(x)), collapse = ".")
for (i in seq_along(omt)) {
  column <- omt[[i]]
  texts <- c(names(omt)[i], class(column), attr(column, "label"), as.character(column))
  cat(">", vapply(texts, spelt, ""), "\\n")
}
"""
TEXTS = ["müde, böse", "=1+1", "a;=2\n-ärger", "'=schon", 'sagt "nein"', "NA", 'a\\"b', "#1 🙂"]


def in_r(path, sheet, german, locale):
    if not shutil.which("Rscript") and not os.environ.get("CI"):
        pytest.skip("R is not installed")
    write_table(path, sheet, german)
    write_codebook(path, sheet, german)
    (path.parent / "dump.R").write_text(companions(path)[1].read_text("utf-8") + DUMP, "utf-8")
    ran = subprocess.run(
        ["Rscript", "-e", "options(warn = 2)", "-e", "source('dump.R')"],
        cwd=path.parent,
        env=os.environ | {"LC_ALL": locale},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    lines = (line.split()[1:] for line in ran.stdout.splitlines() if line.startswith(">"))
    columns = (
        [None if x == "NA" else "".join(chr(int(n)) for n in x.split(".")) for x in line]
        for line in lines
    )
    return {name: rest for name, *rest in columns}


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("german", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_r_reads_every_cell_as_it_was(suffix, german, locale, tmp_path):
    draw = random.Random(1)
    noise = ("".join(draw.choices("aä =-+@'\"\\,;\t\n1", k=8)).strip() for _ in range(200))
    texts = [*TEXTS, *filter(None, noise)]
    variables = [Variable("plz"), Variable("sex"), Variable("Größe"), Variable("x", numeric=True)]
    sheet = Sheet(
        ["participant", "plz", "sex", "Größe", "x", "text", "F", "source"],
        [["7", "01000", "F", "180", -1.5 if n else None, t, 2, "T"] for n, t in enumerate(texts)],
        labels={"text": "-Gefühl"},
        variables={variable.name: variable for variable in variables},
    )
    count = len(texts)
    assert in_r(tmp_path / f"Prüfung{suffix}", sheet, german, locale) == {
        "participant": ["character", None, *["7"] * count],
        "plz": ["character", None, *["01000"] * count],
        "sex": ["character", None, *["F"] * count],
        "Größe": ["character", None, *["180"] * count],
        "x": ["numeric", None, None, *["-1.5"] * (count - 1)],
        "text": ["character", "-Gefühl", *texts],
        "F": ["numeric", None, *["2"] * count],
        "source": ["character", None, *["T"] * count],
    }


def test_spss_gets_measurement_levels_and_missing_values(tmp_path):
    variables = [
        Variable("age", numeric=True, kind="number", missing=("-9", "k.A.", "-77", "99", "-1")),
        Variable("arm", numeric=True, kind="groups"),
        Variable("job", kind="groups", missing=("keine Angabe", "k.A.")),
    ]
    long = "sie geht " * 70 + "heim"
    rows = [["1", 21, 1, "Lehrerin im Ruhestand", long, "A1", 3], ["2", None, 2, "", "", "", 0]]
    columns = ["participant", "age", "arm", "job", "text", "code", "A"]
    write_table(tmp_path / "t.sav", Sheet(columns, rows, variables={v.name: v for v in variables}))
    data, meta = pyreadstat.read_sav(tmp_path / "t.sav", user_missing=True)
    assert [name for name, level in meta.variable_measure.items() if level != "nominal"] == [
        "age",
        "A",
    ]
    assert meta.variable_measure["age"] == meta.variable_measure["A"] == "scale"
    missing = {name: [span["lo"] for span in spans] for name, spans in meta.missing_ranges.items()}
    assert missing == {"age": [-9, -77, 99], "job": ["", "k.A."], "text": [""], "code": [""]}
    assert list(data["text"]) == [long, ""]
