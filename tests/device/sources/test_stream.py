import functools
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import psutil
import pytest

from foveal.device.sources import reader, stream
from foveal.device.sources.settings import SourceSettings, public_name
from foveal.engine.errors import FovealError
from tests.device.sources.helpers import (
    assert_closes_promptly,
    next_frame,
    number_of,
    numbered,
    source_at,
    until,
)
from tests.device.sources.servers import PASSWORD, Camera, Mjpeg, Rtsp, h264_frames


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(params=[Mjpeg, Rtsp])
def camera(request, program, capfd, caplog):
    if request.param is Rtsp:
        program("ffmpeg")
        h264_frames()
    caplog.set_level(logging.DEBUG, "foveal")
    with Camera(request.param) as camera:
        yield camera
    assert capfd.readouterr() == ("", "")
    assert not any("s3cr" in record.getMessage() for record in caplog.get_records("call"))


def test_red_reads_as_red_and_a_slow_loop_gets_the_newest_frame(camera):
    with source_at(camera.url) as source:
        frames = source.frames()
        first = next_frame(frames)
        assert abs(first.picture[80, 80].astype(int) - (0, 0, 255)).max() < 10
        time.sleep(2)
        sent = camera.sent
        frame = next_frame(frames)
        assert number_of(frame.picture) > sent - 50
        assert frame.index > first.index + 20 and frame.time > first.time + 0.4
        assert source.live and source.problem is None


def test_a_stall_is_reported_while_the_loop_goes_on(camera, monkeypatch, caplog):
    monkeypatch.setattr(reader, "STALL_SECONDS", 1)
    with source_at(camera.url, wait=True) as source:
        frames = source.frames()
        before = next_frame(frames)
        camera.mode = "stalled"
        until(frames, lambda frame: frame is None)
        until(frames, lambda _: source.problem)
        assert "stopped coming" in caplog.text
        camera.mode = "on"
        after = until(frames, lambda frame: frame and not source.problem)
        assert after.index > before.index and after.time > before.time + 1
    assert camera.plays > 1 and "works again" in caplog.text


def test_a_frozen_picture_is_reported_and_reopened(camera, monkeypatch):
    monkeypatch.setattr(reader, "FROZEN_SECONDS", 0.3)
    with source_at(camera.url) as source:
        frames = source.frames()
        next_frame(frames)
        camera.mode = "frozen"
        until(frames, lambda _: source.problem == "the picture is frozen" and camera.plays > 1)
        camera.mode = "on"
        until(frames, lambda frame: frame and not source.problem)


def test_a_camera_that_is_switched_off_and_on_leaks_nothing(camera):
    with source_at(camera.url) as source:
        frames = source.frames()
        next_frame(frames)
        camera.__exit__()
        held = []
        for _ in range(3):
            until(frames, lambda _: "Connection refused" in str(source.problem))
            held.append((psutil.Process().num_fds(), psutil.Process().num_threads()))
            with Camera(camera.RequestHandlerClass, camera.port):
                until(frames, lambda frame: frame and not source.problem)
    assert held[-1][0] <= held[0][0] + 1 and held[-1][1] <= held[0][1] + 1


@pytest.mark.parametrize("mode", ["on", "stalled"])
def test_it_closes_within_a_second(camera, mode):
    with source_at(camera.url) as source:
        next_frame(source.frames())
        camera.mode = mode
        time.sleep(0.1)
        assert_closes_promptly(source)


def test_a_wrong_password_gives_one_line_that_does_not_quote_it(camera):
    url = camera.url.replace(PASSWORD, "s3cr3t")
    with (
        pytest.raises(FovealError, match="check the path, user name and password") as error,
        source_at(url) as source,
    ):
        next_frame(source.frames())
    assert "s3cr" not in str(error.value) and f"127.0.0.1:{camera.port}" in str(error.value)


def test_a_missing_stream_is_refused_but_a_service_waits_for_it():
    with Camera(Mjpeg) as camera:
        pass
    with pytest.raises(FovealError, match="Connection refused"), source_at(camera.url) as source:
        next_frame(source.frames())
    with source_at(camera.url, wait=True) as source:
        frames = source.frames()
        until(frames, lambda _: source.problem)
        with Camera(Mjpeg, camera.port):
            next_frame(frames)


