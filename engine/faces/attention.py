"""Decides where to search for new faces: where sparse probes see change, and slowly everywhere else."""

import cv2
import numpy as np

from ..picture import Picture, size_of
from ..settings import Areas
from .frontend import Detection, FrontEnd, Rect, inside
from .probes import Probes
from .stills import pyramid, search

CELL = 4  # probes along the side of a cell, which is the unit of change
SWEEP_TILE = 8  # cells along the side of a tile of the sweep
SWEEP_SECONDS = 15.0
PIXELS_A_SECOND = 1e6  # for searching, or two frames' worth if that is more: 6% of a desktop core
LONGEST_WAIT = 0.5
IDLE_WAIT = 0.08  # between probings of a scene in which nothing moves


class Attention:
    """For frames of one size. The first is searched whole."""

    def __init__(self, front_end: FrontEnd, picture: Picture, min_size: float, areas: Areas) -> None:
        self.size = size_of(picture)
        smallest = max(min_size or max(self.size) / 96, front_end.smallest)
        self._front_end = front_end
        self._levels = pyramid(front_end, smallest, self.size)
        self._step = max(min(round(smallest / 2.5), min(self.size) // CELL), 1)
        self._probes = Probes(picture, self._step)
        rows, columns = (-(-count // CELL) for count in self._probes.shape)
        self._due = np.ones((rows, columns), np.uint8)
        self._tiles = [
            (row, column) for row in range(0, rows, SWEEP_TILE) for column in range(0, columns, SWEEP_TILE)
        ]
        self._tile = 0
        self._allowance = max(PIXELS_A_SECOND, 2 * self.size[0] * self.size[1])
        self._next_search = -np.inf
        self._next_sweep: float | None = None
        masked = np.zeros_like(self._due)
        for outline in areas.masks:
            cv2.fillPoly(
                masked, [np.rint(np.array(outline) / (self._step * CELL) - 0.5).astype(np.int32)], (1,)
            )
        self._open = 1 - cv2.erode(masked, np.ones((3, 3), np.uint8))

    def look_again(self, box: Rect) -> None:
        """Has a place searched soon, whether or not it changes."""
        x, y, width, height = inside(box, self.size)
        side = self._step * CELL
        self._due[y // side : (y + height) // side + 1, x // side : (x + width) // side + 1] = 1

    def find(self, picture: Picture, time: float) -> list[Detection]:
        """The faces in whatever is due to be searched now, known ones included."""
        if time < self._next_search:
            return []
        rows, columns = self._probes.changed(picture, time)
        self._due[rows // CELL, columns // CELL] = 1
        self._sweep(time)
        due = self._due & self._open
        if not due.any():
            self._next_search = time + IDLE_WAIT
            return []
        self._due[:] = 0
        found, pixels = [], 0.0
        for level, (scale, widths) in enumerate(self._levels):
            for region in self._regions(
                due, widths[0], reach=1 if level == 0 else round(widths[0] / self._step / CELL)
            ):
                found += search(self._front_end, picture, region, scale, widths)
                pixels += region[2] * region[3] * scale**2
        self._next_search = time + min(pixels / self._allowance, LONGEST_WAIT)
        return found

    def _sweep(self, time: float) -> None:
        pause = SWEEP_SECONDS / len(self._tiles)
        if self._next_sweep is None or time > self._next_sweep + SWEEP_SECONDS:
            self._next_sweep = time + pause
        while time >= self._next_sweep:
            row, column = self._tiles[self._tile]
            self._due[row : row + SWEEP_TILE, column : column + SWEEP_TILE] = 1
            self._tile = (self._tile + 1) % len(self._tiles)
            self._next_sweep += pause

    def _regions(self, due: np.ndarray, width: float, reach: int) -> list[Rect]:
        """Boxes around the due cells, grown by `reach` cells, that could hold a face of this width."""
        side = self._step * CELL
        if max(cv2.boundingRect(due)[2:]) * side < width / 3:
            return []
        grown = cv2.dilate(due, np.ones((2 * reach + 1, 2 * reach + 1), np.uint8))
        boxes = cv2.connectedComponentsWithStats(grown)[2][1:, :4]
        if len(boxes) > 8 or (boxes[:, 2] * boxes[:, 3]).sum() > np.prod(cv2.boundingRect(grown)[2:]):
            boxes = np.array([cv2.boundingRect(grown)])
        return [inside(tuple((box * side).tolist()), self.size) for box in boxes]
