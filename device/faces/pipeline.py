"""The faces side of a running camera: follows sightings, stores their crops and reports their names."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ...engine.errors import FovealError
from ...engine.faces.values import Change, Face
from ...engine.picture import Picture
from ..labels.ledger import Effect
from ..models import load_front_end
from ..observation import Observation, face_record
from ..profile import Profile
from ..protocol.records import UNSTAMPED, Event, FaceEvent
from ..store.camera_store import CameraStore
from ..store.database import StoreError
from ..system.clock import hour_of_day
from ..wording import face_words, reason_lines
from .gallery_sync import GallerySync
from .training import Trainer, recogniser_for

RESTORED = 2000  # unlabelled sightings that a restart brings back, so that a new label can still rename them
TEACHING_SECONDS = 0.05  # between two frames
STARTING_SECONDS = 20


class FacePipeline:
    """`on_stored` hears the id of each sighting whose crop has just been stored or bettered."""

    def __init__(self, store: CameraStore, profile: Profile, on_stored: Callable[[str], None]) -> None:
        self._db, self._labels, self._on_stored = store.database, store.labels, on_stored
        front_end = load_front_end(profile.faces.front_end, profile.model_folders)
        self.front_end: str = front_end.name
        self.recogniser = recogniser_for(self._db, profile, front_end)
        self._gallery = GallerySync(self._db, self._labels, self.recogniser, self.front_end)
        self._trainer = Trainer(self._db, self._labels, self.recogniser, profile, self.front_end)
        self._in_view: dict[str, tuple[Face, tuple[object, ...]]] = {}  # with what was last said of each
        self._relabelled = False
        self._gallery.catch_up(STARTING_SECONDS)
        self._gallery.add(self._labels.faces.unlabelled(RESTORED))

    def close(self) -> None:
        self._trainer.cancel()

    def on_labels(self, effect: Effect) -> None:
        self._gallery.on_labels(effect)
        self._trainer.on_labels(effect)
        self._relabelled = True

    def watch(self, picture: Picture, moment: float, seen: Observation, live: bool) -> list[Face]:
        """A recording was not made at the present time of day, so only a live source has one."""
        return self.recogniser.watch(picture, moment, hour_of_day() if live else None, seen.named_boxes())

    def between_frames(self) -> None:
        self._gallery.catch_up(TEACHING_SECONDS)
        if not self._gallery.behind:
            self._trainer.step()

    def drop(self, faces: list[str]) -> None:
        self._gallery.drop(face for face in faces if face not in self._in_view)

    def explain(self, sighting: str) -> list[str]:
        if sighting not in self.recogniser:
            raise FovealError(f"The camera does not hold a sighting {sighting!r}. It may have faded.")
        roster = self._labels.roster
        answer = face_words(face_record(self.recogniser.face(sighting), roster))
        return [answer, *reason_lines(self.recogniser.why(sighting), roster)]

    def events(self) -> list[Event]:
        """What has changed since the last call. A crop is stored before its sighting is announced."""
        changes = self.recogniser.changes()
        if self._relabelled and not self._gallery.behind:
            self._relabelled = False
            changes += self._unspoken({change.face.id for change in changes})
        return [event for change in changes if (event := self._event(change))]

    def _unspoken(self, spoken: set[str]) -> list[Change]:
        """The recogniser knows no names, so it says nothing of a rename, nor of a face that was erased."""
        return [
            Change("update", self.recogniser.face(sighting))
            if sighting in self.recogniser
            else Change("end", replace(face, person=None))
            for sighting, (face, _) in self._in_view.items()
            if sighting not in spoken
        ]

    def _event(self, change: Change) -> FaceEvent | None:
        face, phase = change.face, change.phase
        record = face_record(face, self._labels.roster)
        said = (record["name"], record["zones"])
        if face.id in self._in_view or phase == "new":
            if phase == "update" and self._in_view[face.id][1] == said:
                return None
            self._in_view[face.id] = (face, said)
            if phase == "end":
                del self._in_view[face.id]
        elif phase == "end" or not self._is_renamed(face.id, record["person"]):
            return None
        with suppress(StoreError):  # the camera reports a full disk when it stores the event
            self._store(change, record["person"])
        return {"type": "face", "phase": phase, **record, "present": face.id in self._in_view, **UNSTAMPED}

    def _is_renamed(self, sighting: str, person: str | None) -> bool:
        """Whether this is an earlier sighting of this camera's whose name has changed."""
        faces = self._labels.faces
        return faces.seen(sighting) is not None and faces.taken_for(sighting) != person

    def _store(self, change: Change, person: str | None) -> None:
        faces, sighting = self._labels.faces, change.face.id
        if sighting in self._labels.ledger.erased:
            return
        fresh = change.phase != "update" or sighting not in faces
        keepsake = self.recogniser.keepsake(sighting) if fresh and sighting in self.recogniser else None
        with self._db.transaction():
            if keepsake:
                faces.keep_with_memo(sighting, keepsake, self.front_end, time.time())
            faces.take_for(sighting, person)
        if keepsake:
            self._on_stored(sighting)
