"""What videos, streams and USB cameras share of OpenCV's `VideoCapture`."""

import cv2
import numpy as np

from ...engine.picture import Pixels
from ..images.limits import check_size
from ..images.opencv_logging import silence_opencv


def open_capture(address: str | int, backend: int, *options: int) -> cv2.VideoCapture:
    """Opens a capture, to be read upright. The caller asks whether it `isOpened`."""
    silence_opencv()
    capture = cv2.VideoCapture(address, backend, list(options))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # its default differs between releases
    check_size(capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    return capture


def retrieve(capture: cv2.VideoCapture) -> Pixels | None:
    """The frame last grabbed."""
    found, pixels = capture.retrieve()
    return np.asarray(pixels, np.uint8) if found else None


def stamp_of(capture: cv2.VideoCapture) -> float:
    """The time stamp of the frame last grabbed, in seconds."""
    return capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
