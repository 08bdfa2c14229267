"""Each limit that the manual gives for the hub: what is at it is taken, and what is just past it is not."""

import json
from base64 import b64encode

import pytest

from foveal.device.protocol.sync import JPEG_START
from foveal.device.protocol.updates import MAX_HANDOVERS
from foveal.engine.errors import FovealError
from foveal.hub.cli.calling import caller_for
from foveal.hub.updates.bundles import Contents
from tests.hub.rig import drawing

KIB = 1024
EVENT = {"type": "polygon", "phase": "new", "id": "e", "time": 1}
HEALTH = {"protocol": 1, "version": "1", "instance": "i", "connection": 1}


def report(**keys):
    return {"protocol": 1, "id": "r", "have": [0, ""], **keys}


def padded(message, size):
    return json.dumps(message).encode().ljust(size)


def crop(size=3, memo=0):
    jpeg, memo = JPEG_START.ljust(size, b"x"), bytes(memo)
    return {"face": "f", "jpeg": b64encode(jpeg).decode(), "memo": b64encode(memo).decode()}


def labels(*operations):
    numbered = [{"id": f"o{n}", "clock": 1, **operation} for n, operation in enumerate(operations)]
    return report(labels={"after": [0, ""], "upto": [1, "m"], "operations": numbered})


def events(*bodies):
    return report(events={"run": "u", "now": 1, "items": list(enumerate(bodies, 1))})


def event_of(size):
    return EVENT | {"x": "x" * (size - len(json.dumps(EVENT | {"x": ""}, separators=",:")))}


def ids(count):
    return [f"i{number}" for number in range(count)]


MESSAGES = {
    "message": ("sync", 256 * KIB, lambda n: padded(report(), n)),
    "health": ("health", 32 * KIB, lambda n: padded(HEALTH, n)),
    "problems": ("health", 16, lambda n: HEALTH | {"problems": ids(n)}),
    "crop": ("sync", 48 * KIB, lambda n: report(crops=[crop(n)])),
    "memo": ("sync", 16 * KIB, lambda n: report(crops=[crop(memo=n)])),
    "operations": ("sync", 500, lambda n: labels(*[{"op": "ignore", "faces": ["f"]}] * n)),
    "crops": ("sync", 128, lambda n: report(crops=[crop()] * n)),
    "wanted": ("sync", 128, lambda n: report(wanted=ids(n))),
    "sightings": (
        "sync",
        128,
        lambda n: report(sightings={"after": 0, "upto": n, "items": [{"crop": crop(), "age": 0}] * n}),
    ),
    "events": ("sync", 1000, lambda n: events(*[EVENT] * n)),
    "event": ("sync", 128 * KIB, lambda n: events(event_of(n))),
    "depth": ("sync", 3, lambda n: events(EVENT | {"x": json.loads("[" * n + "1" + "]" * n)})),
    "confidence": ("sync", 1, lambda n: events(EVENT | {"confidence": n})),
    "erased": ("sync", 1000, lambda n: labels({"op": "forget", "erased": ids(n)})),
    "spared": ("sync", 1000, lambda n: labels({"op": "forget", "erased": ["p"], "spared": ids(n)})),
    "clock": ("sync", 2**32 + 1, lambda n: labels({"op": "ignore", "faces": ["f"], "clock": n})),
}


@pytest.mark.parametrize(("leaf", "limit", "make"), MESSAGES.values(), ids=MESSAGES)
def test_a_cameras_message(rig, leaf, limit, make):
    for size in (limit + 1, limit):
        payload = make(size)
        rig.send(
            f"foveal/odd/{leaf}", payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        )
        rig.settle()
        assert rig.hub.bus.refused == 1
    replies = [reply["type"] for reply in rig.heard("foveal/hub/to/odd")]
    assert replies == (["refusal", "answer"] if leaf == "sync" else [])


def test_a_label_message(rig):
    for size in (16 * KIB, 16 * KIB + 1):
        rig.land("hub", "foveal/hub/label", padded({"op": "forget", "name": "Ada"}, size))
    assert ["over the limit" in reply["error"] for reply in rig.heard("foveal/hub/reply")] == [False, True]


def test_cameras(rig):
    for camera in ids(10_001):
        rig.land("hub", f"foveal/{camera}/status", b"online")
    assert (rig.hub.cameras.counts()["cameras"], rig.hub.bus.refused) == (10_000, 1)


def test_concepts_and_their_examples(rig):
    concepts, database = rig.hub.concepts, rig.hub.database
    first, second = (rig.hub.concepts.upload(drawing(sides, "red"), "a.png")["id"] for sides in (3, 4))
    database.each("INSERT INTO concepts (key, name, yes) VALUES (?1, ?1, 19999)", zip(ids(999)))
    concepts.mark("i0", first)
    concepts.mark("last", first)
    for concept in ("i0", "one more"):
        with pytest.raises(FovealError, match="1000 concepts, of 20000 examples"):
            concepts.mark(concept, second)
    assert (concepts.count(), concepts.get("i0")["yes"]) == (1000, 20_000)


def test_rotations_of_the_key(rig):
    last = [rig.hub.keys.rotate() for _ in range(MAX_HANDOVERS)][-1]
    with pytest.raises(FovealError, match="rotated 100 times"):
        rig.hub.keys.rotate()
    assert rig.hub.keys.public() == last


def test_a_bundles_files(rig):
    assert rig.hub.bundles.make(Contents(files=dict.fromkeys(ids(8), b"x")), None) == 1
    for files in (dict.fromkeys(ids(9), b"x"), {"large": bytes(64 * 2**20 + 1)}):
        with pytest.raises(FovealError, match="files"):
            rig.hub.bundles.make(Contents(files=files), None)


def test_a_command(rig):
    with pytest.raises(FovealError, match="limit of 32 MB"):
        caller_for(rig.config)("rollouts.start", bundle={"files": {"large": bytes(32 * 2**20)}})
