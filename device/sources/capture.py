"""USB cameras and network streams, through OpenCV."""

import os
import socket
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np

from ...engine.errors import FovealError
from ...engine.picture import Pixels
from ..silence import silence_opencv
from . import live
from .live import Shot
from .settings import SourceSettings

PORTS = {"rtsp": 554, "rtsps": 322, "rtmp": 1935, "http": 80, "https": 443}


def open_ffmpeg(address: str, *options: int) -> cv2.VideoCapture:
    """Opens a file or a stream, to be read upright."""
    silence_opencv()
    capture = cv2.VideoCapture(address, cv2.CAP_FFMPEG, list(options))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # its default differs between releases
    return capture


def retrieve(capture: cv2.VideoCapture) -> Pixels | None:
    """The frame last grabbed, as BGR."""
    found, pixels = capture.retrieve()
    return np.asarray(pixels, np.uint8) if found else None


class _Capture:
    _capture: cv2.VideoCapture

    def grab(self) -> None:
        if not self._capture.grab():
            raise FovealError("the picture stopped coming")

    def take(self) -> Shot | None:
        pixels = retrieve(self._capture)
        return None if pixels is None else Shot(pixels)

    def close(self) -> None:
        self._capture.release()


class Webcam(_Capture):
    """A camera by number, or by a device such as /dev/video0."""

    def __init__(self, settings: SourceSettings) -> None:
        silence_opencv()
        address = settings.address
        number = address.isdecimal()
        self._capture = cv2.VideoCapture(int(address)) if number else cv2.VideoCapture(address, cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise FovealError(_why_no_webcam(Path(f"/dev/video{int(address)}" if number else address)))
        if settings.size:
            width, height = settings.size
            if width * height > 640 * 480:  # USB 2 carries larger frames at full rate only when compressed
                self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)


def _why_no_webcam(device: Path) -> str:
    if not device.exists():
        return f"no camera is connected at {device}"
    if not os.access(device, os.R_OK | os.W_OK):
        return f"no permission to use {device}; add this user to the group `video`"
    return f"{device} is in use or is not a USB camera; a ribbon-cable camera is the source `picamera`"


class Stream(_Capture):
    """An RTSP or HTTP stream."""

    def __init__(self, settings: SourceSettings) -> None:
        url, host, port = _parse(settings.address)
        patience = int(live.STALL_SECONDS * 1000)
        self._capture = open_ffmpeg(
            url,
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 2 * patience),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, patience),
            *(cv2.CAP_PROP_N_THREADS, 1),  # each further decoding thread holds back one frame
        )
        if not self._capture.isOpened():
            raise FovealError(_why_no_stream(host, port))


def _parse(address: str) -> tuple[str, str, int]:
    try:
        parts = urlsplit(address)
        if parts.scheme not in PORTS:
            raise live.HopelessError(f"a stream's address starts with one of {', '.join(PORTS)}")
        if parts.hostname:
            return address, parts.hostname, parts.port or PORTS[parts.scheme]
    except ValueError:
        pass  # its text may quote the password
    raise live.HopelessError("the address has no valid host and port")


def _why_no_stream(host: str, port: int) -> str:
    """OpenCV gives no reason, so see how far a plain connection gets."""
    try:
        socket.create_connection((host, port), timeout=1).close()
    except (socket.gaierror, UnicodeError):
        return "the host name is not known"
    except OSError as error:
        return f"cannot connect ({error.strerror or 'no answer'})"
    return "the server gives no video; check the path, user name and password"
