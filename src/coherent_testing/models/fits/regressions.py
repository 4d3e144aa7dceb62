"""Make a model of a fit's own terms, or of any linear combinations of them."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction

import numpy as np
from scipy import linalg

from ..._inputs import label
from ..._logic.flats import Flat, directions
from ..._logic.formulas import whole_numbers
from ..._logic.names import Vocabulary, quote
from ..._logic.tokens import tokens
from ..._numerics import Array
from ...hypotheses import Hypothesis, HypothesisLike, Space
from ..means.readings import Reading, square_root
from ..means.wald import Normal, Wald
from .coefficients import COLLINEAR, RESCALE, Fit
from .small_samples import Errors, Sandwich, Satterthwaite, clusterings_of, df_of_each, errors_of

# A level ends a name or a part of an interaction. It may be an interval, as in age[T.(20, 30]].
LEVEL = re.compile(r"\[[^\[\]]*\]+(?=$|:|\[)|\[T?\.?[(\[][^:]*[)\]]\](?=$|:)")
CATEGORICAL = re.compile(r"\bC\((\w+)(?:,[^:]*)?\)")
CODED = re.compile(r"\[[TSHD]\.")  # a factor that has one term fewer than it has levels
NOISE = 1e-9
MOST_ROUNDING = 0.01  # of a variance


def read_fit(fit: Fit, parameters: str | Iterable[str] | None, df: float | None) -> Reading:
    factors = _factors(fit.names)
    names = _chosen(parameters, fit, factors)
    weights = np.eye(len(fit.names))[[fit.names.index(name) for name in names]]
    fit.check_usable(weights, ", or choose other terms with parameters=")
    groups = {factor: terms for factor, terms in factors.items() if set(terms) <= set(names)}
    space = Terms(names, where=fixed_relations(fit, weights, names), groups=groups)
    space.fitted, notes = fit.names, []
    if any(_interactions(name, fit.names) for name in names):
        notes.append("A term in an interaction is the effect where the rest are coded as zero")
    if fit.link_falls:
        notes.append("Under this link, a positive term lowers the mean")
    is_comparable = not fit.link_falls and not any(CODED.search(g[0]) for g in groups.values())
    return reading_of(fit, space, weights, df, notes)._replace(strata=None if is_comparable else [])


class Terms(Space):
    """A fit's terms. What a factor's name means must not depend on how another was coded."""

    fitted: list[str]  # all the terms, with those that were not chosen

    def hypothesis(self, statement: HypothesisLike, *, name: str | None = None) -> Hypothesis:
        found = super().hypothesis(statement, name=name)
        if type(statement) is not str:  # it was read before
            return found
        for word in tokens(statement, self.vocabulary):
            levels = list(self.vocabulary.cells(word.text) or ())
            above = _interactions(levels[0], self.fitted) if levels else []
            absent = " = ".join([*map(quote, above), "0"])
            if above and not (set(above) <= set(self.names) and found <= absent):
                raise ValueError(
                    f"In {found.text!r}, {word.text} is part of an interaction, so its terms "
                    "depend on how the other variables were coded. For its average effect, use "
                    "Estimates.marginal_means. For no effect at all, set the interaction to 0 too."
                )
        return found


def _interactions(term: str, names: list[str]) -> list[str]:
    """The interactions that contain a term."""
    own = set(LEVEL.sub("", term).split(":"))
    return [n for n in names if ":" in n and own < set(LEVEL.sub("", n).split(":"))]


def _factors(names: list[str]) -> dict[str, list[str]]:
    """The terms of each factor. C(year, Sum) also goes by C(year) and by year."""
    factors: dict[str, list[str]] = {}
    for name in filter(LEVEL.search, names):
        factor = LEVEL.sub("", name)
        spellings = {factor, CATEGORICAL.sub(r"C(\1)", factor), CATEGORICAL.sub(r"\1", factor)}
        for spelling in sorted(spellings - {"", *names}):
            factors.setdefault(spelling, []).append(name)
    return factors


def _chosen(
    parameters: str | Iterable[str] | None, fit: Fit, factors: Mapping[str, list[str]]
) -> list[str]:
    known = Vocabulary(tuple(fit.names))  # refuses a name that two terms share
    if parameters is None:
        return [name for name in fit.names if name not in fit.rescaled]
    found: list[str] = []
    for term in map(label, [parameters] if np.isscalar(parameters) else parameters):
        found += factors.get(term) or [fit.names[known.position(term, "parameters: ")]]
    if not found:
        raise ValueError("parameters is empty. Name at least one term.")
    if rescaled := [name for name in found if name in fit.rescaled]:
        raise ValueError(
            f"parameters: the fit stores {rescaled} on another scale than the name suggests, so a "
            "hypothesis would be misread. Choose among its regression coefficients."
        )
    return list(dict.fromkeys(found))


def reading_of(
    fit: Fit, space: Space, weights: Array, df: float | None, notes: list[str]
) -> Reading:
    """The model whose parameters are the rows of `weights`, times the fit's terms."""
    if not (free := space.flat.free):
        raise ValueError(f"fit: its constraints fix {list(space.names)}, so nothing is estimated.")
    errors = errors_of(fit, weights, df)
    estimable, covariance = _estimable(fit, errors, space, weights)
    tested = weights[free]
    if estimable is not None:
        tested = np.array(estimable.rows, float)[:, :-1] @ weights
    count = min((clusters.max() + 1 for clusters in clusterings_of(fit)), default=np.inf)
    if len(tested) >= count:
        raise ValueError(
            f"fit: with {count} clusters, the covariance of {len(tested)} estimates is singular. "
            f"Choose at most {count - 1} with parameters=, or fewer levels with at=."
        )
    names = tuple(space.names[i] for i in free)
    part = square_root(covariance[np.ix_(free, free)], names, f"Leave one of them out. {RESCALE}")
    if (_rounding(weights[free], errors.covariance) > MOST_ROUNDING * part.diagonal() ** 2).any():
        raise ValueError(f"fit: rounding has spoilt the variances of these estimates. {RESCALE}")
    root = linalg.solve_triangular(part, covariance[free], lower=True).T
    root[free] = part
    normal = Normal((weights @ fit.values).tolist(), root, space.flat)
    law = Wald(normal, errors.df, estimable)
    if estimator := errors.by_contrast:
        fewest = float(df_of_each(estimator, tested).min())
        to_terms = linalg.solve_triangular(part, weights[free], lower=True)
        law = Satterthwaite(normal, fewest, estimable, estimator=estimator, to_terms=to_terms)
    assumptions = f"the {type(fit.model).__name__} model as fitted, with {errors.description}"
    if estimable is not None:
        assumptions += ". Some estimates can be tested only in combinations, such as differences"
    return Reading(space, covariance, law, ". ".join([assumptions, *notes]))


