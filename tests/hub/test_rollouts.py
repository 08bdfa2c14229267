"""Rollouts through Mosquitto, from a real hub to cameras that run the real updater."""

import threading
import time

import pytest

from foveal.device.mqtt.connection import MqttLink
from foveal.device.mqtt.settings import Address
from foveal.device.protocol.signing import SigningKey
from foveal.engine.errors import FovealError
from foveal.hub.backup import back_up, restore
from foveal.hub.config import load_hub_config
from foveal.hub.hub import Hub
from foveal.hub.updates.bundles import Contents
from tests.support.mosquitto import Listener, eventually
from tests.support.updates import SimulatedUpdates


class Fleet:
    """The hub runs in a thread. The cameras move only during `until`."""

    def __init__(self, broker, folder):
        self.broker, self.cameras, self.shelves, self.stalled = broker, {}, {}, set()
        self.config = load_hub_config(None, folder, broker={"url": broker.url}, trial=0, front_end="classic")
        self.start_hub()

    def start_hub(self):
        self.hub = Hub(self.config)
        self.rollouts = self.hub.rollouts
        self._thread = threading.Thread(target=self.hub.run)
        self._thread.start()

    def stop_hub(self):
        self.hub.stopping = True
        self._thread.join()
        self.hub.close()

    def connect(self, name, key=None):
        link = MqttLink(Address("127.0.0.1", self.broker.port), name)
        camera = self.cameras[name] = SimulatedUpdates(link, key, self.shelves.get(name))
        self.shelves[name] = camera.storage
        link.on_connect.append(camera.updater.on_connect)
        link.start()

    def add(self, *names, key=None):
        for name in names:
            self.connect(name, key)
        self.until(lambda: all(map(self.hub.dispatch.is_ready, names)))

    def switch_off(self, name):
        camera = self.cameras.pop(name)
        camera.updater.close()
        camera.link.close(5)
        self.until(lambda: not self.hub.cameras.is_online(name))

    def until(self, condition):
        def turn():
            for name, camera in self.cameras.items():
                camera.link.deliver()
                camera.step(0) if name in self.stalled else camera.step()
            return condition()

        return eventually(turn, 60)

    def linger(self, seconds=0.5):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def start(self, size, **options):
        """Rolls out a bundle that differs by `size`."""
        return self.rollouts.start(bundle=Contents(settings={"shapes": {"min_size": size}}), **options)

    def reach(self, state, number=None):
        self.until(lambda: self.rollouts.get(number)["state"] == state)
        return self.rollouts.get(number)

    def states(self):
        return {camera["id"]: camera["state"] for camera in self.rollouts.get()["cameras"]}

    def bundles(self):
        return {name: camera.bundle for name, camera in self.cameras.items()}


@pytest.fixture
def fleet(broker, tmp_path):
    made = Fleet(broker, tmp_path / "hub")
    yield made
    for camera in made.cameras.values():
        camera.link.close()
    made.stop_hub()


def test_each_stage_waits_for_the_one_before(fleet):
    names = "abcdefgh"
    fleet.add(*names)
    fleet.stalled = set(names)
    fleet.start(1, share=50)
    for stage, size in (("canary", 1), ("share", 4), ("all", 8)):
        fleet.until(lambda size=size: [*fleet.bundles().values()].count(1) == size)
        fleet.linger()
        assert fleet.rollouts.get()["stage"] == stage
        assert [*fleet.bundles().values()].count(1) == size
        fleet.stalled -= {name for name, bundle in fleet.bundles().items() if bundle}
    assert fleet.reach("done")["done"] == 8


def test_it_is_running_for_a_camera_that_is_online_and_yet_to_report(fleet):
    fleet.connect("a")
    eventually(lambda: fleet.hub.cameras.is_online("a"))
    assert fleet.start(1)["state"] == "running"
    fleet.until(lambda: fleet.rollouts.get()["state"] != "running")
    assert fleet.rollouts.get()["state"] == "done"


def test_a_failed_canary_halts_it_until_it_is_resumed(fleet):
    fleet.add(*"abc")
    fleet.cameras["a"].fails_on = {1}
    fleet.start(1)
    assert fleet.reach("halted")["reason"] == "It failed on a. Its examples fail here."
    fleet.linger()
    assert fleet.bundles() == dict.fromkeys("abc")
    fleet.rollouts.resume()
    row = fleet.reach("done")
    assert (row["done"], row["failed"], row["cameras"][0]["id"]) == (2, 1, "a")
    assert fleet.bundles() == {"a": None, "b": 1, "c": 1}


