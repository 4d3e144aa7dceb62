"""Cut the text of a hypothesis into tokens, after rewriting any LaTeX as plain text."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..errors import Unreadable
from .names import GREEK, KEYWORDS, NUMBER, SPACES, WORD, Vocabulary, plain

MEANINGS = {
    " <= ": "le leq leqslant leqq",
    " >= ": "ge geq geqslant geqq",
    " != ": "ne neq",
    " < ": "lt",
    " > ": "gt",
    "*": "cdot times ast",
    " and ": "land wedge cap",
    " or ": "lor vee cup",
    " not ": "neg lnot",
    "|": "vert lvert rvert mid",
    " log": "log ln",
    ": ": "colon",
    " ": "quad qquad",
    "": "left right big Big bigl bigr Bigl Bigr displaystyle nonumber",
}
COMMANDS = {command: text for text, commands in MEANINGS.items() for command in commands.split()}
COMMANDS |= {prefix + letter: letter for letter in GREEK for prefix in ("", "var")}
FONTS = "text|textrm|textit|textbf|mathrm|mathit|mathbf|mathsf|mathcal|mbox|operatorname|rm"

# Outside a raw string, Python reads the \b of \beta as a backspace, and so on.
ESCAPES = dict(zip("\a\b\f\n\r\t\v", "abfnrtv", strict=True))
KNOWN = {*COMMANDS, *FONTS.split("|"), "frac", "tfrac", "begin"}

SIGNS_OF_LATEX = re.compile(r"\\|\$.*\$|_\{", re.DOTALL)
DELIMITER = re.compile(r"\$|\\[()\[\]]|\\(?:begin|end)\{\w+\*?\}")
FRACTION = re.compile(r"\\[dt]?frac\s*(?:\{([^{}]*)\}|(\d))\s*(?:\{([^{}]*)\}|(\d))")


def _unescaped(text: str) -> str:
    def restored(match: re.Match[str]) -> str:
        command = ESCAPES[match[1]] + match[2]
        # Elsewhere a line break or a tab before e, u or au is just that.
        doubtful = match[1] in "\n\t" and len(command) < 4 and not SIGNS_OF_LATEX.search(text)
        return f"\\{command}" if command in KNOWN and not doubtful else match[0]

    return re.sub(r"([\a\b\f\n\r\t\v])([a-z]+)", restored, text)


def _meaning(command: re.Match[str]) -> str:
    meaning = COMMANDS.get(command[1], command[0])
    follows_letter = command.string[command.start() - 1 : command.start()].isalpha()
    return f" {meaning}" if follows_letter and meaning in GREEK else meaning


REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {  # in this order
    r"\s*\\\\(?:\[\w+\])?\s*": "\n",  # the end of a line
    r"&(?=\s*(?:[=<>]|\\[lgn]e))|(?<=[=<>:])\s*&|(?m:^)\s*&": "",  # marks that align lines
    r"(?<=[^\s(])~|(?<=: )~": " ",  # a tilde, unless it opens a statement and so means "not"
    rf"{DELIMITER.pattern}|\\[ ,;:]": " ",  # $, \begin{...} and thin spaces
    r"\\([%_{}])|\{(,)\}|\\!": r"\1\2",  # escaped signs
    rf"\\(?:{FONTS})\s*\{{([^{{}}]*)\}}|\{{\\rm\s+([^{{}}]*)\}}": r"\1\2",  # \text{age}
    r"\\not\s*=": "!=",
    r"\\([A-Za-z]+)": _meaning,
    r"(?<=\w)\s*_\s*\{([\w\s,.-]*)\}": lambda sub: "_" + re.sub(r"\W+", "_", sub[1].strip()),
    r"(?m)^\s*H(?![A-Za-z])[^:=<>\n]{0,30}:": "H: ",  # a label such as H_0^{(1)}:
}


def _rewritten(text: str) -> str:
    if DELIMITER.search(text):  # in a formula, every tilde is a space
        text = text.replace("~", " ")
    for pattern, replacement in REWRITES.items():
        text = re.sub(pattern, replacement, text)
    while FRACTION.search(text):
        text = FRACTION.sub(r"((\1\2)/(\3\4))", text)
    return text.replace("{", "(").replace("}", ")")


def without_latex(text: str) -> str:
    """The text with any LaTeX outside backticks rewritten. An unknown command is left as it is."""
    if text.isprintable() and not SIGNS_OF_LATEX.search(text):
        return text
    parts = re.split(r"(`(?:[^`]|``)+`)", text)
    parts[::2] = map(_unescaped, parts[::2])
    if not SIGNS_OF_LATEX.search(" ".join(parts[::2])):
        return text
    parts[::2] = map(_rewritten, parts[::2])
    return "".join(parts).strip().rstrip(".,")


MAX_LENGTH = 1_000_000

SPELLINGS = {
    "=": ["=", "==", "＝"],
    "!=": ["!=", "≠", "<>"],
    "<=": ["<=", "≤", "⩽", "≦", "=<"],
    ">=": [">=", "≥", "⩾", "≧"],
    "-": ["-", "−", "–", "‐", "‑"],
    "*": ["*", "×", "·", "⋅"],
    "and": ["&", "&&", "∧"],
    "or": ["∨"],
    "not": ["¬", "~"],
} | {symbol: [symbol] for symbol in "<>+/()|,;"}
SYMBOLS = {spelling: symbol for symbol, spellings in SPELLINGS.items() for spelling in spellings}
COMPARISONS = {"=", "!=", "<", "<=", ">", ">="}
JOINERS = {"and", "or", ",", ";"}
OPERAND_STARTS = {"name", "number", "(", "|", "abs", "log", "not", "all", "any"}
OPERAND_ENDS = {"name", "number", ")", "|"}

_SYMBOL = "|".join(map(re.escape, sorted(SYMBOLS, key=len, reverse=True)))
TOKEN = re.compile(
    rf"(\s?)(?:`(?P<quoted>(?:[^`]|``)+)`|(?P<number>{NUMBER}(?:\s?%)?)|(?P<word>{WORD})"
    rf"|(?P<symbol>{_SYMBOL})|(?P<end>\Z)|(?P<stray>.))"
)
LINE_BREAK = re.compile(r"[\n\r\v\f\x85\u2028\u2029]")
# "H1:" or "No effect: ". Without the H or the space, x1:x2 is an interaction.
LABEL = re.compile(
    r"(?:[Hh]_?[0-9₀-₉]+[a-z]?|H_?[aA]|H_\w) ?[:：]"
    r"|(?!(?i:not|and|or)\b)\w[\w .'()-]{0,80}(?::\s|：)"
)
COMPARED = re.compile("|".join(rf"\s?{s}" for s, sign in SYMBOLS.items() if sign in COMPARISONS))
# These words are functions only before a bracket, so they remain free as names.
FUNCTION = re.compile(r"(?i:all|any|log) *\((?![^()]*\)\[)")


class Token(NamedTuple):
    kind: str  # "name", "number", "end", or the symbol itself
    text: str
    position: int
    gap: str = ""  # the white space before it, as " " or "\n"


def fault(text: str, position: int, cause: str) -> Unreadable:
    """An error that quotes the text around a position."""
    start, end = max(position - 60, 0), position + 60
    excerpt = ("..." if start else "") + text[start:end] + ("..." if end < len(text) else "")
    error = Unreadable(f"Cannot read the hypothesis {excerpt!r}: {cause}")
    error.text, error.cause = text, cause
    return error


def tokens(given: str, vocabulary: Vocabulary) -> list[Token]:
    """The tokens of a hypothesis, without its label. A line break that means "and" becomes ";"."""
    if len(given) > MAX_LENGTH:
        raise fault(given, 0, f"it is longer than the limit of {MAX_LENGTH:,} characters.")
    text = unicodedata.normalize("NFC", given)
    rewritten = without_latex(text)
    like_latex = (name for name in vocabulary.names if name in text and re.search(r"[$\\{]", name))
    if rewritten != text and not any(like_latex):
        text = rewritten
    text = SPACES.sub(lambda gap: "\n" if LINE_BREAK.search(gap[0]) else " ", text)
    found = list(_scan(text, given, vocabulary))
    if len(found) > 2 and found[-2].kind == ";":
        del found[-2]
    return list(_with_breaks(found)) if "\n" in text else found


def _scan(text: str, given: str, vocabulary: Vocabulary) -> Iterator[Token]:
    end, kind, skipped = 0, "", ""
    while kind != "end":
        match = TOKEN.match(text, end)
        assert match is not None  # anything else is a stray
        previous, kind, start, end = kind, str(match.lastgroup), match.end(1), match.end()
        word, gap, skipped = match[kind], skipped + match[1], ""
        odd = kind != "quoted" and vocabulary.odd_name(text, start)
        if odd and len(odd) >= len(word):  # or else the name `St.` would cut the word St.yes
            kind, word, end = "odd", odd, start + len(odd)
        is_first = previous in ("", "(", *JOINERS) or match[1] == "\n"
        label = is_first and LABEL.match(text, start)
        if label and not (":" in word and word in vocabulary):
            kind, end, skipped = "label", label.end(), gap
            continue
        if kind == "symbol":
            kind = SYMBOLS[word]
        elif word == "OR" and (previous in COMPARISONS or COMPARED.match(text, end)):
            kind = "name"  # an odds ratio, since a joiner never stands beside a comparison sign
        elif kind == "word" and (word.lower() in KEYWORDS or FUNCTION.match(text, start)):
            kind = word.lower()
        elif cause := _objection(kind, word, text[end : end + 20], vocabulary):
            raise fault(given, start, cause)
        elif kind not in ("number", "end"):
            kind, word = "name", word.replace("``", "`")
        yield Token(kind, word, start, gap)


def _objection(kind: str, word: str, after: str, vocabulary: Vocabulary) -> str | None:
    if kind == "stray":
        if word == "^":
            return "powers are not allowed, since a hypothesis must be linear."
        if word == "…" or re.match(r"\.\.|\\[lc]?dots", word + after):
            return "dots cannot stand for the rest of a list. Write it out."
        if command := re.match(r"\\[A-Za-z]+", word + after):
            return f"the LaTeX command {command[0]} has no meaning here."
        return f"{word!r} has no meaning here. If it is part of a name, use `backticks`."
    if kind == "word" and not word.isascii():
        if not re.sub(r"[^\w]", "_", plain(word)).isidentifier():
            return f"{word!r} is not a name. Powers are not allowed; write fractions as 1/2."
    elif kind == "number":
        if re.match(r",[0-9]", after):
            return (
                "a comma between digits is ambiguous. Write a decimal as 0.5, a thousand as "
                "1000, and put a space after a comma that means 'and'."
            )
        if re.match(r"_[0-9]", after):
            return "a number cannot hold an underscore. Write a thousand as 1000."
        tail = re.search(r"[eE][0-9]*", word)
        if tail and tail[0] in vocabulary:
            return f"{word} could be one number or a multiple of {tail[0]}. Use * or decimals."
    elif kind == "odd" and vocabulary.reads_as_arithmetic(word):
        return (
            f"{word} is both a name and arithmetic. Write `{word}` for the name; for the "
            "arithmetic, space it differently."
        )
    return None


def _with_breaks(found: list[Token]) -> Iterator[Token]:
    """A line break separates statements, unless it falls in the middle of one."""
    for i, token in enumerate(found):
        if i and "\n" in token.gap and found[i - 1].kind in OPERAND_ENDS:
            # A sign may start a new statement, or carry on a long sum.
            signed = token.kind in ("+", "-") and _compares(found, i - 1, -1)
            if token.kind in OPERAND_STARTS or (signed and _compares(found, i, 1)):
                yield Token(";", "a line break", token.position)
        yield token


def _compares(found: list[Token], start: int, step: int) -> bool:
    """Whether a comparison comes before a joiner, looking back, or within the line, looking on."""
    for i in range(start, len(found) if step > 0 else -1, step):
        if found[i].kind in JOINERS or (i > start and "\n" in found[i].gap):
            break
        if found[i].kind in COMPARISONS:
            return True
    return False


def has_comparison_sign(text: str) -> bool:
    """Whether the text could be a hypothesis at all."""
    return COMPARED.search(without_latex(text)) is not None


def has_percent_sign(text: str, vocabulary: Vocabulary) -> bool:
    return "%" in text and any(token.text.endswith("%") for token in tokens(text, vocabulary))


def needs_vocabulary(text: str, vocabulary: Vocabulary) -> bool:
    """Whether the text names a group, or something like `pre-post` that could be arithmetic."""
    try:
        names = [token.text for token in tokens(text, vocabulary) if token.kind == "name"]
    except Unreadable:  # text that & or | put together, which then cannot be misread either
        return False
    return any(vocabulary.cells(name) or re.search("[-+*/]", name) for name in names)
