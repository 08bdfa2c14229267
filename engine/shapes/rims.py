# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Conjectures that a shape has a border of even width, as a road sign or a drawn outline does."""

import cython
from cython.cimports.foveal.engine.shapes.forms import corner, grow, station, stations_of, thickness
from cython.cimports.foveal.engine.shapes.frame import FrameView, peek_at
from cython.cimports.foveal.engine.shapes.probes import refit
from cython.cimports.foveal.engine.shapes.records import (
    Form,
    Line,
    apart,
    contrast,
    heading,
    moved,
    one_if,
    outward,
)


def find_rim(frame: FrameView, inner: Form, rim: Form) -> bool:
    """Sets `rim` to the outer edge of a band of one colour that runs all round `inner`."""
    if inner.cut or inner.count > 8 or inner.plain_out < 0.55:
        return False
    limit = max(8, 0.2 * inner.contrast)
    width = _band_width(frame, inner, limit)
    if width <= 0:
        return False
    rim[0] = inner[0]
    grow(rim, width)
    if not _ends_at_corners(frame, inner, width, limit):
        return False
    rim.tone, rim.facing, rim.contrast, rim.track = inner.outside, 1, limit, -1
    rim.error, rim.width = max(inner.error, 0.25 + 0.04 * width), min(inner.width, 0.6 * width)
    found = one_if(refit(frame, rim, 0))
    return found and rim.support > 0.6 and rim.area > inner.area


def _band_width(frame: FrameView, inner: Form, limit: float) -> float:
    """The depth at which most rays from the outline leave the band's colour, or 0 if they disagree."""
    depths = cython.declare(cython.double[16])
    stations = stations_of(inner)
    farthest = 0.5 * thickness(inner)
    missed = 0
    for number in range(stations):
        depths[number] = _ray(frame, inner, station(inner, number, stations), farthest, limit)
        missed += one_if(depths[number] == 0)
        if missed > 1 + number // 4:
            return 0
    best, most = 0.0, 0
    for one in range(stations):
        total, near = 0.0, 0
        for other in range(stations):
            agrees = one_if(depths[other] > 0) & one_if(
                abs(depths[one] - depths[other]) < 1.1 + 0.1 * depths[one]
            )
            total, near = total + agrees * depths[other], near + agrees
        if near > most:
            best, most = total / near, near
    return best if most >= 0.58 * stations else 0


def _ray(frame: FrameView, inner: Form, start: Line, farthest: float, limit: float) -> float:
    """How far out the band ends, or 0."""
    depth, stride, entered = 0.5, 1.0, 0
    while depth < farthest:
        away = apart(peek_at(frame, moved(start.centre, outward(start.along), depth)), inner.outside)
        if away < limit * limit * (1 if entered else 2.25):
            entered = 1
        elif entered:
            return depth - 0.5 * stride + 0.15 * inner.width
        elif depth > 1 + inner.width:
            break
        stride = max(1.0, 0.12 * depth)
        depth += stride
    return 0


def _ends_at_corners(frame: FrameView, inner: Form, width: float, limit: float) -> bool:
    """False for the gaps of a grid or a mosaic, which run on past each corner."""
    running = 0
    for index in range(inner.count):
        start, end = inner.corners[index], corner(inner, index + 1)
        along = heading(start, end)
        for way in range(-1, 2, 2):
            place = moved(end if way > 0 else start, along, way * (3 * width + 2))
            colour = peek_at(frame, moved(place, outward(along), 0.5 * width))
            running += one_if(contrast(colour, inner.outside) < limit)
    return running <= 0.7 * inner.count
