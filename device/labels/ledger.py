"""One replica of the label log.

The roster is a function of the set of operations alone: erase what the tombstones name, drop what is undone,
and apply the rest in the order of (clock, id). So replicas that hold the same set agree, whatever the order
or duplication of delivery.

Erasure follows only the ids that tombstones list. A replica that knows more of a forgotten person than the
tombstone's author did writes one more tombstone for the rest, which then travels like any other operation.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from ..ids import digest
from .names import name_key
from .operations import (
    MAX_CLOCK,
    MAX_ERASED,
    AboutFaces,
    Forget,
    Merge,
    Naming,
    Operation,
    Undo,
    faces_in,
    people_in,
)
from .roster import Person, Roster


class Effect(Struct):
    """What adding operations did, for a store to mirror and a recogniser to follow."""

    added: list[Operation] = []
    trimmed: list[Operation] = []  # held before, now without an erased face
    removed: list[Operation] = []
    erased: set[str] = set()  # ids of people and faces
    touched: set[str] = set()  # faces whose label may have changed

    def forgotten(self) -> set[str]:
        """The ids of people among `erased`."""
        return {person for operation in self.removed for person in people_in(operation)} & self.erased


def namesake_digest(salt: str, name: str) -> str:
    """Lets a replica tell that a name it holds was forgotten, without the tombstone spelling it."""
    return digest(salt, name_key(name))


def _rank(operation: Operation) -> tuple[int, str]:
    return operation.clock, operation.id


class Ledger:
    """`operations` is keyed by id. Change it only through `add`."""

    def __init__(self, operations: Iterable[Operation] = ()) -> None:
        self.operations: dict[str, Operation] = {}
        self.tombstones: list[Forget] = []
        self.erased: set[str] = set()
        self.undone: set[str] = set()
        self.faces: set[str] = set()  # those that a standing operation speaks of, whose crops must be kept
        self.roster = Roster()
        self._last = (0, "")
        self.add(operations, infer=False)

    def next_clock(self) -> int:
        return min(self._last[0] + 1, MAX_CLOCK)

    def add(self, operations: Iterable[Operation], infer: bool = True) -> Effect:
        """Takes operations from anywhere, in any order. Those already held change nothing.

        Without `infer` it writes no tombstones of its own: reading a stored log back must not change it.
        """
        fresh = {op.id: op for op in operations if op.id not in self.operations}
        effect = Effect()
        if tombstones := [op for op in fresh.values() if isinstance(op, Forget)]:
            self._admit([op for op in fresh.values() if not isinstance(op, Forget)], effect)
            self._bury(tombstones, effect, infer)
        else:
            self._admit(list(fresh.values()), effect)
        return effect

    def _admit(self, operations: list[Operation], effect: Effect) -> None:
        admitted = sorted(filter(None, map(self._purged, operations)), key=_rank)
        if not admitted:
            return
        in_order = _rank(admitted[0]) > self._last
        self._last = max(self._last, _rank(admitted[-1]))
        self.operations.update((op.id, op) for op in admitted)
        self.undone.update(op.target for op in admitted if isinstance(op, Undo))
        effect.added += admitted
        # The usual case, a new label on some faces, costs nothing for the labels before it.
        if in_order and all(isinstance(op, AboutFaces) for op in admitted):
            self._apply(admitted)
            effect.touched.update(face for op in admitted for face in faces_in(op))
        else:
            self._replay(effect)

    def _apply(self, operations: Iterable[Operation]) -> None:
        for operation in operations:
            if operation.id not in self.undone:
                self.roster.apply(operation)
                self.faces.update(faces_in(operation))

    def _replay(self, effect: Effect) -> None:
        before, self.roster = self.roster, Roster()
        faces, self.faces = self.faces, set()
        self._apply(sorted(self.operations.values(), key=_rank))
        effect.touched |= faces ^ self.faces
        effect.touched.update(face for face in faces if before.label(face) != self.roster.label(face))

    def _purged(self, operation: Operation) -> Operation | None:
        if not self.erased.isdisjoint(people_in(operation)):
            return None
        if isinstance(operation, AboutFaces) and not self.erased.isdisjoint(operation.faces):
            return replace(operation, faces=tuple(f for f in operation.faces if f not in self.erased))
        return operation

    def _bury(self, tombstones: list[Forget], effect: Effect, infer: bool) -> None:
        listed = self.erased.union(*(tombstone.erased for tombstone in tombstones))
        people = self.roster.people(faceless=True)
        for tombstone in list(tombstones) if infer else ():
            rest = self._also_meant(tombstone, people) - listed
            listed |= rest
            tombstones += overflow(rest, tombstone)
        effect.erased = listed - self.erased
        self.erased = listed
        self.tombstones += tombstones
        self._last = max(self._last, *map(_rank, tombstones))

        new = {operation.id for operation in effect.added}
        for operation in list(self.operations.values()):
            purged = self._purged(operation)
            if purged is None:
                effect.removed.append(self.operations.pop(operation.id))
            elif purged is not operation:
                self.operations[operation.id] = purged
                if operation.id not in new:
                    effect.trimmed.append(purged)
        self.operations.update((tombstone.id, tombstone) for tombstone in tombstones)
        effect.added = [*tombstones, *filter(None, map(self._purged, effect.added))]
        self._replay(effect)

    def _also_meant(self, tombstone: Forget, people: list[Person]) -> set[str]:
        """The ids that this replica takes for the tombstone's person, and its author did not know."""
        erased, spared = set(tombstone.erased), set(tombstone.spared)
        spared.update(
            op.person
            for op in self.operations.values()
            if isinstance(op, Naming) and tombstone.id in op.after
        )
        meant: set[str] = set()
        for person in people:
            namesake = tombstone.namesake == namesake_digest(tombstone.id, person.name)
            if not (namesake or person.aliases & erased):
                continue
            meant |= person.aliases
            if person.aliases.isdisjoint(spared):  # else this replica has yet to hear that they are two
                meant |= person.faces
        return meant - spared

    def look_alikes(self, ids: set[str], name: str) -> set[str]:
        """The other ids that a replica with only part of the log could take for this person's."""
        key = name_key(name)
        others: set[str] = set()
        for operation in self.operations.values():
            if isinstance(operation, Naming) and name_key(operation.name) == key:
                others.add(operation.person)
            if not ids.isdisjoint(people_in(operation)):
                others.update(people_in(operation) if isinstance(operation, Merge) else faces_in(operation))
        return others - ids


def overflow(ids: set[str], first: Forget) -> list[Forget]:
    """Further tombstones for `ids`. Replicas that know the same write the same, so a fleet makes one copy."""
    ordered = sorted(ids)
    parts = (tuple(ordered[start : start + MAX_ERASED]) for start in range(0, len(ordered), MAX_ERASED))
    return [Forget(digest(first.id, *part), first.clock, part, first.spared) for part in parts]
