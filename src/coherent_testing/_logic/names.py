"""How names and numbers are spelled, and the vocabulary of names that a space knows."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Context
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import chain, filterfalse, groupby
from typing import Any

MAX_DIGITS = 100  # also the largest power of ten
KEYWORDS = {"and", "or", "not", "abs"}

SPACES = re.compile(r"[\s\u200b\u2060\ufeff]+")  # the last three are invisible
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?"
# A word, or a regression term such as C(year)[T.2008]:dose
TERM = r"[^\W\d]\w*(?:\.\w+)*(?:(?:\([^()]{0,200}\))?\[[^\[\]]{0,200}\])?"
WORD = rf"{TERM}(?::{TERM})*"

_GREEK = [*range(ord("α"), ord("ω") + 1), *range(ord("Α"), ord("Ρ") + 1), *range(ord("Σ"), 0x3AA)]
PLAIN_LETTERS = {
    code: (str.lower if chr(code).islower() else str.title)(
        unicodedata.name(chr(code)).split()[-1].replace("LAMDA", "LAMBDA")
    )
    for code in _GREEK
} | {ord("µ"): "mu", **{ord("₀") + digit: str(digit) for digit in range(10)}}
GREEK = {PLAIN_LETTERS[code] for code in _GREEK}
SUBSCRIPT = re.compile(rf"(^(?:{'|'.join(GREEK)})|[^\W\d_](?=_\d))_")


def _tidy(name: str) -> str:
    return SPACES.sub(" ", unicodedata.normalize("NFC", name)).strip()


@lru_cache(maxsize=50_000)
def plain(name: str) -> str:
    """The spelling under which μ₁ and mu1 are the same name."""
    return _tidy(name).translate(PLAIN_LETTERS)


def loose(name: str) -> str:
    """The spelling under which a subscript needs no underscore, so that mu_1 is mu1 too."""
    return SUBSCRIPT.sub(r"\1", plain(name))


def quote(name: str) -> str:
    """The name as it must be written in a hypothesis."""
    bare = re.fullmatch(WORD, name) and name.lower() not in KEYWORDS
    return name if bare else f"`{name.replace('`', '``')}`"


def read_number(text: str) -> Fraction | int:
    if text.isdigit() and len(text) <= MAX_DIGITS:
        return int(text)
    digits = text.strip().rstrip(" \n%").replace("−", "-")
    exponent = digits.lower().partition("e")[2]
    if len(digits) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DIGITS:
        raise OverflowError
    return Fraction(digits) / (100 if text.endswith("%") else 1)


LARGEST_DIVISOR = 10**6  # trying all those below it takes about 30 ms
LOG_DIGITS = Context(prec=30)


@lru_cache
def logarithm(number: int) -> Fraction:
    """The logarithm of a positive whole number, as the sum of one fixed rational for each prime.

    Products are then exact, so that ratios of 2, 3 and 6 do not contradict each other.
    """
    primes = []
    for divisor in chain([2], range(3, LARGEST_DIVISOR, 2)):
        if divisor * divisor > number:
            break
        while number % divisor == 0:
            primes.append(divisor)
            number //= divisor
    if number >= LARGEST_DIVISOR**2:
        raise ArithmeticError("its logarithm cannot be kept exact. Round it to 12 digits or fewer.")
    return sum((Fraction(LOG_DIGITS.ln(prime)) for prime in [*primes, number]), Fraction())


Groups = Mapping[str, Iterable[str] | Mapping[str, str]]

ORDINARY = re.compile(rf"{WORD}|[-+]?{NUMBER}%?|\W+")  # a name that needs no special search
GOES_ON = re.compile(r"[:\[]|(?<=\w)\.?\w")  # what would make a name the start of a longer one


class Vocabulary:
    """The names that a hypothesis may use, and whether they stand for logarithms."""

    def __init__(
        self, names: tuple[str, ...], groups: Groups | None = None, log_scale: bool = False
    ) -> None:
        self.names, self.log_scale = names, log_scale
        self.positions = {plain(name): i for i, name in enumerate(names)}
        if "" in self.positions:
            raise ValueError("names: none may be blank.")
        if len(self.positions) < len(names):
            repeated = Counter(map(plain, names)).most_common(1)[0][0]
            raise ValueError(f"names: {repeated!r} appears more than once.")
        if not isinstance(groups, Mapping | None):
            raise TypeError(f"groups must be a dict from names to parameters, not {groups!r}.")
        self.groups: dict[str, dict[str, str]] = {}
        self._cells: dict[str, dict[str, int]] = {}
        for group, members in (groups or {}).items():
            if (key := plain(str(group))) not in self.positions:
                cells = self._cells[key] = self._read_group(group, members)
                self.groups[str(group).strip()] = {cell: names[i] for cell, i in cells.items()}

    def _read_group(self, group: str, members: Any) -> dict[str, int]:
        if isinstance(members, str) or not isinstance(members, Iterable):
            raise TypeError(f"groups: {group!r} must be a list or dict of parameters.")
        pairs = members.items() if isinstance(members, Mapping) else [(m, m) for m in members]
        if not pairs:
            raise ValueError(f"groups: {group!r} is empty.")
        return {str(cell): self.position(str(name), "groups: ") for cell, name in pairs}

    def __contains__(self, name: str) -> bool:
        return plain(name) in self.positions or plain(name) in self._cells

    def cells(self, name: str) -> dict[str, int] | None:
        """Where each cell of a group stands in the space, or None if the name is no group's."""
        return self._cells.get(plain(name))

    def position(self, name: str, prefix: str = "") -> int:
        """Where a name stands in the space. An error has this prefix, and suggests the nearest."""
        if (position := self.positions.get(plain(name))) is not None:
            return position
        if (position := self._loose_positions.get(loose(name))) is not None:
            return position
        known = [*self.names, *self.groups]
        by_lower_case = {plain(other).lower(): other for other in known}
        nearest = difflib.get_close_matches(plain(name).lower(), by_lower_case, 1, cutoff=0.4)
        suggestion = f" Did you mean {quote(by_lower_case[nearest[0]])}?" if nearest else ""
        listed = ", ".join(map(quote, self.names[:12])) + (", ..." if len(self.names) > 12 else "")
        raise ValueError(
            f"{prefix}{name!r} is not a parameter.{suggestion} The parameters are {listed}."
        )

    @cached_property
    def _loose_positions(self) -> dict[str, int]:
        return {loose(name): i for i, name in enumerate(self.names)}

    @cached_property
    def _odd_names(self) -> dict[int, set[str]]:
        """The names that are not single words, by their length, the longest first."""
        odd = filterfalse(ORDINARY.fullmatch, map(_tidy, [*self.names, *self.groups]))
        return {n: set(some) for n, some in groupby(sorted(odd, key=len, reverse=True), len)}

    def odd_name(self, text: str, start: int) -> str | None:
        """The longest name, such as `high dose` or `day-1`, that starts here in the text."""
        for length, names in self._odd_names.items():
            name = text[start : start + length].replace("\n", " ")
            if name in names and not GOES_ON.match(text, start + length):
                return name
        return None

    def reads_as_arithmetic(self, name: str) -> bool:
        """Whether a name such as `a+b` could be a sum of other names."""
        terms = [term.strip() for term in re.split(r"[-+*/<>=]+", name.lstrip("-+"))]
        factors = [plain(re.sub(rf"^{NUMBER}%?", "", term)) for term in terms]
        return all(terms) and all(f != plain(name) and f in self for f in factors if f)


vocabulary = lru_cache(maxsize=64)(Vocabulary)
