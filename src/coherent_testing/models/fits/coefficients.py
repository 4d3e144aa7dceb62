"""The coefficients of a statsmodels fit, its own covariance, and what is wrong with either."""

import re
from itertools import compress
from typing import Any

import numpy as np
from scipy import linalg

from ..._inputs import label
from ..._numerics import Array, Mask

LIKELIHOODS = {"GLM", "DiscreteModel", "PHReg", "GenericLikelihoodModel", "_ConditionalModel"}
LOG_LINKS = {"log", "logit", "log hazard"}
NEAR_ENOUGH = 0.1  # standard errors, from the reported estimate to the true maximum
LAST_STEP = 0.02  # standard errors, that a robust fit may still have been moving when it stopped
NEWTON_STEPS = 4
PSEUDO_INVERSE_CUTOFF = 1e-15  # statsmodels' own, of the least singular value over the largest
SETTLED = 0.05  # the most that one such step changes the variance of a finite term, relatively
INFINITE = (
    "have no finite estimate: the likelihood keeps rising as they grow, as when every outcome in a "
    "group is the same (separation). Merge or drop that group, or test the counts with Multinomial"
)
COLLINEAR = "are collinear, so they have no unique estimate. Refit without one of them"
RESCALE = (
    "If a covariate's values are huge, or far from zero beside their spread as a date's are, "
    "subtract its mean, divide by its standard deviation, and refit."
)
BY_HAND = "To take numbers as they stand, use Estimates(values, covariance, df=)."


