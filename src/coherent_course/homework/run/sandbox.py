"""What student code may see: Python, this package, and a scratch folder with any data files."""

import functools
import os
import shutil
import site
import subprocess
import sys
import tempfile
from pathlib import Path

from coherent_course.homework import HomeworkError
from coherent_course.installation import NAMES, PACKAGES

SCRATCH_BYTES = 100 * 2**20
SYSTEM_FILES = [
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/usr/share/fonts",
    "/usr/share/zoneinfo",
]
REMEDIES = """\
On Linux, install bubblewrap: sudo apt install bubblewrap (or from conda-forge).
On Ubuntu 24.04, AppArmor must also let /usr/bin/bwrap start:
    sudo apt install apparmor-profiles
    sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
    sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
On Windows, grade inside WSL 2 (wsl --install). On macOS, use a Linux virtual machine.
As a last resort, --no-sandbox waives it, and lets student code read and change all that you can."""


def visible_paths(packages: Path = PACKAGES) -> list[Path]:
    """Programs and libraries only. A whole prefix might also hold the book or the course."""
    launcher = Path(getattr(sys, "_base_executable", sys.executable))
    prefixes = ["/", "/usr", sys.prefix, sys.base_prefix, str(launcher.parents[1])]
    parts = ["bin", "lib", "lib64", "pyvenv.cfg"]
    paths = [Path(prefix, part) for prefix in prefixes for part in parts]
    paths += map(Path, [*SYSTEM_FILES, *site.getsitepackages()])
    if site.ENABLE_USER_SITE:
        paths.append(Path(site.getusersitepackages()))
    paths += [packages / name for name in NAMES]
    return [path for path in dict.fromkeys(paths) if path.exists()]


def environment(scratch: Path, packages: Path = PACKAGES) -> dict[str, str]:
    """None of the instructor's variables, which may hold secrets."""
    search = [packages, *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    return {
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "MPLCONFIGDIR"], str(scratch)),
        **dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join(map(str, search)),
        "PYTHONHASHSEED": "0",  # a regrade walks through sets in the same order
        "PYTHONUTF8": "1",
        "SYSTEMROOT": os.environ.get("SYSTEMROOT", ""),  # asyncio needs it on Windows
    }


def folders_in_memory(scratch: Path) -> list[str]:
    """The only places where confined code can write."""
    return ["/tmp", "/dev/shm", str(scratch)]


def confine(command: list[str], scratch: Path, packages: Path = PACKAGES) -> list[str]:
    """The command inside bubblewrap, which shares nothing writable with the machine."""
    import matplotlib  # slow to load, and not needed to add marks

    program = _bubblewrap()
    options = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    options += ["--proc", "/proc", "--dev", "/dev"]
    for folder in folders_in_memory(scratch):
        options += [*_size_options(program), "--tmpfs", folder]
    for path in [*visible_paths(packages), *scratch.iterdir()]:
        options += ["--ro-bind", str(path), str(path)]
    # Without its list of fonts, Matplotlib would spend a second on it for every student.
    for fonts in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):
        options += ["--ro-bind", str(fonts), str(scratch / fonts.name)]
    for folder in ["/", "/dev", "/proc"]:
        options += ["--remount-ro", folder]
    return [program, *options, "--chdir", str(scratch), "--", *command]


def _bubblewrap() -> str:
    found = shutil.which("bwrap") or shutil.which("bwrap", path=Path(sys.executable).parent)
    if not found:
        raise HomeworkError(
            f"There is no sandbox for student code, so nothing was graded.\n{REMEDIES}"
        )
    return found


@functools.cache
def _size_options(program: str) -> list[str]:
    """Ubuntu 22.04 has bubblewrap 0.6, which lacks the option."""
    usage = subprocess.run([program, "--help"], capture_output=True).stdout
    return ["--size", str(SCRATCH_BYTES)] if b"--size" in usage else []


def require_sandbox(private: list[Path]) -> None:
    """Raise unless the sandbox starts and hides the private paths."""
    for path in private:
        if shown := [v for v in visible_paths() if path.resolve().is_relative_to(v.resolve())]:
            raise HomeworkError(f"Student code can read {shown[0]}. Move {path} out of it.")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        probe = [sys.executable, "-c", "import coherent_course.homework"]
        command = confine(probe, scratch)
        trial = subprocess.run(
            command, env=environment(scratch), capture_output=True, text=True, errors="replace"
        )
    if trial.returncode:
        raise HomeworkError(
            f"The sandbox does not start, so nothing was graded: {trial.stderr.strip()}\n{REMEDIES}"
        )
