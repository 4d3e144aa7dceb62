"""Test whether data come from a given distribution: Algorithm 2, or Pearson's test.

In Algorithm 2, cell j ends at a cut: the observation of rank r_j. The distance is the sum of the
absolute steps of the gaps F(cut) - r_j / n, from 0 and back to 0. If F jumps at a cut, or the cut
was rounded, each gap is known only to lie in a range, and we take the least distance that the
ranges allow.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from .._inputs import DEFAULT_SEED, Seed, between_zero_and_one, is_many, numbers, seed_from
from .._logic.regions import exact
from .._numerics import TIE, Array
from .._printing import distinguishable, progress
from . import DistanceTest

BATCHES, BATCH_SIZE = 40, 500  # draws for the calibrated threshold
DRAWS, MOST_NUMBERS = 20_000, 20_000_000  # for Pearson's threshold: samples a batch, counts in all
TOLERANCE = 1e-4  # how far a family's certified distance may lie below its true one
MOST_SINGLE_CELLS = 100  # with more likely values than this, neighbours share a cell


def members(null: Any) -> list[Any]:
    """The distributions and families in a null, which is one of them or a collection."""
    given = null.values() if isinstance(null, Mapping) else null
    found = list(given) if is_many(given) else [given]
    if not found:
        raise ValueError("null is empty.")
    return [each if isinstance(each, NormalLocation) else _distribution(each) for each in found]


def _distribution(member: Any) -> Any:
    """Anything with a sound cdf. SciPy's discrete distributions, old and new, become `Atoms`."""
    # Bare stats.norm might mean the standard normal or the whole family.
    bare = isinstance(member, type) or member is vars(stats).get(getattr(member, "name", ""))
    if bare or not hasattr(member, "cdf"):
        raise TypeError(
            "null must be a distribution with its parameters, such as scipy.stats.norm(0, 1), "
            f"a NormalLocation, or a list of those, not {member!r}."
        )
    if np.ndim(member.cdf(0.0)):
        raise ValueError("null has an array of parameters. Give a list of distributions.")
    if np.isnan(member.cdf(0.0)):
        raise ValueError("null has invalid parameters: its cdf is not a number.")
    is_discrete = isinstance(getattr(member, "dist", member), stats.rv_discrete)
    if hasattr(member, "icdf") and hasattr(member, "pdf"):  # the new kind has no public class
        with np.errstate(all="ignore"):
            is_discrete = np.isinf(member.pdf(member.icdf(np.array([0.3, 0.5, 0.7])))).all()
    return Atoms(member) if is_discrete else member


class Cuts(NamedTuple):
    """Each cut lies strictly between `low` and `high`, with `share` of the sample at or below."""

    low: Array
    high: Array
    share: Array


def distance(member: Any, cuts: Cuts) -> float:
    if isinstance(member, NormalLocation):
        return member.distance(cuts)
    found = least_distance(member.cdf(cuts.low) - cuts.share, member.cdf(cuts.high) - cuts.share)
    if np.isnan(found):
        raise ValueError("null: its cdf is not a number at some of the data.")
    return float(found)


def least_distance(least: Array, most: Array) -> Any:
    """The length of the shortest path from 0 to 0 that visits each range in turn.

    Moving only when forced to is optimal. Each column of a table is a separate problem.
    """
    gap = length = np.zeros(least.shape[1:])
    for floor, ceiling in zip(least, most, strict=True):
        moved = np.minimum(np.maximum(gap, floor), ceiling)
        gap, length = moved, length + abs(moved - gap)
    return length + abs(gap)


