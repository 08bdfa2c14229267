# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""Extend: follows a region's border from a seed, for as long as it looks like the outline of a shape.

A walk earns credit on straight, sharp edges and spends it on wobbles and fading ones, so texture is left
after a few steps.
"""

import cython
from cython.cimports.foveal.engine.shapes.frame import Frame, holds, peek_at, read
from cython.cimports.foveal.engine.shapes.records import (
    MAX_POINTS,
    Point,
    Seed,
    Trail,
    Walker,
    apart,
    contrast,
    dot,
    heading,
    minus,
    mixed,
    moved,
    one_if,
    outward,
    point,
    turn,
    whole,
)
from cython.cimports.foveal.engine.shapes.seeds import Survey, is_lattice_row, note
from cython.cimports.libc.math import sqrt

OUTSIDE = cython.declare(cython.int, 1 << 24)  # the squared contrast of anything beyond the frame
REVIEW = cython.declare(cython.int, 6)  # steps between reviews


def trace(survey: Survey, seed: Seed, trail: Trail) -> bool:
    """Fills `trail`, clockwise. False if it does not turn far enough to hold a shape."""
    ahead = cython.declare(Walker)
    back = cython.declare(Walker)
    trail.count, trail.width, trail.tone = 0, seed.width, seed.tone
    _start(survey.frame, seed, 1, cython.address(ahead))
    trail.closed = _follow(survey, cython.address(ahead), trail)
    turned = ahead.turned
    if not trail.closed:
        if trail.count < 20 and not ahead.on_frame:
            return False
        _reverse(trail)
        _start(survey.frame, seed, -1, cython.address(back))
        trail.closed = _follow(survey, cython.address(back), trail)
        _reverse(trail)
        sweep = max(ahead.most_turned, -back.least_turned) - min(ahead.least_turned, -back.most_turned)
        if not trail.closed and sweep < 3.3:
            return False
        turned = back.turned if trail.closed else turned + back.turned
    if trail.count < 20:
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
    walker.x, walker.y, walker.out_x, walker.out_y, walker.hand = seed.x, seed.y, seed.outward, 0, hand
    walker.tone, walker.radius = seed.tone, seed.radius
    walker.within = _look(frame, walker, seed.x, seed.y)
    walker.beyond = _look(frame, walker, seed.x + seed.outward, seed.y)
    walker.usual_slope = 2 * seed.radius / seed.width
    walker.slope = walker.turned = walker.least_turned = walker.most_turned = 0
    walker.on_frame = walker.straight = 0
    walker.course = point(0, 0)
    walker.credit = 2.0


def _look(frame: Frame, walker: Walker, x: int, y: int) -> int:
    return apart(read(frame, x, y), walker.tone) if holds(frame, x, y) else OUTSIDE


def _follow(survey: Survey, walker: Walker, trail: Trail) -> bool:
    """Adds points until the walk is given up, or is back at its start: then the trail is that loop alone."""
    begun = trail.count
    home_x, home_y, home_side = walker.x, walker.y, walker.out_x
    review = REVIEW + whole(1.0 * max(trail.width - 2, 0))
    while trail.count + review < MAX_POINTS:
        for _ in range(review):
            _step(survey.frame, walker)
            trail.points[trail.count] = _border(walker)
            trail.count += 1
            if is_lattice_row(survey, walker.y) and walker.out_x:
                side = one_if(walker.out_x < 0)
                note(survey, walker.x - side, walker.y, side, walker.radius)
                if walker.y == home_y and walker.out_x == home_side and abs(walker.x - home_x) <= 1:
                    _drop_before(trail, begun)
                    return True
        if not _review(walker, trail, review) or walker.on_frame > 0.4 * trail.count:
            break
        if walker.straight & 3 == 2:
            _adapt(survey.frame, walker, trail.points[trail.count - review], trail.width)
    return False


def _drop_before(trail: Trail, first: int) -> None:
    if first:
        trail.count -= first
        for index in range(trail.count):
            trail.points[index] = trail.points[first + index]


def _step(frame: Frame, walker: Walker) -> None:
    """Moves on by one pixel's side. Pixels that touch only at a corner are not joined."""
    limit = walker.radius * walker.radius
    ahead_x, ahead_y = -walker.hand * walker.out_y, walker.hand * walker.out_x
    x, y = walker.x + ahead_x, walker.y + ahead_y
    near = _look(frame, walker, x, y)
    if near >= limit:
        walker.out_x, walker.out_y, walker.beyond = ahead_x, ahead_y, near
        return
    far = _look(frame, walker, x + walker.out_x, y + walker.out_y)
    if far >= limit:
        walker.x, walker.y, walker.within, walker.beyond = x, y, near, far
    else:
        walker.x, walker.y, walker.within = x + walker.out_x, y + walker.out_y, far
        walker.out_x, walker.out_y = -ahead_x, -ahead_y


def _border(walker: Walker) -> Point:
    """The place between the walker's two pixels where the contrast reaches its radius."""
    share = 0.5
    if walker.beyond == OUTSIDE:
        walker.on_frame += 1
        walker.slope += walker.usual_slope
    else:
        within = sqrt(walker.within)
        slope = sqrt(walker.beyond) - within + 1e-6
        walker.slope += slope
        share = min(max((walker.radius - within) / slope, 0.0), 0.99)
    return point(walker.x + share * walker.out_x, walker.y + share * walker.out_y)


def _review(walker: Walker, trail: Trail, steps: int) -> bool:
    """Settles the credit for the last few steps. False if none is left."""
    course = minus(trail.points[trail.count - 1], trail.points[max(trail.count - 1 - steps, 0)])
    bend = walker.hand * turn(walker.course, course) if dot(walker.course, walker.course) else 0.0
    walker.course = course
    walker.turned += bend
    walker.least_turned = min(walker.least_turned, walker.turned)
    walker.most_turned = max(walker.most_turned, walker.turned)
    excess = abs(bend) - 0.22
    if excess < 0:
        walker.straight += 1
        walker.credit = min(walker.credit + 0.4, 5.0)
    else:
        walker.straight = 0
        walker.credit -= excess * (0.3 if bend * walker.turned > 0 else 1.3)
    if walker.slope < 0.35 * steps * walker.usual_slope:
        walker.credit -= 1.2
    walker.slope = 0
    return walker.credit > 0 and abs(walker.turned) < 12


def _adapt(frame: Frame, walker: Walker, place: Point, width: float) -> None:
    """Lets the region's colour follow the light along a straight edge."""
    normal = outward(heading(point(0, 0), walker.course))
    depth = walker.hand * (1 + 0.7 * width)
    inside = peek_at(frame, moved(place, normal, -depth))
    drift = contrast(inside, walker.tone)
    if drift > 0.7 * walker.radius or drift < 0.15 * walker.radius or walker.beyond == OUTSIDE:
        return
    tone = mixed(walker.tone, inside)
    within = apart(read(frame, walker.x, walker.y), tone)
    beyond = apart(read(frame, walker.x + walker.out_x, walker.y + walker.out_y), tone)
    if within < walker.radius * walker.radius <= beyond:
        walker.tone, walker.within, walker.beyond = tone, within, beyond
