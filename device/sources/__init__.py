"""Sources of frames: cameras, streams, videos, folders and the demo. Each kind loads only when it is used."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from ...engine.errors import FovealError
from .settings import SourceSettings, public_name

if TYPE_CHECKING:
    from .source import Source

KINDS = "picamera, demo, a camera number or device, an RTSP or HTTP URL, a video file or a folder of frames"


def open_source(settings: SourceSettings) -> "Source":
    """The source at `settings.address`, to be used in a `with` block."""
    address = settings.address
    if not address:
        raise FovealError(f"no source is given; it may be {KINDS}")
    if re.fullmatch(r"demo(:\w*)?", address):
        from .demo import Demo

        return Demo(settings)
    if re.fullmatch(r"picamera(:\d{1,2})?", address):
        from .live import Live
        from .picamera import PiCamera

        return Live(settings, PiCamera)
    if "://" in address or re.fullmatch(r"\d{1,3}|/dev/.+", address):
        from .capture import Stream, Webcam
        from .live import Live

        return Live(settings, Stream if "://" in address else Webcam)
    return _open_files(settings)


def _open_files(settings: SourceSettings) -> "Source":
    from ..images import SUFFIXES, printable
    from .files import Folder, Video

    path = Path(settings.address).expanduser()
    try:
        path.stat()
    except FileNotFoundError:
        name = printable(public_name(settings.address))
        raise FovealError(f"{name}: no such file or folder; a source is {KINDS}") from None
    except OSError as error:
        raise FovealError(f"{printable(public_name(settings.address))}: {error.strerror}") from None
    return (
        Folder(settings, path) if path.is_dir() or path.suffix.lower() in SUFFIXES else Video(settings, path)
    )
