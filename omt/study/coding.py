"""Run a model over a study's answers, saving as it goes."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from threading import Event

import numpy as np

from omt.engines.coder import Coder, clean_text
from omt.engines.training_texts import TrainingTexts
from omt.errors import OmtError
from omt.study.records import SEEN, Run
from omt.study.store import Store, StoredPrediction

logger = logging.getLogger(__name__)

Progress = Callable[[int, int], None]  # is told how many answers are done, and of how many

# Distinct texts between two saves. The larger is for a quick engine, or a large study.
CHUNK, LARGE_CHUNK = 1024, 4096
_FIRST_CHUNK, _PROMPT_SECONDS = 64, 1.5
_DIGITS = 5  # as in the answer table, so that both give the same scores


def _run_of(coder: Coder, learnt: TrainingTexts) -> Run:
    return Run(
        model=f"sha256:{coder.about.hash}",
        training_data=coder.about.training_data,
        codes=tuple(coder.codes),
        variant=coder.variant,
        notice=coder.about.notice,
        note=coder.choice.note,
        location=str(coder.about.folder.resolve()) if coder.about.folder else "",
        facts={
            "provenance": coder.about.provenance,
            "metrics": coder.about.metrics,
            "overlap_checked": bool(learnt),
        },
    )


def _predict(
    coder: Coder, learnt: TrainingTexts, run: int, answers: list[tuple[int, str]]
) -> list[StoredPrediction]:
    cleaned = [clean_text(text) for _, text in answers]
    found: dict[str, tuple[str, float, str, str, bytearray]] = {}
    for texts, probabilities, ranks, flags in coder.verdicts(cleaned):
        shares = probabilities.round(_DIGITS).astype("<f8")
        codes, runners_up = np.array(coder.codes, object)[ranks.T]
        confidences = shares[np.arange(len(shares)), ranks[:, 0]].tolist()
        if learnt:
            flags = [(*f, SEEN) if t in learnt else f for t, f in zip(texts, flags, strict=True)]
        # sqlite3 binds a bytearray faster than it does bytes.
        columns = codes, confidences, runners_up, map(" ".join, flags), map(bytearray, shares)
        found.update(zip(texts, zip(*columns, strict=True), strict=True))
    return [
        StoredPrediction(run, number, *found[text])
        for (number, _), text in zip(answers, cleaned, strict=True)
        if text
    ]


def _chunks(pending: list[str], is_quick: bool, promptly: bool) -> Iterator[list[str]]:
    """Fixed sizes give the same last digits in every run. Others let a cancel act in seconds."""
    largest = LARGE_CHUNK if is_quick or len(pending) > 32 * CHUNK else CHUNK
    start, size = 0, min(largest, _FIRST_CHUNK) if promptly else largest
    while start < len(pending):
        began = time.monotonic()
        yield pending[start : start + size]
        start += size
        if time.monotonic() - began < _PROMPT_SECONDS:
            size = min(largest, 2 * size)


def code_answers(
    store: Store, coder: Coder, progress: Progress | None = None, cancel: Event | None = None
) -> None:
    """Code what this model has not coded yet. An earlier model's codes count until it is done."""
    if not store.contents.has_texts:
        raise OmtError(f"{store.name} has no column 'text', so there is nothing to code.")
    learnt = TrainingTexts.read(coder.about.folder)
    run = store.start_run(_run_of(coder, learnt))
    store.adopt_run(run, everywhere=False)
    pending, done = store.pending(run), store.predicted(run)
    total = done + sum(numbers.count(",") + 1 for numbers in pending)
    if done and pending:
        logger.info("Resuming: this model has coded %d of the %d answers before.", done, total)
    report = progress or (lambda done, total: None)
    report(done, total)
    for chunk in _chunks(pending, coder.engine.is_quick, promptly=cancel is not None):
        if cancel and cancel.is_set():
            return
        answers = store.texts(",".join(chunk))
        store.add_predictions(_predict(coder, learnt, run, answers))
        done += len(answers)
        report(done, total)
    store.adopt_run(run, everywhere=True)


def try_on(store: Store, coder: Coder, numbers: Sequence[int]) -> int:
    """Code some answers in a run whose codes do not count. Returns the run's number."""
    if not store.contents.has_texts:
        raise OmtError(f"{store.name} has no column 'text', so there is nothing to code.")
    learnt = TrainingTexts.read(coder.about.folder)
    run = store.start_run(_run_of(coder, learnt))
    answers = store.texts(",".join(map(str, numbers)))
    store.add_predictions(_predict(coder, learnt, run, answers))
    return run
