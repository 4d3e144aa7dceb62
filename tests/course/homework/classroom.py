"""A small chapter, and the means to hand in work on it."""

import copy
import csv
import functools
import json

import nbformat
from nbformat import v4

from coherent_course.cli import main
from coherent_course.homework import HomeworkError
from coherent_course.homework.assign.notebooks import student_notebook
from coherent_course.homework.limits import Limits
from coherent_course.homework.materials import Materials
from coherent_course.homework.run.autograding import Grader
from coherent_course.homework.run.sandbox import require_sandbox

IMPORTS = "from coherent_course.checks import expect, self_check\n\n"
HIDDEN = "from coherent_course.checks import hidden_check\n\n"
EXERCISES = {
    "ex-share": {
        "head": "Calculation, easy, 2 points",
        "statement": "Set `x` to the share of `votes` among `voters`. See [a poll](04_poll.ipynb).",
        "setup": IMPORTS + "votes = 784\nvoters = 1500",
        "answer": "x = ...",
        "self-check": "@self_check\ndef check_share(x):\n    share = votes / voters\n"
        '    expect(x, share, "Divide.", mistakes={100 * share: "That is a percentage."})',
        "code": "x = votes / voters  # solved",
        "solution": 'The secret share is {eval}`f"{x:.4f}"`.',
        "grading": "check_share.verify()\n\n\ndef wrong_answer():\n    return {'x': 52.3}\n\n\n"
        "def draw(rng):\n    return {'votes': int(rng.integers(800, 1400))}",
    },
    "ex-reject": {
        "head": "Code, medium, 3 points",
        "statement": "Write `rejects(p)`, which says whether `p` is below `level`.",
        "setup": IMPORTS + "level = 0.05",
        "answer": "def rejects(p):\n    raise NotImplementedError",
        "self-check": "@self_check\ndef check_reject(rejects):\n"
        '    expect(rejects(0.01), True, "A small value rejects.")',
        "code": "def rejects(p):\n    return p < level  # solved",
        "solution": "The secret is a strict inequality.",
        "grading": HIDDEN + "check_reject.verify()\n\n\n@hidden_check\ndef grade_reject(rejects):\n"
        '    expect(rejects(0.987654), False, "Some large values reject.")\n\n\n'
        "def wrong_answer():\n    return {'rejects': lambda p: True}",
    },
    "ex-proof": {
        "head": "Proof, hard, 4 points",
        "statement": "Prove that $A \\subseteq B$ implies $P(A) \\le P(B)$.",
        "solution": "The secret is additivity.\n\n**Marking.** Four points for the split.",
    },
    "ex-count": {
        "head": "Calculation, easy, 1 point",
        "statement": "Set `x` to the number of pairs among `groups` groups.",
        "setup": IMPORTS + "groups = 6",
        "answer": "x = ...",
        "self-check": "@self_check\ndef check_count(x):\n"
        '    expect(x, groups * (groups - 1) // 2, "Count each pair once.")',
        "code": "x = 15  # solved",
        "solution": "The secret number is {eval}`x`.",
        "grading": "check_count.verify()\n\n\ndef wrong_answer():\n    return {'x': 30}",
    },
}
RIGHT = {
    "ex-share-answer": "x = votes / voters",
    "ex-reject-answer": "def rejects(p):\n    return p < level",
    "ex-proof-written": "Split $B$ into $A$ and the rest.",
    "ex-count-answer": "x = 15",
}


def write_chapter(folder, exercises=EXERCISES):
    cells = []
    for label, parts in exercises.items():
        statement = f":label: {label}\n\n*{parts['head']}.*\n\n{parts['statement']}"
        folded = ":class: dropdown\n\n"
        hint = f"```{{admonition}} Hint\n{folded}Think twice.\n```"
        for new_cell, tag, source in [
            (v4.new_markdown_cell, "exercise", f"```{{exercise}} A {label[3:]}\n{statement}\n```"),
            *[(v4.new_code_cell, t, parts.get(t)) for t in ["setup", "answer", "self-check"]],
            (v4.new_markdown_cell, "hint", parts.get("hint", hint)),
            (v4.new_code_cell, "solution", parts.get("code")),
            (
                v4.new_markdown_cell,
                "solution",
                f"```{{solution}} {label}\n{folded}{parts['solution']}\n```",
            ),
            (v4.new_code_cell, "grading", parts.get("grading")),
        ]:
            cells += [new_cell(source, metadata={"tags": [tag]})] if source else []
    folder.mkdir()
    nbformat.write(v4.new_notebook(cells=cells), folder / "01_small.ipynb")
    return folder


def run(*arguments):
    return main([str(argument) for argument in arguments])


def assign(root, *options):
    """Assign the whole chapter as root/hw1."""
    chapters = write_chapter(root / "chapters")
    assert run("assign", root / "hw1", *EXERCISES, "--chapters", chapters, *options) == 0
    return root / "hw1"


@functools.cache
def has_sandbox():
    try:
        require_sandbox([])
    except HomeworkError:
        return False
    return True


def grader_for(assignment):
    return Grader(assignment, Limits(sandboxed=has_sandbox()), Materials())


def filled(folder, sources=RIGHT):
    """The student's notebook with new sources for the cells that have these ids."""
    return _rewritten(nbformat.read(folder / "student" / f"{folder.name}.ipynb", 4), sources)


def handed_in(assignment, sources):
    return _rewritten(student_notebook(assignment), sources)


def _rewritten(notebook, sources):
    for cell in notebook.cells:
        cell.source = sources.get(cell.id, cell.source)
    return notebook


def place(notebook, cell_id):
    return [cell.get("id") for cell in notebook.cells].index(cell_id)


def with_cell(notebook, after, source):
    notebook.cells.insert(place(notebook, after) + 1, v4.new_code_cell(source))
    return notebook


def copied(notebook, cell_id, below, source):
    """As Jupyter pastes a cell: with a new id and the old metadata."""
    cell = copy.deepcopy(notebook.cells[place(notebook, cell_id)])
    cell.id, cell.source = "pasted", source
    notebook.cells.insert(place(notebook, below) + 1, cell)
    return notebook


def hand_in(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grades(folder):
    return {row["student"]: row for row in read_rows(folder / "grades.csv")}
