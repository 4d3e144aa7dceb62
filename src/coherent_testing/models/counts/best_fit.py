"""The likelihood of a table of counts, and its best fit within a hypothesis."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..._logic.convex import Piece
from ..._logic.flats import Flat, rank_of
from ..._logic.formulas import Constraint, Point, Row, as_point, holds
from ..._numerics import Array, Positions
from ...hypotheses import Hypothesis
from ..deviance import multinomial_deviance, poisson_deviance
from .scored_contrasts import Contrast

FINAL_BARRIER = 1e-13
MAX_STEPS = 200
NOISE = 1e-9  # rounding can keep the gain this high, when counts of billions sit beside a few


class Block(NamedTuple):
    """Rows of counts that share their chances. One row alone has them in the `stated` ratio."""

    counts: Array
    stated: tuple[Fraction, ...] | None = None

    @property
    def freedom(self) -> int:
        rows, columns = self.counts.shape
        return int((columns - 1) * (1 if self.stated else rows - 1))

    def without_unused(self) -> "Block":
        """Given the margins, an empty column cannot vary, unless its chance was stated."""
        if self.stated:
            return self
        return Block(self.counts[:, self.counts.any(axis=0)])

    def deviance(self) -> float:
        ratio = self.stated or self.counts.sum(axis=0)
        return sum(multinomial_deviance(row, ratio) for row in self.counts)


class Table:
    """A count for each cell, and the number of its group. A density's powers can stand in.

    Its likelihood is the product of each share to the power of its count.
    """

    def __init__(self, counts: Array, group: Positions) -> None:
        self.counts, self.group = counts, group
        self.totals: Array = np.bincount(group, counts).astype(float)[group]
        self.dimension = len(group) - int(group[-1]) - 1

    @cached_property
    def peak(self) -> Point:
        """Each count's exact share of its group."""
        pairs = zip(self.counts, self.totals, strict=True)
        return as_point(Fraction(count) / Fraction(total) for count, total in pairs)

    def least_deviance(self, hypothesis: Hypothesis) -> float:
        if holds(hypothesis.formula, self.peak):
            return 0.0
        return min(map(self.piece_deviance, hypothesis.raw_pieces), default=math.inf)

    def piece_deviance(self, piece: Piece) -> float:
        """By formula for blocks, by one root for one quantity, and otherwise by Newton's method."""
        closure = [Constraint(row, "=" if sign == "=" else "<=") for row, sign in piece.constraints]
        broken = [constraint.row for constraint in closure if not holds(constraint, self.peak)]
        if not broken:
            return 0.0
        if all(c.relation == "=" for c in closure) and (blocks := self.blocks(piece.flat)):
            return sum(block.deviance() for block in blocks)
        if rank_of([piece.within.reduce(c.row) for c in closure]) == 1:
            # All bound one quantity, so the costliest of them alone decides the fit.
            return max(self.contrast(row).on_edge.deviance for row in broken)
        exact = np.vectorize(Fraction)
        means = exact(self.totals) * Polytope(piece).best(self.counts)
        return max(float(poisson_deviance(exact(self.counts), means).sum()), 0.0)

    def contrast(self, row: Row) -> Contrast:
        """The claim that a row is at most zero."""
        return Contrast.of(self.pooled([row]), row[-1])

    def pooled(self, rows: Sequence[Row]) -> list[dict[Row, float]]:
        """Each group's counts, summed over the cells that have the same weights in the rows."""
        pools: dict[int, dict[Row, float]] = defaultdict(lambda: defaultdict(float))
        for group, count, *weights in zip(self.group, self.counts.tolist(), *rows, strict=False):
            pools[group][tuple(weights)] += count
        return list(pools.values())

    def blocks(self, flat: Flat) -> list[Block] | None:
        """The flat as independent blocks, if it only fixes ratios of shares and equates groups.

        Two random points of the flat show which shares keep a ratio, and which stay equal.
        """
        rng = random.Random(0)
        first, second = (flat.point([rng.getrandbits(60) for _ in flat.free]) for _ in range(2))
        ruled_out = [cell for cell, share in enumerate(first) if not share]
        if self.counts[ruled_out].any():
            return None
        in_ratio = defaultdict(list)
        for cell, group in enumerate(self.group):
            if first[cell]:
                in_ratio[group, second[cell] / first[cell]].append(cell)

        found: list[Block] = []
        rows: dict[int, dict[Fraction, float]] = defaultdict(dict)
        for (group, _), cells in in_ratio.items():
            share = sum((first[cell] for cell in cells), Fraction())
            found.append(Block(self.counts[None, cells], tuple(first[c] / share for c in cells)))
            rows[group][share] = self.counts[cells].sum()
        equated = defaultdict(list)
        for row in rows.values():
            equated[frozenset(row)].append([row[share] for share in sorted(row)])
        found += [Block(np.array(counts)) for counts in equated.values()]

        found = [block for block in found if block.freedom]
        fixed = sum(block.freedom for block in found) + len(ruled_out)
        if fixed != self.dimension - flat.dimension:  # it says more than the blocks do
            return None
        return [block.without_unused() for block in found if block.counts.any()]


