"""Judge each part of an exercise by itself, so that one slip does not cost every point.

A part is one answer, or several that some statement of a check can only judge together.
"""

import ast
import contextlib
import io
import warnings
from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from coherent_course.authoring.dataflow import derived, reads
from coherent_course.checks import CORRECT, Check, WrongAnswer
from coherent_course.matching import THREE_DIGITS

DECORATORS = {"self_check", "hidden_check"}


@dataclass(frozen=True)
class Part:
    names: tuple[str, ...]
    source: str  # the checks, without what concerns other answers


@dataclass(frozen=True)
class Verdict:
    names: tuple[str, ...]
    passed: bool
    message: str


@dataclass(frozen=True)
class Expectation:
    """The values that one call of `expect` received."""

    answer: Any
    expected: Any
    advice: str
    mistakes: Mapping[Any, str] | None = None
    tolerance: float = THREE_DIGITS
    choices: Collection[Any] = ()

    def copy(self) -> "Expectation":
        """One that later lines of the check cannot change. The choices may be a dict's keys."""
        return deepcopy(replace(self, choices=list(self.choices)))


def run_quietly(code: str, names: dict[str, Any]) -> dict[str, Any]:
    """Run an author's code among these names, and return them with those that it defines."""
    with contextlib.redirect_stdout(io.StringIO()):
        exec(code, names)
    return names


def split(checks: str) -> list[Part]:
    """The parts of an exercise, from the source of its self-check and hidden checks."""
    functions = _check_functions(ast.parse(checks))
    order = list(dict.fromkeys(name for function in functions for name in _answers(function)))
    groups = [{name} for name in order]
    for function in functions:
        for together in filter(None, _concerns(function)):
            joined = set().union(*(group for group in groups if group & together))
            groups = [joined if group & together else group for group in groups]
    parts = dict.fromkeys(tuple(name for name in order if name in group) for group in groups)
    return [Part(names, _only(checks, set(names))) for names in parts] or [Part((), checks)]


def judge(checks: str, namespace: dict[str, Any]) -> list[Verdict]:
    """A verdict on each part. The namespace holds the set-up's names and the answers."""
    return [_judge(part, namespace) for part in split(checks)]


def share(verdicts: list[Verdict]) -> float:
    """The share of the points that was earned. Each part is worth the same."""
    return sum(verdict.passed for verdict in verdicts) / len(verdicts)


def summary(verdicts: list[Verdict]) -> str:
    if len(verdicts) == 1 or share(verdicts) == 1:
        return verdicts[0].message
    return "\n".join(f"{', '.join(verdict.names)}: {verdict.message}" for verdict in verdicts)


def _judge(part: Part, namespace: dict[str, Any]) -> Verdict:
    try:
        with warnings.catch_warnings(action="ignore"):
            # The grading cell verifies the self-check, so it need not also run where it stands.
            run_quietly(part.source, namespace | {"self_check": Check})
    except WrongAnswer as wrong:
        return Verdict(part.names, False, str(wrong))
    return Verdict(part.names, True, CORRECT)


def _check_functions(module: ast.Module) -> list[ast.FunctionDef]:
    return [
        statement
        for statement in module.body
        if isinstance(statement, ast.FunctionDef)
        and any(reads(decorator) & DECORATORS for decorator in statement.decorator_list)
    ]


def _answers(function: ast.FunctionDef) -> list[str]:
    return [argument.arg for argument in function.args.args]


def _concerns(function: ast.FunctionDef) -> list[set[str]]:
    """For each statement of a check, the answers that it depends on."""
    return [
        {
            name
            for name in _answers(function)
            if reads(statement) & derived(function.body[:index], {name})
        }
        for index, statement in enumerate(function.body)
    ]


def _only(checks: str, names: set[str]) -> str:
    module = ast.parse(checks)
    for function in _check_functions(module):
        pairs = zip(function.body, _concerns(function), strict=True)
        kept = [statement for statement, concerned in pairs if concerned <= names]
        function.args.args = [argument for argument in function.args.args if argument.arg in names]
        function.body = kept if kept and function.args.args else [ast.Pass()]
    return ast.unparse(module)
