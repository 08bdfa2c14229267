"""What else tells people apart: their clothes, and where, when and beside what they are seen."""

from collections.abc import Sequence
from colorsys import rgb_to_hsv
from typing import TypeAlias

import msgspec
import numpy as np

from ..picture import Box, Picture, size_of
from .frontend import Floats, Rect, centre_of, inside, intersection_area, resample

Beside: TypeAlias = Sequence[tuple[Box, Sequence[str]]]  # shapes' boxes, each with its concepts

MOST_CONCEPTS = 16
TORSO_BINS = 100
# A colour is a lightness and two hues, spaced so that neighbouring bins are just told apart by eye.
_AXES = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -3, 3], [3, -1.5, -1.5]], np.float32) / 4
_BINS = np.arange(4) + 0.8, np.arange(-2, 3), np.arange(-2, 3)


class Cues(msgspec.Struct, frozen=True, array_like=True):
    """`torso` is a histogram of colours. It is empty, and `wears` None, when no clothes are seen."""

    torso: bytes = b""
    wears: str | None = None
    zones: tuple[str, ...] = ()
    time_of_day: str | None = None
    beside: tuple[str, ...] = ()

    def torso_vector(self) -> Floats:
        """Of unit length, or all zeros."""
        if not self.torso:
            return np.zeros(TORSO_BINS, np.float32)
        return np.frombuffer(self.torso, np.uint8).astype(np.float32) / np.float32(255)


def clothes(picture: Picture, face: Rect, others: Sequence[Rect] = ()) -> tuple[bytes, str | None]:
    """The torso's histogram and the name of its colour, unless it is hidden or the picture has no colour."""
    x, y, width, height = face
    chest = (x - 0.25 * width, y + 1.35 * height, 1.5 * width, 0.9 * height)
    seen = inside(chest, size_of(picture))
    hidden = sum(intersection_area(chest, other) for other in others)
    if seen[2] * seen[3] - 2 * hidden < 0.15 * chest[2] * chest[3]:
        return b"", None
    scale = 9 / width
    if _is_monochrome(
        resample(picture, inside((x - width, y, 3 * width, 2.25 * height), size_of(picture)), scale)
    ):
        return b"", None
    colours = resample(picture, seen, scale).reshape(-1, 3).astype(np.float32)
    places = np.clip(np.sqrt(colours) @ _AXES.T, (0.8, -2, -2), (3.8, 2, 2)).T
    counts = np.einsum(
        "pi,pj,pk->ijk", *(np.exp(-2 * (p[:, None] - b) ** 2) for p, b in zip(places, _BINS, strict=True))
    ).ravel()
    histogram = np.rint(255 * np.sqrt(counts / counts.sum())).astype(np.uint8)
    return histogram.tobytes(), _shade(*np.median(colours, axis=0).tolist())


def _shade(blue: float, green: float, red: float) -> str:
    """Few and broad names, so that one garment keeps its name as the light changes."""
    hue, saturation, value = rgb_to_hsv(red, green, blue)
    if saturation < 0.3 or value < 40:
        return "Dark" if value < 100 else "Light"
    return ("Red", "Yellow", "Green", "Blue", "Blue", "Purple")[round(hue * 6) % 6]


def _is_monochrome(image: np.ndarray) -> bool:
    """Whether all colours lie on one line, as under infrared light, which may be grey or tinted."""
    colours = image.reshape(-1, 3)
    return len(colours) < 4 or bool(np.linalg.eigvalsh(np.cov(colours, rowvar=False))[1] < 2)


def time_of_day(hour: float | None) -> str | None:
    """The three hours of the day that hold `hour`, such as "06-09"."""
    if hour is None:
        return None
    start = int(hour % 24) // 3 * 3
    return f"{start:02}-{start + 3:02}"


def concepts_beside(face: Rect, others: Sequence[Rect], shapes: Beside) -> tuple[str, ...]:
    """The concepts of the shapes on this person's head or chest: near this face, and nearer to no other."""
    found = {
        concept
        for box, concepts in shapes
        if (reach := _reach(face, box)) <= 1 and all(reach <= _reach(other, box) for other in others)
        for concept in concepts
    }
    return tuple(sorted(found)[:MOST_CONCEPTS])


def _reach(face: Rect, shape: Rect) -> float:
    """How far the shape is from the neck, where 1 is as far as a hat, a badge or a held card."""
    (x, y), (shape_x, shape_y) = centre_of(face), centre_of(shape)
    return float(np.hypot((shape_x - x) / (2 * face[2]), (shape_y - y - face[3]) / (2.2 * face[3])))
