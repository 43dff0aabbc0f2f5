"""A coded study whose true codes are known, with a model that finds too little power."""

import csv
from pathlib import Path

import numpy as np

from omt import Study
from omt.scheme import CODES, split_code
from omt.study import sampling
from omt.study.records import Coding


def write_table(path, people=60, pictures=15, waves=("",), seed=0, flag=lambda number: ""):
    """Writes what `omt code` would. Returns each answer's true code, by id.

    Power is commoner in the group 'treated', rises there in a second wave, and rises with age.
    """
    generator, truth, rows = np.random.default_rng(seed), {}, []
    is_power = np.array([code[0] == "M" for code in CODES])
    for person in range(people):
        group, age = ("control", "treated")[person % 2], int(generator.integers(18, 60))
        taste = np.exp(0.7 * generator.normal(size=5))[[0, *np.repeat([1, 2, 3, 4], 5)]]
        for later, wave in enumerate(waves):
            chances = taste * np.exp(is_power * (0.6 * (person % 2) * (1 + later) + age / 40 - 1))
            for picture in range(1, pictures + 1):
                true = generator.choice(len(CODES), p=chances / chances.sum())
                logits = 3 * (np.arange(len(CODES)) == true) + generator.normal(size=len(CODES))
                shares = np.exp(logits - 1.2 * is_power)
                shares = (shares / shares.sum()).round(5)
                code, name = CODES[shares.argmax()], f"p{person}_{wave}_{picture}"
                truth[name] = CODES[true]
                rows.append(
                    {
                        "id": name,
                        "participant": f"p{person}",
                        **({"wave": wave} if wave else {}),
                        "picture": picture,
                        "group": group,
                        "age": age,
                        "text": f"antwort nummer {len(rows)}",
                        **dict(zip(("motive", "level"), split_code(code), strict=True)),
                        "code": code,
                        "confidence": shares.max(),
                        "flag": flag(len(rows)),
                        "source": "model",
                        **{f"p_{c}": share for c, share in zip(CODES, shares, strict=True)},
                        "model": "sha256:0123",
                        "training_data": "simulated answers",
                    }
                )
    with Path(path).open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return truth


class Lab:
    """A study, and coders who know the truth."""

    def __init__(self, path, **options):
        self.truth = write_table(path, **options)
        self.study = Study.open(path)
        self.store = self.study.store
        self.ids = list(self.truth)

    def code(self, numbers, coder="anna", change=lambda code: code, sample=None, sight=""):
        origin = {"sample": sample.number if sample else None, "sight": sight}
        self.store.log.add(
            Coding(n, coder, change(self.truth[self.ids[n - 1]]), **origin) for n in numbers
        )

    def sample(self, size=200, seed=0, people=False, share=1.0, **options):
        drawn = (sampling.draw_people if people else sampling.draw_answers)(self.store, size, seed)
        self.code(list(drawn.chances)[: round(share * len(drawn.chances))], sample=drawn, **options)
        return drawn

    def rate(self, motive="M", where=lambda name: True):
        return np.mean([code[0] == motive for name, code in self.truth.items() if where(name)])
