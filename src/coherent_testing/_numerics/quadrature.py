"""Expected values under a distribution of one parameter, for functions with kinks and jumps.

SciPy's adaptive rules never look at the ends of a panel, so they can miss a jump near one and
still report success. Lobatto's rule does look there. SciPy's beta and gamma quantiles can fail in
large samples, so none is used.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import Array

NODES = (1 + np.array([-1, -np.sqrt(3 / 7), 0, np.sqrt(3 / 7), 1])) / 2
WEIGHTS = np.array([9, 49, 64, 49, 9]) / 180
STRIDES = np.sinh(np.expm1(np.linspace(0, 5.5, 400)))  # away from the centre, in widths of the peak
HALVINGS = 0.5 ** np.arange(900)  # of the way from the centre to a finite end
LEAST_MASS = 1e-100  # tails that hold less are left out
NEAREST_TO_AN_END = 1e-13  # relative to the size of the numbers there
PANEL_TOLERANCE = 1e-13  # relative to the whole integral
DENSITY_ERROR = 1e-11
MAX_PANELS = 50_000


def expected_value(distribution: Any, function: Callable[[Array], Array], edges: Array) -> float:
    """The mean of a nonnegative function of many values, which may well jump at `edges`."""
    cuts, masses = _cuts(distribution)
    first, last = outermost = cuts[[0, -1]]
    cuts = np.union1d(cuts, edges[(first < edges) & (edges < last)])
    area = _integral(lambda x: function(x) * distribution.pdf(x), cuts)
    # What lies beyond the cuts is counted at the outermost, which matters only at a finite end.
    rest, there = np.array([distribution.cdf(first), distribution.sf(last)]), function(outermost)
    is_tail = np.isinf(distribution.support()) | (rest < 1e-50)
    if (there * masses[[0, -1]])[is_tail].sum() > max(PANEL_TOLERANCE * area, 1e-60):
        raise ArithmeticError("The expected loss is infinite, or too nearly so to compute.")
    return float(area + rest @ there) / float(_integral(distribution.pdf, cuts) + rest.sum())


def _cuts(distribution: Any) -> tuple[Array, Array]:
    """Points that cover the distribution at any place and scale, and roughly the mass near each.

    They spread out into the tails, and crowd towards a finite end, where a density may be infinite.
    """
    low, high = ends = np.array(distribution.support())
    centre = distribution.mean()
    if not np.isfinite(centre):  # tails as heavy as Cauchy's
        centre = distribution.median()
    width = 1 / distribution.pdf(centre)
    towards_ends = [end + (centre - end) * HALVINGS for end in ends[np.isfinite(ends)]]
    cuts = np.unique(np.hstack([centre - width * STRIDES, centre + width * STRIDES, *towards_ends]))
    room = np.minimum(cuts - low, high - cuts)
    reach = np.minimum(room, width + np.abs(cuts - centre))
    inside = room > np.maximum(NEAREST_TO_AN_END * np.abs(cuts), 1e-280)
    cuts, masses = cuts[inside], distribution.pdf(cuts[inside]) * reach[inside]
    return cuts[masses > LEAST_MASS], masses[masses > LEAST_MASS]


def _integral(function: Callable[[Array], Array], cuts: Array) -> float:
    """Halve each panel between the cuts until halving no longer changes its area."""

    def areas(start: Array, end: Array) -> tuple[Array, Array]:
        """Each panel's area, and the error that comes of rounding its nodes and heights."""
        nodes = start[:, None] + (end - start)[:, None] * NODES
        heights = function(nodes.ravel()).reshape(nodes.shape)
        area = (end - start) * (heights @ WEIGHTS)
        return area, np.spacing(np.abs(start)) * np.ptp(heights, axis=1) + DENSITY_ERROR * area

    start, end = cuts[:-1], cuts[1:]
    (whole, noise), settled = areas(start, end), 0.0
    while 0 < len(start) <= MAX_PANELS:
        middle = (start + end) / 2
        start, end = np.r_[start, middle], np.r_[middle, end]
        halves, next_noise = areas(start, end)
        allowed = PANEL_TOLERANCE * (settled + halves.sum()) + noise
        rough = np.tile(np.abs(halves.reshape(2, -1).sum(axis=0) - whole) > allowed, 2)
        settled += float(halves[~rough].sum())
        start, end, whole, noise = start[rough], end[rough], halves[rough], next_noise[rough]
    if len(start) or not np.isfinite(settled):
        raise ArithmeticError("The expected loss did not settle: the loss is too irregular.")
    return settled


def sum_below_zero(x: Any, y: Any, a: float, b: float, c: float) -> float | None:
    """P(a X + b Y + c < 0) for independent SciPy distributions, or None if it is out of reach."""
    (narrow, a), (wide, b) = sorted([(x, a), (y, b)], key=lambda term: _spread(*term))
    tail = wide.cdf if b > 0 else wide.sf
    ends = -(c + b * np.array(wide.support())) / a
    try:
        chance = expected_value(narrow, lambda value: tail(-(c + a * value) / b), ends)
    except ArithmeticError:
        return None
    return chance if chance > 1e10 * LEAST_MASS else None


def _spread(distribution: Any, slope: float) -> float:
    return float(abs(slope) * np.ptp(distribution.interval(0.5)))
