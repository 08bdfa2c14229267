"""A meta-interpreter that proves one example after another, adding instances of metarules as it needs them.

It tries every small program in order of size, so it finds what covering cannot: recursion, and invented
predicates that have several clauses or are used twice.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import count, product
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...errors import FovealError
from ..interpreter import CALLERS, Env, Interpreter, Solutions
from ..library import Row
from ..machine import Run
from ..terms import Clause, Compound, Key, Var, calls, substitute, variables
from .metarules import PREDICATE_BITS, Metarule, is_constant
from .task import CLAUSE_BITS, Best, Case, Task, error_bits

MAX_CLAUSES = 6
MAX_DEPTH = 100  # of calls within calls
MAX_NOISE = 0.2  # the share of labels that may be doubted


class _Hypothesis(Struct):
    """Instances of metarules, the values of their unknowns so far, and how many more clauses may be added.

    One that is seen to recurse without end `loops`, and nothing more is built on it.
    """

    clauses: tuple[Clause, ...]
    chosen: dict[Var, Any]
    predicates: tuple[Key, ...]
    bits: int
    room: int
    loops: bool = False

    def program(self) -> list[Clause]:
        return [
            Clause(clause.head, tuple(substitute(goal, self.chosen) for goal in clause.body))
            for clause in self.clauses
        ]


def search(task: Task, best: Best) -> None:
    """Offers `best` the theories that it finds, until none could be better."""
    _MetaInterpreter(task, best).search()


def _breadth(size: int, errors: int, mutual: bool) -> float:
    """Roughly, the logarithm of the work that a search within these limits takes."""
    return size + 0.6 * errors + 1.5 * mutual


def _bits(rule: Metarule) -> int:
    return CLAUSE_BITS + rule.bits + PREDICATE_BITS * len(rule.slots)


def _instance(rule: Metarule, name: str, number: int) -> Clause:
    """A metarule as a clause of a predicate, with unknowns that no other clause shares."""
    unknowns = [goal.name for goal in calls(rule.body) if type(goal.name) is Var]
    unknowns += filter(is_constant, variables(*rule.body))
    names: dict[Var, Any] = {unknown: Var(f"{unknown.name}.{number}") for unknown in unknowns}
    names[rule.head.name] = name
    return Clause(substitute(rule.head, names), tuple(substitute(goal, names) for goal in rule.body))


class _MetaInterpreter(Interpreter):
    def __init__(self, task: Task, best: Best) -> None:
        super().__init__(task.background, None)
        self.task, self.best = task, best
        self.metarules = [(rule, _bits(rule)) for rule in task.metarules if rule.plain]
        self.instance = cache(_instance)
        self.answers: dict[tuple[int, Key, Row], list[Row]] = {}
        self.positives = [case for case in task.cases if case.positive]
        self.negatives = [case for case in task.cases if not case.positive]
        self.seen: set[frozenset[Clause]] = set()
        self.enough = MAX_CLAUSES  # the size of the smallest program seen to make no error
        self.tolerance = 0  # errors
        self.mutual = False  # whether a predicate may call one that was invented before it

    def search(self) -> None:
        cheapest = min((bits for _, bits in self.metarules), default=0)
        tolerated = range(int(MAX_NOISE * len(self.task.cases)) + 1) if self.metarules else ()
        limits = product(range(1, MAX_CLAUSES + 1), tolerated, (False, True))
        for size, errors, mutual in sorted(limits, key=lambda limit: _breadth(*limit)):
            if (
                size <= self.enough
                and size * cheapest + error_bits(errors, self.best.total) < self.best.score
            ):
                self.seen, self.tolerance, self.mutual = set(), errors, mutual
                self.prove_all(self.positives, _Hypothesis((), {}, (self.task.target,), 0, size), 0, 0)

    def hopeless(self, bits: int) -> bool:
        """Whether this length, with the errors now tolerated, cannot beat the best."""
        return bits + error_bits(self.tolerance, self.best.total) >= self.best.score

    def prove_all(self, positives: Sequence[Case], hypothesis: _Hypothesis, lost: int, admitted: int) -> None:
        for index, case in enumerate(positives):
            if self.covers(case, hypothesis):
                continue
            for larger in self.proofs(case, hypothesis) if hypothesis.room else ():
                if (program := frozenset(larger.program())) not in self.seen:
                    self.seen.add(program)
                    if (wrong := self.admitted(larger, self.tolerance - lost)) is not None:
                        self.prove_all(positives[index + 1 :], larger, lost, wrong)
            lost += 1
            if lost + admitted > self.tolerance or hypothesis.loops:
                return
        if hypothesis.clauses and not self.hopeless(hypothesis.bits):
            self.rescore(hypothesis)

    def admitted(self, hypothesis: _Hypothesis, most: int) -> int | None:
        """How many negatives are covered, or None if that is too many."""
        wrong = 0
        for case in self.negatives:
            wrong += self.covers(case, hypothesis)
            if wrong > most or hypothesis.loops:
                return None
        return wrong

    def rescore(self, hypothesis: _Hypothesis) -> None:
        # Base cases go first, so that Prolog finds an answer before it recurses.
        order = {key: place for place, key in enumerate(hypothesis.predicates)}
        clauses = sorted(
            hypothesis.program(),
            key=lambda clause: (order[clause.head.key], sum(goal.key in order for goal in clause.body)),
        )
        with suppress(FovealError):  # as ordinary Prolog, it would not end
            covered = self.task.covered(clauses)
            errors = sum(c != case.positive for c, case in zip(covered, self.task.cases, strict=True))
            if self.best.offer(clauses, hypothesis.bits, errors) and not errors:
                self.enough = len(clauses)

    def proofs(self, case: Case, hypothesis: _Hypothesis) -> Iterator[_Hypothesis]:
        for args in case.choices:
            found = self.call(self.task.target, args, (), hypothesis)
            while True:
                self.world = case.world  # other cases are proved in between
                try:
                    yield next(found)[1]
                except (StopIteration, RecursionError, ArithmeticError, ValueError):
                    break

    def covers(self, case: Case, hypothesis: _Hypothesis) -> bool:
        closed = replace(hypothesis, room=0)
        covered = next(self.proofs(case, closed), None) is not None
        hypothesis.loops = closed.loops
        return covered

    def count_goal(self) -> None:
        self.best.clock.check()

    def step(self, goal: Compound, env: Env, state: _Hypothesis) -> Solutions:
        if state.loops:
            return
        constants = [arg for arg in goal.args if is_constant(arg)]
        env = env | {constant: state.chosen[constant] for constant in constants if constant in state.chosen}
        for name, named in self.names_for(goal, env, state):
            for solved, after in super().step(Compound(name, goal.args), env, named):
                if learned := {constant: solved[constant] for constant in constants if constant not in env}:
                    after = replace(after, chosen=after.chosen | learned)
                if all(after.chosen.get(constant) == solved[constant] for constant in constants):
                    yield solved, after

    def names_for(self, goal: Compound, env: Env, state: _Hypothesis) -> Iterator[tuple[str, _Hypothesis]]:
        """The predicates that a goal could call: given, learned so far, or newly invented."""
        if type(goal.name) is str or goal.name in state.chosen:
            yield state.chosen.get(goal.name, goal.name), state
            return
        caller, arity = [key[0] for key in state.predicates].index(env[CALLERS][-1][0]), len(goal.args)
        # Only a metarule that shows a predicate calling itself may make it do so directly.
        learned = state.predicates[: caller * self.mutual] + state.predicates[caller + 1 :]
        options = [(key, state.predicates) for key in (*self.task.predicates, *learned)]
        if state.room:
            names = ((f"{self.task.target[0]}_{number}", arity) for number in count(len(state.predicates)))
            taken = {key[0] for key in state.predicates}
            new = next(key for key in names if not self.program.defines(key) and key[0] not in taken)
            options.append((new, (*state.predicates, new)))
        for key, predicates in options:
            if key[1] == arity:
                yield key[0], replace(state, chosen=state.chosen | {goal.name: key[0]}, predicates=predicates)

    def call(self, key: Key, args: Row, callers: Row, state: _Hypothesis) -> Iterator[tuple[Row, Any]]:
        if key not in state.predicates:
            yield from ((row, state) for row in self.given(key, args))
            return
        state.loops |= (key[0], args) in callers or len(callers) > MAX_DEPTH
        for clause in state.clauses:
            if clause.head.key == key and not state.loops:
                yield from self.resolve(clause, args, callers, state)
        for rule, bits in self.metarules if state.room else ():
            if len(rule.head.args) == key[1] and not state.loops and not self.hopeless(state.bits + bits):
                clause = self.instance(rule, key[0], len(state.clauses))
                larger = replace(
                    state, clauses=(*state.clauses, clause), bits=state.bits + bits, room=state.room - 1
                )
                yield from self.resolve(clause, args, callers, larger)

    def given(self, key: Key, args: Row) -> list[Row]:
        """The answers of a background predicate, from its compiled form."""
        call = id(self.world), key, args
        if call not in self.answers:
            self.answers[call] = []
            with suppress(FovealError):  # it cannot be called in this way
                predicate = self.program.predicate(key, tuple(arg is not None for arg in args))
                self.answers[call] = predicate.answers(Run(self.world), args)
        return self.answers[call]
