# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Cuts a trail into straight pieces, and fits a line to each."""

import cython
from cython.cimports.foveal.engine.shapes.records import (
    MAX_PIECES,
    Line,
    Piece,
    Pieces,
    Point,
    Trail,
    cross,
    dot,
    heading,
    minus,
    misfit,
    moved,
    one_if,
    point,
    turn,
    whole,
)
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memcpy


def fit_line(trail: Trail, first: int, last: int, samples: int) -> Line:
    """The total-least-squares line through about `samples` of the points."""
    origin = trail.points[first]
    index, stride = first, 1
    if last - first >= 2 * samples:
        stride = (last - first) // samples | 1
        index += (last - first) % stride // 2
    count = x = y = xx = xy = yy = 0.0
    while index <= last:
        p = minus(trail.points[index], origin)
        count, x, y = count + 1, x + p.x, y + p.y
        xx, xy, yy = xx + p.x * p.x, xy + p.x * p.y, yy + p.y * p.y
        index += stride
    each = 1 / count
    x, y = x * each, y * each
    xx, xy, yy = xx * each - x * x, xy * each - x * y, yy * each - y * y
    spread = sqrt(0.25 * (xx - yy) * (xx - yy) + xy * xy)
    greater = 0.5 * (xx + yy) + spread
    along = heading(point(0, 0), point(greater - yy, xy) if xx > yy else point(xy, greater - xx))
    if dot(along, minus(trail.points[last], origin)) < 0:
        along = point(-along.x, -along.y)
    return Line(point(origin.x + x, origin.y + y), along, misfit(trail, greater - 2 * spread))


