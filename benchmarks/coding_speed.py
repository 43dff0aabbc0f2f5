"""Speed and accuracy of each way to code, on the starter corpus's test split."""

import random
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from contenders import Coded, Contender, omt_code, sorted_loop, stock_pipeline
from machine import own_process, peak_gigabytes
from omt.corpus import Row
from omt.files.plots import figure
from omt.metrics.display import markdown_table
from omt.scheme import fits

EXACT = "omt code"


class Entry(NamedTuple):
    make: Callable[..., Contender]
    arguments: tuple[object, ...]
    is_slow: bool = True  # and so timed on a sample


class Timing(NamedTuple):
    rate: float  # answers a second
    peak: float
    coded: Coded


class Result(NamedTuple):
    rate: float
    peak: float
    right: float  # the share of codes that fit the label
    same: float  # the share of codes that are those of EXACT
    difference: float  # the largest, from a probability of EXACT


@cache
def _loaded(entry: Entry) -> Contender:
    contender = entry.make(*entry.arguments)
    contender([f"Sie wärmt den Rechner auf, zum {count}. Mal." for count in range(8)])
    return contender


def _timed(entry: Entry, texts: list[str]) -> Timing:
    contender = _loaded(entry)
    start = time.perf_counter()
    coded = contender(texts)
    return Timing(len(texts) / (time.perf_counter() - start), peak_gigabytes(), coded)


def _best_batches(twin: str, device: str, texts: list[str]) -> tuple[int, int]:
    """For the pipeline and for the sorted loop."""

    def best(make: Callable[..., Contender], sizes: tuple[int, ...], some: list[str]) -> int:
        timings = {n: pool.submit(_timed, Entry(make, (twin, device, n)), some) for n in sizes}
        return max(sizes, key=lambda size: timings[size].result().rate)

    with own_process() as pool:
        if device == "cpu":
            return best(stock_pipeline, (1, 4, 8), texts[:48]), best(sorted_loop, (8, 16), texts)
        return best(stock_pipeline, (32, 128, 512), texts), best(sorted_loop, (128, 512), texts)


def _entries(
    model: str, students: list[str], work: Path, device: str, sample: list[str]
) -> dict[str, Entry]:
    twin = str(work / "twin")
    batch, sorted_batch = _best_batches(twin, device, sample)
    entries = {
        f"stock pipeline, batch {batch}": Entry(stock_pipeline, (twin, device, batch)),
        f"sorted loop, batch {sorted_batch}": Entry(sorted_loop, (twin, device, sorted_batch)),
        EXACT: Entry(omt_code, (model, device)),
        f"{EXACT} --fast": Entry(omt_code, (model, device, True)),
    }
    for student in students:
        entries[Path(student).name] = Entry(omt_code, (student, device))
        entries[f"{Path(student).name} --fast"] = Entry(omt_code, (student, device, True), False)
    entries["svm-char"] = Entry(omt_code, (str(work / "svm"), "cpu"), False)
    return entries


def _result(timings: list[Timing], coded: Coded, exact: Coded, rows: list[Row]) -> Result:
    """`coded` may cover only the first rows. The stock model's accuracy is then that of EXACT."""
    pairs = list(zip(coded, exact, strict=False))
    scored = zip(coded if len(coded) == len(rows) else exact, rows, strict=True)
    return Result(
        rate=median(timing.rate for timing in timings),
        peak=timings[-1].peak,
        right=float(np.mean([fits(next(iter(own)), row.label) for own, row in scored])),
        same=float(np.mean([next(iter(own)) == next(iter(other)) for own, other in pairs])),
        difference=max(abs(own.get(c, 0) - other[c]) for own, other in pairs for c in other),
    )


def measure(
    model: str,
    students: list[str],
    work: Path,
    rows: list[Row],
    device: str,
    sample_size: int,
    repeats: int,
) -> dict[str, Result]:
    """`work` holds the model's stock twin and an SVM."""
    rows = random.Random(0).sample(rows, len(rows))
    texts = [row.text for row in rows]
    sample = texts[:sample_size]
    if device != "cpu":  # a GPU needs a whole study to get going
        sample = [*texts, *(f"{text} {number}" for number in range(11) for text in texts)]
    entries = _entries(model, students, work, device, sample)
    timings: dict[str, list[Timing]] = {name: [] for name in entries}
    with ExitStack() as stack:
        pools = {name: stack.enter_context(own_process()) for name in entries}
        for _ in range(repeats):  # in turns, so that a slow minute hits all alike
            for name, entry in entries.items():
                timed = sample if entry.is_slow or device != "cpu" else texts
                timings[name].append(pools[name].submit(_timed, entry, timed).result())
        coded = {name: own[0].coded[: len(texts)] for name, own in timings.items()}
        for name, entry in entries.items():
            if entry.make is omt_code and (rest := texts[len(coded[name]) :]):
                coded[name] += pools[name].submit(_timed, entry, rest).result().coded
    return {name: _result(timings[name], coded[name], coded[EXACT], rows) for name in entries}


def table(results: dict[str, Result]) -> str:
    stock, loop, *_ = results.values()
    columns = ("Path", "Answers/s", "Times pipeline", "Times sorted loop", "12,000 answers")
    rows = [
        (
            name,
            f"{result.rate:,.0f}" if result.rate >= 100 else f"{result.rate:.1f}",
            f"{result.rate / stock.rate:.2f}",
            f"{result.rate / loop.rate:.2f}",
            f"{12_000 / result.rate:.0f} s",
            f"{result.peak:.2f}",
            f"{result.right:.3f}",
            f"{result.same:.1%}",
            f"{result.difference:.0e}" if result.difference else "",
        )
        for name, result in results.items()
    ]
    return markdown_table((*columns, "Peak GB", "Right", "Same code", "Largest difference"), rows)


def plot(results: dict[str, Result], path: Path, machine: str) -> None:
    with figure(path, 8, 4) as (axes,):
        for (name, result), marker in zip(results.items(), cycle("os^vD<>Pp*X"), strict=False):
            axes.scatter(result.rate, result.right, 60, marker=marker, label=name)
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter("")
        axes.set_xlabel(f"Answers a second ({machine})")
        axes.set_ylabel("Share of right codes")
        axes.set_title("Starter corpus, test split: model-written answers, not OMT accuracy")
        axes.grid(alpha=0.3)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
