"""A quick check is read as docs/exercises.md describes it, and a malformed one is refused."""

import re
from pathlib import Path

import nbformat
import pytest

from coherent_course.authoring.markup import has_tag
from coherent_course.authoring.plain import plain_markdown
from coherent_course.authoring.quick_checks import read_quick_check

ROOT = Path(__file__).parents[3]
DOC = (ROOT / "docs" / "exercises.md").read_text("utf-8")
CHOICE, NUMBER = re.findall(r"^````markdown\n(\*\*Quick.+?)\n````$", DOC, re.DOTALL | re.MULTILINE)


def test_a_choice_has_a_reason_for_each_option():
    check = read_quick_check(CHOICE)
    assert check.question.endswith("incoherent?")
    assert (check.choices, check.right) == (["At 1%.", "At 5%.", "At 10%."], "2")
    assert [reason.split()[0] for reason in check.reasons.values()] == ["Both", "The", "Both"]


def test_a_number_has_a_reason_for_each_likely_mistake():
    check = read_quick_check(NUMBER)
    assert (check.choices, check.right) == ([], '{eval}`f"{p:.3g}"`')
    assert check.reasons["0.0359"] == "That is one tail."


def test_in_a_notebook_the_answer_is_folded():
    shown, folded = plain_markdown(CHOICE).split("<details>")
    assert "2. At 5%." in shown and "Right" not in shown and "Right" in folded


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (CHOICE + "\n\n## The next section", "cell with only"),
        (CHOICE.replace("3. At 10%.\n", ""), "reason for each"),
        (CHOICE.replace("**Right.** ", ""), "exactly one"),
        (CHOICE.replace("1. Both", "1. **Right.** Both"), "exactly one"),
        (NUMBER.replace("0.0359:", "a half:"), "each other number"),
        (NUMBER.replace('{eval}`f"{p:.3g}"`', "0.0359"), "each other number"),
    ],
)
def test_a_malformed_one_is_refused(source, message):
    with pytest.raises(ValueError, match=message):
        read_quick_check(source)


def test_those_of_the_book_are_tagged_and_well_formed():
    paths = (ROOT / "chapters").glob("*.ipynb")
    cells = [cell for path in paths for cell in nbformat.read(path, as_version=4).cells]
    tagged = [cell for cell in cells if has_tag(cell, "quick-check")]
    assert tagged and tagged == [cell for cell in cells if "**Quick check" in cell.source]
    for cell in tagged:
        read_quick_check(cell.source)
