"""Metarules: clauses in which variables stand for predicates, and `#C` for a constant to be learned."""

from msgspec import Struct

from ...errors import FovealError
from ..compiler import Program
from ..parser import parse
from ..terms import CONTROL, Compound, Term, Var, calls, show, variables

STANDARD = """\
P(A, B) :- Q(A, B).
P(A, B) :- Q(B, A).
P(A, B) :- Q(A), R(A, B).
P(A, B) :- Q(A, B), R(B).
P(A, B) :- Q(A, C), R(C, B).
P(A, B) :- Q(A, C), P(C, B).
P(A) :- Q(A).
P(A) :- Q(A), R(A).
P(A) :- Q(A, B), R(B).
P(A) :- Q(B, A), R(B).
"""

# What each part of a rule adds to its length. A threshold costs more again if it has to be precise.
PREDICATE_BITS = 6
VARIABLE_BITS = 2  # for each new thing that the rule goes on to describe
CONTROL_BITS = 4  # a negation or a count
THRESHOLD_BITS = {("=<", 2): 4, (">=", 2): 4, ("near", 3): 7}
MAX_UNKNOWNS = 4  # predicates in one metarule's body


class Metarule(Struct, frozen=True, eq=False):
    """A constant is held as a variable whose name starts with "#".

    The body is `fixed`, then `threshold` if it has one, then `slots`: the trailing goals that only test
    what is already known. An invented predicate can fill a slot, and an `optional` one can be left out.
    """

    head: Compound
    body: tuple[Compound, ...]
    fixed: tuple[Compound, ...]
    threshold: Compound | None
    slots: tuple[Compound, ...]
    optional: tuple[bool, ...]
    bits: int

    @property
    def recursive(self) -> bool:
        return any(goal.name == self.head.name for goal in calls(self.body))

    @property
    def is_filter(self) -> bool:
        """Whether its slots ask about nothing but its head's own arguments."""
        return all(slot.args == self.head.args for slot in self.slots)

    @property
    def plain(self) -> bool:
        """Whether it has no threshold, negation or count, which no single example could settle."""
        return self.threshold is None and not any(goal.key in CONTROL for goal in self.body)


def is_constant(term: Term) -> bool:
    return type(term) is Var and term.name.startswith("#")


def parse_metarules(text: str, background: Program) -> list[Metarule]:
    """Reads metarules, which may also name predicates of the background."""
    metarules = []
    for clause in parse(text, "the metarules", metarules=True):
        try:
            metarules.append(_analyse(clause.head, tuple(map(_mark_constants, clause.body)), background))
        except ValueError as error:
            raise FovealError(f"the metarules, line {clause.line}: {error}.") from None
    return metarules


def _mark_constants(term: Term) -> Term:
    if type(term) is not Compound:
        return term
    if term.name != "#":
        return Compound(term.name, tuple(map(_mark_constants, term.args)))
    if type(term.args[0]) is not Var:
        raise ValueError("# must be followed by a variable")
    return Var("#" + term.args[0].name)


def _is_threshold(goal: Compound) -> bool:
    return goal.key in THRESHOLD_BITS and type(goal.args[0]) is Var and all(map(is_constant, goal.args[1:]))


def _analyse(head: Compound, body: tuple[Compound, ...], background: Program) -> Metarule:
    if type(head.name) is not Var or list(head.args) != list(dict.fromkeys(variables(head))) or not body:
        raise ValueError("a metarule needs a body, and a head of distinct variables such as P(A, B)")
    for goal in calls(body):
        if type(goal.name) is str and not background.defines(goal.key):
            raise ValueError(f"unknown predicate {show(goal.name)}/{len(goal.args)}")
    names = [goal.name for goal in calls(body) if type(goal.name) is Var]
    if len(set(names)) > MAX_UNKNOWNS:
        raise ValueError(f"a metarule may have at most {MAX_UNKNOWNS} unknown predicates")
    fixed = list(body)
    slots: list[Compound] = []
    while len(fixed) > 1 and _can_be_slot(fixed, head, names):
        slots.insert(0, fixed.pop())
    threshold = fixed.pop() if len(fixed) > 1 and _is_threshold(fixed[-1]) else None
    if any(map(_is_threshold, calls(tuple(fixed)))):
        raise ValueError("a threshold must follow the goal that measures, and come after every other measure")
    found = set(variables(*fixed))
    bits = (
        PREDICATE_BITS * len({goal.name for goal in calls(tuple(fixed))} & set(names))
        + VARIABLE_BITS * len(set(variables(*slots)) - set(head.args))
        + CONTROL_BITS * sum(goal.key in CONTROL for goal in fixed)
        + (THRESHOLD_BITS[threshold.key] if threshold else 0)
    )
    optional = tuple(found.issuperset(slot.args) for slot in slots)
    return Metarule(head, body, tuple(fixed), threshold, tuple(slots), optional, max(bits, VARIABLE_BITS))


def _can_be_slot(goals: list[Compound], head: Compound, names: list[Var]) -> bool:
    *before, last = goals
    known = {v for v in variables(head, *(g for g in before if g.key not in CONTROL)) if not is_constant(v)}
    return names.count(last.name) == 1 and last.name != head.name and known.issuperset(last.args)
