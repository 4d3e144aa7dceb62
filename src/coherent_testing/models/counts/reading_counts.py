"""Read counts. Their type and the arguments say what they mean, and never their headings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy

from ..._inputs import as_pandas, by_label, is_many, label, numbers
from ..._numerics import Array

MAX_CELLS = 500
MAX_TOTAL = 1e11
EVENT, NO_EVENT = "events", "none"


@dataclass(frozen=True)
class Tally:
    """The count of each category in each group. A lone group is named ""."""

    rows: dict[str, dict[str, float]]
    is_of_events: bool = False

    @cached_property
    def counts(self) -> dict[tuple[str, str], float]:
        return {(group, c): n for group, row in self.rows.items() for c, n in row.items()}

    @cached_property
    def names(self) -> list[str]:
        """The parameter of each cell. An event's is the name of its group."""
        return [
            group if self.is_of_events and c == EVENT else f"{group}.{c}" if group else c
            for group, c in self.counts
        ]

    def __str__(self) -> str:
        table = pd.DataFrame(list(self.rows.values()), list(self.rows)).astype("Int64")
        table["trials" if self.is_of_events else "total"] = table.sum(axis=1)
        groups = f"{len(table)} groups, " if len(table) > 1 else ""
        return f"{groups}{sum(self.counts.values()):,.0f} observations\n{table}"


def read_counts(counts: Any, categories: Any, count: Any) -> Tally:
    """Any of the forms that `Multinomial` takes."""
    rows = _rows(counts, categories, count)
    tally = _checked(Tally({group: _numbers(row, _of(group)) for group, row in rows.items()}))
    _refuse_margins(tally.rows)
    return tally


def read_events(events: Any, trials: Any) -> Tally:
    """Events out of trials, matched by label if both have labels, and otherwise by position."""
    is_matched = hasattr(events, "items") and hasattr(trials, "items")
    happened, tried = (
        _numbers(_labelled(given if is_many(given) else [given], name, "g"), name)
        for given, name in ((events, "events"), (trials, "trials"))
    )
    if is_matched and (odd := sorted(happened.keys() ^ tried.keys())):
        raise ValueError(f"events and trials must have the same groups: see '{odd[0]}'.")
    if is_many(trials) and len(tried) != len(happened):
        raise ValueError(f"events has {len(happened)} groups, and trials has {len(tried)}.")
    totals = [tried[group] for group in happened] if is_matched else list(tried.values())
    groups = tried if hasattr(trials, "items") and not hasattr(events, "items") else happened
    rows = {}
    for group, (x, n) in zip(groups, np.broadcast(list(happened.values()), totals), strict=True):
        if x > n:
            raise ValueError(f"'{group}' has {x:g} events in only {n:g} trials. Give events first.")
        rows[group] = {EVENT: float(x), NO_EVENT: float(n - x)}
    return _checked(Tally(rows, is_of_events=True))


def read_prior(prior: Any, tally: Tally, categories: Any, count: Any) -> Array:
    """A positive number for each cell, from one number or from a table like the counts."""
    prior, names = as_pandas(prior), tally.names
    if hasattr(prior, "items"):
        if isinstance(prior, pd.Series):
            rows = _by_cell(prior)
        elif isinstance(prior, pd.DataFrame) and categories is None and count is None:
            rows = _by_group(prior)
        else:
            is_table = isinstance(prior, pd.DataFrame) or any(map(_is_list, prior.values()))
            rows = _rows(prior, *((categories, count) if is_table else (None, None)))
        given = Tally(rows, tally.is_of_events)
        cells = dict(zip(given.names, given.counts.values(), strict=True))
        if odd := sorted(cells.keys() ^ set(names)):
            raise ValueError(f"prior and counts do not have the same cells: see '{odd[0]}'.")
        prior = {name: cells[name] for name in names}
    values = numbers(prior if isinstance(prior, dict) else np.ravel(prior), "prior")
    is_beta_pair = tally.is_of_events and len(values) == 2
    if len(values) not in (1, len(names)) and not is_beta_pair:
        raise ValueError(f"prior must be one number or {len(names)}, not {len(values)}.")
    if values.min() <= 0:
        raise ValueError(f"prior must be positive, but has the value {values.min():g}.")
    return np.resize(values, len(names))


Rows = dict[str, dict[str, Any]]


