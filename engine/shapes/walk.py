# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""Extend: follows a region's border from a seed, for as long as it looks like the outline of a shape.

Round corners and curves the walk goes pixel by pixel. Once it has gone straight, it conjectures that the
edge goes on, and leaps. It earns credit on straight, sharp edges and spends it on wobbles and fading
ones, so texture is left after a few steps.
"""

import cython
from cython.cimports.foveal.engine.shapes.frame import Frame, expect, holds, look, peek_at
from cython.cimports.foveal.engine.shapes.records import (
    MAX_POINTS,
    OUTSIDE,
    Colour,
    Crack,
    Point,
    Seed,
    Trail,
    Walker,
    apart,
    cross,
    distance,
    dot,
    heading,
    minus,
    mixed,
    moved,
    nearest,
    one_if,
    outward,
    point,
    turn,
    whole,
)
from cython.cimports.foveal.engine.shapes.seeds import Survey, note, note_between
from cython.cimports.libc.math import sqrt


def trace(survey: Survey, seed: Seed, trail: Trail) -> bool:
    """Fills `trail`, clockwise. False if it does not turn far enough to hold a shape."""
    ahead = cython.declare(Walker)
    back = cython.declare(Walker)
    trail.count, trail.width, trail.tone, trail.contrast = 0, seed.width, seed.tone, seed.contrast
    _start(survey.frame, seed, 1, cython.address(ahead))
    trail.closed = _follow(survey, cython.address(ahead), trail)
    turned = ahead.turned
    if not trail.closed:
        if ahead.earned < 3 and not ahead.on_frame:
            return False
        _reverse(trail)
        _start(survey.frame, seed, -1, cython.address(back))
        trail.closed = _follow(survey, cython.address(back), trail)
        _reverse(trail)
        sweep = max(ahead.most_turned, -back.least_turned) - min(ahead.least_turned, -back.most_turned)
        if not trail.closed and (sweep < 4.0 or ahead.earned + back.earned < 7.8):
            return False
        turned = back.turned if trail.closed else turned + back.turned
    if trail.count < 28:
        return False
    trail.facing = 1 if turned > 0 else -1
    if trail.facing < 0:
        _reverse(trail)
    return True


def _reverse(trail: Trail) -> None:
    for index in range(trail.count // 2):
        other = trail.count - 1 - index
        trail.points[index], trail.points[other] = trail.points[other], trail.points[index]


def _start(frame: Frame, seed: Seed, hand: int, walker: Walker) -> None:
    walker.at = Crack(seed.x, seed.y, seed.outward, 0, seed.within, seed.beyond)
    walker.home, walker.hand = walker.at, hand
    walker.tone, walker.radius = seed.tone, seed.radius
    walker.least_radius = 0.4 * seed.radius
    walker.slope = walker.bend = walker.turned = walker.least_turned = walker.most_turned = 0
    walker.length = walker.on_frame = walker.straight = walker.earned = 0
    walker.course = point(0, 0)
    walker.credit = 0.9 + 0.002 * seed.contrast


def _follow(survey: Survey, walker: Walker, trail: Trail) -> bool:
    """Adds points until the walk is given up, or is back at its start: then the trail is that loop alone."""
    begun = trail.count
    steps = whole(6 + 1.0 * max(trail.width - 2, 0))
    while trail.count + steps < MAX_POINTS:
        if _creep(survey, walker, trail, steps):
            trail.count -= begun
            for index in range(trail.count if begun else 0):
                trail.points[index] = trail.points[begun + index]
            return True
        if not _review(walker, trail, steps):
            break
        if walker.straight >= 2:
            _leap(survey, walker, trail, trail.points[trail.count - 1 - walker.straight * steps])
            walker.straight = 0
        if not _may_go_on(walker):
            break
    return False


def _may_go_on(walker: Walker) -> bool:
    """Only a region that has already turned a corner can be a shape that the frame cuts."""
    return walker.credit > 0 and (
        walker.on_frame == 0 or (walker.turned > 2.6 and walker.on_frame < 0.4 * walker.length)
    )


def _creep(survey: Survey, walker: Walker, trail: Trail, steps: int) -> bool:
    """Moves on by some pixels' sides. Pixels that touch only at a corner are not joined. True once home."""
    at, tone, hand = walker.at, walker.tone, walker.hand
    limit = whole(walker.radius * walker.radius)
    expect(survey.frame, at.x + whole(walker.course.x), at.y + whole(walker.course.y))
    for _ in range(steps):
        ahead_x, ahead_y = -hand * at.out_y, hand * at.out_x
        x, y = at.x + ahead_x, at.y + ahead_y
        near = look(survey.frame, tone, x, y)
        if near > limit:
            at.out_x, at.out_y, at.beyond = ahead_x, ahead_y, near
        else:
            far = look(survey.frame, tone, x + at.out_x, y + at.out_y)
            if far > limit:
                at = Crack(x, y, at.out_x, at.out_y, near, far)
            else:
                at = Crack(x + at.out_x, y + at.out_y, -ahead_x, -ahead_y, far, at.beyond)
        walker.on_frame += one_if(at.beyond == OUTSIDE)
        walker.slope += min(at.beyond - at.within, 4 * limit)
        trail.points[trail.count] = _border(at, walker.radius)
        trail.count += 1
        if (at.y & (1 << survey.shift) - 1) * 2 == 1 << survey.shift and at.out_x:
            side = one_if(at.out_x < 0)
            walker.credit -= 0.23 * note(survey, at.x - side, at.y, side, walker.radius)
            if at.y == walker.home.y and at.out_x == walker.home.out_x and abs(at.x - walker.home.x) <= 1:
                return True
    walker.at = at
    walker.length += steps
    return False


