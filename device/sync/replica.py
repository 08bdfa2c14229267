"""The half of sync that is the same at both ends: pages of the label log, and the crops that they need."""

import random
from collections.abc import Iterable

import msgspec

from ..labels.operations import faces_in
from ..protocol.sync import MAX_CROPS, MAX_MEMO_BYTES, MAX_OPERATIONS, START, Crop, Page, Position
from ..store.database import Database
from ..store.labels import Labels

ROOM_BYTES = 96_000  # well under the limit of a message, and under that of most hosted brokers

SCHEMA = """
CREATE TABLE IF NOT EXISTS peers (name TEXT PRIMARY KEY, number INTEGER NOT NULL, mark TEXT NOT NULL)
WITHOUT ROWID
"""


class MessageBudget:
    """What is left of one message. Its first item always fits, so that a large one cannot block the rest."""

    def __init__(self) -> None:
        self._used = 0
        self.full = False

    def takes(self, item: object) -> bool:
        size = len(msgspec.json.encode(item)) + 1
        self.full = self.full or 0 < self._used > ROOM_BYTES - size
        self._used += 0 if self.full else size
        return not self.full


class Replica:
    """A peer's position in this log proves itself by its mark. One that does not means "from the start".

    So a store that was restored, replaced or emptied needs no announcing: its peers send all that they
    have again, and what it holds already changes nothing.
    """

    def __init__(self, database: Database, labels: Labels) -> None:
        database.define(SCHEMA)
        self._db, self.labels = database, labels

    def head(self) -> Position:
        return self._at(self.labels.last_number())

    def _at(self, number: int) -> Position:
        return Position(number, self.labels.mark(number))

    def checked(self, position: Position) -> Position:
        return position if position.mark and position == self._at(position.number) else START

    def page(self, after: Position, budget: MessageBudget) -> tuple[Page, list[str]]:
        """What follows a checked position, and the faces that the operations made here speak of."""
        operations, ours, last = [], list[str](), after.number
        for number, origin, operation in self.labels.since(after.number, MAX_OPERATIONS):
            if not budget.takes(operation):
                break
            operations.append(operation)
            ours += faces_in(operation) if origin is None else ()
            last = number
        return Page(after, self._at(last), tuple(operations), last < self.labels.last_number()), ours

    def crop(self, face: str) -> Crop | None:
        jpeg, memo = self.labels.faces.crop(face), self.labels.faces.memo_of(face)
        if jpeg is None:
            return None
        return Crop(face, jpeg, *memo) if memo and len(memo[1]) <= MAX_MEMO_BYTES else Crop(face, jpeg)

    def crops(self, faces: Iterable[str], budget: MessageBudget) -> tuple[Crop, ...]:
        """As many as fit. Only labelled faces are given: a peer cannot ask for another camera's visitors."""
        crops: list[Crop] = []
        for face in dict.fromkeys(faces):
            if face in self.labels.ledger.faces and (crop := self.crop(face)):
                if len(crops) == MAX_CROPS or not budget.takes(crop):
                    break
                crops.append(crop)
        return tuple(crops)

    def wanted(self) -> tuple[str, ...]:
        """Chosen at random, so that crops which nobody has cannot keep others from being asked for."""
        missing = list(self.labels.missing)
        return tuple(random.sample(missing, min(len(missing), MAX_CROPS)))

    def have(self, peer: str) -> Position:
        """How far this replica has read the peer's log."""
        rows = self._db.rows("SELECT number, mark FROM peers WHERE name = ?", (peer,))
        return Position(*rows[0]) if rows else START

    def take(self, peer: str, page: Page | None, crops: Iterable[Crop]) -> None:
        """Stores whatever is new. Not for use in a transaction. Call `advance` afterwards."""
        labels = self.labels
        fresh = [op for op in page.operations if op.id not in labels.ledger.operations] if page else []
        useful = {crop.face: crop for crop in crops if fresh or crop.face in labels.missing}
        if fresh or useful:
            labels.receive(fresh, {face: crop.jpeg for face, crop in useful.items()}, peer)
            with self._db.transaction():
                for crop in useful.values():
                    self.keep_memo(crop)

    def keep_memo(self, crop: Crop) -> None:
        faces = self.labels.faces
        if crop.front_end and not faces.memo_of(crop.face) and faces.crop(crop.face) == crop.jpeg:
            faces.keep_memo(crop.face, crop.front_end, crop.memo)

    def advance(self, peer: str, page: Page | None) -> Position:
        """Notes a page that was taken, unless there is a gap before it. Returns the position then."""
        have = self.have(peer)
        if page and page.after in (have, START) and page.upto != have:
            have = page.upto
            self._db.rows("REPLACE INTO peers VALUES (?, ?, ?)", (peer, have.number, have.mark))
        return have

    def part_with(self, peer: str) -> None:
        self._db.rows("DELETE FROM peers WHERE name = ?", (peer,))
