"""A million frames with faults, watching the camera's memory, threads, descriptors and disk.

The frames are small and their time is simulated, so that hours of footage pass in minutes.
Expiry is shortened to match, so that the store reaches its steady size. FOVEAL_SOAK_FRAMES sets the length.
"""

import json
import os
import random
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import psutil

from foveal.device.sources.demo import Scene
from tests.support.commands import BIN
from tests.support.hub_stage import mosquitto
from tests.support.mosquitto import Listener, Mosquitto

from .harness import table

FRAMES = int(os.environ.get("FOVEAL_SOAK_FRAMES", 1_000_000))
SIZE, FPS = (320, 180), 60
BUSY, QUIET = 240, 9760  # frames in each turn of the loop
FAULT_SECONDS = 4


def _footage(folder: Path) -> Path:
    folder.mkdir()
    scene = Scene(size=SIZE)
    for number in range(BUSY):
        cv2.imwrite(str(folder / f"{number}.bmp"), scene.draw(number / FPS))
    empty = next(moment for moment in range(BUSY, 100 * BUSY) if not scene.faces(moment / FPS))
    cv2.imwrite(str(folder / f"{BUSY}.bmp"), scene.draw(empty / FPS))
    for number in range(BUSY + 1, BUSY + QUIET):
        (folder / f"{number}.bmp").hardlink_to(folder / f"{BUSY}.bmp")
    (folder / "50-damaged.jpg").write_bytes(b"\xff\xd8 cut off")
    return folder


class Faults:
    """Crashes the broker, sends it rubbish, and labels and forgets visitors."""

    def __init__(self, broker: Mosquitto) -> None:
        self._broker, self._chance = broker, random.Random(0)
        self.listener = Listener(broker.port, "foveal/soak/events")
        self.count = 0

    def strike(self) -> None:
        self.count += 1
        faces = [event["id"] for event in self.listener.json("foveal/soak/events") if event["type"] == "face"]
        self.listener.messages.clear()
        if not self._broker.process:
            self._broker.start()
        elif self._chance.random() < 0.2:
            self._broker.stop(kill=True)
        else:
            name = f"Person {self._chance.randrange(3)}"
            label = (
                {"id": faces[-1], "name": name}
                if faces and self.count % 3
                else {"op": "forget", "name": name}
            )
            for payload in (json.dumps(label), self._chance.randbytes(300), b"[" * 500_000):
                self.listener.client.publish("foveal/soak/label", payload)


def _samples(folder: Path, broker: Mosquitto) -> Iterator[list[object]]:
    (folder / "soak.toml").write_text(f"camera = 'soak'\nstate = 'state'\nfaces.keep_days = {20 / 86400}")
    line = [
        "run",
        _footage(folder / "frames"),
        f"--fps={FPS}",
        "--loop",
        "--json",
        "--config",
        folder / "soak.toml",
    ]
    faults, due = Faults(broker), time.monotonic()
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [BIN / "foveal", *line, "--broker", broker.url], stdout=subprocess.PIPE, stderr=log
        ) as camera,
    ):
        try:
            process = psutil.Process(camera.pid)
            for frame in range(1, FRAMES + 1):
                if not camera.stdout.readline():
                    raise SystemExit(f"The camera died:\n{(folder / 'log').read_text()[-2000:]}")
                if time.monotonic() > due:
                    faults.strike()
                    due = time.monotonic() + FAULT_SECONDS
                if frame % (FRAMES // 10) == 0:
                    disk = sum(path.stat().st_size for path in (folder / "state").iterdir())
                    memory = process.memory_info().rss
                    yield [
                        frame,
                        faults.count,
                        memory / 1e6,
                        process.num_threads(),
                        process.num_fds(),
                        disk / 1e6,
                    ]
        finally:
            camera.kill()
            faults.listener.close()
    if "Traceback" in (complaints := (folder / "log").read_text()):
        raise SystemExit(complaints[complaints.index("Traceback") :][:2000])


def run() -> None:
    with TemporaryDirectory() as name, mosquitto(Path(name)) as broker:
        header = ["Frames", "Faults", "MB resident", "Threads", "Descriptors", "MB on disk"]
        table(header, _samples(Path(name), broker))
