"""A covariance and degrees of freedom for a fit, such that its tests hold with few data.

A sandwich or a mixed model estimates some variances better than others, so each contrast gets
Satterthwaite's degrees of freedom: twice its squared variance, over the variance of that variance.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, sparse, special

from ..._logic.convex import Piece
from ..._logic.formulas import Row
from ..._numerics import Array, Positions
from ..base import Density
from ..means.readings import checked_df
from ..means.wald import Wald
from ..simulation import Sampler, Simulation
from .coefficients import BY_HAND, Fit

FEWEST_DF = 30  # for an uncorrected sandwich, whose variances are then at most about 6% too small
MOST_PRODUCTS = 2e9  # about a second's work


class Errors(NamedTuple):
    covariance: Array
    description: str
    df: float = math.inf  # where one number serves every contrast
    by_contrast: "Sandwich | Components | None" = None


def errors_of(fit: Fit, weights: Array, df: float | None) -> Errors:
    """How to judge the combinations of a fit's terms that are the rows of `weights`."""
    adjective = "own" if fit.cov_type == "nonrobust" else f"'{fit.cov_type}'"
    own = f"its {adjective} covariance"
    if df is not None:
        return Errors(fit.covariance, f"{own} and the degrees of freedom given", checked_df(df))
    if "MixedLM" in fit.kinds:
        mixed = Components(fit.result)
        moved = "" if fit.result.reml else "its variances moved one scoring step towards REML, and "
        rule = "Satterthwaite's degrees of freedom (Kenward and Roger's in joint tests)"
        return Errors(mixed.covariance, moved + rule, by_contrast=mixed)
    if not (clusterings := clusterings_of(fit)):
        df, inflation = _residual_df(fit)
        tails = "large-sample normal tails" if math.isinf(df) else "t and F tails"
        times = "" if inflation == 1 else f" times {inflation:.3g}"
        return Errors(fit.covariance * inflation, f"{own}{times} and {tails}", df)
    if len(clusterings) > 1 or (rows := _as_least_squares(fit, clusterings[0])) is None:
        df = min(_uncorrected_df(fit.model.exog, each, weights) for each in clusterings)
        description = f"its own sandwich covariance and t and F tails on {df} degrees of freedom"
        return Errors(fit.covariance, description, df)
    # Unequal variances are the reason to ask for any HC, and HC3 is the safest under them.
    by_row = fit.cov_type.upper().startswith("HC")
    sandwich = Sandwich(*rows, fit.free, power=1 if by_row else 0.5)
    name = "HC3 covariance" if by_row else f"CR2 covariance of {sandwich.count:,} clusters"
    rule = "Bell and McCaffrey's degrees of freedom (Hotelling's approximate law in joint tests)"
    return Errors(sandwich.covariance, f"the {name} and {rule}", by_contrast=sandwich)


def clusterings_of(fit: Fit) -> list[Positions]:
    """If the covariance is a sandwich, each row's cluster, from 0. Under HC each has its own."""
    labels = None
    if fit.kinds & {"GEE", "PHReg"}:
        labels = fit.model.groups
    elif fit.cov_type.upper().startswith("HC"):
        labels = np.arange(len(fit.model.exog))
    elif fit.cov_type.lower() == "cluster":
        labels = fit.described.cov_kwds["groups"]
    return [pd.factorize(column)[0] for _, column in pd.DataFrame(labels).items()]


def _residual_df(fit: Fit) -> tuple[float, float]:
    """The residuals' degrees of freedom, which are infinite if no variance was estimated, and the
    factor by which the covariance is too small for want of them."""
    result = fit.described
    if fit.cov_type.upper() == "HAC":  # it sees about as much as blocks of that length would
        return float(min(result.nobs / (result.cov_kwds["maxlags"] + 1), result.df_resid)), 1
    is_estimated = (
        fit.kinds & {"RegressionModel", "RLM"}
        or ("GLM" in fit.kinds and not fit.knows_scale)
        or fit.has_dispersion
        or hasattr(result, "df_resid_inference")  # a panel's covariance
    )
    if not result.use_t and (not is_estimated or fit.cov_type.startswith("fixed")):
        return math.inf, 1
    df = float(getattr(result, "df_resid_inference", result.df_resid))
    if fit.cov_type == "nonrobust" and fit.has_dispersion:
        return df, len(fit.counts) / df  # maximum likelihood divides by the number of rows
    if fit.cov_type == "nonrobust" and not fit.counts.all():
        df = fit.counts.sum() - fit.free.shape[1]
        return df, fit.result.df_resid / df  # statsmodels counts rows of weight zero
    return df, 1


