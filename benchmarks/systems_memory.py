"""Peak memory of the SVM and of one autoencoder epoch, on an invented corpus of GermEval's size."""

import string
import tempfile
from pathlib import Path

import numpy as np

from machine import describe, own_process, peak_gigabytes
from omt.corpus import Row
from omt.paper.catalogue import SYSTEMS
from omt.paper.options import Options
from omt.scheme import CODES

ROWS, VOCABULARY = 209_000, 70_000


def invented_rows() -> list[Row]:
    """Zipf-distributed made-up words, 20 to an answer. One word hints at the code."""
    generator = np.random.default_rng(0)
    letters = generator.choice(list(string.ascii_lowercase), (VOCABULARY, 7))
    words = np.array(["".join(word) for word in letters], dtype=object)
    weights = 1 / np.arange(3, VOCABULARY + 3) ** 1.15
    lengths = np.clip(generator.gamma(2.8, 7.2, ROWS).round().astype(int), 1, 99)
    drawn = generator.choice(VOCABULARY, lengths.sum(), p=weights / weights.sum())
    return [
        Row(str(number), " ".join(words[row]), CODES[row.min() % len(CODES)])
        for number, row in enumerate(np.split(drawn, lengths.cumsum()[:-1]))
    ]


def measure(name: str) -> str:
    from omt.paper.workbench import Workbench

    rows = invented_rows()
    if SYSTEMS[name].separate:  # the level's network is a second one of the same size
        rows = [row._replace(label=row.label[0]) for row in rows]
    with tempfile.TemporaryDirectory() as work:
        Workbench(rows, rows[:2000], Path(work), Options(settings={"epochs": 1})).fit(SYSTEMS[name])
    peak, words = peak_gigabytes(), len({word for row in rows for word in row.text.split()})
    return f"{name}: {peak:.2f} GB at most, on {len(rows):,} rows with {words:,} different words"


if __name__ == "__main__":
    print(describe())
    for system in ("svm", "sae-word-1-3"):
        with own_process() as pool:
            print(pool.submit(measure, system).result(), flush=True)
