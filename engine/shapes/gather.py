# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""Keeps one form for each shape, however many of its edges were walked."""

import cython
from cython.cimports.foveal.engine.shapes.forms import (
    beyond,
    corner,
    grow,
    is_convex,
    measure,
    station,
    stations_of,
    thickness,
)
from cython.cimports.foveal.engine.shapes.frame import Frame, peek_at
from cython.cimports.foveal.engine.shapes.polygons import meeting
from cython.cimports.foveal.engine.shapes.probes import typical
from cython.cimports.foveal.engine.shapes.records import (
    MAX_FORMS,
    Colour,
    Form,
    Forms,
    Line,
    Point,
    agreement,
    between,
    change,
    contrast,
    distance,
    dot,
    heading,
    minus,
    moved,
    one_if,
    outward,
)
from cython.cimports.foveal.engine.shapes.rims import find_rim
from cython.cimports.libc.math import sqrt


def overlap(a: Form, b: Form) -> float:
    """Intersection over union of two bounding boxes, each with a pixel to spare."""
    width = min(a.high.x, b.high.x) - max(a.low.x, b.low.x) + 2
    height = min(a.high.y, b.high.y) - max(a.low.y, b.low.y) + 2
    if width <= 0 or height <= 0:
        return 0
    return width * height / (_box_area(a) + _box_area(b) - width * height)


def _box_area(form: Form) -> float:
    return (form.high.x - form.low.x + 2) * (form.high.y - form.low.y + 2)


def _merit(form: Form) -> float:
    return form.support - 0.02 * (form.count or 6) - 0.4 * form.error


def _inset(outer: Form, inner: Form) -> float:
    """How far inside `outer` the outline of `inner` runs, or -9 if it keeps no even distance."""
    stations = stations_of(inner)
    total = squares = 0.0
    for number in range(stations):
        depth = -beyond(outer, station(inner, number, stations).centre)
        total, squares = total + depth, squares + depth * depth
    mean = total / stations
    allowed = 0.6 + 0.25 * abs(mean) + inner.error + outer.error
    return mean if squares / stations - mean * mean < allowed * allowed else -9


def add(forms: Forms, form: Form) -> None:
    """Adds a form, unless a better one of the same outline is there."""
    for index in range(forms.count):
        other = cython.address(forms.at[index])
        if overlap(form, other) > 0.7 and _is_same(form, other):
            if _merit(form) > _merit(other):
                form.track = max(form.track, other.track)
                other[0] = form[0]
            return
    if forms.count < MAX_FORMS:
        forms.at[forms.count] = form[0]
        forms.count += 1


def _is_same(a: Form, b: Form) -> bool:
    """Whether they are two readings of one edge, not the two edges of a line."""
    if min(a.area, b.area) < 0.72 * max(a.area, b.area) or distance(a.centre, b.centre) > 0.15 * sqrt(a.area):
        return False
    inset = _inset(a, b) if a.area > b.area else _inset(b, a)
    return inset < 0.7 or (
        agreement(change(a.inside, a.outside), change(b.inside, b.outside)) > 0
        and inset < 0.5 * (a.width + b.width)
    )


def tidy(frame: Frame, forms: Forms) -> None:
    """Relates the new forms to each other, and drops those that are only an aspect of another."""
    rim = cython.declare(Form)
    for index in range(forms.count):
        if forms.at[index].fresh and find_rim(frame, cython.address(forms.at[index]), cython.address(rim)):
            add(forms, cython.address(rim))
    for index in range(forms.count):
        if forms.at[index].fresh:
            _look_within(frame, cython.address(forms.at[index]))
    for one in range(forms.count):
        outer = cython.address(forms.at[one])
        for other in range(forms.count):
            inner = cython.address(forms.at[other])
            if (
                inner.area < outer.area
                and inner.support
                and outer.support
                and (inner.fresh or outer.fresh)
                and overlap(outer, inner) > 0.25
            ):
                _pair(frame, forms, outer, inner)
    for index in range(forms.count):
        if (
            forms.at[index].support
            and forms.at[index].fresh
            and _is_union(forms, cython.address(forms.at[index]))
        ):
            forms.at[index].support = 0
    kept = 0
    for index in range(forms.count):
        if forms.at[index].support:
            forms.at[kept] = forms.at[index]
            kept += 1
    forms.count = kept
    for index in range(forms.count):
        if forms.at[index].fresh:
            uncover(forms, cython.address(forms.at[index]))
        forms.at[index].fresh = False


def _colour_within(frame: Frame, form: Form, depth: float) -> Colour:
    colours = cython.declare(Colour[6])
    for number in range(6):
        place = station(form, number, 6)
        colours[number] = peek_at(frame, moved(place.centre, outward(place.along), -depth))
    return typical(colours, 6)


def _look_within(frame: Frame, form: Form) -> None:
    """What lies just inside the outline may be only a thin line round the shape."""
    depth = 2.5 + form.width
    if thickness(form) > 5 * depth:
        fill = _colour_within(frame, form, depth)
        form.stroke = contrast(fill, form.outside) < 0.25 * form.contrast and _is_plain(
            frame, form, depth, fill
        )
        form.colour = form.inside if form.stroke else fill


def _is_plain(frame: Frame, form: Form, depth: float, colour: Colour) -> bool:
    """Whether a form has one colour for some way in from `depth`."""
    stations, odd = stations_of(form), 0
    for number in range(stations):
        place = station(form, number, stations)
        deeper = depth + (0.04 + 0.07 * (number % 3)) * thickness(form)
        odd += one_if(
            contrast(peek_at(frame, moved(place.centre, outward(place.along), -deeper)), colour)
            > 0.4 * form.contrast
        )
    return 6 * odd <= stations


