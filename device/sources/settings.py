"""What users can set about a source. Light to import: it needs neither numpy nor OpenCV."""

import re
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
    """An address that is safe to show. Of a URL, only the host and port: a secret may be anywhere else."""
    scheme, separator, rest = address.partition("://")
    login, _, place = (rest if separator else address).rpartition("@")
    if not separator:
        return re.sub(r"\?.*=.*", "", place if ":" in login else address)  # it may be a mistyped URL
    if "?" in login:
        return f"{scheme}://…"  # that @ may be within a secret in the query
    host = re.match(r"(\[[\w:.%]*\]|[\w.-]*)(:\d+(?=[/?#]|$))?", place)
    return f"{scheme}://{host[0] if host else ''}"
