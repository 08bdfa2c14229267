# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Conjectures that a straight edge goes on, and tests that with a few pixels along it."""

import cython
from cython.cimports.foveal.engine.shapes.frame import Frame, expect, holds, look, read
from cython.cimports.foveal.engine.shapes.marks import note_between
from cython.cimports.foveal.engine.shapes.records import (
    MAX_POINTS,
    OUTSIDE,
    Colour,
    Crack,
    Hop,
    Point,
    Trail,
    Walker,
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
from cython.cimports.foveal.engine.shapes.survey import Survey
from cython.cimports.libc.math import sqrt

LONGEST_HOP = cython.declare(cython.double, 128)


def leap(survey: Survey, walker: Walker, trail: Trail) -> None:
    """Extends the line from the walker's anchor in lengthening hops, while the pixels bear it out."""
    run, longest = distance(walker.anchor, walker.here), LONGEST_HOP
    along, baseline = heading(walker.anchor, walker.here), run
    depth = 0.9 + 0.5 * trail.width
    while trail.count < MAX_POINTS and longest >= 6 and may_go_on(walker):
        here, hop = walker.here, _plan(run, longest, along, depth)
        home = minus(point(walker.home.x, walker.home.y), here)
        passes_home = one_if(
            abs(cross(along, home)) < 2 + trail.width and -1 < dot(along, home) < hop.length + 2
        )
        if longest == LONGEST_HOP:  # after a failure, the rows have been fetched already
            following = _plan(run + hop.length, longest, along, depth)
            _foresee(survey.frame, moved(here, along, hop.length), cython.address(following), walker.hand)
        if passes_home or not _hop(survey.frame, walker, cython.address(hop), trail.width):
            longest = 0.5 * hop.length
            continue
        trail.cracks[trail.count] = walker.at
        trail.count += 1
        side = one_if((along.y < 0) == (walker.hand > 0))
        repeated = note_between(survey, here, walker.here, side, walker.at.radius)
        walker.credit -= 0.9 * repeated * one_if(abs(walker.turned) < 3.5)
        along = heading(moved(here, along, -baseline), walker.here)
        run, baseline = run + hop.length, min(baseline + hop.length, 64.0)
        walker.length += whole(hop.length)
        walker.on_frame += whole(hop.length) * one_if(walker.at.beyond == OUTSIDE)
        earn(walker, whole(hop.length * (1 / 6.0)))


def _plan(run: float, longest: float, along: Point, depth: float) -> Hop:
    """The farther an edge has run straight, the longer the next hop, and the sparser its checks."""
    length = min(max(0.5 * run, 6.0), longest)
    return Hop(along, length, whole(length / (2.6 + run * 0.035)) + 1, depth)


def _foresee(frame: Frame, start: Point, hop: Hop, hand: int) -> None:
    """Asks for the pixels of a hop while the one before it is made. Each row is a wait for memory."""
    if abs(hop.along.y) > abs(hop.along.x):
        start.y = nearest(start.y)  # as the landing will
    across, stride = moved(point(0, 0), outward(hop.along), hand * hop.depth), hop.length / hop.checks
    place = moved(start, point(1, 1), 0.5)
    for check in range(hop.checks):
        place = moved(place, hop.along, stride)
        expect(frame, whole(place.x - across.x), whole(place.y - across.y))
        if not (hop.checks - check) & 1:
            expect(frame, whole(place.x + across.x), whole(place.y + across.y))
    expect(frame, whole(place.x), whole(place.y))


def _hop(frame: Frame, walker: Walker, hop: Hop, width: float) -> bool:
    """Lands on the edge at the end of a hop, if it is there and the checks on the way meet no gap or spur.

    The region's colour may drift on the way, as it does into a shadow.
    """
    along, depth, stride = hop.along, hop.depth, hop.length / hop.checks
    normal = moved(point(0, 0), outward(along), walker.hand)
    inside = moved(moved(walker.here, normal, -depth), point(1, 1), 0.5)
    tone, limit, least = walker.tone, whole(walker.at.radius * walker.at.radius), whole(OUTSIDE)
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
    radius = min(walker.at.radius, 0.55 * sqrt(least))
    if radius < max(walker.least_radius, 0.6 * walker.at.radius):
        return False
    target = moved(walker.here, along, hop.length)
    at = _land(frame, tone, radius, target, normal)
    if (
        not at.within <= radius * radius < at.beyond
        or (at.beyond - at.within) * (width + 1) < 2.2 * radius * radius
    ):
        return False
    there = border(at)
    if abs(dot(minus(there, target), normal)) > 0.9:
        return False
    walker.at, walker.tone, walker.here = at, tone, there
    return True


def _land(frame: Frame, tone: Colour, radius: float, place: Point, normal: Point) -> Crack:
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
