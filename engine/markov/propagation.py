# cython: language_level=3, annotation_typing=False, infer_types=True, initializedcheck=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""Incremental residual belief propagation.

Messages are kept between solves. A node's residual is how far its incoming messages have moved since it
last sent. The node with the largest sends next, and a new or changed node goes to the top.

Around loops, kept messages can hold up an answer long after its evidence has gone. So messages are started
afresh throughout the part of the network that a correction reaches, and, after any other change, wherever
the neighbours' own evidence does not clearly favour the answer that is held.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.foveal.engine.markov.messages import Edges, grown, normalise
from cython.cimports.libc.math import INFINITY, exp, fabs

from .factors import Floats, Table

TOLERANCE = 3e-3  # on a residual, which moves a probability by at most a quarter as much
EXACT = 1e-6  # the same, while there are fewer edges than nodes, as in any forest
CHANGED = 1e6  # the residual of a node whose own scores or edges changed
NOTICEABLE = 0.01  # a move in confidence that is worth reporting
FLOOR = 1e-30  # on a state that is not forbidden, against the likeliest
PATIENCE = 12  # sends by one node in one solve, before its messages are damped
MAX_SENDS = 200  # likewise, before it is left as it stands
CONTESTED = 0.6  # a rival's support among the neighbours, against that of the answer held
LOOP = 3  # the fewest nodes that can hold each other up

# This mirrors the struct of propagation.pxd; Cython checks that they agree.
_NODE = np.dtype(
    [(name, "i4") for name in ("half", "clamp", "place", "sends", "best", "told_best", "listed", "fresh")]
    + [(name, "f8") for name in ("residual", "confidence", "unknown", "told_confidence")]
)


