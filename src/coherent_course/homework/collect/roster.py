"""The class list and its groups, as a platform exports them or as an instructor types them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from coherent_course.homework import HomeworkError
from coherent_course.homework.collect.students import Source, Student
from coherent_course.homework.spreadsheet import by_column, read_table
from coherent_course.homework.text import plain, printable, run_together, words

FULL_NAMES = ("student", "full name", "name", "student name")
FIRST_NAMES = ("first name", "firstname", "given name")
LAST_NAMES = ("last name", "lastname", "surname", "family name")
# What a student might put in a file's name, as they would not a platform's internal number.
LOGINS = ("username", "sis login id", "email address", "email")
HANDLES = (*LOGINS, "id number", "student id", "sis user id", "sid", "orgdefinedid")
GROUP_COLUMNS = {"group", "group name", "group_name", "team"}
ID_COLUMNS = ("canvas_user_id", "login_id", "user name", "id", *HANDLES)
# The columns that give a platform away, and the one by which it knows a student.
KINDS = {
    "Canvas": ({"id", "section", "sis login id"}, "id"),
    "Moodle": ({"identifier", "grade", "last modified (grade)"}, "identifier"),
    "Moodle gradebook": ({"email address", "last downloaded from this course"}, "email address"),
    "Blackboard": ({"username", "last name", "first name"}, "username"),
}


@dataclass(frozen=True, eq=False)
class Entry:
    student: Student
    cells: dict[str, str]  # by the column's name in lower case

    @cached_property
    def names(self) -> list[str]:
        return words(self.student.name)

    @cached_property
    def key(self) -> str:
        return handle(self.student.id)

    @cached_property
    def spellings(self) -> set[str]:
        """annlee and leeann."""
        return {"".join(self.names[i:] + self.names[:i]) for i in range(len(self.names))}

    @cached_property
    def handles(self) -> set[str]:
        given = [self.cells.get(column, "") for column in HANDLES]
        given += [] if "section" in self.cells else [self.cells.get("id", "")]
        return {handle(form) for text in given for form in (text, text.partition("@")[0])} - {""}


@dataclass(frozen=True)
class Roster:
    columns: list[str]
    rows: list[list[str]]
    groups: dict[str, str] = field(default_factory=dict)  # by student, from a list of their own

    @cached_property
    def kind(self) -> str:
        header = set(map(plain, self.columns))
        kinds = [kind for kind, (telling, _) in KINDS.items() if telling <= header]
        is_brightspace = "end-of-line indicator" in header  # whose other columns are Blackboard's
        return kinds[0] if kinds and not is_brightspace else ""

    @cached_property
    def records(self) -> list[dict[str, str]]:
        return [by_column(self.columns, row) for row in self.rows]

    @cached_property
    def entries(self) -> list[Entry]:
        entries = []
        for cells in self.records:
            key = _first(cells, (KINDS[self.kind][1],) if self.kind else ("id", *HANDLES))
            if self.kind == "Moodle":
                key = re.sub(r"\D", "", key)  # Participant 123
            name = _name(cells) or key
            # Canvas adds rows for points and posting, and one for its Student View.
            if name and (key or not self.kind) and name != "Student, Test":
                entries.append(Entry(Student(name, key), cells))
        return entries

    @cached_property
    def _members(self) -> dict[str, list[Entry]]:
        members: dict[str, list[Entry]] = {}
        for entry in self.entries:
            own = entry.cells.get("group", "") if self.kind == "Moodle" else ""
            if name := run_together(self.groups.get(str(entry.student), own)):
                members.setdefault(name, []).append(entry)
        return members

    def team(self, student: Student, source: Source) -> list[Entry]:
        """The members of the group that a platform named in place of a student."""
        return self._members.get(run_together(student.name), []) if source.platform else []

    def with_id(self, text: str) -> list[Entry]:
        """By the platform's id, a username, an address or a student number."""
        return [e for e in self.entries if handle(text) == e.key or handle(text) in e.handles]

    def find(self, student: Student, source: Source) -> list[Entry]:
        """Those who handed it in: one student, the members of a group, or nobody on the list."""
        if same := [entry for entry in self.entries if entry.student == student]:
            return same
        if members := self.team(student, source):
            return members  # the number beside the name is one member's, or the group's own
        if source.platform == "Blackboard":
            return self._by_username(source.key)
        if source.platform and source.platform == self.kind:
            key = handle(student.id if source.group else source.key)
            same = [entry for entry in self.entries if entry.key == key]
            return [e for e in same if source.certain or run_together(student.name) in e.spellings]
        internal = source.platform in ("Canvas", "Moodle", "Brightspace")
        known = set() if internal else {handle(source.key), handle(student.id)}
        if listed := [entry for entry in self.entries if entry.handles & known]:
            return listed if len(listed) == 1 else []
        entry = self.named(student.name, in_part=not source.platform)
        return [entry] if entry else []

    def named(self, text: str, in_part: bool = True) -> Entry | None:
        """The one student whose id, address or name is in the text. None if two could be meant."""
        found = words(text)
        # A short number may be the course's or the year.
        own = {handle(word) for word in found if len(word) > 4 or not word.isdigit()}
        own |= {handle(text), "".join(found)}
        by_handle = {entry for entry in self.entries if entry.handles & own}
        fits = [e for e in self.entries if _within(e.names, found) or e.spellings & own]
        # Ann Lee Wu is not Ann Lee.
        by_name = {e for e in fits if not any(Counter(e.names) < Counter(o.names) for o in fits)}
        if by_handle and by_name:
            matches = by_handle & by_name
        else:
            letters = [word for word in found if not word.isdigit()]
            is_name = in_part and len("".join(letters)) > 1 and not by_name
            partly = {e for e in self.entries if is_name and _within(letters, e.names)}
            # ann.ipynb is as much Ann Li's as it is that of Ann Lee, whose username is ann.
            matches = by_name or by_handle | partly
        return matches.pop() if len(matches) == 1 else None

    def _by_username(self, head: str) -> list[Entry]:
        parts = head.split("_")
        for username in (handle("_".join(parts[i:])) for i in range(1, len(parts))):
            if found := [entry for entry in self.entries if username in entry.handles]:
                return found if len(found) == 1 else []
        return []