def test_a_slow_stream_starts_promptly(camera):
    camera.fps = 5
    with source_at(camera.url) as source:
        next_frame(source.frames())
        assert camera.sent < (50 if cv2.__version__.startswith("4.11") else 22)  # 4.11 ignores FFmpeg options


def test_a_backlog_that_does_not_clear_is_given_up(program, monkeypatch):
    program("ffmpeg")
    monkeypatch.setattr(stream, "LAG_SECONDS", 0.4)
    with Camera(Rtsp) as camera, source_at(camera.url) as source:
        frames = source.frames()
        next_frame(frames)
        camera.clock_rate = 0.3  # frames arrive ever later than their stamps, as when decoding is too slow
        until(frames, lambda _: "fallen behind" in str(source.problem))
        until(frames, lambda frame: frame and camera.plays > 1)


def test_a_recording_over_http_plays_at_its_own_pace(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.mkv"), cv2.VideoWriter.fourcc(*"mp4v"), 20, (160, 96))
    for number in range(100):
        writer.write(numbered(number))
    writer.release()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with source_at(f"http://127.0.0.1:{server.server_port}/a.mkv") as source:
            frame = until(source.frames(), lambda frame: frame and number_of(frame.picture) >= 10)
        server.shutdown()
    assert frame.time >= 0.95 * number_of(frame.picture) / 20


def test_ffmpeg_stays_silent_even_when_asked_to_debug(camera):
    code = f"""from tests.device.sources.helpers import *
with source_at({camera.url!r}) as source: next_frame(source.frames())"""
    loud = {"OPENCV_FFMPEG_LOGLEVEL": "56", "OPENCV_FFMPEG_DEBUG": "1", "OPENCV_VIDEOIO_DEBUG": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | loud, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_read_that_returns_during_the_exit_does_not_abort_the_process():
    code = """import sys, time
from tests.device.sources.helpers import *
with source_at(sys.argv[1]) as source:
    next_frame(source.frames())
    print(flush=True)
    until(source.frames(), lambda frame: frame is None)
class SlowExit:
    def __del__(self, write=__import__("os").write, sleep=time.sleep):
        write(1, b"exiting\\n"), sleep(0.5)
slow = SlowExit()"""
    with (
        Camera(Mjpeg) as camera,
        subprocess.Popen([sys.executable, "-c", code, camera.url], stdout=subprocess.PIPE) as process,
    ):
        for mode in ("stalled", "on"):
            assert process.stdout.readline()
            camera.mode = mode
        assert process.wait() == 0


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("ftp://me:s3cret@127.0.0.1/a", "starts with one of"),
        ("rtsp://me:s3/cret@127.0.0.1/a", "%2F"),
        ("rtsp://me:s3cret", "valid host and port"),
        ("rtsp://me:s3cret@[::1/a", "valid host and port"),
        ("rtsp:/me:s3cret@127.0.0.1/a", "no such file"),
        ("127.0.0.1/video?password=s3cret", "no such file"),
    ],
)
def test_a_mistyped_address_is_refused_even_by_a_service(address, cause):
    with pytest.raises(FovealError, match=cause) as error, source_at(address, wait=True) as source:
        next_frame(source.frames())
    assert "s3" not in str(error.value) and "cret" not in str(error.value)


def test_an_unknown_host_is_named(monkeypatch):
    def unknown(*_):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert stream._why_not("door", 554) == "the host name is not known"


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("rtsp://admin:p@ss#s3cret@door:554/live", "rtsp://door:554"),
        ("rtsp://door/user=admin&password=s3cret&channel=1", "rtsp://door"),
        ("rtsps://[::1]:7441/s3cret", "rtsps://[::1]:7441"),
        ("http://door/video?pwd=a@s3cret", "http://…"),
        ("clips/me@home.mp4", "clips/me@home.mp4"),
    ],
)
def test_public_names_hold_no_secret(address, name):
    assert public_name(address) == name
    assert "s3cret" not in repr(SourceSettings(address=address))
