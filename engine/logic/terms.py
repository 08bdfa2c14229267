"""Prolog terms, and how they are written.

An atom is a `str` and a number is an `int` or a `float`. While a theory runs, a list is a tuple.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any, TypeAlias

from msgspec import Struct

Term: TypeAlias = Any
Key: TypeAlias = tuple[str, int]  # a predicate's name and arity

COMPARISONS = ("<", ">", "=<", ">=", "=:=", "=\\=")
# Priority, then the highest priority allowed on the left and on the right, as in ISO Prolog.
INFIX = {
    ":-": (1200, 1199, 1199),
    ";": (1100, 1099, 1100),
    "->": (1050, 1049, 1050),
    ",": (1000, 999, 1000),
    **dict.fromkeys((*COMPARISONS, "=", "\\=", "==", "\\==", "is"), (700, 699, 699)),
    **dict.fromkeys(("+", "-"), (500, 500, 499)),
    **dict.fromkeys(("*", "/", "mod"), (400, 400, 399)),
}
PREFIX = {"\\+": 900, "-": 200}
# The arguments of each control construct that are goals themselves.
CONTROL = {
    (";", 2): (0, 1),
    ("->", 2): (0, 1),
    ("\\+", 1): (0,),
    ("forall", 2): (0, 1),
    ("findall", 3): (1,),
    ("aggregate_all", 3): (1,),
}


class Var(Struct, frozen=True):
    """A variable. Each `_` in a text gets a name of its own, which starts with `_#`."""

    name: str


class Compound(Struct, frozen=True):
    """A goal, a sum or a list. In a metarule, `name` may be a variable.

    A conjunction is one "," with any number of arguments, and `[a, b | T]` is "[|]" of a, b and T.
    """

    name: Any
    args: tuple[Term, ...] = ()

    @property
    def key(self) -> Key:
        return self.name, len(self.args)


class Clause(Struct, frozen=True):
    """A fact or a rule. `span` is its place in the text that it was read from."""

    head: Compound
    body: tuple[Compound, ...] = ()
    line: int = 0
    span: tuple[int, int] = (0, 0)


def conjuncts(goal: Compound) -> tuple[Compound, ...]:
    """The goals that must all hold for this one to."""
    return goal.args if goal.name == "," else (goal,)


def calls(goals: tuple[Compound, ...]) -> Iterator[Compound]:
    """Every plain goal, however deep in control constructs."""
    for goal in goals:
        if goal.key in CONTROL:
            for place in CONTROL[goal.key]:
                yield from calls(conjuncts(goal.args[place]))
        else:
            yield goal


def variables(*terms: Term) -> list[Var]:
    """The variables in some terms, in order and with repeats. Predicate variables are left out."""
    found = []
    for term in terms:
        if type(term) is Var:
            found.append(term)
        elif type(term) is Compound:
            found += variables(*term.args)
    return found


def substitute(term: Term, values: Mapping[Any, Term]) -> Term:
    """A copy with variables, predicate variables included, replaced."""
    if type(term) is Var:
        return values.get(term, term)
    if type(term) is Compound:
        return Compound(substitute(term.name, values), tuple(substitute(arg, values) for arg in term.args))
    return term


def show_atom(name: str) -> str:
    """An atom, quoted if it must be."""
    if re.fullmatch(r"[a-z][A-Za-z0-9_]*", name) and name not in INFIX:
        return name
    return "'" + name.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"


def show_float(number: float) -> str:
    """A float as Prolog reads it, which is never without a decimal point."""
    return re.sub(r"^(-?\d+)e", r"\1.0e", repr(number))


def show(term: Term, floats: Callable[[float], str] = show_float, priority: int = 999) -> str:
    """A term or a value as Prolog text, in brackets if its operator is looser than `priority`."""
    match term:
        case Var(name):
            return "_" if name.startswith("_#") else name
        case str():
            return show_atom(term)
        case float():
            return floats(term)
        case tuple():
            return "[" + ", ".join(show(item, floats) for item in term) + "]"
        case Compound():
            text, own = _show_compound(term, floats)
            return f"({text})" if own > priority else text
    return str(term)


def _show_compound(term: Compound, floats: Callable[[float], str]) -> tuple[str, int]:
    name, args = term.name, term.args
    if name == "[|]":
        tail = "" if args[-1] == () else " | " + show(args[-1], floats)
        return show(args[:-1], floats)[:-1] + tail + "]", 0
    if name == ",":
        return ", ".join(show(arg, floats) for arg in args), 1000
    if name in INFIX and len(args) == 2:
        own, left, right = INFIX[name]
        return f"{show(args[0], floats, left)} {name} {show(args[1], floats, right)}", own
    if name in PREFIX and len(args) == 1:
        return f"{name} {show(args[0], floats, PREFIX[name])}", PREFIX[name]
    return show(name) + (f"({show(args, floats)[1:-1]})" if args else ""), 0


def show_clause(clause: Clause) -> str:
    """A clause on one line if it is short, else with a goal on each line."""
    head, goals = show(clause.head), [show(goal) for goal in clause.body]
    if not goals:
        return f"{head}."
    line = f"{head} :- {', '.join(goals)}."
    return line if len(line) <= 80 else f"{head} :-\n    " + ",\n    ".join(goals) + "."


def _names(letters: str) -> Iterator[Var]:
    return (Var(f"{letter}{number or ''}") for number in count() for letter in letters)


def tidy(clause: Clause) -> Clause:
    """Names things A, B, C, measures X, Y, Z, and what is used only once `_`."""
    used = variables(clause.head, *clause.body)
    measures = [g.args[0] for g in clause.body if g.name in (*COMPARISONS, "near")]
    things, numbers = _names("ABCDEFGH"), _names("XYZ")
    names = {
        variable: Var(f"_#{place}")
        if used.count(variable) == 1
        else next(numbers if variable in measures else things)
        for place, variable in enumerate(dict.fromkeys(used))
    }
    return Clause(substitute(clause.head, names), tuple(substitute(goal, names) for goal in clause.body))
