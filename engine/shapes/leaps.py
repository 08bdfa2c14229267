# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Conjectures that a straight edge goes on, and tests that with a few pixels along it."""

import cython
from cython.cimports.foveal.engine.shapes.frame import FrameView, holds, look, prefetch_pixel, read
from cython.cimports.foveal.engine.shapes.lattice import Lattice
from cython.cimports.foveal.engine.shapes.records import (
    MAX_POINTS,
    OUTSIDE,
    Colour,
    Contour,
    Crack,
    Hop,
    Point,
    Tracer,
    apart,
    border,
    cross,
    distance,
    dot,
    earn,
    heading,
    may_go_on,
    minus,
    mixed,
    moved,
    nearest,
    one_if,
    outward,
    point,
    whole,
)
from cython.cimports.foveal.engine.shapes.visited import note_between
from cython.cimports.libc.math import sqrt

LONGEST_HOP = cython.declare(cython.double, 128)


def leap(lattice: Lattice, tracer: Tracer, contour: Contour) -> None:
    """Extends the line from the tracer's anchor in lengthening hops, while the pixels bear it out."""
    run, longest = distance(tracer.anchor, tracer.here), LONGEST_HOP
    along, baseline = heading(tracer.anchor, tracer.here), run
    depth = 0.9 + 0.5 * contour.width
    while contour.count < MAX_POINTS and longest >= 6 and may_go_on(tracer):
        here, hop = tracer.here, _plan(run, longest, along, depth)
        home = minus(point(tracer.home.x, tracer.home.y), here)
        passes_home = one_if(
            abs(cross(along, home)) < 2 + contour.width and -1 < dot(along, home) < hop.length + 2
        )
        if longest == LONGEST_HOP:  # after a failure, the rows have been fetched already
            next_hop = _plan(run + hop.length, longest, along, depth)
            _prefetch_hop(
                lattice.frame, moved(here, along, hop.length), cython.address(next_hop), tracer.hand
            )
        if passes_home or not _hop(lattice.frame, tracer, cython.address(hop), contour.width):
            longest = 0.5 * hop.length
            continue
        contour.cracks[contour.count] = tracer.at
        contour.count += 1
        side = one_if((along.y < 0) == (tracer.hand > 0))
        repeated = note_between(lattice, here, tracer.here, side, tracer.at.radius)
        tracer.credit -= 0.9 * repeated * one_if(abs(tracer.turned) < 3.5)
        along = heading(moved(here, along, -baseline), tracer.here)
        run, baseline = run + hop.length, min(baseline + hop.length, 64.0)
        tracer.length += whole(hop.length)
        tracer.on_frame += whole(hop.length) * one_if(tracer.at.beyond == OUTSIDE)
        earn(tracer, whole(hop.length * (1 / 6.0)))


def _plan(run: float, longest: float, along: Point, depth: float) -> Hop:
    """The farther an edge has run straight, the longer the next hop, and the sparser its checks."""
    length = min(max(0.5 * run, 6.0), longest)
    return Hop(along, length, whole(length / (2.6 + run * 0.035)) + 1, depth)


def _prefetch_hop(frame: FrameView, start: Point, hop: Hop, hand: int) -> None:
    """Asks for the pixels of a hop while the one before it is made. Each row is a wait for memory."""
    if abs(hop.along.y) > abs(hop.along.x):
        start.y = nearest(start.y)  # as the landing will
    across, stride = moved(point(0, 0), outward(hop.along), hand * hop.depth), hop.length / hop.checks
    place = moved(start, point(1, 1), 0.5)
    for check in range(hop.checks):
        place = moved(place, hop.along, stride)
        prefetch_pixel(frame, whole(place.x - across.x), whole(place.y - across.y))
        if not (hop.checks - check) & 1:
            prefetch_pixel(frame, whole(place.x + across.x), whole(place.y + across.y))
    prefetch_pixel(frame, whole(place.x), whole(place.y))


def _hop(frame: FrameView, tracer: Tracer, hop: Hop, width: float) -> bool:
    """Lands on the edge at the end of a hop, if it is there and the checks on the way meet no gap or spur.

    The region's colour may drift on the way, as it does into a shadow.
    """
    along, depth, stride = hop.along, hop.depth, hop.length / hop.checks
    normal = moved(point(0, 0), outward(along), tracer.hand)
    inside = moved(moved(tracer.here, normal, -depth), point(1, 1), 0.5)
    tone, limit, least = tracer.tone, whole(tracer.at.radius * tracer.at.radius), whole(OUTSIDE)
    for check in range(hop.checks):
        inside = moved(inside, along, stride)
        if not holds(frame, whole(inside.x), whole(inside.y)):
            return False
        colour = read(frame, whole(inside.x), whole(inside.y))
        drift = apart(colour, tone)
        if drift > limit:
            return False
        if 10 * drift > limit:
            tone = mixed(tone, colour)
        if not (hop.checks - check) & 1:  # every other one, back from the landing, which checks itself
            outside = moved(inside, normal, 2 * depth)
            least = min(least, look(frame, tone, nearest(outside.x - 0.5), nearest(outside.y - 0.5)))
    radius = min(tracer.at.radius, 0.55 * sqrt(least))
    if radius < max(tracer.least_radius, 0.6 * tracer.at.radius):
        return False
    target = moved(tracer.here, along, hop.length)
    at = _land(frame, tone, radius, target, normal)
    if (
        not at.within <= radius * radius < at.beyond
        or (at.beyond - at.within) * (width + 1) < 2.2 * radius * radius
    ):
        return False
    there = border(at)
    if abs(dot(minus(there, target), normal)) > 0.9:
        return False
    tracer.at, tracer.tone, tracer.here = at, tone, there
    return True


def _land(frame: FrameView, tone: Colour, radius: float, place: Point, normal: Point) -> Crack:
    """The crack at `place`, or the next one in or out if the border is not there."""
    level = one_if(abs(normal.x) > abs(normal.y))
    out_x, out_y = level * (1 if normal.x > 0 else -1), (1 - level) * (1 if normal.y > 0 else -1)
    x, y = nearest(place.x - 0.5 * out_x), nearest(place.y - 0.5 * out_y)
    within = look(frame, tone, x, y)
    if within > radius * radius:
        return Crack(
            x - out_x, y - out_y, out_x, out_y, look(frame, tone, x - out_x, y - out_y), within, radius
        )
    beyond = look(frame, tone, x + out_x, y + out_y)
    if beyond <= radius * radius:
        x, y, within = x + out_x, y + out_y, beyond
        beyond = look(frame, tone, x + out_x, y + out_y)
    return Crack(x, y, out_x, out_y, within, beyond, radius)
