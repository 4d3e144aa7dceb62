"""Draw an explorer: as one self-contained piece of HTML, and its first frame for paper."""

import json
from collections.abc import Sequence
from html import escape
from importlib.resources import files

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.path import Path
from numpy.typing import NDArray

from coherent_course.explorers.frames import MARKS, Slider, View
from coherent_course.figures import png_of, screen_width
from coherent_testing.plots.palette import INCOHERENT, INK

# What the verdict says until the script starts
STILL = "This is only a picture so far. In a notebook, run the cells down to here to move it."


def widget_html(figure: Figure, sliders: Sequence[Slider], views: list[View], alt: str) -> str:
    backdrop = png_of(figure)
    figure.set_layout_engine("none")  # the marks rely on the axes staying where they now are
    axes = figure.axes[0]
    marks = [svg_paths(axes, view) for view in views]
    frames = [view.words | {"marks": paths} for view, paths in zip(views, marks, strict=True)]
    grips = _grips(marks)
    data = {"labels": [slider.labels for slider in sliders], "grips": grips, "frames": frames}
    # No text of the author's can close the script element.
    payload = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    box = axes.get_position()
    # A finger that moves up or down scrolls the page, unless the mark needs that direction.
    vertical = any("y" in grip or (grip == ["point"] and len(sliders) == 2) for grip in grips)
    touch = "none" if vertical else "pan-y"
    paths = "".join(f'<path data-mark="{kind}"/>' for kind in MARKS)
    style, script = (
        files(__package__).joinpath(name).read_text("utf-8")
        for name in ("explorer.css", "explorer.js")
    )
    return f"""\
<div class="explorer" role="group" aria-label="Interactive figure"
 style="max-width:{screen_width(figure)}px;--ink:{INK};--alarm:{INCOHERENT}">
<style>{style}</style>
<div class="explorer-picture">
<img src="data:image/png;base64,{backdrop}" alt="{escape(alt)}" draggable="false">
<div class="explorer-axes" style="left:{box.x0:.3%};bottom:{box.y0:.3%};width:{box.width:.3%};\
height:{box.height:.3%};touch-action:{touch};cursor:{"crosshair" if grips else "auto"}">
<svg viewBox="0 0 {axes.bbox.width:.1f} {axes.bbox.height:.1f}" aria-hidden="true">{paths}</svg>
</div></div>
<div class="explorer-panel tex2jax_ignore mathjax_ignore">
{"".join(_slider_html(slider) for slider in sliders)}
<div role="status"><div class="explorer-values"></div>
<div class="explorer-verdict">{STILL}</div></div>
</div>
<script type="application/json">{payload}</script>
</div>
<script>{script}</script>"""


def _slider_html(slider: Slider) -> str:
    # With room for its longest word, the setting does not resize the slider under a finger.
    letters = max(6, *(len(word) for label in slider.labels for word in label.split()))
    return (
        f"<label><span>{escape(slider.label)}</span>"
        f'<input type="range" min="0" max="{len(slider.values) - 1}" value="{slider.start}"'
        ' autocomplete="off" data-lm-suppress-shortcuts="true">'  # or Jupyter takes its keys
        f'<span class="explorer-setting" style="min-width:{letters}ch" aria-hidden="true">'
        "</span></label> "
    )


def _grips(marks: list[dict[str, str]]) -> list[list[str]]:
    """What the pointer can take hold of: the marks that move, the easiest to aim at first.

    Two crossing lines are held together.
    """
    moving = [kind for kind in MARKS if len({paths.get(kind) for paths in marks}) > 1]
    groups = (["point"], ["x", "y"], ["span"], ["curve"])
    return [held for group in groups if (held := [kind for kind in group if kind in moving])]


def draw_marks(axes: Axes, view: View) -> None:
    axes.set_autoscale_on(False)
    if view.span is not None:
        axes.axvspan(*np.clip(view.span, *axes.get_xbound()), color=INK, alpha=0.15, linewidth=0)
    if view.x is not None:
        axes.axvline(view.x, color=INK, linewidth=1.5)
    if view.y is not None:
        axes.axhline(view.y, color=INK, linewidth=1.5)
    if view.curve is not None:
        axes.plot(*view.curve, color=INK, linewidth=1.5)
    if view.point is not None:
        axes.plot(*view.point, "o", color=INK, markersize=10, markeredgecolor="white", zorder=10)


def svg_paths(axes: Axes, view: View) -> dict[str, str]:
    """Each mark as SVG path data, in the figure's pixels from the top left corner of the axes."""
    paths = {}
    for kind, at in view.marks.items():
        pixels = (_pixels(axes, kind, at) - (axes.bbox.x0, axes.bbox.y1)) * (1, -1)
        segments = Path(pixels).iter_segments(simplify=kind == "curve")  # skips gaps, too
        paths[kind] = "".join(
            f"{'M' if code == Path.MOVETO else 'L'}{x:.1f},{y:.1f}"
            for vertex, code in segments
            for x, y in [np.clip(vertex, -1e5, 1e5)]
        )
    return paths


def _pixels(axes: Axes, kind: str, at: NDArray[np.float64]) -> NDArray[np.float64]:
    if kind == "point":
        return axes.transData.transform([at, at])  # a line of no length, with round ends
    if kind == "curve":
        return axes.transData.transform(at.T)
    if kind == "y":
        return axes.get_yaxis_transform().transform([(0, float(at)), (1, float(at))])
    if kind == "x":
        return axes.get_xaxis_transform().transform([(float(at), 0), (float(at), 1)])
    low, high = np.clip(at, *axes.get_xbound())
    return axes.get_xaxis_transform().transform([(low, 0), (low, 1), (high, 1), (high, 0)])
