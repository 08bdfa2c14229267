"""Events that wait to be sent. Each leaves when every reader has acknowledged it."""

from collections.abc import Iterable

import msgspec

from ..ids import new_id
from ..protocol.records import Event, person_of
from .database import Database, listed

MAX_EVENTS = 100_000

SCHEMA = """
CREATE TABLE IF NOT EXISTS outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, across restarts too
    run TEXT NOT NULL,                      -- new at each start, since an emptied store does reuse them
    subject TEXT NOT NULL,                  -- with person, what forgetting looks for
    person TEXT,
    body BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS readers (name TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID
"""


class Outbox:
    """When it is full the oldest events go, and are counted. Labels are not kept here, so they never do."""

    def __init__(self, database: Database, most: int = MAX_EVENTS) -> None:
        database.define(SCHEMA)
        self._db, self._most, self._run = database, most, new_id()
        self._holding = False

    def last_seq(self) -> int:
        return int(self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'") or 0)

    def dropped(self) -> int:
        """How many events have ever been lost to a full outbox or disk."""
        return int(self._db.note("dropped", 0))

    def put(self, events: Iterable[Event], lost: int = 0) -> None:
        """Queues events. `lost` counts others that never got this far."""
        rows = ((self._run, e["id"], person_of(e), msgspec.json.encode(e)) for e in events)
        with self._db.transaction():
            self._db.each("INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?)", rows)
            oldest = self.last_seq() - self._most
            lost += len(self._db.rows("DELETE FROM outbox WHERE seq <= ? RETURNING 1", (oldest,)))
            if lost:
                self._db.set_note("dropped", self.dropped() + lost)

    def after(self, seq: int, most: int) -> list[Event]:
        """The next events, oldest first, each with its `seq`."""
        return [
            msgspec.json.decode(body) | {"seq": number} for number, _, body in self.stored_after(seq, most)
        ]

    def stored_after(self, seq: int, most: int) -> list[tuple[int, str, bytes]]:
        """The same as (seq, run, JSON)."""
        query = "SELECT seq, run, body FROM outbox WHERE seq > ? ORDER BY seq LIMIT ?"
        return self._db.rows(query, (seq, most))

    def has_reader(self, reader: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM readers WHERE name = ?", (reader,)))

    def hold(self, holding: bool) -> None:
        """While it holds, nothing leaves for being acknowledged: another reader may be about to join."""
        self._holding = holding
        self._trim()

    def join(self, reader: str) -> int:
        """Holds events for this reader from now on, and returns the last that it acknowledged."""
        self._db.rows("INSERT OR IGNORE INTO readers VALUES (?, 0)", (reader,))
        return int(self._db.value("SELECT seq FROM readers WHERE name = ?", (reader,)))

    def acknowledge(self, reader: str, seq: int) -> None:
        with self._db.transaction():
            self._db.rows("UPDATE readers SET seq = ? WHERE name = ? AND seq < ?", (seq, reader, seq))
            self._trim()

    def _trim(self) -> None:
        if not self._holding:
            self._db.rows("DELETE FROM outbox WHERE seq <= (SELECT min(seq) FROM readers)")

    def backlog(self, after: int = 0) -> int:
        return int(self._db.value("SELECT count(*) FROM outbox WHERE seq > ?", (after,)))

    def erase(self, ids: set[str]) -> None:
        """Deletes the events about these people and faces."""
        among, values = listed(ids)
        self._db.rows(f"DELETE FROM outbox WHERE subject IN {among} OR person IN {among}", values * 2)