class Fit:
    """A statsmodels result whose estimates can be trusted, but for the terms in `faults`."""

    units: Array  # multiplying by these puts the coefficients on comparable scales
    aliased: Array  # orthonormal columns, in those units, along which the fit does not change
    constraints: Array  # rows of length 1, in those units, that the fit held fixed
    free: Array  # columns that span the other directions
    faults: dict[str, Mask]  # why some terms cannot be used, and which they are

    def __init__(self, result: Any) -> None:
        self.result, self.kinds = result, _readable_kinds(result)
        self.model, self.covariance = result.model, _covariance(result)
        self.values = np.ravel(result.params, "F")
        # A constrained fit copies the result of a smaller one, and not its description.
        self.described = getattr(result, "results_constrained", result)
        self.cov_type = getattr(self.described, "cov_type", "nonrobust")
        self.names, self.counts = self._read_names(), _counts(self.model, self.kinds)
        self.units, self.aliased = self._read_design()
        self._check_converged()

        held = self._read_constraints() / self.units
        self.constraints = held / np.linalg.norm(held, axis=1, keepdims=True)
        # A dispersion is not free in the search for a maximum, as it may be at its bound.
        dispersion = np.eye(len(self.names))[[-1] if self.has_dispersion else []]
        held = np.vstack([self.aliased.T, self.constraints, dispersion])
        self.free = linalg.null_space(held) / self.units[:, None]

        self.faults = {}
        if self.aliased.size and "GLM" in self.kinds and self.cov_type == "nonrobust":
            # Whether a GLM's own pseudo-inverse and scale see collinearity depends on rounding.
            scale = result.scale if self.knows_scale else self.model.estimate_scale(result.mu)
            self.covariance = self._covariance_at(self.values, scale=scale, observed=False)
        elif self.aliased.size and not self._survives_aliasing():
            self.faults[COLLINEAR] = np.linalg.norm(self.aliased, axis=1) > 1e-8
        if self.kinds & LIKELIHOODS and "NominalGEE" not in self.kinds:
            self.faults[INFINITE] = self._infinite_terms()

    def check_usable(self, weights: Array, remedy: str = "") -> None:
        for fault, broken in self.faults.items():
            if culprits := list(compress(self.names, broken & weights.any(axis=0))):
                raise ValueError(f"fit: the terms {culprits} {fault}{remedy}.")

    @property
    def link(self) -> str:
        if link := getattr(getattr(self.model, "family", self.model), "link", None):
            return type(link).__name__.lower()
        if "PHReg" in self.kinds:
            return "log hazard"
        if self.kinds & {"CountModel", "ConditionalPoisson"}:
            return "log"
        is_ordered_logit = "OrderedModel" in self.kinds and self.model.distr.name == "logistic"
        if is_ordered_logit or self.kinds & {"ConditionalLogit", "MNLogit"}:
            return "logit"
        return "linear predictor's" if hasattr(self.model, "cdf") else "identity"

    @property
    def link_falls(self) -> bool:
        """Whether a larger linear predictor means a smaller mean, as under Gamma's default link."""
        family = getattr(self.model, "family", None)
        return family is not None and bool(family.link.deriv(np.array([0.5]))[0] < 0)

    @property
    def rescaled(self) -> list[str]:
        """The terms that are not stored on the scale that their name suggests."""
        if "MixedLM" in self.kinds:  # variances are stored as multiples of the residual variance
            return self.names[self.model.k_fe :]
        if "OrderedModel" in self.kinds:  # later thresholds are stored as logs of increments
            return self.names[len(self.names) - self.model.k_levels + 2 :]
        return ["precision"] if "BetaModel" in self.kinds and self.has_dispersion else []  # its log

    @property
    def has_dispersion(self) -> bool:
        design, is_last = self.model.exog, self.names[-1] in ("alpha", "precision")
        return is_last and design is not None and len(self.names) > design.shape[1]

    @property
    def knows_scale(self) -> bool:
        """Whether the scale of a GLM is fixed, by its family or by the user."""
        family, scale = type(self.model.family).__name__, float(self.result.scale)
        is_for_counts = family in ("Binomial", "Poisson", "NegativeBinomial")
        return (is_for_counts and scale == 1) or scale == self.model.scaletype

    def _read_names(self) -> list[str]:
        """A model with an equation for each outcome gets names such as age[yes]."""
        data = self.model.data
        if np.ndim(self.result.params) == 1:
            return [label(name) for name in data.param_names]
        if "MNLogit" not in self.kinds:
            raise ValueError(f"fit has several equations. {BY_HAND}")
        outcome = {y: re.sub(r"^.*\[(.*)\]$", r"\1", label(y)) for y, _ in data.cov_names}
        return [f"{label(term)}[{outcome[y]}]" for y, term in data.cov_names]

    def _read_design(self) -> tuple[Array, Array]:
        """The lengths of the design's columns, and the directions in which they are collinear."""
        size, is_least_squares = len(self.names), "RegressionModel" in self.kinds
        design = self.model.wexog if is_least_squares else self.model.exog
        units, none = np.ones(size), np.empty((size, 0))
        if design is None or "TimeSeriesModel" in self.kinds:
            return units, none
        if "GLM" in self.kinds:
            design = design[self.counts > 0]
        if "PHReg" in self.kinds:  # the baseline hazard acts as an intercept
            design = design - design[0]
        lengths = np.linalg.norm(design, axis=0)
        lengths[lengths == 0] = 1
        is_full = is_least_squares and self.model.rank == size
        if is_full and self.result.condition_number < 1 / PSEUDO_INVERSE_CUTOFF:
            return lengths, none
        triangle = np.linalg.qr(design / lengths, mode="r")
        aliased = linalg.null_space(triangle, rcond=max(len(design), 100) * np.finfo(float).eps)
        if self.kinds & {"RegressionModel", "RLM", "GLM"}:
            # These use a pseudo-inverse in the design's own units, which drops what looks tiny.
            dropped = linalg.null_space(triangle * lengths, rcond=PSEUDO_INVERSE_CUTOFF)
            if dropped.size > aliased.size:
                raise ValueError(f"fit: statsmodels lost part of the design to rounding. {RESCALE}")
        if self.kinds & {"MNLogit", "GenericZeroInflated", "HurdleCountModel"}:
            if aliased.size:
                raise ValueError(f"fit: some columns of the design {COLLINEAR}.")
            return units, none
        units[: len(lengths)] = lengths
        return units, np.pad(aliased, [(0, size - len(lengths)), (0, 0)])

    def _read_constraints(self) -> Array:
        if self.described is not self.result:
            return np.atleast_2d(self.result.constraints.coefs)
        of_gee = getattr(self.model, "constraint", None)
        return np.empty((0, len(self.names))) if of_gee is None else np.atleast_2d(of_gee.lhs)

    def _survives_aliasing(self) -> bool:
        """Whether the fit used a pseudo-inverse. A true inverse of a singular matrix is noise."""
        scaled = self.covariance * self.units * self.units[:, None]
        sound = np.trace(self.aliased.T @ scaled @ self.aliased) < (1 - 1e-6) * np.trace(scaled)
        return bool(self.kinds & {"RegressionModel", "RLM"} and sound)

    def _check_converged(self) -> None:
        result, report = self.described, getattr(self.described, "mle_retvals", None) or {}
        converged = np.all(getattr(result, "converged", report.get("converged", True)))
        # Robust and quantile regressions do not say whether they converged, but list their steps.
        if self.kinds & {"RLM", "QuantReg"}:
            steps = (result.fit_history if "RLM" in self.kinds else result.history)["params"]
            last_step = self.values - steps[-2:][0]
            converged = (last_step**2 <= LAST_STEP**2 * self.covariance.diagonal()).all()
        # Near a variance of zero, a mixed model may claim to converge with every term set to zero.
        if "MixedLM" in self.kinds and not (converged and np.isfinite(result.llf)):
            raise ValueError(
                "fit did not converge to a finite likelihood, as happens when a variance is near "
                'zero. Refit with method="powell".'
            )
        # Rounding keeps a collinear GLM from settling, so only `_infinite_terms` can judge it.
        if not converged and not (self.aliased.size and "GLM" in self.kinds):
            raise ValueError(
                "fit did not converge, so its estimates and covariance mean nothing. Refit with a "
                "larger maxiter. If that fails, some term may have no finite estimate, as when "
                "every outcome in a group is the same (separation)."
            )

    @np.errstate(all="ignore")
    def _infinite_terms(self) -> Mask:
        """Which terms run off to infinity. The others must be at the maximum already.

        Near a maximum, Newton's steps die out at once. If the likelihood only levels off, each step
        goes as far as the last, and multiplies the variance of the terms involved by about e.
        """
        # A GEE has no likelihood, but its terms are infinite when those of the plain GLM are.
        scale = {"scale": 1.0} if "GEE" in self.kinds else {}
        # A GLM's observed information is undefined where a weight is zero.
        expected = {"observed": False} if "GLM" in self.kinds and not self.counts.all() else {}
        lengths = np.linalg.norm(self.free, axis=1)
        running = moving = lengths > 1e-12 * lengths.max()
        point, covariance = self.values, self._covariance_at(self.values, **scale, **expected)
        errors = np.sqrt(covariance.diagonal())
        for _ in range(NEWTON_STEPS):
            ahead = point + covariance @ self.model.score(point, **scale)
            before, covariance = covariance, self._covariance_at(ahead, **scale, **expected)
            if not np.isfinite(covariance).all():
                break
            change = np.log(covariance.diagonal() / before.diagonal())
            point, running = ahead, moving & ~(np.abs(change) < SETTLED)
            if not running.any():
                break
        is_far = np.abs(point - self.values) > NEAR_ENOUGH * errors
        if "GEE" not in self.kinds and (is_far & moving & ~running).any():
            raise ValueError(
                "fit did not converge to the maximum of its likelihood: it stopped early, or was "
                "penalised. Refit with a larger maxiter, and no penalty."
            )
        return np.asarray(running)

    def _covariance_at(self, point: Array, **options: Any) -> Array:
        """The inverse of the information, for estimates that can move only along `free`."""
        information = -self.free.T @ self.model.hessian(point, **options) @ self.free
        try:
            return np.asarray(self.free @ np.linalg.solve(information, self.free.T))
        except np.linalg.LinAlgError:
            return np.full(self.covariance.shape, np.nan)


