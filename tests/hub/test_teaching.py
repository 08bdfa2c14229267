"""Snapshots, and concepts learned from what is marked in them."""

import io
import json

import cv2
import msgspec
import numpy as np
import pytest
from PIL import Image

from foveal.device.protocol.messages import MAX_MESSAGE_BYTES
from foveal.device.sync.snapshot import snapshot_of
from foveal.engine.errors import FovealError
from foveal.engine.logic import Theory
from tests.hub.rig import drawing, on_disk
from tests.support.mosquitto import eventually

FACE = {"id": "f", "box": [100, 100, 80, 100], "name": "Augusta", "confidence": 0.9, "person": "p"}
TRIANGLE = {"id": "t", "vertices": [[400, 50], [500, 200], [300, 200]], "colour": "red"}


@pytest.fixture(autouse=True)
def _door_is_online(rig, door):
    rig.settle()


def shoot(rig, frame, sender="door"):
    picture = rig.hub.pictures.ask("door")
    reply = snapshot_of(frame, {"polygons": [TRIANGLE], "faces": [FACE]})
    payload = msgspec.json.encode(msgspec.structs.replace(reply, id=picture))
    assert len(payload) < MAX_MESSAGE_BYTES
    rig.land("hub", f"foveal/{sender}/snapshot", payload)
    return picture


def learned(rig, concept):
    rig.hub.concepts.learn(concept)
    eventually(lambda: rig.hub.step() or rig.hub.concepts.get(concept)["state"] != "learning", 120)
    return rig.hub.concepts.get(concept)


def test_a_noisy_full_size_frame_fits_in_a_message(rig):
    picture = shoot(rig, np.random.default_rng(1).integers(0, 256, (1080, 1920, 3), np.uint8))
    assert rig.hub.pictures.has_come(picture)
    assert rig.hub.pictures.get(picture)["width"] == 1920


def test_only_the_camera_that_was_asked_may_answer(rig):
    assert not rig.hub.pictures.has_come(shoot(rig, np.zeros((480, 640, 3), np.uint8), sender="yard"))


def test_a_camera_with_no_frame_says_why(rig):
    picture = rig.hub.pictures.ask("door")
    excuse = {"protocol": 1, "id": picture, "error": "The stream\x1bhas stalled."}
    rig.land("hub", "foveal/door/snapshot", json.dumps(excuse).encode())
    with pytest.raises(FovealError, match="The stream has stalled"):
        rig.hub.pictures.has_come(picture)


def test_an_example_keeps_no_face_and_forgetting_drops_other_snapshots(rig):
    frame = np.zeros((480, 640, 3), np.uint8)
    frame[100:200, 100:180] = 0, 0, 255
    marked, other = shoot(rig, frame), shoot(rig, frame)
    rig.hub.concepts.mark("sign", marked, "t")
    rig.cameras["door"].see("a")
    rig.cameras["door"].say(id="a", name="Augusta")
    rig.cameras["door"].say("forget", name="Augusta")
    rig.settle()
    red, green, _ = Image.open(io.BytesIO(rig.hub.pictures.jpeg(marked))).getpixel((140, 150))
    assert abs(red - green) < 10
    assert b"Augusta" not in on_disk(rig.config.folder)
    with pytest.raises(FovealError, match="no such picture"):
        rig.hub.pictures.get(other)


def test_a_concept_is_learned_from_marked_shapes_kept_and_removed(rig):
    concepts = rig.hub.concepts
    for turn in (0.1, 0.5, 0.9):
        for sides, colour in ((3, "red"), (3, "blue"), (4, "red"), (5, "red")):
            picture = rig.hub.concepts.upload(drawing(sides, colour, turn), f"{colour}.png")
            shape = picture["record"]["polygons"][0]["id"]
            concepts.mark("Warning sign", picture["id"], shape, (sides, colour) == (3, "red"))
    concept = learned(rig, "warning_sign")
    assert (concept["state"], concept["yes"], concept["no"], concept["accuracy"]) == ("learned", 3, 9, 1)
    assert "red" in concept["words"]
    assert len(concepts.examples(100)) == 12

    concepts.mark("Warning sign", picture["id"], shape, True)
    assert [(c["state"], c["yes"], c["no"]) for c in concepts.list()] == [("stale", 4, 8)]
    rig.close()
    rig.open()
    assert "Warning sign" in Theory.parse(rig.hub.concepts.theory()).concepts
    rig.hub.concepts.remove("warning sign")
    assert "Warning sign" not in rig.hub.concepts.theory()
    assert rig.hub.database.value("SELECT count(*) FROM pictures") == 0


def test_a_shape_that_is_cut_by_the_frame_is_no_example(rig, monkeypatch):
    monkeypatch.setitem(TRIANGLE, "cut", True)
    with pytest.raises(FovealError, match="cut by the frame"):
        rig.hub.concepts.mark("sign", shoot(rig, np.zeros((480, 640, 3), np.uint8)), "t")


def test_taking_back_a_mark_makes_no_concept(rig):
    picture = rig.hub.concepts.upload(drawing(3, "red"), "a.png")["id"]
    with pytest.raises(FovealError, match="no concept 'nutt'"):
        rig.hub.concepts.mark("nutt", picture, yes=None)


def test_learning_that_cannot_work_says_why_and_leaves_the_theory(rig):
    before, blank = rig.hub.concepts.theory(), cv2.imencode(".png", np.zeros((99, 99), np.uint8))[1].tobytes()
    rig.hub.concepts.mark("square", rig.hub.concepts.upload(blank, "blank.png")["id"])
    with pytest.raises(FovealError, match="at least one"):
        rig.hub.concepts.learn("square")
    rig.hub.concepts.mark("square", rig.hub.concepts.upload(drawing(3, "red"), "a.png")["id"], yes=False)
    concept = learned(rig, "square")
    assert (concept["state"], rig.hub.concepts.theory()) == ("failed", before)
    assert "blank.png" in concept["error"]
