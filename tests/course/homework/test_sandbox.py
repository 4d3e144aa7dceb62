"""Starting the sandbox, and what is said when it does not start."""

import json
import os
import shutil
from dataclasses import replace

import pytest
from classroom import assign, filled, has_sandbox, with_cell

from coherent_course.homework import HomeworkError
from coherent_course.homework.assignment import Assignment
from coherent_course.homework.limits import Limits
from coherent_course.homework.materials import Materials
from coherent_course.homework.run import worker
from coherent_course.homework.run.autograding import Grader
from coherent_course.homework.run.sandbox import require_sandbox

WITHOUT_SIZE = """
case " $* " in
    *" --size "*) echo "bwrap: Unknown option --size" >&2; exit 1;;
    " --help ") {real} --help | grep -v -e --size;;
    *) exec {real} "$@";;
esac"""
HOARD = "with open('/tmp/a', 'wb') as a, open('/tmp/b', 'wb') as b, open('/tmp/c', 'wb') as c:\n"
HOARD += "    for file in [a, b, c] * 90: file.write(bytes(2**20))"


def stand_in_for_bubblewrap(script, folder, monkeypatch):
    (folder / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


@pytest.mark.skipif(not has_sandbox(), reason="bubblewrap does not run here")
def test_where_bubblewrap_cannot_cap_folders_their_files_count_as_memory(tmp_path, monkeypatch):
    stand_in_for_bubblewrap(WITHOUT_SIZE.format(real=shutil.which("bwrap")), tmp_path, monkeypatch)
    require_sandbox([])
    folder = assign(tmp_path)
    notebook = with_cell(filled(folder), "ex-share-answer", HOARD)
    with Grader(Assignment.load(folder), Limits(megabytes=250), Materials()) as grader:
        answers, notes = grader.grade(json.dumps(notebook).encode())
    assert notes == ["ex-share: a cell passed the memory limit of 250 MB."]
    assert answers["ex-share"].points == 2


def test_the_error_gives_the_remedies_before_the_waiver(tmp_path, monkeypatch):
    refusal = "bwrap: setting up uid map: Permission denied"
    stand_in_for_bubblewrap(f"echo '{refusal}' >&2; exit 1", tmp_path, monkeypatch)
    with pytest.raises(HomeworkError, match=f"(?s){refusal}.*Ubuntu 24.04.*WSL.*--no-sandbox"):
        require_sandbox([])


def test_limits_that_stop_the_key_stop_the_grading(tmp_path):
    assignment = Assignment.load(assign(tmp_path))
    slow = replace(assignment.tasks[0], solution_code="while True: pass")
    limits = Limits(seconds=1, sandboxed=has_sandbox())
    grader = Grader(replace(assignment, tasks=[slow]), limits, Materials())
    with grader, pytest.raises(HomeworkError, match="Raise --timeout"):
        grader.verify_key()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import a_dependency", r"No module named 'a_dependency'.*pip install .*\[grading\]"),
        ("raise OSError('a bad build')", "does not start.*OSError: a bad build"),
    ],
)
def test_a_process_that_cannot_start_says_why(folder, tmp_path, monkeypatch, source, message):
    (tmp_path / "cloudpickle.py").write_text(source)
    variables = worker.environment(tmp_path)
    variables["PYTHONPATH"] += os.pathsep + str(tmp_path)
    monkeypatch.setattr(worker, "environment", lambda *_: variables)
    grader = Grader(Assignment.load(folder), Limits(sandboxed=False), Materials())
    with grader, pytest.raises(HomeworkError, match=message):
        grader.verify_key()
