"""Random networks of faces, and the plain NumPy solver that the engine is measured against."""

import random
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from foveal.engine.markov import Atom, Network, Rules, Snapshot
from foveal.engine.markov.model import GroundModel

RULES = Rules.parse("""
3 Label(b, Unknown)
Resembles(b, +level, o) => Label(b, o)
    7.0 level = High
    4.5 level = Medium
    2.0 level = Low
SimilarFace(a, b, +level) ^ Label(a, o) => Label(b, o)
    5.0 level = High
    3.0 level = Medium
    1.0 level = Low
SameFrame(a, b) ^ o != Unknown => !Label(a, o) v !Label(b, o).
InZone(b, +z) => Label(b, +o)
TimeOfDay(b, +t) => Label(b, +o)
""")
LEVELS = ("High", "Medium", "Low")
NEIGHBOURS = 8
TOLERANCE = 3e-3  # the engine's own


class Stream:
    """Faces arrive one a minute. One in six is one of ten strangers; one in twenty of the rest is labelled.

    Each face resembles three people, its own usually but not always the most, and is linked to eight earlier
    faces, of which one in six is somebody else's. One in five shares a frame with the face before it.
    """

    def __init__(
        self, people: int, capacity: int, seed: int = 0, labelled: float = 0.05, rules: Rules = RULES
    ) -> None:
        self.network = Network(rules, capacity=capacity, lifetime=capacity * 120.0)
        self.people = [f"p{number}" for number in range(people)]
        self.truth: dict[str, str] = {}
        self.count = 0
        self._random = random.Random(seed)
        self._labelled = labelled
        self._faces: dict[str, list[str]] = {who: [] for who in self.people}
        self._faces |= {f"stranger{number}": [] for number in range(10)}
        self._everybody = list(self._faces)
        for person in self.people:
            self.network.add_person(person)

    def next_face(self) -> tuple[str, list[Atom], float]:
        """What to pass to `observe`."""
        pick = self._random
        self.count += 1
        blob, before = f"s{self.count}", f"s{self.count - 1}"
        who = pick.choice(self.people) if pick.random() > 1 / 6 else f"stranger{pick.randrange(10)}"
        atoms = list(self.evidence(who))
        if pick.random() < 0.2 and self.truth.get(before, who) != who:
            atoms.append(Atom("SameFrame", (before,)))
        self.truth[blob] = who
        self._faces[who].append(blob)
        return blob, atoms, 60.0 * self.count

    def evidence(self, who: str) -> Iterator[Atom]:
        pick = self._random
        others = [person for person in pick.sample(self.people, min(3, len(self.people))) if person != who]
        if who in self.people and pick.random() < 0.9:
            yield Atom("Resembles", (pick.choices(LEVELS, (5, 3, 2))[0], who))
        for person in others[:2]:
            yield Atom("Resembles", (pick.choices(LEVELS, (1, 14, 85))[0], person))
        linked = {}
        for _ in range(NEIGHBOURS):
            same = pick.random() > 1 / 6
            if faces := self._faces[who if same else pick.choice(self._everybody)]:
                linked[pick.choice(faces)] = pick.choices(LEVELS, (5, 4, 1) if same else (1, 6, 13))[0]
        yield from (Atom("SimilarFace", (other, level)) for other, level in linked.items())
        yield Atom("InZone", (pick.choice(("door", "hall", "yard")),))
        yield Atom("TimeOfDay", (str(self.count // 180 % 8),))

    def add(self) -> str:
        blob, atoms, time = self.next_face()
        self.network.observe(blob, atoms, time)
        if self.truth[blob] in self.people and self._random.random() < self._labelled:
            self.network.label(blob, self.truth[blob])
        return blob

    def expire(self) -> None:
        for blob in self.network.fade(60.0 * self.count):
            self._faces[self.truth.pop(blob)].remove(blob)

    def correct(self) -> None:
        """Labels a face rightly or wrongly, withdraws its label, rules its answer out, or sees it anew."""
        pick, network = self._random, self.network
        blob = pick.choice(list(self.truth))
        labelled = list(network.snapshot().labels)
        match pick.randrange(4):
            case 0:
                network.label(blob, self.truth[blob] if self.truth[blob] in self.people else self.people[0])
            case 1 if labelled:
                network.label(pick.choice(labelled))
            case 2:
                network.label(blob, None, [network.belief(blob).person or self.people[0]])
            case _:
                network.observe(blob, self.evidence(self.truth[blob]), 60.0 * int(blob[1:]))


class NumpySolver:
    """Flooding belief propagation over a network that is already grounded, in float32 and all vectorised."""

    def __init__(self, snapshot: Snapshot) -> None:
        model = GroundModel.of(snapshot)
        model.solve()
        nodes = list(model.graph.nodes.values())
        numbers = {node: number for number, node in enumerate(nodes)}
        self.scores = np.array([model.own_scores(node) for node in nodes], np.float32).clip(-80, None)
        for node in nodes:
            if node.clamped:
                state = model.states[str(snapshot.labels[node.blob].person)]
                self.scores[numbers[node]] = np.where(np.arange(len(model.people)) == state, 0, -1000)
        arrows, agreement = {}, []  # in order of their targets
        for node in nodes:
            for other, link in node.links.items():
                if parts := link.weighed(snapshot.lifetime):
                    arrows[numbers[other], numbers[node]] = len(arrows)
                    agreement.append(sum(weight * factor.table.same for factor, weight, _ in parts))
        self.sources, targets = np.array(list(arrows)).T
        self.reverse = np.array([arrows[target, source] for source, target in arrows])
        self.targets, self.starts = np.unique(targets, return_index=True)
        self.gain = np.expm1(np.array(agreement).clip(-15, None)).astype(np.float32)

    def solve(self, tolerance: float = TOLERANCE) -> NDArray[np.float32]:
        """The marginals, once no message moves by more than the tolerance."""
        messages, totals = np.zeros_like(self.gain), self.scores
        for _ in range(500):
            new = np.log1p(self.gain * _softmax(totals[self.sources] - messages[self.reverse]))
            change, messages = np.abs(new - messages).max(), new
            totals = self.scores.copy()
            totals[self.targets] += np.add.reduceat(messages, self.starts)
            if change < tolerance:
                break
        return _softmax(totals)


def _softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
