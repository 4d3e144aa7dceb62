"""Read groups of measurements, and estimate their means.

The container's type and the caller's arguments say what is a group. Headings and values never do.
"""

from collections.abc import Hashable, Iterable, Sized
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy
from scipy import linalg

from ..._inputs import as_pandas, by_label, is_many, numbers
from ..._numerics import Array
from ...hypotheses import Space
from .paired import Hotelling, PairedNormal
from .readings import Observations, Reading
from .wald import Normal, Wald
from .welch import Welch

MAX_GROUPS = 5000
NAMES_SHOWN = 8


def read_groups(
    groups: Any, equal_var: bool, group: Hashable, value: Hashable, paired: bool | None
) -> Reading:
    for name, flag in {"equal_var": equal_var, "paired": paired or False}.items():
        if not isinstance(flag, bool | np.bool_):
            raise TypeError(f"{name} must be True or False, not {flag!r}.")
    if paired and equal_var:
        raise ValueError(
            "equal_var is for independent groups, so leave it out. To pool the variances of paired "
            "columns, fit the subjects as a factor and use Estimates.marginal_means."
        )
    samples = _samples(groups, group, value, paired)
    if all(len(sample) == 1 for sample in samples.values()):
        raise ValueError("groups: with one value in each group, the variance has no estimate.")
    # Measuring each group from its first value keeps the digits that a large shift would drown.
    shifted = [sample - sample[0] for sample in samples.values()]
    if not any(map(np.any, shifted)):
        raise ValueError("groups: the variance is zero, as no group's values vary.")
    offsets = [sample.mean() for sample in shifted]
    means = [Fraction(s[0]) + Fraction(x) for s, x in zip(samples.values(), offsets, strict=True)]
    residuals = [sample - offset for sample, offset in zip(shifted, offsets, strict=True)]
    seen = Observations(residuals, bool(paired), bool(equal_var) or len(samples) == 1)
    return (_paired if paired else _independent)(Space(samples), means, seen)


def _independent(space: Space, means: list[Fraction], seen: Observations) -> Reading:
    sizes, squares = seen.sizes, np.array([sample @ sample for sample in seen.residuals])
    df: Array | float
    if seen.pooled:
        df, kind, spread = float((sizes - 1).sum()), Wald, "one variance, pooled"
        variances = squares.sum() / df / sizes
    elif squares.all():
        df, kind, spread = sizes - 1.0, Welch, "a separate variance each (Welch)"
        variances = squares / df / sizes
    else:
        flat = int(squares.argmin())
        cause = "has only one value" if sizes[flat] == 1 else "has no spread"
        raise ValueError(
            f"groups: group '{space.names[flat]}' {cause}, so its own variance has no estimate. "
            "If the groups can be taken to share one variance, pass equal_var=True."
        )
    law = kind(Normal(means, np.diag(np.sqrt(variances)), space.flat), df)
    return Reading(space, np.diag(variances), law, f"independent normal groups with {spread}", seen)


def _paired(space: Space, means: list[Fraction], seen: Observations) -> Reading:
    rows = int(seen.sizes[0])
    # Unlike Cholesky's, this root exists when there are more columns than rows.
    root = linalg.qr(np.transpose(seen.residuals), mode="r")[0][: len(means)].T
    root /= np.sqrt(rows * (rows - 1))
    words = (
        f"{rows:,} independent rows of paired normal values, with any variances and correlations"
    )
    law = Hotelling(PairedNormal(means, root, space.flat, space.names), rows - 1.0)
    return Reading(space, root @ root.T, law, words, seen)


def _samples(
    groups: Any, group: Hashable, value: Hashable, paired: bool | None
) -> dict[str, Array]:
    groups = as_pandas(groups)
    if type(groups).__module__.startswith("polars") and hasattr(groups, "agg"):
        raise TypeError("groups: pass the polars frame itself, with group= and value=.")
    if group is not None or value is not None:
        groups = _long(groups, group, value, paired)
    elif paired:
        groups = _whole_rows(groups)
    elif isinstance(groups, pd.DataFrame) and paired is None:
        groups = _long(groups, *_label_and_value(groups), paired)
    elif isinstance(groups, pd.DataFrame):
        groups = {name: column[~_blank(column)] for name, column in _named(_wide(groups)).items()}
    elif isinstance(groups, np.ndarray) and groups.ndim == 2:
        raise ValueError(
            "groups is a two-dimensional array a, whose groups may be its rows or its columns. "
            "Pass list(a) for a row a group, or list(a.T) for a column a group. If a row is one "
            "subject, pass paired=True."
        )
    return {name: numbers(values, f"group '{name}'") for name, values in _named(groups).items()}


def _named(groups: Any) -> dict[str, Any]:
    if isinstance(groups, Sized) and not isinstance(groups, pd.DataFrame):
        _check_count(len(groups))
    remedy = "If they are one group, join them, as with str.strip(). If they are two, rename one."
    if not (named := by_label(_keys_and_samples(groups), "groups", remedy)):
        raise ValueError("groups is empty.")
    _check_count(len(named))
    spellings: dict[str, str] = {}
    for name in named:
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            raise ValueError(
                f"groups: the labels {first!r} and {name!r} differ only in letter case. If they "
                f"are one group, spell them alike, as with table.replace({name!r}, {first!r}). If "
                "they are two, rename one."
            )
    return named


