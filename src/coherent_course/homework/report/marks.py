"""marks.csv, which shows the decisions that stand and takes new ones.

A row's `seen` names the decisions that it showed when it was written. That tells what a person has
typed since from what is merely out of date. Formats 1 and 2 had only this file, whose rows become
the first decisions when it is read.
"""

import contextlib
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from coherent_course.cells import as_text
from coherent_course.homework import HomeworkError
from coherent_course.homework.assignment import ADJUSTMENTS, Assignment
from coherent_course.homework.collect.roster import Entry, handle
from coherent_course.homework.collect.students import Student
from coherent_course.homework.report.decisions import FILE as DECISIONS
from coherent_course.homework.report.decisions import Decision, Decisions, Key, Mark
from coherent_course.homework.spreadsheet import SAVE_AS, Table, by_column, read_table, write_csv
from coherent_course.homework.text import plain, printable, words

FILE = "marks.csv"
COLUMNS = ["student", "id", "exercise", "answered", "out of", "mark", "comment"]
COLUMNS += ["conflict", "earlier", "ref", "version", "seen"]

Cells = dict[str, str]  # of one row, by the column's name in lower case
Given = tuple[float | None, str]  # points and a comment


@dataclass(frozen=True)
class Line:
    """What we know of one answer, or one adjustment, that the instructor may mark."""

    student: Student
    entry: Entry | None
    label: str
    needs_row: bool
    answered: str = ""
    out_of: str = ""
    version: str = ""

    def is_called(self, text: str) -> bool:
        """By a whole name in any order, or by any id on the roster."""
        ids = {handle(self.student.id), self.student.ref}
        ids |= self.entry.handles if self.entry else set()
        return handle(text) in ids or sorted(words(text)) == sorted(words(self.student.name))


def settle_marks(
    folder: Path, assignment: Assignment, lines: dict[Key, Line], files: Sequence[Path]
) -> dict[Key, Mark]:
    """Keep what is new in marks.csv and in the markers' files, and write marks.csv afresh."""
    decisions = Decisions(assignment)
    if (folder / DECISIONS).exists():
        decisions.merge(folder / DECISIONS)

    def standing() -> dict[Key, Mark]:
        versions = dict.fromkeys(decisions.by_key, "") | {k: v.version for k, v in lines.items()}
        return {key: decisions.mark(key, version) for key, version in versions.items()}

    before = standing()
    sheet = Sheet(folder / FILE, decisions, lines)
    behind = sheet.behind()
    for path in files:
        if not path.is_file():
            raise HomeworkError(f"There is no file named {path}.")
        if path.suffix.lower() == ".json":
            decisions.merge(path)
        else:
            Sheet(path, decisions, lines)
    marks = standing()
    decisions.save(folder)
    sheet.write(marks)

    news = [
        f"{FILE} was out of date on {_about(lines[k])}. What stands is {marks[k]}" for k in behind
    ]
    for key, line in lines.items():
        old, new = before[key], marks[key]
        if old.is_given and not new.conflict and str(old) != str(new):
            news.append(f"{_about(line)} was {old}, and is now {new}")
        elif not new.conflict and (late := [d for d in new.earlier if d not in old.earlier]):
            news.append(f"{_about(line)} has changed since it was given {late[0]}")
    for text in news:
        print(printable(text))
    if news:
        print(
            f"To undo any of that, type over it in {FILE}. Its column `earlier` has the old marks."
        )
    return marks


def _about(line: Line) -> str:
    return f"{line.label} of {line.student}"


