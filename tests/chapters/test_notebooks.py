"""Guard against the ways in which nbval passes without checking anything."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import coherent_testing as ct
from coherent_course.aside import SOLUTION_COVER
from coherent_course.authoring.budget import MOST_LINES, MOST_WORDS, budget_of
from coherent_course.authoring.execution import executed
from coherent_course.authoring.exercises import role_of
from coherent_course.authoring.plain import EVAL_ROLE, stored_values
from coherent_course.authoring.refresh import refresh

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "chapters").glob("*.ipynb"))
CHAPTERS = [path for path in NOTEBOOKS if path.name[0].isdigit()]
FIGURE = """import matplotlib.pyplot as plt
from coherent_course.figures import show
plt.plot([0, 1], [1, 2])
show(caption="A line.", alt="It rises.")"""


def test_outputs_are_compared_strictly(pytestconfig):
    assert pytestconfig.option.nbval and not pytestconfig.option.nbval_lax


def test_every_page_is_in_the_book_and_all_code_is_in_notebooks():
    pages = [*NOTEBOOKS, *(ROOT / "chapters").glob("*.md")]
    listed = re.findall(r"chapters/(\w+)", (ROOT / "_toc.yml").read_text())
    assert sorted(page.stem for page in pages) == sorted(listed)
    assert not [p for p in pages if p.suffix == ".md" and "{code-cell}" in p.read_text("utf-8")]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_with_its_results(path):
    text, cells = path.read_text("utf-8"), nbformat.read(path, as_version=4).cells
    code = [cell for cell in cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1)), "make refresh"
    outputs = [output for cell in code for output in cell.outputs]
    assert outputs or not code
    assert not [output for output in outputs if "image/png" in output.get("data", {})]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert not re.search(r"(?i)nbval[-_]|raises-exception|skip-execution", text)
    assert "plt.show(" not in text, "show() and explore() store the checksum that nbval compares"
    for cell in cells:
        stored = [entry["expression"] for entry in cell.metadata.get("user_expressions", [])]
        assert stored == (EVAL_ROLE.findall(cell.source) if cell.cell_type == "markdown" else [])
        assert role_of(cell) != "solution_code" or cell.source.startswith(SOLUTION_COVER)


def drifted_values(path, store):
    """nbval runs no {eval} role. The book's build does, and its results are reused here."""
    cells = zip(nbformat.read(path, as_version=4).cells, executed(path, store).cells, strict=True)
    return [
        (expression, text, stored_values(fresh)[expression])
        for stored, fresh in cells
        for expression, text in stored_values(stored).items()
        if text != stored_values(fresh)[expression]
    ]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_numbers_in_the_prose_are_those_that_the_code_gives(path):
    assert drifted_values(path, ROOT / "_build" / "executed") == []


def test_a_changed_number_in_the_prose_is_noticed(tmp_path):
    path = tmp_path / "trial.ipynb"
    cells = [new_code_cell("x = 123"), new_markdown_cell("{eval}`x + 1000` and {eval}`x`")]
    nbformat.write(new_notebook(cells=cells), path)
    refresh(path)
    path.write_text(path.read_text().replace('"1123"', '"999"'))
    assert drifted_values(path, tmp_path / "store") == [("x + 1000", "999", "1123")]


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_has_its_figures_and_an_explorer(path):
    text = path.read_text("utf-8")
    assert '"explorer":' in text
    assert text.count('"caption": true') >= 5


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_keeps_to_its_budget_and_discusses_every_figure(path):
    budget = budget_of(path)
    assert budget.words.total() <= MOST_WORDS
    assert budget.code_lines.total() <= MOST_LINES
    assert budget.unmentioned_figures == []


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_starred_sections_lie_between_the_summary_and_the_notes(path):
    cells = nbformat.read(path, as_version=4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    headings = re.findall(r"^## (.+)$", prose, re.MULTILINE)
    starred = [heading for heading in headings if heading.endswith("*")]
    ending = ["What to remember", *starred, "Notes", "Exercises"]
    assert headings[-len(ending) :] == ending


def test_nbval_notices_a_changed_number_and_a_changed_figure(tmp_path):
    path = tmp_path / "trial.ipynb"
    sources = ["print(round(1 / 3, 4))", FIGURE, "print('unchanged')"]
    nbformat.write(new_notebook(cells=[new_code_cell(source) for source in sources]), path)
    refresh(path)
    path.write_text(path.read_text().replace("1 / 3", "1 / 3.001").replace("[1, 2]", "[2, 1]"))
    options = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", ROOT / "tests/nbval.cfg"]
    command = [sys.executable, "-m", "pytest", "-q", *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "2 failed, 1 passed" in run.stdout


def test_the_reference_has_every_public_name():
    listed = re.findall(
        r":: coherent_testing\.(\w+)", (ROOT / "chapters/api.md").read_text("utf-8")
    )
    assert sorted(listed) == sorted(ct.__all__)


def test_a_link_that_names_a_chapter_leads_to_it():
    link = re.compile(r"\[(?:[Cc]hapters? )?(\d+)(?:'s[^\]]*)?\]\((\d\d)_")
    pages = [*NOTEBOOKS, *(ROOT / "chapters").glob("*.md")]
    links = [(page.name, *pair) for page in pages for pair in link.findall(page.read_text("utf-8"))]
    assert links and [found for found in links if int(found[1]) != int(found[2])] == []
