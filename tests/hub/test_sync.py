"""What sync promises, case by case, without a broker."""

import json
import time

import pytest

from foveal.device.protocol.messages import MAX_MESSAGE_BYTES
from foveal.device.sync.client import SyncClient
from foveal.engine.errors import FovealError
from foveal.engine.faces.values import Keepsake
from foveal.hub.backup import back_up, restore
from tests.hub.rig import crop_of, names, on_disk, state_of


def enrol(rig, name, *faces, size=20):
    photos = [Keepsake(crop_of(face, size), f"memo of {face}".encode()) for face in faces]
    return rig.hub.labelling.enrol(name, photos, "neural")


def event_ids(rig):
    return [event["id"] for event in reversed(rig.hub.events.list(most=100_000))]


def test_a_label_at_one_camera_reaches_the_other_with_its_crop(rig, door, yard):
    door.see("a")
    door.say(id="a", name="Ada")
    rig.settle()
    assert names(yard.labels) == ["Ada"]
    assert yard.labels.faces.crop("a") == crop_of("a")


def test_a_label_at_the_hub_takes_one_message_for_all_cameras(rig, door, yard):
    rig.settle()
    rig.sent.clear()
    enrol(rig, "Ada", "a")
    rig.settle()
    assert [topic for topic, _ in rig.sent] == ["foveal/hub/all"]
    [face] = yard.labels.ledger.faces
    assert yard.labels.faces.memo(face, "neural") == b"memo of a"


def test_a_late_camera_gets_more_than_fits_in_any_message(rig):
    for person in range(30):
        enrol(rig, f"Person {person}", *(f"{person}-{n}" for n in range(10)), size=400)
    faces = sorted(rig.labels.ledger.faces)
    for number in range(600):
        rig.hub.labelling.label(id=faces[number % 300], name=f"Person {number % 7}")
    rig.flying.clear()
    late = rig.camera("late")
    rig.settle()
    assert state_of(late.labels) == state_of(rig.labels)
    assert max(len(payload) for _, payload in rig.sent) < MAX_MESSAGE_BYTES / 2


def test_missed_news_is_found_within_a_minute(rig, door):
    rig.settle()
    enrol(rig, "Ada", "a")
    rig.flying.clear()
    rig.settle(later=60)
    assert names(door.labels) == ["Ada"]


def test_two_cameras_that_each_create_ada_end_up_with_one(rig, door, yard):
    for camera, face, name in ((door, "a", "Ada"), (yard, "x", " ada")):
        camera.see(face)
        camera.say(id=face, name=name)
    rig.settle()
    assert [person["faces"] for person in rig.hub.people.list()] == [2]
    assert state_of(door.labels) == state_of(yard.labels)


def test_a_camera_that_has_heard_of_no_hub_is_silent(rig, door):
    door.store.database.rows("DELETE FROM readers")
    client = SyncClient(door.store.database, door.labels, door.store.outbox)
    door.see("a")
    client.greet()
    assert client.poll(0) is None
    client.meet()
    assert set(json.loads(client.poll(0))) == {"protocol", "id", "have", "greeting"}


def test_events_wait_for_the_hub_and_are_stored_once_though_answers_are_lost(rig, door):
    rig.settle()
    door.tell(id="one")
    rig.now += 1
    rig.poll()
    rig.land(*rig.flying.pop())
    rig.hub.step()
    rig.flying.clear()
    assert (event_ids(rig), door.store.outbox.backlog()) == (["one"], 1)
    rig.heal()
    assert (event_ids(rig), door.store.outbox.backlog()) == (["one"], 0)


def test_a_long_backlog_arrives_whole_and_in_order(rig, door):
    wanted = [str(number) for number in range(5000)]
    door.store.outbox.put({"type": "polygon", "phase": "new", "time": 1, "id": id_} for id_ in wanted)
    rig.settle()
    assert event_ids(rig) == wanted


@pytest.mark.parametrize("emptied", [False, True])
def test_a_camera_whose_store_goes_back_loses_no_new_event_and_repeats_no_old_one(rig, door, emptied):
    door.tell(id="one")
    copy = rig.copy_of(door, "copy")
    door.see("two")
    door.say(id="two", name="Ada")
    rig.settle()
    rig.put_back(door, None if emptied else copy)
    door.see("three")
    rig.settle()
    assert event_ids(rig) == ["one", "two", "three"]
    assert [group["faces"] for group in rig.hub.inbox.groups()] == [["three"]]
    assert names(door.labels) == ["Ada"]


@pytest.mark.parametrize("replaced", [False, True])
def test_cameras_mend_a_hub_that_was_restored_or_replaced(rig, door, yard, replaced):
    enrol(rig, "Ada", "a")
    rig.settle()
    copy = rig.copy_of(rig, "copy")
    enrol(rig, "Bob", "b")
    door.see("stranger")
    rig.settle()
    rig.put_back(rig, None if replaced else copy)
    enrol(rig, "Cy", "c")  # takes the number in the log that Bob had
    rig.settle()
    assert names(rig.labels) == ["Ada", "Bob", "Cy"]
    assert state_of(door.labels) == state_of(yard.labels) == state_of(rig.labels)
    assert rig.hub.inbox.count() == 1


