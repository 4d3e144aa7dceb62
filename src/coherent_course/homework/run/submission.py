"""Find a student's own work for each exercise, and the order in which it runs."""

import ast
import json
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from coherent_course.homework.assignment import PROSE_ROLES, STUDENT_ROLES, Assignment, Task

MAX_CELLS = 1000
ROLE_NAMES = {"setup": "set-up", "written": "written answer"}


class Unusable(Exception):
    """A file holds nothing to grade. The message completes a sentence about the file."""


@dataclass(frozen=True, eq=False)
class Cell:
    is_code: bool
    source: str
    name: str = ""  # of the handed-out cell that it is, or was copied from
    attachments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Step:
    """Run a student's cell, run code of our own, or take the values of these answers."""

    position: int  # in the student's notebook
    source: str = ""
    cell: Cell | None = None
    answers: tuple[str, ...] = ()


@dataclass
class Work:
    """What a notebook holds for one exercise."""

    cells: list[Cell] = field(default_factory=list)  # the student's own
    above: list[Cell] = field(default_factory=list)  # what precedes the first exercise
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    other_data: bool = False


@dataclass(frozen=True)
class _Placed:
    position: int
    cell: Cell
    role: str  # empty for a cell that the student added


def read_work(content: bytes, assignment: Assignment) -> dict[str, Work]:
    """The work under each label. A cell belongs to the exercise that it lies under."""
    cells = _read_cells(content, assignment)
    counts = Counter(cell.name for cell in cells if cell.name)
    if not counts:
        raise Unusable(f"has none of the cells of {assignment.name}")
    origins = {task.cell_id(role): (task, role) for task in assignment.tasks for role in task.cells}
    placed: dict[str, list[_Placed]] = {task.label: [] for task in assignment.tasks}
    under, _ = origins[next(iter(counts))]
    started = False
    for position, cell in enumerate(cells):
        origin, role = origins.get(cell.name, (under, ""))
        has_statement = counts[origin.cell_id("statement")]
        if role == "statement" or not (has_statement or placed[origin.label]):
            under = origin
        started = started or bool(role)
        if origin is not under and counts[cell.name] == 1:  # it was moved, not copied
            placed[origin.label].append(_Placed(position, cell, role))
        elif started or cell.is_code:
            placed[under.label].append(_Placed(position, cell, role * (origin is under)))
    work = {task.label: _work(task, placed[task.label], len(cells)) for task in assignment.tasks}
    for task in assignment.tasks:
        if task.also_at_check and not task.by_hand:
            work[task.label].steps[:0] = _as_format_1(task, cells, placed[task.label])
    return work


def has_work(content: bytes, assignment: Assignment) -> bool:
    return any(work.cells for work in read_work(content, assignment).values())


def _read_cells(content: bytes, assignment: Assignment) -> list[Cell]:
    """Those that were handed out have their names, whatever became of them."""
    try:
        cells = [_read_cell(cell) for cell in json.loads(content)["cells"]]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise Unusable("is corrupt, or is not a notebook" if content else "is empty") from error
    if len(cells) > MAX_CELLS:
        raise Unusable(f"has more than {MAX_CELLS} cells")
    return _named(cells, assignment.tasks)


def _read_cell(cell: dict[str, Any]) -> Cell:
    source = "".join(cell["source"]).replace("\r\n", "\n").strip()
    name = cell.get("metadata", {}).get("nbgrader", {}).get("grade_id") or cell.get("id")
    return Cell(
        is_code=cell["cell_type"] == "code",
        source=source.encode(errors="replace").decode(),
        name=str(name),
        attachments=dict(cell.get("attachments") or {}),
    )


def _named(cells: list[Cell], tasks: list[Task]) -> list[Cell]:
    """Some editors drop all metadata, and a copy of a cell keeps that of the original."""
    names = {task.cell_id(role) for task in tasks for role in task.cells}
    by_heading = {_heading(task.cells["statement"]): task for task in tasks}
    headed = [None if cell.is_code else by_heading.get(_heading(cell.source)) for cell in cells]
    # A statement is known by its heading, where that survives.
    names -= {task.cell_id("statement") for task in headed if task}
    counts = Counter(text for task in tasks for text in task.cells.values())
    unique = {
        text: name for t in tasks for text, name in _by_source(t).items() if counts[text] == 1
    }

    named, nearby = [], {}
    for cell, task in zip(cells, headed, strict=True):
        if task:
            name, nearby = task.cell_id("statement"), _by_source(task)
        elif cell.name in names:
            name = cell.name
        else:
            name = nearby.get(cell.source) or unique.get(cell.source, "")
        named.append(replace(cell, name=name))
    return named


