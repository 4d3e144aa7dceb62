"""What an author marks in a chapter: named figures, and what a reader may skip or may not see."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from coherent_course.authoring.exercises import role_of
from coherent_course.authoring.plain import headings

COMPUTER_CHECK = "Check this by computer"
STARRED_HEADING = re.compile(r"^#{2,4} [^*\n]+\*$", re.MULTILINE)
STARRED_NOTE = "*This section is starred: you can skip it on a first reading.*"
CLOSING = re.compile(r"## (Notes|Exercises)\b")
PROMISE = re.compile(r'<span class="with-solutions">.*?</span>', re.DOTALL)
FIGURE_LINK = re.compile(r"\[Figure[\s\d.]*\]\((?P<file>\w+\.ipynb)?#(?P<name>fig-[\w-]+)\)")
CAPTION_NUMBER = re.compile(r"^\*\*Figure ([\d.]+)\.\*\* ")  # tests/nbval.cfg overlooks it


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def is_computer_check(cell: NotebookNode) -> bool:
    return has_tag(cell, "computer-check")


def with_starred_notes(text: str) -> str:
    return STARRED_HEADING.sub(rf"\g<0>\n\n{STARRED_NOTE}", text)


def main_line(notebook: NotebookNode) -> Iterator[tuple[str, str, str]]:
    """The heading, cell type and text of each piece that is left if one skips all that one may."""
    section, skipped_level = "", 0
    for cell in notebook.cells:
        if role_of(cell) or is_computer_check(cell) or has_tag(cell, "hide-input"):
            continue
        found = headings(cell.source) if cell.cell_type == "markdown" else []
        cuts = {heading.start("line"): heading for heading in found}
        for start, end in pairwise(sorted({0, *cuts, len(cell.source)})):
            heading = cuts.get(start)
            if heading and (not skipped_level or len(heading["level"]) <= skipped_level):
                section = heading["line"]
                is_optional = STARRED_HEADING.match(section) or CLOSING.match(section)
                skipped_level = len(heading["level"]) if is_optional else 0
            if not skipped_level:
                yield section, cell.cell_type, cell.source[start:end]


def without_solutions(notebook: NotebookNode) -> NotebookNode:
    """The chapter with no solution or marking guide, and no text that promises one."""
    edition = deepcopy(notebook)
    edition.cells = [
        cell
        for cell in edition.cells
        if role_of(cell) not in ("solution", "solution_code", "grading")
        and not has_tag(cell, "marking-guide")
    ]
    for cell in edition.cells:
        cell.source = PROMISE.sub("", cell.source)
    return edition


def _is_caption(output: NotebookNode) -> bool:
    return bool(output.get("metadata", {}).get("caption"))


def captioned(cell: NotebookNode) -> Iterator[tuple[NotebookNode, NotebookNode | None]]:
    """Each output of a cell and, if it is a figure, the output that holds its caption and name."""
    for output, following in pairwise([*cell.get("outputs", []), NotebookNode()]):
        if not _is_caption(output):
            yield output, following if _is_caption(following) else None


def captions(notebook: NotebookNode) -> list[NotebookNode]:
    return [caption for cell in notebook.cells for _, caption in captioned(cell) if caption]


def figure_numbers(notebook: NotebookNode, path: Path) -> list[tuple[str, str]]:
    """The name, if any, and the number of each figure of an executed chapter."""
    chapter = path.name.partition("_")[0]
    prefix = f"{int(chapter)}." if chapter.isdigit() else ""
    names = [caption.metadata.get("name", "") for caption in captions(notebook)]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise ValueError(f"{path.name} has two figures named {twice[0]}.")
    return [(name, f"{prefix}{count}") for count, name in enumerate(names, 1)]


def rewrite_figure_links(notebook: NotebookNode, rewrite: Callable[[re.Match[str]], str]) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = FIGURE_LINK.sub(rewrite, cell.source)


def number_figures(notebook: NotebookNode, path: Path) -> None:
    """Write each figure's number into its caption, and into every link to it."""
    own = figure_numbers(notebook, path)

    def numbered(link: re.Match[str]) -> str:
        target = path.with_name(link["file"] or path.name)
        numbers = own if target == path else figure_numbers(nbformat.read(target, 4), target)
        if link["name"] not in dict(numbers):
            raise ValueError(f"{link[0]}: {target.name} has no figure of that name.")
        return f"[Figure {dict(numbers)[link['name']]}]({link['file'] or ''}#{link['name']})"

    rewrite_figure_links(notebook, numbered)
    for caption, (_, number) in zip(captions(notebook), own, strict=True):
        words = CAPTION_NUMBER.sub("", caption.data["text/markdown"])
        caption.data["text/markdown"] = f"**Figure {number}.** {words}"
