"""One clean polygon a picture, in any pose, for the benchmarks and the tests."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from foveal.engine.picture import Pixels
from foveal.engine.shapes import Shapes

from .shapes_drawings import as_jpeg
from .shapes_scenes import Points, Random, Scene, corner_error, ink, placed, regular

ELL = np.array([[-1, -1], [-0.2, -1], [-0.2, 0.2], [1, 0.2], [1, 1], [-1, 1]]) * 0.7
ARROW = np.array([[-1, -0.3], [0, -0.3], [0, -0.8], [1, 0], [0, 0.8], [0, 0.3], [-1, 0.3]]) * 0.95
SIZES = {
    (64, 48): 0.1,
    (160, 120): 0.2,
    (320, 240): 0.25,
    (640, 480): 0.35,
    (1920, 1080): 0.09,
    (4000, 3000): 0.01,
}
STYLES = ("smooth", "jagged", "blurred", "JPEG")
SHORTEST_SIDE, LEAST_WIDTH = 10, 12  # pixels
LEAST_TURN, SHARPEST_TIP = np.radians(15), np.radians(20)


@dataclass(frozen=True)
class Pose:
    """`style` is one of STYLES."""

    image: Pixels
    outline: Points
    style: str

    @property
    def shortest_side(self) -> float:
        return float(np.abs(_sides(self.outline)).min())

    def is_read(self, shapes: Shapes) -> bool:
        """Whether the result is this polygon, whole, and nothing else."""
        if len(shapes.polygons) != 1 or shapes.ellipses or shapes.polygons[0].cut:
            return False
        return bool(np.isfinite(corner_error(self.outline, [shapes.polygons[0].vertices])))


def _sides(outline: Points) -> NDArray[np.complex128]:
    return np.asarray((np.roll(outline, -1, 0) - outline) @ (1, 1j))


def _figure(random: Random) -> Points:
    """A regular or irregular polygon, a star, an L or an arrow, within about 1 of the origin."""
    kind, sides = random.choice(5, p=[0.4, 0.3, 0.1, 0.1, 0.1]), int(random.integers(3, 9))
    if kind < 2:
        return regular(sides, (0, 0), 1) + kind * random.uniform(-0.8, 0.8, (sides, 2)) / sides
    if kind > 2:
        return ELL if kind == 3 else ARROW
    star = regular(2 * max(sides, 4), (0, 0), 1)
    star[::2] *= random.uniform(0.4, 0.6)
    return star


def _is_within_limits(outline: Points) -> bool:
    sides = _sides(outline)
    turns = np.abs(np.angle(sides / np.roll(sides, 1)))
    return bool(
        np.abs(sides).min() >= SHORTEST_SIDE
        and min(cv2.minAreaRect(outline.astype(np.float32))[1]) >= LEAST_WIDTH
        and LEAST_TURN <= turns.min() <= turns.max() <= np.pi - SHARPEST_TIP
    )


def _outline(random: Random, size: Points) -> Points:
    """Of any size up to the frame's, squashed or mirrored or not, and upright one time in five."""
    while True:
        radius = np.exp(random.uniform(np.log(10), np.log(0.6 * size[1])))
        stretch = radius * np.array([random.choice([-1, 1]), min(random.uniform(0.15, 1.2), 1)])
        outline = placed(_figure(random) * stretch, (0, 0), random.uniform(0, 7) * (random.random() < 0.8))
        low, high = 3 - outline.min(0), size - 4 - outline.max(0)
        if (low < high).all() and _is_within_limits(outline):
            return outline + random.uniform(low, high)


def pose(seed: int) -> Pose:
    """A picture from a thumbnail to 12 megapixels, with a polygon of any colour on a plain ground."""
    random = np.random.default_rng(seed)
    width, height = random.choice(list(SIZES), p=list(SIZES.values()))
    outline, style = _outline(random, np.array([width, height])), STYLES[seed % len(STYLES)]
    ground = random.uniform(0, 255, 3) if random.random() < 0.5 else np.full(3, random.choice([0, 255]))
    corner = np.maximum(outline.min(0) - 8, 0).astype(int)
    across, down = np.minimum(outline.max(0) + 9, (width, height)).astype(int) - corner
    mask = Scene.plain(across, down, (0, 0, 0))
    mask.paint(outline - corner, (255, 255, 255))
    cover = mask.photograph(random.uniform(0.5, 1.2) if style == "blurred" else 0)[..., 0]
    shares = np.arange(256) > 127 if style == "jagged" else np.arange(256) / 255
    palette = np.rint(ground + shares[:, None] * (ink(random, ground.tolist()) - ground)).astype(np.uint8)
    image = np.full((height, width, 3), palette[0])
    image[corner[1] : corner[1] + down, corner[0] : corner[0] + across] = palette[cover]
    if style == "JPEG":
        image = as_jpeg(image, int(random.integers(60, 96)))
    return Pose(image, outline, style)
