"""The bias, coverage and width of `omt regress`, `mediate` and `describe` in simulated studies.

Each study has new people, so the intervals are held against the population's value. That is
statsmodels' fit on the human scores of a very large study. With --predictions, people's scores are
drawn from those of the PSE's experts and of a model, and only their other variables are simulated.
"""

import argparse
import csv
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy.special import expit

from omt.findings.descriptives import describe
from omt.findings.mediation import mediate
from omt.findings.person_data import PersonData
from omt.findings.regression import regress
from omt.findings.stats.resampling import Inference
from omt.metrics.display import markdown_table

PICTURES, POPULATION = 15, 200_000


class Scores(NamedTuple):
    """Of one motive. Each array has a row for every person, and a column for every wave."""

    human: np.ndarray
    expected: np.ndarray
    model: np.ndarray
    group: np.ndarray


Source = Callable[[np.random.Generator, int, int], Scores]


def simulated(
    generator: np.random.Generator, people: int, waves: int, skill: float, slant: float = 0
) -> Scores:
    """Counts over 15 pictures. With a `slant`, the model finds more in one group, and worse."""
    group = generator.integers(2, size=(people, 1, 1))
    trait = (
        0.7 * generator.normal(size=(people, 1, 1)) + 0.4 * group + 0.3 * np.arange(waves)[:, None]
    )
    codes = generator.random((people, waves, PICTURES)) < expit(trait - 1.3)
    style = 0.3 * generator.normal(size=(people, 1, 1))
    signal = skill * (1 - slant * group / 2) * (codes - 0.5) + style + slant * group
    chances = expit(1.5 * (signal + generator.normal(size=codes.shape)) - 0.8)
    counts = (each.sum(2).astype(float) for each in (codes, chances, chances > 0.5))
    return Scores(*counts, group=group[:, 0].repeat(waves, 1))  # type: ignore[misc]


def from_pse(path: Path, code: str) -> Source:
    """Shares of a person's sentences. People are drawn with replacement."""
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = pd.DataFrame(csv.DictReader(stream))
    chances = rows.filter(regex="^p_").astype(float)
    columns = (rows.label == code, chances[f"p_{code}"], chances.idxmax(axis=1) == f"p_{code}")
    shares = pd.concat(columns, axis=1).groupby(rows.participant).mean().to_numpy()

    def draw(generator: np.random.Generator, people: int, waves: int) -> Scores:
        human, expected, model = shares[
            generator.integers(len(shares), size=(people, waves))
        ].transpose(2, 0, 1)
        group = generator.random((people, 1)) < expit(
            (human[:, :1] - shares[:, 0].mean()) / shares[:, 0].std() / 2
        )
        return Scores(human, expected, model, group.astype(int).repeat(waves, 1))

    return draw


def study(
    source: Source, seed: int, people: int = 200, coded: int = 60, waves: int = 1, certain: int = 0
) -> PersonData:
    """`joy` and `success` depend on M, on `explicit` and on their product; `mood` on M and group.

    Among the `coded` are the `certain` people whom the model scores highest, as a stratum.
    """
    generator = np.random.default_rng(seed)
    scores = source(generator, people, waves)
    mean, deviation = _scale(source)
    z = (scores.human - mean) / deviation

    def noise() -> np.ndarray:  # half of its variance is the person's
        return (generator.normal(size=(people, 1)) + generator.normal(size=z.shape)) / np.sqrt(2)

    explicit, age = 0.2 * z + noise(), generator.normal(size=(people, 1)).repeat(waves, 1)
    effect = 0.3 * z + 0.2 * explicit + 0.25 * z * explicit + 0.1 * age
    known = {
        "explicit": 3 + explicit,
        "age": 30 + 8 * age,
        "joy": effect + 0.85 * noise(),
        "success": (generator.random(z.shape) < expit(2 * effect)).astype(float),
        "mood": 0.35 * z + 0.3 * scores.group + 0.9 * noise(),
    }
    frame = pd.DataFrame({name: values.ravel() for name, values in known.items()})
    frame["group"] = pd.Categorical.from_codes(scores.group.ravel(), ["control", "coached"])
    if waves > 1:
        frame["wave"] = pd.Categorical.from_codes(np.tile(range(waves), people), ["pre", "post"])
    who = np.arange(people).repeat(waves)
    human, expected, model = (pd.DataFrame({"M": each.ravel()}) for each in scores[:3])
    highest = (-scores.expected[:, 0]).argsort().argsort() < certain
    sampled = (highest | ((~highest).cumsum() <= coded - certain))[who]
    human[~sampled] = np.nan
    return PersonData(frame, model, expected, human, who, sampled, highest.astype(int)[who], {})


