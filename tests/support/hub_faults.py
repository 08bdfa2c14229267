"""A real hub, broker and two cameras at work, under seeded random faults. Then the books are checked."""

import json
import random
import resource
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from foveal.device.labels.operations import Name
from foveal.device.protocol.sync import HUB_STATUS
from foveal.device.store.database import Database
from foveal.device.store.labels import Labels
from foveal.device.store.location import STORE
from foveal.device.store.outbox import Outbox
from foveal.device.system.control import PROBE, NotRunningError, send
from foveal.engine.errors import FovealError
from foveal.engine.faces.values import Keepsake
from foveal.hub import config as hub_config

from .hub_cameras import some_crop
from .hub_stage import ask, mosquitto
from .mosquitto import Listener, eventually

CAMERAS = ("door", "yard")
GAP_SECONDS = 0.2  # between faults, on average
LASTING = (0.1, 1.0)  # seconds, for a cut link or a full disk
UNLIMITED = resource.RLIM_INFINITY


class Cable:
    """Carries TCP to the broker. While it is cut, what is sent vanishes; afterwards those connections end."""

    def __init__(self, port: int) -> None:
        self._broker, self._server = port, socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}"
        self._cut = False
        self._open: list[socket.socket] = []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with suppress(OSError):
            while near := self._server.accept()[0]:
                try:
                    far = socket.create_connection(("127.0.0.1", self._broker))
                except OSError:
                    near.close()
                    continue
                self._open += near, far
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(65_536):
                if not self._cut:
                    sink.sendall(data)
        _hang_up(sink)

    def cut(self) -> None:
        self._cut = True

    def mend(self) -> None:
        while self._open:
            _hang_up(self._open.pop())
        self._cut = False

    def close(self) -> None:
        _hang_up(self._server)
        self.mend()


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError), connection:
        connection.shutdown(socket.SHUT_RDWR)


def _answers(state: Path) -> bool:
    try:
        return bool(send(state, PROBE))
    except NotRunningError:
        return False


class Node:
    """A camera or the hub, with a cable and a clock of its own."""

    def __init__(self, folder: Path, name: str, port: int, arguments: list[str]) -> None:
        self.name, self.state, self.cable = name, folder / name, Cable(port)
        self._clock, self.output, self.crashes = folder / f"{name}.clock", list[bytes](), 0
        self._clock.write_bytes(bytes(8))
        self._line = [sys.executable, "-m", "tests.support.hub_victim", str(self._clock), *arguments]
        self._line += ["--state", str(self.state), "--broker", self.cable.url]
        self._start()

    def _start(self) -> None:
        """Returns once its loop answers, since a process that is only ever starting is no test."""
        quiet, root = subprocess.DEVNULL, Path(__file__).parents[2]
        self.process = subprocess.Popen(self._line, stdout=quiet, stderr=subprocess.PIPE, cwd=root)
        threading.Thread(target=self.output.extend, args=(self.process.stderr,), daemon=True).start()
        eventually(lambda: _answers(self.state), 120)

    def revive(self) -> None:
        """Restarts it if it has ended, as systemd would, and counts that as a crash."""
        if self.process.poll() is not None:
            self.crashes += 1
            self._start()

    def kill(self) -> None:
        self.revive()
        self.process.kill()
        self.process.wait()
        self._start()

    def limit_files(self, size: int) -> None:
        """At 0 every write to a file fails, as on a full disk."""
        with suppress(ProcessLookupError):
            resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (size, UNLIMITED))

    def set_clock(self, ahead: float) -> None:
        with self._clock.open("r+b") as file:
            file.write(struct.pack("d", ahead))

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.cable.close()


