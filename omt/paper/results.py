"""A comparison's tables and plots."""

from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import numpy as np

from omt.files import write_text
from omt.files.plots import figure
from omt.files.tables import Sheet, write_table
from omt.metrics.display import markdown_table
from omt.metrics.omt_metric.scores import Scorer
from omt.metrics.resampling import bootstrap_intervals, paired_bootstrap, resampling_units, wilcoxon
from omt.paper.catalogue import BASELINE
from omt.paper.comparison import Comparison
from omt.paper.paper_figures import PAPER_F1

_SPREAD = ("macro_f1", "macro_precision", "macro_recall")
_MEANS = ("weighted_f1", "macro_f1_all_labels", "accuracy", "motive_macro_f1", "level_macro_f1")
_COLUMNS = (
    "system",
    *(name + end for name in _SPREAD for end in ("", "_sd")),
    *("macro_f1_low", "macro_f1_high", *_MEANS, "p_value", "paper_f1", "uses", "not_run"),
)


def _measure(comparison: Comparison) -> list[dict[str, Any]]:
    truth = [[row.label for row in fold.test] for fold in comparison.folds]
    scorers = {
        name: list(map(Scorer, codes, truth)) for name, codes in comparison.predictions.items()
    }
    units, _ = resampling_units([row.group for row in comparison.folds[0].test])
    rows = []
    for system in comparison.systems:
        row: dict[str, Any] = dict.fromkeys(_COLUMNS)
        row |= {"system": system.name, "uses": comparison.options.describe(system)}
        row["not_run"] = comparison.failures.get(system.name)
        if comparison.corpus.kind == "germeval":
            row["paper_f1"] = PAPER_F1.get((system.name, comparison.protocol))
        rows.append(row)
        if not (own := scorers.get(system.name)):
            continue
        summaries = [scorer.summary() for scorer in own]
        for name in (*_SPREAD, *_MEANS):
            if values := [value for summary in summaries if (value := summary[name]) is not None]:
                row[name] = fmean(values)
                if name in _SPREAD and values[1:]:
                    row[f"{name}_sd"] = stdev(values)
        base = scorers.get(BASELINE) if system.name != BASELINE else None
        if len(own) == 1:
            interval = bootstrap_intervals(own[0].main.summary, units)["macro_f1"]
            row["macro_f1_low"], row["macro_f1_high"] = interval
            if base:
                row["p_value"] = paired_bootstrap(own[0].main.summary, base[0].main.summary, units)
        elif base:
            by_fold = ([s.summary()["macro_f1"] or 0 for s in side] for side in (own, base))
            row["p_value"] = wilcoxon(*by_fold)
    return rows


def _markdown(comparison: Comparison, rows: list[dict[str, Any]]) -> str:
    def shown(row: dict[str, Any], name: str) -> str:
        if row[f"{name}_sd"] is not None:
            return f"{row[name]:.3f} ± {row[f'{name}_sd']:.3f}"
        ends = f" ({row['macro_f1_low']:.2f}-{row['macro_f1_high']:.2f})"
        return f"{row[name]:.3f}" + (ends if name == "macro_f1" else "")

    paper = ["paper_f1"] if any(row["paper_f1"] for row in rows) else []
    table = markdown_table(
        [
            "system",
            "macro F1",
            "precision",
            "recall",
            "weighted F1",
            "p",
            *["paper's F1"] * len(paper),
            "uses",
        ],
        [
            [row["system"], *(shown(row, name) for name in _SPREAD)]
            + [row[name] for name in ("weighted_f1", "p_value", *paper, "uses")]
            for row in rows
            if not row["not_run"]
        ],
    )
    if len(comparison.folds) > 1:
        method = f"{comparison.protocol} cross-validation: mean ± sd. p: one-sided Wilcoxon test"
    else:
        test = comparison.folds[0].test
        method = (
            f"The {comparison.protocol} split ({len(test)} rows), with 95% intervals from "
            f"resampling {resampling_units([row.group for row in test])[1]}. "
            "p: one-sided paired bootstrap"
        )
    intro = (
        f"Data: {comparison.corpus.description}. Seed {comparison.options.seed}.\n"
        f"{method} against {BASELINE}, not corrected for multiple tests."
    )
    failed = "".join(f"\n- {name} did not run: {why}" for name, why in comparison.failures.items())
    return f"{intro}\n\n{table}\n{failed}".rstrip() + "\n"


def _plot_scores(path: Path, rows: list[dict[str, Any]]) -> None:
    rows = sorted((row for row in rows if not row["not_run"]), key=lambda row: row["macro_f1"])
    with figure(path, 8, 1 + 0.28 * len(rows)) as (axes,):
        for place, row in enumerate(rows):
            value, sd = row["macro_f1"], row["macro_f1_sd"]
            ends = (
                (row["macro_f1_low"], row["macro_f1_high"])
                if sd is None
                else (value - sd, value + sd)
            )
            colour = "C1" if row["system"] == BASELINE else "C0"
            axes.plot(ends, (place, place), colour, [value], [place], colour + "o")
        axes.set_yticks(range(len(rows)), [row["system"] for row in rows])
        axes.set_xlabel("macro F1, with its 95% interval (one split) or sd (folds)")


def _write_confusions(output: Path, comparison: Comparison) -> None:
    """Figures 4 and 5: the baseline above each system, summed over folds."""
    truth = [row.label for fold in comparison.folds for row in fold.test]
    scorers = {
        name: Scorer([code for fold in codes for code in fold], truth)
        for name, codes in comparison.predictions.items()
    }
    counts: list[tuple[Any, ...]] = []
    for name, scorer in scorers.items():
        names = [shown for shown in dict.fromkeys((BASELINE, name)) if shown in scorers]
        for aspect in sorted(scorer.aspects.keys() - {"code"}):
            path = output / "plots" / f"confusion-{aspect}-{name}.png"
            with figure(path, 5, 4 * len(names), rows=len(names)) as panels:
                for axes, shown in zip(panels, names, strict=True):
                    confusion = scorers[shown].aspects[aspect]
                    matrix, labels = confusion.matrix(), confusion.labels
                    shares = matrix / np.maximum(matrix.sum(1, keepdims=True), 1)
                    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
                    for (down, across), count in np.ndenumerate(matrix.astype(int)):
                        colour = "white" if shares[down, across] > 0.5 else "black"
                        axes.text(across, down, count, ha="center", va="center", color=colour)
                        if shown == name:
                            counts.append((name, aspect, labels[down], labels[across], int(count)))
                    axes.set_xticks(range(len(labels)), labels)
                    axes.set_yticks(range(len(labels)), labels)
                    axes.set(title=shown, xlabel=f"predicted {aspect}", ylabel=f"true {aspect}")
    write_table(
        output / "confusions.csv", Sheet(("system", "aspect", "true", "predicted", "count"), counts)
    )


def write_results(comparison: Comparison, output: Path) -> str:
    """Write results.csv, results.md, confusions.csv and plots/, and return the Markdown."""
    rows = _measure(comparison)
    write_table(output / "results.csv", Sheet(_COLUMNS, [list(row.values()) for row in rows]))
    text = _markdown(comparison, rows)
    write_text(output / "results.md", text)
    if comparison.predictions:
        _plot_scores(output / "plots" / "macro-f1.png", rows)
        _write_confusions(output, comparison)
    return text
