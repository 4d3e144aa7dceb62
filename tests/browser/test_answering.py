"""A reader answers in the page of a tiny book, opened from disk."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from coherent_course.authoring.refresh import NOTEBOOK_METADATA
from coherent_course.digests import contents

ROOT = Path(__file__).parents[2]
DOC = (ROOT / "docs" / "exercises.md").read_text("utf-8")
QUICK = re.findall(r"^````markdown\n(\*\*Quick.+?)\n````$", DOC, re.DOTALL | re.MULTILINE)
QUICK[1] = QUICK[1].replace("tails are equal.", "tails are equal.\n\nSo double one.")
CHECK = """@self_check
def check_tails(ends, picked):
    expect(ends, (-1.96, 1.96), "Use `isf`, with <b>half</b> the level.")
    expect(picked, {1, 3}, "Think.", mistakes={frozenset({1}): "One more."}, choices=range(1, 4))"""
EXERCISE = [
    (
        "exercise",
        "```{exercise} Tails\n:label: ex-tails\n\n*Calculation, easy, 2 points.*\n\nGo.\n```",
    ),
    ("setup", "from coherent_course.checks import expect, self_check\n\nlevel = 0.05"),
    ("answer", "ends = ...\npicked = ..."),
    ("self-check", CHECK),
    ("hint", "```{admonition} Hint\n:class: dropdown tip\n\nLook.\n```"),
    ("solution", "ends, picked = (-1.96, 1.96), {1, 3}"),
    ("solution", "```{solution} ex-tails\n:class: dropdown\n\nSo.\n```"),
    ("grading", "check_tails.verify()"),
]
# It has a blank and no check, and must not get the boxes of the exercise after it.
BY_HAND = [
    ("exercise", "```{exercise} Why\n:label: ex-why\n\n*Judgement, easy, 1 point.*\n\nSay.\n```"),
    ("setup", "width = 2"),
    ("answer", "reason = None"),
    ("solution", "```{solution} ex-why\n:class: dropdown\n\nBecause.\n```"),
]
BUILD = """
from pathlib import Path
from coherent_course.book.__main__ import build
book = Path.cwd()
for name in ("full", "course"):
    settings = {"with_solutions": name == "full", "book_redirects": None}
    build(book, book / "_build" / name, "html", f".{name}", **settings)
