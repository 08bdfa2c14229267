"""Gathers the unnamed sightings of one visitor, so that one label can name them all."""

import numpy as np

from .frontend import FrontEnd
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
        name = self.name(large)
        self._members.pop(self.name(small), None)
        self._members.setdefault(name, {}).update({large.id: large, **movers})
        self._names.update(dict.fromkeys((large.id, *movers), name))
        return list(movers)

    def _with(self, sighting: Sighting) -> dict[str, Sighting]:
        return (
            self._members[self._names[sighting.id]] if sighting.id in self._names else {sighting.id: sighting}
        )

    def _alike(self, some: list[Sighting], others: list[Sighting]) -> bool:
        """On average, and not only through one pair: a single chance likeness must not chain two people."""
        a, b = ([member.look for member in group[:: 1 + len(group) // _SAMPLE]] for group in (some, others))
        likeness = np.mean([look.vector for look in a], axis=0) @ np.mean([look.vector for look in b], axis=0)
        first, second = (np.array([np.mean([look.fidelity for look in g])], np.float32) for g in (a, b))
        return bool(self._front_end.odds(np.array([likeness]), float(first[0]), second)[0] > 2)


def _met(some: dict[str, Sighting], others: dict[str, Sighting]) -> bool:
    """Whether a member of one group was ever in a frame with a member of the other."""
    pairs = (some, others), (others, some)
    return any(other in b for a, b in pairs for member in a.values() for other in member.together)
