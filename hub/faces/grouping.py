"""The hub's own recogniser, which tells that unknown faces from different cameras are one visitor."""

import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future
from itertools import islice
from typing import TYPE_CHECKING

from ...device.faces.gallery_sync import GallerySync
from ...device.labels.ledger import Effect
from ...device.store.database import Database
from ...device.store.labels import Labels
from ...device.system.control import offered
from ...engine.errors import FovealError
from ...engine.settings import FrontEndName
from ..part import HubPart
from .sightings import Grouped, SightingLog, visitor_like

if TYPE_CHECKING:
    from ...engine.faces import FrontEnd, Recogniser
    from ...engine.markov import Reason

HELD = 4000  # unlabelled sightings. Older ones keep the group that they had, and move with it.
BATCH = 32
TEACHING_SECONDS = 0.04  # in one turn of the loop


class Grouping(HubPart):
    """Starts when the first sighting waits, so neither a command nor a hub for shapes loads face models."""

    def __init__(
        self,
        database: Database,
        labels: Labels,
        sightings: SightingLog,
        front_end: FrontEndName | None,
        running: bool,
    ) -> None:
        super().__init__(database)
        self._labels, self._sightings = labels, sightings
        self._front_end, self._running = front_end, running
        self._queue = dict.fromkeys(sightings.latest_waiting(HELD) if running else ())
        self._held: dict[str, None] = {}  # oldest first
        self._answers: dict[str, Grouped] = {}
        self._unread: set[str] = set()
        self._loading: Future[FrontEnd] | None = None
        self._working: tuple[Recogniser, GallerySync] | None = None

    def new_front_end(self) -> "FrontEnd":
        """Slow the first time: call it without the hub's lock."""
        from ...device.models import load_front_end

        front_end = load_front_end(self._front_end)
        front_end.prepare()
        return front_end

    @offered
    def behind(self) -> int:
        """About how many faces have yet to be grouped, or looked at again."""
        return len(self._queue) + max(len(self._unread), self._working[1].behind if self._working else 0)

    @property
    def busy(self) -> bool:
        return bool(self._working and self.behind())

    def on_labels(self, effect: Effect) -> None:
        if self._working:
            self._unread.update(self._held, self._answers, effect.touched)  # any suggestion may change
            self._working[1].on_labels(effect)

    def _load(self, loading: "Future[FrontEnd]") -> None:
        try:
            loading.set_result(self.new_front_end())
        except FovealError as error:
            loading.set_exception(error)

    def _start(self) -> None:
        if self._loading is None:
            self._loading = Future()
            threading.Thread(target=self._load, args=(self._loading,), name="models", daemon=True).start()
        elif self._loading.done():
            if error := self._loading.exception():  # raised on each turn, it stays among the hub's problems
                raise FovealError(f"Unknown faces cannot be grouped: {error}")
            from ...engine.faces import Recogniser

            front_end, labels = self._loading.result(), self._labels
            recogniser = Recogniser(front_end)
            self._working = recogniser, GallerySync(self._db, labels, recogniser, front_end.name)
            self._unread.update(face for face in labels.ledger.faces if not labels.roster.label(face).person)

    def step(self) -> None:
        fresh, gone = self._sightings.fresh, self._sightings.gone
        self._queue.update(dict.fromkeys(fresh))
        self._drop(gone)
        fresh.clear()
        gone.clear()
        if self._working is None:
            if self._queue and self._running:
                self._start()
        elif self.busy:
            self._work(*self._working)

    def _work(self, recogniser: "Recogniser", gallery: GallerySync) -> None:
        recogniser.wait_until(time.monotonic())
        if not gallery.behind:
            batch = list(islice(self._queue, BATCH))
            for face in batch:
                del self._queue[face]
                self._held[face] = None
            gallery.add(batch)
            self._unread.update(batch)
        gallery.catch_up(TEACHING_SECONDS)
        if not gallery.behind:
            self._unread.update(change.face.id for change in recogniser.changes())
            self._record(recogniser)
            self._drop(list(islice(self._held, max(len(self._held) - HELD, 0))))

    def _record(self, recogniser: "Recogniser") -> None:
        changed = {}
        for face in self._unread:
            label = self._labels.roster.label(face)
            if face not in recogniser or label.person:
                continue
            answer = recogniser.face(face)
            if answer.person:  # to ignore one face of somebody known is not to ignore the others
                grouped = Grouped(face if label.ignored else visitor_like(answer.person), answer.person)
            else:
                grouped = Grouped(answer.group, answer.suggestion)
            if grouped != self._answers.get(face):
                changed[face] = grouped
        self._sightings.regroup(changed, self._answers)
        self._answers.update(changed)
        self._unread.clear()

    def _drop(self, faces: Iterable[str]) -> None:
        """Labelled faces stay with the recogniser."""
        for face in faces:
            self._queue.pop(face, None)
            self._held.pop(face, None)
            if face not in self._labels.ledger.faces:
                self._answers.pop(face, None)
                if self._working:
                    self._working[1].drop([face])

    def why(self, face: str, people: set[str]) -> "list[Reason]":
        """The hub's own reasons, if it too takes the face for one of `people`, or suggests them."""
        if self._working is None or face not in self._working[0]:
            return []
        answer = self._working[0].face(face)
        return self._working[0].why(face) if (answer.person or answer.suggestion) in people else []
