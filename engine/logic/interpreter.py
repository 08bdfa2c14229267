"""A plain Prolog interpreter. Proofs and the learner extend it; frames go through the compiled machine."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from .compiler import IDENTITY, SPECIAL, Program, aggregation
from .library import AGGREGATES, FUNCTIONS, TESTS, Row, make_list
from .machine import RunawayError
from .operands import number, same
from .terms import Clause, Compound, Key, Term, Var, conjuncts, variables

MAX_GOALS = 1_000_000

# The values of a clause's variables and, under CALLERS, the calls that led to it.
Env: TypeAlias = dict[Any, Any]
CALLERS = None
# The second of each pair is a state that a subclass threads through the proof.
Solutions: TypeAlias = Iterator[tuple[Env, Any]]


def value_of(term: Term, env: Env) -> Any:
    """A term's value, or None if it has none yet."""
    if type(term) is Var:
        return env.get(term)
    if type(term) is Compound:
        return make_list(*(value_of(part, env) for part in term.args)) if _is_known(term, env) else None
    return term


def _is_known(term: Term, env: Env) -> bool:
    return all(variable in env for variable in variables(term))


def _evaluate(term: Term, env: Env) -> Any:
    if type(term) is Compound:
        return FUNCTIONS[term.key](*(_evaluate(part, env) for part in term.args))
    return number(value_of(term, env))


def match(terms: Sequence[Term], values: Sequence[Any], env: Env) -> Env | None:
    """`env` with what it takes for the terms to equal the values, of which None equals anything."""
    env = dict(env)
    for term, value in zip(terms, values, strict=True):
        if value is None:
            continue
        if type(term) is Compound:
            count = len(term.args) - 1
            if type(value) is not tuple or len(value) < count:
                return None
            if (longer := match(term.args, (*value[:count], value[count:]), env)) is None:
                return None
            env = longer
        elif not same(env.setdefault(term, value) if type(term) is Var else term, value):
            return None
    return env


class Interpreter:
    """Proves goals in one world, depth first and from left to right."""

    def __init__(self, program: Program, world: object) -> None:
        self.program, self.world = program, world
        self.goals_tried = 0

    def holds(self, key: Key, args: Row, state: Any = None) -> bool:
        return next(self.call(key, args, (), state), None) is not None

    def solve(self, goals: Sequence[Compound], env: Env, state: Any) -> Solutions:
        """Each way in which all the goals hold."""
        choices: list[Solutions] = [iter([(env, state)])]
        while choices:
            solution = next(choices[-1], None)
            if solution is None:
                choices.pop()
            elif len(choices) > len(goals):
                yield solution
            else:
                self.count_goal()
                choices.append(self.step(goals[len(choices) - 1], *solution))

    def count_goal(self) -> None:
        self.goals_tried += 1
        if self.goals_tried > MAX_GOALS:
            raise RunawayError(f"{self.program.origin}: the proof passed the limit of {MAX_GOALS:,} goals.")

    def step(self, goal: Compound, env: Env, state: Any) -> Solutions:
        """Each way in which one goal holds."""
        if goal.key in SPECIAL:
            yield from self._special(goal, env, state)
            return
        args = tuple(value_of(arg, env) for arg in goal.args)
        for row, after in self.call(goal.key, args, env.get(CALLERS, ()), state):
            if (longer := match(goal.args, row, env)) is not None:
                yield longer, after

    def call(self, key: Key, args: Row, callers: Row, state: Any) -> Iterator[tuple[Row, Any]]:
        """A predicate's answers. Those of a primitive may not match `args`."""
        if key in self.program.primitives:
            yield from ((row, state) for row in self.program.primitives[key].answers(self.world, args))
            return
        for clause in self.program.definitions[key]:
            yield from self.resolve(clause, args, callers, state)

    def resolve(self, clause: Clause, args: Row, callers: Row, state: Any) -> Iterator[tuple[Row, Any]]:
        start = {CALLERS: (*callers, (clause.head.name, args))}
        if (env := match(clause.head.args, args, start)) is not None:
            for solved, after in self.solve(clause.body, env, state):
                yield tuple(value_of(arg, solved) for arg in clause.head.args), after

    def _special(self, goal: Compound, env: Env, state: Any) -> Solutions:
        if goal.name in (";", "->"):
            yield from self._branch(goal, env, state)
        elif (longer := self._decide(goal, env, state)) is not None:
            yield longer, state

    def _branch(self, goal: Compound, env: Env, state: Any) -> Solutions:
        left, right = goal.args if goal.name == ";" else (goal, Compound("fail"))
        if left.key != ("->", 2):
            yield from self.solve(conjuncts(left), env, state)
        elif first := next(self.solve(conjuncts(left.args[0]), env, state), None):
            yield from self.solve(conjuncts(left.args[1]), *first)
            return
        yield from self.solve(conjuncts(right), env, state)

    def _decide(self, goal: Compound, env: Env, state: Any) -> Env | None:
        """The outcome of a goal that holds at most once."""
        name, args = goal.name, goal.args

        def every(inner: Compound, start: Env = env) -> Iterator[Env]:
            return (solved for solved, _ in self.solve(conjuncts(inner), start, state))

        if name == "is":
            return match(args[:1], [_evaluate(args[1], env)], env)
        if name == "=":
            known, other = args if _is_known(args[0], env) else args[::-1]
            return match([other], [value_of(known, env)], env)
        if name in ("findall", "aggregate_all"):
            kind, terms = aggregation(goal)
            read = value_of if kind == "bag" else _evaluate
            result = AGGREGATES[kind]([tuple(read(t, solved) for t in terms) for solved in every(args[1])])
            return match(args[2:], result, env) if result else None
        if name in TESTS:
            holds = TESTS[name](_evaluate(args[0], env), _evaluate(args[1], env))
        elif name in IDENTITY:
            holds = same(value_of(args[0], env), value_of(args[1], env)) == IDENTITY[name]
        elif name == "forall":
            holds = all(next(every(args[1], solved), None) is not None for solved in every(args[0]))
        else:
            holds = next(every(Compound("=", args) if name == "\\=" else args[0]), None) is None
        return env if holds else None
