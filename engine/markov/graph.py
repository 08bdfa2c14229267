# cython: language_level=3, annotation_typing=False
"""The ground network: which links count, and for how much.

Similar faces repeat each other's evidence, so the links of a rule that pulls blobs together are rationed:
a blob keeps its strongest few, and together they pull no harder than the strongest alone. A link also fades
with the time between its ends. A labelled blob is certain and passes nothing on, so it needs neither limit.
All of this depends on the present evidence only, never on the order in which it came.
"""

from collections.abc import Iterable
from typing import Any

from .factors import Factor, Floats
from .grounding import Grounding
from .propagation import Solver
from .rules import Rule

MAX_DEGREE = 16  # links of one pulling rule at one blob

# A factor, its multiplier, and which end of the link is its first blob.
Part = tuple[Factor, float, int]
Terms = list[tuple[Factor, float]]  # one-blob groundings


class Node:
    def __init__(self, blob: str, index: int) -> None:
        self.blob = blob
        self.index = index  # in the solver
        self.time = 0.0
        self.clamped = False
        self.terms: Terms = []
        self.links: dict[Node, Link] = {}

    def add_scores(self, scores: Floats) -> None:
        for factor, strength in self.terms:
            own = factor.table.own
            for state in range(len(scores)):
                scores[state] += strength * own[state]


class Link:
    """All groundings between two blobs. They make one edge, so that a pair never forms a loop."""

    def __init__(self, first: Node, second: Node) -> None:
        self.first, self.second = first, second
        self.edge = -1  # in the solver, while it counts for anything
        self.parts: list[Part] = []
        self.pulls: list[Pull] = []

    def weighed(self, lifetime: float) -> list[Part]:
        """The parts that count, rationed and faded."""
        parts = []
        for factor, strength, end in self.parts:
            pull = self.pull_of(factor.pull)
            if pull is not None:
                strength *= min(pull.first_share, pull.second_share) * self.presence(lifetime) / pull.ends
            if strength:
                parts.append((factor, strength, end))
        return parts

    def presence(self, lifetime: float) -> float:
        if self.first.clamped or self.second.clamped:
            return 1.0
        return max(0.0, 1.0 - abs(self.first.time - self.second.time) / lifetime)

    def pull_of(self, rule: Rule | None) -> "Pull | None":
        for pull in self.pulls:
            if pull.rule is rule:
                return pull
        return None

    def measure(self) -> None:
        """Sums the parts of each pulling rule. Stated from both ends, a link is the mean of the two."""
        sizes: dict[Rule, list[float]] = {}
        for factor, strength, end in self.parts:
            if factor.pull is not None:
                sizes.setdefault(factor.pull, [0.0, 0.0])[end] += factor.size * strength
        self.pulls = [Pull(rule, abs(first), abs(second)) for rule, (first, second) in sizes.items()]


class Pull:
    """One pulling rule on one link, and the share of its weight that each end allows."""

    def __init__(self, rule: Rule, first: float, second: float) -> None:
        self.rule = rule
        self.ends = 2 if first and second else 1
        self.size = (first + second) / self.ends
        self.first_share = self.second_share = 1.0


class Graph:
    """Gathers changes, and hands the solver only the edges that they altered."""

    def __init__(self, lifetime: float) -> None:
        self.nodes: dict[str, Node] = {}
        self.lifetime = lifetime
        self._crowded: dict[Node, None] = {}  # to be rationed again
        self._changed: dict[Link, None] = {}

    def link(self, node: Node, groundings: list[Grounding]) -> None:
        """Replaces all the links that were grounded from one blob."""
        stated: dict[Link, list[Part]] = {link: [] for link in node.links.values()}
        for blob, factor, strength in groundings:
            if blob is None:
                continue
            other = self.nodes[blob]
            link = node.links.get(other)
            if link is None:
                link = node.links[other] = other.links[node] = Link(node, other)
                stated[link] = []
            stated[link].append((factor, strength, int(link.second is node)))
        for link, parts in stated.items():
            end = int(link.second is node)
            if parts != [part for part in link.parts if part[2] == end]:
                link.parts = [part for part in link.parts if part[2] != end] + parts
                self._touch(link)

    def _touch(self, link: Link) -> None:
        """Notes that a link's parts, or the time or label of one of its ends, have changed."""
        link.measure()
        self._changed[link] = None
        self._crowd(link.first)
        self._crowd(link.second)

    def set_time(self, node: Node, time: float) -> None:
        node.time = time
        for link in node.links.values():
            if link.pulls:
                self._touch(link)

    def set_clamped(self, node: Node, clamped: bool) -> None:
        node.clamped = clamped
        for link in node.links.values():
            self._touch(link)

    def remove(self, node: Node, solver: Solver) -> None:
        for other, link in list(node.links.items()):
            self._cut(link, solver)
            self._crowd(other)
        self._crowded.pop(node, None)
        del self.nodes[node.blob]

    def update(self, solver: Solver) -> None:
        for link in list(self._changed):
            if not link.parts:
                self._cut(link, solver)
        for node in self._crowded:
            if not node.clamped:
                self._ration(node)
        for link in self._changed:
            parts = link.weighed(self.lifetime)
            if link.edge >= 0 and not parts:
                solver.remove_edge(link.edge)
                link.edge = -1
            elif parts:
                if link.edge < 0:
                    link.edge = solver.add_edge(link.first.index, link.second.index)
                solver.set_edge(link.edge, [(factor.index, strength, end) for factor, strength, end in parts])
        self._crowded, self._changed = {}, {}

    def detach(self) -> None:
        """Makes the next update fill an empty solver."""
        for node in self.nodes.values():
            for link in node.links.values():
                if link.first is node:
                    link.edge = -1
                    self._touch(link)

    def _crowd(self, node: Node) -> None:
        if not node.clamped:
            self._crowded[node] = None

    def _cut(self, link: Link, solver: Solver) -> None:
        if link.edge >= 0:
            solver.remove_edge(link.edge)
        del link.first.links[link.second], link.second.links[link.first]
        self._changed.pop(link, None)

    def _ration(self, node: Node) -> None:
        rivals: dict[Rule, list[Any]] = {}
        for other, link in node.links.items():
            for pull in link.pulls:
                if link.presence(self.lifetime):
                    rivals.setdefault(pull.rule, []).append((pull.size, other.time, other.blob, link, pull))
        for entries in rivals.values():
            if len(entries) > MAX_DEGREE:
                entries.sort(reverse=True)
                self._allow(node, entries[MAX_DEGREE:], 0.0)
                del entries[MAX_DEGREE:]
            strongest = total = 0.0
            for _, _, _, link, pull in entries:
                strongest = max(strongest, pull.size)
                total += pull.size * link.presence(self.lifetime)
            self._allow(node, entries, strongest / total if total > strongest else 1.0)

    def _allow(self, node: Node, entries: Iterable[Any], share: float) -> None:
        for _, _, _, link, pull in entries:
            before = min(pull.first_share, pull.second_share)
            if link.first is node:
                pull.first_share = share
            else:
                pull.second_share = share
            if min(pull.first_share, pull.second_share) != before:
                self._changed[link] = None
