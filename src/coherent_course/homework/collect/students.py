"""Who a student is, and what an export says about their work."""

import hashlib
from dataclasses import dataclass, field

from coherent_course.homework.collect.exports import File


@dataclass(frozen=True)
class Student:
    name: str
    id: str = ""
    # A key that no spreadsheet takes for a number, or spoils as it does accents. Once it is in the
    # gradebook it never changes, though a roster may correct the name and the id.
    ref: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if not self.ref:
            object.__setattr__(self, "ref", ref_of(f"{self.name}\n{self.id}"))

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id not in ("", self.name) else self.name


@dataclass(frozen=True)
class Source:
    """Where a submission came from. Plain files and folders have no platform."""

    platform: str = ""
    key: str = ""  # the platform's own for the student
    certain: bool = False  # whether more than a file's name vouches for whose it is
    order: int = 0  # grows from one attempt to the next
    submitted: str = ""  # in ISO form, without a zone
    late: bool = False
    group: str = ""  # shared by those who handed in together
    reply: str = ""  # the name by which the platform knows a feedback file


@dataclass(frozen=True)
class HandIn:
    student: Student
    files: list[File]  # oldest first
    source: Source = Source()


def ref_of(text: str) -> str:
    return "s" + hashlib.sha256(text.encode()).hexdigest()[:10]
