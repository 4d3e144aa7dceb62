import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import coherent_testing as ct
from coherent_testing.model_free.histogram import least_distance

NORMAL = stats.norm(0, 1)
CENSORED = SimpleNamespace(cdf=lambda x: np.where(x < 0, 0, NORMAL.cdf(x)))
TENTHS = stats.rv_discrete(values=([0.1, 0.2, 0.3], [0.2, 0.3, 0.5]))


def normal_sample(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def test_statistic_and_threshold_follow_the_definition():
    x = normal_sample(103)
    edges = [-np.inf, *np.sort(x)[[j * 103 // 10 - 1 for j in range(1, 10)]], np.inf]
    shares = [np.mean((a < x) & (x <= b)) for a, b in itertools.pairwise(edges)]
    expected = np.abs(shares - np.diff(NORMAL.cdf(edges))).sum()
    for null in (NORMAL, stats.Normal()):
        assert ct.histogram_test(x, null).statistic == pytest.approx(expected)
    assert ct.histogram_test(x[:100], NORMAL).epsilon == pytest.approx(0.8911657120)


def test_moving_only_when_forced_is_shortest():
    rng = np.random.default_rng(1)
    for _ in range(50):
        least, most = np.sort(rng.integers(-3, 4, (2, 4)), axis=0)
        paths = itertools.product([0], *map(range, least, most + 1), [0])
        assert least_distance(least, most) == np.abs(np.diff(list(paths))).sum(axis=1).min()


@pytest.mark.parametrize("bias", [0.02, 0.3, 0.5])
def test_exact_level_and_some_power_on_a_coin(bias):
    null, heads = stats.bernoulli(bias), np.arange(101)
    reject = [ct.histogram_test(np.arange(100) < h, null, calibrated=True).reject for h in heads]
    assert stats.binom.pmf(heads, 100, bias) @ reject <= 0.05
    assert stats.binom.pmf(heads, 100, bias + 0.4) @ reject > 0.95


@pytest.mark.parametrize(
    ("null", "draw", "resolution"),
    [
        (stats.lognorm(2), lambda rng: np.sort(rng.lognormal(0, 2, 200)), None),
        (stats.poisson(3, loc=-5), lambda rng: rng.poisson(3, 200) - 5, None),
        (stats.poisson(3, loc=0.1), lambda rng: rng.poisson(3, 200) + 0.1, None),
        (stats.hypergeom(20, 7, 12), lambda rng: rng.hypergeometric(7, 13, 12, 200), None),
        (TENTHS, lambda rng: 0.1 * rng.choice([1, 2, 3], 200, p=TENTHS.pk), None),
        (CENSORED, lambda rng: rng.normal(size=200).clip(0), None),
        (NORMAL, lambda rng: rng.normal(size=2000).round(1), 0.1),
        (stats.poisson(30), lambda rng: rng.poisson(30, 200).round(-1), 10),
    ],
    ids=["skewed", "counts", "offset", "urn", "tenths", "mixed", "rounded", "rounded counts"],
)
def test_simulated_level(null, draw, resolution):
    rng = np.random.default_rng(2)
    options = {"resolution": resolution, "calibrated": True}  # the lower of the two thresholds
    rejections = sum(ct.histogram_test(draw(rng), null, **options).reject for _ in range(200))
    assert stats.binomtest(rejections, 200, 0.05, alternative="greater").pvalue > 0.01


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16")
def test_both_kinds_of_discrete_distribution_agree():
    x = np.random.default_rng(3).binomial(3, 0.6, 400)
    old, new = (ct.histogram_test(x, d) for d in (stats.binom(3, 0.5), stats.Binomial(n=3, p=0.5)))
    assert new.statistic == pytest.approx(old.statistic) and old.statistic > 0


def test_calibration_uses_nearly_all_of_the_level():
    threshold = ct.histogram_test(normal_sample(100), NORMAL, calibrated=True).threshold
    cuts = np.sort(np.random.default_rng(4).uniform(size=(50_000, 100)))[:, 9:90:10]
    distances = np.abs(np.diff(cuts, prepend=0, append=1) - 0.1).sum(axis=1)
    assert 0.04 < np.mean(distances > threshold) < 0.05
    tiny = [ct.histogram_test(cuts[0], NORMAL, delta=1e-9, calibrated=c) for c in (False, True)]
    assert tiny[0] == tiny[1]


@pytest.mark.parametrize("null", [NORMAL, ct.NormalLocation(1), [stats.norm(9, 1), NORMAL]])
def test_ties_are_an_error_only_when_they_could_matter(null):
    x = normal_sample(2000)
    for coarse in (x.round(1), np.floor(x * 2) / 2, np.zeros(2000)):
        with pytest.raises(ValueError, match="resolution="):
            ct.histogram_test(coarse, null)
    assert not ct.histogram_test(x.round(3), null).reject
    assert ct.histogram_test((3 * x).round(1), null).reject
    assert ct.histogram_test((3 * x).round(1), null, resolution=0.1).reject


def test_a_collection_is_as_near_as_its_nearest_member():
    x, nulls = normal_sample(400), {"far": stats.norm(2, 1), "near": stats.t(5)}
    alone = [ct.histogram_test(x, null).statistic for null in nulls.values()]
    assert ct.histogram_test(x, nulls).statistic == min(alone)


@pytest.mark.parametrize("spread", [0.01, 1, 3])
@pytest.mark.parametrize("clusters", [0, 8])
def test_family_distance_is_just_below_the_minimum_on_a_fine_grid(spread, clusters):
    x = 10 + spread * normal_sample(100) + clusters * (np.arange(100) < 40)
    cdf = stats.norm.cdf(np.sort(x)[9:90:10], np.arange(0, 30, 2e-4)[:, None])
    least = np.abs(np.diff(cdf, prepend=0, append=1) - 0.1).sum(axis=1).min()
    assert least - 2e-4 < ct.histogram_test(x, ct.NormalLocation(1)).statistic <= least


def test_family_search_ends_on_data_in_the_wrong_units():
    x = normal_sample(10_000)
    for scale in (1e-9, 1e9, 1e30):
        assert ct.histogram_test(x * scale, ct.NormalLocation(1)).reject


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_units_and_order_do_not_matter(scale, shift):
    x = 1.2 * normal_sample(400)
    moved = np.sort(x) * scale + shift
    for null, same in [
        (NORMAL, stats.norm(shift, scale)),
        (ct.NormalLocation(1), ct.NormalLocation(scale)),
    ]:
        expected = ct.histogram_test(x, null).statistic
        assert ct.histogram_test(moved, same).statistic == pytest.approx(expected, abs=1e-4)


def test_says_when_no_sample_could_reject():
    for n in range(1, 13):
        result = ct.histogram_test(100 + np.arange(n), [NORMAL, ct.NormalLocation(1e-3)])
        assert result.can_reject == (n == 7 or n >= 9)
        assert ("no sample could" in repr(result)) != result.can_reject


def test_not_rejecting_bounds_the_distribution_function():
    rng, grid, kept = np.random.default_rng(5), np.linspace(-5, 5, 201), 0
    for shift in np.linspace(0, 1, 100):
        result = ct.histogram_test(rng.normal(shift, 1, 400), NORMAL)
        kept += not result.reject
        gap = np.abs(NORMAL.cdf(grid - shift) - NORMAL.cdf(grid)).max()
        assert result.reject or gap <= result.cdf_margin
    assert 0 < kept < 100


@pytest.mark.parametrize(
    "change",
    [
        {"x": []},
        {"x": [1, np.nan]},
        {"delta": 0},
        {"resolution": -1},
        {"resolution": "0.1"},
        *({"null": null} for null in ([], "norm", stats.norm, stats.Normal)),
        *({"null": null} for null in (stats.norm(0, -1), stats.norm([0, 1]))),
    ],
)
def test_bad_input_names_the_argument(change):
    with pytest.raises((TypeError, ValueError), match=rf"\b{next(iter(change))}\b"):
        ct.histogram_test(**{"x": [0.5], "null": NORMAL, **change})


def test_the_margin_is_claimed_only_for_the_rounded_distributions():
    # All of the null rounds to 0, so these data cannot tell it from a point mass there.
    result = ct.histogram_test(np.zeros(10_000), stats.uniform(-0.5, 1), resolution=1)
    assert not result.reject and result.cdf_margin < 0.5
    assert "once both are rounded to 1" in repr(result)


DIE = stats.randint(1, 7)


@pytest.mark.parametrize("bias", [0.001, 0.02, 0.3, 0.5, 0.97])
@pytest.mark.parametrize("n", [7, 100])
def test_a_coin_gets_the_exact_pearson_test(bias, n):
    heads, null = np.arange(n + 1), stats.bernoulli(bias)
    gap, chance = np.abs(heads - n * bias).round(9), stats.binom.pmf(heads, n, bias)
    exact = [chance[gap >= g].sum() <= 0.05 for g in gap]
    assert [ct.histogram_test(np.arange(n) < h, null).reject for h in heads] == exact


@pytest.mark.parametrize("chances", [[1 / 3] * 3, [0.9, 0.09, 0.01], [0.5, 0.499, 0.001]])
@pytest.mark.parametrize("delta", [0.05, 1e-5])
def test_the_exact_level_on_three_values(chances, delta):
    null = stats.rv_discrete(values=([0, 1, 2], chances))
    tables = [(a, b, 20 - a - b) for a in range(21) for b in range(21 - a)]
    rejected = [
        t for t in tables if ct.histogram_test(np.repeat([0, 1, 2], t), null, delta=delta).reject
    ]
    assert rejected and stats.multinomial.pmf(rejected, 20, chances).sum() <= delta


def test_a_loaded_die_is_found_as_often_as_by_the_chi_square_test():
    rolls = np.random.default_rng(6).multinomial(300, [0.25] + [0.15] * 5, 200)
    results = [ct.histogram_test(np.repeat(range(1, 7), r), DIE) for r in rolls]
    usual = stats.chisquare(rolls, axis=1)
    assert [300 * r.statistic**2 for r in results] == pytest.approx(usual.statistic)
    assert np.mean([r.reject for r in results]) >= np.mean(usual.pvalue < 0.05) - 0.03 > 0.75
    paper = ct.histogram_test(np.repeat(range(1, 7), [75] + [45] * 5), DIE, method="paper")
    assert not paper.reject and paper.cells == 17


def test_a_list_is_rejected_just_when_each_member_is():
    rng, members = np.random.default_rng(7), [stats.poisson(3), stats.binom(9, 0.4), CENSORED]
    verdicts = set()
    for rate in np.linspace(2, 5, 20):
        x = rng.poisson(rate, 60)
        alone = [ct.histogram_test(x, member, resolution=1).reject for member in members]
        assert ct.histogram_test(x, members, resolution=1).reject == all(alone)
        verdicts.add(all(alone))
    assert verdicts == {True, False}


@pytest.mark.parametrize("stray", [0, 7, 2.5])
def test_an_impossible_value_rejects(stray):
    result = ct.histogram_test([1, 2, 3, 4, 5, 6, stray], DIE)
    assert result.reject and "no probability" in repr(result)


@pytest.mark.parametrize("rate", [3, 10**6])
def test_the_margins_of_a_discrete_member(rate):
    rng, null, kept = np.random.default_rng(8), stats.poisson(rate), 0
    grid = np.round(rate + rate**0.5 * np.linspace(-4, 4, 99))
    for shift in np.linspace(0, 0.4, 30):
        truth = stats.poisson(rate + shift * rate**0.5)
        result = ct.histogram_test(truth.rvs(400, rng), null)
        kept += not result.reject
        gap = np.abs(truth.cdf(grid) - null.cdf(grid)).max()
        assert result.reject or gap <= min(result.cdf_margin, result.epsilon / 2)
    assert 3 < kept < 25


@pytest.mark.parametrize(
    "null",
    [stats.truncate(stats.Normal(), lb=0), stats.abs(stats.Normal()), 2 * stats.Normal() + 1],
    ids=["truncated", "folded", "scaled"],
)
def test_transformed_distributions(null):
    x = null.icdf(np.linspace(0.002, 0.998, 400))
    assert [ct.histogram_test(y, null).reject for y in (x, x + 2)] == [False, True]


@pytest.mark.parametrize("n", [1, 2, 3])
def test_calibrating_a_single_cell_rejects_nothing(n):
    result = ct.histogram_test(100 + np.arange(n), NORMAL, calibrated=True)
    assert not result.reject and not result.can_reject
