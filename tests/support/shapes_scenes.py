"""Generated scenes whose corners are known exactly, for the benchmarks and the tests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from foveal.engine.picture import Pixels

Points = NDArray[np.float64]
Bgr = Sequence[float]
Random = np.random.Generator
FINE = 8  # samples along each side of a pixel


def regular(sides: int, centre: Sequence[float], radius: float, turn: float = 0.0) -> Points:
    """A regular polygon, clockwise on the screen. With many sides it serves as a circle."""
    angles = turn + np.arange(sides) * 2 * np.pi / sides
    return np.asarray(centre) + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def placed(outline: Points, centre: Sequence[float], turn: float) -> Points:
    """An outline about the origin, turned and moved."""
    return np.asarray(centre) + outline @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]


def any_polygon(random: Random, centre: Sequence[float], radius: float) -> Points:
    """A convex polygon of three to six sides, a little irregular and squashed."""
    sides = int(random.integers(3, 7))
    outline = regular(sides, (0, 0), radius) + random.uniform(-0.08, 0.08, (sides, 2)) * radius
    return placed(outline * (1, random.uniform(0.7, 1)), centre, random.uniform(0, 7))


def rounded(outline: Points, cut: float) -> Points:
    """The outline with each corner replaced by a curve that starts `cut` pixels before it."""
    t = np.linspace(0, 1, 12)[:, None]
    curves = []
    for before, here, after in zip(np.roll(outline, 1, 0), outline, np.roll(outline, -1, 0), strict=True):
        back, on = (cut * (p - here) / np.linalg.norm(p - here) for p in (before, after))
        curves.append(here + (1 - t) ** 2 * back + t**2 * on)
    return np.concatenate(curves)


def bowed(outline: Points, share: float) -> Points:
    """The outline with each side bulging by a share of its length."""
    t = np.linspace(0, 1, 16, endpoint=False)[:, None]
    sides = zip(outline, np.roll(outline, -1, 0) - outline, strict=True)
    return np.concatenate([p + t * d + 4 * share * t * (1 - t) * (d[1], -d[0]) for p, d in sides])


def inset(outline: Points, by: float) -> Points:
    """The outline with each side moved inwards."""
    sides = np.roll(outline, -1, 0) - outline
    after = sides[:, ::-1] * (-1, 1) / np.linalg.norm(sides, axis=1, keepdims=True)
    before = np.roll(after, 1, 0)
    return outline + by * (before + after) / (1 + (before * after).sum(1, keepdims=True))


def _coverage(outline: Points, width: int, height: int) -> NDArray[np.float32]:
    """The share of each pixel that the outline holds: exact along rows, and sampled down them."""
    rows = (np.arange(height * FINE) + 0.5) / FINE - 0.5
    steps = np.zeros((height, width + 2))
    for (ax, ay), (bx, by) in zip(outline, np.roll(outline, -1, 0), strict=True):
        crossed = np.flatnonzero((ay <= rows) != (by <= rows))
        if len(crossed):
            x = np.clip(ax + (rows[crossed] - ay) * (bx - ax) / (by - ay) + 0.5, 0, width)
            column, sign = x.astype(int), np.sign(by - ay) / FINE
            np.add.at(steps, (crossed // FINE, column), sign * (1 - x + column))
            np.add.at(steps, (crossed // FINE, column + 1), sign * (x - column))
    return np.abs(steps.cumsum(1)[:, :width]).astype(np.float32)


@dataclass
class Scene:
    """A picture being painted, and the polygons that should be found in it."""

    canvas: NDArray[np.float32]
    polygons: list[Points] = field(default_factory=list)

    @classmethod
    def plain(cls, width: int, height: int, ground: Bgr = (220, 220, 220)) -> "Scene":
        return cls(np.full((height, width, 3), ground, np.float32))

    def paint(self, outline: Points, colour: Bgr) -> None:
        size = self.canvas.shape[1::-1]
        low = np.clip(np.floor(outline.min(0)), 0, size).astype(int)
        high = np.clip(np.ceil(outline.max(0)) + 1, 0, size).astype(int)
        part = self.canvas[low[1] : high[1], low[0] : high[0]]
        part += _coverage(outline - low, *(high - low))[..., None] * (np.float32(colour) - part)

    def add(self, outline: Points, colour: Bgr) -> None:
        self.paint(outline, colour)
        self.polygons.append(outline)

    def photograph(self, blur: float = 0.0, noise: float = 0.0, seed: int = 0) -> Pixels:
        """The picture after Gaussian blur and Gaussian noise, each given as a standard deviation."""
        image = cv2.GaussianBlur(self.canvas, (0, 0), blur) if blur else self.canvas
        if noise:
            image = image + noise * np.random.default_rng(seed).standard_normal(image.shape, np.float32)
        return np.clip(np.rint(image), 0, 255).astype(np.uint8)


def clutter(random: Random, width: int, height: int) -> Scene:
    """Mottled colour, strewn with sticks and blots."""
    mottle = random.uniform(70, 190, (height // 24, width // 24, 1)) + random.uniform(-20, 20, (1, 1, 3))
    image = cv2.resize(mottle.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    for _ in range(width * height // 2500):
        path = random.uniform(0, (width, height)) + random.normal(0, 9, (5, 2)).cumsum(0)
        colour = random.uniform(50, 200) + random.uniform(-30, 30, 3)
        cv2.polylines(image, [path.astype(np.int32)], False, colour.tolist(), int(random.integers(1, 5)))
    return Scene(image)


def ink(random: Random, ground: Bgr) -> Bgr:
    """Any colour that differs from the ground by at least 80 in mean level."""
    while abs((colour := random.uniform(0, 255, 3)).mean() - np.mean(ground)) < 80:
        pass
    return colour.tolist()


def _filled(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    scene.add(outline, ink(random, ground))


def _faint(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    scene.add(outline, np.add(ground, 45 if np.mean(ground) < 128 else -45).tolist())


def _hue_only(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    scene.add(outline, np.add(ground, random.choice([-1, 1]) * np.array([0, -0.299, 0.587]) * 55).tolist())


def _stroke(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    _filled(scene, random, outline, ground)
    scene.paint(inset(outline, random.uniform(1.5, 7)), ground)


def _rounded(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    shortest = np.linalg.norm(outline - np.roll(outline, 1, 0), axis=1).min()
    scene.paint(rounded(outline, random.uniform(0.08, 0.2) * shortest), ink(random, ground))
    scene.polygons.append(outline)


def _bowed(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    scene.paint(bowed(outline, random.uniform(-0.02, 0.02)), ink(random, ground))
    scene.polygons.append(outline)


def _concave(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    star = regular(2 * int(random.integers(4, 7)), (0, 0), 65)
    star[::2] *= random.uniform(0.4, 0.6)
    ell = np.array([[-40, -50], [-15, -50], [-15, 25], [40, 25], [40, 50], [-40, 50]], float)
    _filled(
        scene,
        random,
        placed(star if random.random() < 0.5 else ell, outline.mean(0), random.uniform(0, 7)),
        ground,
    )


def _thin(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    bar = regular(4, (0, 0), 2**0.5, np.pi / 4) * (65, random.uniform(4, 8))
    _filled(scene, random, placed(bar, outline.mean(0), random.uniform(0, 7)), ground)


def _small(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    _filled(
        scene, random, regular(int(random.integers(3, 6)), outline.mean(0), 13, random.uniform(0, 7)), ground
    )


def _nested(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    _filled(scene, random, outline, ground)
    scene.add(regular(4, outline.mean(0), 13, random.uniform(0, 7)), ground)


def _touching(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    turn, colour = random.uniform(0, 7), ink(random, ground)
    for part in (regular(4, (-35, 0), 35, np.pi / 4), regular(3, (23, 0), 35, np.pi)):
        scene.add(placed(part, outline.mean(0), turn), colour)


def _overlapping(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    turn = random.uniform(0, 7)
    scene.add(placed(regular(4, (-20, 0), 50), outline.mean(0), turn), (40, 40, 210))
    front = regular(4, (random.uniform(34, 42), random.uniform(-12, 12)), 32, np.pi / 4)
    scene.add(placed(front, outline.mean(0), turn), (210, 110, 30))


def _fingered(scene: Scene, random: Random, outline: Points, ground: Bgr) -> None:
    scene.add(outline, (200, 60, 30))
    tip = outline[0] + random.choice([0, 0.5]) * (outline[1] - outline[0])
    away = tip - outline.mean(0)
    finger = rounded(np.array([[-11, -9], [32, -9], [32, 9], [-11, 9]], float), 9)
    scene.paint(placed(bowed(finger, 0.06), tip, np.arctan2(away[1], away[0])), (110, 140, 200))


@dataclass(frozen=True)
class Kind:
    """One difficulty: how each shape is painted, and how the scene is then spoilt."""

    paint: Callable[[Scene, Random, Points, Bgr], None] = _filled
    blur: float = 0.8
    noise: float = 2.0
    cluttered: bool = False
    shaded: bool = False


KINDS = {
    "blur and noise": Kind(blur=1.2, noise=5),
    "heavy blur": Kind(blur=3),
    "heavy noise": Kind(noise=25),
    "faint": Kind(_faint),
    "hue only": Kind(_hue_only),
    "shadow": Kind(shaded=True),
    "clutter": Kind(cluttered=True),
    "outlines": Kind(_stroke, blur=0.5),
    "rounded corners": Kind(_rounded),
    "bowed sides": Kind(_bowed),
    "concave": Kind(_concave),
    "thin": Kind(_thin),
    "small": Kind(_small),
    "nested": Kind(_nested),
    "touching": Kind(_touching),
    "overlapping": Kind(_overlapping),
    "under a finger": Kind(_fingered),
}


def scenes(kind: Kind, count: int, seed: int = 0) -> Iterator[tuple[Pixels, list[Points]]]:
    """Pictures of 640×480 with six places for shapes, and the polygons in each."""
    random = np.random.default_rng(seed)
    for number in range(count):
        ground = (random.choice([45, 205]) + random.uniform(-10, 10, 3)).tolist()
        scene = clutter(random, 640, 480) if kind.cluttered else Scene.plain(640, 480, ground)
        for column, row in np.ndindex(3, 2):
            centre = np.add((110 + 210 * column, 120 + 240 * row), random.uniform(-8, 8, 2))
            outline = any_polygon(random, centre, random.uniform(45, 80))
            kind.paint(scene, random, outline, (128, 128, 128) if kind.cluttered else ground)
        if kind.shaded:
            shade = Scene.plain(640, 480, (1, 1, 1))
            shade.paint(regular(60, random.uniform(0, (640, 480)), 260), (0.5, 0.45, 0.45))
            scene.canvas *= cv2.GaussianBlur(shade.canvas, (0, 0), 6)
        yield scene.photograph(kind.blur, kind.noise, seed + number), scene.polygons


def plain_ground(seed: int) -> Pixels:
    """Three shapes at 1080p."""
    random, scene = np.random.default_rng(seed), Scene.plain(1920, 1080)
    for x in (380, 960, 1540):
        _filled(
            scene,
            random,
            any_polygon(random, (x, random.uniform(300, 780)), random.uniform(100, 220)),
            (220,),
        )
    return scene.photograph(0.8, 2, seed)


def moving_shapes(width: int, height: int, count: int) -> Iterator[tuple[Pixels, list[Points]]]:
    """Frames from a fixed, noisy camera: four shapes that turn and swing over clutter."""
    ground = clutter(np.random.default_rng(0), width, height).canvas
    colours = (30, 30, 220), (220, 80, 20), (30, 220, 240), (15, 15, 15)
    for index in range(count):
        scene = Scene(ground.copy())
        for lane, colour in enumerate(colours):
            centre = width * (0.5 + 0.38 * np.sin(index / 40 + 2 * lane)), height * (0.14 + 0.24 * lane)
            scene.add(regular(3 + lane, centre, height / 11, index / 50 + lane), colour)
        yield scene.photograph(0.7, 2, index), scene.polygons


def corner_error(truth: Points, found: Sequence[Points]) -> float:
    """The mean distance to the corners of the nearest polygon with as many, or infinity if none is near."""
    allowed = max(4.0, 0.04 * float(np.hypot(*np.ptp(truth, axis=0))))
    least = np.inf
    for outline in found:
        if len(outline) == len(truth):
            distances = np.linalg.norm(truth[:, None] - outline, axis=2).min(1)
            least = min(least, distances.mean()) if distances.max() <= allowed else least
    return float(least)
