"""Counts in categories: the model, the test that each hypothesis gets, and its report."""

import math
import re
import textwrap
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from ..._inputs import DEFAULT_SEED, Seed, label
from ..._labels import against_control, all_pairs
from ..._logic.convex import Piece, nearest
from ..._logic.formulas import Row, conjuncts, opposite, support
from ..._logic.names import quote
from ..._numerics import Array
from ...hypotheses import Hypothesis, HypothesisLike, Space
from ..base import Model, NamedTest, Quantity
from ..deviance import Tails, checked_tails
from ..simulation import DEFAULT_DRAWS, UNRESOLVED, Simulation
from .best_fit import Block, Table
from .binomial_boschloo_fisher import Binomial, Fisher, boschloo
from .dirichlet import Dirichlet, beta
from .reading_counts import EVENT, Tally, read_counts, read_events, read_prior

TOLERANCE = 1.2  # a tail stands unless a cautious one is more than this many times as large
ROUNDED, HALF_A_PERCENT = re.compile(r"\.\d\d|\d *%"), 0.005
METHODS = {
    "small-sample": "small-sample tails (exact tests, a bootstrap or a corrected likelihood ratio)",
    "chi-square": "chi-square tails (the large-sample likelihood ratio, or a binomial test)",
}


class Multinomial(Model):
    """Multinomial counts, with an independent Dirichlet prior for each group.

    With one group, the parameters are the categories' shares. With several they are
    ``group.category``, and ``case = control`` compares two groups cell by cell. Print the model to
    see what was read. For events out of trials, use `from_events`.

    Parameters
    ----------
    counts
        For one group: a list, a dict, or a Series labelled in words or made by ``value_counts``.
        For several: a list or dict of those, a groupby of the category column, or a
        ``pd.crosstab`` without margins. Lists get the names p1, p2, ... and g1, g2, ... Any other
        pandas, polars or Arrow table, or a dict of lists, needs `categories` or `count`.
    categories
        The columns that hold counts, in a table with a row a group. Its index names the groups, or
        else its one other column. For lists of counts, the names of their entries.
    count
        The column of counts, in a table with a row a cell. The last of the other columns holds
        the category, unless `categories` names another. The rest name the group.
    prior
        The Dirichlet parameters: one number for every cell, or a table like `counts`. The
        default is uniform.
    tails
        By default, tests hold their level however few the counts are; `p_value` and `s_value` say
        how. ``"chi-square"`` gives the large-sample tails of the deviance that papers often quote.
    draws, rng
        The number of posterior draws (100,000), and the seed (0) of all that is simulated.

    Examples
    --------
    >>> poll = Multinomial({"a": 784, "b": 711, "c": 5})
    >>> poll.hypothesis("a > 1/2") <= poll.hypothesis("b < 1/2")
    True
    >>> table = pd.DataFrame({"arm": ["drug", "placebo"], "died": [30, 45], "lived": [70, 55]})
    >>> Multinomial(table, categories=["died", "lived"]).space.names
    ('drug.died', 'drug.lived', 'placebo.died', 'placebo.lived')
    """

    def __init__(
        self,
        counts: Any,
        *,
        categories: Any = None,
        count: Any = None,
        prior: Any = 1,
        tails: Tails = "small-sample",
        draws: int = DEFAULT_DRAWS,
        rng: Seed = DEFAULT_SEED,
    ) -> None:
        tally = counts if isinstance(counts, Tally) else read_counts(counts, categories, count)
        self._tally, self.counts = tally, np.array(list(tally.counts.values()))
        self.space = _shares(tuple(tally.counts), tuple(tally.names))
        self.concentration = prior = read_prior(prior, tally, categories, count)
        self.tails, simulation = checked_tails(tails), Simulation(draws, rng)
        group = np.repeat(np.arange(len(tally.rows)), [len(row) for row in tally.rows.values()])
        self._table = self.likelihood = table = Table(self.counts, group)

        is_coin, is_plain = len(self.counts) == 2, tails == "chi-square"
        law = TwoCategories if is_coin and not is_plain else CountTests
        self.sampling_law = tests = law(table, simulation, is_plain)
        self.reporting = CountReport(self.space, tally, tests)

        # The likelihood is the product of share ** count, so a Dirichlet prior stays Dirichlet.
        if is_coin:
            self.posterior, self.density, self.evidence = beta(self.space, self.counts, prior)
        else:
            dirichlet = Dirichlet(self.space, table, prior, simulation)
            self.posterior, self.density, self.evidence = dirichlet.posterior, dirichlet, dirichlet

    @classmethod
    def from_events(cls, events: Any, trials: Any, **options: Any) -> "Multinomial":
        """Independent groups, in each of which an event happened in some of the trials.

        A group's name stands for its risk, the chance of the event, so `summary` estimates
        ``drug = placebo`` as the drug's risk minus the placebo's. The rest is ``drug.none``.

        Parameters
        ----------
        events, trials
            Dicts or Series, matched by their labels, or lists. `trials` may be one number.
        **options
            As for `Multinomial`. `prior` may also be the pair (a, b) of a beta distribution.

        Examples
        --------
        >>> from coherent_testing import p_value
        >>> trial = Multinomial.from_events({"drug": 30, "placebo": 45}, 100)
        >>> round(p_value(trial, "drug = placebo"), 2)
        0.03
        """
        return cls(read_events(events, trials), **options)

    def hypothesis(self, statement: HypothesisLike) -> Hypothesis:
        found = super().hypothesis(statement)
        _refuse_rounded_shares(found)
        return found

    def pairs(self) -> list[str]:
        """The hypotheses that two groups are alike, or with one group that two shares are equal.

        >>> Multinomial([[1, 9], [4, 6], [8, 2]]).pairs()
        ['g1 = g2', 'g1 = g3', 'g2 = g3']
        """
        return all_pairs([self._compared(None)])

    def versus(
        self,
        control: Any,
        alternative: Literal["two-sided", "greater", "less"] = "two-sided",
        category: Any = None,
    ) -> list[str]:
        """As `Estimates.versus`, for whole groups or for their shares of one `category`.

        >>> Multinomial([[1, 9], [4, 6], [8, 2]]).versus("g1", "greater", "p1")
        ['g2.p1 <= g1.p1', 'g3.p1 <= g1.p1']
        """
        are_whole_groups = category is None and bool(self.space.groups)
        if alternative in ("greater", "less") and are_whole_groups:
            raise ValueError(f"category must say which share you hope to show {alternative}.")
        return against_control([self._compared(category)], control, alternative)

    def _compared(self, category: Any) -> dict[str, str]:
        groups = self.space.groups
        if category is None:
            return {name: name for name in self._tally.rows.get("", self._tally.rows)}
        if not groups or any(label(category) not in cells for cells in groups.values()):
            raise ValueError(f"category: {category!r} is not one that several groups all have.")
        return {group: cells[label(category)] for group, cells in groups.items()}

    def to_frame(self) -> pd.DataFrame:
        """The counts, their shares of their groups, and the prior."""
        share = self.counts / self._table.totals
        columns = {"count": self.counts.astype(int), "share": share, "prior": self.concentration}
        return pd.DataFrame(columns, index=list(self.space.names))

    def __repr__(self) -> str:
        return f"Multinomial, with {METHODS[self.tails]}\n{self._tally}"


