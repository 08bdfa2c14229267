"""A camera's real updater with its disk and its eyes left out, for fleets of them."""

import time

from foveal.device.protocol.topics import topic
from foveal.device.protocol.updates import ORDER, PIECE
from foveal.device.store.database import StoreError
from foveal.device.updates.storage import UpdateStatus
from foveal.device.updates.updater import TRIAL_FRAMES, Updater
from foveal.engine.errors import FovealError


class MemoryStorage:
    """Set `full` to make it refuse writes, as a full disk does."""

    def __init__(self):
        self.status, self.files, self.full = UpdateStatus(), {}, False

    def _write(self):
        if self.full:
            raise StoreError("The disk is full.")

    def load(self):
        return self.status

    def save(self, status):
        self._write()
        self.status = status

    def held(self, parcel):
        return len(self.read(parcel))

    def append(self, parcel, data):
        self._write()
        self.files[parcel.sha256] = self.read(parcel) + data

    def read(self, parcel):
        return self.files.get(parcel.sha256, b"")

    def discard(self, parcel):
        del self.files[parcel.sha256]

    def keep_only(self, parcels):
        self.files = {parcel.sha256: self.read(parcel) for parcel in parcels}


class SimulatedUpdates:
    """Takes updates over `link`: anything with a `name`, `subscribe` and `publish` like a `MqttLink`'s.

    Call `updater.on_connect` at each connection, and `step` often. `bundle` is the number in use, and a
    bundle whose number is in `fails_on` fails its test.
    """

    def __init__(self, link, key=None, storage=None):
        self.link, self.storage = link, storage or MemoryStorage()
        self.bundle, self.history, self.fails_on = None, [], set()
        self.updater = Updater(link.name, key, self.storage, self._install)
        self.updater.start()
        link.subscribe(topic(link.name, ORDER), lambda message: self.updater.on_order(message.payload))
        link.subscribe(topic(link.name, PIECE), lambda message: self.updater.on_piece(message.payload))

    def _install(self, bundle):
        if bundle and bundle.number in self.fails_on:
            raise FovealError("Its examples fail here.")
        self.bundle = bundle.number if bundle else None
        self.history.append(self.bundle)

    def step(self, frames=TRIAL_FRAMES):
        for _ in range(frames):
            self.updater.on_frame()
        for leaf, payload, retain in self.updater.step(time.monotonic()):
            self.link.publish(topic(self.link.name, leaf), payload, retain)
