"""Make hypotheses of people's keys and groups, and label results so that they remember them.

A table holds its space and the meaning of its names twice. Each label carries its hypothesis,
which survives `to_dict`; and `attrs` carries them all, which survives a new index.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from ._inputs import keyed, keyed_p_values, label
from ._logic.names import quote, vocabulary
from ._logic.tokens import needs_vocabulary
from ._numerics import Array
from .hypotheses import (
    GuessedSpace,
    HypothesesLike,
    Hypothesis,
    HypothesisLike,
    Label,
    Space,
    in_one_space,
)

INDEX = "hypothesis"
NEEDED = "needed"  # all that is left of an Origin in a Parquet file


class Origin(str):
    """The hypotheses behind a table's labels. It is text because Parquet stores attrs as JSON."""

    space: Space
    meanings: dict[str, Hypothesis]

    def __deepcopy__(self, memo: object) -> "Origin":
        return self  # pandas copies attrs at every step

    def __eq__(self, other: object) -> bool:
        """Whether two tables can be stacked. `concat` asks, and then keeps the first's attrs."""
        return (
            isinstance(other, Origin)
            and self.space == other.space
            and all(self.meanings.get(key, h) == h for key, h in other.meanings.items())
        )

    __hash__ = str.__hash__


def read_hypotheses(space: Space, hypotheses: HypothesesLike) -> tuple[list[Hypothesis], list[Any]]:
    """One hypothesis, a list or a dict of named ones, and the keys by which to label results."""
    if isinstance(hypotheses, HypothesisLike):
        hypotheses = [hypotheses]
    if isinstance(hypotheses, Mapping):
        family = [space.hypothesis(h, name=str(name)) for name, h in hypotheses.items()]
        keys: list[Any] = [str(name) for name in hypotheses]
    else:
        keys = list(hypotheses)
        family = [space.hypothesis(key) for key in keys]
    if not family:
        raise ValueError("hypotheses is empty.")
    return family, keys


def carries_space(values: Any) -> bool:
    """Whether a dict or Series says where its hypotheses live, as our own results do."""
    keys = values.keys()
    return "space" in getattr(values, "attrs", {}) or any(
        isinstance(key, Label | Hypothesis) for key in keys
    )


def read_values(
    values: Any, name: str, space: Space | None, *, are_p_values: bool = False
) -> tuple[list[Hypothesis], list[Any], Array]:
    """The hypotheses, keys and numbers of a dict or Series."""
    if not hasattr(values, "items") and not hasattr(values, "columns"):
        raise TypeError(f"{name} must be a dict or Series from hypotheses to numbers.")
    given, numbers = (keyed_p_values if are_p_values else keyed)(values, name)
    keys = list(given)
    origin = getattr(values, "attrs", {}).get("space")
    if isinstance(origin, Origin) and (space is None or space == origin.space):
        meant = [origin.meanings.get(key, key) if type(key) is str else key for key in keys]
        return in_one_space(meant, origin.space if space is None else space), keys, numbers
    if space is None and origin == NEEDED:
        raise ValueError(
            f"{name} comes from a table that has lost its space, and which hypothesis implies "
            "which depends on that. Pass space=model.space."
        )
    return in_one_space(keys, space), keys, numbers


def labelled(
    family: Sequence[Hypothesis], keys: Sequence[Any], values: Any, name: str | None = None
) -> Any:
    """A named Series, or a DataFrame of some columns. Without pandas, a Series becomes a dict."""
    space, labels = family[0].space, list(keys)
    is_guess = isinstance(space, GuessedSpace)  # and can be guessed again, with any rows added
    if not is_guess:
        labels = list(map(_label, keys, family))
    try:
        import pandas as pd
    except ImportError:
        return dict(zip(labels, map(float, values), strict=True))
    index = pd.Index(labels, dtype=object, name=INDEX)
    table = pd.DataFrame(values, index) if name is None else pd.Series(values, index, name=name)
    if not is_guess:
        has_odd_names = (needs_vocabulary(h.text, space.vocabulary) for h in family)
        is_needed = not space.is_free or any(has_odd_names)
        origin = table.attrs["space"] = Origin(NEEDED if is_needed else "not needed")
        origin.space, origin.meanings = space, dict(zip(map(str, labels), family, strict=True))
    return table


def _label(key: Any, hypothesis: Hypothesis) -> Label | Hypothesis:
    if not isinstance(key, str):
        return hypothesis
    text = Label(key)
    text.hypothesis = hypothesis
    return text


# The usual comparisons. A *stratum* maps the levels that are compared to their parameters.

NULL_RELATIONS = {"two-sided": "=", "greater": "<=", "less": ">="}


def all_pairs(strata: list[dict[str, str]]) -> list[str]:
    return [f"{a} = {b}" for each in strata for a, b in combinations(map(quote, each.values()), 2)]


def against_control(strata: list[dict[str, str]], control: Any, alternative: str) -> list[str]:
    if alternative not in NULL_RELATIONS:
        raise ValueError(f"alternative must be one of {list(NULL_RELATIONS)}, not {alternative!r}.")
    levels = tuple(dict.fromkeys(level for each in strata for level in each))
    base = levels[vocabulary(levels).position(label(control), "control: ")]
    return [
        f"{quote(each[level])} {NULL_RELATIONS[alternative]} {quote(each[base])}"
        for each in strata
        for level in each
        if level != base and base in each
    ]
