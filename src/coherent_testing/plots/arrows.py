"""Draw hypotheses as boxes with arrows between them: an audit's diagram, and a testing plan."""

import textwrap
from fractions import Fraction
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

from .._numerics import Array
from .diagram import Diagram
from .palette import INCOHERENT, INK, NARROWER, NEUTRAL

INCHES = np.array([2.1, 1.5])  # between neighbours, across and down
LONGEST_ROW = 4
BENDS = (0.0, 0.16, -0.16, 0.3, -0.3, 0.45, -0.45)
POINTS = np.linspace(0, 1, 60)  # along an arrow
SPOTS = np.array([0.5, 0.4, 0.33, 0.6, 0.27, 0.68])  # for its label

_wrapped = partial(
    textwrap.fill, placeholder=" ...", break_long_words=False, break_on_hyphens=False
)


def _write(ax: Axes, place: Any, text: str, size: int, **box: object) -> Text:
    centred = {"ha": "center", "va": "center", "color": INK, "parse_math": False}
    return ax.text(place[0], place[1], text, centred, fontsize=size, bbox=box)


def _join(ax: Axes, tail: Text, head: Text, bend: float, colour: str, width: float = 1) -> None:
    arrow = FancyArrowPatch(
        tail.get_position(),
        head.get_position(),
        patchA=tail.get_bbox_patch(),
        patchB=head.get_bbox_patch(),
        arrowstyle="-|>",
        mutation_scale=14,
        connectionstyle=f"arc3,rad={bend}",
        color=colour,
        linewidth=width,
        zorder=4,  # after the boxes, whose outlines are only known once they are drawn
    )
    ax.add_artist(arrow)


