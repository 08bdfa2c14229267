"""Labels from any MQTT client, on the hub's own label topic."""

import time
from collections import deque

import msgspec

from ...device.ids import HUB
from ...device.mqtt.connection import Message
from ...device.protocol.messages import MAX_LABEL_BYTES, RETAINED_LABEL, Reply, decode_label, refusal
from ...device.protocol.topics import LABEL, REPLY, topic
from ...device.store.database import DamagedStoreError, Database
from ...device.store.labels import Labels
from ...engine.errors import FovealError
from ..bus import MessageBus
from ..part import HubPart

CROP_SECONDS = 3  # a client may hear of a sighting, and label it, before its crop has reached the hub
MAX_WAITING = 256


class Labellers(HubPart):
    """Messages are carried out in the order of their arrival."""

    def __init__(self, database: Database, labels: Labels, bus: MessageBus) -> None:
        super().__init__(database)
        self._labels, self._bus = labels, bus
        self._waiting: deque[tuple[float, Message]] = deque()
        bus.subscribe(topic(HUB, LABEL), self._on_label)

    def _on_label(self, message: Message) -> None:
        if message.retained:
            raise FovealError(RETAINED_LABEL)
        self._waiting.append((time.monotonic() + CROP_SECONDS, message))
        self.step()

    def step(self) -> None:
        while self._waiting:
            deadline, message = self._waiting[0]
            crowded = len(self._waiting) > MAX_WAITING or len(self._waiting[-1][1].payload) > MAX_LABEL_BYTES
            reply = self._reply(message, patient=time.monotonic() < deadline and not crowded)
            if reply is None:
                return
            self._waiting.popleft()
            self._bus.publish(topic(HUB, REPLY), msgspec.json.encode(reply))

    def _reply(self, message: Message, patient: bool) -> Reply | None:
        try:
            request = decode_label(message.payload)
            if patient and not all(face in self._labels.faces for face in request.faces):
                return None
            return Reply(request.request, True, self._labels.submit(request, message.repeated))
        except DamagedStoreError:
            raise
        except FovealError as error:
            self._bus.refuse(message, error)
            return refusal(message.payload, error)
