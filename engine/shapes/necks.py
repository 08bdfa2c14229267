# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Parts shapes of one colour that touch, where their common outline pinches in."""

import cython
from cython.cimports.foveal.engine.shapes.records import Contour, Segments, copy_traits, cross, distance, dot
from cython.cimports.libc.math import sqrt


def pinch_off(contour: Contour, segments: Segments, loop: Contour) -> bool:
    """Moves the smallest loop that ends in a narrow neck out of `contour` and into `loop`."""
    areas = cython.declare(cython.double[97])
    dents = cython.declare(cython.int[96])
    count = 0
    areas[0] = 0
    for index in range(segments.count):
        segment = cython.address(segments.at[index])
        areas[index + 1] = areas[index] + 0.5 * cross(segment.start, segment.end)
        before = segments.at[index - 1 if index else segments.count - 1].line.along
        if (
            (index or contour.closed)
            and cross(before, segment.line.along) < 0
            and dot(before, segment.line.along) < 0.85
        ):
            dents[count] = index
            count += 1
    first = last = 0
    least = 1e18
    for one in range(count):
        for other in range(one + 1, count):
            a, b = segments.at[dents[one]].start, segments.at[dents[other]].start
            area = areas[dents[other]] - areas[dents[one]] + 0.5 * cross(b, a)
            smaller = min(area, areas[segments.count] - area) if contour.closed else area
            if (
                smaller > 70
                and area < least
                and distance(a, b) < min(2.5 + 0.08 * sqrt(smaller), 9 + contour.width)
            ):
                first, last, least = segments.at[dents[one]].first, segments.at[dents[other]].first, area
    if first == last:
        return False
    _move_out(contour, first, (last - first + contour.count) % contour.count, loop)
    return True


def _move_out(contour: Contour, first: int, steps: int, loop: Contour) -> None:
    copy_traits(loop, contour)
    loop.count, loop.closed = steps + 1, True
    for index in range(loop.count):
        loop.points[index] = contour.points[first + index]
    kept = 0
    for index in range(contour.count):
        if not 0 < index - first + (contour.count if index < first else 0) < steps:
            contour.points[kept] = contour.points[index]
            kept += 1
    contour.count = kept
