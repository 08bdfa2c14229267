"""The hub: one store, one link to the broker, and the loop that its parts share."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from ..device.ids import HUB
from ..device.labels.ledger import Effect
from ..device.mqtt.connection import MqttLink
from ..device.mqtt.settings import address_of
from ..device.store.database import DamagedStoreError, Database, StoreError
from ..device.store.labelling import LabelService
from ..device.store.labels import LabelEffects, Labels
from ..device.store.location import WriterLock
from ..device.system.control import ControlServer, Service, lock_in_turn, offered
from ..device.system.files import Closing
from ..device.system.systemd import Notifier
from ..engine.errors import FovealError
from .access.admission import Admission
from .access.keys import Keys
from .bus import MessageBus
from .config import STORE, HubConfig
from .exchange import Exchange
from .faces.grouping import Grouping
from .faces.inbox import Inbox
from .faces.labellers import Labellers
from .faces.people import People
from .faces.sightings import SightingLog
from .fleet.cameras import Cameras
from .fleet.events import EventLog
from .part import HubPart
from .teaching.concepts import Concepts
from .teaching.pictures import Pictures
from .updates.bundles import Bundles
from .updates.dispatch import Dispatch
from .updates.groups import CameraGroups
from .updates.rollouts import Rollouts
from .web.addresses import page_url

log = logging.getLogger(__name__)


CLEAN_STOP = "stopped-cleanly"  # a file that spares the next start from reading the whole store for damage

GATHERING_SECONDS = 0.02  # at least, between two commits of reports, so that a trickle of them shares one
IDLE_SECONDS = 0.05
BUSY_SECONDS = 0.001  # long enough for another thread to take the lock
RESTING_SECONDS = 1
TROUBLE_SECONDS = 90  # longer than a camera waits before it tries again


class Hub(Service, LabelEffects, Closing):
    """Holds the lock on the hub's state. Without `online` it has no link, and changes reach cameras later.

    The parts' offered functions may be called from any thread. Anything else needs `lock`.
    """

    def __init__(self, config: HubConfig, online: bool = True) -> None:
        self.config, self.folder = config, config.folder
        self.link = MqttLink(address_of(config.broker), HUB) if online else None
        self.stopping = False  # a signal handler or another thread may set this
        self._stopped_cleanly = False
        self._troubles: dict[str, tuple[float, str]] = {}  # each part's last: when, and what
        with ExitStack() as stack:
            stack.enter_context(lock_in_turn(self.folder) if online else WriterLock(self.folder))
            check = online and not (self.folder / CLEAN_STOP).exists()
            self.database = stack.enter_context(Database(self.folder / STORE, check=check))
            if online:
                (self.folder / CLEAN_STOP).unlink(missing_ok=True)
            super().__init__(self.database)
            self.lock = self.database.lock
            self.bus, self.labels = MessageBus(self.link, self.lock), Labels(self.database)
            self._make_parts(config, self.database, self.labels, self.bus)
            self.parts = {name: part for name, part in vars(self).items() if isinstance(part, HubPart)}
            self.labels.effects, self.labelling = self, LabelService(self.database, self.labels)
            self.services: dict[str, Service] = {**self.parts, "labelling": self.labelling, "hub": self}
            self._control = ControlServer(self.folder, self.services) if online else None
            self._release = stack.pop_all().close

    def _make_parts(self, config: HubConfig, db: Database, labels: Labels, bus: MessageBus) -> None:
        """They take their turns in this order, and each uses only those before it."""
        self.cameras = cameras = Cameras(db, bus)
        self.events = EventLog(db, labels, cameras, config.keep_days, config.max_events)
        self.sightings = SightingLog(db, labels, cameras, self.events, config.keep_days, config.max_sightings)
        self.exchange = Exchange(db, labels, bus, cameras, self.events, self.sightings)
        self.labellers = Labellers(db, labels, bus)
        self.grouping = Grouping(db, labels, self.sightings, config.front_end, running=bool(self.link))
        self.inbox = Inbox(db, labels, cameras, self.sightings)
        self.people = People(db, labels, cameras, self.grouping)
        self.pictures = Pictures(db, labels, bus, cameras)
        self.concepts = Concepts(db, self.pictures, config.theory)
        self.bundles = bundles = Bundles(db, self.concepts)
        self.camera_groups = groups = CameraGroups(db, cameras)
        self.keys = Keys(db)
        self.dispatch = Dispatch(db, bus, cameras, groups, bundles, self.keys)
        self.rollouts = Rollouts(db, cameras, groups, self.concepts, bundles, self.dispatch, config.trial)
        self.admission = Admission(db, page_url(config, config.port))

    def sightings_taken_for(self, people: set[str]) -> set[str]:
        return self.sightings.taken_for(people)

    def erase_forgotten(self, ids: set[str]) -> None:
        self.events.erase(ids)
        self.sightings.erase(ids)
        self.pictures.drop_snapshots()

    def mirror_labels(self, effect: Effect) -> None:
        self.sightings.mirror_labels(effect)

    def on_labels(self, effect: Effect) -> None:
        self.exchange.on_labels()
        self.grouping.on_labels(effect)

    @offered
    def remove_camera(self, camera: str) -> None:
        """Takes a camera that has gone for good off the list. Its labels stay."""
        if self.cameras.get(camera)["online"]:
            raise FovealError(f"{camera} is online. Stop it or revoke it first.")
        if not (self.link and self.link.connection):
            raise FovealError("The hub must be running and connected, to clear the camera from the broker.")
        with self.database.transaction():
            for part in (self.events, self.sightings, self.exchange, self.camera_groups, self.dispatch):
                part.drop_camera(camera)
        self.cameras.drop_camera(camera)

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
        with self._control.serving_from_thread():
            while not self.stopping:
                self.link.deliver(wait=BUSY_SECONDS if self.grouping.busy else IDLE_SECONDS)
                if (pause := stepped + GATHERING_SECONDS - time.monotonic()) > 0 and self.exchange.gathering:
                    time.sleep(pause)
                    self.link.deliver()
                stepped = time.monotonic()
                self.step()
                notifier.alive(self.problems())
                if self.database.damage:  # met by the page or a command
                    raise self.database.damage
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
                if self.database.damage:
                    (self.folder / CLEAN_STOP).unlink(missing_ok=True)
                elif self._stopped_cleanly:
                    (self.folder / CLEAN_STOP).touch()
            self._release()
