"""Where things are in a picture's record, for drawing over it."""

import math
from typing import NamedTuple

from ...device.wording import shape_words
from ..part import Row

ELLIPSE_POINTS = 48
MARGIN = 1.5  # how much more than a shape its thumbnail shows


class Figure(NamedTuple):
    """A polygon or an ellipse, with its bounds."""

    id: str
    points: str
    corners: list[tuple[float, float]]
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


def figures_of(picture: Row) -> list[Figure]:
    """The largest first, so that a shape inside another can be clicked."""
    record = picture["record"]
    return sorted(map(_figure, record["polygons"] + record["ellipses"]), key=lambda figure: -figure.size)


def figure_in(picture: Row, shape: str | None) -> Figure | None:
    record = picture["record"]
    return next((_figure(it) for it in record["polygons"] + record["ellipses"] if it["id"] == shape), None)


def view_of(picture: Row, figure: Figure | None = None) -> str:
    """An SVG viewBox: the whole picture, or a square round one figure. Pixels' centres are whole numbers."""
    if figure is None:
        return f"-0.5 -0.5 {picture['width']} {picture['height']}"
    side = max(min(figure.size * MARGIN, picture["width"], picture["height"]), figure.size, 1)
    left, top = (
        max(min(middle - side / 2, picture[limit] - side), 0) - 0.5
        for middle, limit in zip(figure.centre, ("width", "height"), strict=True)
    )
    return f"{left:.1f} {top:.1f} {side:.1f} {side:.1f}"


def name_of(shape: Row) -> str:
    """A theory defines a concept after those that it builds on, so the last says most."""
    nouns = [concept for concept in shape["concepts"] if concept != "regular"]
    return str(nouns[-1]).replace("_", " ") if nouns else ""


def figure_of(event: Row) -> Figure | None:
    """The shape that an event is about. The hub keeps whatever keys a camera sent, sound or not."""
    try:
        return _figure(event)
    except (LookupError, TypeError, ValueError):
        return None


def _figure(shape: Row) -> Figure:
    corners = shape.get("vertices", [])
    outline = corners or _round(shape)
    xs, ys = zip(*outline, strict=True)
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in outline)
    bounds = min(xs), min(ys), max(xs), max(ys)
    return Figure(shape["id"], points, corners, name_of(shape), shape_words(shape), shape["cut"], *bounds)


def _round(ellipse: Row) -> list[tuple[float, float]]:
    (x, y), (long, short), turn = ellipse["centre"], ellipse["axes"], math.radians(ellipse["angle"])
    angles = (2 * math.pi * step / ELLIPSE_POINTS for step in range(ELLIPSE_POINTS))
    upright = ((long * math.cos(angle), short * math.sin(angle)) for angle in angles)
    cos, sin = math.cos(turn), math.sin(turn)
    return [(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in upright]
