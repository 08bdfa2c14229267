"""A camera's store, as its one writer holds it or as a reader sees it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from ..system.control import Caller, Service, lock_in_turn
from .database import Database
from .labelling import LabelService
from .labels import LabelEffects, Labels
from .location import STORE, WriterLock
from .open_events import OpenEvents
from .outbox import Outbox


class CameraStore(LabelEffects):
    """Holds the lock on a camera's state. `in_turn` waits for a short command that has it."""

    def __init__(self, folder: Path, in_turn: bool = False) -> None:
        with ExitStack() as stack:
            stack.enter_context(lock_in_turn(folder) if in_turn else WriterLock(folder))
            self.folder = folder
            self.database = stack.enter_context(Database(folder / STORE))
            self.labels = Labels(self.database)
            self.outbox = Outbox(self.database)
            self.open_events = OpenEvents(self.database)
            self.close = stack.pop_all().close
        self.labels.effects = self
        self.services: dict[str, Service] = {"labelling": LabelService(self.database, self.labels)}

    def erase_forgotten(self, ids: set[str]) -> None:
        self.outbox.erase(ids)
        self.open_events.erase(ids)
        # Even the shared weights were fitted to that person's faces, so all are learned again.
        self.database.rows("DELETE FROM notes WHERE key = 'weights'")


def camera_at(folder: Path) -> Caller[CameraStore]:
    return Caller(folder, partial(CameraStore, folder))


@contextmanager
def reading(folder: Path) -> Iterator[tuple[Database, Labels]]:
    """The labels as they stand, without changing the state or creating one."""
    with Database(folder / STORE, writable=False) as database:
        yield database, Labels(database)
