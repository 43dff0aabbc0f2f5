"""Every message has its German and its way out, and survives being stored."""

import ast
import json
import pickle
import re
from pathlib import Path
from string import Formatter

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import update_catalogue
from omt import OmtError, Study
from omt.messages import Message, Plural, Remedy, caveats, some
from simulated import write_table

FIELD = re.compile(r"\{[^}]*\}")
COMMAND = re.compile(r"(?<![\w-])--[a-z]|\bomt [a-z]+\b")
SOURCES = sorted(update_catalogue.PACKAGE.rglob("*.py"))


def test_every_message_has_its_german_with_the_same_fields():
    german = {entry.id: entry.string for entry in update_catalogue.read() if entry.id}
    assert german.keys() == set(update_catalogue.keys()), "Run: make catalogue"
    for english, translation in german.items():
        assert translation and all(translation), english
        assert set(FIELD.findall(str(english))) == set(FIELD.findall(str(translation))), english


def test_no_message_is_put_together_before_it_is_translated():
    for path in SOURCES:
        for _, call in update_catalogue.calls(path):
            assert not any(isinstance(a, ast.JoinedStr | ast.BinOp) for a in call.args), path


def test_a_studys_messages_name_no_command_in_the_app():
    wing = [path for path in SOURCES if {"survey", "study", "findings"} & set(path.parts[-3:])]
    assert wing
    for path in wing:
        for name, call in update_catalogue.calls(path):
            texts = [a.value for a in call.args if isinstance(a, ast.Constant)]
            for text in texts[1:] if name == "Remedy" else texts:
                assert not COMMAND.search(text), f"{path}: give a Remedy for {text!r}"


def test_one_message_in_each_language_and_place():
    remedy = Remedy("Run omt code on the study.", "Start it in the overview.")
    one, many = "The model has yet to code {n} answer.", "The model has yet to code {n} answers."
    assert str(Plural(one, many, remedy, n=1)) == (
        "The model has yet to code 1 answer. Run omt code on the study."
    )
    assert Plural(one, many, remedy, n=1200).text("de", in_app=True) == (
        "Das Modell muss noch 1.200 Antworten kodieren. Starten Sie es im Überblick."
    )
    empty = Message("{path} is empty.", path=Path("private", "a.csv"))
    assert empty.text(in_app=True) == "a.csv is empty."
    assert some([str(n) for n in range(12)]).text("de").endswith("8, 9 und 2 weitere")


@given(st.text(), st.integers(0, 10**9), st.lists(st.text(), max_size=12))
def test_a_stored_message_reads_the_same_and_a_users_text_stays_text(text, n, names):
    inner = Plural(
        "{n} answer", "{n} answers", Remedy("{text}", "{names}"), n=n, text=text, names=some(names)
    )
    message = Message("{what}: {why}", what=text, why=inner)
    assert str(message).startswith(f"{text}: ") and str(message).endswith(text)
    restored = Message.restored(json.loads(json.dumps(message.stored())))
    for language, in_app in (("en", False), ("de", True)):
        assert restored.text(language, in_app) == message.text(language, in_app)


def test_an_error_crosses_to_another_process():
    error = OmtError("{path} is empty.", "Split it.", path=Path("a.csv"))
    assert str(pickle.loads(pickle.dumps(error))) == "a.csv is empty. Split it."


@pytest.mark.parametrize("kind", ["starter", "pse", "table"])
def test_an_answer_table_still_tells_the_kind_of_training_data(kind):
    for message in (caveats.DESCRIPTIONS[kind], *caveats.notices([kind])):
        assert caveats.kinds_named_in(str(message)) == (kind,)


def test_a_saved_study_keeps_its_caveat_when_the_description_is_reworded(
    starter_model, table, tmp_path, monkeypatch
):
    Study.read(table).code(starter_model).save(tmp_path / "s.omt").close()
    monkeypatch.setitem(caveats.DESCRIPTIONS, "starter", Message("other words"))
    monkeypatch.setattr(caveats, "_MARKS", {})
    assert any("not a validated" in note for note in Study.open(tmp_path / "s.omt").warnings)


def test_a_workbook_in_german(omt):
    write_table("coded.csv", people=5)
    omt("review", "coded.csv", "--output", "r.xlsx", "--language", "de")
    guide = [cell.value for cell in openpyxl.load_workbook("r.xlsx")["guide"]["A"]]
    assert guide[0].startswith("Wählen Sie") and "M2  Macht: Einfluss" in guide
    assert Study.open("coded.csv").review("en.xlsx")["blind"] == 15


def test_numbers_and_lists_follow_the_language():
    note = Message("{n} {share:.1%} {xs}", n=1200, share=0.255, xs=[0.5, Message("code"), -0.001])
    assert note.text("en") == "1,200 25.5% 0.50, code and 0.00"
    assert note.text("de") == "1.200 25,5\u00a0% 0,50, Code und 0,00"


def test_each_message_is_given_its_values():
    checked = 0
    for path in SOURCES:
        for name, call in update_catalogue.calls(path):
            given = {keyword.arg for keyword in call.keywords} | {
                "path" if name == "missing" else ""
            }
            if name in ("Remedy", "ngettext") or None in given:
                continue
            for text in (node.value for a in call.args for node in _texts(a)):
                fields = {field for _, field, _, _ in Formatter().parse(text) if field}
                assert {field.split(".")[0] for field in fields} <= given, (path, text)
                checked += 1
    assert checked > 800


def _texts(argument):
    is_remedy = isinstance(argument, ast.Call) and ast.unparse(argument.func) == "Remedy"
    return [a for a in (argument.args if is_remedy else [argument]) if isinstance(a, ast.Constant)]
