"""A factor's marginal means, as combinations of the terms of a patsy or formulaic fit."""

import ast
import math
from collections.abc import Iterable, Mapping
from itertools import chain, compress, product
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import distance

from ..._inputs import as_pandas, is_many, label
from ..._logic.formulas import rows_in, support
from ..._numerics import Array, Mask
from ...hypotheses import Hypothesis, HypothesisLike, Space
from ..means.readings import Reading
from .coefficients import LOG_LINKS, Fit
from .regressions import fixed_relations, reading_of

Names = str | Iterable[str]
WITHOUT_INTERCEPT = {"PHReg", "OrderedModel", "_ConditionalModel"}
CHANGED = (
    "fit: its formula and table no longer give the design that was fitted, or give none at these "
    "values. Keep each variable, such as x * k or x / x.std(), in a column of the table, and refit."
)


def read_margins(
    fit: Fit, factor: Names, by: Names | None, at: Mapping[str, Any] | None, df: float | None
) -> Reading:
    design = Design(fit)
    settings = design.settings({} if at is None else at)
    factors = [name for name in settings if len(settings[name]) > 1 or name in design.categories]
    inner, outer = _chosen(factor, "factor", factors), _chosen(by or [], "by", factors)
    if not inner or len({*outer, *inner}) < len(outer + inner):
        raise ValueError("factor must name at least one factor, and none twice or also in by.")
    cells = list(product(*[settings[name] for name in outer + inner]))
    weights = design.mean_rows(settings, outer + inner)
    notes = _notes(fit, {n: s for n, s in settings.items() if n not in outer + inner}, at or {})

    fit.check_usable(weights)
    if fit.aliased.size:
        kept = _determined(weights / fit.units, fit.aliased)
        lost = ", ".join(map(label, compress(cells, ~kept)))
        if not kept.any():
            raise ValueError(
                f"fit: the means {lost} are not estimable: they need a combination of levels that "
                "has no data, or the factor is confounded with another. Refit without the "
                "interaction or that level; for nested subjects, use a mixed model."
            )
        notes += [f"Left out, as the data do not determine them: {lost}"] if lost else []
        cells, weights = list(compress(cells, kept)), weights[kept]
    if fit.kinds & WITHOUT_INTERCEPT:  # or else their zero would be the reference level's
        weights = weights - weights.mean(axis=0)
        notes.append("Relative to the average of these means")
    if fit.link_falls:
        weights = -weights
        notes.append("Negated, so that they rise with the mean")

    names = [label(cell) for cell in cells]
    strata: dict[str, dict[str, str]] = {}
    for cell, name in zip(cells, names, strict=True):
        strata.setdefault(label(cell[: len(outer)]), {})[label(cell[len(outer) :])] = name
    is_log = fit.link in LOG_LINKS
    where = fixed_relations(fit, weights, names, "log({})" if is_log else "{}")
    kind = Space if is_log or fit.link == "identity" else Linked
    space = kind(names, where=where, groups=strata if outer else None, log_scale=is_log)
    return reading_of(fit, space, weights, df, notes)._replace(strata=list(strata.values()))


def _determined(rows: Array, aliased: Array) -> Mask:
    """Which means can be estimated: their undetermined part is zero, or matches another's."""
    gaps = np.vstack([np.zeros(aliased.shape[1]), rows @ aliased]) / np.abs(rows).max()
    return np.asarray((distance.cdist(gaps[1:], gaps) < 1e-8).sum(axis=1) > 1)  # besides itself


class Linked(Space):
    """Means on a scale, such as the probit, on which amounts have no everyday reading."""

    def hypothesis(self, statement: HypothesisLike, *, name: str | None = None) -> Hypothesis:
        found = super().hypothesis(statement, name=name)
        # Only a contrast of means, or a single mean, may be compared, and only with zero.
        rows = rows_in(found.formula)
        if not all(row[-1] == 0 and (sum(row) == 0 or len(support(row)) == 1) for row in rows):
            raise ValueError(
                f"{found.text!r} could be about the means or about their link, which differ. For "
                "ratios of rates or odds, refit with a log or logit link. For the link's own "
                "scale, use Estimates(means.to_frame().estimate, means.covariance, df=means.df)."
            )
        return found


def _notes(fit: Fit, others: dict[str, list[Any]], at: Mapping[str, Any]) -> list[str]:
    averaged = [name for name, levels in others.items() if len(levels) > 1]
    notes = [f"Averaged equally over {', '.join(averaged)}"] if averaged else []
    held = []
    for name, (value, *more) in others.items():
        shown = f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        if not more:
            held.append(shown if name in at else f"the mean {shown}")
    notes += [f"At {', '.join(held)}"] if held else []
    notes += [f"On the {fit.link} scale"] if fit.link != "identity" else []
    if any(getattr(fit.model, name, None) is not None for name in ("offset", "exposure")):
        notes.append("For one unit of exposure and no offset")
    return notes


def _chosen(given: Names, argument: str, factors: list[str]) -> list[str]:
    written = [given] if isinstance(given, str) else list(given)
    chosen = [n if n in factors else str(n).removeprefix("C(").removesuffix(")") for n in written]
    for name in chosen:
        if name not in factors:
            raise ValueError(
                f"{argument}: {name!r} is not among the factors {factors}. If it is a number, list "
                f"its values in at=, or refit with C({name})."
            )
    return chosen


