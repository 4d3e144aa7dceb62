"""Marginal means, against R's emmeans."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels import formula
from tolerances import close

import coherent_testing as ct

DATA = Path(__file__).parents[3] / "data"
EMMEANS = pd.read_csv(DATA / "emmeans.csv")
SLEEP = pd.read_csv(DATA / "sleep.csv")
LOOMS = pd.read_csv(DATA / "looms.csv").astype({"tension": pd.CategoricalDtype(list("LMH"))})
NESTED = LOOMS.assign(loom=LOOMS.wool + LOOMS.tension.astype(str))
means = ct.Estimates.marginal_means


def ols(terms, data=LOOMS):
    return smf.ols(f"breaks ~ {terms}", data).fit()


def glm(text, family):
    return smf.glm(text, LOOMS, family=family).fit(tol=1e-13)


CASES = {
    "additive": lambda: means(ols("wool + tension"), "tension"),
    "interaction": lambda: means(ols("C(wool, Sum) * C(tension, Helmert)"), "C(tension)"),
    "by": lambda: means(ols("wool * tension"), "tension", by="wool"),
    "additive_by": lambda: means(ols("wool + tension + center(speed)"), "tension", by="wool"),
    "covariates": lambda: means(ols("tension * np.log(speed) + wool + night"), "tension"),
    "weighted": lambda: means(
        smf.wls("breaks ~ 0 + wool + tension + Q('speed')", LOOMS, weights=LOOMS.speed).fit(),
        "tension",
    ),
    "poisson": lambda: means(
        glm("breaks ~ wool * tension + speed", sm.families.Poisson()), "tension"
    ),
    "logit": lambda: means(smf.logit("high ~ wool + tension", LOOMS).fit(disp=0), "tension"),
    "paired": lambda: means(smf.ols("extra ~ C(group) + C(ID)", SLEEP).fit(), "group"),
}


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request):
    before, formula.options.formula_engine = formula.options.formula_engine, request.param
    yield
    formula.options.formula_engine = before


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("case", CASES)
def test_means_and_pairs_are_those_of_emmeans(case):
    model, expected = CASES[case](), EMMEANS[EMMEANS.case == case]
    table, pairs = model.to_frame(), expected[expected.kind == "pair"]
    expected = expected[expected.kind == "mean"]
    assert table.estimate.tolist() == close(expected.estimate.tolist(), 1e-6)
    assert table.standard_error.tolist() == close(expected.se.tolist(), 1e-6)
    assert [ct.p_value(model, h) for h in model.pairs()] == close(pairs.p.tolist(), 1e-5)


def test_families_stay_within_each_level_of_by():
    model = CASES["by"]()
    assert model.pairs()[2:4] == ["A.M = A.H", "B.L = B.M"]
    assert model.versus("L", "less") == ["A.M >= A.L", "A.H >= A.L", "B.M >= B.L", "B.H >= B.L"]


def test_an_additive_model_knows_that_its_differences_repeat():
    model = CASES["additive_by"]()
    assert model.dimension == 4
    assert model.hypothesis("A.L = A.M") == model.hypothesis("B.L = B.M")
    gap = ct.p_value(model, "B.L <= B.M")
    assert ct.posterior_probability(model, "B.L <= B.M") == pytest.approx(gap, abs=0.003)


def test_a_mixed_model_of_paired_data_gives_the_paired_t_test():
    fit = smf.mixedlm("extra ~ C(group)", SLEEP, groups="ID").fit()
    model, wide = means(fit, "group"), SLEEP.pivot(index="ID", columns="group")["extra"]
    assert model.values == pytest.approx(wide.mean().to_numpy())
    assert ct.p_value(model, *model.pairs()) == close(stats.ttest_rel(wide[1], wide[2])[1], 1e-3)


@pytest.mark.parametrize(
    ("engine", "index"),
    [("patsy", range(47)), ("patsy", [0] * 47), ("formulaic", range(47))],
    indirect=["engine"],
)
def test_rows_that_the_fit_dropped_do_not_move_a_covariate(engine, index):
    gappy = LOOMS.assign(breaks=LOOMS.breaks.where(LOOMS.speed < 19)).set_axis(index)
    found, clean = (means(ols("tension + speed", d), "tension") for d in (gappy, gappy.dropna()))
    assert found.values == pytest.approx(clean.values)


@pytest.mark.filterwarnings("ignore")
def test_an_unused_level_is_left_out():
    data = LOOMS[LOOMS.tension != "L"]
    expected = data.groupby("tension", observed=True).breaks.mean().to_dict()
    assert means(ols("tension", data), "tension").to_frame().estimate.to_dict() == close(
        expected, 1e-12
    )


def test_many_factors_need_no_grid_of_all_their_combinations():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.choice(list("abc"), (200, 30))).add_prefix("f")
    fit = ols(" + ".join(data), data.assign(breaks=rng.normal(size=200)))
    assert ct.p_value(means(fit, "f7"), "a = b") == close(fit.pvalues["f7[T.b]"], 1e-9)


def test_the_printed_model_says_what_was_averaged_and_on_which_scale():
    printed = " ".join(repr(CASES["poisson"]()).split())
    assert "Averaged equally over wool. At the mean speed = 15" in printed
    assert "On the log scale" in printed


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: means(ols("tension + C(loom) + night", NESTED), "tension"), "not estimable"),
        (lambda: means(ols("wool + speed"), "wool", at={"sped": 1}), "keys among.*'speed'"),
        (lambda: means(ols("wool + speed"), "wool", at={"speed": "12"}), "must be a number"),
        (lambda: means(ols("wool + tension"), "wool", at={"tension": "X"}), "among its levels"),
        (lambda: means(ols("wool + speed"), "speed"), r"refit with C\(speed\)"),
        (lambda: means(ols("wool"), "tension"), r"not among the factors \['wool'\]"),
        (lambda: means(ols("wool"), "wool", by="wool"), "also in by"),
        (lambda: means(ols("wool + C(speed > 14)"), "wool"), "cuts 'speed' into categories"),
        (lambda: means(ols("wool + I(speed / speed.std())"), "wool"), "in a column"),
        (lambda: means(sm.OLS(LOOMS.breaks, LOOMS.speed).fit(), "wool"), "from a formula"),
        (lambda: means(ols("wool"), "wool").versus("C"), "control: 'C' is not"),
    ],
)
def test_bad_requests_name_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def split_plot():
    """Six subjects in two arms, each measured three times."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"who": np.repeat(range(6), 3), "time": list("abc") * 6})
    y = np.repeat(rng.normal(0, 3, 6), 3) + rng.normal(size=18)
    return table.assign(arm=np.where(table.who < 3, "x", "y"), y=y)