"""


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    book = tmp_path_factory.mktemp("book")
    for folder in ("_static", "_templates"):
        shutil.copytree(ROOT / "chapters" / folder, book / "chapters" / folder)
    shutil.copy(ROOT / "_config.yml", book)
    (book / "_toc.yml").write_text("format: jb-book\nroot: index\nchapters:\n- file: chapters/01_a")
    # This chapter has no opening paragraph, and the next is too long for slides. Both must build.
    with (book / "_toc.yml").open("a") as contents_file:
        contents_file.write("\n- file: chapters/02_b")
    long = new_markdown_cell("# Another\n\n```{prf:theorem} Long\n" + "word " * 900 + "\n```")
    other = new_notebook(cells=[long, new_code_cell("x = 1")], metadata=NOTEBOOK_METADATA)
    nbformat.write(other, book / "chapters" / "02_b.ipynb")
    (book / "index.md").write_text("# A book")
    cells = [new_markdown_cell("# A chapter"), new_code_cell("p = 0.07186")]
    cells += [new_markdown_cell(text, metadata={"tags": ["quick-check"]}) for text in QUICK]
    for tag, text in BY_HAND + EXERCISE:
        new_cell = new_markdown_cell if text.startswith("```") else new_code_cell
        cells.append(new_cell(text, metadata={"tags": [tag]}))
    chapter = new_notebook(cells=cells, metadata=NOTEBOOK_METADATA)
    nbformat.write(chapter, book / "chapters" / "01_a.ipynb")
    done = subprocess.run([sys.executable, "-c", BUILD], cwd=book, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return book / "_build"


@pytest.fixture
def chapter(builds, visit):
    pages = []

    def open_chapter(edition="full", **options):
        pages.append(visit((builds / edition).as_uri(), "/chapters/01_a.html", **options))
        return pages[-1]

    yield open_chapter
    for page in pages:
        assert page.problems == []
        page.close()


def verdict(place):
    return " ".join(" ".join(place.get_by_role("status").all_inner_texts()).split())


def check(place):
    place.get_by_role("button", name="Check").click()
    return verdict(place)


def answer(page, picked):
    boxes = page.locator(".answer-boxes")
    boxes.get_by_label("ends, value 1 of 2").fill("-1.96")
    boxes.get_by_label("ends, value 2 of 2").fill("1.96")
    for number in "123":
        boxes.get_by_role("checkbox", name=number).set_checked(number in picked)
    return check(boxes)


def test_the_keyboard_alone_is_enough(chapter):
    page = chapter()
    page.get_by_role("radio", name="At 1%.").focus()
    for key in ("ArrowRight", "ArrowLeft", "ArrowDown", "Enter"):  # none of them turns the page
        page.keyboard.press(key)
    assert verdict(page.locator(".quick-check").first).startswith("Correct. The wider hypothesis")
    page.get_by_label("ends, value 1 of 2").focus()
    page.keyboard.type("-1.96")
    page.keyboard.press("Tab")
    page.keyboard.type("1.96")
    for key in ("Tab", "Space", "Tab", "Tab", "Space", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert verdict(page.locator(".answer-boxes")) == "Correct. Correct."


def test_a_quick_check_gives_the_reason_for_what_was_chosen(chapter):
    choice, number = chapter().locator(".quick-check").all()
    assert check(choice) == "Not answered yet."
    choice.get_by_label("At 10%.").check()
    assert check(choice) == "Not yet. Both are rejected, which is always coherent."
    for typed, said in {
        "0.036": "Not yet. 0.0359: That is one tail.",
        "0.5": "Not yet. Try again",
        "7.19": "Not yet. That looks like a percentage",
        "0.07186": "Correct. 0.0719. The two tails are equal. So double one.",
    }.items():
        number.get_by_role("textbox").fill(typed)
        assert check(number).startswith(said)


def test_a_verdict_goes_when_its_answer_changes_and_advice_stays_text(chapter):
    page = chapter()
    boxes = page.locator(".answer-boxes")
    assert answer(page, "13") == "Correct. Correct."
    boxes.get_by_role("checkbox", name="None").check()
    assert (verdict(boxes), boxes.locator(":checked").count()) == ("Correct.", 1)
    boxes.get_by_label("ends, value 2 of 2").fill("3")
    assert check(boxes) == "Not yet. Use isf, with <b>half</b> the level. Not yet. Think."


def test_a_boxed_exercise_shows_its_data_and_nothing_meant_for_the_notebook(chapter):
    text = chapter().locator("article").inner_text()
    assert "level = 0.05" in text and not re.search(r"import|notebook|= \.\.\.", text)


def test_each_filled_box_has_its_own_verdict_and_is_remembered_until_it_is_cleared(chapter):
    page = chapter()
    boxes = page.locator(".answer-boxes")

    def marks():
        return [label.get_attribute("data-mark") for label in boxes.locator("[data-mark]").all()]

    boxes.get_by_role("checkbox", name="1").check()
    assert check(boxes) == "Not answered yet. Not yet. One more."
    boxes.get_by_label("ends, value 2 of 2").fill("1,96")
    assert (check(boxes), marks()) == ("Correct so far. Not yet. One more.", ["", "✓"])
    page.reload()
    assert (verdict(boxes), marks()) == ("Correct so far. Not yet. One more.", ["", "✓"])
    boxes.get_by_label("ends, value 1 of 2").fill("1.96")
    assert check(boxes).startswith("Not yet. Use isf") and marks() == ["✗", "✓"]
    assert page.context.cookies() == []
    boxes.get_by_role("button", name="Clear").click()
    page.reload()
    assert boxes.get_by_role("textbox").first.input_value() == ""


def test_on_a_phone_everything_fits_and_can_be_tapped(chapter):
    page = chapter(viewport={"width": 375, "height": 700}, has_touch=True, is_mobile=True)
    for control in page.locator(".answer-form :is(label, button)").all():
        box = control.bounding_box()
        assert box["height"] >= 40 and box["width"] >= 40 and box["x"] + box["width"] <= 375
    choice = page.locator(".quick-check").first
    choice.get_by_text("At 5%.").tap()
    choice.get_by_role("button", name="Check").tap()
    assert verdict(choice).startswith("Correct.")


def test_choices_of_several_lines_stand_apart(chapter):
    page = chapter(viewport={"width": 375, "height": 700})
    texts = page.locator(".stacked .answer-choice > span")
    texts.evaluate_all("all => all.forEach((text) => text.append(' And so on.'.repeat(9)))")
    first, second = texts.nth(0).bounding_box(), texts.nth(1).bounding_box()
    assert second["y"] - first["y"] - first["height"] >= 8


def test_without_a_script_the_answer_is_folded_and_the_notebook_is_offered(builds, browser):
    page = browser.new_page(java_script_enabled=False)
    page.goto((builds / "full" / "chapters" / "01_a.html").as_uri())
    assert page.get_by_text("At 5%.").is_visible() and page.locator(".check-link").is_visible()
    assert not page.get_by_text("The wider hypothesis is rejected").is_visible()
    page.close()


def test_the_course_edition_holds_only_what_its_download_does(chapter, builds):
    page = chapter("course")
    assert answer(page, "13") == answer(page, "1") == answer(page, "2") != "Correct. Correct."
    ends, picked = json.loads(page.locator(".answer-boxes").get_attribute("data-check"))["steps"]
    download = (builds / "course" / "notebooks" / "01_a.ipynb").read_text("utf-8")
    (token,) = re.findall(r"sealed\('(.+?)'\)", download)
    assert ends["expected"] == contents(token)[:2]
    assert "expected" not in picked and "One more" not in page.content()
