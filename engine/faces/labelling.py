"""Labels all the faces held, jointly, doing only the work that the latest changes call for."""

from dataclasses import replace

import numpy as np

from ..markov import Atom, Network, Reason, Snapshot
from .evidence import LINKS, circumstances, crowd, link_atoms, resemblances
from .exclusion import Exclusion
from .frontend import FrontEnd
from .gallery import Gallery
from .groups import Groups
from .looks import CLEAR, Look
from .sighting import Sighting
from .table import LookTable
from .values import Face

NAME_AT = 0.8
KEEP_AT = 0.6  # a name stays until belief falls this far, so that it does not flicker
SUGGEST_AT = 0.35
LEARN_FROM = 500  # labelled faces: scoring them holds up the frame loop, and recent ones tell most
COMPARED = 5000  # sightings among which one is linked: with no limit, a folder would cost its size squared
_MANY = 64  # changed faces, past which it is quicker to score all sightings than to find their lookalikes


class Labelling:
    """Changes are only noted. `settle` grounds them, and runs the network."""

    def __init__(self, front_end: FrontEnd, network: Network) -> None:
        self.network = network
        self.gallery = Gallery(front_end)
        self.held: dict[str, Sighting] = {}
        self._table = LookTable(front_end)
        self._groups = Groups(front_end)
        self._exclusion = Exclusion()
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
        if sighting.not_people or (sighting.person is not None and not sighting.look.usable):
            self._touched.append(sighting.look)
        named = sighting.person is not None
        if named and not sighting.dated:  # nothing links to a photo
            self._table.discard(sighting.id)
        else:
            self._table.put(sighting.id, sighting.look, sighting.time if sighting.dated else np.nan, named)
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
        self._exclusion.discard(sighting.id)
        self._changed.pop(sighting.id, None)

    def settle(self) -> list[Sighting]:
        """Brings every answer up to date. Returns the sightings that had one, whose name or group changed."""
        changed, self._changed = self._changed, {}
        self._update_evidence(changed)
        moved = [self.held[face] for face in dict.fromkeys(self.network.settle()) | changed]
        before = {sighting.id: sighting.answer for sighting in moved}
        for sighting in moved:
            sighting.answer = self._answer(sighting)
        moved.sort(key=lambda sighting: -sighting.look.quality)  # the clearest found the groups
        for sighting in moved:
            old = before[sighting.id]
            if sighting.id in changed or (old and old.person):
                self._regroup(sighting, before)
        return [
            self.held[face] for face, old in before.items() if old and _differs(old, self.held[face].answer)
        ]

    def _update_evidence(self, changed: dict[str, None]) -> None:
        due = changed | self._affected()
        was, self._crowd = self._crowd, crowd(len(self.gallery.people))
        for face in due:
            sighting = self.held[face]
            # A labelled face's own evidence cannot change its answer, so a photo's waits for `snapshot`.
            if sighting.person is None or (face in changed and sighting.answer):
                self._ground(sighting, relink=face in changed)
        for face in self._table.keys if was != self._crowd else ():
            if self.held[face].person is None:
                self._restate(face, "Crowd", [Atom("Crowd", (), self._crowd)])
        for face, person in self._exclusion.settle().items():
            self._restate(face, "Outshone", [] if person is None else [Atom("Outshone", (person,))])

    def _restate(self, face: str, predicate: str, atoms: list[Atom]) -> None:
        others = [atom for atom in self.network.evidence(face) if atom.predicate != predicate]
        self.network.observe(face, [*atoms, *others], self.held[face].time)

    def _affected(self) -> dict[str, None]:
        """The sightings whose resemblances may have moved with the gallery."""
        looks, self._touched = self._touched + self.gallery.refresh(), []
        if len(looks) > _MANY:
            return dict.fromkeys(self._table.keys)
        if not looks or not self._table:
            return {}
        # The rest are not near the name, before or after.
        nearest = np.max([self._table.odds(look) for look in looks], axis=0)
        return dict.fromkeys(face for face, _ in self._table.best(nearest, -1.5, len(self._table)))

    def _ground(self, sighting: Sighting, relink: bool) -> None:
        before = self.network.evidence(sighting.id)
        if relink:
            others = self._table.around(sighting.id, COMPARED)
            links, sighting.alike = link_atoms(sighting, others, self.gallery.cohort(sighting.look))
        else:
            links = [atom for atom in before if atom.predicate in LINKS]
        own, claim = resemblances(sighting, self.gallery)
        self._exclusion.put(sighting, claim, self.held)
        atoms = [
            Atom("Crowd", (), self._crowd),
            *(atom for atom in before if atom.predicate == "Outshone"),
            *own,
            *circumstances(sighting),
            *(atom for atom in links if not atom.args or self._may_link(sighting, atom)),
        ]
        self.network.observe(sighting.id, atoms, sighting.time)

    def _may_link(self, sighting: Sighting, atom: Atom) -> bool:
        """False for faces seen together, or if the link would spread a poor face's name."""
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
        named = person is not None and confidence >= (KEEP_AT if kept else NAME_AT)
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
        confidence, unclear = self.network.belief(sighting.id).confidence, sighting.look.quality < CLEAR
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