def _rows(counts: Any, categories: Any, count: Any) -> Rows:
    counts = as_pandas(counts)
    if categories is not None:
        categories = list(map(label, categories if is_many(categories) else [categories]))
    is_of_lists = isinstance(counts, Mapping) and any(map(_is_list, counts.values()))
    if is_of_lists and (count is not None or set(categories or ()) & set(map(label, counts))):
        counts = pd.DataFrame(counts)
    if isinstance(counts, pd.DataFrame):
        return _from_table(counts, categories, count)
    if count is not None:
        raise ValueError("count names a column, so counts must be a table.")
    if isinstance(counts, SeriesGroupBy | DataFrameGroupBy):
        counts = _counted(counts)
    if hasattr(counts, "value_counts"):
        _refuse_unless_counted(counts, "counts")
        if counts.index.nlevels > 1 and categories is None:
            return _by_cell(counts)
    elif is_of_lists and categories is None:
        first = next(filter(_is_list, counts.values()))
        entries = list(_labelled(first, "counts", "p"))
        raise ValueError(
            "counts is a dict of lists, whose keys could be categories or groups. If they are "
            f"categories, write Multinomial(counts, categories={list(counts)}). If they are "
            f"groups, name the entries of the lists, as in categories={entries}."
        )
    rows = _labelled(counts, "counts", "g")
    if not any(map(is_many, rows.values())):
        rows = {"": counts if hasattr(counts, "items") else list(rows.values())}
    return {group: _one_row(row, _of(group), categories) for group, row in rows.items()}


def _one_row(row: Any, name: str, categories: list[str] | None) -> dict[str, Any]:
    if hasattr(row, "value_counts"):
        _refuse_unless_counted(row, name)
    cells = _labelled(row, name, "p")
    if categories is None:
        return cells
    if hasattr(row, "items") or len(cells) != len(categories):
        raise ValueError(
            f"categories must name columns of a table, or each entry of a list, but {name} has "
            f"{list(cells)}."
        )
    return _labelled(pd.Series(list(cells.values()), categories), "categories")


def _refuse_unless_counted(series: Any, name: str) -> None:
    is_pandas = isinstance(series, pd.Series)
    if is_pandas:
        index = series.index
        levels = index.levels if index.nlevels > 1 else [index]
        is_in_words = any(level.dtype.kind not in "iufmM" for level in levels)
        is_a_column = isinstance(index, pd.RangeIndex) and index.name is None
        if is_in_words or (series.name == "count" and not is_a_column):  # as from value_counts
            return
    written = "values" if is_pandas else "pd.Series(values)"
    as_dict = "unstack(fill_value=0).T.to_dict()" if is_pandas and len(levels) > 1 else "to_dict()"
    raise ValueError(
        f"{name} is a Series that could hold raw observations or counts. For observations, pass "
        f"{written}.value_counts(). For counts, pass {written}.{as_dict}."
    )


def _counted(answers: Any) -> pd.Series:
    """How often each category stands in each group of a groupby."""
    if isinstance(answers, DataFrameGroupBy):
        raise TypeError(f"counts: pick the column of categories: [{answers.obj.columns[-1]!r}].")
    if missing := int((answers.obj.isna() | answers.ngroup().isna()).sum()):
        raise ValueError(f"counts: the group or the category is missing in {missing} rows.")
    _within_limit(answers.ngroups * answers.obj.nunique())
    tallies = {label(group): values.value_counts() for group, values in answers}
    return pd.DataFrame(tallies).fillna(0).sort_index().unstack()


def _from_table(table: pd.DataFrame, categories: list[str] | None, count: Any) -> Rows:
    if categories is None and count is None:
        if None in (*table.index.names, *table.columns.names):
            raise ValueError(_readings(table))
        return _by_group(table)
    wanted = [*(categories or ()), *([] if count is None else [label(count)])]
    table = table.dropna(how="all")
    columns = _labelled(table, "counts")
    if unknown := [name for name in wanted if name not in columns]:
        raise ValueError(f"counts has no column {unknown[0]!r}. It has {list(columns)}.")
    others = [c for name, c in columns.items() if name not in wanted and c.notna().any()]
    is_indexed = table.index.dtype.kind not in "iu" or table.index.name is not None
    if count is not None:
        if len(wanted) > 2:
            raise ValueError("With count=, categories is the one column that names each category.")
        index = map(table.index.get_level_values, range(table.index.nlevels)) if is_indexed else ()
        keys = [*index, *others, *(columns[name] for name in wanted[:-1])]
        return _from_long_table(columns[wanted[-1]], keys)
    if not is_indexed and len(others) > 1:
        raise ValueError(
            f"counts: any of {[column.name for column in others]} could name the groups. Say "
            f"which, as in Multinomial(table.set_index({others[0].name!r}), categories={wanted})."
        )
    table = pd.concat([columns[name] for name in wanted], axis=1)
    return _by_group(table.set_index(others[0]) if others and not is_indexed else table)


def _from_long_table(counts: pd.Series, keys: list[Any]) -> Rows:
    rows = _by_cell(counts.set_axis(pd.MultiIndex.from_arrays(keys)) if keys else counts)
    if sum(map(len, rows.values())) <= len(counts):  # every cell has a row
        return rows
    # Aa and aa may well be two labels, but if they share out one set of cells they are a slip.
    for labels in map(pd.Series, keys):
        spelled = labels.map(label).drop_duplicates()
        if len(twins := spelled[spelled.str.casefold().duplicated(keep=False)]):
            raise ValueError(
                f"counts: the labels {list(twins)} differ only in letter case, and some cells have "
                "no row. Spell them alike, or add a row with 0 for each empty cell."
            )
    return rows