def _keys_and_samples(groups: Any) -> Iterable[tuple[Any, Any]]:
    """The contents of a dict, a groupby of one column, a table of columns or a list of samples."""
    if isinstance(groups, DataFrameGroupBy):
        raise TypeError("groups: pick one column first, as in table.groupby('feed')['weight'].")
    if isinstance(groups, SeriesGroupBy):
        if unlabelled := int(groups.ngroup().isna().sum()):
            raise ValueError(f"groups: the group label is missing in {unlabelled} rows.")
        return list(groups)
    if hasattr(groups, "items"):
        return list(groups.items())
    if is_many(groups):
        return [(f"g{i}", sample) for i, sample in enumerate(groups, start=1)]
    if hasattr(groups, "sampling_law"):
        raise TypeError("groups must be data. For a model, use summary(model, model.pairs()).")
    raise TypeError(f"groups must be a dict, a table, a groupby or a list, not {groups!r}.")


def _check_count(count: int) -> None:
    if count > MAX_GROUPS:
        raise ValueError(f"groups has {count:,} groups, past the limit of {MAX_GROUPS:,}.")


def _is_text(column: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(column.infer_objects())


def _blank(cells: Any) -> Any:
    """Which cells of a table or a column are missing, or hold only spaces."""
    others = pd.unique(pd.DataFrame(cells).select_dtypes(exclude="number").to_numpy(object).ravel())
    return cells.isna() | cells.isin([c for c in others if isinstance(c, str) and not c.strip()])


def _without_blank_rows(table: pd.DataFrame) -> pd.DataFrame:
    return table[~_blank(table).all(axis=1)]


def _label_and_value(table: pd.DataFrame) -> tuple[Hashable, Hashable]:
    """The columns of a table that has one of text and one of numbers. Any other is ambiguous."""
    if table.empty:
        raise ValueError("groups is empty.")
    texts = [name for name, column in table.items() if _is_text(column)]
    others = [name for name in table.columns if name not in texts]
    if len(texts) == len(others) == 1:
        return texts[0], others[0]
    group = (texts or others)[0]
    if table.shape[1] == 1:
        raise ValueError(
            f"groups has only the column {group!r}. If that is one group, pass paired=False. If "
            "the index names the groups, pass table.reset_index()."
        )
    # Suggest the last numeric column as the value, or failing that the last other one.
    value = next(name for name in reversed([*table.columns, *others]) if name != group)
    more = ", ..." if table.shape[1] > NAMES_SHOWN else ""
    shown = ", ".join(map(repr, table.columns[:NAMES_SHOWN])) + more
    raise ValueError(
        f"groups: say what the columns {shown} hold.\n"
        f"  If one names the groups and one is measured: group={group!r}, value={value!r}\n"
        "  If each is an independent group: paired=False\n"
        "  If each is measured on the same subjects, a row each: paired=True"
    )


def _long(table: Any, group: Hashable, value: Hashable, paired: bool | None) -> Any:
    if isinstance(table, dict):
        table = pd.DataFrame(table)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            f"group= and value= name columns of a table, not of {type(table).__name__}."
        )
    for argument, name in {"group": group, "value": value}.items():
        if list(table.columns).count(name) != 1 or group == value:
            raise ValueError(
                f"{argument}={name!r}: group= and value= must name two different columns among "
                f"{list(table.columns)}."
            )
    if paired:
        raise ValueError(
            "paired=True needs a row a subject and a column a group. With the name of the "
            f"subjects' column, pass table.pivot(index=..., columns={group!r}, values={value!r})."
        )
    table = _without_blank_rows(table)
    if unlabelled := int(_blank(table[group]).sum()):
        raise ValueError(f"groups: the label in {group!r} is missing in {unlabelled} rows.")
    return table.groupby(group, observed=True)[value]


def _wide(table: pd.DataFrame) -> pd.DataFrame:
    """A table whose every column is to be a group."""
    _check_count(table.shape[1])
    for name, column in table.items():
        has_text = _is_text(column) and column.notna().any()
        if has_text and pd.to_numeric(column, "coerce").isna().all():
            raise ValueError(
                f"groups: the column {name!r} holds no numbers. If it names the rows, pass "
                f"table.set_index({name!r}). If the groups, pass group={name!r} and value=."
            )
    return table


def _whole_rows(groups: Any) -> pd.DataFrame:
    """Paired columns, with every subject once and in every column."""
    if hasattr(groups, "ngroups"):
        raise TypeError("paired=True needs a table with a row a subject; make one with pivot().")
    if isinstance(groups, np.ndarray):
        groups = list(groups.T)
    if not isinstance(groups, pd.DataFrame):
        # Series are matched by their indexes, and other samples by position.
        groups = pd.DataFrame({name: pd.Series(s) for name, s in _named(groups).items()})
    table = _without_blank_rows(_wide(groups))
    if table.index.has_duplicates:
        raise ValueError(
            f"groups: several rows are called '{table.index[table.index.duplicated()][0]}'. If "
            "they are one subject, pass table.groupby(table.index).mean(). If they are "
            "different subjects, pass table.reset_index(drop=True)."
        )
    if len(blanks := np.argwhere(_blank(table).to_numpy(bool))):
        row, column = blanks[0]
        raise ValueError(
            f"groups: row '{table.index[row]}' has no value for '{table.columns[column]}', and "
            "paired columns need whole rows. If its absence cannot bias the means, pass "
            "table.dropna(). To use every value, fit a mixed model for Estimates.marginal_means."
        )
    return table