def test_a_mixed_model_compares_arms_as_a_t_test_of_the_subjects_means_does():
    table = split_plot()
    model = means(smf.mixedlm("y ~ arm * time", table, groups="who").fit(), "arm")
    own = table.groupby("who").y.mean()
    assert ct.p_value(model, "x = y") == close(stats.ttest_ind(own[:3], own[3:]).pvalue, 1e-3)


def test_a_mixed_model_compares_times_as_a_fit_with_fixed_subjects_does():
    table = split_plot()
    mixed = means(smf.mixedlm("y ~ arm + time", table, groups="who").fit(), "time")
    fixed = smf.ols("y ~ time + C(who)", table).fit()
    assert ct.p_value(mixed, "a = b") == close(fixed.pvalues["time[T.b]"], 1e-3)
    assert "Satterthwaite" in mixed.assumptions


def test_strata_that_repeat_the_same_contrasts_cost_nothing():
    fit = ols("wool + tension")
    alone, within = means(fit, "tension"), means(fit, "tension", by="wool")
    expected = ct.closed_test(alone, alone.versus("L")).tolist() * 2
    assert ct.closed_test(within, within.versus("L")).tolist() == close(expected, 1e-6)


@pytest.mark.usefixtures("engine")
def test_at_sets_covariates_and_keeps_levels():
    fit = ols("tension * np.log(speed) + wool")
    model = means(fit, "tension", by="speed", at={"speed": [12, 17.5], "wool": "B"})
    points = pd.DataFrame({"speed": np.repeat([12, 17.5], 3), "tension": list("LMH") * 2})
    assert model.values == pytest.approx(fit.predict(points.assign(wool="B")).to_numpy())
    assert "At wool = B" in model.assumptions
    assert means(fit, "tension", at={"tension": ["H", "L"]}).pairs() == ["H = L"]


