"""Which hypotheses of a family can be true together.

`intersections` lists them as sets. `blocks_of` lists them as patterns, a row of True and False for
each, which is all that a closed test of p-values needs.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from .._numerics import Mask, Positions
from .._printing import progress
from .flats import Flat, rank_of
from .formulas import Constraint, all_of, conjuncts, holds, negation, rows_in, unit_rows
from .order import TooMany, components, implications, restated, separate
from .regions import Region
from .solver import solution

MAX_CLOSURE = 5_000
TOO_LARGE = (
    f"hypotheses: they have more than {MAX_CLOSURE:,} different intersections, the limit. Test "
    "fewer, or use closed_test with local='min-p', which need not list them, or closed_pairs."
)

Solutions = TypeVar("Solutions", bound=Hashable)
R = TypeVar("R", bound=Region)
Makers = tuple[int, ...]  # the positions of some members that make an intersection


def _close(
    sets: Sequence[Solutions], meet: Callable[[Solutions, Solutions], Solutions | None]
) -> list[tuple[Makers, set[int]]]:
    """Meet each set in turn with all the intersections so far."""
    makers: dict[Solutions, Makers] = {}
    containers: dict[Solutions, set[int]] = {}
    for j, new in enumerate(progress(sets, "Intersecting")):
        for old, made in [(new, ()), *makers.items()]:
            if (both := meet(old, new)) is None:
                continue
            if both not in makers or len(made) + 1 < len(makers[both]):
                makers[both] = (*made, j)
            containers.setdefault(both, set()).update(containers.get(old, ()), [j])
            if len(makers) > MAX_CLOSURE:
                raise TooMany(TOO_LARGE)
    return list(zip(makers.values(), containers.values(), strict=True))


def _meet_flats(first: Flat | None, second: Flat | None) -> Flat | None:
    return first.cut(second.rows) if first and second else None


def _flat(equations: Region) -> Flat | None:
    return equations.raw_pieces[0].flat if equations.raw_pieces else None


def _is_equations(hypothesis: Region) -> bool:
    constraints = conjuncts(hypothesis.formula)
    return constraints is not None and all(c.relation == "=" for c in constraints)


def _fewest_cells(family: Sequence[Region]) -> int:
    """Members that divide k independent quantities cut a free space into at least 2 ** k cells."""
    single = [h for h in family if rank_of(rows_in(h.formula)) == 1]
    dividing = [h for h in single if h.is_comparison or not (h.is_empty or h.is_whole)]
    return int(2 ** rank_of([rows_in(h.formula)[0] for h in dividing]))


def _cells(family: Sequence[Region], limit: int) -> list[int]:
    """Cut the space by each member in turn. Bit c of a member's number is its truth in cell c.

    A point is kept in each cell, so that the solver is asked only about the side that it is not on.
    It is not asked at all where the order of the members leaves nothing on that side.
    """
    space = family[0].space
    start = solution(space.formula, space.size)
    assert start is not None
    order = implications(family)
    cells = [(space.formula, start, 0)]  # with a bit for each member so far that is true there
    for j, hypothesis in enumerate(progress(family, "Intersecting")):
        narrower, wider = _bits(order[:j, j]), _bits(order[j, :j])
        sides = [(hypothesis.formula, 1 << j), (negation(hypothesis.formula), 0)]
        for c, (cell, point, true) in enumerate(list(cells)):
            is_inside = holds(hypothesis.formula, point)
            (own_side, own_bit), (other_side, other_bit) = sides if is_inside else sides[::-1]
            cells[c] = cell, point, true | own_bit
            if true & narrower or wider & ~true:
                continue
            rest = all_of([cell, other_side])
            if (other_point := solution(rest, space.size)) is not None:
                cells[c] = all_of([cell, own_side]), point, true | own_bit
                cells.append((rest, other_point, true | other_bit))
            if len(cells) > limit + 1:
                raise TooMany(TOO_LARGE)
    return [_bits(true & (1 << j) for _, _, true in cells) for j in range(len(family))]


def _bits(flags: Iterable[object]) -> int:
    return sum(1 << i for i, flag in enumerate(flags) if flag)


def listed(
    family: Sequence[Region], most_cells: int = MAX_CLOSURE
) -> list[tuple[Makers, set[int]]]:
    """For each distinct intersection, the fewest members found to make it, and all that contain it.

    It raises `TooMany` past the limit, or if the solver finds more than `most_cells` cells.
    """
    space = family[0].space
    are_flats = space.is_convex and all(map(_is_equations, family))
    if space.is_free and _fewest_cells(family) > (MAX_CLOSURE if are_flats else most_cells):
        raise TooMany(TOO_LARGE)
    if are_flats:  # they are compared without the solver, which is far faster
        return _close(list(map(_flat, family)), _meet_flats)
    return _close(_cells(family, most_cells), lambda first, second: (first & second) or None)


def intersections(family: Sequence[R]) -> list[tuple[R, list[int]]]:
    """Each intersection, with the positions of the members that it is the intersection of."""
    return [(_all_true([family[i] for i in made]), sorted(found)) for made, found in listed(family)]


def _all_true(members: Sequence[R]) -> R:
    if len(members) == 1:
        return members[0]
    text = " and ".join(h.text if conjuncts(h.formula) else f"({h.text})" for h in members)
    return members[0].like(all_of(h.formula for h in members), text)


def is_closed(family: Sequence[Region]) -> bool:
    """Whether each intersection is empty or is a member."""
    order = implications(family)
    breadth = order.sum(axis=0)
    # It is enough to try members that are not themselves intersections of wider ones.
    derived = set()
    for i in np.argsort(-breadth, kind="stable").tolist():
        if i in derived:
            continue
        for j in np.flatnonzero(~order[i] & ~order[:, i]).tolist():
            below = np.flatnonzero(order[:, i] & order[:, j])
            widest = below[breadth[below].argmax()] if below.size else None
            if not _meet_in(family[i], family[j], None if widest is None else family[widest]):
                return False
            derived.add(widest)
    return True


def _meet_in(first: Region, second: Region, part: Region | None) -> bool:
    """Whether two regions have no more in common than this part of both, or nothing if None."""
    are_flats = all(_is_equations(h) for h in (first, second, part) if h is not None)
    if are_flats and first.space.is_free:
        return _meet_flats(_flat(first), _flat(second)) == (None if part is None else _flat(part))
    both = first.like(all_of([first.formula, second.formula]))
    return both.is_empty if part is None else both <= part


MOST_GROUPS_LISTED = 8
MOST_CELLS, MOST_QUESTIONS = 1_000, 12_000  # about a second of the solver's time
FEW = 8  # members, whose patterns in a bounded space are cheap to list together


class Block(NamedTuple):
    """A subfamily that cannot be split further, and its patterns unless they are too many.

    A pattern is a row that says which members an intersection implies. One row is all False.
    """

    members: Positions
    patterns: Mask | None


def are_unrelated(family: Sequence[Region]) -> bool:
    """Whether each member is one comparison of parameters that are free and are in no other."""
    parameters = [i for h in family for i in h.local.parameters]
    return len(set(parameters)) == len(parameters) and all(h.is_comparison for h in family)


def as_pairs(family: Sequence[Region]) -> Positions | None:
    """The two groups of each member, if the family says once of every pair that it is equal.

    The groups are numbered in the order of their names.
    """
    equal = Constraint((1, -1, 0), "="), Constraint((-1, 1, 0), "=")
    if not all(h.local.formula in equal for h in family):
        return None
    ends = [tuple(sorted(h.space.names[i] for i in h.local.parameters)) for h in family]
    groups, numbered = np.unique(ends, return_inverse=True)
    is_complete = len(set(ends)) == len(ends) == len(groups) * (len(groups) - 1) // 2
    return numbered.reshape(-1, 2) if is_complete and len(groups) > 2 else None


def _partitions(count: int) -> Positions:
    """Each partition of some groups, as a row that numbers their blocks."""
    found = [[0]]
    for _ in range(count - 1):
        found = [[*blocks, block] for blocks in found for block in range(max(blocks) + 2)]
    return np.array(found)


def _patterns(family: Sequence[Region]) -> Mask | None:
    if len(family) == 1:
        return np.array([[False], [True]])
    if (pairs := as_pairs(family)) is not None:
        if pairs.max() >= MOST_GROUPS_LISTED:
            return None
        blocks = _partitions(pairs.max() + 1)
        return np.asarray(blocks[:, pairs[:, 0]] == blocks[:, pairs[:, 1]])
    try:
        found = listed(family, min(MOST_CELLS, MOST_QUESTIONS // len(family)))
    except TooMany:
        return None
    patterns = np.zeros((len(found) + 1, len(family)), dtype=bool)
    for pattern, (_, members) in zip(patterns, found, strict=False):
        pattern[list(members)] = True
    return patterns


def _entangled(family: Sequence[Region]) -> list[Positions]:
    """Split the family where its directions are independent, as arms against a control are.

    Two directions are in a dependency together just when the projection on their span links them.
    """
    space = family[0].space
    # Bounds can entangle independent directions too: two shares cannot both be above a half.
    is_few_and_bounded = not space.is_free and len(family) <= FEW
    if len(family) == 1 or is_few_and_bounded or as_pairs(family) is not None:
        return [np.arange(len(family))]
    own = [rows_in(h.formula) for h in family]
    rows = [space.flat.reduce(row) if space.is_convex else row for some in own for row in some]
    owner = np.repeat(np.arange(len(family)), [len(some) for some in own])
    slopes = unit_rows([(*row[:-1], 0) for row in rows], space.size)
    basis, sizes, _ = np.linalg.svd(slopes, full_matrices=False)
    basis = basis[:, sizes > 1e-10]
    first, second = owner[np.argwhere(np.abs(basis @ basis.T) > 1e-10).T]
    labels = components(len(family), first, second)
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def blocks_of(family: Sequence[Region]) -> list[Block]:
    """The family in blocks such that any pattern of one goes with any pattern of another."""
    blocks = []
    for members, background in separate(family):
        try:
            related = restated(family, members, background)
        except TooMany:
            blocks.append(Block(np.array(members), None))
            continue
        for some in _entangled(related):
            blocks.append(Block(np.array(members)[some], _patterns([related[i] for i in some])))
    return blocks
