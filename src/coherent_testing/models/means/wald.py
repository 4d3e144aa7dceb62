"""Normal estimates whose covariance is known, or known up to one factor.

`Normal` says how many standard errors away a hypothesis is, and `Wald` how likely that is. The laws
of Welch, Hotelling and Satterthwaite are its subclasses.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..._logic.convex import Piece
from ..._logic.flats import Flat
from ..._logic.formulas import Row, as_point, dot, parameters_in, support
from ..._numerics import Array
from ..._numerics.projection import Decimals, long_squared_distance, squared_distances
from ...hypotheses import Hypothesis
from ..base import Density, NamedTest
from ..simulation import Sampler, Simulation

DIGITS_TO_SPARE = 3  # a best fit that would lose more is found in long decimals


class Normal:
    """A normal likelihood. The covariance is root @ root.T, and the estimates vary on `flat`."""

    def __init__(self, values: Iterable[Fraction | float], root: Array, flat: Flat) -> None:
        values = list(values)
        self.values, self.root, self.flat = np.array(values, dtype=float), root, flat
        self._point = as_point(values)

    def standardised(self, rows: Sequence[Row]) -> tuple[Array, Array]:
        """The rows in coordinates where the estimates are at the origin, with unit covariance."""
        weights, values = self.centred(rows)
        return self.whitened(weights), values

    def centred(self, rows: Sequence[Row]) -> tuple[Array, Array]:
        """Each row's coefficients and its value at the estimates, over its largest coefficient."""
        weights, values = np.zeros((len(rows), len(self.values))), np.empty(len(rows))
        for k, row in enumerate(rows):
            used = support(row[:-1])
            top = max([abs(row[i]) for i in used])
            # Exact arithmetic keeps differences accurate when the estimates are large and close.
            total = row[-1] * self._point[-1]
            for i in used:
                weights[k, i] = row[i] / top
                total += row[i] * self._point[i]
            values[k] = total / (top * self._point[-1])
        return weights, values

    def whitened(self, weights: Array) -> Array:
        involved = weights.any(axis=0)
        return np.asarray(weights.compress(involved, axis=1) @ self.root[involved])

    def equations(self, piece: Piece) -> list[Row]:
        """Those of the piece's equations that the space does not already impose."""
        imposed = dict(self.flat.equations)
        return [row for pivot, row in piece.flat.equations if pivot not in imposed]

    def piece_deviance(self, piece: Piece) -> float:
        equations = self.equations(piece)
        if not (rows := [*equations, *piece.walls]):
            return 0.0
        slopes, values = self.centred(rows)
        lost = self._digits_lost(slopes) if len(rows) > 1 else 0
        if lost <= DIGITS_TO_SPARE:
            return squared_distances(self.whitened(slopes), values[None], len(equations)).item()
        with localcontext(prec=60 + 8 * math.ceil(lost * min(len(rows), 4))):
            return long_squared_distance(*self._in_decimals(rows), len(equations))

    def _digits_lost(self, slopes: Array) -> float:
        """Rows look parallel if one vague estimate swamps their other terms, or if the estimates
        are all but collinear. This is about how many digits that costs."""
        sizes = np.abs(slopes) * self._errors
        spread = sizes.max(axis=1) / sizes.min(axis=1, where=sizes > 0, initial=np.inf)
        return math.log10(spread.max() * self._collinearity)

    @cached_property
    def _errors(self) -> Array:
        return np.asarray(np.linalg.norm(self.root, axis=1))

    @cached_property
    def _collinearity(self) -> float:
        free = self.flat.free
        return float((self._errors[free] / self.root[free, range(len(free))]).max())

    def _in_decimals(self, rows: list[Row]) -> tuple[Decimals, Decimals]:
        used = parameters_in(*rows)
        sources = self.root[used].any(axis=0)
        root = {i: np.array([Decimal(x) for x in self.root[i, sources]]) for i in used}
        slopes = [sum(row[i] * root[i] for i in support(row[:-1])) for row in rows]
        values = [Decimal(dot(row, self._point)) / self._point[-1] for row in rows]
        return np.array(slopes), np.array(values)

    def least_deviance(self, hypothesis: Hypothesis) -> float:
        return min(map(self.piece_deviance, hypothesis.raw_pieces), default=math.inf)


class Contrasts(NamedTuple):
    """Linear combinations of estimates. Their correlations are loadings @ loadings.T."""

    weights: Array  # a row each, whose largest is 1 or -1
    values: Array
    standard_errors: Array
    df: Array  # infinite where the variance is known
    loadings: Array  # a row of length 1 each


def t_below(df: Array | float, t: Array | float) -> Array:
    return np.asarray(np.where(np.isinf(df), special.ndtr(t), special.stdtr(df, t)))


