"""Accept the containers that people have, and name the culprit when their contents are bad.

Logic runs without pandas, so it is imported only by the functions that need it.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from ._numerics import Array

Seed = int | np.random.Generator | None
DEFAULT_SEED = 0
BLANKS = ("", "None", "nan", "<NA>", "NaT")  # how a missing value prints


def seed_from(rng: Seed) -> int:
    """A whole number that stands for `rng`, so that a simulation can start later or be cached."""
    return int(np.random.default_rng(rng).integers(2**63))


def label(key: Any) -> str:
    """A group or category as a parameter name. Crossed groups are joined by dots."""
    if isinstance(key, str):
        return str(key).strip()
    if isinstance(key, tuple):
        return ".".join(map(label, key))
    import pandas as pd

    if pd.api.types.is_scalar(key) and pd.isna(key):
        raise ValueError("A group or category label is missing. Fill it in, or drop those rows.")
    return str(int(key) if isinstance(key, float) and key.is_integer() else key).strip()


def by_label(pairs: Iterable[tuple[Any, Any]], name: str, remedy: str) -> dict[str, Any]:
    """Each value under the `label` of its key, which no two keys may share."""
    found: dict[str, Any] = {}
    keys: dict[str, Any] = {}
    for key, value in pairs:
        if (text := label(key)) in found:
            spelled = "" if repr(keys[text]) == repr(key) else f", as {keys[text]!r} and {key!r}"
            raise ValueError(f"{name}: the label {text!r} appears twice{spelled}. {remedy}")
        found[text], keys[text] = value, key
    return found


def is_many(value: Any) -> bool:
    return bool(np.iterable(value)) and not isinstance(value, str)


def as_pandas(table: Any) -> Any:
    """A polars frame or an Arrow table as a pandas one. Anything else is left as it is."""
    import pandas as pd

    if hasattr(table, "get_columns"):
        return pd.DataFrame(table.to_dict(as_series=False))
    return pd.DataFrame(table.to_pydict()) if hasattr(table, "to_pydict") else table


def numbers(values: Any, name: str) -> Array:
    """A nonempty one-dimensional array of finite floats."""
    import pandas as pd

    # Clean input skips pandas, which converts the rest and names what is wrong.
    if type(values) in (list, tuple, dict, np.ndarray, pd.Series):
        clean = np.asarray(list(values.values()) if isinstance(values, dict) else values)
        is_column = clean.ndim == 1 and clean.size and clean.dtype.kind in "fiu"
        if is_column and np.isfinite(clean).all():
            return clean.astype(float)
    if is_many(values) and not hasattr(values, "shape"):
        values = dict(values) if hasattr(values, "items") else list(values)
    if isinstance(values, pd.DataFrame | np.ndarray) and values.shape[1:] == (1,):
        values = values.squeeze(axis=1)
    if getattr(values, "ndim", 1) > 1:
        raise ValueError(f"{name} must be one column of numbers, but has shape {values.shape}.")
    series = pd.Series(values if np.ndim(values) or isinstance(values, dict) else [values])
    if series.empty:
        raise ValueError(f"{name} is empty.")
    if series.dtype.kind in "cmM":
        raise TypeError(f"{name} must be real numbers, not {series.dtype}.")
    parsed = pd.to_numeric(series, errors="coerce")
    array: Array = parsed.to_numpy(float, copy=True, na_value=np.nan)
    if not np.isfinite(array).all():
        bad = int(np.flatnonzero(~np.isfinite(array))[0])
        value = series.iloc[bad]
        cause = f"'{value}', not a finite number"
        if pd.isna(value) is True:
            cause = "missing. Fill it in or, if its absence can cause no bias, use dropna()"
        raise ValueError(f"{name}: the value at '{series.index[bad]}' is {cause}.")
    return array


def between_zero_and_one(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name} must be a number between 0 and 1, exclusive, not {value!r}.")
    return float(value)


def confidence(level: Any) -> float:
    if (value := between_zero_and_one(level, "level")) <= 0.1:
        raise ValueError(
            f"level is a confidence, not an error rate: for {value:g}, pass {1 - value:g}."
        )
    return value


def number_at(key: Any, value: Any, name: str) -> float:
    """One value of a keyed collection. It may be text, as one stray cell makes a file's column."""
    number = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
    if str(number).strip() in BLANKS:
        raise ValueError(f"{name}: the value for '{key}' is missing. Fill it in, or leave it out.")
    if isinstance(number, Real | str) and not isinstance(number, bool):
        with suppress(ValueError):
            if not np.isnan(float(number)):
                return float(number)
    is_bound = isinstance(value, str) and "<" in value
    remedy = " Give the bound itself, which errs on the safe side." if is_bound else ""
    raise TypeError(f"{name}: the value for '{key}' must be a number, not {value!r}.{remedy}")


def keyed(values: Any, name: str) -> tuple[Sequence[Any], Array]:
    """The keys and numbers of a dict or Series, or the positions and numbers of a list.

    Infinity is allowed, as odds need it.
    """
    if hasattr(type(values), "columns"):
        raise TypeError(f"{name} is a table. Pick one of its columns: {list(values.columns)}.")
    keys: Sequence[Any]
    if isinstance(values, Mapping):
        keys, values = list(values), list(values.values())
    elif is_many(values) and not isinstance(values, Set):
        values = values if hasattr(values, "shape") else list(values)
        keys = values.keys() if hasattr(values, "keys") else range(len(values))
    else:
        raise TypeError(f"{name} must be a list, dict or Series of numbers, not {values!r}.")
    if not len(keys):
        raise ValueError(f"{name} is empty.")
    # Only what is not plainly numbers is read one by one, which is slow but names the culprit.
    if not isinstance(values, list) or set(map(type, values)) <= {float, int, np.float64}:
        clean = np.asarray(values)
        is_column = clean.ndim == 1 and clean.dtype.kind in "fiu" and not np.ma.is_masked(values)
        if is_column and not np.isnan(clean).any():
            return keys, clean.astype(float)
    return keys, np.array([number_at(*pair, name) for pair in zip(keys, values, strict=True)])


def keyed_p_values(values: Any, name: str) -> tuple[Sequence[Any], Array]:
    keys, p = keyed(values, name)
    if p.min() < 0 or p.max() > 1:
        bad = int(np.argmax((p < 0) | (p > 1)))
        raise ValueError(f"{name}: the value for '{keys[bad]}' is {p[bad]:g}, not between 0 and 1.")
    return keys, p
