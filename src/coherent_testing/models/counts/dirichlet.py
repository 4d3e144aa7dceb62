"""The Dirichlet posterior of counts: its draws, its density, and its Bayes factors."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import numpy as np
from scipy import linalg, special, stats

from ..._logic.convex import Conjunction, Piece, convex_piece
from ..._logic.flats import Flat
from ..._logic.formulas import Constraint, Row, unit_rows
from ..._numerics import Array, Positions
from ..._numerics.quadrature import sum_below_zero
from ..._printing import progress
from ...errors import Unsupported
from ...hypotheses import Hypothesis, Space
from ..deviance import Hill, poisson_deviance
from ..posteriors import Exact, Update
from ..simulation import Simulated, Simulation
from .best_fit import Polytope, Table
from .binomial_boschloo_fisher import Binomial, beta_cdf

BATCH, MAX_BATCHES = 2**14, 24  # of points for a Bayes factor
TARGET_ERROR, MAX_ERROR = 0.01, 0.03  # relative, of each of its integrals


def beta(space: Space, counts: Array, prior: Array) -> tuple[Exact, Hill, Update]:
    """The posterior, its density and the evidence, which for two cells are exact."""
    rarer = int(counts.argmin())  # its share has the finer floats
    prior, counts = np.roll(prior, rarer), np.roll(counts, rarer)
    before, after = (Exact(space, stats.beta(*ab), rarer) for ab in (prior, prior + counts))
    powers = prior + counts - 1

    def drop(p: float) -> float:
        if powers.min() < 0:  # the density is unbounded, and only falls
            return float(-2 * special.xlogy(powers[0], p) - 2 * special.xlog1py(powers[1], -p))
        return float(poisson_deviance(powers, powers.sum() * np.array([p, 1 - p])).sum())

    density = Hill(after.distribution, drop, max(powers[0], 0) / powers.clip(0).sum(), rarer)
    return after, density, Update(before.log_weight, after.log_weight)


class Dirichlet:
    """With more cells they are simulated. This is the posterior's sampler, density and evidence."""

    def __init__(self, space: Space, table: Table, prior: Array, simulation: Simulation) -> None:
        self.group, self.prior, shapes = table.group, prior, prior + table.counts
        self.shapes, self.powers = Table(shapes, self.group), Table(shapes - 1, self.group)
        # Floats are finest near 0, so treat each group's largest share as one minus the others.
        members = [self.group == g for g in np.unique(self.group)]
        solved = [(int((shapes * m).argmax()), (*m.astype(int).tolist(), -1)) for m in members]
        self.posterior = Simulated(space, Flat(space.size, tuple(solved)), self, simulation)

    def draw(self, seed: int, count: int, parameters: list[int]) -> Array:
        rng, kept = np.random.default_rng(seed), np.isin(np.arange(len(self.group)), parameters)
        draws = np.empty((count, len(parameters)), order="F")
        for g in np.unique(self.group):
            shares = rng.dirichlet(self.shapes.counts[self.group == g], count)
            draws[:, self.group[kept] == g] = shares[:, kept[self.group == g]]
        return draws.clip(1e-300, out=draws)  # a share is never 0, though it may underflow

    def below_zero(self, row: Row) -> float | None:
        """Sums of shares are beta, and so is the ratio of one sum to its total with another."""
        contrast = self.shapes.contrast(row)
        if one_share := Binomial.of(contrast):
            return beta_cdf(*one_share)
        if not contrast.is_of_two_shares:
            return None
        # Each group's mean score is linear in its rarer share, which has the finer floats.
        (u, v), (x, y) = (s if n[0] < n[1] else s[::-1] for s, n in contrast.groups)
        first, second = (stats.beta(*sorted(group.counts)) for group in contrast.groups)
        constant = float(v + y - contrast.limit)
        return sum_below_zero(first, second, float(u - v), float(x - y), constant)

    def highest(self, hypothesis: Hypothesis) -> float:
        """The density has the form of a likelihood, with `powers` for counts. Its peak is 0."""
        if self.powers.counts.min() < 0:
            name = hypothesis.space.names[self.powers.counts.argmin()]
            raise Unsupported(
                f"The posterior density is unbounded, as '{name}' has count 0 and a prior below 1. "
                "An FBST e-value needs prior >= 1 there."
            )
        return -self.powers.least_deviance(hypothesis) / 2

    def mass_below(self, height: float) -> float:
        return float(np.mean(self._heights_of_draws <= height)) if height else 1.0

    @cached_property
    def _heights_of_draws(self) -> Array:
        powers, totals = self.powers.counts, self.powers.totals
        chunks = np.array_split(self.posterior.draw(), 20)  # to bound the temporary arrays
        return np.concatenate([poisson_deviance(powers, totals * c).sum(1) / -2 for c in chunks])

    def log_weights(self, hypothesis: Hypothesis) -> tuple[float, float]:
        """Integrals of the prior and posterior densities over the largest pieces of a hypothesis.

        The measure is length, area or volume, whichever suits the hypothesis's own dimension.
        """
        pieces, whole = hypothesis.pieces, hypothesis.space.flat
        if any(piece.flat == whole and not piece.inequalities for piece in pieces):
            return 0.0, 0.0
        if self.prior.min() < 1 and all(piece.flat != whole for piece in pieces):
            raise Unsupported(
                "A prior below 1 is unbounded, and need not restrict to a proper prior on a "
                "hypothesis of probability zero. Its Bayes factor needs prior >= 1."
            )
        if self.prior.min() < 1 / 3:  # the sampler's weights would be unbounded
            raise Unsupported("A simulated Bayes factor is unreliable unless prior >= 1/3.")
        dimension, seed = max(p.flat.dimension for p in pieces), self.posterior.simulation.seed
        pieces, pool = _pooled([p for p in pieces if p.flat.dimension == dimension], self.group)

        def log_integral(shapes: Array) -> float:
            pooled, totals = np.bincount(pool, shapes), np.bincount(self.group, shapes)
            log_beta = special.gammaln(pooled).sum() - special.gammaln(totals).sum()
            powers = pooled.astype(float) - 1
            parts = [_over_piece(p, pieces, powers, seed) for p in progress(pieces, "Integrating")]
            return float(np.logaddexp.reduce(parts) - log_beta)

        before = log_integral(self.prior)
        if before == -np.inf:
            raise Unsupported("The prior density is zero throughout the hypothesis.")
        return before, log_integral(self.shapes.counts)


