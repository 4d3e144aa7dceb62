"""Rewrite a self-check so that a student can run it without being able to read the answer."""

import ast
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from coherent_course.authoring.dataflow import derived, reads, writes
from coherent_course.authoring.exercises import Exercise
from coherent_course.authoring.parts import Expectation, run_quietly
from coherent_course.digests import seal
from coherent_course.forms import Form, fault_of_form, form_of
from coherent_course.matching import is_collection

HEADER = "from coherent_course.digests import {}\n\n\n"
RESERVATION = (
    "Nothing wrong so far. Only the form of {} was checked, since few values are possible."
)
EXPECT_PARAMETERS = ("answer", "expected", "advice")
GUESSABLE = range(10)


def sealed_self_check(exercise: Exercise, *, confirm_guesses: bool = False) -> str:
    """The self-check's source with digests in place of its expected values and mistakes.

    An answer that could be found by trying each possibility is checked for its form alone,
    unless `confirm_guesses` is set, as it is for practice.
    A check that breaks the rules in docs/exercises.md raises ValueError.
    """
    if not exercise.checks_itself:
        return ""
    module = ast.parse(exercise.self_check)
    check = _check_function(module, exercise)
    namespace = exercise.run(exercise.solution_code)
    parameters = {argument.arg for argument in check.args.args}
    from_answers = derived(check.body, parameters)
    # Trying outputs on a function's test cases earns nothing, since hidden checks use others.
    from_functions = derived(check.body, {p for p in parameters if callable(namespace.get(p))})
    calls = [call for statement in check.body if (call := _expect_call(statement))]
    if len(calls) != sum(getattr(node, "id", "") == "expect" for node in ast.walk(module)):
        raise ValueError(f"{exercise.label}: expect() must stand directly in the self-check.")

    unconfirmed = []
    for index, (call, seen) in enumerate(zip(calls, expectations(exercise), strict=True)):
        given: dict[str | None, ast.expr] = dict(zip(EXPECT_PARAMETERS, call.args, strict=False))
        given |= {keyword.arg: keyword.value for keyword in call.keywords}
        if reads(given["expected"]) & from_answers:
            raise ValueError(f"{exercise.label}: an expected value depends on the answer.")
        if (
            not confirm_guesses
            and is_guessable(seen.expected, seen.choices)
            and not reads(given["answer"]) & from_functions
        ):
            form = guessable_form(exercise, seen)
            unconfirmed.append(ast.unparse(given["answer"]))
            call.func, call.keywords = ast.Name("expect_form"), []
            call.args = [given["answer"], ast.parse(repr(form), mode="eval").body]
        else:
            _seal_call(call, given, seen, f"{exercise.label} {index} {exercise.setup}")

    check.body = _needed(check.body, from_answers)
    if unconfirmed:
        check.body.append(ast.Return(ast.Constant(RESERVATION.format(" and ".join(unconfirmed)))))
    module.body = _needed(module.body, {"self_check"})
    imports = ", ".join(sorted(reads(module) & {"expect_form", "sealed"}))
    source = (HEADER.format(imports) if imports else "") + _Layout().source(module)
    try:
        exercise.run(exercise.solution_code, source)[check.name].verify()
    except Exception as error:
        raise ValueError(f"{exercise.label}: the solution fails once sealed: {error}") from error
    return source


def expectations(exercise: Exercise) -> list[Expectation]:
    """What the self-check's calls of `expect` receive when it is given the solution."""
    seen: list[Expectation] = []

    def record(*arguments: Any, **keywords: Any) -> None:
        seen.append(Expectation(*arguments, **keywords).copy())

    run_quietly(exercise.self_check, exercise.run(exercise.solution_code) | {"expect": record})
    return seen


def _check_function(module: ast.Module, exercise: Exercise) -> ast.FunctionDef:
    checks = [s for s in module.body if isinstance(s, ast.FunctionDef) and s.decorator_list]
    if len(checks) != 1:
        raise ValueError(f"{exercise.label}: the self-check must be one function.")
    return checks[0]


