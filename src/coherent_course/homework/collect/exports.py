"""List the files in a folder or zip of submissions. Nothing is extracted, and no link followed."""

import contextlib
import hashlib
import io
import os
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO

from coherent_course.homework import HomeworkError
from coherent_course.homework.text import printable

MAX_NOTEBOOK_MB = 20
MAX_DOCUMENT_MB = 100
MAX_ZIP_MB = 500  # of a zip inside the export, packed or unpacked
MAX_ZIP_FILES = 5000
MAX_ZIP_DEPTH = 3
LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "index.html"}
NOTEBOOKS = (".ipynb", ".ipynb.txt", ".ipynb.json")
CODE = (*NOTEBOOKS, ".py")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
TEXTS = (".txt", ".md", ".tex", ".html")  # a platform's text box arrives as HTML
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".heic", ".tif", ".tiff", *PICTURES, *TEXTS)
GRADESCOPE_LIST = "submission_metadata.yml"


class Unreadable(HomeworkError):
    """The message completes a sentence about the file."""


@dataclass(frozen=True)
class File:
    """A file or an empty folder. Only what may be a notebook has content."""

    parts: tuple[str, ...]
    modified: tuple[int, ...] = ()
    content: bytes | None = None
    problem: str = ""
    is_folder: bool = False
    # Scans are large, so a document is read only when it is needed.
    opener: Callable[[], IO[bytes]] | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return "/".join(self.parts)

    @property
    def visible(self) -> tuple[str, ...]:
        """The path as far as any litter."""
        return tuple(takewhile(lambda part: not is_litter(part), self.parts))

    @property
    def is_handed_in(self) -> bool:
        return self.visible == self.parts and not self.is_folder

    @property
    def is_work(self) -> bool:
        """Whether it may hold answers, as a class list or a data file does not."""
        kinds = (*CODE, *DOCUMENTS, ".zip", ".rar", ".7z")
        return self.is_handed_in and self.parts[-1].lower().endswith(kinds)

    @property
    def is_code(self) -> bool:
        return self.parts[-1].lower().endswith(CODE)

    @property
    def age(self) -> tuple[tuple[int, ...], str]:
        """At equal dates, `hw1 (1)` comes after `hw1`."""
        return self.modified, str(self).rpartition(".")[0]

    @cached_property
    def checksum(self) -> str:
        with contextlib.suppress(Unreadable):
            return hashlib.sha256(self.content or self.document()).hexdigest()
        return ""

    def document(self) -> bytes:
        return _limited(self.opener, MAX_DOCUMENT_MB) if self.opener else b""

    def text(self) -> str:
        return self.document().decode("utf-8-sig", errors="replace")


def is_litter(name: str) -> bool:
    """Whether a system, a platform or Jupyter left it: .DS_Store, .ipynb_checkpoints and so on."""
    return name.startswith(".") or name.lower() in LITTER


def read_export(path: Path) -> list[File]:
    if path.is_dir():
        return list(_walk(path, ()))
    if not path.is_file():
        raise HomeworkError(f"There is no folder or zip named {path}.")
    if path.name.lower().endswith((*CODE, *DOCUMENTS)):
        return _read(File((printable(path.name),)), _opener(path), 0)
    try:
        return list(_unzip(zipfile.ZipFile(path), (), 0))  # left open for its documents
    except zipfile.BadZipFile as error:
        raise HomeworkError(f"{path} is not a folder or a readable zip: {error}.") from error


def _opener(path: Path) -> Callable[[], IO[bytes]]:
    return lambda: path.open("rb")


def _walk(folder: Path, above: tuple[str, ...]) -> Iterator[File]:
    for path in sorted(folder.iterdir()):
        modified = datetime.fromtimestamp(path.lstat().st_mtime).timetuple()[:6]
        file = File((*above, printable(path.name)), modified)
        if is_litter(path.name):
            yield file
        elif path.is_symlink():
            yield replace(file, problem="is a link, which is not followed")
        elif path.is_file():
            yield from _read(file, _opener(path), 0)
        elif path.is_dir() and os.access(path, os.R_OK | os.X_OK):
            yield from list(_walk(path, file.parts)) or [replace(file, is_folder=True)]
        else:
            yield replace(file, problem="cannot be read")


def _unzip(archive: zipfile.ZipFile, above: tuple[str, ...], depth: int) -> Iterator[File]:
    occupied = {
        str(folder) for name in archive.namelist() for folder in PurePosixPath(name).parents
    }
    for member in archive.infolist():
        name = member.filename
        if name.endswith("/") and str(PurePosixPath(name)) in occupied:
            continue
        with contextlib.suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name if member.flag_bits & 0x800 else name.encode("cp437").decode()
        parts = [printable(p) for p in name.replace("\\", "/").split("/") if p.strip(". ")]
        if parts:
            file = File((*above, *parts), member.date_time, is_folder=name.endswith(("/", "\\")))
            skipped = file.is_folder or any(map(is_litter, parts))
            yield from [file] if skipped else _read(file, partial(archive.open, member), depth)


def _limited(opener: Callable[[], IO[bytes]], megabytes: int) -> bytes:
    try:
        with opener() as stream:
            content = stream.read(megabytes * 2**20 + 1)
    except Exception as error:  # each decompressor has errors of its own
        raise Unreadable(f"cannot be read ({printable(str(error))})") from error
    if len(content) > megabytes * 2**20:
        raise Unreadable(f"is larger than {megabytes} MB")
    return content


def _read(file: File, opener: Callable[[], IO[bytes]], depth: int) -> list[File]:
    name = file.parts[-1].lower()
    try:
        if name.endswith(NOTEBOOKS):
            return [replace(file, content=_limited(opener, MAX_NOTEBOOK_MB))]
        if name.endswith(".zip"):
            return _read_inner_zip(file, _limited(opener, MAX_ZIP_MB), depth)
    except Unreadable as problem:
        return [replace(file, problem=str(problem))]
    except Exception as error:  # a damaged zip
        return [replace(file, problem=f"cannot be read ({printable(str(error))})")]
    is_document = name.endswith((*CODE, *DOCUMENTS)) or name == GRADESCOPE_LIST
    return [
        replace(file, problem="is not a notebook (.ipynb)", opener=opener if is_document else None)
    ]


def _read_inner_zip(file: File, content: bytes, depth: int) -> list[File]:
    if depth == MAX_ZIP_DEPTH:
        raise ValueError("too many zips inside one another")
    archive = zipfile.ZipFile(io.BytesIO(content))
    found, size = [], 0
    for inner in _unzip(archive, file.parts, depth + 1):
        found.append(inner)
        size += len(inner.content or b"")
        if len(found) > MAX_ZIP_FILES or size > MAX_ZIP_MB * 2**20:
            raise ValueError(f"it holds more than {MAX_ZIP_FILES} files or {MAX_ZIP_MB} MB")
    return found or [replace(file, problem="is empty")]
