"""What a class was given beside the notebook, and so what its work must run with.

Students who have no clone get the installed packages as a wheel, which holds no chapter. Their
process and the examiner both come from that wheel, programs and all. So a value never crosses
between two releases, and neither an upgrade of the package nor one of its checks can change a mark.
"""

import base64
import compileall
import contextlib
import hashlib
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from coherent_course.homework import HomeworkError
from coherent_course.homework.assignment import MATERIALS
from coherent_course.installation import PACKAGES, is_in_a_package, package_files

DISTRIBUTION = "coherent_testing"
WHEEL = "Wheel-Version: 1.0\nGenerator: coherent-course\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
WHEELS = f"{DISTRIBUTION}-*.whl"


@dataclass(frozen=True)
class Materials:
    packages: Path = PACKAGES  # the folder of coherent_testing and coherent_course
    data: tuple[Path, ...] = ()  # the files and folders that lay beside the notebook
    lacks_wheel: bool = False  # so the installed release stands in


def wheel_name() -> str:
    return f"{DISTRIBUTION}-{metadata.version(DISTRIBUTION)}-py3-none-any.whl"


def _installed_files() -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in package_files().items()}


def write_wheel(folder: Path) -> None:
    """Pack what is installed, which needs neither a network nor a build tool."""
    installed = metadata.distribution(DISTRIBUTION)
    about = f"{DISTRIBUTION}-{installed.version}.dist-info"
    files = _installed_files()
    for name in ("METADATA", "licenses/LICENSE"):
        if text := installed.read_text(name):
            files[f"{about}/{name}"] = text.encode()
    files[f"{about}/WHEEL"] = WHEEL.encode()
    rows = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{about}/RECORD"] = "".join([*rows, f"{about}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(folder / wheel_name(), "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


@contextlib.contextmanager
def handed_out(folder: Path) -> Iterator[Materials]:
    """The materials of the assignment in this folder, unpacked for as long as they are needed."""
    # Format 2 has only the copy that was handed out.
    wheels = sorted(folder.glob(f"{MATERIALS}/{WHEELS}")) or sorted(
        folder.glob(f"student/{WHEELS}")
    )
    data = tuple(path for path in folder.glob(f"{MATERIALS}/*") if path not in wheels)
    if len(wheels) > 1:
        raise HomeworkError(
            f"{wheels[0].parent} has {' and '.join(wheel.name for wheel in wheels)}. "
            "Leave only the one that the notebook's first cell names."
        )
    if not wheels:
        yield Materials(data=data, lacks_wheel=True)
        return
    try:
        with zipfile.ZipFile(wheels[0]) as wheel, tempfile.TemporaryDirectory() as unpacked:
            files = {name: wheel.read(name) for name in filter(is_in_a_package, wheel.namelist())}
            if files == _installed_files():
                yield Materials(data=data)
                return
            wheel.extractall(unpacked, files)
            # The sandbox cannot write there, and would compile it again for every student.
            compileall.compile_dir(unpacked, quiet=2)
            yield Materials(Path(unpacked), data)
    except zipfile.BadZipFile as error:
        raise HomeworkError(f"{wheels[0]} is damaged. Put back a student's copy.") from error