def test_a_wrong_clock_on_a_camera_does_not_misdate_its_events(rig, door, monkeypatch):
    rig.settle()
    now = time.time()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 5000.0)
        door.tell(id="one", time=4990)
        report = door.client.poll(rig.now + 1)
    rig.send("foveal/door/sync", report)
    rig.settle()
    assert rig.hub.events.list()[0]["time"] == pytest.approx(now - 10, abs=time.time() - now + 0.01)


def test_another_version_is_refused_by_name_and_shown(rig, door):
    rig.settle()
    rig.send("foveal/door/sync", b'{"protocol": 2, "id": "r1", "have": "something new"}')
    rig.settle()
    refusal = rig.heard("foveal/hub/to/door")[-1]
    assert (refusal["type"], refusal["id"]) == ("refusal", "r1")
    assert "version 2" in refusal["error"]
    assert "version 2" in rig.hub.cameras.get("door")["problems"][0]


def test_a_camera_can_neither_read_nor_overwrite_anothers_visitor(rig, door, yard):
    door.see("a")
    rig.settle()
    yard.see("a", crop=crop_of("forged"))
    rig.send("foveal/yard/sync", b'{"protocol": 1, "id": "r", "have": [0, ""], "wanted": ["a"]}')
    rig.settle()
    assert rig.hub.people.crop("a") == crop_of("a")
    assert not any("crops" in answer for answer in rig.heard("foveal/hub/to/yard"))


class TestForgetting:
    @pytest.fixture(autouse=True)
    def ada(self, rig, door, yard):
        enrol(rig, "Augusta", "ada-photo")
        enrol(rig, "Bob", "bob-photo")
        rig.settle()
        self.person = rig.hub.people.find("Augusta")
        door.see("ada-visit", self.person)
        rig.settle()
        assert b"crop of ada-visit" in on_disk(rig.config.folder)

    def assert_gone(self, rig):
        rig.heal()
        for folder in (rig.config.folder, *(camera.folder for camera in rig.cameras.values())):
            left = on_disk(folder)
            assert not [trace for trace in (b"Augusta", b"crop of ada", b"memo of ada") if trace in left], (
                folder
            )
            assert b"crop of bob-photo" in left
        assert names(rig.labels) == ["Bob"]
        assert rig.hub.events.list(type="face") == []

    def test_it_erases_every_file_and_outbox(self, rig, door, yard):
        yard.online = False
        yard.see("ada-unsent", self.person)
        door.say("forget", name="augusta")
        rig.settle()
        yard.online = True
        self.assert_gone(rig)

    def test_an_offline_camera_that_knew_her_by_another_id_never_sends_her(self, rig):
        rig.hub.labelling.label("forget", name="Augusta")
        rig.flying.clear()
        shed = rig.camera("shed")
        shed.see("ada-shed")
        shed.say(id="ada-shed", name="Augusta")
        rig.sent.clear()
        self.assert_gone(rig)
        assert not any(b"Augusta" in payload for _, payload in rig.sent)

    def test_a_report_already_on_its_way_is_not_taken(self, rig, door):
        door.see("ada-again")
        door.say(id="ada-again", name="Augusta")
        report = door.client.poll(rig.now + 1)
        rig.hub.labelling.label("forget", name="Augusta")
        rig.land("hub", "foveal/door/sync", report)
        rig.hub.step()
        assert b"crop of ada" not in on_disk(rig.config.folder)
        self.assert_gone(rig)

    def test_unnamed_sightings_that_the_hub_took_for_her_go_from_their_camera_too(self, rig, yard):
        yard.see("ada-1")
        yard.see("ada-2")
        rig.settle()
        rig.hub.sightings.regroup({"ada-2": ("ada-1", None)}, {})
        rig.hub.inbox.label("ada-1", name="Augusta", faces=["ada-1"])
        rig.hub.labelling.label("forget", name="Augusta")
        self.assert_gone(rig)

    @pytest.mark.parametrize("which", ["hub", "camera"])
    def test_files_put_back_cannot_bring_her_back(self, rig, door, which):
        replica = rig if which == "hub" else door
        copy = rig.copy_of(replica, "copy")
        rig.hub.labelling.label("forget", name="Augusta")
        rig.settle()
        rig.put_back(replica, copy)
        self.assert_gone(rig)

    def test_a_restore_keeps_a_tombstone_that_no_camera_has_heard_of(self, rig, tmp_path):
        back_up(rig.config.folder, tmp_path / "saved")
        rig.hub.labelling.label("forget", name="Augusta")
        rig.flying.clear()
        rig.close()
        restore(rig.config, tmp_path / "saved", replace=True)
        assert b"Augusta" not in on_disk(rig.config.folder)
        rig.open()
        self.assert_gone(rig)

    def test_somebody_new_may_have_the_name(self, rig, door, yard):
        rig.hub.labelling.label("forget", name="Augusta")
        rig.settle()
        door.see("other")
        door.say(id="other", name="Augusta")
        late = rig.camera("late")
        rig.settle()
        assert names(late.labels) == names(yard.labels) == ["Augusta", "Bob"]
        with pytest.raises(
            FovealError, match=r"cannot be undone\. To undo the label before it, give its id: \w+"
        ):
            rig.hub.labelling.label("undo", label=rig.labels.ledger.tombstones[0].id)
