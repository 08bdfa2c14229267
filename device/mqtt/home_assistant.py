"""Shows a camera in Home Assistant.

Names and faces are sent once, at QoS 0, and never retained. So the broker holds nothing of a person who is
forgotten while this camera is off, and queues no event that would open a door an hour late.
"""

import random
import time
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Any, assert_never

import msgspec

from ..camera import Camera, Part
from ..labels.ledger import Effect
from ..profile import Profile
from ..protocol.records import Event, FaceEvent
from ..protocol.topics import ONLINE
from ..store.database import Database
from ..version import VERSION
from ..wording import plural
from .connection import Message, MqttLink
from .discovery import (
    ENTITY_EVENTS,
    MAX_CONCEPTS,
    birth_topic,
    components_of,
    config_topic,
    discovery,
    entity_topic,
    key_of,
)

NOTE = "home assistant"
MAX_STATE_CHARACTERS = 255
STATE_SECONDS = 0.2  # between states, however busy the scene
REPEAT_SECONDS = (2, 8, 30)  # after a discovery, while Home Assistant subscribes; then the last for ever
SHOWN = ("id", "name", "confidence", "concept", "concepts", "colour", "cut", "zones", "time")


class Announced(msgspec.Struct):
    """What Home Assistant has been told of, so that what is gone can be removed: each entity's platform."""

    topic: str | None = None
    entities: dict[str, str] = {}


def announced(database: Database) -> Announced:
    return msgspec.convert(database.note(NOTE, {}), Announced)


def withdraw(database: Database, link: MqttLink) -> None:
    """Removes the device, if an earlier run announced one."""
    if (old := announced(database).topic) and link.publish(old, b"", retain=True):
        database.set_note(NOTE, Announced())


class HomeAssistant(Part):
    """It follows the events, not the frames, so its states are as steady as they are."""

    def __init__(self, camera: Camera, link: MqttLink, prefix: str) -> None:
        self._camera, self._link, self._labels = camera, link, camera.store.labels
        self._topic = config_topic(prefix, link.name)
        self._faces: dict[str, str | None] = {}  # who each face in view is
        self._concepts: dict[tuple[str, str], list[str]] = {}  # of each shape in view, and of the scene
        self._last_person: str | None = None
        self._last_sighting = ""
        self._sent: dict[str, bytes] = {}
        self._profile: Profile | None = None
        self._changed, self._said_at = False, 0.0
        self._discover_at = self._repeat_at = float("inf")
        self._repeats = 0
        link.subscribe(birth_topic(prefix), self._on_birth)
        link.on_connect.append(self._on_connect)

    def on_labels(self, effect: Effect) -> None:
        self._changed = True
        if effect.erased:  # an event entity shows its last event, with the name, until there is another
            self._fire("face", "erased", {})

    def _on_connect(self) -> None:
        self._discover_at = 0  # the link has waited its random moment already

    def _on_birth(self, message: Message) -> None:
        if message.payload == ONLINE:  # a random moment, so that a fleet does not answer all at once
            self._discover_at = min(self._discover_at, time.monotonic() + random.uniform(0, 2))

    def on_sighting_stored(self, sighting: str) -> None:
        self._last_sighting, self._changed = sighting, True

    def on_events(self, events: list[Event]) -> None:
        self._changed = True
        for event in events:
            if event["type"] == "face":
                self._on_face(event)
            elif event["type"] == "concept":
                self._on_concepts("scene", event, [event["concept"]])
            elif event["type"] == "polygon" or event["type"] == "ellipse":
                self._on_concepts("shape", event, event["concepts"])
            else:
                assert_never(event)

    def _on_concepts(self, kind: str, event: Event, concepts: list[str]) -> None:
        self._concepts[kind, event["id"]] = concepts
        if event["phase"] == "end":
            del self._concepts[kind, event["id"]]
        self._fire(kind, event["phase"], event)

    def _on_face(self, event: FaceEvent) -> None:
        face, person, phase = event["id"], event["person"], event["phase"]
        if phase == "update" and not event["present"]:
            return  # a new label has named somebody who left long ago
        if phase == "new":
            self._fire("face", "new", event)
        if person and person != self._faces.get(face):
            self._last_person = person
            self._fire("face", "update", event)
        self._faces[face] = person
        if phase == "end":
            del self._faces[face]
            self._fire("face", "end", event)

    def _fire(self, kind: str, phase: str, event: Mapping[str, object]) -> None:
        shown = {"event_type": ENTITY_EVENTS[kind][phase]} | {
            key: event[key] for key in SHOWN if key in event
        }
        self._link.publish(entity_topic(self._link.name, kind), msgspec.json.encode(shown), qos=0)

    def between_frames(self) -> None:
        now = time.monotonic()
        if not self._link.connection:
            return
        if now >= self._discover_at or (self._profile and self._profile is not self._camera.profile):
            self._discover_at, self._repeat_at, self._repeats = float("inf"), now, 0
            self._discover()
        if now >= self._repeat_at:
            self._sent.pop("state", None)
            if self._repeats < len(REPEAT_SECONDS):
                self._sent.pop("image", None)
            self._repeat_at = now + REPEAT_SECONDS[min(self._repeats, len(REPEAT_SECONDS) - 1)]
            self._repeats, self._changed = self._repeats + 1, True
        if self._changed and now - self._said_at >= STATE_SECONDS:
            self._changed, self._said_at = False, now
            self._say("state", msgspec.json.encode(self._state()))
            if self._camera.profile.faces.enabled:
                self._say("image", self._labels.faces.crop(self._last_sighting) or _blank())

    def _discover(self) -> None:
        self._profile = profile = self._camera.profile
        database, camera = self._camera.store.database, self._link.name
        if announced(database).topic != self._topic:
            withdraw(database, self._link)
        present = components_of(
            camera, profile.faces.enabled, profile.theory.concepts if profile.shapes.enabled else None
        )
        # Removals are repeated, since Home Assistant may have been off when each was first sent.
        before = announced(database)
        absent = [(key, platform) for key, platform in before.entities.items() if key not in present]
        components = {key: {"platform": platform} for key, platform in absent[-MAX_CONCEPTS:]} | present
        message = msgspec.json.encode(discovery(camera, VERSION, components))
        self._link.publish(self._topic, message, retain=True)
        now = Announced(self._topic, {key: component["platform"] for key, component in components.items()})
        if now != before:
            database.set_note(NOTE, now)

    def _state(self) -> dict[str, Any]:
        """Names are looked up afresh, so a rename or a forgetting shows at once."""
        roster = self._labels.roster
        seen = [roster.name_of(person) for person in self._faces.values()]
        names, strangers = sorted(set(filter(None, seen))), seen.count(None)
        people = ", ".join([*names, plural(strangers, "stranger")] if strangers else names) or "nobody"
        return {
            "people": people[:MAX_STATE_CHARACTERS],
            "names": names,
            "strangers": strangers,
            "last_person": (roster.name_of(self._last_person) or "nobody")[:MAX_STATE_CHARACTERS],
            "counts": dict(Counter(key_of(name) for held in self._concepts.values() for name in held)),
        }

    def _say(self, leaf: str, payload: bytes) -> None:
        if self._sent.get(leaf) != payload:
            self._sent[leaf] = payload
            self._link.publish(entity_topic(self._link.name, leaf), payload, qos=0)


@cache
def _blank() -> bytes:
    """Takes the place of a face that has been erased, which Home Assistant would otherwise go on showing."""
    import cv2
    import numpy as np

    return cv2.imencode(".jpg", np.full((160, 160), 128, np.uint8))[1].tobytes()
