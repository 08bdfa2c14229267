# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Parts shapes of one colour that touch, where their common outline pinches in."""

import cython
from cython.cimports.foveal.engine.shapes.records import Pieces, Trail, cross, distance, dot, follow_suit
from cython.cimports.libc.math import sqrt


def pinch_off(trail: Trail, pieces: Pieces, loop: Trail) -> bool:
    """Moves the smallest loop that ends in a narrow neck out of `trail` and into `loop`."""
    areas = cython.declare(cython.double[97])
    dents = cython.declare(cython.int[96])
    count = 0
    areas[0] = 0
    for index in range(pieces.count):
        piece = cython.address(pieces.at[index])
        areas[index + 1] = areas[index] + 0.5 * cross(piece.start, piece.end)
        before = pieces.at[index - 1 if index else pieces.count - 1].line.along
        if (
            (index or trail.closed)
            and cross(before, piece.line.along) < 0
            and dot(before, piece.line.along) < 0.85
        ):
            dents[count] = index
            count += 1
    first = last = 0
    least = 1e18
    for one in range(count):
        for other in range(one + 1, count):
            a, b = pieces.at[dents[one]].start, pieces.at[dents[other]].start
            area = areas[dents[other]] - areas[dents[one]] + 0.5 * cross(b, a)
            smaller = min(area, areas[pieces.count] - area) if trail.closed else area
            if (
                smaller > 70
                and area < least
                and distance(a, b) < min(2.5 + 0.08 * sqrt(smaller), 9 + trail.width)
            ):
                first, last, least = pieces.at[dents[one]].first, pieces.at[dents[other]].first, area
    if first == last:
        return False
    _move_out(trail, first, (last - first + trail.count) % trail.count, loop)
    return True


def _move_out(trail: Trail, first: int, steps: int, loop: Trail) -> None:
    follow_suit(loop, trail)
    loop.count, loop.closed = steps + 1, True
    for index in range(loop.count):
        loop.points[index] = trail.points[first + index]
    kept = 0
    for index in range(trail.count):
        if not 0 < index - first + (trail.count if index < first else 0) < steps:
            trail.points[kept] = trail.points[index]
            kept += 1
    trail.count = kept
