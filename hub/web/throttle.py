"""A limit on guessing the password."""

import threading
import time
from collections.abc import Callable

EACH = (5, 300)  # wrong guesses from one address, in so many seconds
ALL = (100, 3600)  # and from all together, since addresses are cheap


class Throttle:
    """A guess counts before it is checked, so many at once gain nothing. A sign-in link is never held up."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._guesses: list[tuple[float, str]] = []

    def attempt(self, address: str) -> float:
        """Counts a guess and returns 0, or returns the seconds to wait."""
        with self._lock:
            now = self._clock()
            self._guesses = [guess for guess in self._guesses if guess[0] > now - ALL[1]]
            theirs = [guess for guess in self._guesses if guess[1] == address]
            for guesses, (most, seconds) in ((self._guesses, ALL), (theirs, EACH)):
                if len(guesses) >= most and (wait := guesses[-most][0] + seconds - now) > 0:
                    return wait
            self._guesses.append((now, address))
            return 0

    def forgive(self, address: str) -> None:
        """Takes back the address's last guess, which was right."""
        with self._lock:
            if theirs := [guess for guess in self._guesses if guess[1] == address]:
                self._guesses.remove(theirs[-1])
