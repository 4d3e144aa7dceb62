"""A confined Python process, and the grader's end of the pipes to it.

The process may be of any release from 0.2.0 on, so its command and messages are a stored format.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import CancelledError
from pathlib import Path

from coherent_course.homework import INSTALL, HomeworkError
from coherent_course.homework.limits import SETUP_SECONDS, Limits
from coherent_course.homework.materials import Materials
from coherent_course.homework.run.channel import Message
from coherent_course.homework.run.sandbox import confine, environment, folders_in_memory
from coherent_course.homework.run.watchdog import CRASHED, Watchdog

MAX_MESSAGE_MEGABYTES = 50


class Lost(Exception):
    """The process is gone. The message completes a sentence about what it was running."""


class Worker:
    """Runs the module `program`, as it was handed out, until it is closed or passes a limit."""

    def __init__(
        self, program: str, materials: Materials, limits: Limits, cancel: threading.Event
    ) -> None:
        if cancel.is_set():
            raise CancelledError
        self.cancel = cancel
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        scratch = Path(self.folder.name)
        for path in materials.data:
            (shutil.copytree if path.is_dir() else shutil.copy)(path, scratch / path.name)
        # The watchdog enforces the limit. Twice as much is refused at once, before it can look.
        ceiling = str(2 * limits.megabytes * 2**20)
        command = [sys.executable, "-m", f"{__package__}.{program}", ceiling]
        heard, told = os.pipe()  # for errors until it is ready, and has run no student's code
        self.process = subprocess.Popen(
            confine(command, scratch, materials.packages) if limits.sandboxed else command,
            cwd=scratch,
            env=environment(scratch, materials.packages),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=told,
            start_new_session=True,  # or Ctrl-C would look like the student's crash
        )
        os.close(told)
        self.watchdog = Watchdog(self.process.pid, limits, cancel)
        self.watchdog.start()
        with open(heard, encoding="utf-8", errors="replace") as errors:
            try:
                self.ask(None, SETUP_SECONDS)  # it speaks first, when it is ready
            except Lost as lost:
                raise _failure_to_start(errors.read(), lost) from None
        if limits.sandboxed:
            self.watchdog.count_files_in(folders_in_memory(scratch))

    def ask(self, message: Message | None, seconds: float) -> Message:
        """The reply, or `Lost` if there is none in time."""
        assert self.process.stdin and self.process.stdout
        self.watchdog.deadline = time.monotonic() + seconds
        most = MAX_MESSAGE_MEGABYTES * 2**20
        reply, line = None, b""
        with contextlib.suppress(OSError, ValueError, RecursionError):
            if message is not None:
                self.process.stdin.write(json.dumps(message).encode() + b"\n")
                self.process.stdin.flush()
            reply = json.loads(line := self.process.stdout.readline(most))
        self.watchdog.deadline = float("inf")
        if not isinstance(reply, dict):
            too_long = f"gave more than {MAX_MESSAGE_MEGABYTES} MB of data"
            self.watchdog.stop(too_long if len(line) == most else CRASHED)
        self._require_life()
        assert isinstance(reply, dict)
        return reply

    def inspect(self) -> None:
        """Look at the limits now, or a quick, greedy cell would get the next one blamed."""
        self.watchdog.inspect()
        self._require_life()

    def _require_life(self) -> None:
        if self.cancel.is_set() or self.watchdog.reason:
            self.close()
            raise CancelledError if self.cancel.is_set() else Lost(self.watchdog.reason)

    def close(self) -> None:
        self.watchdog.stop()
        with contextlib.suppress(OSError), self.process:  # which closes the pipes and waits
            pass
        self.folder.cleanup()


def _failure_to_start(errors: str, lost: Lost) -> Exception:
    cause = errors.strip().rpartition("\n")[2]
    if cause.startswith("ModuleNotFoundError"):
        return HomeworkError(f"Grading needs a package that is missing ({cause}). {INSTALL}")
    return Lost(f"{lost} ({cause})" if cause else str(lost))
