"""A sealed self-check judges answers as the original does, and gives none away."""

import ast
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from coherent_course.authoring.exercises import Exercise, read_book
from coherent_course.authoring.sealing import expectations, sealed_self_check
from coherent_course.checks import Check, WrongAnswer, expect
from coherent_course.digests import seal, sealed
from coherent_course.matching import is_number, matches

BOOK = [e for e in read_book(Path(__file__).parents[3] / "chapters") if e.checks_itself]
VALUES = [
    *[0, 0.0, 1e-13, 1e-30, 1, 1.0, True, False, np.True_, 12, 12.01, -0.25, 0.25, 0.2501],
    *[Fraction(1, 4), np.float32(0.25), np.array(0.25), np.inf, -np.inf, "reject", " Reject "],
    *["0.25", [0.25], [0.25, 3], (0.2501, 3.0), [3, 0.25], np.array([0.25, 3]), [], set()],
    *[{0.25, 3}, {"a", "b"}, ["B", "a"], {("a", 1.5)}, [[1.0, 2.0], [3.0, 4.0]], np.eye(2)],
    *[{"a": 0.25}, {"A": 0.25}, {"a": 0.2501}, {"a": 0.25, "b": 1}, {1: "x"}, {1.0: "X"}],
    *[{"1": "x"}, {("a", "b"): 1}, {frozenset("ab"): 1}, pd.Series({"a": 0.25})],
]


def exercise(check, solution, signature="x"):
    return Exercise(
        *["01_test", "ex-test", "Test", "code", "easy", 1, "", "", ""],
        setup="from coherent_course.checks import expect, require, self_check\nn = 7",
        self_check=f"@self_check\ndef check({signature}):\n    " + "\n    ".join(check),
        solution_code=solution,
    )


@pytest.fixture
def verdict(capsys):
    def run(exercise, answer):
        exec(f"{exercise.setup}\n{answer}\n{sealed_self_check(exercise)}", {})
        return capsys.readouterr().out.strip()

    return run


def advice(answer, expected):
    try:
        expect(answer, expected, "Think.")
    except WrongAnswer as wrong:
        return str(wrong)


@pytest.mark.parametrize("expected", VALUES)
def test_a_token_accepts_exactly_what_its_value_does(expected):
    pattern = sealed(seal(expected, 5e-3, "context"))
    assert matches(expected, pattern)
    for answer in [*VALUES, None, np.nan]:
        assert matches(answer, pattern) == matches(answer, expected), answer
        assert advice(answer, pattern) == advice(answer, expected), answer


@pytest.mark.parametrize("tolerance", [1e-9, 5e-3, 0.3])
def test_the_tolerance_has_the_same_edges(tolerance):
    rng = np.random.default_rng(0)
    for expected in rng.choice([-1, 1], 200) * 10 ** rng.uniform(-30, 30, 200):
        pattern = sealed(seal(expected, tolerance, ""))
        for step in [-1.01, -1, -0.99, 0, 0.99, 1, 1.01]:
            assert matches(expected * (1 + step * tolerance), pattern) == (abs(step) <= 1)


def test_advice_stays_and_the_working_goes(verdict):
    check = [
        "half = n / 2  # the secret",
        "parts = []",
        "parts.append(half)",
        "limit = 100",
        "require(x < limit, 'Too large.')",
        "expect(x, sum(parts) ** 2, f'Not {x}.', mistakes={half: 'Square it.'})",
    ]
    squared = exercise(check, "x = 12.25")
    for giveaway in ["half", "parts", "secret", "12.25", "3.5"]:
        assert giveaway not in sealed_self_check(squared)
    assert verdict(squared, "x = 12.3") == "Correct."
    assert verdict(squared, "x = 3.5") == "Not yet. Square it."
    assert verdict(squared, "x = 5") == "Not yet. Not 5."
    assert verdict(squared, "x = 500") == "Not yet. Too large."
    assert verdict(squared, "x = ...") == "Not answered yet: x."


@pytest.mark.parametrize(
    ("right", "wrong", "malformed"),
    [
        ("True", "False", "'yes'"),
        ("'accept'", "'reject'", "1"),
        ("2", "3", "2.5"),
        ("{'a', 'b'}", "{'c'}", "'a'"),
        ("{2, 4}", "{1}", "2"),
        ("{'a': True}", "{'a': False}", "[True]"),
    ],
)
def test_a_guessable_answer_is_checked_for_its_form_alone(verdict, right, wrong, malformed):
    one, other = (exercise([f"expect(x, {v}, 'Think.')"], f"x = {v}") for v in (right, wrong))
    assert sealed_self_check(one) == sealed_self_check(other)
    assert verdict(one, f"x = {right}") == verdict(one, f"x = {wrong}")
    assert "Only the form of x was checked" in verdict(one, f"x = {right}")
    assert verdict(one, f"x = {malformed}").startswith("Not yet. That should be")