class Operator:
    """Labels by every way in, on a thread, and writes down what was acknowledged."""

    def __init__(self, nodes: list[Node], port: int, seed: int) -> None:
        self._nodes, self._dice = nodes, random.Random(seed)
        self._client = Listener(port, "foveal/+/reply")
        self._unanswered: dict[str, tuple[str, bytes]] = {}
        self._enrolled: list[tuple[str, Node]] = []
        self._count, self.working, self._closing = 0, True, False
        self.named: set[str] = set()
        self.forgotten: set[str] = set()
        self._thread = threading.Thread(target=self._work)
        self._thread.start()

    def _work(self) -> None:
        while not self._closing:
            if self.working:
                with suppress(FovealError):  # refused or interrupted, so not acknowledged
                    self._dice.choice([self._enrol] * 3 + [self._send] * 3 + [self._forget])()
            self._resend()
            time.sleep(0.02)

    def _name(self) -> str:
        self._count += 1
        return f"Visitor {self._count:05}"

    def _enrol(self) -> None:
        name, node, photos = self._name(), self._dice.choice(self._nodes), [Keepsake(some_crop(), b"")]
        if ask(node.state, "labelling.enrol", name=name, photos=photos, front_end="none"):
            self.named.add(name)
            self._enrolled.append((name, node))

    def _forget(self) -> None:
        if self._enrolled:
            name, node = self._enrolled.pop(self._dice.randrange(len(self._enrolled)))
            self.named.discard(name)
            answer = ask(node.state, "labelling.label", op="forget", name=name)
            self.forgotten.update([name] if answer else [])

    def _send(self) -> None:
        """Names a sighting over MQTT. It is sent again, with the same `request`, until there is a reply."""
        events = ask(self._nodes[0].state, "events.list", type="face", most=1)
        for event in events or ():
            name, to = self._name(), self._dice.choice(["hub", event["camera"]])
            label = json.dumps({"id": event["id"], "name": name, "request": name}).encode()
            self._unanswered[name] = f"foveal/{to}/label", label

    def _resend(self) -> None:
        while self._client.messages:
            reply = json.loads(self._client.messages.pop()[1])
            self._unanswered.pop(reply["request"], None)
            self.named.update([reply["request"]] if reply["ok"] else [])
        for to, label in self._dice.sample([*self._unanswered.values()], min(len(self._unanswered), 1)):
            self._client.client.publish(to, label)

    @property
    def answered(self) -> bool:
        return not self._unanswered

    def close(self) -> None:
        self._closing = True
        self._thread.join()
        self._client.close()


def _blinking(folder: Path) -> Path:
    """Frames in which a triangle comes and goes."""
    folder.mkdir()
    for number in range(40):
        frame = np.full((120, 160, 3), 255, np.uint8)
        if number < 8:
            cv2.fillPoly(frame, [np.array([[30, 100], [130, 95], [70, 20]])], (0, 0, 220))
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    return folder


