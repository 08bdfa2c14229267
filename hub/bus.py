"""How the hub's parts send and receive messages."""

import logging
import time
from threading import RLock

from ..device.mqtt.connection import Handler, Message, MqttLink
from ..device.store.database import DamagedStoreError
from ..engine.errors import FovealError

log = logging.getLogger(__name__)

COMPLAINT_SECONDS = 1  # between lines in the log about messages that were refused


class MessageBus:
    """`link` is None in a hub that only a command has opened. Handlers run under `lock`."""

    def __init__(self, link: MqttLink | None, lock: RLock) -> None:
        self.link, self._lock = link, lock
        self.refused = 0  # messages
        self._complained = float("-inf")

    def subscribe(self, pattern: str, handler: Handler) -> None:
        """One handler a pattern. It may raise `FovealError` to refuse a message."""

        def locked(message: Message) -> None:
            with self._lock:
                try:
                    handler(message)
                except DamagedStoreError:
                    raise
                except FovealError as error:
                    self.refuse(message, error)

        if self.link:
            self.link.subscribe(pattern, locked)

    def refuse(self, message: Message, error: FovealError) -> None:
        """Counts a bad message. A flood of them does not flood the log."""
        self.refused += 1
        if time.monotonic() - self._complained > COMPLAINT_SECONDS:
            self._complained = time.monotonic()
            log.warning("Refused a message on %r (%d so far): %s", message.topic[:200], self.refused, error)

    def publish(self, to: str, payload: bytes, retain: bool = False, qos: int = 1) -> bool:
        """Sends if connected, and otherwise drops the message."""
        return bool(self.link and self.link.publish(to, payload, retain, qos))
