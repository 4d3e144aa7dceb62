"""Measures of support. Each is `measure(model, hypothesis) -> float`, and small means doubtful.

The first five are coherent: a hypothesis never gets more support than one that it implies.
"""

import math
import warnings
from collections.abc import Callable, Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from ._labels import labelled, read_hypotheses
from ._logic.convex import Piece
from ._printing import progress
from .errors import NotOffered, Unsupported
from .hypotheses import HypothesesLike, Hypothesis, HypothesisLike
from .models.base import (
    Model,
    checked,
    density_of,
    evidence_of,
    likelihood_of,
    posterior_of,
    sampling_law_of,
)

Measure = Callable[[Model, HypothesisLike], float]


def likelihood_ratio(model: Model, hypothesis: HypothesisLike) -> float:
    """The largest likelihood in the hypothesis, over the largest in the space.

    >>> from coherent_testing import Exponential
    >>> round(likelihood_ratio(Exponential([0.7]), "rate <= 1"), 4)
    0.9449
    """
    deviance = likelihood_of(model).least_deviance(model.hypothesis(hypothesis))
    return math.exp(-deviance / 2)


def s_value(model: Model, hypothesis: HypothesisLike) -> float:
    """The largest alpha at which the 1 - alpha likelihood confidence region meets the hypothesis.

    This is the chi-square (or F) tail of the deviance at the dimension of the whole space, so
    parameters that no hypothesis mentions cost power; see `Estimates.restrict`.

    The region is exact for lifetimes, and for two categories, where it is that of the exact
    binomial test. In a larger table each small count adds a fraction of a degree of freedom.

    >>> from coherent_testing import Multinomial
    >>> round(s_value(Multinomial({"a": 784, "b": 711, "c": 5}), "a <= 1/2"), 3)
    0.219
    """
    law = sampling_law_of(model)
    return law.tail(law.least_discrepancy(model.hypothesis(hypothesis)))


def posterior_probability(model: Model, hypothesis: HypothesisLike) -> float:
    """The probability of the hypothesis given the data.

    It is exact for one parameter. Otherwise it is a share of the model's posterior draws, with a
    standard error of at most 0.5 / sqrt(draws). For the size of a tiny one, use `posterior_odds`.

    >>> from coherent_testing import Exponential
    >>> round(posterior_probability(Exponential([0.7], prior=(1, 1)), "rate <= 1"), 4)
    0.5068
    """
    return posterior_of(model).probability(model.hypothesis(hypothesis))


def posterior_odds(model: Model, hypothesis: HypothesisLike) -> float:
    """The posterior probability of the hypothesis, over that of its complement.

    If too few posterior draws fall on one side, that side is computed exactly where the hypothesis
    is about one quantity, such as a difference. Otherwise the odds are refused.

    >>> from coherent_testing import Exponential
    >>> round(posterior_odds(Exponential([0.7], prior=(1, 1)), "rate <= 1"), 3)
    1.027
    """
    posterior, found = posterior_of(model), model.hypothesis(hypothesis)
    inside, outside = posterior.precise_probability(found), posterior.precise_probability(~found)
    return inside / outside if outside else math.inf


def fbst_e_value(model: Model, hypothesis: HypothesisLike) -> float:
    """The posterior probability of the points that are no denser than the hypothesis's densest.

    This is the evidence *for* the hypothesis in the full Bayesian significance test, with the
    density taken in the model's own parameters. It is simulated for counts with two or more free
    parameters, and otherwise exact. For separate variances, see `Estimates.from_groups`.

    >>> from coherent_testing import Multinomial
    >>> round(fbst_e_value(Multinomial({"heads": 8, "tails": 2}), "heads = 1/2"), 4)
    0.039
    """
    density = density_of(model)
    return density.mass_below(density.highest(model.hypothesis(hypothesis)))


def p_value(model: Model, hypothesis: HypothesisLike) -> float:
    """A test of this one hypothesis taken alone. It is **not coherent**.

    Equations get the chi-square (or F) tail of the deviance at their rank, and one inequality the
    one-sided tail. Any other convex set gets the conservative tail at the rank of its constraints,
    and a union gets the largest p-value among its convex pieces.

    Tails for lifetimes are exact. For counts the hypothesis decides the test, and `summary` prints
    its name:

    - one share against a number, or against another in its group: the exact binomial test;
    - one share in two groups: Boschloo's exact test, which is never above Fisher's;
    - stated shares, or equal groups: the exact multinomial test or Fisher's, as a mid-p value;
    - a trend, a mean rating or another weighted sum: a parametric bootstrap of its t statistic;
    - anything else, and large counts: the likelihood-ratio (G) test, corrected if counts are few.

    A mid-p value counts tables exactly as likely as the data by half. We never report less than
    the full exact value divided by 1.2, so a test at 5% rejects a true hypothesis at most 6% of
    the time. A simulated value near 0.05 has a standard error of about 0.003.

    >>> from coherent_testing import Multinomial
    >>> round(p_value(Multinomial({"a": 784, "b": 711, "c": 5}), "a <= 1/2"), 4)
    0.0418
    """
    law = sampling_law_of(model)

    def alone(piece: Piece) -> float:
        if piece.rank == 0:  # the whole space
            return 1.0
        return law.one_sided(piece) if piece.is_one_sided else law.all_sided(piece)

    return max(map(alone, model.hypothesis(hypothesis).pieces), default=0.0)


