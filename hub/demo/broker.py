"""An embedded MQTT broker on loopback."""

import asyncio
import hmac
import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from amqtt.broker import Broker
from amqtt.plugins.base import BaseAuthPlugin
from amqtt.session import Session


class OnePassword(BaseAuthPlugin):  # type: ignore[misc]
    """The computer's other users can reach loopback too, and the faces may be real."""

    @dataclass
    class Config:
        password: str = ""

    async def authenticate(self, *, session: Session) -> bool:
        return hmac.compare_digest((session.password or "").encode(), self.config.password.encode())


class MendedBroker(Broker):  # type: ignore[misc]
    """amqtt 0.12 sends a new client the retained messages of every client's subscriptions.

    If somebody subscribes while it does so, it also drops the newcomer.
    """

    @property
    def port(self) -> int:
        """The one that the system chose."""
        return int(self._servers["default"].instance.sockets[0].getsockname()[1])

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        if any(it.client_id == session.client_id for it, _ in self._subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)


@contextmanager
def embedded_broker() -> Iterator[str]:
    """Yields the broker's URL, which holds its password."""
    for library in ("amqtt", "transitions"):  # they warn of every client that leaves
        logging.getLogger(library).setLevel(logging.CRITICAL)
    password = secrets.token_hex(16)
    settings = {
        "listeners": {"default": {"type": "tcp", "bind": "127.0.0.1:0"}},
        "plugins": {f"{__name__}.OnePassword": {"password": password}},
    }

    async def start() -> MendedBroker:
        broker = MendedBroker(settings)
        await broker.start()
        return broker

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        broker = loop.run_until_complete(start())
        thread = threading.Thread(target=loop.run_forever, name="broker", daemon=True)
        thread.start()
        try:
            yield f"mqtt://demo:{password}@127.0.0.1:{broker.port}"
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.run_until_complete(broker.shutdown())
