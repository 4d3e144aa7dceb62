"""Closed testing from p-values and the logic of their hypotheses. It needs only NumPy and z3.

A *pattern* says which members of a family are true. `close` lists the possible patterns where it
can, which gives the closure itself. Otherwise it steps down, which gives values that are no
smaller. The functions below it take p-values in rising order, so a pattern's first is its least.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .._logic.formulas import all_of
from .._logic.intersections import (
    MAX_CLOSURE,
    MOST_GROUPS_LISTED,
    Block,
    as_pairs,
    blocks_of,
)
from .._logic.order import nestings
from .._numerics import Array, Mask, Positions
from .._printing import progress
from ..hypotheses import Hypothesis
from . import partitions
from .discoveries import hommel

# The chance that the smallest p-value among these members is at most this, if they are all true.
Chance = Callable[[Positions, float], float]

MOST_EXACT_STEPS = 100
HOPELESS = 0.998  # once a step's chance passes this, later ones are left at Bonferroni's bound
MOST_CHANGE, MOST_ERROR = 0.2, 0.003  # of a log ratio that is interpolated over a stretch


def close(
    family: Sequence[Hypothesis],
    p: Array,
    *,
    simes: bool = False,
    chance: Chance | None = None,
    of_pairs: Callable[[Positions], Array] | None = None,
) -> Array:
    """The adjusted p-values, with Simes's local tests or else those of the smallest p-value.

    `chance` improves on Bonferroni's bound. `of_pairs` improves on Shaffer's step-down, given the
    positions of members that equate every pair among too many groups to list their patterns.
    """
    wider = _wider_members(family)
    own = np.ones(len(family))
    # The empty set implies every other and is always rejected, and the whole space is never.
    empty = {i for i, h in enumerate(family) if len(wider[i]) == len(family) and h.is_empty}
    whole = {i for i in set.intersection(*wider) if family[i].is_whole}
    own[list(empty)] = 0

    def is_repeat(i: int) -> bool:
        equal = (j for j in wider[i] if i in wider[j])
        return any((p[j], j) < (p[i], i) and math.isclose(p[j], p[i]) for j in equal)

    untested = empty | whole | set(_intersections_of_others(family, wider))
    rising = np.argsort(p, kind="stable").tolist()
    tested = np.array([i for i in rising if i not in untested and not is_repeat(i)], int)
    if len(tested):
        own[tested] = _close_members(family, tested, p[tested], simes, chance, of_pairs)
    # Whatever implies a rejected hypothesis is rejected with it.
    values = own.tolist()
    return np.array([min(values[j] for j in above) for above in wider])


def as_decimals(values: Array) -> Array:
    """Undo the rounding that makes 0.0175 / 0.7 miss a level of 0.025."""
    short = np.round(values, 10)
    return np.where(np.abs(short - values) <= 1e-14 * values, short, values)


def judged_through_parts(family: Sequence[Hypothesis]) -> list[int]:
    """The members whose own p-values `close` leaves out, as they are intersections of others."""
    found = _intersections_of_others(family, _wider_members(family))
    return [i for i in found if not family[i].is_empty]


def _wider_members(family: Sequence[Hypothesis]) -> list[set[int]]:
    """For each member, those that it implies, itself included."""
    wider = [{i} for i in range(len(family))]
    for i, j in np.transpose(nestings(family)).tolist():
        wider[i].add(j)
    return wider


def _intersections_of_others(family: Sequence[Hypothesis], wider: list[set[int]]) -> list[int]:
    def is_one(i: int) -> bool:
        others = [family[j].formula for j in wider[i] if i not in wider[j]]
        return len(others) > 1 and Hypothesis(family[i].space, all_of(others), "") <= family[i]

    return list(filter(is_one, range(len(family))))


def _close_members(
    family: Sequence[Hypothesis],
    tested: Positions,
    p: Array,
    simes: bool,
    chance: Chance | None,
    of_pairs: Callable[[Positions], Array] | None,
) -> Array:
    members = [family[i] for i in tested]
    own_chance = (lambda some, least: chance(tested[some], least)) if chance else None
    pairs = as_pairs(members)
    blocks = blocks_of(members) if pairs is None or pairs.max() < MOST_GROUPS_LISTED else []
    if blocks and (patterns := _all_patterns(blocks, len(p))) is not None:
        adjusted = _listed_simes(p, patterns) if simes else _listed_min_p(p, patterns, own_chance)
    else:
        if pairs is None:
            adjusted = step_down(p, _most_true(blocks, len(p)), own_chance)
        else:
            adjusted = of_pairs(tested) if of_pairs else partitions.shaffer(p, pairs)
        # Each is a bound on the closure's value, and so the smaller is valid.
        adjusted = np.minimum(adjusted, hommel(p)) if simes else adjusted
    return np.asarray(np.maximum(as_decimals(adjusted), p))


def _all_patterns(blocks: list[Block], count: int) -> Mask | None:
    """Every way to take a pattern from each block, unless they are too many or all is possible."""
    patterns, are_unrelated = np.zeros((1, count), dtype=bool), len(blocks) == count
    for members, own in blocks:
        if own is None or are_unrelated or len(patterns) * len(own) > MAX_CLOSURE + 1:
            return None
        patterns = np.repeat(patterns, len(own), axis=0)
        patterns[:, members] = np.tile(own, (len(patterns) // len(own), 1))
    return patterns


def _listed_min_p(p: Array, patterns: Mask, chance: Chance | None) -> Array:
    """For each member, the largest chance of the smallest p-value among the patterns with it."""
    adjusted = p.copy()
    patterns = patterns[np.argsort(-patterns.sum(axis=1), kind="stable")]
    leaders = patterns.argmax(axis=1)
    for first in progress(range(len(p)), "Testing intersections"):
        waiting = patterns[(leaders == first) & patterns[:, first]]
        while len(waiting):
            members = np.flatnonzero(waiting[0])
            if (bonferroni := min(len(members) * p[first], 1)) > adjusted[members].min():
                local = chance(members, p[first]) if chance else bonferroni
                adjusted[members] = np.maximum(adjusted[members], local)
            # A pattern within this one has the same smallest p-value, and a smaller chance of it.
            waiting = waiting[(waiting & ~waiting[0]).any(axis=1)]
    return adjusted


def _listed_simes(p: Array, patterns: Mask) -> Array:
    ranks = patterns.cumsum(axis=1)
    local = np.where(patterns, p * (ranks[:, -1:] / ranks.clip(1)), 1).min(axis=1)
    return np.asarray((patterns * local[:, None]).max(axis=0))


def _most_true(blocks: list[Block], count: int) -> Array:
    """For each member, how many can be true along with it if all before it are false."""
    shortfall, lost = np.zeros(count), np.zeros(count)
    for members, patterns in blocks:
        sizes = np.zeros(len(members))  # of the largest pattern in which each is the first
        if patterns is None:
            sizes += np.arange(len(members), 0, -1)
        else:
            np.maximum.at(sizes, patterns.argmax(axis=1), patterns.sum(axis=1))
        capacity = np.maximum.accumulate(sizes[::-1])[::-1]  # the block's, from each member on
        shortfall[members] = np.where(sizes > 0, capacity - sizes, np.inf)
        lost[members] = -np.diff(capacity, append=0)
    total_capacity = lost[::-1].cumsum()[::-1]
    return np.asarray(np.maximum(total_capacity - shortfall, 0))


def step_down(p: Array, counts: Array, chance: Chance | None) -> Array:
    """Each step bounds every pattern that it leads, which has at most its count of members.

    If the members do not constrain each other, the values are the closure's.
    """
    steps = np.minimum(counts * p, _chances(p, chance).clip(max=1) if chance else 1)
    return partitions.running_largest(steps, p)


def _chances(p: Array, chance: Chance) -> Array:
    """The chance at each step, for the members that are left.

    Its ratio to Bonferroni's bound changes slowly, so in a long family the ratio is interpolated
    across any stretch at whose middle that proves accurate.
    """
    left = np.arange(len(p), 0, -1)
    bounds = left * p.clip(1e-300)
    x = np.log(p.clip(1e-300)) - np.log(left)  # in which to interpolate
    log_ratios = np.zeros(len(p))
    # A longer family gets fewer draws, and to ask for more than their accuracy would chase noise.
    allowed = MOST_ERROR * math.sqrt(len(p) / MOST_EXACT_STEPS)

    def compute(k: int) -> None:
        log_ratios[k] = np.log(chance(np.arange(k, len(p)), max(p[k], 1e-300)) / bounds[k])

    compute(0)
    stretches = [(0, len(p) - 1)]
    while stretches:
        start, end = stretches.pop()
        if end - start < 2 or np.exp(log_ratios[start]) * bounds[start] > HOPELESS:
            continue
        inner, ends = slice(start + 1, end), [start, end]
        middle = start + 1 + int(np.abs(x[inner] - x[ends].mean()).argmin())
        compute(middle)
        known = [start, middle, end]
        error = abs(np.interp(x[middle], x[ends], log_ratios[ends]) - log_ratios[middle])
        is_smooth = np.ptp(log_ratios[known]) < MOST_CHANGE and error < allowed
        if is_smooth and len(p) > max(MOST_EXACT_STEPS, 4 * (end - start)):
            log_ratios[inner] = np.interp(x[inner], x[known], log_ratios[known])
        else:
            stretches += [(start, middle), (middle, end)]
    return np.asarray(np.exp(log_ratios) * left * p)
