"""An RTSP or HTTP stream."""

import math
import os
import socket
import time
from urllib.parse import quote, urlsplit

import cv2

from ...engine.errors import FovealError
from . import reader
from .opencv import open_capture, retrieve, stamp_of
from .reader import HopelessError, Shot
from .settings import SourceSettings

PORTS = {"rtsp": 554, "rtsps": 322, "rtmp": 1935, "http": 80, "https": 443}
LAG_SECONDS = 2.0
# OpenCV 4.11 would try UDP first, where a lost packet smears the picture; and FFmpeg would begin by timing
# some twenty frames, which is seconds of a slow stream.
FFMPEG_OPTIONS = "rtsp_flags;prefer_tcp|fpsprobesize;0"


class Stream:
    def __init__(self, settings: SourceSettings) -> None:
        url, host, port = _parse(settings.address)
        os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", FFMPEG_OPTIONS)
        patience = int(reader.STALL_SECONDS * 1000)
        self._capture = capture = open_capture(
            url,
            cv2.CAP_FFMPEG,
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 2 * patience),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, patience),
            *(cv2.CAP_PROP_N_THREADS, 2),  # each decoding thread after the first holds back one frame
        )
        if not capture.isOpened():
            raise FovealError(_why_not(host, port))
        self._is_recording = url.startswith("http") and capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1
        # JPEG frames stand alone, so they are fetched undecoded and only the wanted ones cost anything.
        is_jpeg = capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"MJPG")
        self._undecoded = is_jpeg and capture.set(cv2.CAP_PROP_FORMAT, -1)
        self._stamp, self._zero, self._on_time = -math.inf, math.inf, 0.0

    def grab(self) -> None:
        asked = time.monotonic()
        # After its time-out OpenCV may still hand over frames that the decoder held back, one a time-out.
        if not self._capture.grab() or time.monotonic() - asked >= reader.STALL_SECONDS:
            raise FovealError("the picture stopped coming")
        if self._is_recording or not self._undecoded:
            self._keep_time(stamp_of(self._capture), time.monotonic())

    def _keep_time(self, stamp: float, now: float) -> None:
        """Plays a recording at its own pace, and gives up a backlog that decoding does not clear."""
        step, self._stamp = stamp - self._stamp, stamp
        if not 0 < step < reader.STALL_SECONDS:  # the first frame, or a break in the stamps
            self._zero = now - stamp
        elif self._is_recording:
            time.sleep(max(self._zero + stamp - now, 0))
            return
        else:
            # The stream's zero is the earliest that its frames imply, less the drift between the two clocks.
            self._zero = min(self._zero + step / 1000, now - stamp)
        if now - stamp - self._zero < LAG_SECONDS:
            self._on_time = now
        elif now - self._on_time > LAG_SECONDS:
            raise FovealError("it has fallen behind; if this recurs, use the camera's smaller stream")

    def take(self) -> Shot | None:
        pixels = retrieve(self._capture)
        if pixels is not None and self._undecoded:
            from ..images.decoding import decode

            try:
                pixels = decode(pixels.tobytes(), quiet=True)
            except FovealError:
                return None
        return None if pixels is None else Shot(pixels)

    def close(self) -> None:
        self._capture.release()


def _parse(address: str) -> tuple[str, str, int]:
    """The URL with its password escaped as FFmpeg needs it, its host and its port."""
    scheme, _, rest = address.strip().partition("://")
    login, at, place = rest.rpartition("@")
    if scheme.lower() not in PORTS:
        raise HopelessError(f"a stream's address starts with one of {', '.join(PORTS)}")
    if "/" in login or "?" in login:
        raise HopelessError("write / and ? in a password as %2F and %3F, and @ after the host as %40")
    try:
        url = f"{scheme.lower()}://{quote(login, safe='%:')}{at}{place}"
        parts = urlsplit(url)
        if parts.hostname:
            url.encode()  # OpenCV crashes on text that is not valid Unicode
            return url, parts.hostname, parts.port or PORTS[parts.scheme]
    except ValueError:
        pass  # its text may quote the password
    raise HopelessError("the address is not a URL with a valid host and port")


def _why_not(host: str, port: int) -> str:
    """OpenCV gives no reason, so see how far a plain connection gets."""
    try:
        socket.create_connection((host, port), timeout=1).close()
    except (socket.gaierror, UnicodeError):
        return "the host name is not known"
    except OSError as error:
        return f"cannot connect ({error.strerror or 'no answer'})"
    return "the server gives no video; check the path, user name and password"
