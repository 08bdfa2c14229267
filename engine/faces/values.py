"""What the recogniser takes and gives. Light to import: it needs neither numpy nor OpenCV."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from msgspec import Struct

from ..errors import FovealError

if TYPE_CHECKING:
    from ..picture import Box

Phase: TypeAlias = Literal["new", "update", "end"]


@dataclass(frozen=True, slots=True)
class Face:
    """The present answer for one sighting.

    `confidence` is the belief in `person`, or for an unnamed face the belief that it is nobody known.
    `group` is shared by the unnamed sightings of one visitor. `suggestion` is the likeliest person
    for an unnamed face, when there is one worth asking about.
    """

    id: str
    box: Box
    person: str | None
    confidence: float
    group: str
    suggestion: str | None = None
    zones: tuple[str, ...] = ()


class Change(Struct, frozen=True):
    """A sighting began, changed its name, group or zones, or ended."""

    phase: Phase
    face: Face


class Keepsake(Struct, frozen=True):
    """What is worth storing of a face.

    `crop` is a small JPEG with the face at a fixed place, which any front end can describe again.
    `memo` is a versioned cache of what one front end made of the sighting.
    """

    crop: bytes
    memo: bytes


@dataclass(frozen=True, slots=True)
class Example:
    """All that people have said of one face. It needs a crop or a memo unless the face is already held.

    `age` is how many seconds ago it was seen. Without it, the face's clothes count for nothing.
    """

    id: str
    crop: bytes | None = None
    memo: bytes | None = None
    person: str | None = None
    not_people: frozenset[str] = frozenset()
    is_face: bool = True
    age: float | None = None


class NoFaceError(FovealError):
    """A photo to enrol shows no face."""


class SeveralFacesError(FovealError):
    """A photo to enrol shows more than one face."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self.boxes = list(boxes)
        choices = " or ".join("--box=" + ",".join(map(str, box)) for box in boxes)
        super().__init__(f"{len(boxes)} faces found; choose one with {choices}")


class PoorFaceError(FovealError):
    """A face to enrol is too small, blurred, dark or bright to be told from others."""
