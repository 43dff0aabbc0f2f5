"""Human coding on screen. No job here shows a coder the codes of her unfinished blind sample."""

from dataclasses import replace
from typing import NamedTuple

from omt.corpus import DEFAULT_SEED
from omt.errors import OmtError
from omt.files.variables import Variable
from omt.findings.improving import pick
from omt.jobs.studies import OpenStudy
from omt.study import queues as lists
from omt.study import sampling
from omt.study.queues import Queue
from omt.study.records import CodedAnswer, Coding, Filter, Run, Sample

_BLIND_ORDERS = ("number", "id", "participant", "wave", "picture", "text")


class Search(NamedTuple):
    """Answers to list. An order that begins with a minus is descending."""

    study: OpenStudy
    wanted: Filter
    order: str
    hidden: set[int]  # those whose codes are left out

    def total(self) -> int:
        return self.study.store.count(self.wanted)

    def page(self, offset: int, size: int) -> list[CodedAnswer]:
        order = self.order.lstrip("-")
        found = self.study.store.find(self.wanted, order, order != self.order, offset, size)
        return [_blinded(answer) if answer.number in self.hidden else answer for answer in found]


class Detail(NamedTuple):
    answer: CodedAnswer
    is_hidden: bool
    run: Run | None
    codings: list[Coding]
    variables: tuple[Variable, ...]


def _blinded(answer: CodedAnswer) -> CodedAnswer:
    return CodedAnswer(*answer[:6], (), answer.kept, "", "", "", False, "", None, "", (), (), None)


def _hidden(study: OpenStudy, coder: str, reveal: bool) -> set[int]:
    return set() if reveal else lists.concealed(study.store, coder)


def search(study: OpenStudy, wanted: Filter, order: str, coder: str, reveal: bool) -> Search:
    """A hidden answer is left out where its being there, or its place, would tell its code."""
    hidden = _hidden(study, coder, reveal)
    blind = Filter(wanted.search, wanted.participant, wanted.wave, wanted.picture)
    if wanted != blind or order.lstrip("-") not in _BLIND_ORDERS:
        wanted = replace(wanted, without=tuple(hidden))
    return Search(study, wanted, order, hidden)


def detail(study: OpenStudy, number: int, coder: str, reveal: bool) -> Detail:
    store = study.store
    answer = store.answer(number)
    if number in _hidden(study, coder, reveal):
        return Detail(_blinded(answer), True, None, [], store.contents.variables)
    run = next((run for run in store.runs() if run.number == answer.run), None)
    return Detail(answer, False, run, store.codings(number), store.contents.variables)


def correct(study: OpenStudy, number: int, coder: str, code: str, note: str) -> str:
    """Returns the answer's id."""
    answer = study.store.answer(number)
    study.store.record(number, coder, code, note=note)
    return answer.id


def queues(study: OpenStudy, coder: str) -> dict[str, Queue]:
    return lists.queues(study.store, coder)


def usual_size(study: OpenStudy) -> int:
    return sampling.usual_size(study.store)


def draw(study: OpenStudy, design: str, size: int) -> Sample:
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
    return sample
