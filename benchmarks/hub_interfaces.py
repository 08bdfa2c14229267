"""Every command, page and API call of the hub, on a small store and a very large one, in wall-clock time.

Commands are timed whole, start-up included. The stores are made up, and nothing was tuned to them.
"""

import json
import re
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import Request, urlopen

import cv2
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from foveal.device.sources.demo import Scene, portrait
from foveal.hub.access.site import changing
from foveal.hub.config import HubConfig
from foveal.hub.hub import Hub
from tests.support.commands import Running, command
from tests.support.hub_cameras import Swarm, some_event
from tests.support.hub_data import add_concepts, add_events, add_memos, fill, pages_of, teach
from tests.support.hub_stage import Served, mosquitto
from tests.support.mosquitto import Mosquitto, eventually

from .harness import table, timed

Timing = tuple[str, str, str, float]  # feature, way in, the command or address, seconds

READING, CHANGING = "Hub: list or show", "Hub: change"
RUNNING, STOPPED = "commands, hub running", "commands, hub stopped"
BRIEF = 3  # of a feature's commands, the slowest of which come first
COMMANDS = {
    READING: (
        *("concepts red_thing", "cameras", "people", "events", "events --type concept", "inbox"),
        *("inbox --crops crops", "people Person_0", "why {face}", "concepts", "concepts --theory"),
        *("rollouts", "rollouts 1", "bundles", "camera-groups", "key", "clients", "token"),
    ),
    CHANGING: (
        *("mark red_thing {picture}", "settle {group} --name New_{turn}", "join {turn}"),
        *("label {face} --name Other", "undo", "rename New_{turn} Renamed", "merge Renamed Person_{turn}"),
        *("camera-groups doors camera-0001", "link", "token {turn}", "password", "key --rotate"),
        *("grant {turn}-viewer --as viewer", "revoke {turn}", "setup"),
    ),
    "Hub: forget": ("forget Person_{turn}",),
    "Hub: enrol a photo": ("enrol Ada face.jpg",),
    "Hub: learn a concept": ("learn many",),
    "Hub: roll out": ("rollout", "halt", "resume", "rollback"),
}
# People, cameras, sightings, events, concepts, examples of one concept, and events in a camera's backlog
SMALL, LARGE = (6, 10, 1000, 10_000, 2, 50, 1000), (200, 1000, 100_000, 1_000_000, 200, 5000, 100_000)


def _shown(line: str) -> str:
    return re.sub(r"{(\w+)}", lambda key: key[1].upper(), line).replace("_", " ")


