"""The entries of the label log. They are stored and sent in this one form."""

from typing import Annotated, TypeAlias

import msgspec

from ...engine.errors import FovealError
from ..ids import Id
from .names import tidy_name

MAX_FACES = 256  # in one label
MAX_ERASED = 1000  # ids in one tombstone; more take several
MAX_CLOCK = 2**53

Faces: TypeAlias = Annotated[tuple[Id, ...], msgspec.Meta(max_length=MAX_FACES)]
ManyIds: TypeAlias = Annotated[tuple[Id, ...], msgspec.Meta(max_length=MAX_ERASED)]


class Entry(msgspec.Struct, frozen=True, tag_field="op", forbid_unknown_fields=True, omit_defaults=True):
    """Entries take effect in the order of (`clock`, `id`). The clock is logical, never the time of day."""

    id: Id
    clock: Annotated[int, msgspec.Meta(ge=0, le=MAX_CLOCK)]


class Naming(Entry, frozen=True):
    """Gives `person` a name. `after` lists the tombstones of namesakes whom this is not meant to be."""

    person: Id
    name: str
    after: ManyIds

    def __post_init__(self) -> None:
        try:
            if tidy_name(self.name) != self.name:
                raise ValueError("The name has stray spacing or is not in Unicode form NFC.")
        except FovealError as error:
            raise ValueError(str(error)) from None


class Name(Naming, frozen=True, tag="name"):
    """These faces are `person`, who is called `name` if nobody has met them yet."""

    faces: Faces


class Rename(Naming, frozen=True, tag="rename"):
    pass


class NotPerson(Entry, frozen=True, tag="not"):
    person: Id
    faces: Faces


class NotFace(Entry, frozen=True, tag="not_face"):
    faces: Faces


class Ignore(Entry, frozen=True, tag="ignore"):
    """These faces stay unknown, and nobody is asked about them again."""

    faces: Faces


class Merge(Entry, frozen=True, tag="merge"):
    person: Id
    into: Id


class Undo(Entry, frozen=True, tag="undo"):
    target: Id


class Forget(Entry, frozen=True, tag="forget"):
    """A tombstone for the ids of people and faces in `erased`.

    A replica that was apart may know the same person by other ids. It finds them by `namesake`, a digest of
    the name salted with this entry's id, and leaves alone the look-alike ids in `spared`.
    """

    erased: ManyIds
    spared: ManyIds = ()
    namesake: Id | None = None


Operation: TypeAlias = Name | Rename | NotPerson | NotFace | Ignore | Merge | Undo | Forget
AboutFaces: TypeAlias = Name | NotPerson | NotFace | Ignore


def faces_in(operation: Operation) -> tuple[str, ...]:
    """The faces whose crops the operation needs."""
    return operation.faces if isinstance(operation, AboutFaces) else ()


def people_in(operation: Operation) -> tuple[str, ...]:
    """The people that the operation speaks of."""
    if isinstance(operation, Merge):
        return operation.person, operation.into
    return (operation.person,) if isinstance(operation, Naming | NotPerson) else ()
