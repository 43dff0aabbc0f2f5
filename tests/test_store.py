"""The study file: what it derives from the codings, and what it survives."""

import multiprocessing
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import ROOT
from omt import OmtError, Study
from omt.study import sampling
from omt.study.migration import open_store
from omt.study.records import BlindAnswer, Filter


def coded_study(people=4, pictures=5):
    rows = [
        (f"p{person}", picture, f"Ärger {person} bei Bild {picture}", "M4", 0.1 * picture)
        for person in range(1, people + 1)
        for picture in range(1, pictures + 1)
    ]
    columns = ["participant", "picture", "text", "code", "confidence"]
    return Study.read(pd.DataFrame(rows, columns=columns))


ACTS = st.tuples(
    st.sampled_from(["anna", "ben"]),
    st.sampled_from(["code", "code", "skip", "adjudication", "undo"]),
    st.sampled_from(["A1", "L2"]),
)


@given(st.lists(ACTS, max_size=12))
def test_the_final_code_follows_from_the_log(acts):
    store, live, logged = coded_study(1, 1).store, [], 0
    for coder, kind, code in acts:
        if kind == "undo":
            own = [index for index, act in enumerate(live) if act[0] == coder]
            store.log.retract([c for c in store.log.unretracted() if c.coder == coder][-1:])
            logged += bool(own and live.pop(own[-1]))
        else:
            store.log.record(1, coder, code, kind)
            live.append((coder, kind, code))
            logged += 1
    settled = [code for _, kind, code in live if kind == "adjudication"][-1:]
    codes = set(settled or {coder: code for coder, kind, code in live if kind == "code"}.values())
    answer = store.answer(1)
    expected = (*codes, "human") if len(codes) == 1 else ("", "") if codes else ("M4", "model")
    assert (answer.code, answer.source, answer.disputed) == (*expected, len(codes) > 1)
    assert (answer.model_code, len(store.log.history())) == ("M4", logged)


def test_a_blind_coder_is_served_her_sample_in_order():
    store = coded_study().store
    sample = sampling.draw_answers(store, 5, seed=1)
    first, second, *rest = sample.chances
    store.log.record(first, "anna", "m 4", sample=sample.number)
    store.log.record(second, "anna", kind="skip", note="unleserlich")
    assert [answer.number for answer in store.log.waiting("anna", sample.number)] == rest
    assert (
        len(store.log.waiting("ben", sample.number)) == 5 and len(store.log.waiting("anna")) == 18
    )
    assert BlindAnswer._fields == ("number", "id", "picture", "text")
    store.log.retract(store.log.standing(second))
    assert store.log.waiting("anna", sample.number)[0].number == second
    with pytest.raises(OmtError, match="'M9' is unknown"):
        store.log.record(first, "anna", "M9")
    with pytest.raises(OmtError, match="Nothing changed"):
        store.log.record(999, "anna", "M1")


def test_answers_are_searched_filtered_sorted_and_paged():
    store = coded_study(people=11).store
    store.log.record(3, "anna", "A1")
    assert store.count(Filter(search="äRGER 1 ")) == 5
    assert store.count(Filter(search="%")) == store.count(Filter(search="' OR 1 --")) == 0
    assert [a.id for a in store.find(Filter(code="A", source="human"))] == ["p1_3"]
    assert store.count(Filter(below=0.25, participant="p2")) == 2
    page = store.find(order="confidence", descending=True, offset=10, limit=2)
    assert [answer.id for answer in page] == ["p11_5", "p1_4"]
    with pytest.raises(OmtError, match="cannot be sorted"):
        store.find(order="1; DROP TABLE answers")


def test_samples_state_true_chances_and_are_stored_once():
    store = coded_study().store
    drawn = [sampling.draw_answers(store, 5, seed) for seed in range(200)]
    assert {chance for sample in drawn for chance in sample.chances.values()} == {0.25}
    shares = [sum(number in sample.chances for sample in drawn) / 200 for number in range(1, 21)]
    assert shares == pytest.approx([0.25] * 20, abs=0.1)
    assert sampling.draw_answers(store, 5, 0) == drawn[0]
    people = sampling.draw_people(store, 2, 0)
    assert (list(people.chances.values()), len(people.frame)) == ([0.5] * 10, 20)
    assert list(sampling.draw_doubtful(store, 0.15).chances.items()) == [
        (number, 1) for number in (1, 6, 11, 16)
    ]


def code_all(path, coder):
    with closing(open_store(path)) as store:
        for number in range(1, 21):
            store.log.record(number, coder, "A1")
            assert store.answer(number).code == "A1"


