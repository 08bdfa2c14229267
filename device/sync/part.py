"""Joins sync to a running camera."""

import logging
import time
from contextlib import suppress

import msgspec

from ...engine.errors import FovealError
from ..camera import Camera, Part
from ..labels.ledger import Effect
from ..mqtt.connection import Message, MqttLink
from ..protocol.messages import PROTOCOL_VERSION
from ..protocol.records import Event, Record
from ..protocol.sync import (
    HUB_STATUS,
    MAX_REASONS,
    SNAPSHOT,
    SYNC,
    TO_ALL,
    SentReason,
    SentReasons,
    SnapshotReply,
    to_camera,
)
from ..protocol.topics import ONLINE, STATUS, topic
from ..sources.source import Frame
from ..store.database import StoreError
from ..system.findings import Finding
from .client import SyncClient

log = logging.getLogger(__name__)

LISTENING_SECONDS = 5  # for word of a hub, on a broker that does not echo this camera's own status
SHOOTING_SECONDS = 5  # for a frame, when a snapshot is wanted
MAX_SHOTS = 8  # asked for and not yet taken


class Sync(Part):
    """Add it after the `MqttPart`. `expected` says that there is a hub, though it may not have spoken yet.

    Otherwise the camera learns of one from the hub's retained status. The broker sends that before it echoes
    the camera's own, so the first events are held until the echo, in case a hub wants them.
    """

    def __init__(self, camera: Camera, link: MqttLink, expected: bool = False) -> None:
        self._camera, self._link, store = camera, link, camera.store
        self._client = client = SyncClient(store.database, store.labels, store.outbox)
        client.explain, client.on_snapshot = self._explain, self._want_snapshot
        self._expected, self._hub_online = expected, False
        self._listening_until: float | None = float("inf")
        self._shots: dict[str, float] = {}
        self._complaint: str | None = None
        self._heard = float("-inf")
        store.outbox.hold(True)
        link.subscribe(HUB_STATUS, self._on_hub_status)
        link.subscribe(topic(link.name, STATUS), self._on_own_status)
        link.subscribe(TO_ALL, self._on_message)
        link.subscribe(to_camera(link.name), self._on_message)
        link.on_connect.append(self._on_connect)

    def _on_connect(self) -> None:
        self._client.greet()
        if self._listening_until:
            self._listening_until = time.monotonic() + LISTENING_SECONDS

    def _on_hub_status(self, message: Message) -> None:
        self._hub_online = message.payload == ONLINE
        if self._hub_online:
            self._expected = True
            self._client.greet()

    def _on_own_status(self, message: Message) -> None:
        if self._listening_until and message.payload == ONLINE and not message.retained:
            self._listening_until = time.monotonic()

    def _on_message(self, message: Message) -> None:
        if not message.retained:  # the hub retains none of these
            self._client.receive(message.payload)
            self._heard = time.monotonic()

    def between_frames(self) -> None:
        now = time.monotonic()
        if self._expected:
            self._client.meet()
        if self._listening_until and now >= self._listening_until:
            self._stop_listening()
        if self._link.connection and (report := self._client.poll(now)):
            self._link.publish(topic(self._link.name, SYNC), report, qos=0)
        if self._client.refusal != self._complaint:
            self._complaint = self._client.refusal
            if self._complaint:
                log.warning("The hub refused a report, which will be sent again: %s", self._complaint)
        for late in [shot for shot, deadline in self._shots.items() if now > deadline]:
            problem = self._camera.source.problem or "No frame has come."
            self._send(SnapshotReply(PROTOCOL_VERSION, late, error=problem[:1000]))

    def _stop_listening(self) -> None:
        self._camera.store.outbox.hold(False)
        self._listening_until = None

    def on_events(self, events: list[Event]) -> None:
        self._client.nudge()
        for event in events:
            named = event["type"] == "face" and event["person"] and event["present"]
            if named and event["phase"] == "update" and self._client.met:
                with suppress(StoreError):  # it is sent again with the reasons for its new name
                    self._camera.store.labels.faces.renumber(event["id"])

    def on_labels(self, effect: Effect) -> None:
        self._client.on_labels(effect)

    def on_sighting_stored(self, sighting: str) -> None:
        self._client.nudge()

    def _explain(self, sighting: str) -> SentReasons:
        faces = self._camera.faces
        if not faces or sighting not in faces.recogniser:
            return ()
        return tuple(
            SentReason(
                r.rule[:1000],
                round(max(-1e6, min(1e6, r.weight)), 2),
                tuple(a[:1000] for a in r.atoms[:8]),
                r.blob,
                r.person,
            )
            for r in faces.recogniser.why(sighting)[:MAX_REASONS]
        )

    def _want_snapshot(self, shot: str) -> None:
        if len(self._shots) >= MAX_SHOTS:
            raise FovealError("Too many snapshots are wanted at once.")
        self._shots[shot] = time.monotonic() + SHOOTING_SECONDS

    def on_frame(self, frame: Frame, record: Record) -> None:
        if self._shots:
            from .snapshot import snapshot_of  # Pillow loads only for a snapshot

            picture = snapshot_of(frame.picture, record)
            for shot in list(self._shots):
                self._send(msgspec.structs.replace(picture, id=shot))

    def _send(self, picture: SnapshotReply) -> None:
        del self._shots[picture.id]
        self._link.publish(topic(self._link.name, SNAPSHOT), msgspec.json.encode(picture), qos=0)

    def check(self, begin: bool) -> list[Finding]:
        if begin:
            self._client.greet()
        if self._link.problem:
            return []  # nothing can be known of a hub
        if self._client.refusal:
            return [
                Finding("hub", f"The hub refused a report. {self._client.refusal}", "Look at the hub's log.")
            ]
        if self._client.answered:
            return [Finding("hub", "The hub answered.")]
        if self._expected or self._client.met:
            mend = "Check that `foveal-hub serve` is running on this broker, and the broker's access rules."
            return [Finding("hub", "The hub does not answer.", mend)]
        mend = "To share labels among cameras, run `foveal-hub serve` on it."
        return [Finding("hub", "No hub is on this broker.", mend, minor=not self._listening_until)]

    def close(self) -> None:
        # A recording that has ended can wait for the hub to take it. A signal cannot.
        start = time.monotonic()
        with suppress(StoreError):
            while self._worth_waiting() and time.monotonic() - start < (
                0.3 if self._camera.stopping else 600
            ):
                self._client.hurry()
                self.between_frames()
                self._link.deliver(wait=0.01)
                if time.monotonic() - max(start, self._heard) > LISTENING_SECONDS:
                    break
            self._stop_listening()

    def _worth_waiting(self) -> bool:
        behind = self._hub_online and not (self._client.in_step or self._client.refusal)
        return not self._link.problem and bool(self._listening_until or behind)
