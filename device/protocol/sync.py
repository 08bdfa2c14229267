"""The topics and payloads by which a camera and the hub keep in step.

A camera sends one `Report` at a time and the hub gives one `Answer`, once all that it took is on disk. Each
says how far its sender has read the other's label log. Anything may be lost or repeated, so these messages
travel at QoS 0, and no crop or name ever rests in the broker.
"""

from typing import Annotated, TypeAlias

import msgspec

from ...engine.errors import FovealError
from ..ids import HUB, Id, Text
from ..labels.operations import Operation
from .messages import MAX_MESSAGE_BYTES, PROTOCOL_VERSION, Count, T, decode
from .topics import STATUS, topic

SYNC = "sync"
SNAPSHOT = "snapshot"
HUB_STATUS = topic(HUB, STATUS)
TO_ALL = topic(HUB, "all")

MAX_OPERATIONS = 500  # these four are for one message
MAX_CROPS = 128
MAX_EVENTS = 1000
MAX_REASONS = 5
MAX_CROP_BYTES = 49_152
MAX_MEMO_BYTES = 16_384
JPEG_START = b"\xff\xd8\xff"


def to_camera(camera: str) -> str:
    return topic(HUB, f"to/{camera}")


Seconds: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1e12)]
Wanted: TypeAlias = Annotated[tuple[Id, ...], msgspec.Meta(max_length=MAX_CROPS)]
# An event may gain keys, but not nest without limit.
_Plain: TypeAlias = str | Annotated[int, msgspec.Meta(ge=-(2**53), le=2**53)] | float | bool | None
_Once: TypeAlias = _Plain | list[_Plain] | dict[str, _Plain]
_Twice: TypeAlias = _Plain | list[_Once] | dict[str, _Once]
EventBody: TypeAlias = dict[str, _Plain | list[_Twice] | dict[str, _Twice]]


class Payload(msgspec.Struct, frozen=True, omit_defaults=True):
    """Unknown keys are ignored, so that a later release can add some without a new version."""


class Position(Payload, frozen=True, array_like=True):
    """A place in one replica's log. It holds only while that replica has `mark` at `number`."""

    number: Count
    mark: Annotated[str, msgspec.Meta(max_length=64)]


START = Position(0, "")


class Page(Payload, frozen=True):
    """All that the sender's log holds from just past `after` to `upto`."""

    after: Position
    upto: Position
    operations: Annotated[tuple[Operation, ...], msgspec.Meta(max_length=MAX_OPERATIONS)] = ()
    more: bool = False


class Crop(Payload, frozen=True):
    """`memo` spares a replica with the same front end from describing the face again."""

    face: Id
    jpeg: Annotated[bytes, msgspec.Meta(max_length=MAX_CROP_BYTES)]
    front_end: Id | None = None
    memo: Annotated[bytes, msgspec.Meta(max_length=MAX_MEMO_BYTES)] = b""

    def __post_init__(self) -> None:
        if not self.jpeg.startswith(JPEG_START):
            raise ValueError("A crop must be a JPEG image")


Crops: TypeAlias = Annotated[tuple[Crop, ...], msgspec.Meta(max_length=MAX_CROPS)]


class SentReason(Payload, frozen=True, array_like=True):
    """One reason for a sighting's name. It speaks of people by their ids."""

    rule: Text
    weight: float
    atoms: Annotated[tuple[Text, ...], msgspec.Meta(max_length=8)]
    blob: Id | None
    person: Text | None


SentReasons: TypeAlias = Annotated[tuple[SentReason, ...], msgspec.Meta(max_length=MAX_REASONS)]


class SentSighting(Payload, frozen=True):
    """`age` is how long ago it was seen, which needs no agreement on the time."""

    crop: Crop
    age: Seconds
    person: Id | None = None
    why: SentReasons = ()


class Sightings(Payload, frozen=True):
    """The camera's sightings from just past its number `after` to `upto`."""

    after: Count
    upto: Count
    items: Annotated[tuple[SentSighting, ...], msgspec.Meta(max_length=MAX_CROPS)]


class Events(Payload, frozen=True):
    """Each with its `seq`, which rises within one `run` of the camera. `now` is the camera's time."""

    run: Id
    now: float
    items: Annotated[tuple[tuple[Count, EventBody], ...], msgspec.Meta(min_length=1, max_length=MAX_EVENTS)]


class Report(Payload, frozen=True):
    """From a camera. With `greeting`, it also asks which crops the hub lacks."""

    protocol: Count
    id: Id
    have: Position
    greeting: bool = False
    labels: Page | None = None
    crops: Crops = ()
    wanted: Wanted = ()
    sightings: Sightings | None = None
    events: Events | None = None


class SnapshotReply(Payload, frozen=True):
    """A camera's answer to `SnapshotRequest`: a JPEG and the record of that frame, or why there is none."""

    protocol: Count
    id: Id
    jpeg: bytes = b""
    size: tuple[Count, Count] = (0, 0)
    record: msgspec.Raw = msgspec.Raw()
    error: Text | None = None


class FromHub(Payload, frozen=True, tag_field="type"):
    protocol: Count


class Answer(FromHub, frozen=True, tag="answer"):
    """`taken` is false, and the report's content is left, until the camera has every tombstone."""

    id: Id
    taken: bool
    have: Position
    sightings: Count
    labels: Page | None = None
    crops: Crops = ()
    wanted: Wanted = ()


class Refusal(FromHub, frozen=True, tag="refusal"):
    id: Id | None
    error: str


class News(FromHub, frozen=True, tag="news"):
    """To all cameras at once, and not acknowledged: one that misses it finds out by its next report."""

    labels: Page
    crops: Crops = ()


class SnapshotRequest(FromHub, frozen=True, tag="snapshot"):
    id: Id


ToCamera: TypeAlias = Answer | Refusal | News | SnapshotRequest


class _Envelope(msgspec.Struct):
    protocol: Count = PROTOCOL_VERSION
    id: Id | None = None


def _envelope(payload: bytes) -> _Envelope:
    try:
        return decode(payload, _Envelope)
    except FovealError:
        return _Envelope()


def _check_version(protocol: int) -> None:
    if protocol != PROTOCOL_VERSION:
        raise FovealError(
            f"The message is in protocol version {protocol}, and its receiver speaks {PROTOCOL_VERSION}. "
            "Upgrade the older of the two."
        )


def decode_versioned(payload: bytes, kind: type[T], limit: int = MAX_MESSAGE_BYTES) -> T:
    """Like `decode`. A message of another version is refused as that, whatever else is wrong with it."""
    try:
        message = decode(payload, kind, limit)
    except FovealError:
        _check_version(_envelope(payload).protocol)
        raise
    _check_version(message.protocol)  # type: ignore[attr-defined]
    return message


def refusal_of(payload: bytes, error: FovealError) -> Refusal:
    """The reply to a camera's message that failed, with its `id` if that much can be read."""
    return Refusal(PROTOCOL_VERSION, _envelope(payload).id, str(error))
