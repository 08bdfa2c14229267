# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, name-defined"
# ruff: noqa: F821  # forms.pxd defines the functions that are called most
"""The geometry of a conjectured shape."""

from cython.cimports.foveal.engine.shapes.records import (
    Form,
    Line,
    Oval,
    Point,
    between,
    cross,
    distance,
    dot,
    heading,
    minus,
    moved,
    one_if,
    outward,
    point,
    whole,
)
from cython.cimports.libc.math import M_PI, cos, sin, sqrt


def measure(form: Form) -> None:
    """Sets area, perimeter, centre and bounding box."""
    if form.count == 0:
        a, b, along = form.oval.major, form.oval.minor, form.oval.along
        form.area = M_PI * a * b
        form.perimeter = M_PI * (3 * (a + b) - sqrt((3 * a + b) * (a + 3 * b)))
        form.centre = form.oval.centre
        half = point(
            distance(point(a * along.x, 0), point(0, b * along.y)),
            distance(point(a * along.y, 0), point(0, b * along.x)),
        )
        form.low, form.high = moved(form.centre, half, -1), moved(form.centre, half, 1)
        return
    form.area = form.perimeter = 0
    form.low = form.high = form.corners[0]
    moment = point(0, 0)
    for index in range(form.count):
        p, q = form.corners[index], corner(form, index + 1)
        form.area += 0.5 * cross(p, q)
        form.perimeter += distance(p, q)
        moment = moved(moment, moved(p, q, 1), cross(p, q) / 6)
        form.low = point(min(form.low.x, p.x), min(form.low.y, p.y))
        form.high = point(max(form.high.x, p.x), max(form.high.y, p.y))
    form.centre = moved(point(0, 0), moment, 1 / form.area) if form.area > 1 else form.low


def shortest_side(form: Form) -> float:
    least = form.perimeter
    for index in range(form.count):
        least = min(least, distance(form.corners[index], corner(form, index + 1)))
    return least


def shift(form: Form, by: Point) -> None:
    form.oval.centre = moved(form.oval.centre, by, 1)
    for index in range(form.count):
        form.corners[index] = moved(form.corners[index], by, 1)
    measure(form)


def oval_distance(oval: Oval, place: Point) -> float:
    """The signed distance from an ellipse, to first order."""
    away = minus(place, oval.centre)
    u, v = dot(away, oval.along) * oval.minor, cross(oval.along, away) * oval.major
    scaled = sqrt(u * u + v * v) + 1e-9
    u, v = u * oval.minor, v * oval.major
    return (scaled - oval.major * oval.minor) * scaled / (sqrt(u * u + v * v) + 1e-9 * oval.major)


def signed_distance(form: Form, place: Point) -> float:
    """From the outline: negative inside."""
    if form.count == 0:
        return oval_distance(form.oval, place)
    least, sign = 1e18, 1
    for index in range(form.count):
        p, q = form.corners[index], corner(form, index + 1)
        side, away = minus(q, p), minus(place, p)
        away = moved(away, side, -min(max(dot(away, side) / (dot(side, side) + 1e-12), 0.0), 1.0))
        least = min(least, dot(away, away))
        if (p.y > place.y) != (q.y > place.y) and place.x < p.x + (place.y - p.y) * side.x / side.y:
            sign = -sign
    return sign * sqrt(least)


def on_oval(oval: Oval, phase: Point) -> Point:
    """The point of an ellipse whose parameter has this cosine and sine."""
    return moved(
        moved(oval.centre, oval.along, oval.major * phase.x), outward(oval.along), -oval.minor * phase.y
    )


def oval_normal(oval: Oval, phase: Point) -> Point:
    normal = moved(
        moved(point(0, 0), oval.along, oval.minor * phase.x), outward(oval.along), -oval.major * phase.y
    )
    return heading(point(0, 0), normal)


def is_simple(form: Form) -> bool:
    """Whether no two sides cross."""
    for one in range(form.count):
        a, b = form.corners[one], corner(form, one + 1)
        for other in range(one + 2, form.count - one_if(one == 0)):
            c, d = form.corners[other], corner(form, other + 1)
            if _straddles(a, b, c, d) and _straddles(c, d, a, b):
                return False
    return True


def _straddles(a: Point, b: Point, c: Point, d: Point) -> bool:
    return cross(minus(b, a), minus(c, a)) * cross(minus(b, a), minus(d, a)) < 0


def station(form: Form, number: int, stations: int) -> Line:
    """One of some places spread round the outline, with the direction there. Each side has its share."""
    if form.count == 0:
        angle = 2 * M_PI * (number + 0.5) / stations
        phase = point(cos(angle), sin(angle))
        normal = oval_normal(form.oval, phase)
        return Line(on_oval(form.oval, phase), point(-normal.y, normal.x), 0)
    position = (number + 0.5) * form.count / stations
    start, end = form.corners[whole(position)], corner(form, whole(position) + 1)
    return Line(between(start, end, 0.1 + 0.8 * (position - whole(position))), heading(start, end), 0)


def stations_of(form: Form) -> int:
    return form.count * max(12 // form.count, 2) if form.count else 12


def grow(form: Form, by: float) -> None:
    """Moves the outline outwards."""
    form.oval.major, form.oval.minor = form.oval.major + by, form.oval.minor + by
    if form.count:
        first, before = form.corners[0], outward(heading(form.corners[form.count - 1], form.corners[0]))
        for index in range(form.count):
            after = outward(
                heading(form.corners[index], form.corners[index + 1] if index + 1 < form.count else first)
            )
            form.corners[index] = moved(
                form.corners[index], moved(before, after, 1), by / max(1 + dot(before, after), 0.02)
            )
            before = after
    measure(form)


def is_convex(form: Form) -> bool:
    for index in range(form.count):
        here = corner(form, index + 1)
        if cross(minus(here, form.corners[index]), minus(corner(form, index + 2), here)) < 0:
            return False
    return True


def enlarge(form: Form, scale: int) -> None:
    """From a view in which a block of pixels is one, to the frame's own coordinates."""
    origin = point(0.5 * (scale - 1), 0.5 * (scale - 1))
    form.oval.centre = moved(origin, form.oval.centre, scale)
    form.oval.major, form.oval.minor = form.oval.major * scale, form.oval.minor * scale
    for index in range(form.count):
        form.corners[index] = moved(origin, form.corners[index], scale)
    form.width *= scale
    measure(form)


def diameter(form: Form) -> float:
    """The greatest distance across."""
    most = 0.0 if form.count else 2 * form.oval.major
    for one in range(form.count):
        for other in range(one):
            most = max(most, distance(form.corners[one], form.corners[other]))
    return most
