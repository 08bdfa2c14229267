"""The frame loop: frames in, records and events out, and everything else between frames."""

import logging
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..engine.errors import FovealError
from ..engine.shapes import ShapeTracker
from .events import ShapeEvents
from .ids import new_id
from .labels.ledger import Effect
from .observation import Observation, record_of
from .profile import BLIND, Profile
from .protocol.records import Event, Record, person_of
from .sources.source import Frame, Source
from .store.camera_store import CameraStore
from .store.database import StoreError
from .store.labels import LabelEffects
from .system.control import Service, offered
from .system.findings import Finding
from .system.systemd import Notifier

if TYPE_CHECKING:
    from .faces.pipeline import FacePipeline

log = logging.getLogger(__name__)

EXPIRY_SECONDS = 60
MAX_UNSTORED = 1000  # events held in memory while the disk refuses them


class Part:
    """Something that rides along with the frame loop. Every method runs on the loop's thread."""

    def between_frames(self) -> None:
        """Called after each frame, and four times a second while there are none."""

    def on_frame(self, frame: Frame, record: Record) -> None:
        """The frame's pixels are valid only during the call."""

    def on_events(self, events: list[Event]) -> None:
        """Events as they happen, after they are queued."""

    def on_sighting_stored(self, sighting: str) -> None:
        """Its crop is new in the store, or better than before."""

    def on_labels(self, effect: Effect) -> None:
        """Labels have changed, and the change is on disk."""

    def on_failure(self, error: Exception) -> bool:
        """Seeing failed. Return True if that is mended, and the loop may go on."""
        return False

    def check(self, begin: bool) -> list[Finding]:
        """For `foveal doctor`: with `begin`, start a round trip. Say whether it has come back since."""
        return []

    def close(self) -> None:
        """The loop has ended. Parts close last to first."""