def test_processes_and_threads_share_a_study(tmp_path):
    study = coded_study().save(tmp_path / "s.omt")
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(2, spawning) as processes, ThreadPoolExecutor(2) as threads:
        work = [processes.submit(code_all, study.path, coder) for coder in ("anna", "ben")]
        work += [threads.submit(study.store.log.record, n, "cem", "A1") for n in range(1, 21)]
        assert [job.exception() for job in work] == [None] * 22
    assert len(study.codings()) == 60
    assert [path.name for path in tmp_path.iterdir()] == ["s.omt"]


def test_a_killed_writer_loses_only_its_open_transaction(tmp_path):
    coded_study().save(tmp_path / "s.omt").close()
    script = """import os, omt
store = omt.Study.open("s.omt").store
store.log.record(1, "anna", "A1")
with store.database.transaction():
    store.log.record(2, "anna", "A2", note="x" * 5_000_000)  # more than SQLite keeps in memory
    os._exit(9)"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert (tmp_path / "s.omt-journal").exists()
    assert list(Study.open(tmp_path / "s.omt").codings()["given_code"]) == ["A1"]


def test_a_full_disk_loses_nothing(tmp_path):
    store = coded_study().save(tmp_path / "s.omt").store
    store.log.record(1, "anna", "A1")
    store.database.rows("PRAGMA max_page_count = 1")  # no more pages than it has
    with pytest.raises(OmtError, match=r"s\.omt .* The disk is full"):
        store.log.record(2, "anna", "A2", note="x" * 100_000)
    assert [coding.code for coding in open_store(tmp_path / "s.omt").log.standing()] == ["A1"]


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: run_sql(path, "PRAGMA user_version = 3"), "format 3, .* Upgrade"),
        (lambda path: run_sql(path, "PRAGMA application_id = 1"), "not a study"),
        (lambda path: path.write_text("id,text\n" * 50), "not a study"),
        (lambda path: path.write_bytes(b""), "not a study"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: path.unlink(), "does not exist"),
    ],
)
def test_what_is_no_study_of_ours_is_refused(damage, message, tmp_path):
    coded_study().save(tmp_path / "s.omt").close()
    damage(tmp_path / "s.omt")
    with pytest.raises(OmtError, match=message):
        Study.open(tmp_path / "s.omt").scores()


def test_a_study_is_one_file_whatever_its_name(tmp_path):
    study = coded_study().save(tmp_path / "Übung #1?.omt")
    study.store.log.record(1, "anna", "A1")
    shutil.copy(study.path, tmp_path / "backup.db")
    assert Study.open(tmp_path / "backup.db").scores().equals(study.scores())
    with pytest.raises(sqlite3.IntegrityError, match="only ever appended"):
        run_sql(study.path, "DELETE FROM codings")


def start_study(path, person):
    table = pd.DataFrame({"participant": person, "picture": [1, 2], "text": "sie lacht"})
    with suppress(OmtError):
        return Study.read(table).save(path) and person


def test_of_several_who_start_the_same_study_at_once_one_does(tmp_path):
    (tmp_path / "s.omt").touch()  # as a killed first save leaves it
    with ThreadPoolExecutor(4) as threads:
        saved = list(filter(None, threads.map(start_study, [tmp_path / "s.omt"] * 4, "abcd")))
    assert list(Study.open(tmp_path / "s.omt").people()["participant"]) == saved


def test_a_name_is_one_coder_in_any_case():
    store = coded_study().store
    store.log.record(1, "Özlem", "A1")
    store.log.record(1, " özlem", "A2")
    assert (store.log.coders(), store.answer(1).code) == (["Özlem"], "A2")
    assert len(store.log.waiting("özlem")) == 19


def test_a_study_and_a_workbook_of_format_1_still_open():
    saved = ROOT / "tests" / "saved" / "study-1"
    with Study.open(saved / "study.omt") as opened, opened.copy() as study:
        assert list(study.answers()["code"]) == ["L4", "F5", "", "L4"]
        assert list(study.scores()["expected_F"]) == [1.071, 0.071]
        assert study.apply(saved / "review.xlsx") == 1
        log = study.codings()
    assert (list(log["coder"]), list(log["chance"])) == (["anna", "ben"], [1 / 3, 1])


@pytest.mark.parametrize("version", [1, 2])
def test_a_saved_study_keeps_its_notes_and_takes_more_answers(version, tmp_path):
    path = Path(shutil.copy(ROOT / "tests" / "saved" / f"study-{version}" / "study.omt", tmp_path))
    before = path.read_bytes()
    with Study.open(path) as study:
        answers, warnings = study.answers(), study.warnings
        assert path.read_bytes() == before and "OMT" in study.methods(language="de")
        study.add(
            answers[:1]
            .drop(columns=answers.columns[answers.columns.get_loc("motive") :])
            .assign(id="neu", participant="neu", text="etwas ganz anderes")
        )
    with Study.open(path) as study:
        assert study.answers()[:-1].astype(str).equals(answers.astype(str))
        assert {w for w in warnings if not w.startswith("Excluded")} <= set(study.warnings)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)
