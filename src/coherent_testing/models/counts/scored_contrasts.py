"""One weighted sum of shares, such as a trend, a margin or a difference of mean ratings.

Its best fit under a hypothesis, its likelihood-ratio and bootstrap tests, and its confidence limit.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from ..._logic.formulas import Row
from ..._numerics import TIE, Array
from ..deviance import multinomial_deviance
from ..simulation import BATCH, monte_carlo

MOST_NUDGED = 3  # groups in which the correction for continuity is tried, one at a time
PADDING = 0.25  # counts added at each end of a group's scores, so that no standard error is 0
STEP, REACH = 0.1, 5.0  # of the normal scores at which a limit's distribution is held


class Group(NamedTuple):
    """The distinct scores of a group's cells, rising from 0, and the count at each."""

    scores: tuple[Fraction, ...]
    counts: tuple[float, ...]

    @property
    def mean(self) -> Fraction:
        counts = list(map(Fraction, self.counts))
        return sum(map(Fraction.__mul__, counts, self.scores)) / sum(counts, Fraction())

    @property
    def variance(self) -> float:
        """Of its mean."""
        spread = np.cov(np.array(self.scores, dtype=float), aweights=self.counts, ddof=0)
        return float(spread) / sum(self.counts)

    def nudged(self) -> "Group":
        """With 2/3 added to the lowest score's count, and 1/3 taken from the highest one seen.

        That is half an observation for continuity, give or take a sixth for skewness.
        """
        counts = list(self.counts)
        counts[max(i for i, count in enumerate(counts) if count)] -= 1 / 3
        counts[0] += 2 / 3
        return Group(self.scores, tuple(counts))


class Fit(NamedTuple):
    deviance: float
    shares: Sequence[Sequence[float]] = ()  # of each score in each group
    variances: Sequence[float] = ()  # of each group's mean score


