"""A study as a folder for others: its codes and designs, with no text, id or name of the study's.

What is read back from it gives the same estimates and regressions.
"""

import csv
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, cast

from omt.errors import OmtError, first_line
from omt.files import read_json, write_json
from omt.files.formulas import unguard
from omt.files.sheet import Sheet
from omt.files.tables import write_table
from omt.files.variables import Cell, Variable
from omt.messages import Message
from omt.study import facts
from omt.study.columns import meaning
from omt.study.database import Database
from omt.study.log import stamp
from omt.study.persons import count_words
from omt.study.records import SEEN, UNLEARNT, UNNAMED, CodedAnswer, Coding, Contents, Run, Sample
from omt.study.store import Store, StoredAnswer, StoredPrediction, pack
from omt.study.variables import declare, values

MANIFEST = "study.json"
_FLAGS = (SEEN, UNLEARNT, "other_language")
_HAS = ("has_texts", "has_participants", "has_pictures")
_NAMING = ("id", "participant", "wave", "picture")
_OF_VARIABLE = ("name", "label", "value_labels", "kind", "reference", "by_wave")
_MEANINGS = {
    "words": "words in the answer",
    "nicht": "count of the word nicht",
    "run": "which of the runs in study.json coded it",
    "before_draw": "1 if it was given before any random sample had been drawn",
    "position": "its place in the draw; empty if it could have been drawn, and was not",
}


def _sheet(columns: Sequence[str], rows: list[list[Cell]]) -> Sheet:
    return Sheet(columns, rows, {c: _MEANINGS.get(c) or meaning(c, False) for c in columns})


def _answers(answers: Sequence[CodedAnswer], people: Sequence[int], runs: Sequence[Run]) -> Sheet:
    codes = list(dict.fromkeys(code for run in runs for code in run.codes))
    places = {run.number: place for place, run in enumerate(runs, 1)}
    rows: list[list[Cell]] = [
        [
            *(number, a.participant and f"P{person + 1:04}", a.wave, a.picture),
            *count_words([a.text]),
            *(
                " ".join(flag for flag in a.flags if flag in _FLAGS),
                places.get(a.run or 0),
                a.guess,
            ),
            *map(a.probabilities.get, codes),
        ]
        for number, (a, person) in enumerate(zip(answers, people, strict=True), 1)
    ]
    columns = [*_NAMING, "words", "nicht", "flag", "run", "model_code"]
    return _sheet([*columns, *(f"p_{code}" for code in codes)], rows)


def _variables(store: Store, answers: Sequence[CodedAnswer], kept: Sequence[Variable]) -> Sheet:
    everyone = store.answers()
    found = [
        dict(zip((a.number for a in everyone), values(v, everyone), strict=True)) for v in kept
    ]
    rows: list[list[Cell]] = [
        [number, *(v.typed(own[a.number]) for v, own in zip(kept, found, strict=True))]
        for number, a in enumerate(answers, 1)
    ]
    labels = {"answer_id": "the answer's id", **{v.name: v.label or v.name for v in kept}}
    return Sheet(list(labels), rows, labels, variables={v.name: v for v in kept})


def _codings(store: Store, ids: dict[int, int]) -> Sheet:
    drawn = min((sample.after for sample in store.samples() if sample.is_random), default=0)
    names: dict[str, str] = {UNNAMED: UNNAMED}
    rows: list[list[Cell]] = [
        [
            *(ids[c.answer], names.setdefault(c.coder, f"coder {len(names)}"), c.kind, c.code),
            *(c.sight, int(c.number <= drawn)),
        ]
        for c in store.log.unretracted()
        if c.code and c.answer in ids
    ]
    return _sheet(["id", "coder", "action", "given_code", "sight", "before_draw"], rows)


def _samples(store: Store, ids: dict[int, int]) -> Sheet:
    rows: list[list[Cell]] = []
    for sample in store.samples():
        places = {n: place for place, n in enumerate(filter(ids.get, sample.chances), 1)}
        listed = sample.frame if sample.is_random else places
        rows += (
            [sample.number, sample.design, new, places.get(n), sample.chances.get(n)]
            for n, new in ids.items()
            if n in listed
        )
    return _sheet(["sample", "design", "id", "position", "chance"], rows)


