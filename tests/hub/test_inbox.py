"""Grouping, ranking and labelling unknown visitors, and where people were last seen."""

import json
import time
from unittest.mock import Mock

import pytest

from foveal.device.sources.demo import portrait
from foveal.engine.errors import FovealError
from foveal.engine.faces import ClassicFrontEnd, keepsake_of
from foveal.hub.faces import labellers
from foveal.hub.faces.sightings import Grouped
from tests.hub.rig import Rig, names, on_disk
from tests.support.mosquitto import eventually


def groups(rig):
    return [sorted(group["faces"]) for group in rig.hub.inbox.groups()]


def visits(rig, camera, *faces, visitor=None):
    for face in faces:
        camera.see(face)
    rig.settle()
    rig.hub.sightings.regroup(dict.fromkeys(faces, Grouped(visitor or faces[0], None)), {})


@pytest.mark.parametrize("front_end", ["classic", "neural"])
def test_one_visitor_at_two_cameras_is_one_group_and_then_gets_a_suggestion(tmp_path, request, front_end):
    if front_end == "neural":
        request.getfixturevalue("shared")
    rig = Rig(tmp_path, grouping=True, front_end=front_end)
    door, yard, cutter = rig.camera("door"), rig.camera("yard"), ClassicFrontEnd()

    def visit(camera, face, person, size):
        camera.see(face, crop=keepsake_of(cutter, portrait(person, size)).crop)

    def settled():
        rig.settle()
        return rig.hub.inbox.groups()

    visit(door, "b1", 1, 300)
    visit(door, "a1", 0, 300)
    visit(yard, "a2", 0, 260)
    visit(yard, "a3", 0, 340)
    eventually(lambda: len(settled()) == 2)
    first = settled()[0]
    assert groups(rig) == [["a1", "a2", "a3"], ["b1"]]
    assert (first["size"], first["cameras"], first["suggestion"]) == (3, ["yard", "door"], None)

    rig.hub.inbox.label(first["id"], name="Ada")
    visit(door, "a4", 0, 280)  # which a camera with a weaker front end leaves unnamed
    eventually(lambda: (["a4"], "Ada") in [(g["faces"], g["suggestion"]) for g in settled()])
    assert rig.hub.people.why("a4")[0] == "It has no name yet, and may be Ada."
    assert rig.hub.people.reasons("a4")["reasons"]

    rig.hub.inbox.label("b1", "ignore")
    visit(yard, "b2", 1, 280)
    eventually(lambda: settled() and groups(rig) == [["a4"]])

    rig.hub.labelling.label("forget", name="Ada")
    assert settled() == []
    assert "a4" not in door.labels.faces
    rig.close_all()


def test_models_that_cannot_be_had_are_shown_as_a_problem(tmp_path, monkeypatch):
    monkeypatch.setattr("foveal.device.models.load_front_end", Mock(side_effect=FovealError("No models.")))
    rig = Rig(tmp_path, grouping=True)
    rig.camera("door").see("a")
    assert eventually(lambda: rig.settle() or rig.hub.problems()) == [
        "Unknown faces cannot be grouped: No models."
    ]
    assert groups(rig) == [["a"]]
    for replica in (rig.hub, *rig.cameras.values()):
        replica.close()


def test_only_the_faces_shown_are_labelled_and_one_undo_brings_the_group_back(rig, door):
    visits(rig, door, *(f"a{n}" for n in range(20)))
    label = rig.hub.inbox.label("a0", name="Ada")
    [ada] = rig.hub.people.list()
    assert (rig.hub.inbox.count(), ada["faces"], rig.hub.people.get(ada["id"])["sighting_count"]) == (
        0,
        12,
        20,
    )
    rig.hub.labelling.label("undo", label=label)
    assert [group["size"] for group in rig.hub.inbox.groups()] == [20]


def test_a_stray_stays_in_the_inbox_by_itself(rig, door):
    visits(rig, door, "a", "b", "stray")
    rig.hub.inbox.label("a", "ignore", leave_out=["stray"])
    rig.hub.sightings.regroup({"stray": Grouped("a", None)}, {})
    assert groups(rig) == [["stray"]]
    with pytest.raises(FovealError, match="No group 'a' is waiting"):
        rig.hub.inbox.label("a", name="Ada")


