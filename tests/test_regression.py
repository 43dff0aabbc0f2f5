"""Regressions, mediation and descriptions on person scores, against statsmodels and ppi-python."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st

from omt.errors import OmtError
from omt.findings.descriptives import describe
from omt.findings.interaction_plot import interaction_plot, simple_slopes
from omt.findings.mediation import mediate
from omt.findings.person_data import PersonData
from omt.findings.regression import regress
from omt.findings.regression_display import description_rows, regression_rows
from omt.findings.regression_planning import people_needed
from omt.findings.stats import fits
from omt.findings.stats.resampling import Resampling, debias

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
FORMULA = "joy ~ M * explicit + age"


def study(people=200, coded=60, waves=1, seed=0, error=1.5):
    """The model's scores are shrunken, noisy, and too high in one group."""
    generator, who = np.random.default_rng(seed), np.arange(people).repeat(waves)
    size = len(who)

    def noise():
        return generator.normal(size=people)[who] * 0.7 + generator.normal(size=size) * 0.7

    coached = generator.integers(2, size=people)[who]
    power, explicit = generator.poisson(4 + coached).astype(float), 3 + noise()
    joy = 0.2 * power + 0.25 * (power - 4) * (explicit - 3) + noise()
    known = pd.DataFrame({"joy": joy, "explicit": explicit, "age": 30 + 8 * noise()})
    known["group"] = pd.Categorical.from_codes(coached, ["control", "coached"])
    known["passed"] = (joy + 2 * noise() > 1).astype(float)
    if waves > 1:
        known["wave"] = pd.Categorical.from_codes(np.tile(range(waves), people), ["pre", "post"])
    expected = pd.DataFrame({"M": 0.7 * power + coached + error * noise(), "0": 5 + noise()})
    human = pd.DataFrame({"M": power, "0": generator.poisson(5, size).astype(float)})
    human[who >= coded] = np.nan
    labels = {"joy": "Well-being"}
    return PersonData(known, expected.round(), expected, human, who, who < coded, who * 0, labels)


def frame(found):
    sheet = found.sheet()
    assert list(sheet.labels) == list(sheet.columns)
    return pd.DataFrame(sheet.rows, columns=sheet.columns).set_index(sheet.columns[0])


def with_known(data, **columns):
    return replace(data, known=data.known.assign(**columns))


def said(found):
    return " ".join(map(str, found.notes))


@pytest.mark.parametrize("waves", [1, 2])
@pytest.mark.parametrize(
    "formula",
    [
        "joy ~ M * explicit + age + I(M**2)",
        "M ~ group * age",
        "joy ~ M:explicit + I(age**2)",
        "joy ~ age + group",
        "passed ~ M * group + age",
    ],
)
def test_a_study_coded_by_humans_gets_statsmodels_fit(formula, waves):
    data = study(coded=200, waves=waves)
    is_logistic = formula.startswith("passed")
    model = (smf.logit if is_logistic else smf.ols)(formula, data.known.join(data.human))
    errors = {"cov_type": "HC0" if is_logistic else "HC3"}
    if waves > 1:
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": data.people}}
    fit = model.fit(disp=0, use_t=not is_logistic, **errors)
    expected = pd.concat([fit.params, fit.bse, fit.conf_int(), fit.pvalues], axis=1)
    expected.index = expected.index.str.replace(" ", "")
    found = frame(regress(data, formula))
    assert list(found.columns[:5]) == ["estimate", "se", "low", "high", "p"]
    assert set(found.index) == set(expected.index) and set(found.status) == {"human"}
    np.testing.assert_allclose(found.iloc[:, :5], expected.loc[found.index], rtol=1e-4, atol=1e-9)
    if is_logistic:
        np.testing.assert_allclose(found.odds_ratio_low, np.exp(found.low))


def test_standardised_values_come_from_products_of_standardised_variables():
    data, formula = study(coded=200), "joy ~ M * explicit + I(M**2)"
    table = data.known.join(data.human)[["joy", "M", "explicit"]]
    expected = smf.ols(formula, (table - table.mean()) / table.std()).fit().params[1:]
    found = frame(regress(data, formula)).beta
    np.testing.assert_allclose(found[expected.index.str.replace(" ", "")], expected)


def test_the_correction_agrees_with_ppi_pythons_bootstrap():
    from ppi_py import ppboot

    data = study(people=1500, coded=300, error=0.8)
    x, inside = np.column_stack([np.ones(1500), data.known.explicit]), data.sampled
    y, guess = data.human.M.to_numpy(), data.expected.M.to_numpy()
    np.random.seed(0)
    low, high = ppboot(
        lambda x, y: np.linalg.lstsq(x, y)[0][1],
        *(y[inside], guess[inside], guess[~inside], x[inside], x[~inside]),
        n_resamples_lam=1000,
        alpha=0.05,
    )
    found = regress(data, "M ~ explicit").terms[1].result
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.06 * (high - low))


