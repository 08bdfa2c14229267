"""A video file."""

import itertools
import logging
import os
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import cv2

from ...engine.errors import FovealError
from ..images import printable
from .opencv import open_capture, retrieve, stamp_of
from .playback import DEFAULT_FPS, Playback, Still
from .settings import SourceSettings

log = logging.getLogger(__name__)

MAX_DAMAGED = 300  # frames in a row; OpenCV reports a damaged frame and the end of the file alike


class Video(Playback):
    """Upright, and timed by its own time stamps unless `fps` is set."""

    def __init__(self, settings: SourceSettings, path: Path) -> None:
        super().__init__(settings, printable(path))
        self._path = path
        self._open()

    def close(self) -> None:
        super().close()
        self._capture.release()

    def _open(self) -> None:
        try:
            # By descriptor: OpenCV crashes on a name that is not UTF-8, and FFmpeg takes "a:b" for a URL.
            with self._path.open("rb") as file:
                self._cut = file.seekable() and _is_cut(file)
                self._capture = open_capture(f"/dev/fd/{file.fileno()}", cv2.CAP_FFMPEG)
        except OSError as error:
            raise FovealError(f"{self.name}: {error.strerror}") from None
        except FovealError as error:
            raise FovealError(f"{self.name}: {error}") from None
        if not self._grab():
            cause = (
                "the video is cut short, and none of it can be read"
                if self._cut
                else "not a video or an image"
            )
            raise FovealError(f"{self.name}: {cause}")

    def _grab(self) -> bool:
        for failures in range(MAX_DAMAGED):
            if self._capture.grab():
                if failures and not self._cut:
                    self._complain("part of the video is damaged, and was left out")
                return True
        return False

    def _complain(self, cause: str) -> None:
        if not self.bad_files:
            log.warning("%s: %s", self.name, cause)
        self.bad_files = 1

    def _stills(self) -> Iterator[Still]:
        if not self._capture.isOpened():
            self._open()
        own_fps = self._capture.get(cv2.CAP_PROP_FPS)
        period = 1 / (self.settings.fps or (own_fps if 0 < own_fps <= 1000 else DEFAULT_FPS))
        stamp, start = stamp_of(self._capture), 0.0
        for index in itertools.count():
            yield Still(index, start, start + period, partial(retrieve, self._capture))
            if not self._grab():
                break
            before, stamp = stamp, stamp_of(self._capture)
            # Stamps restart where recordings were joined, and a bare stream has none.
            start += stamp - before if stamp > before and not self.settings.fps else period
        self._capture.release()
        if self._cut:
            self._complain(f"the video is cut short after {start + period:.1f} s")


def _is_cut(file: BinaryIO) -> bool:
    """Whether an MP4, AVI or Matroska file is shorter than it says. Frame counts are too often estimates."""
    size = os.fstat(file.fileno()).st_size
    head = os.pread(file.fileno(), 128, 0)
    if head.startswith(b"RIFF"):
        return size < 8 + int.from_bytes(head[4:8], "little") < 2**32 - 1
    if head.startswith(b"\x1a\x45\xdf\xa3") and (segment := head.find(b"\x18\x53\x80\x67\x01")) > 0:
        length = int.from_bytes(head[segment + 5 : segment + 12])
        return size < segment + 12 + length and length != 2**56 - 1  # all ones means "unknown"
    end = 0
    while head[4:8] == b"ftyp" and end + 16 <= size:
        length, kind, long_length = struct.unpack(">I4sQ", os.pread(file.fileno(), 16, end))
        length = long_length if length == 1 else length
        if length < 8 or not kind.isalnum():  # it runs to the end, or is a maker's own trailer
            return False
        end += length
    return end > size
