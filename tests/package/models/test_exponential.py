"""Exponential lifetimes."""

import numpy as np
import pytest
from scipy import stats
from tolerances import close

import coherent_testing as ct


def test_the_far_lower_tail_of_ten_million_lifetimes():
    n, rate = 10**7, 0.9985
    # The series for the incomplete gamma function, summed until its terms vanish.
    first = np.exp(n * (np.log(rate) + 1 - rate) - 1 / (12 * n)) / np.sqrt(2 * np.pi * n)
    exact = first * (1 + np.cumprod(rate * n / (n + np.arange(1, 100_000))).sum())
    model = ct.Exponential(np.ones(n), prior=(1e-12, 1e-12))
    assert ct.p_value(model, f"rate <= {rate}") == close(exact, 1e-7)
    assert ct.posterior_probability(model, f"rate <= {rate}") == close(exact, 1e-7)
    assert ct.p_value(model, "rate <= 1e-90") == 0


@pytest.mark.parametrize("count", [1, 20])
@pytest.mark.parametrize("unit", [1e-9, 1e-3, 1e6])
def test_no_default_answer_depends_on_the_unit_of_time(count, unit):
    def table(unit):
        texts = [f"rate >= {0.5 / unit}", f"rate <= {0.8 / unit}", f"rate = {2 / unit}"]
        return ct.compare(ct.Exponential([unit] * count), texts)

    assert table(unit).to_numpy() == close(table(1).to_numpy(), 1e-9)
    assert table(unit)["posterior_probability"].iloc[0] == close(
        stats.gamma.sf(count / 2, count), 1e-9
    )


@pytest.mark.parametrize("unit", [1e3, 1e8])
def test_a_huge_total_lifetime_does_not_overflow(unit):
    def table(unit):
        return ct.compare(ct.Exponential(np.full(10**6, unit)), [f"rate = {1.001 / unit}"])

    assert table(unit).to_numpy() == close(table(1).to_numpy(), 1e-9)


def test_one_lifetime_has_a_falling_posterior_density():
    assert ct.fbst_e_value(ct.Exponential([2]), "rate = 3") == close(np.exp(-6), 1e-12)
    assert ct.fbst_e_value(ct.Exponential([2]), "rate <= 3") == 1


def test_a_bayes_factor_needs_a_stated_prior():
    with pytest.raises(ct.Unsupported, match=r"prior=\(shape, rate\)"):
        ct.bayes_factor(ct.Exponential([0.7]), "rate <= 1")


@pytest.mark.parametrize("count", [1, 4])
def test_the_s_value_of_the_true_rate_is_uniform(count):
    levels = (np.arange(60) + 0.5) / 60
    samples = [[total / count] * count for total in stats.gamma.ppf(levels, count)]
    values = [ct.s_value(ct.Exponential(sample), "rate = 1") for sample in samples]
    assert np.sort(values) == pytest.approx(levels, abs=1 / 60)


@pytest.mark.parametrize(
    ("lifetimes", "prior", "cause"),
    [
        ([], None, "lifetimes is empty"),
        ([1, -2], None, "negative"),
        ([1, "2,5"], None, "'2,5', not a finite number"),
        ([1], (0, 1), "prior"),
    ],
)
def test_bad_input_names_its_cause(lifetimes, prior, cause):
    with pytest.raises(ValueError, match=cause):
        ct.Exponential(lifetimes, prior=prior)
