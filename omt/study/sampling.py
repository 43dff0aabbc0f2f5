"""Draw answers for humans to code, each with its chance of inclusion."""

import hashlib
from collections.abc import Iterable, Iterator

from omt.errors import OmtError
from omt.study.matching import text_key
from omt.study.records import UNLEARNT, CodedAnswer, Design, Sample
from omt.study.store import Store

DOUBTFUL_BELOW = 0.5
_DOUBTFUL_FLAGS = {"truncated", UNLEARNT, "unfamiliar"}


def population(store: Store) -> Iterator[CodedAnswer]:
    """What samples are drawn from: every answer given, doubtful and reviewed ones too."""
    return (answer for answer in store.answers() if answer.is_given)


def usual_size(store: Store) -> int:
    return min(200, max(1, store.size // 5))


def _lot(seed: int, unit: object) -> bytes:
    """A unit's place in the draw, which does not depend on the order of the rows."""
    return hashlib.sha256(f"{seed} {unit}".encode()).digest()[:8]


def _draw(store: Store, design: Design, size: int, seed: int) -> Sample:
    """A simple random sample of units. Rows that repeat an id and its text are one unit."""
    if size < 0:
        raise OmtError("A sample cannot have the size {size}.", size=size)
    lots = {}
    for answer in population(store):
        own = _lot(seed, (answer.id, text_key(answer.text)))
        lots[answer.number] = own, _lot(seed, answer.participant) if design == "people" else own
    if not lots:
        raise OmtError(
            "{study} has no answer to draw.", "Check the answer columns.", study=store.name
        )
    units = sorted({unit for _, unit in lots.values()})
    drawn = set(units[:size])
    members = [n for n in sorted(lots, key=lambda n: lots[n][0]) if lots[n][1] in drawn]
    chances = dict.fromkeys(members, min(1.0, size / len(units)))
    return _stored(store, Sample(design, chances, len(lots), store.size, seed))


def _stored(store: Store, sample: Sample) -> Sample:
    return store.add_sample(sample) if sample.chances else sample


def draw_answers(store: Store, size: int, seed: int) -> Sample:
    """With one seed, a larger sample holds the smaller one."""
    return _draw(store, "random", size, seed)


def draw_people(store: Store, people: int, seed: int) -> Sample:
    """All answers of some people, in every wave, as a person-level ICC or a correlation needs."""
    if not store.contents.has_participants:
        raise OmtError(
            "{study} has no column 'participant'.", "Sample answers instead.", study=store.name
        )
    return _draw(store, "people", people, seed)


def draw_doubtful(store: Store, below: float = DOUBTFUL_BELOW) -> Sample:
    """Every answer whose code the model is unsure of, least sure first."""
    doubtful = sorted(
        (answer.confidence or 0, answer.number)
        for answer in population(store)
        if (answer.model_code or UNLEARNT in answer.flags)
        and ((answer.confidence or 0) < below or _DOUBTFUL_FLAGS & set(answer.flags))
    )
    return choose(store, (number for _, number in doubtful), "doubtful")


def choose(store: Store, numbers: Iterable[int], design: Design = "chosen") -> Sample:
    """Answers picked on purpose. Each was certain to be included, and stands for itself alone."""
    size = sum(1 for _ in population(store))
    return _stored(store, Sample(design, dict.fromkeys(numbers, 1.0), size, store.size))
