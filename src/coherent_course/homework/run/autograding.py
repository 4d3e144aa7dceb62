"""Grade notebooks: run each in its own process, and judge its answers in another."""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Self

from coherent_course.authoring.parts import Verdict, share, summary
from coherent_course.checks import NOT_ANSWERED
from coherent_course.homework import HomeworkError
from coherent_course.homework.assignment import Assignment, Task
from coherent_course.homework.limits import (
    SETUP_SECONDS,
    SHOWN_CHARACTERS,
    Limits,
)
from coherent_course.homework.materials import Materials
from coherent_course.homework.results import Answer, Shown
from coherent_course.homework.run.conversations import NOT_RUN, Judge, Run
from coherent_course.homework.run.outputs import show, trouble
from coherent_course.homework.run.submission import Cell, Step, Work, read_work
from coherent_course.homework.run.worker import Lost, Worker

CELL_LIMITS_PER_EXERCISE = 4
OTHER_DATA = "To be marked by hand, since this notebook has other data."
BROKEN_KEY = "To be marked by hand, since the key no longer passes its checks."
NO_MODULE = "To be marked by hand, since it uses a module that the grader lacks."
OTHER_RELEASE = "To be marked by hand, since the error may come from a later release."
OUT_OF_TIME = "To be marked by hand, since the notebook's time was up before it ran."
NO_WHEEL = (
    "The wheel that was handed out is not in the assignment's folder, so the installed release "
    "stands in. An answer that meets an error is left for you to mark. If you have the wheel, put "
    "it back in student/ and grade again."
)


