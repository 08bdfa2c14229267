"""The hub: one store, one link to the broker, and the loop that its parts share."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Self, TypeVar

from ..device.broker import address_of
from ..device.control import ControlServer
from ..device.ids import HUB
from ..device.link import Handler, Link, Message
from ..device.state import WriterLock
from ..device.store.database import Database, StoreError
from ..device.store.labels import Labels
from .config import STORE, HubConfig
from .orders import answer
from .part import HubPart

log = logging.getLogger(__name__)

P = TypeVar("P", bound=HubPart)

IDLE_SECONDS = 0.05


class Hub:
    """Holds the lock on the hub's state. Without `online` it has no link, and changes reach cameras later.

    The parts' offered functions may be called from any thread. Anything else needs `lock`.
    """

    def __init__(self, config: HubConfig, online: bool = True) -> None:
        self.config, self.folder = config, config.folder
        self.link = Link(address_of(config.broker), HUB) if online else None
        self.lock = threading.RLock()
        self.parts: dict[str, HubPart] = {}
        self.stopping = False  # a signal handler or another thread may set this
        self._troubles: dict[str, str] = {}
        with ExitStack() as stack:
            stack.enter_context(WriterLock(self.folder))
            self.database = stack.enter_context(Database(self.folder / STORE))
            self.labels = Labels(self.database)
            self._control = ControlServer(self.folder, partial(answer, self.parts))
            stack.callback(self._control.close)
            self._release = stack.pop_all().close

    def add(self, name: str, part: P) -> P:
        """Joins a part to the loop. Add all before `run`."""
        self.parts[name] = part
        if self.link:
            self.link.on_connect.append(partial(self._attempt, name, part.on_connect))
        return part

    def subscribe(self, pattern: str, handler: Handler) -> None:
        """One handler a pattern. It may raise `FovealError` to refuse a message."""

        def locked(message: Message) -> None:
            with self.lock:
                handler(message)

        if self.link:
            self.link.subscribe(pattern, locked)

    def publish(self, to: str, payload: bytes, retain: bool = False, qos: int = 1) -> bool:
        """Sends if connected, and otherwise drops the message."""
        return bool(self.link and self.link.publish(to, payload, retain, qos))

    def problems(self) -> list[str]:
        """What is wrong just now, in words for the operator."""
        with self.lock:
            problems = [self.link.problem if self.link else None, *self._troubles.values()]
        return list(dict.fromkeys(filter(None, problems)))

    def run(self) -> None:
        """Until `stopping` is set."""
        assert self.link
        self.link.start()
        while not self.stopping:
            self.link.deliver(wait=IDLE_SECONDS)
            self.step()

    def step(self) -> None:
        """One turn of every part."""
        for name, part in self.parts.items():
            self._attempt(name, part.step)
        self._control.serve()

    def _attempt(self, what: str, work: Callable[[], None]) -> None:
        """A full disk is said once and tried again."""
        with self.lock:
            try:
                work()
            except StoreError as error:
                if str(error) not in self._troubles.values():
                    log.warning("%s", error)
                self._troubles[what] = str(error)
            else:
                self._troubles.pop(what, None)

    def close(self) -> None:
        with self.lock:
            for part in reversed(self.parts.values()):
                part.close()
        if self.link:
            self.link.close()
        with self.lock:
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