def _expect_call(statement: ast.stmt) -> ast.Call | None:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Name(id="expect")) as call):
            return call
    return None


def _seal_call(
    call: ast.Call, given: dict[str | None, ast.expr], seen: Expectation, context: str
) -> None:
    def hide(value: Any) -> ast.expr:
        token = seal(value, seen.tolerance, context, seen.choices)
        return ast.Call(ast.Name("sealed"), [ast.Constant(token)], [])

    call.args, call.keywords = [given["answer"], hide(seen.expected), given["advice"]], []
    if seen.mistakes:
        advice: list[ast.expr] = [ast.Constant(text) for text in seen.mistakes.values()]
        written = given["mistakes"]
        if isinstance(written, ast.Dict) and all(written.keys) and len(written.keys) == len(advice):
            advice = written.values  # it may quote the student's answer
        call.keywords = [ast.keyword("mistakes", ast.Dict([*map(hide, seen.mistakes)], advice))]


def is_guessable(expected: Any, choices: Collection[Any] = ()) -> bool:
    """Whether a value has so few alternatives that a student could try them all."""
    if choices or isinstance(expected, bool | np.bool_ | str):
        return True
    if isinstance(expected, Integral):
        return int(expected) in GUESSABLE
    if isinstance(expected, Mapping):
        return _only_choices(expected.values())
    if isinstance(expected, set | frozenset) and all(map(is_guessable, expected)):
        return True  # small numbers in a set are a choice among numbered options
    return is_collection(expected) and _only_choices(expected)


def _only_choices(values: Iterable[Any]) -> bool:
    return all(is_guessable(value) and form_of(value)["kind"] != "whole" for value in values)


def guessable_form(exercise: Exercise, seen: Expectation) -> Form:
    """The form of a guessable answer. Its choices default to the statement's quoted words."""
    form = form_of(seen.expected, seen.choices)
    if form == {"kind": "set", "item": {}}:
        raise ValueError(f"{exercise.label}: expect() needs choices= to hide this set.")
    if not seen.choices and form.get("item", form).get("kind") == "word":
        quoted = dict.fromkeys(re.findall(r'`"([^"`]+)"`', exercise.statement))
        if not fault_of_form(seen.expected, narrower := form_of(seen.expected, quoted)):
            return narrower
    return form


def _needed(body: list[ast.stmt], roots: set[str]) -> list[ast.stmt]:
    """The statements that judge an answer or read a root, and those that they rely on."""
    kept: list[ast.stmt] = []
    wanted: set[str] = set()
    for statement in reversed(body):
        used = reads(statement)
        if used & (roots | {"require", "expect", "expect_form"}) or writes(statement) & wanted:
            kept.insert(0, statement)
            wanted |= used
    return kept


class _Layout(ast.NodeTransformer):
    """ast.unparse puts a call on one line, however long. This gives each argument its own."""

    def source(self, module: ast.Module) -> str:
        return ast.unparse(ast.fix_missing_locations(self.visit(module))).strip()

    def visit_Call(self, call: ast.Call) -> ast.expr:
        name = ast.unparse(call.func)
        if name != "expect" and (name != "require" or call.keywords):
            return call
        lines = [f"{ast.unparse(argument)}," for argument in call.args]
        for keyword in call.keywords:
            assert isinstance(keyword.value, ast.Dict)
            pairs = zip(keyword.value.keys, keyword.value.values, strict=True)
            items = [f"    {ast.unparse(k)}: {ast.unparse(v)}," for k, v in pairs if k]
            lines += ["mistakes={", *items, "},"]
        margin = " " * call.col_offset
        arguments = textwrap.indent("\n".join(lines), margin + "    ")
        return ast.Name(f"{name}(\n{arguments}\n{margin})")
