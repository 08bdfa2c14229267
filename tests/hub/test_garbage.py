"""Reports that are well formed but make no sense must not stop the hub, its answers or its cameras."""

import json
import random
from base64 import b64encode

import numpy as np
import pytest

from foveal.engine.faces import ClassicFrontEnd
from foveal.engine.faces.looks import Look, to_memo
from tests.hub.rig import Rig, crop_of, state_of
from tests.support.mosquitto import eventually

IDS = [*"abcdefghijkl", "like-a", "apart-b"]  # each serves for people, faces and labels alike


def test_the_recognisers_word_for_nobody_is_no_id(tmp_path):
    rig, tombstone = Rig(tmp_path), {"op": "forget", "id": "o", "clock": 1, "erased": ["Unknown"]}
    page = {"after": [0, ""], "upto": [1, "m"], "operations": [tombstone]}
    rig.send(
        "foveal/odd/sync", json.dumps({"protocol": 1, "id": "r", "have": [0, ""], "labels": page}).encode()
    )
    rig.settle()
    assert [reply["type"] for reply in rig.heard("foveal/hub/to/odd")] == ["refusal"]
    rig.close_all()


def nonsense(dice, number, have):
    def one():
        return dice.choice(IDS)

    def crop():
        vector = dice.choice([0, 1, 1]) * np.eye(1, ClassicFrontEnd.length, dice.randrange(3), np.float32)[0]
        memo = dice.choice([b"", b"\xc1", *[to_memo(ClassicFrontEnd, Look(vector, 0.8, True))] * 4])
        face = one()
        jpeg, memo = (b64encode(data).decode() for data in (crop_of(face), memo))
        return {"face": face, "jpeg": jpeg, "front_end": "classic", "memo": memo}

    naming = {"person": one(), "name": dice.choice(["Ada", "Bob"]), "after": [one()]}
    operation = dice.choice(
        [
            *[{"op": "name", **naming, "faces": dice.choices(IDS, k=dice.randrange(3))}] * 4,
            {"op": "rename", **naming},
            {"op": "not", "person": one(), "faces": [one()]},
            {"op": dice.choice(["not_face", "ignore"]), "faces": [one()]},
            {"op": "merge", "person": one(), "into": one()},
            {"op": "undo", "target": f"o{dice.randrange(number + 2)}"},
            {"op": "forget", "erased": dice.choices(IDS, k=dice.randrange(2)), "spared": [one()]},
        ]
    ) | {"id": f"o{number}", "clock": dice.choice([0, number, 2**31])}
    place = [dice.choice([0, 5, 2**53]), "m"]
    person = dice.choice([None, None, one()])
    sighting = {
        "crop": crop(),
        "age": dice.choice([0, 1e12]),
        "person": person,
        "why": [["r", 1, [], one(), one()]],
    }
    event = {"type": "face", "phase": one(), "id": one(), "time": dice.choice([0, 1e12]), "person": person}
    return {
        "protocol": 1,
        "id": "r",
        "have": have,
        "crops": [crop()],
        "wanted": [one()],
        "labels": {"after": place, "upto": place, "operations": [operation] * 2},
        "sightings": {"after": 0, "upto": place[0], "items": [sighting] * 2},
        "events": {"run": one(), "now": dice.choice([-1e300, 1e300]), "items": [[place[0], event]]},
    }


@pytest.mark.parametrize("seed", range(3))
def test_nonsense_harms_nothing(tmp_path, seed):
    rig, dice = Rig(tmp_path, grouping=True, front_end="classic"), random.Random(seed)
    hub, door = rig.hub, rig.camera("door")
    door.see("first")
    eventually(lambda: rig.settle() or (hub.inbox.count() and not hub.grouping.behind()))
    for number in range(60):
        have = [last := rig.labels.last_number(), rig.labels.mark(last)]
        rig.send("foveal/odd/sync", json.dumps(nonsense(dice, number, have)).encode())
        rig.settle()
        for person in hub.people.list() + hub.people.recent():
            hub.people.get(person["id"])
        for group in hub.inbox.groups():
            assert all(hub.people.reasons(face)["summary"] for face in group["faces"])
        json.dumps(hub.events.list(), allow_nan=False)
    assert hub.bus.refused == 0
    rig.heal()
    assert state_of(door.labels) == state_of(rig.labels)
    rig.close_all()
