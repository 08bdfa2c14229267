"""Mutual exclusion: of the faces in one frame, which may take a name.

A reflection or a picture resembles a person about as surely as they do themselves. Under `SameFrame` alone,
the two would split the belief and neither be named, and a string of reflections would outvote the person.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple

from .sighting import Sighting


class Claim(NamedTuple):
    """A face's likeliest person. `sure` is whether that alone would name it.

    Odds make allowance for an unclear face, and a reflection is one. So claims are ranked by `support`,
    which grows with both similarity and clearness.
    """

    person: str
    support: float
    sure: bool


class Exclusion:
    """The outcome depends on the present claims only, never on which came first."""

    def __init__(self) -> None:
        self._claims: dict[str, Claim] = {}
        self._company: dict[str, set[str]] = {}
        self._outshone: dict[str, str] = {}  # and for which person
        self._due: dict[str, None] = {}

    def put(self, sighting: Sighting, claim: Claim | None, held: Container[str]) -> None:
        face = sighting.id
        self._withdraw(face)
        for other in sighting.together:
            if other in held:
                self._company.setdefault(face, set()).add(other)
                self._company.setdefault(other, set()).add(face)
        if claim:
            self._claims[face] = claim
        self._due |= dict.fromkeys([face, *self._competitors(face)])

    def discard(self, face: str) -> None:
        self._withdraw(face)
        for other in self._company.pop(face, ()):
            self._company[other].discard(face)
        self._outshone.pop(face, None)
        self._due.pop(face, None)

    def settle(self) -> dict[str, str | None]:
        """The faces whose outcome changed, each with the person it is now excluded from, or None."""
        moved = {}
        while self._due:
            face, _ = self._due.popitem()
            person = self._claims[face].person if any(self._betters(face)) else None
            if person != self._outshone.get(face):
                moved[face] = person
                self._outshone.pop(face, None)
                if person is not None:
                    self._outshone[face] = person
                self._due |= dict.fromkeys(self._competitors(face))
        return moved

    def _withdraw(self, face: str) -> None:
        self._due |= dict.fromkeys(self._competitors(face))
        self._claims.pop(face, None)

    def _competitors(self, face: str) -> Iterator[str]:
        if claim := self._claims.get(face):
            for other in self._company.get(face, ()):
                if other in self._claims and self._claims[other].person == claim.person:
                    yield other

    def _betters(self, face: str) -> Iterator[str]:
        for other in self._competitors(face):
            mine, theirs = self._claims[face], self._claims[other]
            if theirs.sure and other not in self._outshone and (theirs.support, other) > (mine.support, face):
                yield other