def fixed_relations(fit: Fit, weights: Array, names: list[str], written: str = "{}") -> str | None:
    """The equations that some combinations of the terms obey whatever the data, as text."""
    spelt = [written.format(quote(name)) for name in names]
    equations, values = [], weights @ fit.values
    for relation in _unmoved(weights / fit.units, linalg.null_space(fit.constraints)):
        parts = np.array(relation, dtype=float) * values
        total = _simplest(parts.sum(), np.abs(parts).sum() + 1e-3) if fit.constraints.size else 0
        left = " + ".join(f"({w}) * {n}" for w, n in zip(relation, spelt, strict=True) if w)
        equations.append(f"{left} = {total}")
    return " and ".join(equations) or None


def _estimable(fit: Fit, errors: Errors, space: Space, weights: Array) -> tuple[Flat | None, Array]:
    """The directions that have an estimate and a variance, and a covariance of full rank."""
    used = np.flatnonzero(weights.any(axis=0))  # the variances of other terms may be missing
    covariance = weights[:, used] @ errors.covariance[np.ix_(used, used)] @ weights[:, used].T
    covariance = (covariance + covariance.T) / 2  # as it would be but for rounding
    scaled, lost = weights / fit.units, fit.aliased
    if isinstance(errors.by_contrast, Sandwich) and errors.by_contrast.unseen.size:
        unseen = errors.by_contrast.unseen * fit.units[:, None]
        lost = linalg.orth(np.hstack([lost, unseen / np.linalg.norm(unseen, axis=0)]), NOISE)
    if not lost.size or len(found := _unmoved(scaled, lost)) == len(weights):
        return None, covariance
    flat = directions([space.flat.reduce(whole_numbers([*row, 0])) for row in found], space.size)
    if not flat.rows and lost is fit.aliased:
        raise ValueError(f"fit: the terms {list(space.names)} {COLLINEAR}.")
    if not flat.rows:
        raise ValueError(
            f"fit: {list(space.names)} rest on single clusters or observations, from which a "
            "robust covariance cannot estimate a variance. Each group needs at least two."
        )
    # Variance in the other directions changes no estimable combination.
    moves = scaled @ lost
    return flat, covariance + covariance.trace() / (scaled**2).sum() * moves @ moves.T


def _rounding(weights: Array, covariance: Array) -> Array:
    """About the most error in each row's variance, which is a sum of terms that may cancel."""
    used = np.flatnonzero(weights.any(axis=0))
    uncancelled = np.abs(weights[:, used]) @ np.sqrt(np.abs(covariance.diagonal()[used]))
    return np.asarray(np.finfo(float).eps * uncancelled**2)


def _simplest(value: float, scale: float) -> Fraction:
    """A short fraction that is within rounding of the value, on this scale."""
    short = Fraction(value).limit_denominator(10_000)
    return short if abs(short - value) <= 1e-12 * scale else Fraction(f"{value:.12g}")


def _unmoved(rows: Array, steps: Array) -> list[list[Fraction | int]]:
    """A basis of the combinations of some rows that no step along a column of `steps` changes."""
    lengths = np.linalg.norm(rows, axis=1)
    lengths[lengths == 0] = 1
    moves = rows @ steps / lengths[:, None]  # so that a move made of noise counts as none
    _, triangle, order = linalg.qr(moves.T, mode="economic", pivoting=True)
    rank = int((np.abs(triangle.diagonal()) > NOISE).sum())
    # Each row after the first `rank`, in this order, is a combination of those.
    found = np.eye(len(rows))[order[rank:]]
    shares = linalg.solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:]).T
    found[:, order[:rank]] = np.where(np.abs(shares) > NOISE, -shares, 0)
    found *= lengths[order[rank:], None] / lengths
    return [[_simplest(w, 100 * abs(w)) if w else 0 for w in row] for row in found]
