"""The predicates and arithmetic that every theory has, whatever it is about."""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from msgspec import Struct

from .operands import near, number
from .parser import MAX_NUMBER
from .terms import Key, show

MAX_LIST = 10_000

Row: TypeAlias = tuple[Any, ...]
AnswerFunction: TypeAlias = Callable[[Any, Row], list[Row]]


class Primitive(Struct, frozen=True):
    """A predicate written in Python.

    `answers` takes the world and the arguments, with None for each that is unknown, and returns rows that
    include all that match. `needs` lists the arguments that must be known. `words` says it in English.
    `field` is a quicker way to the same answer: a type, and its attribute that holds the second argument
    (None for no answer) or, if there is only one argument, whether the predicate is true.
    `partners` is one for a relation: given the world and the first argument, it lists the second.
    """

    answers: AnswerFunction
    words: str
    needs: tuple[int, ...] = ()
    field: tuple[type, str] | None = None
    partners: Callable[[Any, Any], list[Any]] | None = None


def make_list(*parts: Any) -> Row:
    """`[A, B | Tail]`. Lists are flat and bounded, so that recursion cannot double one again and again."""
    *items, tail = parts
    if type(tail) is not tuple:
        raise ValueError("the tail of a list must be a list")
    if len(items) + len(tail) > MAX_LIST or tuple in map(type, items):
        raise ValueError(f"a list may hold at most {MAX_LIST:,} items, and no other lists")
    return (*items, *tail)


def _bounded(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*values: Any) -> Any:
        result = function(*map(number, values))
        if abs(result) > MAX_NUMBER:
            raise ValueError("a number grew too large")
        return result

    return apply


def _divide(a: Any, b: Any) -> Any:
    return a // b if type(a) is int and type(b) is int and a % b == 0 else a / b


def _modulo(a: Any, b: Any) -> Any:
    if type(a) is float or type(b) is float:
        raise ValueError("mod needs whole numbers")
    return a % b


_ARITHMETIC: dict[Key, Callable[..., Any]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): _divide,
    ("mod", 2): _modulo,
    ("-", 1): operator.neg,
    ("abs", 1): abs,
    ("sqrt", 1): math.sqrt,
    ("min", 2): min,
    ("max", 2): max,
}
FUNCTIONS = {key: _bounded(function) for key, function in _ARITHMETIC.items()}
TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    ">": operator.gt,
    "=<": operator.le,
    ">=": operator.ge,
    "=:=": operator.eq,
    "=\\=": operator.ne,
}
# Each takes the rows that a goal gave, and returns a list of its result, or an empty one if it has none.
AGGREGATES: dict[str, Callable[[list[Row]], Row]] = {
    "count": lambda rows: (len(rows),),
    "sum": lambda rows: (sum(row[0] for row in rows),),
    "max": lambda rows: max(rows, default=()),
    "min": lambda rows: min(rows, default=()),
    "bag": lambda rows: (make_list(*(row[0] for row in rows), ()),),
}


def _items(value: Any) -> Row:
    if type(value) is not tuple:
        raise ValueError(f"{show(value)[:40]} is not a list")
    return value


def _deviation_within(_: Any, args: Row) -> list[Row]:
    values = [number(value) for value in _items(args[0])]
    if not values:
        return []
    mean = sum(values) / len(values)
    variance = sum((value - mean) * (value - mean) for value in values) / len(values)
    return [args] if math.sqrt(variance) <= number(args[1]) else []


LIBRARY: dict[Key, Primitive] = {
    ("true", 0): Primitive(lambda _, args: [args], "always"),
    ("fail", 0): Primitive(lambda _, args: [], "never"),
    ("false", 0): Primitive(lambda _, args: [], "never"),
    ("member", 2): Primitive(lambda _, args: [(x, args[1]) for x in _items(args[1])], "{0} is in {1}", (1,)),
    ("length", 2): Primitive(lambda _, args: [(args[0], len(_items(args[0])))], "{0} has {1} items", (0,)),
    ("near", 3): Primitive(near, "{0} is within {2} of {1}", (0, 1, 2)),
    ("deviation_within", 2): Primitive(_deviation_within, "the deviation of {0} is at most {1}", (0, 1)),
}

# The part of the library that other Prolog systems lack.
PORTABLE = """\
near(X, Value, Tolerance) :- abs(X - Value) =< Tolerance.
deviation_within(Xs, Bound) :-
    length(Xs, N), N > 0,
    aggregate_all(sum(X), member(X, Xs), Sum),
    aggregate_all(sum((X - Sum / N) * (X - Sum / N)), member(X, Xs), Squares),
    sqrt(Squares / N) =< Bound.
"""
