"""Estimates that are jointly normal, or nearly so, with a known or estimated covariance."""

import copy
import textwrap
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import stats

from .._inputs import DEFAULT_SEED, Seed
from .._labels import against_control, all_pairs
from .._logic.flats import Flat, directions
from .._logic.formulas import Row, conjuncts, rows_in, support
from .._logic.names import quote
from ..hypotheses import Hypothesis, HypothesisLike
from .base import Model
from .fits.coefficients import LOG_LINKS, Fit
from .fits.margins import read_margins
from .fits.regressions import read_fit
from .means.groups import read_groups
from .means.readings import Reading, read_estimates
from .means.t_tests import TReporting
from .means.wald import Normal, Wald
from .posteriors import Exact
from .simulation import DEFAULT_DRAWS, Simulated, Simulation


class Estimates(Model):
    """Estimates with their covariance: a Wald approximation, with a flat prior.

    The deviance is the squared Mahalanobis distance from the estimates to the hypothesis. The
    posterior is normal, or multivariate t if `df` is given. There is no Bayes factor.

    Parameters
    ----------
    estimates
        A dict or Series, whose keys name the parameters. A list gets the names x1, x2, ...
    covariance
        The covariance matrix of the estimates. A DataFrame is matched by its labels.
    df
        The degrees of freedom of an estimated covariance. Tails are then t and F.
    draws, rng
        The number of posterior draws (100,000), and their seed (0).
        One parameter needs none.

    Examples
    --------
    >>> Estimates({"mu1": 0.14, "mu2": -0.16}, covariance=[[0.01, 0], [0, 0.01]])
    Estimates(df=None)
         estimate  standard_error
    mu1      0.14             0.1
    mu2     -0.16             0.1
    Assumes normal estimates whose covariance is known.
    """

    likelihood: Normal
    sampling_law: Wald
    are_logarithms = False  # whether they are the terms of a fit with a log or logit link
    reporting: TReporting

    def __init__(
        self,
        estimates: Any,
        covariance: Any,
        *,
        df: float | None = None,
        draws: int = DEFAULT_DRAWS,
        rng: Seed = DEFAULT_SEED,
    ) -> None:
        self._set_up(read_estimates(estimates, covariance, df), draws, rng)

    def _set_up(
        self, reading: Reading, draws: int = DEFAULT_DRAWS, rng: Seed = DEFAULT_SEED
    ) -> Self:
        self.space, self.covariance, law = reading.space, reading.covariance, reading.law
        self.assumptions = reading.assumptions
        self.likelihood, self.values = law.normal, law.normal.values
        self.df = law.df if np.all(np.isfinite(law.df)) else None
        self.observations, self._strata = reading.observations, reading.strata
        self._estimable, self._simulation = law.focus, Simulation(draws, rng)
        return self._use(law)

    def _use(self, law: Wald) -> Self:
        self.sampling_law, self.density = law, law.density(self._simulation)
        self.reporting = TReporting(law, self.space.names, self.assumptions, self.observations)
        vars(self).pop("posterior", None)  # it can depend on the law's focus
        return self

    @classmethod
    def from_groups(
        cls,
        groups: Any,
        equal_var: bool = False,
        *,
        group: Hashable = None,
        value: Hashable = None,
        paired: bool | None = None,
        **options: Any,
    ) -> Self:
        """The means of up to 5,000 groups, each with its own variance unless `equal_var`.

        With separate variances, one contrast gets Welch's t test. Each mean's posterior is a t of
        its own, and the FBST e-value is the posterior probability outside an ellipsoid.
        ``equal_var=True`` pools the variances, as the F test does: it has more power in small
        groups, and is wrong if the spreads differ.

        Parameters
        ----------
        groups
            A dict of samples, a groupby of one column, a list of samples (g1, g2, ...), or a table
            of one text column and one numeric column. Any other table needs the arguments below.
        group, value
            The column that names each row's group, and the column that was measured.
        paired
            For a table with a column a group. If False, the groups are independent, and blanks are
            absent values. If True, each row is one subject, task or fold, named by the index. One
            contrast then gets the paired t test and several Hotelling's, and the posterior is that
            of Jeffreys's prior. A question needs more rows than directions; see `restrict`.

        Examples
        --------
        >>> times = pd.DataFrame({"before": [12, 15, 11, 18], "after": [10, 14, 8, 16]})
        >>> from coherent_testing import p_value
        >>> round(p_value(Estimates.from_groups(times, paired=True), "before = after"), 4)
        0.0163
        """
        reading = read_groups(groups, equal_var, group, value, paired)
        return cls.__new__(cls)._set_up(reading, **options)

    @classmethod
    def from_fit(
        cls,
        fit: Any,
        parameters: str | Iterable[str] | None = None,
        df: float | None = None,
        *,
        draws: int = DEFAULT_DRAWS,
        rng: Seed = DEFAULT_SEED,
    ) -> Self:
        """The coefficients of a statsmodels regression, such as an OLS, GLM or logit result.

        Tails are t and F wherever a variance was estimated. A robust, clustered or GEE covariance
        is corrected for its bias, and there and in a mixed model each contrast has its own degrees
        of freedom. So with few data, p-values are larger than the fit's own. The printed model
        names what was used.

        A term with no finite estimate is refused. One that is stored on another scale, such as a
        mixed model's variance, is left out. If columns are collinear, only estimable combinations
        can be tested. In a multinomial logit, ``age[b]`` is the slope for outcome b.

        Parameters
        ----------
        parameters
            The terms to keep. Here, and in a hypothesis such as ``"year = 0"``, a factor stands for
            all its terms. To compare its levels, or if it interacts, use `marginal_means`.
        df
            If given, the fit's covariance is taken as it stands, with these degrees of freedom.
            ``np.inf`` gives normal tails.
        """
        fit = Fit(fit)
        model = cls.__new__(cls)._set_up(read_fit(fit, parameters, df), draws, rng)
        model.are_logarithms = fit.link in LOG_LINKS
        return model

    @classmethod
    def marginal_means(
        cls,
        fit: Any,
        factor: str | Iterable[str],
        by: str | Iterable[str] | None = None,
        df: float | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        draws: int = DEFAULT_DRAWS,
        rng: Seed = DEFAULT_SEED,
    ) -> Self:
        """A factor's means under a formula fit, as R's emmeans defines them.

        They are predictions, averaged equally over the levels of the other factors (a number with
        two values counts as one), with covariates at their means. Those that an empty cell leaves
        undetermined are left out. The covariance and `df` are as in `from_fit`.

        For a GLM they are on the scale of its link, with no offset, and negated if the link falls
        as the mean rises. On a log or logit link and in a Cox model, ``D / A >= 0.5`` states a
        ratio of rates, odds or hazards, and ``summary(..., ratios=True)`` estimates it.

        Parameters
        ----------
        by
            Gives a set of means for each of this factor's levels, named like ``A.L``. Then `pairs`
            and `versus` compare within a set.
        at
            Other values for some variables, as in ``{"age": 40}``. A list makes a covariate a
            factor with those levels, or keeps only some levels of a factor.
        """
        return cls.__new__(cls)._set_up(read_margins(Fit(fit), factor, by, at, df), draws, rng)

    def restrict(self, *quantities: str | Iterable[str]) -> "Estimates":
        """The same model, for questions about these terms or linear combinations only.

        The s-value then pays for their number, and not for every parameter. Choose them before
        seeing the data. A hypothesis about anything else is refused.

        >>> model = Estimates({"a": 3, "b": 1, "c": 0}, np.eye(3))
        >>> model.dimension, model.restrict("a", "b - c").dimension
        (3, 2)
        """
        texts = [t for q in quantities for t in ([q] if isinstance(q, str) else q)]
        return copy.copy(self)._use(replace(self.sampling_law, focus=span_of(texts, self)))

    def contrasts(self) -> "Estimates":
        """The model restricted to differences between parameters. Its s-value is Scheffe's test."""
        first, *others = map(quote, self.space.names)
        return self.restrict(f"{other} - {first}" for other in others)

    def pairs(self) -> list[str]:
        """The hypotheses that two parameters are equal, for every pair.

        >>> Estimates({"L": 36, "M": 26, "H": 22}, np.eye(3)).pairs()
        ['L = M', 'L = H', 'M = H']
        """
        return all_pairs(self._comparable())

    def versus(
        self, control: Any, alternative: Literal["two-sided", "greater", "less"] = "two-sided"
    ) -> list[str]:
        """The null hypotheses that compare each other parameter with a control.

        `alternative` is what you hope to show about the others, so "greater" tests ``<=``.

        >>> Estimates({"L": 36, "M": 26, "H": 22}, np.eye(3)).versus("L", "greater")
        ['M <= L', 'H <= L']
        """
        return against_control(self._comparable(), control, alternative)

    def _comparable(self) -> list[dict[str, str]]:
        if self._strata == []:  # whereas None lets every parameter be compared
            raise ValueError(
                "These are coefficients, which leave out a factor's reference level or fall as the "
                "mean rises. To compare levels, use Estimates.marginal_means(fit, factor)."
            )
        return self._strata or [{name: name for name in self.space.names}]

    def hypothesis(self, statement: HypothesisLike) -> Hypothesis:
        found = super().hypothesis(statement)
        if not is_about(found, self._estimable):
            raise ValueError(
                f"The hypothesis {str(found)!r} is not estimable: its terms are collinear, so the "
                "data determine only some combinations of them. Ask about those, or refit without "
                "a repeated column or an unused level. Under a robust covariance, nor is anything "
                "that rests on one cluster alone."
            )
        if not is_about(found, self.sampling_law.focus):
            raise ValueError(
                f"The hypothesis {str(found)!r} is about something outside the terms or "
                "contrasts to which this model was restricted."
            )
        return found

    @property
    def dimension(self) -> int:
        return self.sampling_law.dimension

    @cached_property
    def posterior(self) -> Exact | Simulated:  # type: ignore[override]
        if self.space.size == 1:
            place = self.values[0], abs(self.likelihood.root[0, 0])
            law = stats.norm(*place) if self.df is None else stats.t(self.df, *place)
            return Exact(self.space, law)
        sampler = self.sampling_law.sampler()
        return Simulated(self.space, self.space.flat, sampler, self._simulation)

    def to_frame(self) -> pd.DataFrame:
        """The estimates and their standard errors. Those that cannot be tested are missing."""
        columns = {"estimate": self.values, "standard_error": np.sqrt(np.diag(self.covariance))}
        table = pd.DataFrame(columns, index=list(self.space.names))
        table.iloc[left_out(self._estimable)] = np.nan
        return table

    def __repr__(self) -> str:
        table, df = self.to_frame(), "None"
        if self.observations:
            table.insert(0, "n", self.observations.sizes)
        if isinstance(self.df, np.ndarray):
            df = "by group"
        elif self.df is not None:
            df = f"{self.df:g}"
        focus = f", restricted to dimension {self.dimension}" if self.sampling_law.focus else ""
        footer = textwrap.fill(f"Assumes {self.assumptions}.", 88)
        return f"Estimates(df={df}{focus})\n{table}\n{footer}"


