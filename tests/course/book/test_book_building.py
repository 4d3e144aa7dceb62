"""The parts of the build, on small inputs."""

import re
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from sphinx.errors import ConfigError

from coherent_course.authoring.execution import executed
from coherent_course.authoring.plain import stored_values
from coherent_course.book.__main__ import pdf
from coherent_course.book.dataframes import markdown_table
from coherent_course.book.downloads import download_of
from coherent_course.book.links import repository_of
from coherent_course.book.search import readable

ROOT = Path(__file__).parents[3]


def configured(url, with_solutions=True):
    options = {"repository_url": url, "repository_branch": "main"}
    settings = {"html_theme_options": options, "html_baseurl": "", "with_solutions": with_solutions}
    return repository_of(SimpleNamespace(**settings))


def test_a_chapter_runs_again_only_when_its_code_changes(tmp_path):
    def build(number, prose):
        code = f"x = {number}\nwith open('runs', 'a') as runs: runs.write('x')"
        cells = [new_code_cell(code), new_markdown_cell(prose)]
        nbformat.write(new_notebook(cells=cells), tmp_path / "chapter.ipynb")
        cell = executed(tmp_path / "chapter.ipynb", tmp_path / "store").cells[1]
        assert cell.source == prose
        return stored_values(cell), len((tmp_path / "runs").read_text())

    assert build(1, "It is {eval}`x`.") == ({"x": "1"}, 1)
    assert build(1, "We get {eval}`x`.") == ({"x": "1"}, 1)
    assert build(2, "We get {eval}`x`.") == ({"x": "2"}, 2)


def test_a_dataframe_keeps_its_labels_and_its_text():
    index = pd.MultiIndex.from_product([["|a - b| < 1"], ["<b>x</b>", "2*a*b"]], names=["h", "g"])
    table = markdown_table(pd.DataFrame({"p_value": [0.5, 0.25]}, index).to_html())
    html = MarkdownIt().enable("table").render(table)
    assert re.findall(r"<t[hd] [^>]*>(.*)</t[hd]>", html) == [
        *("h", "g", "p_<wbr>value"),
        *("|a - b| &lt; 1", "&lt;b&gt;x&lt;/b&gt;", "0.50"),
        *("", "2*a*b", "0.25"),
    ]


@pytest.mark.parametrize("styled", [False, True])
@pytest.mark.parametrize("rows", ["truth", None])
def test_the_titles_of_rows_and_columns_stay_apart(rows, styled):
    frame = pd.DataFrame([[1, 2]], pd.Index(["H"], name=rows), pd.Index(["a", "b"], name="test"))
    lines = markdown_table((frame.style if styled else frame).to_html()).splitlines()
    assert lines[:3] == [r"*Columns\: test*", "", f"| {rows or ''} | a | b |"]


@pytest.mark.parametrize(
    ("latex", "text"),
    [(r"\theta_1 \le \frac{a + b}{2}", "θ₁ ≤ (a + b)/2"), (r"\{\bar{x}^2\}", "{x²}")],
)
def test_a_formula_in_an_excerpt_is_ordinary_text(latex, text):
    assert readable(latex) == text


@pytest.mark.parametrize("ending", ["", "/", ".git"])
def test_one_setting_gives_every_link(ending):
    repository = configured(f"https://github.com/OWNER/NAME{ending}")
    assert repository.links("chapters/a.ipynb") == {
        "Source": "https://github.com/OWNER/NAME/blob/main/chapters/a.ipynb",
        "Colab": "https://colab.research.google.com/github/OWNER/NAME/blob/notebooks/a.ipynb",
        "Binder": "https://mybinder.org/v2/gh/OWNER/NAME/main?urlpath=lab/tree/notebooks/a.ipynb",
    }
    cells = download_of(
        new_notebook(cells=[new_markdown_cell("[b](b.md#c)")]), {}, repository
    ).cells
    assert "git+https://github.com/OWNER/NAME@main" in cells[1].source
    assert cells[2].source == "[b](https://owner.github.io/NAME/chapters/b.html#c)"


def test_no_link_leads_to_the_solutions_or_to_an_unknown_address():
    assert configured("") is None
    assert configured("https://github.com/OWNER/NAME", with_solutions=False) is None
    with pytest.raises(ConfigError, match="OWNER/NAME"):
        configured("NAME")


def test_missing_tex_packages_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="apt-get install .*texlive-xetex latexmk"):
        pdf(ROOT, tmp_path)


def test_the_notes_of_a_table_stand_under_it():
    html = pd.DataFrame({"p": [0.5]}).to_html() + "<div><p>By Holm</p></div>"
    assert markdown_table(html).endswith("| 0\\.5 |\n\n*By Holm*")
