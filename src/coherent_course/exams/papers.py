"""Write each version of an exam as two pages to print: the paper and its key."""

from dataclasses import dataclass
from pathlib import Path

from coherent_course.authoring.exercises import Exercise
from coherent_course.authoring.parts import split
from coherent_course.authoring.plain import plain_markdown
from coherent_course.authoring.sealing import expectations
from coherent_course.exams.tables import tables
from coherent_course.exams.wording import in_words, letters_of, obstacle, question_of, reworded
from coherent_course.homework import HomeworkError
from coherent_course.homework.storage import make_private, require_new
from coherent_course.prose import templates

KEY_DIGITS = 4  # one more than is asked for, so that a marker can judge the rounding


@dataclass(frozen=True)
class Question:
    """Prose is plain Markdown."""

    exercise: Exercise
    statement: str
    blanks: list[str]
    # For the key alone: each part's letters and value, each likely mistake, and the solution.
    parts: list[tuple[str, str]]
    mistakes: list[tuple[str, str, str]]
    solution: str


def question(exercise: Exercise) -> Question:
    solved = exercise.run(exercise.solution_code)
    letters = letters_of(exercise)
    if len(letters) == 1:
        letters = dict.fromkeys(letters, "")
    letter_of = {repr(solved[name]): letter for name, letter in letters.items()}
    checks = split(f"{exercise.self_check}\n{exercise.grading}") if exercise.checks_itself else []
    parts = [
        (
            " ".join(letters[name] for name in part.names),
            "; ".join(in_words(solved[name], KEY_DIGITS) for name in part.names),
        )
        for part in checks
    ]
    mistakes = [
        (letter_of.get(repr(seen.answer), ""), in_words(wrong, KEY_DIGITS), advice)
        for seen in expectations(exercise)
        for wrong, advice in (seen.mistakes or {}).items()
    ]
    return Question(
        exercise,
        plain_markdown(question_of(exercise)),
        list(letters.values()),
        sorted(parts),
        sorted(mistakes),
        reworded(exercise.worked_solution(), exercise),
    )


def versions_of(exercise: Exercise, count: int, seed: int) -> list[Exercise]:
    """As far as its data allow, no version has an answer of the book's or of another version."""
    versions: list[Exercise] = []
    for index in range(count):
        versions.append(exercise.with_seed(seed * count + index, unlike=versions))
    return versions


def shared_answers(exercise: Exercise, versions: list[Exercise]) -> list[str]:
    """The letters of the answers that one version shares with another, or with the book."""
    shared = {
        name
        for index, version in enumerate(versions)
        for other in [exercise, *versions[:index]]
        for name in version.parts_passed_by(other)
    }
    return [letter for name, letter in letters_of(exercise).items() if name in shared]


def write_exam(folder: Path, exercises: list[Exercise], count: int, seed: int) -> list[str]:
    """Write a new folder of papers and keys, and return what the examiner should know of them."""
    require_new(folder)
    for exercise in exercises:
        if reason := obstacle(exercise):
            raise HomeworkError(
                f"{exercise.label} cannot be done on paper: {reason}. "
                "`coherent-course list` shows which exercises can."
            )
    drawn = {exercise: versions_of(exercise, count, seed) for exercise in exercises}
    papers = [[question(e) for e in version] for version in zip(*drawn.values(), strict=True)]

    pages = templates(Path(__file__).parent)
    pages.globals |= {"name": folder.name, "count": count, "seed": seed, "tables": tables()}
    make_private(folder)
    for version, questions in enumerate(papers, start=1):
        for kind in ("paper", "key"):
            page = pages.get_template("exam.html").render(
                version=version, questions=questions, is_key=kind == "key"
            )
            (folder / f"{kind}-{version}.html").write_text(page, encoding="utf-8")

    notes = []
    if fixed := [exercise.label for exercise in exercises if not exercise.varies]:
        notes.append(f"The same in every version, and in the book: {', '.join(fixed)}.")
    for exercise, versions in drawn.items():
        if exercise.varies and (letters := shared_answers(exercise, versions)):
            notes.append(
                f"Too few possible values for every version to have its own answer: "
                f"{exercise.label} {' '.join(letters)}."
            )
    return notes
