# cython: language_level=3, annotation_typing=False, infer_types=True, initializedcheck=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""The edges of a pairwise network whose nodes share their states, and the arithmetic of its messages.

State 0 is "unknown". An edge is two halves, numbered 2e and 2e + 1, and a half holds the message into its
node. Most rules treat all known people alike: an edge of such even factors is four numbers.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import exp, fabs, log

from .factors import Table

LIMIT = 35.0  # on a log score, so that eight messages multiply without overflow
SMALLEST = 1e-17  # entry of a message

# These mirror the structs of messages.pxd; Cython checks that they agree.
_HALF = np.dtype(
    [(name, "i4") for name in ("node", "next", "previous", "part")]
    + [(name, "f8") for name in ("same", "from_unknown", "to_unknown", "both_unknown")]
)
_PART = np.dtype([("factor", "i4"), ("next", "i4"), ("strength", "f8")])


def grown(view: Any, needed: int) -> Any:
    """A longer copy. Its new rows are left unwritten, so they take no memory until they are used."""
    old = view.base
    new = np.empty((needed + needed // 2 + 16, *old.shape[1:]), old.dtype)
    new[: len(old)] = old
    return new


class Edges:
    def __init__(self, states: int) -> None:
        self.states = states
        self.halves: Any = np.empty(0, _HALF)
        self.parts: Any = np.empty(0, _PART)
        self.messages: Any = np.empty((0, states), np.float32)
        self.scores: Any = np.empty((0, 3, states))  # of each factor: own, other, same
        self.crosses: Any = np.empty((0, states, states), np.float32)
        self.forms: Any = np.empty((0, 2), np.int32)  # of each factor: whether it is even; its cross, or -1
        self.cavity: Any = np.empty(states)
        self.message: Any = np.empty(states)
        self.sums: Any = np.empty((3, states))
        self.edge_count = self.part_count = self.factor_count = self.cross_count = 0
        self.free_edges: list[int] = []
        self.free_parts: list[int] = []

    def add_factor(self, table: Table) -> int:
        index = self.factor_count
        if index == len(self.forms):
            self.scores, self.forms = grown(self.scores, index), grown(self.forms, index)
        scores = self.scores.base[index] = np.array(table[:3])
        self.forms[index, 0] = table.cross is None and bool((scores[:, 1:] == scores[:, -1:]).all())
        self.forms[index, 1] = -1
        if table.cross is not None:
            if self.cross_count == len(self.crosses):
                self.crosses = grown(self.crosses, self.cross_count)
            self.crosses.base[self.cross_count] = table.cross
            self.forms[index, 1] = self.cross_count
            self.cross_count += 1
        self.factor_count += 1
        return index

    def count(self) -> int:
        return self.edge_count - len(self.free_edges)

    def add(self) -> int:
        """An edge that says nothing yet. Its ends are the caller's to fill in."""
        if not self.free_edges:
            self.free_edges.append(self.edge_count)
            self.edge_count += 1
            if 2 * self.edge_count > len(self.halves):
                self.halves = grown(self.halves, 2 * self.edge_count)
                self.messages = grown(self.messages, 2 * self.edge_count)
        edge = self.free_edges.pop()
        for half in range(2 * edge, 2 * edge + 2):
            self.halves[half].part = -1
            for state in range(self.states):
                self.messages[half, state] = 1
        return edge

    def remove(self, edge: int) -> None:
        self._free_parts(2 * edge)
        self._free_parts(2 * edge + 1)
        self.free_edges.append(edge)

    def weigh(self, edge: int, parts: list[tuple[int, float, int]]) -> None:
        """Each part is a factor, its multiplier, and the end (0 or 1) that is the factor's first blob."""
        self._free_parts(2 * edge)
        self._free_parts(2 * edge + 1)
        last = self.states - 1
        same = same_unknown = first = second = 0.0
        for factor, strength, end in parts:
            if not self.forms[factor, 0]:
                self._add_part(2 * edge + end, factor, strength)
                continue
            same += strength * self.scores[factor, 2, last]
            same_unknown += strength * self.scores[factor, 2, 0]
            first += strength * (self.scores[factor, end, 0] - self.scores[factor, end, last])
            second += strength * (self.scores[factor, 1 - end, 0] - self.scores[factor, 1 - end, last])
        one, two = 2 * edge, 2 * edge + 1
        self.halves[one].same = self.halves[two].same = _odds(same)
        self.halves[one].to_unknown = self.halves[two].from_unknown = _odds(first)
        self.halves[one].from_unknown = self.halves[two].to_unknown = _odds(second)
        self.halves[one].both_unknown = self.halves[two].both_unknown = _odds(same_unknown + first + second)

    def send(self, half: int, belief: Any, replying: bool, damping: float) -> float:
        """Sends from the half's node to the other end, and returns the largest relative change.

        `replying` says that `belief` includes the message which came the other way.
        """
        cavity, heard = cython.address(self.cavity[0]), cython.address(self.messages[half, 0])
        for state in range(self.states):
            cavity[state] = belief[state] / heard[state] if replying else belief[state]
        if self.halves[half].part >= 0 or self.halves[half ^ 1].part >= 0:
            self._compose_unevenly(half)
        else:
            self._compose(half)
        new, old = cython.address(self.message[0]), cython.address(self.messages[half ^ 1, 0])
        changes = cavity
        for state in range(self.states):
            before = old[state]
            old[state] = new[state] + damping * (before - new[state]) + SMALLEST
            after = old[state]  # rounded, so that rounding alone is no change
            changes[state] = 2 * fabs(after - before) / (after + before)
        return _largest(changes, self.states)

    def pull(self, half: int) -> float:
        """From 0 to 1: how much of a change in one end's odds can draw the other end the same way."""
        odds = self.halves[half].same
        if self.halves[half].part >= 0 or self.halves[half ^ 1].part >= 0:
            self._sum_parts(half)
            odds = _odds(_largest(cython.address(self.sums[2, 0]), self.states))
        return max(0.0, (odds - 1) / (odds + 1))

    def _compose(self, half: int) -> None:
        """Turns `cavity` into `message`."""
        cavity, message = cython.address(self.cavity[0]), cython.address(self.message[0])
        known = _total(cython.address(cavity[1]), self.states - 1)
        scale = 1 / (known + cavity[0])
        to = self.halves[half ^ 1]
        base = to.from_unknown * cavity[0]
        for state in range(1, self.states):
            message[state] = (known - cavity[state] + to.same * cavity[state] + base) * scale
        message[0] = (to.to_unknown * known + to.both_unknown * cavity[0]) * scale

    def _compose_unevenly(self, half: int) -> None:
        """For edges whose weights differ from person to person. Only a cross costs more than O(people)."""
        crossed = self._sum_parts(half)
        total = 0.0
        for state in range(self.states):
            self.cavity[state] *= _odds(self.sums[0, state])
            total += self.cavity[state]
        for state in range(self.states):
            mine = self.cavity[state]
            others = self._across(half, state) if crossed else total - mine
            self.message[state] = (others + mine * _odds(self.sums[2, state])) * _odds(self.sums[1, state])
        normalise(cython.address(self.message[0]), self.states)

    def _sum_parts(self, half: int) -> bool:
        """Fills `sums` with the edge's scores for this end, for the other and for agreement."""
        to = self.halves[half ^ 1]
        for state in range(self.states):
            self.sums[0, state] = self.sums[1, state] = 0.0
            self.sums[2, state] = log(to.same)
        self.sums[0, 0], self.sums[1, 0] = log(to.from_unknown), log(to.to_unknown)
        self.sums[2, 0] = log(to.both_unknown / to.from_unknown / to.to_unknown)
        crossed = False
        for end in range(2):
            part = self.halves[half ^ end].part
            while part >= 0:
                factor, strength = self.parts[part].factor, self.parts[part].strength
                for state in range(self.states):
                    self.sums[end, state] += strength * self.scores[factor, 0, state]
                    self.sums[1 - end, state] += strength * self.scores[factor, 1, state]
                    self.sums[2, state] += strength * self.scores[factor, 2, state]
                crossed = crossed or self.forms[factor, 1] >= 0
                part = self.parts[part].next
        return crossed

    def _across(self, half: int, theirs: int) -> float:
        """The weight of all this end's states but `theirs`, given that the other end has that one."""
        total = 0.0
        for mine in range(self.states):
            score = 0.0
            for end in range(2):
                part = self.halves[half ^ end].part
                while part >= 0:
                    cross = self.forms[self.parts[part].factor, 1]
                    if cross >= 0:
                        value = (
                            self.crosses[cross, theirs, mine] if end else self.crosses[cross, mine, theirs]
                        )
                        score += self.parts[part].strength * value
                    part = self.parts[part].next
            if mine != theirs:
                total += self.cavity[mine] * (_odds(score) if score else 1.0)
        return total

    def _add_part(self, half: int, factor: int, strength: float) -> None:
        if not self.free_parts:
            if self.part_count == len(self.parts):
                self.parts = grown(self.parts, self.part_count)
            self.free_parts.append(self.part_count)
            self.part_count += 1
        part = self.free_parts.pop()
        self.parts[part].factor, self.parts[part].strength = factor, strength
        self.parts[part].next, self.halves[half].part = self.halves[half].part, part

    def _free_parts(self, half: int) -> None:
        while self.halves[half].part >= 0:
            self.free_parts.append(self.halves[half].part)
            self.halves[half].part = self.parts[self.halves[half].part].next


def _odds(score: float) -> float:
    return exp(min(max(score, -LIMIT), LIMIT)) if score else 1.0


def normalise(values: Any, count: int) -> None:
    scale = 1 / _total(values, count)
    for index in range(count):
        values[index] *= scale


def _total(values: Any, count: int) -> float:
    """Four running sums, since the compiler may not reorder additions and one would wait on itself."""
    a = b = c = d = 0.0
    for index in range(0, count - 3, 4):
        a, b, c, d = a + values[index], b + values[index + 1], c + values[index + 2], d + values[index + 3]
    for index in range(count - count % 4, count):
        a += values[index]
    return (a + b) + (c + d)


def _largest(values: Any, count: int) -> float:
    a = b = values[count - 1]
    for index in range(0, count - 1, 2):
        a, b = max(a, values[index]), max(b, values[index + 1])
    return max(a, b)
