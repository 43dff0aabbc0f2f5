"""What a job's process does, and what it reports."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal, NamedTuple

from omt.data.corpus import DEFAULT_SEED, Corpus
from omt.errors import OmtError
from omt.findings.improving import try_model
from omt.loading import find_model, load
from omt.scheme import aspects
from omt.study.corpus import study_corpus
from omt.training.recipes import RECIPES, Recipe
from omt.workflow import Study

Phase = Literal["coding", "training"]


@dataclass(frozen=True)
class Task:
    kind: Literal["code", "download", "improve"]
    study: str = ""
    model: str = ""  # to code with, to download, or to start from
    output: str = ""  # the model to write

    @property
    def subject(self) -> str:
        return self.study or self.output or self.model


class Progress(NamedTuple):
    phase: Phase
    done: int
    total: int


class Finished(NamedTuple):
    model: Path | None = None  # to choose from now on


class Failed(NamedTuple):
    message: str


Report = Callable[[Phase, int, int], None]


def _code(task: Task, report: Report) -> Finished:
    with Study.open(task.study) as study:  # work that can be cancelled is saved in small steps
        study.code(task.model, progress=partial(report, "coding"), cancel=threading.Event())
    return Finished()


def _download(task: Task, report: Report) -> Finished:
    return Finished(find_model(task.model))


def _train(task: Task, corpus: Corpus, recipe: Recipe, report: Report) -> Path:
    from omt.runs import train_model

    output, progress = Path(task.output), partial(report, "training")
    if not output.exists():  # it appears only when it is complete
        plan = recipe.changed({"encoder": task.model or None})
        train_model(corpus, output, plan, DEFAULT_SEED, overwrite=True, progress=progress)
    return output


def _improve(task: Task, report: Report) -> Finished:
    with Study.open(task.study) as study:
        corpus = study_corpus(study.store, human_only=True)
        is_partial = not all(aspects(row.label for row in corpus.rows))  # such as motives alone
        recipe = RECIPES["default"].changed({"own_codes": is_partial})
        try_model(study.store, load(_train(task, corpus, recipe, report)))
    return Finished()


_WORK = {"code": _code, "download": _download, "improve": _improve}


def _end_with_the_app() -> None:
    if app := multiprocessing.parent_process():
        app.join()
        os._exit(1)


def perform(task: Task, outbox: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the app, which ends this process
    threading.Thread(target=_end_with_the_app, daemon=True).start()
    try:
        outbox.send(_WORK[task.kind](task, lambda *told: outbox.send(Progress(*told))))
    except OmtError as error:
        outbox.send(Failed(str(error)))
