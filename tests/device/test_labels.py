"""Labels as one store applies them, with real SQLite."""

import sqlite3
import unicodedata

import pytest

from foveal.device.labels.requests import Request
from foveal.device.store.database import Database, StoreError
from foveal.device.store.labels import Labels
from foveal.engine.errors import FovealError


class Replica:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.database = Database(folder / "foveal.db")
        self.labels = Labels(self.database)

    def see(self, *faces):
        for face in faces:
            self.labels.faces.keep(face, f"crop of {face}.".encode() * 20, seen=1.0)

    def say(self, op="name", **keys):
        return self.labels.submit(Request(op, **keys))

    def hear(self, other):
        crops = {face: other.labels.faces.crop(face) for face in other.labels.ledger.faces}
        self.labels.receive(list(other.labels.ledger.operations.values()), crops, "peer")

    def people(self):
        return {person.name: sorted(person.faces) for person in self.labels.roster.people()}

    def on_disk(self):
        return b"".join(path.read_bytes() for path in self.folder.iterdir())


@pytest.fixture
def door(tmp_path):
    replica = Replica(tmp_path / "door")
    replica.see("a", "b", "c")
    yield replica
    replica.database.close()


@pytest.fixture
def yard(tmp_path):
    replica = Replica(tmp_path / "yard")
    replica.see("x", "y")
    yield replica
    replica.database.close()


@pytest.mark.parametrize("name", ["Mary O'Neil Jr.", "a/b+c#", "李小龙", "Zoë", "=1+1", "<b>x</b>", "'; --"])
def test_names_are_kept_as_typed(door, name):
    door.say(id="a", name=name)
    door.database.close()
    assert Replica(door.folder).people() == {name: ["a"]}


@pytest.mark.parametrize(
    "again",
    ["zoë o'neil", " ZOË\u00a0 O’NEIL\n", unicodedata.normalize("NFD", "Zoë O'Neil"), "\u200bZoë O'Neil"],
)
def test_one_name_typed_another_way_is_one_person(door, again):
    door.say(id="a", name="Zoë O'Neil")
    door.say(id="b", name=again)
    assert door.people() == {"Zoë O'Neil": ["a", "b"]}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"id": "a", "name": "  "}, "empty"),
        ({"id": "a", "name": "x" * 129}, "limit is 128"),
        ({"id": "a", "name": "x\x1b[2J"}, "control character"),
        ({"id": "a"}, 'needs the key "name"'),
        ({"id": "nope", "name": "Ada"}, "no sighting 'nope'"),
        ({"op": "forget", "name": "Ada", "id": "a"}, 'does not take the key "id"'),
        ({"op": "not", "id": "a", "name": "Ada"}, "Nobody is called Ada"),
        ({"op": "undo"}, "no such label"),
    ],
)
def test_a_bad_label_names_its_cause_and_changes_nothing(door, keys, cause):
    with pytest.raises(FovealError, match=cause):
        door.say(**keys)
    assert not door.labels.ledger.operations


def test_corrections_can_be_undone_in_turn(door):
    door.say(id="a", name="Ada")
    door.say(id=("b", "c"), name="Bo")
    door.say("not", id="c", name="Bo")
    door.say("rename", name="bo", to="Bob")
    door.say("merge", name="Bob", to="Ada")
    assert door.labels.roster.label("c").not_people == {door.labels.roster.called("Ada").id}
    for expected in (
        {"Ada": ["a", "b"]},
        {"Ada": ["a"], "Bob": ["b"]},
        {"Ada": ["a"], "Bo": ["b"]},
        {"Ada": ["a"], "Bo": ["b", "c"]},
        {"Ada": ["a"]},
    ):
        assert door.people() == expected
        door.say("undo")
    assert door.labels.faces.unlabelled() == ["a", "b", "c"]


def test_a_rename_never_merges_two_people_silently(door):
    door.say(id="a", name="Ada")
    door.say(id="b", name="Bo")
    with pytest.raises(FovealError, match="merge"):
        door.say("rename", name="Bo", to="ada")


