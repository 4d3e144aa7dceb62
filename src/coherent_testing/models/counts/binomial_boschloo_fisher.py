"""Exact tests: binomial for one share, Boschloo's for two, and Fisher's for whole tables."""

import bisect
import math
from fractions import Fraction
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special, stats

from ..._numerics import TIE, Array
from ..base import NamedTest
from ..deviance import surprise
from ..simulation import BATCH, monte_carlo
from .best_fit import Block
from .scored_contrasts import Contrast

Counts = NDArray[np.int64]

MAX_TABLES = 200_000  # that Boschloo's test lists
REACH = 4.5  # standard errors, within which it seeks the common share
MAX_LISTED = 300_000  # tables times cells that Fisher's test lists
AMPLE_MEAN = 10  # a table that expects this many in every cell needs no simulation
MAX_DRAWN_TOTAL = 10**9  # SciPy's random tables fail not far above this


class Binomial(NamedTuple):
    """The claim that the chance of success is at most `chance`."""

    successes: float
    failures: float
    chance: Fraction

    @classmethod
    def of(cls, contrast: Contrast) -> "Binomial | None":
        """The contrast, if it compares a sum of cells with a number or another sum in its group."""
        if len(contrast.groups) != 1 or not 0 < contrast.limit < 1:
            return None
        ((scores, counts),) = contrast.groups
        says_nothing_else = set(scores) <= {0, contrast.limit, 1}
        return cls(counts[-1], counts[0], contrast.limit) if says_nothing_else else None

    def mirrored(self) -> "Binomial":
        return Binomial(self.failures, self.successes, 1 - self.chance)

    def upper_tail(self) -> float:
        return beta_cdf(self.successes, self.failures + 1, self.chance) if self.successes else 1.0

    def two_sided(self) -> float:
        x, y, chance = self.mirrored() if self.chance > 0.5 else self
        return float(stats.binomtest(int(x), int(x + y), float(chance)).pvalue) if x + y else 1.0

    def two_sided_or_further(self) -> float:
        """The largest two-sided p-value of this chance and of those further from the data.

        Outcomes no likelier than the observed one are counted, as in `two_sided`. Going outward,
        that p-value can rise only until the next outcome of the far tail drops out.
        """
        x, n, p = int(self.successes), int(self.successes + self.failures), self.chance
        if x < n * p:
            return self.mirrored().two_sided_or_further()
        if not 0 < p < 1:
            return float(x == n * p)
        means = n * float(p), n * float(1 - p)

        def rarer_by(y: int) -> float:
            other, observed = surprise(np.array([[y, n - y], [x, n - x]]), means)
            return float(np.sum(other - observed))

        mode = min(math.floor((n + 1) * p), x)
        # The last outcome of the far tail, which holds those no likelier than x.
        far = bisect.bisect(range(mode + 1), False, key=lambda y: rarer_by(y) < -TIE) - 1
        if far < 0:
            return self.upper_tail()
        if far >= x - 1:
            return 1.0
        odds = p / (1 - p) * Fraction(math.exp(-rarer_by(far) / (x - far)))  # where it drops out
        return max(
            beta_cdf(x, n - x + 1, chance) + beta_cdf(n - far, far + 1, 1 - chance)
            for chance in (p, odds / (1 + odds))
        )


def beta_cdf(a: float, b: float, x: Fraction) -> float:
    if x > 0.5:  # a float near 1 has lost its digits
        return float(special.betaincc(b, a, float(1 - x)))
    return float(special.betainc(a, b, float(x)))


