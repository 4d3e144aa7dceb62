"""Arrange the whole book for LaTeX: parts, numbered boxes, and hints and solutions at the back."""

from pathlib import Path
from typing import Any

import matplotlib
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.texescape import escape

from coherent_course.authoring.markup import COMPUTER_CHECK
from coherent_course.book.boxes import with_class
from coherent_course.book.columns import fit_to_page


def latex(code: str) -> nodes.raw:
    return nodes.raw(text=code, format="latex")


def section(title: str, *children: nodes.Node) -> nodes.section:
    return nodes.section("", nodes.title(text=title), *children)


class Paper(SphinxPostTransform):
    default_priority = 3  # before the exercise extension resolves its titles
    formats = ("latex",)

    def run(self, **kwargs: Any) -> None:
        book = self.document
        for cell in with_class(book, "tag_hide-input"):
            for code in with_class(cell, "cell_input"):
                cell.remove(code)
        for run in with_class(book, "computer-check"):
            run.parent.replace(
                run, [latex(rf"\aside{{{COMPUTER_CHECK}}}"), *run.children, latex(r"\asideends")]
            )
        for proof in with_class(book, "demonstration"):
            last = proof[-1] if isinstance(proof[-1], nodes.paragraph) else proof
            last.append(latex(r"\tombstone{}"))
        for table in list(book.findall(nodes.table)):
            fit_to_page(table)
        back = {"Hints": section("Hints"), "Solutions": section("Solutions")}
        for chapter in list(book.findall(addnodes.start_of_file)):
            for figure in list(chapter.findall(nodes.figure)):
                number = self.number_of(figure, "figure", chapter["docname"])
                figure.parent.replace(figure, [latex(rf"\gdef\thefigure{{{number}}}"), figure])
            self.send_answers_back(chapter, back)
            for box in with_class(chapter, "proof", "exercise"):
                self.print_box(box, chapter["docname"])
        self.arrange_parts([part for part in back.values() if len(part) > 1])

    def number_of(self, node: nodes.Element, counter: str, docname: str) -> str:
        """The number that the site gives a figure or a box, if any."""
        numbers = self.env.toc_fignumbers.get(docname, {}).get(counter, {})
        return "".join(".".join(map(str, numbers.get(label, ()))) for label in node["ids"])

    def name_of(self, box: nodes.Element, docname: str) -> str:
        number = self.number_of(box, box.get("countertype", "exercise"), docname)
        return f"{box.get('realtype', 'exercise').capitalize()} {number}".strip()

    def print_box(self, box: nodes.Element, docname: str) -> None:
        title, *body = box.children
        words = title.children
        if "exercise" in box["classes"]:
            words = [nodes.Text(" ("), *title.children[-1].children, nodes.Text(")")]
        heading = nodes.title("", self.name_of(box, docname), *words)
        anchors: list[nodes.Node] = [nodes.target(ids=box["ids"])]
        if "exercise" in box["classes"]:  # its extension links to a label of its own form
            anchors.append(latex(rf"\label{{exercise:{box['label']}}}"))
        box.parent.replace(
            box, [latex(r"\boxahead"), *anchors, nodes.admonition("", heading, *body)]
        )

    def send_answers_back(self, chapter: nodes.Element, back: dict[str, nodes.section]) -> None:
        # Links are resolved within the file that they stand in, so the answers keep theirs.
        moved = {kind: addnodes.start_of_file(docname=chapter["docname"]) for kind in back}
        exercise = None
        for box in with_class(chapter, "exercise", "dropdown"):
            if "exercise" in box["classes"]:
                exercise = box
            kind = "Solutions" if "solution" in box["classes"] else "Hints"
            if exercise is None or (kind == "Hints" and box[0].astext() != "Hint"):
                continue
            label, name = exercise["label"], self.name_of(exercise, chapter["docname"])
            moved[kind] += [latex(rf"\answerto{{{label}}}{{{name}}}{{{kind}}}"), *box.children[1:]]
            box.parent.replace(box, [latex(rf"\seeanswers{{{label}}}")] * (kind == "Solutions"))
        title = self.env.titles[chapter["docname"]].astext()
        for kind, answers in moved.items():
            if answers.children:
                back[kind] += section(title, answers)

    def arrange_parts(self, back: list[nodes.section]) -> None:
        """Make the first page a preface, and each caption of _toc.yml a part."""
        wrappers = with_class(self.document, "toctree-wrapper")
        for wrapper in wrappers:
            wrapper.parent.remove(wrapper)
        front = next(self.document.findall(nodes.section))
        preface = section("Preface", *front.children[1:])
        del front[1:]  # Sphinx takes the first heading for the book's title, and drops it
        front += [latex(r"\unnumbered"), preface, latex(r"\numbered")]
        parts = self.config.external_site_map.root.subtrees
        for part, wrapper in zip(parts, wrappers, strict=True):
            if not part.numbered:
                front += latex(r"\appendices")
            front += [latex(rf"\part{{{escape(part.caption, 'xelatex')}}}"), wrapper]
        front += [latex(r"\answers"), *back]


def add_code_font(app: Sphinx, config: Config) -> None:
    """Matplotlib brings a monospaced font that has Greek letters and mathematical signs."""
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVuSansMono*.ttf")
    config.latex_additional_files = [*config.latex_additional_files, *sorted(map(str, fonts))]


def connect(app: Sphinx) -> None:
    app.add_post_transform(Paper)
    app.connect("config-inited", add_code_font)
