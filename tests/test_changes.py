"""A study takes late people, further waves and corrections, and loses no human's code."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conftest import fill
from omt import OmtError, Study
from studies import export, give, human_codes, saved, text

THREE = {"p1_1": "A1", "p1_2": "L2", "p2_1": "M3"}


@pytest.fixture
def study(omt):
    with saved("s.omt", age=[20, 30, 40]) as found:
        yield found


def add(omt, frame, *options, **expected):
    frame.to_csv("new.csv", index=False)
    return omt("code", "new.csv", "--output", "s.omt", *options, **expected).err


@pytest.mark.parametrize("options", [(), ("--overwrite",)])
def test_a_mended_typo_keeps_its_codes_and_marks_them(options, omt, study):
    study.review("r.xlsx", sample=15, coder="ben")
    mended = export(["p1", "p2", "p3"])
    mended.loc[0, "OM01_01"] += "x"
    before = Path("s.omt").read_bytes()
    assert "Changed texts: p1_1" in add(omt, mended, "--check")
    assert Path("s.omt").read_bytes() == before
    assert "given to the earlier text: p1_1" in add(omt, mended, *options)
    first = study.answers().iloc[0]
    assert human_codes(study) == THREE and first.flag == "text_corrected" and "x. " in first.text
    fill("r.xlsx", "blind", lambda id: THREE.get(id))  # it has the earlier text
    assert study.apply("r.xlsx") == 3
    earlier = study.codings().query("earlier_text != ''")
    assert set(earlier["id"]) == {"p1_1"} and len(earlier) == 2


def test_a_drop_out_who_has_finished_counts_again(omt):
    whole, begun = export(["p1", "p2", "p3"]), export(["p1", "p2", "p3"])
    begun.iloc[2, 2:] = ""
    assert "Excluded (too few pictures answered): p3" in add(omt, begun)
    give(Study.open("s.omt"), "anna", p3_1="F1")
    assert "No longer excluded: p3" in add(omt, whole)
    assert "keep their text" in add(omt, begun.assign(OM01_02=whole["OM01_02"]))
    study = Study.open("s.omt")
    assert human_codes(study) == {"p3_1": "F1"} and all(study.answers()["text"])


@pytest.mark.parametrize(("old", "new"), [("001", "1"), ("p1", "P1"), ("vp 01", "VP1")])
def test_an_id_in_another_spelling_is_the_same_person(old, new, omt):
    frame = export([old, "zwei"])
    add(omt, frame)
    assert f"{new} = {old}" in add(omt, frame.assign(VP=[new, "zwei"]))
    assert list(Study.open("s.omt").people()["participant"]) == [old, "zwei"]


def test_another_id_column_stops_until_she_says_who_they_are(omt, study):
    other = export(["p1", "p2", "p3"]).rename(columns={"VP": "CASE"}).assign(CASE=[71, 72, 73])
    add(omt, other, fails="71 = p1")
    add(omt, other, "--same-people")
    assert len(study.answers()) == 15 and human_codes(study) == THREE


def test_other_answers_under_known_ids_are_never_taken_for_corrections(omt, study):
    others = export(["x", "y"]).assign(VP=["p1", "p2"])
    assert "--wave NAME" in add(omt, others, fails="Nothing was added")
    add(omt, others[:1], fails="has another text")
    for _ in range(2):
        add(omt, others, "--newcomers")
    assert list(study.people()["participant"]) == ["p1", "p1#2", "p2", "p2#2", "p3"]
    assert human_codes(study) == THREE


def test_codes_stay_with_their_texts_when_ids_are_swapped_or_doubled(omt, study):
    swapped = export(["p1", "p2", "p3"]).assign(VP=["p2", "p1", "p3"])
    add(omt, swapped, fails="p2 = p1")
    before = study.answers()
    add(omt, swapped, "--same-people")
    assert study.answers().equals(before)
    assert "New: 1 person" in add(omt, export(["x", "p1"]).assign(VP="p1"))
    assert study.answers().query("participant != 'p1#2'")["text"].tolist() == list(before["text"])
    assert human_codes(study) == THREE


def test_a_coders_file_is_not_taken_for_an_export(omt, study):
    study.review("r.xlsx", sample=5, coder="ben")
    fill("r.xlsx", "blind", lambda id: "A1")
    omt("code", "r.xlsx", "--output", "s.omt", fails="--apply")
    add(omt, study.answers()[["id", "text"]], fails="whose its answers are")
    assert study.size == 15


def test_codes_with_no_text_must_name_their_wave(omt, study):
    add(omt, export(["p1", "p2", "p3"]), "--wave", "post", fails="repeats the texts")
    study.add(export(["p1", "p2", "p3"], wave="2"), wave="post")
    codes = pd.DataFrame({"id": ["p3_1"], "code": "F1"})
    with pytest.raises(OmtError, match="fits each wave"):
        study.apply(codes, coder="ben")
    study.apply(codes.assign(wave="post"), coder="ben")
    study.apply(pd.DataFrame({"id": ["p3_2", "p3_post_2"], "code": ["F2", "F3"]}), coder="ben")
    assert human_codes(study) == THREE | {"p3_post_1": "F1", "p3_2": "F2", "p3_post_2": "F3"}


def test_a_wave_can_be_dropped_until_it_is_coded(omt, study):
    study.add(export(["p1"], wave="2"), wave="post")
    study.add_variables(pd.DataFrame({"VP": ["p1"], "bdi": [7]}), wave="post")
    assert study.scores().query("participant == 'p1'")["bdi"].isna().tolist() == [True, False]
    omt("waves", "s.omt", "--drop", "pre", fails="someone has coded")
    assert study.drop_wave("post").size == 15 and human_codes(study) == THREE


def test_a_removed_id_is_never_taken_for_one_that_looks_like_it(omt):
    people = ["1", "01", "2"]
    study = saved("s.omt", people).remove("01")
    omt("people", "s.omt", "--remove", "01", fails="Removed already")
    study.apply(pd.DataFrame({"id": ["01_3", "2_3"], "code": "F1"}), coder="ben")
    study.add_variables(pd.DataFrame({"VP": ["01", "2"], "x": [5, 6]}))
    assert "removed from the study: 1." in add(omt, export(people))
    assert human_codes(study) == {"1_1": "A1", "1_2": "L2", "2_3": "F1"}
    assert study.scores()["x"].isna().tolist() == [True, False]


def test_an_older_copy_does_not_bring_back_who_has_withdrawn(omt, study):
    with study.copy() as older:
        study.remove("p1")
        assert human_codes(older.save("s.omt", overwrite=True)) == {"p2_1": "M3"}


def test_a_workbook_that_was_read_under_the_wrong_name_can_be_put_right(omt, study):
    for coder, code in (("ben", "F1"), ("cem", "F2")):
        study.review(f"{coder}.xlsx", sample=15, coder=coder)
        fill(f"{coder}.xlsx", "blind", lambda id, code=code: code)
        study.apply(f"{coder}.xlsx")
    omt("review", "s.omt", "--apply", "cem.xlsx", "--coder", "ben", fails="is cem's")
    shutil.copy("ben.xlsx", "dora.xlsx")
    fill("dora.xlsx", "blind", lambda id: "F3")
    assert "--coder NAME" in omt("review", "s.omt", "--apply", "dora.xlsx").err
    study.apply("dora.xlsx", coder="dora")
    standing = study.codings().query("stands == 1 and coder != 'anna'")
    assert standing.groupby("coder")["given_code"].agg(set).to_dict() == {
        "ben": {"F1"},
        "cem": {"F2"},
        "dora": {"F3"},
    }


def test_people_with_no_ids_are_known_by_their_texts(omt):
    def form(*people):
        return export(people).drop(columns="VP")

    add(omt, form("a", "b"))
    give(Study.open("s.omt"), "anna", **{"2_1": "A1"})
    assert "New: 1 person" in add(omt, form("c"))
    everyone = form("d", "c", "b", "a")
    everyone.iloc[2, 3] += " mehr"
    assert "New: 1 person and 5 answers. Known: 3 people" in add(omt, everyone)
    answers = Study.open("s.omt").answers().set_index("id")
    assert len(answers) == 20 and answers["text"]["2_1"].startswith(text("b", "", 1, 1))


def test_late_people_get_the_studys_columns_variables_and_model(omt, model):
    def unipark(*people):
        frame = export(people, Gruppe=["ab"[n % 2] for n in range(len(people))])
        return frame.set_axis(["lfdn", "Gruppe", *(f"v_{n}" for n in range(1, 11))], axis=1)

    add(
        omt,
        unipark(1, 2),
        "--answers",
        "v_*",
        "--per-picture",
        2,
        "--keep",
        "Gruppe",
        "--model",
        model,
    )
    add(omt, unipark(3))
    answers = Study.open("s.omt").add(unipark(4)).answers()
    assert len(answers) == 20 and all(answers["Gruppe"]) and answers["model"].nunique() == 1
    assert Study.open("s.omt").store.uncoded() == 0
    assert str(model.parent).encode() not in Path("s.omt").read_bytes()


def test_a_model_that_cannot_be_opened_changes_nothing(omt, study):
    before = Path("s.omt").read_bytes()
    for options in ((), ("--overwrite",)):
        add(omt, export(["p4"]), "--model", "nowhere", *options, fails="nowhere")
    omt("code", "new.csv", "--model", "nowhere", "--output", "t.omt", fails="nowhere")
    assert Path("s.omt").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "s.omt"]


def test_a_cleaned_export_names_who_is_absent(omt, study):
    assert "omt people s.omt --exclude p2 --reason" in add(omt, export(["p1", "p3"]))
    assert human_codes(study) == THREE


def test_a_study_that_began_with_no_waves_takes_a_second(omt, study):
    assert "become the wave 'pre'" in add(omt, export(["p1", "p2"], wave="2"), "--wave", "post")
    assert study.waves() == ["pre", "post"] and human_codes(study) == THREE
    assert list(study.scores().query("participant == 'p1'")["age"]) == [20, 20]
    add(omt, export(["p9"]), fails="--wave NAME")
    add(omt, export(["p1", "p2", "p3"]))  # its texts show its wave
    both = [export(["p1", "p2"], wave=w).assign(Welle=n) for w, n in (("", "t1"), ("2", "t2"))]
    add(omt, pd.concat(both), fails="--rename pre=t1")
    omt("waves", "s.omt", "--rename", "pre=t1", "--rename", "post=t2")
    assert "New: 0 people and 0 answers" in add(omt, pd.concat(both))
    assert len(study.answers()) == 25 and human_codes(study) == THREE


@pytest.mark.parametrize(
    "order",
    [
        ["pre", "post", "follow-up"],
        ["Prä", "Post"],
        ["vorher", "nachher"],
        ["T1", "T2", "T10"],
        ["2", "10"],
        ["28.11.2023", "05.01.2024"],
        ["2023-12-01", "2024-02-01"],
        ["Dezember 2023", "April 2024"],
        ["baseline", "3 months"],
    ],
)
def test_waves_are_ordered_by_their_names(order):
    listed = order if "3 months" in order else order[::-1]  # else, by the file
    study = Study.read(pd.concat(export("ab", wave=w).assign(wave=w) for w in listed))
    assert study.waves() == order == list(study.people()["wave"][: len(order)])
    assert study.waves(order=order[::-1]) == order[::-1]
    with pytest.raises(OmtError, match="each wave once"):
        study.waves(order=order[:1])


def test_a_study_holds_no_folder_names(tmp_path):
    export("ab").assign(code_1="A1").to_csv(tmp_path / "e.csv", index=False)
    Study.read(tmp_path / "e.csv").save(tmp_path / "s.omt").close()
    assert tmp_path.name.encode() not in (tmp_path / "s.omt").read_bytes()


def test_format_1_is_migrated_whole_by_its_first_change(tmp_path):
    path = tmp_path / "s.omt"
    path.write_bytes((Path(__file__).parent / "saved" / "study-1" / "study.omt").read_bytes())
    with closing(sqlite3.connect(path, isolation_level=None)) as old:
        old.execute(
            "UPDATE settings SET value = replace(value, 'tests/saved', '/home/eva/Studie 1')"
        )
        old.execute(
            "INSERT INTO codings VALUES (2, 'ANNA', 'F4', 'code', '', 1, 0, '2026-12-27', 2, NULL)"
        )
    with Study.open(path) as study:
        before = study.answers(), study.codings(), study.samples()
        study.include("1")
    with Study.open(path) as study:
        after = study.answers(), study.codings(), study.samples()
        assert all(one.equals(other) for one, other in zip(before, after, strict=True))
        assert list(study.coders()["coder"]) == ["anna"] and list(after[1]["blind"]) == [1, 0]
    assert b"/home/eva" not in path.read_bytes()


STEPS = st.lists(
    st.tuples(
        st.sampled_from(
            [
                "code",
                "code",
                "late",
                "typo",
                "wave",
                "exclude",
                "include",
                "remove",
                "variable",
                "again",
                "cleaned",
                "respell",
            ]
        ),
        st.integers(0, 20),
    ),
    max_size=9,
)


@settings(max_examples=40)
@given(STEPS)
def test_no_sequence_of_changes_loses_a_code_or_moves_it_to_another_text(steps):
    people, waves, typos = ["p1", "p2", "p3"], [""], set()
    study, expected = Study.read(export(people, 3)), {}

    def current(wave, who):
        frame = export(who, 3, wave)
        frame["OM01_02"] += ["s" * ((name, wave) in typos) for name in who]
        return frame

    for number, (step, n) in enumerate(steps):
        person, wave = people[n % len(people)], waves[n % len(waves)]
        named = {"wave": wave or "pre"} if waves[1:] else {}
        if step == "code":
            row = study.answers().iloc[n % study.size]
            coder, code = ("anna", "ben")[n % 2], ("A1", "L2", "M3")[number % 3]
            give(study, coder, **{row.id: code})
            expected[row.participant, row.text.split(". ")[0], coder] = code
        elif step == "late":
            people.append(f"q{number}")
            study.add(current(wave, people[-1:]), **named)
        elif step == "wave" and not waves[1:]:
            waves.append("post")
            study.add(current("post", people), wave="post")
        elif step == "exclude":
            study.exclude(person, reason="so")
        elif step == "include":
            study.include(person)
        elif step == "remove" and people[2:]:
            study.remove(person).add(current(wave, people), **named)  # she stays out
            people.remove(person)
            expected = {key: code for key, code in expected.items() if key[0] != person}
        elif step == "variable":
            study.add_variables(pd.DataFrame({"VP": people, f"x{n}": range(len(people))}))
        else:
            typos ^= {(person, wave)} if step == "typo" else set()
            frame = current(wave, people[step == "cleaned" :])
            study.add(
                frame.assign(VP=frame.VP.str.upper()) if step == "respell" else frame, **named
            )
    answers = study.answers().set_index("id")
    log = study.codings().query("stands == 1")
    found = {
        (row.participant, answers["text"][row.id].split(". ")[0], row.coder): row.given_code
        for row in log.itertuples()
    }
    assert found == expected and answers.index.is_unique
    assert sorted(set(answers["participant"]), key=str.lower) == sorted(people)