def span_of(quantities: list[str], model: Model) -> Flat:
    """The directions of some terms, whole factors or linear combinations."""
    space, rows = model.space, []
    for text in quantities:
        quantity = quote(text) if text in space.names else text
        # Unlike a bare 0, log(1) has one meaning on a log scale too.
        equations = conjuncts(model.hypothesis(f"({quantity}) = log(1)").formula) or ()
        if not any(any(equation.row[:-1]) for equation in equations):
            raise ValueError(f"quantities: {text!r} is not a linear combination of parameters.")
        rows += [space.flat.reduce(equation.row) for equation in equations]
    if not any(any(row[:-1]) for row in rows):
        raise ValueError("quantities is empty. Name at least one term or contrast that can vary.")
    return directions(rows, space.size)


def spans(focus: Flat, rows: Iterable[Row]) -> bool:
    return not any(any(focus.reduce(row)[:-1]) for row in rows)


def left_out(focus: Flat | None) -> list[int]:
    """The parameters that are not themselves among the directions."""
    if focus is None:
        return []
    alone = {pivot for pivot, row in focus.equations if len(support(row)) == 1}
    return [i for i in range(focus.size) if i not in alone]


def is_about(hypothesis: Hypothesis, focus: Flat | None) -> bool:
    """Whether the set depends on these directions alone. None stands for all of them."""
    within = hypothesis.space.flat.reduce
    if focus is None or spans(focus, map(within, rows_in(hypothesis.formula))):
        return True
    # Other directions are mentioned, but they may cancel, as in a = c and c = b or a = b.
    return all(spans(focus, map(within, p.flat.rows + p.inequalities)) for p in hypothesis.pieces)
