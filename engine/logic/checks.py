"""Finds the mistakes in a program that can be seen before it is run."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice

from ..shapes.values import COLOURS
from .compiler import SPECIAL, Program, show_key
from .terms import Clause, Key, calls, variables

MAX_COMPARED = 2000  # predicates, in the search for one that is spelt nearly the same
MAX_VARIABLES = 30  # likewise, in one clause


def check(program: Program, advice: Callable[[Key], str | None] = lambda _: None) -> None:
    """Raises the first mistake. `advice` may know where an unknown predicate is to be found."""
    for key, definition in program.definitions.items():
        if key in program.primitives or key in SPECIAL or key[0] == ",":
            raise program.error(definition[0], f"{show_key(key)} is built in and cannot be defined again")
        for clause in definition:
            for goal in calls(clause.body):
                if not program.defines(goal.key):
                    hint = advice(goal.key) or _nearest(program, goal.key)
                    raise program.error(clause, f"unknown predicate {show_key(goal.key)}{hint}")
            _refuse_slips(program, clause)
            if ("colour", 2) in program.primitives:
                _refuse_impossible_values(program, clause)
    _refuse_left_recursion(program)


def _nearest(program: Program, unknown: Key) -> str:
    if unknown == ("not", 1):
        return r"; write it as \+"
    from difflib import get_close_matches

    known = [show_key(key) for key in (*program.primitives, *program.definitions)]
    close = get_close_matches(show_key(unknown)[:80], known[:MAX_COMPARED], n=1, cutoff=0.7)
    return f" (the nearest is {close[0]})" if close else ""


def _refuse_slips(program: Program, clause: Clause) -> None:
    """A variable that is used once matches anything, as in any Prolog. These kinds are seldom meant so."""
    uses = Counter(variable.name for variable in variables(clause.head, *clause.body))
    subject = [variable.name for variable in variables(clause.head)] if len(clause.head.args) == 1 else []
    once = [name for name, count in uses.items() if count == 1 and not name.startswith("_")]
    for name in once[:MAX_VARIABLES]:
        if name.lower() in COLOURS and any(goal.key == ("colour", 2) for goal in calls(clause.body)):
            doubt = f"for the colour, write {name.lower()}"
        elif twin := _spelt_like(name, uses):
            doubt = f"is it {twin[:40]}?"
        elif clause.body and subject == [name]:
            doubt = "the rule tests nothing about it"
        else:
            continue
        raise program.error(clause, f"{name[:40]} is used only once ({doubt}); write _ to mean anything")


def _spelt_like(name: str, names: Iterable[str]) -> str | None:
    """A1 and A2, or BoxA and BoxB, are a series and no slip."""
    from difflib import get_close_matches

    def stem(variable: str) -> str:
        return re.sub(r"_?(\d+|[A-Z])$", "", variable[:40])

    others = {other[:40].lower(): other for other in names if stem(other) != stem(name)}
    close = get_close_matches(name[:40].lower(), islice(others, MAX_VARIABLES), n=1, cutoff=0.8)
    return others[close[0]] if close else None


def _refuse_impossible_values(program: Program, clause: Clause) -> None:
    """A test for the colour `gray`, or for `three` sides, would never hold, and nothing would say why."""
    for goal in calls(clause.body):
        if len(goal.args) != 2 or type(name := goal.args[1]) is not str:
            continue
        if goal.key == ("colour", 2):
            if name not in COLOURS:
                problem = f"no shape is {name[:40]!r}; the colours are {', '.join(COLOURS)}"
                raise program.error(clause, problem)
        elif (primitive := program.primitives.get(goal.key)) and primitive.field:
            problem = f"{show_key(goal.key)} measures a shape, and never gives {name[:40]!r}"
            raise program.error(clause, problem)


def _refuse_left_recursion(program: Program) -> None:
    """Finds, before any picture does, a predicate whose very first act leads straight back to itself."""
    leads_to = {}
    for key, (clause, *_) in program.definitions.items():
        args = clause.head.args
        if clause.body and clause.body[0].args == args and len(set(variables(*args))) == len(args):
            leads_to[key] = clause.body[0].key
    while leads_to:
        key, path = next(reversed(leads_to)), set()
        while key in leads_to:
            path.add(key)
            key = leads_to.pop(key)
        if key in path:
            problem = f"{show_key(key)} calls itself with the same arguments: runaway recursion"
            raise program.error(program.definitions[key][0], problem)
