"""A connection to the broker that mends itself and never makes its owner wait."""

import logging
import queue
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from ...engine.errors import FovealError
from ..protocol.messages import MAX_MESSAGE_BYTES
from ..protocol.topics import OFFLINE, ONLINE, STATUS, topic
from ..store.database import DamagedStoreError
from .settings import Address

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessage, MQTTMessageInfo

    from .paho_client import PahoClient

log = logging.getLogger(__name__)

KEEPALIVE_SECONDS = 30
RETRY_SECONDS = (0.25, 15.0)  # the first pause and the longest
MAX_WAITING = 256  # messages not yet handled; past this the broker is made to wait


class Message(Struct, frozen=True):
    """A payload over the limit is cut just past it, so `decode` refuses it and little is held."""

    topic: str
    payload: bytes
    retained: bool = False
    repeated: bool = False


Handler = Callable[[Message], None]


class Connection:
    """One stay with the broker. Nothing queued in it outlives it, so nothing stale is sent later."""

    def __init__(self, client: "PahoClient", number: int) -> None:
        self.client, self.number, self.lost = client, number, client.lost

    def publish(
        self, to: str, payload: bytes, retain: bool = False, qos: int = 1
    ) -> "MQTTMessageInfo | None":
        """None if the connection is lost or too far behind."""
        if len(payload) > MAX_MESSAGE_BYTES:
            raise FovealError(f"A message for {to} is over the limit of {MAX_MESSAGE_BYTES} bytes.")
        sent = self.client.publish(to, payload, qos, retain)
        return None if sent.rc else sent


class MqttLink:
    """Keeps `foveal/<name>/status` true, and a lasting session at the broker.

    Handlers run on the thread that calls `deliver`, and a message is acknowledged only after its handler
    returns. Subscribe before `start`, with patterns that do not overlap.
    """

    def __init__(self, address: Address, name: str) -> None:
        self.address, self.name = address, name
        self.connection: Connection | None = None
        self.problem: str | None = None
        self.on_connect: list[Callable[[], None]] = []  # run by `deliver`, once for each connection
        self._handlers: dict[str, Handler] = {}
        self._waiting: queue.Queue[Callable[[], None]] = queue.Queue(MAX_WAITING)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._stay_connected, name="link", daemon=True)

    def subscribe(self, pattern: str, handler: Handler) -> None:
        self._handlers[pattern] = handler

    def start(self) -> None:
        self._thread.start()

    def publish(self, to: str, payload: bytes, retain: bool = False, qos: int = 1) -> bool:
        """Sends if connected, and otherwise drops the message. What must arrive belongs in the store."""
        connection = self.connection
        return bool(connection and connection.publish(to, payload, retain, qos))

    def deliver(self, seconds: float = 0.05, wait: float = 0) -> None:
        """Handles what has arrived, for about `seconds` at most, after waiting up to `wait` for the first."""
        with suppress(queue.Empty):
            work = self._waiting.get(timeout=wait)
            deadline = time.monotonic() + seconds
            work()
            while time.monotonic() < deadline:
                self._waiting.get_nowait()()

    def close(self, seconds: float = 0.5) -> None:
        """Says `offline` and disconnects."""
        connection = self.connection
        self._closing.set()
        if connection:
            if farewell := connection.publish(topic(self.name, STATUS), OFFLINE, retain=True):
                with suppress(RuntimeError):
                    farewell.wait_for_publish(seconds)
            if farewell and not farewell.rc and farewell.is_published():
                connection.client.disconnect()  # otherwise the broker sends the will
            connection.lost.set()
            self._thread.join(seconds)

    def _stay_connected(self) -> None:
        pause, number = RETRY_SECONDS[0], 0
        while not self._closing.is_set():
            number += 1
            began = time.monotonic()
            try:
                problem = self._stay(number)
            except OSError as error:
                problem = f"Cannot reach the broker at {self.address}: {error.strerror or error}."
            if self._closing.is_set():
                return
            if problem != self.problem:
                log.warning("%s Trying again; nothing is lost meanwhile.", problem)
            self.problem = problem
            lasted = time.monotonic() - began > RETRY_SECONDS[1]
            pause = RETRY_SECONDS[0] if lasted else min(pause * 1.5, RETRY_SECONDS[1])
            self._closing.wait(pause * random.uniform(0.5, 1))  # so that a fleet does not return all at once

    def _stay(self, number: int) -> str:
        """Connects, and returns the reason once the connection has ended."""
        from .paho_client import PahoClient  # commands that never connect are spared paho's 50 ms

        client = PahoClient(f"foveal-{self.name}")
        connection = Connection(client, number)
        reasons = [f"Lost the broker at {self.address}."]

        def connected(_client: Any, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
            if reason.is_failure:
                reasons.append(f"The broker at {self.address} refused the connection: {reason}.")
            else:
                self._begin(connection)

        client.on_connect = connected
        client.on_message = partial(self._receive, lambda _message: None)  # of an earlier run's subscription
        for pattern, handler in self._handlers.items():
            client.message_callback_add(pattern, partial(self._receive, handler))
        client.username_pw_set(self.address.username, self.address.password)
        if self.address.tls:
            client.tls_set_context(self.address.tls)
        client.will_set(topic(self.name, STATUS), OFFLINE, qos=1, retain=True)
        client.connect(self.address.host, self.address.port, KEEPALIVE_SECONDS)
        client.attend()
        self.connection = None
        client.on_connect = None  # it refers back to the client, whose sockets would wait for a collection
        return reasons[-1]

    def _begin(self, connection: Connection) -> None:
        if self._handlers:
            connection.client.subscribe([(pattern, 1) for pattern in self._handlers])
        connection.publish(topic(self.name, STATUS), ONLINE, retain=True)
        if self.problem:
            log.info("Connected to the broker at %s.", self.address)
        self.connection, self.problem = connection, None
        if self._closing.is_set():  # `close` came while this was connecting
            connection.lost.set()
        for callback in self.on_connect:
            self._hand_over(callback)

    def _receive(self, handler: Handler, client: Any, _data: Any, raw: "MQTTMessage") -> None:
        try:
            to = raw.topic
        except UnicodeDecodeError:
            to = ""
        message = Message(to, bytes(raw.payload[: MAX_MESSAGE_BYTES + 1]), bool(raw.retain), bool(raw.dup))
        self._hand_over(partial(self._handle, handler, message, partial(client.ack, raw.mid, raw.qos)))

    def _hand_over(self, work: Callable[[], None]) -> None:
        while not self._closing.is_set():
            with suppress(queue.Full):
                self._waiting.put(work, timeout=0.2)
                return

    def _handle(self, handler: Handler, message: Message, acknowledge: Callable[[], object]) -> None:
        try:
            handler(message)
        except DamagedStoreError:
            raise
        except FovealError as error:
            log.warning("Refused a message on %r: %s", message.topic[:200], error)
        except Exception:  # one message must not stop the owner's loop
            log.exception("Failed on a message on %r.", message.topic[:200])
        acknowledge()
