"""Frames that carry their own number, and waiting on a source."""

import time

import numpy as np

from foveal.device.sources import open_source
from foveal.device.sources.live import CLOSE_SECONDS
from foveal.device.sources.settings import SourceSettings

BITS = 10


def source_at(address, **settings):
    return open_source(SourceSettings(address=str(address), **settings))


def numbered(number):
    """A 160×96 BGR frame: its number in black and white bars, above a red band."""
    frame = np.full((96, 16 * BITS, 3), (0, 0, 255), np.uint8)
    frame[:64] = np.repeat([255 * (number >> bit & 1) for bit in range(BITS)], 16)[:, None]
    return frame


def number_of(picture):
    return sum(int(picture[32, 16 * bit + 8, 1] > 128) << bit for bit in range(BITS))


def until(frames, wanted, seconds=30):
    """The first frame, or tick, that is `wanted`."""
    deadline = time.monotonic() + seconds
    for frame in frames:
        if wanted(frame):
            return frame
        assert time.monotonic() < deadline, "it did not happen in time"
    raise AssertionError("the source ended")


def next_frame(frames):
    return until(frames, bool)


def assert_closes_promptly(source):
    start = time.monotonic()
    source.close()
    assert CLOSE_SECONDS < 1
    assert time.monotonic() - start < CLOSE_SECONDS + 2  # slack for a busy machine; a stalled read takes 5 s