def _by_source(task: Task) -> dict[str, str]:
    return {text: task.cell_id(role) for role, text in task.cells.items()}


def _heading(source: str) -> str:
    return source.partition("\n")[0].strip()


def _as_format_1(task: Task, cells: list[Cell], placed: list[_Placed]) -> list[Step]:
    """Release 0.1 took an answer at its check, and from a copy of its cell wherever that lay."""
    ends = {task.cell_id("answer"), task.cell_id("check")}
    positions = {position for position, cell in enumerate(cells) if cell.name in ends}
    positions -= {entry.position for entry in placed[-1:]}  # which is judged anyway
    positions -= {entry.position for entry in placed if entry.role == "answer"}
    return [Step(position, answers=tuple(task.answer_names)) for position in sorted(positions)]


def _work(task: Task, placed: list[_Placed], end: int) -> Work:
    work = Work(notes=_miscounts(task, placed), other_data=_has_other_data(task, placed))
    setup, names = task.setup, tuple(task.answer_names)
    start = next((entry.position for entry in placed if entry.role), end)
    work.steps.append(Step(start, setup))
    has_statement = any(e.position == start and e.role == "statement" for e in placed)
    for entry in placed:
        position, cell, role = entry.position, entry.cell, entry.role
        follows_code = any(own.is_code for own in work.above + work.cells)
        edited = cell.source != task.cells.get(role)
        if role == "statement":
            cell = _added_to(cell, task.cells[role])
        if edited and cell.source:
            (work.above if has_statement and position < start else work.cells).append(cell)
            work.steps += [Step(position, cell.source, cell)] * cell.is_code
        if edited and role and not (work.other_data and role in ("setup", "check")):
            work.notes += _changes(cell, role)
        if role == "setup" and (edited or follows_code):
            work.steps.append(Step(position, setup))
        # An untouched blank clears a name that an earlier exercise used, but undoes no work.
        if role == "answer" and not edited and not follows_code:
            work.steps.append(Step(position, cell.source))
    if not task.by_hand:
        work.steps.append(Step(placed[-1].position if placed else end, answers=names))
    if work.other_data:
        work.notes.append("its data are not this assignment's, as if made with another seed")
        if {cell.name for cell in work.cells} <= {task.cell_id("setup"), task.cell_id("check")}:
            work.cells.clear()
    return work


def _added_to(cell: Cell, statement: str) -> Cell:
    """What a student typed into the statement's own cell."""
    given = set(statement.split("\n")) - {"", "$$"}
    lines = [line for line in cell.source.split("\n") if line not in given]
    return replace(cell, source="\n".join(lines).strip())


def _has_other_data(task: Task, placed: list[_Placed]) -> bool:
    """A seed changes the seals along with the data, and a student's edit does not."""
    found = {entry.role: entry.cell.source for entry in placed}
    check = task.cells.get("check", "")
    if task.by_hand or ("sealed(" in check and found.get("check", check) == check):
        return False
    ours, theirs = _data(task.setup), _data(found.get("setup", ""))
    return any(ours[name] != theirs[name] for name in ours.keys() & theirs.keys())


def _data(setup: str) -> dict[str, str]:
    try:
        body = ast.parse(setup).body
        return {
            ast.dump(s.targets[0]): ast.dump(s.value) for s in body if isinstance(s, ast.Assign)
        }
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}


def _changes(cell: Cell, role: str) -> list[str]:
    name = ROLE_NAMES.get(role, role)
    if role == "statement":
        return ["the statement cell was edited"]
    if role not in STUDENT_ROLES:
        return [f"the {name} cell was edited, and the original was used"]
    if cell.is_code == (role in PROSE_ROLES):
        return [f"the {name} cell was changed to {'code' if cell.is_code else 'text'}"]
    return []


def _miscounts(task: Task, placed: list[_Placed]) -> list[str]:
    seen = Counter(entry.role for entry in placed)
    if not any(seen[role] for role in task.cells):
        return ["all its cells were deleted"]
    if seen[""]:  # where an editor drops the metadata, a filled blank looks like an added cell
        seen |= Counter(STUDENT_ROLES)
    return [
        f"the {ROLE_NAMES.get(role, role)} cell was {'duplicated' if seen[role] else 'deleted'}"
        for role in task.cells
        if seen[role] != 1
    ]
