"""Make a model of a fit's own terms, or of any linear combinations of them."""

import math
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import linalg

from ..._inputs import label
from ..._logic.flats import Flat, directions
from ..._logic.formulas import whole_numbers
from ..._logic.names import quote, vocabulary
from ..._numerics import Array
from ...hypotheses import Hypothesis, HypothesisLike, Space
from ..means.readings import Reading, checked_df, square_root
from ..means.wald import Normal, Wald
from .coefficients import COLLINEAR, Coefficients, link_falls, read_coefficients
from .small_samples import Errors, Sandwich, Satterthwaite, df_of_each, errors_of

# A level ends a name or a part of an interaction. It may be an interval, as in age[T.(20, 30]].
LEVEL = re.compile(r"\[[^\[\]]*\]+(?=$|:|\[)|\[T?\.?[(\[][^:]*[)\]]\](?=$|:)")
CATEGORICAL = re.compile(r"\bC\((\w+)(?:,[^:]*)?\)")
CODED = re.compile(r"\[[TSHD]\.")  # a factor that has one term fewer than it has levels
NOISE = 1e-9


def read_fit(fit: Any, parameters: str | Iterable[str] | None, df: float | None) -> Reading:
    terms = read_coefficients(fit)
    factors = _factors(terms.names)
    if parameters is None:
        chosen = [i for i in range(len(terms.names)) if i not in terms.rescaled]
    else:
        chosen = _positions(parameters, terms, factors)
    names, weights = [terms.names[i] for i in chosen], np.eye(len(terms.names))[chosen]
    if len(set(names)) < len(names):
        raise ValueError(f"fit: two terms have the same name, among {names}.")
    check_usable(terms, weights, ", or choose other terms with parameters=")
    groups = {f: [terms.names[i] for i in at] for f, at in factors.items() if {*at} <= {*chosen}}
    space = Terms(names, where=fixed_relations(terms, weights, names), groups=groups)
    space.interactions = {f: within for f in groups if (within := _above(groups[f][0], terms))}
    reading = reading_of(fit, terms, space, weights, df)
    notes = [reading.assumptions]
    if any(_above(name, terms) for name in names):
        notes.append("A term in an interaction is the effect where the rest are coded as zero")
    if falls := link_falls(fit.model):
        notes.append("Under this link, a positive term lowers the mean")
    is_comparable = not falls and not any(CODED.search(each[0]) for each in groups.values())
    return reading._replace(assumptions=". ".join(notes), strata=None if is_comparable else [])


class Terms(Space):
    """A fit's terms. What a factor's name means must not depend on how another was coded."""

    interactions: Mapping[str, list[str]] = {}  # for each factor, the terms that contain it

    def hypothesis(self, statement: HypothesisLike, *, name: str | None = None) -> Hypothesis:
        found = super().hypothesis(statement, name=name)
        for factor, above in self.interactions.items() if type(statement) is str else ():
            others = {f: list(terms.values()) for f, terms in self.groups.items() if f != factor}
            try:
                if factor in found.text:
                    Space(self.names, groups=others).hypothesis(statement)
            except ValueError:  # it cannot be read without the factor's name
                absent = " = ".join([*map(quote, above), "0"])
                if not ({*above} <= {*self.names} and found <= absent):
                    raise ValueError(
                        f"In {found.text!r}, {factor} is part of an interaction, so its terms "
                        "depend on how the other variables were coded. For its average effect, use "
                        "Estimates.marginal_means. For no effect at all, set the interaction to 0 "
                        "as well."
                    ) from None
        return found


def _above(name: str, terms: Coefficients) -> list[str]:
    """The interactions that contain a term."""
    own = set(LEVEL.sub("", name).split(":"))
    return [n for n in terms.names if ":" in n and own < set(LEVEL.sub("", n).split(":"))]


def _factors(names: list[str]) -> dict[str, list[int]]:
    """The positions of each factor's levels. C(year, Sum) also goes by C(year) and by year."""
    factors: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if "[" in name and (factor := LEVEL.sub("", name)) != name:
            spellings = {factor, CATEGORICAL.sub(r"C(\1)", factor), CATEGORICAL.sub(r"\1", factor)}
            for spelling in sorted(spellings - {""}):
                factors.setdefault(spelling, []).append(position)
    return factors


def _positions(
    parameters: str | Iterable[str], terms: Coefficients, factors: Mapping[str, list[int]]
) -> list[int]:
    found: list[int] = []
    for term in map(label, [parameters] if np.isscalar(parameters) else parameters):
        try:
            is_factor = term in factors and term not in terms.names
            found += factors[term] if is_factor else [vocabulary(tuple(terms.names)).position(term)]
        except LookupError as unknown:
            raise ValueError(f"parameters: {unknown}") from None
    if not found:
        raise ValueError("parameters is empty. Name at least one term.")
    if rescaled := [terms.names[i] for i in found if i in terms.rescaled]:
        raise ValueError(
            f"parameters: the fit stores {rescaled} on another scale than the name suggests, so a "
            "hypothesis would be misread. Choose among its regression coefficients."
        )
    return list(dict.fromkeys(found))


def check_usable(terms: Coefficients, weights: Array, remedy: str = "") -> None:
    faults = {terms.names[i]: fault for i, fault in terms.faults.items() if weights[:, i].any()}
    if fault := next(iter(faults.values()), None):
        culprits = [name for name in faults if faults[name] == fault]
        raise ValueError(f"fit: the terms {culprits} {fault}{remedy}.")


