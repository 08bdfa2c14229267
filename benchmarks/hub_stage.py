"""What the hub's benchmarks share: a broker, a hub in a process of its own, and a full store."""

import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import psutil

from foveal.device.control import send_order
from foveal.device.ids import new_id
from foveal.device.protocol.sync import Crop, Events, Sighting, Sightings
from foveal.engine.errors import FovealError
from foveal.engine.faces import FrontEnd
from foveal.engine.faces.looks import Look, to_memo
from foveal.engine.faces.values import Keepsake
from foveal.hub.faces.sightings import Grouped
from foveal.hub.fleet.events import checked
from foveal.hub.hub import Hub
from foveal.hub.orders import Order, Outcome
from tests.mosquitto import Mosquitto, eventually

from .hub_cameras import some_crop

SETTINGS = "allow_anonymous true\nmax_queued_messages 10000"


@contextmanager
def mosquitto(folder: Path) -> Iterator[Mosquitto]:
    program = shutil.which("mosquitto", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    broker = Mosquitto(program or sys.exit("This benchmark needs the program mosquitto."), folder, SETTINGS)
    try:
        yield broker.start()
    finally:
        broker.stop()


def ask_hub(folder: Path, function: str, /, **keys: Any) -> Any:
    """Like a command, but never opens the store itself. None if no hub is listening."""
    reply = folder.is_dir() and send_order(folder, msgspec.msgpack.encode(Order(function, keys)))
    outcome = msgspec.msgpack.decode(reply, type=Outcome) if reply else Outcome()
    if outcome.error:
        raise FovealError(outcome.error)
    return outcome.result


class Served:
    """`foveal-hub serve`, as a user runs it. Call it as a command would."""

    def __init__(self, folder: Path, broker: str) -> None:
        self.folder, self.log = folder / "hub", folder / "hub.log"
        line = [Path(sys.executable).with_name("foveal-hub"), "serve", "--broker", broker, "--port", "0"]
        with self.log.open("w") as log:
            self.process = psutil.Popen([*line, "--state", self.folder], stdout=log, stderr=subprocess.STDOUT)
        eventually(lambda: self("cameras.counts"), 120)

    def __call__(self, function: str, /, **keys: Any) -> Any:
        return ask_hub(self.folder, function, **keys)

    def cpu_seconds(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))

    def megabytes(self) -> float:
        return float(self.process.memory_info().rss / 1e6)

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()


def describer(front_end: FrontEnd, visitors: int) -> Callable[[int], bytes]:
    """Makes up a memo of a visitor, by their number. Two of one visitor have a cosine of about 0.67."""
    dice = np.random.default_rng(1)
    centres = dice.normal(size=(visitors, front_end.length))

    def memo(visitor: int) -> bytes:
        vector = centres[visitor] + 0.7 * dice.normal(size=front_end.length)
        return to_memo(front_end, Look((vector / np.linalg.norm(vector)).astype(np.float32), 0.8, True))

    return memo


def fill(hub: Hub, people: int, cameras: int, sightings: int, crop: bytes | None = None) -> None:
    """Gives a stopped hub a week of visits: seven in ten by people it knows, the rest in groups."""
    dice, crop = random.Random(1), crop or some_crop()
    for number in range(people):
        photos = [Keepsake(crop + dice.randbytes(8), b"") for _ in range(5)]
        hub.people.enrol(f"Person {number}", photos, "none")
    known = [person.id for person in hub.labels.roster.people()]
    groups = {}
    for number in range(cameras):
        camera = f"camera-{number:04}"
        hub.cameras.heard(camera)
        visits = [
            Sighting(
                Crop(new_id(), crop),
                dice.uniform(0, 6 * 86_400),
                dice.choice(known) if dice.random() < 0.7 else None,
            )
            for _ in range(sightings // cameras)
        ]
        said = [(seq, _event_of(visit)) for seq, visit in enumerate(visits, 1)]
        events = Events(new_id(), time.time(), tuple(said))
        groups |= {
            v.crop.face: Grouped(f"visitor-{dice.randrange(sightings // 20)}", None)
            for v in visits
            if not v.person
        }
        with hub.database.transaction():
            hub.sightings.store(camera, Sightings(0, len(visits), tuple(visits)))
            hub.events.store([(camera, events, checked(events))])
    hub.sightings.regroup(groups, {})


def _event_of(visit: Sighting) -> dict[str, Any]:
    face = {"id": visit.crop.face, "person": visit.person, "confidence": 0.95, "box": [10, 10, 60, 80]}
    return {"type": "face", "phase": "new", "time": time.time() - visit.age, "zones": [], **face}
