"""The Discrete model against sums worked by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from pytest import approx
from random_hypotheses import about
from scipy import stats

import coherent_testing as ct

COIN = ct.Discrete({0: 0, 0.5: 1 / 16, 1: 1}, prior=[0.01, 0.98, 0.01])
FAULT = ct.Discrete({"none": 1, "worn seal": 4, "Crohn's": 3, "or": 2}, name="fault")


def test_every_measure_of_the_coin():
    half = 0.98 / 16 / (0.98 / 16 + 0.01)
    table = ct.compare(COIN, ["theta = 1/2", "theta = 1"])
    assert table.to_dict("list") == {
        "bayes_factor": approx([half / 0.98, (1 - half) / 0.01]),
        "likelihood_ratio": approx([1 / 16, 1]),
        "posterior_probability": approx([half, 1 - half]),
        "posterior_odds": approx([6.125, 1 / 6.125]),
        "fbst_e_value": approx([1, 1 - half]),
    }


def test_an_audit_finds_the_coins_bayes_factors_incoherent():
    family = [COIN.hypothesis({0.5}), COIN.hypothesis("theta < 1")]
    factors = {h: ct.bayes_factor(COIN, h, against="complement") for h in family}
    assert list(factors.values()) == approx([0.125, 0.061869], abs=1e-6)
    assert ct.audit(factors).violations[0].wider == COIN.hypothesis({0, 0.5})


def test_nesting_is_relative_to_the_states():
    column = ct.compare(COIN, ["0 < theta < 1", "theta = 1/2"])["posterior_probability"]
    assert ct.audit(column).implies.all()
    assert len({COIN.hypothesis("theta <= 0.6"), COIN.hypothesis("theta < 0.9")}) == 1


@pytest.mark.parametrize("measure", [ct.p_value, ct.s_value])
def test_sampling_measures_are_refused(measure):
    with pytest.raises(ct.Unsupported, match="Discrete has no"):
        measure(COIN, "theta = 1/2")


@given(about(["theta", "abs(theta - 1)", "-2*theta"], ["0", "1/2", "1", "3"]))
def test_text_selects_the_states_that_python_would(text):
    states = [3, -1, 0.5, 0, 1, 2]
    found = ct.Discrete(dict.fromkeys(states, 1)).hypothesis(text)
    assert found.states == [s for s in states if eval(text, {"theta": s})]


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("fault = worn seal", ["worn seal"]),
        ("fault == 'worn seal' or none = fault", ["none", "worn seal"]),
        ("fault = Crohn's", ["Crohn's"]),
        ("fault != none, not fault = `or`", ["worn seal", "Crohn's"]),
    ],
)
def test_states_that_are_words(text, states):
    assert FAULT.hypothesis(text).states == states
    assert {"fault": states[0]} in FAULT.hypothesis(text)


@pytest.mark.parametrize("text", ["fault < none", "fault = 1", "none = Crohn's", "fault = nome"])
def test_words_have_no_order_or_arithmetic(text):
    with pytest.raises(ValueError, match="only be compared|Did you mean none"):
        FAULT.hypothesis(text)


@pytest.mark.parametrize(
    "grid",
    [np.linspace(-1, 1, 21), np.arange(-1, 1.05, 0.1), [str(i / 10) for i in range(-10, 11)]],
)
def test_a_grid_means_its_round_numbers(grid):
    model = ct.Discrete(pd.Series(1.0, index=grid))
    for i in range(-10, 11):
        assert ct.posterior_probability(model, f"theta = {i / 10}") == approx(1 / 21)
        assert model.hypothesis({grid[i + 10]}) == model.hypothesis(f"theta = {i / 10}")


def test_a_grid_in_single_precision_means_its_round_numbers_too():
    shares = pd.Series(0.1, index=np.arange(10, dtype=np.float32) / 10)
    assert ct.posterior_probability(ct.Discrete(shares, shares), "theta <= 0.3") == approx(0.4)


def test_a_thousand_states_with_a_likelihood_too_small_for_floats():
    grid = (np.arange(1000) + 0.5) / 1000
    logs = 3000 * np.log(grid) + 2000 * np.log1p(-grid)
    model = ct.Discrete(dict(zip(grid, logs, strict=True)), log=True)
    table = ct.compare(model, [f"theta <= {k}/100" for k in range(101)])
    assert table["posterior_probability"].iloc[60] == approx(stats.beta.cdf(0.6, 3001, 2001), 1e-4)
    assert ct.audit(table["fbst_e_value"]).coherent


def test_equally_probable_states_share_an_e_value():
    model = ct.Discrete({p: stats.binom.pmf(5, 10, p) for p in (0.3, 0.5, 0.7)})
    tails = ct.posterior_probability(model, "theta != 0.5")
    assert [ct.fbst_e_value(model, {p}) for p in (0.3, 0.7)] == approx([tails, tails])


def test_a_prior_is_matched_by_state():
    model = ct.Discrete({"a": 1, "b": 1}, pd.Series({"b": 0.9, "a": 0.1}))
    assert ct.posterior_probability(model, {"a"}) == approx(0.1)


@pytest.mark.parametrize(
    ("likelihood", "prior", "message"),
    [
        ({1: 1, 2: 1}, [0.5, 0.6], "prior must sum to 1"),
        ({1: 1, 2: 1}, [1.5, -0.5], "prior cannot be negative"),
        ({1: 1, 2: 1}, [1], "prior has 1 values"),
        ({1: 1, 2: 1}, {1: 0.5, 3: 0.5}, "no value for the state '2'"),
        ({1: 0, 2: 1}, [1, 0], "impossible under the model"),
        ({1: -3, 2: -1}, None, "log=True"),
        ({1: np.nan, 2: 1}, None, "missing"),
        ({0.3: 1, 0.1 + 0.2: 1}, None, "appears twice"),
        ({"theta": 1, "b": 1}, None, "share the name"),
        ({}, None, "empty"),
    ],
)
def test_bad_input_is_named(likelihood, prior, message):
    with pytest.raises(ValueError, match=message):
        ct.Discrete(likelihood, prior)


def test_sets_of_states_can_be_audited_and_closed():
    space = ct.Discrete({1: 1, 2: 1, 3: 1}).space
    values = {frozenset({1}): 0.3, frozenset({1, 2}): 0.1}
    assert not ct.audit(values, space=space).coherent
    assert ct.repair(values, space).tolist() == [0.3, 0.3]
    assert sorted(h.states for h in ct.closure([{1, 2}, {2, 3}], space)) == [[1, 2], [2], [2, 3]]


def test_a_huge_number_is_refused_as_a_state():
    with pytest.raises(ValueError, match="limit"):
        ct.Discrete({"1e999999999": 1, "2": 1})


def test_states_may_be_tuples():
    likelihood = {(1, 2.5): 0.1, (1.2, 5): 0.3, ("a", 0): 0.6}
    for model in ct.Discrete(likelihood), ct.Discrete(pd.Series({(1, 2.5): 0.1, (2, 5): 0.9})):
        assert "2.5)" in repr(model) and "2.5)" in model.to_frame()._repr_html_()
        for hypothesis in [{(1, 2.5)}, "theta = (1,2.5)", "(theta = `(1, 2.5)`)"]:
            assert ct.posterior_probability(model, hypothesis) == pytest.approx(0.1)
    model = ct.Discrete(likelihood)
    assert model.hypothesis("theta != ('a', 0)").states == [(1, 2.5), (1.2, 5)]
    assert ct.bayes_decision(model, {"go": lambda state: state[1], "stay": 1.8}).best == "go"
