import krippendorff
import numpy as np
import pandas as pd
import pingouin
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from omt.findings.stats import planning, ppi
from omt.findings.stats.correlation import pearson, powered_correlation
from omt.findings.stats.design import Design
from omt.findings.stats.intervals import quantile
from omt.findings.stats.picking import closest_calls
from omt.findings.stats.reliability import cronbach_alpha, krippendorff_alpha, split_half

PICTURES = 15


class World:
    """People whose motive goes with a variable, and a model that finds too little of it."""

    def __init__(self, generator, people=100, rate=0.15, skill=1.0):
        self.variable = generator.normal(size=people)
        motive = 0.3 * self.variable + 0.6 * generator.normal(size=people)
        self.people = np.repeat(np.arange(people), PICTURES)
        self.size = len(self.people)
        odds = rate / (1 - rate) * np.exp(motive[self.people])
        self.outcomes = (generator.random(self.size) < odds / (1 + odds)).astype(float)
        evidence = skill * (skill * (self.outcomes - 0.5) + generator.normal(size=self.size))
        self.predictions = 1 / (1 + np.exp(0.7 - evidence) / rate)
        self.values = self.variable[self.people]
        self.contrasts = {
            "rate": ppi.mean(np.ones(self.size, bool)),
            "difference": ppi.difference(self.values > 0.3, self.values <= 0.3),
            "slope": ppi.slope(self.values),
        }

    def draw(self, generator, design):
        if design == "people":
            drawn = generator.permutation(len(self.variable)) < 25
            return Design.of_people(drawn[self.people], self.people)
        doubtful = (self.predictions > np.quantile(self.predictions, 0.9)) & (design == "doubtful")
        drawn = generator.permutation(self.size) < 200
        return Design.of_answers(drawn | doubtful, self.people, doubtful)

    def scores(self, values):
        return values.reshape(-1, PICTURES).mean(1)


def covers(interval, value):
    return interval.low <= value <= interval.high


def width(interval):
    return interval.high - interval.low


@pytest.mark.parametrize("skill", [1, 2], ids=["weak", "good"])
@pytest.mark.parametrize("design", ["answers", "doubtful", "people"])
def test_intervals_cover_the_all_human_value_and_beat_the_sample_alone(design, skill):
    generator = np.random.default_rng(1)
    world = World(generator, skill=skill)
    designs = [world.draw(generator, design) for _ in range(400)]
    for contrast in world.contrasts.values():
        found = []
        for drawn in designs:
            estimator = ppi.Estimator(contrast, drawn)
            seen = np.where(drawn.coded, world.outcomes, np.nan)
            found.append((estimator(seen, world.predictions), estimator(seen)))
        truth = contrast.weights @ world.outcomes
        assert 0.92 <= np.mean([covers(corrected, truth) for corrected, _ in found]) <= 0.98
        assert np.mean([width(corrected) - width(human) for corrected, human in found]) < 0


@pytest.mark.parametrize("design", ["answers", "people"])
def test_intervals_for_people_cover_the_value_in_their_population(design):
    generator = np.random.default_rng(2)
    everyone = World(generator, people=60_000)
    truths = {name: c.weights @ everyone.outcomes for name, c in everyone.contrasts.items()}
    covered = []
    for _ in range(500):
        world = World(generator, people=40, skill=2)
        drawn = world.draw(generator, design)
        covered.append(
            [
                covers(estimator(world.outcomes, world.predictions, "people"), truths[name])
                for name, contrast in world.contrasts.items()
                for estimator in [ppi.Estimator(contrast, drawn)]
            ]
        )
    assert np.mean(covered, 0) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("skill", [0.5, 4])
@pytest.mark.parametrize("rate", [0.004, 0.015])
def test_rare_codes_are_covered(rate, skill):
    generator = np.random.default_rng(3)
    world = World(generator, people=300, rate=rate, skill=skill)
    designs = [world.draw(generator, "answers") for _ in range(200)]
    for contrast in world.contrasts.values():
        found = [ppi.Estimator(contrast, d)(world.outcomes, world.predictions) for d in designs]
        truth = contrast.weights @ world.outcomes
        assert np.mean([covers(interval, truth) for interval in found]) >= 0.92


@pytest.mark.parametrize("events", [0, 3, 20, 100])
def test_the_sample_alone_gives_about_wilsons_interval(events):
    everything = np.ones(200_000, bool)
    places = np.arange(len(everything))
    estimator = ppi.Estimator(ppi.mean(everything), Design.of_answers(places < 200))
    found = estimator((places < events).astype(float))
    assert found.estimate == pytest.approx(events / 200)
    assert found[1:] == pytest.approx(proportion_confint(events, 200, method="wilson"), abs=0.004)