def _pair(frame: Frame, forms: Forms, outer: Form, inner: Form) -> None:
    """The two edges of a drawn line, or of a thin border, are one shape. A dropped form has no support."""
    inset = _inset(outer, inner)
    if inset < 0:
        return
    size = thickness(inner)
    step = contrast(inner.inside, outer.outside)
    is_thin = one_if(inset < 0.095 * size)
    band = contrast(inner.outside, outer.outside)
    if (is_thin and (outer.calm < 0.7 <= inner.calm or band < 0.4 * inner.contrast)) or _is_hemmed_in(
        forms, outer
    ):
        outer.support = 0  # a shadow, a bevel, or the gap between neighbours
        return
    if step < 0.3 * inner.contrast and (
        is_thin or (inset < 0.35 * size and _is_plain(frame, inner, inner.width, inner.inside))
    ):
        outer.stroke, outer.colour = True, inner.outside
    elif not is_thin:
        outer.colour, outer.stroke = inner.outside, False
        return
    elif step > 0.85 * (inner.contrast + band) and inner.contrast > band:
        outer.support = 0  # a step on the way from the shape's colour to the ground's
        return
    else:
        outer.colour = inner.colour
    if outer.count != inner.count and _merit(inner) > _merit(outer) and inner.count < outer.count:
        inner.colour, inner.stroke = outer.colour, outer.stroke
        grow(inner, inset)
        outer.support = 0
    else:
        outer.track = max(outer.track, inner.track)
        inner.support = 0


def _is_hemmed_in(forms: Forms, form: Form) -> bool:
    """Whether much of the outline belongs to the shapes beside it."""
    stations, shared = stations_of(form), 0
    for index in range(forms.count):
        other = cython.address(forms.at[index])
        if overlap(form, other) and beyond(form, other.centre) > 0 and beyond(other, form.centre) > 0:
            for number in range(stations):
                shared += one_if(abs(beyond(other, station(form, number, stations).centre)) < 1.5)
    return shared > 0.4 * stations


def _is_union(forms: Forms, form: Form) -> bool:
    """Whether its outline is only that of smaller shapes within it, taken together."""
    shared = cython.declare(cython.longlong, 0)
    stations, parts = stations_of(form), 0
    for index in range(forms.count):
        part = cython.address(forms.at[index])
        if (
            part.support
            and part.area < 0.97 * form.area
            and overlap(form, part)
            and beyond(form, part.centre) < 0
        ):
            before = shared
            for number in range(stations):
                if abs(beyond(part, station(form, number, stations).centre)) < 1.5 + 0.5 * form.width:
                    shared |= cython.cast(cython.longlong, 1) << number
            parts += one_if(shared != before)
    count = 0
    for number in range(stations if parts else 0):
        count += shared >> number & 1
    if is_convex(form):
        return parts > 1 and count > 0.85 * stations and form.even < 0.9
    return count > (0.6 if parts > 1 else 0.4) * stations and form.even < 0.97


def uncover(forms: Forms, form: Form) -> None:
    """Restores each corner that lies behind another shape's side."""
    index = 0
    while index < form.count and form.count > 3:
        a, b = corner(form, index + form.count - 1), form.corners[index]
        c, d = corner(form, index + 1), corner(form, index + 2)
        tip = meeting(Line(a, heading(a, b), 0), Line(d, heading(c, d), 0))
        on, back = dot(minus(tip, b), heading(a, b)), dot(minus(c, tip), heading(c, d))
        if (
            0 < on < 0.8 * distance(a, b)
            and 0 < back < 0.8 * distance(c, d)
            and _is_covered(forms, form, b, c, tip)
        ):
            _restore(form, index, tip)
        index += 1


def _is_covered(forms: Forms, form: Form, start: Point, end: Point, tip: Point) -> bool:
    """Whether a shape holds `tip`, and its outline runs along a side and on past an end."""
    along, allowed = heading(start, end), 1.5 + form.width
    for index in range(forms.count):
        cover = cython.address(forms.at[index])
        if not overlap(form, cover) or beyond(cover, tip) > -1.5 or beyond(cover, form.centre) < 0:
            continue
        side = max(abs(beyond(cover, between(start, end, 0.2))), abs(beyond(cover, between(start, end, 0.8))))
        past = min(
            abs(beyond(cover, moved(start, along, -2 * allowed))),
            abs(beyond(cover, moved(end, along, 2 * allowed))),
        )
        if max(side, past) < allowed:
            return True
    return False


def _restore(form: Form, side: int, tip: Point) -> None:
    """Replaces a side by the corner that it cut off."""
    seen = form.support * form.perimeter - distance(form.corners[side], corner(form, side + 1))
    gone = (side + 1) % form.count
    form.corners[side] = tip
    form.inferred_corners |= 1 << side
    for index in range(gone, form.count - 1):
        form.corners[index] = form.corners[index + 1]
    form.count -= 1
    form.inferred_corners = _without(form.inferred_corners, gone)
    form.inferred_sides = _without(
        form.inferred_sides & ~(1 << side) | (form.inferred_sides >> gone & 1) << side, gone
    )
    form.frame_sides = _without(
        form.frame_sides & ~(1 << side) | (form.frame_sides >> gone & 1) << side, gone
    )
    measure(form)
    form.support = max(seen / form.perimeter, 0.01)


def _without(bits: int, index: int) -> int:
    return bits & (1 << index) - 1 | bits >> index + 1 << index
