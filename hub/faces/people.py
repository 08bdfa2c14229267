"""The people who are known: their faces, where each was last seen and why."""

import threading
from typing import TYPE_CHECKING, Any

import msgspec

from ...device.labels.names import name_key, tidy_name
from ...device.labels.roster import Person
from ...device.protocol.sync import MAX_REASONS, SentReasons
from ...device.store.database import Database
from ...device.store.labelling import LabelService
from ...device.store.labels import Labels
from ...device.system.control import offered
from ...device.wording import reason_lines
from ...engine.errors import FovealError
from ..fleet.cameras import Cameras
from ..part import HubPart, NotFoundError, Row, Rows, page_of, window
from .grouping import Grouping

if TYPE_CHECKING:
    from ...engine.faces import FrontEnd

RECENT_SIGHTINGS = 200  # looked through for the people seen lately

Lines = list[str]


class People(HubPart):
    def __init__(self, database: Database, labels: Labels, cameras: Cameras, grouping: Grouping) -> None:
        super().__init__(database)
        self._labels, self._cameras, self._grouping = labels, cameras, grouping
        self._enrolling = threading.Lock()
        self._front_end: FrontEnd | None = None

    def enrol_photo(
        self, name: str, data: bytes, filename: str, box: tuple[int, int, int, int] | None = None
    ) -> str:
        """Labels the one face in an image file. It is slow, so call it without the hub's lock."""
        from ...device.images import decode_image
        from ...engine.faces import keepsake_of

        name = tidy_name(name)
        with self._enrolling:
            self._front_end = self._front_end or self._grouping.new_front_end()
            photo = keepsake_of(self._front_end, decode_image(data, filename), box)
        return LabelService(self._db, self._labels).enrol(name, [photo], self._front_end.name)[0]

    @offered
    def crop(self, face: str) -> bytes:
        """A JPEG."""
        if crop := self._labels.faces.crop(face):
            return crop
        raise NotFoundError(f"There is no face {face[:80]!r}. It may have expired.")

    @offered
    def crops(self, faces: Lines) -> dict[str, bytes]:
        """Those that are still there."""
        return {face: crop for face in faces if (crop := self._labels.faces.crop(face))}

    @offered
    def count(self) -> int:
        return self._labels.roster.count()

    @offered
    def names(self) -> Lines:
        return [person.name for person in self._labels.roster.people()]

    @offered
    def find(self, name: str) -> str:
        """The id of the person with this name."""
        if person := self._labels.roster.called(name):
            return person.id
        raise FovealError(f"Nobody is called {tidy_name(name)}.")

    @offered
    def recent(self, most: int = 8) -> Rows:
        """Those seen most lately."""
        query = "SELECT person FROM sightings WHERE person IS NOT NULL ORDER BY time DESC LIMIT ?"
        seen = dict.fromkeys(person for (person,) in self._db.rows(query, (RECENT_SIGHTINGS,)))
        people = {person.id: person for person in map(self._labels.roster.person, seen) if person}
        return [self._row(person) for person in page_of([*people.values()], 0, most)]

    @offered
    def get(self, person_id: str, start: int = 0, most: int = 24) -> Row:
        """One person, with a page each of their labelled faces and of their sightings."""
        person = self._labels.roster.person(person_id)
        if person is None:
            raise NotFoundError("There is no such person.")
        row = self._row(person)
        counting = f"SELECT count(*) FROM sightings WHERE person IN ({_places(person)})"
        return row | {
            "photos": [*page_of(sorted(person.faces - self._labels.missing), start, most)],
            "sightings": self._sightings(person, start, most),
            "sighting_count": self._db.value(counting, [*person.aliases]),
            "why": self.why(row["last_seen"]["sighting"]) if row["last_seen"] else [],
        }

    def _row(self, person: Person) -> Row:
        return {
            "id": person.id,
            "name": person.name,
            "faces": len(person.faces),
            "face": min(person.faces - self._labels.missing, default=None),
            "last_seen": next(iter(self._sightings(person, 0, 1)), None),
        }

    def _sightings(self, person: Person, start: int, most: int) -> Rows:
        query = f"""SELECT id, camera, time, zones, iif(reported = person, confidence, NULL) FROM sightings
            WHERE person IN ({_places(person)}) ORDER BY time DESC LIMIT ? OFFSET ?"""
        rows = self._db.rows(query, [*person.aliases, *window(start, most)])
        return [
            {
                "sighting": face,
                "camera": camera,
                "time": moment,
                "zones": msgspec.json.decode(zones or b"[]"),
                "confidence": confidence,
                "labelled": face in person.faces,
                "in_view": self._cameras.in_view(camera, face),
            }
            for face, camera, moment, zones, confidence in rows
        ]

    def _explained(self, sighting: str) -> tuple[str, Any]:
        """Who gave a sighting its name, and the rules that weighed most: the camera's, or else the hub's."""
        roster = self._labels.roster
        if labelled := roster.name_of(roster.label(sighting).person):
            return f"Labelled as {labelled}.", ()
        query = "SELECT camera, person, reported, why, suggestion FROM sightings WHERE id = ?"
        for camera, taken_for, reported, why, suggestion in self._db.rows(query, (sighting,)):
            person = roster.person(taken_for or suggestion)
            if person is None:
                return "It is like nobody who is known.", ()
            ours = self._grouping.why(sighting, person.aliases)[:MAX_REASONS]
            if taken_for is None:
                return f"It has no name yet, and may be {person.name}.", ours
            if taken_for != reported:
                return f"One of a group that was named {person.name}.", ours
            meant, theirs = msgspec.json.decode(why or b"[null, []]", type=tuple[str | None, SentReasons])
            return f"Recognised as {person.name} by {camera}.", theirs if meant in person.aliases else ours
        raise NotFoundError(f"There is no sighting {sighting[:80]!r}. It may have expired.")

    @offered
    def why(self, sighting: str) -> Lines:
        summary, reasons = self._explained(sighting)
        return [summary, *(reason_lines(reasons, self._labels.roster) if reasons else ())]

    @offered
    def reasons(self, sighting: str) -> Row:
        """What `why` says, as values. A reason's `face` is the one behind it, if its crop is here."""
        summary, reasons = self._explained(sighting)
        name_of = self._labels.roster.name_of
        rows = [
            {
                "rule": reason.rule,
                "weight": float(reason.weight),
                "atoms": [name_of(atom) or atom for atom in reason.atoms],
                "face": reason.blob if reason.blob and reason.blob in self._labels.faces else None,
                "name": name_of(reason.person),
            }
            for reason in reasons
        ]
        return {"summary": summary, "reasons": rows}

    @offered
    def list(self, start: int = 0, most: int = 100, search: str = "") -> Rows:
        """In the order of their names."""
        people, wanted = self._labels.roster.people(), name_key(search)
        found = [person for person in people if wanted in name_key(person.name)] if wanted else people
        return [self._row(person) for person in page_of(found, start, most)]


def _places(person: Person) -> str:
    return ", ".join("?" * len(person.aliases))
