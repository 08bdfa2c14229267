"""How fast the hub takes in and groups unknown faces, and whether its memory stays flat meanwhile."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from foveal.device.ids import new_id
from foveal.device.models import load_front_end
from foveal.engine.faces.looks import Look, to_memo
from foveal.engine.faces.values import Keepsake

from .harness import table
from .hub_cameras import Swarm, some_crop
from .hub_stage import Served, mosquitto

CAMERAS = 50
VISITORS = 500
LEG = 4000  # sightings


def _memos() -> Iterator[bytes]:
    """Made-up descriptions. Two views of one visitor have a cosine of about 0.67."""
    front_end, dice = load_front_end("neural"), np.random.default_rng(1)
    visitors = dice.normal(size=(VISITORS, front_end.length))
    while True:
        vector = dice.choice(visitors) + 0.7 * dice.normal(size=front_end.length)
        yield to_memo(front_end, Look((vector / np.linalg.norm(vector)).astype(np.float32), 0.8, True))


def _legs(count: int) -> Iterator[tuple[object, ...]]:
    with ExitStack() as stack:
        folder, memos = Path(stack.enter_context(TemporaryDirectory())), _memos()
        broker = stack.enter_context(mosquitto(folder))
        hub = stack.enter_context(closing(Served(folder, broker.url)))
        swarm = stack.enter_context(closing(Swarm(broker.port, CAMERAS)))
        for leg in range(1, count + 1):
            start = hub.cpu_seconds()
            for camera in swarm.cameras * (LEG // CAMERAS):
                keepsake = Keepsake(some_crop(), next(memos))
                camera.labels.faces.keep_with_memo(new_id(), keepsake, "neural", time.time())
                camera.sync.nudge()
            swarm.run_until(lambda: swarm.in_step() and not hub("grouping.behind"))
            rate = LEG / (hub.cpu_seconds() - start)
            disk = sum(file.stat().st_size for file in hub.folder.glob("hub.db*"))
            yield leg * LEG, round(rate), hub("inbox.count"), round(hub.megabytes()), round(disk / 1e6)


def run() -> None:
    table(
        [f"Sightings of {VISITORS} strangers", "A second of CPU", "Groups", "Memory, MB", "Disk, MB"],
        _legs(3),
    )
