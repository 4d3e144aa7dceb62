"""How far a likelihood or density has fallen from its peak, and the chance of falling further."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Literal, get_args

import numpy as np
from scipy import special

from .._logic.convex import Piece, nearest
from ..hypotheses import Hypothesis

Tails = Literal["small-sample", "chi-square"]
SMALLEST, LARGEST = 1e-300, 1e300


def checked_tails(tails: Tails) -> Tails:
    if tails not in get_args(Tails):
        raise ValueError(f"tails must be 'small-sample' or 'chi-square', not {tails!r}.")
    return tails


def poisson_deviance(count: Any, mean: Any) -> Any:
    """2 (count log(count / mean) - count + mean), accurate even for two large, close values.

    Give them as fractions if rounding would spoil their difference.
    """
    gap = np.asarray(mean - count, float)
    count, mean = np.asarray(count, float), np.asarray(mean, float)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        excess = gap / count
        log_ratio = np.where(np.abs(excess) < 0.5, np.log1p(excess), np.log(mean) - np.log(count))
        series = excess * excess * (1 / 2 - excess * (1 / 3 - excess * (1 / 4 - excess / 5)))
        shortfall = np.where(np.abs(excess) < 1e-3, series, excess - log_ratio)
        return 2 * np.where(count > 0, count * shortfall, mean)


def multinomial_deviance(counts: Sequence[float], ratio: Sequence[float | Fraction]) -> float:
    """The deviance of one group's counts from shares that are in a given ratio."""
    seen, shares = (np.array([Fraction(x) for x in row]) for row in (counts, ratio))
    return float(poisson_deviance(seen, shares * (seen.sum() / shares.sum())).sum())


def surprise(count: Any, mean: Any) -> Any:
    """Minus the log of the Poisson probability. Unlike SciPy's, it is accurate for huge counts."""
    large = np.maximum(count, 1e3)
    stirling = np.log(2 * np.pi * large) / 2 + 1 / (12 * large) - 1 / (360 * large**3)
    direct = special.gammaln(count + 1) - special.xlogy(count, count) + count
    return np.where(count < 1e3, direct, stirling) + poisson_deviance(count, mean) / 2


class Hill:
    """A likelihood or a density of one positive parameter, over a distribution of that parameter.

    `drop` is twice the fall in its log. That is least at `peak`, and grows towards each end.
    """

    def __init__(
        self, distribution: Any, drop: Callable[[float], float], peak: float, parameter: int = 0
    ) -> None:
        self.distribution, self.drop = distribution, drop
        self.peak, self.parameter = peak, parameter

    def least_drop(self, piece: Piece) -> float:
        best = nearest(piece, self.peak, self.parameter)
        return 0.0 if best == self.peak and self.peak > 0 else float(self.drop(best))

    def least_deviance(self, hypothesis: Hypothesis) -> float:
        return min(map(self.least_drop, hypothesis.raw_pieces), default=math.inf)

    def highest(self, hypothesis: Hypothesis) -> float:
        return -self.least_deviance(hypothesis) / 2

    def mass_below(self, height: float) -> float:
        return self.beyond(-2 * height)

    def beyond(self, level: float) -> float:
        """The probability of the values at which the drop is at least this."""
        if level == math.inf:
            return 0.0
        if level <= (0 if self.peak else self.drop(SMALLEST)):  # the least drop of all
            return 1.0
        top = math.nextafter(min(self.distribution.support()[1], LARGEST), 0)
        below = self.distribution.cdf(self._crossing(level, SMALLEST)) if self.peak else 0
        return min(float(below + self.distribution.sf(self._crossing(level, top))), 1.0)

    def _crossing(self, level: float, end: float) -> float:
        """Where the drop reaches a level, on the way from the peak to one end."""
        if self.drop(end) <= level:
            return 0.0 if end == SMALLEST else math.inf
        near, far = self.peak or SMALLEST, end
        for _ in range(64):  # halving the log of their ratio leaves neighbouring floats
            middle = math.sqrt(near) * math.sqrt(far)
            near, far = (middle, far) if self.drop(middle) < level else (near, middle)
        return far
