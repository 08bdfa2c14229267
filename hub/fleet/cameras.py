"""Which cameras there are, and how each is."""

import time
from dataclasses import dataclass, field

import msgspec

from ...device.ids import HUB, check_camera_id
from ...device.mqtt.connection import Message
from ...device.protocol.messages import Health
from ...device.protocol.sync import decode_versioned
from ...device.protocol.topics import HEALTH, OFFLINE, ONLINE, STATUS, topic
from ...device.store.database import Database
from ...device.system.control import offered
from ...engine.errors import FovealError
from ..bus import MessageBus
from ..part import HubPart, NotFoundError, Row, Rows, page_of

MAX_CAMERAS = 10_000
MAX_IN_VIEW = 64  # at one camera
MAX_HEALTH_BYTES = 32_768
SILENT_SECONDS = 100  # three health reports missed: the broker may have lost the camera's will
SAVING_SECONDS = 600  # health is retained by the broker, so the copy on disk may lag

SCHEMA = "CREATE TABLE IF NOT EXISTS cameras (id TEXT PRIMARY KEY, heard REAL, health BLOB) WITHOUT ROWID"
SHOWN = ("fps", "front_end", "bundle", "backlog", "dropped", "temperature", "version")

Names = list[str]


@dataclass(slots=True)
class Presence:
    """`heard` is a time of day for people, and `sign` the same on the steady clock."""

    heard: float | None = None
    health: Health | None = None
    sign: float = 0
    online: bool = False
    refusal: str | None = None
    in_view: dict[str, None] = field(default_factory=dict)  # sightings, oldest first

    @property
    def problems(self) -> Names:
        return [*(self.health.problems if self.health else ()), *filter(None, [self.refusal])]

    @property
    def troubled(self) -> bool:
        return not self.online or bool(self.problems)


def sender_of(message: Message) -> str:
    """The camera whose topic the message came on."""
    return check_camera_id(message.topic.split("/")[1])


class Cameras(HubPart):
    """`came_online` gathers ids for `Dispatch` to take. `Exchange` says which are `labels_current`."""

    def __init__(self, database: Database, bus: MessageBus) -> None:
        super().__init__(database)
        self._bus = bus
        database.define(SCHEMA)
        self._known = {
            camera: Presence(heard, health and msgspec.json.decode(health, type=Health))
            for camera, heard, health in database.rows("SELECT id, heard, health FROM cameras")
        }
        self._order: tuple[Names, int, int] | None = None  # troubled first, how many are, how many online
        self._swept = self._saved = time.monotonic()
        self._unsaved = False
        self.came_online: set[str] = set()
        self.labels_current: set[str] = set()
        bus.subscribe(topic("+", STATUS), self._on_status)
        bus.subscribe(topic("+", HEALTH), self._on_health)

    def _presence(self, camera: str) -> Presence:
        if camera not in self._known:
            if len(self._known) >= MAX_CAMERAS:
                raise FovealError(f"The hub has {MAX_CAMERAS} cameras, which is its limit.")
            self._known[camera], self._order, self._unsaved = Presence(), None, True
        return self._known[camera]

    def heard(self, camera: str, online: bool = True, retained: bool = False) -> None:
        """Notes a sign of life, or of leaving."""
        presence = self._presence(camera)
        presence.sign = time.monotonic()
        if online and not (retained and presence.heard):
            presence.heard = time.time()
        if presence.online != online:
            presence.online, self._order = online, None
            if online:
                self.came_online.add(camera)

    def note_refusal(self, camera: str, refusal: str | None) -> None:
        """Shows the operator why a known camera's reports are not being taken."""
        if (presence := self._known.get(camera)) and presence.refusal != refusal:
            presence.refusal, self._order = refusal, None

    def note_view(self, camera: str, face: str, in_view: bool) -> None:
        faces = self._presence(camera).in_view
        faces.pop(face, None)
        if in_view:
            faces[face] = None
        if len(faces) > MAX_IN_VIEW:
            del faces[next(iter(faces))]

    def in_view(self, camera: str, face: str) -> bool:
        return self.is_online(camera) and face in self._known[camera].in_view

    def _on_status(self, message: Message) -> None:
        if message.payload and message.topic != topic(HUB, STATUS):
            if message.payload not in (ONLINE, OFFLINE):
                raise FovealError('A status must be "online" or "offline".')
            self.heard(sender_of(message), message.payload == ONLINE, message.retained)

    def _on_health(self, message: Message) -> None:
        if not message.payload:
            return
        camera, health = sender_of(message), decode_versioned(message.payload, Health, MAX_HEALTH_BYTES)
        presence = self._presence(camera)
        if not presence.health or presence.health.problems != health.problems:
            self._order = None
        if presence.health and presence.health.instance != health.instance:
            presence.in_view.clear()  # a camera that was killed never ends its sightings
        presence.health = health
        if not message.retained:
            self.heard(camera)

    def step(self) -> None:
        now = time.monotonic()
        if now - self._swept < 1:
            return
        self._swept = now
        for camera, presence in self._known.items():
            if presence.online and now - presence.sign > SILENT_SECONDS:
                self.heard(camera, online=False)
        if self._unsaved or now - self._saved > SAVING_SECONDS:
            self.save()

    def save(self) -> None:
        rows = [(c, p.heard, p.health and msgspec.json.encode(p.health)) for c, p in self._known.items()]
        self._db.each("REPLACE INTO cameras VALUES (?, ?, ?)", rows)
        self._saved, self._unsaved = time.monotonic(), False

    def close(self) -> None:
        if self._bus.link:
            self.save()

    def _ordered(self) -> tuple[Names, int, int]:
        if self._order is None:
            troubled = {camera for camera, presence in self._known.items() if presence.troubled}
            order = sorted(self._known, key=lambda camera: (camera not in troubled, camera))
            self._order = order, len(troubled), sum(presence.online for presence in self._known.values())
        return self._order

    @offered
    def ids(self) -> Names:
        return sorted(self._known)

    @offered
    def is_online(self, camera: str) -> bool:
        return camera in self._known and self._known[camera].online

    @offered
    def counts(self) -> dict[str, int]:
        order, troubled, online = self._ordered()
        return {"cameras": len(order), "online": online, "troubled": troubled}

    @offered
    def get(self, camera: str) -> Row:
        presence = self._known.get(camera)
        if presence is None:
            raise NotFoundError(f"There is no camera {camera[:80]!r}.")
        return {
            "id": camera,
            "online": presence.online,
            "heard": presence.heard,
            **{key: getattr(presence.health, key, None) for key in SHOWN},
            "problems": presence.problems,
            "labels_current": camera in self.labels_current,
        }

    @offered
    def cut_off(self, camera: str) -> None:
        """Says `offline` for a camera whose credentials were revoked, since the broker drops its will."""
        if camera in self._known:
            self.heard(camera, online=False)
            self._bus.publish(topic(camera, STATUS), OFFLINE, retain=True)

    def drop_camera(self, camera: str) -> None:
        self._db.rows("DELETE FROM cameras WHERE id = ?", (camera,))
        del self._known[camera]
        self.came_online.discard(camera)
        self.labels_current.discard(camera)
        self._order = None
        for leaf in (STATUS, HEALTH):
            self._bus.publish(topic(camera, leaf), b"", retain=True)

    @offered
    def list(self, start: int = 0, most: int = 100, search: str = "") -> Rows:
        """Those that are offline or have a problem come first."""
        order, wanted = self._ordered()[0], search.strip().casefold()
        found = [camera for camera in order if wanted in camera.casefold()] if wanted else order
        return [self.get(camera) for camera in page_of(found, start, most)]
