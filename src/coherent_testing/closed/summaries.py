"""The closed test as a table for a paper: estimates, intervals, p-values and how they were got."""

import html
import textwrap
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from .._inputs import between_zero_and_one, confidence
from .._labels import labelled, read_values
from .._logic.formulas import (
    Constraint,
    Local,
    Row,
    all_of,
    opposite,
    rows_in,
    support,
    whole_numbers,
)
from .._logic.names import quote
from .._logic.parser import Sum, first_compared, is_number, plus
from .._logic.solver import satisfiable
from ..hypotheses import HypothesesLike, Hypothesis
from ..models.base import Model, NamedTest, Quantity, Reporting, reporting_of
from ..models.estimates import Estimates
from .bootstrap import Bootstrap
from .families import judged_through_parts
from .local_tests import Bonferroni, Joint, LocalTest, SmallestP, Supplied
from .procedure import LocalLike, local_test, read_family

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_GROUPS = 200
MOST_NAMED = 3
SMALL_GROUP = 15  # below this, estimating each spread alone costs much power


def summary(
    model: Model,
    hypotheses: HypothesesLike,
    level: float = 0.95,
    *,
    local: LocalLike = "min-p",
    ratios: bool = False,
) -> pd.DataFrame:
    """A row for each hypothesis: its estimate, a simultaneous interval, its test and p-values.

    Printed, the table says what was read, and names its methods and assumptions.

    Parameters
    ----------
    model
        `Estimates` or a `Multinomial`.
    hypotheses
        A list, or a dict that gives each a name. ``a = b`` is estimated as a minus b, ``a <= 2``
        as a, and ``|a - b| >= 1`` as what is between the bars. A one-sided hypothesis gets a
        one-sided bound. One about several quantities at once gets only its test.
    level
        The confidence that all the intervals cover their quantities at once.
    local
        As for `closed_test`.
    ratios
        Whether to undo the logarithms, for a fit with a log or logit link. A difference then
        becomes a ratio, and its standard error is the delta method's.

    Returns
    -------
    :
        The ``estimate``, its ``standard_error``, and the interval from ``low`` to ``high``. Then
        the ``statistic``, ``df`` and ``p_value`` of the hypothesis's own test, and the value
        ``adjusted`` by `closed_test`. An exact test has no statistic.

    Examples
    --------
    >>> groups = {"control": [4, 5, 6, 5], "low": [5, 7, 6, 6], "high": [8, 7, 9, 8]}
    >>> means = Estimates.from_groups(groups, equal_var=True)
    >>> summary(means, means.versus("control")).round(3)
                    estimate  standard_error    low   high  statistic   df  p_value  adjusted
    hypothesis
    low = control        1.0           0.577 -0.509  2.509      1.732  9.0    0.117     0.117
    high = control       3.0           0.577  1.491  4.509      5.196  9.0    0.001     0.001
    <BLANKLINE>
    Assumes independent normal groups with one variance, pooled; the sizes are control: 4,
    low: 4, high: 4. Test: t test. Adjusted by closed max-t tests (Dunnett's step-down
    method). The 95% intervals are simultaneous, from the estimates' joint distribution.
    For skewed data with unequal sizes, choose local="bootstrap".
    """
    level, report = confidence(level), reporting_of(model)
    if ratios and not (model.space.log_scale or getattr(model, "are_logarithms", False)):
        raise ValueError(
            "ratios=True needs parameters that are logarithms, as from a fit with a log or logit "
            "link. If you took the logarithms yourself, use np.exp(table[['estimate', 'low', "
            "'high']])."
        )
    family, keys = read_family(model, hypotheses)
    test = local_test(local, model, family)
    quantities = {i: found for i, h in enumerate(family) if (found := quantity_of(h))}
    described = np.full((len(family), 4), np.nan)
    if quantities:
        described[list(quantities)] = test.intervals(list(quantities.values()), level)
    estimate, error, low, high = described.T
    own = [_own_test(report, h, quantities.get(i)) for i, h in enumerate(family)]
    adjusted = test.adjusted()
    puzzling = [
        family[i]
        for i, quantity in quantities.items()
        if adjusted[i] < _alpha(level) and _allows(family[i], quantity, low[i], high[i])
    ]
    is_unbounded = (np.isneginf(low) & np.isposinf(high)).any()
    if ratios:
        estimate, low, high = np.exp([estimate, low, high])
        error = error * estimate
    columns = {"estimate": estimate, "standard_error": error, "low": low, "high": high}
    columns |= {"statistic": [one.statistic for one in own], "df": [one.df for one in own]}
    table = labelled(family, keys, columns | {"p_value": test.p_values, "adjusted": adjusted})
    table.attrs["ratios"] = ratios
    notes = [
        _method(test, [one.name for one in own], level if quantities else None),
        *_meanings(report, family, quantities, ratios),
        *_unused_p_values(test),
        *_why_rejected(test, puzzling, level, "1" if ratios else "zero"),
        *_cautions(test, is_unbounded),
    ]
    return with_notes(table, notes)


