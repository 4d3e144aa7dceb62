"""A posterior that is known only through a sampler's draws."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._inputs import label
from .._numerics import Array
from ..hypotheses import Space
from .base import Model
from .simulation import MAX_DRAWN_NUMBERS, Sample


class Draws(Model):
    """Posterior draws from any sampler, with equal weights and no warm-up.

    It has posterior probabilities and odds, Bayes tests and decisions. An equation that some draws
    meet exactly, as under a spike-and-slab prior, has their share. Odds and decisions allow for
    autocorrelation by batch means, so leave the draws in the order in which they were made.

    Parameters
    ----------
    draws
        An ArviZ result, its posterior or what ``az.extract`` gives; a table with a row a draw; or
        a mapping from each name to an array whose first axis is the draws. Further axes make a
        vector or matrix parameter. Its entries are named by xarray's coordinates, as in
        ``theta[Choate]``, and otherwise ``beta[0]``, ``beta[1]``, ... A hypothesis may name them
        all, as in ``all(beta > 0)``.
    chains
        Whether the first two axes of plain arrays are chains and draws, in either order. It is
        needed if they all share two axes. An xarray's dimensions say so themselves.

    Examples
    --------
    >>> from coherent_testing import posterior_probability
    >>> model = Draws({"effect": [0, 0, 0.4, 0.9], "beta": [[1, 2], [3, 2], [1, 4], [0, 5]]})
    >>> [posterior_probability(model, h) for h in ("effect = 0", "beta[0] < beta[1]")]
    [0.5, 0.75]
    """

    def __init__(self, draws: Any, *, chains: bool | None = None) -> None:
        names, shape, self._points = _read_draws(_variables(draws), chains)
        self.space = Space(names, groups=_vectors(names))
        self.posterior = Sample(self.space, shape, lambda: self._points)

    def to_frame(self) -> pd.DataFrame:
        """The draws, with a row each and a column for each parameter."""
        return pd.DataFrame(self._points, columns=list(self.space.names), copy=True)

    def __repr__(self) -> str:
        moments = self.to_frame().agg(["mean", "std"]).T
        return f"Draws({len(self._points):,} draws)\n{moments}"


def _variables(draws: Any) -> dict[str, Any]:
    """The draws of each named variable, as they were given."""
    if hasattr(type(draws), "groups") and not getattr(draws, "data_vars", None):  # from ArviZ
        if "posterior" not in draws:
            raise ValueError("draws has no posterior. Pass one of its groups, such as draws.prior.")
        draws = draws["posterior"]
    if _is_xarray(draws) and draws.name is not None:
        draws = {draws.name: draws}
    draws = draws.data_vars if hasattr(type(draws), "data_vars") else draws
    keys = getattr(draws, "column_names", getattr(draws, "columns", None))
    if keys is None and not hasattr(draws, "keys"):
        raise TypeError(
            "draws must be a table or a mapping from names to arrays. Name the columns of an "
            "array, as in pd.DataFrame(array, columns=['mu', 'sigma']), or write {'theta': array}."
        )
    keys = list(draws.keys() if keys is None else keys)
    if not keys or len(set(map(label, keys))) < len(keys):
        raise ValueError("draws must have at least one parameter, and no name twice.")
    variables = {label(key): draws[key] for key in keys}
    if sum(getattr(values, "size", 0) for values in variables.values()) > MAX_DRAWN_NUMBERS:
        raise ValueError(f"draws times parameters is past the limit of {MAX_DRAWN_NUMBERS:,}.")
    return variables


def _is_xarray(values: Any) -> bool:
    return hasattr(type(values), "dims") and hasattr(type(values), "ndim")


def _read_draws(
    variables: dict[str, Any], chains: bool | None
) -> tuple[list[str], tuple[int, ...], Array]:
    """The scalar parameters' names, the shape of one's draws, and a table with a row a draw."""
    plain = {name: _numeric(v, name) for name, v in variables.items() if not _is_xarray(v)}
    starts = {array.shape[:2] for array in plain.values()}
    if chains is None and len(starts) == 1 and len(shared := starts.pop()) == 2:
        raise ValueError(
            f"draws: the axes {shared} could be chains and draws, or draws and the entries of a "
            "vector. Write Draws(draws, chains=True) for the first, or chains=False for the second."
        )
    leading, columns, names = {}, [], []
    for name, values in variables.items():
        if name in plain:
            array, axes = plain[name], 2 if chains else 1
            labels: list[Sequence[Any]] = [range(size) for size in array.shape[axes:]]
        else:
            array, axes, labels = _from_xarray(values, name)
        leading[name] = array.shape[:axes]
        first = next(iter(leading))
        if array.ndim < axes or leading[name] != leading[first]:
            shared_axes = "chains and draws" if axes > 1 else "draws"
            raise ValueError(
                f"draws: '{name}' has shape {array.shape} and '{first}' starts with "
                f"{leading[first]}, but each must have the same {shared_axes}."
            )
        entries = [",".join(map(label, index)) for index in itertools.product(*labels)]
        names += [f"{name}[{entry}]" if labels else name for entry in entries]
        columns.append(array.reshape(-1, len(entries)))
    return names, leading[first], np.asfortranarray(np.hstack(columns))


def _from_xarray(values: Any, name: str) -> tuple[Array, int, list[Sequence[Any]]]:
    """The array with its draws first, how many axes they take, and the labels along the rest."""
    if "draw" not in values.dims and "draw" not in values.coords and "sample" not in values.dims:
        raise ValueError(
            f"draws: '{name}' has the dimensions {values.dims}. Say which holds the draws, as in "
            f"draws.rename({{{(*values.dims, 'step')[0]!r}: 'draw'}}), and likewise any 'chain'."
        )
    # az.extract stacks chain and draw into one dimension, along which they are coordinates.
    marks = [mark for mark in ("chain", "draw") if mark in values.dims or mark in values.coords]
    along = list(dict.fromkeys(dim for mark in marks for dim in values[mark].dims)) or ["sample"]
    values = values.transpose(*along, ...)
    labels = [list(values.get_index(dim)) for dim in values.dims[len(along) :]]
    return _numeric(values, name), len(along), list(labels)


def _numeric(values: Any, name: str) -> Array:
    try:
        array = np.asarray(values)
        numbers = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"draws: '{name}' must be an array of numbers.") from None
    if not numbers.ndim or not numbers.size:
        raise ValueError(f"draws: '{name}' must hold a value for each draw.")
    if not np.isfinite(numbers).all():
        raise ValueError(f"draws: '{name}' has a missing or infinite value. Drop those draws.")
    if array.dtype == np.float32:
        # A spike at 0.1 in single precision is 0.1, which its shortest decimal restores.
        spikes, repeats = np.unique(array, return_counts=True)
        spiked = np.isin(array, spikes[repeats > 3])
        numbers[spiked] = array[spiked].astype(str).astype(float)
    return numbers


def _vectors(names: list[str]) -> dict[str, dict[str, str]]:
    """The entries of each vector or matrix parameter, by their index."""
    found: dict[str, dict[str, str]] = {}
    for name in names:
        if entry := re.fullmatch(r"(.+)\[(.+)\]", name):
            found.setdefault(entry[1], {})[entry[2]] = name
    return found
