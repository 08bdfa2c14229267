"""A meta-interpreter that proves all the examples at once, and so can learn numbers and bear wrong labels.

A proof starts with one open goal, the target. Each step resolves an open goal with an instance of a metarule,
whose slots become open goals in turn: they are invented predicates, unfolded into the clause as it grows.
Proofs are extended in order of length, and only the most promising of each length are kept. Clauses are
chosen by FOIL gain, one after another, for as long as the theory and its errors get shorter to describe.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from ..terms import Clause, Compound, Var, substitute, variables
from .catalogue import Block, Catalogue
from .metarules import Metarule
from .task import CLAUSE_BITS, Best, Clock, Task, error_bits
from .thresholds import Array, Cuts, distances, threshold_goal

BEAM = 8  # proofs kept at each length by each of the two measures of promise
MAX_BITS = 64  # of one clause
MAX_CLAUSES = 8
MAX_ROWS = 100_000
HOPE = 0.25  # the weight of a covered negative, which a later goal may shed, against a lost positive
RANK_BITS = 1e-4  # breaks ties in favour of the preferred predicate


class _Goal(Struct, frozen=True):
    args: tuple[Var, ...]
    optional: bool


class _Proof(Struct, frozen=True):
    """Each row of `rows` is one way to get this far: an example, then the question for each open goal."""

    body: tuple[Compound, ...]
    agenda: tuple[_Goal, ...]
    rows: Array
    bits: float


class _Step(Struct, frozen=True):
    """A proof that has been scored but not yet built. It covers `p` positives and `n` negatives."""

    proof: _Proof
    goal: int
    rule: Metarule
    column: int
    interval: tuple[float, float]
    bits: float
    p: int
    n: int


def cover(task: Task, best: Best, clock: Clock) -> None:
    """Offers `best` the theories that it finds."""
    catalogue = Catalogue(task, clock)
    theory = _Theory([], 0.0, np.zeros(len(task.cases), bool))
    for _ in range(MAX_CLAUSES):
        search = _Search(catalogue, theory, best)
        if (proof := search.run()) is None:
            return
        covered = theory.covered.copy()
        covered[proof.rows[:, 0]] = True
        theory = _Theory([*theory.clauses, Clause(search.head, proof.body)], proof.bits, covered)


class _Theory(Struct, frozen=True):
    clauses: list[Clause]
    bits: float
    covered: Array


class _Search:
    """Looks for one more clause: both the best to end the theory with, and the best to go on from."""

    def __init__(self, catalogue: Catalogue, theory: _Theory, best: Best) -> None:
        self.catalogue, self.theory, self.best = catalogue, theory, best
        name, arity = catalogue.task.target
        self.head = Compound(name, tuple(Var(f"V{place}") for place in range(arity)))
        self.positive = np.array([case.positive for case in catalogue.task.cases])
        total = len(self.positive)
        self.price = np.array([error_bits(errors, total) for errors in range(total + 1)])
        self.wanted = int((self.positive & ~theory.covered).sum())
        self.unwanted = int((~self.positive & ~theory.covered).sum())
        self.admitted = int((~self.positive & theory.covered).sum())
        self.fewest = (
            2 if theory.clauses and self.positive.sum() > 4 else 1
        )  # else it would learn one by rote
        self.due: dict[int, list[tuple[_Proof, int, Metarule]]] = defaultdict(list)
        self.scored: dict[int, list[_Step]] = defaultdict(list)
        self.seen: set[int] = set()
        self.gainful: _Step | None = None
        self.most_gain = 0.0

    def run(self) -> _Proof | None:
        """Returns the clause with the most gain, if a theory that goes on from it could still be the best."""
        if self.wanted < self.fewest:
            return None
        roots = self.catalogue.roots
        start = self.theory.bits + CLAUSE_BITS
        self.schedule(
            _Proof((), (_Goal(self.head.args, False),), roots[~self.theory.covered[roots[:, 0]]], start)
        )
        for length in range(int(start), int(start) + MAX_BITS):
            if length + self.price[self.admitted] >= self.best.score:
                break
            for proof, goal, rule in self.due.pop(length, ()):
                self.best.clock.check()
                self.try_metarule(proof, goal, rule)
            self.extend(self.scored.pop(length, []))
        step = self.gainful
        if step is None or step.bits + self.price[self.admitted + step.n] >= self.best.score:
            return None
        return self.build(step)

    def gain(self, p: Array | int, n: Array | int) -> Array:
        """FOIL gain: the bits saved on the positives that are still covered."""
        before = self.wanted / (self.wanted + self.unwanted)
        gain: Array = p * np.log2(np.maximum(p, 1e-9) / np.maximum(p + n, 1) / before)
        return gain

    def could_win(self, bits: Array | float, p: Array | int) -> Array:
        """Whether a proof could lead to the best theory, were it to shed every negative for nothing."""
        rest = np.minimum(
            self.price[self.admitted + self.wanted - p], self.price[self.admitted] + bits - self.theory.bits
        )
        hopeful: Array = (bits + rest < self.best.score) & (p >= self.fewest)
        return hopeful

    def schedule(self, proof: _Proof) -> None:
        for index, goal in enumerate(proof.agenda):
            for rule in self.catalogue.metarules:
                if len(rule.head.args) == len(goal.args):
                    self.due[int(proof.bits) + rule.bits].append((proof, index, rule))
            if not goal.optional:
                break

    def try_metarule(self, proof: _Proof, goal: int, rule: Metarule) -> None:
        """Scores every instance of a metarule as the next step of a proof."""
        examples = proof.rows[:, 0]
        starts = np.flatnonzero(np.append(True, examples[1:] != examples[:-1]))
        positive = self.positive[examples[starts]]
        if not len(examples) or not self.could_win(proof.bits + rule.bits, int(positive.sum())):
            return
        block = self.catalogue.block(rule)
        if not block.instances or (rule.threshold and len(starts) < 2):
            return
        table = block.table[proof.rows[:, 1 + goal]]
        bits = proof.bits + rule.bits + RANK_BITS * block.ranks
        if rule.threshold:
            cuts = Cuts(np.minimum.reduceat(table, starts) if len(starts) < len(table) else table, positive)
            p, n, bits = cuts.p, cuts.n, bits + cuts.bits
        else:
            holds = np.logical_or.reduceat(table, starts)
            p, n = holds[positive].sum(axis=0)[None], holds[~positive].sum(axis=0)[None]
            idle = table.all(axis=0) & all(slot.args == rule.head.args for slot in rule.slots)
            bits = np.where(idle & bool(proof.body), np.inf, bits)[None]
        for at in self.shortlist(bits, p, n, bool(rule.threshold)):
            interval = (float(cuts.low[at]), float(cuts.high[at])) if rule.threshold else (0.0, 0.0)
            step = _Step(proof, goal, rule, at[1], interval, float(bits[at]), int(p[at]), int(n[at]))
            self.scored[int(step.bits)].append(step)

    def shortlist(self, bits: Array, p: Array, n: Array, numeric: bool) -> list[tuple[int, int]]:
        """The few tests that are best as they stand, or by either measure of promise."""
        rows, columns = np.nonzero(self.could_win(bits, p))
        bits, p, n = bits[rows, columns], p[rows, columns], n[rows, columns]
        kept = np.arange(len(bits))
        if len(kept) > (1 if numeric else BEAM):
            lost = self.wanted - p
            scores = [
                bits + self.price[self.admitted + lost + n],
                bits + self.price[lost] + HOPE * self.price[n],
                bits - 2 * self.gain(p, n),
            ]
            picks = [score.argmin() for score in scores] if numeric else np.argsort(scores)[:, :BEAM].ravel()
            kept = np.array(sorted(set(map(int, picks))))
        return list(zip(rows[kept].tolist(), columns[kept].tolist(), strict=True))

    def extend(self, steps: list[_Step]) -> None:
        """Weighs the steps of one length as finished clauses, then goes on from the most promising."""
        if not steps:
            return
        p, n, bits = (np.array(column) for column in zip(*((s.p, s.n, s.bits) for s in steps), strict=True))
        gain, errors = self.gain(p, n), self.admitted + self.wanted - p + n
        finished = np.array(
            [all(s.rule.optional) and _all_optional(s.proof.agenda[s.goal + 1 :]) for s in steps]
        )
        scores = np.where(finished, bits + self.price[errors], np.inf)
        if scores[at := int(scores.argmin())] < self.best.score:
            clause = Clause(self.head, self.body_after(steps[at])[0])
            self.best.offer([*self.theory.clauses, clause], steps[at].bits, int(errors[at]))
        # A clause to go on from must be nearly pure, since no later one can shed its negatives.
        worth = np.where(finished, gain - n - (bits - self.theory.bits) / self.price[1], 0)
        if worth[at := int(worth.argmax())] > self.most_gain:
            self.gainful, self.most_gain = steps[at], float(worth[at])
        open_ended = ((n > 0) | ~finished) & self.could_win(bits + 1, p)
        for promise in (self.wanted - p + HOPE * n, -gain):
            order = [index for index in np.lexsort((bits, promise)).tolist() if open_ended[index]]
            for _ in zip(range(BEAM), self.schedule_new(steps, order), strict=False):
                pass

    def schedule_new(self, steps: list[_Step], order: list[int]) -> Iterator[None]:
        for index in order[: 4 * BEAM]:
            proof = self.build(steps[index])
            key = hash((proof.rows.tobytes(), *(len(goal.args) for goal in proof.agenda)))
            if key not in self.seen and 0 < len(proof.rows) <= MAX_ROWS:
                self.seen.add(key)
                self.schedule(proof)
                yield

    def body_after(self, step: _Step) -> tuple[tuple[Compound, ...], tuple[_Goal, ...]]:
        """The clause's goals and open goals once a step is taken. Those that it passed over are left out."""
        proof, rule = step.proof, step.rule
        block = self.catalogue.block(rule)
        goals = block.instances[step.column].goals
        if rule.threshold:
            goals = (*goals, threshold_goal(rule.threshold, *step.interval, block.centres[step.column]))
        names = {variable: Var(f"{variable.name}.{len(proof.body)}") for variable in variables(*goals)}
        names.update(zip(rule.head.args, proof.agenda[step.goal].args, strict=True))
        slots = zip(rule.slots, rule.optional, strict=True)
        opened = tuple(_Goal(substitute(slot, names).args, optional) for slot, optional in slots)
        return (*proof.body, *(substitute(goal, names) for goal in goals)), opened + proof.agenda[
            step.goal + 1 :
        ]

    def build(self, step: _Step) -> _Proof:
        body, agenda = self.body_after(step)
        rows = _join(step, self.catalogue.block(step.rule))
        return _Proof(body, agenda, rows, step.bits)


def _all_optional(goals: tuple[_Goal, ...]) -> bool:
    return all(goal.optional for goal in goals)


def _join(step: _Step, block: Block) -> Array:
    """The rows of the longer proof: each row of the shorter, with each answer to its question."""
    instance, rows = block.instances[step.column], step.proof.rows
    owners, opens = instance.owners, instance.opens
    if test := step.rule.threshold:
        within = distances(test.name, instance.values, block.centres[step.column]) <= step.interval[0]
        owners, opens = owners[within], opens[within]
    first, last = (owners.searchsorted(rows[:, 1 + step.goal], side) for side in ("left", "right"))
    counts = last - first
    if counts.sum() > 10 * MAX_ROWS:
        counts = np.minimum(counts, math.ceil(10 * MAX_ROWS / len(rows)))
    source = np.repeat(np.arange(len(rows)), counts)
    answer = np.arange(len(source)) + (first - counts.cumsum() + counts)[source]
    joined = np.hstack([rows[source, :1], opens[answer], rows[source, 2 + step.goal :]])
    joined = joined[np.lexsort(joined.T[::-1])]
    distinct: Array = joined[np.append(True, (joined[1:] != joined[:-1]).any(axis=1))[: len(joined)]]
    return distinct
