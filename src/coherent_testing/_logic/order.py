"""Which hypotheses of a family imply which.

Asking the solver about every pair would be slow. So the family is split into subfamilies that have
no bearing on each other, and within each a sample point refutes most implications at a glance.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import gcd

import numpy as np
from numpy.typing import NDArray

from .._numerics import Mask, Positions
from .._printing import progress
from .convex import Piece
from .flats import rank_of
from .formulas import (
    MAX_ENTRIES,
    AllOf,
    AnyOf,
    Constraint,
    Local,
    all_of,
    conjuncts,
    holds,
    parameters_in,
    rows_in,
    unit_rows,
)
from .regions import Ambient, Region
from .solver import implies

Pairs = NDArray[np.int32]
# The positions of some members of a family, and what the space knows about their parameters.
Subfamily = tuple[list[int], list[Local]]


class TooMany(ValueError):
    """The hypotheses, or their intersections, are too many to work through."""


def components(count: int, first: Positions, second: Positions) -> Positions:
    """Label some things alike if they are joined, by the links from `first` to `second`."""
    labels = np.arange(count)
    while (labels[first] != labels[second]).any():
        ends = labels[first], labels[second]
        np.minimum.at(labels, np.maximum(*ends), np.minimum(*ends))
        labels = labels[labels]
    return labels


def separate(family: Sequence[Region]) -> list[Subfamily]:
    """Subfamilies that share no parameter, directly or through what the space knows in advance."""
    space = family[0].space
    parts = space.formula.parts if isinstance(space.formula, AllOf) else [space.formula]
    known = [Local.of(part) for part in parts] if space.size > 1 else []
    scopes = [statement.parameters for statement in [*(h.local for h in family), *known]]
    links = np.array([(scope[0], other) for scope in scopes for other in scope])
    labels = components(space.size, *links.T).tolist()
    members, background = defaultdict(list), defaultdict(list)
    for i, h in enumerate(family):
        members[labels[h.local.parameters[0]]].append(i)
    for statement in known:
        background[labels[statement.parameters[0]]].append(statement)
    return [(members[label], background[label]) for label in members]


def restated(family: Sequence[Region], members: list[int], background: list[Local]) -> list[Region]:
    """A subfamily in a space of only its own parameters."""
    space, chosen = family[0].space, [family[i] for i in members]
    statements = [*(h.local for h in chosen), *background]
    kept = sorted({parameter for statement in statements for parameter in statement.parameters})
    if len(chosen) * len(kept) > MAX_ENTRIES:
        raise TooMany(
            f"These hypotheses bear on each other, and their number times that of their parameters "
            f"is past the limit, {MAX_ENTRIES:,}. Leave out any that mentions very many parameters."
        )
    if len(kept) == space.size:
        return chosen
    names = tuple(space.names[i] for i in kept)
    small = Ambient(names, all_of(statement.among(kept) for statement in background))
    return [Region(small, h.local.among(kept)) for h in chosen]


def _needs_every_parameter(local: Local) -> bool:
    """Whether only a hypothesis that mentions all its parameters can imply it, in a free space.

    That holds of an intersection, and of a statement about one quantity such as a - b, unless it
    is always true. But `a = 0` implies `a = 0 or b = 0`.
    """
    rows = rows_in(local.formula)
    return len(parameters_in(*rows)) == len(local.parameters) and (
        conjuncts(local.formula) is not None or rank_of(rows) == 1
    )


def _by_scope(family: Sequence[Region], members: list[int]) -> list[list[int]]:
    """The members within each largest set of parameters, if that makes fewer pairs to compare."""
    if len(members) == 1 or not all(_needs_every_parameter(family[i].local) for i in members):
        return [members]
    within: defaultdict[frozenset[int], list[int]] = defaultdict(list)
    scopes_with: defaultdict[int, list[frozenset[int]]] = defaultdict(list)
    for i in sorted(members, key=lambda i: -len(family[i].local.parameters)):
        own = frozenset(family[i].local.parameters)
        larger = [scope for scope in min((scopes_with[p] for p in own), key=len) if own <= scope]
        if not larger:
            for parameter in own:
                scopes_with[parameter].append(own)
        for scope in larger or [own]:
            within[scope].append(i)
    pairs = sum(len(some) ** 2 for some in within.values())
    return list(within.values()) if pairs < len(members) ** 2 else [members]


def comparable(family: Sequence[Region]) -> list[Subfamily]:
    """Subfamilies that may overlap, such that any two nested members are together in one of them.

    The exceptions are the empty set and the whole space. All pairs among many groups are
    linked by their parameters, but here each stands alone.
    """
    return [
        (some, background)
        for members, background in separate(family)
        for some in ([members] if background else _by_scope(family, members))
    ]


def nestings(family: Sequence[Region]) -> Pairs:
    """Two rows, the positions of each narrower and wider pair. A hypothesis implies itself."""
    size, everyone = len(family), np.arange(len(family), dtype=np.int64)
    codes = [everyone * size + everyone]  # a pair (i, j) is i * size + j
    empty: set[int] = set()
    whole: set[int] = set()
    for members, background in progress(comparable(family), "Comparing"):
        if len(members) == 1 and family[members[0]].is_comparison:
            continue
        near, positions = restated(family, members, background), everyone[members]
        nothing, everything = near[0].like(AnyOf(())), near[0].like(AllOf(()))
        order = _order([*near, nothing, everything])
        narrower, wider = np.nonzero(order[:-2, :-2])
        codes.append(positions[narrower] * size + positions[wider])
        empty.update(positions[order[:-2, -2]])
        whole.update(positions[order[-1, :-2]])
    codes += [i * size + everyone for i in empty] + [everyone * size + j for j in whole]
    return np.array(np.divmod(_distinct(np.concatenate(codes)), size), dtype=np.int32)


def _distinct(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Sorted, and each once. For millions of them `np.unique` is far slower."""
    codes = np.sort(codes)
    return np.extract(np.diff(codes, prepend=-1), codes)


