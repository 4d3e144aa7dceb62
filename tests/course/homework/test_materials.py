"""Work runs with the package that was handed out, whatever is installed now."""

import base64
import pickle
import shutil
import threading
import zipfile
from dataclasses import fields

import pytest
from classroom import EXERCISES, RIGHT, filled, grades, hand_in, has_sandbox, run, write_chapter

from coherent_course.homework.assignment import Task
from coherent_course.homework.limits import Limits
from coherent_course.homework.materials import Materials
from coherent_course.homework.run.worker import Worker

SANDBOX = [] if has_sandbox() else ["--no-sandbox"]
# What an earlier release had, and the installed one lacks.
RETIRED = """
class Level:
    value = 0.05

def pairs(groups):
    return groups * (groups - 1) // 2
"""
OLD_CALL = "from coherent_testing.retired import pairs\nx = pairs(groups)"


def wheel_of(folder):
    """As in format 2, which has only the copy that was handed out."""
    shutil.rmtree(folder / "materials", ignore_errors=True)
    (wheel,) = folder.glob("student/*.whl")
    return wheel


def as_if_handed_out_earlier(folder):
    """The key and a hidden check need the retired module, and the check pickles its class."""
    with zipfile.ZipFile(wheel_of(folder), "a") as wheel:
        wheel.writestr("coherent_testing/retired.py", RETIRED)
    stored = (folder / "assignment.json").read_text()
    for now, then in [
        ("x = 15  # solved", OLD_CALL.replace("\n", "\\n")),
        ("rejects(0.987654)", "rejects(Level())"),
        ("import hidden_check", "import hidden_check\\nfrom coherent_testing.retired import Level"),
        ("return p < level  # solved", "return getattr(p, 'value', p) < level"),
    ]:
        assert now in stored
        stored = stored.replace(now, then)
    (folder / "assignment.json").write_text(stored)


def points(folder, name):
    return [grades(folder)[name][label] for label in EXERCISES if label != "ex-proof"]


def test_old_calls_and_old_checks_earn_the_same_marks(folder, tmp_path, capsys):
    as_if_handed_out_earlier(folder)
    rejects = "def rejects(p):\n    return getattr(p, 'value', p) {} level"
    right = RIGHT | {"ex-count-answer": OLD_CALL, "ex-reject-answer": rejects.format("<")}
    wrong = RIGHT | {"ex-count-answer": OLD_CALL + " + 1", "ex-reject-answer": rejects.format("<=")}
    files = {"ann.ipynb": filled(folder, right), "bo.ipynb": filled(folder, wrong)}
    assert run("grade", folder, hand_in(tmp_path / "in", files), *SANDBOX) == 0
    assert (points(folder, "ann"), points(folder, "bo")) == (["2", "3", "1"], ["2", "0", "0"])
    assert "no longer passes" not in capsys.readouterr().out


@pytest.mark.skipif(not has_sandbox(), reason="bubblewrap does not run here")
def test_a_student_cannot_change_the_package_that_the_examiner_runs(folder, tmp_path):
    as_if_handed_out_earlier(folder)
    meddling = "import coherent_course.checks as c\nopen(c.__file__, 'a').close()\nx = 15"
    files = {"ann.ipynb": filled(folder, {"ex-count-answer": meddling})}
    assert run("grade", folder, hand_in(tmp_path / "in", files)) == 0
    assert "ex-count: a cell raised OSError" in grades(folder)["ann"]["notes"]


def test_without_the_wheel_an_error_costs_no_marks(folder, tmp_path, capsys):
    wheel_of(folder).unlink()
    old_call = "import coherent_testing as ct\nx = ct.retired_function()"
    sources = RIGHT | {"ex-count-answer": old_call, "ex-share-answer": "x = 1"}
    export = hand_in(tmp_path / "in", {"ann.ipynb": filled(folder, sources)})
    assert run("grade", folder, export, *SANDBOX) == 0
    assert points(folder, "ann") == ["0", "3", ""]
    assert "the installed release stands in" in capsys.readouterr().out


