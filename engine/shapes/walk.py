# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Extend: follows a region's border from a seed, for as long as it looks like the outline of a shape.

Round corners and curves the walk goes pixel by pixel. Once it has gone straight, it conjectures that the
edge goes on, and leaps. It earns credit on straight, sharp edges and spends it on wobbles and fading
ones, so texture is left after a few steps. A lone border between two flat colours is forgiven.
"""

import cython
from cython.cimports.foveal.engine.shapes.frame import (
    Frame,
    expect,
    expect_about,
    look,
    peek,
)
from cython.cimports.foveal.engine.shapes.leaps import leap
from cython.cimports.foveal.engine.shapes.marks import note
from cython.cimports.foveal.engine.shapes.records import (
    MAX_POINTS,
    OUTSIDE,
    Crack,
    Seed,
    Trail,
    Walker,
    apart,
    border,
    contrast,
    distance,
    dot,
    earn,
    may_go_on,
    minus,
    one_if,
    point,
    turn,
    whole,
)
from cython.cimports.foveal.engine.shapes.survey import Survey, is_lattice_row


def trace(survey: Survey, seed: Seed, trail: Trail) -> bool:
    """Fills `trail`, clockwise. False if it does not turn far enough to hold a shape."""
    ahead = cython.declare(Walker)
    back = cython.declare(Walker)
    trail.count, trail.width, trail.tone, trail.contrast = 0, seed.width, seed.tone, seed.contrast
    trail.other, trail.alone, trail.shrunk = seed.other, seed.alone, 1
    _start(seed, 1, cython.address(ahead))
    trail.closed = _follow(survey, cython.address(ahead), trail)
    note(survey, seed.x - one_if(seed.outward < 0), seed.y, one_if(seed.outward < 0), seed.radius)
    turned, forwards, backwards = ahead.turned, trail.count, 0
    if not trail.closed:
        if ahead.earned < 3.9 and not ahead.on_frame:
            return False
        _start(seed, -1, cython.address(back))
        trail.closed = _follow(survey, cython.address(back), trail)
        backwards = trail.count - forwards
        if trail.closed:
            turned, forwards = back.turned, 0
        elif _may_enclose(cython.address(ahead), cython.address(back)):
            turned += back.turned
        else:
            return False
    if forwards + backwards < 28:
        return False
    trail.facing = 1 if turned > 0 else -1
    _lay_points(trail, forwards, backwards)
    return True


def _may_enclose(ahead: Walker, back: Walker) -> bool:
    """Whether two walks from one seed, which did not meet, turned far enough between them."""
    sweep = max(ahead.most_turned, -back.least_turned) - min(ahead.least_turned, -back.most_turned)
    if ahead.earned + back.earned < 7.8:
        return False
    is_narrow = one_if(distance(ahead.here, back.here) < 0.26 * (ahead.length + back.length))
    return sweep > (4.0 if is_narrow else 7.5)


def _lay_points(trail: Trail, forwards: int, backwards: int) -> None:
    """Makes one run of points from the first `forwards` cracks and the last `backwards` ones."""
    count, abrupt, whole_step = forwards + backwards, 0, whole(0.85 * trail.contrast * trail.contrast)
    for index in range(count):
        crack = trail.count - 1 - index if index < backwards else index - backwards
        trail.points[index if trail.facing > 0 else count - 1 - index] = border(trail.cracks[crack])
        abrupt += one_if(trail.cracks[crack].beyond - trail.cracks[crack].within > whole_step)
    trail.count, trail.jagged = count, abrupt > 0.9 * count


def _start(seed: Seed, hand: int, walker: Walker) -> None:
    walker.at = walker.home = Crack(seed.x, seed.y, seed.outward, 0, seed.within, seed.beyond, seed.radius)
    walker.hand, walker.tone, walker.least_radius = hand, seed.tone, 0.4 * seed.radius
    walker.here = walker.anchor = border(walker.at)
    walker.course = point(0, 0)
    walker.bend = walker.turned = walker.least_turned = walker.most_turned = 0
    walker.length = walker.on_frame = walker.straight = walker.earned = walker.pardons = 0
    walker.credit = 0.9 + 0.002 * seed.contrast


def _follow(survey: Survey, walker: Walker, trail: Trail) -> bool:
    """Adds cracks until the walk is given up or, giving True, is back at its start."""
    steps = whole(6 + max(trail.width - 2, 0))
    expect_about(survey.frame, walker.at.x, walker.at.y, 7)
    while trail.count + steps < MAX_POINTS and may_go_on(walker):
        _creep(survey.frame, walker, trail, steps)
        if _take_stock(survey, walker, trail, steps):
            return True
        _review(walker, steps, trail.width)
        if walker.length > 200 and _has_passed_home(walker, steps):
            return True
        if walker.credit <= 0 and trail.alone:
            _forgive(survey.frame, walker, trail)
        if walker.straight >= 2:
            leap(survey, walker, trail)
            walker.straight, walker.anchor = 0, walker.here
            expect_about(survey.frame, walker.at.x, walker.at.y + (4 if walker.course.y > 0 else -4), 4)
    return False


def _has_passed_home(walker: Walker, steps: int) -> bool:
    """Whether it has gone right round, but missed its first crack because its idea of the colour drifted."""
    beyond = minus(walker.here, point(walker.home.x, walker.home.y))
    return dot(beyond, beyond) < steps * steps and dot(beyond, walker.course) > 0 and abs(walker.turned) > 4


def _forgive(frame: Frame, walker: Walker, trail: Trail) -> None:
    """Renews the credit on a clean stretch. One in five may be otherwise, as it is at a corner."""
    depth = 2 + whole(0.5 * trail.width)
    if min(walker.length, trail.count) >= 18 and (
        _is_clean(frame, trail, depth) or (walker.pardons and _is_clean(frame, trail, 2 * depth + 1))
    ):
        walker.pardons += 1
    else:
        walker.pardons -= 4
    if walker.pardons >= 0:
        walker.credit = 1.5


def _is_clean(frame: Frame, trail: Trail, depth: int) -> bool:
    """Whether the last stretch parts two flat colours. Then its many turns are a star's, and not texture."""
    limit, odd = 0.05 * trail.contrast * trail.contrast, 0
    tone, other = trail.tone, trail.other
    for number in range(6):
        at = cython.address(trail.cracks[trail.count - 1 - 3 * number])
        inside = peek(frame, at.x - depth * at.out_x, at.y - depth * at.out_y)
        outside = peek(frame, at.x + (depth + 1) * at.out_x, at.y + (depth + 1) * at.out_y)
        if apart(inside, tone) > limit or apart(outside, other) > limit:
            odd += 1
            if odd == 3:
                return False
            if trail.width > 3 and contrast(inside, outside) > trail.contrast:
                tone, other = inside, outside  # the seed's were from part of the way up so wide an edge
    return True


