"""The lists that a human coder works through, and what she is shown of each answer."""

from dataclasses import dataclass
from typing import NamedTuple

from omt.study.records import BlindAnswer, Coding, Filter, Kind, Sample
from omt.study.store import Store

ALL, SKIPPED, DISPUTES = "all", "skipped", "disputes"


class Item(NamedTuple):
    """Everything that the browser is sent of an answer."""

    answer: BlindAnswer
    suggestion: tuple[str, float | None] | None = None  # the model's code and confidence
    codings: tuple[Coding, ...] = ()  # those to decide between


def concealed(store: Store, coder: str) -> set[int]:
    """The answers of random samples that this coder, or with no name anyone, has yet to code."""
    coder = store.spelling(coder)
    drawn = {number for sample in store.samples() if sample.is_random for number in sample.chances}
    coded = (c for c in store.codings() if c.kind != "skip" and coder in ("", c.coder))
    return drawn - {coding.answer for coding in coded}


@dataclass(frozen=True)
class Queue:
    store: Store
    coder: str
    key: str  # ALL, SKIPPED, DISPUTES, or a sample's number
    sample: Sample | None = None

    @property
    def kind(self) -> str:
        return self.sample.design if self.sample else self.key

    @property
    def is_blind(self) -> bool:
        return self.kind not in ("doubtful", DISPUTES)

    @property
    def saves_skips(self) -> bool:
        """In the other lists, an answer that is passed over just stays."""
        return self.key not in (DISPUTES, SKIPPED)

    def _own(self, kind: str) -> list[Coding]:
        return [c for c in self.store.codings() if c.kind == kind and c.coder == self.coder]

    def waiting(self) -> list[BlindAnswer]:
        if self.key == DISPUTES:
            answers = self.store.find(Filter(disputed=True))
        elif self.key == SKIPPED:
            answers = [self.store.answer(coding.answer) for coding in self._own("skip")]
        else:
            return self.store.waiting(self.coder, self.sample.number if self.sample else None)
        return [BlindAnswer(a.number, a.id, a.picture, a.text) for a in answers]

    def done(self) -> int:
        if self.key == DISPUTES:
            return sum(coding.kind == "adjudication" for coding in self.store.codings())
        if self.key == SKIPPED:
            return 0
        own = {coding.answer for coding in self.store.codings() if coding.coder == self.coder}
        return len(own & self.sample.chances.keys() if self.sample else own)

    def items(self, answers: list[BlindAnswer]) -> list[Item]:
        if self.is_blind:
            return [Item(answer) for answer in answers]
        if self.key == DISPUTES:
            return [Item(a, codings=tuple(self.store.codings(a.number))) for a in answers]
        hidden = concealed(self.store, self.coder)
        return [Item(a, None if a.number in hidden else self._suggestion(a)) for a in answers]

    def _suggestion(self, answer: BlindAnswer) -> tuple[str, float | None] | None:
        coded = self.store.answer(answer.number)
        return (coded.model_code, coded.confidence) if coded.model_code else None

    def record(self, answer: int, code: str, note: str) -> None:
        """No code is a skip. An act that the browser sends twice is saved once."""
        self.store.answer(answer)  # it must exist
        kind: Kind = "adjudication" if self.key == DISPUTES else "code" if code else "skip"
        earlier = [c for c in self.store.codings(answer) if c.coder == self.coder]
        if any((c.kind, c.code, c.note) == (kind, code, note) for c in earlier):
            return
        sample = earlier[-1].sample if self.key == SKIPPED and earlier else None
        if self.sample and answer in self.sample.chances:
            sample = self.sample.number
        blind = self.is_blind or answer in concealed(self.store, self.coder)
        self.store.record(answer, self.coder, code, kind, note, sample, blind)

    def undo(self) -> Coding | None:
        """Take back her latest act, unless she did that in another list."""
        latest = self.store.latest(self.coder)
        if not latest or (latest.kind == "adjudication") != (self.key == DISPUTES):
            return None
        if self.sample and latest.answer not in self.sample.chances:
            return None
        return self.store.undo(self.coder)


def queues(store: Store, coder: str) -> dict[str, Queue]:
    coder = store.spelling(coder)
    drawn = {str(s.number): Queue(store, coder, str(s.number), s) for s in store.samples()}
    return drawn | {key: Queue(store, coder, key) for key in (DISPUTES, SKIPPED, ALL)}
