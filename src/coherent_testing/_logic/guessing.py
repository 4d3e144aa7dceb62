"""Find the parameters of hypotheses that come with no space, and refuse what could be misread."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from .formulas import rows_in
from .names import Vocabulary, loose, quote
from .parser import parse
from .tokens import JOINERS, Token, fault, tokens


def names_in(texts: Sequence[str]) -> list[str]:
    """The parameters of some hypotheses that come with no space."""
    nothing_known = Vocabulary(())
    read = {text: tokens(text, nothing_known) for text in texts}
    seen: dict[str, str] = {}
    for text, found in read.items():
        for token in (token for token in found if token.kind == "name"):
            key = loose(token.text).casefold()
            if key in ("inf", "infinity", "nan"):
                raise fault(text, token.position, f"{token.text} is not a finite number.")
            first = seen.setdefault(key, token.text)
            if first != token.text and loose(first) != loose(token.text):
                cause = (
                    f"the names {first!r} and {token.text!r} differ only in letter case. Spell "
                    "them alike, or pass space= if they really are two parameters."
                )
                raise fault(text, token.position, cause)
    names = list(seen.values())
    _refuse_names_read_as_arithmetic(read, Vocabulary(tuple(names)))
    return names


def _run_at(found: list[Token], i: int) -> list[Token]:
    """The tokens that the name at i is run together with, as in 10 mg, day-1 or pre-op."""
    if quote(found[i].text) != found[i].text:  # it was in backticks
        return []
    if found[i - 1].kind == "number":
        return found[i - 1 : i + 1]
    for run in (found[i : i + 3], found[i - 2 : i + 1]):
        is_hyphenated = len(run) == 3 and run[1].kind == "-" and not run[1].gap + run[2].gap
        if is_hyphenated and {run[0].kind, run[2].kind} <= {"name", "number"}:
            return run
    return []


def _cancels(name: str, text: str, known: Vocabulary) -> bool:
    local = parse(text, known)
    column = local.parameters.index(known.position(name))
    return not any(row[column] for row in rows_in(local.formula))


def _refuse_names_read_as_arithmetic(read: dict[str, list[Token]], known: Vocabulary) -> None:
    """A word that never stands alone may be only part of a name.

    After a number, as in 10 mg, it is refused. A hyphen is a minus sign, unless the word would then
    cancel out, as in pre-op = post-op, or comes with several numbers, as in IL-6 and IL-8.
    """
    runs = [
        (loose(token.text), text, _run_at(found, i))
        for text, found in read.items()
        for i, token in enumerate(found)
        if token.kind == "name"
    ]
    alone = {name for name, _, run in runs if not run}
    numbers: defaultdict[str, set[str]] = defaultdict(set)
    for name, text, run in runs:
        if name in alone:
            continue
        words = [token.text for token in run]
        if len(run) == 2:
            whole, remedy = (" " if run[1].gap else "").join(words), "*".join(words)
        else:
            whole, remedy = "".join(words), " ".join(words)
            if not any(token.kind in ("|", "abs") for token in read[text]):
                numbers[name].update(filter(str.isdigit, words))
            if len(numbers[name]) < 2 and not _cancels(name, text, known):
                continue
        cause = (
            f"{whole} may be one name or arithmetic. For a name use backticks, `{whole}`; for "
            f"arithmetic write {remedy}."
        )
        raise fault(text, run[0].position, cause)


def possible_labels(texts: Sequence[str]) -> list[str]:
    """The names that recur but are only ever compared with numbers, as in dose=10 and dose=20."""
    nothing_known = Vocabulary(())
    mentions: Counter[str] = Counter()
    related: set[str] = set()
    for text in texts:
        chains = groupby(tokens(text, nothing_known), lambda token: token.kind in JOINERS)
        names = [{loose(t.text) for t in chain if t.kind == "name"} for _, chain in chains]
        mentions.update(set().union(*names))
        related.update(*(some for some in names if len(some) > 1))
    return sorted(name for name, count in mentions.items() if count > 1 and name not in related)
