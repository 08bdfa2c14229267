# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Contour tracing: follows a region's border from a seed while it looks like the outline of a shape.

Round corners and curves the trace goes pixel by pixel. Once it has gone straight, it conjectures that the
edge goes on, and leaps. It earns credit on straight, sharp edges and spends it on wobbles and fading
ones, so texture is left after a few steps. A lone border between two flat colours is forgiven.
"""

import cython
from cython.cimports.foveal.engine.shapes.frame import FrameView, look, peek, prefetch_pixel, prefetch_rows
from cython.cimports.foveal.engine.shapes.lattice import Lattice, is_lattice_row
from cython.cimports.foveal.engine.shapes.leaps import leap
from cython.cimports.foveal.engine.shapes.records import (
    MAX_POINTS,
    OUTSIDE,
    Contour,
    Crack,
    Seed,
    Tracer,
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
from cython.cimports.foveal.engine.shapes.visited import note


def trace(lattice: Lattice, seed: Seed, contour: Contour) -> bool:
    """Fills `contour`, clockwise. False if it does not turn far enough to hold a shape."""
    ahead = cython.declare(Tracer)
    back = cython.declare(Tracer)
    contour.count, contour.width, contour.tone, contour.contrast = 0, seed.width, seed.tone, seed.contrast
    contour.other, contour.alone, contour.shrunk = seed.other, seed.alone, 1
    _start(seed, 1, cython.address(ahead))
    contour.closed = _follow(lattice, cython.address(ahead), contour)
    note(lattice, seed.x - one_if(seed.outward < 0), seed.y, one_if(seed.outward < 0), seed.radius)
    turned, forwards, backwards = ahead.turned, contour.count, 0
    if not contour.closed:
        if ahead.earned < 3.9 and not ahead.on_frame:
            return False
        _start(seed, -1, cython.address(back))
        contour.closed = _follow(lattice, cython.address(back), contour)
        backwards = contour.count - forwards
        if contour.closed:
            turned, forwards = back.turned, 0
        elif _may_enclose(cython.address(ahead), cython.address(back)):
            turned += back.turned
        else:
            return False
    if forwards + backwards < 28:
        return False
    contour.facing = 1 if turned > 0 else -1
    _lay_points(contour, forwards, backwards)
    return True


def _may_enclose(ahead: Tracer, back: Tracer) -> bool:
    """Whether two traces from one seed, which did not meet, turned far enough between them."""
    sweep = max(ahead.most_turned, -back.least_turned) - min(ahead.least_turned, -back.most_turned)
    if ahead.earned + back.earned < 7.8:
        return False
    is_narrow = one_if(distance(ahead.here, back.here) < 0.26 * (ahead.length + back.length))
    return sweep > (4.0 if is_narrow else 7.5)


def _lay_points(contour: Contour, forwards: int, backwards: int) -> None:
    """Makes one run of points from the first `forwards` cracks and the last `backwards` ones."""
    count, abrupt, whole_step = forwards + backwards, 0, whole(0.85 * contour.contrast * contour.contrast)
    for index in range(count):
        crack = contour.count - 1 - index if index < backwards else index - backwards
        contour.points[index if contour.facing > 0 else count - 1 - index] = border(contour.cracks[crack])
        abrupt += one_if(contour.cracks[crack].beyond - contour.cracks[crack].within > whole_step)
    contour.count, contour.jagged = count, abrupt > 0.9 * count


def _start(seed: Seed, hand: int, tracer: Tracer) -> None:
    tracer.at = tracer.home = Crack(seed.x, seed.y, seed.outward, 0, seed.within, seed.beyond, seed.radius)
    tracer.hand, tracer.tone, tracer.least_radius = hand, seed.tone, 0.4 * seed.radius
    tracer.here = tracer.anchor = border(tracer.at)
    tracer.course = point(0, 0)
    tracer.bend = tracer.turned = tracer.least_turned = tracer.most_turned = 0
    tracer.length = tracer.on_frame = tracer.straight = tracer.earned = tracer.pardons = 0
    tracer.credit = 0.9 + 0.002 * seed.contrast


def _follow(lattice: Lattice, tracer: Tracer, contour: Contour) -> bool:
    """Adds cracks until the trace is given up or, giving True, is back at its start."""
    steps = whole(6 + max(contour.width - 2, 0))
    prefetch_rows(lattice.frame, tracer.at.x, tracer.at.y, 7)
    while contour.count + steps < MAX_POINTS and may_go_on(tracer):
        _follow_cracks(lattice.frame, tracer, contour, steps)
        if _note_steps(lattice, tracer, contour, steps):
            return True
        _review(tracer, steps, contour.width)
        if tracer.length > 200 and _has_passed_home(tracer, steps):
            return True
        if tracer.credit <= 0 and contour.alone:
            _forgive(lattice.frame, tracer, contour)
        if tracer.straight >= 2:
            leap(lattice, tracer, contour)
            tracer.straight, tracer.anchor = 0, tracer.here
            prefetch_rows(lattice.frame, tracer.at.x, tracer.at.y + (4 if tracer.course.y > 0 else -4), 4)
    return False


def _has_passed_home(tracer: Tracer, steps: int) -> bool:
    """Whether it has gone right round, but missed its first crack because the region's colour drifted."""
    beyond = minus(tracer.here, point(tracer.home.x, tracer.home.y))
    return dot(beyond, beyond) < steps * steps and dot(beyond, tracer.course) > 0 and abs(tracer.turned) > 4


