"""Trends and mean ratings: their size, their power beside the usual tests, and their limits."""

import itertools
from functools import cache

import numpy as np
import pytest
from scipy import stats

import coherent_testing as ct
from coherent_testing.models.counts.best_fit import Table


def mean_rating(group, levels):
    return " + ".join(f"{i}*{group}.p{i}" for i in range(1, levels + 1))


def rejections(text, tables):
    hypothesis = ct.Multinomial(tables[0]).hypothesis(text)
    p = cache(lambda table: ct.p_value(ct.Multinomial(table), hypothesis))
    return np.mean([p(tuple(map(tuple, table))) <= 0.05 for table in tables])


def test_mean_ratings_get_about_the_permutation_tests_value():
    counts = [[0, 2, 5, 8, 5], [0, 0, 2, 8, 10]]
    ratings = [np.repeat(np.arange(5), row) for row in counts]
    expected = stats.permutation_test(ratings, lambda x, y, axis: x.sum(axis), rng=0).pvalue
    text = f"{mean_rating('g1', 5)} = {mean_rating('g2', 5)}"
    found = ct.p_value(ct.Multinomial(counts), text)
    assert expected / 2 < found < expected * 1.1
    assert ct.p_value(ct.Multinomial(np.flip(counts)), text) == pytest.approx(found, rel=0.15)
    assert ct.p_value(ct.Multinomial(counts[::-1]), text) == found


def test_a_trend_has_the_power_of_cochran_and_armitages_test():
    events = np.random.default_rng(0).binomial(10, np.linspace(0.25, 0.8, 5), (200, 5))
    doses, pooled = np.arange(-2, 3), events.mean(axis=1) / 10
    theirs = np.mean(np.abs(events @ doses) > 1.96 * np.sqrt(100 * pooled * (1 - pooled)))
    tables = np.stack([events, 10 - events], axis=-1)
    assert rejections("2*g5.p1 + g4.p1 = g2.p1 + 2*g1.p1", tables) >= theirs - 0.05


@pytest.mark.parametrize(
    ("sizes", "shares"),
    [((6, 6), [[0.2, 0.3, 0.5]] * 2), ((5, 40), [[0.5, 0, 0.5], [0.1, 0.8, 0.1]])],
)
def test_equal_mean_ratings_are_seldom_rejected_whatever_the_spreads(sizes, shares):
    tables = np.random.default_rng(0).multinomial(sizes, shares, (600, 2))
    size = rejections(f"{mean_rating('g1', 3)} <= {mean_rating('g2', 3)}", tables)
    assert 0.02 < size <= 0.065


@pytest.mark.parametrize("tail", [0.025, 0.002])
@pytest.mark.parametrize(
    ("sizes", "weights"),
    [
        ((1, 1), [1, 0]),
        ((3, 12), [1, 0]),
        ((6, 6), [1, 0]),
        ((8,), [1, -1, 0]),
        ((2, 3), [2, 1, 0]),
    ],
)
def test_limits_for_shares_cover_on_every_small_table(sizes, weights, tail):
    def splits(total):
        tuples = itertools.product(range(total + 1), repeat=len(weights))
        return [split for split in tuples if sum(split) == total]

    signed = np.concatenate([weights, np.negative(weights)][: len(sizes)])
    group, row = np.arange(len(signed)) // len(weights), (*signed.tolist(), 0)
    tables = np.array(list(itertools.product(*map(splits, sizes))))
    contrasts = [Table(table.ravel(), group).contrast(row) for table in tables]
    limits = np.array([contrast.scale * contrast.upper_limit(tail) for contrast in contrasts])
    truths = np.random.default_rng(0).dirichlet([0.6] * len(weights), (2000, 1, len(sizes)))
    chances = stats.multinomial.pmf(tables, sizes, truths).prod(axis=2)
    missed = limits < truths.reshape(len(truths), -1) @ signed[:, None]
    assert tail / 5 < (chances * missed).sum(axis=1).max() <= tail
