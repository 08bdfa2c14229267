"""The bundle: all that an update changes, as one JSON file. It holds no personal data."""

from typing import Annotated, Any

import msgspec

from ...engine.errors import FovealError
from ..config import Config, override
from ..protocol.messages import Count, decode
from ..protocol.updates import Parcel

FORMAT = 1
FILE_NAME = "bundle.json"
MAX_BUNDLE_BYTES = 16 * 2**20
TABLES = ("shapes", "faces", "areas")
MAX_EXAMPLES = 1000
MAX_SHAPES = 500  # in one example

Coordinate = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Length = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Point = tuple[Coordinate, Coordinate]


class Strict(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A camera refuses what it does not understand, where ignoring it would leave half an update."""


class Sample(Strict, frozen=True, kw_only=True, tag_field="shape"):
    """A shape's geometry, with no pixels. `concepts` is what the theory must call it."""

    colour: str = "black"
    cut: bool = False
    stroke: bool = False
    zones: tuple[str, ...] = ()
    concepts: tuple[str, ...] = ()


class PolygonSample(Sample, frozen=True, tag="polygon"):
    vertices: Annotated[tuple[Point, ...], msgspec.Meta(min_length=3, max_length=1024)]


class EllipseSample(Sample, frozen=True, tag="ellipse"):
    centre: Point
    axes: tuple[Length, Length]
    angle: Coordinate


class SelfTest(Strict, frozen=True):
    """A scene, and all the concepts that must hold in it."""

    shapes: Annotated[tuple[PolygonSample | EllipseSample, ...], msgspec.Meta(max_length=MAX_SHAPES)]
    concepts: tuple[str, ...] = ()


class Bundle(Strict, frozen=True):
    """What is None or empty is left as each camera's configuration has it.

    `rules` is the Markov rules' text, which gives their prior weights. `settings` holds tables of the
    configuration, and `files` lists face models.
    """

    format: Count
    number: Count
    theory: str | None = None
    rules: str | None = None
    settings: dict[str, Any] = {}
    examples: Annotated[tuple[SelfTest, ...], msgspec.Meta(max_length=MAX_EXAMPLES)] = ()
    files: Annotated[tuple[Parcel, ...], msgspec.Meta(max_length=8)] = ()

    def __post_init__(self) -> None:
        check_settings(self.settings)


def check_settings(settings: dict[str, Any]) -> None:
    """A bundle says how to see. Where frames come from, and where events go, is not for the hub to change."""
    if others := [key for key, table in settings.items() if key not in TABLES or not isinstance(table, dict)]:
        raise FovealError(f"A bundle cannot set {others[0][:80]!r}, only the tables {', '.join(TABLES)}.")
    override(Config(), settings)


class _Versioned(msgspec.Struct):
    format: Count


def decode_bundle(data: bytes) -> Bundle:
    try:
        if (version := decode(data, _Versioned, MAX_BUNDLE_BYTES).format) != FORMAT:
            raise FovealError(
                f"It is in format {version}, and this Foveal reads format {FORMAT}. Upgrade it."
            )
        return decode(data, Bundle, MAX_BUNDLE_BYTES)
    except FovealError as error:
        raise FovealError(f"The bundle cannot be read. {error}") from None


def parcel_of(data: bytes, name: str = FILE_NAME) -> Parcel:
    import hashlib  # a camera with no bundle starts without it

    return Parcel(name, len(data), hashlib.sha256(data).hexdigest())