@pytest.mark.parametrize(
    ("expected", "choices", "unfit"),
    [
        ("{3, 4}", "range(1, 6)", ["['3', '4']", "{3, 7}", "3", "{3.5}", "'3, 4'"]),
        ("{3, 4}", "()", ["['3', '4']", "[[3, 4]]"]),
        ("'accept'", "['accept', 'reject']", ["'accepted'", "['accept']"]),
        ("'accept'", "()", ["'accepted'"]),
        ("['accept', 'reject']", "()", ["{'accept', 'reject'}", "['accept']", "['accept', 'no']"]),
        ("[True, False]", "()", ["{True, False}", "['True', 'False']"]),
        ("{'a': True}", "()", ["{'a': 'True'}"]),
    ],
)
def test_the_form_check_refuses_what_grading_could_never_accept(verdict, expected, choices, unfit):
    asked = exercise([f"expect(x, {expected}, 'Think.', choices={choices})"], f"x = {expected}")
    asked = replace(asked, statement='Say `"accept"` or `"reject"`.')
    assert verdict(asked, asked.solution_code).startswith("Nothing wrong so far.")
    for answer in unfit:
        assert verdict(asked, f"x = {answer}").startswith("Not yet."), answer


# As release 0.1 sealed the answers x = 0.696, y = [0.25, 0.5] and z = {3, 4}.
HANDED_OUT = """
from coherent_course.checks import expect, self_check
from coherent_course.digests import expect_form, sealed

@self_check
def check(x, y, z):
    expect(x, sealed(TOKEN_X), 'Think.')
    expect(y, sealed(TOKEN_Y), 'Think.')
    expect_form(z, 'a list or a set', 'z')
"""


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({}, "Correct."),
        ({"x": 0.5}, "Not yet. x: Think."),
        ({"x": 69.6}, "Not yet. x: That looks like a percentage"),
        ({"x": "0.696"}, "Not yet. x: That is text"),
        ({"y": [0.25]}, "Not yet. y: That should have 2 values"),
        ({"z": 3}, "Not yet. z should be a list or a set."),
    ],
)
def test_a_check_sealed_by_the_first_release_still_works(change, said, capsys):
    tokens = {
        "TOKEN_X": (
            "eJwViDkOwCAMwP6SGVVJc78FMQBi69q+v+DBslzBLYlG72uRQKnw9eddJyamRU5xooCCFxIegplNt9X3"
            "vDUkkYTT2FHRW2s/clQTxA=="
        ),
        "TOKEN_Y": (
            "eJx1jDkKAzEQBP+iWJgZz9V6i9hgpdWCYTMf77eUOXEF3VBB1dT5gLWu5x2eck3X4/maX9Nnv95jmaGH"
            "BlyjaaRMN2JaQETc5lpMiSD1wi4mBCi2Lf8k3M4dQ5t0lL8JhjoVi1lhQeFt8QXZtCdF"
        ),
    }
    exec(HANDED_OUT, tokens | {"x": 0.696, "y": (0.25, 0.5), "z": [1]} | change)
    assert capsys.readouterr().out.startswith(said)


def test_truth_values_that_a_function_returns_are_checked(verdict):
    odd = exercise(["seen = f(n)", "expect(seen, True, 'Odd.')"], "f = lambda k: k % 2 == 1", "f")
    assert verdict(odd, odd.solution_code) == "Correct."
    assert verdict(odd, "f = lambda k: False").startswith("Not yet. Odd.\n")


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (["for _ in range(2): expect(x, 0.5, '')"], "must stand directly"),
        (["expect(x, set(), '')"], "needs choices"),
        (["y = x", "expect(x, y, '')"], "depends on the answer"),
    ],
)
def test_a_check_that_cannot_be_sealed_is_refused(check, message):
    with pytest.raises(ValueError, match=f"ex-test: .*{message}"):
        sealed_self_check(exercise(check, "x = 0.5"))


def locals_at_the_end(check):
    found = {}

    def watch(frame, event, _):
        if event == "return" and frame.f_code is check.function.__code__:
            found.update(frame.f_locals)

    sys.setprofile(watch)
    try:
        check.verify()
    finally:
        sys.setprofile(None)
    return found


@pytest.mark.parametrize("exercise", BOOK, ids=lambda e: f"{e.chapter}-{e.label}")
def test_every_check_of_the_book_passes_its_solution_and_holds_no_answer(exercise):
    source = sealed_self_check(exercise)
    namespace = {}
    exec(f"{exercise.setup}\n{exercise.solution_code}\n{source}", namespace)
    (check,) = [value for value in namespace.values() if isinstance(value, Check)]
    kept = locals_at_the_end(check)

    tree = ast.parse(source)
    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        if ast.unparse(call.func) == "expect":
            keys = [key for keyword in call.keywords for key in keyword.value.keys]
            assert all(ast.unparse(v).startswith("sealed(") for v in [call.args[1], *keys])

    # A number to be calculated is neither written in the check nor computed by it.
    parameters = check.function.__code__.co_varnames[: check.function.__code__.co_argcount]
    answers = [kept.pop(name) for name in parameters]
    asked = [a for a in answers if is_number(a) and not float(a).is_integer()]
    secrets = [
        s.expected
        for s in expectations(exercise)
        if any(s.answer == a for a in asked if is_number(s.answer))
    ]
    visible = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    for secret in secrets:
        assert not any(matches(value, secret, 1e-9) for value in [*visible, *kept.values()])


def test_the_choices_may_be_the_keys_of_a_dict(verdict):
    picked = exercise(["expect(x, 'a', 'Think.', choices={'a': 1, 'b': 2}.keys())"], "x = 'a'")
    assert "not one of the choices: 'a', 'b'" in verdict(picked, "x = 'c'")
