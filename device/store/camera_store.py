"""A camera's store as its one writer holds it, and the orders that commands give to that writer."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import msgspec

from ...engine.errors import FovealError
from ...engine.faces.values import Keepsake
from ..ids import new_id
from ..labels.requests import Request
from ..protocol.messages import decode
from ..system.control import (
    KNOCK,
    LEAVING,
    MAX_ORDER_BYTES,
    PAUSE_SECONDS,
    WAIT_SECONDS,
    lock_in_turn,
    send_order,
)
from ..system.findings import Finding
from .database import DamagedStoreError, Database
from .labels import Labels
from .location import STORE, StateInUseError, WriterLock
from .open_events import OpenEvents
from .outbox import Outbox


class Enrol(msgspec.Struct, tag="enrol"):
    name: str
    photos: list[Keepsake]
    front_end: str


class Relabel(msgspec.Struct, tag="label"):
    request: Request


class Why(msgspec.Struct, tag="why"):
    face: str


class Checkup(msgspec.Struct, tag="checkup"):
    """Asks how the round trips have gone since the order that began them."""

    begin: bool = False


Order = Enrol | Relabel | Why | Checkup


class Answer(msgspec.Struct):
    lines: list[str] = []
    error: str | None = None


def enrol(labels: Labels, database: Database, order: Enrol) -> str:
    """Labels photos as one person, and returns the label's id. A photo enrolled before is not kept twice."""
    faces = []
    with database.transaction():
        for photo in order.photos:
            theirs = _other_owner(labels, photo, order.name)  # who must not lose it without a word
            faces.append((None if theirs else labels.faces.with_crop(photo.crop)) or new_id())
            labels.faces.keep_with_memo(faces[-1], photo, order.front_end)
    return labels.submit(Request("name", tuple(faces), order.name))


def _other_owner(labels: Labels, photo: Keepsake, name: str) -> str | None:
    """The name of somebody else for whom this very photo was enrolled."""
    roster = labels.roster
    owner = roster.person(roster.label(labels.faces.with_crop(photo.crop) or "").person)
    return owner.name if owner and owner is not roster.called(name) else None


class CameraStore:
    """Holds the lock on a camera's state. A running camera sets `explain` and `check`."""

    def __init__(self, folder: Path, in_turn: bool = False) -> None:
        self.brief = False  # whether a camera that wants the state should wait for it
        with ExitStack() as stack:
            stack.enter_context(lock_in_turn(folder) if in_turn else WriterLock(folder))
            self.folder = folder
            self.database = stack.enter_context(Database(folder / STORE))
            self.labels = Labels(self.database)
            self.outbox = Outbox(self.database)
            self.open_events = OpenEvents(self.database)
            self.close = stack.pop_all().close
        self.labels.erasers += [self.outbox.erase, self.open_events.erase, self._erase_weights]
        self.explain: Callable[[str], list[str]] | None = None
        self.check: Callable[[bool], list[Finding]] = lambda _begin: []

    def _erase_weights(self, _ids: set[str]) -> None:
        """Even the shared weights were fitted to that person's faces. The rest are learned again."""
        self.database.rows("DELETE FROM notes WHERE key = 'weights'")

    def carry_out(self, order: Order) -> list[str]:
        """A label's answer is its id. An enrolment's then names those who have one of its photos too."""
        if isinstance(order, Enrol):
            others = {_other_owner(self.labels, photo, order.name) for photo in order.photos}
            return [enrol(self.labels, self.database, order), *sorted(filter(None, others))]
        if isinstance(order, Relabel):
            return [self.labels.submit(order.request)]
        if isinstance(order, Checkup):
            return [msgspec.json.encode(finding).decode() for finding in self.check(order.begin)]
        if self.explain is None:
            raise FovealError("The camera is running without faces.")
        return self.explain(order.face)

    def answer(self, order: bytes) -> bytes:
        """For the control socket."""
        if order == KNOCK and self.brief:
            return LEAVING
        try:
            answer = Answer(self.carry_out(decode(order, Order, MAX_ORDER_BYTES)))  # type: ignore[arg-type]
        except DamagedStoreError:
            raise
        except FovealError as error:
            answer = Answer(error=str(error))
        return msgspec.json.encode(answer)


@contextmanager
def writer_of(folder: Path) -> Iterator[Callable[[Order], list[str]]]:
    """A way to give orders: through the running camera if there is one, and else directly."""
    with ExitStack() as stack:
        desks: list[CameraStore] = []
        yield partial(_give, folder, desks, stack)


def _give(folder: Path, desks: list[CameraStore], stack: ExitStack, order: Order) -> list[str]:
    deadline = time.monotonic() + WAIT_SECONDS
    while not desks:
        try:
            desks.append(CameraStore(folder))
            stack.callback(desks[0].close)
        except StateInUseError:
            if (lines := ask_camera(folder, order)) is not None:
                return lines
            if time.monotonic() > deadline:
                raise
            time.sleep(PAUSE_SECONDS)
    return desks[0].carry_out(order)


def ask_camera(folder: Path, order: Order) -> list[str] | None:
    """What the running camera answers, or None if none is running."""
    reply = send_order(folder, msgspec.json.encode(order)) if folder.is_dir() else None
    if reply is None:
        return None
    answer = msgspec.json.decode(reply, type=Answer)
    if answer.error:
        raise FovealError(answer.error)
    return answer.lines


@contextmanager
def reading(folder: Path) -> Iterator[tuple[Database, Labels]]:
    """The labels as they stand, without changing the state or creating one."""
    with Database(folder / STORE, writable=False) as database:
        yield database, Labels(database)
