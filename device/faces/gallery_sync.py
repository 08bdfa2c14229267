"""Keeps a recogniser in step with the labels. The camera, `look` and the hub all use it."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from ...engine.errors import FovealError
from ...engine.faces.values import Example
from ..labels.ledger import Effect
from ..store.database import Database, StoreError
from ..store.labels import Labels

if TYPE_CHECKING:
    from ...engine.faces import Recogniser

log = logging.getLogger(__name__)


class GallerySync:
    """Faces wait in a queue to be taught, since one from another front end has to be described again."""

    def __init__(self, database: Database, labels: Labels, recogniser: "Recogniser", front_end: str) -> None:
        self._db, self._labels, self._recogniser, self._front_end = database, labels, recogniser, front_end
        self._waiting = dict.fromkeys(sorted(labels.ledger.faces))

    @property
    def behind(self) -> int:
        """How many faces are still to be taught."""
        return len(self._waiting)

    def add(self, faces: Iterable[str]) -> None:
        """Queues stored faces that have no label, such as sightings from before a restart."""
        self._waiting.update(dict.fromkeys(faces))

    def drop(self, faces: Iterable[str]) -> None:
        for face in faces:
            self._waiting.pop(face, None)
            self._recogniser.drop(face)

    def on_labels(self, effect: Effect) -> None:
        people = effect.forgotten()
        # What the recogniser believes may be ahead of what the store has recorded.
        if believed := {face for person in people for face in self._recogniser.sightings_of(person)}:
            self._labels.erase_sightings(believed)
        for person in people:
            self._recogniser.forget(person)
        self.drop(effect.erased | believed)
        again = (effect.touched | (believed & self._labels.ledger.faces)) - effect.erased
        self._waiting = dict.fromkeys(sorted(again)) | self._waiting

    def catch_up(self, seconds: float = float("inf")) -> None:
        """Teaches waiting faces for about that long."""
        deadline = time.monotonic() + seconds
        memos = []
        while self._waiting and time.monotonic() <= deadline:
            face = next(iter(self._waiting))
            del self._waiting[face]
            if memo := self._teach(face):
                memos.append((face, memo))
        if memos and self._db.writable:
            with suppress(StoreError), self._db.transaction():  # only a cache
                for face, memo in memos:
                    self._labels.faces.keep_memo(face, self._front_end, memo)

    def _teach(self, face: str) -> bytes | None:
        """Returns the face's memo if that is new."""
        faces, label = self._labels.faces, self._labels.roster.label(face)
        memo, crop = faces.memo(face, self._front_end), faces.crop(face)
        if crop is None:
            return None  # it is taught when its crop arrives
        example = Example(face, crop, memo, label.person, label.not_people, label.is_face, faces.age(face))
        try:
            made = self._recogniser.teach(example)
        except FovealError as error:
            log.warning("The stored face %s cannot be used: %s", face, error)
            return None
        return None if made == memo else made
