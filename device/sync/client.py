"""A camera's side of sync. Bytes in, bytes out: its caller owns the socket and the time."""

import random
import time
from collections.abc import Callable
from typing import Any

import msgspec

from ..ids import HUB, new_id
from ..labels.ledger import Effect
from ..protocol.messages import PROTOCOL_VERSION
from ..protocol.sync import (
    MAX_CROPS,
    MAX_EVENTS,
    Answer,
    Crop,
    Events,
    News,
    Page,
    Position,
    Refusal,
    Report,
    SentReasons,
    SentSighting,
    Sightings,
    SnapshotRequest,
    ToCamera,
    decode_versioned,
)
from ..store.database import Database
from ..store.labels import Labels
from ..store.outbox import Outbox
from .replica import MessageBudget, Replica

PATIENCE_SECONDS = (3.0, 60.0)  # for an answer: at first, and at most
GREETING_SECONDS = 60  # between reports when there is nothing to say, which finds any news that was missed
PACE_SECONDS = 0.5  # a busy camera's events gather for this long
SENT_SIGHTINGS = "sightings sent"


class _Sent(msgspec.Struct, frozen=True):
    """A report that awaits its answer. It holds nothing personal, so forgetting need not look here."""

    id: str
    sightings: int | None
    events: int | None
    full: bool
    bare: bool  # sent only to learn what the hub has