def test_outliers_that_a_robust_fit_sets_aside_are_still_rows():
    wild = LOOMS.assign(breaks=LOOMS.breaks + 900 * (LOOMS.index < 3))
    fit = smf.rlm("breaks ~ wool + speed", wild, M=sm.robust.norms.TukeyBiweight()).fit()
    assert (fit.weights == 0).any()
    at_mean = fit.predict(pd.DataFrame({"wool": ["A", "B"], "speed": wild.speed.mean()}))
    assert means(fit, "wool").values == close(at_mean.to_numpy(), 1e-9)
    terms = ct.Estimates.from_fit(fit)
    assert terms.df == fit.df_resid and terms.covariance == close(fit.cov_params().to_numpy(), 1e-9)


def test_frequency_weights_are_repeated_rows():
    counts = (LOOMS.speed - 10) ** 2
    weighted = smf.glm("breaks ~ wool * speed", LOOMS, freq_weights=counts).fit()
    repeated = ols("wool * speed", LOOMS.loc[LOOMS.index.repeat(counts)])
    found, expected = (ct.p_value(means(fit, "wool"), "A = B") for fit in (weighted, repeated))
    assert found == close(expected, 1e-7)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.usefixtures("engine")
def test_an_empty_cell_leaves_the_other_means():
    data = LOOMS[NESTED.loom != "AH"]
    fit, cells = ols("wool * tension", data), data.groupby(["wool", "tension"]).breaks.mean()
    model = means(fit, "tension", by="wool")
    assert model.values == pytest.approx(cells.dropna().to_numpy())
    assert model.pairs() == ["A.L = A.M", "B.L = B.M", "B.L = B.H", "B.M = B.H"]
    assert model.versus("H") == ["B.L = B.H", "B.M = B.H"]
    assert "do not determine them: A.H" in model.assumptions
    assert means(fit, "tension").space.names == ("L", "M")


@pytest.mark.usefixtures("engine")
def test_a_column_of_type_string_is_a_factor():
    found = means(ols("wool + tension", LOOMS.astype({"wool": "string"})), "wool")
    assert found.values == pytest.approx(means(ols("wool + tension"), "wool").values)


@pytest.mark.parametrize("engine", ["formulaic"], indirect=True)
def test_a_constant_that_formulaic_has_forgotten_is_refused(engine):
    k = 2  # noqa: F841
    with pytest.raises(ValueError, match=r"x \* k .* in a column"):
        means(smf.ols("breaks ~ wool + I(speed * k)", LOOMS).fit(), "wool")


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@pytest.mark.parametrize("terms", ["wool + speed", "wool * speed"])
def test_a_covariate_far_from_zero_gives_the_same_means_or_advice(terms):
    expected = means(ols(terms), "wool")
    answered = []
    for digits in range(3, 13):
        fit = ols(terms, LOOMS.assign(speed=LOOMS.speed + 10**digits * LOOMS.speed.std()))
        try:
            found = means(fit, "wool")
        except ValueError as error:
            assert "subtract its mean" in str(error)
            continue
        answered.append(digits)
        assert found.covariance.diagonal() == close(expected.covariance.diagonal(), 0.01)
        assert ct.p_value(found, "A = B") == close(ct.p_value(expected, "A = B"), 0.02)
    assert answered == [3, 4, 5, 6]


def test_a_fit_that_lost_a_term_without_a_warning_is_refused():
    """Its pseudo-inverse gives up a little sooner than its count of the rank does."""
    scale = 1.2e15 / np.linalg.cond(ols("wool + I(speed * 1e6)").model.exog) * 1e6
    fit = ols("wool + speed", LOOMS.assign(speed=scale * LOOMS.speed))
    assert fit.model.rank == 3 and fit.ssr > ols("wool + speed").ssr * 1.001
    with pytest.raises(ValueError, match="lost part of the design"):
        means(fit, "wool")


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_units_of_a_covariate_do_not_matter(scale):
    """A covariate as large as a Unix time must not make the means look equal by construction."""
    fit = ols("wool + speed", LOOMS.assign(speed=scale * LOOMS.speed))
    expected = ols("wool + speed").pvalues["wool[T.B]"]
    assert ct.p_value(means(fit, "wool"), "A = B") == close(expected, 1e-6)