def test_an_interaction_that_the_model_shrinks_is_restored():
    terms = [regress(study(seed=seed), FORMULA).terms[-1] for seed in range(60)]
    result, model, human = (
        pd.DataFrame([getattr(term, side) for term in terms])
        for side in ("result", "model", "human")
    )
    assert {(term.name, term.status) for term in terms} == {("M:explicit", "corrected")}
    assert model.estimate.mean() < 0.2
    assert result.estimate.mean() == pytest.approx(0.25, abs=0.02)
    assert ((result.low < 0.25) & (result.high > 0.25)).mean() >= 0.88
    assert result.se.mean() < human.se.mean()


def test_strata_get_their_design_weights():
    """Everyone with a high score was coded, and a fifth of the rest."""
    data = study(people=2000, coded=2000)
    strata = (data.model.M > 5).to_numpy().astype(int)
    sampled = (strata == 1) | (data.people % 5 == 0)
    human = data.human[sampled].reindex(data.human.index)
    mean = describe(replace(data, human=human, sampled=sampled, strata=strata), ["M"]).figures[0]
    assert human.M.mean() > data.human.M.mean() + 0.5
    assert mean.result.low < data.human.M.mean() < mean.result.high
    weights = (np.bincount(strata) / np.bincount(strata, sampled))[strata]
    assert mean.human.estimate == pytest.approx(
        np.average(human.M[sampled], weights=weights[sampled])
    )


def test_a_second_wave_that_repeats_the_first_adds_no_certainty():
    once = study()
    rows = np.arange(200).repeat(2)
    found, twice = (frame(regress(data, FORMULA)) for data in (once, at_rows(once, rows)))
    np.testing.assert_allclose(twice[["estimate", "se"]], found[["estimate", "se"]], rtol=0.01)
    assert set(twice.people) == {200} and set(twice.human_coded) == {60}


def at_rows(data, rows):
    frames = (each.iloc[rows] for each in (data.known, data.model, data.expected, data.human))
    return PersonData(*frames, data.people[rows], data.sampled[rows], data.strata[rows], {})


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(1e-3, 1e3), st.floats(-2000, 2000))
def test_neither_the_rows_order_nor_a_variables_unit_matters(seed, unit, origin):
    data = study(waves=2, seed=seed)
    found = frame(regress(data, FORMULA))
    shuffled = at_rows(data, np.random.default_rng(seed).permutation(400))
    pd.testing.assert_frame_equal(frame(regress(shuffled, FORMULA)), found, check_exact=True)
    moved = frame(
        regress(with_known(data, explicit=unit * (data.known.explicit + origin)), FORMULA)
    )
    np.testing.assert_allclose(moved.beta[1:], found.beta[1:], atol=1e-6)
    assert moved.estimate["M:explicit"] * unit == pytest.approx(found.estimate["M:explicit"])


def test_centring_gives_the_effect_at_the_mean():
    data = study()
    plain, centred = (
        regress(data, f) for f in (FORMULA, "joy ~ center(M) * center(explicit) + age")
    )
    assert "center(M) and center(explicit)" in said(plain) and "interaction" not in said(centred)
    assert "at the variables' means" in said(plain)
    assert said(centred) == "Centred at the mean: M and explicit."
    middle = simple_slopes(plain).lines[1].slope
    assert middle == pytest.approx(centred.terms[1].result)


@pytest.mark.parametrize("square", ["M^2", "M ** 2", "I(M^2)", "`M`^2"])
def test_a_square_is_a_square(square):
    names = [term.name for term in regress(study(), f"joy ~ M + {square}").terms]
    assert names == ["Intercept", "M", "I(M**2)"]


def test_any_name_will_do():
    data = study()
    names = {"Größe in cm": data.known.age, "class": data.known.group, "v0.a": data.known.explicit}
    found = regress(with_known(data, **names), "joy ~ log(`Größe in cm`) + class + abs(v0.a) + `0`")
    expected = ["Intercept", "log(Größe in cm)", "class[T.coached]", "abs(v0.a)", "0"]
    assert [term.name for term in found.terms if term.result] == expected