class _ImportanceSampler:
    """Weighted points of one polytope. The mean weight estimates the integral.

    This generalises the way a Dirichlet vector is made by rescaling independent gamma variables:
    it samples rescaled slacks, whose cube roots are nearly normal, and weights them back.
    """

    def __init__(self, polytope: Polytope, powers: Array, seed: int) -> None:
        self.polytope, self.powers = polytope, powers
        varies, weights = polytope.varies, polytope.padded(powers) + 1
        mean = polytope.approach(weights[: polytope.size], min(weights.min(), 1))
        # Slacks times a common scale are linear in the free parameters and that scale.
        cone = np.column_stack([polytope.slopes, mean])
        curvature = cone[varies] * (np.sqrt(weights[varies]) / mean[varies])[:, None]
        # Coordinates are the slacks that pin the rest down most tightly, given their skewness.
        whitened = np.linalg.qr(curvature)[0] / weights[varies, None] ** 0.1
        # Break ties by position. Left to rounding, the value would depend on the processor.
        whitened *= 1 + 1e-9 * np.arange(len(whitened))[:, None]
        chosen = np.flatnonzero(varies)[linalg.qr(whitened.T, pivoting=True)[2][: cone.shape[1]]]
        self.from_chosen = np.linalg.inv(cone[chosen])
        self.cone, self.scale_shape = cone, weights[varies].sum()
        # The tiny offset likewise settles the signs that QR takes from entries that should be 0.
        root = np.linalg.inv(np.linalg.qr(curvature @ self.from_chosen + 1e-10, mode="r"))
        self.middle = np.cbrt(mean[chosen]) * (1 - (root**2).sum(axis=1) / mean[chosen] ** 2 / 9)
        self.spread = root / (3 * mean[chosen] ** (2 / 3))[:, None]
        slopes = polytope.slopes[: polytope.size]
        self.log_stretch = np.linalg.slogdet(slopes.T @ slopes)[1] / 2
        self.log_stretch += np.linalg.slogdet(self.from_chosen)[1]
        self.uniform = stats.qmc.Sobol(len(chosen) + 1, rng=seed)

    def batch(self) -> tuple[Array, Array, Array]:
        """The cube roots, probabilities and log weights of the points that land inside."""
        uniform, count = self.uniform.random(BATCH).clip(1e-12), len(self.middle)
        freedom = 10 + 4 * count  # t noise, whose tails keep the weights bounded
        widths = _t_widths(freedom)[(uniform[:, :1] * BATCH).astype(int)]
        noise = special.ndtri(uniform[:, 1:]) * widths
        roots = self.middle + noise @ self.spread.T
        free = roots**3 @ self.from_chosen.T
        slacks = free @ self.cone.T
        inside = (slacks[:, self.polytope.varies] > 0).all(axis=1) & (free[:, -1] > 0)
        roots, scale = roots[inside], free[inside, -1]
        points = slacks[inside, : self.polytope.size] / scale[:, None]
        log_weights = (
            special.xlogy(self.powers, points).sum(axis=1)
            + stats.gamma.logpdf(scale, self.scale_shape, scale=1 / self.scale_shape)
            - (count - 1) * np.log(scale)
            + np.log(3 * roots**2).sum(axis=1)
            - stats.multivariate_t(np.zeros(count), df=freedom).logpdf(noise)[inside]
        )
        return roots, points, log_weights + self.log_stretch + np.linalg.slogdet(self.spread)[1]

    def adapt(self) -> None:
        """Move the proposal towards the target, a little at a time while weights are uneven."""
        for _ in range(8):
            roots, _, log_weights = self.batch()
            enough = 30 * len(self.middle)
            if len(roots) < 2 * enough or _effective(log_weights) > BATCH / 4:
                return
            power = 1.0
            while _effective(power * log_weights) < enough:
                power *= 0.7
            shares = special.softmax(power * log_weights)
            self.middle = shares @ roots
            self.spread = np.linalg.cholesky(np.cov(roots.T, aweights=shares))
            if power == 1:
                return


