"""Read a quick check: one question after a section. docs/exercises.md gives the format."""

import re
from dataclasses import dataclass

OPENING = "**Quick check.**"
RIGHT = "**Right.**"
CELL = re.compile(
    r"\*\*Quick check\.\*\* (?P<question>.+?)\n\n(?:(?P<choices>1\. .+?)\n\n)?"
    r"```\{admonition\} Answer\n:class: dropdown\n\n(?P<answer>.+)\n```",
    re.DOTALL,
)
NUMBERED = re.compile(r"^\d+\. ", re.MULTILINE)
NUMBER = r"(?P<number>[-−]?\d+(?:,\d{3})*(?:\.\d+)?|\{eval\}`[^`]+`)"
RIGHT_NUMBER = re.compile(rf"\*\*{NUMBER}\.\*\* (?P<reason>.+)", re.DOTALL)
WRONG_NUMBER = re.compile(rf"{NUMBER}: (?P<reason>.+)", re.DOTALL)


@dataclass(frozen=True)
class QuickCheck:
    """Every text is MyST Markdown."""

    question: str
    choices: list[str]  # none if the answer is a number
    right: str  # the number asked for, or that of the right choice
    reasons: dict[str, str]  # for the right answer and for each wrong one


def read_quick_check(source: str) -> QuickCheck:
    """Parse a cell's text. One that breaks the format raises ValueError."""

    def malformed(rule: str) -> ValueError:
        return ValueError(f"A quick check {rule}:\n{source}")

    cell = CELL.fullmatch(source.strip())
    if not cell:
        raise malformed("is a cell with only **Quick check.**, any choices, and a folded Answer")
    if cell["choices"]:
        choices, reasons = _items(cell["choices"]), _items(cell["answer"])
        if len(choices) < 2 or len(reasons) != len(choices) or not NUMBERED.match(cell["answer"]):
            raise malformed("needs two or more choices, and a numbered reason for each")
        numbered = {str(number): reason for number, reason in enumerate(reasons, start=1)}
        right = [number for number, reason in numbered.items() if reason.startswith(RIGHT)]
        if len(right) != 1:
            raise malformed(f"needs exactly one reason that starts with {RIGHT}")
        numbered[right[0]] = numbered[right[0]].removeprefix(RIGHT).strip()
        return QuickCheck(cell["question"], choices, right[0], numbered)

    first, *rest = re.split(r"\n+- ", cell["answer"])
    entries = [RIGHT_NUMBER.fullmatch(first), *map(WRONG_NUMBER.fullmatch, rest)]
    by_number = {entry["number"]: entry["reason"] for entry in entries if entry}
    if len(by_number) != len(entries):
        raise malformed("is answered as '**0.5.** Why', and each other number as '- 0.25: Why not'")
    return QuickCheck(cell["question"], [], next(iter(by_number)), by_number)


def _items(numbered_list: str) -> list[str]:
    return [item.strip() for item in NUMBERED.split(numbered_list)[1:]]
