# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Makes a polygon from the segments of a contour, bridging what is rounded off or occluded."""

import cython
from cython.cimports.foveal.engine.shapes.forms import is_simple, measure, thickness
from cython.cimports.foveal.engine.shapes.frame import FrameView, peek_at
from cython.cimports.foveal.engine.shapes.records import (
    MAX_SIDES,
    Colour,
    Contour,
    Form,
    Line,
    Point,
    Segment,
    Segments,
    apart,
    between,
    cross,
    distance,
    dot,
    heading,
    minus,
    moved,
    one_if,
    outward,
    turn,
)
from cython.cimports.foveal.engine.shapes.segments import bend, fit, remove
from cython.cimports.libc.math import sqrt


def intersection(a: Line, b: Line) -> Point:
    """Where two lines cross: far away if they are parallel."""
    sine = cross(a.along, b.along)
    return moved(
        a.centre, a.along, cross(minus(b.centre, a.centre), b.along) / (sine if abs(sine) > 1e-4 else 1e-4)
    )


def mark_frame(frame: FrameView, contour: Contour, segments: Segments) -> None:
    """Flags the segments that run along the edge of the frame."""
    for index in range(segments.count):
        segment = cython.address(segments.at[index])
        quarter = (segment.last - segment.first) // 4
        segment.on_frame = (
            is_on_frame(frame, contour.points[segment.first + quarter])
            and is_on_frame(frame, contour.points[segment.last - quarter])
            and is_on_frame(frame, contour.points[segment.first + 2 * quarter])
        )


def is_on_frame(frame: FrameView, place: Point) -> bool:
    return min(place.x, place.y) < -0.4 or place.x > frame.width - 0.6 or place.y > frame.height - 0.6


def drop_weak(contour: Contour, segments: Segments, shortest: float) -> None:
    """Keeps only the segments that are long and straight enough to be sides."""
    weak = cython.declare(cython.bint[96])
    for index in range(segments.count):
        weak[index] = _is_weak(contour, segments, index, shortest)
    kept = 0
    for index in range(segments.count):
        if not weak[index]:
            segments.at[kept] = segments.at[index]
            kept += 1
    segments.count = kept


def _is_weak(contour: Contour, segments: Segments, index: int, shortest: float) -> bool:
    segment = cython.address(segments.at[index])
    before = cython.address(segments.at[(index + segments.count - 1) % segments.count])
    after = cython.address(segments.at[(index + 1) % segments.count])
    if segment.length < shortest:
        return True
    if segment.on_frame:
        return False
    if segment.length < min(
        0.22 * min(before.length, after.length), 6.5 + contour.width + 2 * contour.jagged
    ):
        return True
    share = segment.length / max(before.length, after.length)
    if share > 0.6 and segment.line.error < 0.012 * segment.length:
        return False
    curve = bend(contour, segment)
    into, out = turn(before.line.along, segment.line.along), turn(segment.line.along, after.line.along)
    if abs(curve) * segment.length < (6 if contour.jagged else 1.9):
        return False
    least = max(0.52 * min(abs(into), abs(out)), 0.25 * abs(into + out) * one_if(share > 0.35))
    return abs(curve) > least and curve * (into + out) > 0


def drop_occluding(frame: FrameView, contour: Contour, segments: Segments) -> None:
    """Drops the segments that are an occluder's edge: its colour lies outside them, not the ground's."""
    colours = cython.declare(Colour[96])
    foreign = cython.declare(cython.bint[96])
    if contour.facing < 0 or segments.count < 4:
        return
    ground, length, plain = contour.tone, 0.0, 0.0
    for index in range(segments.count):
        line = segments.at[index].line
        colours[index] = peek_at(frame, moved(line.centre, outward(line.along), 2 + contour.width))
        length += segments.at[index].length
    for index in range(segments.count):
        share = 0.0
        for other in range(segments.count):
            share += segments.at[other].length * one_if(_alike(colours[index], colours[other], contour.tone))
        if share > plain:
            ground, plain = colours[index], share
    if plain < 0.55 * length:
        return
    for index in range(segments.count):
        foreign[index] = not _alike(ground, colours[index], contour.tone)
    for index in range(segments.count):
        if foreign[index] and not foreign[(index + segments.count - 1) % segments.count]:
            run = 1
            while foreign[(index + run) % segments.count]:
                run += 1
            if _is_dented(segments, index, run - 1) or _is_lost_tip(segments, index, run):
                for step in range(run):
                    segments.at[(index + step) % segments.count].length = 0


def _alike(ground: Colour, colour: Colour, tone: Colour) -> bool:
    return apart(ground, colour) <= 0.12 * apart(ground, tone)


def _is_lost_tip(segments: Segments, first: int, run: int) -> bool:
    """Whether a run of segments is a short way across two sides that close in on each other."""
    a = cython.address(segments.at[(first + segments.count - 1) % segments.count])
    b = cython.address(segments.at[(first + run) % segments.count])
    return cross(a.line.along, b.line.along) > 0.4 and distance(a.end, b.start) < 0.4 * min(
        a.length, b.length
    )


def _is_dented(segments: Segments, first: int, corners: int) -> bool:
    for index in range(first, first + corners):
        a, b = segments.at[index % segments.count].line, segments.at[(index + 1) % segments.count].line
        if cross(a.along, b.along) < -0.3:
            return True
    return False


