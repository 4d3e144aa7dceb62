"""The sampling law of independent means, each with a variance estimated from its own group."""

from functools import cached_property, lru_cache, reduce

import numpy as np
from scipy import linalg, special, stats

from ..._logic.convex import Piece
from ..._logic.flats import directions
from ..._logic.formulas import Row
from ..._numerics import Array
from ..._numerics.quadrature import sum_below_zero
from ...hypotheses import Hypothesis
from ..base import Density
from ..simulation import Sampler, Simulation
from .wald import Contrasts, Normal, Wald

NUMBERS_AT_ONCE = 2_000_000
LEEWAY = 0.2  # the largest round number at which `most_df` keeps its worst case under 0.07


def most_df(smallest: Array, largest: Array, rank: int, count: int) -> Array:
    """The small-group rule: a cap on Welch's degrees of freedom among several contrasts.

    A small group whose spread comes out low gets a large t and many degrees of freedom at once,
    and the error that this causes grows with the number of independent contrasts, `rank`. The
    degrees of the `smallest` group in a contrast are always safe, and the cap falls towards them.
    Groups of one size do less harm, and least when the `count` contrasts overlap, as all pairs do.
    """
    if rank < 2:
        return np.full(len(smallest), np.inf)
    balance = smallest / largest
    inverse = 1 / smallest - LEEWAY * np.sqrt((1 + balance) / rank)
    with np.errstate(divide="ignore"):
        return np.asarray(1 / inverse.clip(0) + smallest * balance * (1 - rank / count))


class Welch(Wald):
    """Each mean is a t variable away from its true value, with its own entry of `df`.

    So the deviance at the true means is exactly a sum of squared t variables. Its part in r
    directions is referred to a sum of r of them. Their degrees of freedom give Welch's t test if
    r is 1, and the exact law if the directions are those of single means.
    """

    has_one_scale = False
    t_name = "Welch's t test"

    def _df_of(self, loadings: Array) -> Array:
        return np.asarray(1 / (np.square(loadings**2) @ (1 / self.df)))

    def df_among(self, contrasts: Contrasts) -> Array:
        weights = contrasts.weights
        rank = int(np.linalg.matrix_rank(weights.T @ weights, hermitian=True))
        smallest = np.where(weights, self.df, np.inf).min(axis=1)
        largest = np.where(weights, self.df, 0).max(axis=1)
        return np.minimum(contrasts.df, most_df(smallest, largest, rank, len(weights)))

    def df_of_pairs(self) -> Array:
        both = self.df[np.array(np.triu_indices(len(self.df), 1))]
        cap = most_df(both.min(axis=0), both.max(axis=0), len(self.df) - 1, both.shape[1])
        return np.minimum(super().df_of_pairs(), cap)

    def basis(self, rows: list[Row]) -> Array:
        """Orthonormal columns that span independent rows, in units of standard errors."""
        return np.asarray(linalg.qr(self.normal.standardised(rows)[0].T, mode="economic")[0])

    def _degrees(self, rows: list[Row]) -> tuple[float, ...]:
        basis = self.basis(rows)
        # A mean's variance matters as far as that mean lies within the directions. The trace of
        # this matrix is the first-order correction of James, Welch and Johansen.
        doubts = (basis**2).sum(axis=1) / self.df
        return tuple(1 / linalg.eigvalsh(basis.T * doubts @ basis))

    @cached_property
    def _own_degrees(self) -> tuple[float, ...]:
        return tuple(self.df) if self.focus is None else self._degrees(self.focus.rows)

    def tail(self, discrepancy: float) -> float:
        return squared_t_tail(self._own_degrees, discrepancy)

    def all_sided(self, piece: Piece) -> float:
        span = directions(piece.equations + piece.inequalities, len(self.df))
        return squared_t_tail(self._degrees(span.rows), self.normal.piece_deviance(piece))

    def density(self, simulation: Simulation) -> Density:
        return self if self.dimension == len(self.df) else Ellipsoids(self, simulation)

    def sampler(self) -> Sampler:
        return SeparateSampler(self.normal, self.df)


