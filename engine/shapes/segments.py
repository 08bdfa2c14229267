# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Cuts a contour into straight segments, and fits a line to each."""

import cython
from cython.cimports.foveal.engine.shapes.records import (
    MAX_SEGMENTS,
    Contour,
    Line,
    Point,
    Segment,
    Segments,
    cross,
    dot,
    heading,
    minus,
    moved,
    one_if,
    point,
    rms_error,
    turn,
    whole,
)
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memcpy


def fit_line(contour: Contour, first: int, last: int, samples: int) -> Line:
    """The total-least-squares line through about `samples` of the points."""
    origin = contour.points[first]
    index, stride = first, 1
    if last - first >= 2 * samples:
        stride = (last - first) // samples | 1
        index += (last - first) % stride // 2
    count = x = y = xx = xy = yy = 0.0
    while index <= last:
        p = minus(contour.points[index], origin)
        count, x, y = count + 1, x + p.x, y + p.y
        xx, xy, yy = xx + p.x * p.x, xy + p.x * p.y, yy + p.y * p.y
        index += stride
    each = 1 / count
    x, y = x * each, y * each
    xx, xy, yy = xx * each - x * x, xy * each - x * y, yy * each - y * y
    spread = sqrt(0.25 * (xx - yy) * (xx - yy) + xy * xy)
    greater = 0.5 * (xx + yy) + spread
    along = heading(point(0, 0), point(greater - yy, xy) if xx > yy else point(xy, greater - xx))
    if dot(along, minus(contour.points[last], origin)) < 0:
        along = point(-along.x, -along.y)
    return Line(point(origin.x + x, origin.y + y), along, rms_error(contour, greater - 2 * spread))


