"""CSV files as spreadsheets save them, and as they open them safely."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bs4 import UnicodeDammit

from coherent_course.homework import HomeworkError
from coherent_course.homework.storage import replace_text
from coherent_course.homework.text import plain

SAVE_AS = 'Save it as "CSV UTF-8".'


@dataclass
class Table:
    columns: list[str]
    rows: list[list[str]]
    delimiter: str = ","
    first_row: int = 2  # as the spreadsheet numbers it
    is_unicode: bool = True  # if not, letters outside ASCII are a guess


def read_table(path: Path, is_header: Callable[[set[str]], bool], expected: str) -> Table:
    """The delimiter depends on the spreadsheet's language. The header shows which it was."""
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    is_unicode = (decoded.original_encoding or "").startswith("utf")
    tables = []
    for delimiter in ",;\t":
        text = io.StringIO(decoded.unicode_markup, newline="")
        try:
            rows = list(csv.reader(text, delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise HomeworkError(f"{path} cannot be read: {error}. {SAVE_AS}") from error
        headers = [index for index, row in enumerate(rows) if is_header(set(map(plain, row)))]
        tables += [Table(rows[i], rows[i + 1 :], delimiter, i + 2, is_unicode) for i in headers[:1]]
    if not tables:
        raise HomeworkError(f"{path} has no header with {expected}. {SAVE_AS}")
    return max(tables, key=lambda table: len(table.columns))


def by_column(columns: list[str], row: list[str]) -> dict[str, str]:
    """A row's cells by the column's name in lower case. A short row ends in empty ones."""
    return dict(zip(map(plain, columns), row + [""] * len(columns), strict=False))


def number(text: str) -> float:
    """With a decimal point or comma. No mark is in the thousands."""
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def rounded(points: float) -> float:
    points = round(points, 2)
    return int(points) if points == int(points) else points


def write_csv(
    path: Path,
    rows: Sequence[Sequence[object]],
    delimiter: str = ",",
    encoding: str = "utf-8-sig",  # Excel needs the mark to read accents
) -> None:
    text = io.StringIO()
    # All text is quoted, or a semicolon in it would start a new cell in some languages.
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    replace_text(path, text.getvalue(), encoding)
