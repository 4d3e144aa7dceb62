"""Solution sets of linear equations: points, lines, planes and so on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from .formulas import Row, lowest_terms, opposite, support


def _eliminate(row: Row, pivot: int, equation: Row) -> Row:
    # The equation's pivot entry is positive, so an inequality keeps its direction.
    keep, remove = equation[pivot], row[pivot]
    entries = [keep * entry for entry in row]
    for i in support(equation):
        entries[i] -= remove * equation[i]
    return lowest_terms(entries)


@dataclass(frozen=True)
class Flat:
    """Equations in reduced echelon form, so that equal flats compare equal.

    Each equation is solved for its pivot, the last parameter in it. The rest are free.
    """

    size: int
    equations: tuple[tuple[int, Row], ...] = ()

    @property
    def dimension(self) -> int:
        return self.size - len(self.equations)

    @property
    def rows(self) -> list[Row]:
        return [row for _, row in self.equations]

    @property
    def free(self) -> list[int]:
        pivots = dict(self.equations)
        return [i for i in range(self.size) if i not in pivots]

    def reduce(self, row: Row) -> Row:
        """A row that has the same sign everywhere on the flat, in free parameters only."""
        for pivot, equation in self.equations:
            if row[pivot]:
                row = _eliminate(row, pivot, equation)
        return row

    def direction(self, row: Row) -> Row:
        """The same without its constant: one row for all that rise together on the flat."""
        return lowest_terms([*self.reduce(row)[:-1], 0])

    def cut(self, rows: Iterable[Row]) -> "Flat | None":
        """The part of the flat where these rows are zero too, or None if there is none."""
        equations = dict(self.equations)
        for row in rows:
            used = support(row)
            if solved := equations.keys() & used:
                for i in solved:
                    row = _eliminate(row, i, equations[i])
                used = support(row)
            if not used:
                continue
            if used == [self.size]:  # only the constant is left
                return None
            pivot = used[-2] if row[-1] else used[-1]
            if row[pivot] != 1:
                row = lowest_terms(row if row[pivot] > 0 else opposite(row))
            for p in [p for p, e in equations.items() if e[pivot]]:
                equations[p] = _eliminate(equations[p], pivot, row)
            equations[pivot] = row
        return Flat(self.size, tuple(sorted(equations.items())))

    def point(self, free_values: Sequence[Fraction | int]) -> list[Fraction]:
        """The point of the flat at which the free parameters take these values."""
        given = dict(zip(self.free, free_values, strict=True))
        coordinates = [Fraction(given.get(i, 0)) for i in range(self.size)]
        for pivot, row in self.equations:
            rest = row[-1] + sum(row[i] * value for i, value in given.items() if row[i])
            coordinates[pivot] = Fraction(-rest, row[pivot])
        return coordinates


def directions(rows: Iterable[Row], size: int) -> Flat:
    """The rows without their constants. It reduces any combination of them to a constant."""
    through_origin = Flat(size).cut((*row[:-1], 0) for row in rows)
    assert through_origin is not None
    return through_origin


def rank_of(rows: Sequence[Row]) -> int:
    """The number of independent directions among the rows."""
    return len(directions(rows, len(rows[0]) - 1).equations) if rows else 0
