"""Read exercises from the chapters, their only source. docs/exercises.md gives the format."""

import ast
import contextlib
import os
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nbformat
import numpy as np

from coherent_course.aside import uncovered
from coherent_course.authoring.parts import judge, run_quietly, split
from coherent_course.authoring.plain import EVAL_ROLE, plain_markdown

# (cell type, tag) -> the field of Exercise that the cell fills
ROLES = {
    ("markdown", "exercise"): "statement",
    ("code", "setup"): "setup",
    ("code", "answer"): "answer",
    ("code", "self-check"): "self_check",
    ("markdown", "hint"): "hint",
    ("code", "solution"): "solution_code",
    ("markdown", "solution"): "solution",
    ("code", "grading"): "grading",
}
# What a grading cell defines for the book's tests and for `with_seed`. Grading needs none of it.
AUTHORS_TOOLS = {"draw", "wrong_answer", "natural_mistakes"}
DISCUSSION = "*For discussion, not marked.*"
DIRECTIVE = re.compile(
    r"(?P<fence>`{3,})\{\w+\} *(?P<title>.*)\n(?P<options>(?::.+\n)*)(?P<body>(?s:.+))\n(?P=fence)"
)
HEAD = re.compile(
    r"\*(?P<kind>[^,*\n]+), +(?P<difficulty>[^,*\n]+), +(?P<points>\d+(\.\d\d?)?) points?\.?\*\s+"
    r"(?P<body>(?s:.+))"
)
LABEL = re.compile(r"(?m)^:label: +([a-z0-9-]{1,54}) *$")  # with a role, it is a cell's id
MOST_DRAWS = 50


@dataclass(frozen=True)
class Exercise:
    """One exercise. Prose is MyST Markdown without its enclosing directive."""

    chapter: str
    label: str
    title: str
    kind: str
    difficulty: str
    points: float
    statement: str
    hint: str
    solution: str
    setup: str = ""
    answer: str = ""
    self_check: str = ""
    solution_code: str = ""
    grading: str = ""
    folder: Path = Path()  # of its notebook

    @property
    def checks_itself(self) -> bool:
        return bool(self.self_check)

    @property
    def varies(self) -> bool:
        """Whether a seed gives it fresh data."""
        return re.search(r"^def draw\(", self.grading, re.MULTILINE) is not None

    @property
    def data_files(self) -> list[str]:
        """The files that the set-up names, by their paths from the exercise's notebook."""
        constants = (
            n.value for n in ast.walk(ast.parse(self.setup)) if isinstance(n, ast.Constant)
        )
        texts = {text for text in constants if isinstance(text, str)}
        return sorted(text for text in texts if os.path.isfile(self.folder / text))

    def run(self, *cells: str) -> dict[str, Any]:
        """Run the set-up and then these cells in silence, and return the names that they define."""
        beside_its_data = (
            contextlib.chdir(self.folder) if self.data_files else contextlib.nullcontext()
        )
        with beside_its_data:
            return run_quietly("\n".join([self.setup, *cells]), {})

    def solve(self) -> dict[str, Any]:
        """Run the solution alone through every check."""
        return self.run(self.solution_code, self.self_check, self.grading)

    def worked_solution(self) -> str:
        """In plain Markdown, with the numbers that its own data give."""
        solved = self.run(self.solution_code)
        values = {text: str(eval(text, solved)) for text in EVAL_ROLE.findall(self.solution)}
        return plain_markdown(self.solution, values)

    def with_seed(self, seed: int, unlike: Sequence["Exercise"] = ()) -> "Exercise":
        """The same exercise with fresh data written into its set-up.

        It draws again until no part takes the answer of this exercise, or of a version in
        `unlike`. If no draw does that, it gives the one that comes nearest.
        """
        if not self.varies:
            return self
        # The label keeps the data of two exercises in one assignment unrelated.
        rng = np.random.default_rng([seed, zlib.crc32(self.label.encode())])
        draw, others = self.solve()["draw"], [self, *unlike]
        repeats: dict[Exercise, list[int]] = {}
        for _ in range(MOST_DRAWS):
            drawn = replace(self, setup=_reassign(self.setup, draw(rng)))
            repeats[drawn] = [
                len(drawn.parts_passed_by(other)) + (drawn.setup == other.setup) for other in others
            ]
            if not any(repeats[drawn]):
                break
        return min(repeats, key=repeats.__getitem__)

    def parts_passed_by(self, other: "Exercise") -> list[str]:
        """The answers that could be copied from another version. A function fits any data."""
        if not self.checks_itself:
            return []
        checks, solved = f"{self.self_check}\n{self.grading}", other.run(other.solution_code)
        names = [name for part in split(checks) for name in part.names]
        exact = {name: solved.get(name, ...) for name in names}
        typed = [name for name in names if not callable(exact[name])]
        passed = {
            name
            for answers in ([exact, _as_printed(exact)] if typed else [])
            for verdict in judge(checks, self.run() | answers)
            if verdict.passed
            for name in verdict.names
        }
        return [name for name in typed if name in passed]


