"""A camera's presence on the broker: events and health out, labels in."""

import logging
import time

import msgspec

from ...engine.errors import FovealError
from ..camera import Camera, Part
from ..ids import new_id
from ..protocol.messages import PROTOCOL_VERSION, RETAINED_LABEL, Health, Reply, decode, decode_label, refusal
from ..protocol.records import Event
from ..protocol.topics import HEALTH, LABEL, REPLY, topic
from ..sources.source import temperature
from ..store.database import DamagedStoreError
from ..system.findings import Finding
from ..version import VERSION
from ..wording import plural
from .connection import Message, MqttLink
from .publisher import OutboxPublisher

log = logging.getLogger(__name__)

HEALTH_SECONDS = 30
FIRST_HEALTH_SECONDS = 2  # soon after connecting, once there is a frame rate to tell


class MqttPart(Part):
    """Other parts subscribe on `link` before it is started."""

    def __init__(self, camera: Camera, link: MqttLink) -> None:
        self._camera, self.link = camera, link
        camera.queue_events()
        self._publisher = OutboxPublisher(camera.store.outbox, link)
        self._instance = new_id()
        self._other_instances: set[tuple[str, int]] = set()
        self._heard_self = self._echoed = False
        self._counted = (time.monotonic(), 0)
        self._health_due = 0.0
        self._state: object = None
        self.health: Health | None = None
        link.subscribe(topic(link.name, LABEL), self._on_label)
        link.subscribe(topic(link.name, HEALTH), self._on_health)
        link.on_connect.append(lambda: self._report(FIRST_HEALTH_SECONDS))

    def between_frames(self) -> None:
        self.link.deliver()
        state = (self._problems(), self._camera.profile.bundle)
        if self.link.connection and (time.monotonic() >= self._health_due or state != self._state):
            self._report(HEALTH_SECONDS)

    def on_events(self, events: list[Event]) -> None:
        self._publisher.nudge()

    def check(self, begin: bool) -> list[Finding]:
        if begin:
            self._echoed, self._health_due = False, 0
        if clash := self._clash():
            return [Finding("broker", clash[0], "Change `camera` in the configuration of one of them.")]
        if self._echoed:
            return [Finding("broker", f"A message went to {self.link.address} and came back.")]
        if self.link.connection:
            mend = (
                f"Let this camera read and write {topic(self.link.name, '#')} in the broker's access rules."
            )
            return [Finding("broker", f"{self.link.address} takes messages, but none came back.", mend)]
        words = self.link.problem or f"No answer from {self.link.address}."
        mend = "Check that it is running, and the URL, password and certificate."
        return [Finding("broker", words, mend, final=bool(self.link.problem))]

    def close(self) -> None:
        # A recording that has ended can wait for its events to go. A signal cannot.
        self._publisher.finish(patience=5, most=0.5 if self._camera.stopping else 600)
        self._publisher.close()
        self.link.close()
        if waiting := self._publisher.backlog():
            log.warning("%s not yet sent will go when the camera next runs.", plural(waiting, "event"))

    def _on_label(self, message: Message) -> None:
        if message.retained:
            raise FovealError(RETAINED_LABEL)
        try:
            request = decode_label(message.payload)
            reply = Reply(request.request, True, self._camera.store.labels.submit(request, message.repeated))
        except DamagedStoreError:
            raise
        except FovealError as error:
            reply = refusal(message.payload, error)
            log.warning("Refused a label: %s", error)
        self.link.publish(topic(self.link.name, REPLY), msgspec.json.encode(reply))

    def _on_health(self, message: Message) -> None:
        """Two cameras with one id evict each other, and each then finds the other's report in its place."""
        if not message.payload:
            return
        health = decode(message.payload, Health)
        if health.instance == self._instance:
            self._heard_self = self._echoed = True
        elif self._heard_self and len(self._other_instances) < 2:
            self._other_instances.add((health.instance, health.connection))
            if clash := self._clash():
                log.error("%s", clash[0])

    def _clash(self) -> list[str]:
        # One stray report proves nothing: a broker that crashed may go back to an earlier run's.
        words = f'Another camera is using the id "{self.link.name}". Give each its own with --camera.'
        return [words] if len(self._other_instances) > 1 else []

    def _problems(self) -> tuple[str, ...]:
        return tuple(problem[:1000] for problem in (*self._camera.problems(), *self._clash()))

    def _report(self, next_in: float) -> None:
        camera, connection, now = self._camera, self.link.connection, time.monotonic()
        then, frames = self._counted
        self._counted, self._health_due = (now, camera.frames), now + next_in
        self._state = (self._problems(), camera.profile.bundle)
        self.health = Health(
            PROTOCOL_VERSION,
            VERSION,
            self._instance,
            connection.number if connection else 0,
            fps=round((camera.frames - frames) / max(now - then, 1e-3), 1),
            front_end=camera.faces.front_end if camera.faces else None,
            bundle=camera.profile.bundle,
            backlog=camera.store.outbox.backlog(),
            dropped=camera.store.outbox.dropped(),
            temperature=temperature(),
            problems=self._problems(),
        )
        self.link.publish(topic(self.link.name, HEALTH), msgspec.json.encode(self.health), retain=True)
