# cython: language_level=3, binding=False, infer_types=True
# mypy: disable-error-code="import-not-found, no-any-return"
"""The measurements behind the primitives: of one shape, and between two. Angles are in degrees."""

from collections.abc import Callable
from typing import Any, TypeAlias

import cython
import numpy as np
from cython.cimports.libc.math import atan2, cos, fabs, sin, sqrt

from ..shapes.values import Polygon, Shapes

if not cython.compiled:  # the .pxd file says what these are to the compiler
    Points: TypeAlias = Any
    Table: TypeAlias = Any

DEGREES = cython.declare(cython.double, 57.29577951308232)
TINY = cython.declare(cython.double, 1e-9)
PARALLEL = cython.declare(cython.double, 0.105)  # the sine of 6 degrees
EQUAL = cython.declare(cython.double, 0.06)  # the share by which equal sides may differ
LARGER = cython.declare(cython.double, 1.1)  # the ratio of sizes at which a difference is plain to see
ROUND_POINTS = cython.declare(cython.int, 32)  # in the outline that stands for an ellipse


@cython.cfunc
def _deviation(total: cython.double, squares: cython.double, count: cython.Py_ssize_t) -> cython.double:
    mean: cython.double = total / count
    return sqrt(max(squares / count - mean * mean, 0.0))


