"""Each feature through each way in, on a small input and a very large one. All are wall-clock times.

The inputs are generated, and nothing was tuned to them. Commands are timed whole, start-up included.
"""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from random import Random
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from foveal.device.ids import new_id
from foveal.device.images import read_image
from foveal.device.models import load_front_end
from foveal.device.sources.demo import Scene, portrait
from foveal.device.store.camera_store import CameraStore
from foveal.device.store.faces import MAX_UNLABELLED
from foveal.engine import find_shapes
from foveal.engine.faces import Recogniser, keepsake_of
from foveal.engine.logic import Example, Theory, builtin_theory, learn_concept
from tests.support.commands import Running, command, foveal
from tests.support.hub_stage import mosquitto
from tests.support.learning_scenes import picture, polygon_task
from tests.support.mosquitto import Listener, Mosquitto

from .harness import table, timed
from .hub_interfaces import rows as _hub

Row = tuple[str, str, str, float]  # feature, way in, input, seconds
DISTINCT = 100  # pictures; larger batches repeat them under other names


def _typed(*arguments: object) -> float:
    return timed(foveal, *arguments, rounds=3)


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
    image, state, recogniser = (
        read_image(photo),
        ("--state", folder / "one"),
        Recogniser(load_front_end(None)),
    )
    yield "Shapes in a photo", "Python, decoded", words, timed(find_shapes, image, rounds=3)
    yield "Shapes in a photo", "`look --no-faces`", words, _typed("look", photo, "--no-faces")
    drawing = ("--no-faces", "--draw", folder / "drawn")
    yield "Shapes in a photo", "`look --no-faces --draw`", words, _typed("look", photo, *drawing)
    yield "Faces in a photo", "Python, decoded", words, timed(recogniser.add_still, image, rounds=3)
    yield "Shapes and faces in a photo", "`look`", words, _typed("look", photo, *state)
    yield "Enrol from a photo", "`enrol`", words, _typed("enrol", "Ada", photo, *state)


