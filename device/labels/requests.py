"""What people ask for, in their words, and the operations that it comes to."""

from collections.abc import Callable
from typing import Annotated, Literal

import msgspec

from ...engine.errors import FovealError
from ..ids import Text, new_id
from .ledger import Ledger, namesake_digest, overflow
from .names import name_key, tidy_name
from .operations import (
    MAX_ERASED,
    MAX_FACES,
    Forget,
    Ignore,
    Merge,
    Name,
    Naming,
    NotFace,
    NotPerson,
    Operation,
    Rename,
    Undo,
    faces_in,
)
from .roster import Person

Kind = Literal["name", "not", "not_face", "ignore", "rename", "merge", "undo", "forget"]

# For each kind: the keys that it needs, and those that it also allows.
KEYS: dict[Kind, tuple[set[str], set[str]]] = {
    "name": ({"id", "name"}, set()),
    "not": ({"id", "name"}, set()),
    "not_face": ({"id"}, set()),
    "ignore": ({"id"}, set()),
    "rename": ({"name", "to"}, set()),
    "merge": ({"name", "to"}, set()),
    "undo": (set(), {"id", "label"}),
    "forget": ({"name"}, set()),
}


class Request(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One label message. `id` is a sighting or several; `label` is what an earlier reply gave."""

    op: Kind = "name"
    id: Text | Annotated[tuple[Text, ...], msgspec.Meta(max_length=MAX_FACES)] | None = None
    name: Text | None = None
    to: Text | None = None
    label: Text | None = None
    request: Text | int | None = None

    @property
    def faces(self) -> tuple[str, ...]:
        typed = (self.id,) if isinstance(self.id, str) else self.id or ()
        return tuple(dict.fromkeys(face.strip() for face in typed))


def request_of(**keys: object) -> Request:
    """A request from a command or a form, held to the limits of a message."""
    try:
        request = msgspec.convert(keys, Request)
        msgspec.json.encode(request)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise FovealError(f"The label is not valid: {error}.") from None
    return request


def operations_for(request: Request, ledger: Ledger, latest: Callable[[], str | None]) -> list[Operation]:
    """The operations that carry a request out. `latest` gives the label that a bare undo means."""
    _check_keys(request)
    entry, faces = (new_id(), ledger.next_clock()), request.faces
    match request.op:
        case "name":
            name = tidy_name(request.name or "")
            if known := ledger.roster.called(name):
                return [Name(*entry, known.id, known.name, _namesakes(ledger, name), faces)]
            return [Name(*entry, new_id(), name, _namesakes(ledger, name), faces)]
        case "not":
            return [NotPerson(*entry, _known(ledger, request.name).id, faces)]
        case "not_face":
            return [NotFace(*entry, faces)]
        case "ignore":
            return [Ignore(*entry, faces)]
        case "rename":
            person, name = _known(ledger, request.name), tidy_name(request.to or "")
            if (other := ledger.roster.called(name)) and other is not person and other.faces:
                raise FovealError(
                    f"Somebody else is called {other.name}. If they are one person, merge them."
                )
            return [Rename(*entry, person.id, name, _namesakes(ledger, name))]
        case "merge":
            person, into = _known(ledger, request.name), _known(ledger, request.to)
            if person is into:
                raise FovealError(f"Both names mean {into.name} already.")
            return [Merge(*entry, person.id, into.id)]
        case "undo":
            return [Undo(*entry, _to_undo(request, ledger, latest))]
        case "forget":
            return [*_tombstones(ledger, tidy_name(request.name or ""))]


def _check_keys(request: Request) -> None:
    needed, allowed = KEYS[request.op]
    given = {key for key in ("id", "name", "to", "label") if getattr(request, key) not in (None, ())}
    if missing := needed - given:
        raise FovealError(f'The op "{request.op}" needs the key "{min(missing)}", with a value.')
    if extra := given - needed - allowed:
        raise FovealError(f'The op "{request.op}" does not take the key "{min(extra)}".')


def _known(ledger: Ledger, typed: str | None) -> Person:
    name = tidy_name(typed or "")
    if person := ledger.roster.called(name):
        return person
    raise FovealError(f"Nobody is called {name}.")


def _namesakes(ledger: Ledger, name: str) -> tuple[str, ...]:
    return tuple(t.id for t in ledger.tombstones if t.namesake == namesake_digest(t.id, name))[-MAX_ERASED:]


def _to_undo(request: Request, ledger: Ledger, latest: Callable[[], str | None]) -> str:
    target = request.label
    if target is None and request.faces:
        standing = (op for op in ledger.operations.values() if op.id not in ledger.undone)
        about = [(op.clock, op.id) for op in standing if not set(request.faces).isdisjoint(faces_in(op))]
        target = max(about)[1] if about else None
    elif target is None:
        target = latest()
    operation = ledger.operations.get(target or "")
    if operation is None:
        raise FovealError("There is no such label to undo.")
    if isinstance(operation, Forget):
        earlier = [
            (op.clock, op.id)
            for op in ledger.operations.values()
            if op.clock < operation.clock and op.id not in ledger.undone and not isinstance(op, Forget | Undo)
        ]
        advice = f" To undo the label before it, give its id: {max(earlier)[1]}." if earlier else ""
        raise FovealError(f"Forgetting cannot be undone.{advice}")
    if isinstance(operation, Undo) or operation.id in ledger.undone:
        raise FovealError("That is undone already. To have it back, give the label again.")
    return operation.id


def _tombstones(ledger: Ledger, name: str) -> list[Forget]:
    roster, key = ledger.roster, name_key(name)
    person = roster.called(name)
    people = set(person.aliases) if person else set()
    namings = [op for op in ledger.operations.values() if isinstance(op, Naming)]
    # An undone label still holds a name and a crop.
    people |= {op.person for op in namings if name_key(op.name) == key and not roster.person(op.person)}
    if not people:
        raise FovealError(f"Nobody is called {name}.")
    once_theirs = {
        face for op in namings if isinstance(op, Name) and op.person in people for face in op.faces
    }
    faces = {face for face in once_theirs if roster.label(face).person is None}
    faces |= person.faces if person else set()

    salt = new_id()
    spared = tuple(sorted(ledger.look_alikes(people | faces, name))[:MAX_ERASED])
    listed = (*sorted(people), *sorted(faces))
    first = Forget(salt, ledger.next_clock(), listed[:MAX_ERASED], spared, namesake_digest(salt, name))
    return [first, *overflow(set(listed[MAX_ERASED:]), first)]
