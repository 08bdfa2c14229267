"""One hub and 1,000 simulated cameras through Mosquitto, all on this machine."""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from foveal.device.ids import HUB, new_id
from foveal.device.protocol.sync import TO_ALL
from foveal.device.protocol.topics import EVENTS, LABEL, topic
from foveal.device.store.database import Database
from foveal.engine.faces.values import Keepsake
from foveal.hub.config import STORE

from .goals import at_least, at_most
from .hub_cameras import SimulatedCamera, Swarm, some_crop, some_event
from .hub_stage import Served, mosquitto
from .updates import SimulatedUpdates

BARE = "bare/broadcast"
ROUNDS = 5

Rows = Iterator[tuple[object, ...]]


def _count(port: int, wanted: int, pipe: Connection) -> None:
    """The bare subscriber. It sends back the CPU time that counting took."""
    client, counted = mqtt.Client(CallbackAPIVersion.VERSION2), 0

    def count(*_: Any) -> None:
        nonlocal counted
        if (counted := counted + 1) == wanted:
            client.disconnect()

    client.on_message, client.on_subscribe = count, lambda *_: pipe.send(None)
    client.connect("127.0.0.1", port)
    client.subscribe(topic("+", EVENTS))
    start = time.process_time()
    client.loop_forever()
    pipe.send(time.process_time() - start)


def _latest(camera: SimulatedCamera, on: str) -> bytes:
    """Of the messages that it has yet to act on. Others, such as an answer, may have come since."""
    return next((message.payload for message in reversed(camera.arrived) if message.topic == on), b"")


