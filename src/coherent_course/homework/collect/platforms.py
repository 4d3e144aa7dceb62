"""Read the names that learning platforms give to submissions. One platform explains an export."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import yaml
from dateutil import parser as dates

from coherent_course.homework import HomeworkError
from coherent_course.homework.collect.exports import GRADESCOPE_LIST, File
from coherent_course.homework.collect.students import HandIn, Source, Student
from coherent_course.homework.text import printable

MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_.*")
BLACKBOARD = re.compile(r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(-\d\d){5})(?P<rest>.*)")
BRIGHTSPACE = re.compile(
    r"(?P<stem>(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<day>(?:(?! - ).)*?\d{4}),? "
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d)(?P<half> ?[AP]M)?).*"
)
CANVAS = re.compile(
    r"(?P<stem>(?:(?P<hidden_late>LATE_)?anon_(?P<hidden>[A-Za-z0-9]{5})"
    # Canvas keeps the vowel signs of Hindi and Thai, which Python's \w lacks.
    r"|(?P<name>[\w\x80-\U0010ffff-]*?)(?P<late>_LATE|_late)?_(?P<id>\d+))"
    r"_(?:(?P<order>\d+)_|(?=(?:text|link)\.html$))).+"
)
TYPED_IN = re.compile(r"(?ms)^Submission Field:\s*(.*?)\s*(?:^Comments:|\Z)")
DATE = re.compile(r"_20\d\d_\d\d?_$")


class Claim(NamedTuple):
    file: File
    student: Student
    source: Source


def by_platform(files: list[File]) -> tuple[list[HandIn], list[File]]:
    """The submissions that a platform named, and the files that it did not."""
    readers: list[Callable[[list[File]], list[Claim]]]
    readers = [_gradescope, _moodle, _blackboard, _brightspace, _canvas]
    # One student's file may have any name, so the platform is the one that explains the most.
    claims = max((read(files) for read in readers), key=len)
    by_key = defaultdict(list)
    for claim in sorted(claims, key=lambda claim: (claim.source.order, claim.file.age)):
        by_key[claim.source.key].append(claim)
    found = [
        HandIn(own[-1].student, [c.file for c in own if c.file.is_handed_in], own[-1].source)
        for own in by_key.values()
    ]
    claimed = {claim.file.parts for claim in claims}
    return found, [file for file in files if file.parts not in claimed]


def _matches(pattern: re.Pattern[str], files: list[File]) -> list[tuple[File, re.Match[str]]]:
    """Each file with the outermost part of its path that fits."""
    found = [(f, next(filter(None, map(pattern.fullmatch, f.visible)), None)) for f in files]
    return [(file, match) for file, match in found if match]


def _at(time: datetime, platform: str, key: str) -> Source:
    return Source(platform, key, True, int(f"{time:%Y%m%d%H%M%S}"), time.isoformat(" ", "seconds"))


def moodle_reply(name: str, participant: str) -> str:
    return f"{re.sub(r'[_/]', ' ', name)}_{participant}_assignsubmission_file_/feedback.html"


def _moodle(files: list[File]) -> list[Claim]:
    return [
        Claim(
            file,
            Student(m["name"], m["id"]),
            Source("Moodle", m["id"], True, reply=moodle_reply(m["name"], m["id"])),
        )
        for file, m in _matches(MOODLE, files)
    ]


def _blackboard(files: list[File]) -> list[Claim]:
    """A name starts TITLE_USERNAME, and both may hold underscores."""
    found = _matches(BLACKBOARD, files)
    heads = {m["head"] for _, m in found}
    title = os.path.commonprefix([head.rpartition("_")[0] + "_" for head in heads])
    title = title[: title.rfind("_") + 1]
    usernames = {head: head[len(title) :] if title else head.rpartition("_")[2] for head in heads}
    claims = []
    for file, m in found:
        if m["rest"] == ".txt" and (said := re.match(r".*\((.+)\)", file.text())):
            usernames[m["head"]] = printable(said[1])  # the receipt's first line
    for file, m in found:
        time, username = datetime.strptime(m["time"], "%Y-%m-%d-%H-%M-%S"), usernames[m["head"]]
        own = _typed_in(file) if m["rest"] == ".txt" else file
        claims.append(Claim(own, Student(username, username), _at(time, "Blackboard", m["head"])))
    return claims


def _typed_in(receipt: File) -> File:
    """What was typed into Blackboard's box. The rest of a receipt changes with the grade."""
    found = TYPED_IN.search(receipt.text())
    if not found or not found[1] or found[1].startswith("There is no student submission text"):
        return replace(receipt, is_folder=True)
    return replace(receipt, opener=lambda: io.BytesIO(found[1].encode()))


