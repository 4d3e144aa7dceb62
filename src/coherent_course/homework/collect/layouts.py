"""Work out whose each file is. The layout is decided once, for the whole export."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from coherent_course.homework import HomeworkError
from coherent_course.homework.collect.exports import GRADESCOPE_LIST, File
from coherent_course.homework.collect.platforms import by_platform
from coherent_course.homework.collect.roster import Roster
from coherent_course.homework.collect.students import HandIn, Source, Student
from coherent_course.homework.text import words

EXTENSION = re.compile(r"(\.ipynb)?\.[a-z]\w{0,4}$", re.IGNORECASE)
VERSION = r"copy of|copy ?\d*|v\d+|final|draft|old|new|revised|untitled\d*"
NAME_AND_ID = re.compile(r"(?P<name>\D+?)[ _-]+\(?(?P<id>\d{3,})\)?")
SECTION = re.compile(r"(?i)(section|sec|lab|tutorial|recitation)([ _-]+\w{1,3}|\d+\w?)")
ASK = (
    "Nothing was graded. Give the class list with --roster FILE, or give each student a folder, "
    "or grade one student's files with --student NAME."
)
Trail = tuple[str, ...]


def sort_by_student(
    files: list[File], title: str, has_work: Callable[[File], bool], roster: Roster | None = None
) -> tuple[list[HandIn], list[File]]:
    """Each student's files, and the files that are nobody's work."""
    found, rest = by_platform(files)
    top = _wrappers(files, title, is_class=bool(found))
    groups = _Plain(title, has_work, roster).sort(
        [file for file in rest if file.visible[: len(top)] == top and file.visible != top], len(top)
    )
    found += groups
    claimed = {file.parts for hand_in in found for file in hand_in.files}
    claimed |= {file.parts for file in rest if found and file.parts[-1] == GRADESCOPE_LIST}
    ignored = [file for file in rest if file.is_handed_in and file.parts not in claimed]
    return sorted(found, key=lambda hand_in: str(hand_in.student).casefold()), ignored


def _wrappers(files: list[File], title: str, is_class: bool) -> Trail:
    """The folders that hold the whole class, and so name no student."""
    work = [file for file in files if file.is_work]
    shared = tuple(os.path.commonprefix([file.parts[:-1] for file in work]))
    notebooks = [file.parts[len(shared) :] for file in work if file.content is not None]
    if is_class or len(notebooks) > 1 or any(len(parts) > 1 for parts in notebooks):
        return shared
    while shared and not _name(shared[-1], title):
        shared = shared[:-1]
    return shared[:-1]


def _name(text: str, title: str) -> str:
    """What is left of a name without the assignment's, or the marks of a second copy."""
    filler = rf"(?<![^\W_])({re.escape(title)}(-\d$)?|{VERSION})(?![^\W_])"
    return " ".join(re.sub(rf"(?i)[ _-]*({filler}|\(\d\d?\))[ _-]*", " ", text).split())


class _Plain:
    """Files and folders that people named."""

    def __init__(self, title: str, has_work: Callable[[File], bool], roster: Roster | None) -> None:
        self.title, self.has_work, self.roster = title, has_work, roster

    def sort(self, files: list[File], depth: int) -> list[HandIn]:
        files = sorted(files, key=lambda file: file.age)
        listed, rest = defaultdict(list), []
        for file in files:
            if student := self._listed(file, depth):
                listed[student].append(file)
            else:
                rest.append(file)
        found = [
            HandIn(student, [file for file in own if file.is_handed_in], Source(certain=True))
            for student, own in listed.items()
        ]
        sections = self._sections(files, depth)
        groups: dict[tuple[str, Student], list[File]] = defaultdict(list)
        for file in rest:
            section = "".join(name for name in file.parts[depth : depth + 1] if name in sections)
            level = depth + bool(section)
            is_loose = level == len(file.parts) - 1 and not file.is_folder
            if level < len(file.visible) and (file.is_work or not is_loose):
                groups[section, self._student(file, level)].append(file)
        everyone = [student for _, student in groups]
        for (section, student), own in groups.items():
            if everyone.count(student) > 1:
                student = replace(student, name=f"{student.name} [{section}]", ref="")
            level = depth + bool(section)
            self._require_one_person(own, level, everyone, student)
            found.append(HandIn(student, [file for file in own if file.is_handed_in]))
        return found

    def _label(self, file: File, level: int) -> str:
        part = file.parts[level]
        is_file = level == len(file.parts) - 1 and not file.is_folder
        if not is_file and not part.lower().endswith(".zip"):
            return part
        stem = EXTENSION.sub("", part)
        return _name(stem, self.title) or re.sub(r" ?\(\d+\)$", "", stem)

    def _student(self, file: File, level: int) -> Student:
        name = self._label(file, level)
        found = NAME_AND_ID.fullmatch(name)
        return Student(found["name"], found["id"]) if found else Student(name)

    def _listed(self, file: File, depth: int) -> Student | None:
        """The student on the roster whom the path names."""
        if not self.roster or not (file.is_work or file.is_folder or len(file.parts) > depth + 1):
            return None
        labels = [self._label(file, level) for level in range(depth, len(file.visible))]
        named = [entry.student for entry in map(self.roster.named, labels) if entry]
        if len(set(named)) > 1 and self.has_work(file):
            raise HomeworkError(
                f"{file} names both {' and '.join(map(str, dict.fromkeys(named)))}, so nothing "
                "was graded. Rename the file or its folder."
            )
        return named[0] if named else None

    def _sections(self, files: list[File], depth: int) -> set[str]:
        """The folders that hold several students: those so named, or all if all look so."""
        below = defaultdict(set)
        for file in filter(self.has_work, files):
            if len(file.parts) > depth + 1:
                nested = len(file.parts) > depth + 2
                below[file.parts[depth]].add(nested and _name(file.parts[depth + 1], self.title))
        if all(len(names) > 1 and all(names) for names in below.values()):
            return set(below)
        return set(filter(SECTION.fullmatch, below))

    def _require_one_person(
        self, files: list[File], level: int, everyone: list[Student], student: Student
    ) -> None:
        notebooks = list({file.content: file for file in files if self.has_work(file)}.values())
        inside = {
            tuple(_name(EXTENSION.sub("", part), self.title) for part in file.parts[level + 1 :])
            for file in notebooks
        }
        is_loose = () in inside
        names = {" ".join(filter(None, path)).casefold() for path in inside} - {""}
        if len(notebooks) > 1 and (is_loose or len(names) > 1):
            raise HomeworkError(
                f"It is unclear whether {notebooks[0]} and {notebooks[-1]} are one student's. {ASK}"
            )
        if all(file.content is None and len(file.parts) == level + 1 for file in files):
            mine = set(words(student.name))
            for other in everyone:
                if any(file.is_work for file in files) and set(words(other.name)) < mine:
                    raise HomeworkError(f"It is unclear whether {files[0]} is by {other}. {ASK}")
