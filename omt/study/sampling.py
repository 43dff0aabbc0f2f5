"""Draw answers for humans to code, each with its chance of inclusion."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from omt.errors import OmtError
from omt.messages import Message, verbatim
from omt.study.matching import text_key
from omt.study.records import UNLEARNT, CodedAnswer, Design, Sample
from omt.study.store import Store

DOUBTFUL_BELOW = 0.5
_DOUBTFUL_FLAGS = {"truncated", UNLEARNT, "unfamiliar"}
_DESIGNS = {
    "random": Message("Random sample of answers"),
    "people": Message("Random sample of people"),
    "doubtful": Message("Answers that the model is unsure of"),
    "chosen": Message("Answers that teach the model most"),
}


def population(store: Store) -> Iterator[CodedAnswer]:
    """What samples are drawn from: every answer given by someone who is included."""
    return (answer for answer in store.answers() if answer.is_given and not answer.excluded)


def inferred_frame(
    given: Iterable[int], drawn: Collection[int], size: int, last: int
) -> frozenset[int]:
    """For a sample of which only the number of answers at the draw, and the last one, is known.

    If empty answers have been filled in since, it is not known which, and the drawn ones stand for
    themselves alone.
    """
    earlier = frozenset(number for number in given if number <= last)
    return earlier.union(drawn) if len(earlier) <= size else frozenset(drawn)


def restored(store: Store, sample: Sample, size: int, last: int) -> Sample:
    """A sample that a file describes, as the study has it; or else added to the study."""
    same = [own for own in store.samples() if own.design == sample.design]
    for own in (own for own in same if own.chances.keys() == sample.chances.keys()):
        return own
    given = [answer.number for answer in population(store)]
    frame = inferred_frame(given, sample.chances, size, last)
    return store.add_sample(replace(sample, frame=frame))


def usual_size(store: Store) -> int:
    return min(200, max(1, sum(1 for _ in population(store)) // 5))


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
    return _stored(store, Sample(design, chances, frozenset(lots), seed))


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
    frame = frozenset(answer.number for answer in population(store))
    return _stored(store, Sample(design, dict.fromkeys(numbers, 1.0), frame))


def title(sample: Sample) -> Message:
    if sample.name:
        return verbatim(sample.name)
    return Message("{design} ({n:d})", design=_DESIGNS[sample.design], n=sample.number)


def find(store: Store, name: str) -> Sample:
    """By its number or its name."""
    for sample in store.samples():
        if name.casefold() in (str(sample.number), sample.name.casefold() or None):
            return sample
    raise OmtError("{study} has no sample {name!r}.", study=store.name, name=name)


def rename(store: Store, sample: Sample, name: str) -> None:
    name = " ".join(name.split())
    with store.database.transaction() as sql:
        taken = {own.name.casefold() for own in store.samples() if own.number != sample.number}
        if name and (name.casefold() in taken or name.isdecimal()):
            raise OmtError("The sample needs a name of its own, and {name!r} is none.", name=name)
        sql.execute("UPDATE samples SET name = ? WHERE number = ?", (name, sample.number))


def size_now(store: Store, sample: Sample) -> int:
    """Without the answers of people who have been excluded since."""
    return sum(not answer.excluded for answer in store.listed(sample.chances))


def is_begun(store: Store, sample: Sample) -> bool:
    return any(c.sample == sample.number and c.code for c in store.log.unretracted())


def discard(store: Store, sample: Sample) -> None:
    """Dropping a sample for the sake of its result would bias the estimates."""
    with store.database.transaction() as sql:
        if is_begun(store, sample):
            raise OmtError("Someone has coded in {name}, so it stays.", name=title(sample))
        sql.execute("DELETE FROM samples WHERE number = ?", (sample.number,))