def test_a_request_applied_before_changes_nothing_even_after_an_undo(door):
    first = door.say(id="a", name="Ada", request="r1")
    door.say("undo")
    assert door.say(id="a", name="Ada", request="r1") == first
    assert door.people() == {}
    with pytest.raises(FovealError, match="used before"):
        door.say(id="b", name="Bo", request="r1")


def test_a_redelivered_message_does_not_undo_a_correction(door):
    door.say(id="a", name="Ada")
    door.say(id="a", name="Bo")
    door.labels.submit(Request(id="a", name="Ada"), repeated=True)
    assert door.people() == {"Bo": ["a"]}


def test_forgetting_leaves_no_trace_on_disk(door):
    door.say(id="a", name="Adalberta", request="r1")
    door.say("rename", name="Adalberta", to="Bertie")
    door.say(id="b", name="Bo")
    door.labels.faces.take_for("c", door.labels.roster.called("Bertie").id)
    assert b"Adalberta" in door.on_disk()

    door.say("forget", name="bertie")
    for trace in (b"Adalberta", b"Bertie", b"crop of a.", b"crop of c."):
        assert trace not in door.on_disk()
    door.say(id="a", name="Adalberta", request="r1")
    assert door.people() == {"Bo": ["b"]}
    with pytest.raises(FovealError, match="cannot be undone"):
        door.say("undo")


def test_forgetting_reaches_an_undone_label(door):
    door.say(id="a", name="Adalberta")
    door.say("undo")
    door.say("forget", name="Adalberta")
    assert b"Adalberta" not in door.on_disk()


def test_forgetting_spares_a_face_that_was_corrected_to_somebody_else(door):
    door.say(id=("a", "b"), name="Ada")
    door.say(id="b", name="Bo")
    door.say("forget", name="Ada")
    assert door.people() == {"Bo": ["b"]}
    assert door.labels.faces.crop("b")


def test_a_replica_that_was_apart_cannot_bring_somebody_back(door, yard):
    door.say(id="a", name="Adalberta")
    yard.say(id="x", name="adalberta")
    door.say("forget", name="Adalberta")
    yard.hear(door)
    door.hear(yard)
    for replica in (door, yard):
        assert replica.people() == {}
        assert b"dalberta" not in replica.on_disk()
        assert b"crop of x." not in replica.on_disk()


def test_a_forgotten_name_can_be_given_again(door, yard):
    door.say(id="a", name="Ada")
    yard.hear(door)
    door.say("forget", name="Ada")
    door.say(id="b", name="Ada")
    yard.hear(door)
    assert door.people() == yard.people() == {"Ada": ["b"]}


def test_a_full_disk_refuses_the_label_and_a_retry_works(door):
    door.database.rows(f"PRAGMA max_page_count = {door.database.value('PRAGMA page_count')}")
    with pytest.raises(StoreError, match="full"):
        for number in range(1000):
            door.say(id="a", name=f"Person {number}")
    assert door.people() == {f"Person {number - 1}": ["a"]}
    door.database.rows("PRAGMA max_page_count = 100000")
    door.say(id="a", name="Ada")
    assert door.people() == {"Ada": ["a"]}


def test_a_damaged_store_is_set_aside_whole(tmp_path):
    (tmp_path / "foveal.db").write_bytes(b"not a database" * 500)
    with Database(tmp_path / "foveal.db") as database:
        assert Labels(database).roster.people() == []
    assert (tmp_path / "foveal.db.damaged-1").read_bytes() == b"not a database" * 500


def test_a_store_from_a_newer_version_is_refused(tmp_path):
    connection = sqlite3.connect(tmp_path / "foveal.db")
    connection.execute("PRAGMA user_version = 999")
    connection.close()
    with pytest.raises(FovealError, match="newer Foveal"):
        Database(tmp_path / "foveal.db")
