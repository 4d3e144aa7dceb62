import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from tolerances import close

import coherent_testing as ct

SPACE = ct.Space("a", "b", "mu1")


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("a == b", "a = b"),
        ("a ≤ −1", "a <= -1"),
        ("a ≥ b", "not a < b"),
        ("a ≠ b", "a < b or a > b"),
        ("|a - b| <= .5", "-1/2 <= a - b <= 1/2"),
        ("ABS(a - b) > 0.5", "a - b > 1/2 or b - a > 1/2"),
        ("|a| + 2|b| <= 1", "a + 2b <= 1, a - 2b <= 1, -a + 2b <= 1, -a - 2b <= 1"),
        ("||a| - 2| = 1", "a = -3 or a = -1 or a = 1 or a = 3"),
        ("μ₁ = 0", "mu1 = 0"),
        ("µ1 = 0", "mu1 = 0"),
        ("2a = 3(b + 1)", "2*a - 3*b = 3"),
        ("a = 0 AND b = 0", "a = b = 0"),
        ("a = 0,b = 0, and mu1 = 0", "a = b = mu1 = 0"),
        (" a\u00a0=\u200b\tb\n", "a = b"),
        ("a <= 50%", "2a <= 1"),
        ("a = 0.1 + 0.2", "a = 0.3"),
        ("a = 1e-3", "1000a = 1"),
        ("a = 0 or a = 1 and b = 1", "a = 0 or (a = 1 and b = 1)"),
        ("not a = 0 and b = 0", "(a != 0) and b = 0"),
        ("(a + b)/2 = -(-1)", "a + b = 2"),
    ],
)
def test_text_as_people_type_it(typed, clean):
    assert SPACE.hypothesis(typed) == SPACE.hypothesis(clean)
    assert SPACE.hypothesis(typed) != SPACE.hypothesis("a = 7")


@pytest.mark.parametrize(
    "name",
    [
        "C(year)[T.2008]",
        "x1:x2",
        "high dose",
        "I(x ** 2)",
        "np.log(x)",
        "$x",
        "<b>x</b>",
        "é",
        "65+",
    ],
)
def test_odd_names_need_no_quotes(name):
    space = ct.Space(name, "x1", "high")
    assert {name: 2, "x1": 2, "high": 0} in space.hypothesis(f"{name} = x1")
    assert space.hypothesis(f"`{name}` = x1") == space.hypothesis(f"x1 = {name}")


def test_names_that_read_as_numbers_or_arithmetic_need_backticks():
    space = ct.Space("2", "6", "a", "b", "a+b")
    point = {"2": 1, "6": 1, "a": 1, "b": 1, "a+b": 5}
    assert point in space.hypothesis("`2` = `6`, a + b = 2, `a+b` = 5")
    for text in ["2 = 6", "a+b = 2"]:
        with pytest.raises(ValueError, match="backticks|`a\\+b`"):
            space.hypothesis(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = 0,5", "comma between digits"),
        ("mu = 0", "Did you mean mu1?"),
        ("A = 0", "Did you mean a?"),
        ("a*b = 1", "linear"),
        ("a/b = 1", "linear"),
        ("a^2 = 1", "linear"),
        ("a**2 = 1", "linear"),
        ("a² = 1", "Powers"),
        ("a = 1/0", "divides by zero"),
        ("1/2a = 1", "ambiguous"),
        ("a != b != 0", "ambiguous"),
        ("a = 0 or b = 0, a = 1", "ambiguous"),
        ("a = 0 | b = 0", "write 'or'"),
        ("a, b = 0", "expected a comparison"),
        ("", "expected a name or a number"),
        ("(a = 1", "expected ')'"),
        ("(a = 1) + 2 = 3", "cannot be used as a number"),
        ("__import__('os').getcwd() = 1", "no meaning"),
        ("a = 1e999999999", "limit"),
        ("a = " + "9" * 5000, "limit"),
        ("a = " + "1e100*" * 50 + "1", "limit"),
        ("(" * 500 + "a = 1" + ")" * 500, "nested"),
        ("-" * 500 + "a = 1", "nested"),
        ("a = 1" + " " * 1_000_000, "longer than"),
        (" + ".join(f"|a - {k}|" for k in range(30)) + " < 1", "absolute values"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_text_names_its_cause(text, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        SPACE.hypothesis(text)


def test_too_many_pieces_are_refused():
    space = ct.Space([f"x{i}" for i in range(30)])
    with pytest.raises(ValueError, match="convex pieces"):
        _ = space.hypothesis(", ".join(f"{name} != 0" for name in space.names)).pieces


def test_an_intersection_of_too_many_unions_is_refused():
    with pytest.raises(ValueError, match="128 unions"):
        _ = SPACE.hypothesis(", ".join(f"a != {k}" for k in range(2000))).pieces


FRAGMENTS = [*"ab()|=<>+-*/,.` %e01", "mu1", " and ", " or ", "not ", "abs(", "!=", "1e9", "≤", "²"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join) | st.text(max_size=12))
def test_any_text_gives_a_hypothesis_or_a_clear_error(text):
    try:
        found = SPACE.hypothesis(text)
    except ValueError as error:
        assert str(error).startswith("Cannot read the hypothesis")
    else:
        assert (found & ~found).is_empty


def test_a_dose_that_names_a_group_is_not_read_as_a_number():
    model = ct.Estimates({"control": 0, "0": 1, "10": 3}, np.eye(3))
    with pytest.raises(ValueError, match="both a name and a number"):
        ct.p_value(model, "control = 10")
    for text, z in [("control = `10`", 3 / 2**0.5), ("control = 10.0", 10), ("`10` = 10", 7)]:
        assert ct.p_value(model, text) == close(2 * stats.norm.sf(z), 1e-9)
    assert model.restrict("control").dimension == 1


def test_an_underscore_in_a_number_does_not_start_a_name():
    with pytest.raises(ValueError, match="underscore"):
        ct.audit({"a = 1_000": 0.1, "a >= 999": 0.01})


def test_an_invisible_space_before_a_percent_sign():
    assert {"a": 0.5} in ct.Space("a").hypothesis("a = 50\u200b%")


def test_a_name_that_ends_in_a_full_stop_does_not_cut_a_longer_one():
    space = ct.Space("St.", "St.yes")
    assert space.hypothesis("St.yes = St.") == space.hypothesis("`St.yes` = `St.`")


@pytest.mark.parametrize("heading", ["high dose", "high\ndose", "\ufeffhigh\u00a0 dose"])
@pytest.mark.parametrize("typed", ["high dose", "high \t dose", "high\n  dose", "`high  dose`"])
def test_white_space_within_a_name_may_be_of_any_kind(heading, typed):
    space = ct.Space(heading, "high", "high dose 2")
    assert {heading: 1, "high": 0, "high dose 2": 0} in space.hypothesis(f"{typed} = 1")


def test_constraints_times_parameters_have_a_limit():
    names = [f"x{i}" for i in range(5100)]
    with pytest.raises(ValueError, match="constraints, the limit"):
        ct.Space(names).hypothesis(" < ".join(names))
