"""Put the automatic results, the marks by hand and the roster together in grades.csv."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from coherent_course.cells import as_text
from coherent_course.homework.assignment import ADJUSTMENTS, Assignment, Task
from coherent_course.homework.collect.roster import Entry
from coherent_course.homework.collect.students import Source, Student
from coherent_course.homework.gradebook import Gradebook, Record
from coherent_course.homework.identity import entries_of
from coherent_course.homework.report.decisions import Key, Mark
from coherent_course.homework.report.marks import Line
from coherent_course.homework.results import UNREAD, Answer
from coherent_course.homework.spreadsheet import rounded, write_csv
from coherent_course.homework.text import split_words

MISSING, STRANGER, TWICE = "missing", "not on the roster", "listed twice"


@dataclass(frozen=True)
class Grade:
    """A row of grades.csv."""

    record: Record
    entry: Entry | None
    status: str
    late: str
    answers: dict[str, Answer]
    marks: dict[str, Mark]  # by label, with the penalty and the bonus
    copying: str = ""

    @property
    def student(self) -> Student:
        own = self.record.student
        return replace(self.entry.student, ref=own.ref) if self.entry else own

    @property
    def source(self) -> Source:
        return self.record.source

    @property
    def notes(self) -> list[str]:
        return self.notes_to_student + [self.copying] * bool(self.copying)

    @property
    def notes_to_student(self) -> list[str]:
        """Whether to raise a suspicion of copying is for the instructor to decide."""
        return self.record.notes + self.record.history

    @property
    def adjustment(self) -> float:
        return sum(self.marks[label].points or 0 for label in ADJUSTMENTS)

    @property
    def total(self) -> float:
        return max(0, sum(a.points or 0 for a in self.answers.values()) + self.adjustment)

    @property
    def unmarked(self) -> int:
        disputed = sum(bool(self.marks[label].conflict) for label in ADJUSTMENTS)
        return disputed + sum(answer.points is None for answer in self.answers.values())

    @property
    def is_final(self) -> bool:
        """Whether it may go to the platform. With no notebook, a 0 is the instructor's to give."""
        marked = any(mark.points is not None for mark in self.marks.values())
        return not self.unmarked and self.status != TWICE and (marked or bool(self.record.file))

    @property
    def page(self) -> str:
        name = "-".join(split_words(str(self.student)))[:50]
        return f"feedback/{name or 'student'}-{self.student.ref}.html"


def combine(book: Gradebook, assignment: Assignment, marks: dict[Key, Mark]) -> list[Grade]:
    entries = entries_of(book)
    rows = Counter(entries.values())
    standing = []
    for ref, record in book.records.items():
        entry = entries.get(ref)
        status = (
            STRANGER if book.roster and not entry else TWICE if entry and rows[entry] > 1 else ""
        )
        standing.append((record, entry, status))
    for entry in book.roster.entries if book.roster else []:
        if entry not in rows:
            standing.append((Record(entry.student, ["Nothing was handed in."]), entry, MISSING))

    grades = []
    for record, entry, status in standing:
        own = {label: marks.get((record.student.ref, label), Mark()) for label in ADJUSTMENTS}
        own |= {task.label: _mark(record, task, book, marks) for task in assignment.tasks}
        answers = {task.label: _answer(record, task, own[task.label]) for task in assignment.tasks}
        grades.append(Grade(record, entry, status, _late(record, entry, book.due), answers, own))
    return sorted(grades, key=lambda grade: str(grade.student).casefold())


def lines_to_mark(book: Gradebook, assignment: Assignment) -> dict[Key, Line]:
    grades, lines = combine(book, assignment, {}), []
    for task in assignment.tasks:
        for grade in grades:
            awaits = grade.answers[task.label].points is None
            answered = "yes" if awaits or grade.answers[task.label].cells else "no"
            version = grade.record.version(task.label, task.by_hand)
            line = Line(grade.student, grade.entry, task.label, needs_row=task.by_hand or awaits)
            lines.append(replace(line, answered=answered, out_of=f"{task.points}", version=version))
    for label in ADJUSTMENTS:
        lines += [
            Line(g.student, g.entry, label, label == "penalty" and bool(g.late)) for g in grades
        ]
    return {(line.student.ref, line.label): line for line in lines}


def _mark(record: Record, task: Task, book: Gradebook, marks: dict[Key, Mark]) -> Mark:
    """A group's answer is marked once, on any member's row."""
    own = marks.get((record.student.ref, task.label), Mark())
    if own.points is None and not own.conflict and record.source.group:
        for ref, other in book.records.items():
            mark = marks.get((ref, task.label), Mark())
            if record.is_joint_with(other) and (mark.points is not None or mark.conflict):
                return replace(mark, comment=own.comment or mark.comment)
    return own


def _answer(record: Record, task: Task, mark: Mark) -> Answer:
    answer = record.answers.get(task.label, Answer(0, "No answer."))
    if mark.points is not None:
        return Answer(mark.points, "Marked by hand.", answer.cells)
    if mark.conflict:
        return Answer(None, "To be marked by hand.", answer.cells)
    if task.by_hand and mark.changed:
        return Answer(None, "Changed since it was marked, and to be marked again.", answer.cells)
    if task.by_hand and record.attachments:
        return Answer(None, "To be marked by hand.", answer.cells)
    return UNREAD if record.attachments and not (record.has_work or answer.points) else answer


def _late(record: Record, entry: Entry | None, due: str) -> str:
    if due and record.source.submitted:
        # Work handed in during the last minute is on time.
        over = datetime.fromisoformat(record.source.submitted[:16]) - datetime.fromisoformat(due)
        hours, minutes = divmod(int(over.total_seconds()) // 60, 60)
        parts = [(hours // 24, "d"), (hours % 24, "h"), (minutes, "min")]
        return " ".join(f"{count} {unit}" for count, unit in parts if count and hours >= 0)
    if entry and (moodle := re.search(r"- (\d[^-]*) late", entry.cells.get("status", ""))):
        return moodle[1]
    return "yes" if record.source.late else ""


def write_grades(folder: Path, assignment: Assignment, grades: list[Grade]) -> None:
    header = ["student", "id", "total", "out of", "unmarked"]
    header += [task.label for task in assignment.tasks]
    header += ["notes", "file", "feedback", "ref", "adjustment", "status", "late", "submitted"]
    write_csv(folder / "grades.csv", [header, *(_row(grade, assignment) for grade in grades)])


def _row(grade: Grade, assignment: Assignment) -> list[object]:
    points = [None if a.points is None else rounded(a.points) for a in grade.answers.values()]
    return [
        *map(as_text, [grade.student.name, grade.student.id]),
        *[rounded(grade.total), assignment.points, grade.unmarked, *points],
        *map(as_text, [" ".join(grade.notes), grade.record.file, grade.page, grade.student.ref]),
        *[rounded(grade.adjustment), grade.status, grade.late, grade.source.submitted],
    ]
