"""Crops of faces. Labelled ones stay; the others expire."""

import time
from collections.abc import Callable, Iterable

from ...engine.faces.values import Keepsake
from ..ids import digest
from .database import Database

MAX_UNLABELLED = 10_000
JUMP_SECONDS = 60  # the wall clock getting further ahead than this is a jump, not drift
DAY = 86_400

SCHEMA = """
CREATE TABLE IF NOT EXISTS faces (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- the order of arrival, and new for a better crop
    id TEXT NOT NULL UNIQUE,
    labelled INTEGER NOT NULL,
    seen REAL,                                 -- when the sighting was kept, or NULL for a photo
    stamp REAL NOT NULL,                       -- the same moment on the clock that expiry uses
    person TEXT,                               -- who it is taken for, which is never a label
    digest TEXT NOT NULL,
    crop BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS faces_by_age ON faces (labelled, stamp);
CREATE INDEX IF NOT EXISTS faces_by_person ON faces (person, seen);
CREATE INDEX IF NOT EXISTS faces_by_digest ON faces (digest);
CREATE TABLE IF NOT EXISTS memos (face TEXT PRIMARY KEY, front_end TEXT NOT NULL, memo BLOB NOT NULL)
"""


class FaceStore:
    """Expiry runs on a clock that never goes back: it follows the wall clock only forwards."""

    def __init__(self, database: Database) -> None:
        database.define(SCHEMA)
        self._db = database
        latest = database.value("SELECT max(stamp) FROM faces WHERE labelled = 0") or 0
        self._started = self._saved = max(time.time(), latest, database.note("clock", 0))
        self._offset = self._started - time.monotonic()

    def now(self) -> float:
        """The clock that expiry uses."""
        return time.monotonic() + self._offset

    def keep(
        self, face: str, crop: bytes, seen: float | None = None, person: str | None = None, age: float = 0
    ) -> None:
        """Stores a crop, or replaces one with a better. A labelled crop stays as the labeller saw it."""
        with self._db.transaction():
            if not self.is_labelled(face):
                row = (face, seen, self.now() - age, person, digest(crop), crop)
                self._db.rows("REPLACE INTO faces VALUES (NULL, ?, 0, ?, ?, ?, ?, ?)", row)
                self._db.rows("DELETE FROM memos WHERE face = ?", (face,))

    def keep_with_memo(
        self, face: str, keepsake: Keepsake, front_end: str, seen: float | None = None
    ) -> None:
        with self._db.transaction():
            self.keep(face, keepsake.crop, seen, self.taken_for(face))
            self.keep_memo(face, front_end, keepsake.memo)

    def keep_memo(self, face: str, front_end: str, memo: bytes) -> None:
        """Caches what a front end made of a stored face."""
        self._db.rows("REPLACE INTO memos SELECT id, ?, ? FROM faces WHERE id = ?", (front_end, memo, face))

    def crop(self, face: str) -> bytes | None:
        crop: bytes | None = self._db.value("SELECT crop FROM faces WHERE id = ?", (face,))
        return crop

    def memo(self, face: str, front_end: str) -> bytes | None:
        kept = self.memo_of(face)
        return kept[1] if kept and kept[0] == front_end else None

    def memo_of(self, face: str) -> tuple[str, bytes] | None:
        """The front end that last described the face, and its memo."""
        rows = self._db.rows("SELECT front_end, memo FROM memos WHERE face = ?", (face,))
        return rows[0] if rows else None

    def sightings_after(self, number: int, most: int) -> list[tuple[int, str, float, str | None]]:
        """(number, id, age in seconds, person) of the sightings stored or bettered after `number`."""
        query = """SELECT number, id, max(0, ? - stamp), person FROM faces
            WHERE number > ? AND seen IS NOT NULL ORDER BY number LIMIT ?"""
        return self._db.rows(query, (self.now(), number, most))

    def renumber(self, face: str) -> None:
        """Makes a sighting the latest again, for `sightings_after`."""
        copying = "REPLACE INTO faces SELECT NULL, id, labelled, seen, stamp, person, digest, crop FROM faces"
        self._db.rows(f"{copying} WHERE id = ?", (face,))

    def labelled(self) -> set[str]:
        return {face for (face,) in self._db.rows("SELECT id FROM faces WHERE labelled = 1")}

    def __contains__(self, face: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM faces WHERE id = ?", (face,)))

    def with_crop(self, crop: bytes) -> str | None:
        """The face that has this very crop, such as a photo enrolled before."""
        face: str | None = self._db.value("SELECT id FROM faces WHERE digest = ?", (digest(crop),))
        return face

    def is_labelled(self, face: str) -> bool:
        return bool(self._db.value("SELECT labelled FROM faces WHERE id = ?", (face,)))

    def set_labelled(self, faces: Iterable[str], labelled: bool) -> None:
        rows = ((labelled, face, labelled) for face in faces)
        self._db.each("UPDATE faces SET labelled = ? WHERE id = ? AND labelled != ?", rows)

    def taken_for(self, face: str) -> str | None:
        person: str | None = self._db.value("SELECT person FROM faces WHERE id = ?", (face,))
        return person

    def take_for(self, face: str, person: str | None) -> None:
        self._db.rows("UPDATE faces SET person = ? WHERE id = ? AND person IS NOT ?", (person, face, person))

    def sightings_of(self, person: str) -> list[str]:
        return [face for (face,) in self._db.rows("SELECT id FROM faces WHERE person = ?", (person,))]

    def last_seen(self, people: Iterable[str]) -> float | None:
        times = (self._db.value("SELECT max(seen) FROM faces WHERE person = ?", (p,)) for p in people)
        return max(filter(None, times), default=None)

    def seen(self, face: str) -> float | None:
        seen: float | None = self._db.value("SELECT seen FROM faces WHERE id = ?", (face,))
        return seen

    def age(self, face: str) -> float | None:
        """Seconds since a sighting was seen, or None for a photo or a face that came with a label."""
        query = "SELECT max(0, ? - stamp) FROM faces WHERE id = ? AND seen IS NOT NULL"
        age: float | None = self._db.value(query, (self.now(), face))
        return age

    def unlabelled(self, most: int = MAX_UNLABELLED) -> list[str]:
        """The latest sightings that have no label, oldest first."""
        rows = self._db.rows("SELECT id FROM faces WHERE labelled = 0 ORDER BY stamp DESC LIMIT ?", (most,))
        return [face for (face,) in reversed(rows)]

    def delete(self, faces: Iterable[str]) -> None:
        rows = [(face,) for face in faces]
        with self._db.transaction():
            self._db.each("DELETE FROM faces WHERE id = ?", rows)
            self._db.each("DELETE FROM memos WHERE face = ?", rows)

    def expire(
        self,
        keep_days: float,
        most: int = MAX_UNLABELLED,
        delete_too: Callable[[list[str]], None] = lambda _faces: None,
        shift_too: Callable[[float, float], None] = lambda _seconds, _after: None,
    ) -> list[str]:
        """Deletes and returns the unlabelled faces that are too old or too many. Call it each minute.

        In the same transactions, `delete_too` is given those faces, and `shift_too` how far the clock has
        jumped, and after which moment stamps must move with it.
        """
        self._follow_wall_clock(shift_too)
        by_age = "SELECT id FROM faces WHERE labelled = 0 AND stamp < ?"
        by_count = "SELECT id FROM faces WHERE labelled = 0 ORDER BY stamp DESC LIMIT -1 OFFSET ?"
        rows = self._db.rows(by_age, (self.now() - keep_days * DAY,)) + self._db.rows(by_count, (most,))
        if expired := [face for (face,) in rows]:
            with self._db.transaction():
                self.delete(expired)
                delete_too(expired)
            self._db.scrub()
        return expired

    def _follow_wall_clock(self, shift_too: Callable[[float, float], None]) -> None:
        ahead = time.time() - self.now()
        if ahead > JUMP_SECONDS:
            # The time has just been set. What this run saw is no older for that; what earlier runs saw is.
            shift = "UPDATE faces SET stamp = stamp + ? WHERE labelled = 0 AND stamp > ?"
            with self._db.transaction():
                self._db.rows(shift, (ahead, self._started))
                shift_too(ahead, self._started)
            self._offset += ahead
            self._started += ahead
        elif ahead < -JUMP_SECONDS and self.now() - self._saved > 3600 and self.unlabelled(1):
            # The wall clock will not tell the next run how long this one lasted.
            self._saved = self.now()
            self._db.set_note("clock", self._saved)
