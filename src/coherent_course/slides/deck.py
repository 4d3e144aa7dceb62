"""Write slides as a PowerPoint file. Lengths are in points."""

import io
from copy import deepcopy
from itertools import groupby
from pathlib import Path
from typing import Any

from lxml import etree
from PIL import Image
from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_AUTO_SIZE, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt

from coherent_course.authoring.execution import executed
from coherent_course.slides import layout
from coherent_course.slides.formulas import extent_of, office_math
from coherent_course.slides.layout import (
    BODY,
    GAP,
    SMALLEST,
    Box,
    Paragraph,
    fitted,
    height_of,
    paragraphs_of,
)
from coherent_course.slides.outline import Slide, outline_of

TITLE_COLOUR = RGBColor.from_string("1F3A5F")
CHAPTER = "[0-9]*_*.ipynb"
BOOK = "Coherent Hypothesis Testing"
TITLE_AND_BODY = 1  # a layout of python-pptx's template
EQUATION = """\
<mc:AlternateContent xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">
<mc:Choice xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main" Requires="a14"/>
<mc:Fallback/></mc:AlternateContent>"""
MATH = (
    f'<a:p {nsdecls("a", "m")} xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main">'
    "<a14:m><m:oMathPara><m:oMath>{}</m:oMath></m:oMathPara></a14:m></a:p>"
)


def write_deck_of(path: Path, folder: Path, store: Path) -> Path:
    """Run a chapter, unless `store` has its results, and write its deck in the folder."""
    deck = folder / f"{path.stem}.pptx"
    write_deck(outline_of(executed(path, store)), deck)
    return deck


def write_deck(slides: list[Slide], path: Path) -> None:
    """The first slide is the cover, and the file's name starts with the chapter's number."""
    deck = _blank_deck()
    for slide in slides:
        _add(deck, slide)
    cover = deck.slides[0].shapes
    credit = cover.add_textbox(*map(Pt, layout.CREDIT)).text_frame
    number = int(path.name.partition("_")[0])
    _write(credit, paragraphs_of(f"Chapter {number} of *{BOOK}*, CC BY 4.0"), SMALLEST)
    about = deck.core_properties
    about.title, about.author = cover.title.text, f"The {BOOK} authors"
    about.last_modified_by = about.comments = ""
    path.parent.mkdir(parents=True, exist_ok=True)
    deck.save(path)


def _blank_deck() -> Any:
    """The library's template, made wide. A lecturer's new slides will look like ours."""
    deck: Any = Presentation()
    stretch = Pt(layout.PAGE.width) / deck.slide_width
    deck.slide_width = Pt(layout.PAGE.width)
    master = deck.slide_master
    for sheet in [master, *deck.slide_layouts]:
        for position in sheet.element.iter(qn("a:off"), qn("a:ext")):
            for key in {"x", "cx"} & {*position.attrib}:
                position.set(key, str(round(int(position.get(key)) * stretch)))
    for font in master.element.iter(qn("a:latin")):
        font.set("typeface", "Arial")
    for shape, box in zip(master.placeholders, [layout.TITLE, BODY], strict=False):
        _place(shape, box)
    master.element.find(f".//{qn('p:titleStyle')}/{qn('a:lvl1pPr')}").set("algn", "l")
    return deck


def _add(deck: Any, slide: Slide) -> None:
    paragraphs, box = paragraphs_of(slide.text), BODY
    sizes = (SMALLEST,) if slide.picture else layout.BODY_SIZES
    if slide.picture:
        frame, box = _around_picture(slide.picture, paragraphs)
    for index, (size, shown) in enumerate(fitted(paragraphs, sizes, box.width, box.height)):
        page = deck.slides.add_slide(deck.slide_layouts[TITLE_AND_BODY])
        _add_title(page, slide.title + ", continued" * bool(index), alone=not paragraphs)
        _add_text(page, shown, size, box)
        if slide.picture:
            picture = page.shapes.add_picture(io.BytesIO(slide.picture), *map(Pt, frame))
            picture.element.nvPicPr.cNvPr.set("descr", slide.alt)
        _write(page.notes_slide.notes_text_frame, paragraphs_of("\n\n".join(slide.notes)))


def _around_picture(png: bytes, caption: list[Paragraph]) -> tuple[Box, Box]:
    """The picture's place, and its caption's: beside it or below, whichever leaves it larger."""
    width, height = Image.open(io.BytesIO(png)).size
    below = height_of(caption, SMALLEST, BODY.width)
    scale_beside = min(
        (BODY.width - layout.CAPTION_WIDTH - layout.MARGIN) / width, BODY.height / height
    )
    if height_of(caption, SMALLEST, layout.CAPTION_WIDTH) > BODY.height:
        scale_beside = 0
    scale = max(
        scale_beside, min(BODY.width / width, (BODY.height - below - layout.MARGIN) / height)
    )
    frame = BODY._replace(width=scale * width, height=scale * height)
    if scale == scale_beside:
        left = frame.width + layout.MARGIN
        return frame, BODY._replace(left=BODY.left + left, width=BODY.width - left)
    top = frame.height + layout.MARGIN / 2
    centred = frame._replace(left=BODY.left + (BODY.width - frame.width) / 2)
    return centred, BODY._replace(top=BODY.top + top, height=BODY.height - top)


