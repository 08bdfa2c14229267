"""Fills a hub with made-up cameras, people and sightings, through the functions that store real ones."""

import random
import time
from collections.abc import Sequence

import cv2
import msgspec

from foveal.device.labels.requests import Request
from foveal.device.link import Message
from foveal.device.protocol.messages import PROTOCOL_VERSION, Health
from foveal.device.protocol.sync import Crop, Events, Sighting, Sightings
from foveal.device.sources.demo import CAST, Scene
from foveal.hub.events import checked
from foveal.hub.hub import Hub
from foveal.hub.sightings import Grouped

LABELLED = 5  # faces of each person
UNKNOWN = 0.3  # of the sightings
VISITS = 10  # of a stranger, on average
WEEK = 6.5 * 86_400


def drawn_crops(side: int = 112) -> list[bytes]:
    """One of each of the demo's people."""
    scene, crops = Scene(), {}
    for moment in range(2, 24, 3):
        for who, (x, y, width, height) in scene.faces(moment).items():
            left, top, reach = max(x - width // 3, 0), max(y - height // 3, 0), width * 5 // 3
            face = cv2.resize(scene.draw(moment)[top : top + reach, left : left + reach], (side, side))
            crops[who] = cv2.imencode(".jpg", face, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
    return [crops[who] for who in range(len(CAST))]


def fill(hub: Hub, names: Sequence[str], cameras: int, sightings: int) -> None:
    """Each sighting also has an event. One camera in twenty is offline."""
    crops, chance = drawn_crops(), random.Random(1)
    ids = [f"camera-{number:04}" for number in range(cameras)]
    with hub.lock:
        for number, camera in enumerate(ids):
            health = Health(PROTOCOL_VERSION, "0.1.0", camera, 1, 15, "neural", temperature=45 + number % 20)
            hub.cameras._on_health(Message(f"foveal/{camera}/health", msgspec.json.encode(health)))
            hub.cameras.heard(camera, online=number % 20 != 9)
        people = [_enrol(hub, name, number, crops[number % len(crops)]) for number, name in enumerate(names)]
        strangers = max(round(sightings * UNKNOWN / VISITS), 1)
        groups = {}
        with hub.database.transaction():
            for camera in ids:
                seen = []
                for age in sorted(
                    (chance.random() * WEEK for _ in range(sightings // cameras)), reverse=True
                ):
                    face, known = f"{chance.getrandbits(64):016x}", bool(people) and chance.random() > UNKNOWN
                    who = chance.randrange(len(people) if known else strangers)
                    seen.append(
                        Sighting(Crop(face, crops[who % len(crops)]), age, people[who] if known else None)
                    )
                    if not known:
                        groups[face] = Grouped(
                            f"stranger-{who}", None if who % 4 or not people else people[0]
                        )
                _report(hub, camera, seen)
        hub.sightings.regroup(groups, groups)


def _enrol(hub: Hub, name: str, number: int, crop: bytes) -> str:
    faces = tuple(f"photo-{number}-{photo}" for photo in range(LABELLED))
    with hub.database.transaction():
        for face in faces:
            hub.labels.faces.keep(face, crop)
    hub.labels.submit(Request("name", faces, name))
    return hub.people.find(name)


def _report(hub: Hub, camera: str, seen: list[Sighting]) -> None:
    if not seen:
        return
    now, common = time.time(), {"type": "face", "phase": "new", "confidence": 0.97}
    bodies = ({**common, "id": it.crop.face, "time": now - it.age, "person": it.person} for it in seen)
    events = Events("run", now, tuple(enumerate(bodies, 1)))
    hub.sightings.store(camera, Sightings(0, len(seen), tuple(seen)))
    hub.events.store(camera, events, checked(events))


def teach(hub: Hub, name: str = "red thing", pictures: int = 6) -> str:
    """Marks the red shapes in frames of the demo's scene, learns, and returns the last picture's id."""
    scene = Scene()
    for moment in range(pictures):
        picture = hub.pictures.upload(
            cv2.imencode(".png", scene.draw(7 * moment))[1].tobytes(), f"{moment}.png"
        )
        for shape in picture["record"]["polygons"]:
            hub.concepts.mark(name, picture["id"], shape["id"], shape["colour"] == "red")
    hub.concepts.learn(name)
    while hub.concepts.get(name)["state"] == "learning":
        time.sleep(0.05)
        hub.step()
    return str(picture["id"])
