"""Choose the column widths and type size at which a table fits the printed page."""

import re

import numpy as np
from docutils import nodes
from sphinx import addnodes

POINTS_PER_LINE = 450
LETTER_WIDTH = 0.55  # of the type size, on the generous side
PADDING = 2.4  # letters between two columns
TYPE_SIZE = 10.0


def fit_to_page(table: nodes.table) -> None:
    rows = [[_words(entry) for entry in row.children] for row in table.findall(nodes.row)]
    widest = np.max([[len(" ".join(words)) for words in row] for row in rows], axis=0) + PADDING
    longest_word = [[max(map(len, words), default=0) for words in row] for row in rows]
    narrowest = np.max(longest_word, axis=0) + PADDING
    first_row = next(table.findall(nodes.row))
    right = ["text-right" in entry["classes"] for entry in first_row.findall(nodes.entry)]
    room = POINTS_PER_LINE / (LETTER_WIDTH * TYPE_SIZE)
    if widest.sum() <= room:
        _set_in(table, "".join("r" if flush else "l" for flush in right), TYPE_SIZE)
        return
    # As a browser does: no word is broken, and the spare room goes to the wordiest columns.
    narrowest = np.maximum(narrowest, np.minimum(widest, 14))
    wanted = widest - narrowest
    widths = narrowest + max(room - narrowest.sum(), 0) * wanted / max(wanted.sum(), 1)
    columns = "".join(
        rf">{{\ragged{'left' if flush else 'right'}\arraybackslash}}\Y{{{share:.3f}}}"
        for flush, share in zip(right, 0.995 * widths / widths.sum(), strict=True)
    )
    table["classes"].append("longtable")  # it may be taller than a page
    _set_in(table, columns, TYPE_SIZE * room / widths.sum())


def _set_in(table: nodes.table, columns: str, type_size: float) -> None:
    opening = nodes.raw(text=rf"\begingroup\tabletype{{{type_size:.1f}}}", format="latex")
    closing = nodes.raw(text=r"\endgroup", format="latex")
    table.parent.replace(table, [opening, addnodes.tabular_col_spec(spec=columns), table, closing])


def _words(entry: nodes.Node) -> list[str]:
    """A cell's words, at about their printed length. A formula is one word."""
    text = ""
    for part in entry.findall(nodes.Text):
        is_formula = isinstance(part.parent, nodes.math)
        text += re.sub(r"[\s{}_^]", "", re.sub(r"\\[a-zA-Z]+", "xx", part)) if is_formula else part
    return text.replace("<wbr>", " ").split()
