"""Choose what goes on each slide of a chapter, and what goes in the speaker's notes."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from coherent_course.authoring.markup import captioned, main_line, without_solutions
from coherent_course.authoring.plain import FENCED, plain_markdown, with_values
from coherent_course.authoring.quick_checks import OPENING, read_quick_check
from coherent_course.slides.layout import BODY, SMALLEST, height_of, paragraphs_of

FULL_DECK = 20
ESSENTIAL, SECTION, EQUATION = range(3)  # the order in which slides get a place in it
SUMMARY = "What to remember"
STATEMENTS = {"definition", "theorem", "proposition", "lemma", "corollary"}
PICTURE = re.compile(r"<picture (?P<png>\S*) (?P<alt>.*?)>\n(?P<caption>.+)", re.DOTALL)
FORMULA = re.compile(
    r"^(?P<lead>.+)\n\n(?P<formula>\$\$[^$]+\$\$).*(?:\n\n(?P<rest>[a-z].*))?", re.MULTILINE
)
TABLE = re.compile(r"^\|.*(?:\n\|.*)+", re.MULTILINE)
BLOCK = re.compile("|".join(each.pattern for each in (FENCED, FORMULA, TABLE)), re.MULTILINE)
# Mathematics, code and quotations come first, so that no sentence ends inside them.
SENTENCE = re.compile(
    r"""(?:\$[^$]+\$|`[^`]+`|"[^"]+"|.)+?(?:(?:(?<=[.?!])|(?<=[.?!]["*)]))(?= +[A-Z$"*`])|$)""",
    re.MULTILINE,
)


@dataclass(eq=False)
class Slide:
    """Every text is plain Markdown. A slide with no text shows its title large."""

    title: str
    text: str
    notes: list[str] = field(default_factory=list)
    picture: bytes | None = None
    alt: str = ""
    rank: int = ESSENTIAL


def outline_of(chapter: NotebookNode) -> list[Slide]:
    """The slides of an executed chapter. The first bears its title."""
    prose = NotebookNode(cells=[*_as_prose(without_solutions(chapter))])
    slides: list[Slide] = []
    for heading, run in groupby(main_line(prose), key=lambda piece: piece[0]):
        title = plain_markdown(heading.lstrip("# "))
        pieces = [text.removeprefix(heading).strip() for _, _, text in run]
        if not slides:
            slides += [Slide(title, ""), *_opening(pieces)]
        elif title == SUMMARY:
            slides += _summary(pieces)
        else:
            slides += _section(title, pieces)
    for slide in slides:
        if slide.title == "Vote":
            _show_its_figure(slide, slides)
    return _cut_to_size(slides)


def _as_prose(chapter: NotebookNode) -> Iterator[NotebookNode]:
    """Markdown cells alone: the text with its values, the figures, and what the code printed."""
    for cell in chapter.cells:
        tags = [tag for tag in cell.metadata.get("tags", []) if tag != "hide-input"]
        if cell.cell_type == "markdown":
            yield new_markdown_cell(with_values(cell), metadata={"tags": tags})
        elif not tags:
            for output, below in captioned(cell):
                if below:
                    png, alt = output.data["image/png"], output.metadata["image/png"]["alt"]
                    caption = below.data["text/markdown"]
                    if "explorer" in output.metadata:
                        caption += " *Interactive in the book.*"
                    yield new_markdown_cell(f"<picture {png.strip()} {alt}>\n{caption}")
                else:
                    printed = output.get("text") or output.get("data", {}).get("text/plain", "")
                    yield new_markdown_cell(f"```\n{printed.rstrip()}\n```")


def _opening(pieces: list[str]) -> list[Slide]:
    """The first paragraph, what leads up to the last run of questions, and those questions."""
    shown = [slide for piece in pieces for slide in _slides_in("The case", piece)]
    if not (paragraphs := _paragraphs(pieces)):
        return shown
    told = [sentences(paragraph) for paragraph in paragraphs]
    last = max((at for at, said in enumerate(told) if any(map(_asks, said))), default=0)
    runs = [[*run] for asks, run in groupby(told[last], _asks) if asks]
    questions = runs[-1] if runs else []
    before = told[last][: told[last].index(questions[0])] if last else []
    case = [sentence for sentence in told[0] + before if sentence not in questions]
    slides = [Slide("The case", _bullets(case), paragraphs), *shown]
    asked = [Slide(" ".join(questions), "")] if questions else []
    return asked + slides if told[0][0] in questions else slides + asked


def _summary(pieces: list[str]) -> list[Slide]:
    """A later paragraph that links to another chapter looks ahead, and is left to the notes."""
    first, *rest = "\n\n".join(pieces).split("\n\n")
    slides = [Slide(SUMMARY, _bullets(sentences(plain_markdown(first))), _paragraphs(pieces))]
    for paragraph in rest:
        if "\n" in paragraph:
            slides += _slides_in(SUMMARY, paragraph)
        elif ".ipynb" not in paragraph:
            slides.append(Slide(SUMMARY, _bullets(sentences(plain_markdown(paragraph)))))
    return slides


def _asks(sentence: str) -> bool:
    return sentence.rstrip('"*)').endswith("?")


def _section(title: str, pieces: list[str]) -> list[Slide]:
    """Prose goes with the slide before it, or at the start or after a vote with the next."""
    slides: list[Slide] = []
    waiting: list[str] = []
    notes = waiting
    for part in (part for piece in pieces for part in _parts(piece)):
        if found := _slides_in(title, part):
            found[0].notes[:0], waiting = waiting, []
            slides += found
            notes = waiting if part.startswith(OPENING) else found[-1].notes
        else:
            notes += _paragraphs([part])
    if not slides:
        return [Slide(title, _bullets(_gist(waiting)), waiting, rank=SECTION)] if waiting else []
    slides[-1].notes += waiting
    return slides


def _gist(paragraphs: list[str]) -> list[str]:
    """The first paragraph. If that only announces the others, then also how each starts."""
    told = [sentences(text) for text in paragraphs if "\n" not in text]  # no table, list or code
    return told[0] if told and len(told[0]) > 1 else [said[0] for said in told]


def _parts(piece: str) -> list[str]:
    """Each fenced block, table, and formula with its paragraph, and the prose between them."""
    if piece.startswith(OPENING):
        return [piece]
    ends = (at for found in BLOCK.finditer(piece) for at in found.span())
    cuts = pairwise([0, *ends, len(piece)])
    return [part for start, end in cuts if (part := piece[start:end].strip())]


def _slides_in(title: str, part: str) -> list[Slide]:
    if picture := PICTURE.match(part):
        png = base64.b64decode(picture["png"])
        return [Slide(title, plain_markdown(picture["caption"]), picture=png, alt=picture["alt"])]
    if part.startswith(OPENING):
        return _vote(part)
    block = FENCED.match(part)
    if block and (kind := (block["name"] or "").removeprefix("prf:")) in STATEMENTS:
        heading = ": ".join(filter(None, [kind.capitalize(), plain_markdown(block["title"])]))
        return [Slide(heading, plain_markdown(block["body"]))]
    if TABLE.fullmatch(part):
        table = plain_markdown(part)
        fits = height_of(paragraphs_of(table), SMALLEST, BODY.width) <= BODY.height
        return [Slide(title, table)] if fits else []
    if not block and (found := FORMULA.fullmatch(plain_markdown(part))):
        rest = sentences(found["rest"] or "")[:1]
        text = "\n\n".join([sentences(found["lead"])[-1], found["formula"], *rest])
        return [Slide(title, text, _paragraphs([part]), rank=EQUATION)]
    return []


def _vote(source: str) -> list[Slide]:
    check = read_quick_check(source)
    choices = {str(number): f"{number}. {text}" for number, text in enumerate(check.choices, 1)}
    asked = "\n".join([check.question, "", *choices.values()])
    right = choices.get(check.right, check.right)
    answer = f"{check.question}\n\n**{right}**\n\n{check.reasons[check.right]}"
    why_not = [f"Not {key}: {why}" for key, why in check.reasons.items() if key != check.right]
    return [
        Slide("Vote", plain_markdown(asked)),
        Slide("Answer", plain_markdown(answer), [*map(plain_markdown, why_not)]),
    ]


def _show_its_figure(vote: Slide, slides: list[Slide]) -> None:
    for number in re.findall(r"Figure \d+\.\d+", vote.text)[:1]:
        for slide in slides:
            if slide.text.startswith(f"**{number}.**"):
                vote.picture, vote.alt = slide.picture, slide.alt


def _cut_to_size(slides: list[Slide]) -> list[Slide]:
    """Leave out what there is no room for, and pass its notes to the next slide."""
    spare = [
        slide
        for slide in sorted(slides, key=lambda s: s.rank)[FULL_DECK:]
        if slide.rank != ESSENTIAL
    ]
    kept: list[Slide] = []
    orphans: list[str] = []
    for slide in slides:
        if slide in spare:
            orphans += slide.notes
        else:
            slide.notes[:0], orphans = orphans, []
            kept.append(slide)
    kept[-1].notes += orphans
    return kept


def _paragraphs(pieces: list[str]) -> list[str]:
    prose = (plain_markdown(p) for p in pieces if not p.startswith((OPENING, "<picture ")))
    return [text for piece in prose for text in re.split(r"\n\n+", piece) if text]


def sentences(paragraph: str) -> list[str]:
    return [sentence.strip() for sentence in SENTENCE.findall(paragraph)]


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