def plot_diagram(diagram: Diagram, ax: Axes | None) -> Axes:
    rows, boxes = diagram.rows, {}
    if ax is None:
        size = max(5.0, 1.6 * max(map(len, rows))), 1.25 * len(rows) + 0.6
        ax = plt.subplots(figsize=size, layout="constrained")[1]
    write = partial(_write, ax, size=10, boxstyle="round,pad=0.4", edgecolor=NEUTRAL)
    for y, row in enumerate(rows):
        for x, box in enumerate(row):
            name = _wrapped(box.text, max(15, 44 // len(row)), max_lines=4)
            verdict = {None: "", True: ", rejected", False: ", kept"}[box.rejected]
            text, face = f"{name}\n{box.value:.3g}{verdict}", "#E5E7EB" if box.rejected else "white"
            boxes[box.position] = write(((x + 0.5) / len(row), y), text, facecolor=face)
    for arrow in diagram.arrows:
        style = (INCOHERENT, 2.8) if arrow.violation else (NEUTRAL, 1)
        _join(ax, boxes[arrow.narrower], boxes[arrow.wider], 0 if arrow.direct else 0.33, *style)
    title = "Arrows point from a hypothesis to one that it implies."
    if any(arrow.violation for arrow in diagram.arrows):
        title += "\nThick arrows are violations."
    if len(boxes) < diagram.total:
        title += f" Showing {len(boxes)} of {diagram.total:,} hypotheses."
    ax.set_title(title, fontsize=10, color=INK)
    ax.set(xlim=(0, 1), ylim=(-0.4, len(rows) - 0.6))
    ax.set_axis_off()
    return ax


def _share(value: float) -> str:
    """A short decimal if that is exact, and otherwise a simple fraction such as 1/3."""
    simple = Fraction(value).limit_denominator(24)
    is_simple = abs(value - simple) < 1e-12 and abs(value - round(value, 3)) > 1e-12
    return str(simple) if is_simple else f"{value:.6g}" if value > 0.999 else f"{value:.3g}"


def _places(weights: Array, arrows: Array) -> Array:
    """Rows by distance from those with weight. A chain snakes, and a knot becomes a ring."""
    count = len(weights)
    places, rows = np.full((count, 2), np.nan), 0
    while (waiting := np.isnan(places[:, 0])).any():
        reached = waiting & (arrows[~waiting].any(axis=0) if rows else weights > 0)
        row = np.flatnonzero(reached if reached.any() else waiting).tolist()
        if rows and reached.any():
            row.sort(key=lambda j: np.average(places[~waiting, 0], weights=arrows[~waiting, j]))
        places[row] = np.c_[np.arange(len(row)) - (len(row) - 1) / 2, np.full(len(row), -rows)]
        rows += 1
    if rows == count:
        down, across = np.divmod(-places[:, 1], LONGEST_ROW)
        return np.column_stack([np.where(down % 2, LONGEST_ROW - 1 - across, across), -down])
    if rows == 1 and count > 2 and np.triu(arrows + arrows.T, 2).any():
        angles = np.pi / 2 + np.pi * (1 - 2 * np.arange(count)) / count
        places = np.c_[np.cos(angles), np.sin(angles)] * 1.15 / np.sin(np.pi / count) / INCHES
    return places


def _curve(start: Array, end: Array, bend: float, along: Array) -> Array:
    """Points of the curve that Matplotlib's "arc3" draws."""
    control = (start + end) / 2 + bend * (end - start)[::-1] * [1, -1]
    t = along[:, None]
    points: Array = (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
    return points


def _room(points: Array, obstacles: Array) -> Array:
    """How far each point is from the nearest obstacle, counting boxes as wider than tall."""
    gaps = np.abs(points[:, None] - obstacles) / [1.6, 1]
    room: Array = gaps.max(axis=2).min(axis=1, initial=np.inf)
    return room


def _bend(places: Array, i: int, j: int, is_two_way: bool) -> float:
    """The gentlest bend that clears the other boxes, and any arrow coming back."""

    def clearance(bend: float) -> float:
        curve = _curve(places[i], places[j], bend, POINTS)
        return min(float(_room(curve, np.delete(places, [i, j], axis=0)).min()), 0.45)

    return max((bend for bend in BENDS if bend > 0 or not is_two_way), key=clearance)


def plot_graph(
    names: list[str], weights: Array, arrows: Array, places: Array | None, ax: Axes | None
) -> Axes:
    places = (_places(weights, arrows) if places is None else places) * INCHES
    edges = [(i, j, _bend(places, i, j, bool(arrows[j, i]))) for i, j in np.argwhere(arrows)]
    curves = [_curve(places[i], places[j], bend, POINTS) for i, j, bend in edges]
    everything = np.vstack([places - [0.75, 0.45], places + [0.75, 0.45], *curves])
    low, high = everything.min(axis=0) - 0.12, everything.max(axis=0) + 0.12
    if ax is None:
        ax = plt.subplots(figsize=high - low, layout="constrained")[1]
    write, boxes = partial(_write, ax, size=10, boxstyle="round,pad=0.5"), []
    for name, weight, place in zip(names, weights, places, strict=True):
        face, edge = ("#DCECF7", NARROWER) if weight else ("white", NEUTRAL)
        text = f"{_wrapped(name, 15, max_lines=3)}\n{_share(weight)}"
        boxes.append(write(place, text, facecolor=face, edgecolor=edge))
    taken = places
    for k, (i, j, bend) in enumerate(edges):
        _join(ax, boxes[i], boxes[j], bend, NEUTRAL)
        # Its label goes to the first spot that is clear of boxes, labels and the other arrows.
        spots = _curve(places[i], places[j], bend, SPOTS)
        crossing = np.vstack([places, *curves[:k], *curves[k + 1 :]])
        room = np.minimum(_room(spots, taken) / 3, _room(spots, crossing))
        taken = np.vstack([taken, spots[np.minimum(room, 0.16).argmax()]])
        label = _write(ax, taken[-1], _share(arrows[i, j]), 9, pad=1.5, facecolor="white", lw=0)
        label.set_zorder(5)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set_axis_off()
    return ax
