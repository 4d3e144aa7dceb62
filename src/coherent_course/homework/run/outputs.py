"""Turn what a student's process says of a cell, which is not trusted, into text and bitmaps."""

import re
from typing import Any

from coherent_course.homework.limits import IMAGE_TYPES, SHOWN_CHARACTERS, SHOWN_IMAGES
from coherent_course.homework.results import Shown
from coherent_course.homework.run.channel import Message
from coherent_course.homework.run.submission import Cell
from coherent_course.homework.text import printable


def trouble(reply: Message) -> str:
    raised = f"raised {_brief(reply['error'])}" if "error" in reply else ""
    if reply.get("error") == "ModuleNotFoundError":  # the instructor may want to install it
        raised += f" ({_brief(reply.get('why'))})"
    return str(reply.get("stopped", raised))


def _brief(text: Any) -> str:
    return printable(str(text)[:300])


def show(cell: Cell, reply: Message) -> Shown:
    bundles = [*cell.attachments.values(), *reply.get("images", [])]
    images = [image for bundle in bundles for image in _images(bundle)][:SHOWN_IMAGES]
    text = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", str(reply.get("text", ""))[:SHOWN_CHARACTERS])
    text = text.rstrip("\n")
    if "stopped" in reply:
        text += f"\nThis cell {reply['stopped']}."
    elif "error" in reply:
        text += "\n" + _brief(f"{reply['error']}: {reply.get('why')}")
    return Shown(cell.is_code, cell.source, text.strip("\n"), images)


def _images(bundle: Any) -> list[str]:
    kinds = [kind for kind in IMAGE_TYPES if isinstance(bundle, dict) and kind in bundle]
    return [f"data:{k};base64,{re.sub(r'[^A-Za-z0-9+/=]', '', str(bundle[k]))}" for k in kinds]
