# cython: language_level=3, binding=False, infer_types=True
# mypy: disable-error-code="import-not-found, no-any-return"
"""How two shapes stand to each other, and the search of a picture for the shapes that pass a test."""

from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.foveal.engine.logic.geometry import TINY, Figure
from cython.cimports.libc.math import sqrt

LARGER = cython.declare(cython.double, 1.1)  # the ratio of sizes at which a difference is plain to see


@cython.cfunc
def _depth(figure: Figure, x: cython.double, y: cython.double) -> cython.double:
    """How far a point is inside an outline; negative outside."""
    nearest: cython.double = 1e30
    within: cython.bint = False
    for index in range(figure.count):
        ax, ay = figure.at(index)
        bx, by = figure.at(index + 1)
        dx, dy = bx - ax, by - ay
        along: cython.double = ((x - ax) * dx + (y - ay) * dy) / max(dx * dx + dy * dy, TINY)
        along = min(max(along, 0.0), 1.0)
        ex, ey = ax + along * dx - x, ay + along * dy - y
        nearest = min(nearest, ex * ex + ey * ey)
        if (ay > y) != (by > y) and x < ax + (y - ay) * dx / dy:
            within = not within
    return sqrt(nearest) if within else -sqrt(nearest)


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
        if _depth(b, x, y) >= -reach:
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
        if _depth(b, ax, ay) < -slack or _depth(b, (ax + bx) / 2, (ay + by) / 2) < -slack:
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
    return a.colour == b.colour


@cython.cfunc
def _candidates(world: list[Figure], given: object) -> Any:
    """The shapes that an argument could be."""
    return world if given is None else (given,) if type(given) is Figure else ()


@cython.cclass
class Property:
    """Turns a function of one shape into the answers of a primitive."""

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


@cython.final
@cython.cclass
class Relation:
    """Turns a test of two different shapes, or its `reverse`, into the answers of a primitive."""

    test: Any
    reverse: cython.bint

    def __init__(self, test: Callable[[Any, Any], Any], reverse: bool) -> None:
        self.test, self.reverse = test, reverse

    @cython.cfunc
    def holds(self, a: object, b: object) -> cython.bint:
        return a is not b and (self.test(b, a) if self.reverse else self.test(a, b))

    def pairs(self, world: list[Figure], args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        seconds = _candidates(world, args[1])
        return [(a, b) for a in _candidates(world, args[0]) for b in seconds if self.holds(a, b)]

    def partners(self, world: list[Figure], a: object) -> list[Any]:
        return [b for b in world if self.holds(a, b)] if type(a) is Figure else []
