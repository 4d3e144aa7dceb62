"""What grading found, stored so that marks by hand can be added without running anything."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from coherent_course.homework.collect.exports import File
from coherent_course.homework.collect.platforms import by_platform
from coherent_course.homework.collect.roster import Roster
from coherent_course.homework.collect.students import Source, Student
from coherent_course.homework.results import UNREAD, Answer, Shown
from coherent_course.homework.storage import read_json, write_json
from coherent_course.homework.text import words

FILE = "gradebook.json"


@dataclass(frozen=True)
class Attachment:
    """A PDF, picture or document that came with a submission."""

    name: str
    path: str  # of our copy, which is named for its content


@dataclass(frozen=True)
class Record:
    """One student's result. With no usable notebook there is no file and there are no answers."""

    student: Student
    notes: list[str] = field(default_factory=list)
    file: str = ""
    checksum: str = ""
    answers: dict[str, Answer] = field(default_factory=dict)
    history: list[str] = field(default_factory=list)  # notes that outlast a regrade
    source: Source = Source()
    attachments: list[Attachment] = field(default_factory=list)
    unkept: list[str] = field(default_factory=list)  # names of files that format 1 only noted
    replaced: list[str] = field(default_factory=list)  # the checksums of earlier notebooks
    versions: dict[str, str] = field(default_factory=dict)  # those carried over a regrade

    @property
    def has_work(self) -> bool:
        return any(answer.cells for answer in self.answers.values())

    @property
    def is_nobodys(self) -> bool:
        """Release 0.1 made a student of each loose file, even a class list."""
        files = [File((name,)) for name in self.unkept]
        is_named_for_them = all(
            set(words(str(self.student))) <= set(words(name)) for name in self.unkept
        )
        is_loose = bool(files) and is_named_for_them and not self.source.platform
        return is_loose and not (self.file or self.attachments or any(f.is_work for f in files))

    def is_joint_with(self, other: "Record") -> bool:
        """Whether both are rows for one group's work."""
        return "" != self.source.group == other.source.group and self.checksum == other.checksum

    def holds(self, file: File) -> bool:
        copies = [path for path in self._attached if file.opener and file.checksum[:16] in path]
        return bool(copies) or (file.content is not None and file.checksum == self.checksum)

    def version(self, label: str, by_hand: bool) -> str:
        """A digest of what the student wrote, to which a mark by hand is tied."""
        if label in self.versions:
            return self.versions[label]
        answer = self.answers.get(label, Answer(0, ""))
        written = [[cell.source, [] if cell.is_code else cell.images] for cell in answer.cells]
        attached = sorted(self._attached) if by_hand or answer == UNREAD else []
        return "v" + hashlib.sha256(json.dumps([written, attached]).encode()).hexdigest()[:8]

    @property
    def _attached(self) -> dict[str, Attachment]:
        return {attachment.path: attachment for attachment in self.attachments}

    def after(self, earlier: "Record", by_hand: dict[str, bool]) -> "Record":
        """What to keep when this result follows an earlier one for the same student."""
        attached = earlier._attached | self._attached
        kept, note = self, ""
        if earlier.file and (not self.file or (earlier.has_work and not self.has_work)):
            since = f"{self.file} holds no work." if self.file else " ".join(self.notes)
            kept, note = earlier, f"The result for {earlier.file} stands. Since then: {since}"
        elif earlier.file and self.checksum != earlier.checksum:
            note = f"This replaces a different {earlier.file}."
        # The same files are the same answers, even if another release read them otherwise.
        new = [attached[path].name for path in attached.keys() - earlier._attached.keys()]
        nothing_new = set(new) <= set(earlier.unkept)
        same = kept.checksum == earlier.checksum and nothing_new
        # A file that came by mail leaves the student's place on the platform as it was.
        is_news = (kept is self or not nothing_new) and self.source.platform
        source = self.source if is_news or not earlier.source.platform else earlier.source
        return replace(
            kept,
            student=replace(self.student, ref=earlier.student.ref),
            history=list(dict.fromkeys(filter(None, [*earlier.history, note]))),
            source=source,
            replaced=sorted({*earlier.replaced, earlier.checksum} - {kept.checksum, ""}),
            attachments=list(attached.values()),
            unkept=[name for name in earlier.unkept if name not in new],
            versions={task: earlier.version(task, by_hand[task]) for task in by_hand if same},
        )


@dataclass
class Gradebook:
    records: dict[str, Record] = field(default_factory=dict)  # by ref
    roster: Roster | None = None
    column: str = ""
    due: str = ""
    out_of: float | None = None

    def save(self, folder: Path) -> None:
        stored = asdict(self)
        write_json(folder / FILE, stored | {"records": list(stored["records"].values())})

    @classmethod
    def load(cls, folder: Path) -> "Gradebook":
        if not (folder / FILE).exists():
            return cls()
        stored = read_json(folder / FILE)
        if stored["format"] < 2:
            stored = _to_format_2(stored)
        if stored["format"] < 3:
            stored = _to_format_3(stored)
        records = {record.student.ref: record for record in map(_record, stored["records"])}
        roster = stored["roster"] and Roster(**stored["roster"])
        return cls(records, roster, stored["column"], stored["due"], stored["out_of"])


def _record(stored: dict[str, Any]) -> Record:
    answers = {
        label: Answer(**answer | {"cells": [Shown(**cell) for cell in answer["cells"]]})
        for label, answer in stored["answers"].items()
    }
    return replace(
        Record(**stored),
        student=Student(**stored["student"]),
        source=Source(**stored["source"]),
        answers=answers,
        attachments=[Attachment(**attachment) for attachment in stored["attachments"]],
    )


def _to_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Each row keeps its name and ref. Its files' names say which platform's student it is."""
    records, ending = stored["records"], " is not a notebook (.ipynb)."
    others = [[n.removesuffix(ending) for n in r["notes"] if n.endswith(ending)] for r in records]
    paths = [r["file"] or "".join(own[:1]) for r, own in zip(records, others, strict=True)]
    files = [File(tuple(path.split("/")), content=b"") for path in paths if path]
    sources: dict[str, Source] = {}
    while (found := by_platform(files))[0]:  # the rows may come from several platforms
        hand_ins, files = found
        sources |= {str(file): own.source for own in hand_ins for file in own.files}
    for record, path, own in zip(records, paths, others, strict=True):
        record["student"] = asdict(Student(**record["student"]))
        record["source"] = asdict(sources.get(path, Source()))
        record["attachments"] = []
        record["unkept"] = [other.rpartition("/")[2] for other in own]
    return stored | {"roster": None, "column": "", "due": ""}


def _to_format_3(stored: dict[str, Any]) -> dict[str, Any]:
    """Copying is now noted afresh in each report."""
    copied = ": the answer is the book's solution word for word."
    for record in stored["records"]:
        record["notes"] = [note for note in record["notes"] if not note.endswith(copied)]
    return stored | {"out_of": None}
