"""The notebook behind each page's download button."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import coherent_testing as ct
from coherent_course.authoring.exercises import read_chapter
from coherent_course.book.downloads import CHECK_COVER, SETUP_COVER
from coherent_course.book.readers import copy_chapters
from coherent_course.explorers.widget import STILL

HERE = Path(__file__).parent
MYST = re.compile(
    r"^ *[`:]{3,}\{|(?<!`)\{[\w:]+\}`|^:\w+:|^\(\S+\)=$|\]\((?!https?:)\S+\.(ipynb|md)", re.M
)


def run_alone(notebook, folder):
    environment = {"MPLBACKEND": "agg", "IPYTHONDIR": str(folder / "ipython"), "PYTHONUTF8": "1"}
    (empty := folder / "empty folder").mkdir()
    command = [sys.executable, HERE / "run_download.py", notebook]
    return subprocess.run(
        command, cwd=empty, env=os.environ | environment, capture_output=True, encoding="utf-8"
    )


def test_it_reads_well_and_keeps_all_but_the_grading(site, notebook_name):
    download = nbformat.read(site / "notebooks" / f"{notebook_name}.ipynb", as_version=4)
    nbformat.validate(download)
    prose = [cell.source for cell in download.cells if cell.cell_type == "markdown"]
    code = {cell.source.strip(): cell for cell in download.cells if cell.cell_type == "code"}
    outputs = [output.get("data", {}) for cell in code.values() for output in cell.outputs]
    captions = [output.get("text/markdown", "") for output in outputs]
    assert [text for text in prose + captions if MYST.search(text)] == []
    assert "def wrong_answer" not in nbformat.writes(download)

    exercises = read_chapter(HERE.parents[2] / "chapters" / f"{notebook_name}.ipynb")
    solutions = [text for text in prose if text.startswith("<details>\n<summary><b>Solution<")]
    for exercise, solution in zip(exercises, solutions, strict=True):
        assert exercise.solution_code in solution
    checks = [cell for source, cell in code.items() if source.startswith(CHECK_COVER)]
    assert len(checks) == sum(exercise.checks_itself for exercise in exercises)
    assert all(cell.metadata.jupyter.source_hidden for cell in checks)
    assert not [cell for cell in checks if "expect_form" in cell.source], "It gives no verdict."


def test_it_says_what_must_be_run_and_keeps_its_figures_numbers(site, notebook_name):
    cells = nbformat.read(site / "notebooks" / f"{notebook_name}.ipynb", as_version=4).cells
    for place, cell in enumerate(cells):
        if cell.source.startswith(CHECK_COVER):
            assert cells[place - 2].source.startswith(SETUP_COVER)
        outputs = cell.get("outputs", [])
        words = " ".join(output.get("data", {}).get("text/markdown", "") for output in outputs)
        assert words.count(STILL) == sum("explorer" in o.get("metadata", {}) for o in outputs)
        if outputs and any(output.get("metadata", {}).get("name") for output in outputs):
            numbers = re.findall(r"\*\*Figure ([\d.]+)\.\*\*", words)
            assert re.findall(r'number="([\d.]+)"', cell.source) == numbers


def test_each_link_among_a_readers_copies_leads_to_its_cell(site, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))  # the copies are signed
    copy_chapters(HERE.parents[2] / "chapters", tmp_path / "copies", site.parent / "executed")
    copies = {path.name: nbformat.read(path, 4).cells for path in (tmp_path / "copies").iterdir()}
    places = {*copies, *(f"{name}#cell-id={c.id}" for name in copies for c in copies[name])}
    prose = [c.source for cells in copies.values() for c in cells if c.cell_type == "markdown"]
    links = set(re.findall(r"\]\((\w+\.(?:ipynb|md)[^)]*)\)", "\n".join(prose)))
    assert "api.ipynb#cell-id=coherent_testing-audit" in links and links - places == set()
    reference = {cell.id: cell.source for cell in copies["api.ipynb"]}
    assert ct.audit.__doc__.splitlines()[0] in reference["coherent_testing-audit"]
    assert [text for text in prose if re.search("autofunction|Audit-form", text)] == []


def test_it_runs_in_an_empty_folder_with_only_the_package(site, notebook_name, tmp_path):
    run = run_alone(site / "notebooks" / f"{notebook_name}.ipynb", tmp_path)
    assert run.returncode == 0, run.stderr[-2000:]
    assert "Correct." not in run.stdout, "A self-check passes before the reader has answered."


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import sphinx", "sphinx does not come with"),
        ("import socket; socket.getaddrinfo('127.0.0.1', None)", "must not use the network"),
    ],
)
def test_the_trial_notices_what_a_reader_would_lack(code, message, tmp_path):
    path = tmp_path / "needy.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), path)
    run = run_alone(path, tmp_path)
    assert run.returncode != 0 and message in run.stderr
