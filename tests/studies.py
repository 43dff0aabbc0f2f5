"""Small exports with texts that tell people apart, and a study of them."""

import random

import pandas as pd

from omt import Study

WORDS = [
    "".join(random.Random(n).choices("abdefghiklmnoprstuwz", k=3 + n % 6)) for n in range(3000)
]


def text(*key):
    return " ".join(random.Random(repr(key)).sample(WORDS, 4))


def export(people, pictures=5, wave="", **variables):
    """A row for each person. A variable is a list, or a function of her place."""
    people = list(people)
    columns = {
        name: [values(n) for n in range(len(people))] if callable(values) else values
        for name, values in variables.items()
    }
    answers = {
        f"OM{picture:02}_{question:02}": [text(str(p), wave, picture, question) for p in people]
        for picture in range(1, pictures + 1)
        for question in (1, 2)
    }
    return pd.DataFrame({"VP": people, **columns, **answers})


def give(study, coder, **codes):
    """Codes by id, as in p1_2="A1"."""
    table = study.answers().set_index("id").loc[list(codes), ["text"]].reset_index()
    return study.apply(table.assign(code=list(codes.values())), coder=coder)


def saved(path, people=("p1", "p2", "p3"), **variables):
    """With three codes by anna."""
    study = Study.read(export(people, **variables), keep=list(variables)).save(path)
    give(study, "anna", **{f"{people[0]}_1": "A1", f"{people[0]}_2": "L2", f"{people[1]}_1": "M3"})
    return study


def human_codes(study):
    answers = study.answers()
    return dict(answers[answers["source"] == "human"][["id", "code"]].to_numpy())
