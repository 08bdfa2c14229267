"""Rules in plain English."""

import re
from collections.abc import Sequence

from .compiler import Program, aggregation
from .terms import Clause, Compound, Term, Var, conjuncts, show, variables

_TESTS = {
    ("<", 2): "less than {1}",
    (">", 2): "more than {1}",
    ("=<", 2): "at most {1}",
    (">=", 2): "at least {1}",
    ("=:=", 2): "{1}",
    ("=\\=", 2): "not {1}",
    ("near", 3): "within {2} of {1}",
    **dict.fromkeys((("is", 2), ("=", 2), ("==", 2)), "{1}"),
    **dict.fromkeys((("\\=", 2), ("\\==", 2), ("dif", 2)), "not {1}"),
}
_AGGREGATES = {"sum": "total", "max": "greatest", "min": "least", "bag": "list of each"}


def in_words(program: Program, clauses: Sequence[Clause]) -> str:
    """One sentence for the clauses of a concept."""
    head = clauses[0].head
    subject = f"Shape {show(head.args[0])}" if head.args else "A picture"
    cases = []
    for clause in clauses:
        renamed = clause.head.args != head.args
        case = _Speaker(program).all_of(clause.body) or "it exists"
        cases.append(f"{case} (calling it {show(clause.head.args[0])})" if renamed else case)
    return f"{subject} counts as “{_spoken(head.name)}” when {'; or when '.join(cases)}."


def _spoken(name: str) -> str:
    return name.replace("_", " ")


def _word(term: Term) -> str:
    if type(term) is Var and term.name.startswith("_#"):
        return "something"
    return _spoken(term) if type(term) is str else show(term)


class _Speaker:
    def __init__(self, program: Program) -> None:
        self.program = program

    def all_of(self, goals: Sequence[Compound]) -> str:
        phrases, rest = [], list(goals)
        while rest:
            goal = rest.pop(0)
            # A measure and the one test of it read better as one phrase.
            result = goal.args[-1] if goal.args and goal.key not in _TESTS else None
            tested = type(result) is Var and rest and rest[0].key in _TESTS and rest[0].args[0] == result
            if tested and variables(*goals).count(rest[0].args[0]) == 2:
                test = rest.pop(0)
                goal = Compound(goal.name, (*goal.args[:-1], _TESTS[test.key].format(*map(_word, test.args))))
            phrases.append(self.phrase(goal))
        return " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))

    def part(self, goal: Compound) -> str:
        text = self.all_of(conjuncts(goal))
        return f"({text})" if goal.name == "," else text

    def phrase(self, goal: Compound) -> str:
        args = goal.args
        if goal.key in _TESTS:
            return ("{0} is " + _TESTS[goal.key]).format(*map(_word, args))
        match goal.key:
            case ("shape", 1):
                return f"there is a shape {_word(args[0])}"
            case (";", 2):
                joint = ", and otherwise " if args[0].name == "->" else " or "
                return f"({self.part(args[0])}{joint}{self.part(args[1])})"
            case ("->", 2):
                return f"if {self.part(args[0])} then {self.part(args[1])}"
            case ("\\+", 1):
                return self.denial(args[0])
            case ("forall", 2):
                return f"(whenever {self.part(args[0])}, {self.part(args[1])})"
            case ("findall", 3) | ("aggregate_all", 3):
                kind, terms = aggregation(goal)
                what = f"{_AGGREGATES[kind]} {_word(terms[0])}" if terms else "number of cases"
                return f"the {what} where {self.part(args[1])} is {_word(args[2])}"
        if goal.key in self.program.primitives:
            return self.program.primitives[goal.key].words.format(*map(_word, args))
        if len(args) == 1:
            return f"{_word(args[0])} is “{_spoken(goal.name)}”"
        return f"“{_spoken(goal.name)}” holds" + (f" for {', '.join(map(_word, args))}" if args else "")

    def denial(self, goal: Compound) -> str:
        text = self.part(goal)
        plain, count = re.subn(r"^(\w+) is ", r"\1 is not ", text)
        return plain if count and not text.startswith(("there", "something")) else f"it is false that {text}"
