"""What `foveal-hub` says of mistakes, and of text that a camera chose."""

import json
from pathlib import Path

import pytest

from foveal.engine.errors import FovealError
from foveal.hub.teaching.pictures import checked_record
from foveal.hub.web.drawing import overlay_of
from tests.support.commands import json_lines
from tests.support.hub_cameras import some_event


@pytest.fixture
def stopped(rig):
    """Call it once the rig's hub has all that the commands are to find."""
    yield lambda: rig.settle() or rig.close()
    rig.open()


@pytest.mark.parametrize("line", ["cameras", "people --json", "forget Ada", "link", "join a", "backup saved"])
def test_a_mistyped_state_is_named_and_not_made(run, line):
    assert "There is no hub in" in run(*line.split(), state="hbu", ok=False).output
    assert not Path("hbu").exists()


def test_a_mistyped_filter_is_no_quiet_day(run, door, yard, stopped):
    door.tell(id="one")
    stopped()
    assert "There is no camera 'dor'" in run("events", "--camera", "dor", ok=False).output
    assert "The types are face, polygon" in run("events", "--type", "faces", ok=False).output
    assert "There is no group 'dors'" in run("camera-groups", "dors", ok=False).output
    for quiet in (("--camera", "yard"), ("--type", "face"), ("--camera", "door", "--type", "ellipse")):
        assert run("events", *quiet).output == "No event matches.\n"


def test_more_events_are_listed_than_one_call_gives(run, door, stopped):
    door.store.outbox.put({"type": "polygon", "phase": "new", "time": 1, "id": str(n)} for n in range(2100))
    stopped()
    for most, first in ((2000, 101), (2050, 51), (5000, 1)):
        listed = json_lines(run("events", "--most", most, "--json").stdout)
        assert [event["seq"] for event in listed] == list(range(first, 2101))


def test_a_camera_cannot_steer_the_terminal(run, rig, door, stopped):
    trick = "\x1b]0;title\x07\x9b2J\r\nforged"
    door.see("a")
    door.say(id="a", name="Ada")
    ada = door.labels.roster.called("Ada").id
    door.client.explain = lambda _face: ((trick, 1, (trick,), None, None),)
    door.see("b", ada)
    door.tell(type="face", phase="update", id="b", person=ada, zones=[trick])
    door.tell(id=trick, concepts=[trick])
    health = {"protocol": 1, "version": "1", "instance": "i", "connection": 1, "problems": [trick]}
    rig.land("hub", "foveal/door/health", json.dumps(health).encode())
    stopped()
    for line in ("cameras", "events", "people", "people Ada", "why b"):
        shown = run(*line.split()).stdout
        assert " forged" in shown and all(line.isprintable() for line in shown.split("\n"))


def test_a_camera_has_every_label_only_once_it_has_said_so(rig, door):
    door.see("a")
    rig.heal()
    assert rig.hub.cameras.get("door")["labels_current"]
    rig.hub.labelling.label(id="a", name="Ada")
    assert not rig.hub.cameras.get("door")["labels_current"]
    rig.heal()
    assert rig.hub.cameras.get("door")["labels_current"]


def test_a_square_is_a_square_in_the_terminal_and_on_the_page(run, door, stopped):
    door.store.outbox.put([event := some_event()])
    stopped()
    assert "red square (" in run("events").stdout and overlay_of(event).name == "square"


def test_an_event_of_an_unknown_type_shows_its_concepts(run, door, stopped):
    door.store.outbox.put(
        [{"type": "barcode", "phase": "end", "id": "1", "time": 1.0, "concepts": ["ean13"]}]
    )
    stopped()
    assert "ean13" in run("events").stdout


def test_another_makers_snapshot_needs_only_what_is_drawn():
    face = {"id": "f", "box": [1, 2, 3, 4], "confidence": 0.5, "name": "Ada", "group": None}
    record = checked_record(json.dumps({"frame": 7, "faces": [face]}).encode())
    assert (record["frame"], record["polygons"], record["faces"][0]["name"]) == (7, [], None)
    with pytest.raises(FovealError, match=r"bad value for 'faces\[0\].box': expected a list"):
        checked_record(json.dumps({"faces": [face | {"box": "here"}]}).encode())
