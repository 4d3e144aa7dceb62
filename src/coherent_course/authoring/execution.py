"""Run a chapter, unless the same code has already run against the same packages."""

import hashlib
import json
import os
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from traitlets.config import Config

from coherent_course.authoring.markup import number_figures
from coherent_course.authoring.plain import EVAL_ROLE
from coherent_course.installation import package_files

KERNELS = min(os.cpu_count() or 1, 4)
LIBRARIES = ("ipython", "matplotlib", "numpy", "pandas", "scipy", "statsmodels", "z3-solver")
LAYOUT = "coherent_course/book/"  # which no chapter runs


class EvaluatingClient(NotebookClient):
    """Also stores the value of each {eval} role, where JupyterLab looks for it."""

    async def evaluate_roles(self, cell: NotebookNode, cell_index: int) -> None:
        expressions = EVAL_ROLE.findall(cell.source) if cell.cell_type == "markdown" else []
        if not expressions:
            return
        assert self.kc is not None
        request = self.kc.execute("", silent=True, user_expressions={e: e for e in expressions})
        reply: Any = await self.async_wait_for_reply(request)
        results = reply["content"]["user_expressions"]
        for expression, result in results.items():
            if result["status"] != "ok":
                raise ValueError(f"{{eval}}`{expression}`: {result['ename']}: {result['evalue']}")
        cell.metadata["user_expressions"] = [
            {"expression": expression, "result": results[expression]} for expression in expressions
        ]


def execute(notebook: NotebookNode, folder: Path) -> None:
    """Run every cell, and every {eval} role in its turn."""
    client = EvaluatingClient(
        notebook,
        timeout=600,
        record_timing=False,
        resources={"metadata": {"path": folder}},
        config=Config({"KernelManager": {"transport_encryption": "auto"}}),
    )
    client.on_cell_start = client.evaluate_roles
    # Whether a progress bar appears depends on the machine's speed, so none is recorded.
    client.execute(env=os.environ | {"TQDM_DISABLE": "1"})


@cache
def _fingerprint() -> str:
    files = package_files()
    sources = [files[name].read_bytes() for name in files if not name.startswith(LAYOUT)]
    versions = [version(name).encode() for name in LIBRARIES]
    return hashlib.sha256(b"\0".join(sources + versions)).hexdigest()


def _code_of(cell: NotebookNode) -> str | list[str]:
    return str(cell.source) if cell.cell_type == "code" else EVAL_ROLE.findall(cell.source)


def remembered(folder: Path, inputs: object, compute: Callable[[], object]) -> Any:
    """A result that JSON can hold, computed again only when its inputs or the packages change."""
    key = json.dumps([_fingerprint(), inputs])
    saved = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"
    if not saved.exists():
        result = json.dumps(compute())
        folder.mkdir(parents=True, exist_ok=True)
        for outdated in folder.iterdir():
            outdated.unlink()
        partial = saved.with_suffix(".partial")
        partial.write_text(result)
        partial.replace(saved)
    return json.loads(saved.read_text())


def executed(path: Path, store: Path) -> NotebookNode:
    """The chapter with fresh outputs, {eval} values and figure numbers. New prose runs nothing."""
    notebook: NotebookNode = nbformat.read(path, as_version=4)
    active = [cell for cell in notebook.cells if _code_of(cell)]

    def run() -> list[object]:
        if active:
            execute(notebook, path.parent)
        return [cell.get("outputs", cell.metadata.get("user_expressions")) for cell in active]

    results = remembered(store / path.stem, [*map(_code_of, active)], run)
    for cell, result in zip(active, results, strict=True):
        if cell.cell_type == "code":
            cell.outputs = nbformat.from_dict(result)
        else:
            cell.metadata.user_expressions = nbformat.from_dict(result)
    number_figures(notebook, path)
    return notebook
