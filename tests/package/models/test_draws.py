"""Posterior draws from other people's samplers."""

import arviz as az
import emcee
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from scipy import signal, stats

import coherent_testing as ct

RNG = np.random.default_rng(0)
MU, BETA = RNG.normal(size=(4, 500)), RNG.normal(size=(4, 500, 3))
COLUMNS = {"mu": MU.ravel()} | {f"beta[{i}]": BETA[..., i].ravel() for i in range(3)}
POSTERIOR = xr.Dataset(
    {"mu": (["chain", "draw"], MU), "theta": (["chain", "draw", "school"], BETA)},
    coords={"chain": range(4), "draw": range(500), "school": [1, 2, 3]},
)


def test_a_real_sampler_agrees_with_the_conjugate_answer():
    """7 successes in 20 and 12 in 20, under uniform priors."""
    posterior = stats.beta([8, 13], [14, 9])
    sampler = emcee.EnsembleSampler(100, 2, lambda p: posterior.logpdf(p).sum(1), vectorize=True)
    start = np.random.default_rng(1).uniform(0.3, 0.6, (100, 2))
    sampler.run_mcmc(emcee.State(start, random_state=np.random.RandomState(1).get_state()), 900)
    chain = sampler.get_chain(discard=100, thin=10)
    model = ct.Draws({"old": chain[..., 0], "new": chain[..., 1]}, chains=True)
    old, new = stats.beta(8, 14), stats.beta(13, 9)
    better = new.expect(old.cdf)
    assert ct.posterior_probability(model, "new > old") == pytest.approx(better, abs=0.015)
    assert ct.posterior_odds(model, "old < 0.4") == pytest.approx(old.cdf(0.4) / old.sf(0.4), 0.12)
    loss = {"stay": lambda p: 1 - p["old"], "switch": lambda p: 1 - p["new"]}
    decision = ct.bayes_decision(model, loss)
    assert decision.best == "switch"
    assert decision.risks.tolist() == pytest.approx([14 / 22, 9 / 22], abs=0.01)
    assert ct.bayes_test(model, "new <= old", ct.ZeroOneLoss(3)).reject


@pytest.mark.parametrize(
    "draws",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).to_arrow(),
        xr.Dataset({"mu": (["draw", "chain"], MU.T), "beta": (["chain", "draw", "k"], BETA)}),
        {"mu": MU.ravel().tolist(), "beta": BETA.reshape(-1, 3)},
    ],
)
def test_every_shape_gives_the_same_draws(draws):
    model = ct.Draws(draws)
    pd.testing.assert_frame_equal(model.to_frame(), pd.DataFrame(COLUMNS))
    assert ct.posterior_probability(model, "beta[2] > mu") == np.mean(BETA[..., 2] > MU)
    assert ct.posterior_probability(model, "all(beta > mu)") == np.mean(BETA.min(axis=2) > MU)


@pytest.mark.parametrize(
    "read",
    [
        lambda result: result,
        lambda result: result.posterior,
        lambda result: result.posterior["theta"],
        lambda result: dict(result.posterior.data_vars),
        lambda result: xr.DataTree.from_dict({"posterior": POSTERIOR}),
        lambda result: xr.DataTree.from_dict({"posterior": POSTERIOR})["posterior"],
        az.extract,
        lambda result: az.extract(result, var_names="theta"),
        lambda result: az.extract(result, combined=False),
    ],
)
def test_arviz_results_are_named_by_their_coordinates(read):
    model = ct.Draws(read(az.convert_to_inference_data(POSTERIOR)))
    assert np.array_equal(
        model.to_frame()[["theta[1]", "theta[2]", "theta[3]"]], BETA.reshape(-1, 3)
    )
    assert ct.posterior_probability(model, "theta[1] > 0") == np.mean(BETA[..., 0] > 0)


def test_coordinates_may_be_words():
    schools = POSTERIOR.assign_coords(school=["Choate", "St. Paul's", "Mt. Hermon"])
    found = ct.posterior_probability(ct.Draws(schools.sel(chain=0)), "theta[Mt. Hermon] > mu")
    assert found == np.mean(BETA[0, :, 2] > MU[0])