def test_a_second_or_damaged_wheel_stops_the_run(folder, tmp_path, capsys):
    export, wheel = hand_in(tmp_path / "in", {"ann.ipynb": filled(folder)}), wheel_of(folder)
    shutil.copy(wheel, wheel.with_name("coherent_testing-9-py3-none-any.whl"))
    assert run("grade", folder, export, *SANDBOX) == 1
    wheel.with_name("coherent_testing-9-py3-none-any.whl").unlink()
    wheel.write_bytes(wheel.read_bytes()[:1000])
    assert run("grade", folder, export, *SANDBOX) == 1
    errors = capsys.readouterr().err
    assert "Leave only the one" in errors and "is damaged" in errors


def test_what_happens_to_the_students_folder_changes_nothing(folder, tmp_path, capsys):
    export = hand_in(tmp_path / "in", {"ann.ipynb": filled(folder)})
    next(folder.glob("student/*.whl")).write_text("replaced on a shared drive")
    assert run("grade", folder, export, *SANDBOX) == 0
    assert points(folder, "ann") == ["2", "3", "1"] and "stands in" not in capsys.readouterr().out


def own_exercise(folder, reads):
    share = EXERCISES["ex-share"]
    setup = share["setup"].replace("1500", f"int(open({reads}).read())")
    chapter = write_chapter(folder, {"q1": share | {"setup": setup}})
    return hand_in(chapter, {"data/voters.txt": "1500", "answers.txt": "private"})


@pytest.mark.parametrize("sandbox", [SANDBOX, ["--no-sandbox"]], ids=["sandbox", "waived"])
def test_a_data_file_is_handed_out_and_graded_with(tmp_path, capsys, sandbox):
    own, folder = own_exercise(tmp_path / "mine", "'data/voters.txt'"), tmp_path / "hw1"
    assert run("assign", folder, "q1", "--chapters", own, "--seed", 1) == 0
    assert "data/voters.txt" in capsys.readouterr().out
    assert [path.name for path in folder.glob("student/**/*.txt")] == ["voters.txt"]
    shutil.rmtree(own)
    right = "x = votes / int(open('data/voters.txt').read())"
    rigged = "x = votes\nopen('data/voters.txt', 'w').write('1')"
    files = {
        f"{n}.ipynb": filled(folder, {"q1-answer": s}) for n, s in [("a", rigged), ("b", right)]
    }
    assert run("grade", folder, hand_in(tmp_path / "in", files), "--jobs", 1, *sandbox) == 0
    assert [row["q1"] for row in grades(folder).values()] == ["0", "2"]


@pytest.mark.parametrize("reads", ["'data/' + 'voters.txt'", "'../mine/data/voters.txt'"])
def test_a_data_file_that_students_would_lack_is_refused(tmp_path, capsys, reads):
    own = own_exercise(tmp_path / "mine", reads)
    assert run("assign", tmp_path / "hw1", "q1", "--chapters", own) == 1
    assert "by its whole path" in capsys.readouterr().err and not (tmp_path / "hw1").exists()


def test_the_programs_hold_the_conversation_of_release_0_2():
    """Today's grader talks to the programs in old wheels, so none of this may change."""
    kernel, examiner = (
        Worker(program, Materials(), Limits(sandboxed=False), threading.Event())
        for program in ("kernel", "examiner")
    )
    task = {
        "label": "ex-f",
        "title": "",
        "points": 1,
        "cells": {"setup": "from coherent_course.checks import expect", "answer": "f = ..."},
        "checks": "@self_check\ndef check(f):\n    expect(f(-2), 2, 'No.')\ncheck.verify()",
        "solution_code": "f = abs",
        "solution": "",
        "expected": [],
        "also_at_check": False,
    }
    assert list(task) == [field.name for field in fields(Task)]
    try:
        ran = kernel.ask({"do": "run", "source": "f = abs; print(1); [][0]", "seconds": 60}, 60)
        taken = kernel.ask({"do": "answers", "names": ["f"], "seconds": 60}, 60)
        call = examiner.ask({"task": task, "answers": taken["answers"], "hidden": True}, 60)
        judged = examiner.ask(kernel.ask(call | {"seconds": 60}, 60), 60)
    finally:
        kernel.close()
        examiner.close()
    error = {"error": "IndexError", "builtin": "IndexError", "why": "list index out of range"}
    assert ran == {"text": "1\n", "images": []} | error
    assert pickle.loads(base64.b64decode(call["arguments"])) == ((-2,), {})
    assert judged == {"verdicts": [{"names": ["f"], "passed": True, "message": "Correct."}]}
