"""Any likelihood, on a parameter with finitely many states: the model, its posterior, its space."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Set
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import spatial

from .._inputs import keyed, label, numbers
from .._logic.formulas import AnyOf, Constraint, Formula, Row, Signs, rewritten, satisfied
from .._logic.names import NUMBER, plain, quote, read_number, vocabulary
from .._logic.parser import parse
from .._logic.regions import exact
from .._logic.tokens import fault, tokens
from .._numerics import TIE, Array, Mask
from ..errors import Unsupported
from ..hypotheses import Hypothesis, HypothesisLike, Label, Space
from .base import Bounded, Model, Posterior
from .posteriors import Update

MAX_STATES = 100_000
WORD_TOKENS = {"name", "=", "!=", "and", "or", "not", ",", ";", "(", ")", "end"}
# A state in backticks, as a tuple (group 1), or in quotation marks (group 2).
TYPED_STATE = re.compile(r"""`[^`]*`|\(([^()=]*,[^()=]*)\)|['"‘“](.+?)['"’”](?!\w)""")


class Discrete(Model):
    """A parameter with finitely many states, given the probability of the data under each.

    A hypothesis is text, such as ``"theta <= 1/2"`` or ``"coin = fair or coin = bent"``, or a set
    of states. Every measure is exact. There is no p-value or s-value.

    Parameters
    ----------
    likelihood
        A dict or Series from each state to the probability or density of the observed data.
        States are numbers or words.
    prior
        The probability of each state: a dict or Series, or a list in the same order. The default
        is uniform.
    name
        The name of the parameter.
    log
        Whether `likelihood` holds logarithms, as it should when there are many observations.

    Examples
    --------
    >>> coin = Discrete({"fair": 1 / 16, "two-headed": 1}, prior=[0.99, 0.01], name="coin")
    >>> coin.to_frame().round(3)
                prior  likelihood_ratio  posterior
    coin
    fair         0.99             0.062      0.861
    two-headed   0.01             1.000      0.139
    >>> coin.hypothesis("coin != fair").states
    ['two-headed']
    """

    space: "FiniteSpace"

    def __init__(
        self, likelihood: Any, prior: Any = None, *, name: str = "theta", log: bool = False
    ) -> None:
        if not hasattr(likelihood, "items"):
            raise TypeError("likelihood must be a dict or Series from states to numbers.")
        if len(likelihood) > MAX_STATES:
            raise ValueError(f"likelihood has more than {MAX_STATES:,} states, the limit.")
        _, values = keyed(likelihood, "likelihood")
        self.space = FiniteSpace(name, _states_in(likelihood))
        if (bad := np.flatnonzero(np.isposinf(values) | ((values < 0) & (not log)))).size:
            raise ValueError(
                f"likelihood: the value for '{self.space.states[bad[0]]}' is {values[bad[0]]:g}. "
                "It must be finite and not negative; for logarithms, pass log=True."
            )
        weights = _read_prior(prior, self.space)
        with np.errstate(divide="ignore"):
            logs, log_prior = values if log else np.log(values), np.log(weights)
        if np.isneginf(logs + log_prior).all():
            raise ValueError(
                "The data are impossible under the model: the likelihood is 0 at every state that "
                "the prior allows. If it is only too small for a float, pass its logarithm with "
                "log=True."
            )
        self._log_ratio: Array = logs - logs.max()
        self.likelihood = self
        self.prior = Finite(self.space, log_prior, weights > 0)
        self.posterior: Finite = Finite(self.space, self._log_ratio + log_prior, weights > 0)
        self.density = self.posterior
        self.evidence = Update(self.prior.log_weight, self.posterior.log_weight)

    def hypothesis(self, statement: HypothesisLike) -> "Subset":
        return self.space.hypothesis(statement)

    def least_deviance(self, hypothesis: Hypothesis) -> float:
        return -2 * float(self._log_ratio[self.hypothesis(hypothesis).mask].max(initial=-math.inf))

    def to_frame(self) -> pd.DataFrame:
        """Each state's prior, its likelihood over the largest, and its posterior."""
        columns = {
            "prior": self.prior.weights,
            "likelihood_ratio": np.exp(self._log_ratio),
            "posterior": self.posterior.weights,
        }
        states = pd.Index(self.space.states, name=self.space.names[0], tupleize_cols=False)
        return pd.DataFrame(columns, index=states)

    def __repr__(self) -> str:
        return f"Discrete\n{self.to_frame()}"


def _states_in(table: Any) -> Any:
    """The keys of a dict or Series. Iterating would widen a single-precision 0.3 to 0.30000001."""
    keys = table.keys()
    return np.asarray(keys) if getattr(keys, "dtype", None) == np.float32 else keys


def _read_prior(prior: Any, space: "FiniteSpace") -> Array:
    count = len(space.states)
    if prior is None:
        return np.ones(count)
    weights = numbers(prior, "prior")
    if len(weights) != count:
        raise ValueError(f"prior has {len(weights)} values, but likelihood has {count} states.")
    if hasattr(prior, "items"):
        found = {space.position(state): i for i, state in enumerate(_states_in(prior))}
        if missing := [state for i, state in enumerate(space.states) if i not in found]:
            raise ValueError(f"prior has no value for the state '{missing[0]}'.")
        weights = weights[[found[i] for i in range(count)]]
    if weights.min() < 0:
        raise ValueError(f"prior cannot be negative, but has the value {weights.min():g}.")
    if abs(weights.sum() - 1) > 1e-6:
        raise ValueError(f"prior must sum to 1, not to {weights.sum():.7g}.")
    return weights


class Finite(Posterior):
    """Probabilities of the states of a finite space, in proportion to exp(`logs`)."""

    def __init__(self, space: "FiniteSpace", logs: Array, possible: Mask) -> None:
        self.space, self.logs, self.possible = space, logs, possible
        weights = np.exp(logs - logs.max())
        self.weights: Array = weights / math.fsum(weights)
        self._total = math.fsum(self.weights)
        self.points = np.array(space.values, dtype=float)[:, None]

    def mask(self, hypothesis: Hypothesis) -> Mask:
        return self.space.hypothesis(hypothesis).mask

    def _mass(self, states: Mask) -> float:
        # Exactly rounded sums cannot fall when a state is added.
        return math.fsum(self.weights[states]) / self._total

    def allows(self, hypothesis: Hypothesis) -> bool:
        return bool(self.possible[self.mask(hypothesis)].any())

    def probability(self, hypothesis: Hypothesis) -> float:
        return self._mass(self.mask(hypothesis))

    def expectation(self, function: Callable[[Array], Array], near: Hypothesis | None) -> Bounded:
        return Bounded.exactly(math.fsum(self.weights * function(self.points)))

    def log_weight(self, hypothesis: Hypothesis) -> float:
        within = self.logs[self.mask(hypothesis)]
        return float(np.logaddexp.reduce(within) - np.logaddexp.reduce(self.logs))

    def highest(self, hypothesis: Hypothesis) -> float:
        return float(self.logs[self.mask(hypothesis)].max(initial=-math.inf))

    def mass_below(self, height: float) -> float:
        return self._mass(self.logs <= height + TIE)

    def as_users_see(self, points: Array) -> list[Any]:
        space = self.space
        states = {
            float(value): float(value) if space.is_numeric and type(state) is not int else state
            for value, state in zip(space.values, space.states, strict=True)
        }
        return [states[value] for value in points[:, 0]]

    def partition(self, keys: tuple[Any, ...]) -> list[Hypothesis]:
        subsets = [self.space.hypothesis(key if self._is_set(key) else {key}) for key in keys]
        covered = np.sum([subset.mask for subset in subsets], axis=0)
        if (covered != 1).any():
            odd = int(np.argmax(covered != 1))
            state = self.space.states[odd]
            raise ValueError(f"loss gives '{state}' {covered[odd]} costs, not one.")
        return list(subsets)

    def _is_set(self, key: Any) -> bool:
        is_text = isinstance(key, str) and self.space.position(key) is None
        return is_text or isinstance(key, Hypothesis | frozenset)

    def distances(self, points: Array, hypothesis: Hypothesis) -> Array:
        if not self.space.is_numeric:
            raise Unsupported("States that are words have no distances. Give a table of losses.")
        members = self.points[self.mask(hypothesis)]
        return np.asarray(spatial.KDTree(members).query(points, p=1)[0])


class FiniteSpace(Space):
    """One parameter whose states are all numbers, or else words. A word stands for its position."""

    def __init__(self, name: str, states: Iterable[Any]) -> None:
        super().__init__(name)
        self.states = list(states)
        self.is_numeric = all(map(_is_number, self.states))
        if self.is_numeric:
            self.values = _as_meant([_number(state) for state in self.states])
            self._keys: list[Any] = self.values
        else:
            self.values = [Fraction(i) for i in range(len(self.states))]
            self._keys = [plain(_word(state)) for state in self.states]
            if "" in self._keys or plain(self.names[0]) in self._keys:
                raise ValueError(f"A state cannot be blank, or share the name {name!r}.")
        self._positions = {key: i for i, key in enumerate(self._keys)}
        for i, key in enumerate(self._keys):
            if self._positions[key] != i:
                raise ValueError(f"The state {self.states[i]!r} appears twice.")
        self._sorted = sorted(self.values)
        self._ranks = np.array([bisect_left(self._sorted, value) for value in self.values])
        self.formula = self._any_of(range(len(self.states)))

    def _any_of(self, positions: Iterable[int]) -> Formula:
        values = [self.values[i] for i in positions]
        return AnyOf(tuple(Constraint((v.denominator, -v.numerator), "=") for v in values))

    def position(self, state: Any) -> int | None:
        """Where a state stands, or None if it is not one."""
        if not self.is_numeric:
            return self._positions.get(plain(_word(state)))
        if not _is_number(state):
            return None
        found = self._positions.get(_number(state))
        return self.states.index(state) if found is None and state in self.states else found

    def hypothesis(
        self, statement: HypothesisLike | Set[Any], *, name: str | None = None
    ) -> "Subset":
        """The states at which a statement is true. A set of states stands for itself."""
        given = statement.hypothesis if isinstance(statement, Label) else statement
        if isinstance(given, Set):
            if unknown := [state for state in given if self.position(state) is None]:
                raise ValueError(f"hypothesis: {unknown[0]!r} is not a state of {self!r}.")
            positions = sorted({i for s in given if (i := self.position(s)) is not None})
            text = f"{self.names[0]} in {{{self._listed(positions)}}}"
            return Subset(self, self._any_of(positions), text, name)
        if isinstance(given, str) and not self.is_numeric:
            return Subset(self, self._parse_words(given), given.strip(), name)
        found = super().hypothesis(given, name=name)
        if isinstance(found, Subset) and found.space is self:
            return found
        return Subset(self, found.formula, found.text, found.name)

    def _in_backticks(self, match: re.Match[str]) -> str:
        """A state that was typed as a tuple or in quotation marks."""
        items = tuple(item.strip(" '\"") for item in (match[1] or "").rstrip(", ").split(","))
        word = _word(items) if match[1] else match[2] or ""
        return quote(word) if plain(word) in self._positions else match[0]

    def _parse_words(self, given: str) -> Formula:
        """Read the words as if they were parameters, and then put in their positions."""
        words = vocabulary((self.names[0], *map(_word, self.states)))
        text = TYPED_STATE.sub(self._in_backticks, given)
        advice = (
            f"states that are words can only be compared with {self.names[0]}, by = or !=, as in "
            f"{quote(self.names[0])} = {quote(words.names[1])}."
        )

        def placed(formula: Constraint) -> Constraint:
            sign = formula.row[0]  # the parameter's; the state's is the opposite
            if not sign:
                raise fault(text, 0, advice)
            position = formula.row.index(-sign) - 1
            return Constraint((sign, -sign * position), formula.relation)

        if any(token.kind not in WORD_TOKENS for token in tokens(text, words)):
            raise fault(text, 0, advice)
        return rewritten(parse(text, words).among(range(len(words.names))), placed)

    def signs(self, row: Row) -> Signs:
        """The exact sign of a row at each state."""
        slope, constant = row
        if not slope:
            return np.full(len(self.states), np.sign(constant), np.int8)
        root = Fraction(-constant, slope)
        below = self._ranks < bisect_left(self._sorted, root)
        above = self._ranks >= bisect_right(self._sorted, root)
        return np.subtract(above, below, dtype=np.int8) * (1 if slope > 0 else -1)

    @property
    def dimension(self) -> int:
        return 0

    def _listed(self, positions: Iterable[int]) -> str:
        states = [_word(self.states[i]) for i in positions]
        return ", ".join(states if len(states) <= 12 else [*states[:10], "...", states[-1]])

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, FiniteSpace)
            and (self.names, self._keys) == (other.names, other._keys)
        )

    __hash__ = Space.__hash__

    def __repr__(self) -> str:
        return f"FiniteSpace({self.names[0]!r}, [{self._listed(range(len(self.states)))}])"


class Subset(Hypothesis):
    """A hypothesis about a finite space. `states` lists its members."""

    space: FiniteSpace

    @cached_property
    def mask(self) -> Mask:
        return satisfied(self.formula, self.space.signs, len(self.space.states))

    @property
    def states(self) -> list[Any]:
        return [self.space.states[i] for i in np.flatnonzero(self.mask)]

    @property
    def is_empty(self) -> bool:
        return not self.mask.any()

    def contains(self, points: Any) -> Mask:
        name = self.space.names[0]
        states = points[name] if name in getattr(points, "keys", tuple)() else points
        return np.array([{name: state} in self for state in states], dtype=bool)

    def __le__(self, other: HypothesisLike) -> bool:
        return bool((self.mask <= self.space.hypothesis(other).mask).all())

    @cached_property
    def _outline(self) -> frozenset[object]:
        return frozenset([self.mask.tobytes()])

    def __contains__(self, point: Mapping[str, Any]) -> bool:
        name = self.space.names[0]
        if not hasattr(point, "keys") or list(point.keys()) != [name]:
            raise ValueError(f"point must map {name!r} to a state, not be {point!r}.")
        position = self.space.position(point[name])
        return position is not None and bool(self.mask[position])


def _word(state: Any) -> str:
    return f"({', '.join(map(_word, state))})" if isinstance(state, tuple) else label(state)


def _is_number(state: Any) -> bool:
    if isinstance(state, str):  # as a file gives them
        return bool(re.fullmatch(rf"[-+]?(?:{NUMBER}|[0-9]+/[1-9][0-9]*)", state.strip()))
    return isinstance(state, Real) and not isinstance(state, bool)


def _number(state: Any) -> Fraction:
    if isinstance(state, str | np.float32):
        try:
            return Fraction(read_number(str(state)))
        except OverflowError:
            raise ValueError(f"The state {state!r} is past the limit on numbers.") from None
    return exact(state, "a state")


def _as_meant(values: list[Fraction]) -> list[Fraction]:
    """Undo the rounding in a computed grid, so that 0.30000000000000004 is at most 0.3."""
    ordered = np.sort(np.array(values, dtype=float))
    slack = min(1e-12 * np.abs(ordered).max(), 1e-8 * np.diff(ordered).min(initial=np.inf))

    def meant(value: Fraction) -> Fraction:
        guesses = value.limit_denominator(10_000), Fraction(f"{float(value):.11g}")
        return next((g for g in guesses if abs(g - value) <= max(slack, 1e-14 * abs(value))), value)

    return [meant(value) for value in values]
