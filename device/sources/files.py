"""A folder of frames, and a video file."""

import itertools
import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2

from ...engine.errors import FovealError
from ...engine.picture import Pixels
from ..images import list_images, printable, read_image
from .capture import open_ffmpeg, retrieve
from .playback import Playback, Still
from .settings import SourceSettings

log = logging.getLogger(__name__)

DEFAULT_FPS = 30.0


class Folder(Playback):
    """The images of a folder, in natural order. One that cannot be read is reported once and left out."""

    def __init__(self, settings: SourceSettings, path: Path) -> None:
        super().__init__(settings, printable(path))
        self._files = list_images([path])
        self._bad: set[Path] = set()

    def _stills(self) -> Iterator[Still]:
        fps = self.settings.fps or DEFAULT_FPS
        for index, file in enumerate(self._files):
            if file not in self._bad:
                yield Still(index / fps, (index + 1) / fps, partial(self._read, file), printable(file))

    def _read(self, file: Path) -> Pixels | None:
        try:
            return read_image(file)
        except FovealError as error:
            log.warning("%s", error)
            self._bad.add(file)
            self.bad_files += 1
            return None


class Video(Playback):
    """A video file, upright, timed by its own time stamps unless `fps` is set."""

    def __init__(self, settings: SourceSettings, path: Path) -> None:
        super().__init__(settings, printable(path))
        self._path = path
        self._capture = self._open()

    def close(self) -> None:
        super().close()
        self._capture.release()

    def _open(self) -> cv2.VideoCapture:
        try:
            # By descriptor, since OpenCV crashes on a name that is not UTF-8 and FFmpeg reads "a:b" as a URL.
            with self._path.open("rb") as file:
                capture = open_ffmpeg(f"/dev/fd/{file.fileno()}")
        except OSError as error:
            raise FovealError(f"{self.name}: {error.strerror}") from None
        if not capture.isOpened() or not capture.grab():
            raise FovealError(f"{self.name}: not a video that can be read, or one cut off before its index")
        return capture

    def _stills(self) -> Iterator[Still]:
        if not self._capture.isOpened():
            self._capture = self._open()
        capture = self._capture
        own_fps = capture.get(cv2.CAP_PROP_FPS)
        period = 1 / (self.settings.fps or (own_fps if 0 < own_fps <= 1000 else DEFAULT_FPS))
        stamp, start = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 0.0
        for count in itertools.count(1):
            yield Still(start, start + period, partial(retrieve, capture))
            if not capture.grab():
                break
            before, stamp = stamp, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if self.settings.fps:
                start = count * period
            else:  # stamps restart where recordings were joined, and raw streams have none
                start += stamp - before if stamp > before else period
        capture.release()