def _forgive(frame: FrameView, tracer: Tracer, contour: Contour) -> None:
    """Renews the credit on a clean stretch. One in five may be otherwise, as it is at a corner."""
    depth = 2 + whole(0.5 * contour.width)
    if min(tracer.length, contour.count) >= 18 and (
        _is_clean(frame, contour, depth) or (tracer.pardons and _is_clean(frame, contour, 2 * depth + 1))
    ):
        tracer.pardons += 1
    else:
        tracer.pardons -= 4
    if tracer.pardons >= 0:
        tracer.credit = 1.5


def _is_clean(frame: FrameView, contour: Contour, depth: int) -> bool:
    """Whether the last stretch parts two flat colours. Then its many turns are a star's, and not texture."""
    limit, odd = 0.05 * contour.contrast * contour.contrast, 0
    tone, other = contour.tone, contour.other
    for number in range(6):
        at = cython.address(contour.cracks[contour.count - 1 - 3 * number])
        inside = peek(frame, at.x - depth * at.out_x, at.y - depth * at.out_y)
        outside = peek(frame, at.x + (depth + 1) * at.out_x, at.y + (depth + 1) * at.out_y)
        if apart(inside, tone) > limit or apart(outside, other) > limit:
            odd += 1
            if odd == 3:
                return False
            if contour.width > 3 and contrast(inside, outside) > contour.contrast:
                tone, other = inside, outside  # the seed's were from part of the way up so wide an edge
    return True


def _follow_cracks(frame: FrameView, tracer: Tracer, contour: Contour, steps: int) -> None:
    """Crack following: moves on by some pixels' sides, with 4-connectivity."""
    at, tone, limit = tracer.at, tracer.tone, whole(tracer.at.radius * tracer.at.radius)
    ahead_x, ahead_y = -tracer.hand * at.out_y, tracer.hand * at.out_x
    lead = 7 if tracer.course.y > 0 else -7
    for index in range(contour.count, contour.count + steps):
        x, y = at.x + ahead_x, at.y + ahead_y
        prefetch_pixel(frame, x, y + lead)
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
        contour.cracks[index] = at
    contour.count += steps
    tracer.at = at


def _note_steps(lattice: Lattice, tracer: Tracer, contour: Contour, steps: int) -> bool:
    """Notes where the last steps crossed the lattice. If one was the first crack, the contour ends there.

    Repeating an earlier trace costs credit, until the trace is most of the way round.
    """
    slope, on_frame, most = 0, 0, whole(4 * tracer.at.radius * tracer.at.radius)
    for index in range(contour.count - steps, contour.count):
        at = cython.address(contour.cracks[index])
        on_frame += one_if(at.beyond == OUTSIDE)
        slope += min(at.beyond - at.within, most)
        if is_lattice_row(lattice, at.y) & one_if(at.out_x):
            side = one_if(at.out_x < 0)
            repeated = note(lattice, at.x - side, at.y, side, at.radius)
            tracer.credit -= 0.2 * repeated * one_if(abs(tracer.turned) < 3.5)
            if (
                at.y == tracer.home.y
                and at.out_x == tracer.home.out_x
                and abs(at.x - tracer.home.x) <= 1 + contour.width * one_if(tracer.length > 60)
            ):
                contour.count = index + 1
                return True
    tracer.slope = slope
    tracer.on_frame += on_frame
    tracer.length += steps
    return False


def _review(tracer: Tracer, steps: int, width: float) -> None:
    """Updates the credit for the last few steps."""
    here = border(tracer.at)
    course = minus(here, tracer.here)
    bend = tracer.hand * turn(tracer.course, course) if tracer.length > steps else 0.0
    if abs(bend + tracer.bend) > 2.7:
        tracer.credit -= 1.1  # a hairpin: twigs and cracks have many
    tracer.here, tracer.course, tracer.bend = here, course, bend
    tracer.turned += bend
    tracer.least_turned = min(tracer.least_turned, tracer.turned)
    tracer.most_turned = max(tracer.most_turned, tracer.turned)
    excess = abs(bend) - 0.2
    if excess > 0:
        tracer.straight, tracer.anchor = 0, here
        tracer.credit -= excess * (0.3 if bend * tracer.turned > 0 else 1.3)
    elif tracer.length > steps:
        tracer.straight += 1
        earn(tracer, 1)
    if tracer.slope * (width + 1) < 2.4 * steps * tracer.at.radius * tracer.at.radius:
        tracer.straight, tracer.anchor = 0, here
        tracer.credit -= 0.92
