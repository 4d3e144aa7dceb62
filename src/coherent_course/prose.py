"""Markdown and its mathematics as HTML that needs no script, no font and no network."""

import contextlib
import re
from pathlib import Path
from typing import Any

import nh3
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

MATHML = "math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom menclose"
MATHML += " msub msup msubsup munder mover munderover mtable mtr mtd"
LAYOUT = "display displaystyle scriptlevel mathvariant stretchy fence form accent movablelimits"
LAYOUT += " linethickness columnalign lspace rspace minsize maxsize width notation"
# The converter copies what stands in \text{} and \href{} into its output, markup and all.
ONLY_MATHML = nh3.Cleaner(tags=set(MATHML.split()), attributes={"*": set(LAYOUT.split())})
FUNCTION = re.compile(r"<mi>([a-z]{2,})</mi>")  # such as log, which needs space on both sides
SPACED = r'<mo lspace="0.17em" rspace="0.17em">\1</mo>'
MACRO = re.compile(r"\\(def|(re)?newcommand|newenvironment)\b")  # which may expand without end


def _mathematics(latex: str, display: str) -> str:
    # Browsers set aligned equations as a table, which the converter makes of align* alone.
    source = latex.replace("{aligned}", "{align*}")
    # It turns \mathbb{R} into its own character, but \mathbb R into a style that Chromium ignores.
    source = re.sub(r"(\\math[a-z]+) +([A-Za-z0-9])", r"\1{\2}", source)
    if not MACRO.search(source):
        with contextlib.suppress(Exception):  # it has one for each way of writing LaTeX wrongly
            return ONLY_MATHML.clean(FUNCTION.sub(SPACED, convert(source, display=display)))
    return f"<code>{escape(latex)}</code>"


def _dollars(latex: str, options: dict[str, Any]) -> str:
    return _mathematics(latex, "block" if options["display_mode"] else "inline")


MARKDOWN = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["image", "link", "autolink", "reference"])
    .use(
        dollarmath_plugin,
        double_inline=True,
        allow_digits=False,
        allow_labels=False,
        renderer=_dollars,
    )
    .use(amsmath_plugin, renderer=lambda latex: _mathematics(latex, "block"))
)


def as_html(markdown: str) -> Markup:
    # A page shows pasted images apart from the text.
    return Markup(MARKDOWN.render(_without_attachments(markdown)))


def as_phrase(markdown: str) -> Markup:
    return Markup(MARKDOWN.renderInline(markdown))


def _without_attachments(markdown: str) -> str:
    return re.sub(r"!\[[^]]*]\(attachment:[^)]*\)", "", markdown)


def templates(folder: Path) -> Environment:
    """The folder's pages. They escape all text but what goes through `prose` or `phrase`."""
    pages = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        trim_blocks=True,
        undefined=StrictUndefined,
    )
    pages.filters |= {"prose": as_html, "phrase": as_phrase}
    return pages
