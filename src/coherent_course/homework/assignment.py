"""An assignment as it is stored: all that grading needs, frozen when it was handed out."""

import ast
import symtable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from coherent_course.homework import HomeworkError
from coherent_course.homework.storage import read_json, write_json

FILE = "assignment.json"
MATERIALS = "materials"  # a private copy of what students get beside the notebook
ADJUSTMENTS = {"penalty": -1, "bonus": 1}  # marked like exercises, and added with these signs
PROSE_ROLES = {"statement", "written"}
STUDENT_ROLES = {"answer", "written"}


@dataclass(frozen=True)
class Task:
    """One exercise of an assignment. Prose is plain Markdown."""

    label: str
    title: str
    points: float
    # What the student gets, in order, by role: statement, setup, answer, check and written.
    cells: dict[str, str]
    # What the student never gets.
    checks: str
    solution_code: str
    solution: str
    # What the checks expected when it was handed out, sealed, for each call of `expect` in turn.
    expected: list[str | None] = field(default_factory=list)
    # Whether it was handed out under the first release's rule for cells, which then counts too.
    also_at_check: bool = False

    @property
    def by_hand(self) -> bool:
        return not self.checks

    @property
    def setup(self) -> str:
        return self.cells.get("setup", "")

    @property
    def answer_names(self) -> list[str]:
        table = symtable.symtable(self.cells.get("answer", ""), "blanks", "exec")
        return [symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned()]

    def cell_id(self, role: str) -> str:
        return f"{self.label}-{role}"


@dataclass(frozen=True)
class Assignment:
    name: str
    seed: int | None
    tasks: list[Task]

    @property
    def points(self) -> float:
        return round(sum(task.points for task in self.tasks), 2)

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "Assignment":
        if not (folder / FILE).is_file():
            raise HomeworkError(
                f"{folder} is not an assignment: it has no {FILE}. "
                "Give the folder that `coherent-course assign` made."
            )
        stored = read_json(folder / FILE)
        if stored["format"] < 2:
            for task in stored["tasks"]:
                task["expected"] = _sealed_values(task["cells"].get("check", ""))
                task["also_at_check"] = True
        return cls(stored["name"], stored["seed"], [Task(**task) for task in stored["tasks"]])


def _sealed_values(check: str) -> list[str | None]:
    """In format 1, only the handout's check kept what was expected, unless that was guessable."""
    values: list[str | None] = []
    for node in ast.walk(ast.parse(check)):  # the calls stand side by side, so they come in order
        match node:
            case ast.Call(ast.Name("expect"), [_, ast.Call(_, [ast.Constant(str(token))]), *_]):
                values.append(token)
            case ast.Call(ast.Name("expect_form")):
                values.append(None)
    return values