def read_roster(path: Path) -> Roster:
    def is_header(names: set[str]) -> bool:
        return bool(names & {*FULL_NAMES, *LAST_NAMES, "identifier", "username"})

    table = read_table(path, is_header, "a column such as Student, Name, Last name or Username")
    for count, row in enumerate(table.rows, start=table.first_row):
        if any(row[len(table.columns) :]):
            raise HomeworkError(f"{path}, row {count}: it has more cells than the header.")
    rows = [list(map(printable, row)) for row in table.rows if any(map(str.strip, row))]
    roster = Roster([column.strip() for column in table.columns], rows)
    for entry in roster.entries:
        if re.fullmatch(r"(?i)\d[.,]?\d*e\+\d+", entry.student.id):
            raise HomeworkError(
                f"{path}: a spreadsheet has cut the id of {entry.student.name} to "
                f"{entry.student.id}. Download the file again, and give it unopened."
            )
    keys = Counter(entry.key or entry.student.name for entry in roster.entries)
    if twice := [key for key, count in keys.items() if count > 1]:
        raise HomeworkError(f"{path} has {twice[0]} twice. Each student needs an id of their own.")
    if not keys:
        raise HomeworkError(f"{path} lists no student.")
    return roster


def read_groups(path: Path, roster: Roster) -> dict[str, str]:
    """The name of each student's group, by the student as the roster prints them.

    Most platforms name a group's files for the group alone.
    """
    table = read_table(path, lambda names: bool(names & GROUP_COLUMNS), "a column named Group")
    groups: dict[str, str] = {}
    for count, row in enumerate(table.rows, start=table.first_row):
        cells = by_column(table.columns, [cell.strip() for cell in row])
        if group := next((text for name, text in cells.items() if name in GROUP_COLUMNS), ""):
            if not (entry := _member(cells, roster)):
                raise HomeworkError(
                    f"{path}, row {count}: it fits no one student on the roster. "
                    "Give their username, or delete the row."
                )
            if groups.setdefault(str(entry.student), group) != group:
                raise HomeworkError(f"{path}, row {count}: {entry.student} is in two groups.")
    return groups


def _member(cells: dict[str, str], roster: Roster) -> Entry | None:
    for text in filter(None, map(cells.get, ID_COLUMNS)):
        if len(found := roster.with_id(text)) == 1:
            return found[0]
    return roster.named(_name(cells), in_part=False)


def _within(some: list[str], others: list[str]) -> bool:
    return bool(some) and some[0] in others and Counter(some) <= Counter(others)


def _first(cells: dict[str, str], columns: tuple[str, ...]) -> str:
    return next(filter(None, map(cells.get, columns)), "")


def _name(cells: dict[str, str]) -> str:
    in_parts = f"{_first(cells, FIRST_NAMES)} {_first(cells, LAST_NAMES)}"
    return _first(cells, FULL_NAMES) or in_parts.strip()


def handle(text: str) -> str:
    """A spreadsheet drops the zeros in front of a number, and may add .0 behind it."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", plain(text).lstrip("#'"))
