# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Undoes the aliasing of an enlarged drawing, whose staircase edges look like corners."""

import cython
from cython.cimports.foveal.engine.shapes.records import (
    MAX_POINTS,
    MAX_SIDES,
    Contour,
    Segments,
    Staircase,
    between,
    copy_traits,
    cross,
    distance,
    dot,
    moved,
    one_if,
    point,
)
from cython.cimports.libc.math import fabs

TALLEST_STEP = cython.declare(cython.double, 13)  # pixels
SHORTEST_SIDE = cython.declare(cython.double, 9)


def find_staircase(segments: Segments) -> Staircase:
    """A step is a segment that turns one way at its start and back at its end."""
    steps = short = 0
    heights = squares = 0.0
    for index in range(1, segments.count - 1):
        along = segments.at[index].line.along
        before, after = segments.at[index - 1].line.along, segments.at[index + 1].line.along
        if (
            cross(before, along) * cross(along, after) < 0
            and min(dot(before, along), dot(along, after)) > -0.3
        ):
            riser = min(segments.at[index].length, segments.at[index + 1].length)
            height = riser * fabs(cross(along, after))
            if height < TALLEST_STEP:
                steps, short = steps + 1, short + one_if(riser < SHORTEST_SIDE)
                heights, squares = heights + height, squares + height * height
    if steps < 2 or heights < 2:
        return Staircase(0, False)
    return Staircase(squares / heights, short >= 8 or steps > MAX_SIDES)


def shrink(contour: Contour, times: int, small: Contour) -> None:
    """Makes `small` the closed contour as it would be in a picture that was `times` smaller each way."""
    copy_traits(small, contour)
    small.count, small.closed, small.jagged = 0, True, True
    small.width, small.shrunk = max(contour.width / times, 1.0), times
    total = point(0, 0)
    wanted = 1.0 * times
    for index in range(contour.count):
        here, end = contour.points[index], contour.points[index + 1 if index + 1 < contour.count else 0]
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
