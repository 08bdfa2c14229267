"""A hub with something to show on every page."""

import time
from collections.abc import Sequence

import cv2
import msgspec

from foveal.device.link import Message
from foveal.device.protocol.messages import PROTOCOL_VERSION, Health
from foveal.device.sources.demo import Scene, portrait
from foveal.hub.faces.sightings import Grouped
from foveal.hub.hub import Hub

from . import hub_stage


def fill(hub: Hub, names: Sequence[str], cameras: int, sightings: int) -> None:
    """Made-up visits, with health for each camera and a suggestion for the largest group.

    One camera in twenty is offline.
    """
    crop = cv2.imencode(".jpg", portrait(0, 160), [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
    with hub.lock:
        hub_stage.fill(hub, len(names), cameras, sightings, crop)
        for number, name in enumerate(names):
            hub.people.label("rename", name=f"Person {number}", to=name)
        for number, camera in enumerate(hub.cameras.ids()):
            health = Health(PROTOCOL_VERSION, "0.1.0", camera, 1, 15, "neural", temperature=45 + number % 20)
            hub.cameras._on_health(Message(f"foveal/{camera}/health", msgspec.json.encode(health)))
            hub.cameras.heard(camera, online=number % 20 != 9)
        largest = hub.inbox.groups(most=1)[0]
        hub.sightings.regroup({largest["faces"][0]: Grouped(largest["id"], hub.people.find(names[0]))}, {})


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