class Stage:
    """A full hub. `ids` holds what commands and addresses refer to, and gains what they make."""

    def __init__(self, folder: Path, large: bool, broker: Mosquitto) -> None:
        people, cameras, sightings, events, concepts, examples, self.backlog = LARGE if large else SMALL
        self.folder, self.state, self.broker = folder, folder / "hub", broker
        cv2.imwrite(str(folder / "face.jpg"), portrait(1))
        cv2.imwrite(str(folder / "scene.jpg"), Scene().draw(3))
        with Hub(HubConfig(state=self.state), online=False) as hub:
            picture = teach(hub, pictures=2)
            add_concepts(hub, concepts, examples)
            add_events(hub, cameras, events - sightings)
            fill(hub, [f"Person {number}" for number in range(people)], cameras, sightings)
            add_memos(hub)
            hub.cameras.save()
            hub.rollouts.start()
            self.pages = pages_of(hub, picture)
            person = hub.people.get(hub.people.find("Person 0"))
            self.ids = {"person": person["id"], "face": person["last_seen"]["sighting"], "picture": picture}
            self.headers = {"Authorization": f"Bearer {hub.admission.new_token('timing')}"}
            self.session = hub.admission.grant("session")
        self.command(f"setup --broker {broker.url}")
        with changing(self.state) as site:
            for number in range(cameras):
                site.admit(f"camera-{number:04}", "camera")

    def command(self, line: str, state: Path | None = None) -> str:
        """In `line`, _ stands for a space within a word."""
        words = [word.replace("_", " ").format(**self.ids) for word in line.split()]
        options = {"cwd": self.folder, "input": "a long password\n"}
        return str(command("foveal-hub", *words, "--state", state or self.state, **options).stdout)

    def request(self, call: str, body: dict[str, Any] | None = None) -> bytes:
        method, path = call.format(**self.ids).split()
        data, headers = body and json.dumps(body).encode(), dict(self.headers)
        if body and "file" in body:
            file = FileStorage(BytesIO((self.folder / body["file"]).read_bytes()), body["file"])
            boundary, data = encode_multipart(body | {"file": file})
            headers["Content-Type"] = f"multipart/form-data; boundary={boundary}"
        with urlopen(Request(self.ids["url"] + path, data, headers, method=method)) as answer:
            return bytes(answer.read())

    def time_command(self, feature: str, way: str, line: str) -> Timing:
        return feature, way, _shown(line), timed(partial(self.command, line))

    def time_call(self, feature: str, call: str, body: dict[str, Any] | None = None) -> Timing:
        work = partial(self.request, call.replace(" ", " /api/v1"), body)
        seconds = min(timed(work) for _ in range(3 if feature == READING else 1))
        return feature, "API", f"{_shown(call)} {(body or {}).get('op', '')}".strip(), seconds

    def commands(self, way: str, turn: int, brief: bool) -> Iterator[Timing]:
        """`turn` keeps each round's changes apart."""
        group = json.loads(self.command("inbox --json --most 1"))
        self.ids |= {"group": group["id"], "face": group["faces"][0], "turn": str(turn)}
        for feature, lines in COMMANDS.items():
            for line in lines[: BRIEF if brief else None]:
                yield self.time_command(feature, way, line)

    def calls(self) -> Iterator[Timing]:
        self.ids["group"] = json.loads(self.request("GET /api/v1/inbox"))[0]["id"]
        for path in (
            *("inbox", "inbox/{group}", "people", "people/{person}", "names", "faces/{face}.jpg"),
            *("faces/{face}/why", "cameras", "cameras/camera-0001", "events", "events?type=concept"),
            *("pictures/{picture}", "pictures/{picture}.jpg", "concepts", "concepts/many", "theory"),
            *("rollouts", "rollouts/1", "groups", "bundles"),
        ):
            yield self.time_call(READING, f"GET /{path}")
        for call, body in (
            ("POST /inbox/{group}", {"name": "Newcomer"}),
            ("POST /labels", {"op": "undo"}),
            ("POST /labels", {"op": "rename", "name": "Person 3", "to": "Bo"}),
            ("POST /examples", {"concept": "red thing", "picture": self.ids["picture"], "yes": False}),
            ("POST /pictures", {"file": "scene.jpg"}),
            ("DELETE /cameras/camera-0002", None),
        ):
            yield self.time_call(CHANGING, call, body)
        yield self.time_call("Hub: forget", "POST /labels", {"op": "forget", "name": "Bo"})
        yield self.time_call("Hub: enrol a photo", "POST /photos", {"name": "Cy", "file": "face.jpg"})
        for call in ("", "/2/halt", "/2/resume", "/2/roll-back"):
            yield self.time_call("Hub: roll out", f"POST /rollouts{call}")
        yield self.time_call(CHANGING, "DELETE /concepts", {"concept": "kind 0"})

    def documents(self) -> Iterator[Timing]:
        self.headers["Cookie"] = f"foveal-{self.ids['url'].rpartition(':')[2]}={self.session}"
        for page, path in self.pages.items():
            yield (
                READING,
                "pages",
                page,
                min(timed(partial(self.request, f"GET {path}")) for _ in range(3)),
            )

    def cameras(self) -> Iterator[Timing]:
        """Each is timed from its first connection until it and the hub have nothing more for each other."""
        with closing(Swarm(self.broker.port, 1)) as swarm:
            joining = partial(swarm.run_until, swarm.in_step)
            yield "Hub: a new camera gets every label", "MQTT", "", timed(joining)
            swarm.cameras[0].outbox.put(some_event() for _ in range(self.backlog))
            swarm.cameras[0].sync.nudge()
            yield "Hub: a camera hands over a month's events", "MQTT", "", timed(joining)
        line = ("run", "demo", "--no-faces", "--camera=door", "--broker", self.broker.url)
        camera = Running(self.folder / "door", "foveal", *line, "--state", self.folder / "door")
        try:
            camera.until(lambda: b"door" in self.request("GET /api/v1/events?most=1"))
            yield self.time_command("Hub: take a snapshot", RUNNING, "snapshot door")
            yield self.time_call("Hub: take a snapshot", "POST /cameras/door/snapshot")
        finally:
            camera.kill()

    def timings(self, brief: bool = False) -> Iterator[Timing]:
        start = time.perf_counter()
        with closing(Served(self.folder, self.broker.url)):
            yield "Hub: start after a crash", "command", "serve", time.perf_counter() - start
        start = time.perf_counter()
        with closing(Served(self.folder, self.broker.url)) as hub:
            yield "Hub: start", "command", "serve", time.perf_counter() - start
            self.ids["url"] = self.command("link").partition("/sign-in")[0]
            eventually(lambda: not hub("grouping.behind"), 300)
            yield "Hub: start, until it groups new faces", "command", "serve", time.perf_counter() - start
            yield from self.documents()
            yield from self.calls()
            yield from self.cameras()
            yield from self.commands(RUNNING, 1, brief)
            yield self.time_command("Hub: back up", "command", "backup hub.backup")
        yield from self.commands(STOPPED, 2, brief)
        restoring = partial(self.command, "restore hub.backup", self.folder / "restored")
        yield "Hub: restore", "command", "restore", timed(restoring)


def rows(folder: Path, large: bool, broker: Mosquitto) -> Iterator[tuple[str, str, str, float]]:
    """For the table of all interfaces: the slowest of each feature's commands, pages or calls."""
    times: dict[tuple[str, str], list[float]] = {}
    for feature, way, _, seconds in Stage(folder, large, broker).timings(brief=True):
        times.setdefault((feature, way), []).append(seconds)
    for (feature, way), all_of in sorted(times.items()):
        slowest = (
            f"{way}, slowest of {len(all_of)}" if len(all_of) > 1 else way.replace("commands", "command")
        )
        yield feature, slowest, "A full hub" if large else "A hundredth", max(all_of)


def _timings(large: bool) -> list[Timing]:
    with TemporaryDirectory() as name, mosquitto(folder := Path(name)) as broker:
        return list(Stage(folder, large, broker).timings())


def run() -> None:
    table(
        ["Feature", "Way in", "What", "A hundredth, ms", "A full hub, ms"],
        (
            [*small[:3], f"{1000 * small[3]:,.1f}", f"{1000 * large[3]:,.1f}"]
            for small, large in zip(_timings(False), _timings(True), strict=True)
        ),
    )
