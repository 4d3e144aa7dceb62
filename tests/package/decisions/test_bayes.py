"""Risks against closed forms, coherence as computed, and the loss check against SciPy's LP."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from random_hypotheses import about
from random_models import CASES
from scipy import optimize, stats

import coherent_testing as ct

PART = ct.Exponential([0.7], prior=(1, 1))
DISTANCE = ct.DistanceLoss()
GRID = st.lists(st.integers(0, 4), min_size=5, max_size=5).filter(any)
MODELS = CASES | {
    "discrete": (GRID.map(lambda w: ct.Discrete(dict(enumerate(w)))), about(["theta"], [0, 1, 3]))
}


def risks(*arguments):
    result = ct.bayes_test(*arguments)
    return result.risk_keep, result.risk_reject


def exactly(value):
    return approx(value, rel=1e-8, abs=0)


@pytest.mark.parametrize(("key", "text"), [("H1", "rate <= 1"), ("H2", "rate <= 1 or rate >= 2")])
def test_the_four_risks_of_the_paper(key, text, reference):
    expected = reference(f"ex2.{key}.risk_accept"), reference(f"ex2.{key}.risk_reject")
    assert risks(PART, text, DISTANCE) == expected


def test_the_papers_two_costs_contradict_each_other():
    assert not ct.bayes_test(PART, "rate <= 1", ct.ZeroOneLoss(1)).reject
    assert ct.bayes_test(PART, "rate <= 1 or rate >= 2", ct.ZeroOneLoss(1 / 4)).reject


@pytest.mark.parametrize("z", [0, 0.3, -2, 9])
@pytest.mark.parametrize(("mean", "error"), [(0, 1), (0, 1e-12), (5e14, 1e12), (1000, 1e-4)])
def test_normal_risks_at_any_scale(mean, error, z):
    edge = mean + z * error
    z = (edge - mean) / error
    expected = [error * (stats.norm.pdf(w) - w * stats.norm.sf(w)) for w in (z, -z)]
    assert risks(ct.Estimates([mean], error**2), f"x1 <= {edge!r}", DISTANCE) == exactly(expected)


@pytest.mark.parametrize("count", [1, 1000, 10**6])
@pytest.mark.parametrize("time", [1e-6, 1e6])
def test_gamma_risks_at_any_sample_size(count, time):
    model = ct.Exponential(np.full(count, time), prior=(1, time))
    shape = count + 1
    expected = (stats.gamma.sf(shape, shape + 1) - stats.gamma.sf(shape, shape)) / time
    assert risks(model, f"rate <= {1 / time}", DISTANCE) == exactly([expected, expected])


@pytest.mark.parametrize(
    "counts", [(0, 3), (8, 2), (10**9, 10**9), (5, 10**9), (999, 10**9), (10**9, 0)]
)
@pytest.mark.parametrize("prior", [0.01, 1])
def test_beta_risks(counts, prior):
    a, b = np.add(counts, prior)
    loss = {"p1": lambda p: p["p1"], "p2": lambda p: p["p2"]}
    found = ct.bayes_decision(ct.Multinomial(list(counts), prior=prior), loss)
    assert list(found.risks) == exactly([a / (a + b), b / (a + b)])


def test_a_gamma_posterior_as_narrow_as_ten_billion_lifetimes_give():
    n = 10**10
    half_mean_deviation = 1 / math.sqrt(2 * math.pi * n)  # by Stirling's formula
    model = ct.Exponential([1], prior=(n - 1, n - 1))
    assert risks(model, "rate <= 1", DISTANCE) == exactly([half_mean_deviation] * 2)


def test_both_shares_of_a_coin_count_in_a_distance():
    coin = ct.Multinomial({"heads": 8, "tails": 2})
    assert risks(coin, "heads = 0", DISTANCE) == exactly([0.75 * 2**0.5, 0])


@settings(max_examples=25)
@given(st.floats(0.001, 12))
def test_a_jump_and_a_kink_anywhere(edge):
    def loss(decision, rate):
        return max(rate - edge, 0) if decision else rate > edge

    y = 1.7 * edge
    expected = (1 + y) * math.exp(-y), (2 + y) * math.exp(-y) / 1.7
    assert risks(PART, "rate <= 1", loss) == exactly(expected)


def test_a_narrow_hypothesis_is_not_missed():
    def loss(decision, rate):
        return decision * (1 <= rate <= 1.00001)

    text = "1 <= rate <= 1.00001"
    assert risks(PART, text, loss)[1] == approx(ct.posterior_probability(PART, text), abs=1e-12)


def test_heavy_tails():
    assert risks(ct.Estimates([0], 1, df=2), "x1 <= 0", DISTANCE) == exactly([0.5**0.5] * 2)
    with pytest.raises(ArithmeticError, match="infinite"):
        ct.bayes_test(ct.Estimates([0], 1, df=1), "x1 <= 0", DISTANCE)


def test_an_integral_that_does_not_settle_is_an_error():
    with pytest.raises(ArithmeticError, match="did not settle"):
        ct.bayes_test(PART, "rate <= 1", lambda decision, rate: (rate * 1e9) % 1)


def test_several_parameters_use_the_models_draws():
    poll = ct.Multinomial({"a": 784, "b": 711, "c": 5})
    p = ct.posterior_probability(poll, "a <= 1/2")
    by_hand = risks(poll, "a <= 1/2", lambda d, t: 3 * d if t["a"] <= 0.5 else 1 - d)
    assert risks(poll, "a <= 1/2", ct.ZeroOneLoss(3)) == exactly([1 - p, 3 * p]) == by_hand


@pytest.mark.parametrize(
    ("text", "extra"),
    [
        ("a >= 0.9", [{"type": "ineq", "fun": lambda p: p[0] - 0.9}]),
        ("a <= 0.1, b <= c", [{"type": "ineq", "fun": lambda p: [0.1 - p[0], p[2] - p[1]]}]),
        ("a = 3b + 0.5", [{"type": "eq", "fun": lambda p: p[0] - 3 * p[1] - 0.5}]),
    ],
)
def test_distances_stay_inside_the_simplex(text, extra):
    points = np.random.default_rng(1).dirichlet([0.5] * 4, 30)
    constraints = [{"type": "eq", "fun": lambda p: p.sum() - 1}, *extra]
    expected = [
        optimize.minimize(
            lambda p, x=x: ((p - x) ** 2).sum(),
            x,
            bounds=[(0, 1)] * 4,
            constraints=constraints,
            tol=1e-14,
        ).fun
        for x in points
    ]
    model = ct.Multinomial(dict.fromkeys("abcd", 1))
    found = model.posterior.distances(points, model.hypothesis(text))
    assert found**2 == approx(expected, abs=1e-7)


def test_claiming_the_empty_set_costs_infinity():
    bounded = ct.DistanceLoss(lambda z: z / (1 + z))
    assert risks(PART, "rate > 0", bounded) == (0, math.inf)
    assert risks(PART, "rate < 0", bounded) == (math.inf, 0)
    assert ct.bayes_test(PART, "rate < 0", bounded).reject


def test_a_tie_keeps():
    model = ct.Discrete({1: 1, 2: 1, 3: 1}, [0.1, 0.2, 0.7])
    assert not ct.bayes_test(model, "theta <= 2", ct.ZeroOneLoss(7 / 3)).reject
    assert ct.bayes_test(model, "theta <= 2", ct.ZeroOneLoss(2.33333)).reject
    assert not ct.bayes_test(ct.Multinomial([7, 7]), "p1 <= 1/2", DISTANCE).reject


@pytest.mark.parametrize("case", MODELS)
@settings(max_examples=12)
@given(data=st.data())
def test_growing_costs_and_distance_losses_cohere(case, data):
    models, texts = MODELS[case]
    model = data.draw(models)
    first, second = (model.hypothesis(data.draw(texts)) for _ in range(2))
    a, b = first & second, first | second
    distance = ct.DistanceLoss(data.draw(st.sampled_from([None, math.sqrt, lambda z: z > 0])))
    costs = sorted(data.draw(st.lists(st.sampled_from([0, 0.25, 1, 19]), min_size=2, max_size=2)))
    pairs = [(distance, distance)] + [map(ct.ZeroOneLoss, costs)] * model.posterior.allows(a)
    for loss_a, loss_b in pairs:
        try:
            narrower, wider = ct.bayes_test(model, a, loss_a), ct.bayes_test(model, b, loss_b)
        except ct.Unsupported as refusal:
            assert "draws" in str(refusal)
            continue
        assert wider.risk_keep <= narrower.risk_keep * (1 + 1e-8)
        assert narrower.risk_reject <= wider.risk_reject * (1 + 1e-8)
        assert narrower.reject or not wider.reject


def test_the_loss_check_agrees_with_a_linear_programme():
    rng = np.random.default_rng(0)
    model, verdicts = ct.Discrete(dict.fromkeys(range(5), 1)), []
    for trial in range(300):
        # Small whole numbers make ties and zeros common. Every third pair has arbitrary signs.
        signs = (
            [[-1, -1, 1, 1, 1], [-1, -1, -1, 1, 1]] if trial % 3 else rng.choice([-1, 1], (2, 5))
        )
        a, b = rng.integers(trial % 2, 4, (2, 5)) * signs
        tests = [
            (text, lambda decision, s, gain=gain: 5 - decision * gain[s])
            for text, gain in [("theta <= 1", a), ("theta <= 2", b)]
        ]
        best = optimize.linprog(-b, A_ub=[a], b_ub=[0], A_eq=[[1] * 5], b_eq=[1])
        check = ct.check_losses(model, *tests)
        verdicts.append(check.coherent)
        assert check.coherent == (best.status == 2 or -best.fun < 1e-9)
        if not check.coherent:
            witness = ct.Discrete({s: check.posterior.get(s, 0) for s in range(5)})
            assert [ct.bayes_test(witness, *test).reject for test in tests] == [False, True]
    assert 20 < sum(verdicts) < 280


@pytest.mark.parametrize("wider", ["theta <= 2", "theta <= 3"])
def test_distance_losses_pass_the_check(wider):
    model = ct.Discrete(dict.fromkeys(range(4), 1))
    for narrower in ["theta < 0", "theta = 1", wider]:
        assert ct.check_losses(model, (narrower, DISTANCE), (wider, DISTANCE)).coherent


def test_a_table_of_losses():
    model = ct.Discrete({"dry": 3, "wet": 1})
    loss = pd.DataFrame({"wet": [8, 1, 1], "dry": [0, 1, 1]}, index=["walk", "bus", "tram"])
    choice = ct.bayes_decision(model, loss)
    assert (choice.best, list(choice.risks)) == ("bus", approx([2, 1, 1]))


def test_names_stay_text():
    hypothesis = PART.space.hypothesis("rate <= 1", name="<b>low</b>")
    for result in ct.bayes_test(PART, hypothesis, DISTANCE), ct.bayes_decision(PART, {"<b>": 1}):
        assert "<b>" in repr(result) and "<b>" not in result._repr_html_()


WORDS = ct.Discrete({"a": 1, "b": 1}, [1, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ct.ZeroOneLoss(-1), "c must be a finite number that is not negative"),
        (lambda: ct.bayes_test(PART, "rate = 1", ct.ZeroOneLoss()), "prior probability 0"),
        (lambda: ct.bayes_test(WORDS, {"b"}, ct.ZeroOneLoss()), "prior probability 0"),
        (lambda: ct.bayes_test(WORDS, {"a"}, DISTANCE), "no distances"),
        (lambda: ct.bayes_test(PART, "rate < 1", lambda d, r: r - 1), "not negative"),
        (lambda: ct.bayes_test(PART, "rate < 1", lambda d, r: None), "not None"),
        (lambda: ct.bayes_test(PART, "rate < 1", 3), "loss must be"),
        (lambda: ct.bayes_test(PART, "rate < 1", {"yes": 1}), "'keep' and 'reject'"),
        (lambda: ct.bayes_test(PART, "rate < 1", ct.DistanceLoss(lambda z: 1 / (1 + z))), "decr"),
        (lambda: ct.bayes_decision(PART, {"go": {"rate < 2": 0, "rate > 1": 1}}), "overlap"),
        (lambda: ct.bayes_decision(PART, {"go": {"rate < 2": 0}}), "no cost where"),
        (lambda: ct.bayes_decision(WORDS, {"go": {"a": 0}}), "'b' 0 costs"),
        (lambda: ct.check_losses(WORDS, ({"a"}, DISTANCE), ({"b"}, DISTANCE)), "does not imply"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