@dataclass(eq=False, kw_only=True)
class Satterthwaite(Wald):
    """Each contrast, and each set of them, has the degrees of freedom that `estimator` gives it.

    `df` is the fewest that any parameter has. Loadings times `to_terms` weigh the fit's terms.
    """

    estimator: "Sandwich | Components"
    to_terms: Array

    has_one_scale = False

    def _df_of(self, loadings: Array) -> Array:
        return df_of_each(self.estimator, loadings @ self.to_terms)

    def _f_test(self, rows: list[Row], rank: int) -> "FTest":
        basis = linalg.svd(self.normal.standardised(rows)[0], full_matrices=False)[2][:rank]
        return self.estimator.f_test(basis @ self.to_terms)

    def all_sided(self, piece: Piece) -> float:
        test = self._f_test([*piece.equations, *piece.inequalities], piece.rank)
        return test.tail(self.normal.piece_deviance(piece))

    @cached_property
    def _overall(self) -> "FTest":
        if self.focus is None:
            return self.estimator.f_test(self.to_terms)
        return self._f_test(self.focus.rows, self.dimension)

    def tail(self, discrepancy: float) -> float:
        """One law for all hypotheses, as cautious as the joint test and as the worst parameter."""
        return max(super().tail(discrepancy), self._overall.tail(discrepancy))

    # The posterior is one multivariate t, or its probabilities would not add up.
    def density(self, simulation: Simulation) -> Density:
        return Wald(self.normal, self.df, self.focus)

    def sampler(self) -> Sampler:
        return Wald(self.normal, self.df, self.focus).sampler()


class FTest(NamedTuple):
    """A deviance times `factor`, over `rank`, has an F law."""

    rank: int
    df: float
    factor: float

    @classmethod
    def hotelling(cls, rank: int, total: float) -> "FTest":
        """Take a covariance to be Wishart, given the total variance of its standardised entries."""
        df = rank * (rank + 1) / total
        return cls(rank, df - rank + 1, (df - rank + 1) / df)

    def tail(self, deviance: float) -> float:
        if self.df <= 0:  # too few clusters to reject any point
            return float(np.isfinite(deviance))
        return float(special.fdtrc(self.rank, self.df, self.factor * deviance / self.rank))


def df_of_each(estimator: "Sandwich | Components", contrasts: Array) -> Array:
    return np.array([estimator.f_test(contrast[None]).df for contrast in contrasts])


def _inverse_root(matrix: Array) -> Array:
    return np.asarray(np.linalg.inv(np.linalg.cholesky(matrix)))


class Sandwich:
    """Bell and McCaffrey's covariance for least squares, with Pustejovsky and Tipton's joint test.

    A cluster's residuals are too small by its leverage, so they are multiplied by (1 - leverage)
    to the minus `power`. The terms can move only along the columns of `free`.
    """

    def __init__(
        self, design: Array, residuals: Array, clusters: Positions, free: Array, power: float = 0.5
    ) -> None:
        basis, triangle = np.linalg.qr(design @ free)
        self._axes = free @ np.linalg.inv(triangle)
        # Rotated, a cluster has no more rows than terms, and each has a leverage of its own.
        sizes, order = np.bincount(clusters), np.argsort(clusters, kind="stable")
        rows, rotated, lengths = [], [], []
        for size in np.unique(sizes):
            members = order[sizes[clusters[order]] == size].reshape(-1, size)
            left, singular, right = np.linalg.svd(basis[members], full_matrices=False)
            rows.append((singular[..., None] * right).reshape(-1, basis.shape[1]))
            rotated.append(np.einsum("gnk,gn->gk", left, residuals[members]).ravel())
            lengths += [singular.shape[1]] * len(members)
        self._rows, self.count = np.concatenate(rows), len(lengths)
        owners = np.repeat(np.arange(self.count), lengths)
        self._totals = sparse.csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))))
        self._rest = 1 - (self._rows**2).sum(axis=1)
        # What one cluster determines alone leaves no residual, and so has no estimated variance.
        alone = self._rest < 1e-8
        self.unseen = self._axes @ self._rows[alone].T
        self._adjusted = self._rows * np.where(alone, np.inf, self._rest)[:, None] ** -power
        scores = self._totals @ (self._adjusted * np.concatenate(rotated)[:, None]) @ self._axes.T
        self.covariance = scores.T @ scores

    def f_test(self, contrasts: Array) -> FTest:
        """The moments are those under independent errors of one variance."""
        rank, width = len(contrasts), self._rows.shape[1]
        shares = self._adjusted @ (contrasts @ self._axes).T
        shares = shares @ _inverse_root(shares.T * self._rest @ shares).T
        # Ignoring that residuals are correlated errs on the safe side, and little if they are many.
        bound = 2 * ((self._totals @ (shares**2).sum(axis=1)) ** 2).sum()
        if bound < 1e-3 * rank or self.count * (rank * width) ** 2 > MOST_PRODUCTS:
            return FTest.hotelling(rank, bound)
        # Clusters g and h contribute own[g] if they are the same, less shared[g] @ shared[h].T.
        own = np.stack([self._totals @ (shares * s[:, None]) for s in shares.T], axis=1)
        shared = np.stack([self._totals @ (self._rows * s[:, None]) for s in shares.T], axis=1)
        same = shared @ shared.transpose(0, 2, 1)
        total = _total_variance(own - same) - _total_variance(same)
        for one in shared.transpose(1, 0, 2):
            products = np.tensordot(one, shared, axes=(0, 0))
            total += (products * (products + products.T)).sum()
        return FTest.hotelling(rank, total)


