"""Losses, the decisions of least posterior expected loss, and whether two tests can conflict."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .._numerics import TIE, Array
from .._printing import Report, distinguishable, progress
from ..errors import Unsupported
from ..hypotheses import Hypothesis, HypothesisLike
from ..models.base import Bounded, Model, checked, posterior_of
from ..models.discrete import Finite
from ..models.simulation import Sample, Simulated

MATERIAL = 0.25  # a share of a risk that simulation error may hide

# The cost of one decision: a constant on each of some disjoint sets, or a function of many points.
Steps = list[tuple[Hypothesis, float]]
Cost = Steps | Callable[[Array], Array]


@dataclass(frozen=True)
class ZeroOneLoss:
    """The 0-1-c loss: keeping a false hypothesis costs 1, and rejecting a true one costs `c`.

    `c` is a number, or a function of the hypothesis. The tests cohere if a wider hypothesis never
    has a smaller c.
    """

    c: float | Callable[[Hypothesis], float] = 1

    def __post_init__(self) -> None:
        if not callable(self.c):
            _amount(self.c, "c")

    def costs(self, model: Model, hypothesis: Hypothesis) -> tuple[Cost, Cost]:
        """The costs of keeping the hypothesis, and of rejecting it."""
        c = _amount(self.c(hypothesis) if callable(self.c) else self.c, "c")
        return [(~hypothesis, 1.0)], [(hypothesis, c)]


@dataclass(frozen=True)
class DistanceLoss:
    """A decision costs g of the distance from the parameter to the set that it claims.

    Keeping claims the hypothesis, and rejecting claims the rest of the model's space. `g` is a
    nondecreasing function of one number; by default it is the distance itself. These tests cohere.

    Distance is Euclidean in all the model's parameters, so two shares that sum to 1 both count.
    Claiming the empty set costs infinity whatever `g` is. Rejecting a sharp hypothesis costs only
    g(0), since its complement comes as close as you like to every point.
    """

    g: Callable[[float], float] | None = None

    def __post_init__(self) -> None:
        if not (self.g is None or callable(self.g)):
            raise TypeError(f"g must be a function of the distance, not {self.g!r}.")

    def costs(self, model: Model, hypothesis: Hypothesis) -> tuple[Cost, Cost]:
        return self._claiming(model, hypothesis), self._claiming(model, ~hypothesis)

    def _claiming(self, model: Model, claim: Hypothesis) -> Cost:
        if claim.is_empty:
            return [(~claim, math.inf)]
        return lambda points: self._penalties(posterior_of(model).distances(points, claim))

    def _penalties(self, gaps: Array) -> Array:
        if self.g is None:
            return gaps
        ordered, positions = np.unique(gaps, return_inverse=True)
        penalties = _amounts(self.g, ordered.tolist(), "g")
        if (falls := np.diff(penalties) < -1e-9 * penalties.max()).any():
            raise ValueError(f"g must not decrease, but it does after {ordered[falls.argmax()]:g}.")
        return penalties[positions]


LossLike: TypeAlias = (
    ZeroOneLoss | DistanceLoss | Callable[[int, Any], float] | Mapping[str, Any] | pd.DataFrame
)


def _amount(value: Any, name: str) -> float:
    number = value.item() if isinstance(value, np.ndarray | np.bool_) and value.size == 1 else value
    if not isinstance(number, (float, int, Real)) or not 0 <= float(number) < math.inf:
        raise ValueError(f"{name} must be a finite number that is not negative, not {value!r}.")
    return float(number)


def _amounts(function: Callable[[Any], float], arguments: list[Any], name: str) -> Array:
    found = np.empty(len(arguments))
    for i, argument in enumerate(progress(arguments, "Finding losses")):
        try:
            found[i] = _amount(function(argument), "its value")
        except ValueError as error:
            raise ValueError(f"{name}, at {argument!r}: {error}") from error
    return found


def _read_costs(model: Model, loss: Any) -> dict[Any, Cost]:
    """The cost of each decision, from a dict or from a table with a row for each."""
    if not isinstance(loss, Mapping | pd.DataFrame):
        raise TypeError(f"loss must be a dict or a table with a row a decision, not {loss!r}.")
    rows = list(loss.iterrows() if isinstance(loss, pd.DataFrame) else loss.items())
    if not rows or len(dict(rows)) < len(rows):
        raise ValueError("loss must have at least one decision, and none twice.")
    posterior = posterior_of(model)
    partition = cache(posterior.partition)  # rows usually share their keys

    def read(row: Any, name: str) -> Cost:
        if callable(row):
            return lambda points: _amounts(row, posterior.as_users_see(points), name)
        if not hasattr(row, "items") or not len(row):
            return [(model.hypothesis(model.space), _amount(row, name))]
        keys, values = zip(*row.items(), strict=True)
        amounts = [_amount(v, f"{name}, at '{k}',") for k, v in zip(keys, values, strict=True)]
        return list(zip(partition(keys), amounts, strict=True))

    return {decision: read(row, f"The loss of '{decision}'") for decision, row in rows}


def _keep_and_reject(model: Model, hypothesis: Hypothesis, loss: LossLike) -> tuple[Cost, Cost]:
    """The costs of one test, from any of the forms that `bayes_test` takes."""
    if isinstance(loss, ZeroOneLoss | DistanceLoss):
        return loss.costs(model, hypothesis)
    if isinstance(loss, type) or not (callable(loss) or hasattr(loss, "items")):
        raise TypeError(
            "loss must be ZeroOneLoss(c), DistanceLoss(), a function loss(decision, theta), or a "
            f"dict with the keys 'keep' and 'reject', not {loss!r}."
        )
    table = {"keep": partial(loss, 0), "reject": partial(loss, 1)} if callable(loss) else loss
    costs = _read_costs(model, table)
    if costs.keys() != {"keep", "reject"}:
        raise ValueError(f"loss must have the decisions 'keep' and 'reject', not {list(costs)}.")
    return costs["keep"], costs["reject"]


@dataclass(frozen=True, eq=False, repr=False)
class BayesDecision(Report):
    """`risks` holds each decision's posterior expected loss, and `best` names the least."""

    risks: pd.Series

    @property
    def best(self) -> Any:
        """Of decisions that tie, to within 1e-9 relatively, the first listed."""
        return self.risks.index[(self.risks * (1 - TIE) <= self.risks.min()).argmax()]

    def _sentences(self) -> list[str]:
        risks = zip(self.risks.index, distinguishable(*self.risks), strict=True)
        listed = ", ".join(f'"{decision}" {risk}' for decision, risk in risks)
        return [f'Choose "{self.best}". The risks are: {listed}.']