class Solver:
    def __init__(self, states: int) -> None:
        self.states, self.tolerance = states, EXACT
        self.edges = Edges(states)
        self.nodes: Any = np.empty(0, _NODE)
        self.potentials: Any = np.empty((0, states), np.float32)  # each row sums to 1
        self.heap: Any = np.empty(0, np.int32)
        self.visited: Any = np.empty(0, np.int32)
        self.region: Any = np.empty(0, np.int32)  # the nodes to be started afresh
        self.belief: Any = np.empty(states)
        self.node_count = self.queued = self.visits = self.listed = 0

    # Building

    def inherit(self, old: "Solver") -> None:
        """Takes over the nodes of another solver, without their edges, and what was last told of them."""
        self._make_room(old.node_count)
        for name in ("told_best", "told_confidence"):
            self.nodes.base[name][: old.node_count] = old.nodes.base[name][: old.node_count]
        self.node_count = old.node_count

    def add_factor(self, table: Table) -> int:
        return self.edges.add_factor(table)

    def add_node(self) -> int:
        """A node may be used again for another blob once its edges are gone."""
        if self.node_count == len(self.nodes):
            self._make_room(self.node_count)
        self.node_count += 1
        return self.node_count - 1

    def set_node(self, node: int, scores: Floats) -> None:
        top = scores[0]
        for state in range(self.states):
            top = max(top, scores[state])
        for state in range(self.states):
            self.belief[state] = max(exp(scores[state] - top), FLOOR) if scores[state] > -INFINITY else 0
        normalise(cython.address(self.belief[0]), self.states)
        for state in range(self.states):
            self.potentials[node, state] = self.belief[state]
        self.nodes[node].clamp = -1
        self._raise(node, CHANGED)

    def clamp_node(self, node: int, known: int) -> None:
        for state in range(self.states):
            self.potentials[node, state] = state == known
        self.nodes[node].clamp = known
        self._raise(node, CHANGED)

    def add_edge(self, first: int, second: int) -> int:
        edge = self.edges.add()
        for half in range(2 * edge, 2 * edge + 2):
            node = second if half % 2 else first
            after = self.nodes[node].half
            self.edges.halves[half].node = node
            self.edges.halves[half].next, self.edges.halves[half].previous = after, -1
            if after >= 0:
                self.edges.halves[after].previous = half
            self.nodes[node].half = half
        return edge

    def set_edge(self, edge: int, parts: list[tuple[int, float, int]]) -> None:
        self.edges.weigh(edge, parts)
        for half in range(2 * edge, 2 * edge + 2):
            node = self.edges.halves[half].node
            if self.nodes[node].clamp < 0:
                self._raise(node, CHANGED)
            else:  # it may have thousands of edges, so it sends along this one alone
                self._believe(node)
                self._send(half, False, 0.0)

    def remove_edge(self, edge: int) -> None:
        for half in range(2 * edge, 2 * edge + 2):
            gone = self.edges.halves[half]
            if gone.previous < 0:
                self.nodes[gone.node].half = gone.next
            else:
                self.edges.halves[gone.previous].next = gone.next
            if gone.next >= 0:
                self.edges.halves[gone.next].previous = gone.previous
            if self.nodes[gone.node].clamp < 0:
                self._raise(gone.node, CHANGED)
        self.edges.remove(edge)

    def _make_room(self, count: int) -> None:
        known = len(self.nodes)
        self.nodes, self.potentials = grown(self.nodes, count), grown(self.potentials, count)
        self.heap, self.visited = grown(self.heap, count), grown(self.visited, count)
        self.region = grown(self.region, count)
        self.nodes.base[known:] = (-1, -1, -1) + (0,) * 9

    # Solving

    def solve(self, corrected: list[int]) -> list[int]:
        """Sends until no residual is above the tolerance. Returns the nodes whose answer moved."""
        self._choose_tolerance()
        for node in corrected:
            self._list(node)
        with cython.nogil:
            self._list_all_joined()
            self._restart()
            while self.queued and self.nodes[self.heap[0]].residual >= CHANGED:
                self._visit(self._pop())
            changed = self.visits
            self._propagate()
            for index in range(changed):
                self._list_if_contested(self.visited[index])
            self._restart()
            self._propagate()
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

    def _choose_tolerance(self) -> None:
        """Precision is cheap where there are few loops to go round."""
        before = self.tolerance
        self.tolerance = EXACT if self.edges.count() < self.node_count else TOLERANCE
        if self.tolerance < before:
            for node in range(self.node_count):
                self._raise(node, 0.0)

    def _propagate(self) -> None:
        while self.queued:
            self._visit(self._pop())

    def _visit(self, node: int) -> None:
        if self.nodes[node].sends == 0:
            self.visited[self.visits] = node
            self.visits += 1
        self.nodes[node].sends += 1
        self._believe(node)
        best = self._likeliest(min(1, self.states - 1))
        self.nodes[node].best, self.nodes[node].unknown = best, self.belief[0]
        self.nodes[node].confidence = self.belief[best] if best else 0.0
        if self.nodes[node].sends > MAX_SENDS:
            return
        damping = 0.5 if self.nodes[node].sends > PATIENCE else 0.0
        withheld = 0.0
        half = self.nodes[node].half
        while half >= 0:
            withheld = max(withheld, self._send(half, True, damping) * damping)
            half = self.edges.halves[half].next
        self._raise(node, withheld)

    def _likeliest(self, first: int) -> int:
        """The state from `first` on that has most of `belief`."""
        best = first
        for state in range(first + 1, self.states):
            if self.belief[state] > self.belief[best]:
                best = state
        return best

    def _believe(self, node: int) -> None:
        """Leaves the node's marginal in `belief`."""
        belief, states = cython.address(self.belief[0]), self.states
        potential = cython.address(self.potentials[node, 0])
        for state in range(states):
            belief[state] = potential[state]
        half, count = self.nodes[node].half if self.nodes[node].clamp < 0 else -1, 0
        while half >= 0:
            message = cython.address(self.edges.messages[half, 0])
            for state in range(states):
                belief[state] *= message[state]
            half, count = self.edges.halves[half].next, count + 1
            if count % 8 == 0:
                normalise(belief, states)
        normalise(belief, states)

    def _send(self, half: int, replying: bool, damping: float) -> float:
        """From the half's node, whose marginal is in `belief`, to the other end. Returns the residual."""
        target = self.edges.halves[half ^ 1].node
        if self.nodes[target].clamp >= 0:
            return 0.0
        residual = self.edges.send(half, cython.address(self.belief[0]), replying, damping)
        self._raise(target, residual)
        return residual

    # Starting afresh

    def _list(self, node: int) -> None:
        if not self.nodes[node].listed:
            self.nodes[node].listed = True
            self.region[self.listed] = node
            self.listed += 1

    def _list_all_joined(self) -> None:
        index = 0
        while index < self.listed:
            self.nodes[self.region[index]].fresh = True
            self._list_neighbours(self.region[index], -1.0)
            index += 1

    def _list_if_contested(self, seed: int) -> None:
        """Spreads through the nodes that share a seed's answer and its rival. Most seeds have no rival."""
        if self.nodes[seed].listed or self.nodes[seed].clamp >= 0:
            return
        start = index = self.listed
        held, rival, contested = self._held(seed), -1, 0
        self._list(seed)
        while index < self.listed:
            node, index = self.region[index], index + 1
            strongest = self._sum_support(node)
            if node == seed:
                self.belief[held], support = -1, self.belief[held]
                rival = self._likeliest(0)
                self.belief[held] = support
            if self.belief[rival] > CONTESTED * self.belief[held]:
                contested += 1
                self._list_neighbours(node, strongest / 3)
        for index in range(start, self.listed):
            self.nodes[self.region[index]].fresh = contested >= max(LOOP, (self.listed - start) / 3)

    def _list_neighbours(self, node: int, least_pull: float) -> None:
        """Those that are drawn to the same answer at least so hard, or, below 0, all that are not clamped."""
        half = self.nodes[node].half
        while half >= 0:
            other = self.edges.halves[half ^ 1].node
            drawn = least_pull < 0 or (
                self._held(other) == self._held(node) and self.edges.pull(half) > least_pull
            )
            if drawn and self.nodes[other].clamp < 0:
                self._list(other)
            half = self.edges.halves[half].next

    def _sum_support(self, node: int) -> float:
        """Sums in `belief` what the neighbours would believe alone. Returns the strongest pull among them."""
        support, half, strongest = cython.address(self.belief[0]), self.nodes[node].half, 0.0
        for state in range(self.states):
            support[state] = 0
        while half >= 0:
            pull = self.edges.pull(half)
            potential = cython.address(self.potentials[self.edges.halves[half ^ 1].node, 0])
            for state in range(self.states):
                support[state] += pull * potential[state]
            half, strongest = self.edges.halves[half].next, max(strongest, pull)
        return strongest

    def _held(self, node: int) -> int:
        return self.nodes[node].best if self.nodes[node].confidence > self.nodes[node].unknown else 0

    def _restart(self) -> None:
        """Resets each fresh node's messages to its own evidence, and empties the list."""
        for index in range(self.listed):
            if self.nodes[self.region[index]].fresh:
                self._speak_alone(self.region[index])
        for index in range(self.listed):
            node = self.region[index]
            if self.nodes[node].fresh:
                self._requeue(node)
            self.nodes[node].listed = self.nodes[node].fresh = False
        self.listed = 0

    def _speak_alone(self, node: int) -> None:
        self.nodes[node].sends = min(self.nodes[node].sends, 1)
        for state in range(self.states):
            self.belief[state] = self.potentials[node, state]
        half = self.nodes[node].half
        while half >= 0:
            self._send(half, False, 0.0)
            half = self.edges.halves[half].next

    def _requeue(self, node: int) -> None:
        """Queues a restarted node by its evidence alone, the surest first, whatever came before."""
        self._believe(node)
        surest = self.belief[self._likeliest(0)]
        self._raise(node, INFINITY)
        self._pop()  # which is this node: it has now left its old place
        self._raise(node, CHANGED / 2 * (1 + surest / 2))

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
        marginal = np.array(self.belief)
        if without >= 0:
            marginal /= self.edges.messages.base[2 * without + (self.edges.halves[2 * without].node != node)]
        return marginal / marginal.sum()
