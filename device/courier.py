"""Carries events from the outbox to the broker, in order, on a thread of its own."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress

import msgspec

from ..engine.errors import FovealError
from .link import Connection, Link
from .protocol.topics import EVENTS, topic
from .store.outbox import Outbox

log = logging.getLogger(__name__)

READER = "broker"
BATCH = 200
LATE_SECONDS = 5


class Courier:
    """An event leaves the outbox once the broker has acknowledged it, so it arrives at least once."""

    def __init__(self, outbox: Outbox, link: Link) -> None:
        self._outbox, self._link = outbox, link
        self.sent = outbox.join(READER)
        self._late_up_to = outbox.last_seq()
        self._queued: deque[tuple[float, int]] = deque()  # (when, the last seq by then)
        self._nudged, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="courier", daemon=True)
        link.on_connect.append(self._nudged.set)
        self._thread.start()

    def nudge(self) -> None:
        """Says that events have just been queued."""
        now, last = time.monotonic(), self._outbox.last_seq()
        self._queued.append((now, last))
        if self._link.problem:
            self._late_up_to = last
        self._nudged.set()

    def _age(self) -> None:
        while self._queued and self._queued[0][0] < time.monotonic() - LATE_SECONDS:
            self._late_up_to = max(self._late_up_to, self._queued.popleft()[1])

    def backlog(self) -> int:
        return self._outbox.backlog(self.sent)

    def finish(self, patience: float, most: float) -> None:
        """Waits up to `most` seconds for the outbox to empty, or `patience` seconds without progress."""
        start = moved = time.monotonic()
        sent = self.sent
        while self.backlog() and not self._link.problem:
            now = time.monotonic()
            if self.sent != sent:
                sent, moved = self.sent, now
            if now - moved > patience or now - start > most:
                break
            self._nudged.set()
            time.sleep(0.01)

    def close(self) -> None:
        self._closing.set()
        self._nudged.set()
        self._thread.join()

    def _run(self) -> None:
        complaint = None
        while not self._closing.is_set():
            self._nudged.wait(1)
            self._nudged.clear()
            self._age()
            try:
                while (connection := self._link.connection) and self._send_batch(connection):
                    complaint = None
            except FovealError as error:
                if str(error) != complaint:
                    log.warning("%s", complaint := str(error))

    def _send_batch(self, connection: Connection) -> bool:
        """Whether a whole batch went, so that there may be more."""
        events = [] if self._closing.is_set() else self._outbox.after(self.sent, BATCH)
        self._age()
        in_flight = []
        for event in events:
            payload = msgspec.json.encode({**event, "late": event["seq"] <= self._late_up_to})
            if not (receipt := connection.publish(topic(self._link.name, EVENTS), payload)):
                break
            in_flight.append((event["seq"], receipt))
        before = self.sent
        with suppress(RuntimeError):  # paho's word for a message whose connection went
            for seq, receipt in in_flight:
                while not (receipt.is_published() or connection.lost.is_set() or self._closing.is_set()):
                    receipt.wait_for_publish(0.1)
                if not receipt.is_published():
                    break
                self.sent = seq
        if self.sent != before:
            self._outbox.acknowledge(READER, self.sent)
        return bool(events) and self.sent == events[-1]["seq"]
