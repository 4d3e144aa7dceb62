"""Exact answers about formulas, from z3.

Questions go to z3 as SMT-LIB text, which costs far less than building its Python objects.
"""

import ctypes
import re
import threading
from fractions import Fraction
from functools import cache, lru_cache
from itertools import count

import z3

from .formulas import AllOf, Constraint, Formula, Point, all_of, as_point, negation, support

TIME_LIMIT_SECONDS = 10  # spent a second at a time, so that Ctrl-C is noticed


def _text(formula: Formula) -> str:
    if isinstance(formula, Constraint):
        row, relation = formula
        terms = " ".join(f"(* {row[i]}.0 x{i})" for i in support(row[:-1]))
        return f"({relation} (+ {terms} {row[-1]}.0) 0.0)"
    opening = "and true" if isinstance(formula, AllOf) else "or false"
    return f"({opening} {' '.join(map(_text, formula.parts))})"


def _number(text: str) -> Fraction:
    """Read z3's way of writing a rational, such as (- (/ 1.0 2.0))."""
    size = Fraction("/".join(re.findall(r"(\d+)\.0", text)))
    return -size if "-" in text else size


class _Solver:
    """One z3 process state with the variables x0, x1, ... declared."""

    def __init__(self, size: int) -> None:
        self.context = z3.Context()
        self.lock = threading.Lock()
        self.send("(set-option :timeout 1000) (set-logic QF_LRA)")
        self.send("".join(f"(declare-const x{i} Real)" for i in range(size)) + "(push)")

    def send(self, commands: str) -> str:
        # These settings belong to the whole process, so they are put back.
        before = {setting: z3.get_param(setting) for setting in ("timeout", "ctrl_c")}
        try:
            z3.set_param("ctrl_c", False)  # or z3 would catch Ctrl-C, and Python never see it
            return str(z3.Z3_eval_smtlib2_string(self.context.ref(), commands))
        finally:
            z3.set_param(**before)

    def solve(self, formula: Formula, then: str = "") -> str | None:
        """None if the formula has no solution, and otherwise z3's reply to `then`."""
        # One message drops the last question and asks this one, so no interrupt can come between.
        question = f"(pop) (push) (assert {_text(formula)}) (check-sat)"
        with self.lock:
            try:
                for message in [question] + ["(check-sat)"] * (TIME_LIMIT_SECONDS - 1):
                    verdict = self.send(message).strip()
                    if verdict == "unsat":
                        return None
                    if verdict == "sat":
                        return self.send(then) if then else ""
            except ctypes.ArgumentError as error:  # wraps an interrupt that came during the call
                raise (KeyboardInterrupt if "KeyboardInterrupt" in str(error) else error) from None
        raise ValueError(f"The hypothesis is too intricate to decide in {TIME_LIMIT_SECONDS} s.")


_solvers = cache(_Solver)  # each holds about 17 MB


def _solver(size: int) -> _Solver:
    """One with at least this many variables. A few of them serve spaces of every size."""
    return _solvers(next(16**power for power in count(1) if 16**power >= size))


def satisfiable(formula: Formula, size: int) -> bool:
    """Whether some values of `size` parameters make the formula true."""
    return _solver(size).solve(formula) is not None


def implies(premise: Formula, conclusion: Formula, size: int) -> bool:
    return not satisfiable(all_of([premise, negation(conclusion)]), size)


def solution(formula: Formula, size: int, solver: _Solver | None = None) -> Point | None:
    """Some point where the formula holds. Which one depends on what z3 was asked before."""
    queries = "".join(f'(eval x{i} :completion true) (echo ";")' for i in range(size))
    reply = (solver or _solver(size)).solve(formula, then=queries)
    return None if reply is None else as_point(map(_number, reply.split(";")[:-1]))


@lru_cache  # starting z3 takes some milliseconds, and a simulation asks the same thing often
def repeatable_solution(formula: Formula, size: int) -> Point | None:
    """A point that depends on the formula alone, since it comes from a z3 with no past."""
    return solution(formula, size, _Solver(size))
