"""The engine's answers for one frame, turned into a record and back."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct, field

from ..engine.shapes.values import Ellipse, Polygon, Shape, Shapes
from .labels.roster import Roster
from .protocol.records import (
    EllipseRecord,
    FaceRecord,
    PolygonRecord,
    Record,
    ShapeKeys,
    ShapeRecord,
    is_polygon,
)

if TYPE_CHECKING:
    from ..engine.faces.values import Face
    from ..engine.logic import Verdict
    from ..engine.picture import Box


class Observation(Struct):
    """The engine's answers for one frame."""

    shapes: Shapes = field(default_factory=Shapes)
    verdict: "Verdict | None" = None
    faces: "list[Face]" = []

    def concepts_of(self, shape: Shape) -> list[str]:
        return list(self.verdict.by_shape.get(shape.id, ())) if self.verdict else []

    def named_boxes(self) -> "list[tuple[Box, list[str]]]":
        """The shapes that the theory recognises, as evidence for the faces beside them."""
        shapes: list[Shape] = [*self.shapes.polygons, *self.shapes.ellipses]
        return [(_box_of(shape), concepts) for shape in shapes if (concepts := self.concepts_of(shape))]

    def leave_out_features(self) -> bool:
        """Drops the shapes that lie within a face, such as its eyes, and tells whether there were any."""
        found, heads = self.shapes, [_head(face.box) for face in self.faces]
        if not heads:
            return False
        before = len(found.polygons) + len(found.ellipses)
        self.shapes = replace(
            found,
            polygons=[shape for shape in found.polygons if not _lies_in(shape, heads)],
            ellipses=[shape for shape in found.ellipses if not _lies_in(shape, heads)],
        )
        return len(self.shapes.polygons) + len(self.shapes.ellipses) < before


def _head(face: "Box") -> "Box":
    x, y, width, height = face
    return x - width // 5, y - height // 3, width * 7 // 5, height * 3 // 2


def _lies_in(shape: Shape, boxes: "list[Box]") -> bool:
    x, y, width, height = _box_of(shape)
    return any(
        bx <= x and by <= y and x + width <= bx + bw and y + height <= by + bh for bx, by, bw, bh in boxes
    )


def _box_of(shape: Shape) -> "Box":
    if isinstance(shape, Ellipse):
        (x, y), reach = shape.centre, shape.axes[0]
        return round(x - reach), round(y - reach), round(2 * reach), round(2 * reach)
    xs, ys = shape.vertices.T.tolist()
    return round(min(xs)), round(min(ys)), round(max(xs) - min(xs)), round(max(ys) - min(ys))


def record_of(seen: Observation, roster: Roster, frame: int, file: str | None = None) -> Record:
    record: Record = {
        "frame": frame,
        "concepts": list(seen.verdict.concepts) if seen.verdict else [],
        "polygons": [_polygon(shape, seen) for shape in seen.shapes.polygons],
        "ellipses": [_ellipse(shape, seen) for shape in seen.shapes.ellipses],
        "faces": [face_record(face, roster) for face in seen.faces],
    }
    if seen.shapes.cut_short:
        record["cut_short"] = True
    return record if file is None else {"frame": frame, "file": file, **record}


def _figure(shape: Shape, seen: Observation) -> ShapeKeys:
    return {
        "id": shape.id,
        "colour": shape.colour,
        "concepts": seen.concepts_of(shape),
        "support": round(float(shape.support), 2),
        "cut": bool(shape.cut),
        "stroke": bool(shape.stroke),
        "zones": list(shape.zones),
    }


def _polygon(shape: Polygon, seen: Observation) -> PolygonRecord:
    record: PolygonRecord = {
        "id": shape.id,
        "vertices": shape.vertices.round(2).tolist(),
        **_figure(shape, seen),
    }
    if shape.inferred_corners or shape.inferred_sides:
        record["inferred"] = {"corners": list(shape.inferred_corners), "sides": list(shape.inferred_sides)}
    return record


def _ellipse(shape: Ellipse, seen: Observation) -> EllipseRecord:
    centre, axes = ([round(float(value), 2) for value in pair] for pair in (shape.centre, shape.axes))
    angle = round(float(shape.angle), 1)
    return {"id": shape.id, "centre": centre, "axes": axes, "angle": angle, **_figure(shape, seen)}


def face_record(face: "Face", roster: Roster) -> FaceRecord:
    person = roster.person(face.person)
    return {
        "id": face.id,
        "box": [int(value) for value in face.box],
        "name": person.name if person else None,
        "confidence": round(float(face.confidence), 3),
        "person": person.id if person else None,
        "group": face.group,
        "zones": list(face.zones),
    }


def engine_shapes(records: Iterable[ShapeRecord]) -> Shapes:
    """For a theory or the learner."""
    shapes = Shapes()
    for record in records:
        shape: Shape
        if is_polygon(record):
            shape = Polygon(np.array(record["vertices"], float))
        else:
            (x, y), (long, short) = record["centre"], record["axes"]
            shape = Ellipse((x, y), (long, short), record["angle"])
        shape.id, shape.colour, shape.support = record["id"], record["colour"], record["support"]
        shape.cut, shape.stroke, shape.zones = record["cut"], record["stroke"], tuple(record["zones"])
        shapes.add(shape)
    return shapes
