"""Write the tutorial's invented study into examples/coaching/.

The answers and their codes are model-written ones that the starter models were not trained on.
Two effects are planted: coaching raises achievement, and power goes with well-being the more a
person says that she wants it.
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd

from omt import Study
from omt.corpus.starter import starter_corpus
from omt.scheme import CODES

FOLDER = Path(__file__).parents[1] / "examples" / "coaching"
PEOPLE, EARLY, PICTURES = 110, 100, 8
SLIPS = 0.12  # the share of answers on which the second coder differs

generator = np.random.default_rng(42)
truth: dict[str, str] = {}  # each answer's code, by its id
pools = defaultdict(list)
for row in starter_corpus().rows:
    parts = re.fullmatch(r"(.{15,}?[.,]) (.{15,})", row.text)
    if row.split == "test" and parts and len(row.text) < 200:
        pools[row.label[0]].append((parts[1], parts[2], row.label))


def export(wave: str, power: np.ndarray) -> pd.DataFrame:
    rows = []
    for person in range(PEOPLE):
        row: dict[str, Any] = {"VP": 101 + person}
        if wave == "pre":
            row |= {"Gruppe": ("Coaching", "Kontrolle")[person % 2]}
            row |= {"Alter": generator.integers(19, 60)}
        coached = wave == "post" and not person % 2
        weights = np.array([0.3, 1, 0.8 + 1.2 * coached, 0.8 * np.exp(power[person]), 1])
        for picture in range(1, PICTURES + 1):
            pool = pools[str(generator.choice([*"0ALMF"], p=weights / weights.sum()))]
            first, second, code = pool[generator.integers(len(pool))]
            row |= {f"OM{picture:02}_01": first, f"OM{picture:02}_02": second}
            truth["_".join(map(str, (row["VP"], *["post"] * (wave == "post"), picture)))] = code
        rows.append(row)
    return pd.DataFrame(rows)


def questionnaire() -> pd.DataFrame:
    names = [(name.partition("_")[0], code[0] == "M") for name, code in truth.items()]
    power = pd.DataFrame(names).groupby(0)[1].sum().to_numpy()
    implicit, explicit = (power - power.mean()) / power.std(), generator.normal(size=PEOPLE)
    joy = 0.2 * explicit + 0.6 * implicit * explicit + 0.7 * generator.normal(size=PEOPLE)
    scales = {"explicit": 4 + explicit, "wellbeing": 4.5 + joy}
    table = pd.DataFrame({name: values.clip(1, 7).round(1) for name, values in scales.items()})
    table = table.astype(str).replace(r"\.", ",", regex=True)
    table.loc[[17, 58], "wellbeing"] = "-9"
    return pd.concat([pd.DataFrame({"VP": 101 + np.arange(PEOPLE)}), table], axis=1)[:-1]


def fill(study: Study, name: str, slips: float = 0, **options: Any) -> None:
    path = FOLDER / f"{name}.xlsx"
    study.review(path, coder=name.partition("_")[0], overwrite=True, **options)
    book = openpyxl.load_workbook(path)
    for cells in book["disputed" if "adjudicate" in options else "blind"].iter_rows(min_row=2):
        slipped = generator.random() < slips
        cells[2].value = str(generator.choice(CODES)) if slipped else truth[cells[0].value]
    book.save(path)
    study.apply(path)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    power = generator.normal(size=PEOPLE)
    late, post = export("pre", power), export("post", power)
    late.iloc[40, 9:] = ""  # a drop-out
    early = late[:EARLY].copy()
    early.loc[0, "OM01_01"] = re.sub(r"(\w)(\w)(\w\w)", r"\1\3\2", late["OM01_01"][0], count=1)
    tables = {"export": early, "export_late": late, "export_post": post}
    for name, table in (tables | {"questionnaire": questionnaire()}).items():
        table.to_csv(FOLDER / f"{name}.csv", sep=";", decimal=",", index=False)
    study = Study.read(FOLDER / "export.csv", keep=["Gruppe", "Alter"])
    fill(study, "anna", sample_people=40)
    fill(study, "ben", SLIPS, sample_people=40)
    fill(study, "cem", adjudicate=True)
    study.add(FOLDER / "export_late.csv").add(FOLDER / "export_post.csv", wave="post")
    study.exclude([104, 133], reason="failed the attention check").remove(120)
    fill(study, "anna_more", sample_people=60)


if __name__ == "__main__":
    main()
