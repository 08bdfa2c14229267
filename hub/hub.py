"""The hub: one store, one link to the broker, and the loop that its parts share."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Self, TypeVar

from ..device.ids import HUB
from ..device.mqtt.connection import Handler, Message, MqttLink
from ..device.mqtt.settings import address_of
from ..device.store.database import DamagedStoreError, Database, StoreError
from ..device.store.labels import Labels
from ..device.store.location import WriterLock
from ..device.system.control import ControlServer, lock_in_turn
from ..device.system.systemd import Notifier
from ..engine.errors import FovealError
from .access.admission import Admission
from .access.keys import Keys
from .config import STORE, HubConfig
from .faces.grouping import Grouping
from .faces.inbox import Inbox
from .faces.labellers import Labellers
from .faces.people import People
from .faces.sightings import SightingLog
from .fleet.cameras import Cameras
from .fleet.events import EventLog
from .fleet.exchange import Exchange
from .orders import answer, taking_orders
from .part import HubPart
from .teaching.concepts import Concepts
from .teaching.pictures import Pictures
from .updates.bundles import Bundles
from .updates.dispatch import Dispatch
from .updates.groups import CameraGroups
from .updates.rollouts import Rollouts

log = logging.getLogger(__name__)

P = TypeVar("P", bound=HubPart)

SOUND = "stopped-cleanly"  # a file that spares the next start from reading the whole store for damage

GATHERING_SECONDS = 0.02  # at least, between two commits of reports, so that a trickle of them shares one
IDLE_SECONDS = 0.05
BUSY_SECONDS = 0.001  # long enough for another thread to take the lock
RESTING_SECONDS = 1
TROUBLE_SECONDS = 90  # longer than a camera waits before it tries again
COMPLAINT_SECONDS = 1  # between lines in the log about messages that were refused


class Hub:
    """Holds the lock on the hub's state. Without `online` it has no link, and changes reach cameras later.

    The parts' offered functions may be called from any thread. Anything else needs `lock`.
    """

    def __init__(self, config: HubConfig, online: bool = True) -> None:
        self.config, self.folder = config, config.folder
        self.link = MqttLink(address_of(config.broker), HUB) if online else None
        self.lock = threading.RLock()
        self.parts: dict[str, HubPart] = {}
        self.stopping = False  # a signal handler or another thread may set this
        self.damage: DamagedStoreError | None = None  # met by the page or a command; it ends `run`
        self.refused = 0  # messages
        self._stopped_cleanly = False
        self._complained = float("-inf")
        self._troubles: dict[str, tuple[float, str]] = {}  # each part's last: when, and what
        with ExitStack() as stack:
            stack.enter_context(lock_in_turn(self.folder) if online else WriterLock(self.folder))
            check = online and not (self.folder / SOUND).exists()
            self.database = stack.enter_context(Database(self.folder / STORE, check=check))
            if online:
                (self.folder / SOUND).unlink(missing_ok=True)
            self.labels = Labels(self.database)
            self.cameras = self._add("cameras", Cameras(self))
            self.events = self._add("events", EventLog(self))
            self.sightings = self._add("sightings", SightingLog(self))
            self.exchange = self._add("exchange", Exchange(self))
            self._add("labellers", Labellers(self))
            self.grouping = self._add("grouping", Grouping(self))
            self.inbox = self._add("inbox", Inbox(self))
            self.people = self._add("people", People(self))
            self.pictures = self._add("pictures", Pictures(self))
            self.concepts = self._add("concepts", Concepts(self))
            self.bundles = self._add("bundles", Bundles(self))
            self.camera_groups = self._add("camera_groups", CameraGroups(self))
            self.keys = self._add("keys", Keys(self))
            self.dispatch = self._add("dispatch", Dispatch(self))
            self.rollouts = self._add("rollouts", Rollouts(self))
            self.admission = self._add("admission", Admission(self))
            self._control = ControlServer(self.folder, partial(answer, self.parts)) if online else None
            self._release = stack.pop_all().close

    def _add(self, name: str, part: P) -> P:
        """Parts take their turns in the order of adding, and each may use those before it as it is made."""
        self.parts[name] = part
        return part

    def subscribe(self, pattern: str, handler: Handler) -> None:
        """One handler a pattern. It may raise `FovealError` to refuse a message."""

        def locked(message: Message) -> None:
            with self.lock:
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

    def problems(self) -> list[str]:
        """What is wrong just now, in words for the operator."""
        with self.lock:
            lately = [what for at, what in self._troubles.values() if time.monotonic() - at < TROUBLE_SECONDS]
        return list(dict.fromkeys(filter(None, [self.link.problem if self.link else None, *lately])))

    def run(self) -> None:
        """Until `stopping` is set."""
        assert self.link and self._control
        self.link.start()
        notifier, stepped = Notifier(), 0.0
        with taking_orders(self._control):
            while not self.stopping:
                self.link.deliver(wait=BUSY_SECONDS if self.grouping.busy else IDLE_SECONDS)
                if (pause := stepped + GATHERING_SECONDS - time.monotonic()) > 0 and self.exchange.gathering:
                    time.sleep(pause)
                    self.link.deliver()
                stepped = time.monotonic()
                self.step()
                notifier.alive(self.problems())
                if self.damage:
                    raise self.damage
        self._stopped_cleanly = True

    def step(self) -> None:
        """One turn of every part."""
        for name, part in self.parts.items():
            self._attempt(name, part.step)

    def _attempt(self, what: str, work: Callable[[], None]) -> None:
        """A failure, such as a full disk, is said once and tried again after a rest. Other parts go on."""
        now = time.monotonic()
        with self.lock:
            try:
                if what not in self._troubles or now - self._troubles[what][0] > RESTING_SECONDS:
                    work()
            except DamagedStoreError:
                raise
            except Exception as error:
                if str(error) not in self.problems():
                    log.warning("%s", error, exc_info=not isinstance(error, FovealError))
                self._troubles[what] = now, str(error)

    def close(self) -> None:
        if self._control:
            self._control.close()  # first, so that a command waits for the state and not for an answer
        with self.lock:
            for part in reversed(self.parts.values()):
                with suppress(StoreError):
                    part.close()
        if self.link:
            self.link.close()
        with self.lock:
            with suppress(OSError):
                if self.damage:
                    (self.folder / SOUND).unlink(missing_ok=True)
                elif self._stopped_cleanly:
                    (self.folder / SOUND).touch()
            self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
