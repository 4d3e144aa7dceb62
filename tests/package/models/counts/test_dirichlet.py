"""Simulated Bayes factors for counts."""

import numpy as np
import pytest
from scipy import stats
from tolerances import close

import coherent_testing as ct


def test_a_needless_constraint_leaves_a_simulated_bayes_factor_alone():
    model = ct.Multinomial({"a": 30, "b": 20, "c": 10, "d": 7})
    short, padded = (ct.bayes_factor(model, h) for h in ["a <= 1/2", "a <= 1/2 and b <= 1"])
    assert padded == close(short, 1e-9)
    assert ct.bayes_factor(model, "a < 1/2, b > 0, c > 0, d > 0") == close(short, 1e-9)
    assert short == close(stats.beta.cdf(0.5, 31, 40) / stats.beta.cdf(0.5, 1, 3), 0.02)


def test_a_bayes_factor_is_within_its_stated_error_or_refused():
    counts = {"a": 0, "b": 1, "c": 9}
    found = ct.bayes_factor(ct.Multinomial(counts, prior=1 / 3), "a <= b")
    assert found == close(2 * stats.beta.cdf(0.5, 1 / 3, 4 / 3), 0.02)
    with pytest.raises(ct.Unsupported, match="prior >= 1/3"):
        ct.bayes_factor(ct.Multinomial(counts, prior=0.1), "a <= b")


def test_a_simulated_bayes_factor_does_not_turn_on_rounding():
    counts, text = [[55, 83, 50], [24, 42, 39]], "2*g1.p1 + g1.p2 = 2*g2.p1 + g2.p2"
    priors = 1 + 1e-15 * np.random.default_rng(0).integers(1, 9, (4, 6))
    first, *others = (ct.bayes_factor(ct.Multinomial(counts, prior=p), text) for p in priors)
    assert others == close([first] * 3, 1e-7)
