"""A reader's own copies of the chapters, to work in without changing the book's sources."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_markdown_cell, new_notebook

from coherent_course.authoring.execution import KERNELS, executed
from coherent_course.authoring.plain import BESIDE
from coherent_course.book.downloads import download_of, sealed_checks
from coherent_course.book.reference import with_docstrings

FORM = re.compile(r"^```\{audit-form\}.*?^```$", re.MULTILINE | re.DOTALL)
NO_FORM = "*The form works only on the book's site. In a notebook, call `ct.audit`.*"


def copy_chapters(chapters: Path, folder: Path, store: Path) -> None:
    """Add each page that the folder lacks. A copy that is there may hold work, and stays.

    Every page becomes a notebook, so that a link can lead to a cell of it.
    """
    folder.mkdir(exist_ok=True)
    missing = [p for p in sorted(chapters.glob("*.*")) if not (folder / f"{p.stem}.ipynb").exists()]
    for page in (path for path in missing if path.suffix == ".md"):
        text = FORM.sub(NO_FORM, with_docstrings(page.read_text("utf-8")))
        _save(new_notebook(cells=[new_markdown_cell(text)]), {}, folder / f"{page.stem}.ipynb")
    notebooks = [path for path in missing if path.suffix == ".ipynb"]
    with ThreadPoolExecutor(KERNELS) as pool:
        results = pool.map(lambda path: executed(path, store), notebooks)
        for path in notebooks:
            print(f"Preparing {folder.name}/{path.name}", flush=True)
            _save(next(results), sealed_checks(path, store), folder / path.name)


def _save(notebook: NotebookNode, checks: dict[str, str], path: Path) -> None:
    nbformat.write(download_of(notebook, checks, None, site=BESIDE), path)
    # It has just run here. Trusted, it shows its explorers as soon as it is opened.
    NotebookNotary().sign(nbformat.read(path, as_version=4))
