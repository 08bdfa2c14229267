# cython: language_level=3, annotation_typing=False, infer_types=True, initializedcheck=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""Incremental residual belief propagation over a pairwise network whose nodes share their states.

Messages are kept between solves. A node's residual is how far its incoming messages have moved since it
last sent; the node with the largest sends next, and a new or changed node goes to the top. State 0 is
"unknown". An edge is two halves, numbered 2e and 2e + 1, and a half holds the message into its node.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import exp, fabs, log

from .factors import Floats, Table

CHANGED = 1e6  # the residual of a node whose own scores or edges changed
NOTICEABLE = 0.01  # a move in confidence that is worth reporting
LIMIT = 35.0  # on a log score, so that eight messages multiply without overflow
FLOOR = 1e-30  # on a state that is not forbidden, against the likeliest
SMALLEST = 1e-17  # entry of a message
PATIENCE = 12  # sends by one node in one solve, before its messages are damped
MAX_SENDS = 200  # likewise, before it is left as it stands

# These mirror the structs of propagation.pxd; Cython checks that they agree.
_NODE = np.dtype(
    [(name, "i4") for name in ("half", "clamp", "place", "sends", "best", "told_best")]
    + [(name, "f8") for name in ("residual", "confidence", "unknown", "told_confidence")]
)
_HALF = np.dtype(
    [(name, "i4") for name in ("node", "next", "previous", "part")]
    + [(name, "f8") for name in ("same", "from_unknown", "to_unknown", "both_unknown")]
)
_PART = np.dtype([("factor", "i4"), ("next", "i4"), ("strength", "f8")])


def _more(count: int) -> int:
    return count + count // 2 + 16


def _grown(view: Any, count: int) -> Any:
    """A longer copy. Its new rows are left unwritten, so they take no memory until they are used."""
    old = view.base
    new = np.empty((count, *old.shape[1:]), old.dtype)
    new[: len(old)] = old
    return new


