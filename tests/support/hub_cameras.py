"""Simulated cameras: real MQTT connections, stores and sync, but no frames. One thread carries them all."""

import random
import resource
import selectors
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from foveal.device.ids import new_id
from foveal.device.mqtt.connection import KEEPALIVE_SECONDS, RETRY_SECONDS, Handler, Message
from foveal.device.mqtt.part import HEALTH_SECONDS
from foveal.device.protocol.messages import PROTOCOL_VERSION, Health
from foveal.device.protocol.records import Event
from foveal.device.protocol.sync import HUB_STATUS, JPEG_START, SYNC, TO_ALL, to_camera
from foveal.device.protocol.topics import HEALTH, OFFLINE, ONLINE, STATUS, topic
from foveal.device.store.database import Database
from foveal.device.store.labels import Labels
from foveal.device.store.outbox import Outbox
from foveal.device.sync.client import SyncClient
from foveal.engine.errors import FovealError

TURN_SECONDS = 0.1  # between two turns of a camera that hears nothing: ten frames a second
CROP_BYTES = 6000  # as a real crop has


def some_crop() -> bytes:
    return JPEG_START + random.randbytes(CROP_BYTES)


def some_event() -> Event:
    """As a camera reports a square."""
    corners = [[round(random.uniform(0, 640), 2), round(random.uniform(0, 480), 2)] for _ in range(4)]
    shape = {"colour": "red", "concepts": ["quadrilateral", "rectangle", "square"], "support": 0.98}
    marks = {"cut": False, "stroke": False, "zones": [], "frame": 1234, "time": round(time.time(), 3)}
    return {"type": "polygon", "phase": "new", "id": new_id(), "vertices": corners, **shape, **marks}


class SimulatedCamera:
    """Offers what a `MqttLink` does. `parts` are called on each of its turns."""

    def __init__(self, name: str, swarm: "Swarm") -> None:
        self.name, self._swarm = name, swarm
        self.database = Database(None)
        self.labels, self.outbox = Labels(self.database), Outbox(self.database)
        self.sync = SyncClient(self.database, self.labels, self.outbox)
        self.labels.effects.on_labels = self.sync.on_labels
        self.sync.meet()
        self.on_connect: list[Callable[[], None]] = [self.sync.greet]
        self.parts: list[Callable[[], None]] = [self._report]
        self.arrived: deque[Message] = deque()
        self.online = False
        self._handlers: dict[str, Handler] = {}
        self._client: mqtt.Client | None = None
        self._pause, self._retry_at, self._health_at = RETRY_SECONDS[0], 0.0, 0.0
        self.subscribe(HUB_STATUS, lambda message: self.sync.greet() if message.payload == ONLINE else None)
        for pattern in (TO_ALL, to_camera(name)):
            self.subscribe(pattern, lambda message: self.sync.receive(message.payload))

    def subscribe(self, pattern: str, handler: Handler) -> None:
        self._handlers[pattern] = handler

    def publish(self, to: str, payload: bytes, retain: bool = False, qos: int = 1) -> None:
        if self._client and self.online:
            self._client.publish(to, payload, qos, retain)

    def _connect(self) -> None:
        client = mqtt.Client(CallbackAPIVersion.VERSION2, f"foveal-{self.name}", clean_session=False)
        client.on_connect = self._connected
        client.on_message = lambda _c, _d, raw: self.arrived.append(
            Message(raw.topic, raw.payload, raw.retain)
        )
        client.on_socket_close = self._lost
        client.will_set(topic(self.name, STATUS), OFFLINE, qos=1, retain=True)
        try:
            client.connect("127.0.0.1", self._swarm.port, KEEPALIVE_SECONDS)
        except OSError:
            self._wait()
        if connection := client.socket():
            self._client = client
            self._swarm.selector.register(connection, selectors.EVENT_READ, (self, client))

    def _connected(self, client: mqtt.Client, *_: Any) -> None:
        client.subscribe([(pattern, 1) for pattern in self._handlers])
        client.publish(topic(self.name, STATUS), ONLINE, qos=1, retain=True)
        self.online, self._pause, self._health_at = True, RETRY_SECONDS[0], 0
        for callback in self.on_connect:
            callback()

    def _lost(self, _client: mqtt.Client, _data: Any, connection: Any) -> None:
        with suppress(KeyError):
            self._swarm.selector.unregister(connection)
        self._client, self.online = None, False
        self._wait()

    def _wait(self) -> None:
        """As a real camera's link does."""
        self._pause = min(self._pause * 1.5, RETRY_SECONDS[1])
        self._retry_at = time.monotonic() + self._pause * random.uniform(0.5, 1)

    def _report(self) -> None:
        now = time.monotonic()
        if report := self.sync.poll(now):
            self.publish(topic(self.name, SYNC), report, qos=0)
        if now >= self._health_at:
            self._health_at = now + HEALTH_SECONDS
            health = Health(PROTOCOL_VERSION, "simulated", self.name, 1, 10, backlog=self.outbox.backlog())
            self.publish(topic(self.name, HEALTH), msgspec.json.encode(health), retain=True)

    def turn(self) -> None:
        now = time.monotonic()
        while self.arrived:
            message = self.arrived.popleft()
            with suppress(FovealError):  # such as an order from before a reconnection
                self._handlers[message.topic](message)
        if self._client is None and now >= self._retry_at:
            self._connect()
        for part in self.parts if self.online else ():
            part()
        if client := self._client:
            if client.want_write():
                client.loop_write()
            client.loop_misc()

    def close(self) -> None:
        if self._client:
            self._client.disconnect()
        self.database.close()


class Swarm:
    """Nothing happens but while one of its methods runs."""

    def __init__(self, port: int, count: int) -> None:
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        self.port, self.selector = port, selectors.DefaultSelector()
        self.cameras = [SimulatedCamera(f"camera-{number:04}", self) for number in range(count)]

    def read(self, seconds: float) -> list[SimulatedCamera]:
        """Takes in what has come, without acting on it. Returns the cameras that it came to."""
        ready = [key.data for key, _ in self.selector.select(seconds)]
        for _, client in ready:
            client.loop_read()
        return [camera for camera, _ in ready]

    def run_until(self, condition: Callable[[], object], seconds: float = 300) -> float:
        """Returns how long that took."""
        start = time.monotonic()
        while True:
            for camera in self.cameras:
                camera.turn()
            if condition():
                return time.monotonic() - start
            if time.monotonic() - start > seconds:
                raise TimeoutError(f"Not true after {seconds} s.")
            next_turn = time.monotonic() + TURN_SECONDS
            while (left := next_turn - time.monotonic()) > 0:
                for camera in self.read(left):
                    camera.turn()

    def in_step(self) -> bool:
        return all(camera.online and camera.sync.in_step for camera in self.cameras)

    def close(self) -> None:
        for camera in self.cameras:
            camera.close()
        self.selector.close()
