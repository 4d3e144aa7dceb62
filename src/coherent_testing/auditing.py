"""Look for hypotheses whose measures of support contradict their logic."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ._labels import read_values
from ._logic.intersections import is_closed
from ._logic.order import Pairs, as_matrix, count_unordered, nestings
from ._numerics import TIE, Array, Mask
from ._printing import Report, distinguishable
from .hypotheses import GuessedSpace, Hypothesis, Space
from .plots.diagram import Diagram, lay_out

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

VIOLATIONS_SHOWN = 10


@dataclass(frozen=True)
class Violation:
    """`narrower` implies `wider`, yet has more support.

    `cutoffs` holds the values of `wider` and `narrower`. A cutoff above the first, and up to the
    second, rejects `wider` alone.
    """

    narrower: Hypothesis
    wider: Hypothesis
    cutoffs: tuple[float, float]

    def __str__(self) -> str:
        low, high = distinguishable(*self.cutoffs)
        return (
            f'"{self.narrower}" implies "{self.wider}", yet has the larger value ({high} against '
            f"{low}). A cutoff above {low} and up to {high} rejects only the wider hypothesis."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Report):
    """What `audit` found. Print it for a report in sentences."""

    hypotheses: list[Hypothesis]
    values: Array
    cutoff: float | None
    nested: Pairs  # two rows: the positions of a hypothesis, and of one that it implies

    @cached_property
    def _violating(self) -> Pairs:
        """The nested pairs in which the narrower has more support, the largest gap first."""
        narrower, wider = self.values[self.nested]
        incoherent = (narrower > wider) & ~np.isclose(narrower, wider, rtol=TIE, atol=0)
        if self.cutoff is not None:
            incoherent &= (wider < self.cutoff) & (self.cutoff <= narrower)
        gaps = narrower[incoherent] - wider[incoherent]
        return self.nested[:, incoherent][:, np.argsort(-gaps, kind="stable")]

    def _violation(self, narrower: int, wider: int) -> Violation:
        cutoffs = float(self.values[wider]), float(self.values[narrower])
        return Violation(self.hypotheses[narrower], self.hypotheses[wider], cutoffs)

    @cached_property
    def violations(self) -> list[Violation]:
        """Every incoherent pair, the largest gap in value first."""
        return [self._violation(*pair) for pair in self._violating.T]

    @property
    def coherent(self) -> bool:
        """Whether there is no violation at the cutoff, or at any cutoff if none was given."""
        return self._violating.size == 0

    @cached_property
    def implies(self) -> Mask:
        """A matrix whose entry [i, j] says whether hypothesis i implies hypothesis j."""
        return as_matrix(self.nested, len(self.values))

    @cached_property
    def nested_pairs(self) -> int:
        """The number of pairs in which one hypothesis implies the other."""
        return count_unordered(self.nested)

    @cached_property
    def closed_under_intersection(self) -> bool:
        """Whether every intersection of the hypotheses is empty or is one of them."""
        return is_closed(self.hypotheses)

    def _sentences(self) -> list[str]:
        count, pairs = len(self._violating.T), self.nested_pairs
        compared = f"{pairs:,} nested {'pair' if pairs == 1 else 'pairs'}"
        at = "every cutoff" if self.cutoff is None else f"the cutoff {self.cutoff:g}"
        if not pairs:
            verdict = "Nothing was compared: no hypothesis here implies another."
        elif not count:
            verdict = f"Coherent at {at}: no contradiction in {compared}."
        else:
            verdict = f"Incoherent at {at.replace('every', 'some')}: {count:,} of {compared}."
        shown = [str(self._violation(*pair)) for pair in self._violating.T[:VIOLATIONS_SHOWN]]
        if count > len(shown):
            shown.append(f"There are {count - len(shown):,} more in .violations.")
        if isinstance(self.hypotheses[0].space, GuessedSpace) and not count:
            shown.append("The parameters were taken to be unconstrained. If not, pass space=.")
        return [verdict, *shown]

    def diagram(self) -> Diagram:
        """What `plot` draws, as plain data: rows of boxes from narrow to wide, and arrows."""
        texts = list(map(str, self.hypotheses))
        return lay_out(texts, self.values.tolist(), self.cutoff, self.nested, self._violating)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the order of implication, wider hypotheses on top, with violations marked."""
        from .plots.arrows import plot_diagram

        return plot_diagram(self.diagram(), ax)


def audit(
    values: "Mapping[Any, float] | pd.Series",
    *,
    cutoff: float | None = None,
    space: Space | None = None,
) -> Audit:
    """Check that no hypothesis has more support than one that it implies.

    Parameters
    ----------
    values
        A p-value or other measure of support for each hypothesis. Keys are text or hypotheses.
        Values within 1e-9 of each other, relatively, are a tie.
    cutoff
        A hypothesis is rejected when its value is below this. With no cutoff, the audit reports
        every pair that some cutoff would make incoherent.
    space
        Where the parameters live. By default it is the space that the keys carry, or else all
        real values of the names that appear.

    Examples
    --------
    >>> result = audit({"mu1 = mu2 = 0": 0.104, "mu1 = mu2": 0.034}, cutoff=0.05)
    >>> result.coherent
    False
    >>> result.violations[0].wider, result.violations[0].cutoffs
    (Hypothesis('mu1 = mu2'), (0.034, 0.104))
    """
    family, _, numbers = read_values(values, "values", space)
    if cutoff is not None and (not isinstance(cutoff, Real) or np.isnan(float(cutoff))):
        raise ValueError(f"cutoff must be a number or None, not {cutoff!r}.")
    return Audit(family, numbers, None if cutoff is None else float(cutoff), nestings(family))
