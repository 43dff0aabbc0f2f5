"""Long work, one piece at a time, each in a process of its own.

So the pages stay quick, and cancelling is ending that process. That loses nothing: coding saves as
it goes, and training keeps checkpoints. A job is a file until it ends, and so survives a restart.
The file of a training that was stopped is put aside, until that is resumed or discarded.
"""

import multiprocessing
import secrets
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from omt.app.tasks import Failed, Finished, Progress, Task, perform
from omt.errors import OmtError
from omt.files import read_json, write_json
from omt.messages import Message

State = Literal["waiting", "running", "cancelled", "failed", "finished"]

_PATIENCE = 0.2  # seconds between two looks at whether to stop


class Job:
    def __init__(
        self, task: Task, file: Path, turn: Path, choose_model: Callable[[Path], None]
    ) -> None:
        self.task, self.file, self.id = task, file, file.stem
        self.state: State = "waiting"
        self.progress: Progress | None = None
        self.error: Message | None = None  # None if the fault was not the user's to fix
        self._turn, self._choose_model = turn, choose_model
        self._first = self._latest = (0.0, 0)  # when the phase had how much done
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")

    @property
    def seconds_left(self) -> float | None:
        (start, first), (now, done) = self._first, self._latest
        if not self.progress or done <= first:
            return None
        return (self.progress.total - done) * (now - start) / (done - first)

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _supervise(self) -> None:
        turn = FileLock(self._turn)
        while not self._stopping.is_set():
            with suppress(Timeout), turn.acquire(timeout=_PATIENCE):
                # Another app on the same folder may have done it meanwhile.
                self.state = self._run() if self.file.exists() else "finished"
                return
        self.state = "cancelled"

    def _run(self) -> State:
        self.state = "running"
        context = multiprocessing.get_context("spawn")
        inbox, outbox = context.Pipe(duplex=False)
        process = context.Process(target=perform, args=(self.task, outbox), daemon=True)
        with inbox:
            with outbox:
                process.start()
            try:
                return self._follow(inbox)
            except (EOFError, OSError, OmtError):  # it was killed, say for want of memory
                return "failed"
            finally:
                process.kill()
                process.join()

    def _follow(self, inbox: Connection) -> State:
        while not self._stopping.is_set():
            match inbox.recv() if inbox.poll(_PATIENCE) else None:
                case Progress() as progress:
                    self._latest = (time.monotonic(), progress.done)
                    if not self.progress or self.progress.phase != progress.phase:
                        self._first = self._latest
                    self.progress = progress
                case Failed(message):
                    self.error = message
                    return "failed"
                case Finished(model):
                    if model:
                        self._choose_model(model)
                    self.file.unlink(missing_ok=True)
                    return "finished"
        return "cancelled"


def _stored_task(file: Path) -> Task:
    stored = read_json(file, fix=Message("Delete it, and start that work again."))
    if stored.get("kind") == "demo":  # release 0.1 trained what is now fetched
        return Task("download", model="starter")
    return Task(**stored)


class Jobs:
    def __init__(self, folder: Path, turn: Path, choose_model: Callable[[Path], None]) -> None:
        self._folder, self._turn, self._choose_model = folder, turn, choose_model
        self._aside = folder / "paused"
        self._jobs: dict[str, Job] = {}
        self._lock = threading.RLock()

    def all(self) -> list[Job]:
        return list(self._jobs.values())

    def announce(self) -> list[Job]:
        """All of them. Those that have finished are given this once, and then forgotten."""
        with self._lock:
            jobs = self.all()
            self._jobs = {job.id: job for job in jobs if job.state != "finished"}
        return jobs

    def find(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def is_busy(self, subject: Path | str) -> bool:
        """Whether work is under way on this study, or else on this model."""
        return any(job.is_active and job.task.subject == str(subject) for job in self.all())

    def _launch(self, task: Task, file: Path) -> None:
        self._jobs[file.stem] = Job(task, file, self._turn, self._choose_model)

    def start(self, task: Task) -> None:
        """Does nothing while other work on the same subject is under way."""
        with self._lock:
            if self.is_busy(task.subject):
                return
            for job in self.all():
                if not job.is_active and job.task.study == task.study:  # its notice is out of date
                    self.dismiss(job)
            if task.kind == "improve":
                self.discard(Path(task.study), but=task)
            file = self._folder / f"{secrets.token_hex(6)}.json"
            write_json(file, asdict(task))
            self._launch(task, file)

    def resume(self) -> None:
        """Take up what was under way when the app last stopped."""
        for file in sorted(self._folder.glob("*.json"), key=lambda file: file.stat().st_mtime):
            self._launch(_stored_task(file), file)

    def cancel(self, job: Job) -> None:
        job.stop()
        if job.task.kind == "improve" and job.file.exists():
            write_json(self._aside / job.file.name, asdict(job.task))
        job.file.unlink(missing_ok=True)

    def dismiss(self, job: Job) -> None:
        with self._lock:
            self.cancel(job)
            self._jobs.pop(job.id, None)

    def _paused(self, study: Path) -> dict[Path, Task]:
        tasks = {file: _stored_task(file) for file in self._aside.glob("*.json")}
        return {file: task for file, task in tasks.items() if task.study == str(study)}

    def paused(self, study: Path) -> Task | None:
        """The training on this study that can be resumed."""
        return next(iter(self._paused(study).values()), None)

    def discard(self, study: Path, but: Task | None = None) -> None:
        """Forget its paused training. The checkpoints go too, unless they are those of `but`."""
        with self._lock:
            for file, task in self._paused(study).items():
                self._jobs.pop(file.stem, None)
                if task != but:
                    shutil.rmtree(f"{task.output}.partial", ignore_errors=True)
                file.unlink()

    def dismiss_all(self, study: Path) -> None:
        for job in self.all():
            if job.task.study == str(study):
                self.dismiss(job)
        self.discard(study)

    def stop(self) -> None:
        """For now: `resume` takes them up again."""
        for job in self.all():
            job.stop()
