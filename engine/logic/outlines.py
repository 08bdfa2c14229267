"""Random outlines of known kinds, from which the built-in theory is learned."""

import math
from random import Random
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Outline: TypeAlias = NDArray[np.float64]  # (n, 2), clockwise on the screen


def _from_complex(points: list[complex]) -> Outline:
    return np.array([(point.real, point.imag) for point in points])


def _spoke(turns: float) -> complex:
    return complex(math.cos(math.tau * turns), math.sin(math.tau * turns))


def regular(sides: int, stretch: float = 1) -> Outline:
    """A regular polygon with a level base, made `stretch` times as wide."""
    return _from_complex([_spoke(0.25 + (index + 0.5) / sides) for index in range(sides)]) * (stretch, 1)


def irregular(random: Random, sides: int) -> Outline:
    """A polygon, sometimes concave, that is plainly not regular, with no corner too flat or sharp to see."""
    while True:
        points = [
            _spoke((i + random.uniform(-0.3, 0.3)) / sides) * random.uniform(0.5, 1) for i in range(sides)
        ]
        edges = np.diff([points[-1], *points, points[0]])
        turns = np.degrees(np.angle(edges[1:] / edges[:-1]))
        if min(abs(turns)) > 20 and max(abs(turns)) < 155 and turns.std() > 9 and min(abs(edges)) > 0.25:
            return _from_complex(points)


def with_angle(random: Random, degrees: float) -> Outline:
    """A triangle with one angle given."""
    return _from_complex([0, 1, _spoke(degrees / 360) * random.uniform(0.5, 1)])


def parallelogram(length: float, degrees: float) -> Outline:
    """Its other side is 1 long."""
    side = _spoke(degrees / 360)
    return _from_complex([0, length, length + side, side])


def placed(outline: Outline, centre: tuple[float, float], radius: float, degrees: float) -> Outline:
    """An outline, turned and fitted into a circle."""
    points = outline[:, 0] + 1j * outline[:, 1]
    points = points - points.mean()
    return _from_complex(list(points / abs(points).max() * radius * _spoke(degrees / 360) + complex(*centre)))
