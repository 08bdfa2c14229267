"""10,000 bad messages, through Mosquitto, at a real hub and a real camera."""

import json
import random
import subprocess
import sys
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from foveal.device.protocol.messages import MAX_MESSAGE_BYTES
from foveal.device.protocol.sync import JPEG_START
from foveal.device.store.camera_store import reading

from .hub_stage import Served, mosquitto
from .mosquitto import Listener, eventually

WINDOW = 250  # messages sent before the refusals are waited for, so that the broker drops none

CROP = {"face": "f1", "jpeg": b64encode(JPEG_START).decode()}
NAMING = {
    "op": "name",
    "id": "o1",
    "clock": 1,
    "person": "p1",
    "name": "Mallory",
    "after": [],
    "faces": ["f1"],
}
PAGE = {"after": [0, ""], "upto": [1, "m"], "operations": [NAMING]}
EVENT = {"type": "face", "phase": "new", "id": "f1", "time": 1.5}
REPORT = {
    "protocol": 1,
    "id": "r1",
    "have": [0, ""],
    "labels": PAGE,
    "crops": [CROP],
    "sightings": {"after": 0, "upto": 1, "items": [{"crop": CROP, "age": 1}]},
    "events": {"run": "u1", "now": 1.5, "items": [[1, EVENT]]},
}
NEWS = {"type": "news", "protocol": 1, "labels": PAGE, "crops": [CROP]}
HEALTH = {"protocol": 1, "version": "1", "instance": "i", "connection": 1, "fps": 1.5, "problems": ["none"]}
LABEL = {"id": "f1", "name": "Mallory", "request": "r1"}
PICTURE = {"protocol": 1, "id": "s1", "jpeg": CROP["jpeg"], "size": [1, 1]}

# For each topic: a message that is right for it, who reads it, and where a reply goes.
TOPICS: dict[str, tuple[Any, str, str | None]] = {
    "foveal/intruder/sync": (REPORT, "hub", "foveal/hub/to/intruder"),
    "foveal/hub/label": (LABEL, "hub", "foveal/hub/reply"),
    "foveal/intruder/health": (HEALTH, "hub", None),
    "foveal/intruder/status": (HEALTH, "hub", None),
    "foveal/door/snapshot": (PICTURE, "hub", None),
    "foveal/door/label": (LABEL, "camera", "foveal/door/reply"),
    "foveal/hub/all": (NEWS, "camera", None),
    "foveal/hub/to/door": (NEWS, "camera", None),
}
NO_CAMERAS = ("hub", "", "two words", "-x", "é", "x" * 65, "..")
KINDS = ("malformed", "mistyped", "misaddressed", "oversized")


def _mistyped(value: Any, dice: random.Random) -> Any:
    """A copy with one value, at any depth, of a type that it cannot have."""
    if isinstance(value, dict | list) and value and dice.random() < 0.85:
        copy: Any = value.copy()
        key = dice.choice([*value] if isinstance(value, dict) else range(len(value)))
        copy[key] = _mistyped(value[key], dice)
        return copy
    return dice.choice(
        [True, [[[[[None]]]]], 7] if isinstance(value, dict | list) else [{"a": 1}, True, [[1]]]
    )


def _malformed(right: bytes, dice: random.Random) -> bytes:
    cut = dice.randrange(1, len(right))
    return dice.choice(
        [
            right[:cut],
            right + right,
            right.replace(b'"', b"'"),
            right.decode().encode("utf-16"),
            b"\xff" + dice.randbytes(dice.randrange(2000)),
            b'{"x":' * 2500 + b"[" * 2500,
            right[:-1] + b', "id": "\\ud800", "instance": "\xc3", "type": NaN}',
        ]
    )