@cython.final
@cython.cclass
class Figure:
    """A shape as theories see it. A measure that it lacks, such as an ellipse's `sides`, is None."""

    _shape: Any
    number = cython.declare(cython.int, visibility="readonly")
    is_polygon = cython.declare(cython.bint, visibility="readonly")
    sides = cython.declare(object, visibility="readonly")
    dents = cython.declare(object, visibility="readonly")
    angles = cython.declare(object, visibility="readonly")
    angle_deviation = cython.declare(object, visibility="readonly")
    side_deviation = cython.declare(object, visibility="readonly")
    irregularity = cython.declare(object, visibility="readonly")
    size = cython.declare(cython.double, visibility="readonly")
    x = cython.declare(cython.double, visibility="readonly")
    y = cython.declare(cython.double, visibility="readonly")
    left: cython.double
    right: cython.double
    top: cython.double
    bottom: cython.double
    count: cython.Py_ssize_t
    points: Points

    def __init__(self, shape: Any, number: int) -> None:
        self._shape, self.number = shape, number
        self.is_polygon = isinstance(shape, Polygon)
        self.points = np.asarray(shape.vertices, float) if self.is_polygon else _outline(shape)
        self.count = self.points.shape[0]
        if self.count < 3 or self.points.shape[1] != 2:
            raise ValueError("a polygon's vertices must be an (n, 2) array, with n at least 3")
        turning: cython.double = self._locate()
        if self.is_polygon:
            self._measure_corners(turning)

    def __repr__(self) -> str:
        return f"s{self.number}"

    @cython.cfunc
    def at(self, index: cython.Py_ssize_t) -> tuple[cython.double, cython.double]:
        index = index if index < self.count else 0
        return self.points[index, 0], self.points[index, 1]

    @cython.cfunc
    def side(self, index: cython.Py_ssize_t) -> tuple[cython.double, cython.double, cython.double]:
        """The direction of a side, and its length."""
        ax, ay = self.at(index)
        bx, by = self.at(index + 1)
        length: cython.double = max(sqrt((bx - ax) * (bx - ax) + (by - ay) * (by - ay)), TINY)
        return (bx - ax) / length, (by - ay) / length, length

    @cython.cfunc
    def _locate(self) -> cython.double:
        """Sets the box, centre and size. Returns 1 if the outline runs clockwise, else -1."""
        twice: cython.double = 0.0
        x: cython.double = 0.0
        y: cython.double = 0.0
        self.left, self.top = self.at(0)
        self.right, self.bottom = self.at(0)
        for index in range(self.count):
            ax, ay = self.at(index)
            bx, by = self.at(index + 1)
            cross: cython.double = ax * by - bx * ay
            twice, x, y = twice + cross, x + (ax + bx) * cross, y + (ay + by) * cross
            self.left, self.right = min(self.left, ax), max(self.right, ax)
            self.top, self.bottom = min(self.top, ay), max(self.bottom, ay)
        self.size = sqrt(fabs(twice) / 2)
        self.x, self.y = (x / (3 * twice), y / (3 * twice)) if self.size > TINY else self.at(0)
        return 1.0 if twice >= 0 else -1.0

    @cython.cfunc
    def _measure_corners(self, turning: cython.double) -> None:
        angle_sum: cython.double = 0.0
        angle_squares: cython.double = 0.0
        perimeter: cython.double = 0.0
        side_squares: cython.double = 0.0
        dents: cython.int = 0
        angles = []
        ux, uy, length = self.side(self.count - 1)
        for index in range(self.count):
            vx, vy, length = self.side(index)
            angle: cython.double = 180 - turning * DEGREES * atan2(ux * vy - uy * vx, ux * vx + uy * vy)
            angles.append(angle)
            dents += angle > 180
            angle_sum, angle_squares = angle_sum + angle, angle_squares + angle * angle
            perimeter, side_squares = perimeter + length, side_squares + length * length
            ux, uy = vx, vy
        of_angles: cython.double = _deviation(angle_sum, angle_squares, self.count)
        of_sides: cython.double = _deviation(perimeter, side_squares, self.count) * self.count / perimeter
        self.sides, self.dents, self.angles = self.count, dents, tuple(angles)
        self.angle_deviation, self.side_deviation = of_angles, of_sides
        self.irregularity = max(of_angles / DEGREES, of_sides)

    @property
    def shape(self) -> Any:
        return self._shape

    @property
    def colour(self) -> str:
        return self._shape.colour

    @property
    def is_outline(self) -> bool:
        return bool(self._shape.stroke)

    @property
    def is_ellipse(self) -> bool:
        return not self.is_polygon

    @property
    def is_convex(self) -> bool:
        return not self.dents

    @property
    def side_lengths(self) -> Any:
        return tuple([self.side(index)[2] for index in range(self.count)]) if self.is_polygon else None

    @property
    def parallel_pairs(self) -> Any:
        pairs: cython.int = 0
        for first in range(self.count if self.is_polygon else 0):
            ux, uy, _ = self.side(first)
            for second in range(first + 2, self.count - (first == 0)):
                vx, vy, _ = self.side(second)
                pairs += fabs(ux * vy - uy * vx) < PARALLEL
        return pairs if self.is_polygon else None

    @property
    def equal_pairs(self) -> Any:
        pairs: cython.int = 0
        for first in range(self.count if self.is_polygon else 0):
            for second in range(first):
                a, b = self.side(first)[2], self.side(second)[2]
                pairs += fabs(a - b) < EQUAL * max(a, b)
        return pairs if self.is_polygon else None

    @property
    def tilt(self) -> Any:
        """How far from level the most level side is, or an ellipse's long axis."""
        if not self.is_polygon:
            return abs((float(self._shape.angle) + 90) % 180 - 90)
        least: cython.double = 90.0
        for index in range(self.count):
            ux, uy, _ = self.side(index)
            least = min(least, DEGREES * atan2(fabs(uy), fabs(ux)))
        return least

    @property
    def balance(self) -> float:
        """The height of the centre, as a share of the whole height."""
        return float((self.bottom - self.y) / max(self.bottom - self.top, TINY))

    @property
    def proportion(self) -> float:
        """Length over width, from the second moments: a rectangle's sides, or an ellipse's axes."""
        xx: cython.double = 0.0
        xy: cython.double = 0.0
        yy: cython.double = 0.0
        for index in range(self.count):
            ax, ay = self.at(index)
            bx, by = self.at(index + 1)
            ax, ay, bx, by = ax - self.x, ay - self.y, bx - self.x, by - self.y
            cross: cython.double = ax * by - bx * ay
            xx += cross * (ax * ax + ax * bx + bx * bx)
            yy += cross * (ay * ay + ay * by + by * by)
            xy += cross * (2 * ax * ay + ax * by + bx * ay + 2 * bx * by)
        spread: cython.double = sqrt((xx - yy) * (xx - yy) + xy * xy)
        return float(sqrt((fabs(xx + yy) + spread) / max(fabs(xx + yy) - spread, TINY)))

    @property
    def mergers(self) -> list[tuple[int, float]]:
        """Each number of sides that merging redundant edges can leave, with the least bound that does it.

        Edges AB and BC merge when (AB + BC) / AC - 1 is within the bound, the flattest corner first.
        """
        corners = (
            [complex(self.at(i)[0], self.at(i)[1]) for i in range(self.count)] if self.is_polygon else []
        )
        found = [(len(corners), 0.0)] if corners else []
        while len(corners) > 3:
            ring = [corners[len(corners) - 1], *corners, corners[0]]
            detours = [
                (abs(b - a) + abs(c - b)) / max(abs(c - a), TINY) - 1
                for a, b, c in zip(ring, ring[1:], ring[2:], strict=False)
            ]
            del corners[detours.index(min(detours))]
            found.append((len(corners), max(min(detours), found[len(found) - 1][1])))
        return found

    @cython.cfunc
    def depth_of(self, x: cython.double, y: cython.double) -> cython.double:
        """How far a point is inside the outline; negative outside."""
        nearest: cython.double = 1e30
        within: cython.bint = False
        for index in range(self.count):
            ax, ay = self.at(index)
            bx, by = self.at(index + 1)
            dx, dy = bx - ax, by - ay
            along: cython.double = ((x - ax) * dx + (y - ay) * dy) / max(dx * dx + dy * dy, TINY)
            along = min(max(along, 0.0), 1.0)
            ex, ey = ax + along * dx - x, ay + along * dy - y
            nearest = min(nearest, ex * ex + ey * ey)
            if (ay > y) != (by > y) and x < ax + (y - ay) * dx / dy:
                within = not within
        return sqrt(nearest) if within else -sqrt(nearest)