def _add_title(page: Any, markdown: str, *, alone: bool) -> None:
    box, sizes = (
        (layout.HEADLINE, layout.HEADLINE_SIZES) if alone else (layout.TITLE, layout.TITLE_SIZES)
    )
    title, shape = paragraphs_of(f"# {markdown}"), page.shapes.title
    if alone:
        _place(shape, box)
    [(size, _)] = fitted(title, sizes, box.width, box.height)
    _write(shape.text_frame, title, size)
    for run in shape.text_frame.paragraphs[0].runs:
        run.font.color.rgb = TITLE_COLOUR


def _add_text(page: Any, paragraphs: list[Paragraph], size: int, box: Box) -> None:
    """One shape for each equation, each table, and the text between two."""
    spare = [page.placeholders[1]]
    for (latex, columns), run in groupby(paragraphs, lambda each: (each.latex, len(each.cells))):
        together = [*run]
        height = height_of(together, size, box.width)
        if columns:
            _add_table(page, together, size, box._replace(height=height))
        else:
            shape = spare.pop() if spare and not latex else page.shapes.add_textbox(0, 0, 0, 0)
            _place(shape, box if together[-1] is paragraphs[-1] else box._replace(height=height))
            _write(shape.text_frame, together, size)
            if latex:
                _make_equation(shape, latex, size)
        box = box._replace(top=box.top + height, height=box.height - height)
    for shape in spare:
        shape.element.getparent().remove(shape.element)


def _add_table(page: Any, rows: list[Paragraph], size: int, box: Box) -> None:
    table = page.shapes.add_table(len(rows), len(rows[0].cells), *map(Pt, box)).table
    table.first_row = False  # its heading is bold, and needs no dark band
    for row, written in zip(rows, table.rows, strict=True):
        written.height = Pt(height_of([row], size, box.width))
        for runs, cell in zip(row.cells, written.cells, strict=True):
            _write(cell.text_frame, [Paragraph(runs)], size)
            cell.text_frame.paragraphs[0].space_after = 0
            cell.margin_left = cell.margin_right = Pt(GAP * size / 2)


def _place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, box)


def _write(frame: Any, paragraphs: list[Paragraph], size: int | None = None) -> None:
    """Without a size, the text has the look of its placeholder."""
    for index, paragraph in enumerate(paragraphs):
        line = frame.add_paragraph() if index else frame.paragraphs[0]
        if size:
            _style(line, paragraph.marker, size)
        for run in paragraph.runs:
            written = line.add_run()
            written.text = run.text
            font = written.font
            font.bold, font.italic = run.bold, run.italic
            if size:
                font.size, font.name = Pt(size), "Courier New" if run.code else "Arial"
            if run.shift:
                font._element.set("baseline", "30000" if run.shift > 0 else "-25000")
    if size:
        frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0


def _style(line: Any, marker: str, size: int) -> None:
    line.space_before, line.space_after = Pt(0), Pt(GAP * size)
    indent = Pt(layout.INDENT * size) if marker else 0
    style = line._p.get_or_add_pPr()
    style.attrib.update({"marL": str(indent), "indent": str(-indent)})
    if marker.isdigit():
        etree.SubElement(style, qn("a:buAutoNum"), type="arabicPeriod", startAt=marker)
    elif marker:
        etree.SubElement(style, qn("a:buChar"), char=marker)
    else:
        etree.SubElement(style, qn("a:buNone"))


def _make_equation(shape: Any, latex: str, size: int) -> None:
    """Offer an equation, and keep the shape's text for programs that have none."""
    shape.text_frame.paragraphs[0].alignment = PP_ALIGN.CENTER
    as_text = deepcopy(shape.element)
    ems, lines = extent_of(latex)
    size = min(size, int(BODY.width / ems))
    # LibreOffice stretches an equation to fill its shape.
    left = BODY.left + (BODY.width - ems * size) / 2
    _place(shape, Box(left, shape.top.pt, ems * size, lines * layout.LINE * size))
    shape.text_frame.word_wrap = False
    body = shape.element.txBody
    body.replace(body.p_lst[0], parse_xml(MATH.format(office_math(latex, size))))
    choice, fallback = either = parse_xml(EQUATION)
    shape.element.addprevious(either)
    choice.append(shape.element)
    fallback.append(as_text)
