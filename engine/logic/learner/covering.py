"""A meta-interpreter that proves all the examples at once, and so can learn numbers and bear wrong labels.

A proof starts with one open goal, the target. Each step resolves an open goal with an instance of a metarule,
whose slots become open goals in turn: they are invented predicates, unfolded into the clause as it grows.
Proofs are extended in order of length, and only the most promising of each length are kept. Clauses are
chosen by FOIL gain, one after another, for as long as the theory and its errors get shorter to describe.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from ..terms import Clause, Compound, Var, substitute, variables
from .catalogue import Catalogue
from .metarules import Metarule
from .scoring import DECOY, NEGATIVE, POSITIVE, Scorer
from .task import CLAUSE_BITS, Best, Clock, Task
from .thresholds import Array, distances, prices, threshold_goal

BEAM = 8  # proofs kept at each length by each of the two measures of promise
MAX_BITS = 72  # of one clause
PATIENCE = 32  # bits by which a theory may outgrow the best so far before it has to show a gain
MAX_CLAUSES = 8
MAX_ROWS = 200_000  # of one proof


class _Goal(Struct, frozen=True):
    args: tuple[Var, ...]
    optional: bool


class _Proof(Struct, frozen=True):
    """Each row of `rows` is one way to get this far: an example, then the question for each open goal."""

    body: tuple[Compound, ...]
    agenda: tuple[_Goal, ...]
    rows: Array
    bits: float
    p: int


class _Step(NamedTuple):
    """A longer proof, as the scorer describes it. Its source is a proof, an open goal and a metarule."""

    source: tuple[_Proof, int, Metarule]
    column: int
    low: float
    high: float
    bits: float
    extra: float
    p: int
    n: int


class _Theory(Struct, frozen=True):
    clauses: list[Clause]
    bits: float
    covered: Array


def cover(task: Task, best: Best, clock: Clock) -> None:
    """Offers `best` the theories that it finds."""
    catalogue = Catalogue(task, clock)
    labels = [POSITIVE if case.positive else NEGATIVE for case in task.cases]
    labels += [DECOY + kind for kind, cases in enumerate(task.decoys) for _ in cases]
    waiting = [_Theory([], 0.0, np.zeros(len(labels), bool))]
    while waiting:
        theory = waiting.pop(0)
        longer = _Search(catalogue, np.array(labels, "long"), theory, best).run()
        # Among few examples the widest first clause is often an accident, which leaves too few for a second.
        if len(theory.clauses) + 1 < MAX_CLAUSES:
            waiting += longer if task.decoys and not theory.clauses else longer[:1]


class _Search:
    """Looks for one more clause: both the best to end the theory with, and the best to go on from."""

    def __init__(self, catalogue: Catalogue, labels: Array, theory: _Theory, best: Best) -> None:
        self.catalogue, self.labels, self.theory, self.best = catalogue, labels, theory, best
        name, arity = catalogue.task.target
        self.head = Compound(name, tuple(Var(f"V{place}") for place in range(arity)))
        self.scorer = Scorer(labels, theory.covered, prices(best.total), theory.bits, best.score)
        self.wanted = int(np.count_nonzero((labels == POSITIVE) & ~theory.covered))
        self.admitted = int(np.count_nonzero((labels == NEGATIVE) & theory.covered))
        self.due: dict[int, list[tuple[_Proof, int, Metarule]]] = defaultdict(list)
        self.seen: set[int] = set()

    def run(self) -> list[_Theory]:
        """Returns the theories to build on: with the clause of most gain, then with a modest one."""
        roots, start = self.catalogue.roots, self.theory.bits + CLAUSE_BITS
        rows = roots[~self.theory.covered[roots[:, 0]]]
        self.schedule(_Proof((), (_Goal(self.head.args, False),), rows, start, self.wanted))
        for length in range(int(start), int(start) + MAX_BITS):
            if (
                not self.scorer.could_win(length, self.wanted)
                or length > max(self.best.bits, start) + PATIENCE
            ):
                break
            for source in self.due.pop(length, ()):
                self.best.clock.check()
                self.try_metarule(*source)
                self.offer()
            for steps in self.scorer.take(length):
                self.extend(steps)
        steps = [*self.scorer.gainful.take(), *self.scorer.modest.take()]
        return [self.theory_with(_Step._make(step)) for step in steps]

    def theory_with(self, step: _Step) -> _Theory:
        proof, covered = self.build(step), self.theory.covered.copy()
        covered[proof.rows[:, 0]] = True
        return _Theory([*self.theory.clauses, Clause(self.head, proof.body)], proof.bits, covered)

    def offer(self) -> None:
        for step in map(_Step._make, self.scorer.last.take()):
            clauses = [*self.theory.clauses, Clause(self.head, self.body_after(step)[0])]
            errors = self.admitted + self.wanted - step.p + step.n
            self.best.offer(clauses, step.bits, errors, step.bits + step.extra)

    def schedule(self, proof: _Proof) -> None:
        for index, goal in enumerate(proof.agenda):
            for rule in self.catalogue.metarules:
                if len(rule.head.args) == len(goal.args):
                    self.due[int(proof.bits) + rule.bits].append((proof, index, rule))
            if not goal.optional:
                break

    def try_metarule(self, proof: _Proof, goal: int, rule: Metarule) -> None:
        """Scores every instance of a metarule as the next step of a proof."""
        if not self.scorer.could_win(proof.bits + rule.bits, proof.p):
            return
        block = self.catalogue.block(rule)
        if not block.instances:
            return
        finished = all(rule.optional) and all(later.optional for later in proof.agenda[goal + 1 :])
        rows, bits = proof.rows[:, : goal + 2 : goal + 1], proof.bits + block.bits
        if rule.threshold:
            centred = rule.threshold.name == "near"
            self.scorer.thresholds(
                (proof, goal, rule), finished, rows, block.order, block.table, bits, centred
            )
        else:
            filters = rule.is_filter and bool(proof.body)
            self.scorer.tests((proof, goal, rule), finished, rows, block.table, bits, filters)

    def extend(self, steps: list[Any]) -> None:
        """Goes on from the first few steps that lead somewhere new."""
        room = BEAM
        for step in map(_Step._make, steps):
            if room and self.scorer.could_win(step.bits + 1, step.p):
                proof = self.build(step)
                key = hash((proof.rows.tobytes(), *(len(goal.args) for goal in proof.agenda)))
                if key not in self.seen and 0 < len(proof.rows) <= MAX_ROWS:
                    self.seen.add(key)
                    self.schedule(proof)
                    room -= 1

    def body_after(self, step: _Step) -> tuple[tuple[Compound, ...], tuple[_Goal, ...]]:
        """The clause's goals and open goals once a step is taken. Those that it passed over are left out."""
        proof, goal, rule = step.source
        block = self.catalogue.block(rule)
        goals = block.instances[step.column].goals
        if rule.threshold:
            goals = (*goals, threshold_goal(rule.threshold, step.low, step.high, block.centres[step.column]))
        names = {variable: Var(f"{variable.name}.{len(proof.body)}") for variable in variables(*goals)}
        names.update(zip(rule.head.args, proof.agenda[goal].args, strict=True))
        slots = zip(rule.slots, rule.optional, strict=True)
        opened = tuple(_Goal(substitute(slot, names).args, optional) for slot, optional in slots)
        return (*proof.body, *(substitute(part, names) for part in goals)), opened + proof.agenda[goal + 1 :]

    def build(self, step: _Step) -> _Proof:
        return _Proof(*self.body_after(step), self.join(step), step.bits, step.p)

    def join(self, step: _Step) -> Array:
        """The rows of the longer proof: each row of the shorter, with each answer to its question."""
        proof, goal, rule = step.source
        block, rows = self.catalogue.block(rule), proof.rows
        instance = block.instances[step.column]
        first, last = (instance.owners.searchsorted(rows[:, 1 + goal], side) for side in ("left", "right"))
        counts = np.minimum(last - first, max(10 * MAX_ROWS // len(rows), 1))
        source = np.repeat(np.arange(len(rows)), counts)
        answer = np.arange(len(source)) + (first - counts.cumsum() + counts)[source]
        if rule.threshold:
            apart = distances(rule.threshold.name, instance.values[answer], block.centres[step.column])
            kept = apart < (step.low + step.high) / 2
            source, answer = source[kept], answer[kept]
        joined = np.hstack([rows[source, :1], instance.opens[answer], rows[source, 2 + goal :]], dtype="long")
        joined = joined[np.lexsort(joined.T[::-1])]
        distinct: Array = joined[np.append(True, (joined[1:] != joined[:-1]).any(axis=1))[: len(joined)]]
        return distinct
