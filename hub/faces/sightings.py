"""Who was seen where and when, and which sightings still wait for a name."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from ...device.labels.ledger import Effect
from ...device.labels.operations import Name, Undo
from ...device.protocol.sync import Crop, Sightings
from ...device.store.database import Database, listed
from ...device.store.labels import Labels
from ..fleet.cameras import Cameras
from ..fleet.events import EXPIRY_SECONDS, EventLog, FaceEvents
from ..part import HubPart

FRESH_SECONDS = 60  # an older event does not say that anybody is in view now
SHOWN_CAMERAS = 8  # of one group
LIKE = "like-"

SCHEMA = """
CREATE TABLE IF NOT EXISTS sightings (
    id TEXT PRIMARY KEY,
    camera TEXT NOT NULL,
    time REAL NOT NULL,
    reported TEXT,                       -- whom the camera takes it for
    confidence REAL,
    zones BLOB,
    why BLOB,                            -- whom the camera last sent reasons for, and those
    settled TEXT,                        -- the label given to the group that it was in
    apart INTEGER NOT NULL DEFAULT 0,    -- somebody left it out of its group
    visitor TEXT NOT NULL,               -- its group
    suggestion TEXT,
    person TEXT,                         -- with state, what all of the above and its labels come to
    state TEXT NOT NULL DEFAULT 'done'   -- waiting, ignored or done
);
CREATE INDEX IF NOT EXISTS sightings_by_person ON sightings (person, time) WHERE person IS NOT NULL;
CREATE INDEX IF NOT EXISTS named_sightings ON sightings (time, person) WHERE person IS NOT NULL;
CREATE INDEX IF NOT EXISTS sightings_by_visitor ON sightings (visitor, state, time, camera, suggestion);
CREATE INDEX IF NOT EXISTS settled_sightings ON sightings (settled) WHERE settled IS NOT NULL;
CREATE INDEX IF NOT EXISTS sightings_by_reported ON sightings (reported) WHERE reported IS NOT NULL;
CREATE INDEX IF NOT EXISTS suggested_sightings ON sightings (suggestion) WHERE suggestion IS NOT NULL;
CREATE TABLE IF NOT EXISTS visitors (    -- the groups that wait, summed up so that the inbox is one look-up
    id TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    spread INTEGER NOT NULL,
    last REAL NOT NULL,
    cameras BLOB NOT NULL,
    suggestion TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS visitors_by_rank ON visitors (size, spread, last);
CREATE TABLE IF NOT EXISTS senders (camera TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID
"""


class Grouped(NamedTuple):
    """What the hub's own recogniser makes of a sighting."""

    visitor: str
    suggestion: str | None


def visitor_like(person: str) -> str:
    """The group of sightings that their cameras did not name, and that the hub takes for this person."""
    return LIKE + person


class SightingLog(HubPart):
    """A sighting's row lasts as long as its crop."""

    def __init__(
        self,
        database: Database,
        labels: Labels,
        cameras: Cameras,
        events: EventLog,
        keep_days: float,
        most: int,
    ) -> None:
        super().__init__(database)
        self._labels, self._cameras, self._events = labels, cameras, events
        self._limits = keep_days, most
        database.define(SCHEMA)
        self._expired_at = float("-inf")
        self.fresh: list[str] = []  # those to be grouped, for `Grouping` to take
        self.gone: list[str] = []

    def drop_camera(self, camera: str) -> None:
        self._db.rows("DELETE FROM senders WHERE camera = ?", (camera,))

    def last_from(self, camera: str) -> int:
        return int(self._db.value("SELECT number FROM senders WHERE camera = ?", (camera,)) or 0)

    def store(self, camera: str, sightings: Sightings) -> list[Crop]:
        """Call it in a transaction. Returns the crops that were kept."""
        kept, erased = [], self._labels.ledger.erased
        upsert = """INSERT INTO sightings (id, camera, time, reported, why, visitor) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET time = max(time, excluded.time), reported = excluded.reported,
            why = excluded.why WHERE camera = excluded.camera RETURNING 1"""
        for sighting in sightings.items:
            face, seen = sighting.crop.face, max(time.time() - sighting.age, 0)
            why = msgspec.json.encode((sighting.person, sighting.why)) if sighting.why else None
            if face in erased or sighting.person in erased:
                continue
            if self._db.rows(upsert, (face, camera, seen, sighting.person, why, face)):
                if self._labels.faces.crop(face) != sighting.crop.jpeg:
                    self._labels.faces.keep(face, sighting.crop.jpeg, seen, age=sighting.age)
                kept.append(sighting.crop)
        self._resolve(crop.face for crop in kept)
        if sightings.after <= self.last_from(camera):  # else the hub was restored, and has a gap to fill
            self._db.rows("REPLACE INTO senders VALUES (?, ?)", (camera, sightings.upto))
        return kept

    def follow(self, events: FaceEvents) -> None:
        """Their groups are summed up once for all."""
        update = """UPDATE sightings SET time = max(time, ?1), reported = ?2, confidence = ?3, zones = ?4
            WHERE id = ?5 AND camera = ?6 RETURNING 1"""
        changed = []
        for camera, event, moment in events:
            # One that renames a visitor who has left does not say when they were seen.
            seen = moment if event.present or event.phase == "end" else 0
            zones = msgspec.json.encode(event.zones)
            if self._db.rows(update, (seen, event.person, event.confidence, zones, event.id, camera)):
                changed.append(event.id)
                in_view = seen > time.time() - FRESH_SECONDS and event.phase != "end"
                self._cameras.note_view(camera, event.id, in_view)
        self._resolve(dict.fromkeys(changed))

    def _resolve(self, faces: Iterable[str]) -> None:
        query = "SELECT reported, settled, visitor, state FROM sightings WHERE id = ?"
        visitors = set()
        for face in faces:
            for reported, settled, visitor, was in self._db.rows(query, (face,)):
                person, state = self._verdict(face, reported, settled)
                self._db.rows(
                    "UPDATE sightings SET person = ?, state = ? WHERE id = ?", (person, state, face)
                )
                self._labels.faces.take_for(face, person)
                if (was, state) != ("done", "done"):
                    visitors.add(visitor)
                if state == "waiting":
                    self.fresh.append(face)
        self._sum_up(visitors)

    def _verdict(self, face: str, reported: str | None, settled: str | None) -> tuple[str | None, str]:
        """A label on the face comes first, then what its camera says, then a label on its group."""
        ledger, roster = self._labels.ledger, self._labels.roster
        label = roster.label(face)
        if label.person or label.ignored or not label.is_face:
            return label.person, "ignored" if label.ignored else "done"
        given = None if settled in ledger.undone else ledger.operations.get(settled or "")
        for guess in (reported, given.person if isinstance(given, Name) else None):
            if (person := roster.person(guess)) and person.faces and person.id not in label.not_people:
                return guess, "done"
        return None, "waiting" if given is None or isinstance(given, Name) else "done"

    def _sum_up(self, visitors: Iterable[str]) -> None:
        query = """SELECT camera, suggestion, count(*), max(time) FROM sightings
            WHERE visitor = ?1 AND state = 'waiting'
            AND NOT EXISTS (SELECT 1 FROM sightings WHERE visitor = ?1 AND state = 'ignored') GROUP BY 1, 2"""
        for visitor in visitors:
            rows = self._db.rows(query, (visitor,))
            cameras: Counter[str] = Counter()
            suggestions: Counter[str | None] = Counter()
            for camera, suggestion, count, _ in rows:
                cameras[camera] += count
                suggestions[suggestion] += count if suggestion else 0
            if rows:
                shown = msgspec.json.encode([camera for camera, _ in cameras.most_common(SHOWN_CAMERAS)])
                last, suggestion = max(row[3] for row in rows), suggestions.most_common(1)[0][0]
                summary = (visitor, cameras.total(), len(cameras), last, shown, suggestion)
                self._db.rows("REPLACE INTO visitors VALUES (?, ?, ?, ?, ?, ?)", summary)
            else:
                self._db.rows("DELETE FROM visitors WHERE id = ?", (visitor,))

    @contextmanager
    def _changing(self) -> Iterator[set[str]]:
        """A transaction, at whose end the groups put in the set are summed up again."""
        with self._db.transaction():
            yield (visitors := set[str]())
            self._sum_up(visitors)

    def regroup(self, changed: Mapping[str, Grouped], held: Mapping[str, Grouped]) -> None:
        """When a sighting moves, those of its group that the recogniser no longer holds go with it."""
        with self._changing() as visitors:
            moves: dict[str, str] = {}
            for face, (visitor, suggestion) in changed.items():
                for was, apart in self._db.rows("SELECT visitor, apart FROM sightings WHERE id = ?", (face,)):
                    visitor = was if apart else visitor
                    update = "UPDATE sightings SET visitor = ?, suggestion = ? WHERE id = ?"
                    self._db.rows(update, (visitor, suggestion, face))
                    visitors.update((was, visitor))
                    if was != visitor and not (was.startswith(LIKE) or visitor.startswith(LIKE)):
                        moves[was] = visitor
            for was, visitor in moves.items():
                rest = [
                    face for (face,) in self._db.rows("SELECT id FROM sightings WHERE visitor = ?", (was,))
                ]
                if not any(face in held for face in rest):
                    self._db.rows("UPDATE sightings SET visitor = ? WHERE visitor = ?", (visitor, was))

    def settle(self, visitor: str, label: str | None, strays: Iterable[str]) -> None:
        """Takes the strays out of a group, and lets a label on some of its faces stand for the rest."""
        among, values = listed(strays)
        with self._changing() as visitors:
            parting = f"""UPDATE sightings SET apart = 1, visitor = 'apart-' || id
                WHERE visitor = ? AND id IN {among} RETURNING visitor"""
            visitors.update([visitor], *self._db.rows(parting, (visitor, *values)))
            if label:
                settling = (
                    "UPDATE sightings SET settled = ? WHERE visitor = ? AND state = 'waiting' RETURNING id"
                )
                self._resolve(face for (face,) in self._db.rows(settling, (label, visitor)))

    def mirror_labels(self, effect: Effect) -> None:
        faces = set(effect.touched)
        undone = [
            self._labels.ledger.operations.get(op.target) for op in effect.added if isinstance(op, Undo)
        ]
        for operation in filter(None, [*undone, *effect.removed]):
            rows = self._db.rows("SELECT id FROM sightings WHERE settled = ?", (operation.id,))
            if isinstance(operation, Name):  # the person may have gone with the label that named them
                rows += self._db.rows("SELECT id FROM sightings WHERE person = ?", (operation.person,))
            faces.update(face for (face,) in rows)
        self._resolve(faces)

    def taken_for(self, people: set[str]) -> set[str]:
        among, values = listed(people)
        alike = listed(map(visitor_like, people))[1]
        query = f"""SELECT id FROM sightings WHERE person IN {among} AND reported IS NULL
            UNION SELECT id FROM sightings WHERE visitor IN {among} AND state = 'waiting'"""
        return {face for (face,) in self._db.rows(query, values + alike)}

    def erase(self, ids: set[str]) -> None:
        among, values = listed(ids)
        self._delete(ids)
        with self._changing() as visitors:
            unnaming = f"UPDATE sightings SET reported = NULL, why = NULL WHERE reported IN {among}"
            self._db.rows(unnaming, values)
            unsuggesting = (
                f"UPDATE sightings SET suggestion = NULL WHERE suggestion IN {among} RETURNING visitor"
            )
            visitors.update(*self._db.rows(unsuggesting, values))

    def _delete(self, faces: Iterable[str]) -> None:
        among, values = listed(faces)
        with self._changing() as visitors:
            rows = self._db.rows(f"DELETE FROM sightings WHERE id IN {among} RETURNING id, visitor", values)
            visitors.update(visitor for _, visitor in rows)
        self.gone += [face for face, _ in rows]

    def step(self) -> None:
        if time.monotonic() - self._expired_at > EXPIRY_SECONDS:
            self._expired_at = time.monotonic()
            self._labels.faces.expire(*self._limits, self._delete, self._events.shift)

    def latest_waiting(self, most: int) -> list[str]:
        """Oldest first."""
        query = "SELECT id FROM sightings WHERE state = 'waiting' ORDER BY rowid DESC LIMIT ?"
        return [face for (face,) in reversed(self._db.rows(query, (most,)))]
