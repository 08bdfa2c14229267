"""The manual's shell commands run, each page's in order, in a folder that holds the files that they name.

The generated scene stands in for cameras, and a Mosquitto on loopback for brokers. `make` only says what it
would do, and the installer only reads its arguments: deploy/test-install.sh runs it.
"""

import os
import re
import shlex
import shutil
from random import Random

import cv2
import numpy as np
import pytest

from foveal.device.sources.demo import Scene, portrait
from foveal.engine.logic import builtin_theory
from tests.manual import ROOT, blocks, pages_with
from tests.support.commands import BIN, command, json_lines
from tests.support.learning_scenes import house, picture, polygon_task, warning_sign
from tests.support.mosquitto import Listener, eventually, free_port, is_listening


def _save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), image)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("files"), Random(1)
    scenes = {
        "houses": lambda: house(random, None),
        "signs": lambda: warning_sign(random, None),
        "nuts": lambda: polygon_task("hexagon")(random, True),
        **dict.fromkeys(("others", "washers"), lambda: polygon_task("pentagon")(random, True)),
    }
    for name, scene in scenes.items():
        for number in range(5):
            _save(folder / name / f"{number}.png", picture(scene()))
    for name in ("photo.jpg", "photos/1.jpg"):
        _save(folder / name, Scene().draw(1))
    for size, name in enumerate(("ada.jpg", "more-photos/1.jpg")):
        _save(folder / name, portrait(0, 240 + 20 * size))
    _save(folder / "family/Bo/1.jpg", portrait(1))
    _save(folder / "group.jpg", np.hstack([portrait(2, 240), portrait(3, 240)]))
    video = cv2.VideoWriter(str(folder / "visit.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 10, (640, 360))
    for tenth in range(10):
        video.write(Scene(size=(640, 360)).draw(tenth / 10))
    video.release()
    (folder / "parts.pl").write_text(builtin_theory().text)
    return folder


class Reader:
    """Types a page's lines. `stand_ins` maps a pattern to its text, and `before` to what comes first."""

    def __init__(self, folder, broker, start, program):
        self.folder, self.broker, self._start, self._program = folder, broker, start, program
        self.port, self.page_port, self.output, self.running = broker.port, free_port(), "", []
        self.environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}:/usr/sbin"}
        self.move_house()
        self._functions, self.before = [], {}
        self.stand_ins = {
            r"^sudo ": "",
            r"^make (.*)": rf"make --dry-run -C {shlex.quote(str(ROOT))} \1",
            r"^deploy/install.sh(.*)": rf"{shlex.quote(str(ROOT))}/deploy/install.sh\1 --help",
            r"\bpicamera\b|rtsp://\S+": "demo",
            r"^foveal-hub demo 0": "foveal-hub demo photos",
            r"(?<=mqtt://)(\S+@)?\S+": rf"\g<1>127.0.0.1:{broker.port}",
            r"^(mosquitto_[sp]ub)(?! -h)": rf"\1 -h 127.0.0.1 -p {broker.port}",
            r"^(foveal-hub (serve|demo))": rf"\1 --port {self.page_port}",
            r":8470\b": f":{self.page_port}",
        }

    def move_house(self):
        """Goes on at a computer with nothing on it."""
        self.stop()
        home = self.folder / f"home-{len(list(self.folder.glob('home-*')))}"
        home.mkdir()
        self.environment |= {"HOME": str(home), "XDG_DATA_HOME": str(home / ".local/share")}

    def stop(self):
        while self.running:
            self.running.pop().stop()

    def ask(self, *arguments):
        """What a hub's command lists."""
        done = command("foveal-hub", *arguments, "--json", env=self.environment, check=False)
        return json_lines(done.stdout)

    def type(self, line):
        for pattern in [pattern for pattern in self.before if re.search(pattern, line)]:
            self.before.pop(pattern)()
        line = re.sub(r"\s+(# .*|&\s*)$", "", line)
        for pattern, text in self.stand_ins.items():
            line = re.sub(pattern, text, line)
        assert set(re.findall(r"(?:://(?:\S+@)?| -h )([\w.]+)", line)) <= {"127.0.0.1"}, line
        self.run(line)

    def run(self, line):
        if re.match(r"\w+\(\)", line):
            self._program("curl")
            self._functions.append(line.replace("curl", "curl --silent --fail-with-body --noproxy '*'"))
        elif setting := re.match(r"(\w+)=", line):
            self.environment[setting[1]] = self._finish(f'{line}; echo -n "${setting[1]}"')
        elif re.match(r"foveal run|foveal-hub (serve|demo)|mosquitto(_sub)? ", line):
            self._leave_running(line)
        else:
            self.output = self._finish(line)

    def _finish(self, line):
        script = "\n".join([*self._functions, line])
        return command(self._program("bash"), "-euc", script, cwd=self.folder, env=self.environment).stdout

    def _leave_running(self, line):
        # One of each at a time, as at one terminal, unless each camera has a state.
        kind = re.match(r"foveal run|foveal-hub|\w+", line)[0]
        for earlier in [it for it in self.running if it.kind == kind and "--state" not in line]:
            self.running.remove(earlier)
            assert earlier.stop() == 0
        line += " -d" if kind == "mosquitto_sub" else ""
        shell = (self._program("bash"), "-c", f"exec stdbuf -oL {line}")
        running = self._start(*shell, cwd=self.folder, env=self.environment)
        running.kind = kind
        self.running.append(running)
        signs = {"foveal run": "Watching", "foveal-hub": "http://", "mosquitto_sub": "SUBACK"}
        if kind == "mosquitto":
            running.until(lambda: is_listening(self.port))
        else:
            running.until(lambda: signs[kind] in running.stdout + running.stderr)
        if kind == "foveal run" and (camera := re.search(r"--camera (\S+)|(\S+)\.toml", line)):
            self._hear_from(camera[1] or camera[2], running)

    def _hear_from(self, camera, running):
        if any(it.kind == "foveal-hub" for it in self.running):
            running.until(lambda: any(row["id"] == camera and row["online"] for row in self.ask("cameras")))
        else:
            listener = Listener(self.broker.port, f"foveal/{camera}/events")
            running.until(lambda: listener.messages)
            listener.close()

    def start_fleet(self, *cameras):
        self.type("foveal-hub serve --broker mqtt://broker")
        for camera in cameras:
            self.start_camera(camera)

    def start_camera(self, name):
        """It watches one picture, so that a snapshot is the same whenever it is taken."""
        source = "photo.jpg --loop --realtime --fps 10"
        self.type(f"foveal run {source} --camera {name} --broker mqtt://broker --state {name}")


def access(reader):
    reader.port = free_port()
    first = f"foveal-hub setup --address 127.0.0.1 --port {reader.port}"
    reader.stand_ins |= {r"^foveal-hub setup$": first, "HUB -p 8883": f"127.0.0.1 -p {reader.port}"}

    def read_password():
        reader.stand_ins["-P PASSWORD"] = "-P " + re.search(r"(?i)password\W+(\S+)", reader.output)[1]

    def own_broker():
        shutil.copy(reader.folder / "foveal-ca.pem", reader.folder / "authority.pem")
        reader.stand_ins["@broker.example"] = f"@127.0.0.1:{reader.port}"
        reader.move_house()
        (reader.folder / "porch.toml").unlink()

    reader.before |= {"^mosquitto_sub": read_password, "setup --broker": own_broker}


def fleet(reader):
    def visitor_seen_twice():
        reader.start_camera("belt")
        reader.start_camera("gate")
        group = eventually(lambda: [row for row in reader.ask("inbox") if len(row["faces"]) > 1], 120)[0]
        reader.stand_ins |= {"3f9c1a77d02be645": group["id"], "7d02be6453f9c1a7": group["faces"][-1]}

    def read_snapshot():
        ids = re.findall(r"\b[0-9a-f]{16}\b(?!.*cut by)", reader.output)
        reader.stand_ins |= dict(
            zip(("ddb72589b80dfbcf", "20f0b0e67ad80034", "6aa8c8f5be1ee0a3"), ids, strict=False)
        )

    reader.before |= {
        "inbox": visitor_seen_twice,
        "mark": read_snapshot,
        "restore": reader.move_house,
    }
    reader.stand_ins["--wait"] = "--wait --trial 0"


def labels(reader):
    def read_box():
        refusal = command(
            "foveal", "enrol", "Ada", "group.jpg", cwd=reader.folder, env=reader.environment, check=False
        )
        reader.stand_ins[r"--box=\S+"] = refusal.stderr.split()[-1]

    reader.before["--box"] = read_box


def page(reader):
    def hub():
        reader.stop()
        reader.start_fleet()

    reader.before["^TOKEN"] = hub


def pi(reader):
    def install_hub():
        reader.run(f"foveal-hub setup --address 127.0.0.1 --port {free_port()}")
        reader.start_fleet()
        (reader.folder / "porch.toml").unlink()

    (reader.folder / "porch.toml").touch()
    reader.before["foveal-hub join"] = install_hub


def updates(reader):
    reader.start_fleet("belt")
    reader.run("foveal-hub camera-groups belts belt")
    reader.stand_ins["--wait"] = "--wait --trial 0"


PREPARATIONS = {prepare.__name__: prepare for prepare in (access, fleet, labels, page, pi, updates)}


@pages_with("sh")
def test_shell_commands_run(page, files, broker, start, program, tmp_path):
    reader = Reader(shutil.copytree(files, tmp_path / "files"), broker, start, program)
    if page.stem in PREPARATIONS:
        PREPARATIONS[page.stem](reader)
    for line in filter(None, "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()):
        reader.type(line)
    assert not reader.before
    reader.stop()
