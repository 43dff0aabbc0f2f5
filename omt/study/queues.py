"""The lists that a human coder works through, and what she is shown of each answer."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from omt.errors import OmtError
from omt.messages import Message
from omt.study import sampling
from omt.study.records import BlindAnswer, CodedAnswer, Coding, Filter, Kind, Sample
from omt.study.store import Store

ALL, SKIPPED, DISPUTES = "all", "skipped", "disputes"
_TITLES = {
    ALL: Message("All answers"),
    SKIPPED: Message("Answers that you skipped"),
    DISPUTES: Message("Disagreements to decide"),
}


class Outdated(OmtError):
    """A ticket fits no answer, and never will."""


class Item(NamedTuple):
    """Everything that the browser is sent of an answer."""

    answer: BlindAnswer
    ticket: str
    codings: tuple[Coding, ...] = ()  # those to decide between


class Count(NamedTuple):
    done: int
    skipped: int
    waiting: int

    @property
    def total(self) -> int:
        return sum(self)


def ticket(identity: str, answer: BlindAnswer | CodedAnswer) -> str:
    """Names the study, the answer and its text, so that no code is saved on another."""
    digest = hashlib.sha256(ascii((identity, answer.id, answer.text)).encode()).hexdigest()
    return f"{answer.number}.{digest[:16]}"


def redeem(store: Store, given: str) -> CodedAnswer:
    number = given.partition(".")[0]
    for answer in store.listed([int(number)] if number.isdecimal() and len(number) < 10 else []):
        if ticket(store.contents.identity, answer) == given:
            return answer
    raise Outdated(
        Message(
            "Nothing was saved: this answer or its study has changed since it was shown.",
            "Load the page again.",
        )
    )


def concealed(store: Store, coder: str) -> set[int]:
    """The answers of random samples that this coder, or with no name anyone, has yet to code."""
    coder = store.log.spelling(coder)
    drawn = {number for sample in store.samples() if sample.is_random for number in sample.chances}
    drawn -= {c.answer for c in store.log.standing() if c.kind == "code" and coder in ("", c.coder)}
    return {answer.number for answer in store.listed(drawn) if not answer.excluded}


def _blind(answer: CodedAnswer) -> BlindAnswer:
    return BlindAnswer(answer.number, answer.id, answer.picture, answer.text)


@dataclass(frozen=True)
class Queue:
    """As it stands when it is made. All but the disagreements are coded blind."""

    store: Store
    coder: str
    key: str  # ALL, SKIPPED, DISPUTES, or a sample's number
    sample: Sample | None = None

    @property
    def kind(self) -> str:
        return self.sample.design if self.sample else self.key

    @property
    def title(self) -> Message:
        return sampling.title(self.sample) if self.sample else _TITLES[self.key]

    @property
    def is_blind(self) -> bool:
        return self.key != DISPUTES

    @property
    def saves_skips(self) -> bool:
        """In the other lists, an answer that is passed over just stays."""
        return self.key not in (DISPUTES, SKIPPED)

    @property
    def can_be_discarded(self) -> bool:
        return bool(self.sample and not sampling.is_begun(self.store, self.sample))

    @property
    def _origin(self) -> str:
        return f"desk {self.key}"

    @cached_property
    def _own(self) -> list[tuple[Coding, CodedAnswer]]:
        """Her last word on each of this list's answers, the latest first."""
        own = [c for c in self.store.log.standing()[::-1] if c.coder == self.coder]
        own = [c for c in own if (c.kind == "adjudication") == (self.key == DISPUTES)]
        own = [c for c in own if not self.sample or c.answer in self.sample.chances]
        own = [
            c for c in own if self.key != SKIPPED or c.kind == "skip" or c.origin == self._origin
        ]
        answers = self.store.listed(coding.answer for coding in own)
        return [(c, answer) for c, answer in zip(own, answers, strict=True) if not answer.excluded]

    @cached_property
    def _disputes(self) -> list[CodedAnswer]:
        return self.store.find(Filter(disputed=True, included=True))

    @cached_property
    def withheld(self) -> set[int]:
        """Disagreements whose codes would give away a sample that she has yet to code."""
        if self.key != DISPUTES:
            return set()
        hidden = concealed(self.store, self.coder) - self.store.log.shown_to(self.coder)
        return hidden & {answer.number for answer in self._disputes}

    def waiting(self) -> list[BlindAnswer]:
        if self.key == DISPUTES:
            return [_blind(a) for a in self._disputes if a.number not in self.withheld]
        if self.key == SKIPPED:
            return [_blind(answer) for coding, answer in self._own[::-1] if coding.kind == "skip"]
        return self.store.log.waiting(self.coder, self.sample.number if self.sample else None)

    @cached_property
    def count(self) -> Count:
        done = sum(coding.kind != "skip" for coding, _ in self._own)
        skipped = len(self._own) - done if self.saves_skips else 0
        return Count(done, skipped, len(self.waiting()))

    def recent(self, most: int) -> list[tuple[Coding, BlindAnswer]]:
        """What she can go back to."""
        return [(coding, _blind(answer)) for coding, answer in self._own[:most]]

    def items(self, answers: list[BlindAnswer]) -> list[Item]:
        identity, log = self.store.contents.identity, self.store.log
        if self.is_blind:
            return [Item(answer, ticket(identity, answer)) for answer in answers]
        log.expose(self.coder, (answer.number for answer in answers), models=False)
        return [Item(a, ticket(identity, a), tuple(log.standing(a.number))) for a in answers]

    def record(self, given: str, code: str, note: str) -> None:
        """No code is a skip. An act that the browser sends twice is saved once."""
        kind: Kind = "adjudication" if self.key == DISPUTES else "code" if code else "skip"
        with self.store.database.transaction():
            answer = redeem(self.store, given).number
            earlier = [c for c in self.store.log.standing(answer) if c.coder == self.coder]
            if any((c.kind, c.code, c.note) == (kind, code, note) for c in earlier):
                return
            sample = earlier[-1].sample if self.key == SKIPPED and earlier else None
            if self.sample and answer in self.sample.chances:
                sample = self.sample.number
            self.store.log.record(answer, self.coder, code, kind, note, sample, self._origin)

    def undo(self) -> Coding | None:
        """Take back her latest act in this list."""
        with self.store.database.transaction():
            own = self.store.log.unretracted()
            last = [c for c in own if (c.coder, c.origin) == (self.coder, self._origin)][-1:]
            self.store.log.retract(last)
        return last[0] if last else None


def queues(store: Store, coder: str) -> dict[str, Queue]:
    coder = store.log.spelling(coder)
    drawn = {str(s.number): Queue(store, coder, str(s.number), s) for s in store.samples()}
    return drawn | {key: Queue(store, coder, key) for key in (DISPUTES, SKIPPED, ALL)}
