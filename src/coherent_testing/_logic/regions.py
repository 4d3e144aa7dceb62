"""The geometry under `Space` and `Hypothesis`: their formulas, and their convex pieces."""

import math
from fractions import Fraction
from functools import cached_property
from numbers import Rational, Real
from typing import Any, Self

from .convex import Conjunction, Piece, convex_piece, cut, has_volume, merge, outline
from .flats import Flat
from .formulas import AllOf, Constraint, Formula, Local, all_of, conjuncts, negation
from .solver import satisfiable


class Ambient:
    """All the values of some named parameters at which a formula holds."""

    def __init__(self, names: tuple[str, ...], formula: Formula) -> None:
        self.names, self.size, self.formula = names, len(names), formula

    @property
    def is_free(self) -> bool:
        """Whether nothing is known about the parameters in advance."""
        return self.formula == AllOf(())

    @cached_property
    def is_convex(self) -> bool:
        """Whether `where` is free of "or". Only then are hypotheses cut into pieces."""
        return conjuncts(self.formula) is not None

    @cached_property
    def constraints(self) -> Conjunction:
        constraints = conjuncts(self.formula)
        if constraints is None:
            raise ValueError(f"This calculation needs a convex space, not {self!r}.")
        return constraints

    @cached_property
    def whole(self) -> Piece:
        whole = convex_piece((), self.constraints, self.size)
        assert whole is not None
        return whole

    @property
    def flat(self) -> Flat:
        """The smallest flat that contains the space."""
        return self.whole.flat


class Region:
    """The part of a space in which a formula holds."""

    def __init__(
        self, space: Ambient, formula: Formula | Local, text: str = "", name: str | None = None
    ) -> None:
        self.space, self.written, self.text, self.name = space, formula, text, name

    def like(self, formula: Formula, text: str = "") -> Self:
        """Another region of the same kind, in the same space."""
        return type(self)(self.space, formula, text)

    @cached_property
    def formula(self) -> Formula:
        """With a coefficient for every parameter of the space, of which there may be thousands."""
        written = self.written
        return written.among(range(self.space.size)) if isinstance(written, Local) else written

    @cached_property
    def local(self) -> Local:
        """With a coefficient only for the parameters that it mentions."""
        return self.written if isinstance(self.written, Local) else Local.of(self.written)

    @cached_property
    def raw_pieces(self) -> list[Piece]:
        """Convex pieces whose union is the region, cut as it was written, which is quick."""
        return cut(self.space.whole, self.formula)

    @cached_property
    def pieces(self) -> list[Piece]:
        """The same merged and enlarged, so that they no longer depend on how it was written."""
        return merge(self.raw_pieces, self.formula)

    @cached_property
    def has_interior(self) -> bool:
        """Whether it fills some volume of its space, which an equation does not."""
        return has_volume(self.formula, self.space.constraints, self.space.flat)

    @cached_property
    def _outline(self) -> frozenset[object]:
        return outline(self.raw_pieces) if self.space.is_convex else frozenset()

    @property
    def is_empty(self) -> bool:
        """Whether no point of the space satisfies it."""
        return not satisfiable(all_of([self.space.formula, self.formula]), self.space.size)

    @property
    def is_whole(self) -> bool:
        return self.like(negation(self.formula)).is_empty

    @property
    def is_comparison(self) -> bool:
        """Whether it is one comparison in a free space, and so surely neither empty nor whole."""
        formula = self.local.formula
        return self.space.is_free and isinstance(formula, Constraint) and any(formula.row[:-1])

    def __le__(self, other: Any) -> bool:
        return self.like(all_of([self.formula, negation(other.formula)])).is_empty


def exact(value: Any, name: str) -> Fraction:
    """The rational number that a value stands for: 1/10 for 0.1, and a third for 1/3."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"The value of {name} must be a finite number, not {value!r}.")
    simple = Fraction(float(value)).limit_denominator(10**6)
    return simple if float(simple) == value else Fraction(repr(float(value)))
