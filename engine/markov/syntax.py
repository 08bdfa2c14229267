"""Reads Alchemy-style text into formulas. `rules` gives them their meaning."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_CHARACTERS = 200_000
MAX_TOKENS = 400  # in one statement
MAX_NESTING = 20
MAX_WEIGHT = 20.0

_TOKEN = re.compile(
    r"""(?P<blank>[^\S\r\n]+|//[^\r\n]*|/\*.*?\*/)
      | (?P<end>\r\n?|\n)
      | (?P<number>[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w))
      | (?P<word>\w+)
      | (?P<quoted>"[^"\r\n]*")
      | (?P<sign><=>|=>|!=|[()!^,+=.])""",
    re.VERBOSE | re.DOTALL,
)
_LINE_END = re.compile(r"\r\n?|\n")
_OPERATORS = ("<=>", "=>", "v", "^")  # loosest first


class RuleError(Exception):
    """A fault in a rules file, before the file's name is added."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{line}: {cause}")


class Term(NamedTuple):
    name: str
    is_variable: bool


class Fact(NamedTuple):
    """A predicate and its arguments. An equality is the predicate "="."""

    predicate: str
    terms: tuple[Term, ...]


class Compound(NamedTuple):
    operator: str
    parts: tuple["Fact | Compound", ...]


Formula = Fact | Compound


class Statement(NamedTuple):
    line: int
    text: str  # the formula in standard spacing, without its weight
    formula: Formula
    weight: float | None
    hard: bool
    plus: tuple[str, ...]  # the variables marked +


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def facts_of(formula: Formula) -> list[Fact]:
    """The distinct facts of a formula, in the order written."""
    if isinstance(formula, Fact):
        return [formula]
    return list(dict.fromkeys(fact for part in formula.parts for fact in facts_of(part)))


def statements(text: str) -> Iterator[Statement]:
    """One for each line that is not blank. A line that ends in an operator goes on to the next."""
    if len(text) > MAX_CHARACTERS:
        raise RuleError(1, f"a rules file may hold at most {MAX_CHARACTERS:,} characters")
    parser = _Parser(_tokens(text.removeprefix("\ufeff") + "\n"))
    while parser.skip_blank_lines():
        yield parser.statement()


def _tokens(text: str) -> Iterator[_Token]:
    position, line = 0, 1
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None:
            if text.startswith(("/*", '"'), position):
                raise RuleError(line, "a comment or a quotation is never closed")
            raise RuleError(line, f"unexpected character {text[position]!r}")
        if match.lastgroup != "blank":
            yield _Token(str(match.lastgroup), match.group(), line)
        line += len(_LINE_END.findall(match.group()))
        position = match.end()
    yield _Token("stop", "", len(_LINE_END.findall(text.rstrip())) + 1)


class _Parser:
    def __init__(self, tokens: Iterator[_Token]) -> None:
        self._tokens = tokens
        self._next = next(tokens)
        self._taken: list[str] = []
        self._plus: dict[str, None] = {}

    def skip_blank_lines(self) -> bool:
        """Whether anything is left."""
        while self._next.kind == "end":
            self._next = next(self._tokens)
        return self._next.kind != "stop"

    def statement(self) -> Statement:
        line = self._next.line
        self._taken, self._plus = [], {}
        weight = float(self._take().text) if self._next.kind == "number" else None
        if weight is not None and abs(weight) > MAX_WEIGHT:
            raise RuleError(line, f"a weight lies within ±{MAX_WEIGHT:g}; a full stop makes a rule hard")
        self._taken = []
        formula = self._formula(0, 0)
        text = "".join(self._taken)
        hard = self._accept(".")
        if self._next.kind != "end":
            raise self._expected("an operator (^ v => <=>) or the end of the line")
        if hard and weight is not None:
            raise RuleError(line, "a rule has a weight or a full stop, not both")
        return Statement(line, text, formula, weight, hard, tuple(self._plus))

    def _formula(self, level: int, depth: int) -> Formula:
        if level == len(_OPERATORS):
            return self._literal(depth)
        operator = _OPERATORS[level]
        parts = [self._formula(level + 1, depth)]
        while self._accept(operator, f" {operator} "):
            self.skip_blank_lines()
            parts.append(self._formula(level + 1, depth))
        if len(parts) > 2 and operator.endswith("=>"):
            raise RuleError(self._next.line, f"a chain of {operator} needs brackets")
        return Compound(operator, tuple(parts)) if len(parts) > 1 else parts[0]

    def _literal(self, depth: int) -> Formula:
        if depth > MAX_NESTING:
            raise RuleError(self._next.line, f"a rule may nest at most {MAX_NESTING} deep")
        if self._accept("!"):
            return Compound("!", (self._literal(depth + 1),))
        if self._accept("("):
            inner = self._formula(0, depth + 1)
            self._require(")")
            return inner
        if self._next.text.upper() in ("EXIST", "EXISTS", "FORALL"):
            raise RuleError(self._next.line, "quantifiers are not supported: every variable means 'for all'")
        is_word = self._next.kind == "word"
        first = self._term()
        if is_word and self._accept("("):
            return self._arguments(first.name)
        if self._accept("=", " = "):
            return Fact("=", (first, self._term()))
        if self._accept("!=", " != "):
            return Compound("!", (Fact("=", (first, self._term())),))
        raise self._expected(f"'(', '=' or '!=' after {first.name[:40]!r}")

    def _arguments(self, predicate: str) -> Fact:
        terms = [self._term()]
        while self._accept(",", ", "):
            terms.append(self._term())
        if self._next.text == "!" and predicate != "Label":
            raise RuleError(self._next.line, "only the declaration of Label takes a '!'")
        self._accept("!")
        self._require(")")
        return Fact(predicate, tuple(terms))

    def _term(self) -> Term:
        plus = self._accept("+")
        if self._next.kind not in ("word", "number", "quoted"):
            raise self._expected("a name")
        token = self._take()
        term = Term(token.text.strip('"'), token.text[0].islower() or token.text[0] == "_")
        if plus and not term.is_variable:
            raise RuleError(token.line, "+ goes before a variable, which starts in lower case")
        if plus:
            self._plus[term.name] = None
        return term

    def _take(self, spelling: str | None = None) -> _Token:
        token, self._next = self._next, next(self._tokens)
        self._taken.append(spelling or token.text)
        if len(self._taken) > MAX_TOKENS:
            raise RuleError(token.line, f"a rule may hold at most {MAX_TOKENS} words and signs")
        return token

    def _accept(self, text: str, spelling: str | None = None) -> bool:
        return self._next.text == text and bool(self._take(spelling))

    def _require(self, text: str) -> None:
        if not self._accept(text):
            raise self._expected(repr(text))

    def _expected(self, wanted: str) -> RuleError:
        found = "the end of the line" if self._next.kind in ("end", "stop") else repr(self._next.text[:40])
        return RuleError(self._next.line, f"expected {wanted}, found {found}")
