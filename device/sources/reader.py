"""The thread that opens a live device, keeps its newest frame, and reopens it for ever when it fails."""

import logging
import time
from collections.abc import Callable
from threading import Condition, Event, Thread
from typing import NamedTuple, Protocol, TypeAlias

from msgspec import Struct

from ...engine.errors import FovealError
from ...engine.picture import Picture, Yuv
from .settings import SourceSettings, public_name
from .source import TICK_SECONDS

log = logging.getLogger(__name__)

STALL_SECONDS = 5.0  # a device gives up on a frame after this long
HUNG_SECONDS = 20.0  # the device itself is given up after this long
FROZEN_SECONDS = 10.0
RETRY_SECONDS = (0.5, 10.0)  # the first wait, and the longest


class HopelessError(FovealError):
    """A failure that no retry can mend."""


class Shot(Struct, frozen=True):
    """A picture, and how to give its buffer back."""

    picture: Picture
    release: Callable[[], None] = lambda: None


class Device(Protocol):
    """An open camera or stream."""

    def grab(self) -> None:
        """Waits for the next frame, or raises a FovealError."""

    def take(self) -> Shot | None:
        """The frame last grabbed, or None if it is damaged. A frame that is not wanted is never taken."""

    def close(self) -> None: ...


Connect: TypeAlias = Callable[[SourceSettings], Device]


class Newest(NamedTuple):
    shot: Shot
    number: int
    time: float


class Reader(Thread):
    """Makes every call to the device, since any of them may hang."""

    def __init__(self, settings: SourceSettings, connect: Connect, count: int, problem: str | None) -> None:
        super().__init__(name="capture", daemon=True)
        self.count, self.problem = count, problem
        self.hopeless = False
        self._settings, self._connect = settings, connect
        self._changed, self._stopping = Condition(), Event()
        self._newest: Newest | None = None
        self._lent: Shot | None = None
        self._returned: list[Shot] = []
        self._lent_at = self._last_loan = 0.0
        self._deadline = time.monotonic() + HUNG_SECONDS
        self._freeze = _Freeze()

    def borrow(self) -> Newest | None:
        """The newest frame that has not been lent yet, waiting one tick for it."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest, TICK_SECONDS)
            newest, self._newest = self._newest, None
            self._lent, self._lent_at = newest.shot if newest else None, time.monotonic()
            self._changed.notify_all()
            return newest

    def give_back(self) -> None:
        with self._changed:
            if self._lent:
                self._returned.append(self._lent)
                self._lent, self._last_loan = None, time.monotonic() - self._lent_at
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
            except Exception as error:  # noqa: BLE001 - likewise
                log.debug("The device did not close cleanly: %s", type(error).__name__)

    def _drain(self, device: Device) -> None:
        period = 1 / self._settings.fps if self._settings.fps else 0
        due = now = good = time.monotonic()
        while not self._stopping.is_set():
            device.grab()
            before, now = now, time.monotonic()
            self.count += 1
            self._deadline = now + HUNG_SECONDS
            gap = now - before
            # Converting a frame costs much, so pass over those that will be stale before they are asked for.
            unwanted = self._lent and not self._newest and now + 2 * gap < self._lent_at + self._last_loan
            # A little early will do, or jitter would halve the rate of a camera that runs at just this rate.
            if unwanted or now < due - min(gap, period) / 2:
                good = now
            elif shot := device.take():
                good, due = now, max(due, now - period / 2) + period
                reopen = self._freeze.check(shot.picture, now)
                self.problem = "the picture is frozen" if self._freeze.frozen else None
                self._swap(Newest(shot, self.count - 1, now))
                if reopen:
                    return
            elif now - good > STALL_SECONDS:
                raise FovealError("its frames are damaged")

    def _swap(self, newest: Newest | None) -> None:
        with self._changed:
            spent = self._returned + ([self._newest.shot] if self._newest else [])
            self._newest, self._returned = newest, []
            self._changed.notify_all()
        for shot in spent:
            shot.release()

    def _shut(self, device: Device) -> None:
        try:
            with self._changed:  # the last frame may still be wanted
                self._changed.wait_for(lambda: not self._newest or self._stopping.is_set(), TICK_SECONDS)
            self._swap(None)
            with self._changed:  # a lent one may be a view of the device's memory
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
