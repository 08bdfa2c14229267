"""What every live source does, shown on a simulated USB camera."""

import itertools
import threading
import time

import cv2
import pytest

from foveal.device.sources import live, reader
from foveal.engine.errors import FovealError
from tests.device.sources.helpers import next_frame, number_of, numbered, source_at, until
from tests.support.mosquitto import eventually


class Usb:
    """Stands in for `cv2.VideoCapture`, at 100 frames a second."""

    def __init__(self):
        self.plugged, self.hung, self.damaged, self.over = True, False, False, threading.Event()
        self.opens, self.asked, self.grabbed, self.converted = [], {}, 0, 0

    def __call__(self, *_):
        self.opens.append(time.monotonic())
        return self

    def isOpened(self):  # noqa: N802
        return self.plugged

    def set(self, name, value):
        self.asked[name] = value

    def get(self, name):
        return self.asked.get(name, 0)

    def grab(self):
        self.over.wait(None if self.hung else 0.01)
        self.grabbed += 1
        return self.plugged

    def retrieve(self):
        self.converted += 1
        return not self.damaged, numbered(self.grabbed)

    def release(self):
        pass


@pytest.fixture
def usb(monkeypatch):
    usb = Usb()
    monkeypatch.setattr(cv2, "VideoCapture", usb)
    yield usb
    usb.over.set()


def test_a_missing_camera_gives_one_line(capfd):
    with (
        pytest.raises(FovealError, match=r"^/dev/no-camera: no such camera"),
        source_at("/dev/no-camera") as source,
    ):
        next_frame(source.frames())
    assert capfd.readouterr() == ("", "")


def test_a_large_size_is_asked_for_compressed(usb):
    with source_at("0", size=(1280, 720)) as source:
        next_frame(source.frames())
    assert usb.asked[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"MJPG")
    assert (usb.asked[cv2.CAP_PROP_FRAME_WIDTH], usb.asked[cv2.CAP_PROP_FRAME_HEIGHT]) == (1280, 720)


def test_an_unplugged_camera_is_retried_for_ever_with_capped_back_off_and_few_words(usb, caplog):
    with source_at("99") as source:
        frames = source.frames()
        next_frame(frames)
        usb.plugged = False
        until(frames, lambda _: len(usb.opens) > 12)  # uncapped, this would take over a minute
        usb.plugged = True
        until(frames, lambda frame: frame and not source.problem)
    assert min(later - earlier for earlier, later in itertools.pairwise(usb.opens[4:])) >= 0.1
    assert 1 <= caplog.text.count("Trying again") <= 2


def test_a_device_that_always_hangs_leaves_only_a_few_threads(usb, monkeypatch):
    monkeypatch.setattr(reader, "HUNG_SECONDS", 0.05)
    usb.hung = True
    with source_at("0", wait=True) as source:
        frames = source.frames()
        until(frames, lambda _: len(usb.opens) == live.MAX_READERS)
        assert list(itertools.islice(frames, 4)) == [None] * 4
        assert len(usb.opens) == live.MAX_READERS and source.problem
        usb.over.set()
        until(frames, lambda frame: frame and not source.problem)


def test_nothing_but_damaged_frames_is_a_problem(usb, monkeypatch):
    monkeypatch.setattr(reader, "STALL_SECONDS", 0.2)
    usb.damaged = True
    with pytest.raises(FovealError, match="damaged"), source_at("0") as source:
        next_frame(source.frames())


def test_fps_caps_the_rate_and_the_frames_between_are_not_converted(usb):
    with source_at("0", fps=10) as source:
        frames = source.frames()
        times = [next_frame(frames).time for _ in range(8)]
    assert times[-1] - times[0] >= 0.6
    assert usb.converted <= 2 + 10 * times[-1] + 1 < usb.grabbed


def test_a_slow_loop_never_lags_and_most_skipped_frames_are_not_converted(usb):
    with source_at("0") as source:
        frames = source.frames()
        for turn in range(5):
            before = usb.grabbed
            assert number_of(next_frame(frames).picture) >= before - 2
            if turn == 1:
                usb.converted, start = 0, usb.grabbed
            time.sleep(0.3)
    assert usb.converted < (usb.grabbed - start) / 2


def test_a_hot_board_rests_as_long_as_it_worked(usb, tmp_path, caplog):
    (tmp_path / "temperature").write_text("82000\n")
    with source_at("0") as source:
        frames = source.frames()
        next_frame(frames)
        time.sleep(0.5)
        start = time.monotonic()
        assert next(frames) is None  # the loop still gets its ticks
        next_frame(frames)
        assert time.monotonic() - start >= 0.5 and source.hot and "82 °C" in caplog.text
        (tmp_path / "temperature").write_text("60000\n")
        until(frames, lambda _: not source.hot)


def test_closing_ends_the_frames_and_the_thread(usb):
    before = set(threading.enumerate())
    with source_at("0") as source:
        frames = source.frames()
        next_frame(frames)
    assert list(frames) == []
    eventually(lambda: set(threading.enumerate()) <= before)
