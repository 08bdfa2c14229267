"""Made-up contents for a hub, with something to show on every page."""

import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import cv2
import msgspec
import numpy as np

from foveal.device.ids import new_id
from foveal.device.labels.roster import Roster
from foveal.device.models import load_front_end
from foveal.device.mqtt.connection import Message
from foveal.device.observation import Observation, record_of
from foveal.device.protocol.messages import PROTOCOL_VERSION, Health
from foveal.device.protocol.sync import Crop, Events, SentSighting, Sightings
from foveal.device.sources.demo import Scene, portrait
from foveal.engine.faces import FrontEnd
from foveal.engine.faces.looks import Look, to_memo
from foveal.engine.faces.values import Keepsake
from foveal.hub.faces.sightings import Grouped
from foveal.hub.fleet.events import checked
from foveal.hub.hub import Hub
from foveal.hub.teaching.pictures import Upload

from .hub_cameras import some_event
from .learning_scenes import HEIGHT, WIDTH, polygon_task
from .learning_scenes import picture as drawn


def describer(front_end: FrontEnd, visitors: int) -> Callable[[int], bytes]:
    """Makes up a memo of a visitor, by their number. Two of one visitor have a cosine of about 0.67."""
    dice = np.random.default_rng(1)
    centres = dice.normal(size=(visitors, front_end.length))

    def memo(visitor: int) -> bytes:
        vector = centres[visitor] + 0.7 * dice.normal(size=front_end.length)
        return to_memo(front_end, Look((vector / np.linalg.norm(vector)).astype(np.float32), 0.8, True))

    return memo


