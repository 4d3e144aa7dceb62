"""Closed testing of p-values from any software."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .._inputs import BLANKS, keyed_p_values, label, number_at
from .._labels import INDEX, carries_space, labelled, read_values
from .._logic.guessing import possible_labels
from .._logic.intersections import are_unrelated
from .._logic.names import quote
from .._logic.tokens import has_comparison_sign
from .._numerics import Array
from ..errors import Unreadable
from ..hypotheses import Hypothesis, Space
from .discoveries import holm, hommel
from .families import as_decimals, close

if TYPE_CHECKING:
    import pandas as pd

AS_LABELS = "If the keys are only labels, write adjust(p_values, logic=False)."


def adjust(
    p_values: "Mapping[Any, float] | Sequence[float] | pd.Series | pd.DataFrame",
    local: Literal["bonferroni", "simes"] = "bonferroni",
    space: Space | None = None,
    *,
    logic: bool | None = None,
) -> "pd.Series":
    """Adjusted p-values that are coherent and control the familywise error.

    Unrelated p-values get Holm's values. Hypotheses that constrain each other can get smaller ones:
    if ``a = b`` is false, ``a = c`` and ``b = c`` cannot both be true. Each p-value must be valid
    whenever its own hypothesis is true.

    One kind of value can be above Holm's. A hypothesis that is the intersection of others in the
    list gets the smallest of their adjusted values, and its own p-value is not used.

    Parameters
    ----------
    p_values
        Raw p-values: a list, a dict, a Series, or a square matrix with a cell for each pair of
        names. A matrix counts each pair once, and not its diagonal.
    local
        ``"bonferroni"`` is valid under any dependence. ``"simes"``, which gives Hommel's method,
        needs independent or positively dependent tests.
    space
        As for `audit`. It implies ``logic=True``.
    logic
        True says that the keys are hypotheses, and that a matrix, or keys that are pairs of names,
        test that two groups are equal. False says that the keys are only labels, which is valid on
        any reading. By default they are hypotheses if all are different comparisons, such as
        ``"a = b"``. Keys such as ``"dose=10"`` and ``"dose=20"``, in which a name recurs and is
        only compared with numbers, may be either, and you are asked which.

    Examples
    --------
    Holm's method would double the second value.

    >>> adjust({"a = c": 0.01, "a = b": 0.03, "b = c": 0.6})
    hypothesis
    a = c    0.03
    a = b    0.03
    b = c    0.60
    Name: adjusted, dtype: float64
    >>> adjust({"dose=10": 0.03, "dose=20": 0.04, "dose=40": 0.045}, logic=False).tolist()
    [0.09, 0.09, 0.09]
    """
    if hasattr(p_values, "sampling_law"):
        raise TypeError("adjust takes p-values. For a model, use closed_test(model, hypotheses).")
    if local not in ("bonferroni", "simes"):
        raise ValueError(
            f"local must be 'bonferroni' or 'simes', not {local!r}. Other local tests need more "
            "than p-values: see closed_test."
        )
    if logic not in (None, True, False):
        raise TypeError(f"logic must be True, False or None, not {logic!r}.")
    if space is not None:
        if logic is False:
            raise ValueError("space= is for hypotheses, and logic=False for labels. Give only one.")
        logic = True
    if _is_matrix(p_values):
        p_values = _each_pair_once(_cells(p_values))
    keys, p = keyed_p_values(p_values, "p_values")
    if not (_are_comparisons(p_values, keys) if logic is None else logic):
        return _under_own_keys(keys, _unrelated(p, local))
    if all(isinstance(key, tuple) and len(key) == 2 for key in keys):
        pairs = _each_pair_once(zip(keys, p, strict=True))
        p_values = {" = ".join(map(quote, map(label, pair))): p for pair, p in pairs.items()}
    try:
        family, keys, p = read_values(p_values, "p_values", space, are_p_values=True)
    except Unreadable as error:
        if logic is None:
            error.args = (f"{error} {AS_LABELS}",)
        raise
    if are_unrelated(family):
        return labelled(family, keys, _unrelated(p, local), "adjusted")
    if logic is None and not carries_space(p_values) and (names := possible_labels(keys)):
        raise ValueError(
            f"p_values: several keys compare {names[0]} with a number, so they may be labels of "
            f"subgroups. {AS_LABELS} If they are hypotheses about one parameter, {names[0]}, write "
            "adjust(p_values, logic=True)."
        )
    return labelled(family, keys, close(family, p, simes=local == "simes"), "adjusted")


def _are_comparisons(p_values: Any, keys: Sequence[Any]) -> bool:
    """Whether the keys are all different, and are each a hypothesis or text that compares."""
    return (
        all(isinstance(key, str | Hypothesis) for key in keys)
        and (carries_space(p_values) or all(map(has_comparison_sign, keys)))
        and len(set(map(str, keys))) == len(keys)
    )


def _unrelated(p: Array, local: str) -> Array:
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = (hommel if local == "simes" else holm)(p[order])
    return np.maximum(as_decimals(adjusted), p)


def _under_own_keys(keys: Sequence[Any], adjusted: Array) -> Any:
    """Key the results as the input was, so that they can be a column of its table."""
    try:
        import pandas as pd
    except ImportError:
        return dict(zip(keys, adjusted.tolist(), strict=True))
    if isinstance(keys, list):
        keys = pd.Index(keys, name=INDEX if isinstance(keys[0], str) else None)
    return pd.Series(adjusted, keys, name="adjusted", copy=False)


def _is_matrix(p_values: Any) -> bool:
    if isinstance(p_values, list | tuple):
        return bool(p_values) and np.size(p_values[0]) > 1
    return hasattr(p_values, "columns") or np.prod(getattr(p_values, "shape", ())[1:]) > 1


def _identity(name: Any) -> Any:
    """What names are matched by. A file gives back 1.0 as a number in a row, and text on top."""
    try:
        return float(name) if math.isfinite(float(name)) else label(name)
    except (TypeError, ValueError):
        return label(name)


def _cells(matrix: Any) -> list[tuple[tuple[Any, Any], Any]]:
    """Each cell with its row and column, if the table has a cell for every pair of its names."""
    values = np.asarray(matrix, dtype=object)
    is_table = hasattr(matrix, "columns")
    rows = getattr(matrix, "index", ()) if is_table else range(len(values))
    columns = list(matrix.columns) if is_table else rows
    across, down = set(map(_identity, columns)), set(map(_identity, rows))
    # A triangle may lack the first row and the last column, as R prints it.
    is_square = values.shape == (len(down), len(across)) and len(down) == len(across)
    if not is_square or len(down - across) > 1:
        remedy = "If each cell is a test, write np.ravel(p_values)."
        if is_table:
            remedy = f"Pick one of its columns: {columns}. If each cell is a test, use .stack()."
        raise TypeError(f"p_values is a table, but its rows and columns are not the same. {remedy}")
    return list(zip(product(rows, columns), values.ravel(), strict=True))


def _each_pair_once(cells: Iterable[tuple[Any, Any]]) -> dict[tuple[Any, Any], float]:
    """A value for each pair of different names, which may be given in either order or in both."""
    names: dict[Any, Any] = {}
    given: dict[frozenset[Any], list[tuple[tuple[Any, Any], Any]]] = {}
    for pair, value in cells:
        a, b = (names.setdefault(_identity(name), name) for name in pair)
        if a != b:
            given.setdefault(frozenset([a, b]), []).append(((a, b), value))
    found = {}
    for both in given.values():
        filled = [cell for cell in both if str(cell[1]).strip() not in BLANKS] or both
        (a, b), p = filled[0][0], [number_at(*cell, "p_values") for cell in filled]
        if not math.isclose(min(p), max(p)):
            raise ValueError(
                f"p_values has both {min(p):g} and {max(p):g} for {a} and {b}. If the tests are "
                "one-sided, key them by hypotheses such as 'a <= b'. If they are unrelated, give "
                "them in a list."
            )
        found[a, b] = max(p)
    return found
