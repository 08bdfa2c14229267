# cython: language_level=3, binding=False, infer_types=True
# mypy: disable-error-code="import-not-found, no-any-return"
"""What a theory is compiled into: chains of steps that work on a frame of values.

The compiler knows which variables have values at each goal, so there is no unification and nothing to undo.
A step calls the next one once for each of its solutions, and gives up as soon as that one returns true.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.foveal.engine.logic.operands import Value, get_all, match_all, number, typed

from ..errors import FovealError

MAX_DEPTH = 200  # of calls within calls
MAX_WORK = cython.declare(cython.long, 10_000_000)  # steps for one picture
KEEPING = cython.declare(cython.long, 10)  # steps charged for keeping a row, which bounds memory too
MOMENT = cython.declare(cython.long, 5000)  # steps between the learner's looks at its clock
_RUNNING = object()


class RunawayError(FovealError):
    """A theory recursed or searched without end."""


@cython.final
@cython.cclass
class Run:
    """One world, such as a picture, and the answers worked out for it so far."""

    world = cython.declare(object, visibility="readonly")
    work: cython.long
    depth: cython.int
    known: dict[Any, Any]

    def __init__(self, world: object) -> None:
        self.world = world
        self.known = {}
        self.work = 0
        self.depth = 0

    @cython.cfunc
    def spend(self, steps: cython.long, where: str) -> None:
        self.work += steps
        if self.work > MAX_WORK:
            raise RunawayError(f"{where}: the search passed the limit of {MAX_WORK:,} steps.")


@cython.cfunc
def _weight(row: tuple[Any, ...]) -> cython.long:
    """The steps that it takes to handle some values."""
    steps: cython.long = 1
    for value in row:
        if type(value) is tuple:
            steps += len(value)
    return steps


@cython.cclass
class Step:
    """Does nothing but go on, or report success at the end of a chain."""

    next: Step

    def then(self, step: Step) -> Step:
        """Puts a step after this one, and returns it."""
        self.next = step
        return step

    @cython.cfunc
    def go(self, frame: list[Any], run: Run) -> cython.bint:
        return self.next is None or self.next.go(frame, run)


@cython.cclass
class Predicate:
    """A predicate whose answers come from a function of the world and the arguments (None where unknown).

    The function may return more rows than match those arguments.
    """

    function: Any

    def __init__(self, function: Callable[[Any, tuple[Any, ...]], list[tuple[Any, ...]]]) -> None:
        self.function = function

    @cython.ccall
    def answers(self, run: Run, args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        rows: list[tuple[Any, ...]] = self.function(run.world, args)
        run.work += len(rows)
        return rows

    @cython.cfunc
    def holds(self, run: Run, args: tuple[Any, ...], scratch: list[Any]) -> cython.bint:
        """For a question that is asked only once, with every argument known."""
        return len(self.answers(run, args)) > 0


@cython.cclass
class CachedPredicate(Predicate):
    """A primitive that searches the whole world, so its answers are memoised for the run."""

    @cython.ccall
    def answers(self, run: Run, args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        rows = run.known.get((self, args))
        if rows is None:
            rows = run.known[self, args] = Predicate.answers(self, run, args)
            run.work += KEEPING
        return rows


@cython.final
@cython.cclass
class CompiledRule:
    """One clause, for one pattern of known arguments. Its answers collect in the frame's first place."""

    head: list[Value]
    first: Step
    size: cython.Py_ssize_t
    where: str

    def __init__(self, head: list[Value], start: Step, size: int, where: str) -> None:
        self.head, self.first, self.size, self.where = head, start.next, size, where

    @cython.ccall
    def solve(self, run: Run, args: tuple[Any, ...], found: list[tuple[Any, ...]]) -> cython.bint:
        run.spend(_weight(args), self.where)
        frame: list[Any] = [None] * self.size
        frame[0] = found
        try:
            return match_all(self.head, args, frame) and self.first.go(frame, run)
        except (ArithmeticError, ValueError) as error:
            raise FovealError(f"{self.where}: {error}.") from None