class Grader:
    """Grades one assignment's notebooks, from any number of threads at once."""

    def __init__(self, assignment: Assignment, limits: Limits, materials: Materials) -> None:
        self.assignment, self.limits, self.materials = assignment, limits, materials
        self.cancel = threading.Event()
        self._start = partial(Worker, materials=materials, limits=limits, cancel=self.cancel)
        # One for each thread, since a sandbox dies with the thread that started it.
        self._judges: dict[threading.Thread, Judge] = defaultdict(
            lambda: Judge(limits, self._start)
        )
        self._key_lock = threading.Lock()
        self._key_faults: dict[str, str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel.set()
        for judge in list(self._judges.values()):
            judge.close()

    def verify_key(self) -> list[str]:
        """Warnings for the instructor. It raises if this machine would cost the class marks."""
        return [NO_WHEEL] * self.materials.lacks_wheel + [
            f"The key to {label} no longer passes its checks: {fault}\n"
            "An answer to it that does not earn full marks is left for you to mark."
            for label, fault in self._faults_of_key().items()
        ]

    def grade(self, content: bytes) -> tuple[dict[str, Answer], list[str]]:
        """The answers by label, and notes for the instructor."""
        work = read_work(content, self.assignment)
        with self._ran(work) as run:
            answers, _ = self._judged(work, run)
        above = [run.first[s] for own in work.values() for s in own.steps if s.cell in own.above]
        notes = [f"Above the first exercise, a cell {n}." for n in map(trouble, above) if n]
        notes += [f"{label}: {note}." for label, own in work.items() for note in own.notes]
        lacks_module = any("ModuleNotFoundError" in note for note in notes)
        for task in self.assignment.tasks:
            own, answer = work[task.label], answers[task.label]
            why = self._doubt(task, own, answer, lacks_module)
            if why and own.cells and answer.points not in (None, task.points):
                found = f"The checks gave {answer.points:g} of {task.points}. {answer.verdict}"
                answers[task.label] = replace(answer, points=None, verdict=f"{why}\n{found}")
        return answers, list(dict.fromkeys(notes))

    def _doubt(self, task: Task, own: Work, answer: Answer, lacks_module: bool) -> str:
        """Why a failed check may be no fault of the student's."""
        if own.other_data:
            return OTHER_DATA
        if task.label in self._faults_of_key():
            return BROKEN_KEY
        errors = " ".join([*own.notes, answer.verdict])
        if f"a cell {NOT_RUN}" in errors:
            return OUT_OF_TIME
        if self.materials.lacks_wheel and ("a cell raised" in errors or "Error" in errors):
            return OTHER_RELEASE
        # A failed import also stops the rest of its cell, on which a later exercise may depend.
        is_hit = "ModuleNotFoundError" in errors or (lacks_module and "NameError" in errors)
        return NO_MODULE if is_hit else ""

    def _faults_of_key(self) -> dict[str, str]:
        with self._key_lock:
            if self._key_faults is None:
                self._key_faults = self._grade_key()
            return self._key_faults

    def _grade_key(self) -> dict[str, str]:
        tasks = [task for task in self.assignment.tasks if not task.by_hand]
        work = {task.label: _solved(task, at) for at, task in enumerate(self.assignment.tasks)}
        try:
            with self._ran(work) as run:
                for label, own in work.items():
                    _require_limits(label, [run.first[step].get("stopped") for step in own.steps])
                answers, stops = self._judged(work, run)
        except Lost as lost:
            raise HomeworkError(f"Python does not start under these limits: it {lost}.") from lost
        faults = {}
        for task in tasks:
            _require_limits(task.label, [stops.get(task.label)])
            if answers[task.label].points != task.points:
                faults[task.label] = "; ".join(
                    [*work[task.label].notes, answers[task.label].verdict]
                )
                if "ModuleNotFoundError" in faults[task.label]:
                    raise _key_fails(task.label, faults[task.label], "Install the module")
        return faults

    @contextlib.contextmanager
    def _ran(self, work: dict[str, Work]) -> Iterator[Run]:
        steps = [step for own in work.values() for step in own.steps]
        steps.sort(key=lambda step: (step.position, bool(step.answers)))
        seconds = SETUP_SECONDS + CELL_LIMITS_PER_EXERCISE * self.limits.seconds * len(work)
        with contextlib.closing(Run(steps, self.limits, seconds, self._start)) as run:
            run.finish()
            yield run

    def _judged(self, work: dict[str, Work], run: Run) -> tuple[dict[str, Answer], dict[str, str]]:
        """The answers, and the limits that their checks passed."""
        tasks = self.assignment.tasks
        judged = {step: task for task in tasks for step in work[task.label].steps if step.answers}
        stops: dict[str, str] = {}
        verdicts = self._judges[threading.current_thread()].verdicts(run, judged, stops)
        answers = {}
        for task in tasks:
            own = work[task.label]
            ran = {step.cell: run.first[step] for step in own.steps if step.cell in own.cells}
            troubles = [note for reply in ran.values() if (note := trouble(reply))]
            own.notes += [f"a cell {note}" for note in troubles]
            if task.label in stops:
                own.notes.append(f"the check of the answer {stops[task.label]}")
            attempts = [verdicts[step] for step in own.steps if step.answers]
            shown = [show(cell, ran.get(cell, {})) for cell in own.cells]
            answers[task.label] = _answer(task, attempts, shown, troubles)
        return answers, stops


def _require_limits(label: str, stops: list[str | None]) -> None:
    for reason in filter(None, stops):
        raise _key_fails(label, f"it {reason}.", "Raise --timeout or --memory")


def _key_fails(label: str, fault: str, remedy: str) -> HomeworkError:
    return HomeworkError(
        f"The key's own answer to {label} fails, so nothing was graded: {fault}\n{remedy}."
    )


def _solved(task: Task, position: int) -> Work:
    cell = Cell(True, task.solution_code)
    steps = [Step(position, task.setup), Step(position, cell.source, cell)]
    steps.append(Step(position, answers=tuple(task.answer_names)))
    return Work() if task.by_hand else Work([cell], steps=steps)


def _answer(
    task: Task, attempts: list[list[Verdict]], shown: list[Shown], troubles: list[str]
) -> Answer:
    if task.by_hand:
        return Answer(None, "To be marked by hand.", shown) if shown else Answer(0, "No answer.")
    best = max(reversed(attempts), key=share)
    verdict = summary(best)[:SHOWN_CHARACTERS]
    if troubles:
        verdict = verdict.replace(NOT_ANSWERED, f"A cell {troubles[0]}, so this got no value:")
    return Answer(round(task.points * share(best), 2), verdict, shown)