@pytest.mark.parametrize(
    ("formula", "complaint"),
    [
        ("joy ~ explict", "called explict. Choose from explicit, joy"),
        ("joy ~ print(M)", "no function print"),
        ("joy ~ I(M.real)", "called M.real"),
        ("joy ~ {M + 1}", "cannot be read"),
        ("joy ~ I((M).real)", "cannot be read"),
        ("joy ~ log(M)(age)", "cannot be read"),
        ("joy ~ I(M * 9**9**9)", "cannot be computed for everyone"),
        ("joy + age ~ M", "cannot be read"),
        ("joy ~", "cannot be read"),
        ("M", "cannot be read"),
        ("joy ~ (M - age)^2", "ambiguous"),
        ("joy ~ M - age", "a minus takes age out"),
        ("joy ~ 0 + M", "backticks"),
        ("joy ~ joy + M", "cannot predict itself"),
        ("joy ~ log(M)", "cannot be computed for everyone"),
        ("joy ~ center(group)", "holds groups"),
    ],
)
def test_a_formula_that_cannot_be_meant_is_refused(formula, complaint):
    with pytest.raises(OmtError, match=complaint):
        regress(study(), formula)


PIECES = re.split(" ", "M joy group passed `0` 1 2 .5 + - * : / ^ ( ) ~ > ` . I( log( scale(")


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.sampled_from(["joy ~ ", "M ~ age + ", "passed ~ M * ", ""]),
    st.lists(st.sampled_from(PIECES), max_size=6),
)
def test_any_formula_gives_a_table_or_a_message(start, pieces):
    try:
        found = regress(study(people=80, coded=40), start + " ".join(pieces))
    except OmtError as error:
        assert str(error).endswith((".", ")"))
    else:
        assert len(regression_rows(found).rows) == len(found.terms) > 1


@pytest.mark.parametrize("coded", [0, 22])
def test_without_enough_people_there_is_no_interval(coded):
    data = study(coded=coded)
    found = regress(data, FORMULA)
    table = frame(found)
    assert set(table.status) == {"uncorrected"}
    assert table.filter(regex="(^|_)(se|low|high|p)$").isna().all(axis=None)
    expected = smf.ols(FORMULA, data.known.join(data.model)).fit().params
    np.testing.assert_allclose(table.estimate[expected.index], expected)
    assert "at least 25 people" in said(found) and "--sample-people 60" in said(found)


def test_without_a_model_the_sample_stands_alone():
    data = replace(study(), model=pd.DataFrame(), expected=pd.DataFrame())
    found = regress(data, FORMULA)
    expected = smf.ols(FORMULA, data.known.join(data.human)).fit().params
    assert (found.status, found.people) == ("human", 60)
    np.testing.assert_allclose(frame(found).estimate[expected.index], expected)
    uncoded = replace(data, sampled=np.zeros(200, bool))
    assert {term.status for term in regress(uncoded, FORMULA).terms} == {"unsupported"}
    assert {term.status for term in mediate(uncoded, "joy", "group", "M").terms} == {"unsupported"}
    assert people_needed(uncoded, FORMULA).size > 60


def test_missing_values_and_people_added_later_are_left_out_and_counted():
    data = study()
    data = replace(
        with_known(data, age=data.known.age.mask(data.people % 20 == 0)),
        strata=(data.people >= 180).astype(int),
    )
    found = regress(data, FORMULA)
    assert (found.people, found.human_coded) == (171, 57)
    assert "10 rows" in said(found) and "19 people are left out" in said(found)


@pytest.mark.parametrize("coded", [60, 200])
def test_a_term_that_the_data_leave_open_spares_the_others(coded):
    data = study(coded=coded)
    gender = pd.Categorical(np.where(data.people == 3, "x", np.where(data.people % 2, "f", "m")))
    data = with_known(data, gender=gender, months=12 * data.known.age)
    found = regress(data, "joy ~ M + gender + age + months")
    assert [t.name for t in found.terms if t.status == "unsupported"] == [
        "Intercept",
        "gender[T.x]",
        "age",
        "months",
    ]
    assert found.terms[1].result.se < 0.2 and "gender[T.x], age, months: too few" in said(found)


@pytest.mark.parametrize("coded", [100, 200])
def test_separation_gives_no_figure(coded):
    data = study(coded=coded)
    sure = ((data.known.passed == 1) & (data.people % 3 == 0)).astype(float)
    sure = pd.Categorical(sure)
    found = regress(with_known(data, sure=sure), "passed ~ M + sure")
    assert [term.result is None for term in found.terms] == [False, False, True]


def test_a_score_that_nobody_has_gives_no_figure():
    data = study()
    nobody = regress(replace(data, human=data.human * 0), "joy ~ M + age")
    assert nobody.terms[1].status == "unsupported"
    outcome = regress(replace(data, human=data.human * 0), "M ~ age")
    assert {term.status for term in outcome.terms} == {"unsupported"}
    blind = regress(replace(data, model=data.model * 0, expected=data.model * 0), "joy ~ M")
    assert blind.terms[1].result.estimate == pytest.approx(blind.terms[1].human.estimate)


def test_firths_penalty_adds_half_a_case_to_each_cell():
    x, y = np.repeat([0.0, 1.0], 10), np.repeat([0.0, 1.0, 1.0], [7, 3, 10])
    found = fits.logistic(np.ones((1, 20)), np.column_stack([np.ones(20), x]), y)[0]
    assert found == pytest.approx(np.log([3.5 / 7.5, 10.5 / 0.5 * 7.5 / 3.5]), abs=5e-3)


