"""The student's notebook and the answer key."""

from collections.abc import Sequence
from typing import Any

from nbformat import NotebookNode, from_dict, v4

from coherent_course.homework.assignment import (
    MATERIALS,
    PROSE_ROLES,
    STUDENT_ROLES,
    Assignment,
    Task,
)
from coherent_course.homework.materials import wheel_name

INSTRUCTIONS = """\
# {name}

This assignment is worth {points} points. Fill in each blank (`...` or `NotImplementedError`), and
write each proof or essay in the cell that asks for it. You may add cells under an exercise. Cells
are graded in order, and an answer is the value that it has after the last cell under its exercise.
Changes to an exercise's data and its check are ignored in grading.

The notebook needs Python 3.11 or later and the book's package, which comes with this assignment
and holds no solutions. Put the file `{wheel}` beside the notebook, run this
once in a new cell, and then delete that cell and restart the kernel:

    %pip install {wheel}

A folded cell after an answer checks it: run that cell for advice. Grading runs further checks.

Before you hand in this `.ipynb` file, restart the kernel, run every cell and save."""


def notebook(cells: list[NotebookNode]) -> NotebookNode:
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    made: NotebookNode = v4.new_notebook(cells=cells, metadata=from_dict({"kernelspec": kernel}))
    return made


def task_cell(task: Task, role: str, source: str) -> NotebookNode:
    """A cell with the metadata that names its part in an exercise, in nbgrader's layout."""
    graded = role in ("check", "written")
    editable = role in STUDENT_ROLES
    nbgrader = {
        "schema_version": 3,
        "grade_id": task.cell_id(role),
        "grade": graded,
        "solution": editable,
        "locked": not editable,
    } | ({"points": task.points} if graded else {})
    metadata: dict[str, Any] = {"deletable": False, "editable": editable, "nbgrader": nbgrader}
    if role == "check":
        metadata["jupyter"] = {"source_hidden": True}
    new_cell: Any = v4.new_markdown_cell if role in PROSE_ROLES else v4.new_code_cell
    cell: NotebookNode = new_cell(source, id=task.cell_id(role), metadata=from_dict(metadata))
    return cell


def student_notebook(assignment: Assignment, data: Sequence[str] = ()) -> NotebookNode:
    text = INSTRUCTIONS.format(name=assignment.name, points=assignment.points, wheel=wheel_name())
    if data:
        text += f"\n\nKeep the data beside the notebook: {', '.join(f'`{name}`' for name in data)}."
    cells = [v4.new_markdown_cell(text, id="instructions")]
    for task in assignment.tasks:
        cells += [task_cell(task, role, source) for role, source in task.cells.items()]
    return notebook(cells)


def key_notebook(assignment: Assignment, files: Sequence[str]) -> NotebookNode:
    data = "the book's data" if assignment.seed is None else f"the data of seed {assignment.seed}"
    cells = [v4.new_markdown_cell(f"# Key to {assignment.name}\n\nFor {data}. Not for students.")]
    cells += [v4.new_code_cell(f"%cd {MATERIALS}")] * bool(files)
    for task in assignment.tasks:
        code = [task.setup, task.solution_code, task.checks]
        cells += [
            v4.new_markdown_cell(task.cells["statement"]),
            *(v4.new_code_cell(source) for source in code if source),
            v4.new_markdown_cell(f"### Solution\n\n{task.solution}"),
        ]
    return notebook(cells)
