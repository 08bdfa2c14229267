# cython: language_level=3, binding=False, infer_types=True
# mypy: disable-error-code="import-not-found, no-any-return"
"""The measurements of one shape that lie behind the primitives. Angles are in degrees."""

from typing import Any, TypeAlias

import cython
import numpy as np
from cython.cimports.libc.math import atan2, cos, fabs, sin, sqrt

from ..shapes.values import Polygon, Shapes

if not cython.compiled:  # the .pxd file says what these are to the compiler
    Points: TypeAlias = Any
    Matrix: TypeAlias = Any

DEGREES = cython.declare(cython.double, 57.29577951308232)
TINY = 1e-9
PARALLEL = cython.declare(cython.double, 0.105)  # the sine of 6 degrees
EQUAL = cython.declare(cython.double, 0.06)  # the share by which equal sides may differ
ROUND_POINTS = cython.declare(cython.int, 32)  # in the outline that stands for an ellipse


@cython.cfunc
def _deviation(total: cython.double, squares: cython.double, count: cython.Py_ssize_t) -> cython.double:
    mean: cython.double = total / count
    return sqrt(max(squares / count - mean * mean, 0.0))


class Figure:
    """A shape as theories see it. A measure that it lacks, such as an ellipse's `sides`, is None."""

    def __init__(self, shape: Any, number: int) -> None:
        self.shape, self.number, self.colour = shape, number, shape.colour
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

    def at(self, index: cython.Py_ssize_t) -> tuple[cython.double, cython.double]:
        index = index if index < self.count else 0
        return self.points[index, 0], self.points[index, 1]

    def side(self, index: cython.Py_ssize_t) -> tuple[cython.double, cython.double, cython.double]:
        """The direction of a side, and its length."""
        ax, ay = self.at(index)
        bx, by = self.at(index + 1)
        length: cython.double = max(sqrt((bx - ax) * (bx - ax) + (by - ay) * (by - ay)), TINY)
        return (bx - ax) / length, (by - ay) / length, length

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
    def is_outline(self) -> bool:
        return bool(self.shape.stroke)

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
            return abs((float(self.shape.angle) + 90) % 180 - 90)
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
def _outline(ellipse: Any) -> Any:
    x: cython.double = ellipse.centre[0]
    y: cython.double = ellipse.centre[1]
    a: cython.double = ellipse.axes[0]
    b: cython.double = ellipse.axes[1]
    turn: cython.double = ellipse.angle / DEGREES
    outline = np.empty((ROUND_POINTS, 2))
    points: Matrix = outline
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
