"""The grader's side of its talk with two confined processes: the student's, and an examiner.

It runs the student's cells, and carries on past one that kills the process. Then it carries the
answers to the examiner, and the examiner's calls of the student's functions back.
"""

import time
from collections.abc import Callable
from dataclasses import asdict, replace

from coherent_course.authoring.parts import Verdict, share
from coherent_course.homework.assignment import Task
from coherent_course.homework.limits import SETUP_SECONDS, Limits
from coherent_course.homework.run.channel import Message
from coherent_course.homework.run.submission import Step
from coherent_course.homework.run.worker import Lost, Worker

GRACE_SECONDS = 5  # for code that was interrupted to stop
NOT_RUN = "was not run"


class Run:
    """One notebook's process, and what each step gave the first time that it ran."""

    def __init__(
        self, steps: list[Step], limits: Limits, seconds: int, start: Callable[[str], Worker]
    ) -> None:
        self.steps, self.limits, self.seconds, self.start = steps, limits, seconds, start
        self.end = time.monotonic() + seconds
        self.kernel: Worker | None = None
        self.first: dict[Step, Message] = {}
        self.latest: dict[Step, Message] = {}
        self.fatal: set[Step] = set()

    def finish(self) -> None:
        """Bring a process to the end of the steps. After a loss, a new one starts from the top."""
        while not self.kernel:
            self.kernel = self.start("kernel")
            for step in self.steps:
                if step not in self.fatal:
                    self.latest[step] = self._take(step)
                    self.first.setdefault(step, self.latest[step])
                if not self.kernel:
                    self.fatal.add(step)
                    break

    def _take(self, step: Step) -> Message:
        if time.monotonic() > self.end:
            return {"stopped": f"{NOT_RUN}, as the notebook had taken {self.seconds} s"}
        if step.answers:
            return self.ask({"do": "answers", "names": step.answers}, self.limits.seconds)
        seconds = self.limits.seconds if step.cell else SETUP_SECONDS
        return self.ask({"do": "run", "source": step.source}, seconds, inspect=True)

    def ask(self, request: Message, seconds: float, inspect: bool = False) -> Message:
        """The reply, with `stopped` and a reason of our own if a limit was passed."""
        assert self.kernel
        try:
            reply = self.kernel.ask(request | {"seconds": seconds}, seconds + GRACE_SECONDS)
            if inspect:
                self.kernel.inspect()
        except Lost as lost:
            self.kernel = None
            return {"stopped": str(lost)}
        reply.pop("stopped", None)
        reasons = {"KeyboardInterrupt": self.limits.overtime, "MemoryError": self.limits.overweight}
        reason = reasons.get(str(reply.get("builtin")))
        return reply | {"stopped": reason} if reason else reply

    def close(self) -> None:
        if self.kernel:
            self.kernel.close()


class Judge:
    """One examiner's process. It serves notebook after notebook, so it loads SciPy once."""

    def __init__(self, limits: Limits, start: Callable[[str], Worker]) -> None:
        self.limits, self.start = limits, start
        self.examiner: Worker | None = None

    def verdicts(
        self, run: Run, tasks: dict[Step, Task], stops: dict[str, str]
    ) -> dict[Step, list[Verdict]]:
        """Judge the answers that each step took. `stops` gets the limits passed, by label.

        A function sees the hidden cases that it is called on. So every self-check goes first, and
        from then on no word of the student's choosing is kept.
        """
        found = {step: self._examine(run, step, task, False, stops) for step, task in tasks.items()}
        for step, task in tasks.items():
            if share(found[step]):
                advice = {name: v.message for v in found[step] if not v.passed for name in v.names}
                found[step] = [
                    _advised(verdict, advice)
                    for verdict in self._examine(run, step, task, True, stops)
                ]
        return found

    def _examine(
        self, run: Run, step: Step, task: Task, hidden: bool, stops: dict[str, str]
    ) -> list[Verdict]:
        run.finish()
        taken = run.latest[step]
        stopped, left = taken.get("stopped"), float(self.limits.seconds)
        answers = dict(taken.get("answers", {}))
        message: Message = {"task": asdict(task), "answers": answers, "hidden": hidden}
        was_used = bool(self.examiner)
        self.examiner = self.examiner or self.start("examiner")
        try:
            while "verdicts" not in (request := self.examiner.ask(message, SETUP_SECONDS)):
                if not stopped:
                    start = time.monotonic()
                    message = run.ask(request, left)
                    left -= time.monotonic() - start
                    stopped = message.get("stopped") or (left <= 0 and self.limits.overtime)
                if stopped:
                    message = {"stopped": f"The check of your answer {stopped}."}
        except Lost as lost:
            self.examiner, stopped = None, str(lost)
            if was_used:  # an earlier notebook may have filled its memory
                return self._examine(run, step, task, hidden, stops)
            failure = Verdict((), False, f"The check of your answer {stopped}.")
            request = {"verdicts": [asdict(failure)]}
        if stopped:
            stops[task.label] = stopped
        return [Verdict(tuple(v["names"]), v["passed"], v["message"]) for v in request["verdicts"]]

    def close(self) -> None:
        if self.examiner:
            self.examiner.close()


def _advised(verdict: Verdict, advice: dict[str, str]) -> Verdict:
    """A part that failed the self-check stays failed, and keeps the fuller advice from there."""
    earlier = [advice[name] for name in verdict.names if name in advice]
    return replace(verdict, passed=False, message=earlier[0]) if earlier else verdict