class Camera(Service, LabelEffects):
    """It sees nothing until `swap` gives it a profile. Call `queue_events` if anything empties the outbox."""

    def __init__(self, store: CameraStore, source: Source) -> None:
        super().__init__(store.database)
        self.store, self.source, self.profile = store, source, BLIND
        self.parts: list[Part] = []
        self._queues_events = False
        self.stopping = False  # a signal handler or another thread may set this
        self.frames = 0
        self.faces: FacePipeline | None = None
        self._troubles: dict[str, str] = {}
        self._frame_index = 0
        self._shape_events = ShapeEvents()
        self._unstored: deque[Event] = deque(maxlen=MAX_UNSTORED)
        self._lost = 0
        self._expired_at = float("-inf")
        self._tracker = ShapeTracker(BLIND.shapes, BLIND.areas, new_id)
        self._frames_checked = 0
        self._notifier = Notifier()
        store.labels.effects = self

    def erase_forgotten(self, ids: set[str]) -> None:
        self.store.erase_forgotten(ids)
        kept = [event for event in self._unstored if ids.isdisjoint((event["id"], person_of(event)))]
        self._unstored = deque(kept, MAX_UNSTORED)

    def on_labels(self, effect: Effect) -> None:
        if self.faces:
            self.faces.on_labels(effect)
        for part in self.parts:
            part.on_labels(effect)

    def queue_events(self) -> None:
        """From now on. The first are the ends of whatever a crash left open, with the time last heard of."""
        self._queues_events = True
        for event in self.store.open_events.latest():
            if event["type"] == "face":
                event["name"], event["present"] = self.store.labels.roster.name_of(event["person"]), False
            event["phase"] = "end"
            self._unstored.append(event)
        if self._unstored:
            self._attempt("outbox", self._store_events)

    def problems(self) -> list[str]:
        """What is wrong just now, in words for the operator."""
        stalled = [f"{self.source.name}: {self.source.problem}"] if self.source.problem else []
        return [*stalled, *self._troubles.values()]

    @offered
    def why(self, sighting: str) -> list[str]:
        if not self.faces:
            raise FovealError("The camera is running without faces.")
        return self.faces.explain(sighting)

    @offered
    def check(self, begin: bool) -> list[Finding]:
        """How the round trips have gone since the call that began them."""
        if begin:
            self._frames_checked = self.frames
        if self.frames > self._frames_checked:
            found = [Finding("camera", f"Frames are coming from {self.source.name}.")]
        else:
            words = f"{self.source.name}: {self.source.problem or 'no frame has come'}."
            mend = "Check its cable, power and address, and that nothing else holds it."
            found = [Finding("camera", words, mend)]
        mend = "Mend that cause; the camera tries again by itself."
        found += [Finding("running", words, mend) for words in set(self._troubles.values())]
        return found + [finding for part in self.parts for finding in part.check(begin)]

    def swap(self, profile: Profile) -> None:
        """Sees with another profile from the next frame on. If that cannot be loaded, nothing changes."""
        old = self.profile
        kept = ("faces", "areas", "rules", "model_folders")
        if any(getattr(profile, name) != getattr(old, name) for name in kept):
            faces = self._faces_for(profile)
            self._announce(self._end_faces())
            self._use_faces(faces)
        if (profile.shapes, profile.areas) != (old.shapes, old.areas):
            self._tracker = ShapeTracker(profile.shapes, profile.areas, new_id)
        self.profile = profile

    def _faces_for(self, profile: Profile) -> "FacePipeline | None":
        if not profile.faces.enabled:
            return None
        from .faces.pipeline import FacePipeline  # OpenCV's networks load only for faces

        return FacePipeline(self.store, profile, self._sighting_stored)

    def _use_faces(self, faces: "FacePipeline | None") -> None:
        if self.faces:
            self.faces.close()
        self.faces = faces

    def _sighting_stored(self, sighting: str) -> None:
        for part in self.parts:
            part.on_sighting_stored(sighting)

    def run(self) -> None:
        """Until the source ends or `stopping` is set."""
        try:
            self._between_frames()
            for frame in self.source.frames():
                if self.stopping:
                    break
                if frame is not None:
                    self._see(frame)
                self._between_frames()
            self._announce(self._shape_events.end_all() + self._end_faces())
        finally:
            self._use_faces(None)
            for part in reversed(self.parts):
                part.close()

    def _end_faces(self) -> list[Event]:
        if not self.faces:
            return []
        self.faces.recogniser.end_all()
        return self.faces.events()

    def _see(self, frame: Frame) -> None:
        self._frame_index = frame.index
        try:
            seen = self._observe(frame)
        except Exception as error:  # a part may be able to put back the profile that worked
            if any(part.on_failure(error) for part in self.parts):
                return
            raise
        self.frames += 1
        record = record_of(seen, self.store.labels.roster, frame.index, frame.file)
        events = list(self._shape_events.after(record, self._tracker.present))
        self._announce(events + (self.faces.events() if self.faces else []))
        for part in self.parts:
            part.on_frame(frame, record)

    def _observe(self, frame: Frame) -> Observation:
        seen = Observation()
        if self.profile.shapes.enabled:
            seen.shapes = self._tracker.update(frame.picture, frame.time)
            self._name_shapes(seen)
        if self.faces:
            seen.faces = self.faces.watch(frame.picture, frame.time, seen, self.source.live)
            if seen.leave_out_features():
                self._name_shapes(seen)
        return seen

    def _name_shapes(self, seen: Observation) -> None:
        try:
            seen.verdict = self.profile.theory.classify(seen.shapes)
            self._troubles.pop("theory", None)
        except FovealError as error:  # such as runaway recursion on one scene: its shapes go unnamed
            seen.verdict = None
            if not any(part.on_failure(error) for part in self.parts):
                self._trouble("theory", error)

    def _between_frames(self) -> None:
        self._notifier.alive(self.problems())
        for part in self.parts:
            self._attempt(type(part).__name__, part.between_frames)
        if self.faces:
            self.faces.between_frames()
        self._announce(self.faces.events() if self.faces else [])
        if time.monotonic() - self._expired_at > EXPIRY_SECONDS:
            self._expired_at = time.monotonic()
            self._attempt("expiry", self._expire)

    def _expire(self) -> None:
        expired = self.store.labels.faces.expire(self.profile.faces.keep_days)
        if self.faces:
            self.faces.drop(expired)

    def _attempt(self, what: str, work: Callable[[], None]) -> None:
        """A full disk is said once and tried again. It is no reason to stop seeing."""
        try:
            work()
        except StoreError as error:
            self._trouble(what, error)
        else:
            self._troubles.pop(what, None)

    def _trouble(self, what: str, error: FovealError) -> None:
        if str(error) not in self._troubles.values():
            log.warning("%s", error)
        self._troubles[what] = str(error)

    def _announce(self, events: list[Event]) -> None:
        for event in events:
            event["frame"], event["time"] = self._frame_index, round(time.time(), 3)
        if self._queues_events and (events or self._unstored):
            self._lost += max(0, len(self._unstored) + len(events) - MAX_UNSTORED)
            self._unstored += events
            self._attempt("outbox", self._store_events)
        if events:
            for part in self.parts:
                part.on_events(events)

    def _store_events(self) -> None:
        with self._db.transaction():
            self.store.outbox.put(self._unstored, self._lost)
            self.store.open_events.follow(self._unstored)
        self._unstored.clear()
        self._lost = 0
