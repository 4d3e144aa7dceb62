"""Make an assignment's folder from the book's exercises."""

import ast
import contextlib
import difflib
import filecmp
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import nbformat

from coherent_course.authoring.dataflow import reads, without
from coherent_course.authoring.exercises import AUTHORS_TOOLS, Exercise
from coherent_course.authoring.parts import judge, share, summary
from coherent_course.authoring.plain import plain_markdown
from coherent_course.authoring.sealing import sealed_self_check
from coherent_course.homework import HomeworkError
from coherent_course.homework.assign.notebooks import key_notebook, student_notebook
from coherent_course.homework.assignment import ADJUSTMENTS, MATERIALS, Assignment, Task
from coherent_course.homework.materials import write_wheel
from coherent_course.homework.run.expected import freeze, key_answers
from coherent_course.homework.storage import make_private, require_new

WRITE_HERE = "*Double-click here and replace this line with your answer.*"
WORK_HERE = "# Put any calculation here."
DATA_RULE = (
    "Keep a data file beside the exercise's notebook, or in a folder there, and name it in the "
    'set-up by its whole path from there, as in "data/trial.csv".'
)
HINT = "<details>\n<summary><b>Hint</b></summary>\n\n{}\n\n</details>"


def choose(book: list[Exercise], labels: list[str]) -> list[Exercise]:
    """The exercises with these labels, which may have commas and need not start with ex-."""
    known = {exercise.label: exercise for exercise in book}
    chosen: list[Exercise] = []
    for typed in " ".join(labels).replace(",", " ").split():
        label = typed.lower() if typed.lower() in known else "ex-" + typed.lower()
        if label not in known:
            nearest = difflib.get_close_matches(typed.lower(), known, n=1)
            guess = f" Did you mean {nearest[0]}?" if nearest else ""
            raise HomeworkError(
                f"No exercise has the label {typed}.{guess} `coherent-course list` shows them all."
            )
        if len(places := [e.chapter for e in book if e.label == label]) > 1:
            raise HomeworkError(f"{' and '.join(places)} both use the label {label}. Change one.")
        if label in ADJUSTMENTS:
            raise HomeworkError(f"marks.csv has its own use for the label {label}. Change it.")
        if known[label] in chosen:
            raise HomeworkError(f"The label {label} is given twice.")
        chosen.append(known[label])
    if not chosen:
        raise HomeworkError("Give at least one label. `coherent-course list` shows them all.")
    return chosen


def assign(folder: Path, exercises: list[Exercise], seed: int | None = None) -> Assignment:
    """Write a new folder with the student's notebook, the key and what grading needs."""
    require_new(folder)
    tasks, data = [], dict[str, Path]()
    for number, exercise in enumerate(exercises, start=1):
        with _blaming(exercise):
            tasks.append(make_task(exercise if seed is None else exercise.with_seed(seed), number))
        for name in exercise.data_files:
            source = exercise.folder / name
            if not filecmp.cmp(data.setdefault(name, source), source):
                raise HomeworkError(f"Two exercises read different files named {name}. Rename one.")
    assignment = Assignment(folder.name, seed, tasks)

    make_private(folder)
    (folder / MATERIALS).mkdir()
    write_wheel(folder / MATERIALS)
    _copy(data, folder / MATERIALS)
    shutil.copytree(folder / MATERIALS, handout(folder).parent)
    nbformat.write(student_notebook(assignment, list(data)), handout(folder))
    nbformat.write(key_notebook(assignment, list(data)), folder / "key.ipynb")
    assignment.save(folder)
    return assignment


def handout(folder: Path) -> Path:
    return folder / "student" / f"{folder.name}.ipynb"


def make_task(exercise: Exercise, number: int) -> Task:
    """Find out now, not when the class has handed in, if the solution would earn nothing."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        _copy({name: exercise.folder / name for name in exercise.data_files}, Path(scratch))
        task = _task(exercise, number)
        if task.by_hand:
            return task
        verdicts = judge(task.checks, exercise.run() | key_answers(task))
        if share(verdicts) < 1:
            raise ValueError(f"its solution fails its checks: {summary(verdicts)}")
        return replace(task, expected=freeze(task))


@contextlib.contextmanager
def _blaming(exercise: Exercise) -> Iterator[None]:
    name = f"{exercise.label} in {exercise.chapter}"
    try:
        yield
    except NameError as error:
        raise HomeworkError(f"{name} does not stand alone: {error} in its set-up.") from error
    except FileNotFoundError as error:
        raise HomeworkError(f"{name} lacks a file: {error}. {DATA_RULE}") from error
    except Exception as error:  # an author's code may raise anything
        raise HomeworkError(f"{name} cannot be assigned: {error}") from error


def _copy(files: dict[str, Path], folder: Path) -> None:
    for name, source in files.items():
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"students cannot be given {name}. {DATA_RULE}")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)


def _task(exercise: Exercise, number: int) -> Task:
    cells = {
        "statement": _statement(exercise, number),
        "setup": exercise.setup,
        "answer": exercise.answer or (WORK_HERE if exercise.setup else ""),
        "check": sealed_self_check(exercise),
        "written": "" if exercise.checks_itself else WRITE_HERE,
    }
    return Task(
        label=exercise.label,
        title=exercise.title,
        points=exercise.points,
        cells={role: source for role, source in cells.items() if source},
        checks=_checks(exercise) if exercise.checks_itself else "",
        solution_code=exercise.solution_code,
        solution=exercise.worked_solution(),
    )


def _statement(exercise: Exercise, number: int) -> str:
    points = f"{exercise.points} point{'s' * (exercise.points != 1)}"
    hint = HINT.format(plain_markdown(exercise.hint))
    return (
        f"## {number}. {plain_markdown(exercise.title)}\n\n"
        f"*{exercise.kind.capitalize()}, {exercise.difficulty}, {points}.*\n\n"
        f"{plain_markdown(exercise.statement)}"
    ) + f"\n\n{hint}" * bool(exercise.hint)


def _checks(exercise: Exercise) -> str:
    """The unsealed self-check and the hidden checks, without what only the book's tests use."""
    unused = AUTHORS_TOOLS - reads(ast.parse(exercise.grading))
    hidden = without(
        exercise.grading, lambda s: isinstance(s, ast.FunctionDef) and s.name in unused
    )
    return f"{exercise.self_check}\n\n\n{hidden}"
