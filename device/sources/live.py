"""A live source: a thread keeps the newest frame, and reopens the device for ever when it fails.

Any call to a device may hang, so only the reader's thread makes them. The frame loop watches the reader, and
replaces one that has been silent for too long. A reader closes its own device, once its frames are back.
"""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Condition, Event, Thread
from typing import Protocol

from ...engine.errors import FovealError
from ...engine.picture import Picture, Yuv
from .settings import SourceSettings, public_name
from .source import TICK_SECONDS, Frame, Source

log = logging.getLogger(__name__)

STALL_SECONDS = 5.0
HUNG_SECONDS = 20.0
FROZEN_SECONDS = 10.0
RETRY_SECONDS = (0.5, 15.0)  # the first wait, and the longest
CLOSE_SECONDS = 0.7
MAX_READERS = 4


class HopelessError(FovealError):
    """A failure that no retry can mend."""


@dataclass(frozen=True, slots=True)
class Shot:
    """A picture, and how to give its buffer back."""

    picture: Picture
    release: Callable[[], None] = lambda: None


class Device(Protocol):
    """An open camera or stream. Failures are FovealErrors."""

    def grab(self) -> None:
        """Waits for the next frame."""

    def take(self) -> Shot | None:
        """The frame last grabbed, or None if it is damaged. A frame that is not wanted is never taken."""

    def close(self) -> None: ...


class Live(Source):
    """Gives the newest frame of the device that `connect` opens."""

    live = True

    def __init__(self, settings: SourceSettings, connect: Callable[[SourceSettings], Device]) -> None:
        name = settings.address
        super().__init__(settings, f"camera {name}" if name.isdecimal() else public_name(name))
        self._connect = connect
        self._began = time.monotonic()
        self._readers: list[_Reader] = []
        self._replace_reader()

    def close(self) -> None:
        super().close()
        self._readers[-1].stop()
        self._readers[-1].give_back()
        self._readers[-1].join(CLOSE_SECONDS)

    def _replace_reader(self) -> None:
        count = self._readers[-1].count if self._readers else 0
        self._readers = [reader for reader in self._readers if reader.is_alive()]
        if len(self._readers) < MAX_READERS:
            for reader in self._readers:
                reader.stop()
            self._readers.append(_Reader(self.settings, self._connect, count))
            self._readers[-1].start()

    def _frames(self) -> Iterator[Frame | None]:
        seen = False
        while not self.closed:
            reader = self._readers[-1]
            newest = reader.borrow()
            seen = seen or newest is not None
            problem = reader.problem
            if reader.is_hung():
                problem = "it has stopped answering"
                self._replace_reader()
                self._readers[-1].problem = problem
            if problem and not seen and (reader.hopeless or not self.settings.wait):
                raise FovealError(f"{self.name}: {problem}")
            self._report(problem)
            if newest is None:
                yield None
            else:
                yield Frame(newest.shot.picture, newest.index, newest.time - self._began)
                reader.give_back()

    def _report(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            log.warning("%s: %s. Trying again until it is back.", self.name, problem)
        elif self.problem and not problem:
            log.info("%s is back.", self.name)
        self.problem = problem


@dataclass(frozen=True, slots=True)
class _Newest:
    shot: Shot
    index: int
    time: float


class _Reader(Thread):
    """Opens the device, drains it, and opens it again."""

    def __init__(
        self, settings: SourceSettings, connect: Callable[[SourceSettings], Device], count: int
    ) -> None:
        super().__init__(name="capture", daemon=True)
        self.count = count
        self.problem: str | None = None
        self.hopeless = False
        self._settings, self._connect = settings, connect
        self._changed, self._stopping = Condition(), Event()
        self._newest: _Newest | None = None
        self._lent: Shot | None = None
        self._returned: list[Shot] = []
        self._deadline = time.monotonic() + HUNG_SECONDS
        self._freeze = _Freeze()

    def borrow(self) -> _Newest | None:
        """The newest frame that has not been lent yet, waiting one tick for it."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest, TICK_SECONDS)
            newest, self._newest = self._newest, None
            self._lent = newest.shot if newest else None
            return newest

    def give_back(self) -> None:
        with self._changed:
            if self._lent:
                self._returned.append(self._lent)
            self._lent = None
            self._changed.notify_all()

    def is_hung(self) -> bool:
        return time.monotonic() > self._deadline

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        first, longest = RETRY_SECONDS
        pause = first
        while not self._stopping.is_set():
            opened, count = time.monotonic(), self.count
            self._attempt()
            if self.count > count and time.monotonic() - opened > pause:
                pause = first
            self._deadline = time.monotonic() + pause + HUNG_SECONDS
            self._stopping.wait(pause)
            pause = min(2 * pause, longest)

    def _attempt(self) -> None:
        device = None
        try:
            device = self._connect(self._settings)
            self._drain(device)
        except Exception as error:  # noqa: BLE001 - a driver may raise anything, and the thread must go on
            self.hopeless = isinstance(error, HopelessError)
            text = " ".join(str(error).split()) or type(error).__name__
            self.problem = text.replace(self._settings.address, public_name(self._settings.address))
        if device:
            try:
                self._shut(device)
            except Exception:  # likewise
                log.debug("The device did not close cleanly.", exc_info=True)

    def _drain(self, device: Device) -> None:
        period = 1 / self._settings.fps if self._settings.fps else 0
        due = 0.0
        while not self._stopping.is_set():
            device.grab()
            now = time.monotonic()
            self.count += 1
            # A little early will do, or jitter would halve the rate of a camera that runs at just this rate.
            if now >= due - period / 4 and (shot := device.take()):
                due = max(due, now - period / 2) + period
                frozen = self._freeze.check(shot.picture, now)
                self._swap(_Newest(shot, self.count - 1, now))
                self.problem = "the picture is frozen" if self._freeze.frozen else None
                self._deadline = now + period + HUNG_SECONDS
                if frozen:
                    return

    def _swap(self, newest: _Newest | None) -> None:
        with self._changed:
            spent = self._returned + ([self._newest.shot] if self._newest else [])
            self._newest, self._returned = newest, []
            self._changed.notify_all()
        for shot in spent:
            shot.release()

    def _shut(self, device: Device) -> None:
        try:
            with self._changed:
                # The last frame may still be wanted, and a lent one may be a view of the device's memory.
                if not self._stopping.is_set():
                    self._changed.wait_for(lambda: not self._newest, TICK_SECONDS)
            self._swap(None)
            with self._changed:
                self._changed.wait_for(lambda: not self._lent)
            self._swap(None)
        finally:
            device.close()


class _Freeze:
    """Notices a picture that stays the same to the last bit, as no sensor's does."""

    def __init__(self) -> None:
        self.frozen = False
        self._sample, self._since, self._patience = b"", 0.0, FROZEN_SECONDS

    def check(self, picture: Picture, now: float) -> bool:
        """Whether it is time to reopen. If reopening does not thaw it, that is tried less and less often."""
        plane = picture.y if isinstance(picture, Yuv) else picture
        sample = plane[:: max(1, len(plane) // 64)].tobytes()
        if sample != self._sample:
            self.frozen, self._sample, self._since, self._patience = False, sample, now, FROZEN_SECONDS
        if now - self._since < self._patience:
            return False
        self.frozen, self._since, self._patience = True, now, min(2 * self._patience, 30 * FROZEN_SECONDS)
        return True