class Sheet:
    """The file as a person left it, with any columns of their own. Opening it adds what is new."""

    def __init__(self, path: Path, decisions: Decisions, lines: dict[Key, Line]) -> None:
        self.path, self.decisions, self.lines = path, decisions, lines
        self.table = _read(path) if path.exists() else Table(list(COLUMNS), [])
        self.names = list(map(plain, self.table.columns))
        self.is_before_format_3 = "seen" not in self.names
        self.rows: list[tuple[Key, Cells]] = []
        for index, row in enumerate(self.table.rows):
            with self._blaming(index):
                cells = self._named(row)
                self.rows.append(((self._ref(cells), plain(cells["exercise"])), cells))
        # A row that a person adds has seen what the file's other row for that answer shows.
        self.seen = {key: cells["seen"].split() for key, cells in self.rows if cells["seen"]}
        self.edits: dict[Key, Given] = {}
        for index, (key, cells) in enumerate(self.rows):
            with self._blaming(index):
                self._take(key, cells)

    @contextlib.contextmanager
    def _blaming(self, index: int) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            row = self.table.first_row + index
            raise HomeworkError(f"{self.path}, row {row}: {error}") from error

    def _named(self, row: list[str]) -> Cells:
        columns = self.table.columns
        cells = dict.fromkeys(COLUMNS, "") | by_column(columns, list(map(_typed, row)))
        # A spoilt accent in a name does no harm: the row has a ref, or the name fits nobody.
        typed = [cell for name, cell in cells.items() if name not in ("student", "id")]
        if not self.table.is_unicode and not "".join([*columns, *typed]).isascii():
            raise ValueError(f"it has letters in an unknown encoding. {SAVE_AS}")
        if (cells["mark"] or cells["comment"]) and any(row[len(columns) :]):
            raise ValueError("it has more cells than the header. Quote any comma.")
        return cells

    def _ref(self, cells: Cells) -> str:
        if cells["ref"] or not (cells["mark"] or cells["comment"]):
            return plain(cells["ref"])
        texts = list(filter(None, [cells["student"], cells["id"]]))
        if not texts:
            raise ValueError("it does not say whose it is. Give the student's name or number.")
        fits = set.intersection(*map(self._called, texts))
        if len(fits) != 1:
            raise ValueError(
                f"{' with the id '.join(texts)} fits {len(fits) or 'no'} students. "
                "Give the whole name, or the id, as in grades.csv."
            )
        return fits.pop()

    def _called(self, text: str) -> set[str]:
        return {ref for (ref, _), line in self.lines.items() if line.is_called(text)}

    def _take(self, key: Key, cells: Cells) -> None:
        if cells["earlier"] and self.is_before_format_3:  # which kept old marks only there
            words_alone = cells["earlier"].removeprefix("was ")
            self._add(Decision("", *key, "replaced", "", words_alone, "", []), "replaced")
        if not (cells["mark"] or cells["comment"] or cells["seen"]):
            return
        version = self._version(key, cells)
        seen = cells["seen"].split() or self.seen.get(key, [])
        shown, now = self.decisions.mark(key, version, seen), self.decisions.mark(key, version)
        if "comment" not in self.names:  # deleting the column withdraws nothing
            cells["comment"] = shown.comment
        if (given := self._given(key, cells)) == (shown.points, shown.comment):
            return
        self._require_owner(key, cells)
        if self.edits.setdefault(key, given) != given:
            raise ValueError("an earlier row marks the same answer differently.")
        if given != (now.points, now.comment):
            typed = cells["mark"], cells["comment"]
            self._add(Decision("", *key, version, *typed, self.path.name, seen), cells["version"])

    def _add(self, made: Decision, version: str) -> None:
        """Its id comes from the row as it was typed, so the same row never counts twice."""
        points = self.decisions.points(made.label, made.mark)
        row = repr([made.ref, made.label, version, points, made.comment, made.replaces])
        self.decisions.add(replace(made, id="d" + hashlib.sha256(row.encode()).hexdigest()[:10]))

    def _given(self, key: Key, cells: Cells) -> Given:
        return self.decisions.points(key[1], cells["mark"]), cells["comment"]

    def _version(self, key: Key, cells: Cells) -> str:
        """A row without one is for the answer as it is now."""
        now = self.lines[key].version if key in self.lines else ""
        return "" if key[1] in ADJUSTMENTS else plain(cells["version"]) or now

    def _require_owner(self, key: Key, cells: Cells) -> None:
        """Someone may have copied a row, and changed the name but not the ref."""
        if not re.fullmatch(r"s[0-9a-f]{10}", key[0]):
            raise ValueError(f"the ref {key[0]!r} is not a student's. Empty it, and give the name.")
        if self.is_before_format_3 or key not in self.lines:
            return
        for text in filter(None, [cells["student"], cells["id"]]):
            if not self.lines[key].is_called(text) and self._called(text):
                raise ValueError(
                    f"it names {text}, but its ref is that of {self.lines[key].student}. "
                    "Empty the columns ref, version and seen."
                )

    def behind(self) -> list[Key]:
        """Where the file lacks a decision that stands, as an older copy of it would."""
        rows: dict[Key, list[Cells]] = {}
        for key, cells in self.rows:
            rows.setdefault(key, []).append(cells)

        def shows(key: Key, cells: Cells) -> bool:
            mark = self.decisions.mark(key, self._version(key, cells))
            return bool(mark.conflict) or self._given(key, cells) == (mark.points, mark.comment)

        absent = [dict.fromkeys(COLUMNS, "")]
        return [k for k in self.lines if not any(shows(k, own) for own in rows.get(k, absent))]

    def write(self, marks: dict[Key, Mark]) -> None:
        """Bring our columns up to date, and add the rows that are needed."""
        columns = self.table.columns + [name for name in COLUMNS if name not in self.names]
        rows: list[tuple[Key, list[str]]] = []
        listed = set()
        for (key, cells), row in zip(self.rows, self.table.rows, strict=True):
            # A second row for one answer, or an unmarked one for a student who is gone, misleads.
            is_gone = cells["answered"] and key not in marks
            is_spare = is_gone or (key in self.lines and key in listed)
            if not is_spare or any(cell for name, cell in cells.items() if name not in COLUMNS):
                rows.append((key, row))
                listed.add(key)
        for key, line in self.lines.items():
            rows += [(key, [])] if key not in listed and (line.needs_row or marks[key].seen) else []
        written = []
        for key, row in rows:
            ours = _ours(self.lines[key], marks[key]) if key in self.lines else {}
            pairs = zip_longest(columns, row, fillvalue="")
            written.append([ours.get(plain(name), cell) for name, cell in pairs])
        if [columns, written] != [self.table.columns, self.table.rows] or not self.path.exists():
            write_csv(self.path, [columns, *written], self.table.delimiter)


def _read(path: Path) -> Table:
    table = read_table(path, {"exercise", "mark"}.issubset, "the columns exercise and mark")
    for name in COLUMNS:
        if len(twins := [column for column in table.columns if plain(column) == name]) > 1:
            raise HomeworkError(f"{path} has the columns {' and '.join(twins)}. Rename your own.")
    return table


def _typed(cell: str) -> str:
    """Without the apostrophe that keeps it from being a formula, or a spreadsheet's line ends."""
    text = cell.strip().replace("\r\n", "\n")
    return text[1:] if as_text(text[1:]) == text else text


def _ours(line: Line, mark: Mark) -> Cells:
    texts = {
        "student": line.student.name,
        "id": line.student.id,
        "comment": mark.comment,
        "conflict": " | ".join(map(str, mark.conflict)),
        "earlier": " | ".join(f"was {decision}" for decision in mark.earlier),
    }
    return {name: as_text(text) for name, text in texts.items()} | {
        "exercise": line.label,
        "answered": line.answered,
        "out of": line.out_of,
        "mark": mark.typed,
        "ref": line.student.ref,
        "version": line.version,
        "seen": " ".join(mark.seen),
    }