class Trial:
    def __init__(self, stack: ExitStack, seed: int) -> None:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        self.dice, self.broker = random.Random(seed), stack.enter_context(mosquitto(folder))
        watching = [str(_blinking(folder / "frames")), "--loop", "--realtime", "--fps", "20", "--no-faces"]
        commands = {"hub": ["serve", "--port", "0"]} | {c: ["run", *watching, "--camera", c] for c in CAMERAS}
        self.nodes: list[Node] = []
        status = stack.enter_context(closing(Listener(self.broker.port, HUB_STATUS)))
        for name, arguments in commands.items():
            self.nodes.append(stack.enter_context(closing(Node(folder, name, self.broker.port, arguments))))
            eventually(lambda: status.messages, 120)  # a camera holds events only for a hub that it knows of
        self.hub, *self.cameras = self.nodes
        latest = partial(ask, self.hub.state, "events.list", most=1000)
        eventually(lambda: {event["camera"] for event in latest()} == {*CAMERAS}, 120)
        self.operator = stack.enter_context(closing(Operator(self.nodes, self.broker.port, seed)))
        self.faults: Counter[str] = Counter()
        self._mends: list[tuple[float, Callable[[], None]]] = []

    def strike(self) -> None:
        faults: dict[str, Callable[[Node], None]] = {
            "camera killed": lambda _: self.dice.choice(self.cameras).kill(),
            "hub killed": lambda _: self.hub.kill(),
            "broker killed": lambda _: self._restart_broker(wiped=False),
            "broker wiped": lambda _: self._restart_broker(wiped=True),
            "link cut": lambda node: self._for_a_while(node.cable.cut, node.cable.mend),
            "disk full": lambda node: self._for_a_while(
                lambda: node.limit_files(0), lambda: node.limit_files(UNLIMITED)
            ),
            "clock jumped": lambda node: node.set_clock(self.dice.uniform(-48, 48) * 3600),
        }
        [fault] = self.dice.choices([*faults], [2, 1, 1, 1, 2, 2, 2])
        faults[fault](self.dice.choice(self.nodes))
        self.faults[fault] += 1
        time.sleep(self.dice.expovariate(1 / GAP_SECONDS))
        self.mend(time.monotonic())

    def _restart_broker(self, wiped: bool) -> None:
        self.broker.stop(kill=True)
        if wiped:
            (self.broker.folder / "mosquitto.db").unlink(missing_ok=True)
        self.broker.start()

    def _for_a_while(self, harm: Callable[[], None], mend: Callable[[], None]) -> None:
        harm()
        self._mends.append((time.monotonic() + self.dice.uniform(*LASTING), mend))

    def mend(self, due_by: float) -> None:
        for entry in [entry for entry in self._mends if entry[0] <= due_by]:
            self._mends.remove(entry)
            entry[1]()
        for node in self.nodes:
            node.revive()

    def audit(self) -> dict[str, int]:
        """Waits for the fleet to recover, for a while, and then counts what is wrong."""
        self.mend(float("inf"))
        self.operator.working = False
        eventually(lambda: self.operator.answered, 120)
        made = {camera.name: _made_by(camera) for camera in self.cameras}
        deadline = time.monotonic() + 60
        while any((wrong := self._wrong(made)).values()) and time.monotonic() < deadline:
            time.sleep(0.5)
        return wrong | {
            "events": sum(last for last, _ in made.values()),
            "sightings": sum(len(faces) for _, faces in made.values()),
            "labels": len(self.operator.named),
            "forgettings": len(self.operator.forgotten),
        }

    def _wrong(self, made: dict[str, tuple[int, set[str]]]) -> dict[str, int]:
        wrong: Counter[str] = Counter()
        with Database(self.hub.state / hub_config.STORE, writable=False) as hub, hub.transaction():
            agreed = Labels(hub).ledger.operations
            for camera, (last, faces) in made.items():
                stored = Counter(
                    seq for (seq,) in hub.rows("SELECT seq FROM events WHERE camera = ?", (camera,))
                )
                wrong["events lost"] += len(set(range(1, last + 1)) - set(stored))
                wrong["events twice"] += stored.total() - len(stored)
                wrong["sightings lost"] += len(
                    faces - {face for (face,) in hub.rows("SELECT id FROM sightings")}
                )
        for node in self.nodes:
            with Database(node.state / (hub_config.STORE if node is self.hub else STORE), False) as database:
                labels = Labels(database)
            names = Counter(op.name for op in labels.ledger.operations.values() if isinstance(op, Name))
            files = b"".join(path.read_bytes() for path in node.state.glob("*.db*"))
            wrong["labels lost"] += len(self.operator.named - set(names)) + len(labels.missing)
            wrong["labels twice"] += names.total() - len(names)
            wrong["forgotten names on disk"] += sum(
                name.encode() in files for name in self.operator.forgotten
            )
            wrong["replicas that differ"] += labels.ledger.operations != agreed
            wrong["crashes"] += node.crashes + sum(b"Traceback" in line for line in node.output)
        return dict(wrong)


def _made_by(camera: Node) -> tuple[int, set[str]]:
    """The last event and the sightings that a camera has on disk."""
    with Database(camera.state / STORE, writable=False) as database:
        faces = {face for (face,) in database.rows("SELECT id FROM faces WHERE seen IS NOT NULL")}
        return Outbox(database).last_seq(), faces


def trial(faults: int, seed: int) -> tuple[Counter[str], dict[str, int]]:
    """The faults that struck, and the audit."""
    with ExitStack() as stack:
        under_way = Trial(stack, seed)
        for _ in range(faults):
            under_way.strike()
        audit = under_way.audit()
        for node in under_way.nodes if audit["crashes"] else ():
            sys.stderr.buffer.writelines(node.output)
        return under_way.faults, audit