class Polytope:
    """A piece in floating point, as "slacks" that are linear in its free parameters.

    The first slacks are the probabilities. One more follows for each facet.
    """

    def __init__(self, piece: Piece) -> None:
        facets, self.size = piece.inequalities, piece.flat.size
        self.equations = []
        for row in piece.flat.rows + facets:  # with its slack added, a facet is an equation too
            slacks = [max(map(abs, row)) if row == facet else 0 for facet in facets]
            self.equations.append((*row[:-1], *slacks, row[-1]))
        flat, inner = Flat(self.size + len(facets)).cut(self.equations), piece.inner_point
        assert flat is not None
        self.inner = np.array(flat.point([Fraction(inner[i], inner[-1]) for i in flat.free]), float)
        self.slopes = _slopes(flat)
        self.varies = self.slopes.any(axis=1)

    def rebased(self, slacks: Array) -> tuple[list[Fraction], Array]:
        """The slacks and their slopes, with the largest solved exactly from the smallest.

        A tiny slack that was a difference of large ones would lose its digits.
        """
        order = np.argsort(slacks).tolist()
        flat = Flat(len(order)).cut(tuple([row[i] for i in [*order, -1]]) for row in self.equations)
        assert flat is not None
        point = flat.point([Fraction(slacks[order[i]]) for i in flat.free])
        back = np.argsort(order)
        return [point[i] for i in back], _slopes(flat)[back]

    def centre(self, weights: Array, start: Array, slopes: Array) -> Array:
        """The slacks that maximise the sum of weight * log(slack), by Newton's method.

        Updating slacks by factors keeps each one positive and accurate, however small it gets.
        """
        slacks, slopes, weights = start[self.varies], slopes[self.varies], weights[self.varies]
        roots = np.sqrt(weights)
        for steps in range(MAX_STEPS):
            scaled = slopes * (roots / slacks)[:, None]
            # Largest rows first, with pivoting, or QR would lose the smallest.
            order = np.argsort(-np.abs(scaled).max(axis=1))
            basis = linalg.qr(scaled[order], mode="economic", pivoting=True)[0][np.argsort(order)]
            fitted = basis @ (roots @ basis)
            gain, change = fitted @ fitted, fitted / roots
            step = min(1.0, 0.99 / max(-change.min(), 1e-300))
            if gain < 0.01 * weights.min() or (steps > MAX_STEPS / 4 and gain < NOISE):
                found = start.copy()
                found[self.varies] = slacks * (1 + step * change)
                return found
            while weights @ (step * change - np.log1p(step * change)) > 0.9 * step * gain:
                step /= 2
            slacks = slacks * (1 + step * change)
        raise ArithmeticError("The search for the best fit within the hypothesis did not converge.")

    def padded(self, powers: Array) -> Array:
        return np.concatenate([powers, np.zeros(len(self.inner) - self.size)])

    def approach(self, powers: Array, last_barrier: float) -> Array:
        """The centre with each power raised to at least a barrier, which shrinks in stages."""
        slacks, barrier = self.inner, max(powers.max(), last_barrier)
        while self.varies.any():
            start, slopes = self.rebased(slacks)
            weights = np.maximum(self.padded(powers), barrier)
            slacks = self.centre(weights, np.array(start, dtype=float), slopes)
            if barrier == last_barrier:
                break
            barrier = max(barrier / 100, last_barrier)
        return slacks

    def best(self, powers: Array) -> list[Fraction]:
        """The probabilities that maximise the product. Powers must not be negative."""
        return self.rebased(self.approach(powers, FINAL_BARRIER))[0][: self.size]


def _slopes(flat: Flat) -> Array:
    """How each parameter changes with each free one."""
    free = flat.free
    slopes = np.eye(flat.size)[:, free]
    for pivot, row in flat.equations:
        slopes[pivot] = [-row[i] / row[pivot] for i in free]
    return slopes
