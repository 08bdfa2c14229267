# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Undoes an enlargement, which makes the steps between a drawing's pixels look like corners."""

import cython
from cython.cimports.foveal.engine.shapes.records import (
    MAX_POINTS,
    MAX_SIDES,
    Pieces,
    Stairs,
    Trail,
    between,
    cross,
    distance,
    dot,
    follow_suit,
    moved,
    one_if,
    point,
)
from cython.cimports.libc.math import fabs

TALLEST_STEP = cython.declare(cython.double, 13)  # pixels
SHORTEST_SIDE = cython.declare(cython.double, 9)


def find_stairs(pieces: Pieces) -> Stairs:
    """A step is a piece that turns one way at its start and back at its end."""
    steps = short = 0
    heights = squares = 0.0
    for index in range(1, pieces.count - 1):
        along = pieces.at[index].line.along
        before, after = pieces.at[index - 1].line.along, pieces.at[index + 1].line.along
        if (
            cross(before, along) * cross(along, after) < 0
            and min(dot(before, along), dot(along, after)) > -0.3
        ):
            riser = min(pieces.at[index].length, pieces.at[index + 1].length)
            height = riser * fabs(cross(along, after))
            if height < TALLEST_STEP:
                steps, short = steps + 1, short + one_if(riser < SHORTEST_SIDE)
                heights, squares = heights + height, squares + height * height
    if steps < 2 or heights < 2:
        return Stairs(0, False)
    return Stairs(squares / heights, short >= 8 or steps > MAX_SIDES)


def shrink(trail: Trail, times: int, small: Trail) -> None:
    """Makes `small` the closed trail as it would be in a picture that was `times` smaller each way."""
    follow_suit(small, trail)
    small.count, small.closed, small.jagged = 0, True, True
    small.width, small.shrunk = max(trail.width / times, 1.0), times
    total = point(0, 0)
    wanted = 1.0 * times
    for index in range(trail.count):
        here, end = trail.points[index], trail.points[index + 1 if index + 1 < trail.count else 0]
        left = distance(here, end)
        while left >= wanted and small.count < MAX_POINTS:
            there = between(here, end, wanted / left)
            total = moved(total, between(here, there, 0.5), wanted)
            small.points[small.count] = moved(
                point(0.5 / times - 0.5, 0.5 / times - 0.5), total, 1.0 / (times * times)
            )
            small.count += 1
            here, left, total, wanted = there, left - wanted, point(0, 0), times
        total, wanted = moved(total, between(here, end, 0.5), left), wanted - left
