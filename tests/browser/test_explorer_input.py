"""An explorer under keyboard, mouse and finger, on a bare page and in JupyterLab."""

import nbformat
import pytest
from playwright.sync_api import expect

from coherent_course.authoring.execution import execute
from coherent_course.authoring.refresh import NOTEBOOK_METADATA

# With unit variances the s-value of a = b = 0 is exp(-(a^2 + b^2) / 2).
CELL = """
import matplotlib.pyplot as plt
import numpy as np
import coherent_testing as ct
from coherent_course.explorers import Slider, View, explore

def view(a, b):
    s = ct.s_value(ct.Estimates({"a": a, "b": b}, covariance=np.eye(2)), "a = b = 0")
    return View(f"</script><i>{a}</i> {b}", {"s-value": s}, alarm=s < 0.05, point=(a, b))

plt.axis([-3, 3, -3, 3])
steps = range(-2, 3)
explore(view, Slider("a", steps, start=1), Slider("b", steps, start=0), caption="C", alt="A")
"""
BAND = """
import matplotlib.pyplot as plt
from coherent_course.explorers import Slider, View, explore

plt.axis([-3, 3, -3, 3])
view = lambda low, high: View(f"{low} to {high}", span=(low, high), point=(min(high, 1), 2))
sliders = Slider("low", [-2.5, -2, -1], start=-2), Slider("high", [0, 1, 2, 2.5], start=0)
explore(view, *sliders, caption="C", alt="A")
"""


def new_notebook(cell=CELL):
    return nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(cell)], metadata=NOTEBOOK_METADATA
    )


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    notebook = new_notebook()
    execute(notebook, tmp_path_factory.mktemp("explorer"))
    return notebook.cells[0].outputs[0].data["text/html"]


@pytest.fixture
def page(browser, html):
    page = browser.new_page(has_touch=True, viewport={"width": 375, "height": 700})
    page.set_content(html)
    yield page
    page.close()


def on_screen(page, a, b):
    box = page.locator(".explorer-axes").bounding_box()
    return box["x"] + box["width"] * (a + 3) / 6, box["y"] + box["height"] * (3 - b) / 6


def expect_frame(page, a, b, s_value):
    expect(page.locator(".explorer-verdict")).to_have_text(f"</script><i>{a}</i> {b}")
    expect(page.locator(".explorer-values b")).to_have_text(s_value)
    mark = page.locator("[data-mark=point]").bounding_box()
    centre = (mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2)
    assert centre == pytest.approx(on_screen(page, a, b), abs=1)


def test_keyboard(page):
    expect_frame(page, 1, 0, "0.607")
    for key in ("Tab", "ArrowRight", "Tab", "ArrowLeft"):
        page.keyboard.press(key)
    expect_frame(page, 2, -1, "0.0821")
    expect(page.get_by_role("slider", name="b")).to_have_attribute("aria-valuetext", "−1")


def test_dragging_with_a_mouse(page):
    page.mouse.move(*on_screen(page, 1, 0))
    page.mouse.down()
    page.mouse.move(*on_screen(page, -1.8, 2.4))
    page.mouse.up()
    page.mouse.move(*on_screen(page, 0, 0))
    expect_frame(page, -2, 2, "0.0183")
    expect(page.locator(".explorer-alarm")).to_be_visible()


def test_tapping_and_dragging_with_a_finger(page):
    page.touchscreen.tap(*on_screen(page, -0.8, 1.2))
    expect_frame(page, -1, 1, "0.368")
    touch = page.context.new_cdp_session(page)
    for kind, b in (("touchStart", 1), ("touchMove", 0), ("touchMove", -2)):
        x, y = on_screen(page, 0, b)
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    expect_frame(page, 0, -2, "0.135")


def test_a_band_follows_by_either_side_though_a_dot_moves_too(browser, tmp_path):
    notebook = new_notebook(BAND)
    execute(notebook, tmp_path)
    page = browser.new_page()
    page.set_content(notebook.cells[0].outputs[0].data["text/html"])
    drags = [((0, -1), (2, -1), "-2.0 to 2.0"), ((-2, 0), (-1, 0), "-1.0 to 2.0")]
    drags += [((1.5, -2), (2.5, -2), "-1.0 to 2.5"), ((1, 2), (0, 2), "-1.0 to 0.0")]
    for start, end, band in drags:
        page.mouse.move(*on_screen(page, *start))
        page.mouse.down()
        page.mouse.move(*on_screen(page, *end))
        page.mouse.up()
        expect(page.locator(".explorer-verdict")).to_have_text(band)
    page.close()


def test_in_jupyterlab(jupyterlab, tmp_path):
    nbformat.write(new_notebook(), tmp_path / "explorer.ipynb")
    page = jupyterlab(tmp_path / "explorer.ipynb")
    page.locator(".jp-CodeCell .cm-content").click()
    page.keyboard.press("Control+Enter")
    page.get_by_role("slider", name="b").press("ArrowUp")  # also Jupyter's key for "cell above"
    expect_frame(page, 1, 1, "0.368")
    page.mouse.click(*on_screen(page, 2, -1))
    expect_frame(page, 2, -1, "0.0821")
