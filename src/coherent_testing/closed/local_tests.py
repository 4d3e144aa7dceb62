"""The ways to test an intersection, each with its shortcut through the closure and its name.

Read `EveryIntersection.adjusted` first: it is closed testing as defined, with no shortcut. To add a
test, subclass that class or `LocalTest`, and list it in `procedure.LOCAL_TESTS`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from .._logic.convex import Piece
from .._logic.formulas import Constraint, Row
from .._logic.intersections import as_pairs, intersections
from .._numerics import Array, Positions
from .._numerics.studentized_range import range_chances
from .._printing import progress
from ..hypotheses import Hypothesis
from ..measures import p_value
from ..models.base import Model, Quantity, reporting_of, sampling_law_of
from ..models.means.t_tests import BONFERRONI, TReporting, TTests
from ..models.means.wald import Wald
from . import partitions
from .families import close, step_down


def _t_rows(hypothesis: Hypothesis, law: Wald) -> list[tuple[Row, bool, bool] | None]:
    """Each convex part as (row, is two-sided, is a range), or None if it is not of one quantity."""
    if isinstance(only := hypothesis.formula, Constraint) and any(only.row[:-1]):
        return [(only.row, only.relation == "=", False)]

    def nearer_end(part: Piece) -> tuple[Row, bool, bool]:
        row = min(part.equations + part.inequalities, key=law.below_zero)
        return row, not part.is_one_sided, len(part.inequalities) == 2

    return [nearer_end(part) if part.rank == 1 else None for part in hypothesis.pieces]


class LocalTest(ABC):
    """A way to test the intersections of a family of hypotheses about a model.

    For normal estimates, `t_tests` holds one for each convex part of a member that is about one
    quantity, and `owners` says whose it is. `sole_test` is the position there of each member's t
    test if that is all there is to the member, and otherwise -1. Other models have no `t_tests`.
    """

    heading = "Test"  # what a table calls each member's own test
    has_bonferroni_intervals = False  # if not, they come from the estimates' joint law

    def __init__(self, model: Model, family: Sequence[Hypothesis]) -> None:
        self.model, self.family = model, family
        self.t_tests: TTests | None = None
        self.owners, self.sole_test = np.zeros(0, int), np.full(len(family), -1)
        if not isinstance(law := getattr(model, "sampling_law", None), Wald):
            return
        parts = [_t_rows(h, law) for h in family]
        if found := [(owner, *part) for owner, own in enumerate(parts) for part in own if part]:
            owners, rows, two_sided, of_range = zip(*found, strict=True)
            self.t_tests, self.owners = TTests(law, rows, two_sided, of_range), np.array(owners)
            self.sole_test[self.owners] = range(len(owners))
            self.sole_test[[len(own) != 1 for own in parts]] = -1

    @property
    def assumptions(self) -> str:
        """Words to follow "Assumes"."""
        return reporting_of(self.model).assumptions

    @property
    @abstractmethod
    def method(self) -> str:
        """Words to follow "Adjusted by"."""

    @abstractmethod
    def adjusted(self) -> Array:
        """For each member, the largest p-value of an intersection in it, or a bound on that."""

    def critical_values(self, tests: TTests, level: float) -> Array:
        """How many standard errors each row's interval needs, for all to cover at once."""
        if self.has_bonferroni_intervals:
            return tests.bonferroni_critical_values(level)
        return tests.critical_values(level)

    @property
    def interval_method(self) -> str:
        """Words to follow "The intervals are simultaneous,"."""
        if self.has_bonferroni_intervals and self.t_tests:
            return BONFERRONI
        return reporting_of(self.model).interval_method

    def intervals(self, quantities: Sequence[Quantity], level: float) -> Array:
        report = reporting_of(self.model)
        if isinstance(report, TReporting):
            return report.intervals(quantities, level, self.critical_values)
        return report.intervals(quantities, level)

    @cached_property
    def p_values(self) -> Array:
        """Each member's own `p_value`. Those of plain t tests are found all at once."""
        sampling_law_of(self.model)  # refuses a model that has none
        plain = self.t_tests.p_values(self.t_tests.own_df) if self.t_tests else np.zeros(0)
        members = list(zip(self.family, self.sole_test, strict=True))
        in_turn = progress(members, "Testing hypotheses")
        return np.array([plain[k] if k >= 0 else p_value(self.model, h) for h, k in in_turn])

    @cached_property
    def safe_p_values(self) -> Array:
        """The same at the degrees of freedom that are safe among so many. Combine these."""
        p = self.p_values.copy()
        if tests := self.t_tests:
            is_reduced = tests.stepping_df < tests.own_df
            np.maximum.at(p, self.owners[is_reduced], tests.p_values(tests.stepping_df)[is_reduced])
        return p


