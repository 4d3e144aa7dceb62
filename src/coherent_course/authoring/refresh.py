"""Re-execute notebooks and store them small and byte-stable: text outputs, no images, no times.

Usage: python -m coherent_course.authoring.refresh NOTEBOOK...
"""

import sys
import time
import zlib
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from coherent_course.aside import GRADING_COVER, SOLUTION_COVER, uncovered
from coherent_course.authoring.execution import execute
from coherent_course.authoring.exercises import role_of
from coherent_course.authoring.markup import has_tag, is_computer_check, number_figures

NOTEBOOK_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
# tests/nbval.cfg lets this pass for any explorer, whose checksum is compared in its place.
EXPLORER_STAND_IN = '<div class="explorer">{}</div>'
# The formatter wants two blank lines between the cover and a function.
COVERS = {"solution_code": SOLUTION_COVER + "\n\n", "grading": GRADING_COVER}
FOLDED_IN_JUPYTER = {"self_check", "solution_code", "grading"}


def is_folded(cell: NotebookNode) -> bool:
    """Whether Jupyter should fold a cell's code."""
    by_tag = has_tag(cell, "hide-input") or is_computer_check(cell)
    return cell.cell_type == "code" and (by_tag or role_of(cell) in FOLDED_IN_JUPYTER)


def reset_metadata(cell: NotebookNode) -> None:
    """Keep the tags, and derive the rest from them."""
    tags = cell.metadata.get("tags", [])
    cell.metadata = NotebookNode({"tags": tags} if tags else {})
    if is_folded(cell):
        cell.metadata["jupyter"] = {"source_hidden": True}
    if role_of(cell) == "solution_code":
        cell.metadata["jupyter"]["outputs_hidden"] = True


def tidy_outputs(cell: NotebookNode) -> None:
    outputs: list[NotebookNode] = []
    for output in cell.outputs:
        output.get("data", {}).pop("image/png", None)
        if "explorer" in output.get("metadata", {}):
            output.data["text/html"] = EXPLORER_STAND_IN.format(output.data["text/plain"])
        # The kernel cuts printed text into pieces at moments that vary from run to run.
        if outputs and output.get("name") and output.name == outputs[-1].get("name"):
            outputs[-1].text += output.text
        else:
            outputs.append(output)
    cell.outputs = outputs


def refresh(path: Path) -> None:
    """Replace the stored outputs of one notebook. A failed run leaves the file as it was."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        reset_metadata(cell)
        if cover := COVERS.get(role_of(cell) or ""):
            cell.source = cover + uncovered(cell.source)
    execute(notebook, path.parent)
    number_figures(notebook, path)
    seen: list[str] = []
    for cell in notebook.cells:
        cell["id"] = f"{zlib.crc32(cell.source.encode()):08x}-{seen.count(cell.source)}"
        seen.append(cell.source)
        if cell.cell_type == "code":
            tidy_outputs(cell)
    notebook.metadata = nbformat.from_dict(NOTEBOOK_METADATA)
    notebook.nbformat_minor = 5
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        start = time.perf_counter()
        refresh(Path(name))
        print(f"{name}: {time.perf_counter() - start:.0f} s")
