"""The label log on disk, with the crops that it speaks of. A camera and the hub each keep one."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import msgspec

from ...engine.errors import FovealError
from ..ids import digest
from ..labels.ledger import Effect, Ledger, overflow
from ..labels.names import name_key
from ..labels.operations import Forget, Operation, Undo, faces_in
from ..labels.requests import Request, operations_for
from ..labels.roster import Roster
from .database import Database
from .faces import FaceStore

# Labels are kept for ever, on every camera, so an automation that runs away must not make them without end.
MAX_BURST = 10_000
MAX_RATE = 10  # a second, once the burst is spent

SCHEMA = """
CREATE TABLE IF NOT EXISTS operations (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- the order of arrival at this replica
    id TEXT NOT NULL UNIQUE,
    origin TEXT,                               -- the peer that sent it, or NULL if it was made here
    body BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS marks (             -- outlives erased operations, and differs after a restore
    number INTEGER PRIMARY KEY,
    mark TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS requests (
    key TEXT PRIMARY KEY,
    content TEXT,
    operation TEXT NOT NULL
) WITHOUT ROWID
"""

decode_operation: Callable[[bytes], Operation] = msgspec.json.Decoder(Operation).decode


class LabelEffects:
    """All that a change of labels does beyond the log and the crops, in the order of the methods.

    `Camera` and `Hub` each fill these in. So does `CameraStore`, for a command that finds no camera running.
    """

    def sightings_taken_for(self, people: set[str]) -> set[str]:
        """Unlabelled faces of people about to be forgotten, which other replicas may not know as theirs."""
        return set()

    def erase_forgotten(self, ids: set[str]) -> None:
        """In the transaction that forgets somebody, with the ids of the people and faces to erase."""

    def mirror_labels(self, effect: Effect) -> None:
        """In the transaction of each change."""

    def on_labels(self, effect: Effect) -> None:
        """Once the change is on disk."""


class Labels:
    """The one way to change labels. When a method returns, the change is on disk; when it raises, none is."""

    def __init__(self, database: Database) -> None:
        database.define(SCHEMA)
        self._db = database
        self.faces = FaceStore(database)
        self._load()
        self._paid_up = time.monotonic()  # when `MAX_RATE` will have allowed all the labels so far
        self.effects = LabelEffects()  # the store's owner puts itself here

    @property
    def roster(self) -> Roster:
        return self.ledger.roster

    def _load(self) -> None:
        rows = self._db.rows("SELECT body FROM operations ORDER BY number")
        self.ledger = Ledger(decode_operation(body) for (body,) in rows)
        self.missing = self.ledger.faces - self.faces.labelled()  # those whose crops have yet to arrive

    def since(self, number: int, most: int) -> list[tuple[int, str | None, Operation]]:
        """(number, origin, operation) for those that arrived here after `number`."""
        query = "SELECT number, origin, body FROM operations WHERE number > ? ORDER BY number LIMIT ?"
        return [
            (n, origin, decode_operation(body)) for n, origin, body in self._db.rows(query, (number, most))
        ]

    def mark(self, number: int) -> str:
        """A random token given to the operation that arrived as `number`, or "" if none did."""
        return str(self._db.value("SELECT mark FROM marks WHERE number = ?", (number,)) or "")

    def last_number(self) -> int:
        return int(self._db.value("SELECT max(number) FROM marks") or 0)

    def last_tombstone(self) -> int:
        """The number of the last to arrive, or 0."""
        last = [tombstone.id for tombstone in self.ledger.tombstones[-1:]]
        return int(self._db.value("SELECT number FROM operations WHERE id = ?", last)) if last else 0

    def submit(self, request: Request, repeated: bool = False) -> str:
        """Carries out a request and returns its label's id.

        A `request` key that was applied before changes nothing. Nor does a message without one, if the
        broker says that it is `repeated` and its like was applied.
        """
        names = (name_key(name or "") for name in (request.name, request.to))
        content = digest(request.op, *names, request.label or "", *request.faces)
        keyed = request.request not in (None, "")
        key = digest(str(request.request)) if keyed else content
        earlier = self._db.rows("SELECT content, operation FROM requests WHERE key = ?", (key,))
        if earlier and (keyed or repeated):
            if earlier[0][0] not in (None, content):
                raise FovealError("That `request` was used before, for another label. Give each its own.")
            return str(earlier[0][1])

        operations = operations_for(request, self.ledger, self._latest_made_here)
        if request.op != "undo" and (lost := [face for face in request.faces if face not in self.faces]):
            raise FovealError(f"There is no sighting {lost[0]!r} here. It may have expired.")
        if request.op != "forget":
            self._count_one()
        with self._changing() as effects:
            # A digest of a forgotten name would let somebody test guesses at it.
            if keyed or request.op != "forget":
                row = (key, None if request.op == "forget" else content, operations[0].id)
                self._db.rows("REPLACE INTO requests VALUES (?, ?, ?)", row)
            effects.append(self._add(operations, {}, None))
        return operations[0].id

    def _count_one(self) -> None:
        now = time.monotonic()
        paid_up = max(self._paid_up, now) + 1 / MAX_RATE
        if (paid_up - now) * MAX_RATE > MAX_BURST:
            limit = f"{MAX_BURST:,} at once and then {MAX_RATE} a second"
            raise FovealError(
                f"Labels are coming faster than the limit of {limit}. Send this one again later."
            )
        self._paid_up = paid_up

    def receive(self, operations: Iterable[Operation], crops: Mapping[str, bytes], origin: str) -> Effect:
        """Takes a peer's operations, and the crops of labelled faces. Repeats change nothing."""
        with self._changing() as effects:
            effects.append(self._add(operations, crops, origin))
        return effects[0]

    @contextmanager
    def _changing(self) -> Iterator[list[Effect]]:
        effects: list[Effect] = []
        try:
            with self._db.transaction():
                yield effects
        except BaseException:
            self._load()  # memory must not get ahead of the disk
            raise
        for effect in effects:
            self.effects.on_labels(effect)
            if effect.erased:
                self._db.drop_damaged()
                self._db.scrub()

    def _add(self, operations: Iterable[Operation], crops: Mapping[str, bytes], origin: str | None) -> Effect:
        given = {operation.id: operation for operation in operations}
        effect = self.ledger.add([*given.values(), *self._further_tombstones(given.values())])
        encode = msgspec.json.encode
        rows = ((op.id, origin if op.id in given else None, encode(op)) for op in effect.added)
        self._db.each("INSERT INTO operations VALUES (NULL, ?, ?, ?)", rows)
        marking = (
            "INSERT INTO marks SELECT number, lower(hex(randomblob(8))) FROM operations WHERE number > ?"
        )
        self._db.rows(marking, (self.last_number(),))
        self._db.each(
            "UPDATE operations SET body = ? WHERE id = ?", ((encode(o), o.id) for o in effect.trimmed)
        )

        for face in crops.keys() & self.ledger.faces:
            if not self.faces.is_labelled(face):
                if self.faces.crop(face) != crops[face]:
                    self.faces.keep(face, crops[face], self.faces.seen(face), self.faces.taken_for(face))
                effect.touched.add(face)
        if effect.erased:
            self._erase(effect)
        mentioned = effect.touched.union(*map(faces_in, effect.removed))
        self.faces.set_labelled(mentioned & self.ledger.faces, True)
        self.faces.set_labelled(mentioned - self.ledger.faces, False)
        self.missing -= mentioned
        self.missing.update(face for face in mentioned & self.ledger.faces if face not in self.faces)
        self.effects.mirror_labels(effect)
        return effect

    def _further_tombstones(self, operations: Iterable[Operation]) -> Iterator[Forget]:
        for tombstone in operations:
            if isinstance(tombstone, Forget) and tombstone.id not in self.ledger.operations:
                people = filter(None, map(self.roster.person, tombstone.erased))
                aliases = {alias for person in people for alias in person.aliases} - set(tombstone.spared)
                faces = self.effects.sightings_taken_for(aliases)
                yield from overflow(faces - self.ledger.faces, tombstone)

    def _erase(self, effect: Effect) -> None:
        removed = [(operation.id,) for operation in effect.removed]
        self._db.each("DELETE FROM operations WHERE id = ?", removed)
        gone = "operation NOT IN (SELECT id FROM operations)"
        self._db.rows(f"DELETE FROM requests WHERE key = content AND {gone}")
        self._db.rows(f"UPDATE requests SET content = NULL WHERE {gone}")
        for face in [face for person in effect.erased for face in self.faces.sightings_of(person)]:
            if self.roster.label(face).person is None:
                effect.erased.add(face)
            else:
                self.faces.take_for(face, None)
        self._delete(effect.erased)

    def erase_sightings(self, faces: set[str]) -> None:
        """Erases unlabelled faces that a recogniser took for somebody now forgotten."""
        self._delete(faces - self.ledger.faces)

    def _delete(self, ids: set[str]) -> None:
        with self._db.transaction():
            self.faces.delete(ids)
            self.effects.erase_forgotten(ids)

    def _latest_made_here(self) -> str | None:
        for (made,) in self._db.rows("SELECT id FROM operations WHERE origin IS NULL ORDER BY number DESC"):
            operation = self.ledger.operations[made]
            if isinstance(operation, Forget) or not (
                isinstance(operation, Undo) or made in self.ledger.undone
            ):
                return operation.id
        return None