def _as_printed(value: Any) -> Any:
    """To three significant digits, as a solution gives it."""
    if isinstance(value, dict):
        return {key: _as_printed(item) for key, item in value.items()}
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return [_as_printed(item) for item in value]
    return float(f"{value:.3g}") if isinstance(value, float) else value


def _reassign(code: str, data: dict[str, Any]) -> str:
    lines = code.split("\n")
    assignments = {
        ast.unparse(node.targets[0]): node
        for node in ast.parse(code).body
        if isinstance(node, ast.Assign)
    }
    if missing := data.keys() - assignments.keys():
        raise ValueError(f"draw() returns {sorted(missing)}, which the set-up does not assign.")
    for name in sorted(data, key=lambda name: -assignments[name].lineno):
        node = assignments[name]
        with np.printoptions(legacy="1.25"):  # 0.5, not np.float64(0.5)
            literal = repr(data[name])
        ast.literal_eval(literal)
        comment = lines[(node.end_lineno or 0) - 1].encode()[node.end_col_offset :].decode()
        lines[node.lineno - 1 : node.end_lineno] = [f"{name} = {literal}{comment}"]
    return "\n".join(lines)


def role_of(cell: nbformat.NotebookNode) -> str | None:
    """The part of an exercise that a cell holds, if any."""
    keys = [(cell.cell_type, tag) for tag in cell.metadata.get("tags", [])]
    return next((ROLES[key] for key in keys if key in ROLES), None)


def read_chapter(path: Path) -> list[Exercise]:
    """The exercises of one notebook, in order."""
    found: list[dict[str, str]] = []
    for cell in nbformat.read(path, as_version=4).cells:
        role = role_of(cell)
        if role == "statement":
            found.append({})
        if role:
            if not found or role in found[-1]:
                raise ValueError(f"{path.name}: this cell has no exercise:\n{cell.source}")
            found[-1][role] = uncovered(cell.source).strip()
    return [_assemble(path, parts) for parts in found]


def _assemble(path: Path, parts: dict[str, str]) -> Exercise:
    def fault(reason: str) -> ValueError:
        return ValueError(f"{path.name}: {reason}, in this exercise:\n{parts['statement'][:300]}")

    def directive(role: str, opening: str) -> re.Match[str]:
        if role not in parts:
            raise fault(f"a Markdown cell must have the tag {role}")
        if not (found := DIRECTIVE.fullmatch(parts[role])):
            raise fault(f"the {role} must start with the line ```{opening} and end with ```")
        return found

    statement = directive("statement", "{exercise} Its title")
    if not (label := LABEL.search(statement["options"])):
        raise fault(
            "the second line must be like `:label: ex-two-tails`, with at most 54 small letters, "
            "digits and hyphens"
        )
    if not (head := HEAD.fullmatch(statement["body"].strip())):
        raise fault(
            "the text must start with a kind, a difficulty and points to at most two decimals, "
            "like `*Essay, easy, 2.5 points.*`"
        )
    if "self_check" in parts and not {"answer", "solution_code", "grading"} <= parts.keys():
        raise fault("a self-check needs code cells with the tags answer, solution and grading")
    prose = {
        "statement": head["body"],
        "hint": directive("hint", "{admonition} Hint")["body"].strip() if "hint" in parts else "",
        "solution": directive("solution", f"{{solution}} {label[1]}")["body"].strip(),
    }
    points = float(head["points"])
    return Exercise(
        chapter=path.stem,
        label=label[1],
        title=statement["title"].strip(),
        kind=head["kind"].lower(),
        difficulty=head["difficulty"].lower(),
        points=int(points) if points.is_integer() else points,
        folder=path.parent.resolve(),
        **(parts | prose),
    )


def read_book(chapters: Path) -> list[Exercise]:
    """The exercises of one notebook, or of every notebook in a folder, in order of name."""
    paths = [chapters] if chapters.is_file() else sorted(chapters.glob("[!.]*.ipynb"))
    return [found for path in paths for found in read_chapter(path)]
