"""Each feature through each way in, on a small input and a very large one. All are wall-clock times.

The inputs are generated, and nothing was tuned to them. Commands are timed whole, start-up included.
"""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

import cv2
import numpy as np

from foveal.device.desk import Desk
from foveal.device.images import read_image
from foveal.device.sources.demo import Scene, portrait
from foveal.engine import find_shapes
from foveal.engine.logic import builtin_theory
from foveal.hub.assembly import open_hub
from foveal.hub.config import HubConfig
from tests.commands import Running, command, foveal
from tests.mosquitto import Listener, Mosquitto, eventually

from .harness import table
from .hub_stage import Served, fill, mosquitto
from .learning_scenes import picture, polygon_task

Row = tuple[str, str, str, float]  # feature, way in, input, seconds
DISTINCT = 100  # pictures; larger batches repeat them under other names


def timed(work: Callable[..., object], *arguments: object, rounds: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work(*arguments)
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def _folder(path: Path, count: int, draw: Callable[[int], np.ndarray]) -> Path:
    path.mkdir(parents=True)
    for number in range(count):
        if number < DISTINCT:
            cv2.imwrite(str(path / f"{number}.jpg"), draw(number))
        else:
            (path / f"{number}.jpg").hardlink_to(path / f"{number % DISTINCT}.jpg")
    return path


def _photos(folder: Path, large: bool) -> Iterator[Row]:
    size, words = ((4000, 3000), "12 megapixels") if large else ((640, 480), "640×480")
    cv2.imwrite(str(photo := folder / "photo.jpg"), Scene(size=size).draw(1))
    yield "Shapes in a photo", "Python, decoded", words, timed(find_shapes, read_image(photo), rounds=3)
    yield (
        "Shapes in a photo",
        "`look --no-faces`",
        words,
        timed(foveal, "look", photo, "--no-faces", rounds=3),
    )
    yield (
        "Shapes and faces in a photo",
        "`look`",
        words,
        timed(foveal, "look", photo, "--state", folder, rounds=2),
    )
    yield (
        "Enrol from a photo",
        "`enrol`",
        words,
        timed(foveal, "enrol", "Ada", photo, "--state", folder / "one"),
    )


def _batches(folder: Path, large: bool) -> Iterator[Row]:
    count, scene = 10_000 if large else 100, Scene(size=(640, 480))
    frames = _folder(folder / "frames", count, lambda number: scene.draw(number / 30))
    shapes = (frames, "--no-faces", "--json")
    yield "Shapes in many images", "`look --no-faces`", f"{count:,}", timed(foveal, "look", *shapes)
    yield (
        "Shapes in a folder of frames",
        "`run --no-faces`",
        f"{count:,}",
        timed(foveal, "run", *shapes, "--state", folder / "run"),
    )


def _concepts(folder: Path, large: bool) -> Iterator[Row]:
    count, random, make = 5000 if large else 50, Random(5), polygon_task("regular")
    yes, no = (
        _folder(folder / str(label), count // 2, lambda _, label=label: picture(make(random, label)))
        for label in (True, False)
    )
    line = ("learn", "even", "--yes", yes, "--no", no, "--out", folder / "even.pl", "--no-background")
    yield "Learn a concept", "`learn`", f"{count:,} examples", timed(foveal, *line)
    concepts = 200 if large else 2
    rules = (
        f"kind{n}(S) :- sides(S, {3 + n % 6}), colour(S, red), inside(S, T), sides(T, {3 + n // 6})."
        for n in range(concepts)
    )
    (theory := folder / "many.pl").write_text("\n".join([builtin_theory().text, *rules]))
    line = ("look", yes / "0.jpg", "--no-faces", "--theory", theory)
    yield (
        "Name shapes with many concepts",
        "`look --theory`",
        f"{concepts} concepts",
        timed(foveal, *line, rounds=3),
    )


def _people(folder: Path, large: bool, broker: Mosquitto) -> Iterator[Row]:
    count, state = 200 if large else 2, ("--state", folder / "people")
    words = f"{count} people"
    for number in range(count):
        _folder(folder / "album" / f"Person {number}", 1, lambda _, n=number: portrait(n % 4, 240 + n))
    yield "Enrol a folder of people", "`enrol`", words, timed(foveal, "enrol", folder / "album", *state)
    yield "List people", "`people`", words, timed(foveal, "people", *state, rounds=3)
    yield "Name a face", "`look`", words, timed(foveal, "look", folder / "album/Person 0", *state, rounds=2)
    yield "Rename", "`rename`", words, timed(foveal, "rename", "Person 1", "Bo", *state)

    listener = Listener(broker.port, "foveal/door/+")
    camera = Running(
        folder, "foveal", "run", "demo", "--no-shapes", "--camera=door", "--broker", broker.url, *state
    )
    try:
        face = camera.until(lambda: listener.json("foveal/door/events"))[0]["id"]

        def label(keys: dict[str, str]) -> None:
            replies = len(listener.payloads("foveal/door/reply"))
            listener.client.publish("foveal/door/label", json.dumps(keys), 1)
            eventually(lambda: len(listener.payloads("foveal/door/reply")) > replies)

        yield (
            "Label a sighting",
            "MQTT, to its reply",
            words,
            timed(label, {"id": face, "name": "Cy"}, rounds=5),
        )
        yield (
            "Label a sighting",
            "`label`, camera running",
            words,
            timed(foveal, "label", face, "--name", "Di", *state, rounds=3),
        )
        yield "Forget", "MQTT, to its reply", words, timed(label, {"op": "forget", "name": "Bo"})
    finally:
        camera.kill()
        listener.close()


def _backlog(folder: Path, large: bool, broker: Mosquitto) -> Iterator[Row]:
    count = 100_000 if large else 1000  # a full outbox is a month at 140 events an hour
    with closing(Desk(folder / "backlog")) as desk:
        event = {"type": "face", "phase": "new", "name": None, "box": [1, 2, 3, 4], "time": time.time()}
        desk.outbox.put({**event, "id": f"{number:016x}"} for number in range(count))
    line = ("run", folder / "True/0.jpg", "--no-faces", "--camera=late", "--broker", broker.url)
    yield "Send a backlog", "`run`, MQTT", f"{count:,} events", timed(foveal, *line, "--state", desk.folder)


def _hub(folder: Path, large: bool, broker: Mosquitto) -> Iterator[Row]:
    people, cameras, sightings = (200, 1000, 100_000) if large else (2, 10, 1000)
    words, state = (
        f"{sightings:,} sightings",
        ("--state", folder / "hub"),
    )
    with open_hub(HubConfig(state=folder / "hub"), online=False) as hub:
        fill(hub, people, cameras, sightings)
    with closing(Served(folder, broker.url)):
        token = command("foveal-hub", "token", "timing", *state).stdout.split()[-1]
        address = command("foveal-hub", "link", *state).stdout.split()[-1].split("/")[2]

        def api(path: str, body: dict[str, str] | None = None) -> None:
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            with urlopen(
                Request(f"http://{address}/api/v1/{path}", body and json.dumps(body).encode(), headers)
            ) as answer:
                answer.read()

        for listing in ("cameras", "people", "inbox", "events"):
            seconds = timed(command, "foveal-hub", listing, "--json", *state, rounds=3)
            yield f"Hub: list {listing}", f"`foveal-hub {listing}`", words, seconds
            yield f"Hub: list {listing}", "API", words, timed(api, listing, rounds=5)
        yield (
            "Hub: rename",
            "API",
            words,
            timed(api, "labels", {"op": "rename", "name": "Person 0", "to": "Bo"}),
        )
        yield "Hub: forget", "API", words, timed(api, "labels", {"op": "forget", "name": "Bo"})
        yield (
            "Hub: back up",
            "`foveal-hub backup`",
            words,
            timed(command, "foveal-hub", "backup", folder / "hub.tar", *state),
        )


def _rows(large: bool) -> list[Row]:
    with TemporaryDirectory() as name, mosquitto(folder := Path(name)) as broker:
        alone = [row for job in (_photos, _batches, _concepts) for row in job(folder, large)]
        return alone + [row for job in (_people, _backlog, _hub) for row in job(folder, large, broker)]


def run() -> None:
    print(f"\n`foveal --help` takes {1000 * timed(foveal, '--help', rounds=5):.0f} ms.")
    table(
        ["Feature", "Way in", "Small", "ms", "Large", "ms"],
        (
            [feature, way, small, f"{1000 * few:,.1f}", large, f"{1000 * many:,.1f}"]
            for (feature, way, small, few), (_, _, large, many) in zip(_rows(False), _rows(True), strict=True)
        ),
    )
