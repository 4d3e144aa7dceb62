"""What a model can offer, and how a measure asks for it.

A model offers only what it has. Each `..._of` function hands over one part, or says why the model
has none, so that no measure needs to know which kind of model it was given.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol, TypeVar

from .._logic.convex import Piece
from .._logic.formulas import Row
from .._numerics import Array
from ..errors import NotOffered
from ..hypotheses import Hypothesis, HypothesisLike, Space


class Bounded(NamedTuple):
    """A number, and the range in which simulation error leaves it. An exact one has no range."""

    value: float
    low: float
    high: float

    @classmethod
    def exactly(cls, value: float) -> "Bounded":
        return cls(value, value, value)


class Likelihood(Protocol):
    """How well each value of the parameter fits the data."""

    def least_deviance(self, hypothesis: Hypothesis) -> float:
        """Twice the fall in log likelihood, from the best fit to the best within the hypothesis."""


class SamplingLaw(Protocol):
    """How far data stray from the true parameter. A `Piece` is one convex part of a hypothesis."""

    def least_discrepancy(self, hypothesis: Hypothesis) -> float:
        """The least distance from the data to a point of the hypothesis; infinite if it has none.

        The distance to a point must not depend on the hypothesis in which that point lies.
        """

    def tail(self, discrepancy: float) -> float:
        """The chance that data lie at least this far from the true parameter."""

    def one_sided(self, piece: Piece) -> float:
        """The p-value of a single inequality."""

    def all_sided(self, piece: Piece) -> float:
        """The p-value of any other convex set, against departures in `piece.rank` directions."""


class Posterior(Protocol):
    """The distribution of the parameter given the data. The defaults suit one that is exact."""

    def allows(self, hypothesis: Hypothesis) -> bool:
        """Whether the hypothesis could have any probability, given other data."""

    def probability(self, hypothesis: Hypothesis) -> float:
        """The probability of the hypothesis, with a small absolute error."""

    def precise_probability(self, hypothesis: Hypothesis) -> float:
        """The same with a small *relative* error, as odds need, or else `Unsupported`."""
        return self.probability(hypothesis)

    def bounded_probability(self, hypothesis: Hypothesis) -> Bounded:
        """The same with its range, as decisions need."""
        return Bounded.exactly(self.probability(hypothesis))

    def expectation(self, function: Callable[[Array], Array], near: Hypothesis | None) -> Bounded:
        """The mean of a function of many points, a row each. It may jump at the edge of `near`."""

    def as_users_see(self, points: Array) -> list[Any]:
        """Each point as a loss receives it: a state, a number, or a dict of several parameters."""

    def partition(self, keys: tuple[Any, ...]) -> list[Hypothesis]:
        """The keys of a table of losses, as sets that split the space between them."""

    def distances(self, points: Array, hypothesis: Hypothesis) -> Array:
        """The distance from each point to a nonempty hypothesis."""


class Density(Protocol):
    """The posterior's density. Heights are logarithms, on any scale that the two methods share."""

    def highest(self, hypothesis: Hypothesis) -> float:
        """The greatest height of the density within the hypothesis."""

    def mass_below(self, height: float) -> float:
        """The posterior probability of the points at which the density is no higher."""


class Evidence(Protocol):
    """How the data move a proper prior."""

    def log_weights(self, hypothesis: Hypothesis) -> tuple[float, float]:
        """The logs of the integrals, over a nonempty hypothesis, of the prior and the posterior."""


class Quantity(NamedTuple):
    """`unit` times `row`, to be estimated. A one-sided hypothesis asks for one limit only."""

    row: Row
    unit: Fraction
    needs_low: bool
    needs_high: bool
    is_as_written: bool  # False if the hypothesis's text does not show it


class NamedTest(NamedTuple):
    """A test as a paper would name it. An exact one may have no statistic or degrees of freedom."""

    name: str
    p_value: float
    statistic: float = math.nan
    df: float = math.nan
    signed: bool = False  # whether the statistic rises with the one row that is tested


class Reporting(Protocol):
    """What `summary` shows of a model."""

    @property
    def assumptions(self) -> str:
        """Words to follow "Assumes"."""

    @property
    def interval_method(self) -> str:
        """Words to follow "The intervals are simultaneous,"."""

    def intervals(self, quantities: Sequence[Quantity], level: float) -> Array:
        """A row for each: estimate, standard error, and limits that cover all of them at once."""

    def test(self, piece: Piece) -> NamedTest:
        """The test that `p_value` gives a convex set other than the whole space."""

    def in_words(self, quantity: Quantity) -> str | None:
        """What it is, to follow "The estimate is", if words say more than its formula."""


class Model:
    """A statistical model with its data. `space` is its parameter space."""

    space: Space
    likelihood: Likelihood | None = None
    sampling_law: SamplingLaw | None = None
    posterior: Posterior | None = None
    density: Density | None = None
    evidence: Evidence | None = None
    reporting: Reporting | None = None

    def hypothesis(self, statement: HypothesisLike) -> Hypothesis:
        """The statement as a subset of this model's space."""
        return self.space.hypothesis(statement)

    def deviance(self, hypothesis: HypothesisLike) -> float:
        """Minus twice the log of the likelihood ratio. It is infinite for the empty set."""
        return likelihood_of(self).least_deviance(self.hypothesis(hypothesis))

    @property
    def dimension(self) -> int:
        """The number of free parameters for which the s-value pays."""
        return self.space.dimension


def checked(model: Model) -> Model:
    if not isinstance(model, Model):
        raise TypeError(
            f"model must be one of the package's models, not {type(model).__name__}. For a "
            "statsmodels fit, use Estimates.from_fit(fit); for posterior draws, Draws(draws)."
        )
    return model


Part = TypeVar("Part")


def _offered(model: Model, part: Part | None, lack: str) -> Part:
    if part is None:
        raise NotOffered(f"{type(model).__name__} has no {lack}")
    return part


def likelihood_of(model: Model) -> Likelihood:
    lack = "likelihood, so no likelihood ratio or deviance. Try posterior_probability."
    return _offered(model, checked(model).likelihood, lack)


def sampling_law_of(model: Model) -> SamplingLaw:
    lack = (
        "p-value, s-value or confidence region: those need the probabilities of data that were "
        "not observed. Use compare to see the measures that it does have."
    )
    return _offered(model, checked(model).sampling_law, lack)


def posterior_of(model: Model) -> Posterior:
    return _offered(model, checked(model).posterior, "posterior distribution.")


def density_of(model: Model) -> Density:
    lack = "posterior density, so no FBST e-value or region of highest density."
    return _offered(model, checked(model).density, lack)


def evidence_of(model: Model) -> Evidence:
    lack = (
        "Bayes factor, which needs a proper prior: it has a flat prior, or none. Use "
        "posterior_odds, or state a prior, as in Exponential(lifetimes, prior=(shape, rate))."
    )
    return _offered(model, checked(model).evidence, lack)


def reporting_of(model: Model) -> Reporting:
    lack = (
        "table of estimates and intervals. Use compare for the measures that it has, or "
        "closed_test if p-values are among them."
    )
    return _offered(model, checked(model).reporting, lack)
