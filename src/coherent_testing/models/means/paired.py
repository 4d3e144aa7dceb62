"""The sampling law of the means of paired columns: the paired t test, and Hotelling's."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np
from scipy import linalg, special

from ..._logic.convex import Piece
from ..._logic.flats import Flat
from ..._numerics import Array
from ...errors import Unsupported
from ..simulation import Sampler
from .wald import Normal, NormalSampler, Wald

NO_SPREAD = 1e-10  # relative to the columns' own, this much may be rounding


class PairedNormal(Normal):
    """A sample covariance, which is singular in the directions in which no row differs."""

    _collinearity = 1.0  # such directions are refused, so they cost no digits

    def __init__(
        self, values: Iterable[Fraction], root: Array, flat: Flat, names: Sequence[str]
    ) -> None:
        super().__init__(values, root, flat)
        self.names = np.array(names)

    def whitened(self, weights: Array) -> Array:
        slopes = super().whitened(weights)
        is_fixed = np.linalg.norm(slopes, axis=1) <= NO_SPREAD * (np.abs(weights) @ self._errors)
        if is_fixed.any():
            raise Unsupported(
                f"A combination of the columns {self.names[weights[is_fixed][0] != 0].tolist()} is "
                "the same in every row, so it has no standard error. Leave one of them out."
            )
        return slopes

    def piece_deviance(self, piece: Piece) -> float:
        if rows := [*self.equations(piece), *piece.walls]:
            self.standardised(rows)
            units = np.where(self._errors > 0, self._errors, 1)
            asked = linalg.orth((self.centred(rows)[0] * units).T).T
            varying = np.linalg.matrix_rank(asked @ (self.root / units[:, None]), NO_SPREAD)
            if varying < len(asked):
                raise _too_many(len(asked), varying)
        return super().piece_deviance(piece)


def _too_many(asked: int, most: int) -> Unsupported:
    return Unsupported(
        f"This asks about {asked} directions at once, and the rows can support only {most}. Name "
        "fewer in advance, as in model.restrict('a - b'), or test contrasts with closed_test."
    )


class Hotelling(Wald):
    """The whole covariance is estimated from `df` + 1 rows, so each direction uses up one of them.

    Correlations from so few rows are too rough for a closed test, which uses Bonferroni's bound.
    """

    has_one_scale = False
    trusts_correlations = False
    t_name, joint_name = "paired t test", "Hotelling's T-squared test"

    def _df_left(self, rank: int) -> float:
        if rank > self.df:
            raise _too_many(rank, int(self.df))
        return float(self.df + 1 - rank)

    def _tail(self, deviance: float, rank: int) -> float:
        left = self._df_left(rank)
        return float(special.fdtrc(rank, left, deviance * left / (rank * self.df)))

    def sampler(self) -> Sampler:
        """Under Jeffreys's prior for these directions, the contours are Hotelling's ellipsoids."""
        left, normal = self._df_left(self.dimension), self.normal
        root = normal.root * math.sqrt(self.df / left)
        return NormalSampler(Wald(Normal(normal.values, root, normal.flat), left, self.focus))
