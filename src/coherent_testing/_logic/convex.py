"""Convex pieces, on which optimisation and p-values are straightforward.

`cut` cuts a formula into pieces, and `merge` makes them as few and as large as it can.
"""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from .._printing import progress
from .flats import Flat, directions, rank_of
from .formulas import (
    AllOf,
    AnyOf,
    Constraint,
    Formula,
    Point,
    Row,
    all_of,
    as_point,
    dot,
    holds,
    negation,
    opposite,
    rewritten,
    support,
)
from .solver import implies, repeatable_solution, satisfiable, solution

Conjunction = tuple[Constraint, ...]
End = Fraction | float  # of an interval, and perhaps infinite


@dataclass(frozen=True)
class Piece:
    """A nonempty convex set: where `constraints` hold, inside a space given by `background`."""

    constraints: Conjunction
    background: Conjunction
    flat: Flat  # the smallest one that contains the piece
    walls: tuple[Row, ...]  # on the flat, the closure of the piece is where all these are <= 0
    within: Flat = field(compare=False)  # the smallest flat that contains the space

    @cached_property
    def formula(self) -> Formula:
        return AllOf(self.background + self.constraints)

    @cached_property
    def equations(self) -> list[Row]:
        """The rows that are zero on the piece, beyond those that are zero on the whole space."""
        rows = [row for row in map(self.within.reduce, self.flat.rows) if any(row)]
        # In a space with equations, a single one can turn up in several rows.
        return rows[:1] if self.within.dimension - self.flat.dimension == 1 else rows

    @cached_property
    def inequalities(self) -> list[Row]:
        """The walls that neither the space nor the other walls make needless."""
        given = [self.flat.reduce(c.row) for c in self.background if c.relation != "="]
        needed = [wall for wall in self.walls if wall not in given]
        if needed and rank_of(self.walls) < len(self.walls):
            for wall in list(needed):
                others = _below_zero([w for w in needed + given if w != wall], strictly=False)
                if implies(others, Constraint(wall, "<="), self.flat.size):
                    needed.remove(wall)
        return sorted(needed)

    @cached_property
    def rank(self) -> int:
        """The number of independent quantities that its equations and inequalities are about."""
        return self.within.dimension - self.flat.dimension + rank_of(self.inequalities)

    @property
    def is_one_sided(self) -> bool:
        return not self.equations and len(self.inequalities) == 1

    @cached_property
    def _bounded_directions(self) -> Flat:
        return directions(self.walls, self.flat.size)

    def entails(self, constraint: Constraint) -> bool:
        """Whether the constraint holds throughout the piece."""
        row = self.flat.reduce(constraint.row)
        if not any(row[:-1]):
            return constraint.admits(row[-1])
        # The row varies on the piece, and does so without limit unless it combines the walls.
        if constraint.relation == "=" or any(self._bounded_directions.reduce(row)[:-1]):
            return False
        return implies(self.formula, constraint, self.flat.size)

    @cached_property
    def inner_point(self) -> Point:
        """A point of the piece that is on no wall, and always the same: optimisers start here."""
        inner = _room(self.walls, self.flat.size, repeatable=True)
        assert inner is not None  # convex_piece left only walls that allow one
        return as_point(self.flat.point([Fraction(inner[i], inner[-1]) for i in self.flat.free]))

    @cached_property
    def generic_point(self) -> Point:
        """A point of the piece that is on no wall, and is unlikely to be special in any way."""
        inner = _room(self.walls, self.flat.size)
        assert inner is not None
        # No wall is reached by moving each coordinate less than this far.
        gaps = [Fraction(-dot(w, inner), inner[-1] * sum(map(abs, w[:-1]))) for w in self.walls]
        step, rng = min(gaps, default=Fraction(1)) / 10**6, random.Random(0)
        moved = [
            Fraction(inner[i], inner[-1]) + step * rng.randrange(1, 10**6) for i in self.flat.free
        ]
        return as_point(self.flat.point(moved))

    @cached_property
    def reach(self) -> list[tuple[End, End]]:
        """How far each axis runs within the walls. In a table of shares it ends at two corners."""
        return [_ends(self.walls, axis) for axis in range(self.flat.size)]


def _below_zero(rows: Iterable[Row], *, strictly: bool) -> Formula:
    return AllOf(tuple(Constraint(row, "<" if strictly else "<=") for row in rows))


