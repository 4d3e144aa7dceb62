"""Hand Sphinx each chapter as a finished page, while the next chapters run on the other cores."""

import json
import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

from coherent_course.authoring.execution import KERNELS, executed
from coherent_course.authoring.markup import without_solutions
from coherent_course.book.downloads import download_of, sealed_checks
from coherent_course.book.pages import page_of
from coherent_course.installation import package_files


class ChapterError(SphinxError):
    category = "A chapter failed to run"


class Chapters:
    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(KERNELS)
        self.running: dict[str, Future[NotebookNode]] = {}

    def start(self, app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # one core for each kernel
        for docname in docnames:
            path = Path(env.doc2path(docname))
            if path.suffix == ".ipynb":
                self.running[docname] = self.pool.submit(executed, path, store_of(app))

    def read(self, app: Sphinx, docname: str, source: list[str]) -> None:
        if docname not in self.running:
            return
        path = Path(app.env.doc2path(docname))
        try:
            notebook = self.running.pop(docname).result()
        except (CellExecutionError, ValueError) as error:
            raise ChapterError(f"{docname}.ipynb\n{error}") from None
        for file in package_files().values():
            app.env.note_dependency(str(file))
        if docname == app.config.root_doc:  # Sphinx copies no static file unless a page changed
            for file in Path(app.srcdir, "chapters", "_static").glob("*.*"):
                app.env.note_dependency(str(file))
        for_credit = not app.config.with_solutions
        if for_credit:
            notebook = without_solutions(notebook)
        checks = sealed_checks(path, store_of(app), for_credit=for_credit)
        source[0] = json.dumps(page_of(notebook, path, checks))
        download = download_path(app, docname)
        download.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(download_of(notebook, checks, app.config.book_repository), download)

    def stop(self, app: Sphinx, error: Exception | None) -> None:
        self.pool.shutdown(cancel_futures=True)


def store_of(app: Sphinx) -> Path:
    """Where the results of running the chapters are kept, for all editions."""
    return Path(app.outdir).parent / "executed"


def download_path(app: Sphinx, docname: str) -> Path:
    """Where a download waits. It lasts as long as the parsed page that it belongs to."""
    return Path(app.doctreedir, "downloads", f"{Path(docname).name}.ipynb")


def read_only_the_contents(app: Sphinx, config: Config) -> None:
    # only_build_toc_files does the same, but by walking through all of .venv on every build.
    suffixes = ("", ".md", ".ipynb")
    config.include_patterns = [name + end for name in config.external_site_map for end in suffixes]


def connect(app: Sphinx) -> None:
    chapters = Chapters()
    app.connect("config-inited", read_only_the_contents, priority=901)
    app.connect("env-before-read-docs", chapters.start)
    app.connect("source-read", chapters.read)
    app.connect("build-finished", chapters.stop)
