"""Unlabelled faces expire on time, whatever the clock does. The outbox stays bounded."""

import pytest

from foveal.device.store import faces as faces_module
from foveal.device.store.database import Database
from foveal.device.store.faces import DAY, FaceStore
from foveal.device.store.outbox import Outbox


class Clocks:
    def __init__(self):
        self.wall, self.steady = 1.8e9, 50.0

    def time(self):
        return self.wall

    def monotonic(self):
        return self.steady

    def run(self, days):
        self.wall += days * DAY
        self.steady += days * DAY


@pytest.fixture
def clocks(monkeypatch):
    monkeypatch.setattr(faces_module, "time", fake := Clocks())
    return fake


@pytest.fixture
def database(tmp_path):
    with Database(tmp_path / "foveal.db") as opened:
        yield opened


def test_only_unlabelled_faces_expire(clocks, database):
    faces = FaceStore(database)
    faces.keep("stranger", b"1")
    faces.keep("friend", b"2")
    faces.set_labelled(["friend"], True)
    clocks.run(days=6.9)
    assert faces.expire(7) == []
    clocks.run(days=0.2)
    assert faces.expire(7) == ["stranger"]
    assert "friend" in faces


def test_time_switched_off_counts_once_the_clock_is_set(clocks, database):
    FaceStore(database).keep("before", b"1")
    clocks.steady = 0  # a month later it boots, at the time at which it stopped
    faces = FaceStore(database)
    clocks.run(days=0.001)
    faces.keep("after", b"2")
    assert faces.expire(7) == []
    clocks.wall += 30 * DAY
    assert faces.expire(7) == ["before"]


def test_a_camera_that_never_learns_the_time_still_expires_faces(clocks, database):
    FaceStore(database).keep("stranger", b"1")
    expired = []
    for _day in range(8):
        clocks.wall = clocks.steady = 0
        faces = FaceStore(database)
        clocks.run(days=1)
        expired.append(faces.expire(6.5))
    assert expired == [[]] * 6 + [["stranger"], []]


def test_the_oldest_faces_make_room(clocks, database):
    faces = FaceStore(database)
    for face in "abc":
        clocks.run(days=0.01)
        faces.keep(face, face.encode())
    assert faces.expire(7, most=2) == ["a"]


def test_a_full_outbox_drops_the_oldest_and_counts_them(database):
    outbox = Outbox(database, most=3)
    outbox.put({"type": "concept", "id": str(number)} for number in range(5))
    assert [(event["seq"], event["id"]) for event in outbox.after(0, 10)] == [(3, "2"), (4, "3"), (5, "4")]
    assert outbox.dropped() == 2


def test_an_event_waits_for_every_reader(database):
    outbox = Outbox(database)
    outbox.join("broker")
    outbox.join("hub")
    outbox.put([{"type": "concept", "id": "a"}, {"type": "concept", "id": "b"}])
    outbox.acknowledge("broker", 2)
    assert outbox.backlog() == 2
    outbox.acknowledge("hub", 2)
    outbox.put([{"type": "concept", "id": "c"}])
    assert [event["seq"] for event in outbox.after(0, 10)] == [3]
