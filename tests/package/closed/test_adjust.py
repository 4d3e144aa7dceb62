"""Closed testing from p-values alone."""

import itertools

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests
from tolerances import close

import coherent_testing as ct
from coherent_testing._logic import intersections as closure
from coherent_testing.closed import families

LOCAL = {
    "bonferroni": lambda p: min(len(p) * min(p), 1),
    "simes": lambda p: min(len(p) * value / (i + 1) for i, value in enumerate(sorted(p))),
}
FAMILIES = [
    ["a = b", "b = c", "a = c", "d = 0", "e = f"],
    ["a = b", "b = c", "c = d", "d = a", "a = 1"],
    ["a <= b", "b <= c", "c <= a", "a <= c", "d <= 0"],
    ["a <= 0", "a >= 1", "b <= 0", "b <= 1", "|c| >= 1"],
]


def by_definition(p_values, local):
    space = ct.Space(*"abcdef")
    family, adjusted = list(map(space.hypothesis, p_values)), dict.fromkeys(p_values, 0)
    for size in range(len(family)):
        for subset in itertools.combinations(p_values, size + 1):
            if not (both := space.hypothesis(" and ".join(subset))).is_empty:
                implied = [h.text for h in family if both <= h]
                p = LOCAL[local]([p_values[h] for h in implied])
                adjusted |= {h: max(adjusted[h], p) for h in implied}
    return np.array(list(adjusted.values()))


@pytest.mark.parametrize("local", LOCAL)
@pytest.mark.parametrize(("seed", "family"), list(enumerate(FAMILIES)))
def test_it_is_the_closure_and_its_shortcut_is_never_below(seed, family, local, monkeypatch):
    for p in np.random.default_rng(seed).random((3, 5)) ** 2 / 4:
        given = dict(zip(family, p, strict=True))
        expected = by_definition(given, local)
        assert ct.adjust(given, local, logic=True).tolist() == close(expected, 1e-12)
        with monkeypatch.context() as patch:
            patch.setattr(families, "MAX_CLOSURE", 0)
            shortcut = ct.adjust(given, local, logic=True)
        assert (shortcut >= expected - 1e-12).all() and ct.audit(shortcut).coherent
        assert (shortcut <= multipletests(p, method="holm")[1] + 1e-12).all()


@pytest.mark.parametrize(("local", "method"), [("bonferroni", "holm"), ("simes", "hommel")])
def test_unrelated_hypotheses_get_holms_or_hommels_values(local, method):
    p = np.r_[0, 1, (np.random.default_rng(0).random(200) ** 6).round(4)]
    for key in ("x{} = 0", "gene {}"):
        adjusted = ct.adjust({key.format(i): value for i, value in enumerate(p)}, local)
        assert adjusted.tolist() == close(multipletests(p, method=method)[1], 1e-12)


def test_the_five_classifiers(closed_in_r):
    pairs = pd.DataFrame(closed_in_r["classifiers"]["pairs"]).set_index(["a", "b"])
    adjusted = ct.adjust(pairs.raw, logic=True).to_numpy()
    assert ((adjusted < 0.05).sum(), (pairs.holm < 0.05).sum()) == (8, 5)
    # R keeps the raw values' order, which the closure need not.
    assert np.maximum.accumulate(adjusted).tolist() == close(pairs.bergmann_hommel.tolist(), 1e-9)


def test_many_pairs_get_shaffers_values_in_any_order_or_layout():
    samples = np.random.default_rng(0).normal(size=(8, 30)) + np.arange(30) % 4
    table = ct.closed_pairs(list(samples.T), local="bonferroni", equal_var=True)
    p = table.set_index(["a", "b"]).p_value
    adjusted = ct.adjust(p, logic=True)
    assert adjusted.tolist() == close(table.adjusted.tolist(), 1e-9)
    assert ct.adjust(p[::-1], logic=True).tolist()[::-1] == adjusted.tolist()
    triangle = p.unstack()
    for square in (triangle, triangle.combine_first(triangle.T).fillna(1)):
        assert sorted(ct.adjust(square, logic=True)) == sorted(adjusted)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({"a = b": 1.5},), "not between 0 and 1"),
        (({"age > 65 years": 0.1},), r"`65 years`.*logic=False"),
        (([0.1, None],), "for '1' is missing. Fill it in, or leave it out"),
        ((pd.Series({"a": "0.1", "b": "<.001"}),), "for 'b' must be a number.*the bound"),
        (({"a = b": 0.1}, "min-p"), "see closed_test"),
        (([[1, 0.1], [0.9, 1]],), "one-sided"),
        (([[1, 0.1, 0.2], [0.1, 1, 0.3]],), "np.ravel"),
        ((pd.DataFrame([0.1, 0.2]),), "Pick one of its columns"),
        ((pd.DataFrame([[1, "n.s."], [0.2, 1]], [*"ab"], [*"ab"]),), "'a', 'b'.*not 'n.s.'"),
        ((pd.DataFrame([[1, None], [None, 1]], [*"ab"], [*"ab"]),), "'a', 'b'.* is missing"),
        ((pd.DataFrame({"p": [0.1, 0.2]}, ["a = 0", "b = 0"]),), "Pick one of its columns"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ct.adjust(*arguments)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series])
