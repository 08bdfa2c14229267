"""Learning numbers. Each kind of threshold is turned into "some distance is at most a cut"."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...errors import FovealError
from ..library import Row
from ..machine import Run
from ..terms import Clause, Compound
from .metarules import THRESHOLD_BITS
from .scoring import Scorer
from .task import Task, error_bits

Array: TypeAlias = NDArray[Any]
CENTRE_BITS = 2  # by which each centre that is tried must beat the one before, which outliers sway less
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


def ranked(columns: Array) -> tuple[Array, Array]:
    """For each column, a row of its questions from nearest to furthest, and a row of their distances."""
    order = np.argsort(columns.T, axis=1).astype("long")
    return order, np.take_along_axis(columns.T, order, axis=1)


@lru_cache(maxsize=4)
def prices(total: int) -> Array:
    """`error_bits` for each number of errors."""
    return np.array([error_bits(errors, total) for errors in range(total + 1)], float)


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
    rule = task.background.query(clause.head.args, before + after, test.args[:1])
    pairs: list[tuple[int, float]] = []
    for index, case in enumerate(task.cases):
        run = Run(case.world)
        rows: list[Row] = []
        for args in () if settled[index] else case.choices:
            rule.solve(run, args, rows)
        pairs += {(index, row[0]) for row in rows}
    owner, value = np.array([pair[0] for pair in pairs], "long"), np.array([pair[1] for pair in pairs], float)
    positive = np.array([case.positive for case in task.cases])
    centres = _centres(test, owner, value, positive) if test.name == "near" else np.zeros(1)
    order, table = ranked(least_by_owner(owner, distances(test.name, value[:, None], centres), len(positive)))
    scorer = Scorer(positive.astype("long"), np.array(settled), prices(len(positive)), 0, math.inf)
    each = np.arange(len(positive), dtype="long").repeat(2).reshape(-1, 2)
    bits = CENTRE_BITS * np.arange(len(centres), dtype=float)
    scorer.thresholds(None, True, each, order, table, bits, test.name == "near")
    for _, column, low, high, *_ in scorer.last.take():
        test = threshold_goal(test, low, high, float(centres[column]))
    return Clause(clause.head, (*before, test, *after))


def _centres(test: Compound, owner: Array, value: Array, positive: Array) -> Array:
    """The middle of the positives' accepted values, by rank and by range, and the present centre."""
    apart = distances("near", value, test.args[1])
    nearest = apart == least_by_owner(owner, apart, len(positive))[owner]
    kept = value[nearest & positive[owner] & (apart <= test.args[2])]
    middles = [np.sort(kept)[len(kept) // 2], (kept.min() + kept.max()) / 2] if len(kept) else []
    return np.array([*middles, test.args[1]], float)
