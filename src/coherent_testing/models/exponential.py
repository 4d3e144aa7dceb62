"""Lifetimes with a constant failure rate."""

from typing import Any

import numpy as np
from scipy import stats
from scipy.special import chdtrc

from .._inputs import numbers
from .._logic.convex import Piece, interval
from .._numerics import Array
from ..hypotheses import Space
from .base import Model
from .deviance import LARGEST, Hill, Tails, checked_tails, poisson_deviance, surprise
from .posteriors import Exact, Update


class Exponential(Model):
    """Independent exponential lifetimes, none censored. The parameter is ``rate``.

    Parameters
    ----------
    lifetimes
        Times to failure, in any unit.
    prior
        The shape and rate of a gamma prior. The default density is 1 / rate, which is the same in
        every unit of time. It is improper, so a Bayes factor needs a stated prior.
    tails
        By default every measure is exact. ``"chi-square"`` gives the s-value its large-sample
        tail, which is too small for a few lifetimes.

    Examples
    --------
    >>> Exponential([0.7], prior=(1, 1))
    Exponential(n=1, total=0.7, prior=(1, 1), tails='small-sample')
    """

    def __init__(
        self,
        lifetimes: Any,
        *,
        prior: tuple[float, float] | None = None,
        tails: Tails = "small-sample",
    ) -> None:
        times = numbers(lifetimes, "lifetimes")
        if times.min() < 0:
            raise ValueError(f"lifetimes cannot be negative, but one is {times.min():g}.")
        if times.max() == 0:
            raise ValueError("lifetimes are all zero, so the rate has no finite estimate.")
        self.count, self.total, self.tails = len(times), float(times.sum()), checked_tails(tails)
        self.prior_shape, self.prior_rate = _read_prior(prior)
        self.space = Space("rate", where="rate > 0")

        # The likelihood is rate ** count * exp(-rate * total), so a gamma prior stays gamma.
        shape, time = self.prior_shape + self.count, self.prior_rate + self.total
        self.posterior: Exact = Exact(self.space, gamma(shape, scale=1 / time))
        self.density = _hill(self.posterior.distribution, shape - 1, time)
        if prior is not None:
            before = gamma(self.prior_shape, scale=1 / self.prior_rate)
            self.evidence = Update(Exact(self.space, before).log_weight, self.posterior.log_weight)

        # Whatever the true rate, its product with the total lifetime is Gamma(count).
        pivot = _hill(gamma(self.count, scale=1 / self.total), self.count, self.total)
        self.likelihood = pivot
        self.sampling_law = _Pivotal(pivot, is_exact=tails == "small-sample")

    def __repr__(self) -> str:
        prior = f"({self.prior_shape:g}, {self.prior_rate:g})" if self.evidence else "1/rate"
        data = f"n={self.count}, total={self.total:g}"
        return f"Exponential({data}, prior={prior}, tails={self.tails!r})"


def _hill(distribution: Any, power: float, time: float) -> Hill:
    """The function rate ** power * exp(-rate * time), over a distribution of rates."""
    peak = power / time
    return Hill(distribution, lambda rate: poisson_deviance(power, min(rate * time, LARGEST)), peak)


class _Pivotal:
    """The exact law of the deviance at the true rate, which is the same for every rate."""

    def __init__(self, pivot: Hill, is_exact: bool) -> None:
        self.pivot, self.is_exact = pivot, is_exact
        self.least_discrepancy = pivot.least_deviance

    def tail(self, discrepancy: float) -> float:
        return self.pivot.beyond(discrepancy) if self.is_exact else float(chdtrc(1, discrepancy))

    def one_sided(self, piece: Piece) -> float:
        low, high = interval(piece)
        rates, is_upper_bound = self.pivot.distribution, high < np.inf
        return float(rates.cdf(high) if is_upper_bound else rates.sf(low))

    def all_sided(self, piece: Piece) -> float:
        return self.pivot.beyond(self.pivot.least_drop(piece))


def _read_prior(prior: Any) -> tuple[float, float]:
    if prior is None:
        return 0.0, 0.0
    shape, rate = numbers(prior, "prior") if np.shape(prior) == (2,) else (0, 0)
    if min(shape, rate) <= 0:
        raise ValueError(f"prior must be a positive (shape, rate) pair, not {prior!r}.")
    return float(shape), float(rate)


class _Gamma(type(stats.gamma)):  # type: ignore[misc]
    """SciPy's gamma, whose far lower tail is 4 per cent too small at a shape of ten million.

    Its noncentral chi-square is accurate there, so we use that with next to no noncentrality.
    """

    def _cdf(self, x: Array, a: Array) -> Any:
        lower_tail = stats.ncx2.cdf(2 * np.minimum(x, a), 2 * a, 1e-300)
        return np.where(x < a, lower_tail, super()._cdf(x, a))

    def _logpdf(self, x: Array, a: Array) -> Any:
        # For a large shape, the usual formula subtracts huge and nearly equal terms.
        return -surprise(a - 1, x) if np.min(a) > 1 else super()._logpdf(x, a)


gamma = _Gamma(a=0.0, name="gamma")