def _add_visits(hub: Hub, people: int, cameras: int, sightings: int, crop: bytes) -> None:
    """Gives a stopped hub a week of visits: seven in ten by people it knows, the rest in groups."""
    dice = Random(1)
    for number in range(people):
        photos = [Keepsake(crop + dice.randbytes(8), b"") for _ in range(5)]
        hub.labelling.enrol(f"Person {number}", photos, "none")
    known = [person.id for person in hub.labels.roster.people()]
    groups = {}
    for number in range(cameras):
        camera = f"camera-{number:04}"
        hub.cameras.heard(camera)
        visits = [
            SentSighting(
                Crop(new_id(), crop),
                dice.uniform(0, 6 * 86_400),
                dice.choice(known) if dice.random() < 0.7 else None,
            )
            for _ in range(sightings // cameras)
        ]
        said = [(seq, _event_of(visit)) for seq, visit in enumerate(visits, 1)]
        events = Events(new_id(), time.time(), tuple(said))
        groups |= {
            v.crop.face: Grouped(f"visitor-{dice.randrange(sightings // 20)}", None)
            for v in visits
            if not v.person
        }
        with hub.database.transaction():
            hub.sightings.store(camera, Sightings(0, len(visits), tuple(visits)))
            hub.sightings.follow(hub.events.store([(camera, events, checked(events))]))
    hub.sightings.regroup(groups, {})


def _event_of(visit: SentSighting) -> dict[str, Any]:
    face = {"id": visit.crop.face, "person": visit.person, "confidence": 0.95, "box": [10, 10, 60, 80]}
    return {"type": "face", "phase": "new", "time": time.time() - visit.age, "zones": [], **face}


def fill(hub: Hub, names: Sequence[str], cameras: int, sightings: int) -> None:
    """Made-up visits, with health for each camera and a suggestion for the largest group.

    One camera in twenty is offline.
    """
    crop = cv2.imencode(".jpg", portrait(0, 160), [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
    hub.database.rows("PRAGMA cache_size = -500000")  # kB, for the one large transaction
    with hub.lock, hub.database.transaction():
        _add_visits(hub, len(names), cameras, sightings, crop)
        for number, name in enumerate(names):
            if name != f"Person {number}":
                hub.labelling.label("rename", name=f"Person {number}", to=name)
        for number, camera in enumerate(hub.cameras.ids()):
            health = Health(PROTOCOL_VERSION, "0.1.0", camera, 1, 15, "neural", temperature=45 + number % 20)
            hub.cameras._on_health(Message(f"foveal/{camera}/health", msgspec.json.encode(health)))
            hub.cameras.heard(camera, online=number % 20 != 9)
        largest = hub.inbox.groups(most=1)[0]
        hub.sightings.regroup({largest["faces"][0]: Grouped(largest["id"], hub.people.find(names[0]))}, {})
    hub.database.rows("PRAGMA cache_size = -2000")


def teach(hub: Hub, name: str = "red thing", pictures: int = 6) -> str:
    """Marks the red shapes in frames of the demo's scene, learns, and returns the last picture's id."""
    scene = Scene()
    for moment in range(pictures):
        picture = hub.concepts.upload(
            cv2.imencode(".png", scene.draw(7 * moment))[1].tobytes(), f"{moment}.png"
        )
        for shape in picture["record"]["polygons"]:
            if not shape["cut"]:
                hub.concepts.mark(name, picture["id"], shape["id"], shape["colour"] == "red")
    hub.concepts.learn(name)
    while hub.concepts.get(name)["state"] == "learning":
        time.sleep(0.05)
        hub.step()
    return str(picture["id"])


def add_concepts(hub: Hub, concepts: int, examples: int) -> None:
    """The concept "many" gets the examples and is yet to be learned. The others get made-up rules."""
    random, make = Random(5), polygon_task("regular")
    jpeg = cv2.imencode(".jpg", drawn(make(random, True)))[1].tobytes()

    def upload(yes: bool) -> Upload:
        record = msgspec.json.encode(record_of(Observation(make(random, yes)), Roster(), 0))
        return Upload("made up", (WIDTH, HEIGHT), jpeg + random.randbytes(8), record)

    for yes in (True, False):
        hub.concepts.mark_uploads("many", [upload(yes) for _ in range(examples // 2)], yes)
    rule = "'kind {0}'(S) :- sides(S, {1}), colour(S, red), inside(S, T), sides(T, {2}).\n"
    hub.database.each(
        "INSERT INTO concepts (key, name, turn, rules, accuracy) VALUES (?1, ?1, ?2, ?3, 1)",
        [(f"kind {n}", n + 2, rule.format(n, 3 + n % 6, 3 + n // 6)) for n in range(concepts)],
    )
    hub.concepts._theory = None


def add_events(hub: Hub, cameras: int, events: int) -> None:
    """Copies of one event about a shape, made in SQL since a million are wanted."""
    copying = """WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?1)
        INSERT INTO events
        SELECT NULL, ?2, printf('camera-%04d', i * ?3 / ?1), i, ?2, 'polygon', i, NULL, ?4 FROM n"""
    hub.database.rows(copying, (events, time.time(), cameras, msgspec.json.encode(some_event())))


def add_memos(hub: Hub) -> None:
    """For the faces that the hub's recogniser may hold, as cameras with the same front end send them."""
    front_end = load_front_end(None)
    whose = {face: hub.labels.roster.label(face).person for face in hub.labels.ledger.faces}
    whose |= hub.database.rows("SELECT id, visitor FROM sightings WHERE state = 'waiting'")
    numbers = {who: number for number, who in enumerate(dict.fromkeys(whose.values()))}
    memo = describer(front_end, len(numbers))
    with hub.database.transaction():
        for face, who in whose.items():
            hub.labels.faces.keep_memo(face, front_end.name, memo(numbers[who]))


def pages_of(hub: Hub, picture: str) -> dict[str, str]:
    """The address of one page of each kind, once the hub is filled and taught and has a rollout."""
    return {
        "Inbox": "/",
        "People": "/people",
        "People, searched": "/people?search=1",
        "A person": f"/people/{hub.people.find('Person 0')}",
        "Concepts": "/concepts",
        "A concept": f"/concept?name=red+thing&picture={picture}",
        "Cameras": "/cameras",
        "Cameras, searched": "/cameras?search=1",
        "A camera": f"/cameras/camera-0000?picture={picture}",
        "Rollouts": "/rollouts",
        "A rollout": "/rollouts/1",
        "Account": "/account",
    }