def boschloo(contrast: Contrast, *, two_sided: bool) -> NamedTest | None:
    """The largest chance, at a plausible common share, of a Fisher p-value as small as this one.

    It is never above Fisher's. With too many tables to list, it is Fisher's own if a cell's count
    has few likely values. Otherwise it is None, as it is unless two groups' shares are compared.
    """
    if contrast.limit != 1 or [g.scores[1:] for g in contrast.groups] != [(Fraction(1),)] * 2:
        return None
    # The first row is claimed to have the smaller share in the first column.
    table = np.array([contrast.groups[0].counts[::-1], contrast.groups[1].counts])
    name, sign = "Boschloo's exact test", 1  # -1 while flips have reversed that claim
    for axis in (0, 1):  # put the smaller group and the rarer outcome first
        if np.diff(table.sum(axis=1 - axis))[0] < 0:
            table, sign = np.flip(table, axis), -sign
    sizes, successes, trials = table.sum(axis=1), table[:, 0].sum(), table.sum()
    if not successes:
        return NamedTest(name, 1.0)
    share = successes / trials
    angle, error = math.asin(math.sqrt(share)), 0.5 / math.sqrt(trials)  # on the arcsine scale

    def shares(reach: float, count: int) -> Array:
        ends = np.clip([angle - reach * error, angle + reach * error], 1e-9, np.pi / 2 - 1e-7)
        return np.asarray(np.sin(np.linspace(ends[0], ends[1], count)) ** 2)

    low, high = np.round(trials * shares(2 * REACH, 2))
    if (high - low + 1) * (min(sizes[0], high) + 1) > MAX_TABLES:
        if sizes.prod() / trials * share * (1 - share) > 64:  # the variance of a cell's count
            return None
        name, low, high = "Fisher's exact test", successes, successes

    # A row for each total of successes, and a column for each number of them in the first group.
    totals, first = np.arange(low, high + 1), np.arange(min(sizes[0], high) + 1)
    column, row = (stats.binom.pmf(rest, sizes[1], share) for rest in (totals, low - first))
    joint = stats.binom.pmf(first, sizes[0], share) * linalg.toeplitz(column, row)
    chances = joint / joint.sum(axis=1, keepdims=True)
    observed, x = chances[int(successes - low)], int(table[0, 0])
    if two_sided:
        fisher, ranked = observed[observed <= observed[x] * (1 + TIE)].sum(), np.sort(chances)
    else:
        fisher, ranked = observed[x::sign].sum(), chances[:, ::-sign]
    # Given each total, the chance of a Fisher p-value this small. Then average over the totals.
    tails = ranked.cumsum(axis=1)
    attained = tails <= fisher * (1 + TIE)
    if two_sided:  # equally likely tables count together or not at all
        attained[:, :-1] &= ranked[:, 1:] > ranked[:, :-1] * (1 + TIE)
    sizes_given_total = (tails * attained).max(axis=1)
    shifts = special.logit(shares(REACH, 91)) - special.logit(share)
    log_weights = np.log(joint.sum(axis=1)) + np.outer(shifts, totals - successes)
    weights = special.softmax(log_weights, axis=1)  # of each total, with a row for each share
    return NamedTest(name, min(float((weights @ sizes_given_total).max()), 1.0))


