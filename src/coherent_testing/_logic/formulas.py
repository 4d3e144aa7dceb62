"""Linear constraints with integer coefficients, joined by "and" and "or".

`holds` evaluates a formula exactly at one point, and `inside` at many points in floating point.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import compress
from operator import mul
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._numerics import Array, Mask

# A row holds a coefficient for each parameter and then a constant. A point holds a numerator for
# each parameter and then their positive common denominator. So both are whole numbers.
Row = tuple[int, ...]
Point = tuple[int, ...]
Relation = Literal["=", "<=", "<"]

MAX_ENTRIES = 25_000_000  # in all the rows of a hypothesis, or of hypotheses compared at once


def dot(row: Row, point: Point) -> int:
    total: int = sum(map(mul, row, point))
    return total


def support(row: Sequence[int]) -> list[int]:
    """The positions of the entries that are not zero. Most rows have only a few."""
    return list(compress(range(len(row)), row))


def opposite(row: Row) -> Row:
    return tuple([-entry for entry in row])


def lowest_terms(row: Sequence[int]) -> Row:
    divisor = math.gcd(*row)
    return tuple([entry // divisor for entry in row] if divisor > 1 else row)


def whole_numbers(values: Iterable[Fraction | float]) -> Row:
    """The smallest positive multiple of the values in which all are whole."""
    ratios = [value.as_integer_ratio() for value in values]
    multiple = math.lcm(*{bottom for _, bottom in ratios})
    return lowest_terms([top * (multiple // bottom) for top, bottom in ratios])


def unit_rows(rows: Sequence[Row], size: int) -> Array:
    largest = [max(map(abs, row)) or 1 for row in rows]
    scaled = [[entry / top for entry in row] for row, top in zip(rows, largest, strict=True)]
    return np.array(scaled, dtype=float).reshape(len(rows), size + 1)


def as_point(coordinates: Iterable[Fraction | float]) -> Point:
    return whole_numbers([*coordinates, 1])


class Constraint(NamedTuple):
    """The statement that `row`, evaluated at the parameters, stands in `relation` to zero."""

    row: Row
    relation: Relation

    def admits(self, value: int) -> bool:
        """Whether the statement is true when the row comes to this value."""
        return (value == 0 and self.relation != "<") or (value < 0 and self.relation != "=")


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Formula", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Formula", ...]


Formula = Constraint | AllOf | AnyOf


def _join(kind: type[AllOf] | type[AnyOf], formulas: Iterable[Formula]) -> Formula:
    parts = [part for f in formulas for part in (f.parts if isinstance(f, kind) else [f])]
    return parts[0] if len(parts) == 1 else kind(tuple(parts))


def all_of(formulas: Iterable[Formula]) -> Formula:
    return _join(AllOf, formulas)


def any_of(formulas: Iterable[Formula]) -> Formula:
    return _join(AnyOf, formulas)


def negation(formula: Formula) -> Formula:
    if isinstance(formula, AllOf):
        return any_of(map(negation, formula.parts))
    if isinstance(formula, AnyOf):
        return all_of(map(negation, formula.parts))
    row, relation = formula
    if relation == "=":
        return AnyOf((Constraint(row, "<"), Constraint(opposite(row), "<")))
    return Constraint(opposite(row), "<" if relation == "<=" else "<=")


def holds(formula: Formula, point: Point) -> bool:
    if isinstance(formula, Constraint):
        return formula.admits(dot(formula.row, point))
    combine = all if isinstance(formula, AllOf) else any
    return combine(holds(part, point) for part in formula.parts)


def conjuncts(formula: Formula) -> tuple[Constraint, ...] | None:
    """The constraints of a formula that has no "or" in it, and otherwise None."""
    parts = formula.parts if isinstance(formula, AllOf) else (formula,)
    constraints = tuple([part for part in parts if isinstance(part, Constraint)])
    return constraints if len(constraints) == len(parts) else None


def rows_in(formula: Formula) -> list[Row]:
    if isinstance(formula, Constraint):
        return [formula.row]
    return [row for part in formula.parts for row in rows_in(part)]


def parameters_in(*rows: Row) -> list[int]:
    return sorted({i for row in rows for i in support(row[:-1])})


def rewritten(formula: Formula, change: Callable[[Constraint], Formula]) -> Formula:
    """The formula with something else in the place of each constraint."""
    if isinstance(formula, Constraint):
        return change(formula)
    return type(formula)(tuple([rewritten(part, change) for part in formula.parts]))


@dataclass(frozen=True)
class Local:
    """A formula whose rows cover only some parameters of its space, given in rising order."""

    parameters: tuple[int, ...]
    formula: Formula

    @classmethod
    def of(cls, formula: Formula) -> "Local":
        used = parameters_in(*rows_in(formula)) or [0]

        def narrowed(constraint: Constraint) -> Constraint:
            return Constraint(tuple([constraint.row[i] for i in [*used, -1]]), constraint.relation)

        return cls(tuple(used), rewritten(formula, narrowed))

    def among(self, parameters: Sequence[int]) -> Formula:
        """The formula with rows that cover these parameters, in rising order, and no fewer."""
        if len(parameters) == len(self.parameters):
            return self.formula
        places = [bisect_left(parameters, own) for own in self.parameters]

        def widened(constraint: Constraint) -> Constraint:
            row = [0] * len(parameters) + [constraint.row[-1]]
            for i in support(constraint.row[:-1]):
                row[places[i]] = constraint.row[i]
            return Constraint(tuple(row), constraint.relation)

        return rewritten(self.formula, widened)


Signs = NDArray[np.int8]
Columns = Mapping[int, NDArray[Any]]  # the values of each parameter, by its position


def signs(row: Row, columns: Columns) -> Signs:
    """The row's sign at each point. A value within rounding of zero is zero: 0.1 + 0.2 = 0.3."""
    used = support(row[:-1])
    top = max((abs(row[i]) for i in used), default=abs(row[-1]) or 1)
    value, rounding = np.asarray(row[-1] / top), np.zeros(())
    for i in used:
        term = row[i] / top * columns[i]
        value = value + term
        rounding = rounding + np.finfo(term.dtype).eps * np.abs(term)
    return np.subtract(value > rounding, value < -rounding, dtype=np.int8)


