"""The Pi camera, against picamera2's real signatures and its real `MappedArray`, over a simulated sensor."""

import importlib.util
import sys
import threading
import time
from enum import Enum
from types import SimpleNamespace
from unittest.mock import MagicMock, create_autospec

import cv2
import numpy as np
import pytest

from foveal.device.sources import reader
from foveal.engine.errors import FovealError
from foveal.engine.picture import crop_bgr
from tests.device.sources.helpers import (
    assert_closes_promptly,
    next_frame,
    number_of,
    numbered,
    source_at,
    until,
)
from tests.support.mosquitto import eventually

ONLY_ON_A_PI = "libcamera kms videodev2 simplejpeg piexif prctl av pidng pidng.camdefs pidng.core"
WIDTH, HEIGHT, STRIDE = 160, 96, 192


class ColorSpace:
    YcbcrEncoding = Enum("YcbcrEncoding", "Rec601 Rec709")
    Range = Enum("Range", "Full Limited")

    def __init__(self, encoding="Rec601", levels="Limited"):
        self.ycbcrEncoding, self.range = self.YcbcrEncoding[encoding], self.Range[levels]


def padded_yuv(number):
    flat = cv2.cvtColor(numbered(number), cv2.COLOR_BGR2YUV_I420)
    luma, chroma = flat[:HEIGHT], flat[HEIGHT:].reshape(HEIGHT, WIDTH // 2)
    pad = STRIDE - WIDTH
    return bytearray(
        np.pad(luma, ((0, 0), (0, pad))).tobytes() + np.pad(chroma, ((0, 0), (0, pad // 2))).tobytes()
    )


class Sensor:
    """Stands in for the hardware. A released buffer is wiped, so that any use of one shows."""

    def __init__(self, library):
        self.library, self.real = library, library.Picamera2
        self.connected, self.stalled, self.hangs_in, self.over = True, False, "", threading.Event()
        self.cameras, self.held, self.faults, self.count = [], {}, [], 0
        stream = {"format": "YUV420", "size": (WIDTH, HEIGHT), "stride": STRIDE}
        self.config = {"main": stream, "colour_space": ColorSpace()}
        self.factory = create_autospec(self.real, side_effect=self.open)
        self.factory.global_camera_info.side_effect = lambda: [{"Num": 0}] * self.connected
        self.spare = [create_autospec(self.real, instance=True) for _ in range(2)]  # slow to make

    def open(self, _number):
        camera = self.spare.pop() if self.spare else self.cameras[-1]
        camera.camera_configuration.return_value = self.config
        camera.capture_request.side_effect = self.capture
        camera.close.side_effect = self.close
        self.cameras.append(camera)
        return camera

    def hang(self, call):
        if self.hangs_in == call:
            self.hangs_in = ""
            self.over.wait()

    def close(self):
        self.faults += ["closed while a buffer was held"] * len(self.held)
        self.hang("close")

    def capture(self, wait):
        self.hang("capture")
        time.sleep(wait if self.stalled else 0.01)
        if self.stalled:
            raise TimeoutError
        if len(self.held) >= 4:
            self.faults.append("starved of buffers")
        self.count += 1
        number, buffer = self.count, padded_yuv(self.count)
        self.held[number] = buffer
        access = MagicMock()
        access.__enter__.return_value = buffer
        owner = SimpleNamespace(allocator=SimpleNamespace(sync=lambda *_: access))
        owner.helpers = self.library.request.Helpers(owner)
        return SimpleNamespace(
            picam2=owner,
            config=self.config,
            stream_map={"main": 0},
            request=SimpleNamespace(buffers=[buffer]),
            release=lambda: self.release(number),
        )

    def release(self, number):
        if number not in self.held:
            self.faults.append("released twice")
        np.frombuffer(self.held.pop(number), np.uint8)[:] = 0


@pytest.fixture(scope="module")
def library():
    if not importlib.util.find_spec("picamera2"):
        pytest.skip("needs picamera2, installed with --no-deps")
    with pytest.MonkeyPatch.context() as patch:
        for name in ONLY_ON_A_PI.split():
            patch.setitem(sys.modules, name, MagicMock())
        yield importlib.import_module("picamera2")
    for name in [name for name in sys.modules if name.startswith("picamera2")]:
        del sys.modules[name]


@pytest.fixture
def sensor(library, monkeypatch):
    sensor = Sensor(library)
    monkeypatch.setattr(library, "Picamera2", sensor.factory)
    yield sensor
    assert not sensor.faults
    sensor.over.set()
    eventually(lambda: not sensor.held)


def test_planes_are_views_of_the_buffer_with_the_padding_cropped(sensor):
    with source_at("picamera", size=(WIDTH + 1, HEIGHT)) as source:
        frame = next_frame(source.frames())
        time.sleep(0.2)  # newer frames come and go meanwhile
        picture, pixels = frame.picture, crop_bgr(frame.picture)
        number = number_of(pixels)
        assert abs(pixels.astype(int) - numbered(number)).max() <= 3
        buffer = np.frombuffer(sensor.held[number], np.uint8)
        assert all(np.shares_memory(plane, buffer) for plane in (picture.y, picture.u, picture.v))
    camera = sensor.cameras[0]
    assert camera.create_video_configuration.call_args.kwargs["main"] == {
        "format": "YUV420",
        "size": (161, 96),
    }
    eventually(lambda: camera.close.called)


def test_turned_planes_are_still_views_and_keep_their_colour_space(sensor):
    sensor.config["colour_space"] = ColorSpace("Rec709", "Full")
    with source_at("picamera", rotate=90, mirror=True) as source:
        picture = next_frame(source.frames()).picture
        assert picture.rec709 and picture.full_range
        pixels = crop_bgr(picture).transpose(1, 0, 2)  # a quarter turn and a mirror make a transposition
        assert np.shares_memory(picture.v, np.frombuffer(sensor.held[number_of(pixels)], np.uint8))
        assert pixels.shape == (HEIGHT, WIDTH, 3) and pixels[80, 80].argmax() == 2


def test_a_capture_that_times_out_is_cancelled_and_the_camera_reopened(sensor, monkeypatch):
    monkeypatch.setattr(reader, "STALL_SECONDS", 0.2)
    with source_at("picamera", fps=20) as source:
        frames = source.frames()
        next_frame(frames)
        sensor.stalled = True
        until(frames, lambda _: "check the cable" in str(source.problem))
        sensor.stalled = False
        until(frames, lambda frame: frame and not source.problem)
    assert [call[0] for call in sensor.cameras[0].method_calls[-2:]] == ["cancel_all_and_flush", "close"]


def test_a_capture_that_ignores_its_time_out_is_left_behind(sensor, monkeypatch):
    monkeypatch.setattr(reader, "HUNG_SECONDS", 0.6)
    with source_at("picamera", wait=True) as source:
        frames = source.frames()
        next_frame(frames)
        sensor.hangs_in = "capture"
        until(frames, lambda _: source.problem == "it has stopped answering")
        until(frames, lambda frame: frame and len(sensor.cameras) > 1)
        sensor.cameras[1].close.side_effect = None  # the buffer that is still held is the first camera's
        sensor.cameras[0].close.side_effect = None


def test_a_close_that_hangs_holds_up_neither_the_source_nor_the_exit(sensor, monkeypatch):
    unregister = MagicMock()
    monkeypatch.setattr("atexit.unregister", unregister)
    with source_at("picamera") as source:
        next_frame(source.frames())
        sensor.hangs_in = "close"
        assert_closes_promptly(source)
    unregister.assert_any_call(sensor.cameras[0].close)


def test_a_missing_camera_is_refused_but_a_service_waits_for_it(sensor):
    sensor.connected = False
    with pytest.raises(FovealError, match=r"^picamera: no such camera"), source_at("picamera") as source:
        next_frame(source.frames())
    with source_at("picamera", wait=True) as source:
        frames = source.frames()
        until(frames, lambda _: source.problem)
        sensor.connected = True
        next_frame(frames)


def test_a_camera_without_yuv_planes_is_refused_and_closed(sensor):
    sensor.config["main"]["format"] = "MJPEG"
    with pytest.raises(FovealError, match="USB camera"), source_at("picamera", wait=True) as source:
        next_frame(source.frames())
    assert sensor.cameras[0].close.called


@pytest.mark.parametrize(("error", "advice"), [("ImportError", "apt install"), ("ValueError", "numpy")])
def test_a_library_that_does_not_load_says_how_to_mend_it(monkeypatch, tmp_path, error, advice):
    (tmp_path / "picamera2.py").write_text(f"raise {error}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "picamera2", raising=False)
    with pytest.raises(FovealError, match=advice), source_at("picamera", wait=True) as source:
        next_frame(source.frames())