class Fleet:
    """Each method that yields rows is one trial. They leave the fleet in step for the next."""

    def __init__(self, stack: ExitStack, count: int) -> None:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        self.broker = stack.enter_context(mosquitto(folder))
        self.hub = stack.enter_context(closing(Served(folder, self.broker.url)))
        self.swarm = stack.enter_context(closing(Swarm(self.broker.port, count)))
        self.cameras, self.events_made, self.known = self.swarm.cameras, 0, ""
        self.updates = [SimulatedUpdates(camera) for camera in self.cameras]
        for camera, updates in zip(self.cameras, self.updates, strict=True):
            camera.subscribe(BARE, lambda _message: None)
            camera.on_connect.append(updates.updater.on_connect)
            camera.parts.append(updates.step)

    def all_online(self) -> bool:
        return self.swarm.in_step() and bool(self.hub("cameras.counts")["online"] == len(self.cameras))

    def make_events(self, each: int) -> int:
        for camera in self.cameras:
            camera.outbox.put(some_event() for _ in range(each))
            camera.sync.nudge()
        self.events_made += each * len(self.cameras)
        return each * len(self.cameras)

    def bare_rate(self, each: int = 20) -> float:
        """At QoS 0, which costs the subscriber least."""
        context, (ours, theirs) = multiprocessing.get_context("spawn"), multiprocessing.Pipe()
        counter = context.Process(target=_count, args=(self.broker.port, each * len(self.cameras), theirs))
        counter.start()
        self.swarm.run_until(ours.poll)
        ours.recv()
        for camera in self.cameras:
            payload = msgspec.json.encode(some_event())
            for _ in range(each):
                camera.publish(topic(camera.name, EVENTS), payload, qos=0)
        self.swarm.run_until(ours.poll)
        counter.join()
        return each * len(self.cameras) / float(ours.recv())

    def hub_rate(self, each: int, rounds: int) -> float:
        start, made = self.hub.cpu_seconds(), 0
        for _ in range(rounds):
            made += self.make_events(each)
            self.swarm.run_until(self.swarm.in_step)
        return made / max(self.hub.cpu_seconds() - start, 0.01)  # which is the clock's tick

    def rates(self) -> Rows:
        bare = self.bare_rate()
        for each, rounds in ((100, 1), (10, 2), (1, 6)):
            rate = self.hub_rate(each, rounds)
            what = f"Events stored in a second of CPU, {each} waiting at each camera"
            yield what, round(rate), round(bare), at_least(rate / bare, 0.5)

    def arrival(self, wanted: str, send: Callable[[], object]) -> float:
        """Seconds until each camera has read a message on that topic. Real ones then work in parallel."""
        self.swarm.run_until(self.swarm.in_step)
        waiting, start = set(self.cameras), time.perf_counter()
        send()
        while waiting:
            waiting -= {c for c in self.swarm.read(1) if _latest(c, wanted)}
            assert time.perf_counter() - start < 60, "a broadcast was lost"
        return time.perf_counter() - start

    def label_once(self, name: str) -> tuple[float, float, float]:
        """Seconds for a label to arrive everywhere, for a camera to store it, and for the same bytes bare."""
        first, face = self.cameras[0], new_id()
        first.labels.faces.keep(face, some_crop(), time.time(), self.known)
        first.sync.nudge()
        label = msgspec.json.encode({"id": face, "name": name})
        arriving = self.arrival(TO_ALL, lambda: first.publish(topic(HUB, LABEL), label, qos=0))
        news, start = _latest(first, TO_ALL), time.process_time()
        for camera in self.cameras:
            camera.turn()
        storing = (time.process_time() - start) / len(self.cameras)
        assert all(
            camera.labels.roster.called(name) and face in camera.labels.faces for camera in self.cameras
        )
        return arriving, storing, self.arrival(BARE, lambda: first.publish(BARE, news, qos=0))

    def labels(self) -> Rows:
        self.hub("labelling.enrol", name="Known", photos=[Keepsake(some_crop(), b"")], front_end="none")
        self.known = self.hub("people.find", name="Known")
        self.swarm.run_until(lambda: all(camera.labels.roster.people() for camera in self.cameras))
        trials = [self.label_once(f"Person {number}") for number in range(ROUNDS)]
        arriving, storing, bare = (statistics.median(times) * 1000 for times in zip(*trials, strict=True))
        ours = arriving + storing
        yield "Milliseconds for a label and its crop to reach all", ours, bare, at_most(ours / bare, 3)

    def rollout(self) -> Rows:
        """A canary, then a quarter, then all. Each camera runs the real updater, with no time on trial."""
        self.hub("rollouts.start", trial=0)
        seconds = self.swarm.run_until(lambda: self.hub("rollouts.get", most=0)["state"] == "done")
        assert all(updates.bundle == 1 for updates in self.updates)
        yield "Seconds for a staged rollout to complete", seconds, None, None

    def restart(self) -> Rows:
        """The broker is killed with events on their way, and comes back knowing nothing."""
        self.make_events(5)
        for camera in self.cameras:
            camera.turn()
        self.broker.stop(kill=True)
        (self.broker.folder / "mosquitto.db").unlink(missing_ok=True)
        self.swarm.run_until(lambda: not any(camera.online for camera in self.cameras))
        self.broker.start()
        yield (
            "Seconds until all are in step after a broker crash",
            self.swarm.run_until(self.all_online),
            None,
            None,
        )

    def losses(self) -> Rows:
        with Database(self.hub.folder / STORE, writable=False) as database:
            [(stored, distinct)] = database.rows("SELECT count(*), count(DISTINCT subject) FROM events")
        yield f"Events lost, of {self.events_made}", self.events_made - distinct, None, None
        yield "Events stored twice", stored - distinct, None, None
        yield "The hub's memory at the end, MB", round(self.hub.megabytes()), None, None


def trials(count: int) -> Rows:
    with ExitStack() as stack:
        fleet = Fleet(stack, count)
        yield (
            f"Seconds until all {count} are connected and in step",
            fleet.swarm.run_until(fleet.all_online),
            None,
            None,
        )
        for trial in (fleet.rates, fleet.labels, fleet.rollout, fleet.restart, fleet.losses):
            yield from trial()
