"""Records and events: what was seen, as the JSON that users read.

They are plain dicts. mypy checks their writers and readers, and msgspec checks those that come from outside.
"""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired, TypeAlias, TypedDict, get_args

import msgspec

from ...engine.settings import Coordinate, Size
from ..ids import Id, Text

if TYPE_CHECKING:
    from typing_extensions import TypeIs

# The built-in theory's concepts that say what a shape is, from the general to the specific, and the others.
NOUNS = ["triangle", "quadrilateral", "pentagon", "hexagon", "octagon"]
NOUNS += ["right_triangle", "rectangle", "square", "circle"]
ADJECTIVES = ["regular"]
ELLIPSE_POINTS = 72
# What another maker's camera may leave out of a shape.
SHAPE_DEFAULTS = {"concepts": [], "support": 1, "cut": False, "stroke": False, "zones": []}

Phase: TypeAlias = Literal["new", "update", "end"]
Confidence: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]
Point: TypeAlias = Annotated[list[Coordinate], msgspec.Meta(min_length=2, max_length=2)]


class ShapeKeys(TypedDict):
    id: Id
    colour: Id
    concepts: list[Text]
    support: float
    cut: bool
    stroke: bool
    zones: list[Text]
    inferred: NotRequired[dict[Id, list[int]]]  # the numbers of hidden "corners" and "sides"


class PolygonRecord(ShapeKeys):
    vertices: Annotated[list[Point], msgspec.Meta(min_length=3, max_length=256)]


class EllipseRecord(ShapeKeys):
    centre: Point
    axes: Annotated[list[Size], msgspec.Meta(min_length=2, max_length=2)]
    angle: Coordinate


class FaceRecord(TypedDict):
    id: Id
    box: Annotated[list[Coordinate], msgspec.Meta(min_length=4, max_length=4)]
    name: Text | None
    confidence: Confidence
    person: Id | None
    group: Text
    zones: list[Text]
    why: NotRequired[list[str]]


class Record(TypedDict):
    frame: int
    file: NotRequired[str]
    concepts: list[Text]
    polygons: list[PolygonRecord]
    ellipses: list[EllipseRecord]
    faces: list[FaceRecord]
    cut_short: NotRequired[bool]
    why: NotRequired[list[str]]


class Stamps(TypedDict, total=False):
    frame: int  # with `time`, set as the event is announced
    time: float
    seq: int  # with `late`, set as it is sent
    late: bool


UNSTAMPED: Stamps = {}


class _Event(Stamps):
    phase: Phase


class FaceEvent(_Event, FaceRecord):
    type: Literal["face"]
    present: bool


class PolygonEvent(_Event, PolygonRecord):
    type: Literal["polygon"]


class EllipseEvent(_Event, EllipseRecord):
    type: Literal["ellipse"]


class ConceptEvent(_Event):
    type: Literal["concept"]
    id: str
    concept: str


ShapeRecord: TypeAlias = PolygonRecord | EllipseRecord
ShapeEvent: TypeAlias = PolygonEvent | EllipseEvent
Event: TypeAlias = FaceEvent | ShapeEvent | ConceptEvent
EVENT_TYPES: dict[str, Any] = {get_args(kind.__annotations__["type"])[0]: kind for kind in get_args(Event)}


def checked_event(stored: dict[str, Any]) -> Event | None:
    """None if it is not a whole event of a known type: the hub keeps those of other makers' cameras too."""
    try:
        event: Event = msgspec.convert(SHAPE_DEFAULTS | stored, EVENT_TYPES[stored["type"]])
    except (KeyError, msgspec.ValidationError):
        return None
    return event


def person_of(event: Event) -> str | None:
    return event["person"] if event["type"] == "face" else None


def is_polygon(shape: ShapeRecord) -> "TypeIs[PolygonRecord]":
    return "vertices" in shape


def shapes_of(record: Record) -> list[ShapeRecord]:
    return [*record["polygons"], *record["ellipses"]]


def scene_concepts(record: Record) -> list[str]:
    """Those that hold for the picture and for no one shape."""
    of_shapes = {concept for shape in shapes_of(record) for concept in shape["concepts"]}
    return [concept for concept in record["concepts"] if concept not in of_shapes]


def outline_of(shape: ShapeRecord) -> list[Point]:
    """Points to join, in order."""
    if is_polygon(shape):
        return shape["vertices"]
    (x, y), (long, short), tilt = shape["centre"], shape["axes"], math.radians(shape["angle"])
    turns = (math.tau * step / ELLIPSE_POINTS for step in range(ELLIPSE_POINTS))
    upright = ((long * math.cos(turn), short * math.sin(turn)) for turn in turns)
    cos, sin = math.cos(tilt), math.sin(tilt)
    return [[x + u * cos - v * sin, y + u * sin + v * cos] for u, v in upright]


def best_name(shape: ShapeRecord) -> str:
    """The most specific, and a taught one before a built-in one.

    A theory lists each concept after those that it builds on, so the last of the taught ones says most.
    """
    names = [noun for noun in NOUNS if noun in shape["concepts"]]
    names += [concept for concept in shape["concepts"] if concept not in NOUNS + ADJECTIVES]
    if names:
        return names[-1]
    return f"{len(shape['vertices'])}-sided shape" if is_polygon(shape) else "ellipse"