class Bonferroni(LocalTest):
    """The smallest p-value among the members that an intersection implies, times their number."""

    simes = False
    has_bonferroni_intervals = True

    @property
    def method(self) -> str:
        return "closed Bonferroni tests (Holm's method, with Shaffer's logical constraints)"

    def adjusted(self) -> Array:
        of_pairs = self.of_pairs if self.t_tests else None
        return close(self.family, self.safe_p_values, simes=self.simes, of_pairs=of_pairs)

    def of_pairs(self, members: Positions) -> Array:
        return partitions.shaffer(self.safe_p_values[members], *self.pairs_and_means(members))

    def pairs_and_means(self, members: Positions) -> tuple[Positions, Array]:
        """The two groups of each of all pairs, and the groups' means up to a shift and a factor."""
        assert self.t_tests and self.t_tests.pairs is not None
        own = self.sole_test[members]
        pairs, leads = self.t_tests.pairs[own], np.outer(self.t_tests.values[own], [1, -1])
        return pairs, np.bincount(pairs.ravel(), leads.ravel()).astype(float)  # summed by group


class Simes(Bonferroni):
    """The least of the p-values, each times their number over its rank."""

    simes = True

    @property
    def method(self) -> str:
        return "closed Simes tests (Hommel's method), for independent or positively dependent tests"


class SmallestP(Bonferroni):
    """The joint law of the members that are single t tests, and Bonferroni's bound for the rest."""

    has_bonferroni_intervals = False

    @cached_property
    def correlated(self) -> TTests | None:
        return self.t_tests if self.t_tests and self.t_tests.law.trusts_correlations else None

    @property
    def method(self) -> str:
        if not self.correlated:
            return super().method
        pairs, name = self.correlated.pairs, "Westfall's method"
        if self.correlated.group_variances is not None:  # all pairs
            name += ", which steps Tukey's down"
        elif pairs is not None and np.bincount(pairs.ravel()).max() == len(pairs) == pairs.max():
            name = "Dunnett's step-down method"  # one group is in every pair, and meets all others
        return f"closed max-t tests ({name})"

    def adjusted(self) -> Array:
        if not self.correlated:
            return super().adjusted()
        chance = partial(self.chance, self.correlated)
        return close(self.family, self.safe_p_values, chance=chance, of_pairs=self.of_pairs)

    def chance(self, tests: TTests, members: Positions, p: float) -> float:
        own = self.sole_test[members]
        return min(tests.chance(own[own >= 0], p) + int((own < 0).sum()) * p, 1.0)

    def of_pairs(self, members: Positions) -> Array:
        if not (tests := self.correlated):
            return super().of_pairs(members)
        p, (pairs, means) = self.safe_p_values[members], self.pairs_and_means(members)
        if tests.group_variances is not None:  # the means are as if independent
            chances = partial(range_chances, most=len(means), df=tests.common_df)
            return partitions.westfall(p, pairs, means, chances)
        # The studentized range does not apply, so use the correlations and the logic in turn.
        left = np.arange(len(p), 0.0, -1)
        stepped = step_down(p, left, lambda some, least: self.chance(tests, members[some], least))
        return np.asarray(np.minimum(stepped, super().of_pairs(members)))


class EveryIntersection(LocalTest):
    """Any test at all, of each intersection in turn."""

    @abstractmethod
    def local_p_value(self, intersection: Hypothesis) -> float:
        """``member >= intersection`` tells which members of the family it implies."""

    def adjusted(self) -> Array:
        adjusted = np.zeros(len(self.family))
        # The narrowest go first, so that one too intricate to test is refused at once.
        narrowest_first = sorted(intersections(self.family), key=lambda found: -len(found[1]))
        for joint, members in progress(narrowest_first, "Testing intersections"):
            if not joint.space.is_free and joint.is_empty:  # flats met out of bounds
                continue
            adjusted[members] = np.maximum(adjusted[members], self.local_p_value(joint))
        return adjusted


class Supplied(EveryIntersection):
    """The user's own function, for which the model may be just a space."""

    def __init__(
        self, model: Model, family: Sequence[Hypothesis], local: Callable[[Any, Hypothesis], float]
    ) -> None:
        super().__init__(model, family)
        self.local = local

    @property
    def method(self) -> str:
        return "closed testing, with your own local test"

    def local_p_value(self, intersection: Hypothesis) -> float:
        p = self.local(self.model, intersection)
        if isinstance(p, bool) or not isinstance(p, Real) or not 0 <= float(p) <= 1:
            raise ValueError(f"local returned {p!r} for '{intersection}', which is not a p-value.")
        return p


class Joint(EveryIntersection):
    """The intersection's own `p_value`. The F tests of all pairs need not be listed."""

    @property
    def method(self) -> str:
        is_f = self.t_tests and math.isfinite(self.t_tests.common_df)
        return "closed F tests" if is_f else "closed testing, with each intersection's joint test"

    def local_p_value(self, intersection: Hypothesis) -> float:
        return p_value(self.model, intersection)

    def adjusted(self) -> Array:
        tests = self.t_tests
        if not tests or not tests.law.has_one_scale or as_pairs(self.family) is None:
            return super().adjusted()
        if tests.pairs is None or tests.group_variances is None:  # the means are correlated
            return super().adjusted()
        squares = partitions.least_squares(tests.pairs, tests.values, 1 / tests.group_variances)
        ranks, df = np.arange(squares.shape[1], 0, -1), tests.common_df
        if math.isinf(df):
            local = special.chdtrc(ranks, squares)
        else:
            local = special.fdtrc(ranks, df, squares / ranks)
        return np.asarray(np.maximum(local.max(axis=1), self.p_values))
