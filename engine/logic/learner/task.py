"""What is to be learned, how a theory is scored, and the best one so far."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from ...errors import FovealError
from ..compiler import Program
from ..library import Row
from ..machine import Run
from ..terms import Clause, Key, show_clause, tidy
from .metarules import Metarule

WINDOW = 128
CLAUSE_BITS = 2
FEW = 45  # with fewer examples than this, it costs more and more to doubt a label
NOISE_BITS = 4  # for doubting any at all


class Case(Struct, frozen=True):
    """A labelled example. A theory covers it if the target holds, in its world, for any of `choices`."""

    world: Any
    choices: tuple[Row, ...]
    positive: bool


class Task(Struct, frozen=True):
    """`predicates` are those of the background that metarules may use, each with any extra bits it costs.

    `is_object` says whether a value is a thing that can have properties of its own. `decoys` are kinds of
    unlabelled case: of two theories that fit, the one that covers fewer of each kind explains more.
    `window` is how many examples of each label the search looks at together.
    """

    target: Key
    cases: Sequence[Case]
    background: Program
    predicates: Mapping[Key, float]
    metarules: Sequence[Metarule]
    is_object: Callable[[Any], bool]
    decoys: Sequence[Sequence[Case]] = ()
    window: int = WINDOW

    def program_with(self, clauses: Sequence[Clause]) -> Program:
        given = [clause for clauses in self.background.definitions.values() for clause in clauses]
        return Program([*given, *clauses], self.background.primitives, self.background.origin)

    def covered(self, clauses: Sequence[Clause]) -> list[bool]:
        """Which cases a theory covers, by compiling and running it."""
        if not clauses:
            return [False] * len(self.cases)
        target = self.program_with(clauses).predicate(self.target, (True,) * self.target[1])
        covered = []
        for case in self.cases:
            run = Run(case.world)
            covered.append(any(target.answers(run, args) for args in case.choices))
        return covered


class Progress(Struct, frozen=True):
    """The best theory so far, and its accuracy on the examples that the search is using."""

    rules: str
    accuracy: float
    seconds: float


class OutOfTimeError(Exception):
    """The deadline has passed."""


class Clock:
    """The deadline, and the way to report progress."""

    def __init__(self, seconds: float, progress: Callable[[Progress], object] | None) -> None:
        if not seconds > 0:
            raise FovealError("The time allowed for learning must be more than 0 seconds.")
        self.start = time.monotonic()
        self.seconds, self.progress = seconds, progress
        self.expired = False

    def check(self) -> None:
        if time.monotonic() - self.start > self.seconds:
            self.expired = True
            raise OutOfTimeError

    def report(self, clauses: Sequence[Clause], accuracy: float) -> None:
        if self.progress:
            rules = "\n".join(show_clause(tidy(clause)) for clause in clauses)
            self.progress(Progress(rules, accuracy, time.monotonic() - self.start))


def choice_bits(chosen: int, total: int) -> float:
    """The length of a message that picks some things out of so many."""
    return (math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)) / math.log(2)


def error_bits(errors: int, total: int) -> float:
    """The length of the list of examples that a theory gets wrong."""
    if not errors:
        return 0
    return NOISE_BITS + errors * max((FEW / total) ** 2, 0.5) + choice_bits(min(errors, total // 2), total)


class Best:
    """The theory of minimum description length so far, errors included."""

    def __init__(self, total: int, clock: Clock) -> None:
        self.total, self.clock = total, clock
        self.clauses: Sequence[Clause] = ()
        self.bits = 0.0
        self.score = math.inf

    def offer(self, clauses: Sequence[Clause], bits: float, errors: int, score: float | None = None) -> bool:
        score = bits + error_bits(errors, self.total) if score is None else score
        if score >= self.score:
            return False
        self.clauses, self.bits, self.score = clauses, bits, score
        self.clock.report(clauses, 1 - errors / self.total)
        return True
