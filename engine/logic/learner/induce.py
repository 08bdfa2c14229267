"""Runs the searches on a task, then checks and tidies what they found."""

import random
from contextlib import suppress

from msgspec import Struct, structs

from ..terms import Clause, Compound, Var, tidy
from . import exact
from .covering import cover
from .task import Best, Clock, OutOfTimeError, Task
from .thresholds import refit

WINDOW = 128  # examples of each label that the search starts with
ROUNDS = 3


class Result(Struct, frozen=True):
    """A theory, its length, and the places of the examples that it gets wrong when compiled and run."""

    clauses: list[Clause]
    bits: float
    wrong: list[int]


def induce(task: Task, clock: Clock) -> Result:
    """The best theory found in time.

    With many examples the search sees a sample, to which each round adds some that the theory got wrong.
    """
    shuffled = random.Random(0).sample(range(len(task.cases)), len(task.cases))
    window = {
        i
        for label in (True, False)
        for i in [i for i in shuffled if task.cases[i].positive == label][:WINDOW]
    }
    overall = Best(len(task.cases), Clock(clock.seconds, None))
    result = Result([], 0, [])
    for _ in range(ROUNDS):
        best = _search(structs.replace(task, cases=[task.cases[i] for i in sorted(window)]), clock)
        clauses = refit(task, best.clauses)
        wrong = [i for i, covered in enumerate(task.covered(clauses)) if covered != task.cases[i].positive]
        if not overall.offer(clauses, best.bits, len(wrong)):
            break
        result = Result(clauses, best.bits, wrong)
        unseen = set(wrong) - window
        # Errors no commoner outside the window than in it are noise, which a second look will not cure.
        expected = (len(wrong) - len(unseen)) * (len(task.cases) / len(window) - 1)
        if len(unseen) <= 2 * expected or clock.expired:
            break
        window.update([i for i in shuffled if i in unseen][: WINDOW // 4])
    nothing = Clause(
        Compound(task.target[0], tuple(Var(f"V{i}") for i in range(task.target[1]))), (Compound("fail"),)
    )
    return structs.replace(result, clauses=[tidy(clause) for clause in result.clauses or [nothing]])


def _search(task: Task, clock: Clock) -> Best:
    best = Best(len(task.cases), clock)
    with suppress(OutOfTimeError):
        cover(task, best, clock)
        if any(rule.recursive for rule in task.metarules) or all(rule.plain for rule in task.metarules):
            exact.search(task, best)
    return best
