"""The diagram of an audit as plain data, which Matplotlib or a web page can draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._logic.order import Pairs
from .._numerics import Mask

MOST_BOXES = 16


@dataclass(frozen=True)
class Box:
    position: int  # of the hypothesis in the audit
    text: str
    value: float
    rejected: bool | None  # None if there is no cutoff


@dataclass(frozen=True)
class Arrow:
    narrower: int
    wider: int
    violation: bool
    direct: bool  # whether no hypothesis lies between the two; others appear only as violations


@dataclass(frozen=True)
class Diagram:
    rows: list[list[Box]]  # from narrow to wide
    arrows: list[Arrow]
    total: int  # the number of hypotheses, of which a large audit shows only some


def _chosen(total: int, violating: Pairs) -> list[int]:
    """Every hypothesis if there is room, and otherwise those in the largest violations."""
    if total <= MOST_BOXES:
        return list(range(total))
    involved = violating[:, : MOST_BOXES**2].T.ravel().tolist()
    return list(dict.fromkeys(involved or range(total)))[: MOST_BOXES // 2]


def _matrix(pairs: Pairs, chosen: list[int]) -> Mask:
    matrix = np.zeros((len(chosen), len(chosen)), dtype=bool)
    for i, j in pairs[:, np.isin(pairs, chosen).all(axis=0)].T:
        matrix[chosen.index(i), chosen.index(j)] = True
    return matrix


def _rows(strict: Mask, equal: Mask) -> list[list[int]]:
    """Rows from narrow to wide, each ordered to sit above the hypotheses that imply it."""
    rows: list[list[int]] = []
    place = np.full(len(strict), np.nan)
    while (waiting := np.isnan(place)).any():
        row = np.flatnonzero(waiting & ~strict[waiting].any(axis=0)).tolist()
        row.sort(key=lambda j: equal[j].argmax())  # so that no box comes between equal sets
        if rows:
            row.sort(key=lambda j: place[strict[:, j]].mean())
        place[row] = (np.arange(len(row)) + 0.5) / len(row)
        rows.append(row)
    return rows


def lay_out(
    texts: Sequence[str],
    values: Sequence[float],
    cutoff: float | None,
    nested: Pairs,
    violating: Pairs,
) -> Diagram:
    chosen = _chosen(len(texts), violating)
    order, bad = _matrix(nested, chosen), _matrix(violating, chosen)
    strict, equal = order & ~order.T, order & order.T
    direct = (strict & ~(strict @ strict)) | np.triu(equal, 1)
    boxes = [
        Box(i, texts[i], values[i], None if cutoff is None else values[i] < cutoff) for i in chosen
    ]
    arrows = [
        Arrow(chosen[i], chosen[j], bool(bad[i, j]), bool(direct[i, j]))
        for i, j in np.argwhere(bad | direct)
    ]
    return Diagram([[boxes[i] for i in row] for row in _rows(strict, equal)], arrows, len(texts))
