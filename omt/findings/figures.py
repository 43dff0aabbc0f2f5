"""One figure: the model's, the human sample's and the corrected estimate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from omt.findings.evidence import Evidence
from omt.findings.questions import Question, Topic
from omt.findings.stats import ppi
from omt.findings.stats.correlation import pearson, powered_correlation
from omt.findings.stats.intervals import Interval, Population, p_value, quantile
from omt.findings.validation import FEWEST_PEOPLE, TOLERANCE, Validation, redraw
from omt.messages import Language, Message, Plural, Remedy
from omt.scheme import name_of

# corrected: from the model and a human sample. human: from human codes alone. uncorrected: the
# model's figure, with no interval. unsupported: the sample is too small to give one.
Status = Literal["corrected", "human", "uncorrected", "unsupported"]

_FEWEST_DRAWN = {"random": 10, "people": 5}  # answers or people, in each group and wave
_FEWEST_PARTICIPANTS = 3
_FEW_CASES = 5
_PEOPLE_TO_ASK_FOR = 30
_NO_WHOLE_PEOPLE = Message(
    "A correlation needs all answers of {least} or more people, drawn at random.",
    Remedy(
        "Code such a sample (omt review --sample-people {n:d}), or report the slope.",
        "Code a random sample of {n} people, or report the slope.",
    ),
    least=FEWEST_PEOPLE,
    n=_PEOPLE_TO_ASK_FOR,
)
_FEW_PARTICIPANTS = Message(
    "A group of fewer than {n} people says nothing about a population.", n=_FEWEST_PARTICIPANTS
)
OTHER_PICTURES = Message(
    "The two sides answered different pictures, so this figure may reflect the pictures."
)
_NO_SPREAD = Message("The human codes vary too little for a correlation.")


class _Shortfall(NamedTuple):
    note: Message
    needs: int = 0


class Counts(NamedTuple):
    """One code over the answers."""

    code: str
    outcomes: np.ndarray
    predictions: np.ndarray
    guessed: np.ndarray | None  # None if the model does not give this code


@dataclass(frozen=True)
class Figure:
    topic: Topic
    code: str
    status: Status
    result: Interval | None = None
    population: Population | None = None  # what the intervals speak of
    model: Interval | None = None  # with no ends, since they would not allow for its errors
    human: Interval | None = None
    answers: int = 0
    human_coded: int = 0
    note: Message | None = None
    needs: int = 0  # the size of the sample that would support it
    se: float | None = None
    p: float | None = None  # of a comparison, against 0
    p_holm: float | None = None
    effect: float | None = None  # r; else the estimate in SDs of one answer's count

    def label(self, language: Language = "en") -> str:
        return f"{self.topic.title.text(language)}: {name_of(self.code).text(language)}"


def _means(values: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Over the values that are known; NaN for a person or picture with none."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(people, np.where(known, values, 0)) / np.bincount(people, known)


class Inquiry:
    """One question under one design, to be answered for each code."""

    def __init__(
        self,
        evidence: Evidence,
        question: Question,
        validation: Validation,
        asked: Population | None,
    ) -> None:
        self.evidence, self.question, self.validation = evidence, question, validation
        self.cells = [cell & validation.covered for cell in question.cells]
        self.rows = np.logical_or.reduce(self.cells)
        self.coded = self.rows & validation.design.coded
        self.is_whole = bool((self.coded == self.rows).all())
        # A rate describes this study, unless no doubt is left about that. The rest are claims.
        describes = question.topic.quantity == "rate" and not self.is_whole
        self.population: Population = asked or ("study" if describes else "people")
        self.is_correlation = question.topic.quantity == "correlation"
        self.compares = question.topic.quantity not in ("rate", "mean")

    def _contrast(self, within: np.ndarray) -> ppi.Contrast | None:
        """Pictures pull for motives, and those who drop out have seen other ones."""
        plain = self._plain_contrast(within)
        if plain and self.compares and self.evidence.contents.has_pictures:
            return ppi.within(plain, self.evidence.pictures.index) or plain
        return plain

    def _plain_contrast(self, within: np.ndarray) -> ppi.Contrast | None:
        cells, values = [cell & within for cell in self.cells], self.question.values
        if not all(cell.any() for cell in cells):
            return None
        if values is None:
            return ppi.means(cells, self.question.signs)
        return ppi.slope(np.where(cells[0], values, np.nan)) if np.ptp(values[cells[0]]) else None

    def _by_person(self, rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        people = np.unique(self.evidence.people[rows], return_inverse=True)[1]
        return lambda values: _means(values[rows].astype(float), people)

    def _count_people(self, rows: np.ndarray) -> int:
        return len(np.unique(self.evidence.people[rows]))

    @cached_property
    def _model_weights(self) -> np.ndarray | None:
        contrast = self._contrast(self.evidence.has_guess)
        return contrast.weights if contrast else None

    def _model(self, guessed: np.ndarray | None) -> Interval | None:
        if guessed is None or self._model_weights is None:
            return None
        if not self.is_correlation:
            return Interval(float(self._model_weights @ guessed))
        assert self.question.values is not None
        means = self._by_person(self.rows & self.evidence.has_guess)
        found = pearson(means(guessed - self._pull(guessed)), means(self.question.values))
        return found and Interval(found.estimate)

    def _pull(self, counts: np.ndarray) -> np.ndarray:
        """Each answer's picture's mean, among the answers of this question."""
        pictures = self.evidence.pictures.index
        known = np.where(self.rows, counts, np.nan)
        return np.nan_to_num(_means(known, pictures))[pictures]

    def _is_thin(self, cell: np.ndarray) -> bool:
        """Two drawn units will do where most of a cell is coded, since little is left open."""
        design = self.validation.design
        if design.coded[cell].all():
            return False
        drawn, values = cell & design.drawn, self.question.values
        fewest = 2 if design.coded[cell].mean() >= 0.5 else _FEWEST_DRAWN[self.validation.kind]
        if len(np.unique(design.units[drawn])) < fewest + (values is not None):
            return True
        return values is not None and not np.ptp(values[drawn])

    @cached_property
    def shortfall(self) -> _Shortfall | None:
        """Why the sample cannot support this figure, and what would."""
        if self.validation.kind != "all" and any(
            (~self.validation.covered[cell]).mean() > TOLERANCE for cell in self.question.cells
        ):
            return _Shortfall(redraw(self.validation))
        too_few = not self.is_whole and self._count_people(self.coded) < FEWEST_PEOPLE
        if self.is_correlation and too_few:
            return _Shortfall(_NO_WHOLE_PEOPLE, _PEOPLE_TO_ASK_FOR)
        if self._plain_contrast(self.rows) is None or any(map(self._is_thin, self.cells)):
            return self._larger_sample()
        few = min(map(self._count_people, self.cells)) < _FEWEST_PARTICIPANTS
        if few and self.population == "people" and self.question.topic.quantity != "rate":
            return _Shortfall(_FEW_PARTICIPANTS)
        return None

    def _larger_sample(self) -> _Shortfall:
        """Half as large again as should give the smallest cell enough, and twice the last."""
        kind = "people" if self.validation.kind == "people" else "random"
        count = self._count_people if kind == "people" else np.count_nonzero
        everything = int(count(np.ones(self.evidence.size, bool)))
        uncertain = [cell & ~self.validation.design.certain for cell in self.question.cells]
        smallest = min((int(count(cell)) for cell in uncertain if cell.any()), default=1)
        size = round(1.5 * _FEWEST_DRAWN[kind] * everything / smallest)
        size = min(everything, max(size, 2 * int(count(self.validation.sampled))))
        remedy = Remedy(
            "Code a larger one (omt review --sample {n:d}).", "Code a random sample of {n} answers."
        )
        if kind == "people":
            remedy = Remedy(
                "Code a larger one (omt review --sample-people {n:d}).",
                "Code a random sample of {n} people.",
            )
        note = Message("The sample is too small for some figures.", remedy, n=size)
        return _Shortfall(note, size)

    @cached_property
    def _estimator(self) -> ppi.Estimator:
        contrast = self._contrast(self.rows)
        assert contrast
        return ppi.Estimator(contrast, self.validation.design)

    def _correlation(self, outcomes: np.ndarray, predictions: np.ndarray | None) -> ppi.Fit | None:
        assert self.question.values is not None
        means, coded = self._by_person(self.rows), np.where(self.coded, outcomes, np.nan)
        pull = self._pull(coded)
        scores = means(coded - pull)
        found = powered_correlation(
            scores.round(12),
            None if predictions is None else means(predictions - self._pull(predictions)),
            means(self.question.values),
            ~np.isnan(scores),
            means(self.validation.design.chances),
            self.population,
        )
        if not found or found.low is None or found.high is None:
            return None
        freedom = (~np.isnan(scores)).sum() - 2
        return ppi.Fit(found, (found.high - found.low) / 2 / quantile(freedom), freedom, 0.0)

    @cached_property
    def _completed(self) -> "Inquiry | None":
        """This question as if the skipped answers had been coded, if it has any."""
        whole = Inquiry(self.evidence, self.question, self.validation.completed, self.population)
        return whole if (whole.coded != self.coded).any() else None

    def _estimate(self, outcomes: np.ndarray, predictions: np.ndarray | None) -> ppi.Fit | None:
        """Coders do not skip at random, so the interval holds whatever code was skipped."""
        if self.is_correlation:
            return self._correlation(outcomes, predictions)
        fit = self._estimator.fit(outcomes, predictions, self.population)
        if not self._completed:
            return fit
        estimator, ends = self._completed._estimator, list(fit.interval[1:])
        for side in (-1, 1):
            worst = np.where(self.validation.design.coded, outcomes, side * estimator.weights > 0)
            ends += estimator(worst, predictions, self.population)[1:]
        known = [end for end in ends if end is not None]
        return fit._replace(interval=Interval(fit.interval.estimate, min(known), max(known)))

    @property
    def _is_unadjusted(self) -> bool:
        adjusts = self.compares and self.evidence.contents.has_pictures and not self.is_correlation
        return adjusts and self._estimator.blocks is None

    def _effect(self, fit: ppi.Fit) -> float | None:
        if self.is_correlation:
            return fit.interval.estimate
        values = self.question.values
        unit = 1.0 if values is None else float(values[self.rows].std())
        spread = fit.level * (1 - fit.level)
        return fit.interval.estimate * unit / spread**0.5 if spread > 0 else None

    def _bare(self, counts: Counts) -> Figure:
        return Figure(
            self.question.topic,
            counts.code,
            "unsupported",
            model=self._model(counts.guessed),
            answers=int(self.rows.sum()),
            human_coded=int(self.coded.sum()),
        )

    def uncorrected(self, counts: Counts) -> Figure:
        """The model's figure; with no model, that of the few answers that humans coded."""
        bare, coded = self._bare(counts), ~np.isnan(counts.outcomes)
        found = bare.model
        if counts.guessed is None and not self.is_correlation and (own := self._contrast(coded)):
            found = Interval(float(own.weights[coded] @ counts.outcomes[coded]))
        return replace(bare, status="uncorrected", result=found)

    def figure(self, counts: Counts) -> Figure:
        bare = self._bare(counts)
        if self.shortfall:
            return replace(bare, note=self.shortfall.note, needs=self.shortfall.needs)
        if not (human := self._estimate(counts.outcomes, None)):
            return replace(bare, note=_NO_SPREAD)
        corrects = self.validation.uses_model and not self.is_whole
        fit = (corrects and self._estimate(counts.outcomes, counts.predictions)) or human
        cases = round(float(counts.outcomes[self.coded].sum()))
        few = Plural(
            "Humans found only {n} case: trust the interval, not the estimate.",
            "Humans found only {n} cases: trust the interval, not the estimate.",
            n=cases,
        )
        return replace(
            bare,
            status="corrected" if corrects else "human",
            result=fit.interval,
            population=self.population,
            human=human.interval,
            se=fit.se,
            p=p_value(fit.interval, fit.freedom) if self.compares else None,
            effect=self._effect(fit) if self.compares else None,
            note=OTHER_PICTURES if self._is_unadjusted else few if cases < _FEW_CASES else None,
        )
