"""Romano and Wolf's step-down: the largest t statistic, referred to its bootstrap law."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._inputs import DEFAULT_SEED
from .._numerics import TIE, Array, Positions
from .._printing import progress
from ..errors import Unsupported
from ..hypotheses import Hypothesis
from ..measures import p_value
from ..models.base import Model, reporting_of
from ..models.estimates import Estimates
from ..models.means.t_tests import TTests
from ..repairs import lowered
from .families import judged_through_parts
from .local_tests import LocalTest

DRAWS = 10_000
MAX_RESAMPLED = 50_000
NUMBERS_AT_ONCE, DRAWS_AT_ONCE = 500_000, 500

# Rows of weights and the numbers of some draws, to a t statistic for each row in each draw.
Statistics = Callable[[sparse.csr_array, Positions], Array]


class Bootstrap(LocalTest):
    """Each convex part of a member is one t test, and all are stepped down together."""

    heading = "Test, with bootstrap p-values"
    method = f"Romano and Wolf's step-down, from {DRAWS:,} bootstrap resamples"
    interval_method = "from the bootstrap distribution of the largest statistic"

    def __init__(self, model: Model, family: Sequence[Hypothesis]) -> None:
        self.resamples = Resamples(model)
        super().__init__(model, family)

    @property
    def assumptions(self) -> str:
        return self.resamples.assumptions

    @cached_property
    def p_values(self) -> Array:
        return np.asarray(self._alone_and_stepped[0])

    def adjusted(self) -> Array:
        return lowered(self.family, self._alone_and_stepped[1])

    @cached_property
    def _alone_and_stepped(self) -> Array:
        """Two rows: each member's bootstrap p-value alone, and stepped down."""
        values, joint = np.zeros((2, len(self.family))), judged_through_parts(self.family)
        for i in np.flatnonzero(self.sole_test < 0).tolist():
            ranks = {part.rank for part in self.family[i].pieces}
            if max(ranks, default=0) > 1 and i not in joint:
                raise Unsupported(
                    f"local='bootstrap' tests one contrast at a time, and '{self.family[i]}' is "
                    "about several. List its parts too, as model.pairs() does for equal means."
                )
            if ranks - {1}:  # the whole space, or an intersection that `adjusted` will lower
                values[:, i] = p_value(self.model, self.family[i]), 1
        if self.t_tests:  # a union falls only with all of its parts
            np.maximum.at(values.T, self.owners, self._step_down(self.t_tests).T)
        return values

    def _step_down(self, tests: TTests) -> Array:
        order = np.argsort(tests.excess)
        passed = np.ones((2, len(order)))  # alone, and stepped down; the data count as one draw
        bars, running = tests.excess[order, None] - TIE, np.full(DRAWS, -np.inf)
        weights = sparse.csr_array(tests.weights[order])
        for rows, draws, t in _blocks(self.resamples.t, weights, np.arange(DRAWS)):
            t = np.where(tests.two_sided[order][rows, None], np.abs(t), t)
            # Rows rise, so this is the largest among those that are left at each one's step.
            left = np.maximum(np.maximum.accumulate(t), running[draws])
            running[draws] = left[-1]
            passed[:, rows] += [(t >= bars[rows]).sum(axis=1), (left >= bars[rows]).sum(axis=1)]
        passed[1] = np.maximum.accumulate(passed[1, ::-1])[::-1]
        return passed[:, np.argsort(order)] / (DRAWS + 1)

    def critical_values(self, tests: TTests, level: float) -> Array:
        weights, every = sparse.csr_array(tests.weights), np.arange(DRAWS)
        both = largest(self.resamples.t, weights[tests.two_sided], every).max(axis=0)
        one = largest(self.resamples.t, weights[~tests.two_sided], every)[0]
        return np.full(len(tests.t), np.sort(np.maximum(both, one))[-draws_beyond(1 - level)])


def draws_beyond(alpha: float) -> int:
    """The place of the critical value among the draws, counted from the largest."""
    if (count := int(alpha * (DRAWS + 1))) < 10:
        raise ValueError(f"level is too near 1 for {DRAWS:,} draws. Pass local='bonferroni'.")
    return count


