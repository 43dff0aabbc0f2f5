import random
import shutil
import subprocess
import sys
from collections import Counter

import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import germeval
import tiny
from dataset_script import omt_dataset as builder
from omt import OmtError
from omt.corpus import Corpus, Row, assign_folds, learnable
from omt.files.tables import SUFFIXES, Sheet, write_table
from omt.jobs.sources import load_corpus
from omt.scheme import CODES, parse_label


@pytest.fixture
def quirky(tmp_path):
    texts = [
        b'1\t"sie geht',
        b"2\tm\xfcde\r",
        b"3\tein\\\tzwei \\\\ drei\\",
        b"4\tohne",
        b"5\tohne",
        b"6\tNA",
    ]
    labels = [
        b"6\tA\t0",
        b"5\t\\N\t\\N",
        b"4\t\\\\N\t\\\\N",
        b"3\tM\t4^",
        b"2\t0\t0\r",
        b"1\tA\t1",
        b"9\tF\t1",
    ]
    germeval.write(tmp_path / "data", "train", texts, labels)
    return germeval.write(tmp_path / "data", "test", [b"7\tneu"])


@pytest.mark.parametrize("zipped", [False, True])
def test_germeval_quirks_are_handled_and_reported(zipped, quirky, tmp_path):
    corpus = load_corpus(
        shutil.make_archive(tmp_path / "all", "zip", quirky) if zipped else str(quirky)
    )
    assert [(row.text, row.label) for row in corpus.rows] == [
        ('"sie geht', "A1"),
        ("m\ufffdde", "0"),
        ("ein\tzwei \\ drei\\", "M4"),
        ("NA", "A0"),
        ("neu", ""),
    ]
    assert len(learnable(corpus.rows)) == 3
    for note in (
        "no label, dropped: 2",
        "typed 4^, read as 4: 1",
        "undecodable bytes, kept: 1",
        "no text, dropped: 1",
        "impossible pairs, kept for scoring: 1",
        "differ from Table 3",
    ):
        assert note in "\n".join(map(str, corpus.notes))


def test_counts_that_match_the_paper_are_recognised(tmp_path):
    totals = {split: sum(map(sum, rows.values())) for split, rows in builder.PAPER_COUNTS.items()}
    assert totals == {"train": 167_187, "dev": 20_900, "test": 20_900}
    cells = [
        f"{m}\t{level}"
        for m, row in builder.PAPER_COUNTS["dev"].items()
        for level, n in enumerate(row)
        for _ in range(n)
    ]
    germeval.write(
        tmp_path,
        "dev",
        [b"%d\tx" % n for n in range(len(cells))],
        [f"{n}\t{c}".encode() for n, c in enumerate(cells)],
    )
    assert (
        str(load_corpus(str(tmp_path)).notes[0])
        == "dev: 20900 rows; the counts match Table 4 of the paper"
    )


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ([b"1\ta"], [b"1\tX\t1"], "labels.tsv, row 2: 'X', '1' is no label"),
        ([b"1\ta", b"1\tb"], [b"1\tA\t1"], "texts.tsv, row 3: the id is also in row 2"),
        ([b"1\ta"], None, "lacks psychopred_task2_train_labels.tsv"),
        (None, None, "holds no file such as"),
    ],
)
def test_broken_germeval_files(texts, labels, message, tmp_path):
    with pytest.raises(OmtError, match=message):
        load_corpus(str(germeval.write(tmp_path, "train", texts, labels)))


def test_the_builder_never_serves_stale_rows(tmp_path):
    for text in ("alt", "neu"):
        source = germeval.write(tmp_path / "data", "train", [f"1\t{text}".encode()], [b"1\tL\t2"])
        made = builder.OmtBuilder(source, cache_dir=str(tmp_path / "cache"))
        made.download_and_prepare()
        rows = made.as_dataset("train")
        assert (rows[0]["text"], rows.features["label"].int2str(rows[0]["label"])) == (text, "L2")