@lru_cache(maxsize=16)  # simulations make thousands of tables of one shape
def _shares(cells: tuple[tuple[str, str], ...], names: tuple[str, ...]) -> Space:
    """Shares that are not negative and sum to 1 in each group. A lone group may have no name."""
    groups: dict[str, dict[str, str]] = {}
    for (group, category), name in zip(cells, names, strict=True):
        groups.setdefault(group, {})[category] = name
    sums = [" + ".join(map(quote, row.values())) + " = 1" for row in groups.values()]
    where = ", ".join(sums + [f"{quote(name)} >= 0" for name in names])
    return Space(names, where=where, groups={name: row for name, row in groups.items() if name})


def _refuse_rounded_shares(hypothesis: Hypothesis) -> None:
    """Taken exactly, ``a = b = c = 0.33`` is impossible, and any data would reject it."""
    equations = conjuncts(hypothesis.formula) if ROUNDED.search(hypothesis.text) else None
    if not equations or len(equations) < 2 or any(c.relation != "=" for c in equations):
        return
    rows, totals = [c.row for c in equations], hypothesis.space.flat
    if totals.cut(rows) is not None:
        return
    system = np.array([*rows, *totals.rows], dtype=float)
    system /= np.abs(system).max(axis=1, keepdims=True)
    closest = np.linalg.lstsq(system[:, :-1], -system[:, -1])[0]
    if np.abs(system @ [*closest, 1]).max() <= HALF_A_PERCENT:
        raise ValueError(
            f"The hypothesis {str(hypothesis)!r} is impossible by a hair, as when rounded shares "
            "do not sum to 1. Write fractions, such as 1/3, or leave one share out."
        )


