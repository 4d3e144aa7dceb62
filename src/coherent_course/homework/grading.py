"""Bring an assignment's folder up to date with new submissions, a roster and marks by hand."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from coherent_course.homework import HomeworkError
from coherent_course.homework.assignment import Assignment
from coherent_course.homework.collect.roster import read_groups, read_roster
from coherent_course.homework.collecting import collect, grade_all
from coherent_course.homework.gradebook import Gradebook
from coherent_course.homework.limits import Limits
from coherent_course.homework.report.copying import copying_notes
from coherent_course.homework.report.decisions import Key, Mark
from coherent_course.homework.report.feedback import write_feedback
from coherent_course.homework.report.grades import (
    MISSING,
    STRANGER,
    TWICE,
    Grade,
    combine,
    lines_to_mark,
    write_grades,
)
from coherent_course.homework.report.marking import write_marking_page
from coherent_course.homework.report.marks import settle_marks
from coherent_course.homework.report.upload import FILE as UPLOAD
from coherent_course.homework.report.upload import grade_column, write_upload
from coherent_course.homework.run.sandbox import require_sandbox
from coherent_course.homework.text import printable

STATUS_LINES = {
    MISSING: "Handed in nothing",
    STRANGER: "Not on the roster (grade their files with --student, --groups or a newer roster)",
    TWICE: "In two rows, so not uploaded (grade the file that counts with --student NAME)",
}


@dataclass(frozen=True)
class Course:
    """What the instructor says about the class. All but the students and marks is remembered."""

    roster: Path | None = None
    column: str | None = None
    due: datetime | None = None
    students: tuple[str, ...] = ()  # whose all the files are
    groups: Path | None = None
    out_of: float | None = None  # the column's maximum on the platform
    marks: tuple[Path, ...] = ()  # files from markers


def grade(
    folder: Path, submissions: Path | None, course: Course, limits: Limits, jobs: int
) -> None:
    """Add the submissions, if any, to the gradebook, and write every report afresh."""
    assignment = Assignment.load(folder)
    book = Gradebook.load(folder)
    _remember(course, book, assignment)
    # This finds a typo before a long run, and ties each mark to the answer that it was given for.
    marks = settle_marks(folder, assignment, lines_to_mark(book, assignment), course.marks)
    _drop_nobodys_rows(book, marks)
    if not submissions:
        if course.students:
            raise HomeworkError("--student needs that student's file or folder.")
        if not book.records and not book.roster:
            raise HomeworkError(
                "Nothing has been graded yet. Give the folder or zip of submissions."
            )
        _publish(folder, assignment, book)
        return

    if folder.resolve().is_relative_to(submissions.resolve()):
        raise HomeworkError(
            f"{submissions} holds the assignment. Put submissions in their own folder."
        )
    waiting = collect(submissions, assignment, book, course.students)
    if limits.sandboxed:
        require_sandbox([folder, submissions, Path.cwd()])
    done = 0
    try:
        for record, replaced in grade_all(waiting, folder, assignment, limits, jobs):
            book.records[record.student.ref] = record
            for other in replaced[1:]:
                del book.records[other.student.ref]
            done += 1
    except BaseException:
        if done:
            print(f"Stopped after {done} of {len(waiting)}, which are kept. Run it again for all.")
            _publish(folder, assignment, book)
        raise
    _publish(folder, assignment, book)


def _remember(course: Course, book: Gradebook, assignment: Assignment) -> None:
    if course.roster:
        earlier, book.roster = book.roster, read_roster(course.roster)
        if not earlier or earlier.kind != book.roster.kind:
            book.column, book.out_of = "", None
        book.roster = replace(book.roster, groups=earlier.groups if earlier else {})
    if course.groups:
        if not book.roster:
            raise HomeworkError("--groups needs a --roster.")
        book.roster = replace(book.roster, groups=read_groups(course.groups, book.roster))
    if course.due:
        book.due = course.due.isoformat(" ", "minutes")
    if course.column not in (None, book.column):
        book.column, book.out_of = course.column or "", None
    book.out_of = course.out_of or book.out_of
    if book.roster and book.roster.kind:
        column = grade_column(book.roster, assignment.name, book.column)  # refuses a wrong one
        if course.out_of and column.points and column.points != course.out_of:
            raise HomeworkError(
                f"The roster has {column.header} out of {column.points:g}. Drop --out-of."
            )
    elif course.column or course.out_of:
        raise HomeworkError(
            "--column and --out-of need a --roster from Canvas, Moodle or Blackboard."
        )


def _drop_nobodys_rows(book: Gradebook, marks: dict[Key, Mark]) -> None:
    marked = {ref for (ref, _), mark in marks.items() if mark.seen}
    for ref, record in list(book.records.items()):
        if record.is_nobodys and ref not in marked:
            print(f"Removed the row for {', '.join(record.unkept)}, which is nobody's work.")
            del book.records[ref]


def _publish(folder: Path, assignment: Assignment, book: Gradebook) -> None:
    book.save(folder)
    # The instructor may have gone on marking.
    marks = settle_marks(folder, assignment, lines_to_mark(book, assignment), ())
    copying = copying_notes(book.records.values(), assignment.tasks)
    grades = [
        replace(grade, copying=copying.get(grade.student.ref, ""))
        for grade in combine(book, assignment, marks)
    ]
    write_marking_page(folder, assignment, grades, marks)
    write_grades(folder, assignment, grades)
    write_feedback(folder, assignment, grades, book.roster)

    print(f"Wrote {folder / 'grades.csv'}, and a page for each row in {folder / 'feedback'}.")
    print(f"The pages of those who handed in are also in {folder / 'feedback.zip'}.")
    if book.roster and book.roster.kind:
        said = write_upload(folder, assignment, book.roster, book.column, book.out_of, grades)
        print(" ".join(said))
    elif book.roster:
        (folder / UPLOAD).unlink(missing_ok=True)
        print(f"The roster is no export of Canvas, Moodle or Blackboard, so there is no {UPLOAD}.")
    _say_what_is_left(folder, grades, marks)


def _say_what_is_left(folder: Path, grades: list[Grade], marks: dict[Key, Mark]) -> None:
    lists = {
        text: [str(grade.student) for grade in grades if grade.status == status]
        for status, text in STATUS_LINES.items()
    }
    lists["No usable notebook, so left for you to mark (see the notes)"] = [
        str(g.student) for g in grades if not (g.record.file or g.status or g.is_final)
    ]
    lists["Word for word as the book or a classmate (see the notes)"] = [
        str(grade.student) for grade in grades if grade.copying
    ]
    lists["Late"] = [str(grade.student) for grade in grades if grade.late]
    lists["Changed since it was marked"] = [
        f"{label} of {grade.student}"
        for grade in grades
        for label, mark in grade.marks.items()
        if mark.changed
    ]
    lists["Marks that conflict, and count as unmarked until you give one"] = [
        printable(f"{label} of {grade.student}, {mark}")
        for grade in grades
        for label, mark in grade.marks.items()
        if mark.conflict
    ]
    strays = {ref for (ref, _), mark in marks.items() if mark.is_given}
    strays -= {grade.student.ref for grade in grades}
    lists["These refs have marks but no submission, so no grade"] = sorted(strays)
    for text, names in lists.items():
        if names:
            print(f"{text}: {'; '.join(names)}.")
    if noted := sum(bool(grade.notes) for grade in grades):
        print(f"Rows with notes to read: {noted} of {len(grades)}.")
    if unmarked := sum(grade.unmarked for grade in grades):
        print(
            f"Answers to mark by hand: {unmarked}. Open {folder / 'marking.html'} in a browser, "
            f"save your marks, then run: coherent-course grade {folder} --marks FILE"
        )
