"""Labels all the faces held, jointly, doing only the work that the latest changes call for."""

from dataclasses import replace

import numpy as np

from ..markov import Atom, Network, Reason, Snapshot
from .evidence import LINKS, crowd, link_atoms, own_atoms
from .frontend import FrontEnd
from .gallery import Gallery
from .groups import Groups
from .looks import CLEAR, Look
from .sighting import Sighting
from .table import Table
from .values import Face

NAME_AT = 0.8
LEARNED_NAME_AT = 0.93  # labels show few lookalike strangers, so weights learned from them are too trusting
KEEP_AT = 0.6  # a name stays until belief falls this far, so that it does not flicker
SUGGEST_AT = 0.35
LEARN_FROM = 500  # labelled faces: scoring them holds up the frame loop, and recent ones tell most
_MANY = (
    64  # changed faces, past which it is quicker to score every sighting again than to find their lookalikes
)


class Labelling:
    """Changes are only noted. `settle` grounds them, and runs the network."""

    def __init__(self, front_end: FrontEnd, network: Network) -> None:
        self.network = network
        self.gallery = Gallery(front_end)
        self.held: dict[str, Sighting] = {}
        self._table = Table(front_end)
        self._groups = Groups(front_end)
        self._crowd = crowd(0)
        self._changed: dict[str, None] = {}  # sightings whose own look or labels changed
        self._touched: list[Look] = []  # refused faces, and poor labelled ones, that came or went

    def put(self, sighting: Sighting) -> None:
        """Adds a sighting, or takes in a change to its look, company or time."""
        self.held[sighting.id] = sighting
        self.gallery.discard(sighting.id)
        if not sighting.is_face:
            self.gallery.add_false(sighting.id, sighting.look)
            self._withdraw(sighting)
            return
        self.gallery.add(sighting.id, sighting.look, sighting.person, sighting.not_people)
        if sighting.not_people or (sighting.person is not None and not sighting.look.sound):
            self._touched.append(sighting.look)
        self._table.put(
            sighting.id,
            sighting.look,
            sighting.time if sighting.dated else np.nan,
            sighting.person is not None,
        )
        if sighting.id not in self.network:
            self.network.observe(sighting.id, (), sighting.time)
        self._changed[sighting.id] = None

    def label(
        self, sighting: Sighting, person: str | None, not_people: frozenset[str], is_face: bool
    ) -> None:
        """Replaces its labels, and takes in any other change to it."""
        if sighting.not_people:
            self._touched.append(sighting.look)
        if not is_face:
            person, not_people = None, frozenset()
        sighting.person, sighting.not_people, sighting.is_face = person, not_people - {person}, is_face
        self.put(sighting)
        if is_face:
            self.network.label(sighting.id, person, sighting.not_people)

    def drop(self, face: str) -> None:
        if sighting := self.held.pop(face, None):
            if sighting.not_people:
                self._touched.append(sighting.look)
            self.gallery.discard(face)
            self._withdraw(sighting)

    def _withdraw(self, sighting: Sighting) -> None:
        self.network.remove(sighting.id)
        self._table.discard(sighting.id)
        self._groups.discard(sighting)
        self._changed.pop(sighting.id, None)

    def settle(self) -> list[Sighting]:
        """Brings every answer up to date. Returns the sightings that had one, whose name or group changed."""
        changed, self._changed = self._changed, {}
        for face in changed | self._affected():
            sighting = self.held[face]
            # A labelled face's own evidence cannot change its answer, so a photo's waits for `snapshot`.
            if sighting.person is None or (face in changed and sighting.answer):
                self._ground(sighting, relink=face in changed)
        moved = [self.held[face] for face in dict.fromkeys(self.network.settle()) | changed]
        before = {sighting.id: sighting.answer for sighting in moved}
        for sighting in moved:
            sighting.answer = self._answer(sighting)
        for sighting in sorted(
            moved, key=lambda sighting: -sighting.look.fidelity
        ):  # the surest found groups
            old = before[sighting.id]
            if sighting.id in changed or (old and old.person):
                self._regroup(sighting, before)
        return [
            self.held[face] for face, old in before.items() if old and _differs(old, self.held[face].answer)
        ]

    def _affected(self) -> dict[str, None]:
        """The sightings whose resemblances may have moved with the gallery."""
        looks, self._touched = self._touched + self.gallery.refresh(), []
        was, self._crowd = self._crowd, crowd(len(self.gallery.people))
        if was != self._crowd or len(looks) > _MANY:
            return dict.fromkeys(self._table.keys)
        if not looks:
            return {}
        # The rest are not near the name, before or after.
        nearest = np.max([self._table.odds(look) for look in looks], axis=0)
        return dict.fromkeys(face for face, _ in self._table.best(nearest, -1.5, len(self._table)))

    def _ground(self, sighting: Sighting, relink: bool) -> None:
        if relink:
            links, sighting.alike = link_atoms(sighting, self._table)
        else:
            links = [atom for atom in self.network.evidence(sighting.id) if atom.predicate in LINKS]
        links = [atom for atom in links if not atom.args or self._may_link(sighting, atom)]
        self.network.observe(sighting.id, [*own_atoms(sighting, self.gallery), *links], sighting.time)

    def _may_link(self, sighting: Sighting, atom: Atom) -> bool:
        """Faces seen together are two people, however alike. A poor face spreads no name."""
        other = self.held[atom.args[0]]
        if other.id in sighting.together or sighting.id in other.together:
            return False
        named = [end for end in (sighting, other) if end.person is not None]
        return not named or (
            atom.predicate != "SimilarFace" and all(self.gallery.stands(end.id) for end in named)
        )

    def _answer(self, sighting: Sighting) -> Face:
        person, confidence, unknown = self.network.belief(sighting.id)
        if person not in self.gallery.people:
            person = None
        kept = sighting.answer is not None and sighting.answer.person == person
        needed = KEEP_AT if kept else LEARNED_NAME_AT if self.network.weights.get("rules") else NAME_AT
        named = person is not None and confidence >= needed
        return Face(
            id=sighting.id,
            box=sighting.look.box,
            person=person if named else None,
            confidence=confidence if named else unknown,
            group=self._groups.name(sighting),
            suggestion=person if not named and confidence >= SUGGEST_AT else None,
            zones=sighting.zones,
        )

    def _regroup(self, sighting: Sighting, before: dict[str, Face | None]) -> None:
        for other in map(self.held.get, sighting.alike):
            if other and _unnamed(sighting) and _unnamed(other):
                for mover in (self.held[face] for face in self._groups.join(sighting, other)):
                    before.setdefault(mover.id, mover.answer)
                    mover.answer = mover.answer and replace(mover.answer, group=self._groups.name(mover))

    def doubt(self, sighting: Sighting) -> float:
        """From 0 to 1: how likely another view is to give it a name, or to take its name away."""
        confidence, unclear = self.network.belief(sighting.id).confidence, sighting.look.fidelity < CLEAR
        if confidence > (0.95 if unclear else 0.85) or not self.gallery.people:
            return 0.0
        return 1.0 if confidence > 0.3 else 0.5 if confidence > 0.15 or unclear else 0.0

    def why(self, sighting: Sighting) -> list[Reason]:
        """The network's reasons, each resemblance with the labelled face behind it."""
        if sighting.person is not None:
            return [Reason("Labelled", 20.0, (), sighting.id, sighting.person)]
        behind = {
            "Resembles": self.gallery.matches(sighting.id, sighting.look),
            "Refused": self.gallery.refusals(sighting.id, sighting.look),
        }
        reasons = []
        for reason in self.network.why(sighting.id):
            for predicate, matches in behind.items():
                if reason.blob is None and f"{predicate}(" in reason.rule and reason.person in matches:
                    reason = reason._replace(blob=matches[reason.person].face)
            reasons.append(reason)
        return reasons

    def snapshot(self) -> Snapshot:
        """With the latest labelled faces each scored against the others, as if it had no label."""
        labelled = [sighting for sighting in self.held.values() if sighting.person is not None]
        for sighting in labelled[-LEARN_FROM:]:
            self._ground(sighting, relink=True)
        older, whole = {sighting.id for sighting in labelled[:-LEARN_FROM]}, self.network.snapshot()
        return whole._replace(
            evidence={face: atoms for face, atoms in whole.evidence.items() if face not in older},
            times={face: time for face, time in whole.times.items() if face not in older},
            labels={face: label for face, label in whole.labels.items() if face not in older},
        )


def _unnamed(sighting: Sighting) -> bool:
    return sighting.is_face and sighting.answer is not None and sighting.answer.person is None


def _differs(old: Face, new: Face | None) -> bool:
    return new is not None and (old.person, old.group, old.zones) != (new.person, new.group, new.zones)
