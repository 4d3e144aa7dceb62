"""Interactive figures that need no kernel: Python computes every frame, JavaScript only draws."""

import itertools
import math
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np

from coherent_course.checksums import checksum, digest_numbers, digest_words
from coherent_course.explorers.frames import Slider, View, as_text
from coherent_course.explorers.widget import draw_marks, widget_html
from coherent_course.figures import CHECKSUM, png_of, publish

__all__ = ["Slider", "View", "explore"]

MAX_FRAMES = 5_000


def explore(
    view: Callable[..., View],
    *sliders: Slider,
    caption: str,
    alt: str,
    name: str = "",
    number: str = "",
) -> None:
    """Show the current figure as the backdrop of one or two sliders, then close it.

    `view` takes a value from each slider, and is called now for every combination of them.
    The other arguments are those of `figures.show`.
    """
    if len(sliders) not in (1, 2):
        raise ValueError(f"explore takes one or two sliders, not {len(sliders)}.")
    shape = [len(slider.values) for slider in sliders]
    if math.prod(shape) > MAX_FRAMES:
        raise ValueError(f"The sliders make {math.prod(shape)} frames; the limit is {MAX_FRAMES}.")
    figure = plt.gcf()
    if not figure.axes:
        raise ValueError("Draw the backdrop with Matplotlib before calling explore.")
    views = [view(*values) for values in itertools.product(*(s.values for s in sliders))]
    first = views[np.ravel_multi_index([slider.start for slider in sliders], shape)]

    html = widget_html(figure, sliders, views, alt)
    words = digest_words([[s.labels for s in sliders], [each.words for each in views]])
    marks = digest_numbers(mark for each in views for mark in each.marks.values())
    checksums = f"{checksum(figure)} {marks} {words}"
    draw_marks(figure.axes[0], first)
    forms = {"text/html": html, "image/png": png_of(figure), CHECKSUM: checksums}
    publish(
        figure,
        forms,
        caption=caption,
        alt=alt,
        name=name,
        number=number,
        explorer=_describe(sliders, first),
    )


def _describe(sliders: tuple[Slider, ...], view: View) -> str:
    """The starting frame in words, for paper."""
    settings = [f"{slider.label}: {slider.labels[slider.start]}" for slider in sliders]
    values = [f"{name}: {as_text(value)}" for name, value in view.values.items()]
    return f"{'; '.join(settings + values)}. {view.verdict}"