def write_tables(
    folder: Path,
    store: Store,
    answers: Sequence[CodedAnswer],
    people: Sequence[int],
    kept: Sequence[Variable],
) -> dict[str, Sheet]:
    """`answers` are those that count, and `people` the new number of each one's writer."""
    order = sorted(range(len(answers)), key=people.__getitem__)
    answers, people = [answers[row] for row in order], [people[row] for row in order]
    ids = {answer.number: new for new, answer in enumerate(answers, 1)}
    runs, contents = store.current_runs(), store.contents
    sheets = {
        "answers.csv": _answers(answers, people, runs),
        "variables.csv": _variables(store, answers, kept),
        "codings.csv": _codings(store, ids),
        "samples.csv": _samples(store, ids),
    }
    for name, sheet in sheets.items():
        write_table(folder / name, sheet)
    described = [
        asdict(replace(run, name="", number=0)) | {"training_data": run.training_data.stored()}
        for run in runs
    ]
    manifest: dict[str, Any] = {name: getattr(contents, name) for name in (*_HAS, "waves")}
    manifest["variables"] = [{name: getattr(v, name) for name in _OF_VARIABLE} for v in kept]
    write_json(folder / MANIFEST, manifest | {"runs": described})
    return sheets


def is_shared_folder(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return [{unguard(k): unguard(v) for k, v in row.items()} for row in csv.DictReader(stream)]


def _read_answers(store: Store, folder: Path, runs: list[Run]) -> None:
    """A text of as many words stands in for each answer."""
    numbers = [store.start_run(run) for run in runs]
    kept = {row.pop("answer_id"): row for row in _rows(folder / "variables.csv")}
    answers, predictions = [], []
    for row in _rows(folder / "answers.csv"):
        number, words, nicht = (int(row[name]) for name in ("id", "words", "nicht"))
        text = " ".join(["#", *["nicht"] * nicht, *["wort"] * (words - nicht)])
        cells = json.dumps({name: cell for name, cell in kept[row["id"]].items() if cell})
        place = int(row["run"] or 0) - 1
        run = numbers[place] if row["model_code"] else None
        names = (row[name] for name in _NAMING)
        answers.append(
            StoredAnswer._make((number, *names, text, "" if run else row["flag"], cells, run))
        )
        if run:
            shares = [float(cell) for code in runs[place].codes if (cell := row[f"p_{code}"])]
            predictions.append(
                StoredPrediction(
                    run, number, row["model_code"], None, "", row["flag"], pack(shares)
                )
            )
    store.add_answers(answers)
    store.add_predictions(predictions)


def _read_codes(store: Store, folder: Path) -> None:
    start, codings = datetime(2000, 1, 1, tzinfo=UTC), defaultdict(list)
    for place, row in enumerate(_rows(folder / "codings.csv")):
        # What she saw while coding is not what she saw while deciding.
        coder = row["coder"] + " deciding" * (row["action"] == "adjudication")
        coding = Coding(int(row["id"]), coder, row["given_code"], cast(Any, row["action"]))
        time = stamp(start + timedelta(seconds=place))
        codings[row["before_draw"]].append(
            coding._replace(time=time, sight=cast(Any, row["sight"]))
        )
    store.log.add(codings["1"])
    samples = defaultdict(list)
    for row in _rows(folder / "samples.csv"):
        samples[row["sample"], row["design"]].append(row)
    for (_, design), rows in samples.items():
        drawn = sorted((row for row in rows if row["position"]), key=lambda r: int(r["position"]))
        chances = {int(row["id"]): float(row["chance"]) for row in drawn}
        frame = frozenset(int(row["id"]) for row in rows)
        store.add_sample(Sample(cast(Any, design), chances, frame))
    store.log.add(codings["0"])


def read_folder(folder: Path) -> Store:
    """As a temporary study."""
    store = Store(Database(), folder)
    manifest = read_json(folder / MANIFEST, fix=Message("Download the folder again."))
    try:
        runs = [
            replace(run, codes=tuple(run.codes), kinds=tuple(run.kinds))
            for stored in manifest.pop("runs")
            for run in [
                Run(**stored | {"training_data": Message.restored(stored["training_data"])})
            ]
        ]
        declared = ("kind", "reference", "missing", "decimal")
        manifest["variables"] = [Variable(**v, declared=declared) for v in manifest["variables"]]
        store.describe(Contents(**manifest, has_ids=True, own_wave_order=True, answered=0))
        _read_answers(store, folder, runs)
        _read_codes(store, folder)
    except (KeyError, ValueError, TypeError, IndexError) as error:
        raise OmtError(
            "{folder} is damaged ({cause}).",
            "Download the folder again.",
            folder=folder,
            cause=first_line(error),
        ) from error
    facts.renew(store)
    for variable in store.contents.variables:  # the authors have said that all are values
        declare(store, variable.name, missing=())
    return store
