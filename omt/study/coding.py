"""Run a model over a study's answers, saving as it goes."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from threading import Event

from omt.errors import OmtError
from omt.files.memory import remember
from omt.inference.coder import Coder
from omt.messages import Message
from omt.study.records import SEEN, Run
from omt.study.store import Store, StoredPrediction, pack

logger = logging.getLogger(__name__)

Progress = Callable[[int, int], None]  # is told how many answers are done, and of how many

CHUNK = 1024  # distinct texts between two saves
_FIRST_CHUNK, _PROMPT_SECONDS = 64, 1.5
_DIGITS = 5  # as in the answer table, so that both give the same scores


def _name(folder: Path) -> str:
    """The Hub's id, if the folder is in its cache."""
    parts = folder.resolve().parts
    repository = next((part for part in parts if part.startswith("models--")), "")
    return repository.removeprefix("models--").replace("--", "/") or parts[-1]


def _start_run(store: Store, coder: Coder) -> int:
    if not store.contents.has_texts:
        raise OmtError(
            "{study} has no column 'text', so there is nothing to code.", study=store.name
        )
    about = coder.about
    run = Run(
        model=f"sha256:{about.hash}",
        training_data=about.training_data,
        codes=tuple(coder.codes),
        kinds=about.kinds,
        variant=coder.variant,
        notice=about.notice,
        favours_rare=coder.choice.favours_rare,
        name=_name(about.folder) if about.folder else "",
        overlap_checked=bool(about.training_texts),
    )
    if about.folder:
        remember(run.model, str(about.folder.resolve()))
    return store.start_run(run)


def _predictions(
    coder: Coder, run: int, numbers: Mapping[str, Sequence[int]]
) -> Iterator[StoredPrediction]:
    """`numbers` has the answers with each text."""
    for text, found in zip(numbers, coder.predict(numbers, any_language=True), strict=True):
        if not found.code:
            continue
        shares = {code: round(share, _DIGITS) for code, share in found.probabilities.items()}
        flags = (*found.flags, SEEN) if text in coder.about.training_texts else found.flags
        own = found.code, shares[found.code], found.runner_up, " ".join(flags)
        for number in numbers[text]:
            yield StoredPrediction(run, number, *own, pack(list(shares.values())))


def _chunks(pending: list[str], promptly: bool) -> Iterator[list[str]]:
    """Fixed sizes give the same last digits in every run. Others let a cancel act in seconds."""
    start, size = 0, min(CHUNK, _FIRST_CHUNK) if promptly else CHUNK
    while start < len(pending):
        began = time.monotonic()
        yield pending[start : start + size]
        start += size
        if time.monotonic() - began < _PROMPT_SECONDS:
            size = min(CHUNK, 2 * size)


def code_answers(
    store: Store, coder: Coder, progress: Progress | None = None, cancel: Event | None = None
) -> None:
    """Code what this model has not coded yet. An earlier model's codes count until it is done."""
    run = _start_run(store, coder)
    store.adopt_run(run, everywhere=False)
    pending, done = store.pending(run), store.predicted(run)
    total = done + sum(map(len, pending.values()))
    if done and pending:
        logger.info(
            Message(
                "Resuming: this model has coded {done} of the {total} answers before.",
                done=done,
                total=total,
            )
        )
    report = progress or (lambda done, total: None)
    report(done, total)
    for chunk in _chunks(list(pending), promptly=cancel is not None):
        if cancel and cancel.is_set():
            return
        numbers = {text: pending[text] for text in chunk}
        store.add_predictions(list(_predictions(coder, run, numbers)))
        done += sum(map(len, numbers.values()))
        report(done, total)
    store.adopt_run(run, everywhere=True)


def try_on(store: Store, coder: Coder, numbers: Sequence[int]) -> int:
    """Code some answers in a run whose codes do not count. Returns the run's number."""
    run, wanted = _start_run(store, coder), set(numbers)
    pending = {text: own for text, own in store.pending(run).items() if wanted.intersection(own)}
    store.add_predictions(list(_predictions(coder, run, pending)))
    return run
