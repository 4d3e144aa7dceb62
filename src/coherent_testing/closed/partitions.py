"""Closed tests of all pairs of groups, without listing the partitions of the groups into blocks.

`pairs` has a row for each pair, with the numbers of its two groups. Only NumPy is needed.
"""

from collections.abc import Callable

import numpy as np

from .._numerics import TIE, Array, Positions
from .._printing import progress

NUMBERS_IN_CACHE = 40_000


def running_largest(steps: Array, p: Array) -> Array:
    """For p-values in rising order, the largest step so far. Those that tie share the last."""
    last_tied = np.searchsorted(p, p * (1 + TIE), side="right") - 1
    return np.asarray(np.maximum.accumulate(steps)[last_tied])


def shaffer(p: Array, pairs: Positions, means: Array | None = None) -> Array:
    """Shaffer's step-down, for p-values in rising order: a partition's pairs are counted.

    Any order of the groups is valid in place of that of their means. A good one puts groups with
    large p-values side by side, as the second eigenvector of their Laplacian does.
    """
    count, (a, b) = pairs.max() + 1, pairs.T
    if means is None:
        likeness = np.zeros((count, count))
        likeness[a, b] = likeness[b, a] = np.searchsorted(p, p * (1 + TIE), side="right")
        means = np.linalg.eigh(np.diag(likeness.sum(axis=0)) - likeness)[1][:, 1]
    pairs_among = np.arange(count + 1) * np.arange(-1, count) / 2  # 0, 1, 2, ... groups
    return _step_down(p, pairs, means, lambda some: np.outer(some, pairs_among), lambda sums: sums)


def westfall(p: Array, pairs: Positions, means: Array, chances: Callable[[Array], Array]) -> Array:
    """The same, where `chances(p)[i, n]` is that of a p-value up to p[i] in a block of n groups.

    Blocks pass together at least as often as if they were independent (Kimball's inequality).
    """

    def gains(some: Array) -> Array:
        return np.asarray(-np.log1p(-chances(some).clip(max=1 - 1e-16)))

    return _step_down(p, pairs, means, gains, lambda total: -np.expm1(-total))


def _ranks(p: Array, pairs: Positions, means: Array) -> list[Positions]:
    """The groups' ranks by mean. Ties go by p-values, both ways, so that signs do not matter."""
    rising = np.sort(means)
    levels = np.searchsorted(rising[1:][np.diff(rising) > TIE * np.ptp(means)], means, "right")
    total = np.bincount(pairs.ravel(), np.repeat(p, 2))
    signs = [1, -1] if levels.max() < len(means) - 1 else [1]
    return [np.argsort(np.lexsort([sign * total, levels])) for sign in signs]