def test_a_lone_vector_and_a_matrix():
    assert ct.Draws({"b": BETA[0]}, chains=False).space.names == ("b[0]", "b[1]", "b[2]")
    model = ct.Draws({"m": BETA.reshape(4, 250, 2, 3)}, chains=True)
    assert ct.posterior_probability(model, "m[1,2] > 0") == np.mean(BETA[:, 1::2, 2] > 0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("spike", [0, 0.1, 3.3])
def test_a_spike_has_its_share(spike, dtype):
    b = np.where(np.arange(2000) % 10 < 3, spike, MU.ravel()).astype(dtype)
    model = ct.Draws({"b": b, "mu": MU.ravel()})
    assert ct.posterior_probability(model, f"b = {spike}") == 0.3
    assert ct.posterior_odds(model, f"b != {spike}") == pytest.approx(7 / 3)
    assert ct.bayes_test(model, f"b = {spike}", ct.ZeroOneLoss(1)).reject
    with pytest.raises(ct.Unsupported, match="probability 0"):
        ct.bayes_test(model, "mu = 0", ct.ZeroOneLoss(1))


def test_it_has_only_the_posterior_measures():
    model = ct.Draws(COLUMNS)
    assert list(ct.compare(model, ["mu > 0"])) == ["posterior_probability", "posterior_odds"]
    reasons = {
        ct.p_value: "data that were not observed",
        ct.s_value: "data that were not observed",
        ct.three_way_test: "confidence region",
        ct.likelihood_ratio: "no likelihood",
        ct.fbst_e_value: "no posterior density",
        ct.bayes_factor: "proper prior",
    }
    for measure, reason in reasons.items():
        with pytest.raises(ct.Unsupported, match=reason):
            measure(model, "mu > 0")


def test_odds_and_choices_stay_within_the_draws():
    model = ct.Draws(COLUMNS)
    with pytest.raises(ct.Unsupported, match="0 of the 2,000.*Run the sampler for longer"):
        ct.posterior_odds(model, "mu < 4.5")
    for cost in ({"mu > 4.5": 1e7, "mu <= 4.5": 0}, lambda theta: 1e7 * (theta["mu"] > 4.5)):
        loss = {"keep": 1, "reject": cost}
        with pytest.raises(ct.Unsupported, match="too few to choose.*Run the sampler for longer"):
            ct.bayes_test(model, "mu > 4.5", loss)


def slow_chains(seed, memory, shape=(4, 1000)):
    """Stationary autoregressive chains of a standard normal, with a row each."""
    noise = np.random.default_rng(seed).normal(size=shape)
    noise[:, 1:] *= (1 - memory**2) ** 0.5
    return signal.lfilter([1], [1, -memory], noise)


@pytest.mark.parametrize("order", ["C", "F"], ids=["chain by chain", "step by step"])
def test_the_range_of_a_slow_chain_covers_the_truth(order):
    # With a memory of 0.95, a mean of 4,000 draws is as good as one of about 100.
    models = [ct.Draws({"mu": slow_chains(seed, 0.95).ravel(order)}) for seed in range(200)]
    shares = [m.posterior.bounded_probability(m.hypothesis("mu > 1")) for m in models]
    means = [m.posterior.expectation(lambda x: x[:, 0] + 10, None) for m in models]
    assert np.mean([low <= stats.norm.sf(1) <= high for _, low, high in shares]) > 0.95
    assert np.mean([low <= 10 <= high for _, low, high in means]) > 0.95


def test_a_slow_chain_supports_less_than_the_same_draws_shuffled():
    chain = slow_chains(0, 0.99).ravel()
    shuffled = np.random.default_rng(0).permutation(chain)
    slow, quick = (ct.Draws({"draw": np.arange(4000), "mu": mu}) for mu in (chain, shuffled))
    share = np.mean(chain > 1)
    assert ct.posterior_odds(quick, "mu > 1") == pytest.approx(share / (1 - share))
    with pytest.raises(ct.Unsupported, match=r"worth \d+ independent.*Run the sampler"):
        ct.posterior_odds(slow, "mu > 1")
    # No draw is above 5, which rules out a chance of 1 in 100 only if they are independent.
    for loss in ct.ZeroOneLoss(100), lambda d, t: 100 * d if t["mu"] > 5 else 1 - d:
        assert ct.bayes_test(quick, "mu > 5", loss).reject
        with pytest.raises(ct.Unsupported, match="too few to choose"):
            ct.bayes_test(slow, "mu > 5", loss)
    assert ct.bayes_test(slow, "mu > 5", ct.ZeroOneLoss(1)).reject


def test_chains_that_disagree_are_noticed_on_either_axis():
    # Each chain stays in its own mode, so 4,000 draws say as little about the modes as four do.
    stuck = np.random.default_rng(0).normal([[-9], [9], [9], [9]], size=(4, 1000))
    models = [ct.Draws({"mu": mu}, chains=True) for mu in (stuck, stuck.T)]
    first, second = (m.posterior.bounded_probability(m.hypothesis("mu > 0")) for m in models)
    assert first == pytest.approx(second) and first.low < 0.5


def test_a_fixed_parameter_is_not_a_slow_one():
    model = ct.Draws({"mu": MU.ravel(), "fixed": np.full(MU.size, 0.1)})
    assert ct.bayes_test(model, "mu > 5 + fixed", ct.ZeroOneLoss(50)).reject


@pytest.mark.parametrize(
    ("draws", "cause"),
    [
        (MU, "Name the columns"),
        ({}, "at least one parameter"),
        ({"a": [1, 2], "b": [1]}, "'b' has shape"),
        ({"a": [1, np.nan]}, "'a' has a missing"),
        ({"a": ["x", "y"]}, "'a' must be an array of numbers"),
        ({"mu": MU, "beta": BETA}, "chains=True"),
        (xr.DataArray(MU, dims=["walker", "step"], name="mu"), "Say which holds the draws"),
        (xr.DataArray(MU, dims=["chain", "draw"]), "write {'theta': array}"),
        (xr.DataTree.from_dict({"prior": POSTERIOR}), "no posterior"),
        ({"a": np.broadcast_to(0.0, (10**6, 10**6))}, "past the limit"),
        ({"a": MU.T, "b": MU.T}, "chains=True"),
    ],
)
def test_bad_draws_are_named(draws, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        ct.Draws(draws)
