"""Runs `foveal run` or `foveal-hub serve` for the fault trial: `hub_victim CLOCK_FILE ARGUMENT...`.

The product is changed in three ways. The file says how far ahead the time of day is. Time-outs are short, so
that it gets work done between faults. And a camera makes up a sighting twice a second, with no face models.
"""

import mmap
import struct
import sys
import time
from pathlib import Path
from typing import Any

from foveal.device.mqtt import connection
from foveal.device.sync import client


def _follow_clock(file: Path) -> None:
    with file.open("rb") as opened:
        ahead, real = mmap.mmap(opened.fileno(), 8, prot=mmap.PROT_READ), time.time
    time.time = lambda: real() + struct.unpack("d", ahead)[0]


def _run_camera(arguments: list[str]) -> None:
    import random

    from foveal.device.camera import Camera, Part
    from foveal.device.cli import main
    from foveal.device.ids import new_id
    from foveal.device.labels.roster import Roster
    from foveal.device.observation import face_record
    from foveal.device.protocol.sync import JPEG_START
    from foveal.engine.faces.values import Face

    class Visits(Part):
        def __init__(self, camera: Camera) -> None:
            self._camera, self._due = camera, 0.0

        def between_frames(self) -> None:
            if time.monotonic() > self._due:
                self._due, face = time.monotonic() + 0.5, new_id()
                self._camera.store.labels.faces.keep(face, JPEG_START + random.randbytes(3000), time.time())
                record = face_record(Face(face, (0, 0, 60, 80), None, 0.9, face), Roster())
                self._camera._announce([{"type": "face", "phase": "new", **record, "present": True}])

    def run(camera: Camera, plainly: Any = Camera.run) -> None:
        camera.parts.append(Visits(camera))
        plainly(camera)

    Camera.run = run  # type: ignore[method-assign]
    main(arguments)


def _run_hub(arguments: list[str]) -> None:
    from foveal.hub import hub
    from foveal.hub.cli import main
    from foveal.hub.faces import grouping

    hub.RESTING_SECONDS = 0.2
    grouping.Grouping._start = lambda _self: None  # type: ignore[method-assign]
    main(arguments)


if __name__ == "__main__":
    _follow_clock(Path(sys.argv[1]))
    connection.RETRY_SECONDS = (0.05, 0.2)
    client.PATIENCE_SECONDS, client.PACE_SECONDS = (0.5, 2), 0.1
    (_run_hub if sys.argv[2] == "serve" else _run_camera)(sys.argv[2:])