def _effective(log_weights: Array) -> float:
    """The number of equal weights that would be as precise."""
    return float(1 / (special.softmax(log_weights) ** 2).sum()) if len(log_weights) else 0.0


def _over_piece(piece: Piece, pieces: Sequence[Piece], powers: Array, seed: int) -> float:
    polytope, size = Polytope(piece), piece.flat.size
    at_inner = float(special.xlogy(powers, polytope.inner[:size]).sum())
    if piece.flat.dimension == 0 or at_inner == -np.inf:
        return at_inner
    others = [
        unit_rows(p.inequalities, size) for p in pieces if p.flat == piece.flat and p is not piece
    ]
    sampler = _ImportanceSampler(polytope, powers, seed)
    sampler.adapt()
    found, batches = np.empty(0), 0
    while _effective(found) < TARGET_ERROR**-2 and batches < MAX_BATCHES:
        _, points, log_weights = sampler.batch()
        # A point that lies in several pieces counts a fraction in each.
        owners = 1 + sum((points @ w[:, :-1].T + w[:, -1] <= 0).all(axis=1) for w in others)
        found, batches = np.concatenate([found, log_weights - np.log(owners)]), batches + 1
        if batches > 2 and _effective(found) / batches * MAX_BATCHES < MAX_ERROR**-2:
            break
    if _effective(found) < MAX_ERROR**-2:
        raise Unsupported(
            f"The Bayes factor could not be simulated to within {MAX_ERROR:.0%}: the table has too "
            "many cells that the hypothesis tells apart. Pool some categories."
        )
    return float(special.logsumexp(found) - np.log(batches * BATCH))


def _pooled(pieces: list[Piece], group: Positions) -> tuple[list[Piece], Positions]:
    """The same problem on fewer cells, and the pool of each original cell.

    Sums of Dirichlet cells are Dirichlet, so cells that every constraint treats alike can be
    pooled. That would change the measure on a face of the simplex, or across several flats.
    """
    if any(p.flat != pieces[0].flat or not all(p.inner_point) for p in pieces):
        return pieces, np.arange(len(group))
    rows = [row for piece in pieces for row in piece.flat.rows + piece.inequalities]
    columns = list(zip(group.tolist(), *(row[:-1] for row in rows), strict=True))
    kept = sorted({columns.index(column) for column in columns})

    def short(constraints: Iterable[Constraint]) -> Conjunction:
        return tuple(Constraint(tuple(r[i] for i in [*kept, -1]), s) for r, s in constraints)

    # Only the needed constraints, so that spelling cannot change a simulated value.
    smaller = []
    for piece in pieces:
        own = [Constraint(row, "=") for row in piece.flat.rows]
        own += [Constraint(row, "<=") for row in piece.inequalities]
        smaller.append(convex_piece(short(own), short(piece.background), len(kept)))
    return [p for p in smaller if p], np.searchsorted(kept, [columns.index(c) for c in columns])


@cache
def _t_widths(freedom: int) -> Array:
    """Quantiles of the factor that turns normal noise into t noise."""
    widths: Array = np.sqrt(freedom / special.chdtri(freedom, (np.arange(BATCH) + 0.5) / BATCH))
    return widths
