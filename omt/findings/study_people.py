"""A study's people as `PersonData`, with the random sample of whole people that corrects them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

import numpy as np
import pandas as pd

from omt.files.variables import Variable
from omt.findings.cases import FEWEST_CODED
from omt.findings.evidence import TARGETS, Evidence, counts_for, needed_for, targets_of
from omt.findings.person_data import PersonData
from omt.findings.validation import TOLERANCE, Validation, frames, training_note, validate
from omt.findings.variables import Values
from omt.messages import Language, Message, Plural
from omt.scheme import CODES, MOTIVES, name_of
from omt.study import people, variables
from omt.study.persons import count_words

_OURS = {*TARGETS, "words", "nicht", "given", "wave", "nonzero"}

_COUNTS = {
    "words": Message("Word count"),
    "nicht": Message("Count of “nicht”"),
    "given": Message("Answers given"),
    "wave": Message("Wave"),
}


def column_of(variable: Variable) -> str:
    """As in the person scores."""
    return f"kept_{variable.name}" if variable.name in _OURS else variable.name


class _Rows:
    """A row for each person and wave, and the answers that belong to it."""

    def __init__(self, evidence: Evidence) -> None:
        people.check_named(evidence.store)
        evidence.check_anyone()
        waves = evidence.waves.map([*evidence.wave_names, ""].index, int)
        keys = evidence.people * (len(evidence.wave_names) + 1) + waves
        _, self.first, self.of_answer = np.unique(keys, return_index=True, return_inverse=True)
        self.evidence, self.given = evidence, np.bincount(self.of_answer)
        pictures = evidence.pictures.map(["", *evidence.pictures.names].index, int)
        slots = np.column_stack([waves, pictures])
        slots, self._slot = np.unique(slots, axis=0, return_inverse=True)
        self._wave, self._slots_wave = waves[self.first], slots[:, 0]
        # The pictures of a wave are those that over a tenth of its people answered.
        self._is_usual = 10 * np.bincount(self._slot) > np.bincount(self._wave)[self._slots_wave]
        self.is_short = self.given < np.bincount(self._slots_wave, self._is_usual)[self._wave]

    def sums(self, counts: np.ndarray) -> np.ndarray:
        """NaN if one of her answers has none."""
        return np.bincount(self.of_answer, counts)

    def _completed(self, counts: np.ndarray) -> np.ndarray:
        """The sums. Who left pictures out is scaled up, by how often those draw the code."""
        if not self.is_short.any():
            return self.sums(counts)
        rates = pd.Series(counts).groupby(self._slot).mean()
        rates = rates.fillna(rates.mean()).to_numpy()
        hers, whole = (
            self.sums(rates[self._slot]),
            np.bincount(self._slots_wave, rates * self._is_usual),
        )
        is_scaled = self.is_short & (hers > 0)
        return self.sums(counts) * np.where(is_scaled, whole[self._wave] / hers.clip(1e-12), 1)

    def scores(self, targets: list[str], count: Callable[[str], np.ndarray]) -> pd.DataFrame:
        counts = {target: count(target) for target in targets}
        found = {target: self._completed(own) for target, own in counts.items()}
        if "0" in found:
            found["nonzero"], nonzero = self._completed(1 - counts["0"]), self.sums(1 - counts["0"])
            for motive in (motive for motive in MOTIVES[1:] if motive in found):
                own = self.sums(counts[motive])
                found[f"share_{motive}"] = own / np.where(nonzero > 0, nonzero, np.nan)
                found[f"per_answer_{motive}"] = own / self.given
        return pd.DataFrame(found)

    def _one(self, cells: np.ndarray) -> np.ndarray:
        """Her value; NaN if her answers give none, or several."""
        own = pd.Series(cells).groupby(self.of_answer)
        return own.min().where(own.nunique() == 1).to_numpy()

    def variable(self, variable: Variable) -> np.ndarray | pd.Categorical:
        values = Values(variable, self.evidence.values(variable))
        if variable.kind == "number":
            return self._one(values.numbers)
        groups, places = values.groups, np.full(self.evidence.size, np.nan)
        for place, cell in enumerate(groups.values()):
            places[cell] = place
        codes = np.nan_to_num(self._one(places), nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, list(groups))

    def known(self) -> pd.DataFrame:
        evidence, found = self.evidence, dict[str, np.ndarray | pd.Categorical]()
        for variable in evidence.contents.variables:
            if variable.kind != "text" and not variables.question(variable):
                found[column_of(variable)] = self.variable(variable)
        if evidence.contents.has_texts:
            counts = np.array([count_words([answer.text]) for answer in evidence.answers], float)
            found["words"], found["nicht"] = map(self.sums, counts.T)
        found["given"] = self.given.astype(float)
        if evidence.wave_names[1:]:
            waves = [evidence.waves[row] or None for row in self.first]
            found["wave"] = pd.Categorical(waves, evidence.wave_names)
        return pd.DataFrame(found)


def _design(evidence: Evidence, validation: Validation) -> tuple[np.ndarray, np.ndarray, bool]:
    """For each person, whether she is sampled, and her stratum; and whether too many came late.

    A sample counts for her only if it could have drawn all of her answers.
    """
    count = int(evidence.people.max()) + 1
    if validation.kind != "people":
        return np.full(count, validation.kind == "all"), np.zeros(count, int), False
    eligible, sampled = [], np.zeros(count, bool)
    whole = [
        np.bincount(evidence.people, ~own) == 0 for own in frames(evidence, validation.samples).T
    ]
    for own, each in zip(whole, validation.samples, strict=True):
        # One from before a further wave holds for a few drop-outs, who are too small a stratum.
        if own.sum() >= min(FEWEST_CODED, max(map(sum, whole))):
            eligible.append(own)
            sampled |= own & (np.bincount(evidence.people[each.rows], minlength=count) > 0)
    is_late = bool((~np.any(eligible, 0)).mean() > TOLERANCE)
    strata = np.unique(np.column_stack(eligible), axis=0, return_inverse=True)[1].ravel()
    return sampled & (not is_late), strata, is_late


def _label(name: str) -> Message | None:
    """Of a count that every study has. Shares go by their column's name."""
    if name in _COUNTS or name.startswith(("share_", "per_answer_", "nonzero")):
        return _COUNTS.get(name)
    return name_of(name)


