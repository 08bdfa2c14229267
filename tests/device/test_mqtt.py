"""A running camera against a real Mosquitto."""

import json
import subprocess
import time

import cv2
import numpy as np
import pytest

from tests.support.commands import foveal, json_lines
from tests.support.mosquitto import Mosquitto, eventually

EVENTS, REPLY, STATUS = (f"foveal/door/{leaf}" for leaf in ("events", "reply", "status"))


@pytest.fixture
def blinking(tmp_path):
    """Frames in which a triangle comes and goes, so that events keep coming."""
    folder = tmp_path / "frames"
    folder.mkdir()
    for number in range(100):
        frame = np.full((120, 160, 3), 255, np.uint8)
        if number < 12:
            cv2.fillPoly(frame, [np.array([[30, 100], [130, 95], [70, 20]])], (0, 0, 220), cv2.LINE_AA)
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    return folder


@pytest.fixture
def camera(start, tmp_path):
    def launch(source, url, *options, state="state"):
        where = ("--camera", "door", "--broker", url, "--state", tmp_path / state)
        return start("foveal", "run", source, "--json", *where, *options)

    return launch


@pytest.fixture
def say(program, broker):
    def publish(payload, *options):
        payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        line = [
            program("mosquitto_pub"),
            "-h",
            "127.0.0.1",
            "-p",
            str(broker.port),
            "-t",
            "foveal/door/label",
        ]
        subprocess.run([*line, "-q", "1", "-s", *options], input=payload, check=True)

    return publish


def face_events(listener, phase):
    return [event for event in listener.json(EVENTS) if (event["type"], event["phase"]) == ("face", phase)]


@pytest.fixture(params=["classic", "neural"])
def visitor(request, tmp_path):
    """A source that shows one person, and the option for a front end."""
    if request.param == "classic":
        return "demo", "--front-end=classic"
    folder = tmp_path / "visitor"
    folder.mkdir()
    for number in range(10):
        (folder / f"{number}.jpg").symlink_to(
            request.getfixturevalue("shared") / "data/faces/poses/enrol/p1.jpg"
        )
    return folder, "--front-end=neural", "--loop", "--realtime", "--fps=10"


def test_a_face_named_over_mqtt_is_still_known_after_a_crash(broker, listener, camera, say, visitor):
    source, *options = visitor
    running = camera(source, broker.url, "--no-shapes", *options)
    stranger = running.until(lambda: face_events(listener, "new"))[0]
    assert stranger["name"] is None

    say({"id": stranger["id"], "name": "Ada", "request": "first"})
    reply = running.until(lambda: listener.json(REPLY))[0]
    assert (reply["request"], reply["ok"]) == ("first", True)
    named = running.until(lambda: [e for e in face_events(listener, "update") if e["id"] == stranger["id"]])
    assert named[-1]["name"] == "Ada"

    running.kill()
    eventually(lambda: listener.payloads(STATUS) == [b"online", b"offline"])
    again = camera(source, broker.url, "--no-shapes", *options)
    known = again.until(lambda: [f for r in again.records() for f in r["faces"] if f["name"] == "Ada"])
    assert known[0]["id"] != stranger["id"]
    ended = again.until(lambda: [e for e in face_events(listener, "end") if e["id"] == stranger["id"]])
    assert ended[-1]["name"] == "Ada"


def test_commands_act_through_the_running_camera(broker, listener, camera, tmp_path):
    running = camera("demo", broker.url, "--no-shapes", "--front-end=classic")
    sighting = running.until(lambda: face_events(listener, "new"))[0]["id"]
    state = ("--state", tmp_path / "state")
    assert sighting in foveal("sightings", *state).stdout

    foveal("label", sighting, "--name", "Adalberta", *state)
    running.until(lambda: any(event["name"] == "Adalberta" for event in face_events(listener, "update")))
    assert foveal("why", sighting, *state).stdout.startswith("Adalberta")
    assert [person["name"] for person in json_lines(foveal("people", "--json", *state).stdout)] == [
        "Adalberta"
    ]

    foveal("forget", "Adalberta", *state)
    files = [path for path in (tmp_path / "state").iterdir() if path.is_file()]
    assert not any(b"Adalberta" in path.read_bytes() for path in files)
    assert not any(path.stat().st_mode & 0o077 for path in [tmp_path / "state", *files])
    frames = len(running.records())
    running.until(lambda: len(running.records()) > frames + 5)