def test_a_model_that_makes_no_error_is_worth_coding_everyone():
    values, rows = np.random.default_rng(0).normal(size=300), np.ones(300, bool)
    resampling = Resampling(np.arange(300), np.arange(300) < 50, np.zeros(300))
    sample = resampling.of_sample(fits.moments, [values], rows)
    found = debias(sample, sample, resampling.of_everyone(fits.moments, [values], rows))
    assert found[0] == pytest.approx((values.mean(), values.std(ddof=1)), abs=0.01)


def test_the_kind_of_regression_follows_the_outcome():
    data = study()
    assert "group is coached" in said(regress(data, "group ~ M"))
    assert not regress(data, "passed ~ M", logistic=False).is_logistic
    with pytest.raises(OmtError, match="two values"):
        regress(data, "joy ~ M", logistic=True)


def test_mediation_has_the_paths_of_least_squares():
    data = study(coded=200)
    table = data.known.join(data.human)
    a, b, total = (
        smf.ols(f"{start} group + age", table).fit().params
        for start in ("M ~", "joy ~ M +", "joy ~")
    )
    found, coached = frame(mediate(data, "joy", "group", "M", ["age"])), "group[T.coached]"
    expected = [a[coached], b.M, b[coached], a[coached] * b.M, total[coached]]
    assert list(found.index) == ["a", "b", "direct", "indirect", "total"]
    np.testing.assert_allclose(found.estimate, expected, atol=1e-8)
    assert found.beta["indirect"] == pytest.approx(found.beta["a"] * found.beta["b"])
    corrected = frame(mediate(study(), "joy", "group", "M", ["age"]))
    assert set(corrected.status) == {"corrected"}
    assert corrected.estimate["total"] == pytest.approx(total[coached])
    assert corrected.low["indirect"] < expected[3] < corrected.high["indirect"]
    with pytest.raises(OmtError, match="one role"):
        mediate(data, "joy", "M", "M")


def test_a_description_corrects_only_what_involves_a_score():
    data, whole = study(), study(coded=200)
    table = whole.known.join(whole.human)
    found = describe(data, ["M", "joy", "group"])
    figures = {figure[:3]: figure for figure in found.figures}
    assert len(frame(found)) == len(description_rows(found).rows) == 9
    assert figures["sd", "joy", None].result.estimate == pytest.approx(table.joy.std())
    known, score = figures["correlation", "joy", "group"], figures["correlation", "M", "joy"]
    assert known.result.estimate == pytest.approx(table.joy.corr(table.group.cat.codes))
    assert (known.status, score.status) == ("human", "corrected")
    assert score.result.low < table.joy.corr(table.M) < score.result.high
    assert "coached counts as 1" in said(found)


def test_variables_that_nobody_has_together_have_no_correlation():
    data = study()
    odd = data.people % 2 == 1
    data = with_known(data, joy=data.known.joy.mask(odd), age=data.known.age.mask(~odd))
    found = describe(data, ["joy", "age"])
    assert found.figures[-1].status == "unsupported" and "(joy, age)" in said(found)


@pytest.mark.parametrize("coded", [0, 60])
def test_the_planned_sample_gives_the_margin(coded):
    margins = []
    for seed in range(8):
        plan = people_needed(study(500, coded, seed=seed), FORMULA, margin=0.14)
        assert plan.more == plan.size - coded and f"--sample-people {plan.size}" in said(plan)
        found = frame(regress(study(500, plan.size, seed=seed), FORMULA)).drop(["Intercept", "age"])
        margins.append((found.beta_high - found.beta)[["M", "M:explicit"]].max())
    assert 0.1 < np.mean(margins) < 0.15


def test_a_plan_says_when_the_study_is_too_small():
    plan = people_needed(study(), FORMULA, margin=0.02)
    assert plan.size == 200 and "more participants" in said(plan)
    assert people_needed(study(coded=200), FORMULA).more == 0


@pytest.mark.parametrize("formula", [FORMULA, "passed ~ group * M", "M ~ group * wave"])
def test_the_plot_shows_users_text_as_it_is(formula, tmp_path):
    data = study(waves=2)
    labels = dict.fromkeys(["explicit", "group", "wave"], r"$\oops$ <b>")
    found = regress(replace(data, labels=labels), formula)
    texts = list(ElementTree.fromstring(interaction_plot(found, "de", "svg")).itertext())
    assert r"$\oops$ <b>" in texts
    assert interaction_plot(found).startswith(b"\x89PNG")
    with pytest.raises(OmtError, match="no interaction"):
        interaction_plot(regress(data, "joy ~ M"))
