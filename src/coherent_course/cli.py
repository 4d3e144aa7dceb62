"""The coherent-course command. Each subcommand loads only what it needs, to start quickly."""

import argparse
import contextlib
import io
import math
import os
import secrets
import sys
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from coherent_course.homework import INSTALL, HomeworkError
from coherent_course.homework.limits import JOBS, Limits

if TYPE_CHECKING:
    from coherent_course.authoring.exercises import Exercise
    from coherent_course.homework.assignment import Task


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    os.environ["MPLBACKEND"] = "agg"  # a solution that draws must not open a window
    # If jsonschema finds this, it spends seconds on a grammar that notebooks have no use for.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that cannot be shown must not end a run, and a log must show progress at once.
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    try:
        options.run(options)
    except ModuleNotFoundError as error:
        return _fail(f"This needs the grading extra, and {error.name} is missing. {INSTALL}")
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (HomeworkError, OSError) as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _fail("Interrupted.")
    return 0


def _fail(message: str) -> int:
    print(f"coherent-course: {message}", file=sys.stderr)
    return 1


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.strip().isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least}, not {text!r}")
        return int(text)

    return whole_number


def _points(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < (points := float(text.replace(",", "."))) < math.inf:
            return points
    raise argparse.ArgumentTypeError(f"must be a number above 0, not {text!r}")


def _deadline(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text if len(text) > 10 else f"{text} 23:59")
    except ValueError:
        raise argparse.ArgumentTypeError(f'must be like "2026-10-01 23:59", not {text!r}') from None
    return time.astimezone().replace(tzinfo=None)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="coherent-course",
        description="Set the book's exercises as homework or an exam, and grade the homework.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    listing = commands.add_parser("list", help="show every exercise")
    listing.set_defaults(run=_list)

    assign = commands.add_parser("assign", help="write a student notebook and its key")
    assign.set_defaults(run=_assign)
    assign.add_argument("folder", type=Path, metavar="NAME", help="the new assignment's folder")
    assign.add_argument("labels", nargs="+", metavar="LABEL", help="as `list` shows them")
    assign.add_argument("--seed", type=_at_least(0), metavar="N", help="draw fresh data")

    exam = commands.add_parser("exam", help="write papers to print, and their keys")
    exam.set_defaults(run=_exam)
    exam.add_argument("folder", type=Path, metavar="NAME", help="the new exam's folder and title")
    exam.add_argument("labels", nargs="+", metavar="LABEL", help="as `list` shows them")
    exam.add_argument(
        "--versions", type=_at_least(1), default=1, metavar="N", help="each with its own data (1)"
    )
    exam.add_argument(
        "--seed", type=_at_least(0), metavar="N", help="to make the same papers again (random)"
    )

    for command in (listing, assign, exam):
        command.add_argument(
            "--chapters",
            type=Path,
            action="append",
            metavar="PATH",
            help="a folder of notebooks, or one notebook (./chapters); may be repeated",
        )

    grade = commands.add_parser("grade", help="write grades.csv and a feedback page a student")
    grade.set_defaults(run=_grade)
    grade.add_argument("folder", type=Path, metavar="NAME", help="the assignment's folder")
    grade.add_argument(
        "submissions",
        type=Path,
        nargs="?",
        metavar="SUBMISSIONS",
        help="a folder or zip; leave it out to add only marks by hand",
    )
    grade.add_argument(
        "--roster", type=Path, metavar="FILE", help="the class list or gradebook (remembered)"
    )
    grade.add_argument(
        "--column", metavar="TITLE", help="this assignment's column in the roster (remembered)"
    )
    grade.add_argument(
        "--out-of",
        type=_points,
        metavar="POINTS",
        help="that column's maximum, if the roster lacks it (remembered)",
    )
    grade.add_argument(
        "--marks",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="merge what markers saved from marking.html, or their copies of marks.csv",
    )
    grade.add_argument(
        "--due", type=_deadline, metavar="TIME", help='as "2026-10-01 23:59" (remembered)'
    )
    grade.add_argument(
        "--groups", type=Path, metavar="FILE", help="who is in which group (remembered)"
    )
    grade.add_argument(
        "--student",
        action="append",
        default=[],
        metavar="NAME",
        help="the submissions are all this student's; repeat it for joint work",
    )
    for flag, unit, default, meaning in [
        ("--timeout", "SECONDS", Limits.seconds, "time limit for one cell"),
        ("--memory", "MB", Limits.megabytes, "memory limit for one submission"),
        ("--jobs", "N", JOBS, "submissions to run at once"),
    ]:
        least = 200 if unit == "MB" else 1  # Python and SciPy alone need about that
        text = f"{meaning} ({default})"
        grade.add_argument(flag, type=_at_least(least), default=default, metavar=unit, help=text)
    grade.add_argument(
        "--no-sandbox", action="store_true", help="run student code with your files and network"
    )
    return parser


def _book(paths: list[Path] | None) -> "list[Exercise]":
    return [e for path in paths for e in _exercises(path)] if paths else _exercises(None)


def _exercises(chapters: Path | None) -> "list[Exercise]":
    from coherent_course.authoring.exercises import read_book

    beside_the_source = Path(__file__).parents[2] / "chapters"
    for folder in [chapters] if chapters else [Path("chapters"), beside_the_source]:
        try:
            if exercises := read_book(folder):
                return exercises
        except ValueError as error:
            raise HomeworkError(f"{folder}: {error}") from error
    raise HomeworkError(
        f"There are no exercises in {chapters or 'chapters'}. "
        "Run this in a clone of the book, or give its chapters folder with --chapters."
    )


def _list(options: argparse.Namespace) -> None:
    from coherent_course.exams.wording import obstacle

    book = _book(options.chapters)
    width = max(len(exercise.label) for exercise in book)
    row = f"{{:{width}}}  {{:11}}  {{:10}}  {{:>6}}  {{:7}}  {{:6}}  {{:5}}  {{}}".format
    print(row("label", "kind", "difficulty", "points", "marked", "seeded", "paper", "title"))
    for index, e in enumerate(book):
        if index == 0 or e.chapter != book[index - 1].chapter:
            print(f"\n{e.chapter}")
        marked, seeded = "auto" if e.checks_itself else "by hand", "yes" if e.varies else "no"
        paper = "no" if obstacle(e) else "yes"
        print(row(e.label, e.kind, e.difficulty, e.points, marked, seeded, paper, e.title))


def _assign(options: argparse.Namespace) -> None:
    from coherent_course.homework.assign.assigning import assign, choose, handout

    folder = options.folder
    exercises = choose(_book(options.chapters), options.labels)
    assignment = assign(folder, exercises, options.seed)
    beside = dict.fromkeys(["the package", *(name for e in exercises for name in e.data_files)])
    print(f"Hand out {handout(folder)} ({assignment.points} points).")
    print(f"Hand out what lies beside it too: {', '.join(beside)}.")
    print(f"Keep the rest of {folder} private. The answers are in {folder / 'key.ipynb'}.")
    print("The book's solutions are public. Pasted in, they earn full marks, even with a seed.")
    print("Grading notes an answer that is the solution word for word.")
    if options.seed is not None:
        _say_what_the_seed_changed(exercises, assignment.tasks)
    elif any(exercise.varies for exercise in exercises):
        print("With --seed N, numerical exercises get fresh data.")


def _say_what_the_seed_changed(exercises: "list[Exercise]", tasks: "list[Task]") -> None:
    fresh, same = [], []
    for exercise, task in zip(exercises, tasks, strict=True):
        drawn = replace(exercise, setup=task.setup)
        if drawn == exercise:
            same += [exercise.label] * exercise.checks_itself
        elif parts := drawn.parts_passed_by(exercise):
            same.append(f"{exercise.label} ({', '.join(parts)})")
        else:
            fresh.append(exercise.label)
    if fresh:
        print(f"The book's printed numbers no longer fit: {', '.join(fresh)}.")
    if same:
        print(f"The book's answers still fit: {', '.join(same)}.")


def _exam(options: argparse.Namespace) -> None:
    from coherent_course.exams.papers import write_exam
    from coherent_course.homework.assign.assigning import choose

    folder = options.folder
    exercises = choose(_book(options.chapters), options.labels)
    # Anyone who could guess the seed could make the key.
    seed = secrets.randbelow(10**9) if options.seed is None else options.seed
    notes = write_exam(folder, exercises, options.versions, seed)
    points = sum(exercise.points for exercise in exercises)
    print(f"Open each {folder / 'paper-*.html'} in a browser, and print it ({points:g} points).")
    print(f"Keep the keys, {folder / 'key-*.html'}, private.", *notes, sep="\n")


def _grade(options: argparse.Namespace) -> None:
    from coherent_course.homework.grading import Course, grade

    limits = Limits(options.timeout, options.memory, sandboxed=not options.no_sandbox)
    course = Course(
        options.roster,
        options.column,
        options.due,
        tuple(options.student),
        options.groups,
        options.out_of,
        tuple(options.marks),
    )
    grade(options.folder, options.submissions, course, limits, options.jobs)
