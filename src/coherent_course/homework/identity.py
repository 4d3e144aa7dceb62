"""Tell which row of the gradebook each submission continues. Two people never share a row."""

from dataclasses import replace

from coherent_course.homework import HomeworkError
from coherent_course.homework.collect.layouts import ASK
from coherent_course.homework.collect.roster import Entry, Roster
from coherent_course.homework.collect.students import HandIn, Source, Student, ref_of
from coherent_course.homework.gradebook import Gradebook, Record
from coherent_course.homework.text import run_together, words


def student_called(name: str, book: Gradebook) -> Student:
    """The student whom the instructor means, or a new one."""
    if book.roster:
        exact = [e for e in book.roster.entries if name in (e.student.id, e.student.name)]
        if entry := exact[0] if len(exact) == 1 else book.roster.named(name):
            return entry.student
    known = [
        student
        for student in (record.student for record in book.records.values())
        if words(name) in map(words, [student.name, student.id, student.ref, str(student)])
    ]
    if len(known) == 1:
        return known[0]
    if known or book.roster:
        raise HomeworkError(f"--student {name} names no one student. Give the id from grades.csv.")
    return Student(name)


def on_roster(hand_ins: list[HandIn], roster: Roster) -> list[HandIn]:
    """Under the roster's names: one submission for each student, and for each of a group."""
    listed: dict[Student, HandIn] = {}
    strangers = []
    for hand_in in sorted(hand_ins, key=lambda own: [file.age for file in own.files[-1:]]):
        entries = roster.find(hand_in.student, hand_in.source)
        strangers += [] if entries else [hand_in]
        is_team = roster.team(hand_in.student, hand_in.source)
        for entry in entries:
            source = _as_member(hand_in, entry) if is_team else hand_in.source
            own = HandIn(entry.student, hand_in.files, source)
            if other := listed.get(entry.student):
                if other.source.platform and own.source.platform:
                    raise HomeworkError(
                        f"{other.source.key} and {own.source.key} on {own.source.platform} both "
                        f"fit {entry.student} on the roster. Give a roster that tells them apart."
                    )
                source = own.source if own.source.platform else other.source
                own = HandIn(entry.student, other.files + own.files, source)
            listed[entry.student] = replace(own, source=replace(own.source, certain=True))
    return [*listed.values(), *strangers]


def unlisted_teams(hand_ins: list[HandIn], roster: Roster) -> list[str]:
    """Canvas gives a group's files its name and one member's id, so they pass for that member's."""
    return [
        own.student.name
        for own in hand_ins
        if own.source.platform == "Canvas" and not roster.team(own.student, own.source)
        for entry in roster.find(own.student, own.source)
        if not any(name in run_together(own.student.name) for name in entry.names)
    ]


def _as_member(hand_in: HandIn, entry: Entry) -> Source:
    """A zip can hold one reply to a group, and Canvas names it for one member."""
    source = hand_in.source
    is_addressee = source.platform == "Canvas" and entry.student.id == source.key
    return replace(source, group=hand_in.student.name, reply=source.reply if is_addressee else "")


def entries_of(book: Gradebook) -> dict[str, Entry]:
    """By ref, the roster's entry for each row that has one."""
    roster = book.roster
    found = {ref: roster.find(r.student, r.source) for ref, r in book.records.items() if roster}
    return {ref: entries[0] for ref, entries in found.items() if len(entries) == 1}


def continue_rows(hand_ins: list[HandIn], book: Gradebook) -> list[tuple[HandIn, list[Record]]]:
    """Each submission with its ref settled, and the rows that it takes the place of."""
    entries = entries_of(book)
    free = dict(book.records)
    rows: list[list[Record]] = []
    for hand_in in hand_ins:
        listed = [ref for ref in free if ref in entries and entries[ref].student == hand_in.student]
        named = [ref for ref, record in free.items() if _same_name(record, hand_in)]
        if hand_in.source.group:  # its key may be that of another member, who has a row
            named = [ref for ref in named if ref not in entries]
        rows.append([free.pop(ref) for ref in dict.fromkeys(listed + named)])
    for hand_in, own in zip(hand_ins, rows, strict=True):
        if not own:
            filed = [ref for ref, record in free.items() if _same_file(record, hand_in)]
            own += [free.pop(ref) for ref in filed[:1]]

    _require_evidence([(h, row) for h, own in zip(hand_ins, rows, strict=True) for row in own])

    taken, settled = set(book.records), []
    for hand_in, own in zip(hand_ins, rows, strict=True):
        ref = own[0].student.ref if own else hand_in.student.ref
        while not own and ref in taken:  # a row keeps its ref when its name is corrected
            ref = ref_of(ref)
        taken.add(ref)
        settled.append((replace(hand_in, student=replace(hand_in.student, ref=ref)), own))
    return settled


def _require_evidence(pairs: list[tuple[HandIn, Record]]) -> None:
    """A name alone does not show that different work is the same person's."""
    if any(row.has_work and _unchanged(row, hand_in) for hand_in, row in pairs):
        return  # the same class, downloaded again
    for hand_in, row in pairs:
        vouched = hand_in.source.certain or (hand_in.source.platform and row.source.certain)
        work = [file for file in hand_in.files if file.is_work]
        if work and (row.has_work or row.attachments) and not (vouched or _unchanged(row, hand_in)):
            raise HomeworkError(
                f"It is unclear whether {work[-1]} is by {row.student}, who has a row with "
                f"different work. {ASK}"
            )


def _same_name(record: Record, hand_in: HandIn) -> bool:
    old, new = record.source, hand_in.source
    shares_key = old.group and old.platform != "Gradescope"
    if new.platform and new.platform == old.platform and not shares_key:
        if old.key == new.key:
            return True
        if new.platform == "Canvas":  # which numbers each file, and keeps that if names are hidden
            return old.order == new.order and _unchanged(record, hand_in)
        if new.platform == "Gradescope":  # where two of one name may both lack an id
            return False
    return record.student == hand_in.student


def _same_file(record: Record, hand_in: HandIn) -> bool:
    """Whether the row came from one of these files, under a name that nothing vouched for."""
    if record.source.certain or not record.file:
        return False
    if _unchanged(record, hand_in):
        paths = [f"/{file}" for file in hand_in.files]
        return any(p.endswith(f"/{record.file}") or f"/{record.file}".endswith(p) for p in paths)
    return "/" in record.file and record.file in map(str, hand_in.files)


def _unchanged(record: Record, hand_in: HandIn) -> bool:
    return any(map(record.holds, hand_in.files))
