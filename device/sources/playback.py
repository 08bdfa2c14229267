"""Frames that exist in advance: as fast as they are taken or, with `realtime`, by the clock."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...engine.errors import FovealError
from ...engine.picture import Pixels
from .source import TICK_SECONDS, Frame, Source

DEFAULT_FPS = 30.0


class Still(NamedTuple):
    """A frame not yet decoded, so that skipping it costs little. `load` gives None if it is unreadable."""

    number: int
    start: float
    end: float
    load: Callable[[], Pixels | None]
    file: str | None = None


class Playback(Source):
    """A source made of one pass of stills, which `loop` repeats."""

    @abstractmethod
    def _stills(self) -> Iterator[Still]: ...

    def _frames(self) -> Iterator[Frame | None]:
        paced = self.live or self.settings.realtime
        began: float | None = None  # the clock starts with the first frame
        heard = time.monotonic()
        for still in self._repeated():
            # A decoder slower than the clock would never catch up, so it still shows a frame now and then.
            overdue = time.monotonic() - heard > TICK_SECONDS
            if paced and began is not None:
                if time.monotonic() - began > still.end and not overdue:
                    continue
                yield from self._idle(until=began + still.start)
            if self.closed:
                return
            picture = still.load()
            if picture is not None and began is None:
                began = time.monotonic() - still.start
            if picture is not None or overdue:
                yield None if picture is None else Frame(picture, still.number, still.start, still.file)
                heard = time.monotonic()

    def _repeated(self) -> Iterator[Still]:
        count, offset = 0, 0.0
        while True:
            still = None
            for still in self._stills():
                yield Still(
                    count + still.number, offset + still.start, offset + still.end, still.load, still.file
                )
            if not self.settings.loop:
                return
            if still is None:
                raise FovealError(f"{self.name}: it holds no frame that can be read")
            count, offset = count + still.number + 1, offset + still.end
