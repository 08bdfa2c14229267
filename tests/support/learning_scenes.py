"""Generated examples for the learning benchmarks and tests: the shapes of a scene, and its picture."""

from collections.abc import Callable
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from foveal.engine.logic.outlines import Outline, irregular, placed, regular, with_angle
from foveal.engine.shapes.values import Ellipse, Polygon, Shape, Shapes

WIDTH, HEIGHT, CELL = 660, 440, 220
GROUND = (150, 150, 150)
PAINTS = {
    "red": (35, 35, 215),
    "white": (250, 250, 250),
    "blue": (205, 80, 25),
    "green": (45, 140, 30),
    "yellow": (30, 220, 240),
    "black": (20, 20, 20),
}
SIDES = {"triangle": 3, "quadrilateral": 4, "pentagon": 5, "hexagon": 6}

Point = tuple[float, float]
Maker = Callable[[Random, bool], Shapes]


def scene(shapes: list[Shape]) -> Shapes:
    for index, shape in enumerate(shapes):
        shape.id = f"shape{index}"
    return Shapes(
        [s for s in shapes if isinstance(s, Polygon)], [s for s in shapes if isinstance(s, Ellipse)]
    )


def picture(shapes: Shapes, seed: int = 0) -> NDArray[np.uint8]:
    """Draws the shapes, the largest first, with a little blur and noise."""
    image = np.full((HEIGHT, WIDTH, 3), GROUND, np.uint8)
    outlines = [(p.vertices, p.colour) for p in shapes.polygons]
    outlines += [(placed(regular(90), e.centre, e.axes[0], 0), e.colour) for e in shapes.ellipses]
    for outline, colour in sorted(outlines, key=lambda pair: -cv2.contourArea(pair[0].astype(np.float32))):
        cv2.fillPoly(image, [np.round(outline * 16).astype(np.int32)], PAINTS[colour], cv2.LINE_AA, 4)
    noise = np.random.default_rng(seed).integers(0, 5, (HEIGHT, WIDTH, 1), np.uint8)
    return np.asarray(cv2.GaussianBlur(image, (3, 3), 0.7) + noise, np.uint8)


def paint(random: Random, *barred: str) -> str:
    return random.choice([colour for colour in PAINTS if colour not in barred])


def _alone(random: Random, outline: Outline) -> Shapes:
    centre = random.uniform(220, 440), random.uniform(200, 240)
    vertices = placed(outline, centre, random.uniform(70, 180), random.uniform(0, 360))
    return scene([Polygon(vertices, colour=paint(random))])


def polygon_task(name: str) -> Maker:
    """One of the six tasks of the Logical Vision paper."""

    def make(random: Random, label: bool) -> Shapes:
        sides = random.randint(3, 6)
        if name in SIDES:
            sides = SIDES[name] if label else random.choice([n for n in SIDES.values() if n != SIDES[name]])
            return _alone(random, irregular(random, sides))
        if name == "regular":
            return _alone(random, regular(sides) if label else irregular(random, sides))
        if label or random.random() < 0.5:
            other = random.choice((random.uniform(62, 78), random.uniform(102, 125)))
            while True:
                outline = with_angle(random, 90 if label else other)
                if label or _furthest_from_right(outline) > 8:
                    return _alone(random, outline)
        return _alone(random, random.choice((regular(4, 1.5), irregular(random, random.randint(4, 6)))))

    return make


def _furthest_from_right(outline: Outline) -> float:
    points = outline[:, 0] + 1j * outline[:, 1]
    edges = np.diff([points[-1], *points, points[0]])
    return float(np.abs(np.abs(np.degrees(np.angle(edges[1:] / edges[:-1]))) - 90).min())


def _figure(sides: int, centre: Point, radius: float, colour: str, degrees: float = 0) -> Shape:
    """A regular polygon or, with no sides, a circle."""
    if not sides:
        return Ellipse(centre, (0.85 * radius, 0.85 * radius), 0, colour=colour)
    return Polygon(placed(regular(sides), centre, radius, degrees), colour=colour)


def cells(random: Random) -> list[Point]:
    """About the middle of each cell of a grid, in any order."""
    middles = [
        (x + CELL / 2 + random.uniform(-12, 12), y + CELL / 2 + random.uniform(-12, 12))
        for x in range(0, WIDTH, CELL)
        for y in range(0, HEIGHT, CELL)
    ]
    random.shuffle(middles)
    return middles


def _among_others(random: Random, subject: Callable[[Point, Point], list[Shape]]) -> Shapes:
    """A subject, which may use two cells of a grid, with one to three other shapes in other cells."""
    here, there, *free = cells(random)
    others = [
        _figure(
            random.choice((0, 3, 3, 4, 4, 5, 6)),
            cell,
            random.uniform(28, 85),
            paint(random),
            random.uniform(0, 360),
        )
        for cell in free[: random.randint(1, 3)]
    ]
    shapes = subject(here, there) + others
    random.shuffle(shapes)
    return scene(shapes)


WARNING_MISSES = ("outer colour", "inner colour", "outer form", "inner form", "apart", "swapped", "absent")
HOUSE_MISSES = ("roof form", "wall form", "apart", "upside down", "on its side", "absent")


def warning_sign(random: Random, miss: str | None) -> Shapes:
    """A white triangle inside a red one, unless one thing is to be wrong."""

    def subject(here: Point, there: Point) -> list[Shape]:
        radius, turn = random.uniform(60, 95), random.uniform(-15, 15)
        outer = paint(random, "red", "white") if miss == "outer colour" else "red"
        inner = paint(random, "red", "white") if miss == "inner colour" else "white"
        if miss == "swapped":
            outer, inner = inner, outer
        outer_sides = random.choice((0, 4, 5)) if miss == "outer form" else 3
        inner_sides = random.choice((0, 4, 5)) if miss == "inner form" else 3
        share = random.uniform(0.3, 0.38) if miss == "inner form" else random.uniform(0.35, 0.6)
        return [
            _figure(outer_sides, here, radius, outer, turn),
            _figure(inner_sides, there if miss == "apart" else here, share * radius, inner, turn),
        ] * (miss != "absent")

    return _among_others(random, subject)


def house(random: Random, miss: str | None) -> Shapes:
    """A triangle on a square, in any colours, unless one thing is to be wrong."""

    def subject(here: Point, there: Point) -> list[Shape]:
        side, wall_colour = random.uniform(50, 85), paint(random)
        wall = placed(regular(4), (0, 0), 0.5**0.5, 0)
        if miss == "wall form":
            wall = placed(regular(random.choice((5, 6))), (0, 0), 0.6, 180)
        eaves, rise = random.uniform(0.5, 0.65), random.uniform(0.5, 0.9)
        ridge = [(-0.25, -rise), (0.25, -rise)] if miss == "roof form" else [(0, -rise)]
        roof = np.array([(-eaves, 0), *ridge, (eaves, 0)]) + np.array([0, wall[:, 1].min()])
        turn = {"upside down": 180, "on its side": random.choice((90, 270))}.get(miss or "", 0)
        angle = np.radians(turn + random.uniform(-6, 6))
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        wall, roof = ((outline + np.array([0, 0.4])) @ rotation * side for outline in (wall, roof))
        return [
            Polygon(wall + here, colour=wall_colour),
            Polygon(roof + (there if miss == "apart" else here), colour=paint(random, wall_colour)),
        ] * (miss != "absent")

    return _among_others(random, subject)
