"""What the hub's benchmarks share: a broker, and a hub in a process of its own."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from foveal.device.system.control import NotRunningError, call_running

from .mosquitto import Mosquitto, eventually

SETTINGS = "allow_anonymous true\nmax_queued_messages 10000"


@contextmanager
def mosquitto(folder: Path) -> Iterator[Mosquitto]:
    program = shutil.which("mosquitto", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    broker = Mosquitto(program or sys.exit("This benchmark needs the program mosquitto."), folder, SETTINGS)
    try:
        yield broker.start()
    finally:
        broker.stop()


def ask(folder: Path, function: str, /, **keys: Any) -> Any:
    """Like a command, but never opens the store itself. None if no camera or hub is listening."""
    try:
        return call_running(folder, function, **keys)
    except NotRunningError:
        return None


class Served:
    """`foveal-hub serve`, as a user runs it. Call it as a command would."""

    def __init__(self, folder: Path, broker: str) -> None:
        self.folder, self.log = folder / "hub", folder / "hub.log"
        line = [Path(sys.executable).with_name("foveal-hub"), "serve", "--broker", broker, "--port", "0"]
        with self.log.open("w") as log:
            self.process = psutil.Popen([*line, "--state", self.folder], stdout=log, stderr=subprocess.STDOUT)
        eventually(lambda: self("cameras.counts"), 120)

    def __call__(self, function: str, /, **keys: Any) -> Any:
        return ask(self.folder, function, **keys)

    def cpu_seconds(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))

    def megabytes(self) -> float:
        return float(self.process.memory_info().rss / 1e6)

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