def test_a_model_with_no_error_in_the_sample_may_still_err():
    places = np.arange(20_000)
    outcomes = (places % 4 == 0).astype(float)
    estimator = ppi.Estimator(ppi.mean(places >= 0), Design.of_answers(places < 200))
    assert estimator(outcomes, outcomes) == pytest.approx((0.25, 0.23, 0.27), abs=0.001)


def test_estimates_match_ppi_python():
    import ppi_py

    world = World(np.random.default_rng(4), people=20_000, skill=2)
    coded = np.random.default_rng(5).permutation(world.size) < 2000
    design = Design.of_answers(coded)
    y, f = world.outcomes, world.predictions
    x = sm.add_constant(world.values)
    rate, slope = (ppi.Estimator(world.contrasts[name], design) for name in ("rate", "slope"))
    for power in (0.0, 0.5, 1.0):
        ours, theirs = rate(y, f, power=power), (y[coded], f[coded], f)
        assert ours.estimate == pytest.approx(ppi_py.ppi_mean_pointestimate(*theirs, lam=power)[0])
        ends = np.ravel(ppi_py.ppi_mean_ci(*theirs, alpha=0.05, lam=power))
        assert width(ours) == pytest.approx(ends[1] - ends[0], rel=0.02)
        ours, theirs = slope(y, f, power=power), (x[coded], y[coded], f[coded], x, f)
        assert ours.estimate == pytest.approx(ppi_py.ppi_ols_pointestimate(*theirs, lam=power)[1])
        low, high = ppi_py.ppi_ols_ci(*theirs, alpha=0.05, lam=power)
        assert width(ours) == pytest.approx(high[1] - low[1], rel=0.05)
    noisy = 0.5 * f + 0.5 * np.random.default_rng(6).random(world.size)
    tuned = ppi_py.ppi_mean_pointestimate(y[coded], noisy[coded], noisy)[0]
    assert 0.1 < ppi.tuned_power(y, noisy, design) < 0.9
    assert rate(y, noisy).estimate == pytest.approx(tuned, abs=2e-4)


@pytest.mark.parametrize("name", ["difference", "slope"])
def test_all_human_codes_give_statsmodels_clustered_regression(name):
    world = World(np.random.default_rng(7), people=400)
    values = world.values if name == "slope" else (world.values > 0.3).astype(float)
    fit = sm.OLS(world.outcomes, sm.add_constant(values)).fit(
        cov_type="cluster", cov_kwds={"groups": world.people}, use_t=True
    )
    estimator = ppi.Estimator(world.contrasts[name], Design.census(world.people))
    found = estimator(world.outcomes, population="people")
    assert found.estimate == pytest.approx(fit.params[1])
    assert width(found) == pytest.approx(np.ptp(fit.conf_int()[1]), rel=0.02)
    assert estimator(world.outcomes) == pytest.approx([fit.params[1]] * 3)


def test_strata_are_weighted_as_in_statsmodels():
    generator = np.random.default_rng(8)
    world = World(generator)
    late = world.people >= 80
    coded = generator.random(world.size) < np.where(late, 0.5, 0.1)
    design = Design.of_answers(coded, world.people, late)
    fit = sm.WLS(
        world.outcomes[coded], sm.add_constant(world.values[coded]), 1 / design.chances[coded]
    ).fit()
    found = ppi.Estimator(world.contrasts["slope"], design)(world.outcomes)
    assert found.estimate == pytest.approx(fit.params[1])
    assert design.chances[[0, -1]] == pytest.approx([coded[~late].mean(), coded[late].mean()])


def test_doubtful_answers_stand_for_themselves_alone():
    places = np.arange(1000)
    doubtful = places < 100
    design = Design.of_answers(places < 200, strata=doubtful)
    outcomes = np.where(doubtful, 1.0, places % 10 == 0)
    assert ppi.Estimator(ppi.mean(places >= 0), design)(outcomes)[0] == pytest.approx(0.19)


@given(st.integers(0, 10**6), st.sampled_from([0.001, 0.1, 0.99]), st.floats(0, 5))
def test_a_rate_lies_within_its_interval_and_within_what_is_possible(seed, rate, skill):
    generator = np.random.default_rng(seed)
    world = World(generator, people=30, rate=rate, skill=skill)
    design = world.draw(generator, generator.choice(["answers", "doubtful", "people"]))
    estimator = ppi.Estimator(world.contrasts["rate"], design)
    study, people = (estimator(world.outcomes, world.predictions, p) for p in ("study", "people"))
    ends = [0, people.low, study.low, study.estimate, study.high, people.high, 1]
    assert (np.diff(ends) > -1e-12).all()
    assert study.low >= world.outcomes[design.coded].sum() / world.size - 1e-12


