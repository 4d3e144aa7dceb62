"""The directive that makes the audit page's form. Its content is the worked example."""

import json
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

from coherent_course.book import runtime
from coherent_course.installation import package_files

FORM = Path("chapters", "_templates", "audit-form.html")
ON_PAPER = "On the website this is a form for your own results. It opens on these rows:"


class AuditForm(SphinxDirective):
    has_content = True

    def run(self) -> list[nodes.Node]:
        from coherent_course.pasted import answer, audit_text  # only this page waits for z3 to load

        form = Path(self.env.srcdir, FORM)
        for file in [form, *package_files().values()]:
            self.env.note_dependency(str(file))
        self.env.metadata[self.env.docname]["audit-form"] = True
        rows = "\n".join(self.content)
        report = audit_text(rows)
        html = Template(form.read_text("utf-8")).substitute(
            rows=escape(rows), example=escape(answer(json.dumps({"rows": rows})))
        )
        sentences, table = str(report).split("\n\n")
        paper = addnodes.only(expr="latex")
        paper += [nodes.paragraph(text=ON_PAPER), nodes.literal_block(rows, rows, language="text")]
        paper += nodes.paragraph(text=" ".join(sentences.splitlines()))
        paper += nodes.literal_block(table, table, language="text")
        return [nodes.raw(text=html, format="html"), paper]


def add_scripts(
    app: Sphinx, name: str, template: str, context: dict[str, Any], page: nodes.document | None
) -> None:
    if "audit-form" in app.env.metadata.get(name, {}):
        app.add_css_file("audit.css")
        for script in ("audit-report.js", "audit-reading.js", "audit.js"):
            app.add_js_file(script, loading_method="defer")


def serve_runtime(app: Sphinx, error: Exception | None) -> None:
    has_form = any("audit-form" in page for page in app.env.metadata.values())
    if error or app.builder.format != "html" or not has_form:
        return
    site = Path(app.outdir)
    if missing := runtime.install(site / "_static" / "python", site.parent / "runtime"):
        # Not a warning, which would fail the build.
        logging.getLogger(__name__).info(
            f"The audit page will show Python to copy in place of running it, since {missing}. "
            "Build again with npm and a network to complete it."
        )


def connect(app: Sphinx) -> None:
    app.add_directive("audit-form", AuditForm)
    app.connect("html-page-context", add_scripts)
    app.connect("build-finished", serve_runtime)
