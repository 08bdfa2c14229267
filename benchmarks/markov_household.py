"""A simulated household, seen through the real evidence and rules of `foveal.engine.faces`.

No public set shows people returning over days, so faces are random vectors, made to be about as alike as
the neural front end finds real ones, and habits are made up.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from foveal.engine.faces import NeuralFrontEnd, builtin_rules
from foveal.engine.faces.cues import TORSO_BINS, Cues, time_of_day
from foveal.engine.faces.labelling import Labelling
from foveal.engine.faces.looks import Look
from foveal.engine.faces.sighting import Sighting
from foveal.engine.markov import UNKNOWN, Network
from foveal.engine.markov.factors import Floats

T = TypeVar("T")

DAY = 86400.0
ZONES = ("porch", "hall", "garage", "yard")
COLOURS = ("Dark", "Light", "Red", "Yellow", "Green", "Blue", "Purple")
BADGES = ("triangle", "square", "hexagon")
STRANGERS = 40
FAMILY = 3  # people who look alike, and often come together


class _Vectors(NeuralFrontEnd):
    """Judges vectors as the neural front end does, with no models to load."""

    def __init__(self) -> None:
        pass


@dataclass
class Person:
    name: str
    poses: Floats  # a unit vector for each
    hours: list[int]
    zone: str
    colours: list[str]
    badge: str | None


class Household:
    """Residents keep to their habits so often; strangers, a fifth of the visits, have none."""

    def __init__(self, residents: int, seed: int, habits: float = 0.75) -> None:
        self._random, self._habits = np.random.default_rng(seed), habits
        self._everybody = self._unit(1)[0]
        families = self._unit(-(-residents // FAMILY))
        self.residents = [self._person(f"p{n}", families[n // FAMILY], n % 3 == 0) for n in range(residents)]
        # One stranger in four looks as much like a family as its own members do.
        kin = [families[n % len(families)] if n % 4 == 0 else self._unit(1)[0] for n in range(STRANGERS)]
        self._strangers = [self._person(UNKNOWN, family, False) for family in kin]
        self.network = Network(builtin_rules())
        self.truth: dict[str, str] = {}
        self._labelling = Labelling(_Vectors(), self.network)
        self.snapshot = self._labelling.snapshot
        for person in self.residents:
            for photo in range(2):
                look = Look(self._face(person.poses[0], 0.8), 0.8, True)
                enrolled = Sighting(f"{person.name}-{photo}", look, 0.0, dated=False)
                self._labelling.label(enrolled, person.name, frozenset(), True)

    def live(self, days: range, labelled: float = 0.0, visits: int = 60) -> list[str]:
        """Returns the new sightings. Of the residents', the given share is labelled."""
        seen = []
        for day in days:
            outfits: dict[int, tuple[str, bytes]] = {}
            for time, party in sorted(self._visits(day, visits), key=lambda visit: visit[0]):
                together: set[str] = set()
                for person in party:
                    outfit = outfits.setdefault(id(person), self._outfit(person))
                    sighting = Sighting(f"s{len(self.truth)}", self._look(person, time, outfit), time)
                    sighting.together = set(together)
                    together.add(sighting.id)
                    self.truth[sighting.id] = person.name
                    seen.append(sighting.id)
                    self._labelling.put(sighting)
                    self._labelling.settle()
                    if person.name != UNKNOWN and self._random.random() < labelled:
                        self._labelling.label(sighting, person.name, frozenset(), True)
        self._labelling.settle()
        return seen

    def _visits(self, day: int, count: int) -> Iterator[tuple[float, list[Person]]]:
        for _ in range(count):
            index = self._random.integers(len(self.residents))
            family = self.residents[index - index % FAMILY :][:FAMILY]
            party = [self.residents[index]]
            party += [other for other in family if other is not party[0] and self._random.random() < 0.15]
            if self._random.random() < 0.25:
                party = [self._strangers[self._random.integers(STRANGERS)]]
            hour = self._pick(party[0], party[0].hours, list(range(6, 24, 3)))
            yield day * DAY + (hour + 3 * self._random.random()) * 3600, party

    def _look(self, person: Person, time: float, outfit: tuple[str, bytes]) -> Look:
        quality = self._random.uniform(0.3, 0.85)
        clothed, badged = self._random.random(2) < 0.8
        cues = Cues(
            torso=outfit[1] if clothed else b"",
            wears=outfit[0] if clothed else None,
            zones=(self._pick(person, [person.zone], list(ZONES)),),
            time_of_day=time_of_day(time % DAY / 3600),
            beside=(person.badge,) if person.badge and badged and self._habits else (),
        )
        pose = person.poses[self._random.integers(len(person.poses))]
        return Look(self._face(pose, quality), quality, quality > 0.45, cues=cues)

    def _outfit(self, person: Person) -> tuple[str, bytes]:
        """There are three garments of each colour, so different people sometimes dress alike."""
        colour = self._pick(person, person.colours, list(COLOURS))
        histogram = np.zeros(TORSO_BINS, np.uint8)
        histogram[3 * COLOURS.index(colour) + self._random.integers(3)] = 255
        return colour, histogram.tobytes()

    def _pick(self, person: Person, usual: list[T], every: list[T]) -> T:
        among = usual if person.name != UNKNOWN and self._random.random() < self._habits else every
        return among[self._random.integers(len(among))]

    def _person(self, name: str, family: Floats, has_badge: bool) -> Person:
        pick = self._random
        own = 0.25 * self._everybody + 0.45 * family + 0.86 * self._unit(1)[0]
        poses = 0.85 * own + 0.53 * self._unit(4)
        hours = pick.choice(range(6, 24, 3), 2, replace=False).tolist()
        colours = pick.choice(COLOURS, 2, replace=False).tolist()
        badge = str(pick.choice(BADGES)) if has_badge else None
        return Person(name, poses, hours, str(pick.choice(ZONES)), colours, badge)

    def _face(self, pose: Floats, quality: float) -> NDArray[np.float32]:
        vector = quality * pose + np.sqrt(1 - quality**2) * self._unit(1)[0]
        return np.asarray(vector / np.linalg.norm(vector), np.float32)

    def _unit(self, count: int) -> Floats:
        vectors = self._random.normal(size=(count, NeuralFrontEnd.length))
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
