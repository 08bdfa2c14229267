"""A camera or stream as a source: it lends its reader's newest frame, and replaces a reader that hangs."""

import atexit
import logging
import time
from collections.abc import Iterator
from contextlib import suppress

from ...engine.errors import FovealError
from .reader import Connect, Reader
from .settings import SourceSettings, public_name
from .source import Frame, Source

log = logging.getLogger(__name__)

CLOSE_SECONDS = 0.7
MAX_READERS = 4  # a hung thread cannot be killed, so only a few are ever left behind


class Live(Source):
    live = True

    def __init__(self, settings: SourceSettings, connect: Connect) -> None:
        name = settings.address
        super().__init__(settings, f"camera {name}" if name.isdecimal() else public_name(name))
        self._connect = connect
        self._began = time.monotonic()
        self._readers = [Reader(settings, connect, 0, None)]
        self._readers[0].start()

    def close(self) -> None:
        super().close()
        for reader in self._readers:
            reader.stop()
            reader.give_back()
        self._readers[-1].join(CLOSE_SECONDS)
        if any(reader.is_alive() for reader in self._readers):
            atexit.unregister(_let_readers_sleep)
            atexit.register(_let_readers_sleep)

    def _frames(self) -> Iterator[Frame | None]:
        seen = False
        while not self.closed:
            reader = self._readers[-1]
            newest = reader.borrow()
            seen = seen or newest is not None
            hung = newest is None and reader.is_hung()
            problem = "it has stopped answering" if hung else reader.problem
            if problem and not seen and (reader.hopeless or not self.settings.wait):
                raise FovealError(f"{self.name}: {problem}")
            self._report(problem)
            if hung:
                self._replace(reader)
            yield Frame(newest.shot.picture, newest.number, newest.time - self._began) if newest else None
            reader.give_back()

    def _replace(self, hung: Reader) -> None:
        self._readers = [reader for reader in self._readers if reader.is_alive() or reader is hung]
        if len(self._readers) < MAX_READERS:
            hung.stop()
            self._readers.append(Reader(self.settings, self._connect, hung.count, self.problem))
            self._readers[-1].start()

    def _report(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            log.warning("%s: %s. Trying again until it works.", self.name, problem)
        elif self.problem and not problem:
            log.info("%s works again.", self.name)
        self.problem = problem


def _let_readers_sleep() -> None:
    """Keeps a reader left in a call from aborting the process, should the call return during the exit.

    Python then ends the thread, C++ takes that for a fatal error, and its `std::terminate` runs. Have that
    only put the thread to sleep, as Python 3.14 itself does.
    """
    import ctypes

    with suppress(OSError):
        ctypes.CDLL("libstdc++.so.6")["_ZSt13set_terminatePFvvE"](ctypes.CDLL(None).pause)
