"""Past each stated limit, the commands refuse by name, under caps on memory and CPU time."""

import json
import subprocess
from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image

from foveal.device.sources.demo import portrait
from foveal.device.store.labels import MAX_BURST
from tests.support.commands import capped, caps, foveal, json_lines
from tests.support.mosquitto import Listener, Mosquitto

LABEL, REPLY, STATUS = (f"foveal/door/{leaf}" for leaf in ("label", "reply", "status"))


@pytest.fixture(scope="module")
def vast():
    """Real pixels that compress to little, and would take 600 MB as BGR."""
    return Image.fromarray(np.zeros((14_000, 14_000), bool))


@pytest.mark.parametrize(("name", "options"), [("a.png", {}), ("a.tif", {"compression": "group4"})])
def test_too_many_pixels(vast, tmp_path, name, options):
    vast.save(photo := tmp_path / name, **options)
    state = ("--state", tmp_path / "state", "--front-end=classic")
    for line in (("look", photo), ("run", photo), ("enrol", "Ada", photo)):
        assert "limit of 120 megapixels" in capped("foveal", *line, *state)


def test_too_many_pixels_in_a_video(program, tmp_path):
    picture = "-f lavfi -i color=size=12000x12000 -frames:v 1 -c:v mjpeg -pix_fmt yuvj420p"
    subprocess.run([program("ffmpeg"), "-v", "error", *picture.split(), tmp_path / "a.avi"], check=True)
    assert "limit of 120 megapixels" in capped("foveal", "run", tmp_path / "a.avi", "--no-faces")


@pytest.mark.parametrize(
    ("line", "limit"),
    [("look --no-faces", "256 MB"), ("run demo --config", "4 MB"), ("run demo --theory", "4 MB")],
)
def test_too_large_a_file(tmp_path, line, limit):
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(2**32)
    assert f"limit of {limit}" in capped("foveal", *line.split(), tmp_path / "huge.png")


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("Label(b, " + "(" * 100_000, "mine.mln:1: expected a name"),
        (" ^ ".join(["Crowd(b)"] * 10_000) + " => Label(b, o)", "at most"),
        ("Crowd(b) => Label(b, o)\n" * 100_000, "at most 200,000 characters"),
    ],
    ids=["deep", "long", "many"],
)
def test_too_much_in_a_rule(tmp_path, rules, cause):
    (tmp_path / "mine.mln").write_text(rules)
    (tmp_path / "camera.toml").write_text('rules = "mine.mln"')
    assert cause in capped("foveal", "run", "demo", "--config", tmp_path / "camera.toml")


@pytest.fixture
def camera(program, start, tmp_path):
    """A capped camera, on a broker that drops and delays nothing, and a client that hears it."""
    settings = "allow_anonymous true\nmax_queued_messages 0\nmax_inflight_messages 0"
    broker = Mosquitto(program("mosquitto"), tmp_path, settings).start()
    listener = Listener(broker.port, [(REPLY, 1), (STATUS, 1), ("foveal/door/events", 1)])
    where = ("--camera=door", "--broker", broker.url, "--state", tmp_path / "state")
    options = ("--no-shapes", "--front-end=classic", "--loop", "--realtime", "--fps=100", "--quiet")
    cv2.imwrite(str(visitor := tmp_path / "visitor.bmp"), portrait(0))
    running = start("foveal", "run", visitor, *where, *options, preexec_fn=caps(seconds=120))
    running.until(lambda: listener.payloads(STATUS))
    yield running, listener
    listener.close()
    broker.stop()


def test_too_large_a_message(camera, program):
    running, listener = camera
    for payload in (b" " * 250_000_000, b"[" * 16_000):
        line = f"-h 127.0.0.1 -p {listener.client.port} -t {LABEL} -q 1 -s"
        subprocess.run([program("mosquitto_pub"), *line.split()], input=payload, check=True)
    running.until(lambda: len(listener.payloads(REPLY)) == 2)
    assert "limit of 16384 bytes" in listener.json(REPLY)[0]["error"]
    assert [reply["ok"] for reply in listener.json(REPLY)] == [False, False]
    assert running.stop() == 0


def test_too_many_labels(camera, tmp_path):
    running, listener = camera
    face = running.until(lambda: listener.json("foveal/door/events"))[0]["id"]
    sent = 0
    while not any(b'"ok":false' in reply for reply in listener.payloads(REPLY)):
        for _ in range(1000):
            listener.client.publish(LABEL, json.dumps({"id": face, "name": "Ada"}), 1)
        sent += 1000
        running.until(lambda sent=sent: len(listener.payloads(REPLY)) == sent)
        assert sent < 2 * MAX_BURST
    errors = Counter(reply.get("error") for reply in listener.json(REPLY))
    assert errors.pop(None) >= MAX_BURST
    assert ["faster than the limit" in error for error in errors] == [True]
    foveal("forget", "Ada", "--state", tmp_path / "state")
    assert json_lines(foveal("people", "--json", "--state", tmp_path / "state").stdout) == []
