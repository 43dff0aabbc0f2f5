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

from omt.errors import OmtError
from omt.jobs import models, studies, training
from omt.messages import Message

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
    message: Message


Report = Callable[[Phase, int, int], None]


def _code(task: Task, report: Report) -> Finished:
    with studies.open_study(task.study) as study:  # it can be cancelled, so it saves often
        studies.code(
            study, models.open_model(task.model), partial(report, "coding"), threading.Event()
        )
    return _download(task, report) if task.model in models.READY else Finished()


def _download(task: Task, report: Report) -> Finished:
    return Finished(models.fetch(task.model))


def _improve(task: Task, report: Report) -> Finished:
    with studies.open_study(task.study) as study:
        training.improve(study, task.model, Path(task.output), partial(report, "training"))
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
        outbox.send(Failed(error.message))