@dataclass(eq=False)
class Wald:
    """Chi-square and normal tails, or F and t tails if `df` is finite.

    `focus` holds the directions that a hypothesis may be about, if they are not all of them.
    Under a flat prior the posterior's contours are the confidence ellipsoids, so this is the
    posterior density too.
    """

    normal: Normal
    df: Any  # a number or, in a subclass, one for each estimate
    focus: Flat | None = None

    # Whether one estimated factor scales every variance, so that contrasts are multivariate t.
    has_one_scale = True
    # Whether the correlations are known well enough for a closed test to use them.
    trusts_correlations = True
    joint_name = "small-sample Wald test"  # of several contrasts, unless they have one scale

    @property
    def t_name(self) -> str:
        return "z test" if self.has_one_scale and math.isinf(self.df) else "t test"

    @property
    def dimension(self) -> int:
        return self.normal.flat.dimension if self.focus is None else len(self.focus.equations)

    def contrasts(self, rows: Sequence[Row]) -> Contrasts:
        """Each row at the estimates, constant included, over its largest coefficient."""
        weights, values = self.normal.centred(rows)
        slopes = self.normal.whitened(weights)
        errors = np.linalg.norm(slopes, axis=1)
        loadings = slopes / errors[:, None]
        return Contrasts(weights, values, errors, self._df_of(loadings), loadings)

    def _df_of(self, loadings: Array) -> Array:
        return np.full(len(loadings), self.df)

    def df_among(self, contrasts: Contrasts) -> Array:
        """The degrees of freedom of distinct contrasts, when all are tested together."""
        return contrasts.df

    def df_of_pairs(self) -> Array:
        """`df_among` for all differences, in the order of `triu_indices`, without listing rows."""
        root = self.normal.root
        slopes = (root[i] - root[i + 1 :] for i in range(len(root) - 1))
        return np.concatenate(
            [self._df_of(s / np.linalg.norm(s, axis=1, keepdims=True)) for s in slopes]
        )

    def below_zero(self, row: Row) -> float:
        """The p-value of row <= 0."""
        found = self.contrasts([row])
        return float(t_below(found.df, -found.values / found.standard_errors)[0])

    def _tail(self, deviance: float, rank: int) -> float:
        if np.isinf(self.df):
            return float(special.chdtrc(rank, deviance))
        return float(special.fdtrc(rank, self.df, deviance / rank))

    def least_discrepancy(self, hypothesis: Hypothesis) -> float:
        return self.normal.least_deviance(hypothesis)

    def tail(self, discrepancy: float) -> float:
        return self._tail(discrepancy, self.dimension)

    def one_sided(self, piece: Piece) -> float:
        return self.below_zero(piece.inequalities[0])

    def all_sided(self, piece: Piece) -> float:
        return self._tail(self.normal.piece_deviance(piece), piece.rank)

    def test(self, piece: Piece) -> NamedTest:
        """The same tests, with their names and statistics."""
        p = self.one_sided(piece) if piece.is_one_sided else self.all_sided(piece)
        if len(rows := piece.equations + piece.inequalities) == 1:
            _, (value,), (error,), (df,), _ = self.contrasts(rows)
            return NamedTest(self.t_name, p, value / error, df, signed=True)
        deviance, rank = self.normal.piece_deviance(piece), piece.rank
        if not self.has_one_scale:
            return NamedTest(self.joint_name, p, deviance, rank)
        if math.isinf(self.df):
            return NamedTest("chi-square test", p, deviance, rank)
        return NamedTest(f"F({rank}, {self.df:g}) test", p, deviance / rank, self.df)

    def highest(self, hypothesis: Hypothesis) -> float:
        return -self.least_discrepancy(hypothesis)

    def mass_below(self, height: float) -> float:
        return self.tail(-height)

    def density(self, simulation: Simulation) -> Density:
        return self

    def sampler(self) -> Sampler:
        return NormalSampler(self)


COLUMNS_AT_ONCE = 32  # of noise


class NormalSampler:
    """Normal noise around the estimates, or multivariate t noise if the law's `df` is finite."""

    def __init__(self, law: Wald) -> None:
        self.law, self.normal, self.df = law, law.normal, law.df

    def draw(self, seed: int, count: int, parameters: list[int]) -> Array:
        slopes = self.normal.root[parameters]
        sources = np.flatnonzero(slopes.any(axis=0))
        draws = np.zeros((len(parameters), count))
        # Each source of noise has its own stream, so that only those needed are drawn.
        for block in np.split(sources, range(COLUMNS_AT_ONCE, len(sources), COLUMNS_AT_ONCE)):
            noise = [np.random.default_rng([seed, k + 1]).standard_normal(count) for k in block]
            touched = np.flatnonzero(slopes[:, block].any(axis=1))
            draws[touched] += slopes[np.ix_(touched, block)] @ np.array(noise)
        if np.isfinite(self.df):
            draws /= np.sqrt(np.random.default_rng([seed, 0]).chisquare(self.df, count) / self.df)
        draws += self.normal.values[parameters, None]
        return draws.T

    def below_zero(self, row: Row) -> float:
        return self.law.below_zero(row)
