"""The graphical procedure of Bretz, Maurer, Brannath and Posch (2009)."""

import copy
from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs import keyed, keyed_p_values
from .._numerics import ROUNDING, Array
from .families import as_decimals

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

USUAL_LEVELS = (0.01, 0.025, 0.05)


def _shares(given: Any, names: list[str], what: str) -> Array:
    """Shares of a whole, one for each name and then one for what is left over."""
    if not hasattr(given, "items"):
        raise TypeError(f"{what} must be a dict from names to shares, not {given!r}.")
    shares = np.zeros(len(names))
    for name, share in given.items():
        if name not in names:
            raise ValueError(
                f"{what}: {name!r} is not in weights. Add it there, with 0 if need be."
            )
        if not isinstance(share, Real) or not 0 <= float(share) <= 1:
            raise ValueError(f"{what}: the share of {name!r} must be from 0 to 1, not {share!r}.")
        shares[names.index(name)] = share
    if (total := shares.sum()) > 1 + ROUNDING:
        raise ValueError(f"{what} sum to {total:.12g}, but the most is 1.")
    return np.append(shares, 1 - total if total < 1 - ROUNDING else 0)


class Graph:
    """A plan that shares the level among hypotheses, and passes on the share of each one rejected.

    It is the closed test with weighted Bonferroni local tests, so it controls the familywise error
    rate under any dependence, provided that the plan was fixed before the data were seen. It knows
    the hypotheses by name only: if some imply others, apply `sonnemann_finner` to its values.

    Parameters
    ----------
    weights
        Each hypothesis's share of the level at the start. They sum to at most 1.
    transitions
        For a hypothesis, the parts of its share that go to others once it is rejected. They too
        sum to at most 1. In a table, they are its row.

    Examples
    --------
    >>> plan = Graph({"H1": 0.5, "H2": 0.5, "H3": 0}, {"H1": {"H3": 1}, "H3": {"H2": 1}})
    >>> plan.adjust({"H1": 0.01, "H2": 0.03, "H3": 0.02})
    hypothesis
    H1    0.02
    H2    0.04
    H3    0.04
    Name: adjusted, dtype: float64
    >>> plan.without("H1")
    Graph({'H2': 0.5, 'H3': 0.5}, {'H3': {'H2': 1.0}})
    """

    def __init__(
        self,
        weights: Mapping[str, float],
        transitions: "Mapping[str, Mapping[str, float]] | pd.DataFrame | None" = None,
    ) -> None:
        self._names = list(keyed(weights, "weights")[0])
        if len(set(self._names)) < len(self._names):
            raise ValueError("weights: a name appears more than once.")
        self._weights = _shares(weights, self._names, "weights")
        if (total := round(self._weights[:-1].sum(), 12)) in USUAL_LEVELS:
            raise ValueError(
                f"weights sum to {total:g}, so they look like levels. They are shares of the "
                f"level: divide each by {total:g}, and compare the adjusted p-values with that."
            )
        if transitions is None:
            transitions = {}
        elif hasattr(transitions, "to_dict"):
            transitions = transitions.to_dict("index")
        if not isinstance(transitions, Mapping):
            raise TypeError("transitions must be a dict of dicts, such as {'H1': {'H2': 1}}.")
        self._check_known(transitions, "transitions")
        rows = [
            _shares(transitions.get(name, {}), self._names, f"transitions from {name!r}")
            for name in self._names
        ]
        for i, name in enumerate(self._names):
            if rows[i][i]:
                raise ValueError(f"transitions: {name!r} cannot pass its share to itself.")
        self._arrows = np.array(rows)  # the last column is what nobody inherits

    @classmethod
    def fixed_sequence(cls, names: Iterable[str]) -> "Graph":
        """Test in this order, each at the full level, and stop at the first that is not rejected.

        >>> Graph.fixed_sequence(["high", "low"]).adjust({"high": 0.04, "low": 0.01}).tolist()
        [0.04, 0.04]
        """
        order = [names] if isinstance(names, str) else list(names)
        if isinstance(names, set | frozenset) or not order or len(set(order)) < len(order):
            raise ValueError("names must list the hypotheses in order, each once.")
        weights = {name: float(i == 0) for i, name in enumerate(order)}
        return cls(weights, {first: {second: 1} for first, second in pairwise(order)})

    @property
    def weights(self) -> dict[str, float]:
        """Each hypothesis's share of the level."""
        return dict(zip(self._names, self._weights[:-1].tolist(), strict=True))

    @property
    def transitions(self) -> dict[str, dict[str, float]]:
        """The arrows that leave each hypothesis."""
        return {
            name: {self._names[j]: float(row[j]) for j in np.flatnonzero(row)}
            for name, row in zip(self._names, self._arrows[:, :-1], strict=True)
            if row.any()
        }

    def _check_known(self, names: Iterable[str], what: str) -> None:
        if unknown := [name for name in names if name not in self._names]:
            raise ValueError(f"{what}: {unknown[0]!r} is not one of the graph's {self._names}.")

    def without(self, *rejected: str) -> "Graph":
        """The plan that is left once these are rejected. Its weights test their intersection."""
        self._check_known(rejected, "rejected")
        if set(rejected) == set(self._names):
            raise ValueError("rejected: that leaves no hypothesis in the graph.")
        return reduce(Graph._passing_on, dict.fromkeys(rejected), self)

    def _passing_on(self, name: str) -> "Graph":
        """Remove one hypothesis. Its weight follows its arrows, and so does any arrow into it."""
        j, left = self._names.index(name), copy.copy(self)
        left._names = self._names[:j] + self._names[j + 1 :]
        left._weights = np.delete(self._weights + self._weights[j] * self._arrows[j], j).clip(max=1)
        arrows = self._arrows + np.outer(self._arrows[:, j], self._arrows[j])
        arrows = np.delete(np.delete(arrows, j, axis=0), j, axis=1)
        np.fill_diagonal(arrows, 0)
        # Each row now sums to 1 minus its loop through j. Adding it up keeps tiny arrows accurate.
        arrows[arrows.sum(axis=1) == 0, -1] = 1
        left._arrows = arrows / arrows.sum(axis=1, keepdims=True)
        return left

    def adjust(self, p_values: "Mapping[str, float] | pd.Series") -> "pd.Series":
        """For each hypothesis, the smallest overall level at which the plan rejects it.

        A p-value exactly on its threshold gets exactly that level.

        >>> Graph({"H1": 0.7, "H2": 0.3}).adjust({"H1": 0.0175, "H2": 0.3}).tolist()
        [0.025, 1.0]
        """
        import pandas as pd

        if not hasattr(p_values, "items"):
            raise TypeError("p_values must be a dict or Series from hypotheses to numbers.")
        given, values = keyed_p_values(p_values, "p_values")
        keys = list(given)
        self._check_known(keys, "p_values")
        if odd := [name for name in self._names if keys.count(name) != 1]:
            raise ValueError(f"p_values must have one value for {odd[0]!r}.")
        p = dict(zip(keys, values, strict=True))
        adjusted, level, plan = dict.fromkeys(keys, 1.0), 0.0, self
        while needed := {name: p[name] / weight for name, weight in plan.weights.items() if weight}:
            first = min(needed, key=needed.__getitem__)
            level, plan = max(level, needed[first]), plan._passing_on(first)
            adjusted[first] = min(float(as_decimals(np.array(level))), 1.0)
        result = pd.Series(adjusted, name="adjusted").rename_axis("hypothesis")
        result.attrs = getattr(p_values, "attrs", {})
        return result

    def plot(
        self,
        *,
        positions: Mapping[str, tuple[float, float]] | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw each hypothesis with its weight, and each transition as an arrow.

        Those with weight stand in the top row, and their heirs below. `positions` maps each name
        to an (x, y) of your own, with neighbours about 1 apart.
        """
        from ..plots.arrows import plot_graph

        if positions is not None and set(positions) != set(self._names):
            raise ValueError(f"positions must have an (x, y) for each of {self._names}.")
        places = None if positions is None else np.array([positions[n] for n in self._names], float)
        names = [str(name) for name in self._names]
        return plot_graph(names, self._weights[:-1], self._arrows[:, :-1], places, ax)

    def __repr__(self) -> str:
        return f"Graph({self.weights}, {self.transitions})"
