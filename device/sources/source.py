"""What every source offers: frames, turned upright, at a rate that the board can bear."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from ...engine.picture import Picture, Pixels, Yuv
from ..system.files import Closing
from .settings import SourceSettings

log = logging.getLogger(__name__)

TICK_SECONDS = 0.2
THERMOMETER = Path("/sys/class/thermal/thermal_zone0/temp")
HOT, COOL = 80, 75  # °C; a Pi starts to throttle itself at 80


class Frame(msgspec.Struct, frozen=True):
    """`index` counts skipped frames too. `time` is in seconds from the start, and never goes back."""

    picture: Picture
    index: int
    time: float
    file: str | None = None


class Source(Closing, ABC):
    """`problem` says what is wrong now, if anything. `bad_files` counts files that were not read whole."""

    live = False

    def __init__(self, settings: SourceSettings, name: str) -> None:
        self.settings, self.name = settings, name
        self.problem: str | None = None
        self.bad_files = 0
        self.hot = False
        self.closed = False
        self._next_reading = 0.0

    def close(self) -> None:
        """Ends the source within a second. The last frame's picture must not be used afterwards."""
        self.closed = True

    def frames(self) -> Iterator[Frame | None]:
        """Each frame, or None every 0.2 s without one. A picture lasts until the next is asked for."""
        paced = self.live or self.settings.realtime
        for frame in self._frames():
            handed = time.monotonic()
            if frame and (self.settings.rotate or self.settings.mirror):
                frame = Frame(_turned(frame.picture, self.settings), frame.index, frame.time, frame.file)
            yield frame
            if frame and paced and self._is_hot():
                now = time.monotonic()
                yield from self._idle(until=now + (now - handed))  # rest for as long as the frame took
            if self.closed:
                return

    @abstractmethod
    def _frames(self) -> Iterator[Frame | None]: ...

    def _idle(self, until: float) -> Iterator[None]:
        while not self.closed and (left := until - time.monotonic()) > 0:
            time.sleep(min(left, TICK_SECONDS))
            if left > TICK_SECONDS:
                yield None

    def _is_hot(self) -> bool:
        if time.monotonic() >= self._next_reading:
            self._next_reading = time.monotonic() + 2
            degrees = temperature() or 0
            hot = degrees >= (COOL if self.hot else HOT)
            if hot and not self.hot:
                log.warning("The processor is at %.0f °C: skipping frames until it cools.", degrees)
            self.hot = hot
        return self.hot


def temperature() -> float | None:
    """The processor's temperature in °C, where the board tells it."""
    try:
        return int(THERMOMETER.read_bytes()) / 1000
    except (OSError, ValueError):
        return None


def _turned(picture: Picture, settings: SourceSettings) -> Picture:
    """A camera's planes stay views of its buffer. Other pictures are copied once, into the usual layout."""
    if isinstance(picture, Yuv):
        step = -1 if settings.mirror else 1
        y, u, v = (np.rot90(p, -settings.rotate // 90)[:, ::step] for p in (picture.y, picture.u, picture.v))
        return replace(picture, y=y, u=u, v=v)

    import cv2

    turned: Pixels = picture
    if settings.rotate:
        turned = np.asarray(cv2.rotate(turned, settings.rotate // 90 - 1), np.uint8)
    return np.asarray(cv2.flip(turned, 1), np.uint8) if settings.mirror else turned
