# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Fits an ellipse to a contour, or to the part of it that is an arc."""

import cython
from cython.cimports.foveal.engine.shapes.forms import measure, on_oval, oval_distance
from cython.cimports.foveal.engine.shapes.records import (
    Contour,
    Form,
    Oval,
    Point,
    Points,
    Segments,
    cross,
    distance,
    dot,
    heading,
    minus,
    moved,
    one_if,
    point,
    rms_error,
    turn,
)
from cython.cimports.libc.math import M_PI, atan2, cos, sin, sqrt


def fit_oval(points: Points, count: int) -> Oval:
    """The conic Ax² + Bxy + Cy² + Dx + Ey = 1, about the points' mean, by least squares."""
    sums = cython.declare(cython.double[6][6])
    terms = cython.declare(cython.double[6])
    mean = point(0, 0)
    for index in range(count):
        mean = moved(mean, points[index], 1.0 / count)
    for row in range(5):
        for column in range(6):
            sums[row][column] = 0
    for index in range(count):
        p = minus(points[index], mean)
        terms[0], terms[1], terms[2] = p.x * p.x, p.x * p.y, p.y * p.y
        terms[3], terms[4], terms[5] = p.x, p.y, 1
        for row in range(5):
            for column in range(6):
                sums[row][column] += terms[row] * terms[column]
    for pivot in range(5):
        if sums[pivot][pivot] < 1e-9:
            return Oval(mean, point(1, 0), 0, 0)
        for row in range(5):
            factor = sums[row][pivot] / sums[pivot][pivot] * one_if(row != pivot)
            for column in range(6):
                sums[row][column] -= factor * sums[pivot][column]
    for row in range(5):
        terms[row] = sums[row][5] / sums[row][row]
    return _from_conic(mean, terms[0], terms[1], terms[2], point(terms[3], terms[4]))


def _from_conic(origin: Point, a: float, b: float, c: float, linear: Point) -> Oval:
    determinant = 4 * a * c - b * b
    if not (determinant > 1e-20 and a > 0):
        return Oval(origin, point(1, 0), 0, 0)
    centre = point(
        (b * linear.y - 2 * c * linear.x) / determinant, (b * linear.x - 2 * a * linear.y) / determinant
    )
    level = 1 - 0.5 * (linear.x * centre.x + linear.y * centre.y)
    spread = sqrt((a - c) * (a - c) + b * b)
    lesser, greater = 0.5 * (a + c - spread), 0.5 * (a + c + spread)
    along = point(c - lesser, -0.5 * b) if c > a else point(-0.5 * b, a - lesser)
    along = (
        point(1, 0)
        if spread < 1e-6 * greater
        else heading(point(0, 0), point(along.x / spread, along.y / spread))
    )
    return Oval(moved(origin, centre, 1), along, sqrt(level / lesser), sqrt(level / greater))


