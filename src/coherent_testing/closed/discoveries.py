"""Closed testing of unrelated p-values, where every subset of the hypotheses may be the true one.

Among the sets of one size, that of the largest p-values is the hardest to reject, so one sort
stands for all the intersections. Only NumPy is needed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._inputs import confidence, is_many, keyed_p_values
from .._numerics import ROUNDING, Array, Mask
from .._printing import Report
from ..plots.palette import NARROWER, NEUTRAL

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

ASSUMPTIONS = {
    "positive": "Simes's local test, which needs independent or positively dependent p-values",
    "any": "Simes's local test with the factor 1 + 1/2 + ... + 1/k, valid under any dependence",
}


def _lower_hull(p: Array) -> tuple[Array, Array]:
    """The corners of the lower convex hull of the points (1, p[0]), (2, p[1]), ..."""
    x, y, before = np.arange(1.0, len(p) + 1), p, np.inf
    # Dropping every point that bends the wrong way is quick, while it still drops many.
    while 2 < len(x) < 0.9 * before:
        slopes, before = np.diff(y) / np.diff(x), len(x)
        kept = np.flatnonzero(np.r_[True, slopes[:-1] < slopes[1:], True])
        x, y = x[kept], y[kept]
    corners: list[tuple[float, float]] = []
    for x2, y2 in zip(x.tolist(), y.tolist(), strict=True):
        while len(corners) > 1:
            (x0, y0), (x1, y1) = corners[-2:]
            if (y1 - y0) * (x2 - x1) < (y2 - y1) * (x1 - x0):
                break
            corners.pop()
        corners.append((x2, y2))
    x, y = np.array(corners).T
    return x, y


def _simes_of_the_rest(p: Array, total: int) -> Array:
    """Entry j is Simes's p-value without the j smallest, if p are the smallest of `total`, sorted.

    It is the size of the set times the least slope from (j, 0) to a later point (k, k-th p-value).
    That line touches the hull, and moves on by a corner where an edge, extended, meets the axis.
    """
    x, y = _lower_hull(p)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        meets_axis = np.ceil(np.fmax(x[:-1] - y[:-1] / np.diff(y) * np.diff(x), 0))
    runs = np.diff(np.r_[0, np.maximum.accumulate(meets_axis), len(p)]).astype(int)
    dropped = np.arange(float(len(p)))
    return np.asarray(y.repeat(runs) * ((total - dropped) / (x.repeat(runs) - dropped)))


def holm(p: Array) -> Array:
    """The closure of Bonferroni's test, for p-values in rising order."""
    return np.minimum(np.maximum.accumulate(p * np.arange(len(p), 0, -1)), 1)


def hommel(p: Array) -> Array:
    """The closure of Simes's test, for p-values in rising order.

    A hypothesis is rejected at alpha if h * p <= alpha, where h is the size of the largest set that
    is kept. As alpha passes each set's p-value h falls by one, and we find where the two cross.
    """
    simes, sizes = _simes_of_the_rest(p, len(p)), np.arange(float(len(p)), 0, -1)
    crossing = np.searchsorted(simes[:-1] / sizes[1:], p, side="right")
    return np.asarray(np.maximum(np.minimum(sizes[crossing] * p, simes[crossing]), p))


