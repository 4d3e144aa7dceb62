"""Names and headings as people type them, brought to forms that can be compared or printed."""

import re
import unicodedata


def printable(text: str) -> str:
    """Accents in one form, and nothing that a terminal would obey."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text)


def plain(text: str) -> str:
    return " ".join(text.split()).casefold()


def words(text: str) -> list[str]:
    """Without case, accents, apostrophes or punctuation, which people type as they please."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return split_words(re.sub("[\u0300-\u036f'’]", "", letters))


def split_words(text: str) -> list[str]:
    """The runs of letters and digits, with the vowel signs and other marks that they carry."""
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()


def run_together(text: str) -> str:
    """annlee, for Ann Lee."""
    return "".join(words(text))