def _labels(evidence: Evidence, scores: Iterable[str], language: Language) -> dict[str, str]:
    named = {name: own.text(language) for name in (*scores, *_COUNTS) if (own := _label(name))}
    labels = {name: text[:1].upper() + text[1:] for name, text in named.items()}
    return labels | {column_of(own): own.label for own in evidence.contents.variables if own.label}


def _remarks(skipped: int, short: int) -> Iterator[Message]:
    if skipped:
        yield Plural(
            "{n} answer of the sample has no blind human code. The intervals allow for any there.",
            "{n} answers of the sample have no blind human code. The intervals allow for all of "
            "them having any one code.",
            n=skipped,
        )
    if short:
        yield Plural(
            "The counts of {n} person who left pictures out are scaled up to all pictures.",
            "The counts of {n} people who left pictures out are scaled up to all pictures.",
            n=short,
        )


def known_of(evidence: Evidence) -> pd.DataFrame:
    """`PersonData.known`, without the work of scoring."""
    return _Rows(evidence).known()


def people_data(evidence: Evidence, language: Language = "en") -> tuple[PersonData, list[Message]]:
    """With what a reader must know of the human scores."""
    rows, coded = _Rows(evidence), evidence.coded_for()
    validation = validate(evidence, coded, whole_people=True)
    sampled, strata, is_late = _design(evidence, validation)
    models = (
        targets_of([*evidence.guesses.names, *evidence.codes]) if evidence.guesses.names else []
    )
    skipped = sampled[evidence.people] & ~coded

    def guessed(count: Callable[[str], np.ndarray]) -> pd.DataFrame:
        return rows.scores(models, lambda t: np.where(evidence.has_guess, count(t), np.nan))

    @cache
    def human(target: str) -> np.ndarray:
        counts = np.where(evidence.coded_for(needed_for(target)), evidence.outcomes(target), np.nan)
        own = pd.Series(counts).groupby(rows.of_answer).transform("mean").to_numpy()
        filling = evidence.predictions(target) if target in models else own
        counts = np.where(skipped & ~np.isnan(own), filling, counts)
        return np.where(sampled[evidence.people], counts, np.nan)

    model, helps = guessed(evidence.guessed), validation.uses_model or not sampled.any()
    person = evidence.people[rows.first]
    targets = targets_of(evidence.human_labels or CODES)
    humans = rows.scores(targets, human)

    def if_skipped(code: str) -> pd.DataFrame:
        return rows.scores(targets, lambda t: np.where(skipped, counts_for(code, t), human(t)))

    data = PersonData(
        known=rows.known(),
        model=model,
        expected=guessed(evidence.predictions) if helps else pd.DataFrame(),
        human=humans,
        people=person,
        sampled=sampled[person],
        strata=strata[person],
        labels=_labels(evidence, {*model, *humans}, language),
        if_skipped=list(map(if_skipped, CODES)) if skipped.any() else (),
        remarks=list(_remarks(int(skipped.sum()), len(set(person[rows.is_short])))),
    )
    if is_late:
        return data, [Message("The sample of people does not cover the answers that came later.")]
    return data, training_note(validation) if sampled.any() else []