def _border(at: Crack, radius: float) -> Point:
    """The place between a crack's two pixels where the contrast reaches `radius`."""
    within = sqrt(at.within)
    share = 0.5 if at.beyond == OUTSIDE else (radius - within) / (sqrt(at.beyond) - within + 1e-6)
    return point(at.x + share * at.out_x, at.y + share * at.out_y)


def _review(walker: Walker, trail: Trail, steps: int) -> bool:
    """Settles the credit for the last few steps. False if none is left."""
    course = minus(trail.points[trail.count - 1], trail.points[max(trail.count - 1 - steps, 0)])
    bend = walker.hand * turn(walker.course, course) if walker.length > steps else 0.0
    if abs(bend + walker.bend) > 2.7:
        walker.credit -= 1.2  # a hairpin: twigs and cracks have many
    walker.course, walker.bend = course, bend
    walker.turned += bend
    walker.least_turned = min(walker.least_turned, walker.turned)
    walker.most_turned = max(walker.most_turned, walker.turned)
    excess = abs(bend) - 0.2
    if excess > 0:
        walker.straight = 0
        walker.credit -= excess * (0.3 if bend * walker.turned > 0 else 1.3)
    elif walker.length > steps:
        walker.straight += 1
        _earn(walker, 1)
    if walker.slope * (trail.width + 1) < 2.4 * steps * walker.radius * walker.radius:
        walker.credit -= 0.92
        walker.straight = 0
    walker.slope = 0
    return walker.credit > 0 and abs(walker.turned) < 10


def _earn(walker: Walker, units: int) -> None:
    walker.earned += units
    walker.credit = min(walker.credit + 0.3 * units, 4.0)


def _leap(survey: Survey, walker: Walker, trail: Trail, anchor: Point) -> None:
    """Extends the line from `anchor` in lengthening hops, for as long as the pixels bear it out."""
    here = trail.points[trail.count - 1]
    run, longest = distance(anchor, here), 48.0
    while trail.count < MAX_POINTS and longest >= 6 and _may_go_on(walker):
        along = heading(anchor, here)
        hop = min(max(0.5 * run, 6.0), longest)
        home = minus(point(walker.home.x, walker.home.y), here)
        passes_home = one_if(abs(cross(along, home)) < 3 and -1 < dot(along, home) < hop + 2)
        if passes_home or not _hop(survey.frame, walker, trail, along, hop, 2.6 + run * 0.016):
            longest = 0.5 * hop
            continue
        there = trail.points[trail.count - 1]
        side = one_if((along.y < 0) == (walker.hand > 0))
        walker.credit -= 0.6 * note_between(survey, here, there, side, walker.radius)
        anchor = moved(there, heading(there, anchor), min(distance(there, anchor), 64.0))
        here, run = there, run + hop
        walker.length += whole(hop)
        walker.on_frame += whole(hop) * one_if(walker.at.beyond == OUTSIDE)
        _earn(walker, whole(hop / 6))


def _hop(frame: Frame, walker: Walker, trail: Trail, along: Point, hop: float, spacing: float) -> bool:
    """Lands on the edge `hop` pixels on, if it is there and has no gap or spur wider than `spacing`.

    The region's colour may drift on the way, as it does into a shadow.
    """
    here = trail.points[trail.count - 1]
    normal = moved(point(0, 0), outward(along), walker.hand)
    depth = 0.9 + 0.5 * trail.width
    target = moved(here, along, hop)
    if not holds(frame, nearest(target.x - normal.x), nearest(target.y - normal.y)):
        return False
    tone, radius = walker.tone, walker.radius
    checks = whole(hop / spacing) + 1 >> 1
    stride = hop / max(2 * checks, 1)
    for check in range(checks):
        place = moved(here, along, (2 * check + 2) * stride)
        halfway = peek_at(frame, moved(moved(place, along, -stride), normal, -depth))
        inside = peek_at(frame, moved(place, normal, -depth))
        if max(apart(halfway, tone), apart(inside, halfway)) > radius * radius:
            return False
        if apart(inside, tone) > 0.1 * radius * radius:
            tone = mixed(tone, inside)
        place = moved(place, normal, depth)
        beyond = look(frame, tone, nearest(place.x), nearest(place.y))
        if beyond * 0.3 < radius * radius:
            radius = sqrt(beyond * 0.3)
            if radius < max(walker.least_radius, 0.6 * walker.radius):
                return False
    at = _land(frame, tone, radius, target, normal)
    if at.within > radius * radius or at.beyond <= radius * radius:
        return False
    there = _border(at, radius)
    if (
        abs(dot(minus(there, target), normal)) > 0.9
        or (at.beyond - at.within) * (trail.width + 1) < 2.2 * radius * radius
    ):
        return False
    walker.at, walker.tone, walker.radius = at, tone, radius
    trail.points[trail.count] = there
    trail.count += 1
    return True


def _land(frame: Frame, tone: Colour, radius: float, place: Point, normal: Point) -> Crack:
    """The crack at `place`, or the next one in or out if the border is not there."""
    level = one_if(abs(normal.x) > abs(normal.y))
    out_x, out_y = level * (1 if normal.x > 0 else -1), (1 - level) * (1 if normal.y > 0 else -1)
    x, y = nearest(place.x - 0.5 * out_x), nearest(place.y - 0.5 * out_y)
    within, beyond = look(frame, tone, x, y), look(frame, tone, x + out_x, y + out_y)
    if within > radius * radius:
        return Crack(x - out_x, y - out_y, out_x, out_y, look(frame, tone, x - out_x, y - out_y), within)
    if beyond <= radius * radius:
        return Crack(
            x + out_x, y + out_y, out_x, out_y, beyond, look(frame, tone, x + 2 * out_x, y + 2 * out_y)
        )
    return Crack(x, y, out_x, out_y, within, beyond)
