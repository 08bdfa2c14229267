"""Carries events from the outbox to the broker, in order, on a thread of its own."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress
from itertools import takewhile

import msgspec
from paho.mqtt.client import MQTTMessageInfo

from ...engine.errors import FovealError
from ..protocol.topics import EVENTS, topic
from ..store.outbox import Outbox
from .connection import Connection, MqttLink

log = logging.getLogger(__name__)

READER = "broker"
BATCH = 200
LATE_SECONDS = 5

Batch = list[tuple[int, MQTTMessageInfo]]  # each event's seq and receipt


class OutboxPublisher:
    """An event leaves the outbox once the broker has acknowledged it, so it arrives at least once."""

    def __init__(self, outbox: Outbox, link: MqttLink) -> None:
        self._outbox, self._link = outbox, link
        self.sent = outbox.join(READER)
        self._late_up_to = outbox.last_seq()
        self._queued: deque[tuple[float, int]] = deque()  # (when, the last seq by then)
        self._nudged, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="publisher", daemon=True)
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
        while self._outbox.stored_after(self.sent, 1) and not self._link.problem:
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
                if connection := self._link.connection:
                    self._send(connection)
                complaint = None
            except FovealError as error:
                if str(error) != complaint:
                    log.warning("%s", complaint := str(error))

    def _send(self, connection: Connection) -> None:
        """The next batch is always on its way, since a broker holds acknowledgements back on an idle link."""
        ahead = self._publish(connection, self.sent)
        while batch := ahead:
            last, _ = batch[-1]
            ahead = self._publish(connection, last)
            self._confirm(connection, batch)
            if self.sent != last:
                return

    def _publish(self, connection: Connection, after: int) -> Batch:
        self._age()
        to, batch = topic(self._link.name, EVENTS), []
        for event in [] if self._closing.is_set() else self._outbox.after(after, BATCH):
            event["late"] = event["seq"] <= self._late_up_to
            if not (receipt := connection.publish(to, msgspec.json.encode(event))):
                break
            batch.append((event["seq"], receipt))
        return batch

    def _confirm(self, connection: Connection, batch: Batch) -> None:
        before, (_, last) = self.sent, batch[-1]
        with suppress(RuntimeError):  # paho's word for a message whose connection went
            while not (last.is_published() or connection.lost.is_set() or self._closing.is_set()):
                last.wait_for_publish(0.1)
        with suppress(RuntimeError):
            for seq, _ in takewhile(lambda sent: sent[1].is_published(), batch):
                self.sent = seq
        if self.sent != before:
            self._outbox.acknowledge(READER, self.sent)