class Margins(NamedTuple):
    """What is fixed in a block. Its one row has the `stated` chances, or its `columns` are too."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]
    stated: tuple[Fraction, ...]

    @property
    def means(self) -> Array:
        shares = np.array(self.stated or self.columns, dtype=float)
        return np.outer(self.rows, shares / shares.sum()).ravel()

    def surprises(self, tables: Counts) -> Array:
        """Minus the log probability of each flattened table, up to a constant."""
        total = np.zeros(len(tables))
        for counts, mean in zip(tables.T, self.means, strict=True):
            values = np.arange(counts.min(), counts.max() + 1)
            total += surprise(values.astype(float), mean)[counts - values[0]]
        return total

    def listed(self) -> Counts | None:
        """Every table with these margins, or None if there are too many."""
        room = np.array([self.columns or self.rows * len(self.stated)])
        tables, width = np.zeros((1, 0), dtype=int), room.shape[1]
        for total in self.rows:
            left = np.full(len(tables), total)
            for j in range(width):
                least = np.maximum(left - room[:, j + 1 :].sum(axis=1), 0)
                options = np.minimum(left, room[:, j]) - least + 1
                if options.sum() * len(self.rows) * width > MAX_LISTED:
                    return None
                source = np.repeat(np.arange(len(tables)), options)
                counts = np.arange(len(source)) + (least + options - options.cumsum())[source]
                tables = np.column_stack([tables[source], counts])
                room, left = room[source], left[source] - counts
                room[:, j] -= counts
        return tables

    def drawn(self, count: int, rng: np.random.Generator) -> Counts:
        if self.stated:
            return rng.multinomial(self.rows[0], np.array(self.stated, dtype=float), count)
        tables = stats.random_table(self.rows, self.columns).rvs(count, random_state=rng)
        return np.asarray(tables.reshape(count, -1))


class Fisher:
    """Fisher's test of independent blocks: given their margins, the chance of counts no likelier.

    Each tail is a pair. The first counts tables as likely as the data by half (the mid-p value),
    and the second counts them in full.
    """

    def __init__(self, blocks: list[Block]) -> None:
        arranged = sorted(_arranged(block) for block in blocks)
        self.margins = tuple(margins for margins, _ in arranged)
        self.observed = sum(m.surprises(np.array([cells]))[0] for m, cells in arranged)
        is_stated = all(block.stated for block in blocks)
        self.name = "the exact multinomial test" if is_stated else "Fisher's exact test"

    def listed(self) -> tuple[float, float] | None:
        """The exact tails, if the tables can be listed."""
        if (surprises := _listed(self.margins)) is None:
            return None
        return self._tails(surprises, special.softmax(-surprises))

    @property
    def is_worth_simulating(self) -> bool:
        is_sparse = any(margins.means.min() < AMPLE_MEAN for margins in self.margins)
        return is_sparse and all(sum(m.columns) < MAX_DRAWN_TOTAL for m in self.margins)

    def simulated(self, seed: int) -> tuple[float, float]:
        """The tails among random tables."""
        surprises = monte_carlo(partial(_drawn, self.margins, seed), self.observed)
        return self._tails(surprises, np.full(len(surprises), 1 / len(surprises)))

    def _tails(self, surprises: Array, chances: Array) -> tuple[float, float]:
        reached = surprises >= self.observed - TIE
        if reached.all():
            return 1.0, 1.0
        whole, beyond = chances[reached].sum(), chances[surprises > self.observed + TIE].sum()
        return float(whole + beyond) / 2, min(float(whole), 1.0)


def _arranged(block: Block) -> tuple[Margins, list[int]]:
    """In rising order of margins, so that the order of the cells cannot matter."""
    counts = block.counts.astype(int)
    if block.stated:
        chances, cells = zip(*sorted(zip(block.stated, counts[0], strict=True)), strict=True)
        return Margins((int(counts.sum()),), (), chances), list(cells)
    counts = counts[np.ix_(counts.sum(axis=1).argsort(), counts.sum(axis=0).argsort())]
    rows, columns = (tuple(counts.sum(axis=axis).tolist()) for axis in (1, 0))
    return Margins(rows, columns, ()), counts.ravel().tolist()


@lru_cache(maxsize=64)
def _listed(blocks: tuple[Margins, ...]) -> Array | None:
    total = np.zeros(1)
    for margins in blocks:
        tables = margins.listed()
        if tables is None or len(total) * len(tables) > MAX_LISTED:
            return None
        total = np.add.outer(total, margins.surprises(tables)).ravel()
    return total


@lru_cache(maxsize=256)
def _drawn(blocks: tuple[Margins, ...], seed: int, batch: int) -> Array:
    rng = np.random.default_rng([seed, batch])
    return np.asarray(sum(margins.surprises(margins.drawn(BATCH, rng)) for margins in blocks))