def _brightspace(files: list[File]) -> list[Claim]:
    claims, attempts = [], defaultdict(set)
    for file, m in _matches(BRIGHTSPACE, files):
        attempts[m["id"]].add(m["stem"])
        try:
            time = dates.parse(f"{m['day']} {m['hour']}:{m['minute']}{m['half'] or ''}")
            source = _at(time, "Brightspace", m["id"])
        except ValueError as error:
            if len(attempts[m["id"]]) > 1:
                raise HomeworkError(
                    f"The date in {m['stem']} cannot be read, so the last attempt is not known. "
                    "Download with Brightspace set to English, or remove the earlier attempts."
                ) from error
            source = Source("Brightspace", m["id"], True)
        claims.append(Claim(file, Student(m["name"], m["id"]), source))
    return claims


def _canvas(files: list[File]) -> list[Claim]:
    """People too write NAME_12_34_REST, so the export as a whole must look like Canvas's."""
    found = [
        (file, m)
        for file, m in _matches(CANVAS, [file for file in files if not file.is_folder])
        if m["hidden"] or (m["name"] == m["name"].lower() and not DATE.search(m["stem"]))
    ]
    people, names = defaultdict(set), defaultdict(set)  # by folder, and by Canvas's file number
    for file, m in found:
        people[file.parts[: file.parts.index(m[0])]].add(m["id"] or m["hidden"])
        names[m["order"] or m[0]].add(m[0][m.end("stem") :])
    is_class = any(len(ids) > 1 for ids in people.values())
    certain = is_class or any(m["late"] or m["hidden"] for _, m in found)
    notebooks = [file for file in files if file.content is not None]
    if (
        2 * len(found) < len(notebooks)
        or any(len(same_number) > 1 for same_number in names.values())
        or (not certain and len(notebooks) > 1)
    ):
        return []
    claims = []
    for file, m in found:
        key, late = m["id"] or f"anon_{m['hidden']}", bool(m["late"] or m["hidden_late"])
        reply = m["stem"] + "feedback.html" if m["order"] else ""
        source = Source("Canvas", key, certain, int(m["order"] or 0), late=late, reply=reply)
        claims.append(Claim(file, Student(m["name"] or key, key), source))
    return claims


def _gradescope(files: list[File]) -> list[Claim]:
    """Folders have numbers, and a list beside them says who is behind each."""
    claims = []
    for listing in (file for file in files if file.parts[-1] == GRADESCOPE_LIST and file.opener):
        depth, folders = len(listing.parts), defaultdict(list)
        for file in files:
            if file.parts[: depth - 1] == listing.parts[:-1] and len(file.parts) >= depth:
                folders[file.parts[depth - 1]].append(file)
        if not any(re.fullmatch(r"submission_\d+", folder) for folder in folders):
            continue
        try:
            # This loader makes nothing but text, lists and dictionaries, so 007 stays 007.
            loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
            for folder, about in yaml.load(listing.text(), loader).items():
                time = dates.parse(about[":created_at"]).astimezone().replace(tzinfo=None)
                for person in about[":submitters"]:
                    key = printable(person.get(":email") or person.get(":sid") or person[":name"])
                    student = Student(printable(person[":name"]), printable(person.get(":sid", "")))
                    group = folder if len(about[":submitters"]) > 1 else ""
                    source = replace(_at(time, "Gradescope", key), group=group)
                    claims += [Claim(file, student, source) for file in folders[folder]]
        except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise HomeworkError(
                f"{listing} does not say who handed in what ({error!r}). "
                "Export the submissions from Gradescope again."
            ) from error
    return claims
