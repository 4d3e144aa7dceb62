"""Simulation: Monte Carlo tests, and posteriors that are known through draws.

One set of posterior draws serves every hypothesis, so probabilities cohere exactly.
"""

import math
import textwrap
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import numpy as np
from scipy import special

from .._inputs import Seed, seed_from
from .._logic.flats import Flat, rank_of
from .._logic.formulas import Row, Signs, opposite, parameters_in, rows_in, satisfied, signs
from .._numerics import TIE, Array, Mask
from ..errors import Unsupported
from ..hypotheses import Hypothesis, Space
from .base import Bounded
from .posteriors import Continuum

BATCH, MAX_BATCHES = 2_000, 25  # of the data sets that a test simulates
ENOUGH_HITS = 400  # for a relative error of a twentieth
UNRESOLVED = 10 / (BATCH * MAX_BATCHES)  # a simulated p-value below this rests on too few

DEFAULT_DRAWS = 100_000
MAX_DRAWN_NUMBERS = 500_000_000
KEPT_NUMBERS = 20_000_000  # up to this many, every parameter is drawn at once and kept
MISS_CHANCE = 0.001  # the chance that a true value lies past one end of its range
STRETCHES = 30  # of a chain, whose means are compared to see how well it mixes
OUTLIERS = 2_000  # draws pushed outwards, to see what a loss may cost there
HEAVIEST_TAIL = 0.8  # a mean is infinite from 1 up, and its estimate erratic well before


class Simulation:
    """How many draws to take, and their seed."""

    def __init__(self, draws: int, rng: Seed) -> None:
        if not isinstance(draws, int | float | np.integer) or not (draws >= 1 and draws % 1 == 0):
            raise ValueError(f"draws must be a positive whole number, not {draws!r}.")
        if not isinstance(rng, int | np.integer | np.random.Generator | None):
            raise TypeError(f"rng must be a whole number or a NumPy Generator, not {rng!r}.")
        self.count, self.seed = int(draws), seed_from(rng)


def monte_carlo(draw: Callable[[int], Array], observed: float) -> Array:
    """The observed statistic, and numbered batches of simulated ones until enough reach it."""
    statistics = np.array([observed])
    for batch in range(MAX_BATCHES):
        statistics = np.append(statistics, draw(batch))
        if np.count_nonzero(statistics >= observed - TIE) >= ENOUGH_HITS:
            break
    return statistics