def closed_pairs(
    groups: Any,
    *,
    group: Hashable = None,
    value: Hashable = None,
    paired: bool | None = None,
    equal_var: bool = False,
    local: LocalLike = "min-p",
    level: float = 0.95,
) -> pd.DataFrame:
    """Compare every pair of means among up to 200 groups, with familywise error control.

    This is ``summary(means, means.pairs())`` for the groups' means, with a column for each name.
    With a pooled variance, no adjusted value is above Tukey-Kramer's or Holm's.

    Parameters
    ----------
    groups, group, value, paired
        As for `Estimates.from_groups`: a dict of samples, say, or a table and two of its columns.
    equal_var
        Whether to pool the variance. Otherwise each pair gets Welch's test. In small groups that
        loses much power, so pool if the design gives reason to expect one spread.
    local
        As for `closed_test`. ``"min-p"`` steps Tukey's method down, ``"bonferroni"`` is Shaffer's
        method, and ``"joint"`` with a pooled variance is the closed F test.
    level
        The confidence that all the intervals cover their differences at once.

    Returns
    -------
    :
        A row for each pair: the names ``a`` and ``b``, the ``difference`` of their means (a minus
        b) with its ``standard_error`` and simultaneous interval from ``low`` to ``high``, the
        ``p_value`` of its t test, and the ``adjusted`` p-value.

    Examples
    --------
    >>> groups = {"x": [1, 2, 3], "y": [2, 3, 4], "z": [4, 5, 6]}
    >>> closed_pairs(groups, equal_var=True).round(3)
       a  b  difference  standard_error    low   high  p_value  adjusted
    0  x  y        -1.0           0.816 -3.505  1.505    0.267     0.267
    1  x  z        -3.0           0.816 -5.505 -0.495    0.010     0.024
    2  y  z        -2.0           0.816 -4.505  0.505    0.050     0.050
    <BLANKLINE>
    Assumes independent normal groups with one variance, pooled; the sizes are x: 3, y: 3,
    z: 3. Test: t test. Adjusted by closed max-t tests (Westfall's method, which steps
    Tukey's down). The 95% intervals are simultaneous, from the estimates' joint
    distribution.
    'y = z' is rejected at 0.05 though its interval covers zero: the intervals must hold for
    every row at once, and the test only for the rows that could still be true.
    For skewed data with unequal sizes, choose local="bootstrap".
    """
    level = confidence(level)
    means = Estimates.from_groups(groups, equal_var, group=group, value=value, paired=paired)
    if not 2 <= (count := means.space.size) <= MAX_GROUPS:
        raise ValueError(f"groups: there must be between 2 and {MAX_GROUPS}, not {count:,}.")
    # These are means.pairs(), without the time that it takes to parse them.
    pairs, texts = list(combinations(range(count), 2)), list(map(quote, means.space.names))
    equal = Constraint((1, -1, 0), "=")
    family = [
        Hypothesis(means.space, Local(p, equal), f"{texts[p[0]]} = {texts[p[1]]}") for p in pairs
    ]
    test = local_test(local, means, family)
    tests = test.t_tests
    assert tests
    margins, adjusted = tests.errors * test.critical_values(tests, level), test.adjusted()
    a, b = np.array(means.space.names, dtype=object)[np.transpose(pairs)]
    columns = {"a": a, "b": b, "difference": tests.values, "standard_error": tests.errors}
    columns |= {"low": tests.values - margins, "high": tests.values + margins}
    columns |= {"p_value": test.p_values, "adjusted": adjusted}
    puzzling = np.flatnonzero((np.abs(tests.values) <= margins) & (adjusted < _alpha(level)))
    notes = [
        _method(test, [means.sampling_law.t_name], level),
        *_why_rejected(test, [family[i] for i in puzzling], level, "zero"),
        *_cautions(test, np.isinf(margins).any()),
    ]
    return with_notes(pd.DataFrame(columns), notes)


