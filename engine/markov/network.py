"""A Markov logic network that is kept up to date as evidence and labels arrive."""

import heapq
import math
from collections.abc import Container, Iterable

from ..errors import FovealError
from .explanation import reasons
from .graph import Node
from .grounding import checked
from .model import GroundModel
from .rules import Rules
from .values import UNKNOWN, Atom, Belief, Label, Reason, Snapshot
from .weights import Weights, shifts_of, weights_of, without_person

WEEK = 7 * 86400.0


class Network:
    """Labels blobs jointly. Each is one known person, or unknown.

    Changes are only noted; the next question does the work, and only around what changed.
    Use it from one thread at a time.
    """

    def __init__(
        self, rules: Rules, weights: Weights | None = None, capacity: int = 2000, lifetime: float = WEEK
    ) -> None:
        """`capacity` counts unlabelled blobs, and `lifetime` is their greatest age in seconds."""
        if not (capacity > 0 and lifetime > 0):
            raise FovealError("A network's capacity and lifetime must be more than 0.")
        self._capacity = capacity
        self._model = GroundModel(rules, shifts_of(weights), lifetime)
        self._weights = weights or weights_of({})
        self._ages: list[tuple[float, str]] = []  # a heap; entries that are out of date are skipped

    def __contains__(self, blob: str) -> bool:
        return blob in self._model.graph.nodes

    def __len__(self) -> int:
        return len(self._model.graph.nodes)

    def add_person(self, person: str) -> None:
        self._model.add_person(person)

    def remove_person(self, person: str) -> None:
        """Erases the atoms, labels and weights that name them."""
        if person == UNKNOWN:
            raise FovealError(f"{UNKNOWN} is not a person, and cannot be removed.")
        self._weights = without_person(self._weights, person)
        self._model.set_shifts(shifts_of(self._weights))
        self._model.remove_person(person)

    def observe(self, blob: str, atoms: Iterable[Atom] = (), time: float = 0.0) -> None:
        """Adds a blob, or replaces its evidence. Atoms that name an absent blob or person are dropped."""
        atoms = checked(atoms)
        if not math.isfinite(time):
            raise FovealError(f"The time of a blob must be a number of seconds, not {time}.")
        if blob not in self:
            self._model.add(blob)
        self._model.observe(blob, atoms, time)
        self._note_age(blob)

    def evidence(self, blob: str) -> tuple[Atom, ...]:
        return self._model.evidence.atoms[self._node(blob).blob]

    def label(self, blob: str, person: str | None = None, not_people: Iterable[str] = ()) -> None:
        """States all that is known of who a blob is and is not, in place of what was stated before."""
        self._node(blob)
        others = frozenset(not_people) - {person}
        if UNKNOWN in others:
            raise FovealError(f"A blob that is not {UNKNOWN} is somebody: label it with the person.")
        for named in sorted(others) if person is None else (person, *sorted(others)):
            self.add_person(named)
        self._model.label(blob, Label(person, others))
        self._note_age(blob)

    def remove(self, blob: str) -> None:
        """Also drops the atoms of other blobs that name it."""
        if blob in self:
            self._model.remove(blob)

    def fade(self, now: float, keep: Container[str] = ()) -> list[str]:
        """Removes and returns the unlabelled blobs that are too old or too many, oldest first."""
        model, gone, kept = self._model, [], []
        while self._ages:
            time, blob = self._ages[0]
            if not (now - time > model.graph.lifetime or len(self) - len(model.labels) > self._capacity):
                break
            heapq.heappop(self._ages)
            if blob in keep:
                kept.append((time, blob))
            elif blob in self and blob not in model.labels and self._node(blob).time == time:
                model.remove(blob)
                gone.append(blob)
        for entry in set(kept):
            heapq.heappush(self._ages, entry)
        return gone

    def settle(self) -> list[str]:
        """The blobs that are new since the last call, or whose answer has moved."""
        self._model.solve()
        moved, self._model.moved = self._model.moved, {}
        return list(moved)

    def belief(self, blob: str) -> Belief:
        self._model.solve()
        state, confidence, unknown = self._model.solver.answer(self._node(blob).index)
        return Belief(self._model.people[state] if state and confidence else None, confidence, unknown)

    def marginals(self, blob: str) -> dict[str, float]:
        self._model.solve()
        marginal = self._model.solver.marginal(self._node(blob).index)
        return dict(zip(self._model.people, marginal.tolist(), strict=True))

    def why(self, blob: str, person: str | None = None) -> list[Reason]:
        """What speaks for and against a person, by default the likeliest. The weightiest comes first."""
        likeliest = self.belief(blob).person or UNKNOWN
        if person is not None and person not in self._model.states:
            raise FovealError(f"The network has no person {person!r}.")
        return reasons(self._model, self._node(blob), person or likeliest)

    @property
    def weights(self) -> Weights:
        return self._weights

    def set_weights(self, weights: Weights | None) -> None:
        self._model.set_shifts(shifts_of(weights))
        self._weights = weights or weights_of({})

    def snapshot(self) -> Snapshot:
        model = self._model
        return Snapshot(
            rules=model.rules.text,
            weights=self.weights,
            people=tuple(model.people[1:]),
            evidence=dict(model.evidence.atoms),
            times={blob: node.time for blob, node in model.graph.nodes.items()},
            labels=dict(model.labels),
            lifetime=model.graph.lifetime,
        )

    def _node(self, blob: str) -> Node:
        node: Node | None = self._model.graph.nodes.get(blob)
        if node is None:
            raise FovealError(f"The network has no blob {blob!r}.")
        return node

    def _note_age(self, blob: str) -> None:
        heapq.heappush(self._ages, (self._node(blob).time, blob))
        if len(self._ages) > 2 * len(self) + 64:
            self._ages = sorted((node.time, blob) for blob, node in self._model.graph.nodes.items())
