"""Replicas agree, whatever the order, loss or duplication of what they tell each other."""

import random
from contextlib import closing, contextmanager, suppress
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foveal.device.labels.requests import Request
from foveal.device.store.database import Database
from foveal.device.store.labels import Labels
from foveal.engine.errors import FovealError
from tests.hub.rig import Rig, crop_of, state_of

NAMES = ["Ada", "ADA", "Bob", "Cy"]
FACES = list("abcdef")
OPS = ["name"] * 5 + ["not", "not_face", "ignore", "rename", "merge", "undo", "forget"]


def ask(labels, op, faces, name, to):
    """Carries out a request if it makes sense at that replica."""
    about_faces = op in ("name", "not", "not_face", "ignore")
    for face in faces if about_faces else ():
        if face not in labels.ledger.erased:
            labels.faces.keep(face, crop_of(face))
    request = Request(
        op,
        id=tuple(faces) if about_faces else None,
        name=None if op in ("not_face", "ignore", "undo") else name,
        to=to if op in ("rename", "merge") else None,
    )
    with suppress(FovealError):
        return labels.submit(request)


def hand_over(giver, taker, operations):
    crops = {face: crop for face in giver.ledger.faces if (crop := giver.faces.crop(face))}
    taker.receive(operations, crops, "peer")


replica = st.integers(0, 2)
name = st.sampled_from(NAMES)
request = st.tuples(
    replica, st.sampled_from(OPS), st.lists(st.sampled_from(FACES), min_size=1, max_size=2), name, name
)
gossip = st.tuples(replica, replica, st.lists(st.integers(0, 30), max_size=8))


@contextmanager
def seeded(seed):
    """Ids break ties between labels, so they too must repeat from run to run."""
    dice = random.Random(seed)
    with mock.patch("foveal.device.labels.requests.new_id", lambda: dice.randbytes(8).hex()):
        yield dice


@settings(max_examples=150)
@given(st.lists(request | gossip, min_size=10, max_size=40), st.integers())
def test_replicas_converge_under_any_interleaving(steps, seed):
    with seeded(seed) as dice:
        converge(steps, dice)


def converge(steps, shuffler):
    databases = [Database(None) for _ in range(3)]
    replicas = [Labels(database) for database in databases]
    for first, *rest in steps:
        if len(rest) == 4:
            ask(replicas[first], *rest)
        elif held := list(replicas[first].ledger.operations.values()):
            hand_over(replicas[first], replicas[rest[0]], [held[index % len(held)] for index in rest[1]])

    for _ in range(3):  # a tombstone may lead to another, which must travel too
        for giver in replicas:
            for taker in replicas:
                operations = list(giver.ledger.operations.values())
                shuffler.shuffle(operations)
                for operation in operations:
                    if operation.id not in taker.ledger.operations:
                        taker.receive([operation], {}, "peer")
                hand_over(giver, taker, [])

    agreed = state_of(replicas[0])
    for labels, database in zip(replicas, databases, strict=True):
        with closing(database):
            assert state_of(labels) == agreed
            assert state_of(Labels(database)) == agreed, "a restart changes what it believes"
            assert not any(face in labels.faces for face in labels.ledger.erased)


class Storm:
    """Random work and random harm on a hub and three cameras that speak the real protocol."""

    def __init__(self, rig, seed):
        self.rig, self.dice, self.copies = rig, random.Random(seed), {}
        self.cameras = [rig.camera(name) for name in ("door", "yard", "hall")]
        self.labels, self.events = set(), []

    def blow(self, restoring):
        rig, dice = self.rig, self.dice
        anyone, camera = dice.choice([rig, *self.cameras]), dice.choice(self.cameras)
        match dice.choice(["label", "event", "restart", "toggle", "restore", *["poll", "land", "land"] * 4]):
            case "label":
                faces = dice.sample([f"face{n}" for n in range(20)], 2)
                self.labels.add(ask(anyone.labels, dice.choice(OPS), faces, *dice.sample(NAMES, 2)))
            case "event":
                self.events.append(f"shape{len(self.events)}")
                camera.tell(id=self.events[-1])
            case "restart":
                self.copies[anyone] = rig.copy_of(anyone, f"copy-{id(anyone)}")
            case "toggle":
                camera.online = not camera.online
            case "restore" if restoring:
                rig.put_back(anyone, dice.choice([self.copies.get(anyone), None]))
            case "poll":
                rig.now += dice.choice([0, 0.3, 5, 70])
                rig.poll()
            case "land":
                for message in dice.sample(rig.flying, min(len(rig.flying), 4)):
                    if dice.random() < 0.8:  # else it arrives again later
                        rig.flying.remove(message)
                    if dice.random() < 0.85:
                        rig.land(*message)


@pytest.mark.parametrize("restoring", [False, True], ids=["lossy", "lossy and restored"])
@pytest.mark.parametrize("seed", range(5))
def test_a_fleet_converges_over_a_bad_network(tmp_path, seed, restoring):
    storm = Storm(rig := Rig(tmp_path), seed)
    with seeded(seed):
        random.seed(seed)
        for _ in range(400):
            storm.blow(restoring)
    for camera in storm.cameras:
        camera.online = True
    rig.heal()

    for camera in storm.cameras:
        assert state_of(camera.labels) == state_of(rig.labels)
        assert camera.store.outbox.backlog() == 0
        assert rig.hub.cameras.get(camera.name)["labels_current"]
    stored = sorted(event["id"] for event in rig.hub.events.list(most=1000))
    assert len(stored) == len(set(stored))
    if not restoring:
        assert stored == sorted(storm.events)
        assert not rig.labels.missing
        assert rig.labels.ledger.tombstones or storm.labels - {None} == set(rig.labels.ledger.operations)
    rig.close_all()
