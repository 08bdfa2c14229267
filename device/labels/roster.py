"""What a log of operations comes to: who is known, and what is said of each face."""

from msgspec import Struct
from msgspec.structs import replace

from .names import name_key
from .operations import AboutFaces, Ignore, Merge, Name, NotFace, NotPerson, Operation, Rename


class FaceLabel(Struct, frozen=True):
    """All that people have said of one face."""

    person: str | None = None
    not_people: frozenset[str] = frozenset()
    is_face: bool = True
    ignored: bool = False


class Person(Struct):
    """`aliases` holds every id that has come to mean this person, their own included."""

    id: str
    name: str
    aliases: set[str]
    faces: set[str] = set()


class Roster:
    """Takes operations in log order. One name is one person: namesakes are merged."""

    def __init__(self) -> None:
        self._by_id: dict[str, Person] = {}
        self._by_name: dict[str, Person] = {}
        self._labels: dict[str, FaceLabel] = {}  # people here may be aliases

    def person(self, person_id: str | None) -> Person | None:
        return self._by_id.get(person_id or "")

    def called(self, name: str) -> Person | None:
        return self._by_name.get(name_key(name))

    def name_of(self, person_id: str | None) -> str | None:
        person = self.person(person_id)
        return person.name if person else None

    def people(self, faceless: bool = False) -> list[Person]:
        """In the order of their names. Those whose every face was relabelled are left out by default."""
        return [person for _, person in sorted(self._by_name.items()) if faceless or person.faces]

    def count(self) -> int:
        """How many `people` gives."""
        return sum(1 for person in self._by_name.values() if person.faces)

    def label(self, face: str) -> FaceLabel:
        label = self._labels.get(face)
        if label is None:
            return FaceLabel()
        person = self._by_id[label.person].id if label.person else None
        others = frozenset(self._by_id[other].id for other in label.not_people) - {person}
        return FaceLabel(person, others, label.is_face, label.ignored)

    def apply(self, operation: Operation) -> None:
        if isinstance(operation, Name):
            self._meet(operation.person, operation.name)
        if isinstance(operation, AboutFaces):
            for face in operation.faces:
                self._relabel(face, operation)
        elif isinstance(operation, Rename) and (person := self.person(operation.person)):
            self._rename(person, operation.name)
        elif isinstance(operation, Merge):
            person, into = self.person(operation.person), self.person(operation.into)
            if person and into:
                self._merge(person, into)

    def _meet(self, person_id: str, name: str) -> None:
        if person_id not in self._by_id:
            person = self._by_name.setdefault(name_key(name), Person(person_id, name, set()))
            person.aliases.add(person_id)
            self._by_id[person_id] = person

    def _relabel(self, face: str, operation: AboutFaces) -> None:
        old = self.label(face)
        match operation:
            case Name():
                person_id = self._by_id[operation.person].id
                new = FaceLabel(person_id, old.not_people - {person_id})
            case NotPerson():
                if not (denied := self.person(operation.person)):
                    return
                kept = None if old.person == denied.id else old.person
                new = replace(old, person=kept, not_people=old.not_people | {denied.id})
            case NotFace():
                new = FaceLabel(is_face=False)
            case Ignore():
                new = FaceLabel(not_people=old.not_people, ignored=True)
        if old.person:
            self._by_id[old.person].faces.discard(face)
        if new.person:
            self._by_id[new.person].faces.add(face)
        self._labels[face] = new

    def _rename(self, person: Person, name: str) -> None:
        if namesake := self.called(name):
            self._merge(namesake, person)
        del self._by_name[name_key(person.name)]
        person.name = name
        self._by_name[name_key(name)] = person

    def _merge(self, person: Person, into: Person) -> None:
        if person is not into:
            del self._by_name[name_key(person.name)]
            into.aliases |= person.aliases
            into.faces |= person.faces
            self._by_id.update(dict.fromkeys(person.aliases, into))
