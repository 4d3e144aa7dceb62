"""Posteriors on a convex space: how they read losses, and the exact one of a single parameter."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from .._logic.convex import Piece, interval
from .._logic.formulas import unit_rows
from .._numerics import Array
from .._numerics.projection import squared_distances
from .._numerics.quadrature import expected_value
from .._printing import progress
from ..errors import Unsupported
from ..hypotheses import Hypothesis, Space
from .base import Bounded, Posterior

BATCH = 2_000  # points measured at once
LogWeight = Callable[[Hypothesis], float]


class Continuum(Posterior):
    """A posterior on a convex space. To losses, a set that it never `allows` does not matter."""

    space: Space

    def as_users_see(self, points: Array) -> list[Any]:
        if self.space.size == 1:
            return list(points[:, 0].tolist())
        return [dict(zip(self.space.names, point, strict=True)) for point in points.tolist()]

    def partition(self, keys: tuple[Any, ...]) -> list[Hypothesis]:
        cells = [self.space.hypothesis(key) for key in keys]
        for first, second in combinations(cells, 2):
            if self.allows(first & second):
                raise ValueError(f"loss: {str(first)!r} and {str(second)!r} overlap.")
        rest = ~cells[0]
        for cell in cells[1:]:
            rest &= ~cell
        if self.allows(rest):
            raise ValueError(f"loss gives no cost where {rest}.")
        if sharp := [cell for cell in cells if not self.allows(cell)]:
            raise ValueError(
                f"loss: {str(sharp[0])!r} has prior probability 0, so its costs are idle."
            )
        return cells

    def distances(self, points: Array, hypothesis: Hypothesis) -> Array:
        found, outside = np.zeros(len(points)), ~hypothesis.contains(points)
        pieces = progress(hypothesis.pieces, "Measuring pieces")
        found[outside] = np.min([self._to_piece(points[outside], p) for p in pieces], axis=0)
        return found

    def _to_piece(self, points: Array, piece: Piece) -> Array:
        """The Euclidean distance from each row of `points`, measured within the space."""
        size = self.space.size
        if self.space.dimension == 1:  # a line, or the diagonal on which two shares sum to 1
            return np.asarray(abs(points[:, 0] - points[:, 0].clip(*interval(piece))) * size**0.5)
        rows = unit_rows([*piece.flat.rows, *piece.walls], size)
        slopes, constants = rows[:, :-1], rows[:, -1]
        batches = progress(np.split(points, range(BATCH, len(points), BATCH)), "Measuring")
        squares = [
            squared_distances(slopes, batch @ slopes.T + constants, len(piece.flat.rows))
            for batch in batches
        ]
        return np.sqrt(np.concatenate(squares))


class Exact(Continuum):
    """A SciPy distribution of a space's only parameter, or of one of two shares that sum to 1."""

    def __init__(self, space: Space, distribution: Any, parameter: int = 0) -> None:
        self.space, self.distribution, self.parameter = space, distribution, parameter

    def _ends(self, hypothesis: Hypothesis | None) -> Array:
        pieces = [] if hypothesis is None else hypothesis.pieces
        return np.array([interval(piece, self.parameter) for piece in pieces]).reshape(-1, 2)

    def allows(self, hypothesis: Hypothesis) -> bool:
        return any(piece.flat.dimension for piece in hypothesis.raw_pieces)

    def probability(self, hypothesis: Hypothesis) -> float:
        low, high = self._ends(hypothesis).T
        cdf, sf = self.distribution.cdf, self.distribution.sf
        # Subtracting the smaller tails keeps tiny probabilities accurate.
        masses = np.where(cdf(low) < 0.5, cdf(high) - cdf(low), sf(low) - sf(high))
        return min(float(masses.sum()), 1.0)

    def expectation(self, function: Callable[[Array], Array], near: Hypothesis | None) -> Bounded:
        def at(values: Array) -> Array:
            if self.space.size == 1:
                return function(values[:, None])
            shares = np.column_stack([values, np.minimum(1 - values, np.nextafter(1, 0))])
            return function(np.roll(shares, self.parameter, axis=1))

        return Bounded.exactly(expected_value(self.distribution, at, self._ends(near).ravel()))

    def log_weight(self, hypothesis: Hypothesis) -> float:
        """The log of its probability or, if it is a set of points, of their total density."""
        if self.allows(hypothesis):
            return math.log(mass) if (mass := self.probability(hypothesis)) else -math.inf
        return float(np.logaddexp.reduce(self.distribution.logpdf(self._ends(hypothesis)[:, 0])))


class Update:
    """The evidence for a Bayes factor, from the exact `log_weight` of a prior and its posterior."""

    def __init__(self, prior: LogWeight, posterior: LogWeight) -> None:
        self.prior, self.posterior = prior, posterior

    def log_weights(self, hypothesis: Hypothesis) -> tuple[float, float]:
        before = self.prior(hypothesis)
        if not math.isfinite(before):
            raise Unsupported(
                f"{str(hypothesis)!r} has prior probability 0, or no usable prior density, so it "
                "has no Bayes factor. Choose a prior that gives it weight."
            )
        return before, self.posterior(hypothesis)
