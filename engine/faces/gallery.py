"""The faces that people have labelled, and how much another face resembles each person."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .frontend import Floats, FrontEnd, iou
from .looks import Look, fused, odds_between
from .table import LookTable

FLOOR = -4.0  # one face in fifty is unlike its own person, so no unlikeness counts for more than this
MOST_TRIES = 64  # past so many views, a face only repeats its poses
CANDIDATES = 6  # people whose resemblance is worth stating


class Match(NamedTuple):
    """Log-odds for a person, and the labelled face that gives them."""

    odds: float
    face: str


class Gallery:
    """Only labels enter it, never guesses."""

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self.people: dict[str, dict[str, Look]] = {}
        self._owners: dict[str, str] = {}
        self._standing: dict[str, dict[str, Look]] = {}  # of each person's faces, those that stand for them
        self._stale: set[str] = set()
        self._faces, self._means = LookTable(front_end), LookTable(front_end)
        self._refusals: dict[str, frozenset[str]] = {}
        self._refused = LookTable(front_end)
        self._false: dict[str, Look] = {}
        self._false_table = LookTable(front_end)

    def add(self, face: str, look: Look, person: str | None, not_people: frozenset[str]) -> None:
        if person is not None:
            self.people.setdefault(person, {})[face] = look
            self._owners[face] = person
            self._stale.add(person)
        if not_people:
            self._refusals[face] = not_people
            self._refused.put(face, look)

    def add_false(self, face: str, look: Look) -> None:
        """Notes something that is not a face."""
        self._false[face] = look
        self._false_table.put(face, look)

    def discard(self, face: str) -> None:
        if (person := self._owners.pop(face, None)) is not None:
            del self.people[person][face]
            if not self.people[person]:
                del self.people[person]
            self._stale.add(person)
        self._refusals.pop(face, None)
        self._false.pop(face, None)
        for table in (self._faces, self._refused, self._false_table):
            table.discard(face)

    def refresh(self) -> list[Look]:
        """Takes in the changes. Returns the looks, old and new, whose lookalikes must be scored again."""
        moved = []
        for person in sorted(self._stale):
            old, new = self._standing.pop(person, {}), _standing_for(self.people.get(person, {}))
            for face in old:
                if self._owners.get(face) == person:
                    self._faces.discard(face)
            self._means.discard(person)
            for face, look in new.items():
                self._faces.put(face, self._muted(look))
            if new:
                self._standing[person] = new
                self._means.put(person, self._muted(fused(list(new.values()))))
            moved += [fused(list(faces.values())) for faces in (old, new) if faces]
            moved += [
                a[face] for a, b in ((old, new), (new, old)) for face in a if a[face] is not b.get(face)
            ]
        self._stale.clear()
        return moved

    def _muted(self, look: Look) -> Look:
        """Shortens the embedding of an unclear face, such as a profile: it is a little like everybody's."""
        share = min(look.quality / self._front_end.trusted, 1.0) ** 0.5
        return replace(look, vector=look.vector * share)

    def stands(self, face: str) -> bool:
        """Whether this labelled face is used to recognise its person."""
        return face in self._faces

    def cohort(self, look: Look) -> Floats:
        """Its similarity to everybody but the best match, rising."""
        return np.sort(self._means.similarity(look))[:-1]

    def matches(self, face: str, look: Look) -> dict[str, Match]:
        """The people whom a face resembles, best first. A labelled face is not compared with itself."""
        own, cohort = self._owners.get(face), self.cohort(look)
        found: dict[str, Match] = {}
        for other, odds in self._faces.best(self._faces.odds(look, face, cohort), FLOOR, 256):
            person = self._owners[other]
            if person not in found:
                # The best of many faces is more often a false match than the best of one.
                found[person] = Match(odds - math.log(len(self._standing[person])), other)
        means = self._means.best(self._means.odds(look, own, cohort), FLOOR, CANDIDATES)
        if own is not None and (rest := [v for key, v in self._standing[own].items() if key != face]):
            means.append((own, odds_between(self._front_end, look, self._muted(fused(rest[-64:])), cohort)))
        for person, odds in means:
            best = found.get(person) or Match(FLOOR, next(k for k in self._standing[person] if k != face))
            found[person] = best._replace(odds=max(odds, best.odds))
        ranked = sorted(found.items(), key=lambda item: -item[1].odds)[:CANDIDATES]
        return {person: match._replace(odds=match.odds - self._luck(look)) for person, match in ranked}

    def _luck(self, look: Look) -> float:
        """Log-odds to subtract for many views: each is a new chance that a stranger matches a photo."""
        return self._front_end.luck * math.log(min(look.tries, MOST_TRIES))

    def best_odds(self, look: Look) -> float:
        """Roughly, how much it resembles anybody."""
        return float(self._means.odds(look, cohort=self.cohort(look)).max(initial=FLOOR))

    def refusals(self, face: str, look: Look) -> dict[str, Match]:
        """For each person, the likest of the faces that were said not to be them."""
        found: dict[str, Match] = {}
        if self._refusals:
            for other, odds in self._refused.best(self._refused.odds(look, face, self.cohort(look)), 2, 32):
                for person in sorted(self._refusals[other]):
                    found.setdefault(person, Match(odds - self._luck(look), other))
        return found

    def is_false(self, look: Look) -> bool:
        """Whether this is again something that is not a face.

        It must be in the same place, or be the very same image: a poster must not hide whom it shows.
        """
        table = self._false_table
        if not self._false:
            return False
        alike = table.best(table.odds(look), 2, 64)
        if any(iou(look.box, self._false[face].box) > 0.4 for face, _ in alike):
            return True
        return bool(table.similarity(look).max() > self._front_end.twin)


def _standing_for(faces: dict[str, Look]) -> dict[str, Look]:
    """The usable faces. Until a person has one, their least poor face stands in, alone."""
    if usable := {face: look for face, look in faces.items() if look.usable}:
        return usable
    return dict([max(faces.items(), key=lambda item: item[1].quality)]) if faces else {}
