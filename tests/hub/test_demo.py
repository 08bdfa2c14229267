"""`foveal-hub demo` without a browser."""

import re
import socket
import subprocess
from urllib.parse import urlsplit

import cv2
import psutil

from foveal.device.sources.demo import Scene
from foveal.hub.demo.broker import embedded_broker
from tests.support.commands import command, json_lines
from tests.support.mosquitto import eventually


def test_a_recording_is_watched_and_a_killed_demo_takes_its_cameras_with_it(start, tmp_path):
    (frames := tmp_path / "frames").mkdir()
    for number in range(10):
        cv2.imwrite(str(frames / f"{number}.jpg"), Scene(size=(640, 360)).draw(2 + number / 10))
    state = ("--state", tmp_path / "state")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        (config := tmp_path / "hub.toml").write_text(f"port = {taken.getsockname()[1]}")
        demo = start("foveal-hub", "demo", frames, "--config", config, *state)
        demo.until(lambda: re.search(r"http://127\.0\.0\.1:\d+/sign-in", demo.stdout))
    demo.until(lambda: json_lines(command("foveal-hub", "inbox", "--json", *state).stdout))

    process = psutil.Process(demo.process.pid)
    listening = [it.laddr.ip for it in process.net_connections() if it.status == "LISTEN"]
    assert listening == ["127.0.0.1"] * 2
    cameras = process.children()
    assert len(cameras) == 2
    demo.kill()
    eventually(lambda: not any(it.is_running() and it.status() != "zombie" for it in cameras))


def test_what_cannot_start_is_one_line(tmp_path):
    missing = command("foveal-hub", "demo", tmp_path / "absent.mp4", "--port", 0, check=False)
    assert missing.returncode == 1 and "absent.mp4: no such file" in missing.stderr
    assert "http" not in missing.stdout
    with socket.create_server(("127.0.0.1", 0)) as taken:
        clash = command("foveal-hub", "demo", "--port", taken.getsockname()[1], check=False)
    assert clash.returncode == 1 and "already in use" in clash.stderr


def test_the_embedded_broker_needs_its_password(program):
    with embedded_broker() as url:
        broker = urlsplit(url)
        publish = [program("mosquitto_pub"), "-h", broker.hostname, "-p", str(broker.port), "-t", "a", "-n"]
        logins = [[], ["-u", "demo", "-P", "wrong"], ["-u", "demo", "-P", broker.password]]
        admitted = [subprocess.run(publish + it, capture_output=True).returncode == 0 for it in logins]
    assert admitted == [False, False, True]


def test_the_embedded_broker_gives_a_client_only_what_it_asked_for(program):
    with embedded_broker() as url:
        broker = urlsplit(url)
        login = [
            "-h",
            broker.hostname,
            "-p",
            str(broker.port),
            "-u",
            "demo",
            "-P",
            broker.password,
            "-q",
            "1",
        ]
        for topic in ("theirs", "mine"):
            subprocess.run([program("mosquitto_pub"), *login, "-t", topic, "-m", topic, "-r"], check=True)
        for topic in ("theirs", "mine"):  # the first one's session lasts
            asking = [program("mosquitto_sub"), *login, "-t", topic, "-c", "-i", topic, "-C", "1", "-W", "30"]
            assert subprocess.run(asking, capture_output=True, text=True).stdout == f"{topic}\n"
