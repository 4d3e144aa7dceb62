"""An executed chapter as the notebook that MyST-NB turns into a page."""

from copy import deepcopy
from itertools import groupby
from pathlib import Path

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell, new_markdown_cell

from coherent_course.aside import uncovered
from coherent_course.authoring.exercises import role_of
from coherent_course.authoring.markup import (
    CAPTION_NUMBER,
    captioned,
    captions,
    is_computer_check,
    rewrite_figure_links,
    with_starred_notes,
)
from coherent_course.authoring.plain import with_values
from coherent_course.book.answers import add_boxes, answerable
from coherent_course.book.boxes import CHECK_ENDS, CHECK_STARTS
from coherent_course.book.dataframes import as_literal, markdown_table

PICTURES = ("text/html", "image/png")
CONTINUED = "# continued"  # never shown, but MyST-NB skips a cell with no source


def page_of(notebook: NotebookNode, path: Path, checks: dict[str, str]) -> NotebookNode:
    page = deepcopy(notebook)
    _leave_numbering_to_sphinx(page, path)
    add_boxes(page, checks)
    cells, page.cells = page.cells, []
    for folded, run in groupby(cells, is_computer_check):
        shown = _shown(list(run))
        if folded:
            start, end = (new_markdown_cell(f"% {mark}") for mark in (CHECK_STARTS, CHECK_ENDS))
            shown = [start, *shown, end]
        page.cells += shown
    return page


def _leave_numbering_to_sphinx(page: NotebookNode, path: Path) -> None:
    def label(name: str, file: str | None = None) -> str:
        """Two chapters may give a figure the same name."""
        return f"{name}-{Path(file or path).stem.replace('_', '-')}"

    rewrite_figure_links(page, lambda link: f"{{numref}}`{label(link['name'], link['file'])}`")
    for caption in captions(page):
        caption.data["text/markdown"] = CAPTION_NUMBER.sub("", caption.data["text/markdown"])
        if caption.metadata.get("name"):
            caption.metadata.name = label(caption.metadata.name)


def _shown(cells: list[NotebookNode]) -> list[NotebookNode]:
    shown: list[NotebookNode] = []
    solution_code: list[NotebookNode] = []
    for cell in cells:
        role = role_of(cell)
        if role == "solution_code":
            cell.source = uncovered(cell.source)
            solution_code = _with_figures(cell)
        elif cell.cell_type != "code":
            shown += [new_markdown_cell(answerable(with_starred_notes(with_values(cell))))]
            if role == "solution":
                shown += solution_code
                solution_code = []
        elif role not in ("self_check", "grading"):
            shown += _with_figures(cell)
    return shown


def _with_figures(cell: NotebookNode) -> list[NotebookNode]:
    """Cut a cell at each figure, since MyST-NB takes a caption from a cell's metadata."""
    tags = cell.metadata.get("tags", [])
    cells = [new_code_cell(cell.source, metadata={"tags": tags})]
    continued = {"tags": [*tags, "remove-input"]}
    for output, caption in captioned(cell):
        if caption:
            options = _figure_options(output, caption)
            output.data = {kind: form for kind, form in output.data.items() if kind in PICTURES}
            cells += [new_code_cell(CONTINUED, metadata=continued | {"mystnb": options})]
            cells[-1].outputs.append(output)
            cells += [new_code_cell(CONTINUED, metadata=continued)]
        else:
            _rewrite_table(output.get("data", {}))
            cells[-1].outputs.append(output)
    return [part for part in cells if part.source != CONTINUED or part.outputs]


def _figure_options(output: NotebookNode, below: NotebookNode) -> NotebookNode:
    caption = below.data["text/markdown"]
    if "explorer" in output.metadata:
        frame = as_literal(output.metadata.explorer)
        caption += f"\n\n```{{only}} latex\n*Interactive on the website.* Shown here: {frame}\n```"
    alt = output.metadata["image/png"]["alt"]
    options: NotebookNode = from_dict({"figure": {"caption": caption}, "image": {"alt": alt}})
    if below.metadata.get("name"):
        options.figure.name = below.metadata.name
    return options


def _rewrite_table(forms: dict[str, str]) -> None:
    """Give a DataFrame the look of the book's other tables, on paper too."""
    html = forms.get("text/html", "")
    if 'class="dataframe"' in html or "Styler" in forms.get("text/plain", ""):
        forms["text/markdown"] = markdown_table(html)
        if "color:" not in html:
            del forms["text/html"]