@dataclass(frozen=True, repr=False)
class BayesTest(Report):
    """The posterior expected losses of keeping a hypothesis and of rejecting it."""

    hypothesis: Hypothesis
    risk_keep: float
    risk_reject: float

    @property
    def reject(self) -> bool:
        """Whether rejecting has the smaller risk. Risks within 1e-9, relatively, are a tie."""
        return self.risk_reject < self.risk_keep * (1 - TIE)

    def _sentences(self) -> list[str]:
        rounded = [float(f"{risk:.10g}") for risk in (self.risk_keep, self.risk_reject)]
        keep, reject = distinguishable(*rounded)
        return [
            f'{"Reject" if self.reject else "Keep"} "{self.hypothesis}": the risk of keeping it is '
            f"{keep}, and of rejecting it {reject}."
        ]


def bayes_decision(model: Model, loss: Any) -> BayesDecision:
    """Choose, among several decisions, the one of least posterior expected loss.

    Parameters
    ----------
    loss
        A dict from each decision to its cost, or a table with a row for each decision. A cost is
        a number, a function of the parameter as in `bayes_test`, or a dict of numbers whose keys
        split the space: hypotheses that do not overlap, or the states of a `Discrete` model.

    Examples
    --------
    >>> from coherent_testing import Exponential
    >>> loss = {"ship": {"rate <= 2": 0, "rate > 2": 10}, "scrap": 2, "insure": lambda rate: rate}
    >>> bayes_decision(Exponential([0.7], prior=(1, 1)), loss)
    Choose "insure". The risks are: "ship" 1.47, "scrap" 2, "insure" 1.18.
    """
    return BayesDecision(_risks(model, _read_costs(model, loss)))


def bayes_test(model: Model, hypothesis: HypothesisLike, loss: LossLike) -> BayesTest:
    """Reject the hypothesis if that has a strictly smaller posterior expected loss than keeping it.

    Risks are exact for a `Discrete` model, and good to 1e-8 for one free parameter. Otherwise they
    are averages over the model's one set of posterior draws, and a choice that those draws cannot
    support is refused.

    Parameters
    ----------
    loss
        `ZeroOneLoss(c)`, `DistanceLoss(g)`, or a function ``loss(decision, theta)`` in which
        decision 0 keeps and 1 rejects. `theta` is one number or state, or a dict if the model has
        several parameters. A loss as for `bayes_decision` will do too, with the decisions
        ``"keep"`` and ``"reject"``. Give a cost that applies only on a narrow interval as a dict,
        since a function is known only where it is called.

    Examples
    --------
    >>> from coherent_testing import DistanceLoss, Exponential
    >>> bayes_test(Exponential([0.7], prior=(1, 1)), "rate <= 1", DistanceLoss())
    Reject "rate <= 1": the risk of keeping it is 0.398, and of rejecting it 0.221.
    """
    found = checked(model).hypothesis(hypothesis)
    if isinstance(loss, ZeroOneLoss) and not posterior_of(model).allows(found):
        raise Unsupported(
            f"{str(found)!r} has prior probability 0, so a 0-1-c test would reject it whatever "
            "the data. Widen it by a margin that matters, or use fbst_e_value."
        )
    keep, reject = _keep_and_reject(model, found, loss)
    return BayesTest(found, *_risks(model, {"keep": keep, "reject": reject}, found).tolist())


