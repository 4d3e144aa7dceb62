"""Measure the main line of refreshed chapters: what a reader meets who skips all that is optional.

Usage: python -m coherent_course.authoring.budget NOTEBOOK...
"""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import nbformat

from coherent_course.authoring.markup import FIGURE_LINK, figure_numbers, main_line
from coherent_course.authoring.plain import EVAL_ROLE, plain_markdown

MOST_WORDS, MOST_LINES = 2_600, 60
FOLD = re.compile(r"<details>.*?</details>", re.DOTALL)
FORMULA = re.compile(r"\$\$.+?\$\$|\$[^$]+\$", re.DOTALL)


@dataclass(frozen=True)
class Budget:
    words: Counter[str]  # by section
    code_lines: Counter[str]
    unmentioned_figures: list[str]

    def __str__(self) -> str:
        rows = [f"{n:6} {self.code_lines[title]:5}  {title}" for title, n in self.words.items()]
        return "\n".join(
            [
                " words  code",
                *rows,
                f"{self.words.total():6} {self.code_lines.total():5}  in the main line "
                f"(the budget is {MOST_WORDS} and {MOST_LINES})",
                f"Figures never mentioned: {', '.join(self.unmentioned_figures) or 'none'}",
            ]
        )


def budget_of(path: Path) -> Budget:
    notebook = nbformat.read(path, as_version=4)
    words: Counter[str] = Counter()
    code_lines: Counter[str] = Counter()
    for section, kind, text in main_line(notebook):
        if kind == "markdown":
            words[section] += _count_words(text)
        else:
            code_lines[section] += sum(bool(line.strip()) for line in text.splitlines())
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    mentioned = {link["name"] for link in FIGURE_LINK.finditer(prose) if not link["file"]}
    figures = figure_numbers(notebook, path)
    return Budget(words, code_lines, [number for name, number in figures if name not in mentioned])


def _count_words(myst: str) -> int:
    """A formula or a computed value is one word, and a fold is none."""
    text = FORMULA.sub("x", FOLD.sub("", plain_markdown(EVAL_ROLE.sub("x", myst))))
    return sum(any(map(str.isalnum, word)) for word in text.split())


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"{name}\n{budget_of(Path(name))}\n")