class Solver:
    def __init__(self, states: int, tolerance: float) -> None:
        self.states, self.tolerance = states, tolerance
        self.nodes: Any = np.empty(0, _NODE)
        self.halves: Any = np.empty(0, _HALF)
        self.parts: Any = np.empty(0, _PART)
        self.potentials: Any = np.empty((0, states), np.float32)
        self.messages: Any = np.empty((0, states), np.float32)
        self.heap: Any = np.empty(0, np.int32)
        self.visited: Any = np.empty(0, np.int32)
        self.scores: Any = np.empty((0, 3, states))  # of each factor: own, other, same
        self.crosses: Any = np.empty((0, states, states), np.float32)
        self.forms: Any = np.empty((0, 2), np.int32)  # of each factor: treats all people alike; its cross
        self.belief: Any = np.empty(states)
        self.cavity: Any = np.empty(states)
        self.message: Any = np.empty(states)
        self.sums: Any = np.empty((3, states))
        self.queued = self.visits = self.edge_count = self.part_count = self.factor_count = 0
        self.cross_count = 0
        self.free_edges: list[int] = []
        self.free_parts: list[int] = []

    # Building

    def inherit(self, old: "Solver") -> None:
        """Takes over the nodes of another solver, without their edges, and what was last told of them."""
        if len(old.nodes):
            self._make_room(len(old.nodes))
        for name in ("told_best", "told_confidence"):
            self.nodes.base[name] = old.nodes.base[name]

    def add_factor(self, table: Table) -> int:
        index = self.factor_count
        if index == len(self.forms):
            self.scores, self.forms = _grown(self.scores, _more(index)), _grown(self.forms, _more(index))
        scores = self.scores.base[index] = np.array(table[:3])
        self.forms[index, 0] = table.cross is None and bool((scores[:, 1:] == scores[:, -1:]).all())
        self.forms[index, 1] = -1
        if table.cross is not None:
            if self.cross_count == len(self.crosses):
                self.crosses = _grown(self.crosses, _more(self.cross_count))
            self.crosses.base[self.cross_count] = table.cross
            self.forms[index, 1] = self.cross_count
            self.cross_count += 1
        self.factor_count += 1
        return index

    def add_node(self, node: int) -> None:
        """Numbers are the caller's. One may be used again once its edges are gone."""
        if node >= len(self.nodes):
            self._make_room(_more(node))
        self.nodes[node].clamp = -1

    def set_node(self, node: int, scores: Floats, clamp: int) -> None:
        """`clamp` is the state that the node is known to have, or -1."""
        top = scores[0]
        for state in range(self.states):
            top = max(top, scores[state])
        for state in range(self.states):
            allowed = scores[state] > -1e300
            self.potentials[node, state] = max(exp(scores[state] - top), FLOOR) if allowed else 0
        self.nodes[node].clamp = clamp
        self._raise(node, CHANGED)

    def add_edge(self, first: int, second: int) -> int:
        if not self.free_edges:
            self.free_edges.append(self.edge_count)
            self.edge_count += 1
            if 2 * self.edge_count > len(self.halves):
                self.halves = _grown(self.halves, _more(2 * self.edge_count))
                self.messages = _grown(self.messages, _more(2 * self.edge_count))
        edge = self.free_edges.pop()
        self._attach(2 * edge, first)
        self._attach(2 * edge + 1, second)
        return edge

    def set_edge(self, edge: int, parts: list[tuple[int, float, int]]) -> None:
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
        for half in range(one, two + 1):
            node = self.halves[half].node
            if self.nodes[node].clamp < 0:
                self._raise(node, CHANGED)
            else:  # it may have thousands of edges, so it sends along this one alone
                self._believe(node)
                self._send(half, 0.0)

    def remove_edge(self, edge: int) -> None:
        for half in range(2 * edge, 2 * edge + 2):
            node, after, before = self.halves[half].node, self.halves[half].next, self.halves[half].previous
            if before < 0:
                self.nodes[node].half = after
            else:
                self.halves[before].next = after
            if after >= 0:
                self.halves[after].previous = before
            self._free_parts(half)
            if self.nodes[node].clamp < 0:
                self._raise(node, CHANGED)
        self.free_edges.append(edge)

    def _make_room(self, count: int) -> None:
        known = len(self.nodes)
        self.nodes, self.potentials = _grown(self.nodes, count), _grown(self.potentials, count)
        self.heap, self.visited = _grown(self.heap, count), _grown(self.visited, count)
        self.nodes.base[known:] = (-1, -1, -1, 0, 0, 0, 0, 0, 0, 0)

    def _attach(self, half: int, node: int) -> None:
        after = self.nodes[node].half
        self.halves[half].node, self.halves[half].part = node, -1
        self.halves[half].next, self.halves[half].previous = after, -1
        if after >= 0:
            self.halves[after].previous = half
        self.nodes[node].half = half
        for state in range(self.states):
            self.messages[half, state] = 1

    def _add_part(self, half: int, factor: int, strength: float) -> None:
        if not self.free_parts:
            if self.part_count == len(self.parts):
                self.parts = _grown(self.parts, _more(self.part_count))
            self.free_parts.append(self.part_count)
            self.part_count += 1
        part = self.free_parts.pop()
        self.parts[part].factor, self.parts[part].strength = factor, strength
        self.parts[part].next, self.halves[half].part = self.halves[half].part, part

    def _free_parts(self, half: int) -> None:
        while self.halves[half].part >= 0:
            self.free_parts.append(self.halves[half].part)
            self.halves[half].part = self.parts[self.halves[half].part].next

    # Solving

    def solve(self) -> list[int]:
        """Sends until no residual is above the tolerance. Returns the nodes whose answer moved."""
        with cython.nogil:
            while self.queued:
                self._visit(self._pop())
        moved = []
        for index in range(self.visits):
            node = self.visited[index]
            self.nodes[node].sends = 0
            best, confidence = self.nodes[node].best, self.nodes[node].confidence
            told, told_confidence = self.nodes[node].told_best, self.nodes[node].told_confidence
            if fabs(confidence - told_confidence) > NOTICEABLE or (best != told and confidence > NOTICEABLE):
                self.nodes[node].told_best, self.nodes[node].told_confidence = best, confidence
                moved.append(node)
        self.visits = 0
        return moved

    def restart(self, seeds: list[int]) -> None:
        """Clears the messages of all that is joined to the seeds, so that none holds up an old answer."""
        seen = set(seeds)
        region = list(seen)
        for node in region:
            self._raise(node, CHANGED)
            half = self.nodes[node].half
            while half >= 0:
                other = self.halves[half ^ 1].node
                if self.nodes[other].clamp < 0:
                    for state in range(self.states):
                        self.messages[half ^ 1, state] = 1
                    if other not in seen:
                        seen.add(other)
                        region.append(other)
                half = self.halves[half].next

    def _visit(self, node: int) -> None:
        if self.nodes[node].sends == 0:
            self.visited[self.visits] = node
            self.visits += 1
        self.nodes[node].sends += 1
        self._believe(node)
        best = min(1, self.states - 1)
        for state in range(2, self.states):
            if self.belief[state] > self.belief[best]:
                best = state
        self.nodes[node].best, self.nodes[node].unknown = best, self.belief[0]
        self.nodes[node].confidence = self.belief[best] if best else 0.0
        if self.nodes[node].sends > MAX_SENDS:
            return
        damping = 0.5 if self.nodes[node].sends > PATIENCE else 0.0
        withheld = 0.0
        half = self.nodes[node].half
        while half >= 0:
            withheld = max(withheld, self._send(half, damping) * damping)
            half = self.halves[half].next
        self._raise(node, withheld)

    def _believe(self, node: int) -> None:
        """Leaves the node's marginal in `belief`."""
        belief, states, clamp = cython.address(self.belief[0]), self.states, self.nodes[node].clamp
        if clamp >= 0:
            for state in range(states):
                belief[state] = state == clamp
            return
        potential = cython.address(self.potentials[node, 0])
        for state in range(states):
            belief[state] = potential[state]
        half, count = self.nodes[node].half, 0
        while half >= 0:
            message = cython.address(self.messages[half, 0])
            for state in range(states):
                belief[state] *= message[state]
            half, count = self.halves[half].next, count + 1
            if count % 8 == 0:
                _normalise(belief, states)
        _normalise(belief, states)

    def _send(self, half: int, damping: float) -> float:
        """From the half's node, whose marginal is in `belief`, to the other end. Returns the residual."""
        target = self.halves[half ^ 1].node
        if self.nodes[target].clamp >= 0:
            return 0.0
        self._compose(half)
        new, old = cython.address(self.message[0]), cython.address(self.messages[half ^ 1, 0])
        changes = cython.address(self.cavity[0])
        for state in range(self.states):
            value = max(new[state] + damping * (old[state] - new[state]), SMALLEST)
            changes[state] = fabs(value - old[state]) / min(value, old[state])
            old[state] = value
        residual = min(_largest(changes, self.states), CHANGED / 1000)
        self._raise(target, residual)
        return residual

    def _compose(self, half: int) -> None:
        """Leaves in `message` what the half's node has to say to the other end."""
        belief, cavity = cython.address(self.belief[0]), cython.address(self.cavity[0])
        heard, message = cython.address(self.messages[half, 0]), cython.address(self.message[0])
        for state in range(self.states):
            cavity[state] = belief[state] / heard[state]
        known = _total(cython.address(cavity[1]), self.states - 1)
        scale = 1 / (known + cavity[0])
        to = self.halves[half ^ 1]
        if self.halves[half].part >= 0 or to.part >= 0:
            self._compose_unevenly(half)
            return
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
        _normalise(cython.address(self.message[0]), self.states)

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

    # The queue: a binary heap of nodes, largest residual first

    def _raise(self, node: int, residual: float) -> None:
        residual += self.nodes[node].residual
        self.nodes[node].residual = residual
        place = self.nodes[node].place
        if place < 0:
            if residual <= self.tolerance:
                return
            place, self.queued = self.queued, self.queued + 1
        while place and self.nodes[self.heap[(place - 1) // 2]].residual < residual:
            self._seat(self.heap[(place - 1) // 2], place)
            place = (place - 1) // 2
        self._seat(node, place)

    def _pop(self) -> int:
        top = self.heap[0]
        self.queued -= 1
        last, place = self.heap[self.queued], 0
        while 2 * place + 1 < self.queued:
            child = 2 * place + 1
            if self.nodes[self.heap[child + 1]].residual > self.nodes[self.heap[child]].residual:
                child += 1
            if self.nodes[self.heap[child]].residual <= self.nodes[last].residual:
                break
            self._seat(self.heap[child], place)
            place = child
        self._seat(last, place)
        self.nodes[top].place, self.nodes[top].residual = -1, 0.0
        return top

    def _seat(self, node: int, place: int) -> None:
        self.heap[place], self.nodes[node].place = node, place

    # Reading

    def answer(self, node: int) -> tuple[int, float, float]:
        """The likeliest state but 0, its probability, and that of state 0."""
        return self.nodes[node].best, self.nodes[node].confidence, self.nodes[node].unknown

    def marginal(self, node: int, without: int = -1) -> Floats:
        """`without` is an edge of the node, whose message is then left out."""
        self._believe(node)
        marginal: Floats = np.array(self.belief)
        if without >= 0:
            marginal /= self.messages.base[2 * without + (self.halves[2 * without].node != node)]
        return marginal / marginal.sum()


def _odds(score: float) -> float:
    return exp(min(max(score, -LIMIT), LIMIT)) if score else 1.0


def _normalise(values: Any, count: int) -> None:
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