@cython.cfunc
def _outline(ellipse: Any) -> Any:
    x: cython.double = ellipse.centre[0]
    y: cython.double = ellipse.centre[1]
    a: cython.double = ellipse.axes[0]
    b: cython.double = ellipse.axes[1]
    turn: cython.double = ellipse.angle / DEGREES
    outline = np.empty((ROUND_POINTS, 2))
    points: Table = outline
    for index in range(ROUND_POINTS):
        phase: cython.double = index * 360 / DEGREES / ROUND_POINTS
        u, v = a * cos(phase), b * sin(phase)
        points[index, 0] = x + u * cos(turn) - v * sin(turn)
        points[index, 1] = y + u * sin(turn) + v * cos(turn)
    return outline


def figures_of(shapes: Shapes) -> list[Figure]:
    """The world of one picture. A shape that the frame cuts is left out, since its form is not known."""
    figures: list[Figure] = []
    for shape in (*shapes.polygons, *shapes.ellipses):
        if not shape.cut:
            figures.append(Figure(shape, len(figures) + 1))
    return figures


@cython.cfunc
def _slack(a: Figure, b: Figure) -> cython.double:
    """The gap, in pixels, that still counts as none."""
    return max(3.0, 0.08 * min(a.size, b.size))


@cython.cfunc
def _within_reach(a: Figure, b: Figure, reach: cython.double) -> cython.bint:
    """Whether two shapes overlap or come within some pixels of each other, neither being inside the other."""
    if max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom) > reach:
        return False
    return not _nested(a, b) and (_reaches(a, b, reach) or _reaches(b, a, reach) or _cross(a, b))


@cython.cfunc
def _reaches(a: Figure, b: Figure, reach: cython.double) -> cython.bint:
    for index in range(a.count):
        x, y = a.at(index)
        if b.depth_of(x, y) >= -reach:
            return True
    return False