def reading_of(fit: Any, terms: Coefficients, space: Space, weights: Array, df: Any) -> Reading:
    """The model whose parameters are the rows of `weights`, times the fit's terms."""
    if not (free := space.flat.free):
        raise ValueError(f"fit: its constraints fix {list(space.names)}, so nothing is estimated.")
    if df is None:
        errors = errors_of(fit, terms, weights)
    else:
        given = f"{terms.covariance_name} and the degrees of freedom given"
        errors = Errors(terms.covariance, given, checked_df(df))
    used = np.flatnonzero(weights.any(axis=0))  # the variances of other terms may be missing
    covariance = weights[:, used] @ errors.covariance[np.ix_(used, used)] @ weights[:, used].T
    estimable, covariance = _estimable(terms, errors, space, weights, covariance)
    dimension = len(free if estimable is None else estimable.rows)
    if terms.clusterings and dimension >= (count := min(c.max() for c in terms.clusterings) + 1):
        raise ValueError(
            f"fit: with {count} clusters, the covariance of {dimension} estimates is singular. "
            f"Choose at most {count - 1} with parameters=, or fewer levels with at=."
        )
    part = square_root(covariance[np.ix_(free, free)], tuple(space.names[i] for i in free))
    root = linalg.solve_triangular(part, covariance[free], lower=True).T
    root[free] = part
    normal = Normal((weights @ terms.values).tolist(), root, space.flat)
    law = Wald(normal, errors.df or math.inf, estimable)
    if estimator := errors.by_contrast:
        own = weights[:, : len(errors.covariance)]
        each = own[free] if estimable is None else np.array(estimable.rows, float)[:, :-1] @ own
        df = float(df_of_each(estimator, each).min())
        to_terms = linalg.solve_triangular(part, own[free], lower=True)
        law = Satterthwaite(normal, df, estimable, estimator=estimator, to_terms=to_terms)
    assumptions = f"the {type(fit.model).__name__} model as fitted, with {errors.description}"
    if estimable is not None:
        assumptions += ". Some estimates can be tested only in combinations, such as differences"
    return Reading(space, covariance, law, assumptions)


def fixed_relations(
    terms: Coefficients, weights: Array, names: list[str], written: str = "{}"
) -> str | None:
    """The equations that some combinations of the terms obey whatever the data, as text."""
    scaled, values = weights / terms.units, weights @ terms.values
    lengths = np.linalg.norm(scaled, axis=1)
    if terms.constraints.size:
        held = terms.constraints / np.linalg.norm(terms.constraints, axis=1, keepdims=True)
        scaled = scaled @ linalg.null_space(held)
    equations, spelt = [], [written.format(quote(name)) for name in names]
    for relation in _relations(scaled, lengths):
        parts = np.array(relation, dtype=float) * values
        total = _simplest(parts.sum(), np.abs(parts).sum() + 1e-3) if terms.constraints.size else 0
        left = " + ".join(f"({w}) * {n}" for w, n in zip(relation, spelt, strict=True) if w)
        equations.append(f"{left} = {total}")
    return " and ".join(equations) or None


def _estimable(
    terms: Coefficients, errors: Errors, space: Space, weights: Array, covariance: Array
) -> tuple[Flat | None, Array]:
    """The directions that have an estimate and a variance, and a covariance of full rank."""
    lost = terms.aliased
    if isinstance(errors.by_contrast, Sandwich) and errors.by_contrast.unseen.size:
        unseen = errors.by_contrast.unseen * terms.units[:, None]
        lost = linalg.orth(np.hstack([lost, unseen / np.linalg.norm(unseen, axis=0)]), NOISE)
    scaled = weights / terms.units
    moves, lengths = scaled @ lost, np.linalg.norm(scaled, axis=1)
    if not lost.size or len(found := _relations(moves, lengths)) == len(weights):
        return None, covariance
    flat = directions([space.flat.reduce(whole_numbers([*row, 0])) for row in found], space.size)
    if not flat.rows and lost is terms.aliased:
        raise ValueError(f"fit: the terms {list(space.names)} {COLLINEAR}.")
    if not flat.rows:
        raise ValueError(
            f"fit: {list(space.names)} rest on single clusters or observations, from which a "
            "robust covariance cannot estimate a variance. Each group needs at least two."
        )
    # Variance in the other directions changes no estimable combination.
    return flat, covariance + covariance.trace() / (lengths**2).sum() * moves @ moves.T


def _simplest(value: float, scale: float) -> Fraction:
    """A short fraction that is within rounding of the value, on this scale."""
    short = Fraction(value).limit_denominator(10_000)
    return short if abs(short - value) <= 1e-12 * scale else Fraction(f"{value:.12g}")


def _relations(matrix: Array, lengths: Array) -> list[list[Fraction]]:
    """A basis of the weights under which the rows sum to zero.

    Each row is judged beside its entry of `lengths`, so that one made of noise counts as zero.
    """
    lengths = np.where(lengths > 0, lengths, 1)
    _, triangle, order = linalg.qr((matrix / lengths[:, None]).T, mode="economic", pivoting=True)
    rank = int((np.abs(triangle.diagonal()) > NOISE).sum())
    weights = linalg.solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:])
    found = []
    for dependent, column in zip(order[rank:], weights.T, strict=True):
        relation = [Fraction(0)] * len(matrix)
        relation[dependent] = Fraction(1)
        for other, weight in zip(order[:rank], column, strict=True):
            if abs(weight) > NOISE:
                unscaled = -weight * lengths[dependent] / lengths[other]
                relation[other] = _simplest(unscaled, 100 * abs(unscaled))
        found.append(relation)
    return found
