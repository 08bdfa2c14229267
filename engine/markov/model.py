"""Keeps the ground network and its solver in step with the evidence, doing the work only when asked."""

import logging
from collections.abc import Iterable

import numpy as np

from .factors import Factor, Floats
from .graph import Graph, Node
from .grounding import MAX_MATCHES, Evidence, Grounding, Join
from .propagation import Solver
from .rules import Rule, Rules
from .values import NO_LABEL, UNKNOWN, Atom, Label, Snapshot
from .weights import Key, shifts_of

_log = logging.getLogger(__name__)


class GroundModel:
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
        self._own_joins = [join for join in self._joins if join.case.linked is None]
        # The predicates that can matter to a blob's links, or to any other blob.
        self._far = {p for j in self._joins if len(j.case.blobs) > 1 for p in j.rule.reads}
        self._reach = max((join.case.reach for join in self._joins), default=0)
        self._blobs: list[str | None] = []  # by their number in the solver
        self._vacant: list[int] = []
        self._ungrounded: dict[str, None] = {}
        self._restated: dict[str, None] = {}  # blobs of which only the one-blob groundings are out of date
        self._corrected: set[int] = set()
        self._excessive: set[Rule] = set()
        self._outdated = False  # the solver is for other people or weights
        self._pending = False

    @classmethod
    def of(cls, snapshot: Snapshot) -> "GroundModel":
        model = cls(Rules.parse(snapshot.rules), shifts_of(snapshot.weights), snapshot.lifetime)
        for person in snapshot.people:
            model.add_person(person)
        for blob in snapshot.evidence:
            model.add(blob)
        for blob, atoms in snapshot.evidence.items():
            model.observe(blob, atoms, snapshot.times[blob])
        for blob, label in snapshot.labels.items():
            model.label(blob, label)
        return model

    def add_person(self, person: str) -> None:
        if person not in self.states:
            self.states[person] = len(self.people)
            self.people.append(person)
            self._outdated = self._pending = True

    def remove_person(self, person: str) -> None:
        if person not in self.states:
            return
        for blob, (named, others) in list(self.labels.items()):
            self.label(blob, Label(None if named == person else named, others - {person}))
        for blob, atoms in self.evidence.atoms.items():
            if len(rest := [atom for atom in atoms if person not in atom.args]) < len(atoms):
                self.observe(blob, rest, self.graph.nodes[blob].time)
        for join in self._joins:
            join.factors = {key: factor for key, factor in join.factors.items() if person not in key}
        self.people.remove(person)
        self.states = {other: state for state, other in enumerate(self.people)}
        self.moved |= dict.fromkeys(self.graph.nodes)  # the solver compares answers by their states' numbers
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
        old, before = self.evidence.atoms[blob], self.evidence.around(blob, self._reach)
        if self.evidence.replace(blob, atoms, self.states):
            if self._far_atoms(old) == self._far_atoms(self.evidence.atoms[blob]):
                self._restated[blob] = None
            else:
                self._ungrounded |= before | self.evidence.around(blob, self._reach)
            self._pending = True
        if time != node.time:
            self.graph.set_time(node, time)
            self._pending = True

    def label(self, blob: str, label: Label) -> None:
        if label == self.labels.get(blob, NO_LABEL):
            return
        if label == NO_LABEL:
            del self.labels[blob]
        else:
            self.labels[blob] = label
        node = self.graph.nodes[blob]
        self.graph.set_clamped(node, label.person is not None)
        self._corrected.add(node.index)
        self._ungrounded[blob] = None
        self._pending = True

    def remove(self, blob: str) -> None:
        node = self.graph.nodes[blob]
        if self.labels.pop(blob, None):
            self._corrected.update(other.index for other in node.links)
        self._ungrounded |= self.evidence.around(blob, self._reach)
        self._ungrounded.pop(blob)
        self._restated.pop(blob, None)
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
        for blob in self._restated | self._ungrounded:
            self._ground(self.graph.nodes[blob], blob in self._ungrounded)
        self._restated, self._ungrounded = {}, {}
        self.graph.update(self.solver)
        corrected, self._corrected = list(self._corrected), set()
        for index in self.solver.solve(corrected):
            if (moved := self._blobs[index]) is not None:
                self.moved[moved] = None
        self._pending = False

    def own_scores(self, node: Node) -> Floats:
        """The log-potential of a blob's one-blob rules, with what it is said not to be ruled out."""
        scores: Floats = np.zeros(len(self.people))
        node.add_scores(scores)
        if label := self.labels.get(node.blob):
            scores[[self.states[person] for person in label.not_people]] = -np.inf
        return scores

    def _far_atoms(self, atoms: tuple[Atom, ...]) -> list[Atom]:
        return [atom for atom in atoms if atom.predicate in self._far]

    def _ground(self, node: Node, links_too: bool) -> None:
        found: list[Grounding] = []
        excessive = []
        for join in self._joins if links_too else self._own_joins:
            if not join.ground(node.blob, self.evidence, found):
                self._warn(join.rule)
                excessive.append(join.rule)
        if excessive:
            found = [grounding for grounding in found if grounding[1].rule not in excessive]
        node.terms = [(factor, strength) for other, factor, strength in found if other is None]
        if links_too:
            self.graph.link(node, found)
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
        if node.clamped:
            self.solver.clamp_node(node.index, self.states[str(self.labels[node.blob].person)])
        else:
            self.solver.set_node(node.index, self.own_scores(node))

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
            if node.blob not in self._ungrounded and node.blob not in self._restated:
                self._load(node)
        self.graph.detach()
        self._corrected = {node.index for node in self.graph.nodes.values()}
        self._outdated = False
