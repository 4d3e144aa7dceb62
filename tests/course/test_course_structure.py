"""The course's folders depend one way, and no two of its modules share a name."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import coherent_course

COURSE = Path(coherent_course.__file__).parent
# Within a package, a module may import its own folder, and anything in an earlier line.
LAYERS = {
    "coherent_course": [
        "aside cells checksums data installation matching proofs prose",
        "figures forms pasted",
        "checks explorers",
        "digests",
        "authoring",
        "homework slides",
        "book exams",
        "cli",
    ],
    "coherent_course.homework": [
        "limits results storage text",
        "assignment spreadsheet",
        "materials",
        "collect run",
        "assign gradebook",
        "identity",
        "collecting report",
        "grading",
    ],
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", LAYERS)
def test_folders_depend_one_way(package):
    height = {name: at for at, line in enumerate(LAYERS[package]) for name in line.split()}
    folder = COURSE.parent.joinpath(*package.split("."))
    upward = []
    for path in set(folder.rglob("*.py")) - {folder / "__init__.py"}:
        own = path.relative_to(folder).parts[0].removesuffix(".py")
        assert own in height, f"Give {own} its place in LAYERS."
        for name in imported(path):
            other = name.removeprefix(f"{package}.").partition(".")[0]
            if other != own and height.get(other, -1) >= height[own]:
                upward.append(f"{path.relative_to(folder)} imports {name}")
    assert upward == []


def test_no_two_modules_share_a_name():
    names = Counter(path.stem for path in COURSE.rglob("[!_]*.py"))
    assert [name for name, count in names.items() if count > 1] == []
