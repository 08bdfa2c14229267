"""The cameras' events, each stored once. They hold people's ids, and names are put back on reading."""

import time
from collections.abc import Iterable
from itertools import pairwise
from typing import Annotated

import msgspec

from ...device.ids import Id
from ...device.protocol.records import EVENT_TYPES, Confidence
from ...device.protocol.sync import EventBody, Events, Seconds
from ...device.store.database import Database, listed
from ...device.store.faces import DAY
from ...device.store.labels import Labels
from ...device.system.control import offered
from ...engine.errors import FovealError
from ..part import HubPart, Row, Rows, window
from .cameras import Cameras

EXPIRY_SECONDS = 60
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
CREATE INDEX IF NOT EXISTS events_by_type ON events (type);
CREATE INDEX IF NOT EXISTS face_events_by_subject ON events (subject) WHERE type = 'face';
CREATE INDEX IF NOT EXISTS events_by_person ON events (person) WHERE person IS NOT NULL;
CREATE INDEX IF NOT EXISTS face_events_by_camera ON events (camera, type) WHERE type = 'face';
CREATE TABLE IF NOT EXISTS runs (
    camera TEXT NOT NULL,
    run TEXT NOT NULL,
    seq INTEGER NOT NULL,
    was INTEGER NOT NULL,  -- seq before its last change, which RETURNING cannot otherwise give
    UNIQUE (camera, run)
)
"""


class IndexedKeys(msgspec.Struct, frozen=True):
    """Of an `Event`. The hub keeps the other keys unread, and takes types that it does not know."""

    type: Id
    phase: Id
    id: str
    time: Seconds
    person: Id | None = None
    confidence: Confidence | None = None
    zones: Annotated[tuple[str, ...], msgspec.Meta(max_length=64)] = ()
    present: bool = True


Checked = list[tuple[int, IndexedKeys, bytes]]
FaceEvents = list[tuple[str, IndexedKeys, float]]  # each with its camera and time


def checked(events: Events | None) -> Checked:
    """Each event's seq, known keys and form for storing. Raises if any is not valid."""
    items = events.items if events else ()
    if any(earlier[0] >= later[0] for earlier, later in pairwise(items)):
        raise FovealError("The events are not in the order of their seq.")
    try:
        return [(seq, msgspec.convert(body, IndexedKeys), _nameless(body)) for seq, body in items]
    except msgspec.ValidationError as error:
        raise FovealError(f"An event is not valid: {str(error)[:200]}.") from None


def _nameless(body: EventBody) -> bytes:
    body.pop("name", None)
    if len(encoded := msgspec.json.encode(body)) > MAX_EVENT_BYTES:
        raise FovealError(f"An event is over the limit of {MAX_EVENT_BYTES} bytes.")
    return encoded


class EventLog(HubPart):
    def __init__(
        self, database: Database, labels: Labels, cameras: Cameras, keep_days: float, most: int
    ) -> None:
        super().__init__(database)
        self._labels, self._cameras = labels, cameras
        self._faces, self._keep_days, self._most = labels.faces, keep_days, most
        database.define(SCHEMA)
        self._expired_at = float("-inf")

    def drop_camera(self, camera: str) -> None:
        self._db.rows("DELETE FROM runs WHERE camera = ?", (camera,))

    def store(self, batches: Iterable[tuple[str, Events, Checked]]) -> FaceEvents:
        """For a transaction. Leaves out those stored before, or of the forgotten. Returns those of faces."""
        now, stamp, erased = time.time(), self._faces.now(), self._labels.ledger.erased
        rows, of_faces = [], []
        for camera, events, items in batches:
            last = self._advance(camera, events.run, items[-1][0])
            skew = now - events.now if abs(now - events.now) > SKEW_SECONDS else 0
            for seq, event, body in items:
                if seq > last and event.id not in erased and event.person not in erased:
                    moment = min(max(event.time + skew, 0), now)
                    rows.append((stamp, camera, seq, moment, event.type, event.id, event.person, body))
                    if event.type == "face":
                        of_faces.append((camera, event, moment))
        self._db.each("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        return of_faces

    def _advance(self, camera: str, run: str, seq: int) -> int:
        """Notes how far a run has come, and returns how far it had."""
        advancing = "UPDATE runs SET was = seq, seq = max(seq, ?) WHERE camera = ? AND run = ? RETURNING was"
        for (was,) in self._db.rows(advancing, (seq, camera, run)):
            return int(was)
        self._db.rows("INSERT INTO runs VALUES (?, ?, ?, 0)", (camera, run, seq))
        oldest = "SELECT rowid FROM runs WHERE camera = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        self._db.rows(f"DELETE FROM runs WHERE rowid IN ({oldest})", (camera, RUNS))
        return 0

    def erase(self, ids: set[str]) -> None:
        among, values = listed(ids)
        self._db.rows(f"DELETE FROM events WHERE person IN {among}", values)
        by_face = f"INDEXED BY face_events_by_subject WHERE type = 'face' AND subject IN {among}"
        self._db.rows(f"DELETE FROM events {by_face}", values)

    def shift(self, seconds: float, after: float) -> None:
        self._db.rows("UPDATE events SET stamp = stamp + ? WHERE stamp > ?", (seconds, after))

    def step(self) -> None:
        if time.monotonic() - self._expired_at < EXPIRY_SECONDS:
            return
        self._expired_at = time.monotonic()
        young = "SELECT number FROM events WHERE stamp >= ? ORDER BY number LIMIT 1"
        first = self._db.value(young, (self._faces.now() - self._keep_days * DAY,)) or self.count() + 1
        self._db.rows("DELETE FROM events WHERE number < ?", (max(first, self.count() + 1 - self._most),))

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
            row.update(name=self._labels.roster.name_of(row.get("person")), crop=row["id"] in self._faces)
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
        # With a camera given, the + keeps SQLite from walking every camera's events of that type.
        of_type = "+type = ?" if camera and type != "face" else "type = ?"
        tests = {"camera = ?": camera, of_type: type, "number < ?": before and min(max(before, 0), 2**62)}
        given = {test: value for test, value in tests.items() if value is not None}
        query = f"""SELECT number, camera, seq, time, body FROM events
            WHERE {" AND ".join(given) or 1} ORDER BY number DESC LIMIT ?"""
        rows = self._db.rows(query, (*given.values(), window(0, most)[0]))
        if not rows:
            self._check_filters(camera, type)
        return [self._row(*row) for row in rows]

    def _check_filters(self, camera: str | None, kind: str | None) -> None:
        """A mistyped one must not pass for a quiet day."""
        if camera is not None and not self._db.value(
            "SELECT 1 FROM events WHERE camera = ? LIMIT 1", (camera,)
        ):
            self._cameras.get(camera)
        if kind not in (None, *EVENT_TYPES) and not self._db.value(
            "SELECT 1 FROM events WHERE type = ? LIMIT 1", (kind,)
        ):
            raise FovealError(
                f"There are no events of type {str(kind)[:80]!r}. The types are {', '.join(EVENT_TYPES)}."
            )
