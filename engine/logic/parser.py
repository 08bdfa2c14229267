"""Reads Prolog text into clauses."""

import math
import re
import unicodedata
from collections.abc import Iterator

from msgspec import Struct

from ..errors import FovealError
from .terms import CONTROL, INFIX, PREFIX, Clause, Compound, Term, Var, calls, conjuncts

MAX_CHARACTERS = 1_000_000
MAX_NESTING = 50
MAX_GOALS = 100  # in one clause
MAX_ARITY = 8
MAX_NUMBER = 10**18

_TOKEN = re.compile(
    r"""(?P<space>\s+|%[^\n]*|/\*.*?\*/)
      | (?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)
      | (?P<word>\w+)
      | (?P<quoted>'(?:[^'\\\n]|\\[\\'n]|'')*+')
      | (?P<end>\.(?=\s|%|\Z))
      | (?P<symbol>(?!/\*)[-+*/\\<>=:\#@^~?&$]+|[;,])
      | (?P<mark>[()\[\]|])
      | (?P<bad>.)""",
    re.VERBOSE | re.DOTALL,
)
_HINTS = {
    "!": "the cut (!) is not supported; use ( Condition -> Then ; Else )",
    "'": "a quoted name is not closed, or has an unknown escape",
    "/": "a /* comment is not closed",
    "\0": "this is not UTF-8 text; save it as UTF-8",
    "<=": "Prolog writes <= as =<",
    **dict.fromkeys('"“”‘’', "put names in straight single quotes"),
}


class _Token(Struct):
    kind: str
    text: str
    line: int
    start: int


def parse(text: str, origin: str, *, metarules: bool = False) -> list[Clause]:
    """The clauses of a text. In `metarules` a variable may name a predicate, and `#C` is a constant."""
    if len(text) > MAX_CHARACTERS:
        raise FovealError(f"{origin} is longer than the limit of {MAX_CHARACTERS:,} characters.")
    return list(_Parser(text, origin, metarules).clauses())


def _tokens(text: str) -> Iterator[_Token]:
    line = last = 1
    for found in _TOKEN.finditer(text):
        if found.lastgroup == "space":
            line += found[0].count("\n")
        else:
            last = line
            yield _Token(found.lastgroup or "", found[0], line, found.start())
    while True:
        yield _Token("nothing", "", last, len(text))


class _Parser:
    def __init__(self, text: str, origin: str, metarules: bool) -> None:
        self.origin, self.metarules = origin, metarules
        self.tokens = _tokens(text)
        self.next = self.last = next(self.tokens)

    def error(self, problem: str) -> FovealError:
        return FovealError(f"{self.origin}, line {self.last.line}: {problem}.")

    def unexpected(self, wanted: str) -> FovealError:
        token = self.last
        found = repr(token.text[:30]) if token.text else "the end of the text"
        return self.error(_HINTS.get(token.text) or f"syntax error: expected {wanted} but found {found}")

    def take(self) -> _Token:
        self.last, self.next = self.next, next(self.tokens)
        return self.last

    def accept(self, text: str) -> bool:
        return self.next.text == text and bool(self.take())

    def expect(self, text: str) -> None:
        if self.take().text != text:
            raise self.unexpected(repr(text))

    def clauses(self) -> Iterator[Clause]:
        while (first := self.next).kind != "nothing":
            if self.accept(":-"):
                raise self.error("directives are not supported; a theory holds only facts and rules")
            head = self.goal(self.term(999, 0))
            body = conjuncts(self.goal(self.term(1199, 0))) if self.accept(":-") else ()
            if self.take().kind != "end":
                raise self.unexpected("a comma or a full stop")
            if sum(1 for _ in calls(body)) > MAX_GOALS:
                raise self.error(f"a clause may have at most {MAX_GOALS} goals")
            yield Clause(head, body, first.line, (first.start, self.last.start + 1))

    def goal(self, term: Term) -> Compound:
        """A term in a place where it will be called."""
        if type(term) is str or (self.metarules and type(term) is Var):
            return Compound(term)
        if type(term) is not Compound or term.name == "[|]":
            raise self.error(
                "a variable, number or list stands where a predicate should; names start in lower case"
            )
        if term.name == ",":
            return Compound(",", tuple(part for arg in term.args for part in conjuncts(self.goal(arg))))
        if len(term.args) > MAX_ARITY:
            raise self.error(f"a predicate may have at most {MAX_ARITY} arguments")
        places = CONTROL.get(term.key, ())
        return Compound(term.name, tuple(self.goal(a) if i in places else a for i, a in enumerate(term.args)))

    def term(self, limit: int, depth: int) -> Term:
        left = self.operand(depth + 1)
        own = 0
        while (operator := INFIX.get(self.next.text)) and operator[0] <= limit and own <= operator[1]:
            own, _, right = operator
            depth += 1
            if self.take().text == ",":
                left = Compound(",", (left, *self.arguments(depth)))
            else:
                left = Compound(self.last.text, (left, self.term(right, depth)))
        if self.next.kind in ("symbol", "bad") and self.next.text not in INFIX:
            self.take()
            raise self.unexpected("a known operator, a comma or a full stop")
        return left

    def arguments(self, depth: int) -> list[Term]:
        found = [self.term(999, depth)]
        while self.accept(","):
            found.append(self.term(999, depth))
        return found

    def operand(self, depth: int) -> Term:
        token = self.take()
        if depth > MAX_NESTING:
            raise self.error(f"terms are nested more than {MAX_NESTING} deep")
        joined = self.next.start == token.start + len(token.text)
        if token.kind == "number":
            return self.number(token.text)
        if token.text == "-" and joined and self.next.kind == "number":
            return -self.number(self.take().text)
        if token.text in PREFIX or (self.metarules and token.text == "#"):
            return Compound(token.text, (self.term(PREFIX.get(token.text, 0), depth),))
        if token.text == "(":
            inner = self.term(1199, depth)
            self.expect(")")
            return inner
        if token.text == "[":
            return self.rest_of_list(depth)
        name = self.name(token)
        if not (joined and (self.metarules or type(name) is str) and self.accept("(")):
            return name
        arguments = self.arguments(depth)
        self.expect(")")
        return Compound(name, tuple(arguments))

    def name(self, token: _Token) -> str | Var:
        if token.kind == "quoted":
            text = re.sub(r"\\.|''", lambda m: "\n" if m[0] == "\\n" else m[0][1], token.text[1:-1])
            if text in (",", "[|]", "#"):
                raise self.error(f"{token.text} is reserved")
            return unicodedata.normalize("NFC", text)
        if token.kind != "word":
            raise self.unexpected("a name, number or variable")
        if token.text == "_":
            return Var(f"_#{token.start}")
        return Var(token.text) if token.text[0] == "_" or token.text[0].isupper() else token.text

    def rest_of_list(self, depth: int) -> Term:
        if self.accept("]"):
            return ()
        items = self.arguments(depth)
        tail = self.term(999, depth) if self.accept("|") else ()
        self.expect("]")
        return Compound("[|]", (*items, tail))

    def number(self, text: str) -> int | float:
        value = math.inf if len(text) > 40 else int(text) if text.isdigit() else float(text)
        if value > MAX_NUMBER:
            raise self.error("a number is too long or too large")
        return value
