"""Print the speed ratios of docs/speed.md. Run it on a quiet machine, on the CPU."""

import argparse
import os
import random

import coding_speed
import long_tables
import machine
import training_speed
from omt.data.corpora import load_corpus

PARTS = ("coding", "training", "tables")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="runs/demo")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=PARTS, action="append")
    arguments = parser.parse_args()
    os.environ.update(CUDA_VISIBLE_DEVICES="", **machine.QUIET)
    corpus, generator = load_corpus("starter"), random.Random(0)
    unseen = sorted({row.text for row in corpus.rows if row.split != "train"})
    texts, rate = generator.sample(unseen, 315), machine.matmul_rate()
    print(f"{machine.describe()}; fp32 matmul {rate / 1e9:.0f} GFLOP/s")
    print(f"Medians of {arguments.repeats} runs, without the time to load a model", flush=True)
    parts = arguments.only or PARTS
    if "coding" in parts:
        print(coding_speed.run(arguments.model, texts, arguments.repeats, rate), flush=True)
    if "training" in parts:
        rows = random.Random(0).sample(corpus.part("train"), 112)
        print(training_speed.run(rows, arguments.repeats), flush=True)
    if "tables" in parts:
        print(long_tables.run(arguments.model, texts, arguments.repeats))


if __name__ == "__main__":
    main()