def _creep(frame: Frame, walker: Walker, trail: Trail, steps: int) -> None:
    """Moves on by some pixels' sides. Pixels that touch only at a corner are not joined."""
    at, tone, limit = walker.at, walker.tone, whole(walker.at.radius * walker.at.radius)
    ahead_x, ahead_y = -walker.hand * at.out_y, walker.hand * at.out_x
    lead = 7 if walker.course.y > 0 else -7
    for index in range(trail.count, trail.count + steps):
        x, y = at.x + ahead_x, at.y + ahead_y
        expect(frame, x, y + lead)
        near = look(frame, tone, x, y)
        if near > limit:  # a convex corner
            at.out_x, at.out_y, ahead_x, ahead_y = ahead_x, ahead_y, -at.out_x, -at.out_y
            at.beyond = near
        else:
            far = look(frame, tone, x + at.out_x, y + at.out_y)
            if far > limit:
                at.x, at.y, at.within, at.beyond = x, y, near, far
            else:  # a concave one
                at.x, at.y, at.within = x + at.out_x, y + at.out_y, far
                at.out_x, at.out_y, ahead_x, ahead_y = -ahead_x, -ahead_y, at.out_x, at.out_y
        trail.cracks[index] = at
    trail.count += steps
    walker.at = at


def _take_stock(survey: Survey, walker: Walker, trail: Trail, steps: int) -> bool:
    """Notes where the last steps crossed the lattice. If one was the first crack, the trail ends there.

    Going where others have failed costs credit, until the walk is most of the way round.
    """
    slope, on_frame, most = 0, 0, whole(4 * walker.at.radius * walker.at.radius)
    for index in range(trail.count - steps, trail.count):
        at = cython.address(trail.cracks[index])
        on_frame += one_if(at.beyond == OUTSIDE)
        slope += min(at.beyond - at.within, most)
        if is_lattice_row(survey, at.y) & one_if(at.out_x):
            side = one_if(at.out_x < 0)
            repeated = note(survey, at.x - side, at.y, side, at.radius)
            walker.credit -= 0.2 * repeated * one_if(abs(walker.turned) < 3.5)
            if (
                at.y == walker.home.y
                and at.out_x == walker.home.out_x
                and abs(at.x - walker.home.x) <= 1 + trail.width * one_if(walker.length > 60)
            ):
                trail.count = index + 1
                return True
    walker.slope = slope
    walker.on_frame += on_frame
    walker.length += steps
    return False


def _review(walker: Walker, steps: int, width: float) -> None:
    """Settles the credit for the last few steps."""
    here = border(walker.at)
    course = minus(here, walker.here)
    bend = walker.hand * turn(walker.course, course) if walker.length > steps else 0.0
    if abs(bend + walker.bend) > 2.7:
        walker.credit -= 1.1  # a hairpin: twigs and cracks have many
    walker.here, walker.course, walker.bend = here, course, bend
    walker.turned += bend
    walker.least_turned = min(walker.least_turned, walker.turned)
    walker.most_turned = max(walker.most_turned, walker.turned)
    excess = abs(bend) - 0.2
    if excess > 0:
        walker.straight, walker.anchor = 0, here
        walker.credit -= excess * (0.3 if bend * walker.turned > 0 else 1.3)
    elif walker.length > steps:
        walker.straight += 1
        earn(walker, 1)
    if walker.slope * (width + 1) < 2.4 * steps * walker.at.radius * walker.at.radius:
        walker.straight, walker.anchor = 0, here
        walker.credit -= 0.92
