"""The chance that at least one of several correlated t statistics passes its threshold.

A statistic is a unit row of `loadings` times a standard normal vector, over one estimated scale.
Each threshold is set so that the statistic alone passes with chance p. The answers keep their
relative accuracy however small p is.
"""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from . import Array, Mask, Positions

MOST_DRAWS, FEWEST_DRAWS = 2**16, 2**12
MOST_NUMBERS, NUMBERS_IN_CACHE = 2**23, 2**19
RELATIVE_ERROR = 0.002  # the standard error sought, for a chance up to LARGE
LARGE = 0.2  # a chance that is far from any usual level may be rougher, in proportion
STRATA = 128
STEEPEST = 0.99  # a statistic closer than this to the common factor would need too fine a grid

# Each draw's stratum, its tail if there are two, and its place among the members. Any run of the
# golden ratio's multiples has evenly spread fractional parts.
STRATUM, IS_LOWER = np.arange(MOST_DRAWS) % STRATA, np.arange(MOST_DRAWS) // STRATA % 2 == 1
SPREAD = np.arange(MOST_DRAWS) * (5**0.5 - 1) / 2 % 1


def threshold(p: Array | float, df: Array | float) -> Array:
    """The value that a t statistic, or with infinite `df` a normal one, exceeds with chance p."""
    return np.asarray(-np.where(np.isinf(df), special.ndtri(p), special.stdtrit(df, p)))


def common_factor(loadings: Array) -> Array | None:
    """Numbers whose products are the correlations, as for arms that share a control, if any are."""
    if len(loadings) > loadings.shape[1]:
        return None
    between = loadings @ loadings.T
    np.fill_diagonal(between, 0)
    i, j = np.unravel_index(np.abs(between).argmax(), between.shape)
    if abs(between[i, j]) < 1e-10:
        return np.zeros(len(between))
    k = np.abs(between[i] * between[j]).argmax()
    ratio = between[i, k] / between[j, k] if abs(between[i, k] * between[j, k]) > 1e-20 else 1.0
    own = math.sqrt(abs(between[i, j] * ratio))
    factor: Array = between[i] / own
    factor[i] = own
    implied = np.outer(factor, factor)
    np.fill_diagonal(implied, 0)
    fits = np.abs(implied - between).max() < 1e-9 and np.abs(factor).max() <= STEEPEST
    return factor if fits else None


def _scales(cut: float, df: float) -> tuple[Array, Array]:
    """Nodes and weights for the estimated scale, where it lies given that `cut` is passed."""
    if math.isinf(df):
        return np.ones(1), np.ones(1)
    spread = 1 / math.sqrt(2 * df)  # of its logarithm
    step = min(0.8 * spread, 0.15)
    centre = -math.log(math.hypot(1, max(cut, 0) / math.sqrt(df)))
    logs = np.arange(centre - 5 * spread - 14 / df, centre + 6 * spread + step, step)
    density = df * (logs - np.expm1(2 * logs) / 2)
    return np.exp(logs), np.exp(density - density.max())


def by_quadrature(factor: Array, two_sided: Mask, p: float, df: float) -> float:
    """Dunnett's integral: given the common factor and the scale, the statistics are independent."""
    kinds, counts = np.unique(np.c_[factor.round(12), two_sided], axis=0, return_counts=True)
    shared, both = kinds[:, 0], kinds[:, 1] > 0
    own, cuts = np.sqrt(1 - shared**2), threshold(np.where(both, p / 2, p), df)
    scales, weights = _scales(cuts.max(), df)
    step = own.min() * 0.5
    z = np.arange(step / 2, min(6 + np.abs(cuts).max() * scales.max(), 44), step)
    # Two-sided statistics cannot tell the common factor from its opposite.
    z = z if both.all() else np.r_[-z, z]
    grid = weights[:, None] * np.exp(-z * z / 2)
    bars, shifts = (scales[:, None] * cuts / own)[:, None], z[:, None] * shared / own
    alone = special.ndtr(shifts - bars)
    alone[..., both] += special.ndtr(-shifts[:, both] - bars[..., both])
    some = -np.expm1(np.log1p(-np.minimum(alone, 1 - 1e-16)) @ counts)
    # Each statistic's own integral is known to be p, which fixes the constant.
    total = (grid * (alone @ counts)).sum()
    return float(p * counts.sum() * ((grid * some).sum() / total if total else 1))