class Ellipsoids:
    """The posterior probability beyond an ellipsoid in some of the directions, by simulation.

    Given the data, the true means are the same t variables away from the estimates.
    """

    def __init__(self, law: Welch, simulation: Simulation) -> None:
        self.law, self.simulation = law, simulation

    def highest(self, hypothesis: Hypothesis) -> float:
        return self.law.highest(hypothesis)

    def mass_below(self, height: float) -> float:
        return float((self._deviances >= -height).mean())

    @cached_property
    def _deviances(self) -> Array:
        assert self.law.focus
        basis = self.law.basis(self.law.focus.rows)
        dfs, basis = self.law.df[basis.any(axis=1)], basis[basis.any(axis=1)]
        rng, count = np.random.default_rng(self.simulation.seed), self.simulation.count
        step = max(NUMBERS_AT_ONCE // len(dfs), 1)
        sizes = [min(step, count - done) for done in range(0, count, step)]
        blocks = (rng.standard_t(dfs, (size, len(dfs))) @ basis for size in sizes)
        return np.concatenate([(block**2).sum(axis=1) for block in blocks])


class SeparateSampler:
    """Independent t noise around each mean, with that group's own degrees of freedom."""

    def __init__(self, normal: Normal, dfs: Array) -> None:
        self.normal, self.dfs = normal, dfs

    def draw(self, seed: int, count: int, parameters: list[int]) -> Array:
        draws = np.empty((len(parameters), count))
        for row, k in zip(draws, parameters, strict=True):
            noise = np.random.default_rng([seed, k + 1]).standard_t(self.dfs[k], count)
            row[:] = self.normal.values[k] + self.normal.root[k, k] * noise
        return draws.T

    def below_zero(self, row: Row) -> float | None:
        """One mean has a t distribution, and a combination of two has Behrens and Fisher's."""
        (slopes,), (value,) = self.normal.standardised([row])
        dfs, slopes = self.dfs[slopes != 0], np.abs(slopes[slopes != 0])
        if len(dfs) == 1:
            return float(special.stdtr(dfs[0], -value / slopes[0]))
        if len(dfs) > 2:
            return None
        return sum_below_zero(stats.t(dfs[0]), stats.t(dfs[1]), slopes[0], slopes[1], value)


# The tail of a sum of independent squared t variables: chi-square, if variances were known

CLASSES = 16  # the most different degrees of freedom that are convolved
NODES, WEIGHTS = special.roots_sh_legendre(2)


@lru_cache(maxsize=4096)
def squared_t_tail(dfs: tuple[float, ...], total: float) -> float:
    """The chance that the sum passes `total`, for variables with these degrees of freedom.

    Each is spread over a lattice, keeping its mean, and the lattices are convolved. Only positive
    numbers are added, so a tiny tail keeps its leading digits, and it falls as `total` grows.
    """
    if len(dfs) == 1 or not 0 < total < np.inf:
        return float(2 * special.stdtr(dfs[0], -np.sqrt(total)))
    cells = int(np.clip(64 * len(dfs), 256, 4096))
    edges = np.sqrt(total * np.arange(cells + 1) / (cells - 0.5))
    points = edges[:-1, None] + np.diff(edges)[:, None] * NODES
    weights = WEIGHTS * points / (points @ WEIGHTS)[:, None]

    def lattice(df: float) -> Array:
        beyond = (2 * special.stdtr(df, -points) * weights).sum(axis=1)
        return np.asarray(-np.diff(beyond, prepend=1, append=0)).clip(0)

    sums = [_repeated(lattice(df), count) for df, count in _classes(dfs)]
    return min(float(reduce(_added, sums)[-1]), 1.0)


def _classes(dfs: tuple[float, ...]) -> list[tuple[float, int]]:
    """Degrees of freedom and how many have them. Among many, the lighter tails share a mean."""
    inverses = np.sort(1 / np.array(dfs))[::-1]
    distinct = np.flatnonzero(inverses[1:] < inverses[:-1] * (1 - 1e-9)) + 1
    spaced = np.unique(np.geomspace(1, len(dfs), CLASSES).astype(int))[:-1]
    blocks = np.split(inverses, distinct if len(distinct) < CLASSES else spaced)
    return [(1 / block.mean(), len(block)) for block in blocks]


def _added(first: Array, second: Array) -> Array:
    """The law of a sum. The last cell of each holds everything beyond the lattice."""
    spread, last = np.convolve(first, second), len(first) - 1
    return np.append(spread[:last], spread[last:].sum())


def _repeated(law: Array, count: int) -> Array:
    if count == 1:
        return law
    half = _repeated(law, count // 2)
    double = _added(half, half)
    return _added(double, law) if count % 2 else double
