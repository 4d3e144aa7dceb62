"""Parameter spaces, and hypotheses as their subsets."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Self

from ._inputs import is_many
from ._logic.formulas import AllOf, all_of, any_of, as_point, holds, inside, negation
from ._logic.guessing import names_in
from ._logic.intersections import intersections
from ._logic.names import Groups, Vocabulary, quote
from ._logic.parser import parse
from ._logic.regions import Ambient, Region, exact
from ._logic.solver import implies, satisfiable
from ._numerics import Mask


class Space(Ambient):
    """The values that some named parameters can take.

    Parameters
    ----------
    *names
        The parameters, one argument each or in one list.
    where
        What is known about them in advance, written like a hypothesis.
    groups
        Names that each stand for several parameters, such as the levels of a factor. Give a list
        of parameters, or a dict from cells to parameters. Groups with the same cells can be
        compared with each other, cell by cell.
    log_scale
        Whether the parameters are the logarithms of what they name, such as rates or odds. Then
        ``a / b >= 2`` states a ratio, and a comparison with ``log`` in it is between logarithms.
        One that would mean different things on the two scales, such as ``a >= 2*b``, is an error.

    Examples
    --------
    >>> space = Space("rate", where="rate > 0")
    >>> space.hypothesis("rate <= 1") == space.hypothesis("0 < rate <= 1")
    True
    >>> space = Space("low", "high", groups={"dose": ["low", "high"]})
    >>> space.hypothesis("dose = 0") == space.hypothesis("low = high = 0")
    True
    >>> space = Space("drug", "placebo", log_scale=True)
    >>> space.hypothesis("drug / placebo >= 0.5") == space.hypothesis("drug - placebo >= -log(2)")
    True
    """

    def __init__(
        self,
        *names: str | Iterable[str],
        where: str | None = None,
        groups: Groups | None = None,
        log_scale: bool = False,
    ) -> None:
        listed = names[0] if len(names) == 1 and is_many(names[0]) else names
        super().__init__(tuple(str(name).strip() for name in listed), AllOf(()))
        self.vocabulary = Vocabulary(self.names, groups, log_scale)
        self.where, self.groups, self.log_scale = where, self.vocabulary.groups, log_scale
        if not self.names:
            raise ValueError("names: a space needs at least one parameter.")
        if not isinstance(where, str | None):
            raise TypeError(f"where must be text such as 'rate > 0', not {where!r}.")
        if where is not None:
            self.formula = parse(where, self.vocabulary).among(range(self.size))
            if not satisfiable(self.formula, self.size):
                raise ValueError(f"where: no parameter values satisfy {where!r}.")

    def hypothesis(self, statement: "HypothesisLike", *, name: str | None = None) -> "Hypothesis":
        """The subset on which a statement is true. Reports show `name`, if there is one."""
        given = statement.hypothesis if isinstance(statement, Label) else statement
        if isinstance(given, str):
            return Hypothesis(self, parse(given, self.vocabulary), given.strip(), name)
        if isinstance(given, Space):
            given = Hypothesis(given, AllOf(()), "the whole space")
        if not isinstance(given, Hypothesis):
            raise TypeError(f"hypothesis must be text such as 'a = b', not {given!r}.")
        if given.space is not self and given.space != self:
            raise ValueError(
                f"The hypothesis {str(given)!r} belongs to {given.space!r}, not to {self!r}. "
                "Pass it as text, or make it from this space."
            )
        return given if name is None else Hypothesis(self, given.written, given.text, name)

    @property
    def dimension(self) -> int:
        """The number of parameters that are free to vary."""
        return self.flat.dimension

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Space):
            return NotImplemented
        if (self.names, self.log_scale) != (other.names, other.log_scale):
            return False
        a, b = self.formula, other.formula
        return a == b or (implies(a, b, self.size) and implies(b, a, self.size))

    def __hash__(self) -> int:
        return hash(self.names)

    def __repr__(self) -> str:
        where = [] if self.where is None else [f"where={self.where!r}"]
        scale = ["log_scale=True"] if self.log_scale else []
        return f"Space({', '.join([*map(repr, self.names), *where, *scale])})"


class Hypothesis(Region):
    """A subset of a space, made by `Space.hypothesis`.

    It behaves like a Python set: ``<=`` is implication, and ``&``, ``|``, ``~``, ``==`` and ``in``
    mean what they do in set theory. All of them are exact.

    Examples
    --------
    >>> space = Space("a", "b")
    >>> both_zero, equal = space.hypothesis("a = b = 0"), space.hypothesis("a = b")
    >>> both_zero <= equal, equal <= both_zero
    (True, False)
    >>> {"a": 2, "b": 2} in equal & ~both_zero
    True
    """

    space: Space

    def contains(self, points: Any) -> Mask:
        """Which of many points satisfy it, to within rounding. They are taken to be in the space.

        `points` is a table or a dict with a column a parameter, or an array with a row a point.

        >>> Space("a", "b").hypothesis("a <= b").contains({"a": [0, 1, 2], "b": [1, 1, 1]})
        array([ True,  True, False])
        """
        return inside(self.formula, self.space.names, points)

    def __le__(self, other: "HypothesisLike") -> bool:
        """A implies B when no point lies in A and outside B."""
        return (self & ~self.space.hypothesis(other)).is_empty

    def __ge__(self, other: "HypothesisLike") -> bool:
        return self.space.hypothesis(other) <= self

    def __lt__(self, other: "HypothesisLike") -> bool:
        return self <= other and not self >= other

    def __gt__(self, other: "HypothesisLike") -> bool:
        return self >= other and not self <= other

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Hypothesis):
            return NotImplemented
        if self.space != other.space:
            return False
        return self.written == other.written or (self <= other and self >= other)

    def __hash__(self) -> int:
        return hash(self._outline)

    def __and__(self, other: "HypothesisLike") -> Self:
        second = self.space.hypothesis(other)
        text = f"({self.text}) and ({second.text})"
        return self.like(all_of([self.formula, second.formula]), text)

    def __or__(self, other: "HypothesisLike") -> Self:
        second = self.space.hypothesis(other)
        text = f"({self.text}) or ({second.text})"
        return self.like(any_of([self.formula, second.formula]), text)

    def __invert__(self) -> Self:
        return self.like(negation(self.formula), f"not ({self.text})")

    def __bool__(self) -> bool:
        # Otherwise `first or second` would quietly be `first`.
        raise TypeError(
            "A hypothesis is neither true nor false. Combine hypotheses with &, | and ~, not with "
            "Python's and, or and not; to ask whether one is empty, use .is_empty."
        )

    def __contains__(self, point: Mapping[str, Any]) -> bool:
        if not hasattr(point, "items"):
            raise TypeError(f"point must map each parameter to a value, not be {point!r}.")
        space, position = self.space, self.space.vocabulary.position
        values = {position(str(name), "point: "): exact(v, name) for name, v in point.items()}
        if missing := [name for i, name in enumerate(space.names) if i not in values]:
            raise ValueError(f"point has no value for {', '.join(map(quote, missing))}.")
        located = as_point(values[i] for i in range(space.size))
        return holds(space.formula, located) and holds(self.formula, located)

    def __str__(self) -> str:
        return self.name or self.text

    def __repr__(self) -> str:
        return f"Hypothesis({str(self)!r})"


class Label(str):
    """Text that remembers its hypothesis, so that a result keeps its space as a plain dict."""

    hypothesis: Hypothesis


HypothesisLike = Hypothesis | Space | str
HypothesesLike = Iterable[HypothesisLike] | Mapping[str, HypothesisLike]


class GuessedSpace(Space):
    """All real values of the names that appear in some hypotheses."""


def in_one_space(keys: Sequence[Any], space: Space | None) -> list[Hypothesis]:
    """Read keys as hypotheses in the given space, or their own, or that of the names in them."""
    if not isinstance(space, Space | None):
        raise TypeError(f"space must be a Space, such as model.space, not {space!r}.")
    for key in keys:
        if not isinstance(key, HypothesisLike) and not (space and isinstance(key, Set)):
            raise TypeError(f"Each key must be a hypothesis such as 'a = b', not {key!r}.")
    carried = [key.hypothesis if isinstance(key, Label) else key for key in keys]
    space = space or next((key.space for key in carried if isinstance(key, Hypothesis)), None)
    # With no name at all, the parser still has to run in order to say what is wrong.
    space = space or GuessedSpace(names_in(list(map(str, keys))) or ["x"])
    return [space.hypothesis(key) for key in keys]


def closure(hypotheses: Iterable[HypothesisLike], space: Space | None = None) -> list[Hypothesis]:
    """Every nonempty intersection of some of the hypotheses, each set once, up to 5,000.

    >>> closure(["a = b", "a = c", "b = c"])
    [Hypothesis('a = b'), Hypothesis('a = c'), Hypothesis('a = b and a = c'), Hypothesis('b = c')]
    """
    keys = [hypotheses] if isinstance(hypotheses, HypothesisLike) else list(hypotheses)
    if not keys:
        raise ValueError("hypotheses is empty.")
    found = intersections(in_one_space(keys, space))
    # In a bounded space, different flats can still cut out the same set, or none.
    return list(dict.fromkeys(h for h, _ in found if not h.is_empty))
