"""Read the text of a hypothesis as a formula. Text is parsed, and never run.

`_Parser` turns tokens into linear sums, and `_comparison` turns two sums into constraints.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import groupby, pairwise

from .formulas import (
    MAX_ENTRIES,
    Constraint,
    Formula,
    Local,
    Relation,
    all_of,
    any_of,
    negation,
    rows_in,
    whole_numbers,
)
from .names import MAX_DIGITS, Vocabulary, logarithm, quote, read_number
from .tokens import COMPARISONS, JOINERS, Token, fault, tokens

MAX_NESTING = 40
MAX_CONSTRAINTS = 50_000
MAX_ABSOLUTE_VALUES = 8  # in one comparison; each doubles the number of constraints
MAX_BITS = 1_000  # of a number built by arithmetic, which must still fit in a float
TOO_LONG = (
    f"a number is past the limit of {MAX_DIGITS} digits, or of 1e-{MAX_DIGITS} to 1e{MAX_DIGITS} "
    "in size."
)
RELATIONS: dict[str, Relation] = {"=": "=", "<": "<", ">": "<", "<=": "<=", ">=": "<="}
SIGNS = {"+": 1, "-": -1}

# A sum maps each term to its coefficient. A term is the position of a parameter, CONSTANT, or the
# items of another sum, standing for its absolute value.
CONSTANT = -1
Number = Fraction | int
Term = int | tuple[tuple["Term", Number], ...]
Sum = dict[Term, Number]


class _Fault(ValueError):
    """Why the text cannot be read. `parse` adds where."""


def plus(first: Sum, factor: Number, second: Sum) -> Sum:
    total = dict(first)
    for term, coefficient in second.items():
        value = total[term] = total.get(term, 0) + factor * coefficient
        if max(value.numerator.bit_length(), value.denominator.bit_length()) > MAX_BITS:
            raise OverflowError
    return total


def is_number(value: Sum) -> bool:
    return len(value) == 1 and CONSTANT in value


def _comparison(left: Sum, symbol: str, right: Sum, columns: dict[int, int]) -> Formula:
    """Its constraints, in whose rows each term has the given column."""
    if is_number(left) and is_number(right):
        raise _Fault(
            "it compares two numbers, with no parameter. A name that is also a number needs "
            "backticks, as in `2` = `6`."
        )
    if symbol == "!=":
        return negation(_comparison(left, "=", right, columns))
    difference = plus(right, -1, left) if ">" in symbol else plus(left, -1, right)
    return _below_zero(difference, RELATIONS[symbol], columns)


def _below_zero(value: Sum, relation: Relation, columns: dict[int, int], depth: int = 0) -> Formula:
    """The statement `value <relation> 0`, with absolute values written out."""
    row = [0] * len(columns)
    for term, entry in zip(value, whole_numbers(value.values()), strict=True):
        if entry.bit_length() > MAX_BITS:
            raise OverflowError
        if isinstance(term, int):
            row[columns[term]] = entry
            continue
        if relation == "=":
            return all_of(_below_zero(plus({}, sign, value), "<=", columns) for sign in (1, -1))
        if depth >= MAX_ABSOLUTE_VALUES:
            raise _Fault(f"a comparison may hold {MAX_ABSOLUTE_VALUES} absolute values.")
        # |x| is the larger of x and -x.
        rest = {other: c for other, c in value.items() if other != term}
        cases = [plus(rest, sign * value[term], dict(term)) for sign in (1, -1)]
        join = all_of if entry > 0 else any_of
        return join(_below_zero(case, relation, columns, depth + 1) for case in cases)
    return Constraint(tuple(row), relation)


# Spaces whose parameters are logarithms


class Ratio(Sum):
    """A product or quotient of names on a log scale, such as a / b, held as its logarithm."""


def _is_one_term(value: Sum) -> bool:
    """Whether it is a positive number, or a positive multiple of one name."""
    return len(value) == 1 and all(c > 0 and isinstance(t, int) for t, c in value.items())


def _logged(value: Sum) -> Sum:
    """The logarithm of a number, a multiple of a name, or a ratio."""
    if isinstance(value, Ratio):
        return dict(value)
    if not _is_one_term(value):
        raise _Fault("a ratio or a logarithm takes only positive numbers and single names.")
    ((term, factor),) = value.items()
    try:
        return {term: 1, CONSTANT: logarithm(factor.numerator) - logarithm(factor.denominator)}
    except ArithmeticError as reason:
        raise _Fault(f"{float(factor)} has so many digits that {reason}") from None


def _only_orders(left: Sum, right: Sum) -> bool:
    """Whether comparing them only says which of two names is larger, which no scale changes."""
    terms = {term: c for term, c in plus(left, -1, right).items() if c}
    are_names = not any(term == CONSTANT or isinstance(term, tuple) for term in terms)
    return are_names and len(terms) <= 2 and sum(terms.values()) == 0


def _on_log_scale(chain: list[Token], sums: list[Sum]) -> list[Sum]:
    """The sides of a chain, as logarithms."""
    has_log = any(token.kind == "log" for token in chain)
    if any(isinstance(side, Ratio) for side in sums):
        if has_log:
            raise _Fault("it mixes a ratio with a logarithm. Write a/b < 2 or log(a/b) < 1.")
        return list(map(_logged, sums))
    if has_log or all(_only_orders(*link) for link in pairwise(sums)):
        return sums
    raise _Fault(_on_either_scale(chain, sums))


def _on_either_scale(chain: list[Token], sums: list[Sum]) -> str:
    """Why a chain is ambiguous on a log scale, and how to write each of its readings."""

    def written(some: Iterable[Token], form: str = "{}") -> str:
        words = [(t.gap, form.format(quote(t.text)) if t.kind == "name" else t.text) for t in some]
        return "".join(f" {word}" if gap else word for gap, word in words).strip()

    names = [quote(token.text) for token in chain if token.kind == "name"]
    sides = [written(side) for _, side in groupby(chain, lambda token: token.kind in COMPARISONS)]
    if not all(map(_is_one_term, sums)):
        first, second = names[:2] if len(names) > 1 else "ab"
        plainly = f"only ratios can be stated, as in {first} / {second} = 1"
    elif len(sums) == len(names) == 2:
        (left,), (right,) = (side.values() for side in sums)
        plainly = f"write {names[0]} / {names[1]} {sides[1]} {float(right / left):.12g}"
    else:
        plainly = "write " + " ".join(s if i % 2 else f"log({s})" for i, s in enumerate(sides))
    return (
        "the parameters are logarithms, and it could be meant on either scale. For the rates, odds "
        f"or means themselves, {plainly}. For their logarithms, write {written(chain, 'log({})')}."
    )


# The grammar

Value = Formula | Sum  # brackets can hold either, so each step's caller checks which it got
Join = Callable[[Iterable[Formula]], Formula]


def _quantity(value: Value) -> Sum:
    if not isinstance(value, dict):
        raise _Fault("a statement in brackets cannot be used as a number.")
    return value


def _linear(value: Value) -> Sum:
    if isinstance(value, Ratio):
        raise _Fault("a ratio can only be multiplied, divided or compared, as in a/b < 2.")
    return _quantity(value)


class _Parser:
    """Recursive descent, from the loosest operator to the tightest."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.tokens, self.vocabulary = tokens(text, vocabulary), vocabulary
        self.index = self.nesting = self.open_bars = self.constraints = 0
        self.spaced_product: Token | None = None
        self.cell = ""  # of the groups in a chain, which is read once for each of their cells
        self.chains: list[list[Sum]] = []
        self.cells: dict[str, dict[str, int]] = {}  # a parameter is a group with the one cell ""
        for name, position in ((t.text, t.position) for t in self.tokens if t.kind == "name"):
            try:
                self.cells[name] = vocabulary.cells(name) or {"": vocabulary.position(name)}
            except ValueError as unknown:
                raise fault(text, position, str(unknown)) from None
        self.parameters = sorted({p for cells in self.cells.values() for p in cells.values()})
        self.columns = {p: i for i, p in enumerate([*self.parameters, CONSTANT])}

    @property
    def next(self) -> str:
        return self.tokens[self.index].kind

    def take(self) -> Token:
        self.index += 1
        return self.tokens[self.index - 1]

    def unexpected(self, wanted: str) -> _Fault:
        found = "the end" if self.next == "end" else repr(self.tokens[self.index].text)
        advice = ""
        if self.next in ("name", "(") and self.tokens[self.index - 1].kind == "name":
            advice = (
                " Write 'and' between two comparisons. The functions are abs and log; a name "
                "with spaces or brackets needs `backticks`."
            )
        elif self.open_bars or self.next == "|":
            advice = " Bars mean an absolute value; for a union, write 'or'."
        return _Fault(f"expected {wanted} but found {found}.{advice}")

    def nested(self, step: Callable[[], Value], closing: str = "") -> Value:
        """Read one level deeper, and then any closing bracket."""
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise _Fault(f"it is nested more than {MAX_NESTING} deep, the limit.")
        value = step()
        self.nesting -= 1
        if closing:
            if self.next != closing:
                raise self.unexpected(repr(closing))
            self.take()
        return value

    def statement(self, value: Value) -> Formula:
        if isinstance(value, dict):
            raise self.unexpected("a comparison such as =, < or >=")
        return value

    def alternatives(self) -> Value:
        value = self.negated()
        if self.next not in JOINERS:
            return value
        options, joiners = [[self.statement(value)]], set()
        while self.next in JOINERS:
            joiner = self.take().kind
            if joiner in (",", ";") and self.next in ("and", "or"):  # "a = 0, and b = 0"
                joiner = self.take().kind
            joiners.add(joiner)
            if joiner == "or":
                options.append([])
            options[-1].append(self.statement(self.negated()))
        if "or" in joiners and joiners & {",", ";"}:
            joiner = "a comma" if "," in joiners else "a line break or semicolon"
            raise _Fault(f"{joiner} beside 'or' is ambiguous. Use brackets, or write 'and'.")
        return any_of(map(all_of, options))

    def negated(self) -> Value:
        if self.next in ("all", "any"):
            quantifier = all_of if self.take().kind == "all" else any_of
            self.take()  # the bracket
            return self.nested(lambda: self.statement(self.chain(quantifier)), ")")
        if self.next != "not":
            return self.chain()
        self.take()
        return negation(self.statement(self.nested(self.negated)))

    def chain(self, quantifier: Join | None = None) -> Value:
        """A chain such as a < b <= c. If it names groups, the quantifier joins their cells."""
        start, first = self.index, self.sum()
        if self.next not in COMPARISONS:
            return first
        sums, symbols = self.sides(first, start)
        names = [token.text for token in self.tokens[start : self.index] if token.kind == "name"]
        groups = [name for name in names if self.vocabulary.cells(name)]
        self.chains.append([] if groups else sums)
        if not groups:
            if quantifier:
                raise _Fault("all and any need a group of parameters, such as a factor.")
            return self.links(sums, symbols)
        cases = []
        for cell in self.shared_cells(groups):
            self.index, self.cell = start, cell
            cases.append(self.links(*self.sides(self.sum(), start)))
        if quantifier or len(cases) == 1 or set(symbols) == {"="}:
            return (quantifier or all_of)(cases)
        if symbols == ["!="]:
            return any_of(cases)
        raise _Fault(
            f"{quote(groups[0])} stands for {len(cases)} parameters, so an inequality is "
            "ambiguous. Write all(...) or any(...) around it, or name one parameter."
        )

    def shared_cells(self, groups: list[str]) -> Iterable[str]:
        first, cells = groups[0], self.cells
        for other in groups[1:]:
            if cells[other].keys() != cells[first].keys():
                one, two = (f"{quote(g)} has {', '.join(cells[g])}" for g in (first, other))
                raise _Fault(f"groups are compared cell by cell, but {one}, and {two}.")
        return cells[first]

    def sides(self, first: Value, start: int) -> tuple[list[Sum], list[str]]:
        """The sums of the chain that began at this token, and the symbols between them."""
        sums = [_quantity(first)]
        symbols: list[str] = []
        while self.next in COMPARISONS:
            # In "a = 0 b = 0" the middle could be 0*b, but in "0 < 2 a < 1" it must be 2*a.
            if symbols and self.spaced_product and not is_number(sums[-2]):
                raise _Fault(
                    f"only a space comes before {self.spaced_product.text!r}. Write 'and' between "
                    "two comparisons, or * for a product."
                )
            symbols.append(self.take().kind)
            self.spaced_product = None
            sums.append(_quantity(self.sum()))
        if symbols.count("!=") > 1:
            raise _Fault("a chain of != is ambiguous. Join the pairs with 'and' or 'or'.")
        if self.vocabulary.log_scale:
            sums = _on_log_scale(self.tokens[start : self.index], sums)
        return sums, symbols

    def links(self, sums: list[Sum], symbols: list[str]) -> Formula:
        rights = sums[1:]
        # As a = 0 and b = 0, the equations of a = b = 0 are already solved, which saves much time.
        if set(symbols) == {"="} and is_number(sums[-1]) and not any(map(is_number, sums[:-1])):
            rights = [sums[-1]] * len(symbols)
        limit = min(MAX_CONSTRAINTS, MAX_ENTRIES // len(self.columns))
        found = []
        for left, symbol, right in zip(sums, symbols, rights, strict=False):
            found.append(_comparison(left, symbol, right, self.columns))
            self.constraints += len(rows_in(found[-1]))
            if self.constraints > limit:
                raise _Fault(f"it has more than {limit:,} constraints, the limit at its size.")
        return all_of(found)

    def sum(self) -> Value:
        value = self.product()
        while self.next in SIGNS:
            sign = SIGNS[self.take().kind]
            value = plus(_linear(value), sign, _linear(self.product()))
        return value

    def product(self) -> Value:
        value = self.factor()
        symbol = ""
        while True:
            opens_bars = self.next == "|" and not self.open_bars
            opens_factor = opens_bars or self.next in ("name", "(", "abs", "log")
            if self.next in ("*", "/"):
                symbol = self.take().kind
            elif opens_factor and self.tokens[self.index - 1].kind in ("number", ")"):
                if symbol == "/":
                    raise _Fault("a form such as 1/2a is ambiguous. Write a/2 or (1/2)*a.")
                symbol = "*"
                if self.tokens[self.index].gap:
                    self.spaced_product = self.tokens[self.index]
            else:
                return value
            if self.next == "*":
                raise _Fault("powers are not allowed, since a hypothesis must be linear.")
            value = self.multiplied(_quantity(value), symbol, _quantity(self.factor()))

    def multiplied(self, left: Sum, symbol: str, right: Sum) -> Sum:
        if symbol == "*" and is_number(left):
            left, right = right, left
        if is_number(right) and not isinstance(left, Ratio):
            factor = right[CONSTANT]
            if symbol == "/" and factor == 0:
                raise _Fault("it divides by zero.")
            return plus({}, 1 / Fraction(factor) if symbol == "/" else factor, left)
        if not self.vocabulary.log_scale:
            raise _Fault(
                "it multiplies or divides by a parameter, and a hypothesis must be linear. For "
                "a/b = 2, write a = 2*b if they are positive, or a - b = log(2) if they are "
                "logarithms."
            )
        return Ratio(plus(_logged(left), -1 if symbol == "/" else 1, _logged(right)))

    def factor(self) -> Value:
        if self.next not in ("name", "number", "+", "-", "(", "|", "abs", "log"):
            raise self.unexpected("a name or a number")
        token = self.take()
        if token.kind == "name":
            cells = self.cells[token.text]
            return {cells.get(self.cell, next(iter(cells.values()))): 1}
        if token.kind == "number":
            return {CONSTANT: read_number(token.text)}
        if token.kind in SIGNS:
            return plus({}, SIGNS[token.kind], _linear(self.nested(self.factor)))
        if token.kind == "(":
            bars_outside, self.open_bars = self.open_bars, 0
            value = self.nested(self.alternatives, ")")
            self.open_bars = bars_outside
            return value
        if token.kind == "log":
            start, inner = self.index, _quantity(self.factor())
            if any(within.kind == "log" for within in self.tokens[start : self.index]):
                raise _Fault("it takes the logarithm of a logarithm.")
            if not self.vocabulary.log_scale and not is_number(inner):
                raise _Fault("log takes only a number, since a hypothesis must be linear.")
            return _logged(inner)
        if token.kind == "|":
            self.open_bars += 1
            inner = _linear(self.nested(self.sum, "|"))
            self.open_bars -= 1
        elif self.next == "(":
            inner = _linear(self.factor())
        else:
            raise self.unexpected("'(' after abs")
        return {CONSTANT: abs(inner[CONSTANT])} if is_number(inner) else {tuple(inner.items()): 1}


def parse(text: str, vocabulary: Vocabulary) -> Local:
    """The formula that the text states, or a ValueError that names the cause."""
    parser = _Parser(text, vocabulary)
    try:
        formula = parser.statement(parser.alternatives())
        if parser.next != "end":
            raise parser.unexpected("'and', 'or' or the end")
    except (_Fault, OverflowError) as error:
        cause = TOO_LONG if isinstance(error, OverflowError) else str(error)
        raise fault(text, parser.tokens[parser.index].position, cause) from None
    # Whoever has used backticks knows that a bare number is not a name.
    has_backticks = "`" in text
    for kind, word, position, _ in parser.tokens:
        if kind == "number" and not has_backticks and word in vocabulary:
            advice = f"Write `{word}` for the name; for the number, add a decimal place."
            raise fault(text, position, f"{word} is both a name and a number. {advice}")
    return Local(tuple(parser.parameters), formula)


def first_compared(text: str, vocabulary: Vocabulary) -> list[Sum]:
    """The two sides of the first comparison as they were written, or none if it is of groups."""
    parser = _Parser(text, vocabulary)
    parser.alternatives()
    return parser.chains[0][:2]
