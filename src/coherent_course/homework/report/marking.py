"""A page to mark from: one answer at a time beside its guide. It holds no student's name."""

import base64
import contextlib
import hashlib
import json
import re
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from markupsafe import Markup

from coherent_course.homework.assignment import Assignment, Task
from coherent_course.homework.collect.exports import NOTEBOOKS, PICTURES
from coherent_course.homework.gradebook import Attachment
from coherent_course.homework.limits import IMAGE_TYPES
from coherent_course.homework.report.decisions import Key, Mark
from coherent_course.homework.report.feedback import PAGES
from coherent_course.homework.report.grades import Grade
from coherent_course.homework.results import Shown
from coherent_course.homework.storage import FORMAT, replace_text

FILE = "marking.html"
MOST_CHARACTERS = 100_000  # of a text file
EMBEDDED = re.compile(f"^data:({'|'.join(IMAGE_TYPES)});")


def write_marking_page(
    folder: Path, assignment: Assignment, grades: list[Grade], marks: dict[Key, Mark]
) -> None:
    # A ref is a digest, so this order says nothing of the names.
    grades = sorted(grades, key=lambda grade: grade.student.ref)
    piles = [(task, pile) for task in assignment.tasks if (pile := _pile(task, grades, marks))]
    shown = {grade.student.ref: grade.record for _, pile in piles for grade in pile}
    files = {
        ref: [(file.path, _shown(folder, file)) for file in record.attachments]
        for ref, record in shown.items()
    }
    data = {
        "format": FORMAT,
        "assignment": assignment.name,
        "merged": [
            id for mark in marks.values() for id in (*mark.seen, *(d.id for d in mark.earlier))
        ],
        "exercises": [
            {
                "label": task.label,
                "points": task.points,
                "heading": task.cells["statement"].partition("\n")[0].lstrip("# "),
                "answers": [_state(task, grade, marks) for grade in pile],
            }
            for task, pile in piles
        ],
    }
    script = Path(__file__).with_suffix(".js").read_text("utf-8")
    page = PAGES.get_template("marking.html").render(
        assignment=assignment,
        piles=piles,
        files=files,
        data=data,
        script=Markup(script),
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    replace_text(folder / FILE, page)


def _pile(task: Task, grades: list[Grade], marks: dict[Key, Mark]) -> list[Grade]:
    """The answers that need a mark or have one. One member stands for a group."""
    decided = [grade for grade in grades if marks[grade.student.ref, task.label].seen]
    pile = {grade.student.ref: grade for grade in decided}
    for grade in grades:
        if grade.answers[task.label].points is None and not any(
            grade.record.is_joint_with(other.record) for other in pile.values()
        ):
            pile[grade.student.ref] = grade
    return [pile[ref] for ref in sorted(pile)]


def _state(task: Task, grade: Grade, marks: dict[Key, Mark]) -> dict[str, Any]:
    mark = marks[grade.student.ref, task.label]
    return {
        "ref": grade.student.ref,
        "label": task.label,
        "version": grade.record.version(task.label, task.by_hand),
        "mark": mark.typed,
        "comment": mark.comment,
        "replaces": mark.seen,
        "changed": mark.changed,
        "conflict": [{"mark": d.mark, "comment": d.comment, "text": str(d)} for d in mark.conflict],
        "earlier": [{"mark": d.mark, "comment": d.comment, "text": str(d)} for d in mark.earlier],
    }


def _shown(folder: Path, file: Attachment) -> list[Shown]:
    """A picture, or the words of a web page, a notebook or a text file. Others are only linked."""
    if file.path.endswith(PICTURES):
        return [Shown(False, "", images=[file.path])]
    if not file.path.endswith(".txt") or not (folder / file.path).is_file():
        return []
    text, images = (folder / file.path).read_text("utf-8-sig", errors="replace"), []
    if file.name.lower().endswith(".html"):
        page = BeautifulSoup(text, "html.parser")
        for block in page(["p", "div", "br", "tr", "li", "h1", "h2", "h3"]):
            block.insert_after("\n")
        text = re.sub(r"\n\s*\n", "\n\n", (page.body or page).get_text())
        images = [str(image["src"]) for image in page("img", src=EMBEDDED)]
    elif file.name.lower().endswith(NOTEBOOKS):
        with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
            text = "\n\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return [Shown(True, text.strip()[:MOST_CHARACTERS], images=images)]
