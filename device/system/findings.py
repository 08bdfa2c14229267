"""What `foveal doctor` finds."""

import msgspec


class Finding(msgspec.Struct, frozen=True):
    """`mend` says how to put it right, and is None if all is well. A `minor` fault is only a warning."""

    check: str
    words: str
    mend: str | None = None
    minor: bool = False
    final: bool = False  # waiting will not mend it