def margin(contour: Contour, segment: Segment) -> int:
    """How many points at each end are rounded off by blur."""
    points = segment.last - segment.first
    return min(whole(0.8 * contour.width + 0.8 + 0.04 * points), points // 4)


def fit(contour: Contour, segment: Segment, samples: int) -> None:
    """Sets a segment's line and ends from its points."""
    skip = margin(contour, segment)
    segment.line = fit_line(contour, segment.first + skip, segment.last - skip, samples)
    centre, along = segment.line.centre, segment.line.along
    start, end = (
        dot(minus(contour.points[segment.first], centre), along),
        dot(minus(contour.points[segment.last], centre), along),
    )
    segment.start, segment.end = moved(centre, along, start), moved(centre, along, end)
    segment.length = segment.seen = abs(end - start)


def split(contour: Contour, tolerance: float, segments: Segments) -> bool:
    """Douglas-Peucker simplification, to within `tolerance`. False if there are too many segments.

    The points are repeated after the last, for the segments that pass it.
    """
    segments.count = 0
    memcpy(contour.points + contour.count, contour.points, contour.count * cython.sizeof(Point))
    if not contour.closed:
        return _split_between(contour, 0, contour.count - 1, tolerance, segments)
    one = _farthest_from(contour, contour.points[0])
    other = _farthest_from(contour, contour.points[one])
    one, other = min(one, other), max(one, other)
    return _split_between(contour, one, other, tolerance, segments) and _split_between(
        contour, other, one + contour.count, tolerance, segments
    )


def _farthest_from(contour: Contour, place: Point) -> int:
    best, most = 0, 0.0
    for index in range(contour.count):
        away = minus(contour.points[index], place)
        if dot(away, away) > most:
            best, most = index, dot(away, away)
    return best


def _split_between(contour: Contour, first: int, last: int, tolerance: float, segments: Segments) -> bool:
    start = contour.points[first]
    along = heading(start, contour.points[last])
    worst, most = first, tolerance
    for index in range(first + 1, last):
        away = abs(cross(along, minus(contour.points[index], start)))
        if away > most:
            worst, most = index, away
    length = dot(minus(contour.points[last], start), along)
    if worst == first and last - first > 8 and length < 0.3 * (last - first):
        worst = (first + last) // 2  # there and back along a hairline
    if worst > first:
        return _split_between(contour, first, worst, tolerance, segments) and _split_between(
            contour, worst, last, tolerance, segments
        )
    if segments.count == MAX_SEGMENTS:
        return False
    segment = cython.address(segments.at[segments.count])
    wrap = contour.count if first >= contour.count else 0
    segment.first, segment.last, segment.on_frame = first - wrap, last - wrap, False
    segment.start, segment.end, segment.line.along = start, contour.points[last], along
    segment.length = length
    segments.count += 1
    return True


def remove(segments: Segments, index: int) -> None:
    segments.count -= 1
    for later in range(index, segments.count):
        segments.at[later] = segments.at[later + 1]


def span(contour: Contour, a: Segment, b: Segment, joined: Segment) -> None:
    """Makes one segment from the start of `a` to the end of `b`."""
    joined.first, joined.on_frame = a.first, a.on_frame
    joined.last = min(b.last + (contour.count if b.first < a.first else 0), a.first + contour.count - 1)
    fit(contour, joined, 16)


def _is_bowed(contour: Contour, a: Segment, b: Segment, angle: float) -> bool:
    """Whether two segments curve as much within themselves as between them."""
    within = (bend(contour, a) * a.length + bend(contour, b) * b.length) / (a.length + b.length + 1e-9)
    return abs(angle) < 0.35 and within / angle > 0.4


def _strain(contour: Contour, a: Segment, b: Segment, slack: float) -> float:
    """How badly two segments fit one side, where 1 is the limit. A side may be bowed, but not kinked.

    One that bulges by a fiftieth of its length turns through 0.16 radians, so less than that is no corner.
    """
    joined = cython.declare(Segment)
    angle = turn(a.line.along, b.line.along)
    if (
        abs(angle) > (0.6 if min(a.length, b.length) > 6 else 1.1)
        or a.on_frame != b.on_frame
        or (a.last - b.first) % contour.count
    ):
        return 9
    length = a.length + b.length
    if 0.15 * abs(angle) * a.length * b.length > length * max(0.45 * slack, 0.011 * min(slack, 2.0) * length):
        return 9  # the corner stands so far off their chord that no fit is needed
    span(contour, a, b, cython.address(joined))
    rough = max(a.line.error, b.line.error, 0.06)
    strain = joined.line.error / max(
        0.26, 1.2 * min(rough, 0.3), min(slack - 1, 1.0) * 0.021 * joined.length, 0.45 * (slack - 1)
    )
    bow = joined.line.error / (0.011 * joined.length + 1e-9)
    if strain > 1 > bow and (abs(angle) < 0.16 or _is_bowed(contour, a, b, angle)):
        return 0.5 + 0.5 * bow
    return strain


def join(contour: Contour, segments: Segments, slack: float) -> None:
    """Merges neighbours that are one side, best pair first."""
    strains = cython.declare(cython.double[96])
    for index in range(segments.count):
        strains[index] = _strain_after(contour, segments, index, slack)
    while segments.count > 3:
        best = 0
        for index in range(segments.count):
            if strains[index] < strains[best]:
                best = index
        if strains[best] > 1:
            return
        after = (best + 1) % segments.count
        segment = cython.address(segments.at[best])
        span(contour, segment, cython.address(segments.at[after]), segment)
        remove(segments, after)
        for index in range(after, segments.count):
            strains[index] = strains[index + 1]
        best -= one_if(after < best)
        before = (best + segments.count - 1) % segments.count
        strains[best] = _strain_after(contour, segments, best, slack)
        strains[before] = _strain_after(contour, segments, before, slack)


def _strain_after(contour: Contour, segments: Segments, index: int, slack: float) -> float:
    if index + 1 == segments.count and not contour.closed:
        return 9
    after = (index + 1) % segments.count
    return _strain(contour, cython.address(segments.at[index]), cython.address(segments.at[after]), slack)


def settle(contour: Contour, segments: Segments) -> bool:
    """Moves each cut to where the points change from the one line to the other. True if any moved far."""
    most = 0
    for index in range(segments.count - one_if(not contour.closed)):
        a, b = cython.address(segments.at[index]), cython.address(segments.at[(index + 1) % segments.count])
        if (a.last - b.first) % contour.count:
            continue
        shift = 0
        while b.first + shift + 3 < b.last and _nearer(contour.points[b.first + shift + 1], a, b):
            shift += 1
        while (
            shift <= 0 and a.last + shift - 3 > a.first and _nearer(contour.points[a.last + shift - 1], b, a)
        ):
            shift -= 1
        if shift:
            a.last += shift
            b.first += shift
            wrap = contour.count * (one_if(b.first >= contour.count) - one_if(b.first < 0))
            b.first, b.last = b.first - wrap, b.last - wrap
            fit(contour, a, 16)
            fit(contour, b, 16)
            most = max(most, shift, -shift)
    return most > 1


def _nearer(place: Point, a: Segment, b: Segment) -> bool:
    return abs(cross(a.line.along, minus(place, a.line.centre))) < abs(
        cross(b.line.along, minus(place, b.line.centre))
    )


def bend(contour: Contour, segment: Segment) -> float:
    """Radians by which a segment curves from end to end, from the least-squares parabola."""
    skip = margin(contour, segment)
    count = t1 = t2 = t3 = t4 = y = ty = tty = 0.0
    index, stride = segment.first + skip, 1 + (segment.last - segment.first) // 40
    while index <= segment.last - skip:
        away = minus(contour.points[index], segment.line.centre)
        t, off = dot(segment.line.along, away), cross(segment.line.along, away)
        count, t1, t2, t3, t4 = count + 1, t1 + t, t2 + t * t, t3 + t * t * t, t4 + t * t * t * t
        y, ty, tty = y + off, ty + t * off, tty + t * t * off
        index += stride
    t4, t3, tty = t4 - t2 * t2 / count, t3 - t2 * t1 / count, tty - t2 * y / count
    t2, ty = t2 - t1 * t1 / count, ty - t1 * y / count
    return 2 * segment.length * (tty * t2 - ty * t3) / (t4 * t2 - t3 * t3 + 1e-3)