def _risks(model: Model, costs: dict[Any, Cost], near: Hypothesis | None = None) -> pd.Series:
    """Each decision's risk, unless the draws leave it open that another is much the better."""
    risks = {decision: _risk(model, cost, near) for decision, cost in costs.items()}
    best = min(risks, key=lambda decision: risks[decision].value)
    for rival, risk in risks.items():
        if rival != best and risk.low < (1 - MATERIAL) * risks[best].high:
            remedy = Sample.remedy
            if isinstance(posterior_of(model), Simulated):  # which knows some tails exactly
                remedy = "Take more draws, or state costs on hypotheses about one quantity."
            raise Unsupported(
                f'The posterior draws are too few to choose: the risk of "{best}" may be as high '
                f'as {risks[best].high:.3g}, and that of "{rival}" as low as {risk.low:.3g}. '
                f"{remedy}"
            )
    return pd.Series({decision: risk.value for decision, risk in risks.items()}, name="risk")


def _risk(model: Model, cost: Cost, near: Hypothesis | None) -> Bounded:
    posterior = posterior_of(model)
    if callable(cost):
        return posterior.expectation(cost, near)
    terms = [amount * np.array(posterior.bounded_probability(h)) for h, amount in cost if amount]
    return Bounded(*sum(terms, np.zeros(3)))


@dataclass(frozen=True, repr=False)
class LossCheck(Report):
    """`posterior` is None, or probabilities of states that reject the wider hypothesis alone."""

    narrower: Hypothesis
    wider: Hypothesis
    posterior: dict[Any, float] | None

    @property
    def coherent(self) -> bool:
        """Whether the two Bayes tests cohere under every posterior."""
        return self.posterior is None

    def _sentences(self) -> list[str]:
        outcome = f'rejects "{self.wider}" and keeps "{self.narrower}"'
        if self.posterior is None:
            return [f"Coherent: no posterior {outcome}."]
        weights = " and ".join(f"{p:.6g} on {state}" for state, p in self.posterior.items())
        return [f"Incoherent: a posterior with {weights} {outcome}."]


def check_losses(
    model: Model,
    narrower: tuple[HypothesisLike, LossLike],
    wider: tuple[HypothesisLike, LossLike],
) -> LossCheck:
    """Find a posterior under which two Bayes tests contradict each other, if there is one.

    `narrower` and `wider` are each a hypothesis and its loss. Only the model's states matter, and
    not its prior or data. If any posterior will do, then one on at most two states will.

    Examples
    --------
    >>> from coherent_testing import Discrete, ZeroOneLoss
    >>> model = Discrete({1: 1, 2: 1, 3: 1})
    >>> check_losses(model, ("theta = 1", ZeroOneLoss(3)), ("theta <= 2", ZeroOneLoss(1)))
    Incoherent: a posterior with 0.375 on 1 and 0.625 on 3 rejects "theta <= 2" and keeps
    "theta = 1".
    """
    posterior = posterior_of(model)
    if not isinstance(posterior, Finite):
        raise Unsupported("check_losses needs finitely many states. Put a grid in a Discrete.")
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in (narrower, wider)):
        raise TypeError("narrower and wider must each be a pair: (hypothesis, loss).")
    inner, outer = model.hypothesis(narrower[0]), model.hypothesis(wider[0])
    if not inner <= outer:
        raise ValueError(f"narrower: {str(inner)!r} does not imply {str(outer)!r}.")
    a = _case_for_rejecting(posterior, _keep_and_reject(model, inner, narrower[1]))
    b = _case_for_rejecting(posterior, _keep_and_reject(model, outer, wider[1]))
    states = posterior.as_users_see(posterior.points)
    if (alone := (a <= 0) & (b > 0)).any():
        return LossCheck(inner, outer, {states[alone.argmax()]: 1.0})
    # Otherwise mix a state that speaks for both hypotheses with one that speaks against both.
    pro, contra = np.flatnonzero(a < 0), np.flatnonzero(b > 0)
    if not (pro.size and contra.size):
        return LossCheck(inner, outer, None)
    s, t = pro[np.argmin(b[pro] / a[pro])], contra[np.argmax(b[contra] / a[contra])]
    if b[s] / a[s] >= b[t] / a[t] * (1 - TIE):
        return LossCheck(inner, outer, None)
    # Each test turns to rejection at some weight on t. Go halfway between the two.
    weight = float(a[s] / (a[s] - a[t]) + b[s] / (b[s] - b[t])) / 2
    return LossCheck(inner, outer, {states[s]: 1 - weight, states[t]: weight})


def _case_for_rejecting(posterior: Finite, costs: tuple[Cost, Cost]) -> Array:
    """At each state, the loss of keeping minus that of rejecting."""

    def at_states(cost: Cost) -> Array:
        if callable(cost):
            return cost(posterior.points)
        return np.asarray(sum(np.where(posterior.mask(h), amount, 0.0) for h, amount in cost))

    keep, reject = map(at_states, costs)
    return np.where(np.isclose(keep, reject, rtol=TIE, atol=0), 0, keep - reject)