def test_events_wait_for_the_broker_and_arrive_in_order(broker, listener, camera, blinking):
    listener.close()  # its session stays, and collects events however late it returns
    broker.stop()
    running = camera(blinking, broker.url, "--no-faces", "--loop", "--fps=2")

    def go_on(frames):
        wanted = len(running.records()) + frames
        running.until(lambda: len(running.records()) > wanted)

    for _outage in range(2):
        go_on(200)
        broker.start()
        listener.client.reconnect()
        listener.client.loop_start()
        frames = len(running.records())
        running.until(lambda frames=frames: any(event["frame"] > frames for event in listener.json(EVENTS)))
        listener.close()
        broker.stop()

    events = list({event["seq"]: event for event in listener.json(EVENTS)}.values())
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert (events[0]["phase"], events[0]["colour"], events[0]["late"]) == ("new", "red", True)
    assert "triangle" in events[0]["concepts"]
    assert listener.payloads(STATUS).count(b"online") >= 2


def test_a_recording_delivers_all_its_events_before_it_ends(broker, listener, camera, blinking):
    assert camera(blinking, broker.url, "--no-faces").process.wait(60) == 0
    eventually(lambda: listener.payloads(STATUS) == [b"online", b"offline"])
    assert [(event["phase"], event["late"]) for event in listener.json(EVENTS)] == [
        ("new", False),
        ("end", False),
    ]


def test_malformed_labels_are_answered_and_the_camera_goes_on(broker, listener, camera, say, blinking):
    running = camera(blinking, broker.url, "--no-faces", "--loop", "--realtime")
    running.until(lambda: listener.payloads(STATUS))
    causes = {
        b"Ada": "not JSON",
        b"\xff\xfe{": "not JSON",
        b"[" * 10_000: "not valid",
        b" " * 1_000_000: "limit",
        b'{"id": 7, "name": "Ada", "request": "r"}': "'id': expected text",
        b'{"id": "x", "nam": "Ada"}': "nam",
        b'{"op": "destroy"}': "not_face",
        b'\xef\xbb\xbf {"id": "x", "name": "Ada"}\r\n': "no sighting 'x'",
    }
    for payload in causes:
        say(payload)
    running.until(lambda: len(listener.json(REPLY)) == len(causes))
    for reply, cause in zip(listener.json(REPLY), causes.values(), strict=True):
        assert reply["ok"] is False
        assert cause in reply["error"]
    assert listener.json(REPLY)[4]["request"] == "r"
    assert running.stop() == 0


def test_two_cameras_with_one_id_are_told_so(broker, camera, blinking):
    twins = [
        camera(blinking, broker.url, "--no-faces", "--loop", "--realtime", state=state) for state in "ab"
    ]
    twins[0].until(lambda: any('using the id "door"' in twin.stderr for twin in twins))


def test_a_quiet_scene_writes_nothing(broker, listener, camera, blinking, tmp_path):
    for number in range(12, 100):
        (blinking / f"{number}.png").unlink()
    running = camera(blinking, broker.url, "--front-end=classic", "--loop", "--realtime", "--fps=50")
    running.until(lambda: listener.json(EVENTS))
    time.sleep(1)  # for the acknowledgement to be stored

    def written():
        return {path.name: path.stat().st_mtime_ns for path in (tmp_path / "state").glob("foveal.db*")}

    before, frames = written(), len(running.records())
    running.until(lambda: len(running.records()) > frames + 150)
    assert written() == before


def test_tls_with_a_password(program, start, blinking, tmp_path):
    certificate, key, passwords = (tmp_path / name for name in ("broker.pem", "broker.key", "passwords"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-out", certificate, "-keyout", key], check=True)
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", passwords, "door", "hunter2"], check=True)
    broker = Mosquitto(
        program("mosquitto"), tmp_path, f"password_file {passwords}\ncertfile {certificate}\nkeyfile {key}"
    )
    (tmp_path / "trusting.toml").write_text('[broker]\nca = "broker.pem"')

    def run(password, *options):
        url = f"mqtts://door:{password}@127.0.0.1:{broker.port}"
        where = ("--camera", "door", "--broker", url, "--state", tmp_path / password)
        return start("foveal", "run", blinking, "--no-faces", "--loop", "--realtime", *where, *options)

    broker.start()
    try:
        doubting, wrong = run("hunter1"), run("hunter3", "--config", tmp_path / "trusting.toml")
        doubting.until(lambda: "certificate verify failed" in doubting.stderr)
        wrong.until(lambda: "Not authorized" in wrong.stderr)
        assert "hunter" not in doubting.stderr + wrong.stderr

        run("hunter2", "--config", tmp_path / "trusting.toml")
        line = f"-h 127.0.0.1 -p {broker.port} -u door -P hunter2 -t {STATUS} -C 1 -W 60 --cafile".split()
        assert subprocess.check_output([program("mosquitto_sub"), *line, certificate]) == b"online\n"
    finally:
        broker.stop()
