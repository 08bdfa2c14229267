"""A USB camera, by number or by a device such as /dev/video0."""

import os
import sys
from pathlib import Path

import cv2

from ...engine.errors import FovealError
from .opencv import open_capture, retrieve
from .reader import Shot
from .settings import SourceSettings


class Webcam:
    def __init__(self, settings: SourceSettings) -> None:
        address = int(settings.address) if settings.address.isdecimal() else settings.address
        self._capture = open_capture(address, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
        if not self._capture.isOpened():
            raise FovealError(_why_not(Path(f"/dev/video{address}" if isinstance(address, int) else address)))
        if settings.size:
            width, height = settings.size
            if width * height > 640 * 480:  # USB 2 carries larger frames at full rate only when compressed
                self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)

    def grab(self) -> None:
        if not self._capture.grab():
            raise FovealError("it gives no picture; a ribbon-cable camera is the source `picamera`")

    def take(self) -> Shot | None:
        pixels = retrieve(self._capture)
        return None if pixels is None else Shot(pixels)

    def close(self) -> None:
        self._capture.release()


def _why_not(device: Path) -> str:
    if not device.exists():
        return "no such camera is connected"
    if not os.access(device, os.R_OK | os.W_OK):
        return f"no permission to use {device}; add this user to the group `video`"
    return "it is in use, or is not a USB camera; a ribbon-cable camera is the source `picamera`"
