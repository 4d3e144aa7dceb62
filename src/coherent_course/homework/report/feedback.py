"""A page of feedback for each student, and the zip of them that a platform hands out."""

import io
import zipfile
from pathlib import Path, PurePosixPath

from coherent_course.homework.assignment import Assignment
from coherent_course.homework.collect.platforms import moodle_reply
from coherent_course.homework.collect.roster import Roster
from coherent_course.homework.report.grades import MISSING, Grade
from coherent_course.homework.spreadsheet import rounded
from coherent_course.homework.storage import replace_bytes, replace_text
from coherent_course.prose import templates

PAGES = templates(Path(__file__).parent)
PAGES.filters["points"] = rounded


def write_feedback(
    folder: Path, assignment: Assignment, grades: list[Grade], roster: Roster | None
) -> None:
    (folder / "feedback").mkdir(exist_ok=True)
    current = {folder / grade.page for grade in grades}
    for renamed in set(folder.glob(f"feedback/*-s{'[0-9a-f]' * 10}.html")) - current:
        renamed.unlink()
    template, packed = PAGES.get_template("feedback.html"), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for grade in grades:
            replace_text(folder / grade.page, template.render(assignment=assignment, grade=grade))
            if grade.status != MISSING:
                archive.write(folder / grade.page, _name_in_zip(grade, roster))
    replace_bytes(folder / "feedback.zip", packed.getvalue())


def _name_in_zip(grade: Grade, roster: Roster | None) -> str:
    """Canvas and Moodle hand each file of a zip to the student whom its name identifies."""
    page = PurePosixPath(grade.page).name
    # The number in a Moodle export may be a group's, and send the page to someone else.
    is_listed = grade.entry and not grade.status
    if roster and roster.kind == "Moodle":
        return moodle_reply(grade.student.name, grade.student.id) if is_listed else page
    if grade.source.platform == "Moodle" and not is_listed:
        return page
    return grade.source.reply or page