def test_a_failure_after_the_trial_goes_back_and_keeps_it_from_new_cameras(fleet):
    fleet.add("a", "b")
    for size in (1, 2):
        fleet.start(size)
        fleet.reach("done")
    fleet.cameras["b"].updater.on_failure(ValueError("no"))
    assert "ValueError: no" in fleet.reach("halted")["reason"]
    fleet.add("c")
    fleet.until(lambda: fleet.bundles() == {"a": 2, "b": 1, "c": 1})


def test_it_waits_for_offline_cameras_and_reaches_later_ones(fleet):
    fleet.add(*"abc")
    fleet.switch_off("a")
    fleet.start(1)
    fleet.until(lambda: fleet.rollouts.get()["done"] == 2)
    assert fleet.reach("waiting")["stage"] == "all"
    fleet.stop_hub()
    fleet.start_hub()
    fleet.add("a", "later")
    fleet.until(lambda: fleet.rollouts.get()["done"] == 4)
    assert set(fleet.bundles().values()) == {1}
    assert fleet.cameras["b"].history == [None, 1]


def test_a_canary_that_goes_silent_holds_the_rollout(fleet):
    fleet.add(*"abc")
    fleet.stalled = {"a"}
    fleet.start(1)
    fleet.until(lambda: fleet.states()["a"] == "trying")
    fleet.switch_off("a")
    fleet.linger()
    assert fleet.reach("waiting")["stage"] == "canary"
    assert fleet.bundles() == {"b": None, "c": None}
    fleet.rollouts.resume()
    fleet.until(lambda: fleet.bundles() == {"b": 1, "c": 1})


def test_rolling_back_goes_a_rollout_at_a_time_and_reaches_offline_cameras(fleet):
    fleet.add("a", "b")
    for size in (1, 2):
        fleet.start(size)
        fleet.reach("done")
    fleet.switch_off("b")
    assert fleet.rollouts.roll_back()["number"] == 2
    fleet.until(lambda: fleet.bundles() == {"a": 1})
    assert fleet.rollouts.get(2)["state"] == "rolling back"
    fleet.add("b")
    fleet.reach("rolled back", 2)
    assert fleet.bundles() == {"a": 1, "b": 1}
    assert fleet.rollouts.roll_back()["number"] == 1
    fleet.reach("rolled back", 1)
    assert fleet.bundles() == {"a": None, "b": None}
    with pytest.raises(FovealError, match="nothing to roll back"):
        fleet.rollouts.roll_back()


def test_a_halted_bundle_never_reaches_a_camera_that_was_offline(fleet):
    fleet.add("a", "b")
    fleet.switch_off("b")
    fleet.start(1)
    fleet.until(lambda: fleet.states() == {"a": "done", "b": "sent"})
    fleet.rollouts.halt()
    fleet.add("b")
    fleet.linger()
    assert fleet.cameras["b"].history == [None]
    assert fleet.cameras["a"].bundle == 1


def test_a_camera_that_missed_two_rollouts_gets_only_the_later(fleet):
    fleet.add("a", "b")
    fleet.switch_off("b")
    for size in (1, 2):
        fleet.start(size)
        fleet.until(lambda: fleet.states() == {"a": "done", "b": "sent"})
    fleet.add("b")
    fleet.reach("done")
    assert fleet.cameras["b"].history == [None, 2]
    assert [row["state"] for row in fleet.rollouts.list()] == ["done", "done"]


def test_a_group_limits_it_and_a_camera_that_joins_the_group_gets_it(fleet):
    fleet.add(*"abc")
    groups = fleet.hub.camera_groups
    groups.add("back yard", ["a"])
    fleet.start(1, group="back yard")
    fleet.reach("done")
    assert fleet.bundles() == {"a": 1, "b": None, "c": None}
    groups.add("back yard", ["b"])
    fleet.start(2, group="c")
    fleet.until(lambda: fleet.bundles() == {"a": 1, "b": 1, "c": 2})
    with pytest.raises(FovealError, match="no group or camera 'yard'"):
        fleet.start(3, group="yard")


def test_cameras_follow_rotated_keys_even_if_they_were_offline(fleet):
    keys = fleet.hub.keys
    first = keys.public()
    fleet.add("a")
    fleet.add("b", key=first)
    fleet.until(lambda: fleet.shelves["a"].status.key == first)
    fleet.switch_off("b")
    secret = fleet.hub.database.note("signing key")["secret"]
    keys.rotate()
    latest = keys.rotate()
    fleet.until(lambda: fleet.hub.dispatch.pins()["behind"] == ["b"])
    fleet.add("b", key=first)
    fleet.start(1)
    fleet.reach("done")
    assert {storage.status.key for storage in fleet.shelves.values()} == {latest}
    assert not any(secret.encode() in file.read_bytes() for file in fleet.hub.folder.glob("hub.db*"))


