"""Learn the scheme on answers that the lab has settled. No code given here is stored."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from omt.errors import OmtError
from omt.jobs.studies import OpenStudy
from omt.scheme import join_code, parse_label, split_code
from omt.study.queues import concealed
from omt.study.records import BlindAnswer

ROUND = 20  # answers
_MOST_CONFUSIONS = 5


class Attempt(NamedTuple):
    given: str
    settled: str

    @property
    def is_right(self) -> bool:
        return self.given == self.settled


class Outcome(NamedTuple):
    right: int
    total: int
    kappa: float | None  # Cohen's; None if only one code came up
    confusions: list[tuple[Attempt, int]]  # the commonest first


def offered(study: OpenStudy, coder: str, of_samples: bool = False) -> dict[int, BlindAnswer]:
    """Settled answers that others have coded; only with `of_samples`, those yet to code blind."""
    store, name = study.store, study.store.log.spelling(coder)
    by_others = {c.answer for c in store.log.standing() if c.code and c.coder != name}
    blind = set() if of_samples else concealed(store, coder) - store.log.seen_by(coder)
    answers = store.listed(by_others - blind)
    return {
        a.number: BlindAnswer(a.number, a.id, a.picture, a.text)
        for a in answers
        if a.human_code and a.text and not a.excluded
    }


def draw(study: OpenStudy, coder: str, of_samples: bool = False) -> list[int]:
    """The numbers of a round's answers. Those of samples are then no longer blind to her."""
    if not (numbers := list(offered(study, coder, of_samples))):
        raise OmtError("There are no such answers.")
    drawn = random.sample(numbers, min(ROUND, len(numbers)))
    study.store.log.expose(coder, drawn if of_samples else (), models=False)
    return drawn


def question(study: OpenStudy, coder: str, number: int) -> BlindAnswer:
    if answer := offered(study, coder).get(number):
        return answer
    raise OmtError("This answer is no longer open for practice.", "Start a new round.")


def reveal(study: OpenStudy, coder: str, number: int, code: str) -> Attempt:
    """The one place where a learner is shown a settled code.

    Where the lab gave only a motive or only a level, she is judged on that.
    """
    if not (given := parse_label(code)):
        raise OmtError("Choose a code first.")
    settled = study.store.answer(question(study, coder, number).number).human_code
    study.store.log.expose(coder, [number], models=False)
    parts = zip(split_code(given), split_code(settled), strict=True)
    return Attempt(join_code(*(theirs and hers for hers, theirs in parts)) or given, settled)


def outcome(attempts: Sequence[Attempt]) -> Outcome:
    from sklearn.metrics import cohen_kappa_score

    given, settled = zip(*attempts, strict=True)
    kappa = float(cohen_kappa_score(given, settled)) if len({*given, *settled}) > 1 else None
    wrong = Counter(attempt for attempt in attempts if not attempt.is_right)
    total = len(attempts)
    return Outcome(total - wrong.total(), total, kappa, wrong.most_common(_MOST_CONFUSIONS))