def _total_variance(blocks: Array) -> float:
    return float((blocks**2).sum() + (np.trace(blocks, axis1=1, axis2=2) ** 2).sum())


def _as_least_squares(fit: Fit, clusters: Positions) -> tuple[Array, Array, Positions] | None:
    """The design, residuals and clusters of the fit's last step, if that was least squares."""
    model, kinds = fit.model, fit.kinds
    if "RegressionModel" in kinds:
        return model.wexog, np.asarray(fit.result.wresid), clusters
    if "GEE" in kinds:
        is_plain = type(model).__name__ == "GEE" and model.weights is None and not model.constraint
        return _whitened_groups(model) if is_plain else None
    if not kinds & {"GLM", "Logit", "Probit", "Poisson"} or kinds & {"GLMGam", "PenalizedMixin"}:
        return None
    if clusters.max() + 1 == len(clusters) and np.any(getattr(model, "freq_weights", 1) > 1):
        raise ValueError(
            "fit has frequency weights, which its robust covariance reads as single observations. "
            "Repeat each row that many times, and refit without them."
        )
    scale, expected = ({"scale": 1.0}, {"observed": False}) if "GLM" in kinds else ({}, {})
    roots = np.sqrt(np.abs(model.hessian_factor(fit.values, **scale, **expected)))
    residuals = model.score_factor(fit.values, **scale) / np.where(roots > 0, roots, 1)
    return model.exog * roots[:, None], residuals, clusters


def _whitened_groups(model: Any) -> tuple[Array, Array, Positions]:
    """For each group of a GEE, rows whose plain products are those under its working covariance."""
    products = []
    for index, (mean, linear) in enumerate(model.cached_means):
        both = model.mean_deriv(model.exog_li[index], linear), model.endog_li[index] - mean
        spread = np.sqrt(model.family.variance(mean))
        solved = model.cov_struct.covariance_matrix_solve(mean, index, spread, both)
        products.append(np.column_stack(both).T @ np.column_stack(solved))
    units = np.sqrt(np.sum(products, axis=0).diagonal())
    squares, axes = np.linalg.eigh(products / units / units[:, None])
    rows = np.concatenate(np.sqrt(squares.clip(0))[..., None] * axes.transpose(0, 2, 1)) * units
    return rows[:, :-1], rows[:, -1], np.repeat(np.arange(len(products)), len(units))


def _uncorrected_df(design: Array, clusters: Positions, weights: Array) -> int:
    """The fewest degrees of freedom that least squares would give these comparisons, if enough."""
    width = design.shape[1]
    # With an equation for each outcome, every column of the design is judged.
    rows = weights[:, :width] if weights.shape[1] < 2 * width else np.eye(width)
    rows = np.pad(rows[rows.any(axis=1)], [(0, 0), (0, 1)])
    design = np.column_stack([design, np.ones(len(design))])  # a Cox model's baseline is one too
    sandwich = Sandwich(design, np.zeros(len(design)), clusters, linalg.orth(design.T))
    df = df_of_each(sandwich, rows).min(initial=clusters.max())
    if df < FEWEST_DF:
        raise ValueError(
            f"fit: its {clusters.max() + 1} clusters leave about {df:.0f} degrees of freedom. A "
            f"sandwich covariance of this kind cannot be corrected here, and needs {FEWEST_DF}. "
            "Fit least squares, a GLM or an unweighted GEE with one set of clusters, or analyse a "
            f"summary of each cluster. {BY_HAND}"
        )
    return round(float(df))


