"""Time the book's build, a rebuild after an edit, each chapter, and the tests, in a copy."""

import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from common import command, timed

from coherent_course.authoring.execution import execute

ROOT = Path(__file__).parents[1]
BUILD = Path(sys.executable).with_name("jupyter-book"), "build", ".", "-W", "-n"
MARK = "An edit for the benchmark"


def rebuild(book, chapter, cell):
    notebook = nbformat.read(chapter, as_version=4)
    notebook.cells.insert(1, cell)
    nbformat.write(notebook, chapter)
    seconds = timed(lambda: command(*BUILD, cwd=book))[1]
    assert MARK in (book / "_build/html/chapters" / f"{chapter.stem}.html").read_text("utf-8")
    return seconds


def rows():
    with tempfile.TemporaryDirectory() as folder:
        book = Path(folder) / "book"
        shutil.copytree(ROOT, book, ignore=shutil.ignore_patterns(".venv", ".git", "_build"))
        full = timed(lambda: command(*BUILD, cwd=book))[1]
        tests = timed(lambda: command(sys.executable, "-m", "pytest", "-n", "2", cwd=book))[1]
        edits = [
            ("prose", "04_election", nbformat.v4.new_markdown_cell(MARK)),
            ("code", "03_failure_rate", nbformat.v4.new_code_cell(f"print({MARK!r})")),
            ("code", "11_many_means", nbformat.v4.new_code_cell(f"print({MARK!r})")),
        ]
        for kind, name, cell in edits:
            seconds = rebuild(book, book / "chapters" / f"{name}.ipynb", cell)
            work = f"Rebuild after an edit to the {kind} of `{name}`"
            yield {"work": work, "seconds": seconds, "peer": "a full build", "peer_seconds": full}
        yield {"work": "The tests, after a build", "seconds": tests}
    for path in sorted((ROOT / "chapters").glob("[0-9]*.ipynb")):
        seconds = timed(lambda path=path: execute(nbformat.read(path, 4), path.parent))[1]
        yield {"work": f"Run `{path.stem}`", "seconds": seconds}
