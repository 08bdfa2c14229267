"""Clusters the unnamed sightings of one visitor, so that one label can name them all."""

import numpy as np

from .frontend import NO_COHORT, FrontEnd
from .sighting import Sighting

_SAMPLE = 8


class Groups:
    """A group is called by the id of one of its first members."""

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._names: dict[str, str] = {}
        self._members: dict[str, dict[str, Sighting]] = {}

    def name(self, sighting: Sighting) -> str:
        return self._names.get(sighting.id, sighting.id)

    def discard(self, sighting: Sighting) -> None:
        if (name := self._names.pop(sighting.id, None)) is not None:
            del self._members[name][sighting.id]
            if not self._members[name]:
                del self._members[name]

    def join(self, a: Sighting, b: Sighting) -> list[str]:
        """Merges their groups if those can be one person, and returns the sightings whose group changed."""
        if self.name(a) == self.name(b):
            return []
        small, large = sorted((a, b), key=lambda s: (len(self._with(s)), -s.time, s is b))
        movers, stayers = self._with(small), self._with(large)
        if not self._alike(list(movers.values()), list(stayers.values())) or _met(movers, stayers):
            return []
        del self._members[self.name(small)]
        stayers.update(movers)
        self._names.update(dict.fromkeys(movers, self.name(large)))
        return list(movers)

    def _with(self, sighting: Sighting) -> dict[str, Sighting]:
        """The members of its group. One that left and came back rejoins the group that bears its id."""
        members = self._members.setdefault(self._names.setdefault(sighting.id, sighting.id), {})
        members[sighting.id] = sighting
        return members

    def _alike(self, some: list[Sighting], others: list[Sighting]) -> bool:
        """In most pairs, and not only in one: a single false match must not chain two people."""
        a, b = ([member.look for member in group[:: 1 + len(group) // _SAMPLE]] for group in (some, others))
        vectors, qualities = np.array([v.vector for v in b]), np.array([v.quality for v in b], np.float32)
        odds = [self._front_end.odds(vectors @ v.vector, v.quality, qualities, NO_COHORT) for v in a]
        return bool(np.sort(odds, axis=None)[len(a) * len(b) // 3] > 3)


def _met(some: dict[str, Sighting], others: dict[str, Sighting]) -> bool:
    """Whether a member of one group was ever in a frame with a member of the other."""
    pairs = (some, others), (others, some)
    return any(other in b for a, b in pairs for member in a.values() for other in member.together)