@lru_cache(maxsize=2)  # simulation studies ask about thousands of laws of one shape
def _noise(dimension: int, df: float, count: int) -> tuple[NDArray[np.float32], Array]:
    """Normal vectors, a column each, and the scale's chi variable once one statistic is given."""
    rng = np.random.default_rng(0)
    chi = np.sqrt(rng.chisquare(min(df, 1e300) + 1, count))
    return rng.standard_normal((dimension, count), np.float32), chi


class Exceedance:
    """One law, asked about many subsets and levels. Seeded draws make it repeatable."""

    def __init__(self, loadings: Array, two_sided: Mask, df: float) -> None:
        self.loadings, self.two_sided, self.df = loadings, two_sided, df

    def chance(self, members: Positions, p: float) -> float:
        """The chance that some member's p-value is at most p."""
        if len(members) < 2 or not 1e-280 < p < 1:
            return min(p * len(members), 1.0)
        factor = common_factor(self.loadings[members])
        if factor is None:
            return self._by_simulation(members, p)
        return min(by_quadrature(factor, self.two_sided[members], p, self.df), 1.0)

    @cached_property
    def _root(self) -> NDArray[np.float32]:
        """Loadings on as few normal variables as there are statistics, if that is fewer."""
        if len(self.loadings) >= self.loadings.shape[1]:
            return self.loadings.astype(np.float32)
        left, sizes, _ = np.linalg.svd(self.loadings, full_matrices=False)
        return np.asarray(left * sizes @ left.T, np.float32)

    def _by_simulation(self, members: Positions, p: float) -> float:
        """The sum of the single chances, times the mean of 1/S given that a random member passes.

        S counts the members that pass (Owen, Maximov and Chertkov 2019; known second-hand).
        """
        root, both = self._root[members], self.two_sided[members]
        most = max(min(MOST_DRAWS, MOST_NUMBERS // len(self._root)), FEWEST_DRAWS)
        noise, chi = _noise(root.shape[1], self.df, most)
        # Each draw puts one member beyond its threshold, in one of the strata of its tail.
        cuts = threshold(np.array([p, p / 2]), self.df)
        beyond = threshold(np.outer([p, p / 2], (np.arange(STRATA) + 0.5) / STRATA), self.df)
        shrinking = 1 / np.hypot(math.sqrt(self.df), beyond)
        total = squares = 0.0
        size = STRATA * int(np.clip(NUMBERS_IN_CACHE // STRATA // len(root), 1, 32))
        for end in range(size, most + 1, size):
            batch = slice(end - size, end)
            chosen = (SPREAD[batch] * len(root)).astype(int)
            x, along, is_two_sided = noise[:, batch], root.T.take(chosen, axis=1), both[chosen]
            stratum = is_two_sided * STRATA + STRATUM[batch]  # `beyond` has a row for each kind
            scale = 1 if math.isinf(self.df) else chi[batch] * shrinking.take(stratum)
            wanted = beyond.take(stratum) * scale * np.where(is_two_sided & IS_LOWER[batch], -1, 1)
            x = x + along * (wanted.astype(np.float32) - (along * x).sum(axis=0))
            one_sided_cut, two_sided_cut = np.outer(cuts, scale).astype(np.float32)
            passed = (root[~both] @ x >= one_sided_cut).sum(axis=0, dtype=np.int32)
            passed += (np.abs(root[both] @ x) >= two_sided_cut).sum(axis=0, dtype=np.int32)
            shares = 1 / np.maximum(passed, 1)
            total, squares = total + shares.sum(), squares + shares @ shares
            chance = min(max(p * len(root) * total / end, p), 1.0)
            allowed = RELATIVE_ERROR * max(chance / LARGE, 1)
            if end >= FEWEST_DRAWS and squares / total**2 - 1 / end < allowed**2:
                break
        return float(chance)
