"""The HTML of a DataFrame as a Markdown table."""

import re

from bs4 import BeautifulSoup, Tag

FORMULA_OR_PUNCTUATION = re.compile(r"(\$[^$|]+\$)|([!-/:-@\[-`{-~])")
NUMBER = re.compile(r"[-−+<]? ?[\d.,]+(e[-+]?\d+)?%?|NaN|-?inf|")


def as_literal(text: str) -> str:
    """Text that Markdown shows as it is. Formulas stay formulas, as in Jupyter."""
    return FORMULA_OR_PUNCTUATION.sub(lambda found: found[1] or f"\\{found[2]}", text)


def markdown_table(html: str) -> str:
    soup = BeautifulSoup(html, "html.parser")
    head = _grid(soup.select("thead tr"), repeat=True)
    body = _grid(soup.select("tbody tr"), repeat=False)
    if not head:
        head = [[""] * len(body[0])]
    titles, above = _titles(head, _count_row_labels(soup))
    numeric = [all(NUMBER.fullmatch(row[i]) for row in body) for i in range(len(titles))]
    rule = ["--:" if is_number and i > 0 else ":--" for i, is_number in enumerate(numeric)]
    breakable = [as_literal(title).replace(r"\_", r"\_<wbr>") for title in titles]
    rows = [breakable, rule, *(map(as_literal, row) for row in body)]
    notes = [f"{as_literal(note.get_text())}\n" for note in soup.select("caption")]
    footer = [f"\n*{as_literal(note.get_text().strip())}*" for note in soup.select("p")]
    return "\n".join(
        notes
        + [f"*{as_literal(line)}*\n" for line in above]
        + [f"| {' | '.join(row)} |" for row in rows]
        + footer
    )


def _count_row_labels(soup: BeautifulSoup) -> int:
    row = soup.select_one("tbody tr")
    return len(row.select("th")) if row else 0


def _titles(head: list[list[str]], labels: int) -> tuple[list[str], list[str]]:
    """The title of each column, and a line for above the table if the columns have a name.

    pandas puts that name over the row labels, and the name of the index on a row of its own below.
    """
    index_names = [""] * labels
    if len(head) > 1 and not any(head[-1][labels:]):
        *head, last = head
        index_names = last[:labels]
    levels = [", ".join(filter(None, column)) for column in zip(*head, strict=True)]
    name = ", ".join(filter(None, levels[:labels]))
    return index_names + levels[labels:], [f"Columns: {name}"] if name else []


def _grid(rows: list[Tag], *, repeat: bool) -> list[list[str]]:
    """The text of each cell, with the places that a merged cell covers repeated or blank."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for cell in row.select("th, td"):
            while left in grid[top]:
                left += 1
            text = " ".join(cell.get_text().split())
            for down in range(int(str(cell.get("rowspan", "1")))):
                for across in range(int(str(cell.get("colspan", "1")))):
                    grid[top + down][left + across] = text if repeat else ""
            grid[top][left] = text
    return [[row[column] for column in sorted(row)] for row in grid]