class Components:
    """The covariance of a mixed model's fixed effects, as a function of its estimated variances."""

    def __init__(self, fit: Any) -> None:
        sums = [sum(each) for each in zip(*_group_sums(fit), strict=True)]
        precision, first, second, traces = map(np.asarray, sums)
        self.covariance = inverse = np.linalg.inv(precision)
        steps = inverse @ first
        self._slopes = steps @ inverse  # the covariance's derivative in each variance parameter
        # The expected information of the restricted likelihood.
        information = (traces + np.einsum("kij,lji->kl", steps, steps)) / 2
        information -= np.einsum("ij,klji->kl", inverse, second)
        units = np.sqrt(np.outer(traces.diagonal(), traces.diagonal()))
        self._doubt = linalg.pinvh(information / units, rtol=1e-12) / units
        if not fit.reml:  # maximum likelihood makes the variances too small
            step = self._doubt @ np.trace(steps, axis1=1, axis2=2) / 2
            self.covariance = inverse + np.tensordot(step, self._slopes, axes=1)
        self._fitted = inverse
        if (information.diagonal() < 1e-9 * traces.diagonal()).any():
            raise ValueError(
                "fit: its fixed effects use up every group, so a random effect's variance has no "
                "estimate. Leave one of the two out."
            )

    def f_test(self, contrasts: Array) -> FTest:
        """Kenward and Roger's rule, which is exact where a balanced design has an exact test."""
        q, contrasts = len(contrasts), contrasts[:, : len(self._fitted)]  # the fixed effects
        contrasts = _inverse_root(contrasts @ self._fitted @ contrasts.T) @ contrasts
        slopes = contrasts @ self._slopes @ contrasts.T
        a1 = np.einsum("kii,kl,ljj->", slopes, self._doubt, slopes)
        a2 = np.einsum("kij,kl,lij->", slopes, self._doubt, slopes)
        if q > 1 and a2 < q * (1 - 1e-6):
            g = ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
            b = (a1 + 6 * a2) / (2 * q) / (3 * q + 2 * (1 - g))
            mean = 1 / (1 - a2 / q)
            ratio = mean**2 * (1 - (q - g) * b) ** 2 * (1 - (q + 2 - g) * b) / (1 + g * b)
            df = 4 + (q + 2) * ratio / (1 - ratio)
            if df > 2:
                return FTest(q, df, min(df / (df - 2) / mean, 1))
        # The rule matches the statistic's mean, which is infinite with two degrees of freedom.
        return FTest.hotelling(q, a2)


def _group_sums(fit: Any) -> Iterator[tuple[Array, Array, Array, Array]]:
    """For each group X'WX, X'W D W X, X'W D W D W X and trace(W D W D), where W is the inverse of
    its covariance, and D that covariance's derivative in each variance parameter."""
    model, effects = fit.model, np.asarray(fit.cov_re)
    places = combinations_with_replacement(range(model.k_re), 2)
    estimated = [(i, j) for i, j in places if i == j or effects[i, j]]
    variances = [fit.scale, *[effects[place] for place in estimated], *fit.vcomp]
    for index, design in enumerate(model.exog_li):
        blocks = [model.exog_re_li[index] if model.k_re else design[:, :0]]
        blocks += [each[index] for each in model.exog_vc.mats]
        blocks = [b.toarray() if sparse.issparse(b) else b for b in [design, *blocks]]
        # Rotated, the group has no more rows than columns. The other rows are pure noise.
        rotated = np.linalg.qr(np.hstack(blocks), mode="r")
        x, z, *others = np.hsplit(rotated, np.cumsum([b.shape[1] for b in blocks[:-1]]))
        crossed = [np.outer(z[:, i], z[:, j]) / (1 + (i == j)) for i, j in estimated]
        slopes = np.array([np.eye(len(x)), *[c + c.T for c in crossed], *[o @ o.T for o in others]])
        inverse = np.linalg.inv(np.tensordot(variances, slopes, axes=1))
        weighted, steps = inverse @ x, inverse @ slopes
        moved = slopes @ weighted
        traces = np.einsum("kij,lji->kl", steps, steps)
        traces[0, 0] += (len(design) - len(x)) / fit.scale**2
        second = moved.transpose(0, 2, 1)[:, None] @ (inverse @ moved)
        yield x.T @ weighted, weighted.T @ moved, second, traces
