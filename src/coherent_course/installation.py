"""Where the two packages are installed, and which files they consist of."""

from pathlib import Path

PACKAGES = Path(__file__).parents[1]
NAMES = ("coherent_testing", "coherent_course")


def is_in_a_package(name: str) -> bool:
    parts = name.split("/")
    return parts[0] in NAMES and not any(p == "__pycache__" or p.startswith(".") for p in parts)


def package_files() -> dict[str, Path]:
    """Each file by its name in a wheel, such as coherent_course/checks.py."""
    paths = sorted(path for name in NAMES for path in (PACKAGES / name).rglob("*"))
    named = {path.relative_to(PACKAGES).as_posix(): path for path in paths if path.is_file()}
    return {name: path for name, path in named.items() if is_in_a_package(name)}
