"""Soft-edged painting on a clear ground, and pasting the result into a frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ....engine.picture import Pixels

Colour: TypeAlias = tuple[float, float, float]  # blue, green, red
Point: TypeAlias = tuple[float, float]
Points: TypeAlias = NDArray[np.float64]

SHIFT = 4  # OpenCV takes fractions of a pixel as this many extra bits


def rgb(code: int) -> Colour:
    """A colour from its usual spelling, 0xRRGGBB."""
    return code & 255, code >> 8 & 255, code >> 16


def mix(first: Colour, second: Colour, share: float) -> Colour:
    blue, green, red = (a + (b - a) * share for a, b in zip(first, second, strict=True))
    return blue, green, red


def fixed(points: Points) -> NDArray[np.int32]:
    return np.rint(points * (1 << SHIFT)).astype(np.int32)


def oval(x: float, y: float, half_width: float, half_height: float) -> Points:
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    return np.column_stack([x + half_width * np.cos(angles), y + half_height * np.sin(angles)])


def curve(*corners: Point) -> Points:
    """A closed outline with its corners rounded off (Chaikin's method). A repeated corner stays sharp."""
    points = np.array(corners, float)
    for _ in range(3):
        step = (np.roll(points, -1, axis=0) - points) / 4
        points = np.stack([points + step, points + 3 * step], axis=1).reshape(-1, 2)
    return points


def symmetric(*right_half: Point) -> Points:
    return curve(*right_half, *((-x, y) for x, y in reversed(right_half)))


@dataclass(frozen=True)
class Sprite:
    """`colour` is already weighted by its opacity; `clear` is how much of the ground shows through."""

    colour: Pixels
    clear: Pixels
    anchor: tuple[int, int]

    def paste(self, frame: Pixels, x: float, y: float) -> None:
        left, top = round(x) - self.anchor[0], round(y) - self.anchor[1]
        height, width = self.colour.shape[:2]
        part = frame[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        if part.size:
            row, column = max(-top, 0), max(-left, 0)
            own = slice(row, row + part.shape[0]), slice(column, column + part.shape[1])
            cv2.multiply(part, self.clear[own], dst=part, scale=1 / 255)
            cv2.add(part, self.colour[own], dst=part)


class Canvas:
    """Covers `bounds` (left, top, right, bottom) at `scale` pixels a unit."""

    def __init__(self, bounds: Sequence[float], scale: float) -> None:
        left, top, right, bottom = (round(side * scale) for side in bounds)
        self._anchor, self._scale = (-left, -top), scale
        self._pixels = np.zeros((bottom - top, right - left, 4), np.float32)

    def paint(
        self,
        outline: Points,
        colour: Colour,
        opacity: float = 1,
        blur: float = 0,
        within: Points | None = None,
    ) -> None:
        """Fills an outline, blurred by `blur` units and confined to `within`."""
        sigma = blur * self._scale
        points = outline * self._scale + self._anchor
        low = np.maximum(points.min(axis=0) - 3 * sigma - 2, 0).astype(int)
        high = (points.max(axis=0) + 3 * sigma + 3).astype(int)
        part = self._pixels[low[1] : high[1], low[0] : high[0]]
        cover = _cover(points - low, part.shape[:2])
        if sigma:
            cover = np.asarray(cv2.GaussianBlur(cover, (0, 0), sigma), np.float32)
        if within is not None:
            cover *= _cover(within * self._scale + self._anchor - low, part.shape[:2])
        part += (np.array([*colour, 255], np.float32) - part) * (cover * opacity)[..., None]

    def sprite(self) -> Sprite:
        pixels = np.rint(self._pixels).astype(np.uint8)
        return Sprite(
            np.ascontiguousarray(pixels[..., :3]), np.repeat(255 - pixels[..., 3:], 3, 2), self._anchor
        )


def _cover(points: Points, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """The share of each pixel inside an outline. OpenCV's own smooth edges would thicken thin strokes."""
    fine = np.zeros((shape[0] * 4, shape[1] * 4), np.uint8)
    cv2.fillPoly(fine, [fixed(points * 4 + 1.5)], (255,), shift=SHIFT)
    return cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) / np.float32(255)
