"""Human coding on screen. No job here shows a coder the codes of her unfinished blind sample."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from omt.corpus import DEFAULT_SEED
from omt.errors import OmtError
from omt.files.variables import Variable
from omt.findings.improving import pick
from omt.jobs.studies import OpenStudy
from omt.study import coders, sampling
from omt.study import queues as lists
from omt.study.queues import Queue
from omt.study.records import CodedAnswer, Coding, Filter, Run, Sample, Sight

_BLIND_ORDERS = ("number", "id", "participant", "wave", "picture", "text")


class Search(NamedTuple):
    """Answers to list. An order that begins with a minus is descending."""

    study: OpenStudy
    wanted: Filter
    order: str
    hidden: set[int]  # those whose codes are left out
    coder: str

    def total(self) -> int:
        return self.study.store.count(self.wanted)

    def page(self, offset: int, size: int) -> list[CodedAnswer]:
        order = self.order.lstrip("-")
        found = self.study.store.find(self.wanted, order, order != self.order, offset, size)
        shown = (answer.number for answer in found if answer.number not in self.hidden)
        _record(self.study, self.coder, shown, "possible")
        return [_blinded(answer) if answer.number in self.hidden else answer for answer in found]


class Detail(NamedTuple):
    answer: CodedAnswer
    is_hidden: bool
    run: Run | None
    codings: list[Coding]
    variables: tuple[Variable, ...]
    ticket: str = ""
    contested: bool = False  # her code would not count unless it settles the answer


def _blinded(answer: CodedAnswer) -> CodedAnswer:
    blind = CodedAnswer(*answer[:6], (), answer.kept, "", "", "", False, "", None, "", (), (), None)
    return blind._replace(excluded=answer.excluded)


def _record(study: OpenStudy, coder: str, shown: Iterable[int], sight: Sight) -> None:
    """Someone who has given no name counts only for the codes of an unfinished blind sample.

    A code in a list is one among many. One of a sample that she has yet to code, she asked for.
    """
    numbers, log = set(shown), study.store.log
    if study.path and os.access(study.path, os.W_OK):
        revealed = numbers & lists.concealed(study.store, coder)
        log.expose(coder, revealed, "seen" if coder else "possible")
        log.expose(coder, numbers - revealed if coder else (), sight)


def _hidden(study: OpenStudy, coder: str, reveal: bool) -> set[int]:
    return set() if reveal else lists.concealed(study.store, coder)


def search(study: OpenStudy, wanted: Filter, order: str, coder: str, reveal: bool) -> Search:
    """A hidden answer is left out where its being there, or its place, would tell its code."""
    hidden = _hidden(study, coder, reveal)
    blind = Filter(wanted.search, wanted.participant, wanted.wave, wanted.picture)
    if wanted != blind or order.lstrip("-") not in _BLIND_ORDERS:
        wanted = replace(wanted, without=tuple(hidden))
    return Search(study, wanted, order, hidden, coder)


def detail(study: OpenStudy, number: int, coder: str, reveal: bool) -> Detail:
    store = study.store
    answer = store.answer(number)
    if number in _hidden(study, coder, reveal):
        return Detail(_blinded(answer), True, None, [], store.contents.variables)
    run = next((run for run in store.runs() if run.number == answer.run), None)
    codings, own = store.log.standing(number), store.log.spelling(coder)
    _record(study, coder, [number], "possible")
    contested = any(c.code and (c.coder != own or c.kind == "adjudication") for c in codings)
    ticket = lists.ticket(store.contents.identity, answer)
    return Detail(answer, False, run, codings, store.contents.variables, ticket, contested)


def correct(
    study: OpenStudy, ticket: str, coder: str, code: str, note: str, settles: bool = False
) -> CodedAnswer:
    """A code given with the answer's other codes in view. Returns the answer as it now stands."""
    store = study.store
    with store.database.transaction():
        number = lists.redeem(store, ticket).number
        decided = any(coding.kind == "adjudication" for coding in store.log.standing(number))
        if decided and not settles:
            raise OmtError(
                "This answer has been decided, so your code would not count. Nothing was saved.",
                "Let your code settle it, or reopen the decision.",
            )
        store.log.expose(coder, [number])
        store.log.record(number, coder, code, "adjudication" if settles else "code", note)
        return store.answer(number)


def reopen(study: OpenStudy, ticket: str) -> None:
    coders.reopen(study.store, [lists.redeem(study.store, ticket).number])


def show_disputes(queue: Queue) -> None:
    """For someone who decides disagreements, and will not code the sample herself."""
    queue.store.log.expose(queue.coder, queue.withheld, models=False)


def coder_names(study: OpenStudy) -> list[str]:
    return study.store.log.names()


def queues(study: OpenStudy, coder: str) -> dict[str, Queue]:
    return lists.queues(study.store, coder)


def usual_size(study: OpenStudy) -> int:
    return sampling.usual_size(study.store)


def draw(study: OpenStudy, design: str, size: int, name: str = "") -> Sample:
    if design == "random":
        sample = sampling.draw_answers(study.store, size, DEFAULT_SEED)
    elif design == "people":
        sample = sampling.draw_people(study.store, size, DEFAULT_SEED)
    elif design == "chosen":
        sample = pick(study.store, size)
    else:
        sample = sampling.draw_doubtful(study.store)
    if not sample.chances:
        raise OmtError("There are no such answers.")
    if name:
        sampling.rename(study.store, sample, name)
    return sample
