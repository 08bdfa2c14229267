"""A camera in a process of its own, which ends when the demo does, however that ends."""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

import msgspec

from ...device.config import Config, override
from ...device.system.files import Closing
from ...engine.errors import FovealError

READY = b"ready\n"
STOP_SECONDS = 5


class CameraProcess(Closing):
    """`options` are keys of a camera's configuration. They go by pipe, since they hold a password."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._name = options["camera"]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            process_group=0,  # Ctrl-C is for the demo, which stops its parts in order
        )
        assert self._process.stdin
        self._process.stdin.write(msgspec.json.encode(options) + b"\n")

    def wait_until_ready(self) -> None:
        """Raises what kept the camera from starting."""
        assert self._process.stdout
        if (line := self._process.stdout.readline()) != READY:
            raise FovealError(line.decode().strip() or f"The camera {self._name} ended as it started.")

    def close(self) -> None:
        with self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.communicate(timeout=STOP_SECONDS)  # closes its input
            self._process.kill()


def main() -> None:
    """Watches until standard input closes."""
    from ...device.assembly import open_camera

    logging.basicConfig(format="%(message)s")
    options = msgspec.json.decode(sys.stdin.buffer.readline())
    started = False
    with suppress(BrokenPipeError):
        try:
            with open_camera(override(Config(), options)) as camera:

                def stop_with_the_demo() -> None:
                    os.read(0, 1)
                    camera.stopping = True

                threading.Thread(target=stop_with_the_demo, daemon=True).start()
                os.write(1, READY)
                started = True
                camera.run()
        except FovealError as error:
            if started:
                sys.exit(f"The camera {options['camera']} has stopped: {error}")
            os.write(1, f"{error}\n".encode(errors="replace"))


if __name__ == "__main__":
    main()