def margin(trail: Trail, piece: Piece) -> int:
    """How many points at each end are rounded off by blur."""
    points = piece.last - piece.first
    return min(whole(0.8 * trail.width + 0.8 + 0.04 * points), points // 4)


def fit(trail: Trail, piece: Piece, samples: int) -> None:
    """Sets a piece's line and ends from its points."""
    skip = margin(trail, piece)
    piece.line = fit_line(trail, piece.first + skip, piece.last - skip, samples)
    centre, along = piece.line.centre, piece.line.along
    start, end = (
        dot(minus(trail.points[piece.first], centre), along),
        dot(minus(trail.points[piece.last], centre), along),
    )
    piece.start, piece.end = moved(centre, along, start), moved(centre, along, end)
    piece.length = piece.seen = abs(end - start)


def split(trail: Trail, tolerance: float, pieces: Pieces) -> bool:
    """Cuts at the farthest point from each chord until all are within `tolerance`. False if too many.

    The points are repeated after the last, for the pieces that pass it.
    """
    pieces.count = 0
    memcpy(trail.points + trail.count, trail.points, trail.count * cython.sizeof(Point))
    if not trail.closed:
        return _split_between(trail, 0, trail.count - 1, tolerance, pieces)
    one = _farthest_from(trail, trail.points[0])
    other = _farthest_from(trail, trail.points[one])
    one, other = min(one, other), max(one, other)
    return _split_between(trail, one, other, tolerance, pieces) and _split_between(
        trail, other, one + trail.count, tolerance, pieces
    )


def _farthest_from(trail: Trail, place: Point) -> int:
    best, most = 0, 0.0
    for index in range(trail.count):
        away = minus(trail.points[index], place)
        if dot(away, away) > most:
            best, most = index, dot(away, away)
    return best


def _split_between(trail: Trail, first: int, last: int, tolerance: float, pieces: Pieces) -> bool:
    start = trail.points[first]
    along = heading(start, trail.points[last])
    worst, most = first, tolerance
    for index in range(first + 1, last):
        away = abs(cross(along, minus(trail.points[index], start)))
        if away > most:
            worst, most = index, away
    length = dot(minus(trail.points[last], start), along)
    if worst == first and last - first > 8 and length < 0.3 * (last - first):
        worst = (first + last) // 2  # there and back along a hairline
    if worst > first:
        return _split_between(trail, first, worst, tolerance, pieces) and _split_between(
            trail, worst, last, tolerance, pieces
        )
    if pieces.count == MAX_PIECES:
        return False
    piece = cython.address(pieces.at[pieces.count])
    wrap = trail.count if first >= trail.count else 0
    piece.first, piece.last, piece.on_frame = first - wrap, last - wrap, False
    piece.start, piece.end, piece.line.along = start, trail.points[last], along
    piece.length = length
    pieces.count += 1
    return True


def remove(pieces: Pieces, index: int) -> None:
    pieces.count -= 1
    for later in range(index, pieces.count):
        pieces.at[later] = pieces.at[later + 1]


def span(trail: Trail, a: Piece, b: Piece, joined: Piece) -> None:
    """Makes one piece from the start of `a` to the end of `b`."""
    joined.first, joined.on_frame = a.first, a.on_frame
    joined.last = min(b.last + (trail.count if b.first < a.first else 0), a.first + trail.count - 1)
    fit(trail, joined, 16)


def _is_bowed(trail: Trail, a: Piece, b: Piece, angle: float) -> bool:
    """Whether two pieces curve as much within themselves as between them."""
    within = (bend(trail, a) * a.length + bend(trail, b) * b.length) / (a.length + b.length + 1e-9)
    return abs(angle) < 0.35 and within / angle > 0.4


def _strain(trail: Trail, a: Piece, b: Piece, slack: float) -> float:
    """How badly two pieces fit one side, where 1 is the limit. A side may be bowed, but not kinked.

    One that bulges by a fiftieth of its length turns through 0.16 radians, so less than that is no corner.
    """
    joined = cython.declare(Piece)
    angle = turn(a.line.along, b.line.along)
    if (
        abs(angle) > (0.6 if min(a.length, b.length) > 6 else 1.1)
        or a.on_frame != b.on_frame
        or (a.last - b.first) % trail.count
    ):
        return 9
    length = a.length + b.length
    if 0.15 * abs(angle) * a.length * b.length > length * max(0.45 * slack, 0.011 * min(slack, 2.0) * length):
        return 9  # the corner stands so far off their chord that no fit is needed
    span(trail, a, b, cython.address(joined))
    rough = max(a.line.error, b.line.error, 0.06)
    strain = joined.line.error / max(
        0.26, 1.2 * min(rough, 0.3), min(slack - 1, 1.0) * 0.021 * joined.length, 0.45 * (slack - 1)
    )
    bow = joined.line.error / (0.011 * joined.length + 1e-9)
    if strain > 1 > bow and (abs(angle) < 0.16 or _is_bowed(trail, a, b, angle)):
        return 0.5 + 0.5 * bow
    return strain


def join(trail: Trail, pieces: Pieces, slack: float) -> None:
    """Joins neighbours that are one side, the best pair first."""
    strains = cython.declare(cython.double[96])
    for index in range(pieces.count):
        strains[index] = _strain_after(trail, pieces, index, slack)
    while pieces.count > 3:
        best = 0
        for index in range(pieces.count):
            if strains[index] < strains[best]:
                best = index
        if strains[best] > 1:
            return
        after = (best + 1) % pieces.count
        piece = cython.address(pieces.at[best])
        span(trail, piece, cython.address(pieces.at[after]), piece)
        remove(pieces, after)
        for index in range(after, pieces.count):
            strains[index] = strains[index + 1]
        best -= one_if(after < best)
        before = (best + pieces.count - 1) % pieces.count
        strains[best] = _strain_after(trail, pieces, best, slack)
        strains[before] = _strain_after(trail, pieces, before, slack)


def _strain_after(trail: Trail, pieces: Pieces, index: int, slack: float) -> float:
    if index + 1 == pieces.count and not trail.closed:
        return 9
    after = (index + 1) % pieces.count
    return _strain(trail, cython.address(pieces.at[index]), cython.address(pieces.at[after]), slack)


def settle(trail: Trail, pieces: Pieces) -> bool:
    """Moves each cut to where the points change from the one line to the other. True if any moved far."""
    most = 0
    for index in range(pieces.count - one_if(not trail.closed)):
        a, b = cython.address(pieces.at[index]), cython.address(pieces.at[(index + 1) % pieces.count])
        if (a.last - b.first) % trail.count:
            continue
        shift = 0
        while b.first + shift + 3 < b.last and _nearer(trail.points[b.first + shift + 1], a, b):
            shift += 1
        while shift <= 0 and a.last + shift - 3 > a.first and _nearer(trail.points[a.last + shift - 1], b, a):
            shift -= 1
        if shift:
            a.last += shift
            b.first += shift
            wrap = trail.count * (one_if(b.first >= trail.count) - one_if(b.first < 0))
            b.first, b.last = b.first - wrap, b.last - wrap
            fit(trail, a, 16)
            fit(trail, b, 16)
            most = max(most, shift, -shift)
    return most > 1


def _nearer(place: Point, a: Piece, b: Piece) -> bool:
    return abs(cross(a.line.along, minus(place, a.line.centre))) < abs(
        cross(b.line.along, minus(place, b.line.centre))
    )


def bend(trail: Trail, piece: Piece) -> float:
    """Radians by which a piece curves from end to end, from the least-squares parabola."""
    skip = margin(trail, piece)
    count = t1 = t2 = t3 = t4 = y = ty = tty = 0.0
    index, stride = piece.first + skip, 1 + (piece.last - piece.first) // 40
    while index <= piece.last - skip:
        away = minus(trail.points[index], piece.line.centre)
        t, off = dot(piece.line.along, away), cross(piece.line.along, away)
        count, t1, t2, t3, t4 = count + 1, t1 + t, t2 + t * t, t3 + t * t * t, t4 + t * t * t * t
        y, ty, tty = y + off, ty + t * off, tty + t * t * off
        index += stride
    t4, t3, tty = t4 - t2 * t2 / count, t3 - t2 * t1 / count, tty - t2 * y / count
    t2, ty = t2 - t1 * t1 / count, ty - t1 * y / count
    return 2 * piece.length * (tty * t2 - ty * t3) / (t4 * t2 - t3 * t3 + 1e-3)