@dataclass(frozen=True)
class Contrast:
    """The claim that the groups' expected scores sum to at most `limit`. The top score is 1."""

    groups: tuple[Group, ...]
    limit: Fraction
    scale: int  # by which the row's weights were divided

    @classmethod
    def of(cls, pools: list[dict[Row, float]], constant: int) -> "Contrast":
        """The claim that a row is at most zero, given each group's count at each of its weights."""
        tallies = [{weight: count for (weight,), count in pool.items()} for pool in pools]
        top = max(max(tally) - min(tally) for tally in tallies) or 1
        groups = []
        for tally in tallies:
            weights, counts = zip(*sorted(tally.items()), strict=True)
            if len(weights) > 1:
                groups.append(Group(tuple(Fraction(w - weights[0], top) for w in weights), counts))
        return cls(tuple(sorted(groups)), Fraction(-constant - sum(map(min, tallies)), top), top)

    def reversed(self) -> "Contrast":
        """The claim that they sum to at least the limit."""
        groups = [Group(tuple(s[-1] - x for x in s[::-1]), n[::-1]) for s, n in self.groups]
        return Contrast(tuple(sorted(groups)), self.most_excess, self.scale)

    @property
    def most_excess(self) -> Fraction:
        return sum(group.scores[-1] for group in self.groups) - self.limit

    @cached_property
    def excess(self) -> Fraction:
        """By how much the observed scores pass the limit."""
        return sum(group.mean for group in self.groups) - self.limit

    @cached_property
    def on_edge(self) -> Fit:
        """The best fit at which the expected scores sum to the limit exactly."""
        if self.excess < 0:
            return self.reversed().on_edge
        if self.excess == 0 or self.limit <= 0:
            return Fit(math.inf if self.excess else 0.0)
        groups = [([float(score) for score in scores], counts) for scores, counts in self.groups]
        excess, limit = float(self.excess), float(self.limit)

        def overshoot(log_pull: float) -> float:
            pull = math.exp(log_pull)
            fits = [_pulled(*group, pull) for group in groups]
            if limit < excess:  # compare whichever is smaller, as that has the finer floats
                return limit - sum(mean for _, mean, _ in fits)
            return pull * sum(variance for _, _, variance in fits) - excess

        # No variance passes 1 / n, and no mean passes n / pull.
        sizes = [sum(counts) for _, counts in groups]
        least = math.log(excess / sum(1 / n for n in sizes))
        most = math.log(2 * sum(sizes) / max(limit, 1e-280))
        if overshoot(most) < 0:
            return Fit(math.inf)
        log_pull = optimize.brentq(overshoot, least, most, xtol=1e-14, maxiter=500)
        pull = math.exp(log_pull)
        shares, _, variances = zip(*(_pulled(*group, pull) for group in groups), strict=True)
        deviance, missed = 0.0, -self.limit
        for (scores, counts), fitted in zip(self.groups, shares, strict=True):
            deviance += multinomial_deviance(counts, fitted)
            missed += Group(scores, fitted).mean
        # The fit misses the limit by a rounding error, and each unit of that is worth 2 * pull.
        return Fit(max(deviance + 2 * pull * missed, 0.0), shares, variances)

    @property
    def is_of_two_shares(self) -> bool:
        return [len(group.scores) for group in self.groups] == [2, 2]

    def normal_tail(self, deviance: float | None = None) -> float:
        """The one-sided tail of the signed root of the deviance."""
        root = math.sqrt(self.on_edge.deviance if deviance is None else deviance)
        return float(special.ndtr(-root if self.excess > 0 else root))

    def cautious_tail(self) -> float:
        """The normal tail, corrected for continuity and for variances fitted to small groups."""
        steps = [group.nudged().mean - group.mean for group in self.groups]
        coarsest = sorted(range(len(steps)), key=steps.__getitem__)[:MOST_NUDGED]
        return max(map(self._nudged_tail, coarsest))

    def _nudged_tail(self, which: int) -> float:
        groups = [group.nudged() if g == which else group for g, group in enumerate(self.groups)]
        nudged = replace(self, groups=tuple(groups))
        deviance, _, variances = nudged.on_edge
        if nudged.excess <= 0 or not deviance or not sum(variances):
            return nudged.normal_tail()
        missed = 0.0
        for (scores, counts), variance in zip(self.groups, variances, strict=True):
            # A group's variance is fitted freely to the extent that the others meet the limit.
            bias = variance / (sum(counts) - 1) if sum(counts) > 1 else float(scores[-1]) ** 2 / 4
            missed += bias * (1 - variance / sum(variances))
        return nudged.normal_tail(1 / (1 / deviance + missed / float(nudged.excess) ** 2))

    def bootstrap_tails(self, seed: int, sides: int) -> tuple[float, float]:
        """The chance of a t statistic this large, in tables drawn from the best fit on the edge.

        The second value is corrected for continuity. The excess must be positive.
        """
        rng = np.random.default_rng(seed)
        sizes = [round(sum(group.counts)) for group in self.groups]
        shares = [np.divide(fitted, sum(fitted)) for fitted in self.on_edge.shares]

        def drawn(batch: int) -> Array:
            tables = (rng.multinomial(n, p, BATCH) for n, p in zip(sizes, shares, strict=True))
            return np.asarray(np.divide(*self._excess_and_error(tables)))

        excess, error = self._excess_and_error(np.array(group.counts) for group in self.groups)
        observed, corrected = np.array([excess, excess - self._coarseness() / 2]) / error - TIE
        statistics = monte_carlo(drawn, excess / error)
        return sides * np.mean(statistics >= observed), sides * np.mean(statistics >= corrected)

    def _excess_and_error(self, tables: Iterable[Any]) -> tuple[Any, Any]:
        """For each group's counts, or rows of them: the excess, and its standard error."""
        excess, variance = -float(self.limit), 0.0
        for group, counts in zip(self.groups, tables, strict=True):
            scores, n = np.array(group.scores, dtype=float), sum(group.counts)
            excess += counts @ scores / n
            padded = (counts + PADDING * np.isin(scores, scores[[0, -1]])) / (n + 2 * PADDING)
            variance += (padded @ scores**2 - (padded @ scores) ** 2) / n
        return excess, np.sqrt(variance)

    def _coarseness(self) -> float:
        """The largest step that one observation makes in the excess, and other groups do not blur.

        Normal noise of variance v damps a step h by exp(-2 pi^2 v / h^2).
        """
        steps = np.array([np.diff(np.array(x, float)).min() / sum(n) for x, n in self.groups])
        noise = sum(self.on_edge.variances) - np.array(self.on_edge.variances)
        return float(np.max(steps * np.exp(-2 * np.pi**2 * noise / steps**2)))

    def upper_limit(self, tail: float) -> float:
        """A limit that the true excess passes with chance at most `tail`.

        Clopper and Pearson's upper limit is a quantile of the beta distribution that counts one
        success more than was seen. Here each group gets one more count at its top score, and the
        limit is that quantile of the sum over independent Dirichlet shares. For two groups it is
        the melded interval of Fay, Proschan and Brittain (2015), which excludes zero just when
        Fisher's one-sided test does. We know it from the manual of their R package, exact2x2.
        Beyond one share, its coverage rests on enumeration, not on a proof.
        """
        # Each variable is held as its quantiles in falling order, at evenly spaced normal scores.
        wanted, z = round(REACH / STEP), -special.ndtri(tail)
        grid = z - STEP * np.arange(-wanted, max(z + REACH, 1) / STEP)
        tails, density = special.ndtr(-grid), special.softmax(-(grid**2) / 2)

        def quantiles(table: Array) -> Array:
            """Of a function of two independent variables, from its value at each pair of theirs."""
            if min(table.shape) == 1:  # one is a constant
                return table.ravel()
            order = np.argsort(-table, axis=None)
            chances = np.outer(density, density).flat[order]
            return np.asarray(np.interp(tails, chances.cumsum() - chances / 2, table.flat[order]))

        total = np.array([-float(self.limit)])
        for group in self.groups:
            shapes = np.array([*group.counts[:-1], group.counts[-1] + 1])
            scores, shapes = np.array(group.scores, dtype=float)[shapes > 0], shapes[shapes > 0]
            mean = scores[:1]
            for i in range(1, len(scores)):  # each score takes a beta share from those below it
                share = special.betainccinv(shapes[i], shapes[:i].sum(), tails)
                mean = quantiles(mean + np.outer(share, scores[i] - mean))
            total = quantiles(np.add.outer(total, mean))
        return float(total[wanted] if len(total) > 1 else total[0])


def _pulled(
    scores: list[float], counts: tuple[float, ...], pull: float
) -> tuple[list[float], float, float]:
    """The shares that maximise log likelihood - pull * mean score, that mean, and its variance.

    Each is count / (base + pull * score), for the base that makes them sum to 1.
    """
    total = sum(counts)
    seen = [(count, pull * score) for count, score in zip(counts, scores, strict=True) if count]
    base = max(counts[0], total - sum(count * cost for count, cost in seen) / total)
    while True:  # Newton's method on 1 / sum, which is concave, so the steps only rise
        mass = sum([count / (base + cost) for count, cost in seen])
        slope = sum([count / (base + cost) / (base + cost) for count, cost in seen])
        if mass <= 1 or (step := mass * (mass - 1) / slope) <= 1e-15 * base:
            break
        base += step
    shares = [n / (base + pull * x) if n else 0.0 for n, x in zip(counts, scores, strict=True)]
    if not base:  # the lowest score was never seen, and takes what is left
        shares[0] = max(1 - mass, 0.0)
    mean = sum([share * x for share, x in zip(shares, scores, strict=True)])
    spread = sum([share * (x - mean) ** 2 for share, x in zip(shares, scores, strict=True)])
    return shares, mean, spread / total
