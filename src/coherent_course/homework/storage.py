"""An assignment's folder, and its versioned files."""

import json
from pathlib import Path
from typing import Any

from coherent_course.homework import HomeworkError

FORMAT = 3  # release 0.1 wrote format 1, and 0.2 format 2


def require_new(folder: Path) -> None:
    if folder.exists():
        raise HomeworkError(f"{folder} already exists. Choose another name, or remove it first.")


def make_private(folder: Path) -> None:
    """Make a folder for answers or grades. It usually lies inside a clone of the book."""
    folder.mkdir(parents=True)
    (folder / ".gitignore").write_text("*\n")


def replace_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(content)
    draft.replace(path)


def replace_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    replace_bytes(path, text.encode(encoding, errors="replace"))


def write_json(path: Path, content: dict[str, Any]) -> None:
    replace_text(
        path, json.dumps({"format": FORMAT} | content, indent=1, ensure_ascii=False) + "\n"
    )


def read_json(path: Path) -> dict[str, Any]:
    """As it was stored. Whoever reads it brings an earlier `format` up to date."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        newer = content["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise HomeworkError(f"{path} is damaged: {error}") from error
    if newer:
        raise HomeworkError(f"{path} was written by a later release. Upgrade to open it.")
    return content