def test_a_camera_of_another_hub_is_named(fleet):
    fleet.add("a", key=SigningKey().public)
    fleet.start(1)
    assert "another hub's key" in fleet.reach("halted")["reason"]
    assert fleet.cameras["a"].history == [None]


def test_it_goes_on_after_the_broker_has_lost_everything(fleet):
    fleet.add("a", "b")
    fleet.rollouts.start(bundle=Contents(files={"big.onnx": bytes(range(256)) * 4000}))
    fleet.until(lambda: sum(map(len, fleet.shelves["a"].files.values())) > 100_000)
    fleet.broker.stop(kill=True)
    fleet.broker.start()
    fleet.until(lambda: fleet.bundles() == {"a": 1, "b": 1})


def test_a_restored_hub_takes_no_later_bundle_away(fleet, tmp_path):
    fleet.add("a")
    fleet.start(1)
    fleet.reach("done")
    back_up(fleet.hub.folder, tmp_path / "saved")
    fleet.start(2)
    fleet.reach("done")
    fleet.stop_hub()
    restore(fleet.config, tmp_path / "saved", replace=True)
    fleet.start_hub()
    fleet.add("b")
    fleet.until(lambda: fleet.bundles()["b"])
    fleet.linger()
    assert fleet.bundles() == {"a": 2, "b": 1}
    fleet.start(3)
    assert fleet.reach("done")["done"] == 2


def test_rolling_back_what_a_later_rollout_replaced_ends_at_once(fleet):
    fleet.add("a")
    for size in (1, 2):
        fleet.start(size)
        fleet.reach("done")
    fleet.linger()
    fleet.rollouts.roll_back(1)
    fleet.reach("rolled back", 1)
    assert fleet.bundles() == {"a": 2}


def test_removing_a_dead_camera_lets_it_finish(fleet):
    fleet.add("a", "b")
    fleet.switch_off("b")
    fleet.start(1)
    fleet.until(lambda: fleet.states() == {"a": "done", "b": "sent"})
    fleet.hub.remove_camera("b")
    assert fleet.rollouts.get()["state"] == "done"


def test_what_is_not_given_is_carried_over(fleet):
    fleet.add("a")
    fleet.start(7)
    assert not fleet.rollouts.is_current()
    fleet.rollouts.start()
    assert fleet.rollouts.is_current()
    assert fleet.rollouts.start()["bundle"] == 2
    fleet.rollouts.start(fresh=True)
    fresh, carried, _ = fleet.hub.bundles.list()
    assert carried["settings"] == {"shapes": {"min_size": 7}}
    assert "triangle" in carried["concepts"] and carried["examples"] > 10
    assert fresh["settings"] == {}


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (Contents(theory="big(X) :- "), "the theory"),
        (Contents(theory="odd(X) :- is_polygon(X), up(0).\nup(N) :- M is N + 1, up(M)."), "runaway"),
        (Contents(rules="1 Moon(b) => Label(b, p)"), "there is no Moon"),
        (Contents(settings={"broker": {"url": "mqtt://elsewhere"}}), "cannot set 'broker'"),
        (Contents(settings={"shapes": {"min_size": -1}}), "shapes.min_size"),
        (Contents(files={"../up": b"x"}), "name"),
    ],
)
def test_a_bad_bundle_is_refused_before_any_camera_sees_it(fleet, contents, cause):
    fleet.add("a")
    with pytest.raises(FovealError, match=cause):
        fleet.rollouts.start(bundle=contents)
    assert fleet.rollouts.list() == fleet.hub.bundles.list() == []


@pytest.mark.parametrize("pace", [{"trial": float("nan")}, {"trial": 1e9}, {"share": float("inf")}])
def test_a_pace_out_of_range_is_refused(fleet, pace):
    fleet.add("a")
    with pytest.raises(FovealError, match="The trial must be"):
        fleet.start(1, **pace)


def test_malformed_reports_and_asks_change_nothing(fleet):
    fleet.add("a")
    sender = Listener(fleet.broker.port, "nothing")
    bad = [b"{", b"[]", b'{"challenge": 1}', b"x" * 20_000, b'{"sha256": "../x", "offset": -1}']
    for leaf in ("a/update/report", "a/update/ask", "hub/update/report"):
        for payload in bad:
            sender.client.publish(f"foveal/{leaf}", payload, 1)
    fleet.until(lambda: fleet.hub.bus.refused == 15)
    sender.close()
    fleet.start(1)
    assert fleet.reach("done")["done"] == 1
