"""paho's client, mended where an unattended board needs it."""

import socket
import threading
from contextlib import suppress
from typing import Any

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from ..protocol.messages import MAX_MESSAGE_BYTES

MAX_UNSENT = 10_000
READ_BYTES = 2**16
KEPT_BYTES = 2 + 65_535 + 2 + MAX_MESSAGE_BYTES + 1  # the longest topic, an id, and a payload just too long


class PahoClient(mqtt.Client):
    """For one connection of a lasting session. Its owner acknowledges each message."""

    def __init__(self, client_id: str) -> None:
        super().__init__(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=False,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        self.max_queued_messages_set(MAX_UNSENT)
        self.on_socket_open = _send_at_once
        self.lost = threading.Event()

    def attend(self) -> None:
        """Runs the network thread until the connection ends or `lost` is set."""
        self.loop_start()
        self.lost.wait()
        with suppress(AttributeError):  # paho forgets its thread as that ends, even while this is to join it
            self.loop_stop()

    def loop_forever(self, timeout: float = 1.0, retry_first_connection: bool = False) -> MQTTErrorCode:
        """The network thread. paho would go on claiming a connection whose thread an exception has ended."""
        try:
            return super().loop_forever(timeout, retry_first_connection)
        finally:
            self.lost.set()

    def _sock_recv(self, bufsize: int) -> bytes:
        """Drops the rest of an oversized message as it arrives, for which paho has no public way.

        MQTT 3.1.1 cannot tell a broker of a limit. A message of 256 MB would exhaust a small board's memory
        before it could be refused, and come again after each restart.
        """
        del self._in_packet["packet"][KEPT_BYTES:]
        return super()._sock_recv(min(bufsize, READ_BYTES))


def _send_at_once(_client: Any, _data: Any, opened: Any) -> None:
    """Otherwise a reply that follows an acknowledgement waits 40 ms for TCP to gather more."""
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
