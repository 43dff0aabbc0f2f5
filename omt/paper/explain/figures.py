"""Plots of the corpus analyses, each drawn from the table that is saved beside it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from omt.files.plots import figure
from omt.files.tables import Sheet
from omt.scheme import MOTIVE_NAMES, MOTIVES


def _bars(axes: Any, labels: Sequence[str], series: Mapping[str, Sequence[float]]) -> None:
    width = 0.8 / max(1, len(series))
    for number, (name, values) in enumerate(series.items()):
        axes.bar(np.arange(len(labels)) - 0.4 + (number + 0.5) * width, values, width, label=name)
    axes.set_xticks(range(len(labels)), labels)
    if series:
        axes.legend(frameon=False)


def plot_terms(path: Path, sheet: Sheet) -> None:
    rows: list[Any] = list(sheet.rows)
    series: dict[str, list[float]] = {}
    for _, motive, _, frequency in rows:
        series.setdefault(MOTIVE_NAMES[motive], []).append(100 * frequency)
    with figure(path, 11, 4) as (axes,):
        _bars(axes, list(dict.fromkeys(row[0] for row in rows)), series)
        axes.tick_params("x", rotation=60)
        axes.set(
            title="Most attended terms that the motives share", ylabel="% of the motive's words"
        )


def plot_classes(path: Path, sheet: Sheet) -> None:
    classes, *columns = zip(*sheet.rows, strict=True)
    names = [name.replace("_", " ") for name in sheet.columns[1:]]
    with figure(path, 8, 3.6) as (axes,):
        _bars(axes, classes, dict(zip(names, columns, strict=True)))
        axes.set(title="Share of tokens and of attention, by class of token", ylabel="share")


def _draw_side(axes: Any, rows: Sequence[Any], direction: int) -> None:
    branches = [row for row in rows if not row[4]]
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
    style = {"ha": "center", "va": "center", "bbox": box}
    for number, (*_, near, _, count) in enumerate(branches):
        height = (len(branches) - 1) / 2 - number
        width = 0.5 + 3 * count / branches[0][5]
        axes.plot((0, direction), (0, height), color="C0", linewidth=width, alpha=0.6)
        axes.text(direction, height, f"{near[:16]} {count}", **style)
        leaves = [row for row in rows if row[4] and row[3] == near]
        for place, (*_, far, far_count) in enumerate(leaves):
            end = height + 0.44 * ((len(leaves) - 1) / 2 - place)
            axes.plot((direction, 2 * direction), (height, end), color="0.7", linewidth=0.7)
            axes.text(2 * direction, end, f"{far[:16]} {far_count}", fontsize=8, **style)


def plot_tree(path: Path, word: str, sheet: Sheet) -> None:
    with figure(path, 12, 7, rows=2, columns=2) as panels:
        for axes, motive in zip(panels, MOTIVES[1:], strict=True):
            for side, direction in (("before", -1), ("after", 1)):
                rows = [row for row in sheet.rows if (row[1], row[2]) == (motive, side)]
                _draw_side(axes, rows, direction)
            axes.text(
                0, 0, word, ha="center", va="center", weight="bold", bbox={"facecolor": "white"}
            )
            axes.set(title=f"{motive}: {MOTIVE_NAMES[motive]}", xlim=(-2.5, 2.5), ylim=(-2.6, 2.6))
            axes.axis("off")
