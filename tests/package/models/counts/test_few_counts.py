"""Tests on few counts hold their level, and lose little to the usual tests."""

import itertools
from functools import cache

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from tolerances import close

import coherent_testing as ct

LEVELS = np.array([0.05, 0.01, 0.001])


def sizes(measure, text, totals, chances):
    """The chance of rejecting at each level, as a multiple of it, at the worst of the chances."""
    value = cache(lambda xs: measure(ct.Multinomial(np.c_[xs, np.subtract(totals, xs)]), text))
    worst = np.zeros(len(LEVELS))
    for truth in chances:
        low, high = np.array(stats.binom.interval(1 - 1e-5, totals, truth), dtype=int)
        outcomes = list(itertools.product(*map(range, low, high + 1)))
        weights = stats.binom.pmf(outcomes, totals, truth).prod(axis=1)
        kept = weights @ (np.array([value(xs) for xs in outcomes])[:, None] > LEVELS)
        worst = np.maximum(worst, (1 - kept) / LEVELS)
    return worst


@pytest.mark.parametrize(
    ("measure", "text", "totals", "chances"),
    [
        (ct.s_value, "g1.p1 = 0.0025", [1000], [[0.0025]]),
        (ct.s_value, "g1.p1 = g2.p1 = 0.5", [6, 6], [[0.5, 0.5]]),
        (ct.s_value, "g1.p1 = g2.p1 = 0.2", [20, 20], [[0.2, 0.2]]),
        (ct.p_value, "g1 = g2", [80, 80], [[p, p] for p in (0.01, 0.02, 0.03)]),
        (ct.p_value, "g1.p1 <= g2.p1", [8, 14], [[p, p] for p in np.arange(1, 10) / 10]),
        (ct.p_value, "g1.p1 >= g2.p1", [10, 200], [[0.22, 0.22]]),
        (ct.p_value, "g1.p1 - g2.p1 >= 0.1", [8, 20], [[p + 0.1, p] for p in np.arange(9) / 10]),
        (ct.p_value, "2*g1.p1 <= g2.p1", [1000, 1000], [[p, 2 * p] for p in (0.001, 0.002)]),
        (ct.p_value, "g1 = g2 = g3", [3, 5, 8], [[p] * 3 for p in (0.2, 0.35, 0.5)]),
    ],
)
def test_enumerated_sizes(measure, text, totals, chances):
    found = sizes(measure, text, totals, chances)
    assert found.max() <= 1.25
    assert found[0] > 0.4  # nor is the level bought by never rejecting


@pytest.mark.parametrize("measure", [ct.p_value, ct.s_value])
def test_simulated_size_for_many_small_counts(measure):
    tables = np.random.default_rng(0).multinomial(80, np.full(40, 1 / 40), 300)
    uniform = ct.Multinomial(tables[0]).hypothesis("=".join(f"p{i + 1}" for i in range(40)))
    rejected = sum(measure(ct.Multinomial(table), uniform) <= 0.05 for table in tables)
    assert 0 < rejected <= stats.binom.ppf(0.99, 300, 0.06)


def test_no_failures_in_96_do_not_show_a_rate_below_two_per_cent():
    model = ct.Multinomial({"fail": 0, "ok": 96})
    assert ct.three_way_test(model, "fail < 0.02") == "undecided"
    assert ct.three_way_test(model, "fail < 0.04") == "accept"


@pytest.mark.parametrize(("x", "n"), [(0, 12), (3, 10), (9, 40), (7, 7)])
def test_the_region_for_one_chance_is_the_binomial_tests_without_gaps(x, n):
    chances, model = np.arange(1, 100) / 100, ct.Multinomial([x, n - x])
    found = np.array([ct.s_value(model, f"p1 = {p}") for p in chances])
    fine = np.arange(1, 20_000) / 20_000
    pmf = stats.binom.pmf(np.arange(n + 1)[:, None], n, fine)
    tests = (pmf * (pmf <= pmf[x] * (1 + 1e-9))).sum(axis=0)
    filled = np.minimum(np.maximum.accumulate(tests), np.maximum.accumulate(tests[::-1])[::-1])
    assert found == approx(filled[199::200], rel=2e-3)


