"""The camera as a whole process: starting, stopping, memory, bytes in a busy hour, and `kill -9`."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import psutil

from foveal.device.sources.demo import Scene
from tests.support.commands import BIN
from tests.support.crashes import crash_repeatedly
from tests.support.goals import at_most
from tests.support.hub_stage import mosquitto
from tests.support.mosquitto import Listener, Mosquitto
from tests.support.shared import data_set

from .harness import table

BUSY_SECONDS, BUSY_FPS = 96, 10  # four turns of the demo's scene


def _first_line(line: list[str | Path]) -> tuple[float, float]:
    """Seconds to its first line of output, and then from SIGTERM to its end."""
    start = time.perf_counter()
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        started = time.perf_counter()
        process.terminate()
        process.communicate()
    return started - start, time.perf_counter() - started


def _start_up(folder: Path) -> list[object]:
    bare = [sys.executable, "-c", "import numpy, cv2; print(flush=True)"]
    ours = [
        BIN / "foveal",
        "run",
        data_set("faces/doorway/images"),
        "--json",
        "--no-faces",
        "--state",
        folder,
    ]
    rounds = [(_first_line(bare)[0], _first_line(ours)[0]) for _ in range(15)]
    peer, own = (min(times) for times in zip(*rounds, strict=True))
    return ["Start to first record, shapes alone, as a multiple of importing numpy and OpenCV"
            f" ({own * 1000:.0f} ms and {peer * 1000:.0f} ms)", at_most(own / peer, 2)]  # fmt: skip


def _peak_megabytes(*arguments: str | Path) -> float:
    peak = 0
    with subprocess.Popen([BIN / "foveal", "run", *arguments, "--quiet"]) as process:
        while process.poll() is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
            time.sleep(0.02)
    return peak * 1024 / 1e6


def _busy_hour(folder: Path, broker: Mosquitto) -> list[list[object]]:
    """The demo's scene never rests: somebody passes every few seconds, and shapes ride by on a belt."""
    (frames := folder / "frames").mkdir()
    scene = Scene(size=(800, 600))
    for number in range(BUSY_SECONDS * BUSY_FPS):
        cv2.imwrite(str(frames / f"{number}.jpg"), scene.draw(number / BUSY_FPS))
    listener = Listener(broker.port, "foveal/busy/#")
    hub_line = [BIN / "foveal-hub", "serve", "--broker", broker.url, "--port", "0", "--state", folder / "hub"]
    line = [BIN / "foveal", "run", frames, f"--fps={BUSY_FPS}", "--realtime", "--quiet", "--camera=busy"]
    with subprocess.Popen(hub_line, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as hub:
        with subprocess.Popen([*line, "--broker", broker.url, "--state", folder / "busy"]) as camera:
            while camera.poll() is None and psutil.Process(camera.pid).status() != psutil.STATUS_ZOMBIE:
                written = psutil.Process(camera.pid).io_counters().write_bytes
                time.sleep(0.1)
        hub.terminate()
    listener.close()
    hourly = 3600 / BUSY_SECONDS
    events = listener.json("foveal/busy/events")
    visits = sum((event["type"], event["phase"]) == ("face", "new") for event in events)
    sent = sum(len(topic) + len(payload) for topic, payload in listener.messages)
    hour = f"A busy hour ({visits * hourly:.0f} sightings, {len(events) * hourly:.0f} events, with a hub)"
    return [
        [f"{hour}: MB written to disk", written * hourly / 1e6],
        ["The same: MB sent", sent * hourly / 1e6],
    ]


def run() -> None:
    # On a disk, where writes are counted.
    with TemporaryDirectory(dir="/var/tmp") as name, mosquitto(Path(name)) as broker:
        table(["What", "Measured"], _rows(Path(name), broker))


def _rows(folder: Path, broker: Mosquitto) -> Iterator[list[object]]:
    yield _start_up(folder / "start")
    connected = ("--broker", broker.url, "--camera", "door")
    line = [BIN / "foveal", "run", "demo", "--json", *connected]
    yield [
        "Seconds from SIGTERM to exit, worst of 5",
        at_most(max(_first_line(line)[1] for _ in range(5)), 2),
    ]
    doorway = (data_set("faces/doorway/images"), *connected, "--state", folder / "memory")
    for pace, options in {"paced as a camera is": ["--realtime", "--fps=30"], "decoding ahead": []}.items():
        peak = _peak_megabytes(*doorway, "--no-faces", *options)
        yield [f"Peak MB at 800×600, shapes alone, {pace}", at_most(peak, 80)]
    yield ["Peak MB at 800×600, shapes and faces", at_most(_peak_megabytes(*doorway), 220)]
    yield from _busy_hour(folder, broker)
    acknowledged, lost = crash_repeatedly(folder / "crashes", broker, kills=200)
    yield [f"Labels lost to 200 `kill -9`, of {acknowledged} acknowledged", at_most(lost, 0)]