def test_the_last_sighting_follows_the_cameras_word_and_corrections(rig, door):
    yard = rig.camera("yard")
    door.see("a")
    door.say(id="a", name="Ada")
    rig.settle()
    ada = rig.hub.people.find("ada")
    yard.client.explain = lambda _face: (("Resembles(b, p) => Label(b, p)", 3.5, (), "a", ada),)
    yard.see("b", ada)
    rig.settle()
    person = rig.hub.people.get(ada)
    assert (person["last_seen"]["camera"], person["last_seen"]["zones"]) == ("yard", ["step"])
    assert person["why"][0] == "Recognised as Ada by yard."
    assert "labelled face a of Ada" in person["why"][1]

    rig.hub.labelling.label("rename", name="Ada", to="Ada Lovelace")
    assert rig.hub.events.list("yard")[0]["name"] == "Ada Lovelace"
    rig.hub.labelling.label("not", id="b", name="Ada Lovelace")
    assert rig.hub.people.recent()[0]["last_seen"]["camera"] == "door"
    assert groups(rig) == [["b"]]


def test_a_visitor_whom_the_camera_names_later_leaves_the_inbox(rig, door):
    visits(rig, door, "a", "b")
    door.say(id="a", name="Ada")
    seen = time.time()
    door.labels.faces.take_for("b", ada := door.labels.roster.called("Ada").id)
    door.tell(type="face", phase="update", id="b", person=ada, present=False)
    rig.settle()
    assert groups(rig) == []
    assert rig.hub.people.get(ada)["last_seen"]["time"] <= seen


def test_a_visitor_is_in_view_until_their_sighting_ends_or_its_camera_restarts(rig, door):
    def in_view():
        rig.settle()
        return {group["id"] for group in rig.hub.inbox.groups() if group["in_view"]}

    door.see("a")
    door.see("b")
    assert in_view() == {"a", "b"}
    door.tell(type="face", phase="end", id="a", person=None, present=False)
    assert in_view() == {"b"}
    for instance in ("first", "second"):
        health = {"protocol": 1, "version": "1", "instance": instance, "connection": 1}
        rig.land("hub", "foveal/door/health", json.dumps(health).encode())
    assert in_view() == set()


def test_unlabelled_sightings_and_events_expire(rig, door, monkeypatch):
    visits(rig, door, "kept", "stranger")
    rig.hub.labelling.label(id="kept", name="Ada")
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 7.1 * 86_400)
    monkeypatch.setattr(time, "monotonic", lambda real=time.monotonic: real() + 7.1 * 86_400)
    rig.hub.step()
    assert (groups(rig), rig.hub.events.list(), names(rig.labels)) == ([], [], ["Ada"])
    assert b"crop of stranger" not in on_disk(rig.config.folder)
    assert rig.hub.people.crop("kept")


def test_a_clock_that_leaps_ahead_expires_nothing_of_this_run(rig, door, monkeypatch):
    visits(rig, door, "stranger")
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 400 * 86_400)
    monkeypatch.setattr(time, "monotonic", lambda real=time.monotonic: real() + 61)
    rig.hub.step()
    assert (groups(rig), len(rig.hub.events.list())) == ([["stranger"]], 1)


def test_the_oldest_sightings_make_room(rig, door, monkeypatch):
    visits(rig, door, *(f"a{n}" for n in range(60)))
    monkeypatch.setattr(time, "monotonic", lambda real=time.monotonic: real() + 61)
    rig.hub.step()
    assert rig.hub.inbox.group("a0")["size"] == 50


class TestTheLabelTopic:
    def say(self, rig, **message):
        rig.land("hub", "foveal/hub/label", json.dumps(message).encode())
        return rig.heard("foveal/hub/reply")

    def test_a_repeated_request_is_answered_again_and_changes_nothing(self, rig, door):
        visits(rig, door, "a")
        [first] = self.say(rig, id="a", name="Ada", request="r1")
        self.say(rig, op="undo", label=first["label"])
        assert self.say(rig, id="a", name="Ada", request="r1")[-1] == first
        assert names(rig.labels) == []

    def test_a_label_that_overtakes_its_crop_waits_for_it(self, rig, door, monkeypatch):
        monkeypatch.setattr(labellers, "CROP_SECONDS", float("inf"))
        door.see("a")
        assert self.say(rig, id="a", name="Ada") == []
        rig.settle()
        assert [reply["ok"] for reply in rig.heard("foveal/hub/reply")] == [True]
        assert names(door.labels) == ["Ada"]

    def test_one_whose_crop_never_comes_is_refused(self, rig, monkeypatch):
        monkeypatch.setattr(labellers, "CROP_SECONDS", 0)
        [reply] = self.say(rig, id="nope", name="Ada", request=7)
        assert (reply["request"], reply["ok"]) == (7, False)
        assert "no sighting 'nope'" in reply["error"]