def largest(statistics: Statistics, weights: sparse.csr_array, draws: Positions) -> Array:
    """Two rows: each draw's largest statistic, and the largest of their negatives."""
    found = np.full((2, len(draws)), -np.inf)
    for _, some, t in _blocks(statistics, weights, draws):
        found[:, some] = np.maximum(found[:, some], [t.max(axis=0), -t.min(axis=0)])
    return found


def _blocks(
    statistics: Statistics, weights: sparse.csr_array, draws: Positions
) -> Iterator[tuple[slice, slice, Array]]:
    """Some rows, some draws and their statistics, few enough to stay in the processor's cache."""
    step = NUMBERS_AT_ONCE // DRAWS_AT_ONCE
    for first in progress(range(0, weights.shape[0], step), "Finding critical values"):
        rows = slice(first, first + step)
        block = weights[rows]
        for start in range(0, len(draws), DRAWS_AT_ONCE):
            some = slice(start, start + DRAWS_AT_ONCE)
            yield rows, some, statistics(block, draws[some])


class Resamples:
    """Resamples of each centred group, or of whole rows if the columns are paired."""

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Estimates) or (seen := model.observations) is None:
            raise Unsupported(
                "local='bootstrap' resamples raw observations, so it needs a model from "
                "Estimates.from_groups. For this model, leave local= out."
            )
        sizes = seen.sizes[:1] if seen.paired else seen.sizes
        if sizes.sum() > MAX_RESAMPLED:
            raise Unsupported(
                f"local='bootstrap' resamples at most {MAX_RESAMPLED:,} values or paired rows, not "
                f"{sizes.sum():,}. Leave local= out."
            )
        if sizes.min() < 2:
            raise Unsupported("local='bootstrap' needs at least two values in every group.")
        self.seen = seen
        self.assumptions = reporting_of(model).assumptions.replace(" normal ", " ", 1)
        rng = np.random.default_rng(DEFAULT_SEED)
        if seen.paired:
            self.columns, self.counts = np.array(seen.residuals), _counts(int(sizes[0]), rng)
            return
        # Sorted samples take their turns by content, so that order and names change nothing.
        samples = [np.sort(sample) for sample in seen.residuals]
        turns = sorted(range(len(sizes)), key=lambda i: (sizes[i], samples[i].var()))
        self.means, squares = np.empty((2, len(sizes), DRAWS))
        for i in progress(turns, "Resampling"):
            self.means[i], squares[i] = _moments(samples[i], rng)
        pooled = squares.sum(axis=0) / (sizes - 1).sum()
        spreads = pooled if seen.pooled else squares / (sizes - 1)[:, None]
        self.variances = spreads / sizes[:, None]
        self.usual_variances = self.variances.mean(axis=-1, keepdims=True)

    def t(self, weights: sparse.csr_array, draws: Positions) -> Array:
        """Each row of weights as a t statistic with its own standard error; a column a draw."""
        if self.seen.paired:
            values, counts = weights @ self.columns, self.counts[draws].T.astype(float)
            rows = len(counts)
            means = values @ counts / rows
            variances = (values**2 @ counts / rows - means**2) / (rows - 1)
            usual = values.var(axis=1, keepdims=True) / rows
        else:
            means, squares = weights @ self.means[:, draws], weights.power(2)
            variances, usual = squares @ self.variances[:, draws], squares @ self.usual_variances
        # A resample of one repeated value has an infinite t, or 0 if that value is the mean.
        variances[variances < TIE * usual] = 0
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(means**2 > TIE * usual, means / np.sqrt(variances), 0)


def _picks(size: int, rng: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    for block in np.array_split(np.arange(DRAWS), math.ceil(DRAWS * size / NUMBERS_AT_ONCE)):
        yield rng.integers(size, size=(len(block), size))


def _counts(size: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    """How often each resample holds each row."""
    counts = np.empty((DRAWS, size), np.uint8)
    for row, picks in zip(counts, chain.from_iterable(_picks(size, rng)), strict=True):
        row[:] = np.bincount(picks, minlength=size)
    return counts


def _moments(sample: Array, rng: np.random.Generator) -> Array:
    """The mean of each resample, and its sum of squares about that mean."""
    resamples = (sample[picks] for picks in _picks(len(sample), rng))
    return np.hstack([[r.mean(axis=1), len(sample) * r.var(axis=1)] for r in resamples])