def bayes_factor(
    model: Model, hypothesis: HypothesisLike, *, against: Literal["space", "complement"] = "space"
) -> float:
    """The average likelihood in the hypothesis, over that in the space. It is **not coherent**.

    The prior on the hypothesis is the model's prior density, restricted to it and rescaled. For a
    hypothesis of probability zero that is a choice, made with respect to length or area in the
    model's own parameters: a uniform prior stays uniform, and only the pieces of the highest
    dimension count. For counts with two or more free parameters the value is simulated, with a
    relative error that is usually below 1%; past 3%, or with a prior below 1/3, it is refused.

    Parameters
    ----------
    against
        ``"complement"`` divides by the average likelihood outside the hypothesis.

    Examples
    --------
    >>> from coherent_testing import Multinomial
    >>> round(bayes_factor(Multinomial({"heads": 5, "tails": 5}), "heads = 1/2"), 3)
    2.707
    """
    if against not in ("space", "complement"):
        raise ValueError(f"against must be 'space' or 'complement', not {against!r}.")
    evidence, found = evidence_of(model), model.hypothesis(hypothesis)
    if against == "complement" and (~found).is_empty:
        raise ValueError(f"{str(found)!r} is the whole space, so it has no complement.")
    if found.is_empty:
        return 0.0

    def log_average(within: Hypothesis) -> float:
        # By Bayes' theorem, the average likelihood of a set is the factor by which its weight grew.
        log_prior, log_posterior = evidence.log_weights(within)
        return log_posterior - log_prior

    rival = log_average(~found) if against == "complement" else 0.0
    with np.errstate(over="ignore"):
        return float(np.exp(log_average(found) - rival))


MEASURES: dict[str, Measure] = {
    measure.__name__: measure
    for measure in (
        p_value,
        bayes_factor,
        likelihood_ratio,
        s_value,
        posterior_probability,
        posterior_odds,
        fbst_e_value,
    )
}


def compare(
    model: Model,
    hypotheses: HypothesesLike,
    measures: Iterable[Measure | str] | Measure | str | None = None,
) -> pd.DataFrame:
    """A table with a row for each hypothesis and a column for each measure.

    The table remembers its space, so a column can go straight to `audit` or `repair`.

    Parameters
    ----------
    hypotheses
        A list of hypotheses, or a dict that gives each a name.
    measures
        Functions or their names. One that adjusts a whole family, such as `closed_test`, is given
        all the hypotheses together. The default is every measure that the model has; a value that
        it cannot give is then left missing, with a warning that says why.

    Examples
    --------
    >>> from coherent_testing import Exponential
    >>> compare(Exponential([0.7]), ["rate <= 1", "rate = 1"], [p_value, s_value]).round(3)
                p_value  s_value
    hypothesis
    rate <= 1     0.503    0.756
    rate = 1      0.756    0.756
    """
    family, keys = read_hypotheses(checked(model).space, hypotheses)
    asked = MEASURES if measures is None else measures
    columns = {}
    for given in [asked] if isinstance(asked, str) or callable(asked) else asked:
        measure = MEASURES.get(given) if isinstance(given, str) else given
        if not callable(measure):
            raise ValueError(f"measures: {given!r} is not a function or one of {list(MEASURES)}.")
        name = getattr(getattr(measure, "func", measure), "__name__", "measure")  # or a partial's
        if name in columns:
            raise ValueError(f"measures: two of them are called {name!r}.")
        try:
            columns[name] = _column(model, family, measure, name, strict=measures is not None)
        except NotOffered:
            if measures is not None:
                raise
    return labelled(family, keys, columns)


def _column(
    model: Model, family: list[Hypothesis], measure: Any, name: str, *, strict: bool
) -> list[float]:
    values, refusals = [], []
    for hypothesis in progress(family, name):
        try:
            values.append(measure(model, hypothesis))
        except Unsupported as refusal:
            if strict or isinstance(refusal, NotOffered):
                raise
            values.append(math.nan)
            refusals.append(refusal)
        if isinstance(values[-1], pd.Series):  # it adjusts, so it needs the whole family at once
            return list(measure(model, family))
    if refusals:
        missing = f"{name} is missing in {len(refusals)} of {len(family)} rows."
        warnings.warn(f"{missing} {refusals[0]}", stacklevel=3)
    return values