def as_matrix(pairs: Pairs, size: int) -> Mask:
    matrix = np.zeros((size, size), dtype=bool)
    matrix[pairs[0], pairs[1]] = True
    return matrix


def count_unordered(pairs: Pairs) -> int:
    """The number of pairs of different members. Two equal sets are nested twice, but one pair."""
    low, high = pairs.min(axis=0).astype(np.int64), pairs.max(axis=0)
    return len(_distinct((low << 32 | high)[low != high]))


def implications(family: Sequence[Region]) -> Mask:
    """The matrix whose entry [i, j] says whether hypothesis i implies hypothesis j."""
    return as_matrix(nestings(family), len(family))


def _entailments(
    pieces: Sequence[Piece], column: dict[Constraint, int], size: int
) -> tuple[Mask, Mask]:
    """Which constraints hold throughout each piece, and which surely fail at its generic point."""
    constraints = list(column)
    points = unit_rows([p.generic_point for p in pieces], size)
    rows = unit_rows([constraint.row for constraint in constraints], size).T
    sizes = np.abs(rows)
    is_equation = np.array([c.relation == "=" for c in constraints], dtype=bool)
    refuted = np.empty((len(pieces), len(constraints)), dtype=bool)
    for i, point in enumerate(points):
        value, rounding = point @ rows, 1e-12 * np.abs(point) @ sizes + 1e-300
        refuted[i] = np.where(is_equation, np.abs(value), value) > rounding

    # Parallel inequalities form a ladder from tight to loose, which bisection can search.
    rungs = defaultdict(list)
    for j, (row, relation) in enumerate(constraints):
        if relation != "=":
            length = gcd(*row[:-1]) or 1
            direction = tuple(entry // length for entry in row[:-1])
            rungs[direction].append((Fraction(-row[-1], length), relation, j))
    ladders = [np.array([j for *_, j in sorted(ladder)]) for ladder in rungs.values()]
    loosest = np.array([ladder[-1] for ladder in ladders], dtype=int)

    entailed = np.zeros_like(refuted)
    for i, piece in enumerate(progress(pieces, "Comparing")):
        own = entailed[i]
        own[[column[constraint] for constraint in piece.constraints]] = True

        def entails(j: int, piece: Piece = piece) -> bool:
            return piece.entails(constraints[j])

        for j in np.flatnonzero(is_equation & ~refuted[i] & ~own).tolist():
            entailed[i, j] = entails(j)
        for k in np.flatnonzero(~refuted[i, loosest]):
            ladder = ladders[k][~refuted[i, ladders[k]]]
            # If the piece has a constraint on this ladder, the first rung is usually that one.
            start = int(np.argmax(own[ladder])) if own[ladder].any() else len(ladder)
            if start and entails(ladder[start - 1]):
                start = bisect_left(ladder, True, hi=start - 1, key=entails)
            entailed[i, ladder[start:]] = True
    return entailed, refuted


def _order(family: Sequence[Region]) -> Mask:
    space = family[0].space
    if not space.is_convex:
        return np.array([[a <= b for b in family] for a in progress(family, "Comparing")])
    pieces = [piece for h in family for piece in h.raw_pieces]
    constraints = dict.fromkeys(c for piece in pieces for c in piece.constraints)
    column = {constraint: j for j, constraint in enumerate(constraints)}
    entailed, refuted = (m.T.copy() for m in _entailments(pieces, column, space.size))

    owner = np.repeat(np.arange(len(family)), [len(h.raw_pieces) for h in family])
    order = np.ones((len(family), len(family)), dtype=bool)
    for j, wider in enumerate(family):
        inside, outside = np.zeros(len(pieces), dtype=bool), np.ones(len(pieces), dtype=bool)
        for piece in wider.raw_pieces:
            needed = [column[constraint] for constraint in piece.constraints]
            inside |= entailed[needed].all(axis=0)
            outside &= refuted[needed].any(axis=0)
        if len(wider.raw_pieces) > 1:
            # A piece can lie inside a union without lying inside any one of its pieces.
            outside |= np.isin(owner, owner[outside])
            for i in np.flatnonzero(~inside & ~outside):
                inside[i] = holds(wider.formula, pieces[i].generic_point) and implies(
                    pieces[i].formula, wider.formula, space.size
                )
        order[owner[~inside], j] = False
    return order