@dataclass(frozen=True, eq=False, repr=False)
class Discoveries(Report):
    """What `discoveries` found. All its bounds hold at once, with the confidence `level`."""

    labels: Sequence[Any]
    p_values: Array
    level: float
    dependence: str
    _factor: float  # that of the local test, for the largest set that it keeps

    def _bounds(self, p: Array) -> NDArray[np.int64]:
        """The bound for the k smallest of these p-values, as far as it can grow."""
        alpha = _alpha(self.level)
        small = np.sort(p[p <= alpha])
        # If the k-th smallest has factor * p <= u * alpha, at most u - 1 of those k are true.
        maybe_true = np.maximum(np.ceil(self._factor * small / alpha) - 1, 0).astype(np.int64)
        return np.maximum.accumulate(np.r_[0, np.arange(1, len(small) + 1) - maybe_true])

    def _mask(self, subset: Any) -> Mask:
        if not is_many(subset):
            subset = [subset]
        chosen = subset if hasattr(subset, "shape") else np.fromiter(subset, object)
        items = np.asarray(chosen)
        if items.dtype == bool or set(map(type, items)) in ({bool}, {np.bool_}):
            if hasattr(subset, "index") and hasattr(subset, "keys"):  # a Series, in any order
                is_aligned = subset.index.equals(self.labels)
                chosen = subset if is_aligned else subset.reindex(self.labels).dropna()
            if np.shape(chosen) != self.p_values.shape:
                raise ValueError(
                    f"subset: a mask needs True or False for each of the {len(self.labels):,} "
                    f"p-values, but has it for {len(chosen):,}."
                )
            return np.asarray(chosen, dtype=bool)
        wanted = set(chosen)
        if unknown := wanted.difference(self.labels):
            raise ValueError(
                f"subset: {min(map(str, unknown))!r} labels no p-value. Give labels such as "
                f"{str(self.labels[0])!r}, or a mask of True and False."
            )
        return np.array([label in wanted for label in self.labels])

    def at_least(self, subset: Iterable[Any] | None = None) -> int:
        """How many hypotheses in a set, at least, are false. By default the set is all of them.

        `subset` is some labels, or a mask of True and False. A list is labelled 0, 1, 2, ...
        """
        p = self.p_values if subset is None else self.p_values[self._mask(subset)]
        return int(self._bounds(p)[-1])

    def curve(self) -> NDArray[np.int64]:
        """The bound for the k smallest p-values, for k = 1, 2, ... in that order."""
        bounds = self._bounds(self.p_values)
        return np.pad(bounds, (0, len(self.p_values) + 1 - len(bounds)), "edge")[1:]

    def _sentences(self) -> list[str]:
        count, total = self.at_least(), len(self.p_values)
        verdict = f"at least {count:,} of the {total:,} hypotheses {'is' if count == 1 else 'are'}"
        if not count:
            verdict = f"none of the {total:,} hypotheses can be said to be"
        return [
            f"With {100 * self.level:g}% confidence, {verdict} false.",
            "The bounds of .at_least(subset) hold for all sets at once, even those chosen after "
            f"seeing the data. They come from closed testing with {ASSUMPTIONS[self.dependence]}.",
        ]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw `curve`, to twice the length at which it stops rising."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots(figsize=(6, 3.6), layout="constrained")[1]
        curve = self.curve()
        bounds = np.r_[0, curve[: max(2 * (int(curve.argmax()) + 1), 10)]]
        label = f"at least, with {100 * self.level:g}% confidence"
        ax.plot(bounds, color=NARROWER, drawstyle="steps-post", label=label)
        ax.axline((0, 0), slope=1, color=NEUTRAL, linestyle=":", label="the whole list")
        ax.set(xlim=(0, len(bounds) - 1), ylim=(0, 1.15 * bounds[-1] + 1))
        ax.set(xlabel="Length of the list, smallest p-values first", ylabel="True discoveries")
        ax.locator_params(integer=True)
        ax.legend(loc="lower right", frameon=False)
        return ax


def _alpha(level: float) -> float:
    return (1 - level) * (1 + ROUNDING)  # so that a p-value exactly on its threshold is rejected


def discoveries(
    p_values: "Mapping[Any, float] | Sequence[float] | pd.Series",
    level: float = 0.95,
    dependence: Literal["positive", "any"] = "positive",
) -> Discoveries:
    """Lower bounds on the number of false hypotheses in every set, which all hold at once.

    A false null hypothesis is a true discovery. Since the bounds hold for all sets together, a set
    may be chosen after seeing the data. The method is that of Goeman and Solari (2011), with the
    shortcut of Goeman, Meijer, Krebs and Solari (2019).

    Parameters
    ----------
    p_values
        Raw p-values, in a list, array, dict or Series. Keys are labels, and never hypotheses.
    level
        The confidence that every bound is right.
    dependence
        ``"positive"`` uses Simes's local test, for independent or positively dependent p-values.
        ``"any"`` multiplies its p-value for a set of k by 1 + 1/2 + ... + 1/k, and always holds.

    Examples
    --------
    Neither of b and c can be rejected by itself, but they are not both true.

    >>> found = discoveries({"a": 0.001, "b": 0.03, "c": 0.032, "d": 0.6})
    >>> found.at_least(), found.at_least(["b", "c"]), found.at_least(["b"])
    (2, 1, 0)
    """
    level = confidence(level)
    if dependence not in ASSUMPTIONS:
        raise ValueError(f"dependence must be 'positive' or 'any', not {dependence!r}.")
    labels, p = keyed_p_values(p_values, "p_values")
    small = np.sort(p[p <= _alpha(level)])  # a larger one helps to reject no set
    sizes = len(p) - np.arange(len(small) + 1)
    inflation = np.ones(len(sizes))
    if dependence == "any":
        inflation = np.r_[0, np.cumsum(1 / np.arange(1, len(p) + 1))][sizes]
    local = _simes_of_the_rest(small, len(p)) * inflation[:-1] if len(small) else small
    largest_kept = np.argmax(np.r_[local > _alpha(level), True])
    return Discoveries(labels, p, level, dependence, float((sizes * inflation)[largest_kept]))