class SyncClient:
    """Sends nothing until `meet` has said that there is a hub, and no content until that hub has answered.

    `explain` gives the reasons for a sighting's name. `on_snapshot` hears the id of one that is wanted.
    """

    def __init__(self, database: Database, labels: Labels, outbox: Outbox) -> None:
        self._db, self._labels, self._outbox = database, labels, outbox
        self.replica = Replica(database, labels)
        self.explain: Callable[[str], SentReasons] = lambda _sighting: ()
        self.on_snapshot: Callable[[str], None] = lambda _id: None
        self.refusal: str | None = None
        self.met = outbox.has_reader(HUB)
        self._events_sent = outbox.join(HUB) if self.met else 0
        self._sightings_sent: int = database.note(SENT_SIGHTINGS, 0)
        self._hub: Answer | None = None  # its last word on what it has
        self._sent: _Sent | None = None
        self._patience = PATIENCE_SECONDS[0]
        self._not_before = self._greet_at = self._paced = float("-inf")
        self._urgent = self._waiting = self._asking = self._receiving = False

    def meet(self) -> None:
        """There is a hub, so events are held for it from now on."""
        if not self.met:
            self._events_sent = self._outbox.join(HUB)
            self.met = True

    def greet(self) -> None:
        """This end or the hub has just connected. Whatever was on its way may be lost."""
        self._hub = self._sent = None
        self._patience = PATIENCE_SECONDS[0]
        self._not_before = self._greet_at = float("-inf")

    def nudge(self) -> None:
        """Events or sightings have just been stored."""
        self._waiting = True

    def hurry(self) -> None:
        """No more events are coming, so there is no use in letting them gather."""
        self._paced = float("-inf")

    @property
    def answered(self) -> bool:
        """Whether the hub has answered since the last `greet` or time-out."""
        return self._hub is not None

    @property
    def in_step(self) -> bool:
        """Whether, as far as is known, neither end has anything more for the other."""
        return self.answered and not (self._sent or self._urgent or self._waiting)

    def on_labels(self, effect: Effect) -> None:
        # What came from the hub is confirmed with the next report, but a tombstone may have led to others.
        self._urgent |= not self._receiving or bool(effect.erased)

    def poll(self, now: float) -> bytes | None:
        """The next report, if one is due. `now` is in steady seconds."""
        due = self._sent or self._urgent or now >= self._greet_at or (self._waiting and now >= self._paced)
        if not (due and self.met and now >= self._not_before):
            return None
        if self._sent:  # it went unanswered, so ask lightly whether the hub is there
            self._hub = None
            self._patience = min(2 * self._patience, PATIENCE_SECONDS[1])
        greeting = self._hub is None or now >= self._greet_at
        if greeting:
            self._greet_at = now + GREETING_SECONDS * random.uniform(0.75, 1)
        self._not_before = now + self._patience * random.uniform(1, 1.25)
        self._paced = now + PACE_SECONDS
        return msgspec.json.encode(self._report(greeting))

    def _report(self, greeting: bool) -> Report:
        budget, hub = MessageBudget(), self._hub
        page = sightings = events = None
        crops: tuple[Crop, ...] = ()
        if hub:
            if hub.have != self.replica.head():
                page, ours = self.replica.page(self.replica.checked(hub.have), budget)
                crops = self.replica.crops([*ours, *hub.wanted], budget)
            else:
                crops = self.replica.crops(hub.wanted, budget)
            # In this order, the hub has a sighting's person before the sighting, and that before its events.
            full = budget.full or bool(page and page.more)
            sightings = None if full else self._sightings(min(hub.sightings, self._sightings_sent), budget)
            events = None if full or budget.full else self._events(budget)
        wanted = self.replica.wanted() if greeting or self._asking else ()
        have = self.replica.have(HUB)
        report = Report(PROTOCOL_VERSION, new_id(), have, greeting, page, crops, wanted, sightings, events)
        more = budget.full or bool(page and page.more)
        last_event = events.items[-1][0] if events else None
        self._sent = _Sent(report.id, sightings.upto if sightings else None, last_event, more, hub is None)
        self._urgent = self._waiting = self._asking = False
        return report

    def _sightings(self, after: int, budget: MessageBudget) -> Sightings | None:
        items, upto = list[SentSighting](), after
        for number, face, age, person in self._labels.faces.sightings_after(after, MAX_CROPS + 1):
            crop = self.replica.crop(face)
            assert crop
            sighting = SentSighting(crop, round(age, 1), person, self.explain(face) if person else ())
            budget.full |= len(items) == MAX_CROPS
            if not budget.takes(sighting):
                break
            items.append(sighting)
            upto = number
        return Sightings(after, upto, tuple(items)) if items else None

    def _events(self, budget: MessageBudget) -> Events | None:
        rows = self._outbox.stored_after(self._events_sent, MAX_EVENTS + 1)
        items: list[Any] = []
        for seq, run, body in rows:
            budget.full |= len(items) == MAX_EVENTS or run != rows[0][1]
            if not budget.takes(item := (seq, msgspec.Raw(body))):
                break
            items.append(item)
        return Events(rows[0][1], time.time(), tuple(items)) if items else None

    def receive(self, payload: bytes) -> None:
        """Takes a message from the hub. If this raises, a later report makes up for it."""
        message: ToCamera = decode_versioned(payload, ToCamera)  # type: ignore[arg-type]
        if isinstance(message, SnapshotRequest):
            self.on_snapshot(message.id)
        elif isinstance(message, News):
            behind = self._take(message.labels, message.crops) != message.labels.upto or message.labels.more
            self._urgent |= behind or self._asking
        elif self._sent and message.id == self._sent.id:
            if isinstance(message, Refusal):
                self.refusal = message.error
            else:
                self._answered(message, self._sent)

    def _take(self, page: Page | None, crops: tuple[Crop, ...]) -> Position:
        self._receiving = True
        try:
            self.replica.take(HUB, page, crops)
        finally:
            self._receiving = False
        self._asking |= bool(self._labels.missing and (page or crops))
        return self.replica.advance(HUB, page)

    def _answered(self, answer: Answer, sent: _Sent) -> None:
        self._take(answer.labels, answer.crops)
        if answer.taken:
            self._acknowledged(sent)
        self._hub = msgspec.structs.replace(answer, labels=None, crops=())
        self._sent, self._not_before = None, float("-inf")
        if not sent.bare:
            self._patience, self.refusal = PATIENCE_SECONDS[0], None
        self._urgent |= (
            sent.full
            or sent.bare
            or not answer.taken
            or self._asking
            or bool(answer.labels and answer.labels.more)
            or answer.have != self.replica.head()
            or bool(self._labels.faces.sightings_after(answer.sightings, 1))
            or any(face in self._labels.ledger.faces and face in self._labels.faces for face in answer.wanted)
        )

    def _acknowledged(self, sent: _Sent) -> None:
        with self._db.transaction():
            if sent.sightings is not None:
                self._db.set_note(SENT_SIGHTINGS, sent.sightings)
            if sent.events is not None:
                self._outbox.acknowledge(HUB, sent.events)
        self._sightings_sent = sent.sightings or self._sightings_sent
        self._events_sent = sent.events or self._events_sent
