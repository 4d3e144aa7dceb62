"""The t tests of several contrasts taken together, and the estimates and intervals to report."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import optimize

from ..._logic.formulas import Row, opposite
from ..._numerics import Array, Positions
from ..._numerics.exceedance import Exceedance, threshold
from ..._numerics.studentized_range import range_chances, range_level
from ..base import Quantity
from .readings import Observations
from .wald import Contrasts, Wald, t_below

SIZES_SHOWN = 8
USUAL_LEVEL = 0.95  # the one for which small groups' degrees of freedom were chosen
BONFERRONI = "by Bonferroni's bound"


class TTests:
    """The tests that some rows are at most zero or, where they are `two_sided`, zero.

    A two-sided row may be the nearer end of a range, within which nothing counts against it.

    `df` is what the law allows each row among the others. Unless the statistics are multivariate
    t, their normal scores are taken to be jointly normal, with the estimated correlations.
    """

    def __init__(
        self,
        law: Wald,
        rows: Sequence[Row],
        two_sided: Sequence[bool],
        of_range: Sequence[bool] | bool = False,
    ) -> None:
        self.law, self.two_sided, self.sides = law, np.array(two_sided), np.where(two_sided, 2, 1)
        self._contrasts = law.contrasts(rows)
        self.weights, self.values, self.errors, self.own_df, self.loadings = self._contrasts
        self.t = self.values / self.errors
        distance = np.where(of_range, self.t.clip(0), np.abs(self.t))
        self.excess = np.where(self.two_sided, distance, self.t)  # large values reject
        self.common_df = float(law.df) if law.has_one_scale else math.inf
        # Rows that differ only in their constant, units or sign have one number in `_directions`.
        self._signs = np.sign(self.weights[range(len(rows)), (self.weights != 0).argmax(axis=1)])
        rising = self.weights * self._signs[:, None]
        found = np.unique(rising, return_index=True, return_inverse=True, axis=0)
        _, self._distinct, self._directions = found  # the first row of each number, and the numbers
        self.df = self._df_among(np.arange(len(rows)))

    def _df_among(self, rows: Positions) -> Array:
        distinct, place = np.unique(self._directions[rows], return_inverse=True)
        some = Contrasts(*(column[self._distinct[distinct]] for column in self._contrasts))
        return self.law.df_among(some)[place]

    @cached_property
    def stepping_df(self) -> Array:
        """`df` for a test that steps down, where the law may allow less to the rows that are left.

        All pairs overlap, but once the plain differences are gone, those left may share no group.
        A row whose interval shows a difference is never counted as left, so that the two agree.
        """
        left, df = self.p_values(self.df) * len(self.t) >= 1 - USUAL_LEVEL, self.df.copy()
        if left.any() and not left.all():
            df[left] = np.minimum(df[left], self._df_among(np.flatnonzero(left)))
        if (df == self.df).all():
            return df
        return np.where(self.excess > self.critical_values(USUAL_LEVEL), self.df, df)

    def p_values(self, df: Array) -> Array:
        one_tail = t_below(df, -self.excess)
        return np.asarray(one_tail * self.sides)

    @cached_property
    def pairs(self) -> Positions | None:
        """If each row is a difference: its added and its subtracted mean, numbered from 0."""
        if (np.count_nonzero(self.weights, axis=1) != 2).any() or self.weights.sum(axis=1).any():
            return None
        means = np.c_[self.weights.argmax(axis=1), self.weights.argmin(axis=1)]
        return np.unique(means, return_inverse=True)[1].reshape(-1, 2)

    @cached_property
    def group_variances(self) -> Array | None:
        """If the rows are all pairs, and vary as if the means were independent: their variances."""
        if self.pairs is None or not self.two_sided.all():
            return None
        pairs, squares = self.pairs[self._distinct], self.errors[self._distinct] ** 2
        if (count := pairs.max() + 1) < 3 or len(pairs) != math.comb(count, 2):
            return None
        sums = np.bincount(pairs.ravel(), np.repeat(squares, 2))
        own = (sums - squares.sum() / (count - 1)) / (count - 2)
        fits = own.min() > 0 and np.abs(own[pairs].sum(axis=1) / squares - 1).max() < 1e-6
        return np.asarray(own) if fits else None

    @cached_property
    def _joint_law(self) -> tuple[Exceedance, Positions]:
        """The rows are put in one form, so that the draws do not depend on how they were listed."""
        order = np.lexsort([(self._signs < 0) & ~self.two_sided, self.two_sided, self._directions])
        loadings = self.loadings * np.where(self.two_sided, self._signs, 1)[:, None]
        return Exceedance(loadings[order], self.two_sided[order], self.common_df), np.argsort(order)

    def chance(self, members: Positions, p: float) -> float:
        """The chance that some of these rows has a p-value of at most p, if all are zero."""
        joint, place = self._joint_law
        chance = joint.chance(np.sort(place[members]), p)
        if self.group_variances is None:
            return chance
        # Simulation error must not lift it above Tukey's, which is a bound on it.
        tukey = range_chances(np.array([p]), len(self.group_variances), self.common_df)[0, -1]
        return min(chance, float(tukey))

    def bonferroni_critical_values(self, level: float) -> Array:
        """How many standard errors each interval needs, for all to cover with chance `level`."""
        return threshold((1 - level) / len(self.t) / self.sides, self.df)

    def critical_values(self, level: float) -> Array:
        """The same from the joint law, if it can be trusted: Dunnett's, Tukey's or the like."""
        count, alpha = len(self.t), 1 - level
        if count == 1 or not self.law.trusts_correlations:
            return self.bonferroni_critical_values(level)

        def excess(log_p: float) -> float:
            return math.log(self.chance(np.arange(count), math.exp(log_p)) / alpha)

        if self.group_variances is None:
            ends = math.log(alpha / count) - 1e-4, math.log(alpha) + 1e-4
            p = math.exp(optimize.brentq(excess, *ends, xtol=1e-7))
        else:
            p = range_level(len(self.group_variances), self.common_df, alpha)
        return threshold(p / self.sides, self.df)


class TReporting:
    """What `summary` shows of normal estimates. `seen` holds the raw values, if there are any."""

    def __init__(
        self, law: Wald, names: Sequence[str], assumptions: str, seen: Observations | None
    ) -> None:
        self.law, self.test, self.assumptions = law, law.test, assumptions
        if seen and not seen.paired:
            sizes = [f"{name}: {size:,}" for name, size in zip(names, seen.sizes, strict=True)]
            if len(sizes) > SIZES_SHOWN:
                span = " to ".join(f"{n:,}" for n in sorted({seen.sizes.min(), seen.sizes.max()}))
                sizes = [f"{span}, in {len(names):,} groups"]
            self.assumptions += f"; the sizes are {', '.join(sizes)}"

    @property
    def interval_method(self) -> str:
        is_joint = self.law.trusts_correlations
        return "from the estimates' joint distribution" if is_joint else BONFERRONI

    def intervals(
        self,
        quantities: Sequence[Quantity],
        level: float,
        critical_values: Callable[[TTests, float], Array] = TTests.critical_values,
    ) -> Array:
        # A claim is a row that is bounded below, and whether above too. Equal ones count once.
        claims = [
            (max(q.row, opposite(q.row)), True)
            if q.needs_low and q.needs_high
            else (q.row if q.needs_low else opposite(q.row), False)
            for q in quantities
        ]
        place = {claim: i for i, claim in enumerate(dict.fromkeys(claims))}
        tests, own = TTests(self.law, *zip(*place, strict=True)), [place[c] for c in claims]
        # The tests are of rows whose largest coefficient is 1, and perhaps of their opposites.
        units = np.array([float(q.unit * max(map(abs, q.row))) for q in quantities])
        signs = [1 if q.row == row else -1 for q, (row, _) in zip(quantities, claims, strict=True)]
        values, errors = tests.values[own] * units * signs, tests.errors[own] * units
        margins = errors * critical_values(tests, level)[own]
        low = np.where([q.needs_low for q in quantities], values - margins, -np.inf)
        high = np.where([q.needs_high for q in quantities], values + margins, np.inf)
        return np.column_stack([values + 0.0, errors, low, high])  # + 0.0 undoes a -0.0

    def in_words(self, quantity: Quantity) -> str | None:
        return None