def _ends(walls: Iterable[Row], axis: int) -> tuple[End, End]:
    """Where the nearest walls cross an axis, below and above."""
    ends = [(wall[axis] > 0, Fraction(-wall[-1], wall[axis])) for wall in walls if wall[axis]]
    low = max((end for is_upper, end in ends if not is_upper), default=-math.inf)
    high = min((end for is_upper, end in ends if is_upper), default=math.inf)
    return low, high


def _middle(low: End, high: End) -> End:
    if low == -math.inf:
        return 0 if high == math.inf else high - 1
    return low + 1 if high == math.inf else (low + high) / 2


def _room(walls: Sequence[Row], size: int, *, repeatable: bool = False) -> Point | None:
    """A point strictly within the walls. If they are parallel or make a box, z3 is not asked."""
    by_first_axis: list[list[Row]] = [[] for _ in range(size)]
    for wall in walls:
        by_first_axis[support(wall)[0]].append(wall)
    middle = as_point(_middle(*_ends(some, axis)) for axis, some in enumerate(by_first_axis))
    inside = _below_zero(walls, strictly=True)
    if holds(inside, middle):
        return middle
    return repeatable_solution(inside, size) if repeatable else solution(inside, size)


def convex_piece(
    constraints: Conjunction, background: Conjunction, size: int, within: Flat | None = None
) -> Piece | None:
    """The piece where all the constraints hold, or None if they never do."""
    everything = background + constraints
    flat = Flat(size).cut(c.row for c in everything if c.relation == "=")
    while flat is not None:
        reduced = [Constraint(flat.reduce(row), rel) for row, rel in everything if rel != "="]
        if not all(any(c.row[:-1]) or c.admits(c.row[-1]) for c in reduced):
            return None
        walls = tuple(dict.fromkeys(c.row for c in reduced if any(c.row[:-1])))
        if len(walls) < 2 or _room(walls, size):
            return Piece(constraints, background, flat, walls, within or Flat(size))
        # There is no room inside: the piece is empty, or some walls are equations in disguise.
        closure = _below_zero(walls, strictly=False)
        if not satisfiable(closure, size):
            return None
        flat = flat.cut(w for w in walls if implies(closure, Constraint(w, "="), size))
    return None


def has_volume(formula: Formula, background: Conjunction, flat: Flat) -> bool:
    """Whether the formula holds throughout some ball within a space that spans this flat."""

    def opened(part: Constraint) -> Formula:
        row = flat.reduce(part.row)
        if not any(row[:-1]):
            return AllOf(()) if part.admits(row[-1]) else AnyOf(())
        return AnyOf(()) if part.relation == "=" else Constraint(row, "<")

    return satisfiable(rewritten(all_of([*background, formula]), opened), flat.size)


def interval(piece: Piece, parameter: int = 0) -> tuple[float, float]:
    """The ends of a piece of a one-dimensional space. Parameter 1 is one minus parameter 0."""
    if piece.flat.dimension == 0:
        value = float(piece.flat.point([])[parameter])
        return value, value
    low, high = _ends(piece.walls, 0)
    return (float(1 - high), float(1 - low)) if parameter else (float(low), float(high))


def nearest(piece: Piece, value: float, parameter: int = 0) -> float:
    """The point in the closure of a one-dimensional piece that is nearest to a value."""
    low, high = interval(piece, parameter)
    return min(max(value, low), high)


MAX_PIECES = 128  # when unions are intersected or pieces merged; a plain union has no limit
TOO_MANY_PIECES = f"The hypothesis has more than {MAX_PIECES} convex pieces, the limit."


def cut(whole: Piece, formula: Formula) -> list[Piece]:
    """Convex pieces whose union is the formula's set, within the piece that is a whole space."""
    found = (
        _half_space(whole, option)
        or convex_piece(option, whole.background, whole.flat.size, whole.flat)
        for option in dict.fromkeys(_conjunctions(whole, formula))
    )
    return [piece for piece in found if piece]


