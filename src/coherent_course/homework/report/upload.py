"""The grades, in the form that the roster's platform imports."""

import re
from dataclasses import dataclass
from pathlib import Path

from coherent_course.cells import as_text
from coherent_course.homework import HomeworkError
from coherent_course.homework.assignment import Assignment
from coherent_course.homework.collect.roster import KINDS, Roster
from coherent_course.homework.report.grades import Grade
from coherent_course.homework.spreadsheet import number, rounded, write_csv
from coherent_course.homework.text import plain, run_together

FILE = "upload.csv"
# The columns that go back beside the grade. Others stay out, so that they overwrite nothing.
KEPT = {
    "Canvas": ("student", "lastname", "firstname", "id", "section"),
    "Moodle": ("identifier", "full name", "maximum grade", "last modified (grade)"),
    "Moodle gradebook": ("email address",),
    "Blackboard": ("last name", "first name", "username"),
}
TITLED = {
    "Canvas": r"(?P<title>.+) \(\d+\)",
    "Moodle": r"(?P<title>grade)",
    "Moodle gradebook": r"(([^:]+: )?(?P<title>.+)) \(Real\)",  # a manual item has no prefix
    "Blackboard": r"(?P<title>.+?) *(\[Total Pts: (?P<points>[\d.,]*).*\])? *\|\d+",
}


@dataclass(frozen=True)
class Column:
    header: str
    points: float | None = None
    is_new: bool = False


def grade_column(roster: Roster, name: str, chosen: str) -> Column:
    """The platform's column for this assignment, or a new one. No other is taken on a guess."""
    pattern = re.compile(TITLED[roster.kind], re.IGNORECASE)
    titled = [m for header in roster.columns if (m := pattern.fullmatch(header))]
    wanted = run_together(chosen or name)
    found = [m for m in titled if wanted in map(run_together, [m[0], m[1], m["title"]])]
    if roster.kind == "Moodle":
        found = titled
    if len(found) != 1:
        if chosen:
            titles = "; ".join(match[0] for match in titled) or "none"
            raise HomeworkError(f"--column {chosen} must name one of the roster's: {titles}.")
        return Column(name, is_new=True)
    header = found[0][0]
    stated = [found[0].groupdict().get("points") or ""]
    for cells in roster.records:
        stated += [cells.get("maximum grade", "")]
        if roster.kind == "Canvas" and not cells["id"]:  # its row of points possible
            stated += [cells[plain(header)]]
    points = [number(text) for text in stated if re.fullmatch(r"\d+([.,]\d+)?", text)]
    return Column(header, points[0] if points else None)


def write_upload(
    folder: Path,
    assignment: Assignment,
    roster: Roster,
    chosen: str,
    told: float | None,
    grades: list[Grade],
) -> list[str]:
    """Write the finished grades, and return what the instructor should know about them.

    `told` is the column's maximum, for a roster that does not state it.
    """
    column = grade_column(roster, assignment.name, chosen)
    # Moodle makes a new item out of 100, whatever we upload to it.
    if (
        column.points is None
        and not told
        and (roster.kind == "Moodle gradebook" or not column.is_new)
    ):
        (folder / FILE).unlink(missing_ok=True)
        return [
            f"There is no {FILE} yet, since the roster does not say what {column.header} is out "
            f"of. Run: coherent-course grade {folder} --out-of POINTS",
            *["(A new item has 100. Or choose another with --column TITLE.)"] * column.is_new,
        ]
    out_of = column.points or told or assignment.points
    kept = [header for header in roster.columns if plain(header) in KEPT[roster.kind]]
    rows: list[list[object]] = [[*kept, column.header]]
    if roster.kind == "Canvas" and column.is_new:
        rows.append(["Points Possible", *[""] * (len(kept) - 1), out_of])
    ready = [(grade, grade.entry) for grade in grades if grade.entry and grade.is_final]
    said = [f"Wrote {folder / FILE}, with {len(ready)} of {len(roster.entries)} students."]
    for grade, entry in ready:
        points = grade.total * out_of / assignment.points
        if points > out_of and roster.kind == "Moodle":
            said.append(f"Moodle skips a grade above {out_of:g}, so {grade.student} gets that.")
            points = out_of
        cells = dict(entry.cells)
        if roster.kind == grade.source.platform == "Blackboard":
            # Put back the zeros that a spreadsheet took from the front of a username.
            key = KINDS["Blackboard"][1]
            whole = re.search(rf"(?<=_)0*{re.escape(cells[key])}$", grade.source.key)
            cells[key] = whole[0] if whole else cells[key]
        own = [cells[plain(header)] for header in kept]
        rows.append([*(text if text == "-" else as_text(text) for text in own), rounded(points)])
    write_csv(folder / FILE, rows, encoding="utf-8")
    if len(ready) < len(roster.entries):
        said.append("It leaves out those with no notebook or with answers still to mark.")
    if out_of != assignment.points:
        said.append(f"Its grades are scaled from {assignment.points} points to {out_of:g}.")
    if roster.kind == "Moodle":
        said.append("Upload it before feedback.zip, or Moodle will skip the grades.")
    if column.is_new:
        said.append(f"Its column, {column.header}, is new. Choose another with --column TITLE.")
    return said
