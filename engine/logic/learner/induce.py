"""Runs the searches on a task, then checks and tidies what they found."""

import gc
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import Struct, structs

from ..terms import Clause, Compound, Var, tidy
from . import exact
from .covering import cover
from .task import Best, Clock, OutOfTimeError, Task
from .thresholds import refit

ROUNDS = 3


class Result(Struct, frozen=True):
    """A theory, its length, and the places of the examples that it gets wrong when compiled and run."""

    clauses: list[Clause]
    bits: float
    wrong: list[int]


def induce(task: Task, clock: Clock) -> Result:
    """The best theory found in time."""
    overall = Best(len(task.cases), Clock(clock.seconds, None))
    result = Result([], 0, [])
    for attempt in _attempts(task, clock):
        if overall.offer(attempt.clauses, attempt.bits, len(attempt.wrong)):
            result = attempt
        if not attempt.wrong or clock.expired:
            break
    head = Compound(task.target[0], tuple(Var(f"V{place}") for place in range(task.target[1])))
    clauses = result.clauses or [Clause(head, (Compound("fail"),))]
    return structs.replace(result, clauses=[tidy(clause) for clause in clauses])


def _attempts(task: Task, clock: Clock) -> Iterator[Result]:
    """With many examples the search sees a small sample, then a larger, then some that it got wrong too."""
    shuffled = random.Random(0).sample(range(len(task.cases)), len(task.cases))
    sides = [[i for i in shuffled if task.cases[i].positive == label] for label in (True, False)]
    few = task.window // 4
    if len(task.cases) > task.window:
        yield _attempt(task, {i for side in sides for i in side[:few]}, clock)
    window = {i for side in sides for i in side[: task.window]}
    for _ in range(ROUNDS):
        yield (result := _attempt(task, window, clock))
        unseen = set(result.wrong) - window
        # Errors no commoner outside the window than in it are noise, unless they are one rare kind of case.
        expected = (len(result.wrong) - len(unseen)) * (len(task.cases) / len(window) - 1)
        if not unseen or (len(result.wrong) > few and len(unseen) <= 2 * expected):
            return
        window.update([i for i in shuffled if i in unseen][:few])


def _attempt(task: Task, window: set[int], clock: Clock) -> Result:
    best = _search(structs.replace(task, cases=[task.cases[i] for i in sorted(window)]), clock)
    clauses = refit(task, best.clauses)
    wrong = [i for i, covered in enumerate(task.covered(clauses)) if covered != task.cases[i].positive]
    return Result(clauses, best.bits, wrong)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Covering keeps millions of tuples and drops no cycles, so collecting garbage only slows it."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _search(task: Task, clock: Clock) -> Best:
    best = Best(len(task.cases), clock)
    with suppress(OutOfTimeError):
        with _uncollected():
            cover(task, best, clock)
        if any(rule.recursive for rule in task.metarules) or all(rule.plain for rule in task.metarules):
            exact.search(task, best)
    return best