class Sample(Continuum):
    """Draws with a row each, any of which may meet an equation exactly.

    The rows came from an array of this `shape`: one chain, or chains and draws in either order.
    """

    fewest = 25  # the independent draws in a set that give its share an error of a fifth
    remedy = "Run the sampler for longer."

    def __init__(self, space: Space, shape: tuple[int, ...], draw: Callable[[], Array]) -> None:
        self.space, self.shape, self.count, self.draw = space, shape, math.prod(shape), draw

    def contains(self, hypothesis: Hypothesis) -> Mask:
        return hypothesis.contains(self.draw())

    def allows(self, hypothesis: Hypothesis) -> bool:
        return hypothesis.has_interior or bool(self.contains(hypothesis).any())

    def probability(self, hypothesis: Hypothesis) -> float:
        return float(self.contains(hypothesis).mean())

    def rare_probability(self, hypothesis: Hypothesis) -> float | None:
        """The probability of a set that holds few draws, if it is known in some other way."""
        return None if self.allows(hypothesis) else 0.0

    def effective_count(self, values: Array | Mask, near: Hypothesis | None) -> float:
        """How many independent draws would give the mean of these values, by batch means."""
        series = values[:, None].astype(float)
        if np.count_nonzero(series != np.median(series)) < self.fewest:
            # Values that hardly ever change cannot show how the chain mixes. Its parameters can.
            series = self.draw() if near is None else self.draw()[:, near.local.parameters]
        series = series - series[0]  # so that a constant has no variance, even by rounding
        between = _variance_of_stretches(series)
        if len(self.shape) > 1:  # either axis may hold the chains, so believe the worse reading
            other_way = series.reshape(*self.shape, -1).reshape(series.shape, order="F")
            between = np.maximum(between, _variance_of_stretches(other_way))
        variances = (min(STRETCHES, self.count) - 1) * series.var(axis=0)
        return float((variances[between > 0] / between[between > 0]).min(initial=self.count))

    def bounded_probability(self, hypothesis: Hypothesis) -> Bounded:
        return self._share(hypothesis)[0]

    def precise_probability(self, hypothesis: Hypothesis) -> float:
        (share, _, high), worth = self._share(hypothesis)
        if worth < self.fewest:
            text = textwrap.shorten(str(hypothesis), 120, placeholder=" ...")
            held = round(share * self.count)
            discount = f", worth {worth} independent ones" if worth < held else ""
            raise Unsupported(
                f"{text!r} holds {held:,} of the {self.count:,} posterior draws{discount}, and "
                f"odds need {self.fewest}. Its probability is below about {high:.1g}. {self.remedy}"
            )
        return share

    def _share(self, hypothesis: Hypothesis) -> tuple[Bounded, float]:
        """Its probability, and how many independent draws within it that is worth."""
        inside = self.contains(hypothesis)
        if inside.all() and not self.allows(~hypothesis):
            return Bounded.exactly(1.0), math.inf
        if inside.sum() < self.fewest and (known := self.rare_probability(hypothesis)) is not None:
            # The cap keeps a set from passing a wider one whose probability is a share of draws.
            return Bounded.exactly(min(known, self.fewest / self.count)), math.inf
        share, count = float(inside.mean()), self.effective_count(inside, hypothesis)
        return _clopper_pearson(share, count), round(share * count)

    def outliers(self, draws: Array) -> Array:
        """Points that lie further out than the draws: extremes, and others, pushed outwards."""
        centre = np.median(draws[:OUTLIERS], axis=0)
        extremes = draws[np.r_[draws.argmin(axis=0), draws.argmax(axis=0)]]
        points = np.vstack([2 * (extremes - centre), 3 * (draws[:OUTLIERS] - centre)]) + centre
        whole = (draws[:OUTLIERS] % 1 == 0).all(axis=0)  # such as the label of a component
        low, high = draws[:, whole].min(axis=0), draws[:, whole].max(axis=0)
        points[:, whole] = points[:, whole].round().clip(low, high)
        return np.asarray(points[self.possible(points)])

    def possible(self, points: Array) -> Mask:
        """Nothing says where a sampler could have gone, so keep to what its draws suggest."""
        draws = self.draw()
        low, high = draws.min(axis=0), draws.max(axis=0)
        floor, ceiling = np.where(low >= 0, 0, -np.inf), np.where(high <= 1, 1, np.inf)
        within = ((floor < points) & (points < ceiling)) | ((low <= points) & (points <= high))
        return np.asarray(within.all(axis=1))

    def expectation(self, function: Callable[[Array], Array], near: Hypothesis | None) -> Bounded:
        draws = self.draw()
        values = function(draws)
        if _tail_index(values) > HEAVIEST_TAIL:
            raise Unsupported(
                "The expected loss is infinite, or too nearly so for draws to show it: a few "
                "extreme draws carry the average. Use a loss that grows more slowly, or cap it."
            )
        mean, count = float(values.mean()), self.effective_count(values, near)
        error = -float(special.ndtri(MISS_CHANCE)) * float(values.std()) / math.sqrt(count)
        # A set that no draw has reached still has some probability, and may cost much.
        worst = values.max()
        with suppress(ValueError, ArithmeticError), np.errstate(all="ignore"):
            worst = max(worst, function(self.outliers(draws)).max())  # if it is defined there
        unseen = (worst - mean) * _clopper_pearson(0, count).high
        return Bounded(mean, max(mean - error, 0), mean + error + unseen)


def _variance_of_stretches(series: Array) -> Array:
    stretches = np.array_split(series, min(STRETCHES, len(series)))
    return np.asarray(np.var([stretch.mean(axis=0) for stretch in stretches], axis=0))


def _clopper_pearson(share: float, count: float) -> Bounded:
    """A share of some independent draws, with its range."""
    held, rest = share * count, (1 - share) * count
    low = special.betaincinv(held, rest + 1, MISS_CHANCE) if held else 0
    high = special.betaincinv(held + 1, rest, 1 - MISS_CHANCE) if rest else 1
    return Bounded(share, float(low), float(high))


