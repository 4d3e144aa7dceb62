"""Turn the book's MyST into Markdown that reads well in plain Jupyter, VS Code and Colab."""

import ast
import re
from collections.abc import Mapping
from html import escape
from textwrap import dedent, indent
from typing import Any
from urllib.parse import unquote

EVAL_ROLE = re.compile(r"\{eval\}`([^`]+)`")
FENCED = re.compile(
    r"^(?P<indent> *)(?P<fence>`{3,}|:{3,}(?=\{))(?:\{(?P<name>[\w:-]+)\})? *(?P<title>[^`\n]*"
    r"|(?<=\} ).*)\n(?P<options>(?: *:[\w-]+:.*\n)*)(?P<body>(?s:.*?))^ *(?P=fence) *$",
    re.MULTILINE,
)
# Code and mathematics come first, so that `f[i](x)` in them is never taken for a link.
CODE_MATH_OR_LINK = re.compile(
    r"`[^`]+`|\$\$.+?\$\$|(?<!\\)\$[^$]+\$"
    r"|(?<!!)\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])+)\]\((?!\w+:)(?P<target>[^()\s]+)\)",
    re.DOTALL,
)
PAGE = re.compile(r"(?P<name>.+)\.(?:ipynb|md)(?P<place>#(?P<anchor>.+))?")
HEADING = re.compile(
    r"^(?:\((?P<label>[\w:.-]+)\)=\n)?(?P<line>(?P<level>#+) (?P<title>.+))", re.MULTILINE
)
MINUS = re.compile(r"(?<![\w)])-(?=\d)")
BESIDE = "."  # as `site`: the other pages lie beside this one, as notebooks
LABEL = re.compile(r"^\([\w:.-]+\)=\n|(?<=\$\$) *\([\w:-]+\) *$", re.MULTILINE)


def plain_markdown(myst: str, values: Mapping[str, str] | None = None, *, site: str = "") -> str:
    """The same text with no directive or role. `values` maps each {eval} expression to its text.

    A link to another page of the book points into `site`, the address of the published
    chapters, if there is one. Otherwise only its words remain.
    """
    return _convert(_fill(myst, values or {}), site).strip()


def cell_id(anchor: str) -> str:
    """The id of the cell that a link to this anchor opens. Notebooks allow only such ids."""
    return re.sub(r"[^A-Za-z0-9_]", "-", unquote(anchor))[:64]


def stored_values(cell: Mapping[str, Any]) -> dict[str, str]:
    """The text of each {eval} expression in an executed Markdown cell."""
    shown = {
        stored["expression"]: stored["result"]["data"]["text/plain"]
        for stored in cell["metadata"].get("user_expressions", [])
    }
    return {
        key: ast.literal_eval(text) if text[0] in "'\"" else text for key, text in shown.items()
    }


def with_values(cell: Mapping[str, Any]) -> str:
    """The text of an executed Markdown cell, with its values in place and true minus signs."""
    values = {key: MINUS.sub("−", text) for key, text in stored_values(cell).items()}
    return _fill(cell["source"], values)


def headings(myst: str) -> list[re.Match[str]]:
    """Those outside fenced blocks, where a comment may look like one."""
    blanked = FENCED.sub(lambda block: " " * len(block[0]), myst)
    return list(HEADING.finditer(blanked))


def _fill(myst: str, values: Mapping[str, str]) -> str:
    """Replace each {eval} role with its value."""
    if missing := [found for found in EVAL_ROLE.findall(myst) if found not in values]:
        raise ValueError(f"values has no text for the expression {missing[0]}.")
    return EVAL_ROLE.sub(lambda role: values[role[1]], myst)


def _convert(myst: str, site: str) -> str:
    pieces, end = [], 0
    for block in FENCED.finditer(myst):
        pieces.append(_prose(myst[end : block.start()], site))
        pieces.append(
            indent(_directive(block, site), block["indent"]) if block["name"] else block[0]
        )
        end = block.end()
    return "".join([*pieces, _prose(myst[end:], site)])


def _prose(myst: str, site: str) -> str:
    def relink(found: re.Match[str]) -> str:
        if not found["target"]:
            return found[0]
        page = PAGE.fullmatch(found["target"])
        if not site or not page:
            return found["text"]
        if site == BESIDE:
            place = f"#cell-id={cell_id(page['anchor'])}" if page["anchor"] else ""
            return f"[{found['text']}]({page['name']}.ipynb{place})"
        return f"[{found['text']}]({site}/{page['name']}.html{page['place'] or ''})"

    return CODE_MATH_OR_LINK.sub(relink, LABEL.sub("", myst))


def _directive(block: re.Match[str], site: str) -> str:
    name, title = block["name"].removeprefix("prf:"), _prose(block["title"].strip(), site)
    if name == "math":
        return f"$$\n{dedent(block['body']).strip()}\n$$"
    body = _convert(dedent(block["body"]), site).strip()
    if name == "exercise":
        return f"### Exercise: {title}\n\n{body}"
    if name == "admonition":
        heading = title
    elif name == "solution" or not title:
        heading = name.capitalize()
    else:
        heading = f"{name.capitalize()} ({title})"
    if name == "proof":
        body += " ∎" if body.endswith(".") else "\n\n∎"
    if "dropdown" in block["options"]:
        return (
            f"<details>\n<summary><b>{escape(heading, False)}</b></summary>\n\n{body}\n\n</details>"
        )
    stop = "" if heading.endswith((".", "?", "!")) else "."
    # No block quote: Jupyter would read its > signs as part of a displayed formula.
    return f"**{heading}{stop}**{' ' if body[:1].isalpha() else chr(10) * 2}{body}"
