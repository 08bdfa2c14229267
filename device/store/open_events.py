"""The things that were announced and have not ended, so that a restart can end what a crash left open."""

from collections.abc import Iterable

import msgspec

from ..protocol.records import Event, person_of
from .database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS unended (id TEXT PRIMARY KEY, person TEXT, body BLOB NOT NULL) WITHOUT ROWID
"""


class OpenEvents:
    """Holds each thing's latest event, with a person's id but never a name."""

    def __init__(self, database: Database) -> None:
        database.define(SCHEMA)
        self._db = database

    def follow(self, events: Iterable[Event]) -> None:
        """For the transaction that queues these events."""
        for event in events:
            if event["phase"] == "end":
                self._db.rows("DELETE FROM unended WHERE id = ?", (event["id"],))
            elif event.get("present", True):
                body = msgspec.json.encode({key: value for key, value in event.items() if key != "name"})
                self._db.rows("REPLACE INTO unended VALUES (?, ?, ?)", (event["id"], person_of(event), body))

    def latest(self) -> list[Event]:
        return [msgspec.json.decode(body) for (body,) in self._db.rows("SELECT body FROM unended")]

    def erase(self, ids: set[str]) -> None:
        rows = self._db.rows("SELECT id, person FROM unended")
        self._db.each(
            "DELETE FROM unended WHERE id = ?", (row[:1] for row in rows if not ids.isdisjoint(row))
        )
