"""The messages that put a bundle on a camera.

A camera keeps an `UpdateReport` on the broker. Whenever that differs from what the hub wants, the hub sends a
signed `Order`. The camera then asks for its files a piece at a time. Every message may be lost or repeated.

An order names its bundle by hash, and the bundle names its files by hash, so one signature covers them all.
It also quotes the camera's `challenge`, which is new after each order and each connection. So an order can
be used once, by one camera, and soon, with no clock or counter that a restored back-up could set back.
"""

import struct
from typing import Annotated, Literal, TypeAlias

import msgspec

from ...engine.errors import FovealError
from ..ids import Id
from .messages import Count

REPORT = "update/report"  # from the camera, retained
ORDER = "update/order"  # to the camera
ASK = "update/ask"  # from the camera
PIECE = "update/piece"  # to the camera

PIECE_BYTES = 65_536
MAX_FILE_BYTES = 64 * 2**20
MAX_REPORT_BYTES = 8192
MAX_HANDOVERS = 100
MAX_TRIAL_SECONDS = 86_400
MAX_REASON = 500

Hex32: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]  # a hash or a public key
Signature: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{128}\Z")]
FileName: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9][A-Za-z0-9_.-]{0,99}\Z")]
Reason: TypeAlias = Annotated[str, msgspec.Meta(max_length=MAX_REASON)]
State: TypeAlias = Literal["fetching", "trying", "done", "failed"]

_PIECE_HEAD = struct.Struct(">32sQ")


class Parcel(msgspec.Struct, frozen=True):
    """A file that the hub can send."""

    name: FileName
    size: Annotated[int, msgspec.Meta(ge=1, le=MAX_FILE_BYTES)]
    sha256: Hex32


class Job(msgspec.Struct, frozen=True):
    """Use `bundle`, or with None the camera's own configuration. `trial` is in seconds."""

    id: Id
    bundle: Parcel | None = None
    trial: Annotated[float, msgspec.Meta(ge=0, le=MAX_TRIAL_SECONDS)] = 0


class Order(msgspec.Struct, frozen=True):
    """With no `job`, it only tells the camera the hub's key."""

    camera: str
    challenge: Id
    job: Job | None = None


class Handover(msgspec.Struct, frozen=True):
    """A new key, signed by the one before it."""

    key: Hex32
    signature: Signature


class Signed(msgspec.Struct, frozen=True):
    """`order` is an `Order` as JSON. `handovers` lead from the camera's pinned key to `key`."""

    order: str
    key: Hex32
    signature: Signature
    handovers: Annotated[tuple[Handover, ...], msgspec.Meta(max_length=MAX_HANDOVERS)] = ()


class UpdateReport(msgspec.Struct, frozen=True):
    """`state` and `error` are of `job`. `refused` says why the last order was, and changes nothing else."""

    challenge: Id
    key: Hex32 | None = None
    job: Id | None = None
    state: State = "done"
    error: Reason | None = None
    refused: Reason | None = None


class Ask(msgspec.Struct, frozen=True):
    sha256: Hex32
    offset: Count


def piece(ask: Ask, data: bytes) -> bytes:
    """The answer to `ask`: the file's hash, the offset as eight bytes, and the data."""
    return _PIECE_HEAD.pack(bytes.fromhex(ask.sha256), ask.offset) + data


def decode_piece(payload: bytes) -> tuple[Ask, bytes]:
    if not 0 < len(payload) - _PIECE_HEAD.size <= PIECE_BYTES:
        raise FovealError(f"A piece holds 1 to {PIECE_BYTES} bytes, after its hash and offset.")
    sha256, offset = _PIECE_HEAD.unpack_from(payload)
    return Ask(sha256.hex(), offset), payload[_PIECE_HEAD.size :]
