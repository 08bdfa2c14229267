"""One face that the recogniser holds."""

from dataclasses import dataclass, field

from .looks import Look
from .values import Face


@dataclass(slots=True, eq=False)
class Sighting:
    """A visit, a face in a still, or a photo: one variable of the network."""

    id: str
    look: Look
    time: float
    zones: tuple[str, ...] = ()
    dated: bool = True  # whether `time` is when it was seen, and not merely when we were told of it
    together: set[str] = field(default_factory=set)  # earlier sightings that shared a frame with it
    person: str | None = None  # this and the next two are labels
    not_people: frozenset[str] = frozenset()
    is_face: bool = True
    alike: tuple[str, ...] = ()  # sightings surely of the same person, likest first
    answer: Face | None = None
    public: bool = True  # whether a change of answer is news; a photo's is not