@dataclass(frozen=True)
class NormalLocation:
    """The normal distributions with standard deviation `sd` and any mean, as a composite null.

    The distance to the family is certified: never too large, and too small by at most 0.0001.

    Examples
    --------
    >>> NormalLocation(sd=2)
    NormalLocation(sd=2)
    """

    sd: float

    def __post_init__(self) -> None:
        if exact(self.sd, "sd") <= 0:
            raise ValueError(f"sd must be positive, not {self.sd!r}.")

    def distance(self, cuts: Cuts) -> float:
        """Halve ranges of the mean, and drop those that provably cannot beat the best so far."""
        ends = np.concatenate([cuts.low, cuts.high])
        ends = ends[np.isfinite(ends)]
        if not ends.size:
            return 0.0
        centre, sd = (ends.min() + ends.max()) / 2, float(self.sd)
        low, high = (cuts.low[:, None] - centre) / sd, (cuts.high[:, None] - centre) / sd

        def bound(means: Array, reach: float) -> Any:
            least, most = special.ndtr(low - means - reach), special.ndtr(high - means + reach)
            return least_distance(least - cuts.share[:, None], most - cuts.share[:, None])

        # Nine standard deviations beyond the cuts, the distance has stopped changing.
        means, reach, best = np.zeros(1), (ends.max() - centre) / sd + 9, math.inf
        while means.size:
            distances = bound(means, 0)
            best = min(best, float(distances.min()))
            # Moving a standard normal by r moves it by at most r sqrt(2 / pi) in L1.
            floors = np.maximum(distances - reach * math.sqrt(2 / math.pi), bound(means, reach))
            means, reach = means[floors < best - TOLERANCE], reach / 2
            means = np.unique([means - reach, means + reach])
        return max(best - TOLERANCE, 0.0)


class Atoms:
    """The values of a discrete distribution, numbered by whole numbers in rising order."""

    def __init__(self, member: Any) -> None:
        family, self.shift = getattr(member, "dist", member), 0.0
        self.listed: Array | None = None
        if hasattr(family, "xk"):
            self.listed = family.xk + (member.support()[0] - family.support()[0])
            member = stats.rv_discrete(values=(np.arange(len(family.xk)), family.pk))
        elif family is not member:
            shapes, named = member.args[: family.numargs], dict(member.kwds)
            self.shift = named.pop("loc", sum(member.args[family.numargs :]))
            member = family(*shapes, **named)
        self.member = member
        self.quantile = member.icdf if hasattr(member, "icdf") else member.ppf
        self.above = member.ccdf if hasattr(member, "ccdf") else member.sf

    def nearest(self, x: Array) -> tuple[Array, Array]:
        """The number of the value nearest to each x, and that value."""
        if self.listed is None:
            return np.round(x - self.shift), np.round(x - self.shift) + self.shift
        found = np.searchsorted((self.listed[1:] + self.listed[:-1]) / 2, x)
        return found.astype(float), self.listed[found]

    def survives(self, resolution: float | None) -> bool:
        """Whether rounding to multiples of `resolution` leaves every value as it is."""
        values = self.shift + np.arange(2) if self.listed is None else self.listed
        steps = values / float(resolution or 1)
        return resolution is None or bool(np.allclose(steps, steps.round(), rtol=1e-12, atol=1e-9))

    def cdf(self, x: Array) -> Array:
        """SciPy's own may interpolate between the values, or give NaN there."""
        numbers, values = self.nearest(x)
        return np.asarray(self.member.cdf(numbers - (values > x)))

    def cell_ends(self, n: int) -> Array:
        """The last number in each cell but the final one. They depend on n, not on the data."""
        low, high = self.quantile(np.array([0.25 / n, 1 - 0.25 / n]))
        if high - low < MOST_SINGLE_CELLS:
            return np.arange(low - 1, high + 1)
        count = math.ceil(2 * n**0.4)
        ends = self.quantile(np.arange(1, count) / count)
        large = ends[self.member.pmf(ends) > 1 / count]
        return np.unique(np.r_[low - 1, large - 1, ends, high])


