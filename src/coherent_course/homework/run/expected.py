"""Keep an assignment fair when the package changes between handing it out and grading it.

One student typed the number that the package gave then, and another's code gets the number that it
gives now. So each call of `expect` also takes what it expected then, and what the key now gives.
"""

import ast
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from coherent_course.authoring.parts import Expectation, Verdict, judge, run_quietly
from coherent_course.checks import expect
from coherent_course.digests import seal, sealed
from coherent_course.homework.assignment import Task
from coherent_course.matching import matches


def judge_with(
    excuses: Callable[[int, Expectation], bool], task: Task, checks: str, answers: dict[str, Any]
) -> list[Verdict]:
    """Judge on a fresh set-up. A call of `expect` passes if `excuses` it, given its place."""

    def numbered(place: int, *arguments: Any, **options: Any) -> None:
        if not excuses(place, Expectation(*arguments, **options)):
            expect(*arguments, **options)

    module = ast.parse(checks)
    for place, call in enumerate(_expect_calls(module)):
        call.func, call.args = ast.Name("_expect"), [ast.Constant(place), *call.args]
    namespace = run_quietly(task.setup, {}) | answers | {"_expect": numbered}
    return judge(ast.unparse(module), namespace)


def _expect_calls(module: ast.Module) -> list[ast.Call]:
    calls = [node for node in ast.walk(module) if isinstance(node, ast.Call)]
    named = [call for call in calls if getattr(call.func, "id", "") == "expect"]
    return sorted(named, key=lambda call: (call.lineno, call.col_offset))


def key_answers(task: Task) -> dict[str, Any]:
    solved = run_quietly(f"{task.setup}\n{task.solution_code}", {})
    return {name: solved.get(name, ...) for name in task.answer_names}


def _key_expectations(task: Task) -> dict[int, list[Expectation]]:
    seen = defaultdict(list)

    def record(place: int, given: Expectation) -> bool:
        seen[place].append(given.copy())
        return True

    judge_with(record, task, task.checks, key_answers(task))
    return seen


def freeze(task: Task) -> list[str | None]:
    """`Task.expected` as of now. A call in a loop has no one value to keep."""
    seen = _key_expectations(task)
    return [
        seal(found[0].expected, found[0].tolerance, task.label) if len(found) == 1 else None
        for found in (seen[place] for place in range(max(seen, default=-1) + 1))
    ]


class Accepted:
    """The other values that an exercise's calls of `expect` take."""

    def __init__(self, task: Task) -> None:
        self.then = {place: sealed(token) for place, token in enumerate(task.expected) if token}
        try:
            self.now = _key_expectations(task)
        except Exception:  # grading the key will report it
            self.now = {}

    def __call__(self, place: int, given: Expectation) -> bool:
        if place in self.then and matches(given.answer, self.then[place]):
            return True
        return any(
            # An answer of the key's that passes must not widen the tolerance.
            not matches(key.answer, key.expected, key.tolerance)
            and matches(given.expected, key.expected)
            and matches(given.answer, _like(key.answer, key.expected), key.tolerance)
            for key in self.now.get(place, [])
        )


def _like(answer: Any, expected: Any) -> Any:
    """The key's answer as an expected value, since a list may have answered for a set."""
    if isinstance(expected, set | frozenset):
        return set(answer)
    return dict(answer) if isinstance(expected, dict) else answer
