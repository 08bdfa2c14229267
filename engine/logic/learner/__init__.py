"""Meta-interpretive learning of any predicate, from Prolog facts, metarules and examples."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from ...errors import FovealError
from ..checks import check
from ..compiler import Program, show_key
from ..machine import Run
from ..parser import parse
from ..terms import Compound, Key, Var, show_clause
from .induce import induce
from .metarules import STANDARD, parse_metarules
from .task import Case, Clock, Progress, Task

__all__ = ["STANDARD", "Hypothesis", "Progress", "learn"]


class Hypothesis(Struct, frozen=True):
    """The learned clauses as `text`, and the examples that they get `wrong`."""

    text: str
    accuracy: float
    wrong: list[str]
    timed_out: bool
    program: Program

    def holds(self, fact: str) -> bool:
        """Whether a fact, such as "ancestor(ann, bob)", follows from the background and these clauses."""
        goal = _ground(fact)
        if goal.key not in self.program.definitions:
            raise FovealError(f"Unknown predicate {show_key(goal.key)}.")
        return bool(self.program.query((), [goal], ()).solve(Run(None), (), []))


def learn(
    background: str,
    yes: Sequence[str],
    no: Sequence[str] = (),
    *,
    metarules: str = STANDARD,
    seconds: float = 10,
    progress: Callable[[Progress], object] | None = None,
) -> Hypothesis:
    """Learns the predicate of which `yes` are true facts and `no` are false ones."""
    clock = Clock(seconds, progress)
    program = Program(parse(background, "the background"), {}, "the background")
    check(program)
    examples = [*yes, *no]
    goals = [_ground(example) for example in examples]
    if not yes:
        raise FovealError("Learning needs at least one true example.")
    target = _target(goals, program)
    cases = [Case(None, (goal.args,), index < len(yes)) for index, goal in enumerate(goals)]
    rules = parse_metarules(metarules, program)
    if not any(len(rule.head.args) == target[1] for rule in rules):
        raise FovealError(f"No metarule has a head that fits {show_key(target)}.")
    predicates = dict.fromkeys(program.definitions, 0)
    task = Task(target, cases, program, predicates, rules, is_object=lambda value: type(value) is not float)
    result = induce(task, clock)
    return Hypothesis(
        "".join(show_clause(clause) + "\n" for clause in result.clauses),
        1 - len(result.wrong) / len(cases),
        [examples[index] for index in result.wrong],
        clock.expired,
        task.program_with(result.clauses),
    )


def _target(goals: list[Compound], background: Program) -> Key:
    target, *others = dict.fromkeys(goal.key for goal in goals)
    if others:
        raise FovealError(f"The examples are of both {show_key(target)} and {show_key(others[0])}.")
    if background.defines(target):
        raise FovealError(f"The background already defines {show_key(target)}.")
    return target


def _ground(fact: str) -> Compound:
    origin = f"the example {fact[:60]!r}"
    clauses = parse(fact.strip().removesuffix(".") + " .", origin)
    if len(clauses) != 1 or clauses[0].body:
        raise FovealError(f"{origin} must be one fact.")
    return Compound(clauses[0].head.name, tuple(_value(arg, origin) for arg in clauses[0].head.args))


def _value(term: object, origin: str) -> object:
    if type(term) is Compound and term.name == "[|]" and term.args[-1] == ():
        return tuple(_value(item, origin) for item in term.args[:-1])
    if type(term) in (Var, Compound):
        raise FovealError(f"{origin} may hold only names, numbers and lists; a name starts in lower case.")
    return term