@cython.cfunc
def _cross(a: Figure, b: Figure) -> cython.bint:
    for first in range(a.count):
        px, py = a.at(first)
        ux, uy, length = a.side(first)
        for second in range(b.count):
            qx, qy = b.at(second)
            rx, ry = b.at(second + 1)
            before, after = ux * (qy - py) - uy * (qx - px), ux * (ry - py) - uy * (rx - px)
            if before * after < 0:
                share: cython.double = before / (before - after)
                along: cython.double = ux * (qx + share * (rx - qx) - px) + uy * (qy + share * (ry - qy) - py)
                if 0 <= along <= length:
                    return True
    return False


@cython.cfunc
def _nested(a: Figure, b: Figure) -> cython.bint:
    return inside(a, b) or inside(b, a)


@cython.ccall
def inside(a: Figure, b: Figure) -> cython.bint:
    slack: cython.double = _slack(a, b) / 2
    if (
        a.size >= b.size
        or max(b.left - a.left, a.right - b.right, b.top - a.top, a.bottom - b.bottom) > slack
    ):
        return False
    for index in range(a.count):
        ax, ay = a.at(index)
        bx, by = a.at(index + 1)
        if b.depth_of(ax, ay) < -slack or b.depth_of((ax + bx) / 2, (ay + by) / 2) < -slack:
            return False
    return True


@cython.ccall
def touching(a: Figure, b: Figure) -> cython.bint:
    return _within_reach(a, b, _slack(a, b))


@cython.ccall
def close_to(a: Figure, b: Figure) -> cython.bint:
    return _within_reach(a, b, max(min(a.size, b.size) / 2, _slack(a, b)))


@cython.ccall
def above(a: Figure, b: Figure) -> cython.bint:
    return a.y < b.top and b.y > a.bottom


@cython.ccall
def left_of(a: Figure, b: Figure) -> cython.bint:
    return a.x < b.left and b.x > a.right


@cython.ccall
def over(a: Figure, b: Figure) -> cython.bint:
    return above(a, b) and (b.left <= a.x <= b.right or a.left <= b.x <= a.right)


@cython.ccall
def on(a: Figure, b: Figure) -> cython.bint:
    return over(a, b) and touching(a, b)


@cython.ccall
def beside(a: Figure, b: Figure) -> cython.bint:
    return (left_of(a, b) or left_of(b, a)) and not (above(a, b) or above(b, a))


@cython.ccall
def larger(a: Figure, b: Figure) -> cython.bint:
    return a.size > LARGER * b.size


@cython.ccall
def same_shape(a: Figure, b: Figure) -> cython.bint:
    return a.sides == b.sides


@cython.ccall
def same_colour(a: Figure, b: Figure) -> cython.bint:
    return a._shape.colour == b._shape.colour


@cython.cfunc
def _candidates(world: list[Figure], given: object) -> Any:
    """The shapes that an argument could be."""
    return world if given is None else (given,) if type(given) is Figure else ()


@cython.cclass
class Answers:
    """Turns a function of one shape, or of two, into the answers of a primitive."""

    function: Any

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def flag(self, world: list[Figure], args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [(figure,) for figure in _candidates(world, args[0]) if self.function(figure)]

    def one(self, world: list[Figure], args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        rows = []
        for figure in _candidates(world, args[0]):
            value = self.function(figure)
            if value is not None:
                rows.append((figure, value))
        return rows

    def each(self, world: list[Figure], args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [(f, value) for f in _candidates(world, args[0]) for value in self.function(f) or ()]

    def rows(self, world: list[Figure], args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [(figure, *row) for figure in _candidates(world, args[0]) for row in self.function(figure)]

    def pairs(self, world: list[Figure], args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        seconds = _candidates(world, args[1])
        return [
            (a, b) for a in _candidates(world, args[0]) for b in seconds if a is not b and self.function(a, b)
        ]

    def pairs_reversed(self, world: list[Figure], args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        seconds = _candidates(world, args[1])
        return [
            (a, b) for a in _candidates(world, args[0]) for b in seconds if a is not b and self.function(b, a)
        ]