def test_a_correlation_that_the_model_shrinks_is_restored():
    generator = np.random.default_rng(9)
    world = World(generator, people=400, skill=0.7)
    scores, guesses = world.scores(world.outcomes), world.scores(world.predictions)
    truth = pearson(scores, world.variable).estimate
    found = [
        powered_correlation(scores, guesses, world.variable, coded, np.full(400, 0.1))
        for coded in (generator.permutation(400) < 40 for _ in range(200))
    ]
    assert pearson(guesses, world.variable).estimate < 0.7 * truth
    assert np.mean([interval.estimate for interval in found]) == pytest.approx(truth, abs=0.03)
    assert 0.92 <= np.mean([covers(interval, truth) for interval in found]) <= 0.98


def test_a_sample_that_missed_the_extreme_people_does_not_narrow_a_correlations_interval():
    generator = np.random.default_rng(0)
    scores = generator.lognormal(size=50)
    variable, widths = scores + 5 * generator.normal(size=50), []
    for coded in (generator.permutation(50) < 15 for _ in range(100)):
        found = powered_correlation(scores, None, variable, coded, np.full(50, 0.3))
        widths.append(np.arctanh(found.high) - np.arctanh(found.low))
    assert min(widths) > 2 * 1.96 * np.sqrt(0.7 / (15 - 3))  # Fisher's, for normal scores


def test_pearson_matches_pingouin():
    first, noise = np.random.default_rng(10).normal(size=(2, 50))
    reference = pingouin.corr(first, first + noise).iloc[0]
    assert pearson(first, first + noise) == pytest.approx((reference.r, *reference.CI95), abs=0.005)
    assert pearson(first, np.ones(50)) is None


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_krippendorffs_alpha_matches_the_reference(seed, coders):
    generator = np.random.default_rng(seed)
    codes = np.where(generator.random((coders, 40)) < 0.6, np.arange(40) % 5, 0).astype(float)
    codes[generator.random(codes.shape) < 0.2] = np.nan
    counts = (codes[:, :, None] == np.arange(5)).sum(0)
    expected = krippendorff.alpha(codes, level_of_measurement="nominal")
    assert krippendorff_alpha(counts) == pytest.approx(expected)


def test_alpha_is_undefined_where_nothing_varies():
    assert krippendorff_alpha(np.array([[2, 0], [2, 0]])) is None
    assert cronbach_alpha(np.zeros((9, 4))) is None and split_half(np.zeros((9, 4))) is None


def test_consistency_matches_pingouin():
    items = World(np.random.default_rng(11), people=200).outcomes.reshape(-1, PICTURES)
    alpha, ends = pingouin.cronbach_alpha(pd.DataFrame(items))
    assert cronbach_alpha(items) == pytest.approx((alpha, *ends), abs=0.001)
    assert split_half(items) == pytest.approx(alpha, abs=0.01)  # alpha is the mean split-half
    r = np.corrcoef(items[:, 0], items[:, 1])[0, 1]
    assert split_half(items[:, :2]) == pytest.approx(2 * r / (1 + r))


@given(st.floats(0.005, 0.2), st.floats(0, 0.25), st.integers(50, 100_000))
def test_the_planned_sample_is_the_smallest_that_will_do(margin, variance, population):
    size = planning.sample_size(margin, variance, population)
    assert planning.margin_of_error(size, variance, population) <= margin + 1e-9
    assert size == 1 or planning.margin_of_error(size - 1, variance, population) > margin - 1e-9


def test_a_planned_sample_gives_the_planned_margin():
    generator = np.random.default_rng(12)
    world = World(generator, people=200)
    size = planning.sample_size(0.04, world.outcomes.var(), world.size)
    designs = [Design.of_answers(generator.permutation(world.size) < size) for _ in range(50)]
    found = [ppi.Estimator(world.contrasts["rate"], d)(world.outcomes) for d in designs]
    assert np.mean([width(interval) for interval in found]) / 2 == pytest.approx(0.04, rel=0.03)
    assert quantile(10) == pytest.approx(2.228, abs=0.001)


def test_the_closest_calls_come_first():
    probabilities = np.array([[0.9, 0.1, 0], [0.4, 0.3, 0.3], [0.02, 0.49, 0.49]])
    assert closest_calls(probabilities).tolist() == [2, 1, 0]