def _in_line(a: Segment, b: Segment) -> bool:
    """Whether `b` carries on from `a` after a gap."""
    if dot(a.line.along, b.line.along) < 0.96 or a.on_frame != b.on_frame:
        return False
    if dot(minus(b.end, a.end), a.line.along) < 0 or dot(minus(b.start, a.start), a.line.along) < 0:
        return False
    along = heading(a.start, b.end)
    allowed = 0.8 + 0.012 * distance(a.start, b.end)
    return max(abs(cross(along, minus(a.end, a.start))), abs(cross(along, minus(b.start, a.start)))) < allowed


def _onto(line: Line, place: Point) -> Point:
    return moved(line.centre, line.along, dot(minus(place, line.centre), line.along))


def _bridge(contour: Contour, segments: Segments) -> None:
    """Makes one side of segments that lie in line on each side of a gap."""
    index = 0
    while index < segments.count and segments.count > 2:
        after = (index + 1) % segments.count
        a, b = cython.address(segments.at[index]), cython.address(segments.at[after])
        if (a.last - b.first) % contour.count == 0 or not _in_line(a, b):
            index += 1
            continue
        share = b.seen / (a.seen + b.seen)
        along = heading(a.line.centre, b.line.centre)
        a.line = Line(between(a.line.centre, b.line.centre, share), along, max(a.line.error, b.line.error))
        a.start, a.end, a.last = _onto(a.line, a.start), _onto(a.line, b.end), b.last
        a.length, a.seen = distance(a.start, a.end), a.seen + b.seen
        remove(segments, after)


def _add(form: Form, place: Point, inferred: bool) -> None:
    if form.count < MAX_SIDES:
        form.corners[form.count] = place
        form.inferred_corners |= one_if(inferred) << form.count
    form.count += 1


def _add_corners(contour: Contour, a: Segment, b: Segment, form: Form) -> bool:
    """Adds the corner between two sides, or the two ends of a short side that lies between them."""
    place = intersection(a.line, b.line)
    on, back = dot(minus(place, a.end), a.line.along), dot(minus(b.start, place), b.line.along)
    gap = distance(a.end, b.start)
    blunt = 2.5 + contour.width + 3 * max(a.line.error + b.line.error - 0.6, 0.0)
    if min(on + 0.4 * a.length, back + 0.4 * b.length) > 0:
        if gap < blunt and max(on, back) < 5 * blunt and max(on, back) < min(a.length, b.length):
            _add(form, place, False)
            return True
        if min(on, back) > -blunt and on < 0.8 * a.length and back < 0.8 * b.length:
            hidden = not _is_rounded(contour, a, b, place)
            form.support += 0 if hidden else 0.7 * (on + back)
            _add(form, place, hidden)
            return True
    if gap < 2 or gap > 0.5 * min(a.length, b.length) or gap > 3 * blunt:
        return False
    if (a.last - b.first) % contour.count == 0 and max(abs(on), abs(back)) < blunt + _leapt(contour, b.first):
        _add(form, place, False)
        return True
    _add(form, a.end, False)
    _add(form, b.start, False)
    form.support += 0.7 * gap
    return True


def _leapt(contour: Contour, index: int) -> float:
    """How much of the outline beside a point has no points, as a hop passed it. A corner may lie there."""
    here = contour.points[index]
    farthest = max(
        distance(here, contour.points[index + 1]), distance(here, contour.points[index + contour.count - 1])
    )
    return farthest if farthest > 3 else 0.0


def _is_rounded(contour: Contour, a: Segment, b: Segment, place: Point) -> bool:
    """Whether the contour takes a short way round the inside of the corner."""
    first = a.last % contour.count
    steps = (b.first - first + contour.count) % contour.count
    if not contour.closed and b.first < first:
        return False
    gap = distance(a.end, b.start)
    if steps > 2.2 * gap + 3:
        return False
    middle = contour.points[first + steps // 2]
    return distance(middle, place) < 0.8 * distance(between(a.end, b.start, 0.5), place) + 1.5


def _kink(a: Segment, b: Segment) -> float:
    """How far a curve through a corner would stray from its sides, against how far the contour does."""
    angle = abs(turn(a.line.along, b.line.along))
    if angle > 1.1:
        return 99
    return 0.037 * angle * sqrt(a.length * b.length) / max(a.line.error, b.line.error, 0.05)


def close_polygon(contour: Contour, segments: Segments, form: Form) -> bool:
    """Sets the corners from the sides. `support` is the share of the outline that the contour follows."""
    for index in range(segments.count):
        fit(contour, cython.address(segments.at[index]), 64)
    _bridge(contour, segments)
    if segments.count < 2 or segments.count > MAX_SIDES:
        return False
    form.count = form.inferred_corners = form.inferred_sides = form.frame_sides = 0
    form.support = squares = seen = 0.0
    form.kink = 99
    for index in range(segments.count):
        side = cython.address(segments.at[index])
        before = cython.address(segments.at[(index + segments.count - 1) % segments.count])
        if not _add_corners(contour, before, side, form) or form.count > MAX_SIDES:
            return False
        bit = 1 << (form.count - 1)
        form.frame_sides |= bit * side.on_frame
        form.inferred_sides |= bit * (side.length - side.seen > max(5.0, 0.1 * side.length))
        form.kink = min(form.kink, _kink(before, side))
        seen += side.seen
        squares += side.seen * side.line.error * side.line.error * (not side.on_frame)
    if form.count < 3:
        return False
    measure(form)
    if seen + 2 * form.count < (0.5 + 0.035 * form.count) * form.perimeter and seen < 0.85 * form.perimeter:
        return False  # more curve than side
    form.support = min((form.support + seen + 2 * form.count) / form.perimeter, 1.0)
    form.error = sqrt(squares / seen)
    form.cut = form.frame_sides != 0
    return thickness(form) > 3 and is_simple(form)
