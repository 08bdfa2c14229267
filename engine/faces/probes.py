"""Motion detection by background subtraction on a sparse lattice, ignoring noise and exposure."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from ..picture import Picture, Yuv
from .frontend import Floats

LEAST_CHANGE = 10.0  # grey levels
MEMORY = 0.4  # seconds in which the background catches up; whoever moves more slowly is left to the sweep
NOISE_MEMORY = 4.0
TOGETHER = 4  # of nine neighbouring probes: the smallest face covers about eight, and noise is scattered


class Probes:
    def __init__(self, picture: Picture, step: int) -> None:
        self._step = step
        self._background = self._read(picture)
        self.shape = self._background.shape
        self._noise = np.full_like(self._background, 3)  # how much each probe usually strays
        self._time = -math.inf

    def _read(self, picture: Picture) -> Floats:
        plane = picture.y if isinstance(picture, Yuv) else picture if picture.ndim == 2 else picture[..., 1]
        return plane[:: self._step, :: self._step].astype(np.float32, order="C")

    def changed(self, picture: Picture, time: float) -> tuple[NDArray[np.intp], ...]:
        """The rows and columns of the probes that see movement."""
        now = self._read(picture)
        gains = (now[::5, ::5] + 8).ravel() / (self._background[::5, ::5] + 8).ravel()
        gains.partition(len(gains) // 2)
        # Most of a scene keeps still, so the median gain is the camera's own doing.
        strays = np.abs(now + 8 - (self._background + 8) * gains[len(gains) // 2])
        moved = (strays > LEAST_CHANGE + 2 * self._noise).view(np.uint8)
        elapsed, self._time = min(time - self._time, MEMORY), time
        self._background += (now - self._background) * (1 - math.exp(-elapsed / MEMORY))
        # Passers-by count as no more than heavy noise, or they would blind the probes to whoever follows.
        self._noise += (np.minimum(strays, 12) - self._noise) * (elapsed / NOISE_MEMORY)
        return np.nonzero(cv2.boxFilter(moved, -1, (3, 3), normalize=False) >= TOGETHER)
