from itertools import combinations

import numpy as np
import pytest

import coherent_testing as ct


def skewed(seed, sizes, shifts=0):
    rng = np.random.default_rng(seed)
    return [rng.exponential(size=n) + s for n, s in np.broadcast(sizes, shifts)]


def t_of_pairs(samples, paired, equal_var):
    """Straight from the textbook, along the last axis."""
    found = []
    for x, y in combinations(samples, 2):
        n, m = x.shape[-1], y.shape[-1]
        variance = x.var(-1, ddof=1) / n + y.var(-1, ddof=1) / m
        if paired:
            variance = (x - y).var(-1, ddof=1) / n
        elif equal_var:
            squares = sum(s.var(-1) * s.shape[-1] for s in samples)
            variance = squares / sum(s.shape[-1] - 1 for s in samples) * (1 / n + 1 / m)
        found.append(np.abs(x.mean(-1) - y.mean(-1)) / np.sqrt(variance))
    return np.array(found)


@pytest.mark.parametrize(("paired", "equal_var"), [(False, False), (False, True), (True, False)])
def test_it_is_romano_and_wolfs_step_down(paired, equal_var):
    samples = skewed(0, [14] * 4 if paired else [14, 9, 30, 11], [0, 0.3, 0.9, 1.4])
    rng = np.random.default_rng(1)
    picks = [rng.integers(len(s), size=(20_000, len(s))) for s in samples]
    picks = [picks[0]] * 4 if paired else picks
    resamples = [(s - s.mean())[own] for s, own in zip(samples, picks, strict=True)]
    seen, drawn = (t_of_pairs(s, paired, equal_var) for s in (samples, resamples))
    steps = [np.mean(drawn[seen <= t].max(axis=0) >= t) for t in seen]
    expected = [max(s for s, u in zip(steps, seen, strict=True) if u >= t) for t in seen]

    options = {"paired": paired, "equal_var": equal_var, "local": "bootstrap"}
    table = ct.closed_pairs(samples, **options)
    assert table["adjusted"].tolist() == pytest.approx(expected, abs=0.02)
    widths = (table["high"] - table["difference"]) / table["difference"].abs() * seen
    assert widths.tolist() == pytest.approx([np.quantile(drawn.max(axis=0), 0.95)] * 6, rel=0.05)
    assert table.equals(ct.closed_pairs(samples, **options))
    assert "Romano" in repr(table) and "normal" not in repr(table)


def test_it_is_coherent_and_equal_sets_get_equal_values():
    model = ct.Estimates.from_groups(skewed(2, [12, 20, 15], [0, 0.8, 0.2]))
    family = [
        *model.pairs(),
        *["g1 = g2 = g3", "g2 <= g1", "2*g1 >= 2*g2", "g2 - g1 <= 0.1", "abs(g1 - g2) <= 0.1"],
        *["abs(g1 - g3) >= 2", "g1 = g1", "g1 < g1"],
    ]
    adjusted = ct.closed_test(model, family, "bootstrap")
    assert ct.audit(adjusted).coherent
    assert adjusted["g2 <= g1"] == adjusted["2*g1 >= 2*g2"]
    assert adjusted["g1 = g2 = g3"] == adjusted[model.pairs()].min()
    assert adjusted[["g1 = g1", "g1 < g1"]].tolist() == [1, 0]


def test_one_sided_intervals_agree_with_the_first_step():
    model = ct.Estimates.from_groups(skewed(3, [60, 15, 15], [0, 0.3, 0.6]))
    family = model.versus("g1", "greater")
    least = ct.closed_test(model, family, "bootstrap").min()
    for alpha, excludes in [(least + 0.002, True), (least - 0.002, False)]:
        table = ct.summary(model, family, local="bootstrap", level=1 - alpha)
        assert (table["low"].max() > 0) == excludes


def test_skew_against_a_large_control():
    """Simulated. benchmarks/errors.py runs longer."""
    least = []
    for seed in range(150):
        model = ct.Estimates.from_groups(skewed(seed, [60, 15, 15, 15, 15]))
        family = model.versus("g1", "less")
        least.append([ct.closed_test(model, family, way).min() for way in ("min-p", "bootstrap")])
    welch, bootstrap = np.mean(np.less(least, 0.05), axis=0)
    assert bootstrap < 0.11 < welch


@pytest.mark.parametrize(
    ("model", "statement", "cause"),
    [
        (ct.Estimates({"g1": 1, "g2": 2}, np.eye(2)), "g1 = g2", "raw observations"),
        (ct.Multinomial([[1, 2], [3, 4]]), "g1 = g2", "raw observations"),
        (ct.Estimates.from_groups([[1], [2, 4]], equal_var=True), "g1 = g2", "two values"),
        (ct.Estimates.from_groups(skewed(0, [50_000, 5])), "g1 = g2", "at most 50,000"),
        (ct.Estimates.from_groups(skewed(0, [5] * 3)), "g1 = g2 = g3", "one contrast at a time"),
    ],
)
def test_refusals_name_their_cause(model, statement, cause):
    with pytest.raises(ct.Unsupported, match=cause):
        ct.closed_test(model, [statement], "bootstrap")


@pytest.mark.parametrize("paired", [False, True])
def test_ties_give_infinite_statistics_in_any_units(paired):
    tied = {"a": np.array([1, 1, 2]), "b": np.array([3, 3, 7]), "c": np.array([5, 8, 5])}
    options = {"paired": paired, "local": "bootstrap"}
    table = ct.closed_pairs(tied, **options)
    # In a third of resamples a group has no spread, so both of a pair have none in a ninth.
    assert (table["low"] == -np.inf).all() and (table["high"] == np.inf).all()
    assert "no limits" in repr(table)
    for scale, shift in [(0.1, 0.7), (1 / 3, 100), (7e5, 0)]:
        moved = ct.closed_pairs({k: scale * v + shift for k, v in tied.items()}, **options)
        assert moved[["p_value", "adjusted", "high"]].equals(table[["p_value", "adjusted", "high"]])
    assert "no limits" not in repr(ct.closed_pairs(skewed(0, [14] * 3), **options))
