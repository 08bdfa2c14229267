"""The record of one picture, checked, and the shapes that it describes."""

from typing import TYPE_CHECKING, Annotated

import msgspec

from ...device.labels.operations import Id
from ...device.labels.requests import Text
from ...device.protocol.messages import decode
from ...engine.errors import FovealError
from ...engine.settings import Coordinate, Size
from ..fleet.events import Confidence
from ..part import NotFoundError

if TYPE_CHECKING:
    from ...engine.shapes.values import Shapes

Point = tuple[Coordinate, Coordinate]
Texts = tuple[Text, ...]


class _Figure(msgspec.Struct, frozen=True, kw_only=True):
    id: Id
    colour: Id
    concepts: Texts = ()
    support: float = 1
    cut: bool = False
    stroke: bool = False
    zones: Texts = ()


class _Polygon(_Figure, frozen=True, kw_only=True):
    vertices: Annotated[tuple[Point, ...], msgspec.Meta(min_length=3, max_length=256)]
    inferred: dict[Id, tuple[Annotated[int, msgspec.Meta(ge=0, lt=256)], ...]] = {}


class _Ellipse(_Figure, frozen=True, kw_only=True):
    centre: Point
    axes: tuple[Size, Size]
    angle: Coordinate


class _Face(msgspec.Struct, frozen=True):
    id: Id
    box: tuple[Coordinate, Coordinate, Size, Size]
    confidence: Confidence
    person: Id | None = None


class Scene(msgspec.Struct, frozen=True):
    """A record without its names."""

    concepts: Texts = ()
    polygons: tuple[_Polygon, ...] = ()
    ellipses: tuple[_Ellipse, ...] = ()
    faces: tuple[_Face, ...] = ()

    def check_example(self, shape: str) -> None:
        """Raises unless the learner can use that shape."""
        found = next((figure for figure in (*self.polygons, *self.ellipses) if figure.id == shape), None)
        if found is None:
            raise NotFoundError(f"The picture has no shape {shape[:80]!r}.")
        if found.cut:
            raise FovealError(f"The shape {shape} is cut by the frame, so it cannot be an example.")

    def shapes(self) -> "Shapes":
        import numpy as np

        from ...engine.shapes.values import Ellipse, Polygon, Shapes

        shared = ("id", "colour", "support", "cut", "stroke", "zones")
        return Shapes(
            [
                Polygon(np.array(p.vertices), **{key: getattr(p, key) for key in shared})
                for p in self.polygons
            ],
            [
                Ellipse(e.centre, e.axes, e.angle, **{key: getattr(e, key) for key in shared})
                for e in self.ellipses
            ],
        )


def scene_of(record: bytes) -> Scene:
    return decode(record, Scene, limit=2**22)