def _tail_index(values: Array) -> float:
    """Hill's estimate of k, where the largest values have a tail like x ** (-1 / k)."""
    top = math.isqrt(len(values))
    ordered = np.sort(values)[::-1]
    if 10 * top >= len(values) or len(np.unique(ordered[:top])) < top / 4:
        return 0.0
    # Measuring from a lower quantile keeps a constant cost from hiding the tail.
    excess = ordered[: top + 1] - ordered[10 * top]
    if excess[-1] == 0 or ordered[10 * top] == ordered[-1]:
        return 0.0
    return float(np.log(excess[:-1] / excess[-1]).mean())


class Sampler(Protocol):
    def draw(self, seed: int, count: int, parameters: list[int]) -> Array:
        """Draws of some parameters, a column each. They must not depend on which are asked for."""

    def below_zero(self, row: Row) -> float | None:
        """The probability that a row is negative, however small, if it can be computed."""


class Simulated(Sample):
    """Independent draws. Constraints are reduced on `flat`, so that spelling cannot matter."""

    fewest = 100  # an error of a tenth, since more draws are to be had for the asking
    remedy = "Make the model with more draws, as in draws=10_000_000."

    def __init__(self, space: Space, flat: Flat, sampler: Sampler, simulation: Simulation) -> None:
        super().__init__(space, (simulation.count,), self._everything)
        self.flat, self.sampler, self.simulation = flat, sampler, simulation
        self._kept: Array | None = None

    def _drawn(self, parameters: list[int]) -> Array:
        if self.count * len(parameters) > MAX_DRAWN_NUMBERS:
            raise ValueError(f"draws times parameters is past the limit of {MAX_DRAWN_NUMBERS:,}.")
        # Stored by column, since a constraint usually reads only a few parameters.
        return np.asfortranarray(self.sampler.draw(self.simulation.seed, self.count, parameters))

    def _everything(self) -> Array:
        if self._kept is None:
            self._kept = self._drawn(list(range(self.space.size)))
        return self._kept

    def effective_count(self, values: Array | Mask, near: Hypothesis | None) -> float:
        return self.count

    def allows(self, hypothesis: Hypothesis) -> bool:
        return hypothesis.has_interior

    def contains(self, hypothesis: Hypothesis) -> Mask:
        if not self.allows(hypothesis):
            return np.full(self.count, False)
        if not self.allows(~hypothesis):
            return np.full(self.count, True)
        reduced = {row: self.flat.reduce(row) for row in rows_in(hypothesis.formula)}
        if self._kept is None and self.count * self.space.size > KEPT_NUMBERS:
            needed = parameters_in(*reduced.values())
            columns = dict(zip(needed, self._drawn(needed).T, strict=True))
        else:
            columns = dict(enumerate(self.draw().T))

        def signs_of(row: Row) -> Signs:
            found = signs(reduced[row], columns)
            if found.ndim and np.count_nonzero(found == 0) > math.sqrt(self.count):
                raise Unsupported(
                    "Rounding puts many posterior draws exactly on the edge of the hypothesis. Use "
                    "a larger prior for empty cells, or subtract a constant from huge estimates."
                )
            return found

        return satisfied(hypothesis.formula, signs_of, self.count)

    def rare_probability(self, hypothesis: Hypothesis) -> float | None:
        """Exact for a hypothesis about one quantity, such as a difference, if the model can."""
        if not self.allows(hypothesis):
            return 0.0
        try:
            pieces = [piece for piece in hypothesis.pieces if piece.flat == self.space.flat]
        except ValueError:  # too many to list
            return None
        if rank_of([wall for piece in pieces for wall in piece.inequalities]) > 1:
            return None
        masses = [self._between(piece.inequalities) for piece in pieces]
        return None if None in masses else math.fsum(mass or 0 for mass in masses)

    def _between(self, walls: list[Row]) -> float | None:
        """The probability behind one wall, or between two parallel ones."""
        behind = [p for wall in walls if (p := self.sampler.below_zero(wall)) is not None]
        if len(behind) < len(walls):
            return None
        if len(walls) < 2:
            return min(behind, default=1.0)
        # Subtracting the smaller tails keeps tiny probabilities accurate.
        past = self.sampler.below_zero(opposite(walls[np.argmax(behind)]))
        return None if past is None else max(min(behind) - past, 0)

    def possible(self, points: Array) -> Mask:
        columns = dict(enumerate(points.T))
        possible = np.full(len(points), True)
        for row, relation in self.space.constraints:
            if relation != "=":
                possible &= signs(row, columns) < 0
        return possible
