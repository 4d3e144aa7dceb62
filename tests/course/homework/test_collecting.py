"""Exports graded one after another: nobody's work is lost, or given to someone else."""

import re
import shutil

import pytest
from classroom import RIGHT, filled, grades, hand_in, read_rows, run

from coherent_course.homework import collecting
from coherent_course.homework.spreadsheet import write_csv

ONE_POINT = {"ex-count-answer": "x = 15"}
GRADESCOPE = """\
submission_11:
  :submitters:
  - :name: Ann Lee
    :sid: '00123'
    :email: ann@example.edu
  - :name: Bo Li
    :sid:
    :email: bo@example.edu
  :created_at: 2026-10-05 12:00:00.861687000 Z
submission_12:
  :submitters:
  - :name: Bo Li
    :email: bo2@example.edu
  :created_at: 2026-09-20 12:00:00.000000000 -07:00
"""


@pytest.fixture
def grade(folder, tmp_path):
    def grade_files(files, *options):
        shutil.rmtree(tmp_path / "in", ignore_errors=True)
        return run("grade", folder, hand_in(tmp_path / "in", files), "--no-sandbox", *options)

    return grade_files


def column(folder, name):
    return [row[name] for row in read_rows(folder / "grades.csv")]


def mark_first_row(folder, mark):
    rows = read_rows(folder / "marks.csv")
    next(row for row in rows if row["exercise"] == "ex-proof")["mark"] = mark
    write_csv(folder / "marks.csv", [list(rows[0]), *(list(row.values()) for row in rows)])
    assert run("grade", folder) == 0


def test_two_mailed_files_of_one_name_are_not_one_student(folder, grade, capsys):
    assert grade({"homework.ipynb": filled(folder)}) == 0
    second = {"homework.ipynb": filled(folder, ONE_POINT)}
    assert grade(second) == 1
    assert "--student NAME" in capsys.readouterr().err
    assert grade(second, "--student", "Bo Li") == 0
    assert grade({"homework.ipynb": filled(folder)}, "--student", "Ann Lee") == 0
    assert (column(folder, "student"), column(folder, "total")) == (
        ["Ann Lee", "Bo Li"],
        ["6", "1"],
    )


def test_a_class_downloaded_again_may_have_changed_notebooks(folder, grade):
    files = {"ann/a.ipynb": filled(folder), "bo/a.ipynb": filled(folder, ONE_POINT)}
    assert grade(files) == 0
    assert grade(files | {"bo/a.ipynb": filled(folder)}) == 0
    assert column(folder, "total") == ["6", "6"]


def test_neither_an_older_export_nor_an_untouched_handout_replaces_work(folder, grade):
    assert grade({"leeann_LATE_102_900_hw1.ipynb": filled(folder)}) == 0
    mark_first_row(folder, "4")
    for name, sources in [("102_80", ONE_POINT), ("LATE_102_1000", {})]:
        assert grade({f"leeann_{name}_hw1.ipynb": filled(folder, sources)}) == 0
        assert (column(folder, "total"), column(folder, "late")) == (["10"], ["yes"])
    assert "holds no work" in grades(folder)["leeann"]["notes"]


def test_a_file_by_mail_outlasts_the_export_that_it_corrects(folder, grade):
    export = {"Ann Lee_7_assignsubmission_file/a.ipynb": filled(folder, ONE_POINT)}
    assert grade(export) == 0
    assert grade({"a.ipynb": filled(folder)}, "--student", "ann lee") == 0
    assert grade(export) == 0
    assert (column(folder, "id"), column(folder, "total")) == (["7"], ["6"])


def test_marks_given_anonymously_carry_over_to_the_names(folder, grade):
    assert grade({"anon_Zx9Qa_71_a.ipynb": filled(folder)}) == 0
    mark_first_row(folder, "4")
    assert grade({"leeann_102_71_a.ipynb": filled(folder)}) == 0
    assert (column(folder, "student"), column(folder, "total")) == (["leeann"], ["10"])


def test_a_proof_in_a_file_of_its_own_reaches_the_marker(folder, grade):
    unproved = filled(folder, ONE_POINT)
    assert grade({"ann/a.ipynb": unproved, "ann/p.pdf": "%PDF ann", "bo/IMG_1.JPG": "bo's"}) == 0
    assert (column(folder, "total"), column(folder, "unmarked")) == (["1", "0"], ["1", "4"])
    links = set(re.findall(r'href="(.+?)"', (folder / "marking.html").read_text("utf-8")))
    assert sorted((folder / link).read_text() for link in links) == ["%PDF ann", "bo's"]

    mark_first_row(folder, "4")
    assert grade({"ann/a.ipynb": unproved}) == 0
    assert column(folder, "total") == ["5", "0"]
    assert grade({"ann.pdf": "%PDF ann gives up"}) == 1
    assert grade({"ann.pdf": "%PDF ann gives up"}, "--student", "ann") == 0
    assert (column(folder, "total"), column(folder, "unmarked")) == (["1", "0"], ["1", "4"])


def test_each_of_a_gradescope_group_gets_its_grade(folder, grade):
    files = {
        "assignment_9_export/submission_metadata.yml": GRADESCOPE,
        "assignment_9_export/submission_11/hw1.ipynb": filled(folder),
        "assignment_9_export/submission_12/hw1.ipynb": filled(folder, ONE_POINT),
    }
    assert grade(files, "--due", "2026-10-01") == 0
    mark_first_row(folder, "3")
    assert grade(files) == 0
    rows = read_rows(folder / "grades.csv")
    assert sorted((r["student"], r["id"], r["total"], bool(r["late"])) for r in rows) == [
        ("Ann Lee", "00123", "9", True),
        ("Bo Li", "", "1", False),
        ("Bo Li", "", "9", True),
    ]


def test_an_interruption_keeps_what_was_graded(folder, grade, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(collecting, "_progress", interrupt)
    files = {f"{name}.ipynb": filled(folder) for name in ["ann", "bo", "cy"]}
    assert grade(files, "--jobs", 1) == 1
    assert "Stopped after 1 of 3" in capsys.readouterr().out
    assert column(folder, "total") == ["6"]


def test_feedback_sets_mathematics_and_nothing_else(folder, grade):
    written = (
        r"$\frac{a}{b} \le 1$ and $\text{<script>x</script>}$, $\href{javascript:x}{y}$, $\frac{$"
        "\n\n<img src=x onerror=y> ![z](https://example.org/z.png) costs $5 and then $6."
        "\n\n$k \\log 2 \\in \\mathbb R$"
    )
    assert grade({"ann.ipynb": filled(folder, RIGHT | {"ex-proof-written": written})}) == 0
    page = (folder / grades(folder)["ann"]["feedback"]).read_text("utf-8")
    assert "costs $5 and then $6." in page
    assert "ℝ" in page and ">log</mo>" in page
    assert "<mfrac>" in page and "≤" in page and r"\frac{" in page and "&lt;img src=x" in page
    assert not any(markup in page for markup in ["<script", "<img", "href=", "<a "])
