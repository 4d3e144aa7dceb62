"""From an export to records: choose each student's notebook, grade it, and keep what came too."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from coherent_course.homework import HomeworkError
from coherent_course.homework.assignment import Assignment
from coherent_course.homework.collect.exports import TEXTS, File, Unreadable, read_export
from coherent_course.homework.collect.layouts import sort_by_student
from coherent_course.homework.collect.students import HandIn, Source
from coherent_course.homework.gradebook import Attachment, Gradebook, Record
from coherent_course.homework.identity import (
    continue_rows,
    on_roster,
    student_called,
    unlisted_teams,
)
from coherent_course.homework.limits import Limits
from coherent_course.homework.materials import handed_out
from coherent_course.homework.results import UNREAD
from coherent_course.homework.run.autograding import Grader
from coherent_course.homework.run.submission import Unusable, has_work
from coherent_course.homework.storage import replace_bytes
from coherent_course.homework.text import printable

Waiting = list[tuple[HandIn, list[Record]]]


def collect(
    export: Path, assignment: Assignment, book: Gradebook, students: Sequence[str]
) -> Waiting:
    """The submissions to grade, each with the rows that it replaces. No code is run."""
    files = read_export(export)
    if students:
        own = sorted((file for file in files if file.is_handed_in), key=lambda file: file.age)
        members = dict.fromkeys(student_called(name, book) for name in students)
        source = Source(certain=True, group=" and ".join(students) if len(members) > 1 else "")
        hand_ins = [HandIn(member, own, source) for member in members]
    else:
        holds_work = cache(lambda file: _holds_work(file, assignment))
        hand_ins, ignored = sort_by_student(files, assignment.name, holds_work, book.roster)
        litter = {file.parts[len(file.visible)] for file in files if file.visible != file.parts}
        if names := sorted({*litter, *map(str, ignored)}):
            print(f"Ignored as nobody's work: {', '.join(names[:10])}{', ...' * (len(names) > 10)}")
        if book.roster:
            if names := unlisted_teams(hand_ins, book.roster):
                print(
                    f"If these are groups, give --groups FILE for all members: {', '.join(names)}."
                )
            hand_ins = on_roster(hand_ins, book.roster)
    if not any(hand_in.files for hand_in in hand_ins):
        raise HomeworkError(f"{export} holds no submission.")

    found = continue_rows(hand_ins, book)
    if absent := len(book.records) - sum(len(rows) for _, rows in found):
        print(f"Kept from an earlier run, with no file in this one: {absent} of the rows.")
    waiting = []
    for hand_in, rows in found:
        if rows and not students and _is_older(hand_in, rows[0]):
            print(f"{hand_in.student}: the later {rows[0].file} was graded before, and stands.")
        else:
            waiting.append((hand_in, rows))
    return waiting


def _is_older(hand_in: HandIn, record: Record) -> bool:
    """By the platform's order, or else because the notebook has been replaced once already."""
    new, old = hand_in.source, record.source
    if new.platform == old.platform and 0 < new.order != old.order:
        return record.has_work and new.order < old.order
    notebooks = {file.checksum for file in hand_in.files if file.content}
    return bool(notebooks) and notebooks <= set(record.replaced)


def _holds_work(file: File, assignment: Assignment) -> bool:
    try:
        return has_work(file.content or b"", assignment)
    except Unusable:
        return False


def grade_all(
    waiting: Waiting, folder: Path, assignment: Assignment, limits: Limits, jobs: int
) -> Iterator[tuple[Record, list[Record]]]:
    """Each new record as soon as it is ready, with the rows that it replaces."""
    print(f"Grading {len(waiting)} submission{'s' * (len(waiting) != 1)}.")
    by_hand = {task.label: task.by_hand for task in assignment.tasks}
    # A group's notebook is run once, so that its members cannot get different marks.
    together: dict[tuple[File, ...], Waiting] = {}
    for hand_in, rows in waiting:
        together.setdefault(tuple(hand_in.files), []).append((hand_in, rows))
    count = 0
    # Threads will do, since the work is in other processes.
    with (
        handed_out(folder) as materials,
        ThreadPoolExecutor(jobs) as pool,
        Grader(assignment, limits, materials) as grader,
    ):
        key = pool.submit(grader.verify_key)
        running = {pool.submit(_grade, own[0][0], grader): own for own in together.values()}
        try:
            for warning in key.result():
                print(warning)
            for finished in as_completed(running):
                for hand_in, rows in running[finished]:
                    record = _with_documents(finished.result(), hand_in, folder)
                    for earlier in reversed(rows):
                        record = record.after(earlier, by_hand)
                    yield record, rows
                    count += 1
                    print(f"[{count}/{len(waiting)}] {_progress(record, assignment)}")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _progress(record: Record, assignment: Assignment) -> str:
    points = sum(answer.points or 0 for answer in record.answers.values())
    line = f"{record.student}: {points:g} so far of {assignment.points}."
    return " ".join([line, *record.notes, *record.history])


def _grade(hand_in: HandIn, grader: Grader) -> Record:
    """Grade the latest of the notebooks that holds any work, and account for the other files."""
    student, usable = hand_in.student, []
    notes = [] if hand_in.files else ["No file was handed in."]
    for file in (file for file in hand_in.files if not file.opener):
        try:
            if file.content is None:
                raise Unusable(file.problem)
            usable.append((has_work(file.content, grader.assignment), file))
        except Unusable as problem:
            notes.append(f"{file} {problem}.")
    unread = {task.label: UNREAD for task in grader.assignment.tasks if hand_in.files}
    if not usable:
        return Record(student, notes, answers=unread)

    _, file = sorted(usable, key=lambda pair: pair[0])[-1]
    if others := [str(other) for _, other in usable if other is not file]:
        notes.append(f"{len(usable)} notebooks were handed in. Not graded: {', '.join(others)}.")
    try:
        answers, found = grader.grade(file.content or b"")
    except Exception as error:  # whatever one notebook does, the others get graded
        notes.append(f"{file} could not be run: {printable(repr(error)[:300])}")
        return Record(student, notes, answers=unread)
    return Record(student, notes + found, str(file), file.checksum, answers)


def _with_documents(record: Record, hand_in: HandIn, folder: Path) -> Record:
    """Copy what may hold a proof, and any code that was not run, to where a marker can open it."""
    notes, attachments = list(record.notes), []
    for file in (file for file in hand_in.files if file.opener or file.content):
        if record.file and file.is_code:
            notes += [f"{file} {file.problem}."] * bool(file.problem)
            continue
        try:
            content = file.content or file.document()
        except Unreadable as problem:
            notes.append(f"{file} {problem}.")
            continue
        suffix = PurePosixPath(file.parts[-1]).suffix.lower()
        # As .txt, a student's HTML runs no script.
        suffix = ".txt" if suffix in TEXTS or file.is_code else suffix
        path = f"attachments/{file.checksum[:16]}{suffix}"
        (folder / path).parent.mkdir(exist_ok=True)
        replace_bytes(folder / path, content)
        attachments.append(Attachment(file.parts[-1], path))
        notes += [f"{file} is not a notebook, and was kept for the marker."] * (not file.content)
    return replace(
        record, student=hand_in.student, notes=notes, source=hand_in.source, attachments=attachments
    )
