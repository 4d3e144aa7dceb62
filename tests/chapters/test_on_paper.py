"""Every exercise that is not Code can go on an exam paper. docs/teaching.md gives the rules."""

import re
from pathlib import Path

import pytest
from scipy import stats

from coherent_course.authoring.exercises import read_book
from coherent_course.exams.papers import question
from coherent_course.exams.wording import obstacle
from coherent_course.prose import as_html

CHAPTERS = Path(__file__).parents[2] / "chapters"
ON_PAPER = [exercise for exercise in read_book(CHAPTERS) if exercise.kind != "code"]
IN_THE_TABLES = {"norm", "chi2", "f"}


@pytest.mark.parametrize("chapter", sorted(path.stem for path in CHAPTERS.glob("[0-9]*.ipynb")))
def test_a_chapter_has_two_exercises_on_paper_that_vary(chapter):
    assert sum(e.varies for e in ON_PAPER if e.chapter == chapter) >= 2


@pytest.mark.parametrize("exercise", ON_PAPER, ids=lambda e: f"{e.chapter}-{e.label}")
def test_an_exercise_reads_as_a_question_on_paper(exercise):
    assert obstacle(exercise) is None
    asked = question(exercise)
    assert re.findall(r"`[^`]*`", re.sub(r'`"[^`]*"`', "", asked.statement)) == []
    assert not re.search(r"(given|[Tt]he list) (below|[−\d])|\bSet \*\*", asked.statement)
    assert "<code>" not in as_html(re.sub(r"`[^`]*`", "", asked.statement + asked.solution))

    if exercise.checks_itself:  # a density is a formula, but a tail needs a table
        used = set(re.findall(r"stats\.(\w+)\b(?!\.p[dm]f)", exercise.solution_code))
        laws = {name for name in used if hasattr(getattr(stats, name), "cdf")}
        assert laws <= IN_THE_TABLES and "random" not in exercise.solution_code, "make it Code"
