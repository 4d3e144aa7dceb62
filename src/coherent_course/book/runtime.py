"""Fetch Python for the browser, check it against its pins, and serve it with the site."""

import hashlib
import io
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from sphinx.errors import SphinxError

from coherent_course.installation import package_files

NPM = ("npm", "pack", "--ignore-scripts", "--fetch-retries=0", "--fetch-timeout=15000")
PIP = (
    *(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"),
    *("--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32"),
    *("--retries=1", "--timeout=15", "--no-input", "--disable-pip-version-check"),
)
# Many servers do not know .mjs for JavaScript, and browsers then refuse it.
PYODIDE_FILES = {
    "pyodide.mjs": "pyodide.js",
    "pyodide.asm.mjs": "pyodide.asm.js",
    "pyodide.asm.wasm": "pyodide.asm.wasm",
    "pyodide-lock.json": "pyodide-lock.json",
    "python_stdlib.zip": "python_stdlib.zip",
}
OUR_CODE = (
    "coherent_testing/",
    *(f"coherent_course/{part}" for part in ("__init__.py", "cells.py", "pasted/")),
)


@dataclass(frozen=True)
class Pin:
    client: tuple[str, ...]
    release: str
    file: str
    sha256: str


PINS = (
    Pin(
        NPM,
        "pyodide@314.0.8",
        "pyodide-314.0.8.tgz",
        "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    ),
    Pin(
        PIP,
        "numpy==2.6.0",
        "numpy-2.6.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
        "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
    ),
    Pin(
        PIP,
        "z3-solver==5.3.3.0",
        "z3_solver-5.3.3.0-py3-none-pyemscripten_2026_0_wasm32.whl",
        "9381d9516345f53b21a8f4df243c5d608e9625aac658c3fb3975457bad260f60",
    ),
)


class Unavailable(Exception):
    """Why the runtime could not be fetched. The book is built without it."""


class WrongChecksum(SphinxError):
    category = "The audit page's runtime is not the one that was pinned"


def _is_intact(path: Path, pin: Pin) -> bool:
    return path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() == pin.sha256


def fetched(pin: Pin, cache: Path) -> Path:
    kept = cache / pin.file
    if _is_intact(kept, pin):
        return kept
    program = shutil.which(pin.client[0])
    if not program:
        raise Unavailable(f"{pin.client[0]} was not installed")
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        command = [program, *pin.client[1:], pin.release]
        download = Path(folder, pin.file)
        if subprocess.run(command, cwd=folder, capture_output=True).returncode:
            raise Unavailable(f"{pin.release} could not be downloaded")
        if not _is_intact(download, pin):
            raise WrongChecksum(f"{pin.release} did not give {pin.file} with SHA-256 {pin.sha256}.")
        return download.replace(kept)


def _our_code() -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, path in package_files().items():
            if name.startswith(OUR_CODE):
                # With no date, the same code gives the same bytes.
                archive.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _files(cache: Path) -> dict[str, bytes]:
    """What the site serves. A file's name changes with its contents, so none is ever stale."""
    pyodide, *wheels = (fetched(pin, cache) for pin in PINS)
    code = _our_code()
    files = {wheel.name: wheel.read_bytes() for wheel in wheels}
    files[f"coherent-{hashlib.sha256(code).hexdigest()[:12]}.zip"] = code
    with tarfile.open(pyodide) as archive:
        for member in archive:
            name = PYODIDE_FILES.get(member.name.removeprefix("package/"))
            if name and (content := archive.extractfile(member)):
                files[f"{pyodide.stem}/{name}"] = content.read()
    return files


def install(folder: Path, cache: Path) -> str | None:
    """Fill the folder, and list it in runtime.json. If that cannot be done, give the reason."""
    try:
        files, missing = _files(cache), None
    except Unavailable as reason:
        files, missing = {}, str(reason)
    sizes = {name: len(content) for name, content in files.items()}
    files["runtime.json"] = json.dumps({"missing": missing, "files": sizes}).encode()
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return missing