def bad_messages(count: int, seed: int = 1) -> Iterator[tuple[str, str, bytes, str, str | None]]:
    """Each as its kind, topic and payload, who must refuse it, and where a reply is due."""
    dice = random.Random(seed)
    for _ in range(count):
        to, [kind] = dice.choice([*TOPICS]), dice.choices(KINDS, [7, 8, 4, 1])
        right, reader, reply = TOPICS[to]
        payload = json.dumps(right).encode()
        if kind == "malformed":
            payload = _malformed(payload, dice)
        elif kind == "mistyped":
            payload = json.dumps(_mistyped(right, dice)).encode()
        elif kind == "oversized":
            payload = payload[:-1] + b" " * dice.randrange(MAX_MESSAGE_BYTES, 4 * MAX_MESSAGE_BYTES) + b"}"
        elif to == "foveal/intruder/sync":
            to, reply = f"foveal/{dice.choice(NO_CAMERAS)}/sync", None
        else:
            payload = json.dumps(
                dice.choice([m for m in (REPORT, NEWS, HEALTH, LABEL) if m is not right])
            ).encode()
        yield kind, to, payload, reader, reply


class Target:
    def __init__(self, stack: ExitStack) -> None:
        self.folder = folder = Path(stack.enter_context(TemporaryDirectory()))
        broker = stack.enter_context(mosquitto(folder))
        self.hub = stack.enter_context(closing(Served(folder, broker.url)))
        line = [Path(sys.executable).with_name("foveal"), "run", "demo", "--fps", "5", "--no-faces"]
        line += ["--no-shapes", "--camera", "door", "--broker", broker.url, "--state", folder / "door"]
        with (folder / "door.log").open("w") as log:
            self.camera = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=log)
        stack.callback(self.camera.wait)
        stack.callback(self.camera.kill)
        topics = [(reply, 0) for _, _, reply in TOPICS.values() if reply]
        self.client = stack.enter_context(closing(Listener(broker.port, topics)))
        eventually(lambda: self.hub("cameras.is_online", camera="door"), 120)

    def refusals(self) -> Counter[str]:
        """By who refused, and by where the reply went."""
        replies = [(to, json.loads(payload)) for to, payload in list(self.client.messages)]
        counts = Counter(to for to, reply in replies if reply.get("error"))
        counts["hub"] = self.hub("exchange.refused")
        counts["camera"] = (self.folder / "door.log").read_text().count("Refused a")
        return counts

    def megabytes(self) -> dict[str, float]:
        return {"hub": self.hub.megabytes(), "camera": self.camera.memory_info().rss / 1e6}

    def changes(self) -> dict[str, int]:
        with reading(self.folder / "door") as (_, labels):
            at_camera = len(labels.ledger.operations)
        strangers = len(self.hub("cameras.ids")) - 1
        return {"hub": self.hub("people.count") + self.hub("events.count") + strangers, "camera": at_camera}


def trial(count: int) -> dict[str, dict[str, float]]:
    """For the hub and the camera, what was sent and what became of it."""
    with ExitStack() as stack:
        target, due, early = Target(stack), Counter[str](), {}
        for number, (_, to, payload, reader, reply) in enumerate(bad_messages(count), 1):
            target.client.client.publish(to, payload, qos=1)
            due.update(filter(None, (reader, reply)))
            if number % WINDOW == 0 or number in (count // 5, count):
                eventually(lambda: target.refusals() >= due, 120)
            if number == count // 5:
                early = target.megabytes()
        refusals, late, changes = target.refusals(), target.megabytes(), target.changes()
        logs = {"hub": target.hub.log.read_text(), "camera": (target.folder / "door.log").read_text()}
        alive = {"hub": target.hub.process.poll() is None, "camera": target.camera.poll() is None}
        replies = {
            who: [reply for _, reader, reply in TOPICS.values() if reply and reader == who] for who in late
        }
        return {
            who: {
                "Sent": due[who],
                "Refused": refusals[who],
                "Replies due": sum(due[reply] for reply in replies[who]),
                "Replies": sum(refusals[reply] for reply in replies[who]),
                "Changes to its state": changes[who],
                "Crashes": logs[who].count("Traceback") + (not alive[who]),
                "MB after a fifth": early[who],
                "MB at the end": late[who],
            }
            for who in late
        }
