"""The cameras' events, each stored once. They hold people's ids, and names are put back on reading."""

import time
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

import msgspec

from ...device.labels.operations import Id
from ...device.protocol.sync import EventBody, Events, Seconds
from ...device.store.database import listed
from ...device.store.faces import DAY
from ...engine.errors import FovealError
from ..part import HubPart, Row, Rows, offered, window

if TYPE_CHECKING:
    from ..hub import Hub

SKEW_SECONDS = 60  # a camera whose clock is further out than this has its events' times corrected
RUNS = 32  # of one camera, whose repeats are recognised
MAX_EVENT_BYTES = 131_072

SCHEMA = """
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    stamp REAL NOT NULL,  -- when it arrived, on the clock that expiry uses
    camera TEXT NOT NULL,
    seq INTEGER NOT NULL,
    time REAL NOT NULL,
    type TEXT NOT NULL,
    subject TEXT NOT NULL,
    person TEXT,
    body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_camera ON events (camera);
CREATE INDEX IF NOT EXISTS face_events ON events (type) WHERE type = 'face';
CREATE INDEX IF NOT EXISTS face_events_by_camera ON events (camera, type) WHERE type = 'face';
CREATE TABLE IF NOT EXISTS runs (camera TEXT NOT NULL, run TEXT NOT NULL, seq INTEGER, UNIQUE (camera, run))
"""


class Event(msgspec.Struct, frozen=True):
    """The keys that the hub reads. It keeps the others too."""

    type: Id
    phase: Id
    id: str
    time: Seconds
    person: Id | None = None
    confidence: float | None = None
    zones: Annotated[tuple[str, ...], msgspec.Meta(max_length=64)] = ()
    present: bool = True


Checked = list[tuple[int, Event, bytes]]


def checked(events: Events | None) -> Checked:
    """Each event's seq, known keys and form for storing. Raises if any is not valid."""
    items = events.items if events else ()
    if any(earlier[0] >= later[0] for earlier, later in pairwise(items)):
        raise FovealError("The events are not in the order of their seq.")
    try:
        return [(seq, msgspec.convert(body, Event), _nameless(body)) for seq, body in items]
    except msgspec.ValidationError as error:
        raise FovealError(f"An event is not valid: {str(error)[:200]}.") from None


def _nameless(body: EventBody) -> bytes:
    body.pop("name", None)
    if len(encoded := msgspec.json.encode(body)) > MAX_EVENT_BYTES:
        raise FovealError(f"An event is over the limit of {MAX_EVENT_BYTES} bytes.")
    return encoded


class EventLog(HubPart):
    def __init__(self, hub: "Hub") -> None:
        super().__init__(hub)
        self._db, self._faces = hub.database, hub.labels.faces
        self._db.define(SCHEMA)
        hub.labels.erasers.append(self._erase)
        self._faces.shifters.append(self._shift)
        hub.cameras.leavers.append(
            lambda camera: self._db.each("DELETE FROM runs WHERE camera = ?", [(camera,)])
        )

    def store(self, camera: str, events: Events, items: Checked) -> None:
        """Call it in a transaction. Events that were stored before, or are of the forgotten, are left out."""
        run = (camera, events.run)
        last = self._db.value("SELECT seq FROM runs WHERE camera = ? AND run = ?", run)
        if last is None:
            self._begin(*run)
        self._db.rows("UPDATE runs SET seq = max(seq, ?) WHERE camera = ? AND run = ?", (items[-1][0], *run))

        now, stamp, erased = time.time(), self._faces.now(), self.hub.labels.ledger.erased
        skew = now - events.now if abs(now - events.now) > SKEW_SECONDS else 0
        rows = []
        for seq, event, body in items:
            if seq > (last or 0) and event.id not in erased and event.person not in erased:
                moment = min(max(event.time + skew, 0), now)
                rows.append((stamp, camera, seq, moment, event.type, event.id, event.person, body))
                if event.type == "face":
                    self.hub.sightings.follow(camera, event, moment)
        self._db.each("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _begin(self, camera: str, run: str) -> None:
        self._db.rows("INSERT INTO runs VALUES (?, ?, 0)", (camera, run))
        oldest = "SELECT rowid FROM runs WHERE camera = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        self._db.rows(f"DELETE FROM runs WHERE rowid IN ({oldest})", (camera, RUNS))

    def _erase(self, ids: set[str]) -> None:
        among, values = listed(ids)
        self._db.rows(
            f"DELETE FROM events WHERE type = 'face' AND (subject IN {among} OR person IN {among})",
            values * 2,
        )

    def _shift(self, seconds: float, after: float) -> None:
        self._db.rows("UPDATE events SET stamp = stamp + ? WHERE stamp > ?", (seconds, after))

    def expire(self) -> None:
        config = self.hub.config
        young = "SELECT number FROM events WHERE stamp >= ? ORDER BY number LIMIT 1"
        first = self._db.value(young, (self._faces.now() - config.keep_days * DAY,)) or self.count() + 1
        self._db.rows(
            "DELETE FROM events WHERE number < ?", (max(first, self.count() + 1 - config.max_events),)
        )

    @offered
    def count(self) -> int:
        """How many events have ever been stored."""
        return int(self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'events'") or 0)

    def _row(self, number: int, camera: str, seq: int, moment: float, body: bytes) -> Row:
        row: Row = {
            **msgspec.json.decode(body),
            "camera": camera,
            "number": number,
            "seq": seq,
            "time": moment,
        }
        if row["type"] == "face":
            row.update(name=self.hub.labels.roster.name_of(row.get("person")), crop=row["id"] in self._faces)
        return row

    @offered
    def list(
        self,
        camera: str | None = None,
        most: int = 50,
        before: int | None = None,
        type: str | None = None,  # noqa: A002 (the events' own key)
    ) -> Rows:
        """Newest first. `before` is the `number` of the last one on the previous page."""
        tests = {"camera = ?": camera, "type = ?": type, "number < ?": before and min(max(before, 0), 2**62)}
        given = {test: value for test, value in tests.items() if value is not None}
        query = f"""SELECT number, camera, seq, time, body FROM events
            WHERE {" AND ".join(given) or 1} ORDER BY number DESC LIMIT ?"""
        return [self._row(*row) for row in self._db.rows(query, (*given.values(), window(0, most)[0]))]
