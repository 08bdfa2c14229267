"""Opaque ids, short texts, and the rule for camera ids."""

import os
import re
from typing import Annotated, TypeAlias

import msgspec

from ..engine.errors import FovealError

# "Unknown" is the recogniser's own word for nobody.
Id: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A(?!Unknown\Z)[A-Za-z0-9_-]{1,64}\Z")]
Text: TypeAlias = Annotated[str, msgspec.Meta(max_length=1024)]
HUB = "hub"  # stands where a camera's id would in the hub's own topics


def new_id() -> str:
    """64 random bits: unique across a fleet with no clock and no shared counter."""
    return os.urandom(8).hex()


def digest(*parts: bytes | str) -> str:
    """An id that is the same wherever the same parts are digested."""
    import hashlib  # it loads OpenSSL, which a camera for shapes never needs

    whole = hashlib.blake2b(digest_size=12)
    for part in parts:
        data = part.encode() if isinstance(part, str) else part
        whole.update(len(data).to_bytes(8) + data)
    return whole.hexdigest()


def check_camera_id(camera: str) -> str:
    """Returns the id if it is safe as a topic level, a user name and a file name."""
    if camera == HUB:
        raise FovealError(f'The camera id "{HUB}" is kept for the hub; choose another.')
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", camera):
        raise FovealError(
            f"The camera id {camera[:80]!r} is not allowed: use up to 64 letters, digits, dots, "
            "dashes or underscores, starting with a letter or digit."
        )
    return camera
