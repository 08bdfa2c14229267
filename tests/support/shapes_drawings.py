"""Drawings as people keep them, for the benchmarks and the tests: enlarged, soft, or saved as JPEG."""

from dataclasses import dataclass

import cv2
import numpy as np

from foveal.engine.picture import Pixels
from foveal.engine.shapes import Shapes

from .shapes_scenes import Bgr, Points, Random, Scene, corner_error, ink, placed, regular

ENLARGERS = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}
ENLARGEMENTS = (*ENLARGERS, "soft")
PAINTS = (
    (30, 30, 220),
    (10, 140, 250),
    (20, 210, 240),
    (60, 160, 30),
    (210, 70, 30),
    (170, 40, 130),
    (30, 70, 130),
    (128, 128, 128),
    (20, 20, 20),
)
LEAST_DIFFERENCE = 60  # between the colours of shapes that touch, in one of blue, green and red


@dataclass(frozen=True)
class Drawing:
    image: Pixels
    polygons: list[Points]
    ellipses: int = 0

    def is_read(self, shapes: Shapes) -> bool:
        """Whether the result is these shapes and nothing else."""
        found = [polygon.vertices for polygon in shapes.polygons]
        if (len(found), len(shapes.ellipses)) != (len(self.polygons), self.ellipses):
            return False
        return all(np.isfinite(corner_error(outline, found)) for outline in self.polygons)


def as_jpeg(image: Pixels, quality: int) -> Pixels:
    _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR), np.uint8)


def fill(image: Pixels, outline: Points, colour: Bgr) -> None:
    """Paints without anti-aliasing."""
    mask = Scene.plain(image.shape[1], image.shape[0], (0, 0, 0))
    mask.paint(outline, (1, 1, 1))
    image[mask.canvas[..., 0] > 0.5] = colour


def enlarged(seed: int, how: str) -> Drawing:
    """A polygon or an ellipse, jagged two times in three, made 2 to 8 times as large."""
    random = np.random.default_rng(seed)
    sides, times = int(random.choice([3, 4, 5, 6, 7, 8, 90, 90])), int(random.integers(4, 17)) / 2
    outline = regular(sides, (0, 0), random.uniform(30, 65)) * (1, min(random.uniform(0.7, 1.3), 1))
    outline = placed(outline, random.uniform(75, 85, 2), random.uniform(0, 7) * (random.random() < 0.7))
    ground = random.uniform(0, 255, 3).tolist() if random.random() < 0.5 else [255.0] * 3
    scene, colour = Scene.plain(200, 160, ground), ink(random, ground)
    if seed % 3:
        image = scene.photograph()
        fill(image, outline, colour)
    else:
        scene.paint(outline, colour)
        image = scene.photograph()
    larger = cv2.resize(image, None, fx=times, fy=times, interpolation=ENLARGERS.get(how, cv2.INTER_LINEAR))
    image = np.asarray(larger, np.uint8)
    if how == "soft":
        image = as_jpeg(Scene(image.astype(np.float32)).photograph(times, 3, seed), 90)
    return Drawing(image, [(outline + 0.5) * times - 0.5] if sides < 90 else [], sides == 90)


def _two_paints(random: Random) -> tuple[Bgr, Bgr]:
    while True:
        one, other = np.clip(random.choice(PAINTS, 2) + random.integers(-20, 21, (2, 3)), 0, 255)
        if np.abs(one - other).max() >= LEAST_DIFFERENCE:
            return one.tolist(), other.tolist()


def house(seed: int, quality: int | None) -> Drawing:
    """A triangle on a square of another colour: with eaves or none, upright or turned, sharp or blurred."""
    random = np.random.default_rng(seed)
    half, eaves = random.uniform(30, 80), random.uniform(6, 16) * (random.random() < 0.7)
    wall = np.array([[-1, 0], [1, 0], [1, 2], [-1, 2]]) * half
    roof = np.array([[-half - eaves, 0], [0, -half * random.uniform(0.9, 1.5)], [half + eaves, 0]])
    centre, turn = random.uniform(195, 205, 2), random.uniform(0, 7) * (random.random() < 0.4)
    outlines = [placed(outline, centre, turn) for outline in (wall, roof)]
    image = Scene.plain(400, 400, random.uniform(232, 255, 3).tolist()).photograph()
    for outline, colour in zip(outlines, _two_paints(random), strict=True):
        fill(image, outline, colour)
    image = Scene(image.astype(np.float32)).photograph(random.choice([0, 0.7, 1.0]))
    return Drawing(as_jpeg(image, quality) if quality else image, outlines)