@cython.cclass
class Procedure(Predicate):
    """A predicate of the theory, for one pattern of known arguments. Each call is worked out once a run."""

    rules: list[CompiledRule]
    name: str
    distinct: cython.bint

    def __init__(self, name: str, rules: list[CompiledRule], distinct: bool) -> None:
        self.name, self.rules, self.distinct = name, rules, distinct

    @cython.ccall
    def answers(self, run: Run, args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        rule: CompiledRule
        found: list[tuple[Any, ...]]
        key = (self, typed(args[0] if len(args) == 1 else args))
        known = run.known.get(key)
        if known is _RUNNING or run.depth >= MAX_DEPTH:
            how = "calls itself with the same arguments" if known else f"goes over {MAX_DEPTH} calls deep"
            raise RunawayError(f"{self.name} {how}: runaway recursion.")
        if known is not None:
            return known
        found = []
        run.known[key] = _RUNNING
        run.depth += 1
        run.work += 2 * KEEPING
        for rule in self.rules:
            if rule.solve(run, args, found):
                break
        run.depth -= 1
        if self.distinct and len(found) > 1:
            found = list({typed(row): row for row in found}.values())
        run.known[key] = found
        return found

    @cython.cfunc
    def holds(self, run: Run, args: tuple[Any, ...], scratch: list[Any]) -> cython.bint:
        rule: CompiledRule
        for rule in self.rules:  # noqa: SIM110
            if rule.solve(run, args, scratch):
                return True
        return False


@cython.cclass
class Call(Step):
    """Goes on with each answer of a predicate that matches."""

    callee: Predicate
    inputs: list[Value]
    patterns: list[Value]
    where: str

    def __init__(self, callee: Predicate, inputs: list[Value], patterns: list[Value], where: str) -> None:
        self.callee, self.inputs, self.patterns, self.where = callee, inputs, patterns, where

    @cython.cfunc
    def go(self, frame: list[Any], run: Run) -> cython.bint:
        args = get_all(self.inputs, frame)
        run.spend(_weight(args), self.where)
        rows = self.callee.answers(run, args)
        for row in rows:
            run.spend(1, self.where)
            if match_all(self.patterns, row, frame) and self.next.go(frame, run):
                return True
        return False


@cython.cclass
class MatchPattern(Step):
    """Goes on if a value matches a pattern."""

    value: Value
    pattern: Value

    def __init__(self, value: Value, pattern: Value) -> None:
        self.value, self.pattern = value, pattern

    @cython.cfunc
    def go(self, frame: list[Any], run: Run) -> cython.bint:
        value = self.value.get(frame)
        run.work += len(value) if type(value) is tuple else 1
        return self.pattern.match(value, frame) and self.next.go(frame, run)


@cython.cclass
class Read(Step):
    """A call of a primitive that is one field of a known thing. It needs no rows."""

    kind: type
    field: str
    subject: Value
    pattern: Value

    def __init__(self, field: tuple[type, str], subject: Value, pattern: Value) -> None:
        (self.kind, self.field), self.subject, self.pattern = field, subject, pattern

    @cython.cfunc
    def go(self, frame: list[Any], run: Run) -> cython.bint:
        subject = self.subject.get(frame)
        value = getattr(subject, self.field) if type(subject) is self.kind else None
        run.work += 1
        return value is not None and self.pattern.match(value, frame) and self.next.go(frame, run)


@cython.cclass
class Follow(Step):
    """A call of a relation from a known thing to each of its partners, which are found once a run."""

    partners: Any
    subject: Value
    pattern: Value
    where: str

    def __init__(
        self, partners: Callable[[Any, Any], Any], subject: Value, pattern: Value, where: str
    ) -> None:
        self.partners, self.subject, self.pattern, self.where = partners, subject, pattern, where

    @cython.cfunc
    def go(self, frame: list[Any], run: Run) -> cython.bint:
        subject = self.subject.get(frame)
        key = self.partners, subject
        found: list[Any] | None = run.known.get(key)
        if found is None:
            found = run.known[key] = self.partners(run.world, subject)
            run.work += KEEPING + len(found)
        run.spend(_weight(key), self.where)
        for partner in found:
            run.spend(1, self.where)
            if self.pattern.match(partner, frame) and self.next.go(frame, run):
                return True
        return False


@cython.cclass
class Compare(Step):
    """Goes on if a test holds of two numbers."""

    test: Any
    left: Value
    right: Value

    def __init__(self, test: Callable[[Any, Any], bool], left: Value, right: Value) -> None:
        self.test, self.left, self.right = test, left, right

    @cython.cfunc
    def go(self, frame: list[Any], run: Run) -> cython.bint:
        run.work += 1
        left, right = number(self.left.get(frame)), number(self.right.get(frame))
        return self.test(left, right) and self.next.go(frame, run)


@cython.cclass
class Branch(Step):
    """`( condition -> left ; right )`, or with no condition `( left ; right )`. A missing side fails."""

    condition: Step
    left: Step
    right: Step
    where: str

    def __init__(self, condition: Any, left: Any, right: Any, where: str) -> None:
        self.condition, self.left, self.right, self.where = condition, left, right, where

    @cython.cfunc
    def go(self, frame: list[Any], run: Run) -> cython.bint:
        run.spend(1, self.where)
        if self.condition is None:
            if self.left.go(frame, run):
                return True
        elif self.condition.go(frame, run):
            return self.left is not None and self.left.go(frame, run)
        return self.right is not None and self.right.go(frame, run)


@cython.cclass
class Keep(Step):
    """Ends a chain by adding a row to the list at a place in the frame. `enough` stops the search."""

    parts: list[Value]
    place: cython.Py_ssize_t
    enough: cython.bint

    def __init__(self, parts: list[Value], place: int, enough: bool) -> None:
        self.parts, self.place, self.enough = parts, place, enough

    @cython.cfunc
    def go(self, frame: list[Any], run: Run) -> cython.bint:
        rows: list[Any] = frame[self.place]
        row = get_all(self.parts, frame)
        rows.append(row)
        run.work += KEEPING + _weight(row)
        return self.enough


@cython.cclass
class Gather(Step):
    """Runs a chain that ends in `Keep` to exhaustion, then goes on with its rows in the frame."""

    inner: Step
    place: cython.Py_ssize_t

    def __init__(self, inner: Step, place: int) -> None:
        self.inner, self.place = inner, place

    @cython.cfunc
    def go(self, frame: list[Any], run: Run) -> cython.bint:
        frame[self.place] = []
        self.inner.go(frame, run)
        return self.next.go(frame, run)


def holding(run: Run, predicates: list[tuple[str, Predicate]], args: tuple[Any, ...]) -> list[str]:
    """The names of the predicates that hold for some arguments."""
    callee: Predicate
    names = []
    scratch: list[Any] = []
    for name, callee in predicates:
        if callee.holds(run, args, scratch):
            names.append(name)
    return names


def solve_some(
    rule: CompiledRule, cases: list[Any], start: cython.Py_ssize_t
) -> tuple[int, list[int], list[Any]]:
    """A rule's answers for `MOMENT` steps of cases, each a run and arguments, from `start` on.

    Returns the index of the next case, that of each answer's case, and the answers.
    """
    run: Run
    owners: list[int] = []
    found: list[tuple[Any, ...]] = []
    work: cython.long = 0
    while start < len(cases) and work < MOMENT:
        run, args = cases[start]
        run.work = 0
        try:
            rule.solve(run, args, found)
        except FovealError:
            run.known.clear()  # the calls that were under way would look like runaway recursion
            run.depth = 0
            raise
        for _ in range(len(found) - len(owners)):
            owners.append(start)
        start, work = start + 1, work + run.work + 1
    return start, owners, found
