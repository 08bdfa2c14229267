"""Where things are in a picture's record, for drawing over it."""

from typing import NamedTuple

from ...device.protocol.records import (
    Point,
    ShapeRecord,
    best_name,
    checked_event,
    is_polygon,
    outline_of,
    shapes_of,
)
from ...device.wording import shape_words
from ..part import Row

MARGIN = 1.5  # how much more than a shape its thumbnail shows


class Overlay(NamedTuple):
    """A polygon or an ellipse, with its bounds."""

    id: str
    points: str
    corners: list[Point]
    name: str
    words: str
    cut: bool
    left: float
    top: float
    right: float
    bottom: float

    @property
    def size(self) -> float:
        return max(self.right - self.left, self.bottom - self.top)

    @property
    def centre(self) -> tuple[float, float]:
        return round((self.left + self.right) / 2, 1), round((self.top + self.bottom) / 2, 1)


def overlays_of(picture: Row) -> list[Overlay]:
    """The largest first, so that a shape inside another can be clicked."""
    return sorted(map(_overlay, shapes_of(picture["record"])), key=lambda overlay: -overlay.size)


def overlay_in(picture: Row, shape: str | None) -> Overlay | None:
    return next((_overlay(it) for it in shapes_of(picture["record"]) if it["id"] == shape), None)


def view_of(picture: Row, overlay: Overlay | None = None) -> str:
    """An SVG viewBox: the whole picture, or a square round one overlay. Pixels' centres are whole numbers."""
    if overlay is None:
        return f"-0.5 -0.5 {picture['width']} {picture['height']}"
    side = max(min(overlay.size * MARGIN, picture["width"], picture["height"]), overlay.size, 1)
    left, top = (
        max(min(middle - side / 2, picture[limit] - side), 0) - 0.5
        for middle, limit in zip(overlay.centre, ("width", "height"), strict=True)
    )
    return f"{left:.1f} {top:.1f} {side:.1f} {side:.1f}"


def overlay_of(row: Row) -> Overlay | None:
    """The shape that an event is about, if it is about one."""
    event = checked_event(row)
    return _overlay(event) if event and event["type"] != "face" and event["type"] != "concept" else None


def _overlay(shape: ShapeRecord) -> Overlay:
    outline, name = outline_of(shape), best_name(shape).replace("_", " ")
    xs, ys = zip(*outline, strict=True)
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in outline)
    corners, bounds = outline if is_polygon(shape) else [], (min(xs), min(ys), max(xs), max(ys))
    return Overlay(shape["id"], points, corners, name, shape_words(shape), shape["cut"], *bounds)
