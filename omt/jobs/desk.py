"""Human coding on screen. No job here shows a coder the codes of her unfinished blind sample."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from omt.corpus import DEFAULT_SEED
from omt.errors import OmtError
from omt.files.variables import Variable
from omt.findings.improving import pick
from omt.findings.planning import plan
from omt.jobs.results import Result
from omt.jobs.studies import OpenStudy, can_record
from omt.messages import Message
from omt.study import coders, sampling
from omt.study import queues as lists
from omt.study.people import check_named
from omt.study.queues import Queue
from omt.study.records import CodedAnswer, Coding, Filter, Run, Sample, Sight

Outdated = lists.Outdated

_PEOPLE = {"people": 60, "model": 20}  # to propose
_MARGIN = 0.04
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


class Proposal(NamedTuple):
    design: str
    size: int  # answers or people


def _blinded(answer: CodedAnswer) -> CodedAnswer:
    blind = CodedAnswer(*answer[:6], (), answer.kept, "", "", "", False, "", None, "", (), (), None)
    return blind._replace(excluded=answer.excluded)


def _record(study: OpenStudy, coder: str, shown: Iterable[int], sight: Sight) -> None:
    """A code in a list is one among many. One of a sample that she has yet to code, she asked for.

    Someone who has given no name might be anyone.
    """
    numbers, log = set(shown), study.store.log
    if can_record(study):
        revealed = numbers & lists.concealed(study.store, coder) if coder else set()
        log.expose(coder, revealed)
        log.expose(coder, numbers - revealed, sight if coder else "possible")


def _hidden(study: OpenStudy, coder: str, reveal: bool) -> set[int]:
    return set() if reveal else study.store.with_twins(lists.concealed(study.store, coder))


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
    _record(study, coder, [number], "seen")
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


def propose(study: OpenStudy, aim: str) -> Result[Proposal]:
    """The sample for comparing groups, for hypotheses on people, or for testing a model."""
    store = study.store
    if aim == "groups":
        size = plan(store, _MARGIN).size
        note = Message(
            "Single answers serve best. With {n} of them, each rate has a margin of about "
            "{margin:.0%}. Differences between groups and waves have a wider one. Correlations are "
            "not possible.",
            n=size,
            margin=_MARGIN,
        )
        return Result(Proposal("random", size), notes=[note])
    check_named(store)
    everyone = len({own.participant for own in store.participations() if not own.excluded})
    size = min(everyone if aim == "people" else max(1, everyone // 2), _PEOPLE[aim])
    note = Message(
        "This needs all answers of whole people. {n} of your {total} serve a regression with a few "
        "predictors, and rates and comparisons too.",
        n=size,
        total=everyone,
    )
    if aim == "model":
        note = Message(
            "Whole people are the fair test, since training then sees none of their answers. Code "
            "{n} of your {total}, and further answers to learn from.",
            n=size,
            total=everyone,
        )
    return Result(Proposal("people", size), notes=[note])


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
