"""The camera as systemd and its operator see it."""

import os
import socket

import pytest

from tests.support.commands import foveal, json_lines
from tests.support.crashes import crash_repeatedly
from tests.support.mosquitto import free_port


@pytest.fixture
def systemd(tmp_path):
    """The socket that a service notifies, and the environment that names it."""
    name = f"foveal-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listening:
        listening.bind("\0" + name)
        listening.settimeout(60)
        yield listening, {**os.environ, "NOTIFY_SOCKET": "@" + name, "WATCHDOG_USEC": "400000"}


def doctor(*arguments):
    done = foveal("doctor", "--json", *arguments, check=False)
    return done.returncode, {finding["check"]: finding for finding in json_lines(done.stdout)}


def test_an_unplugged_camera_feeds_the_watchdog_and_a_hung_loop_does_not(start, systemd, tmp_path):
    listening, environment = systemd
    running = start(
        "foveal", "run", "/dev/video99", "--wait", "--no-faces", "--state", tmp_path, env=environment
    )
    heard = [listening.recv(4096) for _ in range(8)]
    assert all(message.startswith(b"READY=1\nWATCHDOG=1\n") for message in heard)
    assert b"/dev/video99" in heard[-1]
    assert running.stop() == 0

    # Output that nobody reads blocks the loop, while every other thread lives on.
    (tmp_path / "output-1").mkdir()
    os.mkfifo(pipe := tmp_path / "output-1" / "stdout")
    unread = os.open(pipe, os.O_RDWR)
    (tmp_path / "frames").mkdir()
    (tmp_path / "frames/0.pgm").write_bytes(b"P5 8 8 255 " + bytes(64))
    line = ("run", tmp_path / "frames", "--loop", "--json", "--no-faces", "--state", tmp_path / "state")
    hung = start("foveal", *line, env=environment)
    while b"Running" not in listening.recv(4096):
        pass
    listening.settimeout(2)
    with pytest.raises(TimeoutError):
        for _ in range(300):
            listening.recv(4096)
    assert hung.process.poll() is None
    os.close(unread)


def test_no_acknowledged_label_is_lost_to_a_kill(broker, tmp_path):
    acknowledged, lost = crash_repeatedly(tmp_path, broker, kills=10)
    assert (acknowledged > 0, lost) == (True, 0)


def test_doctor_passes_a_sound_camera_with_its_hub(start, broker, tmp_path):
    start(
        "foveal-hub",
        "serve",
        "--broker",
        broker.url,
        "--port",
        0,
        "--state",
        tmp_path / "hub",
        "--front-end=classic",
    )
    line = ("demo", "--broker", broker.url, "--state", tmp_path / "state")
    running = start("foveal", "run", *line, "--no-faces")
    running.until(lambda: running.stdout)
    running.until(lambda: doctor("--state", tmp_path / "state")[1].get("hub", {}).get("result") == "ok")
    running.stop()
    status, findings = doctor(*line)
    assert status == 0
    assert {
        findings[check]["result"] for check in ("kernels", "disk", "store", "camera", "broker", "hub")
    } == {"ok"}


def test_doctor_says_how_to_mend_each_failure(tmp_path):
    (tmp_path / "foveal.db").write_bytes(b"not a database" * 500)
    status, findings = doctor(
        "/dev/video99", "--broker", f"mqtt://127.0.0.1:{free_port()}", "--state", tmp_path
    )
    assert status == 1
    for check, cause in {"store": "damaged", "camera": "/dev/video99", "broker": "refused"}.items():
        assert (findings[check]["result"], bool(findings[check]["mend"])) == ("failed", True)
        assert cause in findings[check]["detail"]


def test_bench_times_each_job_beside_its_peer():
    rows = json_lines(foveal("bench", "--seconds", 1, "--front-end", "classic", "--json").stdout)
    assert [row["peer"] for row in rows] == ["Canny", "Canny", "every frame"]
    assert all(row["ms"] > 0 and row["peer_ms"] > 0 for row in rows)
