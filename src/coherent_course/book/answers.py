"""Mark the places on a page where answers.js puts boxes, and give it what to check them against.

An exercise's boxes are read off the sealed check in the chapter's download. So the page gives the
notebook's verdicts, and can tell a reader nothing that the download does not.
"""

import ast
import json
import zlib
from html import escape
from itertools import starmap
from typing import Any

from docutils import nodes
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx

from coherent_course import checks, forms
from coherent_course.authoring.dataflow import is_import, without
from coherent_course.authoring.exercises import role_of
from coherent_course.authoring.quick_checks import OPENING, QuickCheck, read_quick_check
from coherent_course.authoring.sealing import RESERVATION
from coherent_course.digests import contents, seal
from coherent_course.matching import NEARLY_ZERO, THREE_DIGITS

Spec = dict[str, Any]  # what verdicts.js reads
RULES = {
    "verdicts": {
        "right": checks.CORRECT,
        "partial": "Correct so far.",
        "wrong": checks.NOT_YET,
        "blank": "Not answered yet.",
        "unconfirmed": RESERVATION.format("this answer"),
    },
    "slips": forms.SLIPS,
    "roughest": forms.ROUGHEST,
    "steps": forms.ROUNDING_STEPS,
    "nearlyZero": NEARLY_ZERO,
}
TRY_AGAIN = "Try again, or open the answer below."


def exercise_spec(label: str, sealed_check: str) -> Spec | None:
    """None unless all that the check does is compare each answer with a value that fits boxes."""
    (function,) = [s for s in ast.parse(sealed_check).body if isinstance(s, ast.FunctionDef)][-1:]
    names = [argument.arg for argument in function.args.args]
    steps = []
    for statement in function.body:
        match statement:
            case ast.Expr(value=ast.Call() as call) if step := _step_of(call):
                steps.append(step)
            case ast.Return():  # a reservation, which the page makes for each answer by itself
                pass
            case _:
                return None
    compared = [step["name"] for step in steps if _fits_boxes(step["form"])]
    if sorted(compared) != sorted(names) or len(steps) != len(names):
        return None
    return {"id": label, "steps": sorted(steps, key=lambda step: names.index(step["name"]))}


def _step_of(call: ast.Call) -> Spec | None:
    match ast.unparse(call.func), call.args:
        case "expect_form", [ast.Name(id=name), form]:
            return {"name": name, "form": ast.literal_eval(form), "mistakes": []}
        case "expect", [ast.Name(id=name), expected, ast.Constant(value=advice)]:
            mistakes = []
            for written in (k.value for k in call.keywords if isinstance(k.value, ast.Dict)):
                for mistake, diagnosis in zip(written.keys, written.values, strict=True):
                    if not isinstance(diagnosis, ast.Constant):
                        return None
                    mistakes.append((_token_in(mistake), diagnosis.value))
            return _step(name, _token_in(expected), advice, mistakes)
    return None


def _token_in(sealed: ast.expr | None) -> str:
    assert isinstance(sealed, ast.Call)
    return str(ast.literal_eval(sealed.args[0]))


def _step(name: str, token: str, advice: Any, mistakes: list[tuple[str, Any]]) -> Spec:
    *expected, form = contents(token)
    known = [[contents(mistake)[:2], diagnosis] for mistake, diagnosis in mistakes]
    return {"name": name, "form": form, "expected": expected, "advice": advice, "mistakes": known}


def _fits_boxes(form: forms.Form) -> bool:
    item = form.get("item", form)
    if form["kind"] == "set":
        return "choices" in item
    return form["kind"] != "dict" and item.get("kind") in ("number", "whole", "truth", "word")


def quick_spec(check: QuickCheck) -> Spec:
    """Its advice is the place of a reason among those on the page."""
    name = f"quick-{zlib.crc32(check.question.encode()):08x}"
    choices = range(1, len(check.choices) + 1)
    tokens = [seal(_number(text), THREE_DIGITS, name, choices) for text in check.reasons]
    right = list(check.reasons).index(check.right)
    mistakes = [(token, place) for place, token in enumerate(tokens) if place != right]
    step = _step("answer", tokens[right], TRY_AGAIN, mistakes)
    if not choices:  # an answer of 1 need not be a count, and advice must not say that it is
        step["form"] = {"kind": "number"}
    return {"id": name, "steps": [step], "reason": right}


def _number(text: str) -> float:
    digits = text.replace("−", "-").replace(",", "")
    return int(digits) if digits.lstrip("-").isdigit() else float(digits)


def _opening(kind: str, spec: Spec) -> str:
    return f'<div class="{kind}" data-check="{escape(json.dumps(spec | {"rules": RULES}))}">'


def _raw(html: str) -> str:
    return f"```{{raw}} html\n{html}\n```"


def add_boxes(page: NotebookNode, sealed: dict[str, str]) -> None:
    """Tag each answer that has a self-check, and put boxes in the check's place if they fit."""
    specs = starmap(exercise_spec, sealed.items())
    latest = {}  # the cell of each role
    for index, cell in enumerate(page.cells):
        latest[role_of(cell)] = cell
        if role_of(cell) != "self_check":
            continue
        latest["answer"].metadata.tags.append("checked")
        if spec := next(specs):
            page.cells[index] = new_markdown_cell(_raw(_opening("answer-boxes", spec) + "</div>"))
            # Boxes need the data of a set-up, and only a notebook needs the rest.
            latest["setup"].source = without(latest["setup"].source, is_import)


def answerable(prose: str) -> str:
    """A cell's text, marked for a box if it is a quick check."""
    if not prose.startswith(OPENING):
        return prose
    opening = _opening("quick-check", quick_spec(read_quick_check(prose)))
    return "\n\n".join([_raw(opening), prose, _raw("</div>")])


def add_scripts(
    app: Sphinx, name: str, template: str, context: dict[str, Any], page: nodes.document | None
) -> None:
    if "data-check=" in context.get("body", ""):
        app.add_css_file("answers.css")
        app.add_js_file("verdicts.js", loading_method="defer")
        app.add_js_file("answers.js", loading_method="defer")


def connect(app: Sphinx) -> None:
    app.connect("html-page-context", add_scripts)