def _batches(folder: Path, large: bool) -> Iterator[Row]:
    count, scene = 10_000 if large else 100, Scene(size=(640, 480))
    frames = _folder(folder / "frames", count, lambda number: scene.draw(number / 30))
    options, words = ("--json", "--state", folder / "run"), f"{count:,}"
    yield "Floor: decode images", "`cv2.imread`, one core", words, timed(_decode_all, frames)
    for feature, name in (("Shapes in many images", "look"), ("Shapes in a folder of frames", "run")):
        yield feature, f"`{name} --no-faces`", words, timed(foveal, name, frames, "--no-faces", *options)

    count //= 10
    some = [frames / f"{number}.jpg" for number in range(count)]
    yield "Shapes and faces in many images", "`look`", f"{count:,}", timed(foveal, "look", *some, *options)
    video = cv2.VideoWriter(str(clip := folder / "clip.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, (640, 480))
    for number in range(count):
        video.write(scene.draw(number / 30))
    video.release()
    yield "Shapes and faces in a video", "`run`", f"{count:,} frames", timed(foveal, "run", clip, *options)


def _decode_all(folder: Path) -> None:
    for path in folder.iterdir():
        cv2.imread(str(path))


def _concepts(folder: Path, large: bool) -> Iterator[Row]:
    count, random, make = 5000 if large else 50, Random(5), polygon_task("regular")
    words = f"{count:,} examples"
    examples = [
        [Example(str(number), make(random, label)) for number in range(count // 2)] for label in (True, False)
    ]
    yield "Learn a concept", "Python, from shapes", words, timed(learn_concept, "even", *examples, None)
    yes, no = (
        _folder(folder / name, count // 2, lambda number, side=side: picture(side[number].shapes))
        for name, side in zip(("yes", "no"), examples, strict=True)
    )
    line = ("learn", "even", "--yes", yes, "--no", no, "--out", folder / "even.pl", "--no-background")
    yield "Learn a concept", "`learn`", words, timed(foveal, *line)

    concepts = 200 if large else 2
    rules = (
        f"kind{n}(S) :- sides(S, {3 + n % 6}), colour(S, red), inside(S, T), sides(T, {3 + n // 6})."
        for n in range(concepts)
    )
    (theory := folder / "many.pl").write_text("\n".join([builtin_theory().text, *rules]))
    words, shapes = f"{concepts} concepts", find_shapes(read_image(folder / "frames/0.jpg"))
    yield "Name shapes", "Python", words, timed(Theory.load(theory).classify, shapes, rounds=5)
    line = ("look", folder / "frames/0.jpg", "--no-faces", "--theory", theory)
    yield "Name shapes", "`look --theory`", words, _typed(*line)


def _people(folder: Path, large: bool) -> Iterator[Row]:
    """The large state is then filled with as many unlabelled sightings as a camera keeps."""
    count, sightings = (200, MAX_UNLABELLED) if large else (4, 100)
    words, state = f"{count} people", ("--state", folder / "people")
    for number in range(count):
        _folder(folder / "album" / f"Person {number}", 1, lambda _, n=number: portrait(n % 4, 240 + n))
    yield "Enrol a folder of people", "`enrol`", words, timed(foveal, "enrol", folder / "album", *state)
    front_end = load_front_end(None)
    seen = [keepsake_of(front_end, portrait(number)) for number in range(4)]
    with closing(CameraStore(folder / "people")) as store, store.database.transaction():
        for number in range(sightings):
            store.labels.faces.keep_with_memo(new_id(), seen[number % 4], front_end.name, time.time())

    words, photo = f"{words}, {sightings:,} sightings", folder / "album/Person 0"
    yield "List people", "`people`", words, _typed("people", *state)
    yield "List sightings", "`sightings`", words, _typed("sightings", *state)
    yield "Name a face", "`look`", words, _typed("look", photo, *state)
    yield "Start and stop a camera", "`run`, one frame", words, _typed("run", photo, *state)
    yield "Check a camera", "`doctor`", words, _typed("doctor", *state)
    for name, *line in (
        ("rename", "Person 1", "Bo"),
        ("merge", "Person 2", "Bo"),
        ("undo",),
        ("forget", "Person 2"),
    ):
        yield name.capitalize(), f"`{name}`", words, timed(foveal, name, *line, *state)


def _running(folder: Path, large: bool, broker: Mosquitto) -> Iterator[Row]:
    """A camera at 15 frames a second, on the state of `_people`. It takes labels between frames."""
    words, state = "200 people" if large else "4 people", ("--state", folder / "people")
    listener, replies = Listener(broker.port, "foveal/door/+"), SimpleQueue[object]()
    listener.client.message_callback_add("foveal/door/reply", lambda *_: replies.put(None))
    line = ("run", "demo", "--no-shapes", "--camera=door", "--broker", broker.url, *state)
    camera = Running(folder, "foveal", *line)

    def label(keys: dict[str, str]) -> None:
        listener.client.publish("foveal/door/label", json.dumps(keys))
        replies.get(timeout=60)

    try:
        events = camera.until(lambda: [e for e in listener.json("foveal/door/events") if e["phase"] == "new"])
        face = events[0]["id"]
        yield "Explain a name", "`why`, camera running", words, _typed("why", face, *state)
        yield "Label a sighting", "`label`, camera running", words, _typed("label", face, "--name=Di", *state)
        yield (
            "Label a sighting",
            "MQTT, to its reply",
            words,
            timed(label, {"id": face, "name": "Cy"}, rounds=5),
        )
        yield "Forget", "MQTT, to its reply", words, timed(label, {"op": "forget", "name": "Bo"})
    finally:
        camera.kill()
        listener.close()


def _backlog(folder: Path, large: bool, broker: Mosquitto) -> Iterator[Row]:
    count = 100_000 if large else 1000  # a full outbox is a month at 140 events an hour
    event = {"type": "face", "phase": "new", "person": None, "box": [1, 2, 3, 4], "time": time.time()}
    with closing(CameraStore(folder / "backlog")) as store:
        store.outbox.put({**event, "id": f"{number:016x}"} for number in range(count))
    words, sender = f"{count:,} events", Listener(broker.port, "nothing")

    def publish_all() -> None:
        for _ in range(0, count, 1000):  # paho has only 65,535 ids
            [sender.client.publish("bare", json.dumps(event), 1) for _ in range(1000)][-1].wait_for_publish()

    yield "Floor: publish events", "paho, from memory", words, timed(publish_all)
    sender.close()
    line = ("run", folder / "yes/0.jpg", "--no-faces", "--camera=late", "--broker", broker.url)
    yield "Send a backlog", "`run`, MQTT", words, timed(foveal, *line, "--state", store.folder)


def _rows(large: bool) -> list[Row]:
    with TemporaryDirectory() as name, mosquitto(folder := Path(name)) as broker:
        alone = [row for job in (_photos, _batches, _concepts, _people) for row in job(folder, large)]
        return alone + [row for job in (_running, _backlog, _hub) for row in job(folder, large, broker)]


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:,.0f}" if seconds >= 0.01 else f"{1000 * seconds:.2g}"


def run() -> None:
    floors = {
        "Python itself": partial(command, "python", "-c", "pass"),
        "`foveal --help`": partial(foveal, "--help"),
        "Python with numpy and OpenCV": partial(command, "python", "-c", "import numpy, cv2"),
    }
    table(["Start-up", "ms"], ([name, round(1000 * timed(job, rounds=9))] for name, job in floors.items()))
    table(
        ["Feature", "Way in", "Small", "ms", "Large", "ms"],
        (
            [feature, way, small, _ms(few), large, _ms(many)]
            for (feature, way, small, few), (_, _, large, many) in zip(_rows(False), _rows(True), strict=True)
        ),
    )
