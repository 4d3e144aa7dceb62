"""An executed chapter as a notebook that stands alone in plain Jupyter, VS Code or Colab."""

import re
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from coherent_course.aside import uncovered
from coherent_course.authoring.execution import remembered
from coherent_course.authoring.exercises import read_chapter, role_of
from coherent_course.authoring.markup import (
    CAPTION_NUMBER,
    COMPUTER_CHECK,
    is_computer_check,
    with_starred_notes,
)
from coherent_course.authoring.plain import (
    BESIDE,
    FENCED,
    cell_id,
    headings,
    plain_markdown,
    stored_values,
)
from coherent_course.authoring.refresh import NOTEBOOK_METADATA, is_folded
from coherent_course.authoring.sealing import sealed_self_check
from coherent_course.book.links import Repository
from coherent_course.explorers.widget import STILL

FOLDED = {"jupyter": {"source_hidden": True}, "cellView": "form"}  # the second is Colab's
INTRODUCTION = "*From the book Coherent Hypothesis Testing (text CC BY 4.0, code MIT). {}*"
SETUP_COVER = "# Run this cell first. Your answer and its check need it.\n"
# This is all that shows while the cell is folded.
CHECK_COVER = "# To check your answer, run the two cells above and then this one.\n"


def sealed_checks(path: Path, store: Path, *, for_credit: bool = False) -> dict[str, str]:
    """A chapter's self-checks by label, with digests in place of answers.

    For credit, an answer that could be found by trying each possibility is not confirmed.
    """
    exercises = [exercise for exercise in read_chapter(path) if exercise.checks_itself]
    sealed = remembered(
        store / f"{path.stem}-checks{'-for-credit' * for_credit}",
        [(each.label, each.setup, each.self_check, each.solution_code) for each in exercises],
        lambda: [sealed_self_check(each, confirm_guesses=not for_credit) for each in exercises],
    )
    return {each.label: check for each, check in zip(exercises, sealed, strict=True)}


def download_of(
    notebook: NotebookNode, checks: dict[str, str], repository: Repository | None, *, site: str = ""
) -> NotebookNode:
    """With `site=BESIDE`, it is for a folder of all the chapters, where the package is at hand."""
    site = repository.chapters if repository else site
    cells = [("", cell) for cell in ([] if site == BESIDE else _preface(repository))]
    sealed = iter(checks.values())
    solution_code = ""
    was_computer_check = False
    for cell in notebook.cells:
        if is_computer_check(cell) and not was_computer_check:
            cells.append(("", new_markdown_cell(f"**{COMPUTER_CHECK}.**")))
        was_computer_check = is_computer_check(cell)
        role = role_of(cell)
        if role == "solution_code":
            # As text, it stays folded everywhere, and cannot overwrite the reader's answer.
            solution_code = f"```python\n{uncovered(cell.source)}\n```\n\n"
        elif role == "self_check":
            cells.append(("", new_code_cell(CHECK_COVER + next(sealed), metadata=FOLDED)))
        elif cell.cell_type == "markdown":
            for anchor, passage in _passages(with_starred_notes(cell.source)):
                text = plain_markdown(passage, stored_values(cell), site=site)
                if role == "solution":
                    text = f"{text.removesuffix('</details>')}{solution_code}</details>"
                    solution_code = ""
                cells.append((anchor, new_markdown_cell(text)))
        elif cell.cell_type == "code" and role != "grading":
            cells.append(_code_cell(cell, site))
    taken = {""}
    for number, (anchor, cell) in enumerate(cells):
        cell["id"] = f"cell-{number}" if cell_id(anchor) in taken else cell_id(anchor)
        taken.add(cell["id"])
    download: NotebookNode = new_notebook(
        cells=[cell for _, cell in cells], metadata=from_dict(NOTEBOOK_METADATA)
    )
    return download


def _passages(myst: str) -> list[tuple[str, str]]:
    """The text, cut at each place that a link can name, since JupyterLab links only to cells."""
    anchors = {0: ""}
    for block in FENCED.finditer(myst):
        if label := re.search(r"^:label: (.+)", block["options"], re.MULTILINE):
            anchors[block.start()] = label[1]
    for heading in headings(myst):
        anchors[heading.start()] = heading["label"] or default_slugify(heading["title"])
    cuts = pairwise([*sorted(anchors), len(myst)])
    return [(anchors[start], myst[start:end]) for start, end in cuts]


def _code_cell(cell: NotebookNode, site: str) -> tuple[str, NotebookNode]:
    """The cell, and the name of the figure that it draws."""
    source, anchor = cell.source, ""
    for output in cell.outputs:
        if name := output.get("metadata", {}).get("name"):
            number = CAPTION_NUMBER.match(output.data["text/markdown"])
            assert number, "number_figures comes first."
            source = source.replace(f'name="{name}"', f'name="{name}", number="{number[1]}"')
            anchor = anchor or name
    if role_of(cell) == "setup":
        source = SETUP_COVER + source
    copy = new_code_cell(source, metadata=FOLDED if is_folded(cell) else {})
    copy.outputs = [each for output in cell.outputs for each in _portable(output, site)]
    return anchor, copy


def _preface(repository: Repository | None) -> list[NotebookNode]:
    if repository is None:
        advice = (
            "To run it, first install the book's package: `pip install .` in the book's folder."
        )
        return [new_markdown_cell(INTRODUCTION.format(advice))]
    install = f"""\
import importlib.util

if not importlib.util.find_spec("coherent_testing"):
    %pip install --quiet git+{repository.url}@{repository.branch}"""
    advice = "The next cell installs the book's package if it is missing."
    return [new_markdown_cell(INTRODUCTION.format(advice)), new_code_cell(install)]


def _portable(output: NotebookNode, site: str) -> list[NotebookNode]:
    output = deepcopy(output)
    if "execution_count" in output:
        output.execution_count = None
    if "text/markdown" in output.get("data", {}):
        output.data["text/markdown"] = plain_markdown(output.data["text/markdown"], site=site)
    if "explorer" in output.get("metadata", {}) and site != BESIDE:
        del output.data["text/html"]  # Jupyter runs no script of a notebook that it has not run
        return [new_output("display_data", {"text/markdown": f"*{STILL}*"}), output]
    return [output]
