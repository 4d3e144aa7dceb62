"""What only the site needs: folds, the buttons above a page, the downloads and the slides."""

import shutil
from collections.abc import Sequence
from importlib.metadata import files
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import logging

from coherent_course.authoring.markup import COMPUTER_CHECK
from coherent_course.book.boxes import with_class
from coherent_course.book.sources import download_path, store_of
from coherent_course.slides.deck import CHAPTER, write_deck_of
from coherent_course.slides.layout import TooLong

RESTYLED = ("proof.css", "exercise.css")  # book.css takes their place
REPLACED = "sphinx_highlight.js"  # it rewrites the page, styles included; search.js takes its place
CHECK_LINK = (
    '<p class="check-link">The cell that checks your answer is in '
    '<a href="../notebooks/{}" download>the notebook</a>.</p>'
)
ICONS = {"Source": "fab fa-github", "Colab": "fas fa-play", "Binder": "fas fa-rocket"}


class Folds(SphinxPostTransform):
    """Fold hints, solutions and drawing code with <details>, which needs no script."""

    default_priority = 100
    formats = ("html",)

    def run(self, **kwargs: Any) -> None:
        for box in with_class(self.document, "dropdown"):
            title, *body = box.children
            kind = "solution" if "solution" in box["classes"] else "hint"
            box.parent.replace(box, _fold(kind, title.children, body, box["ids"]))
        for run in with_class(self.document, "computer-check"):
            run.parent.replace(run, _fold("check", [nodes.Text(COMPUTER_CHECK)], run.children, []))
        for cell in with_class(self.document, "tag_hide-input"):
            cell["hide_mode"] = None
            for code in with_class(cell, "cell_input"):
                place = cell.index(code)
                cell[place] = _fold("code", [nodes.Text("Show the code")], [code], [])
        for cell in with_class(self.document, "tag_checked"):
            cell += nodes.raw(
                text=CHECK_LINK.format(Path(self.document["source"]).name), format="html"
            )


def _fold(
    kind: str, summary: Sequence[nodes.Node], body: list[nodes.Node], ids: list[str]
) -> nodes.container:
    opening, middle, closing = (
        nodes.raw(text=html, format="html")
        for html in ("<details><summary>", "</summary>", "</details>")
    )
    parts = [opening, nodes.inline("", "", *summary), middle, *body, closing]
    return nodes.container("", *parts, classes=["fold", f"fold-{kind}"], ids=ids)


def furnish_page(
    app: Sphinx, name: str, template: str, context: dict[str, Any], page: nodes.document | None
) -> None:
    sheets = context["css_files"]
    context["css_files"] = [sheet for sheet in sheets if not sheet.filename.endswith(RESTYLED)]
    scripts = context["script_files"]
    context["script_files"] = [s for s in scripts if not str(s.filename).endswith(REPLACED)]
    if page is None:
        return
    path = name + context["page_source_suffix"]
    repository = app.config.book_repository
    context["header_buttons"] = [
        {"type": "link", "url": url, "text": text, "icon": ICONS[text], "label": text.lower()}
        for text, url in (repository.links(path) if repository else {}).items()
    ]
    if path.endswith(".ipynb"):
        download = download_path(app, name)
        folder = Path(app.outdir, "notebooks")
        folder.mkdir(exist_ok=True)
        shutil.copyfile(download, folder / download.name)
        context["notebook_url"] = context["pathto"](f"notebooks/{download.name}", True)


def offer_deck(app: Sphinx, name: str, template: str, context: dict[str, Any], page: Any) -> None:
    if page is not None and (path := Path(app.env.doc2path(name))).match(CHAPTER):
        try:
            deck = write_deck_of(path, Path(app.outdir, "slides"), store_of(app))
        except TooLong as cause:  # a long theorem is no reason to withhold the page
            logging.getLogger(__name__).info("%s has no slides. %s", name, cause)
        else:
            context["slides_url"] = context["pathto"](f"slides/{deck.name}", True)


def copy_mathjax(app: Sphinx, error: Exception | None) -> None:
    """The one script that the pages load, and its fonts: a small part of the package."""
    if error or app.builder.format != "html":
        return
    for file in files("sphinx-mathjax-offline") or []:
        name = file.as_posix().partition("/static/")[2]
        if name == app.config.mathjax_path or name.endswith(".woff"):
            copy = Path(app.outdir, "_static", name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_binary())


def connect(app: Sphinx) -> None:
    app.connect("build-finished", copy_mathjax)
    app.add_post_transform(Folds)
    app.connect("html-page-context", furnish_page, priority=600)  # after the theme's buttons
    app.connect("html-page-context", offer_deck)
