"""An exercise as it reads on paper: values in place of the names of data, letters for answers."""

import ast
import contextlib
import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from string import ascii_lowercase
from typing import Any

import numpy as np

from coherent_course.authoring.dataflow import is_import, writes
from coherent_course.authoring.exercises import DISCUSSION, Exercise

# "Set `a` and `b` to", its continuation "and `c` to", "are in `data`", or a name by itself.
NAMES = re.compile(
    r"(?P<verb>\b[Ss]et )?(?P<inside>\bin )?(?P<names>`\w+`(?:(?:,| and|, and) `\w+`)*)"
    r"(?P<to> to\b)?"
)
VERBS = {"Set ": "Find", "set ": "find"}


def obstacle(exercise: Exercise) -> str | None:
    """Why an exercise cannot be done on paper, if it cannot."""
    if exercise.kind == "code":
        return "its kind is Code"
    if any(isinstance(blank, ast.FunctionDef) for blank in ast.parse(exercise.answer).body):
        return "it asks for a function"
    data = data_of(exercise)
    for name in _assigned(exercise.setup):
        if name not in data:
            return f"its set-up's {name} is not written out as plain numbers"
    for name in [*data, *_assigned(exercise.answer)]:
        if f"`{name}`" not in exercise.statement:
            return f"its statement does not mention `{name}`"
    return None


def _assigned(code: str) -> list[str]:
    statements = [s for s in ast.parse(code).body if not is_import(s)]
    return [name for statement in statements for name in sorted(writes(statement))]


def data_of(exercise: Exercise) -> dict[str, Any]:
    """The set-up's names whose values are written out."""
    data: dict[str, Any] = {}
    for statement in ast.parse(exercise.setup).body:
        data = {name: value for name, value in data.items() if name not in writes(statement)}
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                with contextlib.suppress(ValueError):
                    data[name] = ast.literal_eval(value)
    return data


def letters_of(exercise: Exercise) -> dict[str, str]:
    """Each answer's name and its letter, in the order in which the statement asks for them."""
    names = sorted(_assigned(exercise.answer), key=lambda n: exercise.statement.index(f"`{n}`"))
    return {name: f"({letter})" for name, letter in zip(names, ascii_lowercase, strict=False)}


def question_of(exercise: Exercise) -> str:
    return reworded(exercise.statement.partition(DISCUSSION)[0], exercise)


def reworded(text: str, exercise: Exercise) -> str:
    data, letters = data_of(exercise), letters_of(exercise)

    def reword(found: re.Match[str]) -> str:
        names = re.findall(r"`(\w+)`", found["names"])
        if found["to"] and set(names) <= letters.keys():
            marks = [f"**{listed(letters[name] for name in names)}**"] if len(letters) > 1 else []
            return " ".join([VERBS[found["verb"]], *marks] if found["verb"] else marks)
        # Data "are in" a list. Before a single number the word stays: 5 heads in 9 tosses.
        holds = found["inside"] and isinstance(data.get(names[0]), list | tuple | dict)
        phrase = found[0].replace("in ", "", 1) if holds else found[0]
        return re.sub(r"`(\w+)`", lambda name: words.get(name[1], name[0]), phrase)

    words = {name: in_words(value) for name, value in data.items()}
    words |= {name: f"**{letter}**" for name, letter in letters.items()}
    return NAMES.sub(reword, text)


def listed(items: Iterable[str]) -> str:
    *first, last = [*items] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def in_words(value: Any, digits: int | None = None) -> str:
    """A value as a sentence would give it, with at most so many significant digits."""

    def item(inner: Any) -> str:
        if isinstance(inner, list | tuple | np.ndarray):
            return f"({', '.join(map(item, inner))})"
        if isinstance(inner, bool | np.bool_) or not isinstance(inner, Real):
            return str(inner)
        number = str(inner)
        if not isinstance(inner, Integral):
            number = np.format_float_positional(float(inner), digits, fractional=False, trim="-")
        return number.replace("-", "−")

    if isinstance(value, Mapping):
        return listed(f"{item(inner)} for *{key}*" for key, inner in value.items())
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(map(item, sorted(value))) + "}"
    if isinstance(value, list | tuple) or np.ndim(value):
        return listed(map(item, value))
    return item(value)