class CountTests:
    """Which test a hypothesis gets. Each method tries its tests in order, the most exact first.

    If `is_plain`, there are only the binomial test and the uncorrected likelihood ratio.
    """

    def __init__(self, table: Table, simulation: Simulation, is_plain: bool) -> None:
        self.table, self.simulation, self.is_plain = table, simulation, is_plain

    def test(self, piece: Piece) -> NamedTest:
        if piece.rank > 1:
            return self._of_several_quantities(piece)
        if piece.equations:
            return self._of_one_quantity(piece.equations[0], two_sided=True)
        if piece.is_one_sided:
            return self._of_one_quantity(piece.inequalities[0], two_sided=False)
        return self._of_a_range(piece)

    def _of_one_quantity(self, row: Row, *, two_sided: bool) -> NamedTest:
        contrast, sides = self.table.contrast(row), 2 if two_sided else 1
        if binomial := Binomial.of(contrast):
            p = binomial.two_sided() if two_sided else binomial.upper_tail()
            return NamedTest("the exact binomial test", p)
        if not self.is_plain and (exact := boschloo(contrast, two_sided=two_sided)):
            return exact
        if two_sided and contrast.excess <= 0:
            contrast = contrast.reversed()
        plain = sides * contrast.normal_tail()
        cautious = plain if self.is_plain else sides * contrast.cautious_tail()
        approximate = _likelihood_ratio(plain, cautious, contrast.on_edge.deviance, 1)
        # No bootstrap for large counts, a margin or a ratio, or data that lie in the hypothesis.
        if approximate.p_value <= plain or contrast.is_of_two_shares or contrast.excess <= 0:
            return approximate
        name = "a parametric bootstrap of the contrast's t statistic"
        return self._simulated(name, partial(contrast.bootstrap_tails, sides=sides), approximate)

    def _of_a_range(self, piece: Piece) -> NamedTest:
        """Twice the smaller p-value of its two ends."""
        ends = piece.inequalities
        if self.is_plain and not all(Binomial.of(self.table.contrast(row)) for row in ends):
            return self._of_several_quantities(piece)
        tests = [self._of_one_quantity(row, two_sided=False) for row in ends]
        least = min(tests, key=lambda test: test.p_value)
        return least._replace(name=f"{least.name}, doubled", p_value=min(2 * least.p_value, 1.0))

    def _of_several_quantities(self, piece: Piece) -> NamedTest:
        has_no_exact_test = self.is_plain or piece.inequalities
        if not has_no_exact_test and (blocks := self.table.blocks(piece.flat)):
            return self._of_blocks(blocks)
        pools = self.table.pooled(piece.equations + piece.inequalities)
        counts = np.array([count for pool in pools if len(pool) > 1 for count in pool.values()])
        return self._of_deviance(self.table.piece_deviance(piece), piece.rank, counts)

    def _of_blocks(self, blocks: list[Block]) -> NamedTest:
        """Stated shares and equal groups, given their margins."""
        fisher = Fisher(blocks)
        if tails := fisher.listed():
            return NamedTest(f"{fisher.name} (mid-p)", _guarded(*tails))
        deviance = sum(block.deviance() for block in blocks)
        counts = np.concatenate([block.counts.ravel() for block in blocks])
        approximate = self._of_deviance(deviance, sum(block.freedom for block in blocks), counts)
        if not fisher.is_worth_simulating:
            return approximate
        return self._simulated(f"{fisher.name} (mid-p, simulated)", fisher.simulated, approximate)

    def _of_deviance(self, deviance: float, freedom: int, counts: Array) -> NamedTest:
        """The chi-square tail, with an allowance of degrees of freedom for small counts.

        A cell that expects m adds about 1 / (6 m) to the mean of the deviance, and up to 0.39 when
        m is small: the sum covers that. The last term covers the coarse steps of the smallest
        count. Its size was chosen by enumeration. Given the counts, neither depends on the
        hypothesis, so s-values stay coherent.
        """
        allowance = np.sum(1 / (6 * counts[counts > 0] - 3.5)) + 1.6 / (1 + counts.min())
        plain, cautious = special.chdtrc([freedom, freedom + allowance], deviance)
        return _likelihood_ratio(plain, plain if self.is_plain else cautious, deviance, freedom)

    def _simulated(
        self, name: str, tails: Callable[[int], tuple[float, float]], approximate: NamedTest
    ) -> NamedTest:
        """A simulated test, unless its p-value is too small for the simulation to show."""
        if approximate.p_value < UNRESOLVED / 10:
            return approximate
        p = _guarded(*tails(self.simulation.seed))
        return approximate if approximate.p_value < p < UNRESOLVED else NamedTest(name, p)

    def all_sided(self, piece: Piece) -> float:
        return self.test(piece).p_value

    one_sided = all_sided

    def least_discrepancy(self, hypothesis: Hypothesis) -> float:
        return self.table.least_deviance(hypothesis)

    def tail(self, discrepancy: float) -> float:
        return self._of_deviance(discrepancy, self.table.dimension, self.table.counts).p_value


