"""What users can set about a source. Light to import: it needs neither numpy nor OpenCV."""

from typing import Annotated, Literal

import msgspec

from ...engine.settings import Settings

Side = Annotated[int, msgspec.Meta(ge=64, le=8192)]


class SourceSettings(Settings, frozen=True):
    """Where frames come from.

    `fps` times a folder or a video, and is the most that a live source gives. `size` is asked of a camera
    or the demo. `rotate` is clockwise, and `mirror` follows it. With `wait`, as for a service, a camera or
    stream that is missing at the start is reported and retried instead of refused.
    """

    address: str = ""
    fps: Annotated[float, msgspec.Meta(ge=0.001, le=1000)] | None = None
    realtime: bool = False
    loop: bool = False
    rotate: Literal[0, 90, 180, 270] = 0
    mirror: bool = False
    size: tuple[Side, Side] | None = None
    wait: bool = False

    def __repr__(self) -> str:
        return super().__repr__().replace(repr(self.address), repr(public_name(self.address)))


def public_name(address: str) -> str:
    """An address that is safe to show. A URL loses its user, password and query, which may hold another."""
    scheme, separator, rest = address.partition("://")
    if not separator:
        return address.rpartition("@")[2] if ":" in address.rpartition("@")[0] else address
    place = rest.rpartition("@")[2]
    for mark in "?&;=":
        place = place.partition(mark)[0]
    return f"{scheme}://{place}"