def _readable_kinds(result: Any) -> set[str]:
    """The names of the model's classes."""
    if not all(hasattr(result, needed) for needed in ("cov_params", "model", "use_t")):
        raise TypeError(
            "fit must be a statsmodels regression result that has a covariance, as from "
            f"ols(...).fit(), not {type(result).__name__}. {BY_HAND}"
        )
    if result.model.endog is None:
        raise ValueError(f"fit has lost its data to remove_data. Refit it. {BY_HAND}")
    kinds, levels = {kind.__name__ for kind in type(result.model).__mro__}, result.model.data.ynames
    if "GLM" in kinds and not isinstance(levels, str) and levels[0].endswith("]"):
        raise ValueError(
            "fit: its response is not a number, so statsmodels modelled the chance of the first "
            f"level, {levels[0]}, which may reverse every effect. Refit with a column that is 1 "
            "for the event and 0 otherwise, as from .astype(int) or .eq('yes').astype(int)."
        )
    return kinds


def _covariance(result: Any) -> Array:
    try:
        return np.asarray(result.cov_params())
    except ValueError:
        raise ValueError(
            "fit has no covariance, as happens when it did not converge, or when a dispersion or "
            "zero inflation is estimated as none. Refit with a larger maxiter, or a simpler model."
        ) from None


def _counts(model: Any, kinds: set[str]) -> Array:
    """How many observations each row stands for. One of weight zero stands for none."""
    weights = getattr(model, "var_weights", getattr(model, "weights", None))
    counts = np.ones(len(model.endog)) * getattr(model, "freq_weights", 1)
    is_given = weights is not None and "RLM" not in kinds  # a robust fit finds its own weights
    return np.asarray(counts * (weights != 0) if is_given else counts)
