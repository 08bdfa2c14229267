"""The payloads of a camera's own topics."""

from codecs import BOM_UTF8
from typing import Annotated, TypeVar

import msgspec

from ...engine.errors import FovealError
from ..ids import Text
from ..labels.requests import Request
from .validation import in_plain_words

PROTOCOL_VERSION = 1
MAX_LABEL_BYTES = 16_384
MAX_MESSAGE_BYTES = 262_144  # of any message
RETAINED_LABEL = "It is the broker's retained copy of an old label, which may be corrected by now."

T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class Reply(msgspec.Struct, frozen=True, omit_defaults=True):
    """The answer to a label message. `label` is the id by which that label can be undone."""

    request: str | int | None
    ok: bool
    label: str | None = None
    error: str | None = None


class Health(msgspec.Struct, frozen=True):
    """A camera's report on itself. `instance` is new at each start, and `connection` counts from there."""

    protocol: Count
    version: Text
    instance: Text
    connection: Count
    fps: float = 0
    front_end: Text | None = None
    bundle: Count | None = None
    backlog: Count = 0
    dropped: Count = 0
    temperature: float | None = None
    problems: Annotated[tuple[Text, ...], msgspec.Meta(max_length=16)] = ()


class _Keyed(msgspec.Struct):
    request: Text | int | None = None


def decode(payload: bytes, kind: type[T], limit: int = MAX_MESSAGE_BYTES) -> T:
    """Reads a JSON payload as `kind`, or raises with the reason."""
    if len(payload) > limit:
        raise FovealError(f"The message is over the limit of {limit} bytes.")
    try:
        return msgspec.json.decode(payload.removeprefix(BOM_UTF8), type=kind)
    except msgspec.ValidationError as error:
        raise FovealError(f"The message is not valid: {in_plain_words(error, kind, 'key')}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FovealError(f"The message is not JSON in UTF-8: {str(error)[:200]}.") from None


def decode_label(payload: bytes) -> Request:
    return decode(payload, Request, MAX_LABEL_BYTES)


def refusal(payload: bytes, error: FovealError) -> Reply:
    """The reply to a label message that failed, with its `request` key if that much can be read."""
    try:
        request = decode(payload, _Keyed).request
    except FovealError:
        request = None
    return Reply(request, ok=False, error=str(error))