class Design:
    """A fit's formula, and in `data` the rows that were fitted and the columns that it uses."""

    def __init__(self, fit: Fit) -> None:
        self.fit, stored = fit, fit.model.data
        self.spec: Any = getattr(stored, "model_spec", None) or getattr(stored, "design_info", None)
        if self.spec is None:
            raise ValueError(
                "fit must come from a formula, as in smf.ols('breaks ~ wool', table).fit()."
            )
        if not set(self.spec.column_names) <= set(fit.names):
            raise ValueError(
                f"fit: a {type(fit.model).__name__} model has no single mean for each level. "
                "Compare its coefficients with Estimates.from_fit."
            )
        frame = pd.DataFrame(as_pandas(stored.frame))
        if len(frame) > len(fit.model.exog):
            kept = frame.index.isin(stored.row_labels)
            if not frame.index.is_unique:
                kept = ~np.isin(np.arange(len(frame)), getattr(stored, "missing_row_idx", []))
            frame = frame[kept]
        self.variables: dict[Any, set[str]] = {}  # of each expression in the formula
        self.categories: dict[str, Any] = {}  # of the variables that it treats as factors
        for expression, names, levels in _expressions(self.spec):
            self.variables[expression] = names = names & set(frame.columns)
            self.categories |= {name: levels for name in names if levels is not None}
        frame = frame.loc[:, frame.columns.isin(set().union(*self.variables.values()))]
        # Formulaic takes pandas's "string" type for a factor only while it fits.
        self.data = frame.astype(dict.fromkeys(frame.select_dtypes("string"), object))

    def settings(self, at: Mapping[str, Any]) -> dict[str, list[Any]]:
        """The values of each variable at which to predict."""
        if not isinstance(at, Mapping) or not set(at) <= set(self.data):
            raise ValueError(f"at must be a dict with keys among {list(self.data)}, not {at!r}.")
        settings = {name: self._usual_values(name) for name in self.data}
        for name, given in at.items():
            values = list(dict.fromkeys(given)) if is_many(given) else [given]
            expected = "a number, or a list of numbers"
            allowed = [isinstance(value, Real) and math.isfinite(value) for value in values]
            if name in self.categories:
                expected = f"among its levels {settings[name]}"
                allowed = [value in settings[name] for value in values]
            if not values or not all(allowed):
                raise ValueError(f"at: {name!r} must be {expected}, not {given!r}.")
            settings[name] = values
        return settings

    def _usual_values(self, name: str) -> list[Any]:
        """The levels of a factor or of a number with two values, and otherwise the mean."""
        column, counts = self.data[name], self.fit.counts
        seen = column[counts > 0].drop_duplicates().sort_values().tolist()
        if name not in self.categories:
            return seen if len(seen) == 2 else [float(np.average(column, weights=counts))]
        levels = self.categories[name]
        if len(seen) > len(levels):
            raise ValueError(
                f"fit: the formula cuts '{name}' into categories. Store those in a column of their "
                "own, and refit with it."
            )
        return [level for level in levels if level in seen] if set(seen) <= set(levels) else seen

    def mean_rows(self, settings: dict[str, list[Any]], kept: list[str]) -> Array:
        """The mean row of the design in each cell. A term varies only its own factors, so it is
        averaged over those alone, and the grid of all combinations is never built."""
        order, grids = list(dict.fromkeys([*kept, *settings])), []
        for term in self.spec.term_slices:
            varied = set(kept).union(*[self.variables.get(e, ()) for e in term.factors])
            values = [settings[name] if name in varied else settings[name][:1] for name in order]
            grids.append(list(product(*values)))
        rows = self._rows_at(pd.DataFrame(chain(*grids), columns=order))
        cells = math.prod(len(settings[name]) for name in kept)
        means = np.zeros((cells, len(self.fit.names)))
        for grid, columns in zip(grids, self.spec.term_slices.values(), strict=True):
            block, rows = np.split(rows, [len(grid)])
            places = [self.fit.names.index(name) for name in self.spec.column_names[columns]]
            means[:, places] = block[:, columns].reshape(cells, len(grid) // cells, -1).mean(axis=1)
        return means

    def _rows_at(self, points: pd.DataFrame) -> Array:
        """The fitted rows go along, to show that the formula still means what it meant then."""
        points = points.astype({name: self.data[name].dtype for name in self.categories})
        table, fitted = pd.concat([self.data, points], ignore_index=True), self.fit.model.exog
        try:
            again, rows = np.split(_build(self.spec, table), [-len(points)])
        except Exception as cause:  # it runs the user's own expressions
            raise ValueError(CHANGED) from cause
        if again.shape != fitted.shape or not np.allclose(again, fitted, rtol=1e-9, atol=1e-12):
            raise ValueError(CHANGED)
        return rows


def _build(spec: Any, table: pd.DataFrame) -> Array:
    if hasattr(spec, "get_model_matrix"):  # formulaic
        return np.asarray(spec.get_model_matrix(table), dtype=float)
    from patsy import dmatrix

    return np.asarray(dmatrix(spec, table))


def _expressions(spec: Any) -> list[tuple[Any, set[str], Any]]:
    """Each expression in a formula, the names in it, and its categories if it has any."""
    if hasattr(spec, "factor_infos"):  # patsy
        return [(e, _names_in(e.code), info.categories) for e, info in spec.factor_infos.items()]
    levels = {text: state.get("categories") for text, (_, state) in spec.encoder_state.items()}
    return [(e, set(map(str, v)), levels.get(e.expr)) for e, v in spec.factor_variables.items()]


def _names_in(code: str) -> set[str]:
    """The variables in an expression, with those written as Q("body weight")."""
    nodes = list(ast.walk(ast.parse(code)))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    functions = {call.func for call in calls}
    quoted = {ast.literal_eval(call.args[0]) for call in calls if ast.unparse(call.func) == "Q"}
    return quoted | {n.id for n in nodes if isinstance(n, ast.Name) and n not in functions}
