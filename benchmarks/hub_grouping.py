"""How fast the hub takes in and groups unknown faces, and whether its memory stays flat meanwhile."""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from foveal.device.ids import new_id
from foveal.device.models import load_front_end
from foveal.engine.faces.values import Keepsake
from tests.support.hub_cameras import Swarm, some_crop
from tests.support.hub_data import describer
from tests.support.hub_stage import Served, mosquitto

from .harness import table

CAMERAS = 50
VISITORS = 500
LEG = 4000  # sightings


def _legs(count: int) -> Iterator[tuple[object, ...]]:
    with ExitStack() as stack:
        folder, dice = Path(stack.enter_context(TemporaryDirectory())), random.Random(1)
        memo = describer(load_front_end("neural"), VISITORS)
        broker = stack.enter_context(mosquitto(folder))
        hub = stack.enter_context(closing(Served(folder, broker.url)))
        swarm = stack.enter_context(closing(Swarm(broker.port, CAMERAS)))
        for leg in range(1, count + 1):
            start = hub.cpu_seconds()
            for camera in swarm.cameras * (LEG // CAMERAS):
                keepsake = Keepsake(some_crop(), memo(dice.randrange(VISITORS)))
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