def _step_down(
    p: Array,
    pairs: Positions,
    means: Array,
    gains: Callable[[Array], Array],
    p_value_of: Callable[[Array], Array],
) -> Array:
    """A pair's step is the largest local p-value of the partitions in which its own is the least.

    `gains(p)[i, n]` is what a block of n groups adds at p[i], and `p_value_of` turns the sum into a
    p-value. No step is above Holm's, or that of one block of all the groups.

    A run of means counts as a block whenever some pair at or outside its ends is close enough.
    With equal standard errors that is exact. Otherwise it admits more partitions, which is safe.
    """
    count, gain, limits = len(means), gains(p), p * (1 - TIE)
    holm = p * (len(p) - np.searchsorted(p, limits))
    ceilings = np.minimum(holm, p_value_of(gain[:, count])).clip(max=1)
    size = max(NUMBERS_IN_CACHE // count, 1)  # of a batch of pairs

    def in_order(ranks: Positions) -> Array:
        low, high = np.sort(ranks[pairs], axis=1).T
        spans = np.zeros((count, count))  # the largest p of a pair at or outside ranks [l, r]
        spans[low, high] = p
        spans = np.maximum.accumulate(spans, axis=0)
        spans = np.maximum.accumulate(spans[:, ::-1], axis=1)[:, ::-1]
        steps = np.zeros(len(p))
        for batch in np.split(np.arange(len(p)), range(size, len(p), size)):
            if (live := batch[ceilings[batch] > steps.max()]).size:  # the rest cannot raise it
                first = [np.searchsorted(spans[:r, r], limits[live]) for r in range(count)]
                sums = _largest_sums(np.array(first), low[live], high[live], gain[live].T)
                steps[live] = np.minimum(p_value_of(sums), ceilings[live])
        return running_largest(steps, p)

    return np.asarray(np.min([in_order(ranks) for ranks in _ranks(p, pairs, means)], axis=0))


def _largest_sums(first: Positions, low: Positions, high: Positions, gains: Array) -> Array:
    """The largest sum of gains[block size] over partitions that join `low` and `high`.

    A column is one problem. A block from point l to point r is allowed if l >= first[r]. Swapping
    points between blocks keeps their sizes, so some best partition of the other points consists of
    runs, one of which, perhaps empty, takes in the pair.
    """
    count, columns = len(first) - 2, np.arange(len(low))
    others = np.arange(count)[:, None] + np.zeros_like(low)  # the points, skipping the pair
    others += others >= low
    others += others >= high
    apart, joined = np.zeros((2, count + 1, len(low)))  # best prefixes, without and with the pair
    joined[0] = gains[2]
    for end, last in enumerate(others):
        plain, with_pair = first[last, columns], first[np.maximum(last, high), columns]
        start = max(int(np.minimum(plain, with_pair).min()) - 2, 0)
        run, sizes = slice(start, end + 1), np.arange(end + 1 - start, 0, -1)
        allowed = others[run] >= plain
        takes_pair = (others[run] >= with_pair) & (low >= with_pair)
        gain = gains[sizes]
        apart[end + 1] = ((apart[run] + gain) * allowed).max(axis=0)
        joined[end + 1] = np.maximum(
            ((joined[run] + gain) * allowed).max(axis=0),
            ((apart[run] + gains[sizes + 2]) * takes_pair).max(axis=0),
        )
    return np.asarray(joined[count])


def least_squares(pairs: Positions, differences: Array, weights: Array) -> Array:
    """[i, r - 1] is the least sum of squares within r blocks, one of which holds pair i."""
    count, found = len(weights), []
    gaps = np.zeros((count, count))
    gaps[*pairs.T], gaps[*pairs.T[::-1]] = differences, -differences
    size = max(10 * NUMBERS_IN_CACHE // count**2, 32)
    for start in progress(range(0, len(pairs), size), "Testing pairs"):
        a, b = pairs[start : start + size].T
        pair, points, masses = np.arange(len(a)), gaps[:, a], np.tile(weights[:, None], len(a))
        # Groups a and b become one point, in a's row, at the cost of their own sum of squares.
        gap, together = points[b, pair], weights[a] + weights[b]
        points[a, pair], masses[a, pair] = gap * weights[b] / together, together
        points[b, pair], masses[b, pair] = points[-1], masses[-1]
        own = weights[a] * weights[b] / together * gap**2
        found.append(own + _least_squares_by_blocks(points[:-1], masses[:-1]))
    return np.hstack(found).T


def _least_squares_by_blocks(points: Array, weights: Array) -> Array:
    """Row b - 1 is the least weighted sum of squares within b blocks. A column is one problem.

    The best blocks are runs of the sorted points, so dynamic programming finds them.
    """
    order = points.argsort(axis=0)
    points, weights = np.take_along_axis(points, order, 0), np.take_along_axis(weights, order, 0)
    count, problems = points.shape
    best = np.full((count + 1, count + 1, problems), np.inf)  # [points used, blocks used]
    best[0, 0] = 0
    for start in range(count):
        # The cost of each run from here. Measuring from its first point avoids cancellation.
        x, w = points[start:] - points[start], weights[start:]
        costs = (w * x**2).cumsum(axis=0) - (w * x).cumsum(axis=0) ** 2 / w.cumsum(axis=0)
        extended = best[start + 1 :, 1 : start + 2]
        np.minimum(extended, best[start, : start + 1] + costs[:, None], out=extended)
    return best[count, 1:]
