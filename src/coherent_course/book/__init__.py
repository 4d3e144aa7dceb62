"""The Sphinx extension that turns the chapters into the site, its downloads and the PDF."""

import gc

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from coherent_course.book import (
    answers,
    audit_page,
    boxes,
    links,
    paper,
    redirects,
    search,
    sources,
    website,
)


def setup(app: Sphinx) -> ExtensionMetadata:
    gc.set_threshold(200_000)  # Sphinx makes millions of nodes, and few of them are garbage
    app.add_config_value("with_solutions", True, "env")
    for part in (links, sources, answers, audit_page, boxes, website, search, redirects, paper):
        part.connect(app)
    return {"parallel_read_safe": False, "parallel_write_safe": True}
