"""Test any hypothesis about the mean of bounded data, by a confidence interval for it."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import optimize, special

from .._inputs import between_zero_and_one, numbers
from .._logic.convex import interval
from .._logic.regions import exact
from .._logic.tokens import has_percent_sign
from .._numerics import Array
from .._printing import progress
from ..hypotheses import Hypothesis, Space
from . import DistanceTest

Interval = tuple[float, float]


@dataclass(frozen=True, repr=False)
class MeanTest(DistanceTest):
    """What `mean_test` found, in the units of the data.

    `statistic` is the distance from the centre of the confidence interval to the hypothesis, and
    `threshold` is half its width. Hoeffding's is centred on the sample mean, `estimate`, and is
    measured before it is cut to the bounds.
    """

    hypothesis: Hypothesis
    estimate: float
    interval: Interval
    bounds: Interval
    method: str
    _null: list[Interval]  # on the scale where the bounds are 0 and 1

    @cached_property
    def can_reject(self) -> bool:
        # Of all samples with a given mean, the constant one has the narrowest interval.
        def overlap(value: float, left: float, right: float) -> float:
            rate = math.log(2 / self.delta) / self.n
            lower, upper = unit_interval(self.method, np.array([value]), np.ones(1), rate)
            return max(left - lower, upper - right)

        gaps = zip(
            sorted([-math.inf, *(stop for _, stop in self._null)]),
            sorted([math.inf, *(start for start, _ in self._null)]),
            strict=True,
        )
        search = partial(optimize.minimize_scalar, overlap, bounds=(0, 1), options={"xatol": 1e-8})
        return self.reject or any(search(args=gap).fun < 0 for gap in gaps)

    def _findings(self) -> list[str]:
        # Enough digits to show the width of the interval, however far it is from zero.
        size = max(*map(abs, self.interval), self.epsilon)
        digits = 3 + int(math.log10(size / self.threshold))
        mean, low, high = (f"{value:.{digits}g}" for value in (self.estimate, *self.interval))
        verdict = f'"{self.hypothesis}" is {"rejected" if self.reject else "not rejected"}.'
        evidence = (
            f"The sample mean is {mean} (n = {self.n:,}, bounds {_span(self.bounds)}), and the "
            f"{self.method} confidence interval is {low} to {high}."
        )
        if not self._null:
            return [verdict, "No mean within the bounds satisfies it. Check its units.", evidence]
        if self.reject:
            return [verdict, evidence, "The true mean lies outside the hypothesis."]
        near = f"the true mean is within {self.epsilon:.3g} of a value that satisfies it"
        return [verdict, evidence, f"That does not show it to be true, only that {near}."]


def mean_test(
    x: Any,
    hypothesis: Hypothesis | str,
    *,
    bounds: Interval = (0, 1),
    delta: float = 0.05,
    method: str = "hoeffding",
) -> MeanTest:
    """Reject a hypothesis about the mean if a confidence interval misses it.

    With the same data and settings, any number of hypotheses get coherent answers, and the
    chance of rejecting any true one is at most `delta`.

    Parameters
    ----------
    x
        Independent draws from one distribution, in any order.
    hypothesis
        A statement about ``mean``, such as ``"mean <= 0.2 or mean >= 0.8"``.
    bounds
        The least and greatest possible values, known before the data were seen.
    delta
        The largest acceptable chance of a wrong conclusion.
    method
        ``"hoeffding"`` is Algorithm 1 of Dimitrakakis (2009). ``"kl"`` is sharper near a bound.
        ``"betting"`` is sharper again when the data vary little.

    Examples
    --------
    >>> result = mean_test([1] * 63 + [0] * 37, "mean <= 0.4")
    >>> result.reject, round(result.statistic, 3), round(result.threshold, 3)
    (True, 0.23, 0.136)
    """
    low, high = _checked_bounds(bounds)
    delta, method = between_zero_and_one(delta, "delta"), _checked_method(method)
    space = hypothesis.space if isinstance(hypothesis, Hypothesis) else Space("mean")
    if space.names != ("mean",):
        raise ValueError(f"hypothesis must be about 'mean' alone, but belongs to {space!r}.")
    stated = space.hypothesis(hypothesis)
    if max(-low, high) > 1 and has_percent_sign(stated.text, space.vocabulary):
        raise ValueError(
            f"hypothesis: with bounds={_span((low, high))} a percent sign is ambiguous, since 50% "
            "could be 50 or 0.5. Write the number in the units of the data, without the sign."
        )
    values, counts = np.unique(numbers(x, "x"), return_counts=True)
    if values[0] < low or values[-1] > high:
        raise ValueError(
            f"x runs from {values[0]} to {values[-1]}, outside bounds={_span((low, high))}. "
            "Give the least and greatest values that were possible, not those that were seen."
        )

    n, width = int(counts.sum()), high - low
    unit, shares = (values - low) / width, counts / n
    lower, upper = unit_interval(method, unit, shares, math.log(2 / delta) / n)
    possible = stated & f"{exact(low, 'bounds')} <= mean <= {exact(high, 'bounds')}"
    null = [((a - low) / width, (b - low) / width) for a, b in map(interval, possible.raw_pieces)]
    centre = (lower + upper) / 2
    distance = min((max(a - centre, centre - b, 0) for a, b in null), default=math.inf)
    return MeanTest(
        statistic=distance * width,
        # The two halves differ by rounding, which must not exclude an end of the interval.
        threshold=max(centre - lower, upper - centre) * width,
        n=n,
        delta=delta,
        hypothesis=stated,
        estimate=low + float(shares @ unit) * width,
        interval=(low + max(lower, 0) * width, high - max(1 - upper, 0) * width),
        bounds=(low, high),
        method=method,
        _null=null,
    )


def mean_sample_size(
    epsilon: float,
    *,
    bounds: Interval = (0, 1),
    delta: float = 0.05,
    method: str = "hoeffding",
    mean: float | None = None,
) -> int:
    """A sample size at which `mean_test` detects a true mean `epsilon` or more from the null.

    It then misses with probability at most ``delta / 2``, whatever the distribution, or `delta`
    if the null has parts on both sides of the true mean.

    Parameters
    ----------
    epsilon
        The smallest difference that matters, in the units of the data.
    bounds, delta, method
        As in `mean_test`.
    mean
        The value under test. ``"kl"`` and ``"betting"`` need fewer observations if it is near a
        bound. Without it they are promised Hoeffding's number, which serves for any hypothesis.

    Examples
    --------
    >>> mean_sample_size(0.05), mean_sample_size(0.05, method="kl", mean=0.1)
    (2952, 1277)
    """
    low, high = _checked_bounds(bounds)
    delta, method = between_zero_and_one(delta, "delta"), _checked_method(method)
    step = float(exact(epsilon, "epsilon")) / (high - low)
    if not 0 < step <= 1:
        raise ValueError(f"epsilon must be above 0 and at most {high - low:g}, not {epsilon!r}.")
    information = step**2 / 2
    if mean is not None:
        null = (float(exact(mean, "mean")) - low) / (high - low)
        if not 0 <= null <= 1:
            raise ValueError(f"mean must lie within bounds={_span((low, high))}, not {mean!r}.")
        if method != "hoeffding":
            # Upwards from the null and from its mirror image. Rounding must not lose a bound.
            sides = [side for side in (null, 1 - null) if side + step <= 1 + 1e-6 * step]
            sharper = [chernoff_information(side, min(side + step, 1)) for side in sides]
            information = max(information, min(sharper, default=0))
    return math.ceil(math.log(2 / delta) / information)


def _checked_bounds(bounds: Any) -> Interval:
    ends = numbers(bounds, "bounds").tolist()
    if len(ends) != 2 or not 0 < ends[1] - ends[0] < math.inf:
        raise ValueError(f"bounds must be a pair (low, high) with low < high, not {bounds!r}.")
    return ends[0], ends[1]


def _checked_method(method: Any) -> str:
    name = str(method).strip().lower()
    if name not in METHODS:
        raise ValueError(f"method must be one of {', '.join(map(repr, METHODS))}, not {method!r}.")
    return name


def _span(bounds: Interval) -> str:
    return f"({bounds[0]:.15g}, {bounds[1]:.15g})"


def unit_interval(method: str, values: Array, shares: Array, rate: float) -> tuple[float, float]:
    """A confidence interval for the mean of data in [0, 1]. Chapter 16 proves each method.

    A method gives the lower end, from the distinct values, their shares of the sample, and the
    `rate` log(2 / delta) / n. The upper end is the lower end of the mirrored data. Hoeffding's
    may lie outside [0, 1].
    """
    lower_end = METHODS[method]
    return lower_end(values, shares, rate), 1 - lower_end(1 - values, shares, rate)


def hoeffding_end(values: Array, shares: Array, rate: float) -> float:
    return float(shares @ values) - math.sqrt(rate / 2)


def kl_end(values: Array, shares: Array, rate: float) -> float:
    mean = min(float(shares @ values), 1.0)
    if mean == 0:
        return 0.0
    end = optimize.bisect(lambda m: kl(mean, m) - rate, 0, mean, xtol=1e-15)
    return max(float(end) - 1e-15, 0.0)


def betting_end(values: Array, shares: Array, rate: float) -> float:
    """The largest m against which some constant bet multiplies its capital by 2 / delta.

    Staking m / (m + a) of the capital on each x / m multiplies it by (x + a) / (m + a). So the
    bet rules out every m below exp(-rate) * (the geometric mean of x + a) - a. That is concave
    in a, and a search that missed its maximum would only widen the interval.
    """
    mean = float(shares @ values)
    if mean == 0:
        return 0.0
    deviations, tries = values - mean, iter(progress(itertools.count(), "Trying bets"))

    def margin(log_a: float) -> float:
        next(tries)  # only to move the progress bar
        scale = mean + math.exp(log_a)
        return -scale * math.expm1(shares @ np.log1p(deviations / scale) - rate)

    limits = math.log(mean) - 30, math.log1p(1 / rate)
    best = optimize.minimize_scalar(margin, bounds=limits, options={"xatol": 1e-4})
    return max(mean - float(best.fun), 0.0)


METHODS: dict[str, Callable[[Array, Array, float], float]] = {
    "hoeffding": hoeffding_end,
    "kl": kl_end,
    "betting": betting_end,
}


def kl(a: float, b: float) -> float:
    """The Kullback-Leibler divergence of a coin with bias a from a coin with bias b."""
    return float(special.rel_entr(a, b) + special.rel_entr(1 - a, 1 - b))


def chernoff_information(a: float, b: float) -> float:
    """The divergence from each of two coins at the bias that is equally far from both."""
    between = optimize.bisect(lambda x: kl(x, a) - kl(x, b), a, b, xtol=1e-15)
    return min(kl(between, a), kl(between, b))