class TwoCategories(CountTests):
    """For s-values, the region of the exact binomial test, with its gaps filled.

    Discrepancies are -log p.
    """

    def least_discrepancy(self, hypothesis: Hypothesis) -> float:
        rarer = int(self.table.counts.argmin())  # its share has the finer floats
        x, n = int(self.table.counts[rarer]), int(self.table.totals[0])
        shares = [Fraction(nearest(piece, x / n, rarer)) for piece in hypothesis.raw_pieces]
        best = max((Binomial(x, n - x, p).two_sided_or_further() for p in shares), default=0.0)
        return -math.log(best) if best else math.inf

    def tail(self, discrepancy: float) -> float:
        return min(math.exp(-discrepancy), 1.0)


def _guarded(plain: float, cautious: float) -> float:
    """If the cautious tail has size alpha, this has size at most TOLERANCE * alpha."""
    return float(max(min(plain, 1), min(cautious, 1) / TOLERANCE))


def _likelihood_ratio(plain: float, cautious: float, deviance: float, freedom: int) -> NamedTest:
    p = _guarded(plain, cautious)
    corrected = ", corrected for small counts" if p > plain else ""
    return NamedTest(f"the likelihood-ratio (G) test{corrected}", p, deviance, freedom)


class CountReport:
    """What `summary` shows of counts."""

    interval_method = "built on exact binomial limits"

    def __init__(self, space: Space, tally: Tally, tests: CountTests) -> None:
        self.flat, self.tally, self.table, self.test = space.flat, tally, tests.table, tests.test

    @property
    def assumptions(self) -> str:
        sizes = [f"{sum(row.values()):,.0f} in {group}" for group, row in self.tally.rows.items()]
        if len(sizes) == 1:
            return f"{self.table.counts.sum():,.0f} independent observations"
        listed = textwrap.shorten(", ".join(sizes), 150, placeholder=" ...")
        return f"independent observations, with fixed group totals ({listed})"

    def intervals(self, quantities: Sequence[Quantity], level: float) -> Array:
        """Each is at Bonferroni's level, for which quantities that say the same count once."""
        claims = {frozenset(self._bounded_rows(quantity)) for quantity in quantities}
        return np.array([self._interval(q, (1 - level) / len(claims)) for q in quantities])

    def _bounded_rows(self, quantity: Quantity) -> list[Row]:
        row = self.flat.direction(quantity.row)
        if quantity.needs_low and quantity.needs_high:
            return [row, opposite(row)]
        return [row if quantity.needs_low else opposite(row)]

    def _interval(self, quantity: Quantity, alpha: float) -> list[float]:
        contrast = self.table.contrast((*quantity.row[:-1], 0))
        tail = alpha / 2 if quantity.needs_low and quantity.needs_high else alpha
        low = -contrast.reversed().upper_limit(tail) if quantity.needs_low else -contrast.limit
        high = contrast.upper_limit(tail) if quantity.needs_high else contrast.most_excess
        error = math.sqrt(sum(group.variance for group in contrast.groups))
        unit = quantity.unit * contrast.scale
        return [float(unit * value) + 0.0 for value in (contrast.excess, error, low, high)]

    def in_words(self, quantity: Quantity) -> str | None:
        """A difference between two groups in one category."""
        cells = list(self.tally.counts)
        terms = sorted((quantity.row[i] * quantity.unit, *cells[i]) for i in support(quantity.row))
        match terms:
            case [(-1, second, category), (1, first, same)] if category == same:
                is_risk = self.tally.is_of_events and category == EVENT
                what = "the event's risk" if is_risk else f"the share of '{category}'"
                return f"{what} in {first} minus that in {second}"
        return None