def plot_pairs(
    pairs: pd.DataFrame,
    *,
    kind: Literal["grid", "intervals"] = "grid",
    cutoff: float = 0.05,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a grid of adjusted p-values, or each pair's interval.

    `pairs` comes from `closed_pairs`, or is a `summary` in which each row compares two parameters.
    """
    from ..plots.comparisons import plot_grid, plot_intervals

    if kind not in ("grid", "intervals"):
        raise ValueError(f"kind must be 'grid' or 'intervals', not {kind!r}.")
    pairs = read_pairs(pairs, "low", "high") if kind == "intervals" else read_pairs(pairs)
    cutoff = between_zero_and_one(cutoff, "cutoff")
    if kind == "grid":
        return plot_grid(both_ways(pairs), cutoff, ax)
    return plot_intervals(pairs, cutoff, pairs.attrs.get("ratios", False), ax)


def read_pairs(pairs: pd.DataFrame, *also: str) -> pd.DataFrame:
    """A table from `closed_pairs`, or a `summary` given the same columns."""
    if {"estimate", "adjusted"} <= set(getattr(pairs, "columns", ())):
        ends = [_two_names(h) for h in read_values(pairs["adjusted"], "pairs", None)[0]]
        a, b = zip(*ends, strict=True)
        pairs = pairs.assign(a=list(a), b=list(b), difference=pairs["estimate"])
    needed = {"a", "b", "difference", "adjusted", *also}
    if not needed <= set(getattr(pairs, "columns", ())):
        raise TypeError("pairs must be a table from closed_pairs or summary.")
    return pairs


def both_ways(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each pair as a minus b and as b minus a. Ratios become differences of logarithms."""
    if pairs.attrs.get("ratios"):
        pairs = pairs.assign(difference=np.log(pairs["difference"]))
    mirrored = pairs.assign(a=pairs["b"], b=pairs["a"], difference=-pairs["difference"])
    return pd.concat([pairs, mirrored])


# The one quantity that a hypothesis is about, in the units and direction of its text


def quantity_of(hypothesis: Hypothesis) -> Quantity | None:
    """None if the hypothesis is about several quantities, or none."""
    flat, parts = hypothesis.space.flat, hypothesis.pieces
    about = {flat.direction(row) for part in parts for row in part.equations + part.inequalities}
    written = _written(hypothesis)
    rows: list[Sequence[Fraction | int]] = [row[:-1] for row in rows_in(hypothesis.formula)]
    for coefficients in ([written] if written else []) + rows:
        row = whole_numbers([*coefficients, 0])
        rising = flat.direction(row)
        if about and about <= {rising, opposite(rising)}:
            unit = Fraction(coefficients[support(row)[0]], row[support(row)[0]])
            is_two_sided = len(parts) > 1 or not parts[0].is_one_sided
            is_ceiling = rising in about  # which only a lower limit can refute
            needs_low, needs_high = is_two_sided or is_ceiling, is_two_sided or not is_ceiling
            return Quantity(row, unit, needs_low, needs_high, coefficients is written)
    return None


def _written(hypothesis: Hypothesis) -> list[Fraction | int] | None:
    """The coefficients of its first comparison, left minus right, or of what is between bars."""
    try:
        left, right = first_compared(hypothesis.text, hypothesis.space.vocabulary)
    except (ValueError, IndexError):  # it compares groups, or its text is no formula
        return None
    terms: Sum = right if is_number(left) else plus(left, -1, right)
    while bars := [term for term in terms if isinstance(term, tuple)]:
        terms = dict(bars[0])
    return [terms.get(i, 0) for i in range(hypothesis.space.size)]


def _allows(hypothesis: Hypothesis, quantity: Quantity, low: float, high: float) -> bool:
    """Whether the hypothesis can hold with the quantity within the bounds that it asks for."""

    def at_most(row: Row, limit: float) -> Constraint:
        top, bottom = (Fraction(limit) / quantity.unit).as_integer_ratio()
        return Constraint((*[bottom * entry for entry in row[:-1]], -top), "<=")

    within = [at_most(opposite(quantity.row), -low)] if quantity.needs_low else []
    within += [at_most(quantity.row, high)] if quantity.needs_high else []
    space = hypothesis.space
    return satisfiable(all_of([space.formula, hypothesis.formula, *within]), space.size)


def _two_names(hypothesis: Hypothesis) -> tuple[str, str]:
    row = quantity.row if (quantity := quantity_of(hypothesis)) else ()
    if sorted(filter(None, row)) != [-1, 1]:
        raise ValueError(f"pairs: '{hypothesis}' does not compare two parameters. Drop its row.")
    return hypothesis.space.names[row.index(1)], hypothesis.space.names[row.index(-1)]


def _own_test(report: Reporting, hypothesis: Hypothesis, quantity: Quantity | None) -> NamedTest:
    """The test that gives its p-value. A signed statistic rises with the quantity."""
    tested = [(report.test(part), part) for part in hypothesis.pieces if part.rank]
    if not tested:
        return NamedTest("none needed", np.nan)
    test, part = max(tested, key=lambda found: found[0].p_value)
    flat, row = hypothesis.space.flat, (part.equations + part.inequalities)[0]
    if test.signed and quantity and flat.direction(row) != flat.direction(quantity.row):
        return test._replace(statistic=0 - test.statistic)  # unlike -x, this never gives -0.0
    return test


# The notes under a table

NOTES = "notes"
WIDTH = 88


class NotedTable(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame that prints ``attrs["notes"]`` as a footer, also once rounded or sorted."""

    @property
    def _constructor(self) -> type["NotedTable"]:
        return NotedTable

    def __repr__(self) -> str:
        notes = [textwrap.fill(note, WIDTH) for note in self.attrs.get(NOTES, ())]
        # In a terminal pandas would hide the middle columns, which hold the intervals.
        with pd.option_context("display.max_columns", None, "display.width", 120):
            table = super().__repr__()
        return "\n".join([table, "", *notes]) if notes else str(table)

    def _repr_html_(self) -> str | None:
        table: Any = super()._repr_html_()
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.attrs.get(NOTES, ()))
        return table and f'{table}<div class="tex2jax_ignore mathjax_ignore">{notes}</div>'


def with_notes(table: pd.DataFrame, notes: Iterable[str]) -> NotedTable:
    """The table, with a paragraph under it for each note."""
    noted = NotedTable(table)
    noted.attrs = {**table.attrs, NOTES: tuple(notes)}
    return noted


def _alpha(level: float) -> float:
    return round(1 - level, 12)


def _names(some: Sequence[Hypothesis]) -> str:
    more = f" and {len(some) - MOST_NAMED:,} more" if len(some) > MOST_NAMED else ""
    return ", ".join(f"'{h}'" for h in some[:MOST_NAMED]) + more


def _method(test: LocalTest, names: list[str], level: float | None) -> str:
    """`names` are those of the members' own tests. With no level there are no intervals."""
    used = list(dict.fromkeys(names))
    if len(used) > 1:
        rows = [[h for h, n in zip(test.family, names, strict=True) if n == name] for name in used]
        used = [f"{name} for {_names(some)}" for name, some in zip(used, rows, strict=True)]
    words = f"Assumes {test.assumptions}. {test.heading}: {'; '.join(used)}."
    if is_several := len(test.family) > 1:
        words += f" Adjusted by {test.method}."
    if level:
        intervals = "intervals are simultaneous," if is_several else "interval is"
        is_plain = not is_several and test.t_tests and not isinstance(test, Bootstrap)
        method = "the usual one" if is_plain else test.interval_method
        words += f" The {100 * level:g}% {intervals} {method}."
    return words


def _meanings(
    report: Reporting, family: Sequence[Hypothesis], quantities: dict[int, Quantity], ratios: bool
) -> Iterator[str]:
    if ratios:
        yield "Estimates and limits are exponentiated, so a difference is shown as a ratio."
    if blank := [h for i, h in enumerate(family) if i not in quantities]:
        yield f"No single quantity describes {_names(blank)}, so there is no estimate."
    unclear = [i for i, q in quantities.items() if report.in_words(q) or not q.is_as_written]
    if unclear:
        quantity, names = quantities[unclear[0]], family[0].space.names
        terms = []
        for i in sorted(support(quantity.row), key=lambda i: quantity.row[i] < 0):
            sign, size = "-" if quantity.row[i] < 0 else "+", abs(quantity.row[i])
            terms.append(f"{sign} {names[i]}" if size == 1 else f"{sign} {size}*{names[i]}")
        words = report.in_words(quantity) or " ".join(terms).removeprefix("+ ")
        rest = ", and likewise for the rest" if len(unclear) > 1 else ""
        yield f"The estimate for '{family[unclear[0]]}' is {words}{rest}."


def _unused_p_values(test: LocalTest) -> Iterator[str]:
    if isinstance(test, Bonferroni | Bootstrap) and (joint := judged_through_parts(test.family)):
        yield (
            f"{_names([test.family[i] for i in joint])}: an intersection of other rows gets the "
            'smallest of their adjusted values. Its own p-value was not used; local="joint" would '
            "use it."
        )


def _why_rejected(
    test: LocalTest, puzzling: list[Hypothesis], level: float, null: str
) -> Iterator[str]:
    if not puzzling:
        return
    causes = []
    if len(test.family) > 1:
        causes.append(
            "the intervals must hold for every row at once, and the test only for the rows that "
            "could still be true"
        )
    if any(len(h.pieces) > 1 for h in puzzling):
        causes.append("an equivalence test looks at one side at a time, and an interval at both")
    if test.t_tests is None:
        causes.append("these intervals are more cautious than the tests")
    if any(row[-1] for h in puzzling for row in rows_in(h.formula)):
        null = "a null value"
    why, one = "; ".join(causes) or "the methods differ", len(puzzling) == 1
    yield (
        f"{_names(puzzling)} {'is' if one else 'are'} rejected at {_alpha(level):g} though "
        f"{'its interval covers' if one else 'their intervals cover'} {null}: {why}."
    )


def _cautions(test: LocalTest, is_unbounded: bool | np.bool_) -> Iterator[str]:
    """What was done about small groups, and when another method would be the better plan."""
    tests, seen = test.t_tests, getattr(test.model, "observations", None)
    if isinstance(test, Bootstrap) and is_unbounded:
        yield (
            "The intervals have no limits, because too many resamples repeat one value and so have "
            "no spread. These data are too few, or too often tied, for the bootstrap."
        )
    if not tests or isinstance(test, Bootstrap):
        return
    has_own_tests = isinstance(test, Joint | Supplied)
    df = tests.df if has_own_tests else tests.stepping_df
    if (reduced := df < tests.own_df).any():
        uses = [] if has_own_tests else ["adjusted values"]
        what = " and ".join([*uses, "intervals"] if (tests.df < tests.own_df).any() else uses)
        yield (
            f"For the {what}, the degrees of freedom of {len(set(test.owners[reduced])):,} of the "
            f"{len(test.family):,} rows were reduced, to as few as {df[reduced].min():.3g}, "
            "so that the error rate holds with small groups."
        )
    if seen and not seen.pooled and not seen.paired and len(test.family) > 1:
        sizes = seen.sizes[tests.weights.any(axis=0)]
        if len(sizes) > 2 and sizes.min() < SMALL_GROUP:
            yield (
                f"A spread estimated from {sizes.min()} values loses power. If the design "
                "suggests one spread, equal_var=True is the better plan. Choose before looking."
            )
    if seen and isinstance(test, SmallestP):
        sized = "" if seen.paired else " with unequal sizes"
        yield f'For skewed data{sized}, choose local="bootstrap".'