@cache
def _scale(source: Source) -> tuple[float, float]:
    human = source(np.random.default_rng(0), 20_000, 1).human
    return human.mean(), human.std()


class Found(NamedTuple):
    result: Inference | None
    model: Inference | None
    human: Inference | None


class Design(NamedTuple):
    analysis: Callable[[PersonData], Found]
    truth: Callable[[PersonData], float]
    waves: int = 1
    certain: int = 0


def of_term(formula: str, name: str, waves: int = 1) -> Design:
    def analysis(data: PersonData) -> Found:
        term = next(term for term in regress(data, formula).terms if term.name == name)
        return Found(term.result, term.model, term.human)

    def truth(data: PersonData) -> float:
        fit = smf.logit if formula.startswith("success") else smf.ols
        return fit(formula, data.known.join(data.human)).fit(disp=0).params[name]

    return Design(analysis, truth, waves)


def indirect(data: PersonData) -> Found:
    term = mediate(data, "mood", "group", "M").terms[3]
    return Found(term.result, term.model, term.human)


def correlation(data: PersonData) -> Found:
    figure = describe(data, ["M", "mood"]).figures[-1]
    return Found(figure.result, figure.model, figure.human)


DESIGNS = {
    "predictor": of_term("mood ~ M + group + age", "M"),
    "interaction": of_term("joy ~ M * explicit + age", "M:explicit"),
    "outcome": of_term("M ~ group + age", "group[T.coached]"),
    "logistic": of_term("success ~ M * explicit + age", "M:explicit"),
    "two waves": of_term("joy ~ M * explicit + age + wave", "M:explicit", waves=2),
    "two strata": of_term("mood ~ M + group + age", "M")._replace(certain=20),
    "mediation": Design(
        indirect,
        lambda data: (
            of_term("M ~ group", "group[T.coached]").truth(data)
            * of_term("mood ~ M + group", "M").truth(data)
        ),
    ),
    "correlation": Design(correlation, lambda data: data.human["M"].corr(data.known["mood"])),
}
MODELS: dict[str, Source] = {
    "weak": partial(simulated, skill=0.7),
    "good": partial(simulated, skill=2.5),
    "by group": partial(simulated, skill=1.5, slant=0.8),
}
HEADINGS = ("design", "model", "model's bias, %", "bias, %", "coverage, %", "width", "no figure")


def measure(design: Design, source: Source, studies: int, coded: int) -> list[str]:
    """Bias is relative to the effect, and width to that from the human sample alone."""
    truth = design.truth(study(source, 0, POPULATION, POPULATION, design.waves))
    found = [
        design.analysis(
            study(source, seed, coded=coded, waves=design.waves, certain=design.certain)
        )
        for seed in range(1, studies + 1)
    ]
    given = [each for each in found if all(side and side.se for side in each)]
    result, model, human = (pd.DataFrame(side) for side in zip(*given, strict=True))
    bias = 100 * (result.estimate / truth - 1)
    return [
        f"{100 * (model.estimate.mean() / truth - 1):+z.0f}",
        f"{bias.mean():+z.1f} ± {bias.sem():.1f}",
        f"{100 * ((result.low <= truth) & (truth <= result.high)).mean():.1f}",
        f"{(result.high - result.low).mean() / (human.high - human.low).mean():.2f}",
        str(studies - len(given)),
    ]


def timings() -> Iterator[Sequence[str]]:
    for name, design in DESIGNS.items():
        data = study(MODELS["good"], 1, people=1000, coded=300, waves=design.waves)
        start = time.process_time()
        design.analysis(data)
        yield name, f"{time.process_time() - start:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--predictions", type=Path, help="from recipes.py --predictions, on PSE")
    parser.add_argument("--motives", default="M", help="of the PSE, such as ALM")
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--coded", type=int, default=60, help="of 200 people")
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    arguments = parser.parse_args()
    sources = MODELS
    if arguments.predictions:
        sources = {
            f"PSE {code}": from_pse(arguments.predictions, code) for code in arguments.motives
        }
    for name, source in sources.items():
        scores = source(np.random.default_rng(0), POPULATION, 1)
        r = np.corrcoef(scores.human[:, 0], scores.model[:, 0])[0, 1]
        print(f"{name}: the model's scores correlate {r:.2f} with the humans'")
    rows = [
        (design, name, *measure(DESIGNS[design], source, arguments.studies, arguments.coded))
        for design in arguments.designs
        for name, source in sources.items()
    ]
    print("", markdown_table(HEADINGS, rows), sep="\n")
    print("", markdown_table(("1,000 people, 300 coded", "CPU seconds"), timings()), sep="\n")


if __name__ == "__main__":
    main()
