"""The hub's side of sync: answers cameras' reports, and spreads the news of each label."""

from dataclasses import dataclass

import msgspec

from ..device.labels.operations import faces_in
from ..device.mqtt.connection import Message
from ..device.protocol.messages import PROTOCOL_VERSION
from ..device.protocol.sync import (
    SYNC,
    TO_ALL,
    Answer,
    FromHub,
    News,
    Position,
    Refusal,
    Report,
    decode_versioned,
    refusal_of,
    to_camera,
)
from ..device.protocol.topics import topic
from ..device.store.database import Database, StoreError
from ..device.store.labels import Labels
from ..device.sync.replica import MessageBudget, Replica
from ..device.system.control import offered
from ..engine.errors import FovealError
from .bus import MessageBus
from .faces.sightings import SightingLog
from .fleet.cameras import Cameras, sender_of
from .fleet.events import Checked, EventLog, checked
from .part import HubPart

MAX_LEAP = 2**32  # of the logical clock, so that no camera can use it up
SLIGHT_EVENTS = 20  # a report with more may be part of a backlog, whose next part waits for the answer


@dataclass(slots=True)
class _Received:
    camera: str
    report: Report
    events: Checked
    taken: bool = False

    @property
    def slight(self) -> bool:
        return 0 < len(self.events) < SLIGHT_EVENTS and not (self.report.labels or self.report.sightings)


class Exchange(HubPart):
    """Reports that arrive together are stored in one transaction, and answered after it."""

    def __init__(
        self,
        database: Database,
        labels: Labels,
        bus: MessageBus,
        cameras: Cameras,
        events: EventLog,
        sightings: SightingLog,
    ) -> None:
        super().__init__(database)
        self._labels, self._bus, self._cameras, self._events = labels, bus, cameras, events
        self._sightings = sightings
        self._replica = Replica(database, labels)
        self._received: dict[str, _Received] = {}
        self._held: dict[str, tuple[Position, int]] = {}  # how far the store has its labels and sightings
        self._head = self._announced = self._replica.head()
        self._arrived: list[str] | None = None  # while reports are being taken: crops that were missing
        bus.subscribe(topic("+", SYNC), self._on_report)

    @property
    def gathering(self) -> bool:
        """Whether reports wait for `step`, and all are so slight that more should share their commit."""
        return bool(self._received) and all(received.slight for received in self._received.values())

    @offered
    def refused(self) -> int:
        """How many messages of any kind the hub has refused since it started."""
        return self._bus.refused

    def _send(self, camera: str, message: FromHub) -> None:
        self._bus.publish(to_camera(camera), msgspec.json.encode(message), qos=0)

    def _on_report(self, message: Message) -> None:
        camera = sender_of(message)
        if message.retained:
            raise FovealError("A report must not be retained.")
        try:
            report = decode_versioned(message.payload, Report)
            operations = report.labels.operations if report.labels else ()
            if any(operation.clock > self._labels.ledger.next_clock() + MAX_LEAP for operation in operations):
                raise FovealError("A label's clock is too far ahead.")
            received = _Received(camera, report, checked(report.events))
            self._cameras.heard(camera)
        except FovealError as error:
            self._cameras.note_refusal(camera, f"The hub refused its last report. {error}")
            self._send(camera, refusal_of(message.payload, error))
            raise
        if not report.greeting:
            self._cameras.note_refusal(camera, None)
        self._received[camera] = received

    def step(self) -> None:
        if not self._received:
            return
        batch, self._received = list(self._received.values()), {}
        self._arrived = []
        try:
            for received in batch:
                self._take_labels(received, self._arrived)
            self._take_the_rest([received for received in batch if received.taken])
        except StoreError:
            for received in batch:
                refusal = Refusal(PROTOCOL_VERSION, received.report.id, "Its disk is failing or full.")
                self._send(received.camera, refusal)
            raise
        finally:
            arrived, self._arrived = self._arrived, None
            self._announce(arrived)
        for received in batch:
            self._send(received.camera, self._answer(received))

    def _checked(self, position: Position) -> Position:
        return position if position == self._head else self._replica.checked(position)

    def _take_labels(self, received: _Received, arrived: list[str]) -> None:
        """A camera that lacks a tombstone may know that person by other ids, which only it can then erase."""
        report = received.report
        have = self._checked(report.have)
        received.taken = have == self._head or have.number >= self._labels.last_tombstone()
        if received.taken and (report.labels or report.crops or report.sightings):
            self._held.pop(received.camera, None)
            crops = [*report.crops, *(s.crop for s in (report.sightings.items if report.sightings else ()))]
            arrived += [crop.face for crop in crops if crop.face in self._labels.missing]
            self._replica.take(received.camera, report.labels, crops)

    def _take_the_rest(self, batch: list[_Received]) -> None:
        events = []
        with self._db.transaction():
            for received in batch:
                camera, report = received.camera, received.report
                if report.labels:
                    self._replica.advance(camera, report.labels)
                if report.sightings:
                    for crop in self._sightings.store(camera, report.sightings):
                        self._replica.keep_memo(crop)
                if report.events:
                    events.append((camera, report.events, received.events))
            self._sightings.follow(self._events.store(events))

    def _answer(self, received: _Received) -> Answer:
        camera, report, budget = received.camera, received.report, MessageBudget()
        have, current = self._checked(report.have), self._cameras.labels_current
        (current.add if have == self._head else current.discard)(camera)
        if camera not in self._held:
            self._held[camera] = self._replica.have(camera), self._sightings.last_from(camera)
        return Answer(
            PROTOCOL_VERSION,
            report.id,
            received.taken,
            *self._held[camera],
            self._replica.page(have, budget)[0] if have != self._head else None,
            self._replica.crops(report.wanted, budget) if report.wanted else (),
            self._replica.wanted() if report.greeting or report.labels or report.crops else (),
        )

    def drop_camera(self, camera: str) -> None:
        self._replica.part_with(camera)
        self._held.pop(camera, None)

    def on_labels(self) -> None:
        if (head := self._replica.head()) != self._head:
            self._head = head
            self._cameras.labels_current.clear()  # until each confirms, which may take it a minute
        if self._arrived is None:
            self._announce([])

    def _announce(self, arrived: list[str]) -> None:
        """One message, however much is new. Cameras ask for what does not fit, at their own pace."""
        if arrived or self._announced != self._head:
            page = self._replica.page(self._announced, budget := MessageBudget())[0]
            faces = (face for operation in page.operations for face in faces_in(operation))
            news = News(PROTOCOL_VERSION, page, self._replica.crops([*faces, *arrived], budget))
            self._announced = self._head
            self._bus.publish(TO_ALL, msgspec.json.encode(news), qos=0)
