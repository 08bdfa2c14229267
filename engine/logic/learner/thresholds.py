"""Learning numbers. Each kind of threshold is turned into "some distance is at most a cut"."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...errors import FovealError
from ..machine import Run, solve_each
from ..terms import Clause, Compound
from .metarules import THRESHOLD_BITS
from .task import Task, error_bits

Array: TypeAlias = NDArray[Any]
MAX_PRECISION_BITS = 12
ROUNDING = 0.05  # of the fitting interval, by which a constant may leave its middle to lose digits


def distances(test: str, values: Array, centre: Any) -> Array:
    return np.abs(values - centre) if test == "near" else values if test == "=<" else -values


def least_by_owner(owners: Array, values: Array, count: int) -> Array:
    """The least of each owner's values, or infinity if it has none. `owners` is sorted."""
    least = np.full((count, *values.shape[1:]), np.inf)
    if len(owners):
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        least[owners[starts]] = np.minimum.reduceat(values, starts) if len(starts) < len(owners) else values
    return least


class Cuts:
    """Every cut of each column of distances, which has a row for each example.

    Row i stands for a cut that takes the i + 1 nearest. It takes `p` positives and `n` negatives, may lie
    anywhere from `low` to `high`, and needs `bits` to be placed there: infinitely many if there is no gap.
    """

    def __init__(self, columns: Array, positive: Array) -> None:
        order = np.argsort(columns, axis=0)
        ranked = np.take_along_axis(columns, order, axis=0)
        self.low, self.high = ranked[:-1], ranked[1:]
        self.p = np.cumsum(positive[order[:-1]], axis=0)
        self.n = np.arange(1, len(columns))[:, None] - self.p
        with np.errstate(invalid="ignore", divide="ignore"):
            spread = np.where(np.isfinite(ranked), ranked, -np.inf).max(axis=0) - ranked[0]
            gap = self.high - self.low
            precision = np.minimum(np.log2(spread / gap), MAX_PRECISION_BITS)
            self.bits = np.where((gap > 1e-6) & (gap < np.inf), precision, np.inf)


def threshold_goal(test: Compound, low: float, high: float, centre: float) -> Compound:
    """The test, with a round number from the middle of the interval that fits."""
    slack = ROUNDING * (high - low)
    cut = int(low) if high - low == 1 and low == int(low) else _rounded((low + high) / 2, slack)
    if test.name == "near":
        return Compound("near", (test.args[0], _rounded(centre, slack), cut))
    return Compound(test.name, (test.args[0], cut if test.name == "=<" else -cut))


def _rounded(number: float, slack: float) -> int | float:
    digits = 0
    while abs(round(number, digits) - number) > slack:
        digits += 1
    return round(number, digits) if digits else round(number)


def refit(task: Task, clauses: Sequence[Clause]) -> list[Clause]:
    """Fits each threshold again, now that the goals after it and the other clauses are known."""
    clauses = list(clauses)
    for index in range(len(clauses)):
        for place, goal in enumerate(clauses[index].body):
            if goal.key in THRESHOLD_BITS and all(type(arg) in (int, float) for arg in goal.args[1:]):
                others = task.covered(clauses[:index] + clauses[index + 1 :])
                with suppress(FovealError):  # there are too many ways to satisfy the rest of the clause
                    clauses[index] = _refit_goal(task, clauses[index], place, others)
    return clauses


def _refit_goal(task: Task, clause: Clause, place: int, settled: list[bool]) -> Clause:
    test, before, after = clause.body[place], clause.body[:place], clause.body[place + 1 :]
    cases = [case for case, done in zip(task.cases, settled, strict=True) if not done]
    rule = task.background.query(clause.head.args, before + after, test.args[:1])
    owners: list[int] = []
    values: list[float] = []
    for index, case in enumerate(cases):
        run = Run(case.world)
        found = {row[0] for row in solve_each(rule, [(run, args) for args in case.choices])[1]}
        owners += [index] * len(found)
        values += found
    positive = np.array([case.positive for case in cases])
    owner, value = np.array(owners, np.intp), np.array(values, np.float64)
    centres = _centres(test, owner, value, positive) if test.name == "near" else np.zeros(1)
    cuts = Cuts(least_by_owner(owner, distances(test.name, value[:, None], centres), len(cases)), positive)
    if not np.isfinite(cuts.bits).any():
        return clause
    price = np.array([error_bits(errors, len(task.cases)) for errors in range(len(cases) + 1)])
    scores = cuts.bits + price[positive.sum() - cuts.p + cuts.n]
    at = np.unravel_index(np.argmin(scores), scores.shape)
    goal = threshold_goal(test, float(cuts.low[at]), float(cuts.high[at]), float(centres[at[1]]))
    return Clause(clause.head, (*before, goal, *after))


def _centres(test: Compound, owner: Array, value: Array, positive: Array) -> Array:
    """The middle of the positives' accepted values, by range and by rank, and the present centre."""
    apart = distances("near", value, test.args[1])
    nearest = apart == least_by_owner(owner, apart, len(positive))[owner]
    kept = value[nearest & positive[owner] & (apart <= test.args[2])]
    middles = [(kept.min() + kept.max()) / 2, np.sort(kept)[len(kept) // 2]] if len(kept) else []
    return np.array([*middles, test.args[1]], float)
