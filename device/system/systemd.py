"""Tells systemd that a service is ready, and that its loop still turns."""

import os
import socket
import time
from contextlib import suppress


class Notifier:
    """Does nothing outside systemd."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._interval = int(os.environ.get("WATCHDOG_USEC") or 60e6) / 1e6 / 4
        self._due = 0.0
        self._status: str | None = None

    def alive(self, problems: list[str]) -> None:
        """Call it from the loop itself, so that a loop that hangs is restarted."""
        status = " ".join(" ".join(problems).split()) or "Running."
        if self._address and (time.monotonic() >= self._due or status != self._status):
            self._due, self._status = time.monotonic() + self._interval, status
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(
                    f"READY=1\nWATCHDOG=1\nSTATUS={status}".encode(), socket.MSG_DONTWAIT, self._address
                )