def test_a_plain_list_gets_holms_values(kind):
    p = [0.04, 0.01, 0.3, 0.02]
    assert ct.adjust(kind(p)).tolist() == close(multipletests(p, method="holm")[1], 1e-12)


def test_a_column_comes_back_in_its_own_rows():
    table = pd.DataFrame({"p": [0.04, 0.01]}, index=[7, 3])
    assert table.assign(holm=ct.adjust(table.p)).holm.to_dict() == {7: 0.04, 3: 0.02}


RAW, HOLM, SHAFFER = [0.01, 0.03, 0.6], [0.03, 0.06, 0.6], [0.03, 0.03, 0.6]


@pytest.mark.parametrize(
    "keys",
    [
        [("a", "b"), ("a", "c"), ("b", "c")],
        [("week 1", "pain"), ("pain", "week 1"), ("week 2", "pain")],
        [0.5, 1.0, 2.0],
        ["a = b", "a = b", "b = c"],
        ["death", "IL-6", "10 mg"],
        ["a = b", "a = b = 0", "death"],
    ],
)
def test_labels_get_holms_values_under_their_own_keys(keys):
    given = pd.Series(RAW, pd.Index(keys))
    adjusted = ct.adjust(given)
    assert adjusted.tolist() == close(HOLM, 1e-12) and adjusted.index.equals(given.index)


@pytest.mark.parametrize("diagonal", [0, 1, np.nan, "-"])
@pytest.mark.parametrize("names", [list("xyz"), [0.5, 1.0, 2.0], ["01", "02", "10"]])
def test_a_matrix_tests_equalities_only_when_told(names, diagonal, tmp_path):
    cells = [[diagonal, 0.01, 0.03], [0.01, diagonal, 0.6], [0.03, 0.6, diagonal]]
    table = pd.DataFrame(cells, names, names)
    table.to_csv(tmp_path / "p.csv")
    saved = pd.read_csv(tmp_path / "p.csv", index_col=0)
    triangle = table.where(np.tri(3, dtype=bool)).iloc[1:, :-1]
    for matrix in (cells, table, saved, triangle):
        assert ct.adjust(matrix).tolist() == close(HOLM, 1e-12)
        assert ct.adjust(matrix, logic=True).tolist() == close(SHAFFER, 1e-12)
    assert ct.adjust(table)[names[0], names[2]] == close(0.06, 1e-12)


@pytest.mark.parametrize(
    "keys",
    [
        ["dose=10", "dose=20", "dose=40"],
        ["dose=10, week=1", "dose=10, week=2", "dose=20, week=1"],
        ["dose=10", "dose=20", "sex=male"],
        ["age > 65", "age > 75", "18 <= age <= 65"],
    ],
)
def test_keys_that_may_name_subgroups_need_to_be_declared(keys):
    given = dict(zip(keys, [0.03, 0.04, 0.045], strict=True))
    with pytest.raises(ValueError, match=r"logic=False\).*logic=True\)"):
        ct.adjust(given)
    assert ct.adjust(given, logic=False).tolist() == close([0.09] * 3, 1e-12)


def test_a_space_says_that_the_keys_are_hypotheses():
    # At most one of these is true, so none needs adjusting.
    given = {"dose=10": 0.03, "dose=20": 0.04, "dose=40": 0.045}
    carried = ct.repair(given, ct.Space("dose"))
    for adjusted in (ct.adjust(given, space=ct.Space("dose")), ct.adjust(carried)):
        assert adjusted.to_dict() == given
    assert ct.adjust(given, logic=True).to_dict() == given
    with pytest.raises(ValueError, match="Give only one"):
        ct.adjust(given, space=ct.Space("dose"), logic=False)


def test_a_joint_hypothesis_beside_its_parts_can_be_above_holm():
    adjusted = ct.adjust({"a = b = 0": 0.001, "a = 0": 0.06, "b = 0": 0.07})
    assert adjusted.tolist() == close([0.12] * 3, 1e-12)


def test_nested_members_need_the_solver_once_each(monkeypatch):
    asked, solution = [], closure.solution
    monkeypatch.setattr(closure, "solution", lambda *a: asked.append(a) or solution(*a))
    p = {f"x <= {i}": 0.001 * i for i in np.random.default_rng(0).permutation(40)}
    assert len(ct.closure(p)) == 40 and len(asked) <= 41


@pytest.mark.parametrize("local", LOCAL)
def test_a_value_on_its_threshold_is_not_rounded_past_it(local):
    assert 3 * 0.05 > 0.15 == ct.adjust([0.05, 0.5, 0.9], local)[0]


def test_related_hypotheses_that_are_too_many_to_compare_get_holms_values():
    p = np.random.default_rng(0).random(5100) ** 4
    adjusted = ct.adjust({f"arm{i} = control": value for i, value in enumerate(p)})
    assert adjusted.tolist() == close(multipletests(p, method="holm")[1], 1e-12)