def satisfied(formula: Formula, signs_of: Callable[[Row], Signs], count: int) -> Mask:
    """Where a formula holds, given the signs of each of its rows at `count` points."""
    if isinstance(formula, Constraint):
        admitted = np.array([formula.admits(sign) for sign in (0, 1, -1)])  # indexed by the sign
        return np.broadcast_to(admitted[signs_of(formula.row)], count)
    parts = (satisfied(part, signs_of, count) for part in formula.parts)
    if isinstance(formula, AllOf):
        return reduce(np.logical_and, parts, np.ones(count, dtype=bool))
    return reduce(np.logical_or, parts, np.zeros(count, dtype=bool))


def inside(formula: Formula, names: tuple[str, ...], points: Any) -> Mask:
    """Where a formula holds among the points of a table, a mapping or an array."""
    if not hasattr(points, "keys") and not hasattr(points, "columns"):
        table = np.asarray(points)
        table = table[:, None] if table.ndim == 1 and len(names) == 1 else table
        if table.shape[1:] != (len(names),):
            raise ValueError(
                f"points must have a row a point and a column for each of the {len(names)} "
                f"parameters, but has shape {table.shape}."
            )
        points = dict(zip(names, table.T, strict=True))
    needed = parameters_in(*rows_in(formula)) or [0]
    given = {str(key): key for key in getattr(points, "columns", points)}
    if missing := [names[i] for i in needed if names[i] not in given]:
        raise ValueError(f"points has no values for '{missing[0]}'.")
    columns = {i: np.atleast_1d(points[given[names[i]]]) for i in needed}
    count = len(next(iter(columns.values())))
    for i, column in columns.items():
        if column.shape != (count,) or column.dtype.kind not in "biuf":
            raise ValueError(f"points: '{names[i]}' must be one column of {count:,} numbers.")
        if not np.isfinite(column).all():
            raise ValueError(f"points: '{names[i]}' has a missing or infinite value.")
    return np.array(satisfied(formula, lambda row: signs(row, columns), count))
