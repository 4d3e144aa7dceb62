import re
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from matplotlib.figure import Figure

from coherent_course.authoring.refresh import refresh
from coherent_course.explorers import Slider, View, explore
from coherent_course.explorers.frames import as_text
from coherent_course.explorers.widget import svg_paths

CELL = """
import matplotlib.pyplot as plt
from coherent_course.explorers import Slider, View, explore

plt.axis([0, 500, 0, 1])
view = lambda n: View("Fine.", {"p": 0.25 if n == 77 else 0.5}, x=n)
explore(view, Slider("n", range(500)), caption="A caption.", alt="Alt text.")
"""


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.10412, "0.104"), (-1500, "−1,500"), (1234.6, "1,235"), (3.2e-9, "3.2e−09"), (-0.0, "0")]
    + [(np.True_, "yes"), (np.inf, "∞"), ("reject", "reject")],
)
def test_values_are_shown_as_a_reader_would_write_them(value, text):
    assert as_text(value) == text


def test_a_slider_passes_on_the_values_that_it_shows():
    slider = Slider("x", np.linspace(-0.3, 0.4, 8), start=0.21)
    assert slider.values == [-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4]
    assert slider.labels[2:5] == ["−0.1", "0.0", "0.1"]
    assert slider.values[slider.start] == 0.2


@pytest.mark.parametrize(
    ("values", "start", "message"),
    [([1], 1, "two values"), ([1, 1], 1, "twice"), ([1, 2], 3, "outside"), ("ab", "c", "outside")],
)
def test_a_bad_slider_is_refused(values, start, message):
    with pytest.raises(ValueError, match=message):
        Slider("x", values, start=start)


def test_too_many_frames_are_refused_before_any_is_computed():
    sliders = [Slider(name, range(100)) for name in "ab"]
    with pytest.raises(ValueError, match="10000 frames"):
        explore(pytest.fail, *sliders, caption="", alt="")


def test_a_backdrop_is_needed():
    plt.close("all")
    with pytest.raises(ValueError, match="Draw the backdrop"):
        explore(pytest.fail, Slider("a", range(2)), caption="", alt="")


def test_marks_land_where_the_axes_put_them():
    axes = Figure(figsize=(3, 1), dpi=100).add_axes((0, 0, 1, 1))
    axes.set(xscale="log", xlim=(1, 1000), ylim=(0, 4))
    view = View("", point=(10, 1), x=100, y=3, span=(0, 10), curve=([1, 1000], [0, 2]))
    corners = {
        kind: [float(number) for number in re.findall(r"[-\d.]+", path)]
        for kind, path in svg_paths(axes, view).items()
    }
    assert corners.pop("curve")[:4] == [0, 100, 300, 50]
    assert corners == {
        "point": [100, 75, 100, 75],
        "x": [200, 100, 200, 0],
        "y": [0, 25, 300, 25],
        "span": [0, 100, 0, 0, 100, 0, 100, 100],
    }


def test_stored_outputs_are_small_and_stable_and_nbval_sees_one_changed_value(tmp_path):
    same, changed = tmp_path / "same.ipynb", tmp_path / "changed.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)]), same)
    refresh(same)
    stored = same.read_text()
    refresh(same)
    assert same.read_text() == stored and len(stored) < 2500
    changed.write_text(stored.replace("0.25 if", "0.26 if"))
    command = [sys.executable, "-m", "pytest", "-c", "pyproject.toml", same, changed]
    report = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "1 failed, 1 passed" in report.stdout
    assert "mismatch 'text/x-checksum'" in report.stdout
