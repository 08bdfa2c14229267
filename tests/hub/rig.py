"""A real hub and cameras' real stores, joined by a network that the test controls in place of a broker."""

import json
import os
import shutil
import time
from unittest import mock

import cv2
import numpy as np
from click.testing import CliRunner
from paho.mqtt.client import topic_matches_sub

from foveal.device.labels.requests import Request
from foveal.device.mqtt.connection import Message
from foveal.device.protocol.sync import TO_ALL, to_camera
from foveal.device.store.camera_store import CameraStore
from foveal.device.sync.client import SyncClient
from foveal.hub.cli import main
from foveal.hub.config import load_hub_config
from foveal.hub.hub import Hub


def crop_of(face, size=20):
    return b"\xff\xd8\xff" + f"crop of {face}.".encode() * size


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def state_of(labels):
    """All that replicas must agree on."""
    faces = {face: (labels.roster.label(face), labels.faces.crop(face)) for face in labels.ledger.faces}
    people = [(person.id, person.name, person.faces) for person in labels.roster.people()]
    return people, faces, labels.ledger.operations


def names(labels):
    return [person.name for person in labels.roster.people()]


def drawing(sides, colour, turn=0.0):
    image = np.full((240, 320, 3), 255, np.uint8)
    angles = turn + np.arange(sides) * 2 * np.pi / sides
    corners = np.column_stack([160 + 80 * np.cos(angles), 120 + 80 * np.sin(angles)])
    cv2.fillPoly(image, [corners.round().astype(int)], {"red": (0, 0, 220), "blue": (220, 0, 0)}[colour])
    return cv2.imencode(".png", image)[1].tobytes()


def run_here(state, *arguments, ok=True):
    """Runs `foveal-hub` in this process, which is far quicker than starting one."""
    mask = os.umask(0o022)
    done = CliRunner().invoke(main, [*map(str, arguments), "--state", str(state)], catch_exceptions=False)
    os.umask(mask)
    assert (done.exit_code == 0) == ok, done.output
    return done


class Wire:
    """Stands in for the hub's link."""

    connection, problem = True, None

    def __init__(self, rig):
        self.handlers, self._rig = {}, rig

    def subscribe(self, pattern, handler):
        self.handlers[pattern] = handler

    def publish(self, to, payload, retain=False, qos=1):
        self._rig.send(to, payload)
        return True

    def close(self):
        pass


class Camera:
    def __init__(self, folder, name):
        self.folder, self.name, self.online = folder, name, True
        self.open()

    def open(self):
        self.store = CameraStore(self.folder)
        self.store.database.rows("PRAGMA synchronous = OFF")  # no test here cuts the power
        self.labels = self.store.labels
        self.client = SyncClient(self.store.database, self.labels, self.store.outbox)
        self.store.on_labels = self.client.on_labels
        self.client.meet()

    def close(self):
        self.store.close()

    def see(self, face, person=None, crop=None):
        self.labels.faces.keep(face, crop or crop_of(face), time.time(), person)
        name = self.labels.roster.name_of(person)
        self.tell(type="face", id=face, person=person, name=name, confidence=0.9, zones=["step"])

    def tell(self, **event):
        self.store.outbox.put([{"type": "polygon", "phase": "new", "time": time.time(), **event}])
        self.client.nudge()

    def say(self, op="name", **keys):
        return self.labels.submit(Request(op, **keys))


class Rig:
    """`flying` holds (receiver, topic, payload), and `sent` every (topic, payload) there ever was."""

    def __init__(self, folder, grouping=False, **settings):
        self.folder, self.now, self._grouping = folder, 0.0, grouping
        self.config = load_hub_config(None, folder / "hub", broker={"url": "mqtt://127.0.0.1"}, **settings)
        self.cameras, self.flying, self.sent = {}, [], []
        self.open()

    def open(self):
        with mock.patch("foveal.hub.hub.MqttLink", lambda *_: Wire(self)):
            self.hub = Hub(self.config)
        self.hub.database.rows("PRAGMA synchronous = OFF")
        self.labels = self.hub.labels
        if not self._grouping:
            del self.hub.parts["grouping"]
        for camera in self.cameras.values():
            camera.client.greet()

    def close(self):
        self.hub.close()
        assert self.hub.problems() == []

    def close_all(self):
        for replica in (self, *self.cameras.values()):
            replica.close()

    def camera(self, name):
        self.cameras[name] = Camera(self.folder / name, name)
        return self.cameras[name]

    def copy_of(self, replica, label):
        """Stops a camera, or this rig's hub, to copy its folder."""
        replica.close()
        copy = shutil.copytree(self._folder_of(replica), self.folder / label, dirs_exist_ok=True)
        replica.open()
        return copy

    def put_back(self, replica, copy):
        """With no copy, the store is emptied."""
        replica.close()
        shutil.rmtree(self._folder_of(replica))
        if copy:
            shutil.copytree(copy, self._folder_of(replica))
        replica.open()

    def _folder_of(self, replica):
        return self.config.folder if replica is self else replica.folder

    def send(self, to, payload):
        self.sent.append((to, payload))
        cameras = [name for name in self.cameras if to in (TO_ALL, to_camera(name))]
        self.flying += [(receiver, to, payload) for receiver in (*cameras, "hub")]

    def heard(self, topic):
        return [json.loads(payload) for to, payload in self.sent if to == topic]

    def land(self, receiver, to, payload):
        if receiver == "hub":
            for pattern, handler in self.hub.link.handlers.items():
                if topic_matches_sub(pattern, to):
                    handler(Message(to, payload))
        elif self.cameras[receiver].online:
            self.cameras[receiver].client.receive(payload)

    def poll(self):
        for camera in self.cameras.values():
            if camera.online and (report := camera.client.poll(self.now)):
                self.send(f"foveal/{camera.name}/sync", report)
        self.hub.step()

    def settle(self, later=1):
        """Delivers everything, `later` seconds on, until nobody has more to say."""
        self.now += later
        for _ in range(500):
            self.poll()
            if not self.flying:
                return
            while self.flying:
                self.land(*self.flying.pop(0))
        raise AssertionError("the replicas never fall silent")

    def heal(self):
        """Long enough for every time-out and greeting."""
        for _ in range(3):
            self.settle(later=100)
