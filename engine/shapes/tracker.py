"""Follows shapes from frame to frame."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..picture import Picture
from ..settings import Areas, ShapeSettings
from .still import find_shapes
from .values import Polygon, Shape, Shapes

HIDDEN_SECONDS = 1.0


@dataclass(slots=True)
class Track:
    shape: Shape
    seen: float


def _gap(a: Shape, b: Shape) -> float:
    """The distance between two shapes' centres, in units of the first one's radius."""
    here, there = (s.vertices.mean(0) if isinstance(s, Polygon) else np.array(s.centre) for s in (a, b))
    radius = np.ptp(a.vertices, axis=0).max() / 2 if isinstance(a, Polygon) else a.axes[0]
    return float(np.hypot(*(here - there)) / radius) if type(a) is type(b) else np.inf


class ShapeTracker:
    """Gives each shape an id, which it keeps while it moves or is briefly hidden."""

    def __init__(self, settings: ShapeSettings, areas: Areas, new_id: Callable[[], str]) -> None:
        self._settings, self._areas, self._new_id = settings, areas, new_id
        self._tracks: dict[str, Track] = {}

    @property
    def present(self) -> set[str]:
        """The ids that are confirmed and not yet ended."""
        return set(self._tracks)

    def update(self, picture: Picture, time: float) -> Shapes:
        """The shapes in view. `time` is in steady seconds."""
        shapes = find_shapes(picture, self._settings, self._areas)
        free = {key: track for key, track in self._tracks.items() if time - track.seen <= HIDDEN_SECONDS}
        self._tracks = dict(free)
        for shape in (*shapes.polygons, *shapes.ellipses):
            gap, key = min(((_gap(shape, track.shape), key) for key, track in free.items()), default=(9, ""))
            shape.id = key if gap < 1 else self._new_id()
            free.pop(shape.id, None)
            self._tracks[shape.id] = Track(shape, time)
        return shapes
