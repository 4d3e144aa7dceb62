import pickle
from fractions import Fraction
from itertools import product

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_hypotheses import about

import coherent_testing as ct
from coherent_testing._logic import intersections
from coherent_testing._logic.formulas import as_point, holds
from coherent_testing._logic.order import implications

PLANE = ct.Space("a", "b")
TEXTS = about(["a", "b", "a - b", "abs(a)"], [-1, 0, 1])
# These lines cut the plane into cells, and thirds from -3 to 3 put a point in every one of them.
GRID = [{"a": Fraction(i, 3), "b": Fraction(j, 3)} for i, j in product(range(-10, 11), repeat=2)]


def points_in(text):
    code = compile(text, "hypothesis", "eval")
    return {i for i, point in enumerate(GRID) if eval(code, {}, point)}


@given(TEXTS, TEXTS)
def test_implication_agrees_with_checking_points(first, second):
    a, b = PLANE.hypothesis(first), PLANE.hypothesis(second)
    assert (a <= b) == (points_in(first) <= points_in(second))
    assert (a == b) == (points_in(first) == points_in(second))
    assert a.is_empty == (not points_in(first))


@given(st.lists(TEXTS, min_size=2, max_size=7))
def test_the_order_of_a_family_agrees_with_checking_points(texts):
    sets = [points_in(text) for text in texts]
    order = implications([PLANE.hypothesis(text) for text in texts])
    assert order.tolist() == [[a <= b for b in sets] for a in sets]


@given(TEXTS)
def test_membership_and_pieces_agree_with_python(text):
    found = PLANE.hypothesis(text)
    assert {i for i, point in enumerate(GRID) if point in found} == points_in(text)
    located = [as_point(point.values()) for point in GRID]
    covered = {i for i, p in enumerate(located) if any(holds(x.formula, p) for x in found.pieces)}
    assert covered == points_in(text)


@given(TEXTS, TEXTS)
def test_equal_sets_hash_alike(text, knife):
    whole = PLANE.hypothesis(text)
    recut = (whole & knife) | (whole & ~PLANE.hypothesis(knife))
    assert recut == whole
    assert hash(recut) == hash(whole)
    if len(whole.raw_pieces) == 1:
        assert len(recut.pieces) == 1


def test_implication_is_relative_to_the_space():
    shares = ct.Space("a", "b", where="a >= 0, b >= 0, a + b = 1")
    assert shares.hypothesis("a > 1/2") <= shares.hypothesis("b < 1/2")
    assert not PLANE.hypothesis("a > 1/2") <= PLANE.hypothesis("b < 1/2")
    assert shares.dimension == 1


def test_a_space_may_be_a_union():
    three = ct.Space("t", where="t = 0 or t = 1/2 or t = 1")
    assert three.hypothesis("0 < t < 1") == three.hypothesis("t = 1/2")
    assert not ct.audit({"0 < t < 1": 0.5, "t <= 1/2": 0.1}, space=three).coherent


def test_floats_stand_for_the_numbers_that_people_mean():
    shares = ct.Space("a", "b", "c", where="a + b + c = 1")
    assert {"a": 0.1, "b": 0.2, "c": 0.7} in shares.hypothesis("a + b = 0.3")
    assert dict.fromkeys("abc", 1 / 3) in shares.hypothesis("a = b = c")
    assert dict.fromkeys("abc", 1) not in shares.hypothesis("a = b = c")


def test_a_hypothesis_survives_pickling():
    found = PLANE.hypothesis("a <= b or a = 3")
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ct.Space(), "at least one"),
        (lambda: ct.Space("a", "a"), "more than once"),
        (lambda: ct.Space("a", where="a < 0, a > 0"), "where: no parameter values"),
        (lambda: {"a": 1} in PLANE.hypothesis("a = 1"), "no value for b"),
        (lambda: {"a": 1, "b": float("nan")} in PLANE.hypothesis("a = 1"), "finite"),
        (lambda: PLANE.hypothesis("a = 1") <= ct.Space("a").hypothesis("a = 1"), "belongs to"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("combine", [lambda a, b: a or b, lambda a, b: a and b, lambda a, b: not a])
def test_python_keywords_do_not_pass_for_set_operations(combine):
    space = ct.Space("a")
    with pytest.raises(TypeError, match="&, \\| and ~"):
        combine(space.hypothesis("a < 0"), space.hypothesis("a > 1"))


def test_many_points_at_once_in_any_container():
    hypothesis = ct.Space("a", "b", "c").hypothesis("a + b = 0.3 or |a - b| > 2")
    columns = {"b": [0.2, 0.2, 5, 2], "a": [0.1, 0.11, 0, 0], "c": [0] * 4}
    table = pd.DataFrame(columns)
    for points in (columns, table, table[["a", "b", "c"]].to_numpy(), table[["a", "b"]]):
        assert hypothesis.contains(points).tolist() == [True, False, True, False]
    with pytest.raises(ValueError, match="no values for 'b'"):
        hypothesis.contains({"a": [1]})
    coin = ct.Discrete({"fair": 1, "bent": 1}).hypothesis("theta = fair")
    assert coin.contains(["bent", "fair"]).tolist() == [False, True]


def test_a_closure_that_must_be_too_large_is_refused_before_it_is_listed(monkeypatch):
    monkeypatch.setattr(intersections, "_close", None)
    monkeypatch.setattr(intersections, "_cells", None)
    for text in ("x{} = 0", "|x{}| <= 1"):
        with pytest.raises(ValueError, match="more than 5,000"):
            ct.closure(map(text.format, range(13)))
