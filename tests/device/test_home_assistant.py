"""What a camera tells Home Assistant, through a real Mosquitto."""

import re

import cv2
import msgspec
import pytest

from foveal.device.mqtt.discovery import MAX_CONCEPTS, components_of, config_topic, discovery
from foveal.device.protocol.messages import MAX_MESSAGE_BYTES
from foveal.device.sources.demo import portrait
from tests.support.commands import foveal
from tests.support.mosquitto import Listener, eventually

CONFIG = "homeassistant/device/foveal_porch/config"
STATE, IMAGE, FACE, SHAPE = (
    f"foveal/porch/home-assistant/{leaf}" for leaf in ("state", "image", "face", "shape")
)


@pytest.fixture
def frames(tmp_path):
    """A still scene with a red square."""
    (folder := tmp_path / "frames").mkdir()
    image = cv2.copyMakeBorder(portrait(0), 0, 0, 0, 160, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    cv2.rectangle(image, (350, 100), (440, 190), (0, 0, 220), -1)
    cv2.imwrite(str(folder / "1.png"), image)
    return folder


@pytest.fixture
def camera(start, broker, frames, tmp_path):
    def launch(*options):
        where = ("--camera", "porch", "--broker", broker.url, "--state", tmp_path / "state")
        return start("foveal", "run", frames, "--loop", "--realtime", "--fps", 10, "--json", *where, *options)

    return launch


def latest(listener, topic):
    return (listener.json(topic) or [{}])[-1]


def retained(broker):
    """What the broker holds for a client that connects now, once the camera is off."""
    late = Listener(broker.port, "#")
    late.client.publish("end", b"", 1)
    eventually(lambda: late.payloads("end"))
    late.close()
    return dict(late.messages)


def test_a_person_is_shown_once_named_and_is_gone_once_forgotten(camera, broker, listener, tmp_path):
    running = camera("--home-assistant", "--front-end", "classic")
    running.until(lambda: latest(listener, STATE).get("people") == "1 stranger")
    sighting = running.records()[-1]["faces"][0]["id"]
    foveal("label", sighting, "--name", "Zoë {{ 1 }}", "--state", tmp_path / "state")
    running.until(lambda: latest(listener, STATE)["names"] == ["Zoë {{ 1 }}"] and listener.json(FACE))
    assert [event["name"] for event in listener.json(FACE) if event["event_type"] == "recognised"] == [
        "Zoë {{ 1 }}"
    ]
    assert latest(listener, STATE)["counts"]["square"] == 1
    face = listener.payloads(IMAGE)[-1]
    assert len(face) > 2000

    foveal("forget", "Zoë {{ 1 }}", "--state", tmp_path / "state")
    running.until(lambda: latest(listener, STATE)["last_person"] == "nobody")
    running.until(lambda: listener.payloads(IMAGE)[-1] != face)
    assert latest(listener, STATE)["names"] == []
    assert {"event_type": "forgotten"} in listener.json(FACE)

    # With no topic of a person retained, it does not matter if the camera is off when they are forgotten.
    running.kill()
    eventually(lambda: listener.payloads("foveal/porch/status")[-1] == b"offline")
    held = retained(broker)
    assert CONFIG in held and not any("/home-assistant/" in topic for topic in held)
    assert not any(b"Zo" in payload for payload in held.values())


def test_it_answers_a_birth_and_a_broker_restart_and_sends_no_late_event(camera, broker, listener):
    broker.stop()
    running = camera("--home-assistant", "--no-faces")
    running.until(lambda: len(running.records()) > 10)
    broker.start()
    running.until(lambda: listener.payloads("foveal/porch/events") and latest(listener, STATE).get("counts"))
    assert latest(listener, "foveal/porch/events")["late"]
    assert listener.payloads(SHAPE) == []
    assert "people" not in latest(listener, CONFIG)["components"]

    listener.messages.clear()
    listener.client.publish("homeassistant/status", "online")
    running.until(lambda: listener.payloads(CONFIG) and listener.payloads(STATE))


def test_entities_follow_the_theory_and_the_device_goes_with_the_option(camera, listener, tmp_path):
    def announce(*options):
        listener.messages.clear()
        running = camera("--no-faces", *options)
        running.until(lambda: listener.payloads(CONFIG))
        running.stop()
        return listener.payloads(CONFIG)[-1]

    announce("--home-assistant")
    (theory := tmp_path / "box.pl").write_text("box(X) :- sides(X, 4).")
    components = msgspec.json.decode(announce("--home-assistant", "--theory", theory))["components"]
    assert components["count_square"] == {"platform": "sensor"}
    assert components["count_box"]["default_entity_id"] == "sensor.porch_box_count"
    assert announce() == b""


def test_it_needs_a_broker():
    assert "--broker" in foveal("run", "demo", "--home-assistant", check=False).stderr


def test_any_id_and_concept_make_a_message_that_home_assistant_takes():
    cameras = ("front.door", "front_door", "front-door", "A" * 64)
    topics = {config_topic("homeassistant", camera) for camera in cameras}
    assert len(topics) == 4 and all(re.fullmatch(r"homeassistant/device/[\w-]+/config", t) for t in topics)
    odd = ["it's {{ odd }}", "écrou", "三角", "四角", "people"]
    for camera in cameras:
        components = components_of(camera, True, [f"{'long' * 20}_{n}" for n in range(1000)] + odd)
        gone = {f"count_{'old' * 20}{n}": {"platform": "sensor"} for n in range(MAX_CONCEPTS)}
        assert len(msgspec.json.encode(discovery(camera, "1", gone | components))) < MAX_MESSAGE_BYTES
        assert len({component["unique_id"] for component in components.values()}) == len(components)
        for key, component in components.items():
            assert re.fullmatch(r"[\w-]+", key, re.ASCII)
            assert re.fullmatch(r"[a-z_]+\.[a-z0-9]+(_[a-z0-9]+)*", component["default_entity_id"])
            assert "odd }}" not in component.get("value_template", "")
