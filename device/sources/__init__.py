"""Sources of frames: cameras, streams, videos, folders and the demo. Each kind loads only when it is used."""

import os
import re
from errno import ENOENT
from pathlib import Path
from typing import TYPE_CHECKING

from ...engine.errors import FovealError
from .settings import SourceSettings, public_name

if TYPE_CHECKING:
    from .reader import Connect
    from .source import Source

KINDS = "picamera, demo, a camera number or device, an RTSP or HTTP URL, a video file or a folder of frames"


def open_source(settings: SourceSettings) -> "Source":
    """The source at `settings.address`, to be used in a `with` block."""
    address = settings.address
    if not address or "\0" in address:
        raise FovealError(f"no source is given; it may be {KINDS}")
    if re.fullmatch(r"demo(:\w*)?", address):
        from .demo import Demo

        return Demo(settings)
    if connect := _device_at(address):
        from .live import Live

        return Live(settings, connect)
    return _open_files(settings)


def _device_at(address: str) -> "Connect | None":
    if re.fullmatch(r"picamera(:\d{1,2})?", address):
        from .picamera import PiCamera

        return PiCamera
    if "://" in address:
        from .stream import Stream

        return Stream
    if re.fullmatch(r"\d{1,2}|/dev/(?!shm/|fd/|stdin$)[ -~]+", address):
        from .webcam import Webcam

        return Webcam
    return None


def _open_files(settings: SourceSettings) -> "Source":
    from ..images import SUFFIXES, printable
    from .folder import Folder
    from .video import Video

    path = Path(os.path.expanduser(settings.address))  # noqa: PTH111 - Path's own fails on "~clip.mp4"
    try:
        path.stat()
    except OSError as error:
        cause = f"no such file or folder; a source is {KINDS}" if error.errno == ENOENT else error.strerror
        raise FovealError(f"{printable(public_name(settings.address))}: {cause}") from None
    stills = path.is_dir() or path.suffix.lower() in SUFFIXES - {".gif"}
    return Folder(settings, path) if stills else Video(settings, path)
