"""Every way to instantiate each metarule with background predicates, and what each proves.

A goal that is still open is a question about some values, such as P(s1) or P(s1, s2). The catalogue numbers
the questions that the examples can lead to, and runs each instance once over all of them.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from msgspec import Struct

from ...errors import FovealError
from ..library import Row
from ..machine import Run
from ..terms import CONTROL, Compound, Key, Var, calls, substitute, variables
from .answers import AnswerColumns
from .metarules import Metarule, is_constant
from .task import Clock, Task
from .thresholds import Array, distances, least_by_owner, ranked

MAX_HOPS = 4  # from an example's arguments to the things that a rule describes
# A relation with more than this, and more than MAX_FAN_OUT for each thing, is not followed.
MAX_ANSWERS = 8000
MAX_FAN_OUT = 3
MAX_CONSTANTS = 40  # for one argument of a predicate
CENTRES = 36  # tried for `near`, shared among the measures
LEAST_CENTRES = 7


class Instance(Struct, frozen=True):
    """A metarule's fixed goals, with predicates and constants chosen.

    Its answer i is to question `owners[i]`, opens the questions `opens[i]`, and measures `values[i]`.
    """

    goals: tuple[Compound, ...]
    bits: float
    owners: Array
    opens: Array
    values: Array


class Block(Struct, frozen=True):
    """A metarule's tests and their lengths. A test is an instance, with a centre if it needs one.

    `table` says for each question whether each test holds. Under a threshold it has instead a row for each
    test, of the questions' least distances, sorted; `order` says which questions those are.
    """

    instances: list[Instance]
    centres: list[float]
    bits: Array
    table: Array
    order: Array | None = None


class Catalogue:
    def __init__(self, task: Task, clock: Clock) -> None:
        self.task, self.clock = task, clock
        self.metarules = [rule for rule in task.metarules if not rule.recursive]
        self.questions: dict[int, dict[tuple[Run, Row], int]] = defaultdict(dict)  # by arity
        cases = [*task.cases, *(case for kind in task.decoys for case in kind)]
        self._runs = {id(case.world): Run(case.world) for case in cases}
        samples = ((key, self._sample(key)) for key in task.predicates)
        self._samples = {key: row for key, row in samples if row is not None}
        self._constants: dict[tuple[Key, int], Row] = {}
        self._found: dict[object, AnswerColumns] = {}
        self._dense: set[Key] = set()
        self._blocks: dict[Metarule, Block] = {}
        asked = self.questions[task.target[1]]
        self.roots = np.array(
            [
                (index, asked.setdefault((self._runs[id(case.world)], args), len(asked)))
                for index, case in enumerate(cases)
                for args in case.choices
            ],
            "long",
        ).reshape(-1, 2)
        for _ in range(MAX_HOPS):
            if not self._hop():
                break

    def _hop(self) -> bool:
        """Adds the questions that metarules open from the present ones. Returns whether there were any."""
        before = sum(map(len, self.questions.values()))
        for rule in self.metarules:
            if not rule.is_filter:
                self._proving(rule, grow=True)
        return sum(map(len, self.questions.values())) > before

    def block(self, rule: Metarule) -> Block:
        if rule not in self._blocks:
            instances = sorted(self._instances(rule), key=lambda instance: instance.bits)
            count = len(self.questions[len(rule.head.args)])
            self._blocks[rule] = (_measures if rule.threshold else _tests)(rule, instances, count)
        return self._blocks[rule]

    def _instances(self, rule: Metarule) -> Iterator[Instance]:
        for goals, bits, answers in self._proving(rule, grow=False):
            if not set(map(type, answers.values)) <= {int, float}:
                continue
            owners, chosen = np.array(answers.owners), np.array(answers.chosen)
            values = np.array(answers.values, float) if rule.threshold else np.zeros(len(owners))
            if rule.is_filter:
                opens = np.repeat(owners[:, None], len(rule.slots), axis=1)
            else:
                opens = np.array(answers.opens).reshape(len(owners), -1)
            usable = np.flatnonzero((opens >= 0).all(axis=1))
            counts, choices = np.bincount(chosen[usable]), list(answers.choices)
            for choice in np.argsort(-counts, kind="stable")[: MAX_CONSTANTS * 4].tolist():
                if counts[choice] and all(type(value) in (str, int) for value in choices[choice]):
                    kept = usable[chosen[usable] == choice]
                    constants = dict(zip(_constants(rule), choices[choice], strict=True))
                    filled = tuple(substitute(goal, constants) for goal in goals)
                    yield Instance(filled, bits, owners[kept], opens[kept], values[kept])

    def _proving(self, rule: Metarule, grow: bool) -> list[tuple[tuple[Compound, ...], float, AnswerColumns]]:
        """For each choice of predicates that proves anything: its goals, length and answers."""
        asked = list(self.questions[len(rule.head.args)])
        kinds = {var: {_kind(args[place]) for _, args in asked} for place, var in enumerate(rule.head.args)}
        # Goals that look for new things are costly, and say little, if there are too many to find.
        searches = any(var not in rule.head.args and not is_constant(var) for var in variables(*rule.fixed))
        found = []
        for names in self._choices(rule, list(calls(rule.fixed)), {}, kinds) if asked else ():
            self.clock.check()
            keys = [(names[goal.name], len(goal.args)) for goal in calls(rule.fixed) if goal.name in names]
            if searches and not self._dense.isdisjoint(keys):
                continue
            goals = tuple(substitute(goal, names) for goal in rule.fixed)
            most = max(MAX_ANSWERS, MAX_FAN_OUT * len(asked)) if keys and not rule.is_filter else sys.maxsize
            with suppress(FovealError):  # the predicates cannot be called in this way
                answers = self._answers(rule, goals)
                if not self._catch_up(answers, asked, grow, most):
                    self._dense.update(keys)
                    self._found = {key: kept for key, kept in self._found.items() if kept is not answers}
                elif answers.owners:
                    found.append((goals, rule.bits + sum(self.task.predicates[key] for key in keys), answers))
        return found

    def _answers(self, rule: Metarule, goals: tuple[Compound, ...]) -> AnswerColumns:
        """Those found so far, which metarules with the same goals share."""
        constants, slots = _constants(rule), () if rule.is_filter else rule.slots
        outputs = (*constants, *variables(*slots), *(rule.threshold.args[:1] if rule.threshold else ()))
        arities = [len(slot.args) for slot in slots]
        key = rule.head.args, goals, outputs, *arities
        if key not in self._found:
            ordered = [step for goal in goals for step in (*self._generators(goal), goal)]
            query = self.task.background.query(rule.head.args, ordered, outputs)
            self._found[key] = AnswerColumns(query, len(constants), arities)
        return self._found[key]

    def _catch_up(self, answers: AnswerColumns, asked: list[tuple[Run, Row]], grow: bool, most: int) -> bool:
        """Answers the other questions. If that gives more than `most`, it opens none and returns False."""
        before = {arity: len(known) for arity, known in self.questions.items()}
        while answers.asked < len(asked) and len(answers.owners) <= most:
            self.clock.check()
            answers.extend(asked, self.questions, grow)
        if len(answers.owners) <= most:
            return True
        for arity, known in self.questions.items():
            while len(known) > before.get(arity, 0):
                known.popitem()
        return False

    def _all_answers(self, key: Key) -> Iterator[Row]:
        predicate = self.task.background.predicate(key, (False,) * key[1])
        for run in self._runs.values():
            self.clock.check()
            yield from predicate.answers(Run(run.world), (None,) * key[1])

    def _sample(self, key: Key) -> Row | None:
        """One answer, to show the types of the arguments. It is all None if they cannot be found so."""
        try:
            return next(self._all_answers(key), None)
        except FovealError:
            return (None,) * key[1]

    def _choices(
        self, rule: Metarule, goals: list[Compound], names: dict[Var, str], kinds: dict[Var, set[type]]
    ) -> Iterator[dict[Var, str]]:
        """Each way to name the unknown predicates so that the types of their arguments agree."""
        if not goals:
            yield names
            return
        goal, *rest = goals
        if type(goal.name) is str:
            yield from self._choices(rule, rest, names, kinds)
            return
        for key, sample in self._samples.items():
            if key[1] == len(goal.args) and names.get(goal.name, key[0]) == key[0]:
                pairs = zip(goal.args, sample, strict=True)
                typed = [(arg, value) for arg, value in pairs if value is not None and type(arg) is Var]
                if all(self._fits(rule, arg, value, kinds) for arg, value in typed):
                    narrower = kinds | {arg: {_kind(value)} for arg, value in typed}
                    yield from self._choices(rule, rest, names | {goal.name: key[0]}, narrower)

    def _fits(self, rule: Metarule, variable: Var, value: Any, kinds: dict[Var, set[type]]) -> bool:
        if variable in kinds:
            return _kind(value) in kinds[variable]
        if is_constant(variable):
            return type(value) in (str, int)
        if rule.threshold and variable == rule.threshold.args[0]:
            return _kind(value) is float
        return self.task.is_object(value)

    def _generators(self, goal: Compound) -> Iterator[Compound]:
        """Goals that try each constant under a negation or a count, where no answer could reveal it."""
        for inner in calls((goal,)) if goal.key in CONTROL else ():
            for place, arg in enumerate(inner.args):
                if is_constant(arg):
                    if (inner.key, place) not in self._constants:
                        seen = dict.fromkeys(row[place] for row in self._all_answers(inner.key))
                        self._constants[inner.key, place] = tuple(islice(seen, MAX_CONSTANTS))
                    yield Compound("member", (arg, self._constants[inner.key, place]))


def _kind(value: Any) -> type:
    return float if type(value) is int else type(value)


def _constants(rule: Metarule) -> list[Var]:
    return [variable for variable in dict.fromkeys(variables(*rule.fixed)) if is_constant(variable)]


def _tests(rule: Metarule, instances: list[Instance], count: int) -> Block:
    distinct: dict[bytes, Instance] = {}
    for instance in instances:
        distinct.setdefault(instance.owners.tobytes() + instance.opens.tobytes(), instance)
    instances = list(distinct.values())
    table = np.zeros((count, len(instances)), np.uint8)
    for column, instance in enumerate(instances):
        table[instance.owners, column] = True
    return Block(instances, [0.0] * len(instances), np.array([i.bits for i in instances]), table)


def _measures(rule: Metarule, instances: list[Instance], count: int) -> Block:
    test = rule.threshold.name if rule.threshold else ""
    tests, centres, columns, seen = [], [], [np.empty((count, 0))], set()
    each = max(CENTRES // max(len(instances), 1), LEAST_CENTRES)
    for instance in instances:
        values = np.sort(instance.values)
        if (
            values[0] < values[-1]
            and (key := instance.owners.tobytes() + instance.values.tobytes()) not in seen
        ):
            seen.add(key)
            picks = np.linspace(0, len(values) - 1, each + 2).astype(int)[1:-1] if test == "near" else [0]
            tried = sorted(set(values[picks].tolist()))
            apart = distances(test, instance.values[:, None], np.array(tried))
            columns.append(least_by_owner(instance.owners, apart, count))
            tests += [instance] * len(tried)
            centres += tried
    order, table = ranked(np.hstack(columns))
    return Block(tests, centres, np.array([i.bits for i in tests]), table, order)