@pytest.mark.parametrize("table", [[[7, 3], [2, 9]], [[19, 11], [10, 20]], [[3, 2], [4, 21]]])
def test_two_shares_get_boschloos_test(table):
    expected = stats.boschloo_exact(np.transpose(table), "greater").pvalue
    assert ct.p_value(ct.Multinomial(table), "g1.p1 <= g2.p1") == close(expected, 2e-3)


@pytest.mark.parametrize(
    "table",
    [[[0, 80], [4, 76]], [[0, 10], [1200, 3800]], [[2, 8], [10**7, 10**9]], [[90, 10], [5, 95]]],
)
def test_two_shares_are_never_judged_more_weakly_than_by_fisher(table):
    for text, side in [("=", "two-sided"), ("<=", "greater"), (">=", "less")]:
        found = ct.p_value(ct.Multinomial(table), f"g1.p1 {text} g2.p1")
        fisher = stats.fisher_exact(table, side).pvalue
        assert fisher / 20 < found <= fisher * (1 + 1e-5)


@pytest.mark.parametrize(
    ("table", "fisher", "error"),
    [  # from fisher.test in R
        ([[8, 2, 1], [3, 6, 5]], 0.0493467, 0),
        ([[9, 4, 3, 1, 6], [3, 8, 4, 5, 2], [2, 3, 9, 4, 4], [5, 5, 3, 6, 4]], 0.1033463, 0.1),
    ],
)
def test_equal_rows_get_fishers_test_with_ties_halved(table, fisher, error):
    model = ct.Multinomial(table)
    found = ct.p_value(model, " = ".join(model.space.groups))
    assert fisher / 1.2 * (1 - error) <= found <= fisher * (1 + error)
    turned = ct.Multinomial(np.flip(table))
    assert ct.p_value(turned, " = ".join(model.space.groups)) == approx(found)


def test_stated_shares_get_the_exact_multinomial_test():
    law = stats.multinomial(12, [0.1, 0.3, 0.6])
    chances = law.pmf([(a, b, 12 - a - b) for a in range(13) for b in range(13 - a)])
    observed = law.pmf([3, 5, 4])
    expected = chances[chances < observed * (1 - 1e-9)].sum() + observed / 2
    assert ct.p_value(ct.Multinomial([3, 5, 4]), "p1 = 0.1, p2 = 0.3") == approx(expected)


@pytest.mark.parametrize("measure", [ct.p_value, ct.s_value])
@pytest.mark.parametrize(
    "text",
    ["g1 = g2", "g1.p1 = g2.p1", "g1.p1 - g2.p1 <= 0.005", "2*g1.p1 + g1.p2 = 2*g2.p1 + g2.p2"],
)
def test_large_counts_keep_their_chi_square_values(measure, text):
    table = [[3100, 4000, 2900], [2950, 4050, 3000]]
    plain = measure(ct.Multinomial(table, tails="chi-square"), text)
    assert measure(ct.Multinomial(table), text) == approx(plain)


@pytest.mark.parametrize("size", [1, 30, 100_000])
@pytest.mark.parametrize("unused", [1, 4])
def test_categories_that_are_ruled_out_and_unseen_change_nothing(size, unused):
    counts = (size * np.array([6, 4, 2]) + round(3 * size**0.5) * np.array([1, 0, -1]) + 1).tolist()
    text = "p1 = 1/2, p2 = 1/3, p3 = 1/6"
    expected = ct.p_value(ct.Multinomial(counts), text)
    assert ct.p_value(ct.Multinomial(counts + [0] * unused), text) == close(expected, 1e-9)
    assert ct.p_value(ct.Multinomial(counts + [1] * unused), text) == 0
    if size > 1000:
        fitted = sum(counts) * np.array([3, 2, 1]) / 6
        assert expected == close(stats.power_divergence(counts, fitted, lambda_=0).pvalue, 1e-6)


def test_a_category_that_no_group_uses_takes_no_degree_of_freedom():
    table = np.array([[8000, 5000, 3000], [7800, 5200, 3000]])
    model = ct.Multinomial(np.pad(table, [(0, 0), (0, 4)]))
    expected = stats.chi2_contingency(table, lambda_=0).pvalue
    assert ct.p_value(model, "g1 = g2") == close(expected, 1e-6)
    assert ct.p_value(ct.Multinomial([[5, 0, 0], [3, 0, 0]]), "g1 = g2") == 1
