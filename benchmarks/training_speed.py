"""Training: the default recipe beside the paper's two stock models padded to 90 tokens."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import median
from typing import Any

from machine import own_process, peak_gigabytes
from omt.corpus import Row
from omt.metrics.display import markdown_table
from omt.scheme import LEVELS, MOTIVES
from omt.training.recipes import RECIPES, Recipe

BATCH_SIZE = 32
_GERMEVAL_ROWS = 167_000
_PAPER_BATCH_SIZE = 8


@contextmanager
def _step_clock() -> Iterator[dict[str, list[float]]]:
    """When each optimizer step began and ended, in whichever Trainer runs inside."""
    from torch.optim import optimizer

    times: dict[str, list[float]] = {"began": [], "ended": []}
    with (
        optimizer.register_optimizer_step_pre_hook(lambda *_: times["began"].append(time.time())),
        optimizer.register_optimizer_step_post_hook(lambda *_: times["ended"].append(time.time())),
        redirect_stdout(StringIO()),
        redirect_stderr(StringIO()),
    ):
        yield times


def _per_answer(times: dict[str, list[float]], batch_size: int) -> tuple[float, float]:
    """Seconds for an answer, in all and in the optimizer. The first step is a warm-up."""
    began, ended = times["began"], times["ended"]
    answers = (len(ended) - 1) * batch_size
    return (ended[-1] - ended[0]) / answers, (sum(ended[1:]) - sum(began[1:])) / answers


def _paper(rows: list[Row]) -> tuple[float, float, float]:
    from transformers import AutoModelForSequenceClassification as Classifier
    from transformers import AutoTokenizer, Trainer, TrainingArguments

    recipe, whole, in_optimizer = RECIPES["paper"], 0.0, 0.0
    tokenizer = AutoTokenizer.from_pretrained(recipe.encoder)
    padding: Any = {"padding": "max_length", "truncation": True, "max_length": recipe.max_length}
    for part, names in ((0, MOTIVES), (-1, LEVELS)):
        data: Any = [
            {**tokenizer(row.text, **padding), "labels": names.index(row.label[part])}
            for row in rows[: 3 * _PAPER_BATCH_SIZE]  # every padded step takes as long
        ]
        model = Classifier.from_pretrained(recipe.encoder, num_labels=len(names))
        with tempfile.TemporaryDirectory() as folder, _step_clock() as times:
            settings = TrainingArguments(folder, num_train_epochs=1, save_strategy="no")
            Trainer(model, settings, train_dataset=data).train()
        seconds = _per_answer(times, _PAPER_BATCH_SIZE)
        whole, in_optimizer = whole + seconds[0], in_optimizer + seconds[1]
    return whole, in_optimizer, peak_gigabytes()


def _ours(rows: list[Row], settings: dict[str, Any]) -> tuple[float, float, float]:
    from omt.training.fitting import fit

    # Random batches: grouping by length would hide the longest answers in the warm-up step.
    recipe = Recipe(epochs=1, batch_size=BATCH_SIZE, group_by_length=False).changed(settings)
    with tempfile.TemporaryDirectory() as folder, _step_clock() as times:
        fit(rows, rows[:2], recipe, Path(folder), 0)
    return *_per_answer(times, BATCH_SIZE), peak_gigabytes()


def run(rows: list[Row], repeats: int) -> str:
    contenders: dict[str, Any] = {
        "the paper's two models, padded to 90": (_paper, rows),
        "omt train, a third of the layers frozen": (_ours, rows, {"frozen_layers": 1 / 3}),
        "omt train, none frozen": (_ours, rows, {"frozen_layers": 0}),
    }
    runs: dict[str, list[Any]] = {}
    for name, call in contenders.items():
        with own_process() as pool:
            runs[name] = [pool.submit(*call).result() for _ in range(repeats)]
    medians = {
        name: list(map(median, zip(*results, strict=True))) for name, results in runs.items()
    }
    paper = next(iter(medians.values()))[0]
    table = [
        (
            name,
            f"{1 / whole:.2f}",
            f"{paper / whole:.1f}",
            f"{_GERMEVAL_ROWS * whole / 3600:.1f} h",
            f"{optimizer / whole:.0%}",
            f"{peak:.2f}",
        )
        for name, (whole, optimizer, peak) in medians.items()
    ]
    columns = ("Recipe", "Answers/s", "Times paper", "Epoch of 167,000", "Optimizer", "Peak GB")
    return markdown_table(columns, table)