def _readings(table: pd.DataFrame) -> str:
    """Each way in which a table could hold counts, as a line of code."""
    names, numeric = list(table.columns), list(table.select_dtypes("number").columns)
    lines = ["counts is a table, so say what it holds."]
    if len(numeric) > 1:
        text = [name for name in names if name not in numeric]
        rows = f"table.set_index({text[0]!r})" if text else "table"
        lines += [
            f"A row a group, and a column a category: Multinomial(table, categories={numeric}), "
            "leaving out any column of labels or totals.",
            "A row a group, with events out of trials: "
            f"Multinomial.from_events({rows}[{numeric[-2]!r}], {rows}[{numeric[-1]!r}]).",
        ]
    if numeric:
        lines.append(f"A row a cell: Multinomial(table, count={numeric[-1]!r}).")
    if names:
        groups = f".groupby({names[0]!r})[{names[-1]!r}]"
        counted = groups if len(names) > 1 else f"[{names[0]!r}].value_counts()"
        lines.append(f"A row an observation: Multinomial(table{counted}).")
    return "\n  ".join(lines)


def _by_group(table: pd.DataFrame) -> Rows:
    """A table with a row a group."""
    _within_limit(table.size)
    return {group: _labelled(row, "counts") for group, row in _labelled(table.T, "counts").items()}


def _by_cell(cells: pd.Series) -> Rows:
    """A Series with a row a cell, whose last label is the category. Cells left out are empty."""
    if cells.index.nlevels == 1:
        return {"": _labelled(cells, "counts")}
    _labelled(cells, "counts")  # refuses too many cells, and a label that is missing or repeated
    empty = dict.fromkeys(map(label, cells.index.get_level_values(-1).sort_values()), 0)
    rows: Rows = {}
    for (*group, category), count in cells.sort_index().items():
        rows.setdefault(label(tuple(group)), dict(empty))[label(category)] = count
    return rows


def _labelled(values: Any, name: str, prefix: str = "") -> dict[str, Any]:
    """The entries under their labels, or else numbered after a prefix."""
    if not is_many(values):
        raise TypeError(f"{name} must be a list, a dict, a table or a groupby, not {values!r}.")
    values = values if hasattr(values, "__len__") else list(values)
    _within_limit(len(values.columns if isinstance(values, pd.DataFrame) else values))
    if not hasattr(values, "items"):
        return {f"{prefix}{i}": value for i, value in enumerate(values, start=1)}
    remedy = "If its counts belong together, add them up first, with groupby and sum."
    return by_label(values.items(), name, remedy)


def _is_list(value: Any) -> bool:
    return is_many(value) and not hasattr(value, "items")


def _of(group: str) -> str:
    return f"counts of '{group}'" if group else "counts"


def _within_limit(cells: int) -> None:
    if cells > MAX_CELLS:
        raise ValueError(
            f"counts has at least {cells:,} cells, past the limit of {MAX_CELLS}. If they are "
            "observations, count them first, as in pd.Series(values).value_counts()."
        )


def _numbers(cells: dict[str, Any], name: str) -> dict[str, float]:
    if any(isinstance(value, bool | np.bool_) for value in cells.values()):
        raise TypeError(f"{name} holds True and False. Count them first, with value_counts().")
    found = dict(zip(cells, numbers(cells, name).tolist(), strict=True))
    for key, value in found.items():
        if value < 0 or not value.is_integer():
            raise ValueError(f"{name}: '{key}' is {value:g}, not a whole number from 0 up.")
    return found


def _checked(tally: Tally) -> Tally:
    _within_limit(len(tally.counts))
    if not tally.rows:
        raise ValueError("counts is empty.")
    for group, row in tally.rows.items():
        if len(row) < 2:
            raise ValueError(f"{_of(group)} must have at least two categories.")
        if not 0 < (total := sum(row.values())) <= MAX_TOTAL:
            raise ValueError(f"{_of(group)} must total between 1 and {MAX_TOTAL:g}, not {total:g}.")
        if totals := [name for name in (group, *row) if name.lower() == "total"]:
            raise ValueError(
                f"counts: '{totals[0]}' holds totals. Leave it out, or use Multinomial.from_events("
                "events, trials). If it is a category, rename it."
            )
    return tally


def _refuse_margins(rows: Rows) -> None:
    """Refuse a line that is the sum of the rest, if a crossing one is too or pandas named it."""
    groups, categories = list(rows), list(dict.fromkeys(c for row in rows.values() for c in row))
    table = np.array([[row.get(c, 0) for c in categories] for row in rows.values()])
    for end in (-1, 0):
        sums = [
            names[end]
            for names, lines in ((groups, table), (categories, table.T))
            if len(lines) > 2 and (2 * lines[end] == lines.sum(axis=0)).all()
        ]
        if len(sums) == 2 or "All" in sums:
            raise ValueError(
                f"counts: '{sums[0]}' holds totals. Leave the margins out. If they are real "
                "counts, put them in another order."
            )