def _conjunctions(whole: Piece, formula: Formula) -> list[Conjunction]:
    """The formula as an "or" of "and"s."""
    if isinstance(formula, Constraint):
        return [(formula,)]
    if isinstance(formula, AnyOf):
        return [option for part in formula.parts for option in _conjunctions(whole, part)]
    unions = [part for part in formula.parts if not isinstance(part, Constraint)]
    if len(unions) > MAX_PIECES:
        raise ValueError(f"The hypothesis intersects more than {MAX_PIECES} unions, the limit.")
    found = [tuple(part for part in formula.parts if isinstance(part, Constraint))]
    for union in unions:
        earlier, options, found = found, _conjunctions(whole, union), []
        for both in (first + second for first in earlier for second in options):
            if len(earlier) == 1 or satisfiable(AllOf(whole.background + both), whole.flat.size):
                found.append(both)
            if len(earlier) > 1 and len(found) > MAX_PIECES:
                raise ValueError(TOO_MANY_PIECES)
    return found


def _half_space(whole: Piece, constraints: Conjunction) -> Piece | None:
    """The piece for a single inequality, if a point on an axis shows that it has volume."""
    has_origin = all(wall[-1] <= 0 for wall in whole.walls)
    if len(constraints) != 1 or constraints[0].relation == "=" or not has_origin:
        return None
    wall = whole.flat.reduce(constraints[0].row)
    for axis in support(wall[:-1]):
        (low, high), crossing = whole.reach[axis], Fraction(-wall[-1], wall[axis])
        has_room = low < crossing if wall[axis] > 0 else crossing < high
        if has_room:
            walls = whole.walls if wall in whole.walls else (*whole.walls, wall)
            return Piece(constraints, whole.background, whole.flat, walls, whole.flat)
    return None


def _halves(piece: Piece) -> list[Constraint]:
    """The piece's constraints as inequalities, each strict one with its weak form as well."""
    found = []
    for row, relation in piece.constraints:
        other = Constraint(opposite(row), "<=") if relation == "=" else Constraint(row, relation)
        found += [other, Constraint(row, "<=")]
    return list(dict.fromkeys(found))


def merge(pieces: Sequence[Piece], formula: Formula) -> list[Piece]:
    """Fewer and larger pieces with the same union, which is the set of `formula`.

    A convex polyhedron comes back as one piece, however it was cut.
    """
    if len(pieces) < 2:
        return list(pieces)
    if len(pieces) > MAX_PIECES:
        raise ValueError(TOO_MANY_PIECES)
    background, size, within = pieces[0].background, pieces[0].flat.size, pieces[0].within
    outside: list[Point] = []

    def fits(constraints: Sequence[Constraint]) -> bool:
        # A point that refuted an earlier candidate refutes most later ones, without z3.
        region = AllOf(tuple(constraints))
        if any(holds(region, point) for point in reversed(outside)):
            return False
        if point := solution(all_of([*background, region, negation(formula)]), size):
            outside.append(point)
        return point is None

    def joined(group: Sequence[Piece]) -> Piece | None:
        """The set cut out by the constraints that the whole group obeys, if it fits."""
        points = [piece.generic_point for piece in group]
        candidates = dict.fromkeys(c for piece in group for c in _halves(piece))
        shared = [c for c in candidates if all(holds(c, point) for point in points)]
        if not fits(shared):
            return None
        shared = [c for c in shared if all(piece.entails(c) for piece in group)]
        return convex_piece(tuple(shared), background, size, within) if fits(shared) else None

    def widened(piece: Piece) -> Piece:
        kept = _halves(piece)
        for constraint in list(kept):
            if fits(rest := [c for c in kept if c != constraint]):
                kept = rest
        return convex_piece(tuple(kept), background, size, within) or piece

    if whole := joined(pieces):
        return [whole]
    done: list[Piece] = []
    wide = [widened(piece) for piece in pieces]
    for piece in progress(wide[::-1], "Merging pieces"):
        position = 0
        while position < len(done):
            if union := joined([piece, done[position]]):
                del done[position]
                piece, position = union, 0
            else:
                position += 1
        done.append(piece)
    return done[::-1]


def outline(pieces: Sequence[Piece]) -> frozenset[object]:
    """A summary that depends only on the union of the pieces, for use as a hash.

    It holds the flats of the pieces of highest dimension, and the walls that all of those obey.
    """
    dimension = max((piece.flat.dimension for piece in pieces), default=0)
    largest = [piece for piece in pieces if piece.flat.dimension == dimension]
    flats = frozenset(piece.flat for piece in largest)
    if len(largest) > MAX_PIECES:
        return flats
    return flats | {
        wall
        for piece in largest
        for wall in piece.inequalities
        if all(other is piece or other.entails(Constraint(wall, "<=")) for other in largest)
    }
