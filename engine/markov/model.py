"""Keeps the ground network and its solver in step with the evidence, doing the work only when asked."""

import logging
from collections.abc import Iterable

import numpy as np

from .factors import Factor, Floats
from .graph import Graph, Node
from .grounding import MAX_MATCHES, Evidence, Grounding, Join
from .propagation import Solver
from .rules import Rule, Rules
from .values import UNKNOWN, Atom, Label, Snapshot
from .weights import Key, shifts_of

_log = logging.getLogger(__name__)


class Model:
    """One set of rules, grounded. Its caller has checked what it is given."""

    def __init__(self, rules: Rules, shifts: dict[Key, float], lifetime: float) -> None:
        self.rules, self.shifts = rules, shifts
        self.people = [UNKNOWN]
        self.states = {UNKNOWN: 0}
        self.labels: dict[str, Label] = {}
        self.evidence = Evidence(rules)
        self.graph = Graph(lifetime)
        self.solver = Solver(1)
        self.moved: dict[str, None] = {}
        self._joins = [Join(rule, case, self._weigh) for rule in rules.rules for case in rule.cases]
        self._reach = max((join.case.reach for join in self._joins), default=0)
        self._blobs: list[str | None] = []  # by their number in the solver
        self._vacant: list[int] = []
        self._ungrounded: dict[str, None] = {}
        self._corrected: set[int] = set()
        self._excessive: set[Rule] = set()
        self._outdated = False  # the solver is for other people or weights
        self._pending = False

    @classmethod
    def of(cls, snapshot: Snapshot, rules: Rules) -> "Model":
        model = cls(rules, shifts_of(snapshot.weights), snapshot.lifetime)
        for person in snapshot.people:
            model.add_person(person)
        for blob in snapshot.evidence:
            model.add(blob)
        for blob, atoms in snapshot.evidence.items():
            model.observe(blob, atoms, snapshot.times[blob])
        for blob, label in snapshot.labels.items():
            model.label(blob, label if label.person is not None or label.not_people else None)
        return model

    def add_person(self, person: str) -> None:
        if person not in self.states:
            self.states[person] = len(self.people)
            self.people.append(person)
            self._outdated = self._pending = True

    def set_shifts(self, shifts: dict[Key, float]) -> None:
        self.shifts = shifts
        self._outdated = self._pending = True

    def add(self, blob: str) -> None:
        if not self._vacant:
            self._vacant.append(self.solver.add_node())
            self._blobs.append(None)
        index = self._vacant.pop()
        self._blobs[index] = blob
        self.graph.nodes[blob] = Node(blob, index)
        self.evidence.add(blob)
        self._ungrounded[blob] = self.moved[blob] = None
        self._pending = True

    def observe(self, blob: str, atoms: Iterable[Atom], time: float) -> None:
        node = self.graph.nodes[blob]
        before = self.evidence.around(blob, self._reach)
        if self.evidence.replace(blob, atoms, self.states):
            self._ungrounded |= before | self.evidence.around(blob, self._reach)
            self._pending = True
        if time != node.time:
            self.graph.set_time(node, time)
            self._pending = True

    def label(self, blob: str, label: Label | None) -> None:
        if label == self.labels.get(blob):
            return
        if label is None:
            del self.labels[blob]
        else:
            self.labels[blob] = label
        node = self.graph.nodes[blob]
        self.graph.set_clamped(node, label is not None and label.person is not None)
        self._corrected.add(node.index)
        self._ungrounded[blob] = None
        self._pending = True

    def remove(self, blob: str) -> None:
        node = self.graph.nodes[blob]
        if self.labels.pop(blob, None):
            self._corrected.update(other.index for other in node.links)
        self._ungrounded |= self.evidence.around(blob, self._reach)
        self._ungrounded.pop(blob)
        self.moved.pop(blob, None)
        self.evidence.remove(blob)
        self.graph.remove(node, self.solver)
        self._corrected.discard(node.index)
        self._blobs[node.index] = None
        self._vacant.append(node.index)
        self._pending = True

    def solve(self) -> None:
        """Brings the beliefs up to date."""
        if not self._pending:
            return
        if self._outdated:
            self._renew_solver()
        ungrounded, self._ungrounded = self._ungrounded, {}
        for blob in ungrounded:
            self._ground(blob)
        self.graph.update(self.solver)
        corrected, self._corrected = list(self._corrected), set()
        for index in self.solver.solve(corrected):
            if (moved := self._blobs[index]) is not None:
                self.moved[moved] = None
        self._pending = False

    def own_scores(self, node: Node) -> Floats:
        """The log-potential of a blob's one-blob rules, with what it is said not to be ruled out."""
        scores = np.zeros(len(self.people))
        for factor, strength in node.terms:
            scores += factor.table.own if strength == 1 else strength * factor.table.own
        if label := self.labels.get(node.blob):
            scores[[self.states[person] for person in label.not_people]] = -np.inf
        return scores

    def _ground(self, blob: str) -> None:
        node = self.graph.nodes[blob]
        found: list[Grounding] = []
        excessive = []
        for join in self._joins:
            if not join.ground(blob, self.evidence, found):
                self._warn(join.rule)
                excessive.append(join.rule)
        if excessive:
            found = [grounding for grounding in found if grounding[1].rule not in excessive]
        self.graph.ground(node, found)
        self._load(node)

    def _warn(self, rule: Rule) -> None:
        """Not an error, since it shows only when such a blob comes, and a camera must go on."""
        if rule not in self._excessive:
            self._excessive.add(rule)
            _log.warning(
                f"{self.rules.origin}:{rule.line}: this rule is left out "
                f"wherever it has over {MAX_MATCHES:,} groundings at one blob"
            )

    def _load(self, node: Node) -> None:
        clamp = self.states[str(self.labels[node.blob].person)] if node.clamped else -1
        self.solver.set_node(node.index, self.own_scores(node), clamp)

    def _weigh(self, factor: Factor) -> None:
        factor.weigh(self.states, self.shifts)
        if factor.case.linked:
            factor.index = self.solver.add_factor(factor.table)

    def _renew_solver(self) -> None:
        """Every message depends on the people and the weights, so this is a cold start."""
        old, self.solver = self.solver, Solver(len(self.people))
        self.solver.inherit(old)
        for join in self._joins:
            for factor in join.factors.values():
                self._weigh(factor)
        for node in self.graph.nodes.values():
            if node.blob not in self._ungrounded:
                self._load(node)
        self.graph.detach()
        self._corrected = {node.index for node in self.graph.nodes.values()}
        self._outdated = False