def test_the_script_runs_with_datasets_alone(quirky, tmp_path):
    script = shutil.copy(builder.__file__, tmp_path / "omt_dataset.py")
    alone = (
        "import sys, runpy; sys.modules.update(dict.fromkeys(['omt', 'transformers'])); "
        "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-c", alone, script, quirky, "out"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert parquet.read_table(tmp_path / "out" / "train.parquet")["label"].to_pylist() == [
        1,
        0,
        14,
        -1,
    ]


def test_a_pse_file(tmp_path):
    rows = [
        ("p1", "none", "FALSE"),
        ("p1", "aff", "FALSE"),
        ("p2", "mixed", "FALSE"),
        ("p2", "ach", "TRUE"),
        ("p3", "pow", "FALSE"),
    ]
    lines = [
        f"{p}\tu{n}\tpic\t1\t{label}\t{holdout}\tsatz {n}\n"
        for n, (p, label, holdout) in enumerate(rows)
    ]
    (tmp_path / "pse.tsv").write_text(
        "participant_id\tUTID\tpic_id\tpow\tmotclass\tholdout\ttext\n" + "".join(lines)
    )
    corpus = load_corpus(str(tmp_path / "pse.tsv"))
    assert [(row.label, row.group) for row in corpus.rows] == [
        ("0", "p1"),
        ("A", "p1"),
        ("M", "p3"),
    ]
    assert (corpus.kind, len(corpus.notes)) == ("pse", 2)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_labs_table_in_any_format(suffix, tmp_path):
    rows = [
        ["eins", 1.0, 2],
        ["zwei", 3.0, None],
        ["drei", None, 4],
        ["vier", 0.0, 0],
        ["fünf", None, None],
    ]
    write_table(tmp_path / f"t{suffix}", Sheet(["Antwort", "Motiv", "Ebene"], rows))
    assert [row.label for row in load_corpus(str(tmp_path / f"t{suffix}")).rows] == [
        "A2",
        "M",
        "4",
        "0",
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("X1,,", "code 'X1' is unknown"),
        (",A,7", "level '7'"),
        (",A,0", "is no code"),
        ("A1,M,1", "contradicts"),
        ("3,,", "bare number"),
    ],
)
def test_a_wrong_label_names_its_row(cells, message, tmp_path):
    (tmp_path / "t.csv").write_text(f"text,code,motive,level\ngut,A1,,\nschlecht,{cells}\n")
    with pytest.raises(OmtError, match=f"t.csv, row 3: .*{message}"):
        load_corpus(str(tmp_path / "t.csv"))


@given(
    st.sampled_from(CODES),
    st.sampled_from(["", " ", "-", "_"]),
    st.sampled_from([str.lower, str.upper]),
)
def test_every_spelling_of_a_code(code, gap, case):
    motive, level = code[0].replace("0", "O"), code[-1]
    assert parse_label(code=case(motive + gap + level)) == code
    assert parse_label(motive=case(motive), level=level + ".0") == code


@given(
    st.lists(st.tuples(st.sampled_from(CODES[:4]), st.integers(0, 11)), min_size=1, max_size=60),
    st.integers(0, 9),
)
def test_splits_keep_people_together_whatever_the_order(cells, seed):
    cells += [("0", person) for person in range(3)]
    rows = [Row(str(n), f"text {n}", code, f"p{person}") for n, (code, person) in enumerate(cells)]
    split = Corpus("table", "", rows).with_splits(seed).rows
    assert {row.split for row in split} == {"train", "dev", "test"}
    assert len({(row.group, row.split) for row in split}) == len({row.group for row in rows})
    shuffled = Corpus("table", "", random.Random(seed).sample(rows, len(rows)))
    assert sorted(shuffled.with_splits(seed).rows) == sorted(split)


def test_folds_without_participants_are_stratified_and_seeded():
    rows = [row._replace(group="", text=row.id) for row in tiny.rows(people=10)]
    folds = assign_folds(rows, 5, 0)
    assert set(Counter(zip(folds, (row.label for row in rows), strict=True)).values()) == {2}
    assert folds != assign_folds(rows, 5, 1)


@pytest.mark.parametrize(
    "command",
    [
        "stats",
        "compare --systems svm --output out",
        "tune --system svm --trials 1 --output out",
        "explain --model MODEL --sample 2 --gradient-sample 1 --output out",
        "publish --model MODEL --repo a/b --allow-data-upload --dry-run out",
    ],
)
def test_every_command_takes_a_tables_own_names(command, omt, model):
    frame = pd.DataFrame(tiny.rows(4))[["group", "text", "label"]]
    with pd.ExcelWriter("t.xlsx") as book:
        frame[:1].to_excel(book, sheet_name="eins", index=False)
        frame.set_axis(["Nr", "Geschichte", "Code"], axis=1).to_excel(book, sheet_name="zwei")
    names = ("--sheet", "zwei", "--text-column", "Geschichte", "--participant-column", "Nr")
    words = [model if word == "MODEL" else word for word in command.split()]
    shown = omt(*words, "--data", "t.xlsx", *names).err
    assert "(84 rows)" in shown and "No participant" not in shown


def test_what_may_flatter_scores_is_noted(tmp_path):
    frame = pd.DataFrame({"text": ["aa", "aa", "bb"], "code": "A1", "split": [2, 2, 1]})
    labels = {"split": {1: "Test", 2: "Training"}}
    pyreadstat.write_sav(frame, str(tmp_path / "t.sav"), variable_value_labels=labels)
    corpus = load_corpus(str(tmp_path / "t.sav"))
    assert [row.split for row in corpus.rows] == ["train", "train", "test"]
    assert str(corpus.notes[0]).startswith("No participant column")
    assert str(corpus.notes[1]).startswith("Rows that repeat")


def test_partial_labels_that_an_svm_skips_are_counted(omt, tmp_path):
    rows = [r._replace(label=r.label[0]) if r.label[-1] in "345" else r for r in tiny.rows(7)]
    data = tiny.write_rows(tmp_path / "t.csv", rows)
    shown = omt("train", "--data", data, "--system", "svm", "--output", "m")
    assert "svm leaves out 60 of 105 training rows" in shown.err
    assert "9 rows, scored on the code, and 21 on the motive;" in shown.out
