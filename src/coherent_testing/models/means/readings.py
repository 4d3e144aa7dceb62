"""What `Estimates` needs from any source, and how it reads that from plain numbers."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from ..._inputs import label, numbers
from ..._numerics import Array
from ...hypotheses import Space
from .wald import Normal, Wald


def aligned(covariance: Any, names: tuple[str, ...]) -> Array:
    """The covariance as a square array, in the order of the names."""
    if isinstance(covariance, pd.DataFrame):
        table = covariance.rename(index=label, columns=label)
        if set(names) <= set(table.index) & set(table.columns):
            covariance = table.loc[list(names), list(names)]
        elif not isinstance(covariance.columns, pd.RangeIndex):
            raise ValueError(f"covariance must have a row and a column for each of {list(names)}.")
    try:
        matrix = np.atleast_2d(np.array(covariance, dtype=float))
    except (TypeError, ValueError):
        raise ValueError("covariance must be a square matrix of numbers.") from None
    if matrix.shape != (len(names), len(names)):
        raise ValueError(
            f"covariance must be {len(names)} by {len(names)}, not {np.shape(covariance)}."
            " For independent estimates, pass np.diag(standard_errors**2)."
        )
    return matrix


def square_root(
    covariance: Array, names: tuple[str, ...], remedy: str = "Leave one of them out."
) -> Array:
    """The Cholesky factor. The checks look at correlations, so that units do not matter."""
    variances = covariance.diagonal()
    if not np.isfinite(covariance).all():
        name = names[np.isfinite(covariance).all(axis=1).argmin()]
        raise ValueError(f"covariance has a missing or infinite value for '{name}'.")
    if (least := variances.min()) <= 0:
        raise ValueError(f"covariance gives '{names[variances.argmin()]}' the variance {least:g}.")
    errors = np.sqrt(variances)
    correlation = covariance / errors / errors[:, None]
    if (correlation - correlation.T).max() > 1e-6:
        raise ValueError("covariance is not symmetric.")
    # For a few parameters, numpy.linalg's wrappers take longer than the LAPACK routines inside.
    factor, failed = lapack.dpotrf(correlation, lower=True)
    # dpocon estimates the least eigenvalue, at a small part of the cost of finding them all.
    if failed or lapack.dpocon(factor, 1.0, uplo="L")[0] < 1e-13:
        weights = np.abs(np.linalg.eigh(correlation)[1][:, 0])
        culprits = [names[i] for i in np.flatnonzero(weights > 1e-4 * weights.max())]
        raise ValueError(
            f"covariance is singular or not positive definite: a combination of {culprits} has no "
            f"positive variance. {remedy}"
        )
    return np.asarray(errors[:, None] * factor)


class Observations(NamedTuple):
    """The raw values behind some means, each less its group's mean."""

    residuals: list[Array]
    paired: bool
    pooled: bool

    @property
    def sizes(self) -> Array:
        return np.array([len(sample) for sample in self.residuals])


class Reading(NamedTuple):
    """All that makes an `Estimates`. The estimates themselves are in the law's `normal`."""

    space: Space
    covariance: Array
    law: Wald
    assumptions: str
    observations: Observations | None = None
    strata: list[dict[str, str]] | None = None  # for each level of `by`, its parameters by level


def checked_df(df: Any) -> float:
    """Degrees of freedom, which are infinite where there is no variance to estimate."""
    if df is not None and not (isinstance(df, Real) and float(df) > 0):
        raise ValueError(f"df must be a positive number or None, not {df!r}.")
    return math.inf if df is None else float(df)


def read_estimates(estimates: Any, covariance: Any, df: Any) -> Reading:
    if isinstance(estimates, pd.DataFrame):
        estimates = estimates.squeeze(axis=1)
    values = numbers(estimates, "estimates")
    unnamed = (f"x{i + 1}" for i in range(len(values)))
    space = Space(map(label, estimates.keys()) if hasattr(estimates, "keys") else unnamed)
    df, matrix = checked_df(df), aligned(covariance, space.names)
    law = Wald(Normal(values.tolist(), square_root(matrix, space.names), space.flat), df)
    known = "known" if math.isinf(df) else "known up to one estimated factor"
    return Reading(space, matrix, law, f"normal estimates whose covariance is {known}")