@dataclass(frozen=True, repr=False)
class HistogramTest(DistanceTest):
    """What `histogram_test` found.

    The fields describe the member of the null that came nearest to being kept, on its `cells`
    cells. `statistic` is the histogram distance if `method` is ``"paper"``. If it is
    ``"pearson"``, it is sqrt(X^2 / n), which is never below that distance, and is infinite if the
    member cannot give one of the observations. It and `epsilon` concern the probabilities of the
    cells only. If the null is not rejected, the true distribution function is everywhere within
    `cdf_margin` of some member's. If a `resolution` was given, that holds after rounding.
    """

    cells: int
    cdf_margin: float
    resolution: float | None
    method: str

    @property
    def epsilon(self) -> float:
        """Not rejecting places the true probabilities of the cells within this of the null's."""
        if self.method == "paper":
            return 2 * self.threshold
        return self.threshold + _weissman(self.n, self.cells, self.delta)

    @property
    def can_reject(self) -> bool:
        # One impossible value is enough to reject a discrete member.
        farthest = 2 * (1 - self.n // self.cells / self.n) if self.method == "paper" else math.inf
        return farthest > self.threshold

    def _findings(self) -> list[str]:
        statistic, threshold = distinguishable(self.statistic, self.threshold)
        name = "The histogram distance" if self.method == "paper" else "Pearson's sqrt(X^2 / n)"
        evidence = (
            f"{name} is {statistic} and the threshold is {threshold} "
            f"(n = {self.n:,}, {self.cells:,} {'cells' if self.cells > 1 else 'cell'})."
        )
        if math.isinf(self.statistic):
            evidence = "The data hold a value that the null gives no probability."
        if self.reject:
            return ["The null is rejected.", evidence, "The true distribution lies outside it."]
        near = f"only that the true distribution function is within {self.cdf_margin:.3g} of"
        rounded = f", once both are rounded to {self.resolution:g}" if self.resolution else ""
        meaning = f", {near} one in the null{rounded}" if self.cdf_margin < 1 else ""
        caution = f"That does not show it to be true{meaning}."
        return ["The null is not rejected.", evidence, caution]


def histogram_test(
    x: Any,
    null: Any,
    *,
    delta: float = 0.05,
    resolution: float | None = None,
    calibrated: bool = False,
    method: Literal["auto", "paper"] = "auto",
    rng: Seed = DEFAULT_SEED,
) -> HistogramTest:
    """Reject a null if every distribution in it is too far from the data's histogram.

    A discrete member of the null fixes its own cells, and gets Pearson's test, calibrated under
    that member. Any other gets Algorithm 2 of Dimitrakakis (2009), on floor(sqrt(n)) cells with
    nearly equal counts. The test depends on the member alone, so with the same data and settings
    any number of nulls get coherent answers, and the chance of rejecting any true one is at most
    `delta`.

    Parameters
    ----------
    x
        Independent draws from one distribution, in any order.
    null
        A SciPy distribution (or anything with a ``cdf``), a `NormalLocation`, or a collection of
        those. If its parameters were fitted to `x`, a rejection rules out only that one
        distribution, and not its family.
    delta
        The largest acceptable chance of a wrong conclusion.
    resolution
        The step to whose nearest multiple the data were rounded, such as 0.1.
    calibrated
        Lower Algorithm 2's threshold to a simulated quantile of its exact law, for more power.
    method
        ``"paper"`` gives discrete members Algorithm 2 too, with every tie in their favour.
    rng
        Seeds the simulated thresholds. Nothing else is random.

    Examples
    --------
    >>> from scipy import stats
    >>> x = stats.norm.ppf(np.linspace(0.005, 0.995, 100))
    >>> histogram_test(x, stats.norm(0, 1)).reject, histogram_test(x, stats.norm(1, 1)).reject
    (False, True)
    >>> histogram_test(x + 10, NormalLocation(sd=1)).reject
    False
    >>> [histogram_test([1] * k + [0] * (100 - k), stats.bernoulli(0.5)).reject for k in (60, 61)]
    [False, True]
    """
    delta, family = between_zero_and_one(delta, "delta"), members(null)
    if resolution is not None and exact(resolution, "resolution") <= 0:
        raise ValueError(f"resolution must be positive or None, not {resolution!r}.")
    if method not in ("auto", "paper"):
        raise ValueError(f"method must be 'auto' or 'paper', not {method!r}.")
    data, seed = numbers(x, "x"), seed_from(rng)
    data.sort()
    discrete = [member for member in family if isinstance(member, Atoms) and method == "auto"]
    with_own_cells = [member for member in discrete if member.survives(resolution)]
    rest = [member for member in family if member not in with_own_cells]
    results = [_pearson(data, member, delta, resolution, seed) for member in with_own_cells]
    if rest and all(result.reject for result in results):
        results.append(_algorithm_2(data, rest, delta, resolution, seed if calibrated else None))
    return min(results, key=lambda result: (result.reject, result.statistic / result.threshold))


def _weissman(n: int, cells: int, delta: float) -> float:
    """The histogram distance from a sample to its source passes this with chance at most delta."""
    return math.sqrt(2 * (cells * math.log(2) - math.log(delta)) / n)


def _algorithm_2(
    data: Array, family: list[Any], delta: float, resolution: float | None, seed: int | None
) -> HistogramTest:
    n, counts = len(data), cell_counts(len(data))
    ranks = np.cumsum(counts)[:-1]
    points, half_step = data[ranks - 1], float(resolution or 0) / 2
    reach = half_step + _rounding_error(np.abs(points) + half_step)
    cuts = Cuts(points - reach, points + reach, ranks / n)

    threshold = _weissman(n, len(counts), delta)
    if seed is not None and len(counts) > 1:  # with one cell, the distance is always zero
        threshold = min(threshold, _simulated_threshold(n, delta, seed))
    statistic = min(distance(member, cuts) for member in family)
    may_rest_on_ties = statistic > threshold and resolution is None
    if may_rest_on_ties and any(_ties_excuse(m, data, points, cuts, threshold) for m in family):
        raise ValueError(
            "x has ties that the null does not explain, and they could decide the result. "
            "If x was rounded, give the step as resolution=, such as resolution=0.1."
        )
    slack = TOLERANCE if any(isinstance(member, NormalLocation) for member in family) else 0
    margin = threshold + int(counts.max()) / n + slack
    return HistogramTest(statistic, threshold, n, delta, len(counts), margin, resolution, "paper")


def cell_counts(n: int) -> NDArray[np.int64]:
    cells = math.isqrt(n)
    return np.diff(np.arange(cells + 1) * n // cells)


def _rounding_error(values: Array) -> Array:
    return 4 * np.spacing(np.abs(values))


def _ties_excuse(member: Any, data: Array, points: Array, cuts: Cuts, threshold: float) -> bool:
    """Whether it is kept if each cut with unexplained ties may lie anywhere between neighbours."""
    first, after = np.searchsorted(data, points, "left"), np.searchsorted(data, points, "right")
    tied = after - first > 1
    if not isinstance(member, NormalLocation):
        tied &= after - first > 1000 * len(data) * (member.cdf(cuts.high) - member.cdf(cuts.low))
    previous, following = data[first - 1], data[after % len(data)]
    low = np.where(first > 0, previous + _rounding_error(previous), -np.inf)
    high = np.where(after < len(data), following - _rounding_error(following), np.inf)
    loose = Cuts(np.where(tied, low, cuts.low), np.where(tied, high, cuts.high), cuts.share)
    return bool(tied.any()) and distance(member, loose) <= threshold


@lru_cache
def _simulated_threshold(n: int, delta: float, seed: int) -> float:
    rng, counts = np.random.default_rng(seed), cell_counts(n)
    # The true probabilities of the cells are Dirichlet, whatever the continuous distribution.
    shapes = np.append(counts[:-1], counts[-1] + 1)
    batches = (rng.dirichlet(shapes, BATCH_SIZE) for _ in progress(range(BATCHES), "Calibrating"))
    return upper_quantile(np.concatenate([abs(b - counts / n).sum(axis=1) for b in batches]), delta)


def upper_quantile(draws: Array, delta: float) -> float:
    """A value that is above the 1 - delta quantile, unless a 1 in 1,000 simulation misleads."""
    rank = int(stats.binom.ppf(0.999, len(draws), 1 - delta))
    return float(np.partition(draws, rank)[rank]) if rank < len(draws) else math.inf


def _pearson(
    data: Array, atoms: Atoms, delta: float, resolution: float | None, seed: int
) -> HistogramTest:
    n, ends = len(data), atoms.cell_ends(len(data))
    chances = np.r_[np.diff(atoms.member.cdf(ends), prepend=0), atoms.above(ends[-1])]
    widest = chances[np.r_[True, np.diff(ends) > 1, True]].max()  # of the cells with many values
    values, repeats = np.unique(data, return_counts=True)
    numbers, nearest = atoms.nearest(values)
    possible = np.isclose(values, nearest, rtol=1e-12, atol=1e-12 * min(np.ptp(values), 1))
    possible &= atoms.member.logpmf(numbers) > -np.inf
    counts = np.bincount(np.searchsorted(ends, numbers), repeats * possible, len(chances))
    counts, chances = counts[chances > 0], chances[chances > 0]
    statistic = float(pearson_distance(counts, chances, n)) if counts.sum() == n else math.inf
    threshold = pearson_threshold(tuple(chances), n, delta, seed)
    # From the member to the sample at the ends of cells, within a cell, and on to the truth (DKW).
    margin = threshold / 2 + float(widest) + math.sqrt(math.log(2 / delta) / (2 * n))
    return HistogramTest(statistic, threshold, n, delta, len(counts), margin, resolution, "pearson")


def pearson_distance(counts: NDArray[Any], chances: Array, n: int) -> Array:
    """sqrt(X^2 / n) for each row of counts. It is never below the histogram distance."""
    return np.asarray(np.sqrt(((counts / n - chances) ** 2 / chances).sum(axis=-1)))


@lru_cache
def pearson_threshold(cells: tuple[float, ...], n: int, delta: float, seed: int) -> float:
    """A distance that a sample from these cells passes with probability at most delta."""
    chances = np.array(cells)
    if len(chances) == 2:
        return _exact_for_two_cells(min(cells), n, delta) * (1 + TIE) + TIE
    rng, bound = np.random.default_rng(seed), _cell_by_cell(chances, n, delta)
    # A smaller delta needs more draws. Past the most that are quick, the bound stands alone.
    batches = min(math.ceil(0.05 / delta), max(MOST_NUMBERS // (DRAWS * len(chances)), 1))
    samples = (rng.multinomial(n, chances / chances.sum(), DRAWS) for _ in range(batches))
    draws = np.concatenate([pearson_distance(sample, chances, n) for sample in samples])
    return min(upper_quantile(draws, delta), bound) * (1 + TIE) + TIE


def _exact_for_two_cells(chance: float, n: int, delta: float) -> float:
    # By Hoeffding's inequality, the counts beyond this reach have under a billionth of delta.
    reach = math.sqrt(n * (math.log(2e9) - math.log(delta)) / 2)
    counts = np.arange(max(math.floor(n * chance - reach), 0), min(n * chance + reach, n) + 1)
    farthest_first = counts[np.argsort(-np.abs(counts - n * chance))]
    kept = farthest_first[np.cumsum(stats.binom.pmf(farthest_first, n, chance)) > delta]
    return float(abs(kept[0] / n - chance) / math.sqrt(chance * (1 - chance)))


def _cell_by_cell(chances: Array, n: int, delta: float) -> float:
    """The distance if every count stood at the far end of its binomial interval."""
    share = delta / len(chances) / 2
    ends = np.array([stats.binom.ppf(share, n, chances), stats.binom.isf(share, n, chances)])
    return math.sqrt(((ends / n - chances) ** 2 / chances).max(axis=0).sum())
