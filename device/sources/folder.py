"""A folder of frames."""

import logging
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from ...engine.errors import FovealError
from ...engine.picture import Pixels
from ..images import list_images, printable, read_image
from .playback import DEFAULT_FPS, Playback, Still
from .settings import SourceSettings

log = logging.getLogger(__name__)

AHEAD = 2


class Folder(Playback):
    """The images of a folder, in natural order. One that cannot be read is reported once and left out."""

    def __init__(self, settings: SourceSettings, path: Path) -> None:
        super().__init__(settings, printable(path))
        self._files = list_images([path])
        self._bad: set[Path] = set()
        self._decoders = ThreadPoolExecutor(AHEAD, "decode")
        self._ahead: dict[Path, Future[Pixels]] = {}

    def close(self) -> None:
        super().close()
        self._decoders.shutdown(wait=False, cancel_futures=True)

    def _stills(self) -> Iterator[Still]:
        fps = self.settings.fps or DEFAULT_FPS
        for index, file in enumerate(self._files):
            if file not in self._bad:
                yield Still(
                    index, index / fps, (index + 1) / fps, partial(self._read, index), printable(file)
                )

    def _read(self, index: int) -> Pixels | None:
        file = self._files[index]
        ready = self._ahead.pop(file, None)
        if not self.settings.realtime:  # every frame is wanted, so other cores can decode the next ones
            for later in set(self._files[index + 1 : index + 1 + AHEAD]) - self._ahead.keys() - self._bad:
                self._ahead[later] = self._decoders.submit(read_image, later)
        try:
            return ready.result() if ready else read_image(file)
        except FovealError as error:
            log.warning("%s", error)
            self._bad.add(file)
            self.bad_files += 1
            return None