def _fit_stretch(contour: Contour, first: int, points: int) -> Oval:
    chosen = cython.declare(Point[48])
    count = min(points, 48)
    for index in range(count):
        chosen[index] = contour.points[first + index * points // count]
    return fit_oval(chosen, count)


def may_be_round(segments: Segments) -> bool:
    """False if the chords of a closed contour fill their own ellipse of inertia no better than a square does.

    However it is stretched, an ellipse has an area of 4π times the root of its covariance's determinant.
    For a pentagon the factor is 12.35, for a square 12, and for a triangle 10.4.
    """
    origin, mean = segments.at[0].start, point(0, 0)
    area = xx = xy = yy = 0.0
    for index in range(1, segments.count - 1):
        a, b = minus(segments.at[index].start, origin), minus(segments.at[index].end, origin)
        part, both = 0.5 * cross(a, b), moved(a, b, 1)
        area, mean = area + part, moved(mean, both, part / 3)
        xx += part * (a.x * a.x + b.x * b.x + both.x * both.x) / 12
        xy += part * (a.x * a.y + b.x * b.y + both.x * both.y) / 12
        yy += part * (a.y * a.y + b.y * b.y + both.y * both.y) / 12
    if area < 400:
        return True  # so few pixels give too few chords to tell
    xx, xy, yy = xx - mean.x * mean.x / area, xy - mean.x * mean.y / area, yy - mean.y * mean.y / area
    return area * area > 12.2 * sqrt(max(xx * yy - xy * xy, 0.0))


def whole_ellipse(contour: Contour, form: Form) -> bool:
    """The best ellipse through a closed contour, if that is near enough to be considered."""
    form.oval = _fit_stretch(contour, 0, contour.count)
    if form.oval.minor < 2 or form.oval.major > 8 * contour.count:
        return False
    count = min(contour.count, 48)
    squares = 0.0
    for index in range(count):
        away = oval_distance(form.oval, contour.points[(2 * index + 1) * contour.count // (2 * count)])
        squares += away * away
    _finish(form, rms_error(contour, squares / count), 1)
    return form.error < min(0.15 + 0.028 * form.oval.minor, 0.06 * form.oval.minor + 0.06)


def find_facets(contour: Contour, form: Form) -> None:
    """Makes an ellipse a polygon if the contour ripples about it, as a small, blurred octagon's does."""
    ripples = cython.declare(Point[11])
    oval, count = form.oval, min(contour.count, 64)
    for sides in range(11):
        ripples[sides] = point(0, 0)
    for index in range(count):
        place = contour.points[index * contour.count // count]
        away = minus(place, oval.centre)
        phase = heading(
            point(0, 0), point(dot(away, oval.along) / oval.major, cross(oval.along, away) / oval.minor)
        )
        wave = point(2 * oval_distance(oval, place) / count, 0)
        for sides in range(1, 11):
            wave = point(wave.x * phase.x - wave.y * phase.y, wave.x * phase.y + wave.y * phase.x)
            ripples[sides] = moved(ripples[sides], wave, 1)
    for sides in range(6, 11):
        height = sqrt(dot(ripples[sides], ripples[sides]))
        if height > max(0.2, oval.minor / (sides * sides), 0.95 * form.error):
            first, outer = atan2(ripples[sides].y, ripples[sides].x), 1 + M_PI * M_PI / (3 * sides * sides)
            for index in range(sides):
                angle = (first + 2 * M_PI * index) / sides
                form.corners[index] = on_oval(oval, point(outer * cos(angle), outer * sin(angle)))
            form.count, form.error = sides, 0.5 * form.error
            measure(form)
            return


def _finish(form: Form, error: float, support: float) -> None:
    form.count = form.inferred_corners = form.inferred_sides = form.frame_sides = 0
    form.error, form.support, form.cut = error, support, False
    measure(form)


def partial_ellipse(contour: Contour, segments: Segments, form: Form) -> bool:
    """The ellipse of the longest arc, refitted to all of the contour that follows it."""
    chosen = cython.declare(Point[96])
    if not _fit_longest_arc(contour, segments, form):
        return False
    on_frame = 0
    for index in range(segments.count):
        on_frame += one_if(segments.at[index].on_frame)
    samples = min(contour.count, 96)
    squares = followed = 0.0
    count = 0
    for _ in range(3):
        if form.oval.minor < 4 or form.oval.major > min(8.0 * contour.count, 5 * form.oval.minor):
            return False
        allowed = 0.6 + 0.015 * form.oval.minor
        squares = followed = 0.0
        count = run = 0
        for index in range(samples):
            place = contour.points[index * contour.count // samples]
            away = oval_distance(form.oval, place)
            if abs(away) < allowed:
                followed += distance(place, chosen[count - 1]) if run else 0
                chosen[count] = place
                count += 1
                squares += away * away
            run = one_if(abs(away) < allowed)
        if count < 12:
            return False
        form.oval = fit_oval(chosen, count)
    if form.oval.minor < 4 or form.oval.major > 8 * contour.count:
        return False
    _finish(form, rms_error(contour, squares / count), 1)
    form.support = min(followed / form.perimeter, 1.0)
    form.cut = on_frame > 0
    return form.support > (0.5 if form.cut else 0.68) and form.error < 0.22 + 0.008 * form.oval.minor


def _fit_longest_arc(contour: Contour, segments: Segments, form: Form) -> bool:
    """An arc is a run of segments that each turn a little further the same way."""
    first = points = best_first = best_points = run = 0
    turned = 0.0
    for step in range(segments.count * (1 + one_if(contour.closed))):
        chord = cython.address(segments.at[step % segments.count])
        before = cython.address(segments.at[(step + segments.count - 1) % segments.count])
        angle = turn(before.line.along, chord.line.along)
        if step == 0 or not -0.1 < angle < 1.1 or chord.on_frame or before.on_frame or run == segments.count:
            first, points, run, turned, angle = chord.first, 0, 0, 0.0, 0.0
        points, run, turned = points + chord.last - chord.first, run + 1, turned + angle
        if run >= 3 and turned > 1.5 and points > best_points:
            best_first, best_points = first, min(points, contour.count)
    if best_points < 16:
        return False
    form.oval = _fit_stretch(contour, best_first + 2, best_points - 4)
    return True
